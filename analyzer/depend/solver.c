/* Decides whether conditions on integers can all hold. They become rows of a matrix for isl; a disjunction is
 * only split if what is left without it has a solution. */
#include "analyzer/depend/tests.h"

#include <isl/ctx.h>
#include <isl/mat.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

enum { MOST_CASES = 200, LONGEST_SIZE = 16, MOST_VARIABLES = 96, MOST_ISL_OPERATIONS = 200000 };

struct HkSolver {
    isl_ctx *isl;
};

/* Lists only grow at their ends, so a copy of this struct is a point to come back to. */
typedef struct {
    HkList variables, rows[2],
        choices; /* rows: polynomials that are at least zero, and those that are zero */
    bool is_exact, is_false, is_loose;
} System;

typedef struct {
    isl_ctx *isl;
    HkValues *values;
    System system;
    const HkList *asked;
    int64_t *fixed;
    int cases;
    int64_t *budget;
} Search;

HkSolver *hk_solver_new()
{
    return g_new0(HkSolver, 1);
}

void hk_solver_free(HkSolver *solver)
{
    isl_ctx_free(solver->isl);
    g_free(solver);
}

static void require(Search *search, const HkValue *condition);

static const HkValue *op(Search *search, HkOp kind, const HkValue *a, const HkValue *b)
{
    return hk_value_int_op(search->values, kind, a, b);
}

static const HkValue *between(Search *search, int64_t least, const HkValue *value, int64_t most)
{
    return op(search, HK_OP_AND, op(search, HK_OP_LE, hk_value_int(search->values, least), value),
              op(search, HK_OP_LE, value, hk_value_int(search->values, most)));
}

static void define_division(Search *search, const HkValue *term)
{
    HkValues *values = search->values;
    const HkValue *a = term->args[0], *zero = hk_value_int(values, 0);
    int64_t divisor = term->args[1]->integer;
    const HkValue *quotient = term->op == HK_OP_REM ? op(search, HK_OP_DIV, a, term->args[1]) : term;
    const HkValue *rest = hk_poly_add(values, a, -divisor, quotient);
    require(search, term->op == HK_OP_REM
                        ? op(search, HK_OP_EQ, term, rest)
                        : between(search, term->op == HK_OP_DIV ? 1 - divisor : 0, rest, divisor - 1));
    if (term->op == HK_OP_DIV)
        require(search,
                op(search, HK_OP_OR,
                   op(search, HK_OP_AND, op(search, HK_OP_LE, zero, a), op(search, HK_OP_LE, zero, rest)),
                   op(search, HK_OP_AND, op(search, HK_OP_LT, a, zero), op(search, HK_OP_LE, rest, zero))));
}

/* A long formula of sizes alone, such as a choice among many, is taken for one more size. */
static bool is_plain_size(const HkValue *value)
{
    return !value->scope && value->length > LONGEST_SIZE && value->kind == HK_VALUE_OP &&
           value->op != HK_OP_LE && value->op != HK_OP_EQ;
}

/* A quotient, as in the bounds of tiles, is tied to other sizes more closely than a choice between two is. */
static bool divides(const HkValue *value)
{
    for (int i = 0; hk_value_is_formula(value) && i < value->arg_count; i++)
        if (divides(value->args[i]))
            return true;
    return hk_value_is_op(value, HK_OP_DIV) || hk_value_is_op(value, HK_OP_FLOOR_DIV);
}

/* Ties a term that is not affine to its arguments, where that can be done. */
static void define(Search *search, const HkValue *term)
{
    search->system.is_loose |= is_plain_size(term) && divides(term);
    if (is_plain_size(term))
        return;
    HkOp kind = hk_value_is_formula(term) && term->kind == HK_VALUE_OP && hk_value_is_integral(term->args[0])
                    ? term->op
                    : HK_OP_POW;
    if (kind == HK_OP_MIN || kind == HK_OP_MAX) {
        for (int i = 0; i < 2; i++)
            require(search, kind == HK_OP_MIN ? op(search, HK_OP_LE, term, term->args[i])
                                              : op(search, HK_OP_LE, term->args[i], term));
        require(search, op(search, HK_OP_OR, op(search, HK_OP_EQ, term, term->args[0]),
                           op(search, HK_OP_EQ, term, term->args[1])));
    } else if (kind >= HK_OP_DIV && kind <= HK_OP_FLOOR_DIV && term->args[1]->kind == HK_VALUE_INT &&
               term->args[1]->integer > 0) {
        define_division(search, term);
    } else if (kind == HK_OP_SELECT || (term->type == &hk_type_bool && kind != HK_OP_POW)) {
        const HkValue *test = kind == HK_OP_SELECT ? term->args[0] : term, *arms[2];
        for (int i = 0; i < 2; i++) {
            const HkValue *gap =
                hk_poly_add(search->values, term, -1,
                            kind == HK_OP_SELECT ? term->args[1 + i] : hk_value_int(search->values, !i));
            arms[i] = hk_value_plain(search->values, HK_OP_EQ, &hk_type_bool, hk_value_int(search->values, 0),
                                     gap, nullptr);
        }
        require(search, op(search, HK_OP_OR, op(search, HK_OP_AND, test, arms[0]),
                           op(search, HK_OP_AND, hk_value_not(search->values, test), arms[1])));
    } else if (term->kind != HK_VALUE_COUNTER && term->scope) {
        search->system.is_exact = false;
    }
}

static void add_variables(Search *search, const HkValue *polynomial)
{
    for (int i = 0; i < hk_poly_term_count(polynomial); i++) {
        const HkValue *term = hk_poly_term(polynomial, i, &(int64_t){});
        if (!hk_list_has(&search->system.variables, term)) {
            hk_list_add(search->values->arena, &search->system.variables, term);
            define(search, term);
        }
    }
}

static void require(Search *search, const HkValue *condition)
{
    System *system = &search->system;
    HkArena *arena = search->values->arena;
    bool is_negated = hk_value_is_op(condition, HK_OP_NOT);
    const HkValue *test = is_negated ? condition->args[0] : condition;
    if (test->kind != HK_VALUE_OP || !hk_value_is_formula(test) || !hk_value_is_integral(test->args[0]) ||
        is_plain_size(test) || system->variables.count > MOST_VARIABLES) {
        system->is_loose |= is_plain_size(test) && divides(test);
        system->is_false |= hk_value_is_int(condition, 0);
        system->is_exact &= system->variables.count <= MOST_VARIABLES;
    } else if (is_negated && (test->op == HK_OP_AND || test->op == HK_OP_OR)) {
        require(search,
                op(search, test->op == HK_OP_AND ? HK_OP_OR : HK_OP_AND,
                   hk_value_not(search->values, test->args[0]), hk_value_not(search->values, test->args[1])));
    } else if (is_negated && test->op == HK_OP_EQ) {
        require(search, op(search, HK_OP_OR, op(search, HK_OP_LT, test->args[0], test->args[1]),
                           op(search, HK_OP_LT, test->args[1], test->args[0])));
    } else if (test->op == HK_OP_AND) {
        require(search, test->args[0]);
        require(search, test->args[1]);
    } else if (test->op == HK_OP_OR) {
        hk_list_add(arena, &system->choices, test);
    } else if (test->op == HK_OP_LE || test->op == HK_OP_EQ) {
        hk_list_add(arena, &system->rows[test->op == HK_OP_EQ], test->args[1]);
        add_variables(search, test->args[1]);
    }
}

static isl_mat *set_element(isl_mat *matrix, int row, int column, int64_t value)
{
    if (value >= INT32_MIN && value <= INT32_MAX)
        return isl_mat_set_element_si(matrix, row, column, (int)value);
    return isl_mat_set_element_val(matrix, row, column, isl_val_int_from_si(isl_mat_get_ctx(matrix), value));
}

/* The columns are the constant, the variables, and one more for each of `named`, which follow the rows. */
static isl_mat *matrix_of(const Search *search, const HkList *rows, const HkList *named, int extra_columns)
{
    const HkList *variables = &search->system.variables;
    int columns = 1 + variables->count + extra_columns, count = rows->count + (named ? named->count : 0);
    isl_mat *matrix =
        isl_mat_add_zero_rows(isl_mat_alloc(search->isl, 0, (unsigned)columns), (unsigned)count);
    for (int row = 0; row < count; row++) {
        const HkValue *polynomial = row < rows->count ? rows->items[row] : named->items[row - rows->count];
        matrix = set_element(matrix, row, 0, hk_poly_constant(polynomial));
        for (int i = 0; i < hk_poly_term_count(polynomial); i++) {
            int64_t coefficient;
            const HkValue *term = hk_poly_term(polynomial, i, &coefficient);
            HK_EACH (const HkValue, variable, *variables)
                if (variable == term)
                    matrix = set_element(matrix, row, 1 + variable_index, coefficient);
        }
        if (row >= rows->count)
            matrix = set_element(matrix, row, 1 + variables->count + row - rows->count, -1);
    }
    return matrix;
}

static isl_basic_set *set_of(const Search *search, const HkList *asked)
{
    int extra = asked ? asked->count : 0;
    isl_ctx_reset_operations(search->isl);
    return isl_basic_set_from_constraint_matrices(
        isl_space_set_alloc(search->isl, 0, (unsigned)(search->system.variables.count + extra)),
        matrix_of(search, &search->system.rows[1], asked, extra),
        matrix_of(search, &search->system.rows[0], nullptr, extra), isl_dim_cst, isl_dim_set, isl_dim_param,
        isl_dim_div);
}

/* Reads the values that the equalities fix. */
static void read_fixed(const Search *search, isl_basic_set *points)
{
    isl_set *set = isl_set_from_basic_set(points);
    for (int i = 0; i < search->asked->count; i++) {
        isl_val *value =
            isl_set_plain_get_val_if_fixed(set, isl_dim_set, (unsigned)(search->system.variables.count + i));
        search->fixed[i] =
            isl_val_is_int(value) == isl_bool_true ? isl_val_get_num_si(value) : HK_UNKNOWN_DISTANCE;
        isl_val_free(value);
    }
    isl_set_free(set);
}

static bool solve(Search *search, int next_choice)
{
    if (search->system.is_false)
        return false;
    const System *system = &search->system;
    *search->budget -= (int64_t)system->variables.count * (system->rows[0].count + system->rows[1].count);
    isl_basic_set *set =
        ++search->cases <= MOST_CASES && *search->budget > 0 ? set_of(search, search->asked) : nullptr;
    isl_bool is_empty = set ? isl_basic_set_is_empty(set) : isl_bool_error;
    bool is_decided = is_empty != isl_bool_false || next_choice == search->system.choices.count;
    if (is_decided && is_empty == isl_bool_false && search->asked)
        read_fixed(search, g_steal_pointer(&set));
    isl_basic_set_free(set);
    search->system.is_exact &= is_empty != isl_bool_error;
    if (is_decided)
        return is_empty != isl_bool_true;
    const HkValue *choice = search->system.choices.items[next_choice];
    System before = search->system;
    for (int i = 0; i < 2; i++) {
        require(search, choice->args[i]);
        if (solve(search, next_choice + 1))
            return true;
        search->system = before;
    }
    return false;
}

HkSolution hk_solve(HkSolver *solver, HkValues *values, const HkList *conditions, const HkList *asked,
                    int64_t *fixed, int64_t *budget)
{
    if (!solver->isl) {
        solver->isl = isl_ctx_alloc();
        isl_options_set_on_error(solver->isl, ISL_ON_ERROR_CONTINUE);
        isl_ctx_set_max_operations(solver->isl, MOST_ISL_OPERATIONS);
    }
    Search search = {.isl = solver->isl,
                     .values = values,
                     .system.is_exact = true,
                     .asked = asked,
                     .fixed = fixed,
                     .budget = budget};
    for (int i = 0; asked && i < asked->count; i++) {
        fixed[i] = HK_UNKNOWN_DISTANCE;
        add_variables(&search, asked->items[i]);
    }
    HK_EACH (const HkValue, condition, *conditions)
        require(&search, condition);
    bool is_solvable = solve(&search, 0);
    return (HkSolution){is_solvable, search.system.is_exact, search.system.is_loose};
}
