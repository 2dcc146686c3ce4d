#include "analyzer/ops.h"

#include <glib.h>
#include <math.h>
#include <stdckdint.h>
#include <string.h>

static const struct {
    const char *name;
    double weight;
} works[] = {
    [HK_WORK_ADD] = {"add", 1},
    [HK_WORK_MUL] = {"mul", 1},
    [HK_WORK_DIV] = {"div", 8},
    [HK_WORK_SQRT] = {"sqrt", 10},
    [HK_WORK_FMA] = {"fma", 2},
    [HK_WORK_NEG] = {"neg", 0.5},
    [HK_WORK_ABS] = {"abs", 0.5},
    [HK_WORK_SIGN] = {"sign", 0.5},
    [HK_WORK_MINMAX] = {"minmax", 0.5},
    [HK_WORK_COMPARE] = {"compare", 0.25},
    [HK_WORK_SELECT] = {"select", 0},
    [HK_WORK_CONVERT] = {"convert", 0.25},
    [HK_WORK_ROUND] = {"round", 0.5},
    [HK_WORK_INTEGER] = {"integer", 0},
    [HK_WORK_INTEGER_DIV] = {"integer_div", 0},
    [HK_WORK_LOAD] = {"load", 0.25},
    [HK_WORK_STORE] = {"store", 0.5},
    [HK_WORK_EXP] = {"exp", 20},
    [HK_WORK_LOG] = {"log", 20},
    [HK_WORK_POW] = {"pow", 50},
    [HK_WORK_TRIG] = {"trig", 25},
    [HK_WORK_LIBM] = {"libm", 30},
    [HK_WORK_NONE] = {"none", 0},
};

static const HkOpInfo ops[] = {
    [HK_OP_ADD] = {"+", 2, HK_WORK_ADD, true, 9},
    [HK_OP_SUB] = {"-", 2, HK_WORK_ADD, false, 9},
    [HK_OP_MUL] = {"*", 2, HK_WORK_MUL, true, 10},
    [HK_OP_DIV] = {"/", 2, HK_WORK_DIV, false, 10},
    [HK_OP_REM] = {"%", 2, HK_WORK_NONE, false, 10},
    [HK_OP_FLOOR_DIV] = {"/", 2, HK_WORK_NONE, false, 10},
    [HK_OP_NEG] = {"-", 1, HK_WORK_NEG, false, 11},
    [HK_OP_LT] = {"<", 2, HK_WORK_COMPARE, false, 7},
    [HK_OP_LE] = {"<=", 2, HK_WORK_COMPARE, false, 7},
    [HK_OP_EQ] = {"==", 2, HK_WORK_COMPARE, true, 6},
    [HK_OP_NOT] = {"!", 1, HK_WORK_NONE, false, 11},
    [HK_OP_AND] = {"&&", 2, HK_WORK_NONE, true, 2},
    [HK_OP_OR] = {"||", 2, HK_WORK_NONE, true, 1},
    [HK_OP_SHL] = {"<<", 2, HK_WORK_NONE, false, 8},
    [HK_OP_SHR] = {">>", 2, HK_WORK_NONE, false, 8},
    [HK_OP_BIT_AND] = {"&", 2, HK_WORK_NONE, true, 5},
    [HK_OP_BIT_OR] = {"|", 2, HK_WORK_NONE, true, 3},
    [HK_OP_BIT_XOR] = {"^", 2, HK_WORK_NONE, true, 4},
    [HK_OP_CONVERT] = {"convert", 1, HK_WORK_CONVERT, false, 0},
    [HK_OP_CLASSIFY] = {"classify", 2, HK_WORK_COMPARE, false, 0},
    [HK_OP_SELECT] = {"select", 3, HK_WORK_SELECT, false, 0},
    [HK_OP_COMPLEX] = {"complex", 2, HK_WORK_NONE, false, 0},
    [HK_OP_REAL] = {"creal", 1, HK_WORK_NONE, false, 0},
    [HK_OP_IMAG] = {"cimag", 1, HK_WORK_NONE, false, 0},
    [HK_OP_CONJ] = {"conj", 1, HK_WORK_NONE, false, 0},
    [HK_OP_FMA] = {"fma", 3, HK_WORK_FMA, false, 0},
    [HK_OP_SQRT] = {"sqrt", 1, HK_WORK_SQRT, false, 0},
    [HK_OP_ABS] = {"fabs", 1, HK_WORK_ABS, false, 0},
    [HK_OP_COPYSIGN] = {"copysign", 2, HK_WORK_SIGN, false, 0},
    [HK_OP_MIN] = {"fmin", 2, HK_WORK_MINMAX, true, 0},
    [HK_OP_MAX] = {"fmax", 2, HK_WORK_MINMAX, true, 0},
    [HK_OP_HYPOT] = {"hypot", 2, HK_WORK_LIBM, true, 0},
    [HK_OP_SIN] = {"sin", 1, HK_WORK_TRIG, false, 0},
    [HK_OP_COS] = {"cos", 1, HK_WORK_TRIG, false, 0},
    [HK_OP_POW] = {"pow", 2, HK_WORK_POW, false, 0},
#define LIBM(name, arity, work) {name, arity, HK_WORK_##work, false, 0}
    LIBM("floor", 1, ROUND),
    LIBM("ceil", 1, ROUND),
    LIBM("trunc", 1, ROUND),
    LIBM("round", 1, ROUND),
    LIBM("rint", 1, ROUND),
    LIBM("nearbyint", 1, ROUND),
    LIBM("lrint", 1, ROUND),
    LIBM("llrint", 1, ROUND),
    LIBM("lround", 1, ROUND),
    LIBM("llround", 1, ROUND),
    LIBM("fdim", 2, MINMAX),
    LIBM("exp", 1, EXP),
    LIBM("exp2", 1, EXP),
    LIBM("exp10", 1, EXP),
    LIBM("expm1", 1, EXP),
    LIBM("log", 1, LOG),
    LIBM("log2", 1, LOG),
    LIBM("log10", 1, LOG),
    LIBM("log1p", 1, LOG),
    LIBM("tan", 1, TRIG),
    LIBM("asin", 1, LIBM),
    LIBM("acos", 1, LIBM),
    LIBM("atan", 1, LIBM),
    LIBM("atan2", 2, LIBM),
    LIBM("sinh", 1, LIBM),
    LIBM("cosh", 1, LIBM),
    LIBM("tanh", 1, LIBM),
    LIBM("asinh", 1, LIBM),
    LIBM("acosh", 1, LIBM),
    LIBM("atanh", 1, LIBM),
    LIBM("cbrt", 1, LIBM),
    LIBM("erf", 1, LIBM),
    LIBM("erfc", 1, LIBM),
    LIBM("tgamma", 1, LIBM),
    LIBM("lgamma", 1, LIBM),
    LIBM("fmod", 2, LIBM),
    LIBM("remainder", 2, LIBM),
    LIBM("ldexp", 2, LIBM),
    LIBM("scalbn", 2, LIBM),
    LIBM("logb", 1, LIBM),
    LIBM("nextafter", 2, LIBM),
    LIBM("j0", 1, LIBM),
    LIBM("j1", 1, LIBM),
    LIBM("y0", 1, LIBM),
    LIBM("y1", 1, LIBM),
    LIBM("jn", 2, LIBM),
    LIBM("yn", 2, LIBM),
    LIBM("carg", 1, LIBM),
#undef LIBM
};

const char *hk_work_name(HkWork work)
{
    return works[work].name;
}

double hk_work_weight(HkWork work)
{
    return works[work].weight;
}

bool hk_work_is_libm(HkWork work)
{
    return work >= HK_WORK_EXP && work <= HK_WORK_LIBM;
}

const HkOpInfo *hk_op_info(HkOp op)
{
    return &ops[op];
}

static bool find_exact(const char *name, size_t length, HkOp *op)
{
    for (size_t i = HK_OP_REAL; i < G_N_ELEMENTS(ops); i++)
        if (strncmp(ops[i].name, name, length) == 0 && ops[i].name[length] == '\0') {
            *op = (HkOp)i;
            return true;
        }
    return false;
}

static bool find_any_precision(const char *name, HkOp *op)
{
    size_t length = strlen(name);
    return length > 1 && (find_exact(name, length, op) ||
                          (strchr("fl", name[length - 1]) && find_exact(name, length - 1, op)));
}

bool hk_op_from_libm(const char *name, HkOp *op)
{
    static const char *const magnitudes[] = {"abs", "labs", "llabs", "cabs", "cabsf", "cabsl", nullptr};
    if (g_strv_contains(magnitudes, name)) {
        *op = HK_OP_ABS;
        return true;
    }
    return find_any_precision(name, op) || (name[0] == 'c' && find_any_precision(name + 1, op));
}

int64_t hk_wrapping_add(int64_t a, int64_t b)
{
    int64_t sum;
    (void)ckd_add(&sum, a, b);
    return sum;
}

int64_t hk_wrapping_mul(int64_t a, int64_t b)
{
    int64_t product;
    (void)ckd_mul(&product, a, b);
    return product;
}

int64_t hk_floor_div(int64_t a, int64_t divisor)
{
    return a / divisor - (a % divisor < 0);
}

int64_t hk_gcd(int64_t a, int64_t b)
{
    uint64_t x = a < 0 ? 0 - (uint64_t)a : (uint64_t)a, y = b < 0 ? 0 - (uint64_t)b : (uint64_t)b;
    while (y) {
        uint64_t rest = x % y;
        x = y;
        y = rest;
    }
    return (int64_t)MIN(x, (uint64_t)INT64_MAX);
}

bool hk_op_fold_integer(HkOp op, int64_t a, int64_t b, int64_t *result)
{
    bool divides = op == HK_OP_DIV || op == HK_OP_REM, shifts = op == HK_OP_SHL || op == HK_OP_SHR;
    if ((divides && (b == 0 || a == INT64_MIN)) || (op == HK_OP_FLOOR_DIV && b <= 0) ||
        (shifts && (b < 0 || b > 62)))
        return false;
    switch (op) {
        // clang-format off
    case HK_OP_ADD: *result = hk_wrapping_add(a, b); break;
    case HK_OP_SUB: *result = hk_wrapping_add(a, hk_wrapping_mul(b, -1)); break;
    case HK_OP_MUL: *result = hk_wrapping_mul(a, b); break;
    case HK_OP_DIV: *result = a / b; break;
    case HK_OP_REM: *result = a % b; break;
    case HK_OP_FLOOR_DIV: *result = hk_floor_div(a, b); break;
    case HK_OP_NEG: *result = hk_wrapping_mul(a, -1); break;
    case HK_OP_ABS: *result = hk_wrapping_mul(a, a < 0 ? -1 : 1); break;
    case HK_OP_LT: *result = a < b; break;
    case HK_OP_LE: *result = a <= b; break;
    case HK_OP_EQ: *result = a == b; break;
    case HK_OP_NOT: *result = !a; break;
    case HK_OP_AND: *result = a && b; break;
    case HK_OP_OR: *result = a || b; break;
    case HK_OP_SHL: *result = hk_wrapping_mul(a, INT64_C(1) << b); break;
    case HK_OP_SHR: *result = hk_floor_div(a, INT64_C(1) << b); break;
    case HK_OP_BIT_AND: *result = a & b; break;
    case HK_OP_BIT_OR: *result = a | b; break;
    case HK_OP_BIT_XOR: *result = a ^ b; break;
    case HK_OP_MIN: *result = MIN(a, b); break;
    case HK_OP_MAX: *result = MAX(a, b); break;
    default: return false;
        // clang-format on
    }
    return true;
}

bool hk_op_fold_real(HkOp op, double a, double b, double *result)
{
    switch (op) {
        // clang-format off
    case HK_OP_ADD: *result = a + b; break;
    case HK_OP_SUB: *result = a - b; break;
    case HK_OP_MUL: *result = a * b; break;
    case HK_OP_DIV: *result = a / b; break;
    case HK_OP_NEG: *result = -a; break;
    case HK_OP_ABS: *result = fabs(a); break;
    case HK_OP_SQRT: *result = sqrt(a); break;
    case HK_OP_LT: *result = a < b; break;
    case HK_OP_LE: *result = a <= b; break;
    case HK_OP_EQ: *result = a == b; break;
    default: return false;
        // clang-format on
    }
    return true;
}
