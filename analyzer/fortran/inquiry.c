/* The intrinsics that ask about shapes, kinds and strings, and do no arithmetic. */
#include "analyzer/fortran/lower.h"

#include <float.h>
#include <string.h>

static const char
    shapes[] = "size lbound ubound shape",
    models[] =
        "kind epsilon huge tiny digits radix precision range minexponent maxexponent bit_size storage_size",
    selections[] = "selected_real_kind selected_int_kind",
    logicals[] = "present allocated associated lge lgt lle llt is_contiguous logical",
    integers[] = "len len_trim index scan verify ichar iachar command_argument_count iargc sizeof c_sizeof "
                 "loc omp_get_thread_num omp_get_num_threads omp_get_max_threads",
    strings[] = "trim adjustl adjustr char achar repeat new_line c_loc";

bool hk_f_is_inquiry(const char *name)
{
    static const char *const lists[] = {shapes, models, selections, logicals, integers, strings};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (hk_is_one_of(name, lists[i]))
            return true;
    return false;
}

static const HkExpr *along(HkLowering *lowering, const char *name, const HkOperand *array, int d)
{
    const HkExpr *one = hk_f_int(lowering, 1), *lower = array->lowers[d] ? array->lowers[d] : one;
    return *name == 's'   ? array->extents[d]
           : *name == 'l' ? lower
                          : hk_f_int_op(lowering, HK_OP_ADD, array->extents[d],
                                        hk_f_int_op(lowering, HK_OP_SUB, lower, one));
}

static HkOperand shape_inquiry(HkLowering *lowering, const char *name, const HkOperand *array,
                               const HkArgument *dimension)
{
    const HkExpr *which = dimension ? dimension->value.expr : nullptr;
    if (array->rank == 0 ||
        (which && (which->kind != HK_EXPR_INT || which->integer < 1 || which->integer > array->rank)))
        return hk_f_unknown(lowering, &hk_type_index);
    if (which)
        return hk_f_scalar(along(lowering, name, array, (int)which->integer - 1));
    if (strcmp(name, "size") == 0) {
        const HkExpr *size = array->extents[0];
        for (int d = 1; d < array->rank; d++)
            size = hk_f_int_op(lowering, HK_OP_MUL, size, array->extents[d]);
        return hk_f_scalar(size);
    }
    HkOperand all =
        hk_f_new_array(lowering, &hk_type_index, 1, (const HkExpr *[]){hk_f_int(lowering, array->rank)});
    for (int d = 0; d < array->rank; d++)
        hk_f_assign(
            lowering,
            hk_f_at_indices(lowering, all.expr, (const HkExpr *[HK_MOST_RANK]){hk_f_int(lowering, d)}),
            along(lowering, name, array, d));
    return all;
}

static const HkExpr *model_inquiry(HkLowering *lowering, const char *name, const HkType *type)
{
    bool is_single = type->size_bytes <= 4;
    const struct {
        const char *name;
        double single, wide;
    } figures[] = {{"epsilon", FLT_EPSILON, DBL_EPSILON},
                   {"tiny", FLT_MIN, DBL_MIN},
                   {"huge", FLT_MAX, DBL_MAX},
                   {"digits", FLT_MANT_DIG, DBL_MANT_DIG},
                   {"radix", 2, 2},
                   {"precision", FLT_DIG, DBL_DIG},
                   {"range", 37, 307},
                   {"minexponent", FLT_MIN_EXP, DBL_MIN_EXP},
                   {"maxexponent", FLT_MAX_EXP, DBL_MAX_EXP}};
    int64_t bits = 8 * MIN(type->size_bytes, 8) - 1;
    if (type->kind == HK_TYPE_INT && hk_is_one_of(name, "huge digits radix range"))
        return hk_expr_int(lowering->arena, lowering->at, type,
                           *name == 'h'     ? INT64_MAX >> (63 - bits)
                           : *name == 'd'   ? bits
                           : name[2] == 'd' ? 2
                                            : bits * 3 / 10);
    for (size_t i = 0; type->kind == HK_TYPE_REAL && i < G_N_ELEMENTS(figures); i++) {
        double figure = is_single ? figures[i].single : figures[i].wide;
        if (strcmp(figures[i].name, name) == 0)
            return i < 3 ? hk_expr_real(lowering->arena, lowering->at, type, figure)
                         : hk_f_int(lowering, (int64_t)figure);
    }
    return hk_f_int(lowering, *name != 'k'            ? 8 * type->size_bytes
                              : type == &hk_type_bool ? 4
                                                      : type->size_bytes);
}

static const HkExpr *select_kind(HkLowering *lowering, const char *name, HkArguments arguments)
{
    bool is_real = strstr(name, "real");
    const HkArgument *given[] = {hk_f_argument(arguments, is_real ? 0 : -1, "p"),
                                 hk_f_argument(arguments, is_real, "r")};
    int64_t needs[2] = {0, 0};
    for (int i = 0; i < 2; i++) {
        if (given[i] && given[i]->value.expr->kind != HK_EXPR_INT)
            return hk_f_unknown(lowering, &hk_type_index).expr;
        needs[i] = given[i] ? given[i]->value.expr->integer : 0;
    }
    if (is_real)
        return hk_f_int(lowering, needs[0] <= FLT_DIG && needs[1] <= 37    ? 4
                                  : needs[0] <= DBL_DIG && needs[1] <= 307 ? 8
                                                                           : 16);
    return hk_f_int(lowering, needs[1] <= 2 ? 1 : needs[1] <= 4 ? 2 : needs[1] <= 9 ? 4 : 8);
}

HkOperand hk_f_inquiry(HkLowering *lowering, const char *name, HkArguments arguments)
{
    const HkOperand *first = arguments.count ? &arguments.items->value : nullptr;
    if (first && hk_is_one_of(name, shapes))
        return shape_inquiry(lowering, name, first,
                             strcmp(name, "shape") == 0 ? nullptr : hk_f_argument(arguments, 1, "dim"));
    if (first && hk_is_one_of(name, models))
        return hk_f_scalar(model_inquiry(lowering, name, hk_type_part(first->expr->type)));
    if (hk_is_one_of(name, selections))
        return hk_f_scalar(select_kind(lowering, name, arguments));
    if (first && first->entity && first->entity->presence && strcmp(name, "present") == 0)
        return hk_f_scalar(hk_expr_var(lowering->arena, lowering->at, first->entity->presence));
    if (first && hk_is_one_of(name, "ichar iachar") &&
        hk_f_as_letter(lowering, first->expr, false)->type->is_letter)
        return hk_f_scalar(hk_f_int_op(lowering, HK_OP_ADD, hk_f_as_letter(lowering, first->expr, false),
                                       hk_f_int(lowering, 0)));
    if (lowering->slicer && first && arguments.count == 1 && first->entity && first->entity->declared &&
        first->entity->is_indirect && first->entity->type->kind != HK_TYPE_OPAQUE &&
        hk_is_one_of(name, "allocated associated"))
        return hk_f_scalar(
            hk_expr_truth(lowering->arena, hk_f_storage(lowering, first->entity, first->record)));
    return hk_f_unknown(lowering, hk_is_one_of(name, logicals)  ? &hk_type_bool
                                  : hk_is_one_of(name, strings) ? &hk_type_opaque
                                                                : &hk_type_index);
}
