/* Chooses the costlier or the lighter arm of each branch, by the weight of everything that follows it,
 * without taking two arms that exclude each other. */
#include "analyzer/path.h"

#include "analyzer/early.h"

#include <math.h>

enum { NOMINAL_TRIPS = 1000, MOST_REVISIONS = 32, DEEPEST_CONDITION = 64 };
enum { LESS = 1, SAME = 2, MORE = 4 };

/* What is known of a condition, of an integer, or of how two reals compare. */
typedef struct {
    int64_t least, most;
    unsigned ruled_out;
} Fact;

/* An arm that must be taken: at one block, or at every branch on a line. */
typedef struct {
    const HkBlock *block;
    int line;
    bool holds;
} Forced;

static Fact *fact_of(const HkPath *path, const HkValue *subject, bool makes)
{
    Fact *fact = g_hash_table_lookup(path->facts, subject);
    if (!fact && makes)
        g_hash_table_insert(path->facts, (void *)subject,
                            fact = g_memdup2(&(Fact){INT64_MIN, INT64_MAX, 0}, sizeof(Fact)));
    return fact;
}

/* A comparison as the set of outcomes for which it holds, of `subject` against `threshold`. */
typedef struct {
    const HkValue *subject;
    int64_t threshold;
    unsigned outcomes;
    bool is_integer;
} Comparison;

static unsigned mirrored(unsigned outcomes)
{
    return (outcomes & SAME) | (outcomes & LESS ? MORE : 0) | (outcomes & MORE ? LESS : 0);
}

static Comparison comparison(const HkPath *path, const HkValue *condition)
{
    HkValues *values = &path->sizes->flow->values;
    if (condition->kind != HK_VALUE_OP || condition->op < HK_OP_LT || condition->op > HK_OP_EQ)
        return (Comparison){condition, 0, MORE, false};
    unsigned outcomes = condition->op == HK_OP_LT ? LESS : condition->op == HK_OP_LE ? LESS | SAME : SAME;
    const HkValue *a = condition->args[0], *b = condition->args[1];
    if (!hk_value_is_integral(a))
        return (Comparison){hk_value_plain(values, HK_OP_MIN, a->type, a, b, nullptr), 0,
                            a->id <= b->id ? outcomes : mirrored(outcomes), false};
    int64_t first;
    hk_poly_term(b, 0, &first);
    const HkValue *upright = first < 0 ? hk_poly_scale(values, b, -1) : b;
    return (Comparison){hk_poly_shape(values, upright), hk_wrapping_mul(hk_poly_constant(upright), -1),
                        first < 0 ? outcomes : mirrored(outcomes), true};
}

static HkTruth recall(const HkPath *path, const HkValue *condition)
{
    Comparison test = comparison(path, condition);
    const Fact *fact = fact_of(path, test.subject, false);
    if (!fact)
        return HK_UNDECIDED;
    unsigned possible = (LESS | SAME | MORE) & ~fact->ruled_out;
    if (test.is_integer) {
        const Fact *unequal = fact_of(path, condition, false);
        possible = (fact->least < test.threshold ? LESS : 0) | (fact->most > test.threshold ? MORE : 0) |
                   (fact->least <= test.threshold && test.threshold <= fact->most && !unequal ? SAME : 0);
    }
    return !(possible & test.outcomes) ? HK_FAILS : !(possible & ~test.outcomes) ? HK_HOLDS : HK_UNDECIDED;
}

static HkTruth decide(const HkPath *path, const HkValue *condition, int *budget)
{
    if (condition->kind == HK_VALUE_INT)
        return condition->integer ? HK_HOLDS : HK_FAILS;
    HkTruth known = recall(path, condition);
    if (known != HK_UNDECIDED || condition->kind != HK_VALUE_OP || --*budget < 0)
        return known;
    HkOp op = condition->op;
    if (op != HK_OP_NOT && op != HK_OP_AND && op != HK_OP_OR && op != HK_OP_SELECT)
        return known;
    HkTruth first = decide(path, condition->args[0], budget), decider = op == HK_OP_OR ? HK_HOLDS : HK_FAILS;
    if (op == HK_OP_NOT || op == HK_OP_SELECT)
        return first == HK_UNDECIDED ? first
               : op == HK_OP_NOT     ? (HkTruth)!first
                                     : decide(path, condition->args[2 - first], budget);
    HkTruth second = first == decider ? first : decide(path, condition->args[1], budget);
    return second == decider || second == first ? second : HK_UNDECIDED;
}

HkTruth hk_path_decide(const HkPath *path, const HkValue *condition)
{
    return decide(path, hk_sizes_bind(path->sizes, condition, true), &(int){HK_LONGEST_FORMULA});
}

static void assume(HkPath *path, const HkValue *condition, bool holds, int depth)
{
    if (hk_value_is_op(condition, HK_OP_NOT)) {
        assume(path, condition->args[0], !holds, depth);
        return;
    }
    for (int i = 0;
         i < 2 && depth < DEEPEST_CONDITION && hk_value_is_op(condition, holds ? HK_OP_AND : HK_OP_OR); i++)
        if (recall(path, condition->args[i]) == HK_UNDECIDED)
            assume(path, condition->args[i], holds, depth + 1);
    Comparison test = comparison(path, condition);
    unsigned possible = holds ? test.outcomes : ~test.outcomes;
    Fact *fact = fact_of(path, test.subject, true);
    if (!test.is_integer)
        fact->ruled_out |= ~possible;
    if (test.is_integer && !(possible & LESS))
        fact->least = MAX(fact->least, hk_wrapping_add(test.threshold, !(possible & SAME)));
    if (test.is_integer && !(possible & MORE))
        fact->most = MIN(fact->most, hk_wrapping_add(test.threshold, -!(possible & SAME)));
    if (test.is_integer && test.outcomes == SAME && !holds)
        fact_of(path, condition, true);
}

static double loop_weight(const HkLoop *loop);

static double block_weight(const HkBlock *block)
{
    return block->weight + block->arguments.count * 1e-3 +
           (block->inner ? NOMINAL_TRIPS * loop_weight(block->inner) : 0);
}

static double loop_weight(const HkLoop *loop)
{
    double weight = 1;
    HK_EACH (const HkBlock, block, loop->blocks)
        weight += block_weight(block);
    return weight;
}

/* Whether the first arm is the one to take. An arm that never reaches the end of the iteration weighs NAN. */
static bool prefers_first(const HkPath *path, const HkBlock *block)
{
    double a = block->early[0] + path->onward[block->next[0]->index],
           b = block->early[1] + path->onward[block->next[1]->index];
    return isnan(b) || (!isnan(a) && (path->prefers_heavy ? a >= b : a <= b));
}

static HkPath *new_path(const HkSizes *sizes, const HkLoop *loop, bool prefers_heavy)
{
    hk_weigh_early_work(sizes->flow, (HkLoop *)loop);
    HkPath *path = g_new0(HkPath, 1);
    double *onward = g_new(double, (size_t)loop->blocks.count);
    *path = (HkPath){.sizes = sizes,
                     .loop = loop,
                     .share = 1,
                     .onward = onward,
                     .prefers_heavy = prefers_heavy,
                     .facts = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free)};
    for (int i = loop->blocks.count - 1; i >= 0; i--) {
        const HkBlock *block = loop->blocks.items[i];
        int arm = block->condition && !prefers_first(path, block);
        const HkBlock *next = block->next[arm];
        onward[i] = block_weight(block) + block->early[arm] +
                    (next                                 ? onward[next->index]
                     : block == loop->last || !loop->last ? 0
                                                          : NAN);
    }
    return path;
}

void hk_path_free(HkPath *path)
{
    g_hash_table_unref(path->facts);
    g_free((void *)path->onward);
    g_free(path);
}

static bool choose_arm(HkPath *path, const HkBlock *block, const HkList *forced)
{
    bool is_free = !isnan(path->onward[block->next[0]->index]) && !isnan(path->onward[block->next[1]->index]);
    HkTruth truth = hk_path_decide(path, block->condition);
    if (is_free && truth != HK_UNDECIDED)
        return truth;
    bool holds = prefers_first(path, block), is_forced = false;
    HK_EACH (const Forced, arm, *forced)
        if (is_free && (arm->block ? arm->block == block : arm->line == block->at.line))
            holds = arm->holds, is_forced = !arm->block;
    if (is_free && !is_forced)
        hk_list_add(path->sizes->flow->arena, &path->free_choices, block);
    if (truth == HK_UNDECIDED)
        assume(path, hk_sizes_bind(path->sizes, block->condition, true), holds, 0);
    return holds;
}

static HkPath *follow(const HkSizes *sizes, const HkLoop *loop, bool prefers_heavy, const HkList *forced)
{
    HkPath *path = new_path(sizes, loop, prefers_heavy);
    for (const HkBlock *block = loop->blocks.items[0]; block;) {
        hk_list_add(sizes->flow->arena, &path->blocks, block);
        int arm = block->condition && !choose_arm(path, block, forced);
        path->weight += block_weight(block) + block->early[arm];
        block = block->next[arm];
    }
    return path;
}

/* An early choice may have shut a later, better arm off; if so, each choice is tried the other way. */
static HkPath *choose(const HkSizes *sizes, const HkLoop *loop, bool prefers_heavy, HkList forced)
{
    HkArena *arena = sizes->flow->arena;
    HkPath *best = follow(sizes, loop, prefers_heavy, &forced);
    for (int i = 0;
         i < MIN(best->free_choices.count, MOST_REVISIONS) && fabs(best->weight - best->onward[0]) > 1e-6;
         i++) {
        const HkBlock *block = best->free_choices.items[i];
        hk_list_add(arena, &forced, HK_MAKE(arena, Forced, block, 0, !prefers_first(best, block)));
        HkPath *other = follow(sizes, loop, prefers_heavy, &forced);
        bool is_better = (other->weight - best->weight) * (prefers_heavy ? 1 : -1) > 1e-6;
        hk_path_free(is_better ? best : other);
        best = is_better ? other : best;
        forced.count -= !is_better;
    }
    return best;
}

HkPath *hk_path_lightest(const HkSizes *sizes, const HkLoop *loop)
{
    return choose(sizes, loop, false, (HkList){});
}

static bool branches_on(const HkLoop *loop, int line)
{
    HK_EACH (const HkBlock, block, loop->blocks)
        if (block->condition && block->at.line == line && block->next[0]->guard &&
            !block->next[0]->guard->is_loop_bound)
            return true;
    return false;
}

GPtrArray *hk_paths_costliest(const HkSizes *sizes, const HkLoop *loop)
{
    HkArena *arena = sizes->flow->arena;
    HkList given = {}, certain = {};
    HK_EACH (HkTaken, taken, sizes->options->taken)
        if (branches_on(loop, taken->line)) {
            bool is_mixed = taken->fraction > 0 && taken->fraction < 1 && given.count < HK_MOST_TAKEN;
            taken->is_used = true;
            hk_list_add(arena, is_mixed ? &given : &certain, taken);
        }
    GPtrArray *paths = g_ptr_array_new_with_free_func((GDestroyNotify)hk_path_free);
    for (unsigned arms = 0; arms < 1U << given.count; arms++) {
        HkList forced = {};
        double share = 1;
        HK_EACH (const HkTaken, taken, certain)
            hk_list_add(arena, &forced, HK_MAKE(arena, Forced, nullptr, taken->line, taken->fraction >= 0.5));
        HK_EACH (const HkTaken, taken, given) {
            bool holds = arms >> taken_index & 1;
            share *= holds ? taken->fraction : 1 - taken->fraction;
            hk_list_add(arena, &forced, HK_MAKE(arena, Forced, nullptr, taken->line, holds));
        }
        if (share > 0) {
            HkPath *path = choose(sizes, loop, true, forced);
            path->share = share;
            g_ptr_array_add(paths, path);
        }
    }
    return paths;
}

void hk_path_settle_rest(HkPath *path)
{
    HK_EACH (const HkBlock, block, path->loop->blocks)
        if (block->condition && hk_path_decide(path, block->condition) == HK_UNDECIDED)
            assume(path, hk_sizes_bind(path->sizes, block->condition, true), prefers_first(path, block), 0);
}
