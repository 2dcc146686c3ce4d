/* A new order is legal if no dependence runs against it. What cannot be decided counts as a dependence. */
#include "analyzer/depend/reorder.h"

#include "analyzer/depend/tests.h"

constexpr int SOLVER_WORK = 60000;
constexpr int MOST_PAIRS = 100000;
constexpr int MOST_NAMED = 3;

static void collect(HkArena *arena, const HkLoop *loop, HkList *accesses)
{
    HK_EACH (const HkBlock, block, loop->blocks) {
        HK_EACH (const HkAccess, access, block->accesses)
            hk_list_add(arena, accesses, access);
        if (block->inner)
            collect(arena, block->inner, accesses);
    }
}

static int by_order(const void *a, const void *b)
{
    return ((const HkAccess *)a)->order - ((const HkAccess *)b)->order;
}

HkList hk_loop_accesses(HkArena *arena, const HkLoop *loop)
{
    HkList accesses = {};
    collect(arena, loop, &accesses);
    hk_list_sort(&accesses, by_order);
    return accesses;
}

const HkCarried *hk_loop_induction(const HkLoop *loop)
{
    const HkCarried *found = nullptr;
    int count = 0;
    HK_EACH (const HkCarried, carried, loop->carried)
        if (carried->step && !hk_value_is_int(carried->step, 0))
            found = carried, count++;
    return count == 1 && !loop->may_leave_early && loop->bounds.count == 1 ? found : nullptr;
}

void hk_note_overlaps(HkLegality *legality, const HkLoop *loop)
{
    HkArena *arena = legality->sizes->flow->arena;
    HkList accesses = hk_loop_accesses(arena, loop), met = {}, written = {}, rows = {};
    if (legality->sizes->options->assumes_no_alias)
        return;
    HK_EACH (const HkAccess, store, accesses) {
        if (!store->is_store || hk_list_has(&met, store->array))
            continue;
        hk_list_add(arena, &met, store->array);
        HK_EACH (const HkAccess, other, accesses)
            if (hk_accesses_may_overlap(loop, store, other))
                hk_list_add_text(arena, &written, store->array->name);
        if (store->array->is_rows && !store->array->is_distinct)
            hk_list_add_text(arena, &rows, store->array->name);
    }
    if (written.count > 0)
        hk_list_add_text(arena, legality->rests_on,
                         hk_arena_printf(arena, "no aliasing: %s not overlapping another array",
                                         hk_list_join(arena, &written, "and", MOST_NAMED)));
    if (rows.count > 0)
        hk_list_add_text(arena, legality->rests_on,
                         hk_arena_printf(arena, "the rows of %s not overlapping",
                                         hk_list_join(arena, &rows, "and", MOST_NAMED)));
}

static bool is_seen_whole(const HkLoop *loop)
{
    bool is_seen = !loop->problem && !loop->looping_callee && loop->unseen.count == 0;
    HK_EACH (const HkLoop, child, loop->children)
        is_seen &= is_seen_whole(child);
    return is_seen;
}

/* Whether none of `later` touches what one of `earlier` did in an iteration before, but for both reading. */
static bool are_independent(HkLegality *legality, HkTester tester, const HkList *earlier, const HkList *later)
{
    if ((int64_t)earlier->count * later->count > MOST_PAIRS || !is_seen_whole(tester.loop))
        return false;
    HK_EACH (const HkAccess, first, *earlier)
        HK_EACH (const HkAccess, then, *later) {
            const HkVar *var = first->array->var;
            bool is_own = var && var->storage < HK_STORAGE_STATIC && var->loop &&
                          var->loop->label == first->block->loop->stmt->label;
            if (first->array != then->array || !(first->is_store || then->is_store) || is_own)
                continue;
            HkPairResult result = hk_test_pair(&tester, first, then, INT64_MAX);
            if (result.is_absent != HK_YES && (result.dependence.first || tester.budget <= 0))
                return false;
            if (result.is_absent != HK_YES)
                hk_list_add_text(tester.values->arena, legality->rests_on,
                                 g_str_has_prefix(result.rests_on, "the subscripts")
                                     ? "subscripts staying inside their rows"
                                     : result.rests_on);
        }
    hk_note_overlaps(legality, tester.loop);
    return true;
}

static HkTester tester_of(const HkLegality *legality, const HkLoop *loop, const HkLoop *against)
{
    return (HkTester){legality->solver, legality->sizes, &legality->sizes->flow->values, loop,
                      SOLVER_WORK,      against};
}

static bool may_reorder(HkLegality *legality, const HkLoop *outer, const HkLoop *inner, bool is_perfect)
{
    HkValues *values = &legality->sizes->flow->values;
    const HkCarried *counter = hk_loop_induction(inner);
    if (!counter || !hk_loop_induction(outer) || hk_value_varies_in(inner->trips, outer) ||
        hk_value_varies_in(counter->first, outer) || hk_value_varies_in(counter->step, outer))
        return false;
    HkList accesses = hk_loop_accesses(values->arena, outer);
    HkCarriedUses uses = hk_find_carried_uses(values, outer, &accesses);
    HK_EACH (const HkReduction, reduction, uses.reductions) {
        if (reduction->array->is_scalar && !is_perfect)
            return false;
        legality->reorders_sums |=
            reduction->array->is_scalar && reduction->is_real && reduction->op <= HK_OP_MUL;
    }
    return uses.recurrent.count + uses.conditional.count == 0 &&
           are_independent(legality, tester_of(legality, outer, is_perfect ? inner : nullptr), &accesses,
                           &accesses);
}

bool hk_may_swap(HkLegality *legality, const HkLoop *outer, const HkLoop *inner)
{
    return may_reorder(legality, outer, inner, true);
}

bool hk_may_split_and_swap(HkLegality *legality, const HkLoop *outer, const HkLoop *inner)
{
    return may_reorder(legality, outer, inner, false);
}

bool hk_fusion_keeps_order(HkLegality *legality, const HkLoop *fused, int count)
{
    HkList all = hk_loop_accesses(legality->sizes->flow->arena, fused);
    if (all.count <= count)
        return false;
    HkList first = {all.items, count}, second = {all.items + count, all.count - count};
    return are_independent(legality, tester_of(legality, fused, nullptr), &second, &first);
}
