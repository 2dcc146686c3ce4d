/* Complex arithmetic by the textbook formulas: a product is 6 FLOPs and a quotient 11. */
#include "analyzer/flow/walk.h"

typedef struct {
    HkWalk *walk;
    const HkExpr *expr;
    const HkType *part;
} Site;

/* A real number has no imaginary part at all, which is cheaper than one that is zero. */
typedef struct {
    const HkValue *re, *im;
} Parts;

static Parts parts_of(const HkValue *value)
{
    return value && hk_value_is_op(value, HK_OP_COMPLEX) ? (Parts){value->args[0], value->args[1]}
                                                         : (Parts){value, nullptr};
}

static const HkValue *apply(const Site *site, HkOp op, const HkValue *a, const HkValue *b)
{
    return hk_walk_compute(site->walk, site->expr, op, site->part, a, b);
}

static const HkValue *times(const Site *site, const HkValue *a, const HkValue *b)
{
    return a && b ? apply(site, HK_OP_MUL, a, b) : nullptr;
}

static const HkValue *combine(const Site *site, HkOp op, const HkValue *a, const HkValue *b)
{
    if (a && b)
        return apply(site, op, a, b);
    return b && op == HK_OP_SUB ? apply(site, HK_OP_NEG, b, nullptr) : a ? a : b;
}

/* a * b, or a * conj(b). */
static Parts multiply(const Site *site, Parts a, Parts b, bool conjugates)
{
    const HkValue *rr = times(site, a.re, b.re), *ii = times(site, a.im, b.im);
    const HkValue *re = combine(site, conjugates ? HK_OP_ADD : HK_OP_SUB, rr, ii);
    const HkValue *ir = times(site, a.im, b.re), *ri = times(site, a.re, b.im);
    return (Parts){re, combine(site, conjugates ? HK_OP_SUB : HK_OP_ADD, ir, ri)};
}

static Parts divide(const Site *site, Parts a, Parts b)
{
    const HkValue *divisor = b.re;
    if (b.im) {
        a = multiply(site, a, b, true);
        const HkValue *rr = times(site, b.re, b.re);
        divisor = apply(site, HK_OP_ADD, rr, times(site, b.im, b.im));
    }
    const HkValue *re = apply(site, HK_OP_DIV, a.re, divisor);
    return (Parts){re, apply(site, HK_OP_DIV, a.im, divisor)};
}

/* A call such as cexp: one node for the call, and one that picks each part out of it. */
static const HkValue *call(const Site *site, const HkValue *a, const HkValue *b)
{
    HkValues *values = site->walk->values;
    const HkType *type = site->expr->type;
    HkOp op = site->expr->op == HK_OP_SQRT ? HK_OP_POW : site->expr->op;
    site->walk->state.block->weight += hk_work_weight(HK_WORK_LIBM);
    const HkValue *result = hk_value_plain(values, op, type, a, b, nullptr);
    if (type->kind != HK_TYPE_COMPLEX)
        return result;
    const HkValue *re = hk_value_plain(values, HK_OP_REAL, site->part, result, nullptr, nullptr);
    return hk_value_plain(values, HK_OP_COMPLEX, type, re,
                          hk_value_plain(values, HK_OP_IMAG, site->part, result, nullptr, nullptr), nullptr);
}

static const HkValue *equal(const Site *site, Parts a, Parts b)
{
    g_assert(a.re && b.re);
    HkValues *values = site->walk->values;
    const HkValue *zero = hk_value_real(values, a.re->type, 0);
    const HkValue *re = hk_value_op(values, HK_OP_EQ, &hk_type_bool, a.re, b.re, nullptr);
    return hk_value_int_op(
        values, HK_OP_AND, re,
        hk_value_op(values, HK_OP_EQ, &hk_type_bool, a.im ? a.im : zero, b.im ? b.im : zero, nullptr));
}

const HkValue *hk_walk_complex(HkWalk *walk, const HkExpr *expr, const HkValue *a, const HkValue *b)
{
    const HkType *type = expr->type;
    Site site = {walk, expr, type->kind == HK_TYPE_COMPLEX ? type->element : type};
    Parts x = parts_of(a), y = parts_of(b), result = {};
    walk->values->at = expr->at;
    switch (expr->op) {
    case HK_OP_COMPLEX:
        result = (Parts){a, b};
        break;
    case HK_OP_REAL:
    case HK_OP_IMAG:
        result.re = expr->op == HK_OP_REAL ? x.re : x.im ? x.im : hk_value_real(walk->values, site.part, 0);
        break;
    case HK_OP_CONVERT:
        result.re = apply(&site, HK_OP_CONVERT, x.re, nullptr);
        result.im =
            x.im && type->kind == HK_TYPE_COMPLEX ? apply(&site, HK_OP_CONVERT, x.im, nullptr) : nullptr;
        break;
    case HK_OP_NEG:
    case HK_OP_CONJ:
        result.re = expr->op == HK_OP_NEG ? apply(&site, HK_OP_NEG, x.re, nullptr) : x.re;
        result.im = combine(&site, HK_OP_SUB, nullptr, x.im);
        break;
    case HK_OP_ADD:
    case HK_OP_SUB:
        result.re = combine(&site, expr->op, x.re, y.re);
        result.im = combine(&site, expr->op, x.im, y.im);
        break;
    case HK_OP_MUL:
        result = multiply(&site, x, y, false);
        break;
    case HK_OP_DIV:
        result = divide(&site, x, y);
        break;
    case HK_OP_ABS:
        return apply(&site, x.im ? HK_OP_HYPOT : HK_OP_ABS, x.re, x.im);
    case HK_OP_EQ:
        return equal(&site, x, y);
    default:
        return call(&site, a, b);
    }
    if (type->kind != HK_TYPE_COMPLEX)
        return result.re;
    return hk_value_plain(walk->values, HK_OP_COMPLEX, type, result.re,
                          result.im ? result.im : hk_value_real(walk->values, site.part, 0), nullptr);
}
