/* Subscripts that hold a choice, taken one way or the other. */
#include "analyzer/access/layout.h"

typedef struct {
    HkValues *values;
    int way;
} Choice;

static int innermost_depth(const HkValue *value)
{
    return value->scope ? value->scope->depth : 0;
}

/* An arm that stands still while the other moves, as the ends of a table do, is the exception. Of two sizes,
 * one that the function works out says more than one that it found, as after `if (.not. allocated(a))`. */
static int arm_of(const Choice *choice, const HkValue *select)
{
    const HkValue *a = select->args[1], *b = select->args[2];
    if (!select->scope)
        return a->kind == HK_VALUE_INPUT && a->array->var->storage != HK_STORAGE_PARAMETER;
    return innermost_depth(a) == innermost_depth(b) ? choice->way : innermost_depth(b) > innermost_depth(a);
}

static const HkValue *choose_arm(const HkValue *part, void *data)
{
    const Choice *choice = data;
    if (!(part->from & ~(unsigned)HK_FROM_COUNTER))
        return part;
    if (part->type == &hk_type_bool) /* a choice between two subscripts one apart */
        return hk_value_int(choice->values, !part->scope || !choice->way);
    bool chooses =
        hk_value_is_op(part, HK_OP_SELECT) && hk_value_is_formula(part) && part->type->kind == HK_TYPE_INT;
    if (!chooses)
        return nullptr;
    const HkValue *condition = part->args[0];
    if (condition->from & HK_FROM_DATA || !condition->scope)
        return hk_value_rewrite(choice->values, part->args[1 + arm_of(choice, part)], choose_arm, data);
    return hk_value_select(choice->values, condition,
                           hk_value_rewrite(choice->values, part->args[1], choose_arm, data),
                           hk_value_rewrite(choice->values, part->args[2], choose_arm, data));
}

const HkValue *hk_likely_address(const HkSizes *sizes, const HkValue *address, int way)
{
    HkValues *values = &sizes->flow->values;
    address = hk_sizes_bind(sizes, address, false);
    return address->has_choice ? hk_value_rewrite(values, address, choose_arm, &(Choice){values, way})
                               : address;
}
