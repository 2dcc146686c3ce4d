/* Evaluates expressions, and counts the floating-point operations that the source writes. */
#include "analyzer/flow/walk.h"

/* A larger struct is copied as a whole, with its contents lost. */
enum { LARGEST_COPY_BYTES = 4096 };

static bool is_aggregate(const HkType *type)
{
    return type->kind == HK_TYPE_ARRAY || type->kind == HK_TYPE_RECORD;
}

static const HkValue *size_of(HkWalk *walk, const HkType *type)
{
    if (type->kind != HK_TYPE_ARRAY || type->size_bytes > 0)
        return hk_value_int(walk->values, MAX(type->size_bytes, 1));
    const HkValue *extent =
        type->extent
            ? hk_walk_value(walk, type->extent)
            : hk_value_intern(walk->values, (HkValue){.kind = HK_VALUE_UNKNOWN, .type = &hk_type_index});
    return hk_poly_mul(walk->values, extent, size_of(walk, type->element));
}

const HkValue *hk_walk_address(HkWalk *walk, const HkExpr *place)
{
    if (place->kind == HK_EXPR_VAR)
        return hk_array_address(walk, place->var);
    if (!hk_expr_is_place(place))
        return hk_walk_unknown(walk, hk_type_pointer(walk->arena, &hk_type_void), place);
    const HkExpr *base = place->args[0];
    const HkValue *start =
        base->type->kind == HK_TYPE_POINTER ? hk_walk_value(walk, base) : hk_walk_address(walk, base);
    if (place->kind == HK_EXPR_MEMBER)
        return hk_array_member(walk, start, place->field);
    bool is_row = base->kind == HK_EXPR_INDEX && base->type->kind == HK_TYPE_ARRAY;
    const HkSubscript *outer = is_row && !walk->pass->is_probe ? *hk_walk_recall(walk, base, walk) : nullptr;
    const HkValue *index = hk_walk_value(walk, place->args[1]), *stride = size_of(walk, place->type);
    if (!walk->pass->is_probe && (is_row || place->type->kind == HK_TYPE_ARRAY))
        *hk_walk_recall(walk, place, walk) = HK_MAKE(walk->arena, HkSubscript, outer, index, stride, start);
    return hk_poly_add(walk->values, start, 1, hk_poly_mul(walk->values, index, stride));
}

const HkValue *hk_walk_compute(HkWalk *walk, const HkExpr *expr, HkOp op, const HkType *type,
                               const HkValue *a, const HkValue *b)
{
    walk->values->at = expr->at;
    const HkValue *result = hk_value_op(walk->values, op, type, a, b, nullptr);
    if (expr->is_constant || (hk_value_is_integral(a) && hk_value_is_integral(result)))
        return result;
    HkBlock *block = walk->state.block;
    bool squares = op == HK_OP_POW && b && b->kind == HK_VALUE_REAL && b->real == 2;
    HkWork work = squares ? HK_WORK_MUL : hk_op_info(op)->work;
    if ((int)work < HK_FLOP_KINDS) {
        block->written[work]++;
        walk->pass->has_worked = true;
    }
    if (walk->pass->is_probe)
        return result;
    /* Hoisted work counts a little, so that of two arms otherwise equal the one that writes more is chosen.
     */
    block->weight +=
        hk_work_weight(work) * (!block->loop->stmt || hk_value_varies_in(result, block->loop) ? 1 : 1e-3);
    if ((int)hk_value_work(result) < HK_FLOP_KINDS)
        hk_list_add(walk->arena, &block->computed, result);
    if (expr->op == op && expr->type->kind == HK_TYPE_REAL)
        hk_list_add(walk->arena, &block->operations, HK_MAKE(walk->arena, HkOperation, expr, result, {a, b}));
    return result;
}

static const HkValue *choose(HkWalk *walk, const HkExpr *expr)
{
    const HkValue *condition = hk_walk_value(walk, expr->args[0]);
    if (condition->kind == HK_VALUE_INT)
        return hk_walk_value(walk, expr->args[condition->integer ? 1 : 2]);
    HkState otherwise = hk_state_branch(walk, condition, expr->at);
    const HkValue *a = hk_walk_value(walk, expr->args[1]);
    HkState then = hk_state_share(walk);
    walk->state = otherwise;
    const HkValue *b = hk_walk_value(walk, expr->args[2]);
    hk_state_join(walk, then);
    walk->values->at = expr->at;
    return hk_value_select(walk->values, condition, a, b);
}

static const HkValue *apply(HkWalk *walk, const HkExpr *expr, const HkValue *a, const HkValue *b)
{
    if (expr->type->kind == HK_TYPE_COMPLEX || a->type->kind == HK_TYPE_COMPLEX ||
        (b && b->type->kind == HK_TYPE_COMPLEX) || (expr->op >= HK_OP_REAL && expr->op <= HK_OP_CONJ))
        return hk_walk_complex(walk, expr, a, b);
    return hk_walk_compute(walk, expr, expr->op, expr->type, a, b);
}

/* By repeated squaring, as compilers do for an exponent that is a positive integer constant. */
static const HkValue *whole_power(HkWalk *walk, const HkExpr *expr, const HkValue *base, int64_t exponent)
{
    if (exponent == 1)
        return base;
    HkExpr *product = hk_arena_copy(walk->arena, expr, sizeof *expr);
    product->op = HK_OP_MUL;
    const HkValue *root = whole_power(walk, expr, base, exponent / 2),
                  *square = apply(walk, product, root, root);
    return exponent % 2 ? apply(walk, product, square, base) : square;
}

static const HkValue *operation(HkWalk *walk, const HkExpr *expr)
{
    if (expr->op == HK_OP_SELECT)
        return choose(walk, expr);
    const HkValue *a = hk_walk_value(walk, expr->args[0]);
    if ((expr->op == HK_OP_AND || expr->op == HK_OP_OR) && hk_value_is_int(a, expr->op == HK_OP_OR))
        return a;
    const HkValue *b = expr->arg_count > 1 ? hk_walk_value(walk, expr->args[1]) : nullptr;
    if (expr->op == HK_OP_POW && b && b->kind == HK_VALUE_INT && b->integer > 0)
        return whole_power(walk, expr, a, b->integer);
    const HkValue *result = apply(walk, expr, a, b);
    if (expr->op == HK_OP_SUB && expr->args[0]->type->kind == HK_TYPE_POINTER)
        return hk_value_int_op(walk->values, HK_OP_DIV, result, size_of(walk, expr->args[0]->type->element));
    return result;
}

const HkValue *hk_walk_value(HkWalk *walk, const HkExpr *expr)
{
    walk->steps++;
    walk->values->at = expr->at;
    switch (expr->kind) {
    case HK_EXPR_INT:
        return hk_value_int(walk->values, expr->integer);
    case HK_EXPR_REAL:
        return hk_value_real(walk->values, expr->type, expr->real);
    case HK_EXPR_ADDRESS:
        return hk_walk_address(walk, expr->args[0]);
    case HK_EXPR_OP:
        return operation(walk, expr);
    case HK_EXPR_UNKNOWN:
        return hk_walk_unknown(walk, expr->type, expr);
    default:
        break;
    }
    if (!hk_type_is_number(expr->type) && expr->type->kind != HK_TYPE_POINTER)
        return hk_walk_address(walk, expr);
    if (expr->kind == HK_EXPR_VAR)
        return hk_state_get(&walk->state, hk_array_of_variable(walk, expr->var));
    if (walk->pass->is_probe && hk_type_is_floating(expr->type))
        return hk_walk_unknown(walk, expr->type, expr);
    const HkValue *address = hk_walk_address(walk, expr);
    walk->values->at = expr->at;
    return hk_memory_load(walk, address, expr->type, expr);
}

void hk_walk_copy(HkWalk *walk, const HkValue *to, const HkValue *from, const HkType *type,
                  const HkExpr *target, const HkExpr *origin)
{
    if (!from || type->size_bytes > LARGEST_COPY_BYTES || type->size_bytes == 0) {
        hk_memory_clobber(walk, to, target);
    } else if (type->kind == HK_TYPE_RECORD) {
        HK_EACH (const HkField, field, type->fields)
            if (field->type->size_bytes > 0 && (!type->is_union || field_index == 0))
                hk_walk_copy(walk, hk_array_member(walk, to, field), hk_array_member(walk, from, field),
                             field->type, target, origin);
    } else if (type->kind == HK_TYPE_ARRAY) {
        for (int64_t offset = 0; offset < type->size_bytes; offset += type->element->size_bytes)
            hk_walk_copy(walk, hk_poly_offset(walk->values, to, offset),
                         hk_poly_offset(walk->values, from, offset), type->element, target, origin);
    } else if (type->kind != HK_TYPE_OPAQUE) {
        hk_memory_store(walk, to, type, hk_memory_load(walk, from, type, origin), target);
    }
}

/* Where in an array of reals a probe stores makes no difference to it. */
static const HkValue *target_address(HkWalk *walk, const HkExpr *target)
{
    if (!walk->pass->is_probe || target->kind != HK_EXPR_INDEX || !hk_type_is_floating(target->type))
        return hk_walk_address(walk, target);
    const HkExpr *array = target->args[0];
    while (array->kind == HK_EXPR_INDEX && array->type->kind == HK_TYPE_ARRAY)
        array = array->args[0];
    return array->type->kind == HK_TYPE_POINTER ? hk_walk_value(walk, array) : hk_walk_address(walk, array);
}

void hk_walk_assign(HkWalk *walk, const HkExpr *target, const HkExpr *value)
{
    /* A probe is after integers, so it passes over arithmetic on reals. */
    bool is_passed_over = walk->pass->is_probe && value->computes && hk_type_is_floating(target->type);
    walk->pass->has_worked |= is_passed_over;
    walk->steps += is_passed_over ? value->node_count : 0;
    const HkValue *result = is_passed_over ? hk_walk_unknown(walk, target->type, value)
                                           : hk_walk_value(walk, value),
                  *address = target_address(walk, target);
    walk->values->at = target->at;
    if (is_aggregate(target->type))
        hk_walk_copy(walk, address, hk_expr_is_place(value) ? result : nullptr, target->type, target, value);
    else if (hk_type_is_number(target->type) || target->type->kind == HK_TYPE_POINTER)
        hk_memory_store(walk, address, target->type,
                        hk_type_is_floating(target->type) && result->type != target->type
                            ? hk_walk_unknown(walk, target->type, target)
                            : result,
                        target);
}
