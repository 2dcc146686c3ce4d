/* The rules that give each operation one form. Those on reals keep every bit of the result. */
#include "analyzer/flow/value.h"

#include <math.h>

static bool is_condition(const HkValue *value)
{
    return value->type == &hk_type_bool || hk_value_is_int(value, 0) || hk_value_is_int(value, 1);
}

/* A flag that was set to one of two constants is tested through the condition that set it. */
static const HkValue *test_flag(HkValues *values, HkOp op, const HkValue *difference)
{
    int64_t scale, arms[2] = {1, 0}, truths[2];
    const HkValue *flag = hk_poly_term_count(difference) == 1 ? hk_poly_term(difference, 0, &scale) : nullptr;
    if (flag && hk_value_is_op(flag, HK_OP_SELECT) && flag->args[1]->kind == HK_VALUE_INT &&
        flag->args[2]->kind == HK_VALUE_INT) {
        arms[0] = flag->args[1]->integer, arms[1] = flag->args[2]->integer;
        flag = flag->args[0];
    }
    if (!flag || flag->type != &hk_type_bool)
        return nullptr;
    for (int i = 0; i < 2; i++)
        hk_op_fold_integer(op, 0,
                           hk_wrapping_add(hk_wrapping_mul(scale, arms[i]), hk_poly_constant(difference)),
                           &truths[i]);
    return truths[0] == truths[1] ? hk_value_int(values, truths[0])
           : truths[0]            ? flag
                                  : hk_value_not(values, flag);
}

/* `0 <= difference` or `0 == difference`, in lowest terms. */
static const HkValue *compare_with_zero(HkValues *values, HkOp op, const HkValue *difference)
{
    int64_t content = hk_poly_content(difference), constant = hk_poly_constant(difference), first;
    if (content == 0 || (op == HK_OP_EQ && constant % content != 0))
        return hk_value_int(values, op == HK_OP_LE ? constant >= 0 : constant == 0);
    const HkValue *flag = test_flag(values, op, difference);
    if (flag)
        return flag;
    difference = hk_poly_divide(values, difference, content);
    hk_poly_term(difference, 0, &first);
    if (op == HK_OP_EQ && first < 0)
        difference = hk_poly_scale(values, difference, -1);
    return hk_value_plain(values, op, &hk_type_bool, hk_value_int(values, 0), difference, nullptr);
}

const HkValue *hk_value_not(HkValues *values, const HkValue *condition)
{
    if (condition->kind == HK_VALUE_INT)
        return hk_value_int(values, !condition->integer);
    if (hk_value_is_op(condition, HK_OP_NOT))
        return condition->args[0];
    if (hk_value_is_op(condition, HK_OP_LE) && hk_value_is_integral(condition->args[0]))
        return hk_value_int_op(values, HK_OP_LT, condition->args[1], condition->args[0]);
    return hk_value_plain(values, HK_OP_NOT, &hk_type_bool, condition, nullptr, nullptr);
}

static const HkValue *logical(HkValues *values, HkOp op, const HkValue *a, const HkValue *b)
{
    bool decider = op == HK_OP_OR;
    if (a->kind == HK_VALUE_INT || b->kind == HK_VALUE_INT) {
        const HkValue *known = a->kind == HK_VALUE_INT ? a : b;
        return (known->integer != 0) == decider ? hk_value_int(values, decider) : known == a ? b : a;
    }
    if (a == b || a == hk_value_not(values, b))
        return a == b ? a : hk_value_int(values, decider);
    return hk_value_plain(values, op, &hk_type_bool, a, b, nullptr);
}

static const HkValue *divide_by_constant(HkValues *values, HkOp op, const HkValue *a, int64_t divisor)
{
    if (divisor <= 0 || hk_poly_content(a) % divisor != 0 ||
        (op != HK_OP_FLOOR_DIV && hk_poly_constant(a) % divisor != 0))
        return nullptr;
    return op == HK_OP_REM ? hk_value_int(values, 0) : hk_poly_divide(values, a, divisor);
}

/* Shifts and masks by constants become arithmetic, so that `i >> 1` and `n & ~3` can be counted over. */
static const HkValue *by_constant(HkValues *values, HkOp op, const HkValue *a, int64_t b)
{
    if (op == HK_OP_DIV || op == HK_OP_REM || op == HK_OP_FLOOR_DIV)
        return divide_by_constant(values, op, a, b);
    if (op == HK_OP_SHL && b >= 0 && b < 62)
        return hk_poly_scale(values, a, INT64_C(1) << b);
    if (op == HK_OP_SHR && b >= 0 && b < 62)
        return hk_value_int_op(values, HK_OP_FLOOR_DIV, a, hk_value_int(values, INT64_C(1) << b));
    int64_t low = b < 0 ? ~b : b;
    if (op != HK_OP_BIT_AND || low > INT32_MAX || (low & (low + 1)) != 0 || (a->from & HK_FROM_DATA))
        return nullptr;
    const HkValue *whole = hk_value_int_op(values, HK_OP_FLOOR_DIV, a, hk_value_int(values, low + 1));
    return b < 0 ? hk_poly_scale(values, whole, low + 1) : hk_poly_add(values, a, -(low + 1), whole);
}

const HkValue *hk_value_int_op(HkValues *values, HkOp op, const HkValue *a, const HkValue *b)
{
    int64_t folded;
    if (a->kind == HK_VALUE_INT && (!b || b->kind == HK_VALUE_INT) &&
        hk_op_fold_integer(op, a->integer, b ? b->integer : 0, &folded))
        return hk_value_int(values, folded);
    if (!b)
        return op == HK_OP_NEG   ? hk_poly_scale(values, a, -1)
               : op == HK_OP_NOT ? hk_value_not(values, a)
                                 : hk_value_plain(values, op, &hk_type_index, a, nullptr, nullptr);
    if (op == HK_OP_ADD || op == HK_OP_SUB)
        return hk_poly_add(values, a, op == HK_OP_ADD ? 1 : -1, b);
    if (op == HK_OP_MUL)
        return hk_poly_mul(values, a, b);
    if (op == HK_OP_LT || op == HK_OP_LE || op == HK_OP_EQ)
        return compare_with_zero(values, op == HK_OP_EQ ? op : HK_OP_LE,
                                 hk_poly_offset(values, hk_poly_add(values, b, -1, a), -(op == HK_OP_LT)));
    if (op == HK_OP_AND || op == HK_OP_OR ||
        ((op == HK_OP_BIT_AND || op == HK_OP_BIT_OR) && is_condition(a) && is_condition(b)))
        return logical(values, op == HK_OP_AND || op == HK_OP_BIT_AND ? HK_OP_AND : HK_OP_OR, a, b);
    if ((op == HK_OP_MIN || op == HK_OP_MAX) && hk_poly_shape(values, a) == hk_poly_shape(values, b))
        return (hk_poly_constant(a) < hk_poly_constant(b)) == (op == HK_OP_MIN) ? a : b;
    const HkValue *simpler = b->kind == HK_VALUE_INT ? by_constant(values, op, a, b->integer) : nullptr;
    return simpler ? simpler : hk_value_plain(values, op, &hk_type_index, a, b, nullptr);
}

static const HkValue *select_integer(HkValues *values, const HkValue *condition, const HkValue *a,
                                     const HkValue *b)
{
    if (is_condition(a) && is_condition(b) && a->kind == HK_VALUE_INT && b->kind == HK_VALUE_INT)
        return a->integer ? condition : hk_value_not(values, condition);
    const HkValue *anchor = hk_poly_anchor(a), *other = hk_poly_anchor(b);
    if (anchor && anchor == other)
        return hk_poly_add(values, anchor, 1,
                           hk_value_select(values, condition, hk_poly_add(values, a, -1, anchor),
                                           hk_poly_add(values, b, -1, anchor)));
    if (anchor || other)
        return hk_value_plain(values, HK_OP_SELECT, (anchor ? anchor : other)->type, condition, a, b);
    if (hk_value_is_op(condition, HK_OP_LE) && hk_value_is_integral(condition->args[0]))
        for (HkOp op = HK_OP_LT; op <= HK_OP_LE; op++) {
            if (condition == hk_value_int_op(values, op, a, b))
                return hk_value_int_op(values, HK_OP_MIN, a, b);
            if (condition == hk_value_int_op(values, op, b, a))
                return hk_value_int_op(values, HK_OP_MAX, a, b);
        }
    if (a->kind != HK_VALUE_INT && hk_poly_shape(values, a) == hk_poly_shape(values, b))
        return hk_poly_add(values, b, hk_poly_add(values, a, -1, b)->integer, condition);
    return hk_value_plain(values, HK_OP_SELECT,
                          is_condition(a) && is_condition(b) ? &hk_type_bool : &hk_type_index, condition, a,
                          b);
}

static bool is_real(const HkValue *value, double real)
{
    return value->kind == HK_VALUE_REAL && value->real == real;
}

static bool negates(const HkValue *a, const HkValue *b)
{
    return hk_value_is_op(a, HK_OP_NEG) && a->args[0] == b;
}

/* The minimum, maximum and magnitude that people write with `?:` or `if` are one instruction each. */
static const HkValue *select_real(HkValues *values, const HkValue *condition, const HkValue *a,
                                  const HkValue *b)
{
    if (hk_value_is_op(condition, HK_OP_LT) || hk_value_is_op(condition, HK_OP_LE)) {
        const HkValue *less = condition->args[0], *more = condition->args[1];
        if ((less == a && more == b) || (less == b && more == a))
            return hk_value_plain(values, less == a ? HK_OP_MIN : HK_OP_MAX, a->type, a, b, nullptr);
        if ((is_real(more, 0) && less == b && negates(a, b)) ||
            (is_real(less, 0) && more == a && negates(b, a)))
            return hk_value_plain(values, HK_OP_ABS, a->type, less == b ? b : a, nullptr, nullptr);
    }
    return hk_value_plain(values, HK_OP_SELECT, a->type, condition, a, b);
}

const HkValue *hk_value_select(HkValues *values, const HkValue *condition, const HkValue *a, const HkValue *b)
{
    if (condition->kind == HK_VALUE_INT || a == b)
        return hk_value_is_int(condition, 0) ? b : a;
    if (hk_value_is_op(condition, HK_OP_NOT))
        return hk_value_select(values, condition->args[0], b, a);
    if (hk_value_is_op(a, HK_OP_SELECT) && a->args[0] == condition)
        return hk_value_select(values, condition, a->args[1], b);
    if (hk_value_is_op(b, HK_OP_SELECT) && b->args[0] == condition)
        return hk_value_select(values, condition, a, b->args[2]);
    if (hk_value_is_op(a, HK_OP_COMPLEX) && hk_value_is_op(b, HK_OP_COMPLEX))
        return hk_value_plain(values, HK_OP_COMPLEX, a->type,
                              hk_value_select(values, condition, a->args[0], b->args[0]),
                              hk_value_select(values, condition, a->args[1], b->args[1]), nullptr);
    return hk_value_is_integral(a) && hk_value_is_integral(b) ? select_integer(values, condition, a, b)
                                                              : select_real(values, condition, a, b);
}

/* The value of a narrower type that a real stands for exactly, or nullptr. */
static const HkValue *narrowed(HkValues *values, const HkValue *value, const HkType *type)
{
    if (value->kind == HK_VALUE_REAL)
        return (double)(float)value->real == value->real ? hk_value_real(values, type, value->real) : nullptr;
    const HkValue *from = hk_value_is_op(value, HK_OP_CONVERT) ? value->args[0] : nullptr;
    return from && from->type == type ? from : nullptr;
}

/* One operation on floats gives the same bits in single precision as through double, and compilers know it.
 */
static const HkValue *convert_real(HkValues *values, const HkType *type, const HkValue *a)
{
    if (a->kind == HK_VALUE_REAL && type->kind == HK_TYPE_INT)
        return fabs(a->real) < 9e18 ? hk_value_int(values, (int64_t)a->real) : nullptr;
    if (a->kind == HK_VALUE_REAL || a->type == type)
        return a->type == type ? a : hk_value_real(values, type, a->real);
    if (type != hk_type_real(4) || a->kind != HK_VALUE_OP)
        return nullptr;
    HkWork work = hk_op_info(a->op)->work;
    if (work > HK_WORK_MINMAX)
        return narrowed(values, a, type);
    const HkValue *x = narrowed(values, a->args[0], type),
                  *y = a->arg_count > 1 ? narrowed(values, a->args[1], type) : nullptr;
    return x && (y || a->arg_count == 1) ? hk_value_op(values, a->op, type, x, y, nullptr) : nullptr;
}

static const HkValue *convert(HkValues *values, const HkType *type, const HkValue *a)
{
    const HkValue *simpler = nullptr;
    if (!hk_value_is_integral(a))
        simpler = convert_real(values, type, a);
    else if (type->kind == HK_TYPE_REAL)
        simpler = a->kind == HK_VALUE_INT ? hk_value_real(values, type, (double)a->integer) : nullptr;
    else if (type->kind == HK_TYPE_INT && type->is_unsigned && type->size_bytes < 4 && !is_condition(a))
        simpler = hk_value_int_op(values, HK_OP_BIT_AND, a,
                                  hk_value_int(values, (1 << (8 * type->size_bytes)) - 1));
    else
        simpler = a;
    return simpler ? simpler : hk_value_plain(values, HK_OP_CONVERT, type, a, nullptr, nullptr);
}

/* The integer that a real was made from, as in `i < 1e6`, or nullptr. */
static const HkValue *as_integer(HkValues *values, const HkValue *value)
{
    if (value->kind == HK_VALUE_REAL)
        return fabs(value->real) < 1e15 && value->real == floor(value->real)
                   ? hk_value_int(values, (int64_t)value->real)
                   : nullptr;
    return hk_value_is_op(value, HK_OP_CONVERT) && hk_value_is_integral(value->args[0]) ? value->args[0]
                                                                                        : nullptr;
}

static const HkValue *compare_reals(HkValues *values, HkOp op, const HkValue *a, const HkValue *b)
{
    const HkValue *x = as_integer(values, a), *y = as_integer(values, b);
    if (x && y)
        return hk_value_int_op(values, op, x, y);
    x = narrowed(values, a, hk_type_real(4)), y = narrowed(values, b, hk_type_real(4));
    if (x && y)
        a = x, b = y;
    bool swaps = op == HK_OP_EQ && b->id < a->id;
    return hk_value_plain(values, op, &hk_type_bool, swaps ? b : a, swaps ? a : b, nullptr);
}

static const HkValue *real_identity(HkValues *values, HkOp op, const HkType *type, const HkValue *a,
                                    const HkValue *b)
{
    bool a_is_negated = hk_value_is_op(a, HK_OP_NEG), b_is_negated = hk_value_is_op(b, HK_OP_NEG);
    bool scales = op == HK_OP_MUL || op == HK_OP_DIV;
    if ((scales || op == HK_OP_POW) && is_real(b, 1))
        return a;
    if (scales && is_real(b, -1))
        return hk_value_op(values, HK_OP_NEG, type, a, nullptr, nullptr);
    if (op == HK_OP_SUB && is_real(b, 0) && !signbit(b->real))
        return a;
    if (op == HK_OP_POW && is_real(b, 2))
        return hk_value_op(values, HK_OP_MUL, type, a, a, nullptr);
    if (scales && a_is_negated && b_is_negated)
        return hk_value_op(values, op, type, a->args[0], b->args[0], nullptr);
    if ((op == HK_OP_ADD || op == HK_OP_SUB) && b_is_negated)
        return hk_value_op(values, op == HK_OP_ADD ? HK_OP_SUB : HK_OP_ADD, type, a, b->args[0], nullptr);
    return nullptr;
}

const HkValue *hk_value_op(HkValues *values, HkOp op, const HkType *type, const HkValue *a, const HkValue *b,
                           const HkValue *c)
{
    if (op == HK_OP_SELECT && b && c)
        return hk_value_select(values, a, b, c);
    if (op == HK_OP_CONVERT)
        return convert(values, type, a);
    if (hk_value_is_integral(a) && type->kind != HK_TYPE_REAL)
        return hk_value_int_op(values, op, a, b);
    double folded;
    if (a->kind == HK_VALUE_REAL && (!b || b->kind == HK_VALUE_REAL) &&
        hk_op_fold_real(op, a->real, b ? b->real : 0, &folded))
        return type->kind == HK_TYPE_REAL ? hk_value_real(values, type, folded)
                                          : hk_value_int(values, folded != 0);
    if (!b)
        return op == HK_OP_NEG && hk_value_is_op(a, HK_OP_NEG)
                   ? a->args[0]
                   : hk_value_plain(values, op, type, a, nullptr, nullptr);
    if (op == HK_OP_LT || op == HK_OP_LE || op == HK_OP_EQ)
        return compare_reals(values, op, a, b);
    const HkValue *simpler = real_identity(values, op, type, a, b);
    if (!simpler && hk_op_info(op)->commutes)
        simpler = real_identity(values, op, type, b, a);
    return simpler ? simpler : hk_value_plain(values, op, type, a, b, c);
}
