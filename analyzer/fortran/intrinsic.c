/* The elemental intrinsics. */
#include "analyzer/fortran/lower.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    HkLowering *lowering;
    HkArguments arguments;
    const char *how; /* libm's name for it, or whatever else its row says */
    const HkExpr *a, *b;
} Use;

static const HkExpr *argument_at(const Use *use, int position, const char *keyword)
{
    const HkArgument *argument = hk_f_argument(use->arguments, position, keyword);
    return argument ? argument->value.expr : nullptr;
}

static const HkType *kind_at(const Use *use, int position, HkTypeKind class)
{
    const HkArgument *kind = hk_f_argument(use->arguments, position, "kind");
    return hk_f_type_of_kind(use->lowering, class, kind ? kind->node : nullptr);
}

static const HkExpr *converted(const Use *use, const HkExpr *expr, const HkType *type)
{
    return hk_expr_convert(use->lowering->arena, expr, type);
}

static const HkExpr *on_two(const Use *use, HkOp op, const HkExpr *a, const HkExpr *b)
{
    bool are_integers = a->type->kind == HK_TYPE_INT && b->type->kind == HK_TYPE_INT;
    return are_integers ? hk_f_int_op(use->lowering, op, a, b)
                        : hk_expr_arithmetic(use->lowering->arena, op, a, b);
}

static const HkExpr *libm(const Use *use)
{
    HkOp op;
    const HkExpr *a = use->a->type->kind == HK_TYPE_INT ? converted(use, use->a, hk_type_real(8)) : use->a;
    hk_op_from_libm(use->b && strcmp(use->how, "atan") == 0 ? "atan2" : use->how, &op);
    if (hk_op_info(op)->arity == 2)
        return use->b ? hk_expr_arithmetic(use->lowering->arena, op, a, use->b) : nullptr;
    return hk_expr_op(use->lowering->arena, op,
                      op == HK_OP_IMAG || op == HK_OP_ABS ? hk_type_part(a->type) : a->type, a, nullptr,
                      nullptr);
}

static const HkExpr *choose(const Use *use, const HkExpr *condition, const HkExpr *a, const HkExpr *b)
{
    return hk_expr_op(use->lowering->arena, HK_OP_SELECT, a->type, hk_f_truth(use->lowering, condition), a,
                      converted(use, b, a->type));
}

/* Those that take integers as well as reals. */
static const HkExpr *generic(const Use *use)
{
    HkLowering *lowering = use->lowering;
    const HkExpr *a = use->a, *b = use->b, *zero = hk_f_int(lowering, 0);
    if (a->type->kind != HK_TYPE_INT)
        return libm(use);
    const HkExpr *magnitude = hk_f_int_op(lowering, HK_OP_ABS, a, nullptr);
    if (!b)
        return magnitude;
    if (strcmp(use->how, "copysign") == 0)
        return choose(use, on_two(use, HK_OP_LE, zero, b), magnitude,
                      hk_f_int_op(lowering, HK_OP_NEG, magnitude, nullptr));
    return strcmp(use->how, "fdim") == 0  ? on_two(use, HK_OP_MAX, on_two(use, HK_OP_SUB, a, b), zero)
           : b->type->kind == HK_TYPE_INT ? on_two(use, HK_OP_REM, a, b)
                                          : libm(use);
}

static const HkExpr *modulo(const Use *use)
{
    if (!use->b || use->a->type->kind != HK_TYPE_INT || use->b->type->kind != HK_TYPE_INT)
        return libm(use);
    return on_two(use, HK_OP_REM, on_two(use, HK_OP_ADD, on_two(use, HK_OP_REM, use->a, use->b), use->b),
                  use->b);
}

static const HkExpr *extremum(const Use *use)
{
    const HkExpr *result = use->a;
    for (int i = 1; i < use->arguments.count; i++)
        result = on_two(use, strcmp(use->how, "min") == 0 ? HK_OP_MIN : HK_OP_MAX, result,
                        use->arguments.items[i].value.expr);
    return result;
}

static const HkExpr *to_integer(const Use *use)
{
    return converted(use, *use->how ? libm(use) : use->a, kind_at(use, 1, HK_TYPE_INT));
}

static const HkExpr *to_real(const Use *use)
{
    bool keeps_kind = use->a->type->kind == HK_TYPE_COMPLEX && use->arguments.count == 1;
    const HkType *type = *use->how    ? hk_type_real(use->lowering->names->part->source->dialect.double_bytes)
                         : keeps_kind ? use->a->type->element
                                      : kind_at(use, 1, HK_TYPE_REAL);
    return converted(use, use->a, type);
}

static const HkExpr *to_complex(const Use *use)
{
    const HkType *type = *use->how ? hk_type_complex(hk_type_real(8)) : kind_at(use, 2, HK_TYPE_COMPLEX);
    const HkExpr *imaginary = argument_at(use, 1, "y");
    return imaginary
               ? hk_expr_op(use->lowering->arena, HK_OP_COMPLEX, type, converted(use, use->a, type->element),
                            converted(use, imaginary, type->element), nullptr)
               : converted(use, use->a, type);
}

static const HkExpr *merge(const Use *use)
{
    const HkExpr *a = argument_at(use, 0, "tsource"), *b = argument_at(use, 1, "fsource"),
                 *mask = argument_at(use, 2, "mask");
    return a && b && mask ? choose(use, mask, a, b) : nullptr;
}

static const HkExpr *on_bits(const Use *use)
{
    const HkExpr *a = converted(use, use->a, &hk_type_index),
                 *b = use->b ? converted(use, use->b, &hk_type_index) : nullptr,
                 *one = hk_f_int(use->lowering, 1);
    if (!b)
        return on_two(use, HK_OP_SUB, hk_f_int(use->lowering, -1), a);
    switch (*use->how) {
    case '&':
        return on_two(use, HK_OP_BIT_AND, a, b);
    case '|':
        return on_two(use, HK_OP_BIT_OR, a, b);
    case '^':
        return on_two(use, HK_OP_BIT_XOR, a, b);
    case '>':
        return on_two(use, HK_OP_SHR, a, b);
    case '?':
        return hk_f_truth(use->lowering, on_two(use, HK_OP_BIT_AND, on_two(use, HK_OP_SHR, a, b), one));
    default:
        return b->kind == HK_EXPR_INT && b->integer < 0
                   ? on_two(use, HK_OP_SHR, a, hk_f_int_op(use->lowering, HK_OP_NEG, b, nullptr))
                   : on_two(use, HK_OP_SHL, a, b);
    }
}

static const HkExpr *classify(const Use *use)
{
    return hk_expr_op(use->lowering->arena, HK_OP_CLASSIFY, &hk_type_bool, use->a,
                      hk_f_int(use->lowering, *use->how), nullptr);
}

static const HkExpr *double_product(const Use *use)
{
    return use->b ? on_two(use, HK_OP_MUL, converted(use, use->a, hk_type_real(8)), use->b) : nullptr;
}

static const struct Intrinsic {
    const char *names, *how;
    const HkExpr *(*lower)(const Use *use);
} intrinsics[] = {{"abs dabs iabs cabs cdabs zabs", "fabs", generic},
                  {"sign dsign isign", "copysign", generic},
                  {"mod amod dmod", "fmod", generic},
                  {"dim ddim idim", "fdim", generic},
                  {"modulo", "fmod", modulo},
                  {"max max0 amax1 dmax1", "max", extremum},
                  {"min min0 amin1 dmin1", "min", extremum},
                  {"merge", "", merge},
                  {"sqrt dsqrt csqrt cdsqrt zsqrt", "sqrt", libm},
                  {"exp dexp cexp cdexp zexp", "exp", libm},
                  {"log alog dlog clog cdlog", "log", libm},
                  {"log10 alog10 dlog10", "log10", libm},
                  {"sin dsin csin sind", "sin", libm},
                  {"cos dcos ccos cosd", "cos", libm},
                  {"tan dtan tand", "tan", libm},
                  {"asin dasin", "asin", libm},
                  {"acos dacos", "acos", libm},
                  {"atan datan atan2 datan2", "atan", libm},
                  {"sinh dsinh", "sinh", libm},
                  {"cosh dcosh", "cosh", libm},
                  {"tanh dtanh", "tanh", libm},
                  {"asinh", "asinh", libm},
                  {"acosh", "acosh", libm},
                  {"atanh", "atanh", libm},
                  {"erf derf", "erf", libm},
                  {"erfc derfc erfc_scaled", "erfc", libm},
                  {"gamma dgamma", "tgamma", libm},
                  {"log_gamma", "lgamma", libm},
                  {"hypot", "hypot", libm},
                  {"bessel_j0", "j0", libm},
                  {"bessel_j1", "j1", libm},
                  {"bessel_y0", "y0", libm},
                  {"bessel_y1", "y1", libm},
                  {"scale", "ldexp", libm},
                  {"nearest", "nextafter", libm},
                  {"aint dint", "trunc", libm},
                  {"anint dnint", "round", libm},
                  {"aimag dimag imag", "cimag", libm},
                  {"conjg dconjg", "conj", libm},
                  {"int ifix idint", "", to_integer},
                  {"nint idnint", "round", to_integer},
                  {"floor", "floor", to_integer},
                  {"ceiling", "ceil", to_integer},
                  {"exponent", "logb", to_integer},
                  {"real float sngl", "", to_real},
                  {"dble dfloat dreal", "double", to_real},
                  {"cmplx", "", to_complex},
                  {"dcmplx", "double", to_complex},
                  {"dprod", "", double_product},
                  {"iand", "&", on_bits},
                  {"ior", "|", on_bits},
                  {"ieor", "^", on_bits},
                  {"not", "~", on_bits},
                  {"ishft shiftl lshift", "<", on_bits},
                  {"shiftr shifta rshift", ">", on_bits},
                  {"btest", "?", on_bits},
                  {"isnan ieee_is_nan", "nan", classify},
                  {"ieee_is_finite", "finite", classify}};

static const struct Intrinsic *elemental_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(intrinsics); i++)
        if (hk_is_one_of(name, intrinsics[i].names))
            return &intrinsics[i];
    return nullptr;
}

bool hk_f_is_intrinsic(const char *name)
{
    return elemental_named(name) || hk_f_is_inquiry(name) || hk_f_is_transformation(name);
}

const HkArgument *hk_f_argument(HkArguments arguments, int position, const char *keyword)
{
    for (int i = 0; i < arguments.count; i++)
        if (arguments.items[i].keyword ? strcmp(arguments.items[i].keyword, keyword) == 0 : i == position)
            return &arguments.items[i];
    return nullptr;
}

bool hk_f_intrinsic(HkLowering *lowering, const char *name, HkArguments arguments, HkOperand *result)
{
    const struct Intrinsic *intrinsic = elemental_named(name);
    const HkOperand *destination = g_steal_pointer(&lowering->destination);
    bool are_numbers = true;
    *result = (HkOperand){};
    for (int i = 0; i < arguments.count; i++) {
        if (!arguments.items[i].value.expr)
            return false;
        are_numbers &= hk_type_is_number(arguments.items[i].value.expr->type);
        hk_f_conform(lowering, result, &arguments.items[i].value);
    }
    if (!intrinsic && hk_f_is_inquiry(name)) {
        *result = hk_f_inquiry(lowering, name, arguments);
    } else if (!intrinsic && arguments.count > 0 && hk_f_is_transformation(name)) {
        *result = hk_f_transformation(lowering, name, arguments, destination);
    } else if (intrinsic && arguments.count > 0) {
        bool has_second = arguments.count > 1 && g_strcmp0(arguments.items[1].keyword, "kind") != 0;
        Use use = {lowering, arguments, intrinsic->how, arguments.items[0].value.expr,
                   has_second ? arguments.items[1].value.expr : nullptr};
        result->expr = are_numbers ? intrinsic->lower(&use) : hk_f_unknown(lowering, use.a->type).expr;
    }
    return result->expr != nullptr;
}
