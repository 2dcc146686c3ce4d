/* Sums each block's work over the iterations that reach it. A branch on counters and sizes is counted
 * exactly; one on data takes its costlier arm, or the share that --taken gives. */
#include "analyzer/totals.h"

#include "analyzer/path.h"

#include <math.h>

typedef struct {
    const HkSizes *sizes;
    HkValues *values;
    HkTotals totals;
    const HkValue *conditions[HK_DEEPEST_NEST + 1];
    double
        counts[HK_DEEPEST_NEST + 1]; /* how often each loop around the present one iterates, by its share */
    GHashTable *hoisted;             /* values that are counted in a loop further out */
    bool has_guessed;
} Summing;

typedef struct {
    const HkSizes *sizes;
    const HkPath *path; /* nullptr: what cannot be counted holds */
    bool *has_guessed;
} Settling;

static const HkValue *settle_part(const HkValue *part, void *data)
{
    const Settling *settling = data;
    const HkValue *bound = hk_sizes_bind(settling->sizes, part, false);
    if (hk_value_is_countable(bound))
        return bound;
    HkTruth truth = settling->path ? hk_path_decide(settling->path, part) : HK_UNDECIDED;
    bool is_compound = hk_value_is_op(part, HK_OP_AND) || (settling->path && hk_value_is_op(part, HK_OP_OR));
    if (is_compound && hk_value_is_formula(part) && truth != (part->op == HK_OP_OR ? HK_HOLDS : HK_FAILS))
        return nullptr;
    *settling->has_guessed = true;
    return hk_value_int(&settling->sizes->flow->values, truth != HK_FAILS);
}

/* A guard as a condition on counters alone. `known` holds those already worked out, or is nullptr. */
static const HkValue *countable(const Settling *settling, const HkGuard *guard, GHashTable *known)
{
    HkValues *values = &settling->sizes->flow->values;
    if (!guard)
        return hk_value_int(values, 1);
    const HkValue *condition = known ? g_hash_table_lookup(known, guard) : nullptr;
    if (condition)
        return condition;
    condition = countable(settling, guard->outer, known);
    if (!guard->is_loop_bound && !hk_value_is_int(condition, 0))
        condition =
            hk_value_int_op(values, HK_OP_AND, condition,
                            hk_value_rewrite(values, guard->condition, settle_part, (void *)settling));
    if (known)
        g_hash_table_insert(known, (void *)guard, (void *)condition);
    return condition;
}

static const char *why_uncounted(const HkSizes *sizes, const HkLoop *loop)
{
    HkArena *arena = sizes->flow->arena;
    HkList unset = {}, names = {};
    for (; loop->stmt; loop = loop->parent) {
        if (loop->may_leave_early || (loop->trips->from & HK_FROM_DATA))
            return hk_arena_printf(arena, "how often the loop at line %d runs depends on data",
                                   loop->stmt->at.line);
        hk_sizes_explain(sizes, loop->trips, &unset, nullptr);
    }
    HK_EACH (const HkValue, size, unset)
        hk_list_add_text(arena, &names, hk_value_text(&sizes->flow->values, size));
    return names.count ? hk_arena_printf(arena, "%s %s not set", hk_list_join(arena, &names, "and", 6),
                                         names.count > 1 ? "are" : "is")
                       : "the bounds are too irregular to count";
}

double hk_loop_iterations(const HkSizes *sizes, const HkLoop *loop, const char **why_unknown,
                          HkList *assumptions)
{
    HkArena *arena = sizes->flow->arena;
    const HkValue *conditions[HK_DEEPEST_NEST + 1];
    bool has_guessed = false;
    *why_unknown = nullptr;
    if (hk_sizes_counted(sizes, loop).loop)
        return hk_sizes_counted(sizes, loop).iterations;
    conditions[loop->depth] = hk_value_int(&sizes->flow->values, 1);
    for (const HkLoop *inner = loop; inner->stmt; inner = inner->parent) {
        conditions[inner->depth - 1] =
            countable(&(Settling){sizes, nullptr, &has_guessed}, inner->entry->guard, nullptr);
        if (inner->trips)
            hk_sizes_explain(sizes, inner->trips, nullptr, assumptions);
    }
    double count = hk_count_iterations(sizes, loop, conditions);
    *why_unknown = isnan(count) ? why_uncounted(sizes, loop) : nullptr;
    if (has_guessed && !isnan(count))
        hk_list_add_text(arena, assumptions, "the branches around the loop always lead to it");
    return count;
}

/* What runs under one condition in a loop. */
typedef struct {
    const HkValue *condition;
    double flops, written;
} Work;

static Work *work_under(Summing *summing, HkList *works, GHashTable *by_condition, const HkValue *condition)
{
    Work *work = g_hash_table_lookup(by_condition, condition);
    if (!work) {
        hk_list_add(summing->values->arena, works,
                    work = HK_MAKE(summing->values->arena, Work, .condition = condition));
        g_hash_table_insert(by_condition, (void *)condition, work);
    }
    return work;
}

static double count_under(Summing *summing, const HkLoop *loop, const HkValue *condition, double share)
{
    summing->conditions[loop->depth] = condition;
    return share * hk_count_iterations(summing->sizes, loop, summing->conditions);
}

static void note_unknown(Summing *summing, const HkLoop *loop)
{
    HkArena *arena = summing->values->arena;
    if (loop->problem && !summing->totals.why_unknown)
        summing->totals.why_unknown = hk_arena_printf(arena, "it holds %s", loop->problem);
    if (loop->stmt && loop->trips)
        hk_sizes_explain(summing->sizes, loop->trips, nullptr, &summing->totals.assumptions);
    HK_EACH (const HkFunction, callee, loop->unseen)
        if (!callee->is_library && !callee->is_defined && summing->totals.assumptions.count < 32)
            hk_list_add_text(arena, &summing->totals.assumptions,
                             hk_arena_printf(arena,
                                             "the work in %s() is not counted: its body is not in reach",
                                             callee->name));
}

static void add_loop(Summing *summing, const HkLoop *loop, double share);

/* Notes where each live value of a block is made. One that is hoisted is counted at once, further out. */
static void place_values(Summing *summing, const HkBlock *block, const HkValue *condition,
                         GHashTable *made_when, HkList *made)
{
    HK_EACH (const HkValue, value, block->computed) {
        int depth = value->scope ? value->scope->depth : 0;
        if (!value->is_live || !value->from || g_hash_table_contains(summing->hoisted, value))
            continue;
        const HkValue *before = g_hash_table_lookup(made_when, value);
        if (depth < block->loop->depth) {
            g_hash_table_add(summing->hoisted, (void *)value);
            summing->totals.flops += summing->counts[depth];
            continue;
        }
        if (!before)
            hk_list_add(summing->values->arena, made, value);
        g_hash_table_insert(
            made_when, (void *)value,
            (void *)(before ? hk_value_int_op(summing->values, HK_OP_OR, before, condition) : condition));
    }
}

static void add_path(Summing *summing, HkPath *path, double share)
{
    const HkLoop *loop = path->loop;
    g_autoptr(GHashTable) known =
        g_hash_table_new(nullptr, nullptr); /* guards, and values, to their conditions */
    g_autoptr(GHashTable) by_condition = g_hash_table_new(nullptr, nullptr);
    HkList works = {}, made = {};
    hk_path_settle_rest(path);
    summing->counts[loop->depth] = count_under(summing, loop, hk_value_int(summing->values, 1), share);
    hk_list_add(summing->values->arena, &summing->totals.loops,
                HK_MAKE(summing->values->arena, HkLoopCount, loop, summing->counts[loop->depth]));
    HK_EACH (const HkBlock, block, loop->blocks) {
        int written = block->written[0] + block->written[1] + block->written[2] + block->written[3];
        if (!written && !block->inner && !block->computed.count)
            continue;
        const HkValue *condition =
            countable(&(Settling){summing->sizes, path, &summing->has_guessed}, block->guard, known);
        if (hk_value_is_int(condition, 0) || summing->counts[loop->depth] == 0)
            continue;
        work_under(summing, &works, by_condition, condition)->written += written;
        place_values(summing, block, condition, known, &made);
        summing->conditions[loop->depth] = condition;
        if (block->inner)
            add_loop(summing, block->inner, share);
    }
    HK_EACH (const HkValue, value, made)
        if (!g_hash_table_contains(summing->hoisted, value))
            work_under(summing, &works, by_condition, g_hash_table_lookup(known, value))->flops++;
    HK_EACH (const Work, work, works) {
        double count = work->flops + work->written == 0 ? 0
                       : hk_value_is_int(work->condition, 1)
                           ? summing->counts[loop->depth]
                           : count_under(summing, loop, work->condition, share);
        if (isnan(count) && !summing->totals.why_unknown)
            summing->totals.why_unknown = why_uncounted(summing->sizes, loop);
        summing->totals.flops += work->flops * count;
        summing->totals.written_flops += work->written * count;
    }
}

static void add_loop(Summing *summing, const HkLoop *loop, double share)
{
    note_unknown(summing, loop);
    g_autoptr(GPtrArray) paths = hk_paths_costliest(summing->sizes, loop);
    for (guint i = 0; i < paths->len; i++)
        add_path(summing, paths->pdata[i], share * ((const HkPath *)paths->pdata[i])->share);
}

HkTotals hk_function_totals(const HkSizes *sizes)
{
    HkFlow *flow = sizes->flow;
    g_autoptr(GHashTable) hoisted = g_hash_table_new(nullptr, nullptr);
    Summing summing = {
        .sizes = sizes, .values = &flow->values, .hoisted = hoisted, .totals.why_unknown = flow->problem};
    if (!flow->problem)
        add_loop(&summing, flow->body, 1);
    if (summing.totals.why_unknown)
        summing.totals.flops = summing.totals.written_flops = NAN;
    else if (summing.has_guessed)
        hk_list_add(flow->arena, &summing.totals.assumptions,
                    "each branch on data takes its costlier arm, or the share that --taken gives");
    return summing.totals;
}
