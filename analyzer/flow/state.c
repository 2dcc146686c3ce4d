/* States, and the branches and joins between them. Slots are a persistent tree, so that a snapshot is free
 * and a join costs only as much as its two sides differ. */
#include "analyzer/flow/walk.h"

enum { BITS = 3, WAYS = 1 << BITS, LEVELS = 8 };

struct HkSlots {
    int epoch; /* a node of the present epoch is in no snapshot, and may be changed in place */
    void *children[WAYS];
};

typedef struct {
    const void *a, *b;
    void *value;
} Pair;

static guint hash_pair(const void *key)
{
    const Pair *pair = key;
    return (guint)((((uintptr_t)pair->a >> 3) * 2654435761U) ^ ((uintptr_t)pair->b >> 3));
}

static gboolean equal_pairs(const void *first, const void *second)
{
    const Pair *x = first, *y = second;
    return x->a == y->a && x->b == y->b;
}

GHashTable *hk_walk_table_new()
{
    return g_hash_table_new(hash_pair, equal_pairs);
}

void **hk_walk_recall(HkWalk *walk, const void *a, const void *b)
{
    Pair *pair = g_hash_table_lookup(walk->known, &(Pair){a, b, nullptr});
    if (!pair)
        g_hash_table_add(walk->known, pair = HK_MAKE(walk->arena, Pair, a, b, nullptr));
    return &pair->value;
}

static int way(int slot, int level)
{
    return (slot >> (BITS * level)) & (WAYS - 1);
}

const HkValue *hk_state_get(const HkState *state, const HkArray *array)
{
    const void *node = state->slots;
    for (int level = LEVELS - 1; node && level >= 0; level--)
        node = ((const HkSlots *)node)->children[way(array->slot, level)];
    return node ? node : array->initial;
}

static HkSlots *own(HkWalk *walk, HkSlots *node)
{
    if (!node || node->epoch != walk->epoch)
        node = node ? hk_arena_copy(walk->arena, node, sizeof *node) : HK_NEW(walk->arena, HkSlots);
    node->epoch = walk->epoch;
    return node;
}

static void note_assigned(HkWalk *walk, HkArray *array)
{
    HkPass *pass = walk->pass;
    if (!pass->memo || array->last_write_pass == pass->id)
        return;
    array->last_write_pass = pass->id;
    void **is_known = hk_walk_recall(walk, pass->memo, array);
    if (!*is_known) {
        hk_list_add(walk->arena, &pass->memo->assigned, *is_known = array);
        pass->has_learnt = true;
    }
}

void hk_state_set(HkWalk *walk, HkArray *array, const HkValue *value)
{
    HkSlots *node = walk->state.slots = own(walk, walk->state.slots);
    for (int level = LEVELS - 1; level > 0; level--) {
        void **child = &node->children[way(array->slot, level)];
        node = *child = own(walk, *child);
    }
    node->children[way(array->slot, 0)] = (void *)value;
    note_assigned(walk, array);
}

HkState hk_state_share(HkWalk *walk)
{
    walk->epoch++;
    return walk->state;
}

HkBlock *hk_state_new_block(HkWalk *walk, HkGuard *guard)
{
    HkLoop *loop = walk->pass->loop;
    HkBlock *block = HK_MAKE(walk->arena, HkBlock, .index = loop->blocks.count, .loop = loop, .guard = guard);
    hk_list_add(walk->arena, &loop->blocks, block);
    return block;
}

static int depth_of(const HkGuard *guard)
{
    return guard ? guard->depth : 0;
}

static HkGuard *narrow(HkWalk *walk, HkGuard *outer, const HkValue *condition)
{
    if (hk_value_is_int(condition, 1))
        return outer;
    return HK_MAKE(walk->arena, HkGuard, outer, condition, depth_of(outer) + 1,
                   .is_before_work = !walk->pass->has_worked);
}

HkState hk_state_branch(HkWalk *walk, const HkValue *condition, HkPosition at)
{
    HkState other = hk_state_share(walk);
    if (condition->kind == HK_VALUE_INT) {
        (condition->integer ? &other : &walk->state)->block = nullptr;
        return other;
    }
    HkBlock *from = other.block;
    from->condition = condition;
    from->at = at;
    walk->state.guard = narrow(walk, other.guard, condition);
    other.guard = narrow(walk, other.guard, hk_value_not(walk->values, condition));
    walk->state.block = from->next[0] = hk_state_new_block(walk, walk->state.guard);
    other.block = from->next[1] = hk_state_new_block(walk, other.guard);
    return other;
}

static bool is_unset(const HkArray *array, const HkValue *value)
{
    return value == array->initial && array->is_scalar && array->var->storage <= HK_STORAGE_TEMPORARY &&
           !array->var->is_shared;
}

static void *join_slots(HkWalk *walk, const HkValue *condition, void *a, void *b, int level, int slot)
{
    if (a == b)
        return a;
    if (level < 0) {
        const HkArray *array = walk->arrays.items[slot];
        const HkValue *x = a ? a : array->initial, *y = b ? b : array->initial;
        return (void *)(is_unset(array, x)   ? y
                        : is_unset(array, y) ? x
                                             : hk_value_select(walk->values, condition, x, y));
    }
    HkSlots *joined = own(walk, nullptr);
    for (int i = 0; i < WAYS; i++)
        joined->children[i] =
            join_slots(walk, condition, a ? ((HkSlots *)a)->children[i] : nullptr,
                       b ? ((HkSlots *)b)->children[i] : nullptr, level - 1, slot * WAYS + i);
    return joined;
}

void hk_state_join(HkWalk *walk, HkState other)
{
    HkValues *values = walk->values;
    HkState *state = &walk->state;
    if (!state->block || !other.block) {
        *state = other.block ? other : *state;
        return;
    }
    /* Each side's conditions below those that they share, and the first of them. */
    HkGuard *guards[] = {state->guard, other.guard};
    const HkValue *always = hk_value_int(values, 1), *rest[] = {always, always}, *first[] = {always, always};
    while (guards[0] != guards[1]) {
        int side = depth_of(guards[1]) > depth_of(guards[0]);
        guards[side]->has_leaked = true;
        first[side] = guards[side]->condition;
        rest[side] = hk_value_int_op(values, HK_OP_AND, first[side], rest[side]);
        guards[side] = guards[side]->outer;
    }
    const HkValue *condition = first[0] == hk_value_not(values, first[1]) ? first[0]
                               : rest[0] == always                        ? hk_value_not(values, rest[1])
                                                                          : rest[0];
    state->slots = join_slots(walk, condition, state->slots, other.slots, LEVELS - 1, 0);
    state->guard = narrow(walk, guards[0], hk_value_int_op(values, HK_OP_OR, rest[0], rest[1]));
    HkBlock *joined = hk_state_new_block(walk, state->guard);
    state->block = state->block->next[0] = other.block->next[0] = joined;
}

static bool lies_under(const HkState *state, const HkGuard *guard)
{
    const HkGuard *own = state->guard;
    while (depth_of(own) > depth_of(guard))
        own = own->outer;
    return state->block && own == guard;
}

static bool is_alone_under(const HkPass *pass, const HkGuard *guard)
{
    for (int i = pass->held.count - 1; i >= 0; i--)
        if (lies_under(pass->held.items[i], guard))
            return false;
    for (int i = pass->jumps.count - 1; i >= 0; i--)
        if (lies_under(&((const HkJump *)pass->jumps.items[i])->state, guard))
            return false;
    return !guard || !guard->has_leaked;
}

void hk_state_widen(HkWalk *walk)
{
    HkState *state = &walk->state;
    HkGuard *guard = state->guard;
    while (state->block && guard && is_alone_under(walk->pass, guard->outer))
        guard = guard->outer;
    if (guard != state->guard)
        state->block = state->block->next[0] = hk_state_new_block(walk, state->guard = guard);
}

void hk_state_jump(HkWalk *walk, const HkLabel *label)
{
    if (walk->state.block)
        hk_list_add(walk->arena, &walk->pass->jumps,
                    HK_MAKE(walk->arena, HkJump, label, hk_state_share(walk)));
    walk->state.block = nullptr;
}

/* The latest jump is joined first, so that a chain of early exits folds back into the guard it began with. */
void hk_state_land(HkWalk *walk, const HkLabel *label)
{
    HkList *jumps = &walk->pass->jumps;
    int first = jumps->count;
    for (int i = jumps->count - 1; i >= 0; i--) {
        const HkJump *jump = jumps->items[i];
        if (jump->label == label) {
            hk_state_join(walk, jump->state);
            first = i;
        }
    }
    int kept = first;
    for (int i = first; i < jumps->count; i++)
        if (((const HkJump *)jumps->items[i])->label != label)
            jumps->items[kept++] = jumps->items[i];
    jumps->count = kept;
}
