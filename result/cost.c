/* What a call of a function costs: the sum of its kernels along one way through its branches. */
#include "result/lineup.h"

#include <math.h>
#include <string.h>

/* A loop that was not found in the compiler's code, on either side, is left out of both. */
static double compiled_cycles(const HkLoopNest *nest)
{
    const HkLoopNest *partner = nest->item.partner ? nest->item.partner : nest;
    return hk_json_at(partner->entry, "compiled.cycles")
               ? json_number_value(hk_json_at(nest->entry, "compiled.cycles"))
               : 0;
}

double hk_nest_cost(const HkLoopNest *nest, const char *key)
{
    const json_t *entry = nest->entry;
    if (strcmp(key, "core") == 0)
        return nest->cycles;
    if (strcmp(key, "compiled") == 0)
        return compiled_cycles(nest);
    if (strcmp(key, "measured") == 0)
        return hk_json_number_at(entry, "measured.seconds_per_iteration");
    if (nest->has_other_sizes && strcmp(key, "L1") != 0)
        return hk_nest_cost(nest->item.partner, key);
    return hk_json_number_at(hk_json_at(entry, "traffic"), key);
}

typedef struct {
    const char *key;
    const HkLoopNest *through;
} Sum;

static const json_t *branch_at(const HkLoopNest *nest, size_t depth)
{
    return json_object_get(json_array_get(nest->arms, depth), "branch");
}

static bool holds_at(const HkLoopNest *nest, size_t depth)
{
    return json_is_true(json_object_get(json_array_get(nest->arms, depth), "holds"));
}

static double cost_within(const Sum *sum, GPtrArray *nests, size_t depth);

/* Takes the nests under one branch out of the list. */
static double cost_of_branch(const Sum *sum, GPtrArray *nests, size_t depth, const json_t *branch)
{
    g_autoptr(GPtrArray) yes = g_ptr_array_new();
    g_autoptr(GPtrArray) no = g_ptr_array_new();
    bool is_forced = false;
    HK_EACH_OF (HkLoopNest, nest, nests)
        if (json_equal(branch_at(nest, depth), branch)) {
            g_ptr_array_add(holds_at(nest, depth) ? yes : no, nest);
            is_forced |= nest == sum->through;
            nests->pdata[nest_index] = nullptr;
        }
    if (is_forced)
        return cost_within(sum, holds_at(sum->through, depth) ? yes : no, depth + 1);
    double one = cost_within(sum, yes, depth + 1), other = cost_within(sum, no, depth + 1);
    return isnan(one + other) ? NAN : MAX(one, other);
}

static double cost_within(const Sum *sum, GPtrArray *nests, size_t depth)
{
    double cost = 0;
    HK_EACH_OF (const HkLoopNest, nest, nests)
        cost += branch_at(nest, depth) ? cost_of_branch(sum, nests, depth, branch_at(nest, depth))
                                       : nest->iterations * hk_nest_cost(nest, sum->key);
    return cost;
}

double hk_routine_cost(const HkRoutine *routine, const char *key, const HkLoopNest *through)
{

    g_autoptr(GPtrArray) nests = g_ptr_array_new();
    HK_EACH_OF (HkLoopNest, nest, routine->nests)
        if (!nest->is_left_out)
            g_ptr_array_add(nests, nest);
    return cost_within(&(Sum){key, through}, nests, 0);
}
