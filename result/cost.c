/* What a call of a function costs: the sum of its kernels along one way through its branches. */
#include "result/lineup.h"

#include <math.h>
#include <string.h>

/* Scalar cycles, since the vector code that is predicted for a loop changes when it is unrolled by hand. */
double hk_nest_cost(const HkLoopNest *nest, const char *key)
{
    const json_t *entry = nest->entry;
    if (strcmp(key, "core") == 0)
        return fmax(hk_json_number_at(entry, "cycles.ports"), hk_json_number_at(entry, "cycles.recurrence"));
    if (strcmp(key, "compiled") == 0)
        return hk_json_number_at(entry, "compiled.cycles");
    if (strcmp(key, "measured") == 0)
        return hk_json_number_at(entry, "measured.seconds_per_iteration");
    return hk_json_number_at(hk_json_at(entry, "traffic"), key);
}

typedef struct {
    const char *key;
    const HkLoopNest *through;
} Sum;

static const json_t *condition_at(const HkLoopNest *nest, size_t depth)
{
    return json_object_get(json_array_get(nest->arms, depth), "condition");
}

static bool holds_at(const HkLoopNest *nest, size_t depth)
{
    return json_is_true(json_object_get(json_array_get(nest->arms, depth), "holds"));
}

static double cost_within(const Sum *sum, GPtrArray *nests, size_t depth);

/* Takes the nests under one branch out of the list. */
static double cost_of_branch(const Sum *sum, GPtrArray *nests, size_t depth, const json_t *condition)
{
    g_autoptr(GPtrArray) yes = g_ptr_array_new();
    g_autoptr(GPtrArray) no = g_ptr_array_new();
    GPtrArray *taken = NULL;
    HK_EACH_OF (HkLoopNest, nest, nests)
        if (json_equal(condition_at(nest, depth), condition)) {
            g_ptr_array_add(holds_at(nest, depth) ? yes : no, nest);
            taken = nest != sum->through ? taken : holds_at(nest, depth) ? yes : no;
            nests->pdata[nest_index] = NULL;
        }
    if (taken)
        return cost_within(sum, taken, depth + 1);
    double one = cost_within(sum, yes, depth + 1), other = cost_within(sum, no, depth + 1);
    return isnan(one + other) ? NAN : MAX(one, other);
}

static double cost_within(const Sum *sum, GPtrArray *nests, size_t depth)
{
    double cost = 0;
    HK_EACH_OF (const HkLoopNest, nest, nests)
        cost += condition_at(nest, depth) ? cost_of_branch(sum, nests, depth, condition_at(nest, depth))
                                          : nest->iterations * hk_nest_cost(nest, sum->key);
    return cost;
}

double hk_routine_cost(const HkRoutine *routine, const char *key, const HkLoopNest *through)
{
    const HkRoutine *partner = routine->item.partner;
    g_autoptr(GPtrArray) nests = g_ptr_array_new();
    HK_EACH_OF (HkLoopNest, nest, routine->nests)
        if (nest->item.partner || !partner || !partner->is_stand_in)
            g_ptr_array_add(nests, nest);
    return cost_within(&(Sum){key, through}, nests, 0);
}
