/* What one call of a function is made of, so that its kernels can be added up with no size given. */
#include "analyzer/summary.h"
#include "analyzer/totals.h"
#include "roofline/describe.h"

#include <math.h>

/* Traffic takes a size to be larger in a shallower nest. A sum over kernels needs one value for them all. */
enum { COMMON_DIMENSIONS = 2, MOST_TRIPS_BY_DATA = 5000 };

static double iterations_of(const HkSizes *sizes, const HkLoop *loop, HkLayout **layout)
{
    const char *why_unknown;
    double iterations = hk_loop_iterations(sizes, loop, &why_unknown, &(HkList){0});
    if (!isnan(iterations))
        return iterations;
    const HkSweep *sweep = hk_layout_sweep(*layout = hk_layout_new(sizes, NULL, NULL), loop);
    return !sweep->trips && loop->depth == 1 ? MOST_TRIPS_BY_DATA : hk_sweep_iterations(sweep);
}

/* Branches on counters and sizes are left out, as the count of iterations allows for them. */
static json_t *describe_arms(const HkSizes *sizes, const HkLoop *loop)
{
    HkValues *values = &sizes->flow->values;
    json_t *arms = json_array();
    for (; loop->stmt; loop = loop->parent)
        for (const HkGuard *guard = loop->entry->guard; guard; guard = guard->outer) {
            if (guard->is_loop_bound || hk_value_is_countable(hk_sizes_bind(sizes, guard->condition, false)))
                continue;
            const HkValue *opposite = hk_value_not(values, guard->condition);
            bool holds = guard->condition->id < opposite->id;
            const char *text = hk_value_text(values, holds ? guard->condition : opposite);
            json_array_insert_new(arms, 0,
                                  json_pack("{so sb}", "condition", hk_json_text(text), "holds", holds));
        }
    return arms;
}

static json_t *describe_weighted(const HkSizes *sizes, const HkLoop *loop)
{
    json_t *lines = json_array();
    HK_EACH (const HkTaken, taken, sizes->options->taken)
        HK_EACH (const HkBlock, block, loop->blocks)
            if (block->condition && block->at.line == taken->line)
                hk_json_add(lines, json_integer(taken->line));
    return lines;
}

json_t *hk_describe_part(HkScope *scope, const HkKernel *kernel)
{
    HkSizes sizes = *hk_scope_sizes(scope, COMMON_DIMENSIONS);
    for (sizes.only_nest = kernel->loop; sizes.only_nest->depth > 1;)
        sizes.only_nest = sizes.only_nest->parent;
    g_autoptr(HkLayout) layout = NULL;
    double iterations =
        isnan(kernel->iterations) ? iterations_of(&sizes, kernel->loop, &layout) : kernel->iterations;
    return json_pack("{so so so}", "iterations", hk_json_number(round(iterations)), "arms",
                     describe_arms(&sizes, kernel->loop), "weighted_lines",
                     describe_weighted(&sizes, kernel->loop));
}

json_t *hk_describe_calls(const HkFlow *flow)
{
    json_t *calls = json_array();
    HK_EACH (const HkCall, call, flow->calls)
        if (call->callee->loops.count > 0 && hk_function_summary(call->callee)->computes)
            hk_json_add(calls, json_pack("{so si si}", "function", hk_json_text(call->callee->name), "line",
                                         call->line, "depth", call->depth));
    return calls;
}
