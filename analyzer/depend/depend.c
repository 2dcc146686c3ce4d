/* The verdicts on one loop, from its control flow, its scalars, each of its arrays, and how those may
 * overlap. */
#include "analyzer/depend/reorder.h"
#include "analyzer/depend/tests.h"

enum { SOLVER_WORK_PER_LOOP = 60000, PAIRS_PER_LOOP = 200000, MOST_DEPENDENCES_LISTED = 4 };
/* A backward dependence further off than this leaves room for vectors of any useful width. */
enum { SHORTEST_SAFE_DISTANCE = 4 };
enum { AS_WRITTEN = 1, WITH_CLAUSES = 2, VECTOR = 4, ALL = 7 };

typedef struct {
    HkTester tester;
    HkArena *arena;
    const HkLoop *loop;
    HkLoopFacts *facts;
    int pairs;
} Study;

/* The accesses to one array, with repeats of an address in one block left out. */
typedef struct {
    const HkArray *array;
    HkList stores, loads;
} Users;

static void lower(Study *study, unsigned which, HkVerdict verdict, const char *reason)
{
    HkFinding *findings[] = {&study->facts->parallel, &study->facts->with_clauses, &study->facts->vectorises};
    for (unsigned i = 0; i < G_N_ELEMENTS(findings); i++)
        if (which >> i & 1 && verdict < findings[i]->verdict)
            *findings[i] = (HkFinding){verdict, reason};
}

static const char *resting_on(const Study *study, const char *what)
{
    return hk_arena_printf(study->arena, "rests on %s", what);
}

static void judge_calls(Study *study, const HkLoop *loop)
{
    if (loop->problem)
        lower(study, ALL, HK_UNPROVEN, hk_arena_printf(study->arena, "it holds %s", loop->problem));
    HK_EACH (const HkFunction, callee, loop->unseen)
        if (!callee->never_returns) {
            const char *reason = hk_arena_printf(
                study->arena, callee->does_io ? "%s() does input or output" : "rests on what %s() does",
                callee->name);
            lower(study, ALL, callee->does_io ? HK_NO : HK_UNPROVEN, reason);
            lower(study, VECTOR, HK_NO, hk_arena_printf(study->arena, "it calls %s()", callee->name));
        }
    HK_EACH (const HkLoop, child, loop->children)
        judge_calls(study, child);
}

/* Whether each iteration has its own. */
static bool is_declared_inside(const Study *study, const HkArray *array)
{
    while (!array->var && array->is_distinct && array->holder)
        array = array->holder;
    const HkVar *var = array->var;
    const HkStmt *stmt = study->loop->stmt;
    if (var && stmt->launch & (HK_OVER_BLOCKS | HK_OVER_THREADS | HK_OVER_GRID))
        return var->is_per_block ? stmt->launch & HK_OVER_BLOCKS : var->storage < HK_STORAGE_STATIC;
    if (!var || var->storage >= HK_STORAGE_STATIC || var->is_shared)
        return false;
    if (var->function != study->loop->function)
        return var->function != study->tester.sizes->flow->function &&
               study->loop->function == study->tester.sizes->flow->function;
    return var->storage == HK_STORAGE_TEMPORARY ||
           (var->loop && (var->loop == stmt || var->loop->at.line > stmt->at.line));
}

static void judge_scalars(Study *study, const HkCarriedUses *uses)
{
    HkLoopFacts *facts = study->facts;
    HK_EACH (const HkCarried, carried, uses->recurrent) {
        const char *reason = hk_arena_printf(study->arena, "each iteration reads the %s of the one before",
                                             carried->variable->name);
        hk_list_add(study->arena, &facts->recurrent, carried->variable);
        bool blocks_vectors = facts->vectorises.verdict != HK_NO && study->loop->children.count == 0 &&
                              (carried_index > 16 || hk_carried_feeds_itself(carried, study->loop));
        lower(study, blocks_vectors ? ALL : AS_WRITTEN | WITH_CLAUSES, HK_NO, reason);
    }
    HK_EACH (const HkCarried, carried, uses->conditional)
        lower(study, AS_WRITTEN, HK_NO,
              hk_arena_printf(study->arena, "%s is kept from the last iteration that sets it",
                              carried->variable->name));
    HK_EACH (const HkReduction, reduction, uses->reductions)
        if (reduction->array->is_scalar) {
            hk_list_add(study->arena, &facts->reductions, reduction);
            lower(study, AS_WRITTEN, HK_NO,
                  hk_arena_printf(study->arena, "%s is a reduction", reduction->array->name));
        }
    for (int kind = 0; kind < 2; kind++)
        HK_EACH (const HkCarried, carried, kind ? uses->conditional : uses->private)
            if (!is_declared_inside(study, carried->variable)) {
                hk_list_add(study->arena, &facts->privates, carried->variable);
                if (hk_carried_is_live(carried))
                    hk_list_add(study->arena, &facts->last_values, carried->variable);
            }
}

/* A choice between integers may have become a formula. */
static bool is_made_from(const HkValue *value, const HkArray *array)
{
    for (int i = 0; hk_value_is_formula(value) && hk_value_is_integral(value) && i < value->arg_count; i++)
        if (is_made_from(value->args[i], array))
            return true;
    return value->array == array;
}

static bool is_scratch(Study *study, const Users *users)
{
    HK_EACH (const HkAccess, store, users->stores)
        if (store->address->loops >> study->loop->depth & 1)
            return false;
    HK_EACH (const HkAccess, load, users->loads) {
        bool is_covered =
            !hk_value_is_op(load->value, HK_OP_SELECT) && !hk_value_is_op(load->value, HK_OP_COMPLEX) &&
            !is_made_from(load->value, users->array) && hk_value_varies_in(load->value, study->loop);
        for (int i = 0; i < users->stores.count && !is_covered && ++study->pairs < PAIRS_PER_LOOP; i++)
            is_covered = hk_store_covers(&study->tester, users->stores.items[i], load);
        if (!is_covered)
            return false;
    }
    return users->loads.count > 0;
}

const char *hk_dependence_text(HkArena *arena, const HkDependence *found)
{
    const char *first = hk_expr_text(arena, found->first->source),
               *then = hk_expr_text(arena, found->then->source);
    const char *when = found->distances[0] == HK_UNKNOWN_DISTANCE
                           ? "in an earlier iteration"
                           : hk_arena_printf(arena, "%" G_GINT64_FORMAT " iteration%s earlier",
                                             found->distances[0], found->distances[0] == 1 ? "" : "s");
    return hk_arena_printf(arena, "%s at line %d %s%s what %s at line %d %s %s", then,
                           found->then->source->at.line, found->is_certain ? "" : "may ",
                           found->then->is_store ? (found->is_certain ? "overwrites" : "overwrite")
                           : found->is_certain   ? "reads"
                                                 : "read",
                           first, found->first->source->at.line, found->first->is_store ? "wrote" : "read",
                           when);
}

static const char *describe(const Study *study, const HkPairResult *result)
{
    if (!result->dependence.first)
        return resting_on(study, result->rests_on);
    const char *text = hk_dependence_text(study->arena, &result->dependence);
    return result->rests_on ? hk_arena_printf(study->arena, "%s, depending on %s", text, result->rests_on)
                            : text;
}

/* Vector code runs each statement for several iterations before the next, which only a dependence that goes
 * back up the body forbids. */
static void judge_pair(Study *study, const HkAccess *first, const HkAccess *then, unsigned which,
                       bool *is_dependent)
{
    HkLoopFacts *facts = study->facts;
    bool goes_back = which & VECTOR && then->order <= first->order && facts->vectorises.verdict != HK_NO;
    if (*is_dependent && !goes_back &&
        (facts->dependences.count >= MOST_DEPENDENCES_LISTED || study->loop->children.count > 0))
        return;
    HkPairResult result = hk_test_pair(&study->tester, first, then, INT64_MAX);
    if (result.is_absent == HK_YES)
        return;
    lower(study, which & ~(unsigned)VECTOR, result.is_absent, describe(study, &result));
    *is_dependent |= result.is_absent == HK_NO;
    if (result.dependence.first && facts->dependences.count < MOST_DEPENDENCES_LISTED)
        hk_list_add(study->arena, &facts->dependences,
                    hk_arena_copy(study->arena, &result.dependence, sizeof result.dependence));
    if (goes_back && result.dependence.first && result.dependence.distances[0] != 1)
        result = hk_test_pair(&study->tester, first, then, SHORTEST_SAFE_DISTANCE - 1);
    if (goes_back && result.is_absent != HK_YES)
        lower(study, VECTOR, result.is_absent, describe(study, &result));
}

/* Flow dependences are looked for first: they are the reason that a reader most needs. */
static void judge_pairs(Study *study, const Users *users, unsigned which)
{
    bool is_dependent = false;
    for (int kind = 0; kind < 3; kind++)
        HK_EACH (const HkAccess, store, users->stores)
            HK_EACH (const HkAccess, other, kind == 2 ? users->stores : users->loads) {
                if (++study->pairs > PAIRS_PER_LOOP) {
                    lower(study, which, HK_UNPROVEN, "it has too many accesses to test every pair");
                    return;
                }
                judge_pair(study, kind == 1 ? other : store, kind == 1 ? store : other, which, &is_dependent);
            }
}

static bool stands_still(const Study *study, const Users *users)
{
    HK_EACH (const HkAccess, store, users->stores)
        if (hk_value_varies_in(store->address, study->loop))
            return false;
    return true;
}

static void judge_array(Study *study, const Users *users, const HkCarriedUses *uses)
{
    HkLoopFacts *facts = study->facts;
    const HkReduction *reduction = nullptr;
    HK_EACH (const HkReduction, candidate, uses->reductions)
        reduction = candidate->array == users->array ? candidate : reduction;
    bool is_private = !reduction && is_scratch(study, users), is_innermost = study->loop->children.count == 0;
    bool has_clause = reduction || is_private, stays_in_registers = has_clause && stands_still(study, users);
    HkFinding before = facts->parallel;
    facts->parallel = (HkFinding){HK_YES, nullptr};
    judge_pairs(study, users,
                AS_WRITTEN | (has_clause ? 0 : WITH_CLAUSES) |
                    (is_innermost && !stays_in_registers ? VECTOR : 0));
    if (has_clause && facts->parallel.verdict != HK_YES)
        hk_list_add(study->arena, reduction ? &facts->reductions : &facts->privates,
                    reduction ? (const void *)reduction : users->array);
    if (is_private && facts->parallel.verdict == HK_NO)
        facts->parallel =
            (HkFinding){HK_NO, hk_arena_printf(study->arena, "each iteration overwrites %s at line %d",
                                               users->array->name,
                                               ((const HkAccess *)users->stores.items[0])->source->at.line)};
    if (before.verdict <= facts->parallel.verdict)
        facts->parallel = before;
}

static bool is_own_storage(const HkArray *array)
{
    return array->is_distinct && (array->var ? array->var->storage < HK_STORAGE_STATIC
                                             : !array->holder || is_own_storage(array->holder));
}

static bool comes_from_caller(const HkArray *array)
{
    return array->holder && (array->holder->var ? array->holder->var->storage >= HK_STORAGE_PARAMETER
                                                : comes_from_caller(array->holder));
}

/* Two large members of structs are only apart for certain if the structs are one, or are themselves apart. */
bool hk_arrays_are_apart(const HkArray *a, const HkArray *b)
{
    if (a->is_restrict || b->is_restrict || hk_array_is_per_block(a) != hk_array_is_per_block(b) ||
        (is_own_storage(a) && comes_from_caller(b)) || (is_own_storage(b) && comes_from_caller(a)))
        return true;
    bool a_is_member = a->is_distinct && a->holder, b_is_member = b->is_distinct && b->holder;
    if (!a_is_member && !b_is_member)
        return a->is_distinct && b->is_distinct;
    const HkArray *x = a_is_member ? a->holder : a, *y = b_is_member ? b->holder : b;
    return x == y || hk_arrays_are_apart(x, y);
}

static bool may_overlap(const Study *study, const Users *written, const Users *other)
{
    const HkAccess *store = written->stores.items[0];
    if (written == other || hk_arrays_are_apart(written->array, other->array))
        return false;
    for (int kind = 0; kind < 2; kind++)
        HK_EACH (const HkAccess, access, kind ? other->loads : other->stores) {
            const HkType *a = store->source->type, *b = access->source->type;
            bool is_setting = !access->is_store && other->array->type->kind == HK_TYPE_RECORD &&
                              !hk_value_varies_in(access->address, study->loop);
            bool types_differ = hk_type_is_floating(a) != hk_type_is_floating(b) ||
                                (a->kind == HK_TYPE_POINTER) != (b->kind == HK_TYPE_POINTER) ||
                                (a->kind == b->kind && a->size_bytes != b->size_bytes);
            bool is_free_type = a->size_bytes == 1 || b->size_bytes == 1 || a->kind == HK_TYPE_RECORD ||
                                b->kind == HK_TYPE_RECORD;
            if (!is_setting && (!types_differ || is_free_type))
                return true;
        }
    return false;
}

static bool uses_several_rows(const Study *study, const Users *users)
{
    const HkValue *anchor = hk_poly_anchor(((const HkAccess *)users->stores.items[0])->address);
    for (int kind = 0; kind < 2 && anchor && anchor->kind == HK_VALUE_LOAD; kind++)
        HK_EACH (const HkAccess, access, kind ? users->loads : users->stores)
            if (hk_poly_anchor(access->address) != anchor || hk_value_varies_in(anchor, study->loop))
                return true;
    return false;
}

/* Compilers vectorise behind a run-time test for overlap, so only `parallel` rests on this. */
static void judge_overlap(Study *study, const HkList *all, const Users *written)
{
    if (study->facts->with_clauses.verdict != HK_YES)
        return;
    HkList names = {};
    HK_EACH (const Users, other, *all)
        if (names.count < 64 && may_overlap(study, written, other))
            hk_list_add_text(study->arena, &names, other->array->name);
    if (names.count > 0)
        lower(study, AS_WRITTEN | WITH_CLAUSES, HK_UNPROVEN,
              hk_arena_printf(study->arena, "rests on %s not overlapping %s", written->array->name,
                              hk_list_join(study->arena, &names, "or", 3)));
    else if (uses_several_rows(study, written))
        lower(study, AS_WRITTEN | WITH_CLAUSES, HK_UNPROVEN,
              hk_arena_printf(study->arena, "rests on the rows of %s not overlapping", written->array->name));
}

static HkList group_by_array(Study *study, const HkList *accesses)
{
    g_autoptr(GHashTable) known =
        g_hash_table_new(nullptr, nullptr); /* arrays to their users, addresses to their last access */
    HkList all = {};
    HK_EACH (const HkAccess, access, *accesses) {
        const HkValue *anchor = hk_poly_anchor(access->address);
        bool is_allocated_inside = anchor && anchor->kind == HK_VALUE_UNKNOWN && access->array->is_distinct &&
                                   hk_value_varies_in(anchor, study->loop);
        if (is_allocated_inside || is_declared_inside(study, access->array))
            continue;
        Users *users = g_hash_table_lookup(known, access->array);
        if (!users) {
            hk_list_add(study->arena, &all, users = HK_MAKE(study->arena, Users, .array = access->array));
            g_hash_table_insert(known, access->array, users);
        }
        const HkAccess *same = g_hash_table_lookup(known, access->address);
        if (access->is_store || !same || same->is_store || same->block != access->block ||
            same->value != access->value)
            hk_list_add(study->arena, access->is_store ? &users->stores : &users->loads, access);
        g_hash_table_insert(known, (void *)access->address, (void *)access);
    }
    return all;
}

const HkLoopFacts *hk_loop_facts(HkSolver *solver, const HkSizes *sizes, const HkLoop *loop)
{
    HkFlow *flow = sizes->flow;
    Study study = {.tester = {solver, sizes, &flow->values, loop, SOLVER_WORK_PER_LOOP},
                   .arena = flow->arena,
                   .loop = loop,
                   .facts = HK_MAKE(flow->arena, HkLoopFacts, .parallel.verdict = HK_YES,
                                    .with_clauses.verdict = HK_YES, .vectorises.verdict = HK_YES)};
    if (loop->may_leave_early)
        lower(&study, ALL, HK_NO, "when it ends depends on what its iterations find");
    judge_calls(&study, loop);
    HkList accesses = hk_loop_accesses(flow->arena, loop);
    HkCarriedUses uses = hk_find_carried_uses(&flow->values, loop, &accesses);
    judge_scalars(&study, &uses);
    HkList all = group_by_array(&study, &accesses);
    HK_EACH (const Users, users, all)
        if (users->stores.count > 0 &&
            (study.facts->with_clauses.verdict != HK_NO || loop->children.count == 0))
            judge_array(&study, users, &uses);
    HK_EACH (const Users, users, all)
        if (users->stores.count > 0 && !sizes->options->assumes_no_alias)
            judge_overlap(&study, &all, users);
    study.facts->assumed = study.tester.assumed;
    return study.facts;
}

const HkReduction *hk_facts_reduction(const HkLoopFacts *facts, const HkArray *array)
{
    HK_EACH (const HkReduction, reduction, facts->reductions)
        if (reduction->array == array)
            return reduction;
    return nullptr;
}

const HkDependence *hk_find_dependence(HkSolver *solver, const HkSizes *sizes, const HkLoop *loop,
                                       const HkList *accesses, int64_t reach)
{
    HkTester tester = {solver, sizes, &sizes->flow->values, loop, SOLVER_WORK_PER_LOOP};
    int pairs = 0;
    HK_EACH (const HkAccess, store, *accesses)
        for (int i = 0; store->is_store && i < 2 * accesses->count; i++) {
            const HkAccess *other = accesses->items[i / 2];
            if (other->array != store->array || ++pairs > PAIRS_PER_LOOP)
                continue;
            HkPairResult result = hk_test_pair(&tester, i % 2 ? other : store, i % 2 ? store : other, reach);
            if (result.is_absent == HK_NO && !result.is_loose)
                return hk_arena_copy(sizes->flow->arena, &result.dependence, sizeof result.dependence);
        }
    return nullptr;
}

bool hk_accesses_may_overlap(const HkLoop *loop, const HkAccess *store, const HkAccess *other)
{
    HkList stores = {(void **)&store, 1, 1}, others = {(void **)&other, 1, 1}, none = {};
    return store->array != other->array && may_overlap(&(Study){.loop = loop}, &(Users){store->array, stores},
                                                       &(Users){other->array, other->is_store ? others : none,
                                                                other->is_store ? none : others});
}
