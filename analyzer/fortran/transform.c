/* The intrinsics that reduce, multiply or rearrange arrays, as the loops that compilers make of them. */
#include "analyzer/fortran/lower.h"

#include <math.h>
#include <string.h>

static const char reductions[] = "sum product maxval minval any all count norm2 dot_product maxloc minloc",
                  others[] = "matmul transpose spread cshift eoshift reshape pack unpack transfer findloc";

bool hk_f_is_transformation(const char *name)
{
    return hk_is_one_of(name, reductions) || hk_is_one_of(name, others);
}

/* One that can be read at other indices than its own. */
static HkOperand rereadable(HkLowering *lowering, const HkOperand *operand)
{
    return operand->each.count > 0 ? hk_f_stored(lowering, operand) : *operand;
}

/* A constant dimension, counted from 0; or -1. */
static int dimension_of(const HkArgument *argument, int rank)
{
    const HkExpr *which = argument ? argument->value.expr : nullptr;
    return which && which->kind == HK_EXPR_INT && which->integer >= 1 && which->integer <= rank
               ? (int)which->integer - 1
               : -1;
}

/* Where a result goes, with every element set to `start`. */
static HkOperand result_array(HkLowering *lowering, const HkOperand *shape, const HkExpr *start,
                              const HkOperand *destination)
{
    bool fits = destination && destination->rank == shape->rank && destination->expr->type == start->type;
    HkOperand result =
        fits ? *destination : hk_f_new_array(lowering, start->type, shape->rank, shape->extents);
    hk_f_assign_all(lowering, &result, &(HkOperand){.expr = start}, nullptr, nullptr);
    return result;
}

/* Emits `total = total op term` for each element of `terms`, where the mask holds. */
static void accumulate(HkLowering *lowering, const HkExpr *total, HkOp op, const HkOperand *terms,
                       const HkExpr *mask)
{
    HkList *out = lowering->out, body = {}, update = {};
    hk_f_append(lowering, &body, &terms->each);
    lowering->out = mask ? &update : &body;
    bool is_logical = op == HK_OP_AND || op == HK_OP_OR;
    hk_f_assign(lowering, total,
                is_logical ? hk_f_int_op(lowering, op, hk_f_truth(lowering, total), terms->expr)
                           : hk_expr_arithmetic(lowering->arena, op, total, terms->expr));
    lowering->out = &body;
    if (mask)
        hk_f_branch(lowering, mask, update, (HkList){});
    lowering->out = out;
    HkNest nest = hk_f_nest_over(lowering, terms, nullptr);
    hk_f_emit_nest(lowering, &nest, body);
}

static const HkExpr *identity_of(HkLowering *lowering, HkOp op, const HkType *type)
{
    double extreme = type->kind == HK_TYPE_INT ? (double)INT32_MAX : HUGE_VAL;
    double value = op == HK_OP_MUL || op == HK_OP_AND ? 1
                   : op == HK_OP_MIN                  ? extreme
                   : op == HK_OP_MAX                  ? -extreme
                                                      : 0;
    if (type->kind == HK_TYPE_INT)
        return hk_expr_int(lowering->arena, lowering->at, type, (int64_t)value);
    return hk_expr_convert(lowering->arena,
                           hk_expr_real(lowering->arena, lowering->at, hk_type_part(type), value), type);
}

/* What a reduction combines: its argument, or something made of it. */
static HkOperand terms_of(HkLowering *lowering, const char *name, HkArguments arguments)
{
    HkOperand terms = {.expr = arguments.items->value.expr};
    hk_f_conform(lowering, &terms, &arguments.items->value);
    if (hk_is_one_of(name, "any all count"))
        terms.expr = hk_f_truth(lowering, terms.expr);
    if (strcmp(name, "norm2") == 0)
        terms.expr = hk_f_power(lowering, terms.expr, hk_f_int(lowering, 2));
    if (strcmp(name, "dot_product") == 0) {
        const HkOperand *other = &arguments.items[arguments.count - 1].value;
        if (terms.expr->type->kind == HK_TYPE_COMPLEX)
            terms.expr =
                hk_expr_op(lowering->arena, HK_OP_CONJ, terms.expr->type, terms.expr, nullptr, nullptr);
        terms.expr = hk_expr_arithmetic(lowering->arena, HK_OP_MUL, terms.expr, other->expr);
        hk_f_conform(lowering, &terms, other);
    }
    return terms;
}

static HkOperand reduce_along(HkLowering *lowering, HkOp op, const HkOperand *terms, const HkExpr *mask,
                              const HkExpr *start, int dimension, const HkOperand *destination)
{
    HkOperand shape = {.rank = terms->rank - 1};
    const HkExpr *kept[HK_MOST_RANK] = {};
    for (int d = 0; d < shape.rank; d++) {
        shape.extents[d] = terms->extents[d + (d >= dimension)];
        kept[d] = lowering->indices[d + (d >= dimension)];
    }
    HkOperand result = result_array(lowering, &shape, start, destination);
    accumulate(lowering, hk_f_at_indices(lowering, result.expr, kept), op, terms, mask);
    return result;
}

static HkOperand reduce(HkLowering *lowering, const char *name, HkArguments arguments,
                        const HkOperand *destination)
{
    HkOp op = hk_f_after(name, "max")    ? HK_OP_MAX
              : hk_f_after(name, "min")  ? HK_OP_MIN
              : *name == 'p'             ? HK_OP_MUL
              : strcmp(name, "any") == 0 ? HK_OP_OR
              : strcmp(name, "all") == 0 ? HK_OP_AND
                                         : HK_OP_ADD;
    HkOperand terms = terms_of(lowering, name, arguments);
    const HkArgument *dimension =
        strcmp(name, "dot_product") == 0 ? nullptr : hk_f_argument(arguments, 1, "dim");
    const HkArgument *mask =
        terms.expr->type == &hk_type_bool ? nullptr : hk_f_argument(arguments, 2, "mask");
    if (dimension && (dimension->value.rank > 0 || dimension->value.expr->type->is_unsigned))
        mask = g_steal_pointer(&dimension);
    if (mask)
        hk_f_conform(lowering, &terms, &mask->value);
    const HkExpr *start = identity_of(lowering, op,
                                      strcmp(name, "count") == 0          ? hk_type_int(4, false)
                                      : terms.expr->type == &hk_type_bool ? &hk_f_logical
                                                                          : terms.expr->type);
    HkOperand result;
    if (dimension && terms.rank > 1) {
        if (dimension_of(dimension, terms.rank) < 0)
            return hk_f_unsupported(lowering, "a reduction whose dimension is not a constant");
        result = reduce_along(lowering, op, &terms, mask ? mask->value.expr : nullptr, start,
                              dimension_of(dimension, terms.rank), *name == 'n' ? nullptr : destination);
    } else {
        result = hk_f_scalar(hk_f_local(lowering, start->type, name));
        hk_f_assign(lowering, result.expr, start);
        accumulate(lowering, result.expr, op, &terms, mask ? mask->value.expr : nullptr);
    }
    if (*name == 'n')
        result.expr =
            hk_expr_op(lowering->arena, HK_OP_SQRT, result.expr->type, result.expr, nullptr, nullptr);
    if (!g_str_has_suffix(name, "loc"))
        return result;
    /* The search costs what finding the extreme does. Where that lies is data, which hangs on the extreme. */
    result.expr = hk_expr_convert(lowering->arena, result.expr, &hk_type_index);
    if (!dimension)
        result.rank = 1, result.extents[0] = hk_f_int(lowering, terms.rank);
    return result;
}

/* Column by column, with the innermost loop down the first index. */
static HkOperand multiply(HkLowering *lowering, HkOperand a, HkOperand b, const HkOperand *destination)
{
    if (a.rank < 1 || b.rank < 1 || a.rank > 2 || b.rank > 2 || a.rank + b.rank < 3)
        return hk_f_unsupported(lowering, "a MATMUL of arrays whose ranks are not in reach");
    const HkExpr *const *index = lowering->indices, *i = index[0], *k = index[a.rank - 1], *j = index[a.rank];
    HkOperand terms = {.rank = a.rank + b.rank - 1,
                       .extents = {a.extents[0], a.extents[a.rank - 1], b.extents[b.rank - 1]}};
    terms.extents[a.rank] = b.extents[b.rank - 1];
    terms.expr = hk_expr_arithmetic(lowering->arena, HK_OP_MUL, a.expr,
                                    hk_f_at_indices(lowering, b.expr, (const HkExpr *[HK_MOST_RANK]){k, j}));
    HkOperand shape = {.rank = terms.rank - 1,
                       .extents = {a.rank == 2 ? a.extents[0] : b.extents[1], b.extents[b.rank - 1]}};
    HkOperand result =
        result_array(lowering, &shape, identity_of(lowering, HK_OP_ADD, terms.expr->type), destination);
    accumulate(lowering,
               hk_f_at_indices(lowering, result.expr, (const HkExpr *[HK_MOST_RANK]){a.rank == 2 ? i : j, j}),
               HK_OP_ADD, &terms, nullptr);
    return result;
}

static HkOperand spread(HkLowering *lowering, const HkOperand *source, int dimension, const HkExpr *copies)
{
    HkOperand result = {.rank = source->rank + 1};
    const HkExpr *indices[HK_MOST_RANK] = {};
    result.extents[dimension] = copies;
    for (int d = 0; d < source->rank; d++) {
        result.extents[d + (d >= dimension)] = source->extents[d];
        indices[d] = lowering->indices[d + (d >= dimension)];
    }
    result.expr = hk_f_at_indices(lowering, source->expr, indices);
    return result;
}

static HkOperand shift(HkLowering *lowering, HkOperand array, const HkExpr *by, int dimension,
                       const HkExpr *boundary)
{
    const HkExpr *indices[HK_MOST_RANK] = {}, *extent = array.extents[dimension];
    const HkExpr *moved = hk_f_int_op(lowering, HK_OP_ADD, lowering->indices[dimension], by);
    indices[dimension] =
        boundary ? moved
                 : hk_f_int_op(lowering, HK_OP_REM, hk_f_int_op(lowering, HK_OP_ADD, moved, extent), extent);
    array.expr = hk_f_at_indices(lowering, array.expr, indices);
    const HkExpr *is_inside =
        hk_f_int_op(lowering, HK_OP_AND, hk_f_int_op(lowering, HK_OP_LE, hk_f_int(lowering, 0), moved),
                    hk_f_int_op(lowering, HK_OP_LT, moved, extent));
    if (boundary)
        array.expr = hk_expr_op(lowering->arena, HK_OP_SELECT, array.expr->type, is_inside, array.expr,
                                hk_expr_convert(lowering->arena, boundary, array.expr->type));
    return array;
}

static HkOperand reshape(HkLowering *lowering, const HkOperand *source, const HkOperand *shape)
{
    HkOperand whole = source->is_contiguous && source->entity ? *source : hk_f_stored(lowering, source),
              result = {.rank = (int)shape->extents[0]->integer};
    const HkExpr *offset = hk_f_int(lowering, 0);
    for (int d = result.rank - 1; d >= 0; d--) {
        result.extents[d] =
            hk_f_saved(lowering, hk_f_at_indices(lowering, shape->expr,
                                                 (const HkExpr *[HK_MOST_RANK]){hk_f_int(lowering, d)}));
        offset = hk_f_int_op(lowering, HK_OP_ADD, hk_f_int_op(lowering, HK_OP_MUL, offset, result.extents[d]),
                             lowering->indices[d]);
    }
    result.expr = hk_expr_index(lowering->arena, hk_f_first_address(lowering, &whole), offset);
    return result;
}

static bool is_scalar_integer(const HkArgument *argument)
{
    return argument && argument->value.rank == 0 && argument->value.expr->type->kind == HK_TYPE_INT;
}

/* Its `expr` is nullptr where the arguments are not of a kind that is followed. */
static HkOperand rearrange(HkLowering *lowering, const char *name, HkArguments arguments)
{
    HkOperand first = rereadable(lowering, &arguments.items->value);
    bool is_end_off = *name == 'e';
    const HkArgument *second = hk_f_argument(arguments, 1,
                                             *name == 's'   ? "dim"
                                             : *name == 'r' ? "shape"
                                                            : "shift");
    const HkArgument *third = hk_f_argument(arguments, 2 + is_end_off, *name == 's' ? "ncopies" : "dim"),
                     *boundary = hk_f_argument(arguments, 2, "boundary");
    if (strcmp(name, "transpose") == 0 && first.rank == 2)
        return (HkOperand){
            hk_f_at_indices(lowering, first.expr,
                            (const HkExpr *[HK_MOST_RANK]){lowering->indices[1], lowering->indices[0]}),
            2,
            {first.extents[1], first.extents[0]}};
    if (*name == 's' && is_scalar_integer(third) && first.rank < HK_MOST_RANK &&
        dimension_of(second, first.rank + 1) >= 0)
        return spread(lowering, &first, dimension_of(second, first.rank + 1), third->value.expr);
    if (strstr(name, "shift") && is_scalar_integer(second) && first.rank > 0 &&
        (!third || dimension_of(third, first.rank) >= 0))
        return shift(lowering, first, second->value.expr, MAX(dimension_of(third, first.rank), 0),
                     !is_end_off                             ? nullptr
                     : boundary && boundary->value.rank == 0 ? boundary->value.expr
                                                             : hk_f_int(lowering, 0));
    const HkExpr *rank = second && second->value.rank == 1 && second->value.expr->type->kind == HK_TYPE_INT
                             ? second->value.extents[0]
                             : nullptr;
    if (*name == 'r' && arguments.count == 2 && rank && rank->kind == HK_EXPR_INT && rank->integer >= 1 &&
        rank->integer <= HK_MOST_RANK)
        return reshape(lowering, &first, &second->value);
    return (HkOperand){};
}

HkOperand hk_f_transformation(HkLowering *lowering, const char *name, HkArguments arguments,
                              const HkOperand *destination)
{
    const HkOperand *last = &arguments.items[arguments.count - 1].value;
    bool are_numbers = true;
    for (int i = 0; i < arguments.count; i++)
        are_numbers &= hk_type_is_number(arguments.items[i].value.expr->type);
    if (!are_numbers || (strcmp(name, "transfer") == 0 && last->rank == 0) || strcmp(name, "findloc") == 0)
        return hk_f_call_unseen(lowering, name, arguments, *name == 'f' ? &hk_type_index : last->expr->type);
    if (hk_is_one_of(name, reductions))
        return reduce(lowering, name, arguments, destination);
    if (strcmp(name, "matmul") == 0)
        return multiply(lowering, rereadable(lowering, &arguments.items->value), rereadable(lowering, last),
                        destination);
    HkOperand result = rearrange(lowering, name, arguments);
    result.entity = nullptr, result.is_contiguous = false;
    return result.expr
               ? result
               : hk_f_unsupported(lowering, hk_arena_printf(lowering->arena, "this use of %s()", name));
}
