#include "roofline/passes.h"

#include "analyzer/access/layout.h"

#include <math.h>

/* The mean of many calls need not be a size that the source can have. */
static const double most_mismatch = 1.1, largest_size = 0x1p52;

static void add_unset(const HkSizes *sizes, const HkLoop *loop, HkList *unset)
{
    if (loop->stmt && loop->trips)
        hk_sizes_explain(sizes, loop->trips, unset, nullptr);
    HK_EACH (const HkLoop, child, loop->children)
        add_unset(sizes, child, unset);
}

static HkList named(HkArena *arena, const HkList *values)
{
    HkList kept = {};
    HK_EACH (const HkValue, value, *values)
        if (hk_value_name(value) && hk_value_is_integral(value))
            hk_list_add(arena, &kept, value);
    return kept;
}

/* HkValue: what the trips of the flow's loops depend on, and --set could give. */
static HkList loop_sizes(const HkSizes *sizes)
{
    HkList unset = {};
    add_unset(sizes, sizes->flow->body, &unset);
    return named(sizes->flow->arena, &unset);
}

static HkList formula_sizes(const HkSizes *sizes)
{
    HkList unset = {};
    hk_sizes_explain(sizes, sizes->flow->iterations, &unset, nullptr);
    return named(sizes->flow->arena, &unset);
}

/* Makes `work->sizes` a copy with one more setting for each unknown, and returns those. */
static HkList add_settings(HkPassWork *work, const HkSizes *sizes, const HkList *unknown)
{
    HkArena *arena = sizes->flow->arena;
    HkList added = {};
    work->options = *sizes->options;
    work->options.settings = (HkList){};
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

/* The iterations of a loop; or with nullptr, the formula that the end is passed. */
static double count_of(const HkSizes *sizes, const HkLoop *loop)
{
    if (loop)
        return hk_loop_iterations(sizes, loop, &(const char *){nullptr}, &(HkList){});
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
    return !isnan(count_of(&trial.sizes, nullptr));
}

static double count_with(const HkPassWork *work, const HkList *varied, const HkLoop *loop, double value)
{
    HK_EACH (HkSetting, setting, *varied)
        setting->value = value;
    return count_of(&work->sizes, loop);
}

/* Leaves the varied sizes at the one value whose count is nearest the target; or at 1, if none is near. */
static bool solve(const HkPassWork *work, const HkList *varied, const HkLoop *loop, double target)
{
    double low = 0, high = 1;
    while (high < largest_size && count_with(work, varied, loop, high) < target)
        low = high, high *= 2;
    while (high - low > 1) {
        double middle = floor((low + high) / 2);
        *(count_with(work, varied, loop, middle) < target ? &low : &high) = middle;
    }
    bool is_lower = low > 0 && target - count_with(work, varied, loop, low) <
                                   count_with(work, varied, loop, high) - target;
    double ratio = count_with(work, varied, loop, is_lower ? low : high) / target;
    return (high < largest_size && ratio > 0.7 && ratio < 1.4) || (count_with(work, varied, loop, 1), false);
}

static bool moves_in(HkValues *values, const HkLoop *loop, const HkLoop *outer)
{
    HK_EACH (const HkBlock, block, loop->blocks)
        HK_EACH (const HkAccess, access, block->accesses) {
            const HkValue *anchor = hk_poly_anchor(access->address);
            const HkValue *offset =
                anchor ? hk_poly_add(values, access->address, -1, anchor) : access->address;
            if (offset->loops >> outer->depth & 1)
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
    HkList own = {};
    if (loop->stmt && loop->trips && loop->children.count > 0 && !moves_in(&sizes->flow->values, loop, loop))
        hk_sizes_explain(sizes, loop->trips, &own, nullptr);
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
    HkList texts = {}, names = {};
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

/* Whether the FLOPs grow as the count does with each size, so that it matters little which has what share. */
static bool is_proportional(const HkPassWork *work, const HkList *settings, const HkLoop *loop)
{
    double ratio = hk_function_totals(&work->sizes).flops / count_of(&work->sizes, loop), worst = 1;
    HK_EACH (HkSetting, setting, *settings) {
        setting->value *= 2;
        double change = hk_function_totals(&work->sizes).flops / count_of(&work->sizes, loop) / ratio;
        worst = change > 0 && isfinite(change) ? fmax(worst, fmax(change, 1 / change)) : worst;
        setting->value /= 2;
    }
    return worst <= most_mismatch;
}

/* The settings of those sizes that do not start a loop. */
static HkList extents_among(const HkSizes *sizes, const HkList *unknown, const HkList *settings)
{
    HkList usual = hk_assume_sizes(sizes, 1), extents = {};
    HK_EACH (const HkAssumed, assumed, usual)
        HK_EACH (const HkValue, size, *unknown)
            if (assumed->size == size && assumed->value > 1)
                hk_list_add(sizes->flow->arena, &extents, settings->items[size_index]);
    return extents;
}

/* Loops start at 1, and their extents are equal, as those of a grid nearly are; or else all but one size
 * is 1. */
static bool fit(HkPassWork *work, const HkSizes *sizes, const HkList *unknown, const HkLoop *loop,
                double target)
{
    HkList settings = add_settings(work, sizes, unknown), varied = extents_among(sizes, unknown, &settings);
    bool is_solved = varied.count > 0 && solve(work, &varied, loop, target);
    for (int i = 0; !is_solved && i < settings.count; i++)
        varied = (HkList){settings.items + i, 1, 1}, is_solved = solve(work, &varied, loop, target);
    if (!is_solved || (settings.count > 1 && !is_proportional(work, &varied, loop)))
        return add_settings(work, sizes, &(HkList){}), false;
    work->fitted = settings;
    explain_fit(work, sizes, unknown);
    return true;
}

static void list_named_parts(HkArena *arena, const HkValue *value, HkList *parts)
{
    if (!hk_value_is_formula(value) && hk_value_name(value))
        hk_list_add_once(arena, parts, value);
    for (int i = 0; hk_value_is_formula(value) && i < value->arg_count; i++)
        list_named_parts(arena, value->args[i], parts);
}

/* The value that a global starts with gives way if the iterations show that the program has changed it. */
static void follow_formula(HkPassWork *work, const HkSizes *sizes, double passed)
{
    HkList unknown = formula_sizes(sizes);
    if (unknown.count == 0 && count_of(sizes, nullptr) != passed)
        list_named_parts(sizes->flow->arena, hk_sizes_bind(sizes, sizes->flow->iterations, true), &unknown);
    bool is_fitted = fit(work, sizes, &unknown, nullptr, passed);
    double expected = count_of(&work->sizes, nullptr);
    work->scale = expected > 0 ? passed / expected : 1;
    if (!is_fitted && (work->scale > most_mismatch || work->scale < 1 / most_mismatch))
        work->why_unsized =
            hk_arena_printf(sizes->flow->arena,
                            "the program passed %.0f iterations where the source gives %.0f, so its "
                            "FLOPs are scaled; give the -D flags of the build, and check --set",
                            passed, expected);
}

static double iterations_in(const HkTotals *totals, const HkLoop *loop)
{
    double iterations = 0;
    HK_EACH (const HkLoopCount, count, totals->loops)
        iterations += count->loop == loop ? count->iterations : 0;
    return iterations;
}

/* Of loops in the two arms of a branch, only those of the costlier run. */
static void find_kernels(HkPassWork *work)
{
    HkList all = {};
    work->totals = hk_function_totals(&work->sizes);
    hk_find_all_kernels(&work->sizes, &all);
    HK_EACH (HkKernel, kernel, all) {
        HkList assumptions = {};
        double if_reached =
            hk_loop_iterations(&work->sizes, kernel->loop, &(const char *){nullptr}, &assumptions);
        HK_EACH (const char, text, assumptions)
            work->skips_loops |=
                if_reached != 0 && g_str_has_prefix(text, "the branches") && work->options.taken.count == 0;
        kernel->iterations =
            isnan(work->iterations) ? iterations_in(&work->totals, kernel->loop) : work->iterations;
        kernel->why_uncounted = isnan(kernel->iterations) ? kernel->why_uncounted : nullptr;
        if (kernel->iterations != 0)
            hk_list_add(work->sizes.flow->arena, &work->kernels, kernel);
    }
}

HkPassWork *hk_pass_work(const HkSizes *sizes, double passed, bool follows_formula)
{
    HkArena *arena = sizes->flow->arena;
    HkPassWork *work = HK_MAKE(arena, HkPassWork, .scale = 1, .iterations = NAN);
    const HkLoop *lone = hk_lone_kernel_loop(sizes->flow);
    HkList unknown = loop_sizes(sizes);
    add_settings(work, sizes, &(HkList){});
    if (passed > 0 && follows_formula) {
        follow_formula(work, sizes, passed);
    } else if (passed > 0 && lone && isnan(count_of(sizes, lone))) {
        fit(work, sizes, &unknown, lone, passed);
        work->iterations = passed;
        hk_list_add(arena, &work->assumptions,
                    "the iterations that the program passed are those of the innermost loop");
    } else if (unknown.count == 0 && sizes->flow->body->children.count > 0) {
        hk_list_add(arena, &work->assumptions,
                    "the sizes are those of the source and the options, as no formula of them is passed as "
                    "the iterations");
    }
    unknown = loop_sizes(&work->sizes);
    HK_EACH (const HkValue, size, unknown)
        hk_list_add_text(arena, &work->unset, hk_value_name(size));
    find_kernels(work);
    return work;
}
