#include "roofline/regions.h"

#include "analyzer/program.h"
#include "roofline/calls.h"
#include "roofline/describe.h"
#include "roofline/passes.h"

#include <math.h>

static const double most_excess = 8;

typedef struct {
    const HkRequest *request;
    const HkUnit *unit;
    json_t *region, *kernels;
    HkArena *arena;
    HkPassWork *work;
    int threads;    /* that enter the region */
    bool is_shared; /* they share its loops out; else each runs them whole */
    int cores;      /* that a rank uses for it */
    double passes;  /* at the sizes of `work`, that a thread makes in one call */
} Join;

static bool is_shared_out(const HkLoop *loop)
{
    return hk_loop_has_directive(loop, "omp") &&
           (hk_loop_has_directive(loop, " for") || hk_loop_has_directive(loop, " do") ||
            hk_loop_has_directive(loop, "loop") || hk_loop_has_directive(loop, "workshare"));
}

/* Whether it holds a loop that is shared out among a team that was started outside. */
static bool shares_work(const HkLoop *loop)
{
    bool shares = is_shared_out(loop) && !hk_loop_has_directive(loop, "parallel");
    HK_EACH (const HkLoop, child, loop->children)
        shares |= shares_work(child);
    return shares;
}

/* Threads that each run the whole region share the node as ranks do. */
static HkRun run_for(const Join *join, const HkKernel *kernel)
{
    HkRun run = join->request->run;
    bool is_directed = false;
    for (const HkLoop *loop = kernel->loop; loop; loop = loop->parent)
        is_directed |= is_shared_out(loop);
    if (join->threads > 1 && !join->is_shared)
        run.ranks *= join->threads, run.threads = 1;
    else if (run.threads == 1 && is_directed)
        run.threads = join->is_shared ? join->threads : (int)fmax(hk_json_number_at(join->region, "team"), 1);
    return run;
}

/* Where the trips depend on data, the model assumes some. They are made to give the real iterations, so that
 * the data fits the same caches. */
static void fit_extent(const Join *join, HkSolver *solver)
{
    HkPassWork *work = join->work;
    const HkKernel *kernel = work->kernels.items[0];
    int dimensions = hk_unset_dimensions(&work->sizes, kernel->loop);
    double excess = 1, extent = pow(work->iterations, 1.0 / MAX(dimensions, 1));
    for (int round = 0; round < 3; round++) {
        extent /= pow(excess, 1.0 / MAX(dimensions, 1));
        work->sizes.extent = CLAMP(rint(extent), 2, 1e12);
        g_autoptr(HkScope) scope = hk_scope_new(&join->request->run, &work->sizes, solver);
        excess =
            fmax(hk_traffic_of(scope, kernel).iterations * hk_run_threads(scope->run), 1) / work->iterations;
    }
    if (excess > most_excess || excess < 1 / most_excess)
        work->why_unsized = "the trips of its loops depend on data, so the size of that is not known";
}

static void describe_kernels(Join *join)
{
    g_autoptr(HkSolver) solver = hk_solver_new();
    HkRun runs[2];
    HkScope *scopes[2] = {};
    if (!isnan(join->work->iterations) && join->work->kernels.count == 1)
        fit_extent(join, solver);
    HK_EACH (const HkKernel, kernel, join->work->kernels) {
        HkRun run = run_for(join, kernel);
        int kind = run.threads > 1;
        if (!scopes[kind])
            runs[kind] = run, scopes[kind] = hk_scope_new(&runs[kind], &join->work->sizes, solver);
        json_t *entry = hk_json_add(join->kernels,
                                    hk_describe_kernel(scopes[kind], kernel, &join->unit->assumptions,
                                                       join->request->has_graphs ? HK_WITH_GRAPH : HK_FULL));
        json_object_set(entry, "region", hk_json_at(join->region, "name"));
        join->cores = MAX(join->cores, run.threads);
    }
    for (int kind = 0; kind < 2; kind++)
        g_clear_pointer(&scopes[kind], hk_scope_free);
}

static HkTimedCall call_of(const Join *join)
{
    return (HkTimedCall){join->request->run.machine,
                         join->kernels,
                         join->passes,
                         join->is_shared ? 1 : join->threads,
                         NAN,
                         hk_json_number_at(join->region, "seconds.mean"),
                         .from = "region"};
}

static const char *why_no_traffic(const Join *join)
{
    if (join->work->totals.why_unknown && (isnan(join->work->iterations) || join->work->kernels.count == 0))
        return join->work->totals.why_unknown;
    const char *why_partial = hk_call_why_partial(&join->work->kernels);
    return why_partial ? why_partial : join->work->why_unsized;
}

static void list_unseen(HkArena *arena, const HkLoop *loop, HkList *names)
{
    HK_EACH (const HkFunction, callee, loop->unseen)
        if (hk_function_may_compute(callee))
            hk_list_add_text(arena, names, callee->name);
    HK_EACH (const HkLoop, child, loop->children)
        list_unseen(arena, child, names);
}

static void describe_basis(const Join *join, json_t *source)
{
    HkList texts = join->work->assumptions, unseen = {};
    json_t *ids = hk_json_set(source, "kernels", json_array()),
           *sizes = hk_json_set(source, "fitted", json_object());
    bool has_branches = join->work->skips_loops && isnan(join->work->iterations);
    HK_EACH (const HkSetting, setting, join->work->fitted)
        hk_json_set_number(sizes, setting->name, setting->value);
    HK_EACH (const char, text, join->work->totals.assumptions)
        if (!g_str_has_prefix(text, "the work in ")) /* "unseen" has those that matter */
            hk_list_add_text(join->arena, &texts, text);
    HK_JSON_EACH (kernel, join->kernels) {
        json_array_append(ids, hk_json_at(kernel, "id"));
        has_branches |= json_array_size(hk_json_at(kernel, "branch_lines")) > 0;
    }
    double mean = hk_json_number_at(join->region, "iterations") / hk_json_number_at(join->region, "entries");
    if (hk_json_number_at(join->region, "most_iterations") > 1.5 * mean)
        hk_list_add(join->arena, &texts, "its calls differ in size, and are all taken to be of the mean");
    list_unseen(join->arena, join->work->sizes.flow->body, &unseen);
    hk_json_set(source, "has_branches", json_boolean(has_branches));
    hk_json_set(source, "unseen", hk_describe_texts(&unseen));
    hk_json_set(source, "unset", hk_describe_texts(&join->work->unset));
    hk_json_set(source, "assumptions", hk_describe_texts(&texts));
}

/* Statements between the loops count too, where the source gives the trips of all. */
static json_t *describe_source(const Join *join, const HkMarked *marked, HkTimedCall *call)
{
    const char *why_not = why_no_traffic(join);
    double flops =
        isnan(join->work->iterations) ? join->work->totals.flops * join->passes : hk_call_sum(call, "flops");
    json_t *source =
        json_pack("{so si}", "file", hk_json_text(marked->at.file->path), "line", marked->at.line);
    describe_basis(join, source);
    if (flops == 0 && json_array_size(hk_json_at(source, "unseen")) > 0)
        flops = NAN, why_not = "its work is in callees whose bodies are not in reach; name their source";
    flops = flops == 0 && join->work->kernels.count == 0 ? NAN : flops;
    call->flops = round(flops * call->copies * 1e3) / 1e3, call->is_whole = !why_not;
    hk_json_set_number(source, "flops", call->flops);
    hk_json_set(source, "bytes", hk_call_bytes(call));
    if (why_not && g_str_has_suffix(why_not, "depends on data"))
        why_not =
            hk_arena_printf(join->arena, "%s; give it a region of its own, and pass how often", why_not);
    hk_json_set_text(join->region, "reason", why_not);
    return source;
}

static void place(const Join *join, const HkMarked *marked)
{
    HkTimedCall call = call_of(join);
    hk_json_set(join->region, "source", describe_source(join, marked, &call));
    hk_json_set_number(join->region, "cores", join->cores);
    hk_call_place(&call, join->region);
}

/* Threads that share a loop each pass its whole formula, or else each its own part. */
static void count_passes(Join *join, const HkSizes *sizes, const HkMarked *marked)
{
    double entries = hk_json_number_at(join->region, "entries"),
           passed = hk_json_number_at(join->region, "iterations") / entries;
    bool has_formula = hk_pass_has_formula(sizes);
    join->is_shared = join->threads > 1 && shares_work(sizes->flow->body);
    passed *= join->is_shared && (!has_formula || marked->counts_itself) ? join->threads : 1;
    join->work = hk_pass_work(sizes, passed, has_formula);
    join->passes = join->work->scale * entries / join->threads / hk_json_number_at(join->region, "calls");
}

void hk_region_join(const HkRequest *request, const HkUnit *unit, const HkMarked *marked, json_t *region,
                    json_t *result)
{
    g_autoptr(HkFlow) flow = marked->iterations ? hk_flow_of_region(marked) : nullptr;
    if (!flow || flow->problem) {
        hk_json_set_text(region, "reason",
                         flow ? flow->problem : "it does not end in the block that it begins in");
        return;
    }
    g_autoptr(HkProgram) program = hk_program_new(unit, &request->options);
    json_auto_t *kernels = json_array();
    HkSizes sizes = hk_program_sizes(program, marked->function);
    sizes.flow = flow;
    int threads = (int)hk_json_number_at(region, "threads");
    Join join = {request, unit, region, kernels, flow->arena, .threads = threads, .cores = threads};
    count_passes(&join, &sizes, marked);
    describe_kernels(&join);
    place(&join, marked);
    json_array_extend(hk_json_at(result, "kernels"), kernels);
}
