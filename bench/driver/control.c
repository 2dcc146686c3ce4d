/* Where data, and not the sizes alone, decides what a call does. */
#include "bench/driver/inputs.h"

/* Sizes that are only assumed for data, such as the bounds of a block, are unknown to the model. */
static bool is_decided(const HkInputs *inputs, const HkValue *value)
{
    return !(value->from & HK_FROM_DATA) &&
           hk_value_is_countable(hk_sizes_bind(&inputs->sizes, value, false));
}

bool hk_branch_needs_counting(const HkInputs *inputs, const HkBlock *block)
{
    bool is_loop_test = block->condition && block->next[0]->guard && block->next[0]->guard->is_loop_bound;
    return block->condition && !is_loop_test &&
           (block->condition->scope || !is_decided(inputs, block->condition));
}

bool hk_loop_needs_counting(const HkInputs *inputs, const HkLoop *loop)
{
    return loop->stmt && (!loop->trips || loop->may_leave_early || !is_decided(inputs, loop->trips));
}

bool hk_inputs_need_counting(const HkInputs *inputs)
{
    HK_EACH (const HkLoop, loop, inputs->loops) {
        HK_EACH (const HkBlock, block, loop->blocks)
            if (hk_branch_needs_counting(inputs, block))
                return true;
        if (hk_loop_needs_counting(inputs, loop))
            return true;
    }
    return false;
}

bool hk_loop_only_prints(const HkLoop *loop)
{
    bool prints = false, computes = loop->children.count > 0;
    HK_EACH (const HkBlock, block, loop->blocks)
        prints |= block->io != nullptr, computes |= block->computed.count > 0;
    return prints && !computes;
}

static void push(GPtrArray *stack, GHashTable *seen, const HkValue *value)
{
    if (value && g_hash_table_add(seen, (void *)value))
        g_ptr_array_add(stack, (void *)value);
}

/* The first value that passes the test, of those on the stack and all that they are made from; or nullptr. */
static const HkValue *find_source(HkInputs *inputs, GPtrArray *stack, GHashTable *seen,
                                  bool (*test)(HkInputs *, const HkValue *))
{
    while (stack->len > 0) {
        const HkValue *value = g_ptr_array_steal_index(stack, stack->len - 1);
        if (test(inputs, value))
            return value;
        for (int i = 0; i < (value->kind == HK_VALUE_LOAD ? 1 : value->arg_count); i++)
            push(stack, seen, value->args[i]);
        if (value->kind == HK_VALUE_CARRIED) {
            push(stack, seen, hk_loop_carried(value)->first);
            push(stack, seen, hk_loop_carried(value)->next);
        }
    }
    return nullptr;
}

static bool is_written(HkInputs *inputs, const HkValue *value)
{
    const HkInput *input = hk_input_read_by(inputs, value, nullptr);
    return input && input->node.is_written;
}

bool hk_inputs_steer_next_call(HkInputs *inputs)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    HK_EACH (const HkReach, reach, inputs->reaches)
        push(stack, seen, reach->offset);
    HK_EACH (const HkLoop, loop, inputs->loops)
        HK_EACH (const HkBlock, block, loop->blocks)
            push(stack, seen, block->condition);
    return find_source(inputs, stack, seen, is_written) != nullptr;
}

static bool is_left_unset(HkInputs *inputs, const HkValue *value)
{
    const HkVar *var = value->kind == HK_VALUE_INPUT && value->array->is_scalar ? value->array->var : nullptr;
    return var && var->is_idly_passed && !hk_input_of_variable(inputs, var);
}

const HkVar *hk_inputs_left_unset(HkInputs *inputs)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    HK_EACH (const HkReach, reach, inputs->reaches)
        push(stack, seen, reach->offset);
    HK_EACH (const HkLoop, loop, inputs->loops) {
        for (const HkGuard *guard = loop->stmt ? loop->entry->guard : nullptr; guard; guard = guard->outer)
            push(stack, seen, guard->condition);
        HK_EACH (const HkBlock, block, loop->blocks)
            push(stack, seen, loop->stmt ? block->condition : nullptr);
    }
    const HkValue *unset = find_source(inputs, stack, seen, is_left_unset);
    return unset ? unset->array->var : nullptr;
}
