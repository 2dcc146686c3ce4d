#include "roofline/passes.h"

#include "analyzer/totals.h"

#include <math.h>

/* The mean of many calls need not be a size that the source can have. */
static const double most_mismatch = 1.1, largest_size = 0x1p52;

static void add_unset(const HkSizes *sizes, const HkLoop *loop, HkList *unset)
{
    if (loop->stmt && loop->trips)
        hk_sizes_explain(sizes, loop->trips, unset, NULL);
    HK_EACH (const HkLoop, child, loop->children)
        add_unset(sizes, child, unset);
}

static HkList named(HkArena *arena, const HkList *values)
{
    HkList kept = {0};
    HK_EACH (const HkValue, value, *values)
        if (hk_value_name(value) && hk_value_is_integral(value))
            hk_list_add(arena, &kept, value);
    return kept;
}

/* HkValue: what the trips of the flow's loops depend on, and --set could give. */
static HkList loop_sizes(const HkSizes *sizes)
{
    HkList unset = {0};
    add_unset(sizes, sizes->flow->body, &unset);
    return named(sizes->flow->arena, &unset);
}

static HkList formula_sizes(const HkSizes *sizes)
{
    HkList unset = {0};
    hk_sizes_explain(sizes, sizes->flow->iterations, &unset, NULL);
    return named(sizes->flow->arena, &unset);
}

/* Makes `work->sizes` a copy with one more setting for each unknown, and returns those. */
static HkList add_settings(HkPassWork *work, const HkSizes *sizes, const HkList *unknown)
{
    HkArena *arena = sizes->flow->arena;
    HkList added = {0};
    work->options = *sizes->options;
    work->options.settings = (HkList){0};
    HK_EACH (const HkSetting, setting, sizes->options->settings)
        hk_list_add(arena, &work->options.settings, setting);
    HK_EACH (const HkValue, size, *unknown) {
        hk_list_add(arena, &added, HK_MAKE(arena, HkSetting, hk_value_name(size), 1, false));
        hk_list_add(arena, &work->options.settings, added.items[size_index]);
    }
    work->sizes = *sizes;
    work->sizes.options = &work->options;
    return added;
}

/* The iterations of a loop; or with NULL, the formula that the end is passed. */
static double count_of(const HkSizes *sizes, const HkLoop *loop)
{
    if (loop)
        return hk_loop_iterations(sizes, loop, &(const char *){NULL}, &(HkList){0});
    const HkValue *value = hk_sizes_bind(sizes, sizes->flow->iterations, false);
    return value->kind == HK_VALUE_INT ? (double)value->integer : NAN;
}

bool hk_pass_has_formula(const HkSizes *sizes)
{
    HkList of_loops = loop_sizes(sizes), own = formula_sizes(sizes);
    HkPassWork trial;
    HK_EACH (const HkValue, size, own)
        if (!hk_list_has(&of_loops, size))
            return false;
    add_settings(&trial, sizes, &own);
    return !isnan(count_of(&trial.sizes, NULL));
}

static double count_with(const HkPassWork *work, const HkList *free, const HkLoop *loop, double value)
{
    HK_EACH (HkSetting, setting, *free)
        setting->value = value;
    return count_of(&work->sizes, loop);
}

/* Leaves the free sizes at the one value whose count is nearest the target; or at 1, if none is near. */
static bool solve(const HkPassWork *work, const HkList *free, const HkLoop *loop, double target)
{
    double low = 0, high = 1;
    while (high < largest_size && count_with(work, free, loop, high) < target)
        low = high, high *= 2;
    while (high - low > 1) {
        double middle = floor((low + high) / 2);
        *(count_with(work, free, loop, middle) < target ? &low : &high) = middle;
    }
    bool is_lower =
        low > 0 && target - count_with(work, free, loop, low) < count_with(work, free, loop, high) - target;
    double ratio = count_with(work, free, loop, is_lower ? low : high) / target;
    return (high < largest_size && ratio > 0.5 && ratio < 2) || (count_with(work, free, loop, 1), false);
}

static bool moves_in(HkValues *values, const HkLoop *loop, const HkLoop *outer)
{
    HK_EACH (const HkBlock, block, loop->blocks)
        HK_EACH (const HkAccess, access, block->accesses) {
            const HkValue *anchor = hk_poly_anchor(access->address);
            if (hk_value_varies_in(anchor && anchor->kind == HK_VALUE_CARRIED
                                       ? hk_poly_add(values, access->address, -1, anchor)
                                       : access->address,
                                   outer))
                return true;
        }
    HK_EACH (const HkLoop, child, loop->children)
        if (moves_in(values, child, outer))
            return true;
    return false;
}

/* Whether one of the sizes only says how often the same data is swept, as a number of time steps does. */
static bool has_repeat_count(const HkSizes *sizes, const HkLoop *loop, const HkList *unknown)
{
    HkList own = {0};
    if (loop->stmt && loop->trips && loop->children.count > 0 && !moves_in(&sizes->flow->values, loop, loop))
        hk_sizes_explain(sizes, loop->trips, &own, NULL);
    HK_EACH (const HkValue, size, own)
        if (hk_list_has(unknown, size))
            return true;
    HK_EACH (const HkLoop, child, loop->children)
        if (has_repeat_count(sizes, child, unknown))
            return true;
    return false;
}

static void explain_fit(HkPassWork *work, const HkSizes *sizes, const HkList *unknown)
{
    HkArena *arena = sizes->flow->arena;
    HkList texts = {0}, names = {0};
    HK_EACH (const HkSetting, setting, work->fitted) {
        hk_list_add(arena, &texts, hk_arena_printf(arena, "%s = %.0f", setting->name, setting->value));
        hk_list_add(arena, &names, setting->name);
    }
    hk_list_add(arena, &work->assumptions,
                hk_arena_printf(arena,
                                texts.count > 1
                                    ? "%s, as a guess that gives the iterations; --set gives the real ones"
                                    : "%s, from the iterations",
                                hk_list_join(arena, &texts, "and", 8)));
    if (texts.count > 1 && has_repeat_count(sizes, sizes->flow->body, unknown)) {
        work->why_unsized =
            hk_arena_printf(arena, "the iterations do not tell %s apart; give them with --set",
                            hk_list_join(arena, &names, "and", 8));
        work->unset = names;
    }
}

/* The sizes are taken to be equal, as those of a grid nearly are; or else all but one to be 1, as in a range.
 */
static bool fit(HkPassWork *work, const HkSizes *sizes, const HkList *unknown, const HkLoop *loop,
                double target)
{
    HkList settings = add_settings(work, sizes, unknown);
    bool is_solved = settings.count > 0 && solve(work, &settings, loop, target);
    for (int i = 0; !is_solved && settings.count > 1 && i < settings.count; i++)
        is_solved = solve(work, &(HkList){settings.items + i, 1, 1}, loop, target);
    if (!is_solved)
        return add_settings(work, sizes, &(HkList){0}), false;
    work->fitted = settings;
    explain_fit(work, sizes, unknown);
    return true;
}

static void follow_formula(HkPassWork *work, const HkSizes *sizes, double passed)
{
    HkList unknown = formula_sizes(sizes);
    bool is_fitted = fit(work, sizes, &unknown, NULL, passed);
    double expected = count_of(&work->sizes, NULL);
    work->scale = expected > 0 ? passed / expected : 1;
    if (!is_fitted && (work->scale > most_mismatch || work->scale < 1 / most_mismatch))
        work->why_unsized =
            hk_arena_printf(sizes->flow->arena,
                            "the program passed %.0f iterations where the source gives %.0f, so its "
                            "FLOPs are scaled; give the -D flags of the build, and check --set",
                            passed, expected);
}

/* The loop at the bottom of the region's only nest, or NULL. */
static const HkLoop *lone_loop(const HkLoop *loop)
{
    while (loop->children.count == 1)
        loop = loop->children.items[0];
    return loop->stmt && loop->children.count == 0 ? loop : NULL;
}

HkPassWork *hk_pass_work(const HkSizes *sizes, double passed, bool follows_formula)
{
    HkArena *arena = sizes->flow->arena;
    HkPassWork *work = HK_MAKE(arena, HkPassWork, .scale = 1, .iterations = NAN);
    const HkLoop *lone = lone_loop(sizes->flow->body);
    HkList unknown = loop_sizes(sizes);
    add_settings(work, sizes, &(HkList){0});
    if (passed > 0 && follows_formula) {
        follow_formula(work, sizes, passed);
    } else if (passed > 0 && lone && isnan(count_of(sizes, lone))) {
        fit(work, sizes, &unknown, lone, passed);
        work->iterations = passed;
        hk_list_add(arena, &work->assumptions,
                    "the iterations that the program passed are those of the innermost loop");
    }
    unknown = loop_sizes(&work->sizes);
    HK_EACH (const HkValue, size, unknown)
        hk_list_add_text(arena, &work->unset, hk_value_name(size));
    hk_find_all_kernels(&work->sizes, &work->kernels, &work->skipped);
    return work;
}
