/* A quick proof that a polynomial is not negative: each counter, innermost first, is put at its worst end. */
#include "analyzer/flow/flow.h"

enum { MOST_STEPS = 32 };

typedef struct {
    HkValues *values;
    HkList strides; /* terms that multiply a counter: row lengths, taken to be positive */
    int steps;
} Proof;

/* 1 or -1 if every coefficient has that sign, else 0. */
static int sign_of(const HkValue *value)
{
    int64_t coefficient = hk_poly_constant(value);
    bool has_positive = coefficient > 0, has_negative = coefficient < 0;
    for (int i = 0; i < hk_poly_term_count(value); i++) {
        hk_poly_term(value, i, &coefficient);
        has_positive |= coefficient > 0;
        has_negative |= coefficient < 0;
    }
    return has_positive - has_negative;
}

static bool is_sum_of_strides(const Proof *proof, const HkValue *value)
{
    for (int i = 0; i < hk_poly_term_count(value); i++) {
        int64_t coefficient;
        if (!hk_list_has(&proof->strides, hk_poly_term(value, i, &coefficient)) || coefficient < 0)
            return false;
    }
    return hk_poly_constant(value) >= 0;
}

static bool prove(Proof *proof, const HkValue *value)
{
    HkValues *values = proof->values;
    if (!value->scope)
        return is_sum_of_strides(proof, value);
    const HkLoop *loop = value->scope;
    const HkValue *rest, *stride = hk_poly_split(values, value, loop->counter, &rest);
    if (++proof->steps > MOST_STEPS || stride->scope || rest->scope == loop)
        return false;
    for (int i = 0; i < hk_poly_term_count(stride); i++)
        hk_list_add_once(values->arena, &proof->strides, hk_poly_term(stride, i, &(int64_t){}));
    if (sign_of(stride) >= 0)
        return sign_of(stride) > 0 && prove(proof, rest);
    HK_EACH (const HkValue, bound, loop->bounds)
        if (prove(proof, hk_poly_add(values, rest, 1,
                                     hk_poly_mul(values, stride, hk_poly_offset(values, bound, -1)))))
            return true;
    return false;
}

bool hk_value_is_never_negative(HkValues *values, const HkValue *value)
{
    return prove(&(Proof){.values = values}, value);
}
