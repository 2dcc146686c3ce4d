/* Marks every value that a store, a callee, a branch around those, or the caller depends on. */
#include "analyzer/flow/walk.h"

static void mark(GPtrArray *pending, const HkValue *value)
{
    if (value && !value->is_live) {
        ((HkValue *)value)->is_live = true;
        g_ptr_array_add(pending, (void *)value);
    }
}

static void mark_guard(GPtrArray *pending, GHashTable *seen, const HkGuard *guard)
{
    for (; guard && g_hash_table_add(seen, (void *)guard); guard = guard->outer)
        mark(pending, guard->condition);
}

static bool is_live(const HkValue *value)
{
    return hk_value_is_op(value, HK_OP_COMPLEX) ? value->args[0]->is_live || value->args[1]->is_live
                                                : value->is_live;
}

bool hk_carried_is_live(const HkCarried *carried)
{
    HK_EACH (const HkValue, after, carried->exits)
        if (after->is_live)
            return true;
    return is_live(carried->symbol);
}

/* A sum that nothing reads is still what its author wants to know about, as in a benchmark's loop. */
static bool accumulates(const HkCarried *carried)
{
    const HkValue *next = carried->next;
    for (int i = 0; next->kind == HK_VALUE_OP && next->op != HK_OP_SELECT && i < next->arg_count; i++)
        if (next->args[i] == carried->symbol)
            return true;
    return false;
}

static void mark_loop(GPtrArray *pending, GHashTable *seen, const HkLoop *loop)
{
    HK_EACH (const HkBlock, block, loop->blocks) {
        bool has_effect = block->inner || block->arguments.count > 0 || block == loop->last;
        HK_EACH (const HkValue, argument, block->arguments)
            mark(pending, argument);
        HK_EACH (const HkAccess, access, block->accesses)
            if (access->is_store) {
                mark(pending, access->address);
                mark(pending, access->value);
                has_effect = true;
            }
        if (has_effect)
            mark_guard(pending, seen, block->guard);
    }
    HK_EACH (const HkCarried, carried, loop->carried)
        if (accumulates(carried))
            mark(pending, carried->symbol);
    HK_EACH (const HkLoop, child, loop->children)
        mark_loop(pending, seen, child);
}

void hk_flow_mark_live(HkFlow *flow)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    mark_loop(pending, seen, flow->body);
    HK_EACH (const HkValue, output, flow->outputs)
        mark(pending, output);
    while (pending->len > 0) {
        const HkValue *value = g_ptr_array_steal_index_fast(pending, pending->len - 1);
        for (int i = 0; i < (value->kind == HK_VALUE_LOAD ? 1 : value->arg_count); i++)
            mark(pending, value->args[i]);
        if (value->kind == HK_VALUE_CARRIED) {
            mark(pending, hk_loop_carried(value)->first);
            mark(pending, hk_loop_carried(value)->next);
        }
    }
}
