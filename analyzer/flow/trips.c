/* Trip counts. An iteration runs to its end while every condition on the way holds, so each condition that is
 * linear in the counter bounds it, whether the loop tests at its top, at its bottom or with a `break`. */
#include "analyzer/flow/walk.h"

typedef struct {
    HkValues *values;
    const HkLoop *loop;
    const HkValue *iterations;
} Advance;

static const HkValue *advance(const HkValue *part, void *data)
{
    const Advance *by = data;
    if (!hk_value_varies_in(part, by->loop))
        return part;
    if (part == by->loop->counter)
        return by->iterations;
    const HkCarried *carried =
        part->kind == HK_VALUE_CARRIED && part->loop == by->loop ? hk_loop_carried(part) : nullptr;
    if (!carried || !carried->step)
        return nullptr;
    return hk_poly_add(by->values, carried->first, 1, hk_poly_mul(by->values, carried->step, by->iterations));
}

const HkValue *hk_loop_value_after(HkValues *values, const HkLoop *loop, const HkValue *value,
                                   const HkValue *iterations)
{
    return hk_value_rewrite(values, value, advance, &(Advance){values, loop, iterations});
}

static bool leads_with_minus(const HkValue *value)
{
    int64_t coefficient = hk_poly_constant(value);
    if (hk_poly_term_count(value) > 0)
        hk_poly_term(value, hk_poly_term_count(value) - 1, &coefficient);
    return coefficient < 0;
}

/* The first value of the counter at which a condition fails, or nullptr. A step that is a variable is taken
 * to go towards the bound. */
static const HkValue *first_failure(HkValues *values, const HkLoop *loop, const HkValue *condition)
{
    bool is_unequal = hk_value_is_op(condition, HK_OP_NOT) && hk_value_is_op(condition->args[0], HK_OP_EQ);
    const HkValue *test = is_unequal ? condition->args[0] : condition;
    if ((!is_unequal && !hk_value_is_op(test, HK_OP_LE)) || !hk_value_is_integral(test->args[0]))
        return nullptr;
    const HkValue *slack, *rate = hk_poly_split(values, test->args[1], loop->counter, &slack);
    if (hk_value_varies_in(rate, loop) || hk_value_varies_in(slack, loop) || hk_value_is_int(rate, 0))
        return nullptr;
    if (is_unequal && !leads_with_minus(rate))
        slack = hk_poly_scale(values, slack, -1);
    else
        rate = hk_poly_scale(values, rate, -1);
    if (rate->kind == HK_VALUE_INT && rate->integer < 0)
        return nullptr;
    return hk_poly_offset(values, hk_value_int_op(values, HK_OP_FLOOR_DIV, slack, rate), !is_unequal);
}

static const HkValue *at_least_zero(HkValues *values, const HkValue *value)
{
    return hk_value_is_never_negative(values, value)
               ? value
               : hk_value_int_op(values, HK_OP_MAX, value, hk_value_int(values, 0));
}

static const HkValue *least(HkValues *values, const HkValue *a, const HkValue *b)
{
    return a ? hk_value_int_op(values, HK_OP_MIN, a, b) : b;
}

static const HkValue *find_induction(const HkValue *part, void *data)
{
    HkLoop *loop = data;
    if (!loop->variable && part->kind == HK_VALUE_CARRIED && part->loop == loop &&
        part->array->var->storage != HK_STORAGE_TEMPORARY)
        loop->variable = part->array->name;
    return nullptr;
}

typedef struct {
    HkValues *values;
    HkLoop *loop;
    const HkValue *whole_iterations;
} Search;

static bool add_bound(Search *search, const HkValue *condition, bool is_before_work)
{
    HkValues *values = search->values;
    HkLoop *loop = search->loop;
    if (hk_value_is_op(condition, HK_OP_AND)) {
        bool first = add_bound(search, condition->args[0], is_before_work);
        return add_bound(search, condition->args[1], is_before_work) && first;
    }
    const HkValue *failure =
        first_failure(values, loop, hk_loop_value_after(values, loop, condition, loop->counter));
    if (!failure)
        return false;
    hk_value_rewrite(values, condition, find_induction, loop);
    const HkValue *whole = at_least_zero(values, failure);
    search->whole_iterations = least(values, search->whole_iterations, whole);
    hk_list_add(values->arena, &loop->bounds, is_before_work ? failure : hk_poly_offset(values, whole, 1));
    loop->trips = least(values, loop->trips, hk_poly_offset(values, whole, !is_before_work));
    return true;
}

const HkValue *hk_loop_find_trips(HkValues *values, HkLoop *loop)
{
    Search search = {values, loop, nullptr};
    loop->bounds = (HkList){};
    loop->trips = nullptr;
    loop->may_leave_early = false;
    for (HkGuard *guard = loop->last ? loop->last->guard : nullptr; guard; guard = guard->outer) {
        bool is_bound = add_bound(&search, guard->condition, guard->is_before_work);
        guard->is_loop_bound = is_bound && guard->is_before_work;
        loop->may_leave_early |= !is_bound;
    }
    loop->may_leave_early |= !loop->trips;
    HK_EACH (const HkCarried, carried, loop->carried)
        if (carried->step && !hk_value_is_int(carried->step, 0))
            find_induction(carried->symbol, loop);
    return loop->may_leave_early ? nullptr : search.whole_iterations;
}

static void add_conjuncts(HkValues *values, HkList *all, const HkValue *condition)
{
    bool is_neither = hk_value_is_op(condition, HK_OP_NOT) && hk_value_is_op(condition->args[0], HK_OP_OR);
    if (!hk_value_is_formula(condition) || (!is_neither && !hk_value_is_op(condition, HK_OP_AND)))
        hk_list_add(values->arena, all, condition);
    else
        for (int i = 0; i < 2; i++)
            add_conjuncts(values, all,
                          is_neither ? hk_value_not(values, condition->args[0]->args[i])
                                     : condition->args[i]);
}

/* The conditions that every block with an effect runs under. */
static HkList conditions_of_work(HkValues *values, const HkLoop *loop)
{
    HkList common = {};
    bool is_first = true;
    HK_EACH (const HkBlock, block, loop->blocks) {
        bool has_effect = block->inner != nullptr;
        HK_EACH (const HkAccess, access, block->accesses)
            has_effect |= access->is_store && access->array->is_in_memory;
        HkList own = {}, kept = {};
        for (const HkGuard *guard = block->guard; has_effect && guard; guard = guard->outer)
            if (!guard->is_loop_bound)
                add_conjuncts(values, &own, guard->condition);
        HK_EACH (const HkValue, condition, own)
            if (is_first || hk_list_has(&common, condition))
                hk_list_add(values->arena, &kept, condition);
        common = has_effect ? kept : common;
        is_first &= !has_effect;
    }
    return common;
}

void hk_loop_bound_threads(HkValues *values, HkLoop *loop)
{
    const HkLoop *inner = loop;
    while (inner->children.count == 1 && ((const HkLoop *)inner->children.items[0])->stmt->launch &
                                             ~(unsigned)(HK_GRID_STRIDE | HK_ALONG_WARP))
        inner = inner->children.items[0];
    HkList conditions = loop->stmt && loop->stmt->launch & HK_OVER_GRID ? conditions_of_work(values, inner)
                                                                        : (HkList){},
           bounds = {};
    HK_EACH (const HkValue, condition, conditions) {
        const HkValue *failure =
            hk_value_is_op(condition, HK_OP_LE) ? first_failure(values, loop, condition) : nullptr;
        if (!failure || failure->scope)
            continue;
        loop->trips = least(values, bounds.count ? loop->trips : nullptr, at_least_zero(values, failure));
        hk_list_add(values->arena, &bounds, failure);
        loop->bounds = bounds;
    }
    HK_EACH (HkLoop, child, loop->children)
        hk_loop_bound_threads(values, child);
}
