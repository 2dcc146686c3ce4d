/* The loops around a kernel, outermost first, with what the dependence analysis found of each. */
#include "roofline/describe.h"

#include <math.h>

static void describe_finding(json_t *entry, const char *key, const char *reason_key, HkFinding finding)
{
    hk_json_set(entry, key,
                finding.verdict == HK_UNPROVEN ? json_null() : json_boolean(finding.verdict == HK_YES));
    if (finding.reason && reason_key)
        hk_json_set_text(entry, reason_key, finding.reason);
}

static json_t *describe_reference(HkScope *scope, const HkAccess *access)
{
    return json_pack("{so si}", "reference", hk_json_text(hk_expr_text(scope->arena, access->source)), "line",
                     access->source->at.line);
}

static json_t *describe_dependence(HkScope *scope, const HkDependence *dependence)
{
    json_t *distances = json_array();
    for (int i = 0; i < dependence->distance_count; i++)
        hk_json_add(distances, hk_json_number(dependence->distances[i] == HK_UNKNOWN_DISTANCE
                                                  ? NAN
                                                  : (double)dependence->distances[i]));
    const char *kind = !dependence->first->is_store ? "anti" : dependence->then->is_store ? "output" : "flow";
    return json_pack("{ss so so so sb}", "kind", kind, "from", describe_reference(scope, dependence->first),
                     "to", describe_reference(scope, dependence->then), "distance", distances, "certain",
                     dependence->is_certain);
}

static json_t *describe_names(const HkList *arrays)
{
    json_t *names = json_array();
    HK_EACH (const HkArray, array, *arrays)
        hk_json_add(names, hk_json_text(array->name));
    return names;
}

static HkFinding vector_finding(HkScope *scope, const HkLoop *loop, const HkLoopFacts *facts)
{
    HK_EACH (const HkReduction, reduction, facts->reductions)
        if (reduction->is_real && facts->vectorises.verdict == HK_YES &&
            !hk_run_reorders_sums(scope->run, loop))
            return (HkFinding){HK_NO, hk_arena_printf(scope->arena,
                                                      "the reduction into %s must keep its order; "
                                                      "-ffast-math or `omp simd reduction` lifts that",
                                                      reduction->array->name)};
    return facts->vectorises;
}

static json_t *describe_loop(HkScope *scope, const HkLoop *loop)
{
    const HkLoopFacts *facts = hk_scope_facts(scope, loop);
    HkValues *values = &scope->sizes->flow->values;
    json_t *entry =
        json_pack("{so si}", "variable", hk_json_text(loop->variable), "line", loop->stmt->at.line);
    const HkValue *trips =
        loop->trips && !loop->may_leave_early ? hk_sizes_bind(scope->sizes, loop->trips, false) : nullptr;
    hk_json_set_number(entry, "trips", trips && trips->kind == HK_VALUE_INT ? (double)trips->integer : NAN);
    if (trips && loop->bounds.count == 1 && !loop->trips->scope)
        hk_json_set_text(entry, "trips_formula", hk_value_text(values, loop->bounds.items[0]));
    describe_finding(entry, "parallel", "reason", facts->parallel);
    describe_finding(entry, "parallel_with_clauses",
                     facts->with_clauses.verdict == facts->parallel.verdict ? nullptr : "clauses_reason",
                     facts->with_clauses);
    describe_finding(entry, "vectorises", "vector_reason",
                     loop->children.count == 0 ? vector_finding(scope, loop, facts)
                                               : (HkFinding){HK_NO, "it holds another loop"});
    json_t *dependences = hk_json_set(entry, "dependences", json_array()),
           *reductions = hk_json_set(entry, "reductions", json_array());
    HK_EACH (const HkDependence, dependence, facts->dependences)
        hk_json_add(dependences, describe_dependence(scope, dependence));
    HK_EACH (const HkReduction, reduction, facts->reductions)
        hk_json_add(reductions,
                    json_pack("{so ss}", "variable", hk_json_text(reduction->array->name), "operation",
                              reduction->op == HK_OP_MIN   ? "min"
                              : reduction->op == HK_OP_MAX ? "max"
                                                           : hk_op_info(reduction->op)->name));
    hk_json_set(entry, "private", describe_names(&facts->privates));
    hk_json_set(entry, "lastprivate", describe_names(&facts->last_values));
    json_t *unrolled = hk_json_set(entry, "unrolled", json_array());
    HK_EACH (const HkUnrolled, inner, loop->unrolled)
        hk_json_add(unrolled, json_pack("{si si}", "line", inner->stmt->at.line, "trips", (int)inner->trips));
    unsigned launch = loop->stmt->launch;
    if (launch)
        hk_json_set_text(entry, "over",
                         launch & HK_OVER_BLOCKS    ? "blocks"
                         : launch & HK_OVER_THREADS ? "the threads of a block"
                                                    : "the grid");
    if (loop->stmt->text)
        hk_json_set_text(entry, "directives", loop->stmt->text);
    return entry;
}

void hk_describe_loops(json_t *entry, HkScope *scope, const HkKernel *kernel)
{
    json_t *loops = hk_json_set(entry, "loops", json_array());
    for (const HkLoop *loop = kernel->loop; loop->stmt; loop = loop->parent)
        json_array_insert_new(loops, 0, describe_loop(scope, loop));
}
