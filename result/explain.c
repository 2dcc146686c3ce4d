/* Why a loop costs more: the likelier causes first, as the first reason gives a finding its line. */
#include "result/explain.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *path, *one, *several;
} Kind;

static const Kind costly[] = {{"other_ops.pow", "call to pow", "calls to pow"},
                              {"other_ops.libm", "call into libm", "calls into libm"},
                              {"other_ops.trig", "trigonometric call", "trigonometric calls"},
                              {"other_ops.exp", "exponential", "exponentials"},
                              {"other_ops.log", "logarithm", "logarithms"},
                              {"ops.sqrt", "square root", "square roots"},
                              {"ops.div", "divide", "divides"},
                              {"other_ops.integer_div", "integer divide", "integer divides"},
                              {0}};
static const Kind cheap[] = {{"other_ops.convert", "conversion", "conversions"},
                             {"other_ops.round", "rounding", "roundings"},
                             {"other_ops.compare", "comparison", "comparisons"},
                             {"other_ops.minmax", "min or max", "mins or maxes"},
                             {"ops.mul", "multiply", "multiplies"},
                             {"ops.add", "add", "adds"},
                             {"other_ops.sign", "sign transfer", "sign transfers"},
                             {"other_ops.abs", "absolute value", "absolute values"},
                             {"other_ops.neg", "negation", "negations"},
                             {"other_ops.select", "select", "selects"},
                             {"other_ops.integer", "integer operation", "integer operations"},
                             {"stores", "store", "stores"},
                             {"loads", "load", "loads"},
                             {0}};

typedef struct {
    const HkLoopNest *nest;
    const HkEdits *edits;
    const GPtrArray *origins;
    json_t *finding;
    double scale; /* old iterations for a new one */
    char *effect; /* on the ports; said once */
} Case;

HkPlace hk_nest_place(const HkLoopNest *nest, int line)
{
    return (HkPlace){nest->routine->name, nest->routine->file, line ? line : hk_nest_line(nest)};
}

char *hk_cost_words(const char *key, double more)
{
    if (strcmp(key, "core") == 0 || strcmp(key, "compiled") == 0)
        return g_strdup_printf("%.4g more cycle%s", more, more == 1 ? "" : "s");
    return g_strdup_printf("%+.4g B from %s", more, key);
}

double hk_costly_operations(const HkLoopNest *nest)
{
    double count = 0;
    for (const Kind *kind = costly; kind->path; kind++)
        count += json_number_value(hk_json_at(nest->entry, kind->path));
    return count;
}

static double size_of(const HkLoopNest *nest)
{
    return hk_json_number_at(nest->entry, "flops") + hk_json_number_at(nest->entry, "loads") +
           hk_json_number_at(nest->entry, "stores");
}

/* More iterations that each do less are a loop rolled up; more that do as much are more work. */
static double scale_between(const HkLoopNest *old, const HkLoopNest *new)
{
    double ratio = old->iterations / new->iterations;
    if (!isfinite(ratio) || ratio == 0)
        return 1;
    return ratio >= 1                           ? (size_of(new) > 1.3 * size_of(old) ? round(ratio) : 1)
           : size_of(new) < 0.75 * size_of(old) ? 1 / round(1 / ratio)
                                                : 1;
}

static double gain_in(const Case *study, const char *path)
{
    double gain = json_number_value(hk_json_at(study->nest->entry, path));
    HK_EACH_OF (const HkLoopNest, origin, study->origins)
        gain -= study->scale * json_number_value(hk_json_at(origin->entry, path));
    return gain;
}

/* A divide also passes through a port, but the divider is the busier. */
static char *port_effect(const Case *study)
{
    const char *port, *busiest = "";
    const json_t *cycles;
    double most = 0;
    json_object_foreach (hk_json_at(study->nest->entry, "port_pressure"), port, cycles)
        if (json_number_value(cycles) > most)
            most = json_number_value(cycles), busiest = port;
    g_autofree char *path = g_strconcat("port_pressure.", busiest, nullptr),
                    *more = hk_cost_words("core", gain_in(study, path));
    if (gain_in(study, "cycles.ports") < 0.005 || gain_in(study, path) < 0.005)
        return g_strdup("");
    return strcmp(busiest, "libm") == 0
               ? g_strdup_printf(", %s in libm", more)
               : g_strdup_printf(", %s on %s %s", more, strstr(busiest, "divider") ? "the" : "port", busiest);
}

static void explain_operations(Case *study, const Kind *kinds)
{
    for (const Kind *kind = kinds; kind->path; kind++) {
        double gain = gain_in(study, kind->path);
        const char *dot = strchr(kind->path, '.');
        if (gain < 0.005)
            continue;
        int line = hk_edits_line_of(study->edits, dot ? dot + 1 : kind->one);
        bool is_cause = kinds == cheap || !strstr(study->effect, " on port ");
        hk_finding_explain(study->finding, hk_nest_place(study->nest, line), is_cause ? study->effect : "",
                           "%+.3g %s", gain, gain == 1 ? kind->one : kind->several);
        if (is_cause)
            study->effect[0] = '\0';
    }
}

/* The line of a value that is carried, and preferably one that was edited. */
static int recurrence_line(const Case *study)
{
    const json_t *nodes = hk_json_at(study->nest->entry, "dag.nodes");
    HK_JSON_EACH (carry, hk_json_at(study->nest->entry, "dag.carries")) {
        const json_t *from = json_array_get(nodes, (size_t)json_integer_value(hk_json_at(carry, "from")));
        int line = (int)json_integer_value(hk_json_at(from, "line"));
        if (hk_edits_touch(study->edits, line))
            return line;
    }
    return hk_edits_line_of(study->edits, "");
}

static void explain_recurrence(const Case *study)
{
    double cycles = hk_json_number_at(study->nest->entry, "cycles.recurrence"),
           gain = gain_in(study, "cycles.recurrence");
    if (!(gain > 0.005 && cycles > hk_json_number_at(study->nest->entry, "cycles.ports")))
        return;
    g_autofree char *effect =
        g_strdup_printf(": each iteration waits %.3g cycles, up from %.3g", cycles, cycles - gain);
    hk_finding_explain(study->finding, hk_nest_place(study->nest, recurrence_line(study)), effect,
                       "a %s recurrence", gain < cycles ? "longer" : "new");
}

static bool has_loop(const json_t *loops, const json_t *loop)
{
    HK_JSON_EACH (other, loops)
        if (strcmp(hk_json_text_at(other, "trips_formula"), hk_json_text_at(loop, "trips_formula")) == 0 &&
            strcmp(hk_json_text_at(other, "variable"), hk_json_text_at(loop, "variable")) == 0)
            return true;
    return false;
}

/* Of the outermost loop that is new, or has another bound; or 0. */
static int lengthened_line(const json_t *loops, const json_t *old_loops)
{
    HK_JSON_EACH (loop, loops)
        if (!has_loop(old_loops, loop))
            return (int)json_integer_value(hk_json_at(loop, "line"));
    return 0;
}

static void explain_iterations(const Case *study, const HkLoopNest *old)
{
    double times = study->nest->iterations * study->scale / old->iterations;
    int line = lengthened_line(hk_json_at(study->nest->entry, "loops"), hk_json_at(old->entry, "loops"));
    const char *caveat = hk_json_at(study->nest->entry, "iterations") ? "" : ", at the sizes assumed";
    if (old->iterations == 0)
        hk_finding_explain(study->finding, hk_nest_place(study->nest, line), caveat,
                           "a loop that did not run now does");
    else if (times > 1.005)
        hk_finding_explain(study->finding, hk_nest_place(study->nest, line), caveat,
                           "%.4g times the iterations", times);
}

static const json_t *variable_from_inside(const HkLoopNest *nest, size_t outward)
{
    const json_t *loops = hk_json_at(nest->entry, "loops");
    return hk_json_at(json_array_get(loops, json_array_size(loops) - 1 - outward), "variable");
}

static void explain_order(const Case *study, const HkLoopNest *old)
{
    const json_t *inner = variable_from_inside(study->nest, 0), *was = variable_from_inside(old, 0);
    for (size_t outward = 1; variable_from_inside(study->nest, outward); outward++)
        if (json_equal(variable_from_inside(study->nest, outward), was) && gain_in(study, "traffic.L2") > 0)
            hk_finding_explain(study->finding, hk_nest_place(study->nest, 0), "",
                               "the loop over %s is now inside that over %s",
                               inner ? json_string_value(inner) : "data", json_string_value(was));
}

static void explain_compiled(const Case *study, const HkLoopNest *old)
{
    double gain = gain_in(study, "compiled.cycles");
    g_autofree char *more = hk_cost_words("compiled", gain);
    if (gain > 0.005 && hk_json_at(old->entry, "compiled.cycles"))
        hk_finding_explain(study->finding, hk_nest_place(study->nest, 0), "", "%s in the compiled loop",
                           more);
}

/* The flag that a loop runs under, if its branch is that simple. To be freed. */
static char *branch_words(const HkLoopNest *nest)
{
    const json_t *arm = json_array_get(nest->arms, json_array_size(nest->arms) - 1);
    const char *condition = hk_json_text_at(arm, "condition");
    if (!g_str_has_prefix(condition, "0==") || strpbrk(condition, "?(."))
        return g_strdup(arm ? ", behind a branch" : "");
    return g_strconcat(json_is_true(hk_json_at(arm, "holds")) ? ", unless " : ", if ",
                       condition + strlen("0=="), nullptr);
}

static void explain_new(const HkLoopNest *nest, json_t *finding)
{
    g_autofree char *branch = branch_words(nest),
                    *effect =
                        g_strdup_printf(": %.4g cycle%s and %.4g B from memory an iteration%s", nest->cycles,
                                        nest->cycles == 1 ? "" : "s", hk_nest_cost(nest, "memory"), branch);
    if (nest->kin)
        hk_finding_explain(finding, hk_nest_place(nest, 0), effect, "another pass like that of line %d",
                           hk_nest_line(nest->kin->item.partner));
    else
        hk_finding_explain(finding, hk_nest_place(nest, 0), effect, "a new loop");
}

void hk_explain_costs(const HkLoopNest *nest, const HkEdits *edits, const GPtrArray *origins, json_t *finding)
{
    const HkLoopNest *old = nest->item.partner;
    if (!old) {
        explain_new(nest, finding);
        return;
    }
    size_t said = json_array_size(hk_json_at(finding, "reasons"));
    Case study = {nest, edits, origins, finding, scale_between(old, nest)};
    g_autofree char *effect = study.effect = port_effect(&study);
    explain_operations(&study, costly);
    explain_recurrence(&study);
    explain_iterations(&study, old);
    explain_order(&study, old);
    hk_explain_streams(nest, origins, study.scale, false, finding);
    explain_operations(&study, cheap);
    if (json_array_size(hk_json_at(finding, "reasons")) == said)
        hk_explain_streams(nest, origins, study.scale, true, finding);
    explain_compiled(&study, old);
}
