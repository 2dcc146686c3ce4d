/* Integers as polynomials: terms sorted by age, like terms gathered, arithmetic wrapping at 64 bits. */
#include "analyzer/flow/value.h"

/* Past these, a sum or product is left as a plain operation. No subscript comes near them. */
enum { MOST_TERMS = 64, MOST_FACTORS = 8 };

typedef struct {
    int count;
    int64_t constant, coefficients[2 * MOST_TERMS];
    const HkValue *terms[2 * MOST_TERMS];
} Sum;

int64_t hk_poly_constant(const HkValue *value)
{
    return value->kind == HK_VALUE_INT || value->kind == HK_VALUE_SUM ? value->integer : 0;
}

int hk_poly_term_count(const HkValue *value)
{
    return value->kind == HK_VALUE_INT ? 0 : value->kind == HK_VALUE_SUM ? value->arg_count : 1;
}

const HkValue *hk_poly_term(const HkValue *value, int index, int64_t *coefficient)
{
    *coefficient = value->kind == HK_VALUE_SUM ? value->coefficients[index] : 1;
    return value->kind == HK_VALUE_SUM ? value->args[index] : value;
}

int hk_poly_factor_count(const HkValue *term)
{
    return term->kind == HK_VALUE_PRODUCT ? term->arg_count : 1;
}

const HkValue *hk_poly_factor(const HkValue *term, int index)
{
    return term->kind == HK_VALUE_PRODUCT ? term->args[index] : term;
}

static void append(Sum *sum, const HkValue *term, int64_t coefficient)
{
    sum->terms[sum->count] = term;
    sum->coefficients[sum->count] = coefficient;
    sum->count += coefficient != 0;
}

static const HkValue *finish(HkValues *values, const Sum *sum)
{
    if (sum->count == 0)
        return hk_value_int(values, sum->constant);
    if (sum->count == 1 && sum->constant == 0 && sum->coefficients[0] == 1)
        return sum->terms[0];
    return hk_value_intern(values, (HkValue){.kind = HK_VALUE_SUM,
                                             .type = &hk_type_index,
                                             .arg_count = sum->count,
                                             .args = sum->terms,
                                             .coefficients = sum->coefficients,
                                             .integer = sum->constant});
}

const HkValue *hk_poly_add(HkValues *values, const HkValue *a, int64_t scale, const HkValue *b)
{
    if (hk_value_is_int(b, 0) || scale == 0)
        return a;
    if (hk_value_is_int(a, 0) && scale == 1)
        return b;
    Sum sum;
    sum.count = 0;
    sum.constant = hk_wrapping_add(hk_poly_constant(a), hk_wrapping_mul(scale, hk_poly_constant(b)));
    for (int i = 0, j = 0; i < hk_poly_term_count(a) || j < hk_poly_term_count(b);) {
        int64_t x = 0, y = 0;
        const HkValue *left = i < hk_poly_term_count(a) ? hk_poly_term(a, i, &x) : nullptr;
        const HkValue *right = j < hk_poly_term_count(b) ? hk_poly_term(b, j, &y) : nullptr;
        const HkValue *term = !right || (left && left->id <= right->id) ? left : right;
        append(&sum, term,
               hk_wrapping_add(term == left ? x : 0, term == right ? hk_wrapping_mul(scale, y) : 0));
        i += term == left;
        j += term == right;
    }
    if (sum.count > MOST_TERMS)
        return hk_value_plain(values, HK_OP_ADD, &hk_type_index, a, hk_poly_scale(values, b, scale), nullptr);
    return finish(values, &sum);
}

static const HkValue *map_coefficients(HkValues *values, const HkValue *value, int64_t times, int64_t over,
                                       int64_t constant)
{
    Sum sum;
    sum.count = 0;
    sum.constant = constant;
    for (int i = 0; i < hk_poly_term_count(value); i++) {
        int64_t coefficient;
        const HkValue *term = hk_poly_term(value, i, &coefficient);
        append(&sum, term, hk_wrapping_mul(coefficient, times) / over);
    }
    return finish(values, &sum);
}

const HkValue *hk_poly_offset(HkValues *values, const HkValue *a, int64_t constant)
{
    return constant ? map_coefficients(values, a, 1, 1, hk_wrapping_add(hk_poly_constant(a), constant)) : a;
}

const HkValue *hk_poly_scale(HkValues *values, const HkValue *a, int64_t scale)
{
    return scale == 1 ? a
                      : map_coefficients(values, a, scale, 1, hk_wrapping_mul(hk_poly_constant(a), scale));
}

const HkValue *hk_poly_divide(HkValues *values, const HkValue *value, int64_t divisor)
{
    return divisor == 1
               ? value
               : map_coefficients(values, value, 1, divisor, hk_floor_div(hk_poly_constant(value), divisor));
}

const HkValue *hk_poly_shape(HkValues *values, const HkValue *value)
{
    if (hk_poly_constant(value) != 0 && !value->shape)
        ((HkValue *)value)->shape = map_coefficients(values, value, 1, 1, 0);
    return value->shape ? value->shape : value;
}

int64_t hk_poly_content(const HkValue *value)
{
    int64_t content = 0, coefficient;
    for (int i = 0; i < hk_poly_term_count(value); i++) {
        hk_poly_term(value, i, &coefficient);
        content = hk_gcd(content, coefficient);
    }
    return content;
}

static const HkValue *product(HkValues *values, const HkValue *const *factors, int count)
{
    if (count < 2)
        return count ? factors[0] : hk_value_int(values, 1);
    return hk_value_intern(
        values,
        (HkValue){.kind = HK_VALUE_PRODUCT, .type = &hk_type_index, .arg_count = count, .args = factors});
}

static const HkValue *multiply_terms(HkValues *values, const HkValue *a, const HkValue *b)
{
    int a_count = hk_poly_factor_count(a), b_count = hk_poly_factor_count(b), count = 0;
    if (a_count + b_count > MOST_FACTORS)
        return hk_value_plain(values, HK_OP_MUL, &hk_type_index, a, b, nullptr);
    const HkValue *factors[MOST_FACTORS];
    for (int i = 0, j = 0; i < a_count || j < b_count;) {
        bool takes_a = j == b_count || (i < a_count && hk_poly_factor(a, i)->id <= hk_poly_factor(b, j)->id);
        factors[count++] = takes_a ? hk_poly_factor(a, i++) : hk_poly_factor(b, j++);
    }
    return product(values, factors, count);
}

static bool is_varying_data(const HkValue *value)
{
    return value->kind == HK_VALUE_SUM && (value->from & HK_FROM_DATA);
}

const HkValue *hk_poly_mul(HkValues *values, const HkValue *a, const HkValue *b)
{
    if (a->kind == HK_VALUE_INT || b->kind == HK_VALUE_INT)
        return a->kind == HK_VALUE_INT ? hk_poly_scale(values, b, a->integer)
                                       : hk_poly_scale(values, a, b->integer);
    /* Multiplying out (x + y) * (z + w) on data would invent work that the program does not do. */
    if (hk_poly_term_count(a) * hk_poly_term_count(b) > MOST_TERMS / 2 ||
        (is_varying_data(a) && is_varying_data(b)))
        return hk_value_plain(values, HK_OP_MUL, &hk_type_index, a, b, nullptr);
    const HkValue *result = hk_poly_add(values, hk_poly_scale(values, b, hk_poly_constant(a)),
                                        hk_poly_constant(b), hk_poly_shape(values, a));
    for (int i = 0; i < hk_poly_term_count(a); i++)
        for (int j = 0; j < hk_poly_term_count(b); j++) {
            int64_t x, y;
            const HkValue *left = hk_poly_term(a, i, &x), *right = hk_poly_term(b, j, &y);
            result = hk_poly_add(values, result, hk_wrapping_mul(x, y), multiply_terms(values, left, right));
        }
    return result;
}

/* nullptr unless every factor of the divisor is one of the term's. */
static const HkValue *divide_terms(HkValues *values, const HkValue *term, const HkValue *divisor)
{
    const HkValue *factors[MOST_FACTORS];
    int count = 0, matched = 0;
    for (int i = 0; i < hk_poly_factor_count(term); i++)
        if (matched < hk_poly_factor_count(divisor) &&
            hk_poly_factor(term, i) == hk_poly_factor(divisor, matched))
            matched++;
        else
            factors[count++] = hk_poly_factor(term, i);
    return matched == hk_poly_factor_count(divisor) ? product(values, factors, count) : nullptr;
}

const HkValue *hk_poly_split(HkValues *values, const HkValue *value, const HkValue *term,
                             const HkValue **rest)
{
    const HkValue *quotient = hk_value_int(values, 0);
    Sum others;
    others.count = 0;
    others.constant = hk_poly_constant(value);
    for (int i = 0; i < hk_poly_term_count(value); i++) {
        int64_t coefficient;
        const HkValue *own = hk_poly_term(value, i, &coefficient), *share = divide_terms(values, own, term);
        if (share)
            quotient = hk_poly_add(values, quotient, coefficient, share);
        else
            append(&others, own, coefficient);
    }
    if (rest)
        *rest = finish(values, &others);
    return quotient;
}

const HkValue *hk_poly_anchor(const HkValue *value)
{
    for (int i = 0; i < hk_poly_term_count(value); i++) {
        int64_t coefficient;
        const HkValue *term = hk_poly_term(value, i, &coefficient);
        if (coefficient == 1 && term->type->kind == HK_TYPE_POINTER)
            return term;
    }
    return nullptr;
}
