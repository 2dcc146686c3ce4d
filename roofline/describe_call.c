/* What one call of a function is made of, so that its kernels can be added up with no size given. */
#include "analyzer/summary.h"
#include "analyzer/totals.h"
#include "roofline/describe.h"

#include <math.h>

/* Traffic takes a size to be larger in a shallower nest. A sum over kernels needs one value for them all. */
enum { COMMON_DIMENSIONS = 2, MOST_TRIPS_BY_DATA = 5000 };

static double at_least_once(const HkSweep *sweep)
{
    double iterations = 1;
    for (; sweep->parent; sweep = sweep->parent)
        iterations *= fmax((double)hk_sweep_trips(sweep, &(HkPoint){.trace = 0}), 1);
    return iterations;
}

static double iterations_of(const HkSizes *sizes, const HkLoop *loop, HkLayout **layout)
{
    const char *why_unknown;
    double iterations = hk_loop_iterations(sizes, loop, &why_unknown, &(HkList){});
    if (iterations > 0) /* a size that is only assumed must not rule a loop out */
        return iterations;
    const HkSweep *sweep = hk_layout_sweep(*layout = hk_layout_new(sizes, nullptr, nullptr), loop);
    iterations = !sweep->trips && loop->depth == 1 ? MOST_TRIPS_BY_DATA : hk_sweep_iterations(sweep);
    return iterations >= 1 ? iterations : at_least_once(sweep);
}

/* Branches on counters and on sizes that are given are left out, as the count of iterations allows for them.
 */
static json_t *describe_arms(const HkSizes *given, const HkSizes *sizes, const HkLoop *loop)
{
    HkValues *values = &sizes->flow->values;
    json_t *arms = json_array();
    for (; loop->stmt; loop = loop->parent)
        for (const HkGuard *guard = loop->entry->guard; guard; guard = guard->outer) {
            if (guard->is_loop_bound ||
                hk_value_is_countable(
                    hk_sizes_bind(guard->condition->scope ? sizes : given, guard->condition, false)))
                continue;
            const HkValue *opposite = hk_value_not(values, guard->condition);
            bool holds = guard->condition->id < opposite->id;
            const char *text = hk_value_text(values, holds ? guard->condition : opposite);
            json_array_insert_new(arms, 0,
                                  json_pack("{si so sb}", "branch", MIN(guard->condition->id, opposite->id),
                                            "condition", hk_json_text(text), "holds", holds));
        }
    return arms;
}

/* Scalar, since the vector code that is predicted for a loop changes when it is unrolled by hand. */
static double cycles_of(const HkRun *run, const HkKernel *kernel)
{
    HkBuild build = hk_run_build(run);
    build.is_optimised = true;
    build.is_fast_math = run->is_fast_math;
    double recurrence = 0;
    HK_EACH (const HkDag, dag, kernel->dags)
        recurrence += dag->share * hk_core_recurrence(&build, dag, nullptr, nullptr).cycles;
    return fmax(hk_core_pressure(&build, &kernel->dags).ports, recurrence);
}

json_t *hk_describe_part(HkScope *scope, const HkKernel *kernel)
{
    HkSizes sizes = *hk_scope_sizes(scope, COMMON_DIMENSIONS);
    for (sizes.only_nest = kernel->loop; sizes.only_nest->depth > 1;)
        sizes.only_nest = sizes.only_nest->parent;
    g_autoptr(HkLayout) layout = nullptr;
    double iterations =
        isnan(kernel->iterations) ? iterations_of(&sizes, kernel->loop, &layout) : kernel->iterations;
    return json_pack("{so so so}", "cycles", hk_describe_figure(cycles_of(scope->run, kernel)), "iterations",
                     hk_json_number(round(iterations)), "arms",
                     describe_arms(scope->sizes, &sizes, kernel->loop));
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
