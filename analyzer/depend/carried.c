/* Sorts what a loop assigns into private, reduced and recurrent. Each update is followed back along one kind
 * of operation to the value that it updates; everything met beside that chain is a plain use. A variable is a
 * reduction if its old value is at the end of its chain and in no plain use. */
#include "analyzer/depend/tests.h"

typedef struct {
    const HkLoop *loop;
    GHashTable *used; /* values, guards, and the arrays that plain uses load from */
    GPtrArray *pending;
} Uses;

typedef struct {
    Uses *uses;
    const HkValue *old; /* a scalar's symbol; or nullptr, and then a load from `address` */
    const HkValue *address;
    GHashTable *leads, *followed;
    HkOp op;
    bool has_op, is_mixed, overwrites, keeps_by_branch;
} Chain;

static void use(Uses *uses, const HkValue *value)
{
    g_ptr_array_add(uses->pending, (void *)value);
    while (uses->pending->len > 0) {
        value = g_ptr_array_steal_index_fast(uses->pending, uses->pending->len - 1);
        if (!hk_value_varies_in(value, uses->loop) || !g_hash_table_add(uses->used, (void *)value))
            continue;
        if (value->kind == HK_VALUE_LOAD)
            g_hash_table_add(uses->used, value->array);
        for (int i = 0; i < (value->kind == HK_VALUE_LOAD ? 1 : value->arg_count); i++)
            g_ptr_array_add(uses->pending, (void *)value->args[i]);
        if (value->kind == HK_VALUE_CARRIED && value->loop != uses->loop) {
            g_ptr_array_add(uses->pending, (void *)hk_loop_carried(value)->first);
            g_ptr_array_add(uses->pending, (void *)hk_loop_carried(value)->next);
        }
    }
}

static bool is_old(const Chain *chain, const HkValue *value)
{
    return chain->old ? value == chain->old
                      : value->kind == HK_VALUE_LOAD && value->args[0] == chain->address;
}

/* The kind of reduction that an operation belongs to, and how many of its operands may hold the running
 * value. */
static int combines(const HkValue *value, HkOp *op)
{
    static const HkOp kinds[] = {HK_OP_ADD, HK_OP_MUL,     HK_OP_MIN,    HK_OP_MAX,    HK_OP_AND,
                                 HK_OP_OR,  HK_OP_BIT_AND, HK_OP_BIT_OR, HK_OP_BIT_XOR};
    *op = value->kind == HK_VALUE_PRODUCT                                   ? HK_OP_MUL
          : value->kind == HK_VALUE_SUM || hk_value_is_op(value, HK_OP_SUB) ? HK_OP_ADD
                                                                            : value->op;
    if (value->kind != HK_VALUE_OP || value->op == HK_OP_SUB)
        return value->kind == HK_VALUE_OP                                       ? 1
               : value->kind == HK_VALUE_SUM || value->kind == HK_VALUE_PRODUCT ? value->arg_count
                                                                                : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i] == value->op)
            return 2;
    return 0;
}

/* An inner loop's value as its iterations start or end, matched part for part if it is complex. */
static const HkValue *same_part(const HkValue *symbol, const HkValue *whole)
{
    return hk_value_is_op(whole, HK_OP_COMPLEX) ? whole->args[symbol->integer] : whole;
}

/* `found = found || x` holds the running value as a test against zero. */
static const HkValue *operand_of(const HkValue *value, int index)
{
    const HkValue *operand = value->args[index];
    bool is_logical = hk_value_is_op(value, HK_OP_AND) || hk_value_is_op(value, HK_OP_OR);
    bool is_truth = hk_value_is_op(operand, HK_OP_NOT) && hk_value_is_op(operand->args[0], HK_OP_EQ) &&
                    hk_value_is_int(operand->args[0]->args[0], 0);
    return is_logical && is_truth && operand->args[0]->args[1]->kind != HK_VALUE_SUM
               ? operand->args[0]->args[1]
               : operand;
}

static bool leads_to_old(Chain *chain, const HkValue *value);

/* The operand that holds the running value, or -1. */
static int running_operand(Chain *chain, const HkValue *value)
{
    HkOp op;
    for (int i = 0; i < combines(value, &op); i++)
        if ((!value->coefficients || value->coefficients[i] == 1) &&
            leads_to_old(chain, operand_of(value, i)))
            return i;
    return -1;
}

static bool leads_to_old(Chain *chain, const HkValue *value)
{
    void *known;
    if (is_old(chain, value) || !hk_value_varies_in(value, chain->uses->loop) || value->kind == HK_VALUE_LOAD)
        return is_old(chain, value);
    if (g_hash_table_lookup_extended(chain->leads, value, nullptr, &known))
        return known != nullptr;
    bool leads = value->kind == HK_VALUE_EXIT ? leads_to_old(chain, value->args[0])
                 : value->kind == HK_VALUE_CARRIED
                     ? value->loop != chain->uses->loop &&
                           leads_to_old(chain, same_part(value, hk_loop_carried(value)->first))
                 : hk_value_is_op(value, HK_OP_SELECT)
                     ? leads_to_old(chain, value->args[1]) || leads_to_old(chain, value->args[2])
                     : running_operand(chain, value) >= 0;
    g_hash_table_insert(chain->leads, (void *)value, leads ? chain : nullptr);
    return leads;
}

static void follow(Chain *chain, const HkValue *value)
{
    if (is_old(chain, value) || !g_hash_table_add(chain->followed, (void *)value))
        return;
    if (!leads_to_old(chain, value)) {
        chain->overwrites = true;
        use(chain->uses, value);
    } else if (value->kind == HK_VALUE_EXIT) {
        follow(chain, value->args[0]);
    } else if (value->kind == HK_VALUE_CARRIED) {
        follow(chain, same_part(value, hk_loop_carried(value)->first));
        follow(chain, same_part(value, hk_loop_carried(value)->next));
    } else if (hk_value_is_op(value, HK_OP_SELECT)) {
        chain->keeps_by_branch = true;
        use(chain->uses, value->args[0]);
        follow(chain, value->args[1]);
        follow(chain, value->args[2]);
    } else {
        HkOp op;
        combines(value, &op);
        chain->is_mixed |= chain->has_op && chain->op != op;
        chain->op = op, chain->has_op = true;
        for (int i = 0, running = running_operand(chain, value); i < value->arg_count; i++)
            if (i == running)
                follow(chain, operand_of(value, i));
            else
                use(chain->uses, value->args[i]);
    }
}

/* Follows one update into `chain`, which may already hold others to the same variable. */
static void follow_update(HkValues *values, Chain *chain, const HkValue *old, const HkValue *address,
                          const HkValue *next)
{
    bool is_complex = hk_value_is_op(next, HK_OP_COMPLEX);
    for (int part = 0; part <= is_complex; part++) {
        chain->old = old && is_complex ? old->args[part] : old;
        chain->address =
            address ? hk_poly_offset(values, address, part * next->type->size_bytes / 2) : nullptr;
        g_hash_table_remove_all(chain->leads);
        g_hash_table_remove_all(chain->followed);
        follow(chain, is_complex ? next->args[part] : next);
    }
}

static void use_guards(Uses *uses, const HkLoop *loop)
{
    HK_EACH (const HkBlock, block, loop->blocks) {
        bool has_effect = block->inner || block->arguments.count > 0 || block == loop->last;
        HK_EACH (const HkAccess, access, block->accesses)
            has_effect |= access->is_store;
        HK_EACH (const HkValue, argument, block->arguments)
            use(uses, argument);
        for (const HkGuard *guard = block->guard;
             has_effect && guard && g_hash_table_add(uses->used, (void *)guard); guard = guard->outer)
            use(uses, guard->condition);
    }
    HK_EACH (const HkLoop, child, loop->children)
        use_guards(uses, child);
}

static bool is_used(const Uses *uses, const HkValue *symbol)
{
    return hk_value_is_op(symbol, HK_OP_COMPLEX)
               ? is_used(uses, symbol->args[0]) || is_used(uses, symbol->args[1])
               : g_hash_table_contains(uses->used, symbol);
}

static void add_reduction(HkArena *arena, HkCarriedUses *found, const HkArray *array, const Chain *chain,
                          const HkValue *value)
{
    hk_list_add(arena, &found->reductions,
                HK_MAKE(arena, HkReduction, array, chain->op, hk_type_is_floating(value->type)));
}

static bool is_reduction(const Chain *chain)
{
    return chain->has_op && !chain->is_mixed && !chain->overwrites;
}

HkCarriedUses hk_find_carried_uses(HkValues *values, const HkLoop *loop, const HkList *accesses)
{
    HkArena *arena = values->arena;
    g_autoptr(GHashTable) used = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) leads = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) followed = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) chains = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    Uses uses = {loop, used, pending};
    const Chain blank = {.uses = &uses, .leads = leads, .followed = followed};
    HkList first_stores = {};
    use_guards(&uses, loop);
    HK_EACH (const HkAccess, access, *accesses) {
        if (!access->is_store)
            continue;
        if (!g_hash_table_contains(chains, access->array)) {
            g_hash_table_insert(chains, access->array, hk_arena_copy(arena, &blank, sizeof blank));
            hk_list_add(arena, &first_stores, access);
        }
        use(&uses, access->address);
        follow_update(values, g_hash_table_lookup(chains, access->array), nullptr, access->address,
                      access->value);
    }
    HK_EACH (const HkCarried, carried, loop->carried)
        if (!carried->step && hk_carried_is_live(carried)) {
            Chain *chain = hk_arena_copy(arena, &blank, sizeof blank);
            g_hash_table_insert(chains, carried->variable, chain);
            follow_update(values, chain, carried->symbol, nullptr, carried->next);
        }
    HkCarriedUses found = {};
    HK_EACH (const HkAccess, store, first_stores)
        if (is_reduction(g_hash_table_lookup(chains, store->array)) &&
            !g_hash_table_contains(used, store->array))
            add_reduction(arena, &found, store->array, g_hash_table_lookup(chains, store->array),
                          store->value);
    HK_EACH (const HkCarried, carried, loop->carried) {
        const Chain *chain = g_hash_table_lookup(chains, carried->variable);
        if (carried->step || carried->next == carried->symbol)
            continue;
        if (chain && is_reduction(chain) && !is_used(&uses, carried->symbol))
            add_reduction(arena, &found, carried->variable, chain, carried->symbol);
        else
            hk_list_add(arena,
                        !chain                                             ? &found.private
                        : chain->has_op || is_used(&uses, carried->symbol) ? &found.recurrent
                        : chain->keeps_by_branch                           ? &found.conditional
                                                                           : &found.private,
                        carried);
    }
    return found;
}

bool hk_carried_feeds_itself(const HkCarried *carried, const HkLoop *loop)
{
    g_autoptr(GHashTable) used = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    Uses uses = {loop, used, pending};
    use(&uses, carried->next);
    for (guint before = 0; before != g_hash_table_size(used) && !is_used(&uses, carried->symbol);) {
        before = g_hash_table_size(used);
        HK_EACH (const HkCarried, other, loop->carried)
            if (is_used(&uses, other->symbol))
                use(&uses, other->next);
    }
    return is_used(&uses, carried->symbol);
}
