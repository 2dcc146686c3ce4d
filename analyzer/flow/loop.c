/* Evaluates a loop. A probe runs the body with a symbol for each scalar that it assigns, and shows which of
 * them step evenly. The loop is then unrolled, or run again with those in terms of its counter. Inside a
 * probe, inner loops are only probed, so a nest of depth d costs d squared passes and not two to the d. */
#include "analyzer/flow/walk.h"

/* Unrolling stops before a body would grow past this many expression nodes. */
enum { LARGEST_UNROLLED_BODY = 200000 };

bool hk_loop_holds(const HkLoop *loop, const HkLoop *inner)
{
    while (inner && inner != loop)
        inner = inner->parent;
    return inner != nullptr;
}

/* A CARRIED value keeps its record in `notes`. */
const HkCarried *hk_loop_carried(const HkValue *symbol)
{
    return symbol->notes.items[0];
}

static void walk_test(HkWalk *walk, const HkStmt *stmt)
{
    hk_walk_stmts(walk, &stmt->test);
    if (!stmt->value || !walk->state.block)
        return;
    HkState leaving = hk_state_branch(walk, hk_walk_value(walk, stmt->value), stmt->at),
            staying = walk->state;
    walk->state = leaving;
    hk_state_jump(walk, stmt->label);
    walk->state = staying;
}

static void walk_iteration(HkWalk *walk, const HkStmt *stmt)
{
    if (!stmt->tests_last)
        walk_test(walk, stmt);
    hk_walk_stmts(walk, &stmt->body);
    hk_walk_stmts(walk, &stmt->step);
    if (stmt->tests_last)
        walk_test(walk, stmt);
}

static HkCarried *new_carried(HkWalk *walk, HkLoop *loop, HkArray *variable)
{
    const HkValue *first = hk_state_get(&walk->state, variable);
    const HkValue *symbol = hk_walk_opaque(
        walk, (HkValue){.kind = HK_VALUE_CARRIED, .type = variable->type, .array = variable, .loop = loop},
        false);
    HkCarried *carried =
        HK_MAKE(walk->arena, HkCarried, .variable = variable, .first = first, .symbol = symbol);
    for (int i = 0; i < MAX(symbol->arg_count, 1); i++)
        hk_list_add(walk->arena, &((HkValue *)(symbol->arg_count ? symbol->args[i] : symbol))->notes,
                    carried);
    if (variable->type->kind == HK_TYPE_POINTER && hk_poly_anchor(first))
        ((HkValue *)symbol)->target = hk_array_at(walk, first);
    hk_list_add(walk->arena, &loop->carried, carried);
    return carried;
}

static void open_iteration(HkWalk *walk)
{
    HkLoop *loop = walk->pass->loop;
    loop->blocks = loop->children = loop->unrolled = loop->unseen = loop->guesses = (HkList){};
    loop->problem = nullptr;
    loop->looping_callee = nullptr;
    walk->state.guard = nullptr;
    walk->state.block = hk_state_new_block(walk, nullptr);
    int scalars = 0;
    HK_EACH (HkArray, array, walk->pass->memo->assigned) {
        if (!array->is_scalar) {
            hk_state_set(walk, array, hk_memory_head(walk, array));
            continue;
        }
        const HkCarried *carried =
            scalars < loop->carried.count ? loop->carried.items[scalars] : new_carried(walk, loop, array);
        scalars++;
        hk_state_set(walk, array,
                     walk->pass->is_probe || !carried->step
                         ? carried->symbol
                         : hk_loop_value_after(walk->values, loop, carried->symbol, loop->counter));
    }
}

/* Runs the body until a pass teaches nothing new. Leaves that pass current, with the state at its end. */
static void settle(HkWalk *walk, HkPass pattern, HkState entry)
{
    do {
        walk->pass = hk_arena_copy(walk->arena, &pattern, sizeof pattern);
        walk->pass->id = ++walk->passes;
        walk->state = entry;
        walk->epoch++;
        int64_t steps = walk->steps;
        open_iteration(walk);
        walk_iteration(walk, pattern.loop->stmt);
        walk->pass->unrolled_steps += walk->steps - steps;
        hk_memory_check_hoisted(walk);
    } while (walk->pass->has_learnt);
    HkLoop *loop = pattern.loop;
    loop->last = walk->state.block;
    HK_EACH (HkCarried, carried, loop->carried) {
        carried->next = loop->last ? hk_state_get(&walk->state, carried->variable) : carried->symbol;
        const HkValue *step =
            pattern.is_probe && hk_value_is_integral(carried->symbol) && hk_value_is_integral(carried->next)
                ? hk_poly_add(walk->values, carried->next, -1, carried->symbol)
                : nullptr;
        if (step && !hk_value_varies_in(step, loop))
            carried->step = step;
    }
}

static const HkValue *exit_value(HkWalk *walk, HkCarried *carried, const HkValue *value,
                                 const HkValue *iterations)
{
    HkLoop *loop = carried->symbol->arg_count ? carried->symbol->args[0]->loop : carried->symbol->loop;
    if (hk_value_is_op(value, HK_OP_COMPLEX)) {
        const HkValue *re = exit_value(walk, carried, value->args[0], iterations);
        return hk_value_plain(walk->values, HK_OP_COMPLEX, value->type, re,
                              exit_value(walk, carried, value->args[1], iterations), nullptr);
    }
    const HkValue *after = hk_value_is_integral(value) && iterations
                               ? hk_loop_value_after(walk->values, loop, value, iterations)
                               : value;
    if (!hk_value_varies_in(after, loop))
        return after;
    const HkType *type = carried->variable->type;
    after = hk_walk_opaque(walk,
                           (HkValue){.kind = HK_VALUE_EXIT,
                                     .type = type->kind == HK_TYPE_COMPLEX ? type->element : type,
                                     .arg_count = 1,
                                     .args = &value,
                                     .loop = loop},
                           true);
    if (type->kind == HK_TYPE_INT && carried->variable->var->storage != HK_STORAGE_TEMPORARY)
        hk_walk_name(walk, after, carried->variable->name);
    hk_list_add(walk->arena, &carried->exits, after);
    return after;
}

/* Takes over the slots of a state that leaves the loop, with nothing left in them that changes inside it. */
static void take_exit(HkWalk *walk, const HkPass *pass, HkState leaving, const HkValue *iterations)
{
    walk->state.slots = leaving.slots;
    HK_EACH (HkCarried, carried, pass->loop->carried)
        hk_state_set(walk, carried->variable,
                     exit_value(walk, carried, hk_state_get(&leaving, carried->variable), iterations));
    HK_EACH (HkArray, array, pass->memo->assigned) {
        const HkValue *head = array->is_scalar ? nullptr : *hk_walk_recall(walk, pass, array);
        const HkValue *args[] = {head ? head->args[0] : nullptr, head};
        if (head)
            hk_state_set(walk, array,
                         hk_walk_opaque(walk,
                                        (HkValue){.kind = HK_VALUE_AFTER,
                                                  .type = &hk_type_void,
                                                  .arg_count = 2,
                                                  .args = args,
                                                  .loop = pass->loop},
                                        true));
    }
}

/* Goes back to the loop's parent, with a jump waiting at each label that the loop can leave for. */
static void leave(HkWalk *walk, HkState entry, const HkValue *iterations)
{
    HkPass *pass = walk->pass;
    if (pass->jumps.count != 1)
        iterations = nullptr;
    HkList exits = {};
    while (pass->jumps.count > 0) {
        const HkLabel *label = ((const HkJump *)pass->jumps.items[0])->label;
        walk->state.block = nullptr;
        hk_state_land(walk, label);
        hk_list_add(walk->arena, &exits, HK_MAKE(walk->arena, HkJump, label, hk_state_share(walk)));
    }
    walk->pass = pass->outer;
    walk->pass->has_worked = true;
    walk->state = entry;
    entry.block->inner = pass->loop;
    hk_list_add(walk->arena, &walk->pass->loop->children, pass->loop);
    walk->state.block = entry.block->next[0] = hk_state_new_block(walk, entry.guard);
    HK_EACH (const HkJump, way_out, exits) {
        bool is_last = way_out_index + 1 == exits.count;
        HkState rest = hk_state_branch(
            walk, is_last ? hk_value_int(walk->values, 1) : hk_walk_unknown(walk, &hk_type_bool, nullptr),
            pass->loop->stmt->at);
        take_exit(walk, pass, way_out->state, iterations);
        hk_state_jump(walk, way_out->label);
        walk->state = rest;
    }
    walk->state.block = nullptr;
}

/* The trip count if the loop is to be unrolled, else -1. One that never comes round again always is. */
static int64_t unrolled_trips(const HkPass *pass)
{
    const HkLoop *loop = pass->loop;
    if (!loop->last)
        return 1;
    if (!loop->parent->stmt || pass->holds_real_loop || !loop->trips || loop->trips->kind != HK_VALUE_INT)
        return -1;
    int64_t trips = loop->trips->integer;
    return trips <= HK_MOST_UNROLLED_TRIPS && trips * pass->unrolled_steps <= LARGEST_UNROLLED_BODY ? trips
                                                                                                    : -1;
}

static void unroll(HkWalk *walk, const HkStmt *stmt, int64_t trips)
{
    HkUnrolled *unrolled = HK_MAKE(walk->arena, HkUnrolled, stmt, trips);
    void **is_listed = hk_walk_recall(walk, walk->pass, stmt);
    if (!*is_listed)
        hk_list_add(walk->arena, &walk->pass->loop->unrolled, *is_listed = unrolled);
    for (int64_t i = 0; i <= trips && walk->state.block; i++)
        walk_iteration(walk, stmt);
    walk->state.block = nullptr;
}

void hk_walk_loop(HkWalk *walk, const HkStmt *stmt)
{
    HkPass *outer = walk->pass;
    if (outer->loop->depth == HK_DEEPEST_NEST) {
        walk->flow->problem = "loops are nested deeper than the limit of 32";
        return;
    }
    /* An `else` arm's block is older than the whole first arm; loops must stand in the order they were met.
     */
    if (walk->state.block->index + 1 < outer->loop->blocks.count)
        walk->state.block = walk->state.block->next[0] = hk_state_new_block(walk, walk->state.guard);
    HkState entry = hk_state_share(walk);
    HkLoop *loop = HK_MAKE(walk->arena, HkLoop, .stmt = stmt, .function = walk->context->function,
                           .parent = outer->loop, .entry = entry.block, .depth = outer->loop->depth + 1);
    loop->counter = hk_value_intern(
        walk->values, (HkValue){.kind = HK_VALUE_COUNTER, .type = &hk_type_index, .loop = loop});
    void **memo = hk_walk_recall(walk, walk->context, stmt);
    if (!*memo)
        *memo = HK_NEW(walk->arena, HkLoopMemo);
    HkPass pattern = {.outer = outer, .loop = loop, .memo = *memo, .is_probe = true};
    settle(walk, pattern, entry);
    const HkValue *iterations = hk_loop_find_trips(walk->values, loop);
    int64_t trips = unrolled_trips(walk->pass);
    outer->holds_real_loop |= trips < 0 || walk->pass->holds_real_loop;
    outer->unrolled_steps += MAX(trips - 1, 0) * walk->pass->unrolled_steps;
    if (trips >= 0 && !outer->is_probe) {
        walk->pass = outer;
        walk->state = entry;
        unroll(walk, stmt, trips);
        return;
    }
    if (!outer->is_probe) {
        pattern.is_probe = false;
        settle(walk, pattern, entry);
        iterations = hk_loop_find_trips(walk->values, loop);
    }
    leave(walk, entry, iterations);
}
