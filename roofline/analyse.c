#include "roofline/analyse.h"

#include "analyzer/program.h"
#include "analyzer/summary.h"
#include "analyzer/totals.h"
#include "roofline/describe.h"
#include "support/headers.h"

#include <math.h>

typedef struct {
    const HkRequest *request;
    const HkUnit *unit;
    json_t *result;
    HkSolver *solver;
} Analysis;

json_t *hk_analysis_new(const HkRequest *request)
{
    return hk_result_new(hk_describe_machine(&request->run));
}

static bool spans_line(const HkKernel *kernel, int line)
{
    int last = kernel->loop->stmt ? kernel->at.line : kernel->loop->function->last_line;
    for (const HkLoop *loop = kernel->loop; loop->stmt; loop = loop->parent)
        if (loop->stmt->at.line == line)
            return true;
    HK_EACH (const HkBlock, block, kernel->loop->blocks)
        HK_EACH (const HkAccess, access, block->accesses)
            if (access->source->at.file == kernel->at.file &&
                access->source->at.line <= kernel->loop->function->last_line)
                last = MAX(last, access->source->at.line);
    return kernel->at.line <= line && line <= last;
}

static json_t *add_entry(const Analysis *analysis, const char *list, HkPosition at, const char *name_key,
                         const HkFunction *function)
{
    return hk_json_add(json_object_get(analysis->result, list),
                       json_pack("{so so si}", "file", hk_json_text(at.file->path), name_key,
                                 hk_json_text(function->name), "line", at.line));
}

static void add_skipped(const Analysis *analysis, const HkFunction *function, HkSkipped skipped)
{
    if (analysis->request->line && analysis->request->line != skipped.at.line)
        return;
    json_t *entry = add_entry(analysis, "skipped", skipped.at, "function", function);
    hk_json_set(entry, "numeric", json_boolean(skipped.is_numeric));
    hk_json_set_text(entry, "reason", skipped.reason);
}

static json_t *add_totals(const Analysis *analysis, const HkFunction *function, HkTotals totals)
{
    json_t *entry = add_entry(analysis, "functions", function->at, "name", function);
    hk_json_set_number(entry, "flops", round(totals.flops));
    hk_json_set_number(entry, "written_flops", round(totals.written_flops));
    if (totals.why_unknown)
        hk_json_set_text(entry, "reason", totals.why_unknown);
    hk_json_set(entry, "assumptions", hk_describe_texts(&totals.assumptions));
    const HkSetting *swept = analysis->request->swept;
    if (swept)
        hk_json_set(entry, "conditions",
                    json_pack("{s{so}}", "set", swept->name, hk_json_number(swept->value)));
    return entry;
}

static void add_damaged(const Analysis *analysis, const HkFunction *function)
{
    const char *reason =
        function->why_unread
            ? function->why_unread
            : hk_arena_printf(analysis->unit->arena, "its function cannot be trusted after the error at %s",
                              function->damage);
    HK_EACH (const HkStmt, loop, function->loops)
        add_skipped(analysis, function, (HkSkipped){loop->at, !loop->lacks_arithmetic, reason});
    if (function->last_line != G_MAXINT)
        add_totals(analysis, function, (HkTotals){NAN, NAN, reason, {0}});
}

/* Following every callee costs as much as the whole program, so it is not done for each function of a tree.
 */
static json_t *add_function_totals(const Analysis *analysis, const HkSizes *sizes)
{
    const HkFunction *function = sizes->flow->function;
    if (sizes->flow->lacks_work && analysis->request->is_tree)
        return add_totals(
            analysis, function,
            (HkTotals){
                NAN, NAN, "it calls functions with loops; name it with --function to add them up", {0}});
    g_autoptr(HkFlow) whole = sizes->flow->lacks_work ? hk_flow_new(function, true) : nullptr;
    HkSizes all = *sizes;
    all.flow = whole ? whole : sizes->flow;
    return add_totals(analysis, function, hk_function_totals(&all));
}

static void add_function(const Analysis *analysis, const HkSizes *sizes, bool lists_skipped)
{
    const HkRequest *request = analysis->request;
    HkList kernels = {}, skipped = {};
    hk_find_kernels(sizes, request->functions != nullptr, &kernels, &skipped);
    g_autoptr(HkScope) scope = hk_scope_new(&request->run, sizes, analysis->solver);
    HK_EACH (const HkKernel, kernel, kernels)
        if (!request->line || spans_line(kernel, request->line))
            hk_json_add(json_object_get(analysis->result, "kernels"),
                        hk_describe_kernel(scope, kernel, &analysis->unit->assumptions,
                                           request->is_brief     ? HK_BRIEF
                                           : request->has_graphs ? HK_WITH_GRAPH
                                                                 : HK_FULL));
    HK_EACH (const HkSkipped, loop, skipped)
        if (lists_skipped)
            add_skipped(analysis, sizes->flow->function, *loop);
    if (!request->is_brief)
        hk_json_set(add_function_totals(analysis, sizes), "calls", hk_describe_calls(sizes->flow));
}

bool hk_request_picks(const HkRequest *request, const HkFunction *function)
{
    bool is_named = !request->functions;
    for (const char *const *name = request->functions; name && *name; name++)
        is_named |= hk_function_is_called(function, *name);
    return function->is_reported && is_named && (!request->only || request->only == function) &&
           (!request->line || (function->at.line <= request->line && request->line <= function->last_line));
}

/* A file with GPU kernels of its own is not modelled as if its other loops were offloaded, unless they are
 * named. */
static bool has_host_code(const HkRequest *request, const HkUnit *unit)
{
    bool has_kernels = false;
    HK_EACH (const HkFunction, function, unit->functions)
        has_kernels |= function->is_gpu_kernel;
    return has_kernels && request->run.machine->gpu.multiprocessors && !request->functions && !request->line;
}

/* A function's own sizes come last, and so override the others. */
const HkOptions *hk_request_options(const HkRequest *request, const HkFunction *function, HkArena *arena)
{
    if (json_array_size(request->own_sizes) == 0)
        return &request->options;
    HkOptions *options = hk_arena_copy(arena, &request->options, sizeof *options);
    const char *name;
    const json_t *value;
    options->settings = (HkList){};
    HK_EACH (const HkSetting, setting, request->options.settings)
        hk_list_add(arena, &options->settings, setting);
    HK_JSON_EACH (own, request->own_sizes)
        if (hk_function_is_called(function, hk_json_text_at(own, "function")) &&
            hk_path_ends_in(function->at.file->path, hk_json_text_at(own, "file")))
            json_object_foreach (hk_json_at(own, "set"), name, value)
                hk_list_add(arena, &options->settings,
                            HK_MAKE(arena, HkSetting, name, json_number_value(value)));
    return options;
}

static int by_position(const void *first, const void *second)
{
    const HkFunction *a = first, *b = second;
    return a->at.file == b->at.file ? a->at.line - b->at.line : g_strcmp0(a->at.file->path, b->at.file->path);
}

void hk_analyse_unit(const HkRequest *request, const HkUnit *unit, json_t *result)
{
    g_autoptr(HkSolver) solver = hk_solver_new();
    g_autoptr(HkProgram) program = hk_program_new(unit, &request->options);
    Analysis analysis = {request, unit, result, solver};
    HkList picked = {};
    HK_EACH (const HkFunction, function, unit->functions)
        if (hk_request_picks(request, function))
            hk_list_add(unit->arena, &picked, function);
    hk_list_sort(&picked, by_position);
    bool skips_host = has_host_code(request, unit);
    HK_EACH (const HkFunction, function, picked) {
        if (skips_host && !function->is_gpu_kernel && !function->why_unread) {
            HK_EACH (const HkStmt, loop, function->loops)
                add_skipped(
                    &analysis, function,
                    (HkSkipped){loop->at, false, "it is outside the GPU's kernels; see it with --function"});
            continue;
        }
        if (function->damage || function->why_unread) {
            add_damaged(&analysis, function);
            continue;
        }
        if (request->is_brief && function->loops.count == 0 && hk_function_summary(function)->has_loops)
            continue;
        for (int step = 0; step < MAX(request->sweep_count, 1); step++) {
            if (request->swept)
                request->swept->value = request->sweep[step];

            HkSizes sizes = hk_program_sizes(program, function);
            sizes.options = hk_request_options(request, function, unit->arena);
            add_function(&analysis, &sizes, step == 0);
        }
        hk_program_release(program, function);
    }
}
