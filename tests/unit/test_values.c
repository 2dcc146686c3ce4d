/* Equal values must be one node, and simplifying must never change what a value is. */
#include "analyzer/flow/flow.h"
#include "analyzer/sizes.h"
#include "tests/unit/unit.h"

enum { VARIABLES = 3 };

typedef struct {
    HkValues values;
    const HkValue *integers[VARIABLES], *reals[VARIABLES];
    GRand *random;
} Fixture;

static int set_up(void **state)
{
    HkArena *arena = hk_arena_new();
    Fixture *fixture = *state = HK_MAKE(arena, Fixture, .random = g_rand_new_with_seed(1));
    hk_values_init(&fixture->values, arena);
    for (int i = 0; i < VARIABLES; i++) {
        HkValue pattern = {.kind = HK_VALUE_UNKNOWN, .type = &hk_type_index, .integer = i};
        fixture->integers[i] = hk_value_intern(&fixture->values, pattern);
        pattern.type = hk_type_real(8);
        fixture->reals[i] = hk_value_intern(&fixture->values, pattern);
    }
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    g_rand_free(fixture->random);
    hk_values_clear(&fixture->values);
    hk_arena_free(fixture->values.arena);
    return 0;
}

static void subscripts_have_one_form(void **state)
{
    Fixture *fixture = *state;
    HkValues *values = &fixture->values;
    const HkValue *i = fixture->integers[0], *j = fixture->integers[1], *n = fixture->integers[2], *rest;
    const HkValue *factored = hk_poly_add(values, hk_poly_mul(values, hk_poly_offset(values, j, 1), n), 1, i);
    const HkValue *expanded = hk_poly_add(values, hk_poly_add(values, i, 1, n), 1, hk_poly_mul(values, n, j));
    assert_ptr_equal(factored, expanded);
    assert_ptr_equal(hk_poly_split(values, factored, n, &rest), hk_poly_offset(values, j, 1));
    assert_ptr_equal(rest, i);
}

static const HkValue *real_op(Fixture *fixture, HkOp op, const HkValue *a, const HkValue *b)
{
    return hk_value_op(&fixture->values, op, hk_type_real(8), a, b, nullptr);
}

static void reals_merge_only_when_every_bit_is_kept(void **state)
{
    Fixture *fixture = *state;
    const HkValue *a = fixture->reals[0], *b = fixture->reals[1], *c = fixture->reals[2];
    const HkValue *zero = hk_value_real(&fixture->values, hk_type_real(8), 0);
    assert_ptr_equal(real_op(fixture, HK_OP_ADD, a, b), real_op(fixture, HK_OP_ADD, b, a));
    assert_ptr_not_equal(real_op(fixture, HK_OP_SUB, a, b), real_op(fixture, HK_OP_SUB, b, a));
    assert_ptr_not_equal(real_op(fixture, HK_OP_ADD, real_op(fixture, HK_OP_ADD, a, b), c),
                         real_op(fixture, HK_OP_ADD, a, real_op(fixture, HK_OP_ADD, b, c)));
    assert_ptr_equal(real_op(fixture, HK_OP_SUB, a, zero), a);
    assert_ptr_not_equal(real_op(fixture, HK_OP_ADD, a, zero), a); /* -0 + 0 is +0 */
    assert_ptr_not_equal(real_op(fixture, HK_OP_MUL, a, zero), zero);
}

static int64_t input_at(const HkValue *part, const void *inputs)
{
    return ((const int64_t *)inputs)[part->integer];
}

/* Builds a random formula, and works its value out beside it in plain C. */
static const HkValue *random_formula(Fixture *fixture, int depth, const int64_t *inputs, int64_t *value)
{
    static const HkOp ops[] = {HK_OP_ADD, HK_OP_SUB, HK_OP_MUL, HK_OP_MIN,    HK_OP_LT,
                               HK_OP_EQ,  HK_OP_DIV, HK_OP_REM, HK_OP_BIT_AND};
    int choice = g_rand_int_range(fixture->random, 0, G_N_ELEMENTS(ops));
    if (depth == 0) {
        *value = choice < 2 * VARIABLES ? inputs[choice / 2] : choice - 4;
        return choice < 2 * VARIABLES ? fixture->integers[choice / 2]
                                      : hk_value_int(&fixture->values, *value);
    }
    int64_t x, y = g_rand_int_range(fixture->random, 1, 8);
    const HkValue *a = random_formula(fixture, depth - 1, inputs, &x), *b = hk_value_int(&fixture->values, y);
    int64_t by_constant[] = {x / y, x % y, x & y};
    if (choice < 6)
        b = random_formula(fixture, depth - 1, inputs, &y);
    int64_t results[] = {x + y,  x - y,          x * y,          MIN(x, y),     x < y,
                         x == y, by_constant[0], by_constant[1], by_constant[2]};
    *value = results[choice];
    return hk_value_int_op(&fixture->values, ops[choice], a, b);
}

static void simplifying_integers_keeps_their_value(void **state)
{
    Fixture *fixture = *state;
    for (int trial = 0; trial < 20000; trial++) {
        int64_t inputs[VARIABLES], expected;
        for (int i = 0; i < VARIABLES; i++)
            inputs[i] = g_rand_int_range(fixture->random, -9, 10);
        const HkValue *formula = random_formula(fixture, 1 + trial % 4, inputs, &expected);
        assert_int_equal(hk_value_at(formula, &(HkPoint){.lookup = input_at, .data = inputs}), expected);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(subscripts_have_one_form),
                                       cmocka_unit_test(reals_merge_only_when_every_bit_is_kept),
                                       cmocka_unit_test(simplifying_integers_keeps_their_value)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
