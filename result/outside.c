/* Work outside a function's own kernels: in callees with loops, and between the loops of a nest. */
#include "result/doubts.h"

#include <math.h>

/* A smaller total is of the statements around loops that only move data. */
enum { FEWEST_TELLING_FLOPS = 100 };

typedef struct {
    int count, depth;
    int line; /* of the last of the deepest */
} Calls;

static Calls calls_to(const HkRoutine *routine, const json_t *name)
{
    Calls calls = {};
    HK_JSON_EACH (call, hk_json_at(routine->totals, "calls"))
        if (json_equal(hk_json_at(call, "function"), name)) {
            int depth = (int)json_integer_value(hk_json_at(call, "depth"));
            calls.count++;
            if (depth >= calls.depth)
                calls.depth = depth, calls.line = (int)json_integer_value(hk_json_at(call, "line"));
        }
    return calls;
}

/* What a callee costs depends on its arguments, so only the exact totals that sizes give can fail a caller.
 */
static void weigh_calls(const HkRoutine *routine, double tolerance, json_t *finding)
{
    const HkRoutine *old = routine->item.partner;
    double before = hk_json_number_at(old->totals, "flops"),
           after = hk_json_number_at(routine->totals, "flops");
    HK_JSON_EACH (call, hk_json_at(old->totals, "calls") ? hk_json_at(routine->totals, "calls") : nullptr) {
        const json_t *name = hk_json_at(call, "function");
        Calls was = calls_to(old, name), now = calls_to(routine, name);
        bool is_deeper = was.count > 0 && now.depth > was.depth;
        if ((now.count <= was.count && !is_deeper) ||
            now.line != json_integer_value(hk_json_at(call, "line")))
            continue;
        HkPlace place = {routine->name, routine->file, now.line};
        g_autofree char *what = g_strdup_printf(is_deeper ? "%s(), which has loops, is called in more loops"
                                                          : "one more call to %s(), which has loops,",
                                                json_string_value(name)),
                        *effect = g_strdup_printf(": %.0f FLOPs in all, up from %.0f", after, before);
        if (after > MAX(before * (1 + tolerance), FEWEST_TELLING_FLOPS)) {
            hk_finding_explain(finding, place, effect, "%s", what);
            hk_finding_raise(finding, HK_SLOWER);
        } else if (isnan(before + after) && is_deeper) {
            hk_finding_doubt(finding, place, what,
                             "give the sizes with --set, and --function, to add up its work");
        } else if (isnan(before + after)) {
            hk_finding_say(finding, "%s at line %d is not added up", what, now.line);
        }
    }
}

static double kernel_flops(const HkRoutine *routine)
{
    double flops = 0;
    HK_EACH_OF (const HkLoopNest, nest, routine->nests)
        flops += hk_json_number_at(nest->listed, "flops") * hk_json_number_at(nest->listed, "iterations");
    return flops;
}

static bool has_own_work_alone(const HkRoutine *routine)
{
    return routine->nests->len > 0 && hk_json_at(routine->totals, "calls") &&
           json_array_size(hk_json_at(routine->totals, "calls")) + json_array_size(routine->skipped) == 0;
}

static void weigh_statements(const HkRoutine *routine, double tolerance, json_t *finding)
{
    const HkRoutine *old = routine->item.partner;
    double before = hk_json_number_at(old->totals, "flops"),
           after = hk_json_number_at(routine->totals, "flops");
    if (!has_own_work_alone(old) || !has_own_work_alone(routine) ||
        kernel_flops(routine) != kernel_flops(old) ||
        !(after > before * (1 + tolerance) + FEWEST_TELLING_FLOPS))
        return;
    hk_finding_explain(finding, (HkPlace){routine->name, routine->file, routine->line}, "",
                       "%.0f FLOPs in all, up from %.0f, by work outside the innermost loops of the function",
                       after, before);
    hk_finding_raise(finding, HK_SLOWER);
}

void hk_weigh_outside(const HkRoutine *routine, double tolerance, json_t *finding)
{
    weigh_calls(routine, tolerance, finding);
    weigh_statements(routine, tolerance, finding);
}
