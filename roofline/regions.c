#include "roofline/regions.h"

#include "analyzer/program.h"
#include "analyzer/totals.h"
#include "result/measured.h"
#include "roofline/describe.h"
#include "roofline/passes.h"

#include <math.h>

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

static void describe_kernels(Join *join)
{
    g_autoptr(HkSolver) solver = hk_solver_new();
    HkRun runs[2];
    HkScope *scopes[2] = {0};
    HK_EACH (HkKernel, kernel, join->work->kernels) {
        HkRun run = run_for(join, kernel);
        int kind = run.threads > 1;
        if (!scopes[kind])
            runs[kind] = run, scopes[kind] = hk_scope_new(&runs[kind], &join->work->sizes, solver);
        if (!isnan(join->work->iterations))
            kernel->iterations = join->work->iterations, kernel->why_uncounted = NULL;
        json_t *entry = hk_json_add(join->kernels,
                                    hk_describe_kernel(scopes[kind], kernel, &join->unit->assumptions,
                                                       join->request->has_graphs ? HK_WITH_GRAPH : HK_FULL));
        json_object_set(entry, "region", hk_json_at(join->region, "name"));
        join->cores = MAX(join->cores, run.threads);
    }
    for (int kind = 0; kind < 2; kind++)
        g_clear_pointer(&scopes[kind], hk_scope_free);
}

/* Over the kernels, for one thread's part in a call. */
static double sum_over(const Join *join, const char *path)
{
    double sum = json_array_size(join->kernels) > 0 ? 0 : NAN;
    HK_JSON_EACH (kernel, join->kernels)
        sum += hk_json_number_at(kernel, "iterations") == 0
                   ? 0
                   : hk_json_number_at(kernel, path) * hk_json_number_at(kernel, "iterations");
    return sum * join->passes;
}

static int copies_of(const Join *join)
{
    return join->is_shared ? 1 : join->threads;
}

static const char *why_no_traffic(const Join *join)
{
    HK_EACH (const HkSkipped, loop, join->work->skipped)
        if (loop->is_numeric)
            return hk_arena_printf(join->arena, "the loop at %s:%d is not analysed, as %s",
                                   loop->at.file->path, loop->at.line, loop->reason);
    HK_EACH (const HkKernel, kernel, join->work->kernels)
        if (kernel->why_uncounted)
            return kernel->why_uncounted;
    return join->work->kernels.count == 0 ? "it holds no loop whose source is in reach"
                                          : join->work->why_unsized;
}

/* Output, clocks and messages take time, but are not taken to hide arithmetic. */
static void list_unseen(HkArena *arena, const HkLoop *loop, HkList *names)
{
    HK_EACH (const HkFunction, callee, loop->unseen)
        if (!callee->is_defined && !callee->never_returns &&
            g_ascii_strncasecmp(callee->name, "mpi_", 4) != 0 && !g_str_has_prefix(callee->name, "omp_") &&
            (!callee->is_library || g_regex_match_simple("^(cblas|LAPACKE|fftw.?|gsl)_", callee->name, 0, 0)))
            hk_list_add_text(arena, names, callee->name);
    HK_EACH (const HkLoop, child, loop->children)
        list_unseen(arena, child, names);
}

static void describe_basis(const Join *join, json_t *source, const HkTotals *totals)
{
    HkList texts = join->work->assumptions, unseen = {0};
    json_t *ids = hk_json_set(source, "kernels", json_array()),
           *sizes = hk_json_set(source, "fitted", json_object());
    bool has_branches = false;
    HK_EACH (const HkSetting, setting, join->work->fitted)
        hk_json_set_number(sizes, setting->name, setting->value);
    HK_EACH (const char, text, totals->assumptions)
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
static json_t *describe_source(const Join *join, const HkMarked *marked)
{
    HkTotals totals = hk_function_totals(&join->work->sizes);
    const char *why_not = why_no_traffic(join);
    double flops = isnan(join->work->iterations) ? totals.flops * join->passes : sum_over(join, "flops");
    json_t *source =
        json_pack("{so si}", "file", hk_json_text(marked->at.file->path), "line", marked->at.line);
    describe_basis(join, source, &totals);
    if (flops == 0 && json_array_size(hk_json_at(source, "unseen")) > 0)
        flops = NAN, why_not = "its work is in callees whose bodies are not in reach; name their source";
    hk_json_set_number(source, "flops", round(flops * copies_of(join) * 1e3) / 1e3);
    json_t *bytes = hk_json_set(source, "bytes", json_object());
    const HkMachine *machine = join->request->run.machine;
    for (const HkLevel *level = machine->levels; level < machine->levels + machine->level_count; level++)
        hk_json_set_number(
            bytes, level->name,
            why_not ? NAN
                    : round(copies_of(join) *
                            sum_over(join, hk_arena_printf(join->arena, "traffic.%s", level->name))));
    hk_json_set_text(join->region, "reason",
                     isnan(flops) && totals.why_unknown ? totals.why_unknown : why_not);
    return source;
}

/* The loops run one after another, and the one that must take longest names the bound. */
static json_t *describe_ceiling(const Join *join, double flops)
{
    double seconds = sum_over(join, "ceiling.seconds_per_iteration"), longest = -1;
    const char *bound = NULL;
    HK_JSON_EACH (kernel, join->kernels) {
        double own = hk_json_number_at(kernel, "ceiling.seconds_per_iteration") *
                     hk_json_number_at(kernel, "iterations");
        if (own > longest)
            longest = own, bound = hk_json_text_at(kernel, "ceiling.bound");
    }
    return hk_json_at(join->region, "reason") || !(seconds > 0)
               ? json_null()
               : json_pack("{so so ss}", "seconds", hk_describe_figure(seconds), "gflops",
                           hk_describe_figure(flops / seconds * 1e-9), "bound", bound);
}

/* The bandwidth is that of the furthest level to which more than a trickle goes. */
static json_t *describe_measured(const Join *join, const json_t *source)
{
    const HkMachine *machine = join->request->run.machine;
    const json_t *all = hk_json_at(source, "bytes");
    const HkLevel *level = &machine->levels[machine->level_count - 1];
    while (level > machine->levels &&
           !(hk_json_number_at(all, level->name) > 2e-4 * hk_json_number_at(all, machine->levels[0].name)))
        level--;
    double seconds = hk_json_number_at(join->region, "seconds.mean"),
           flops = hk_json_number_at(source, "flops"), bytes = hk_json_number_at(all, level->name);
    return json_pack(
        "{so so ss? so so ss? ss?}", "gflops", hk_describe_figure(flops / seconds * 1e-9), "gbps",
        hk_describe_figure(bytes / seconds * 1e-9), "gbps_level", isnan(bytes) ? NULL : level->name,
        "intensity", hk_describe_figure(flops / bytes), "share_of_ceiling",
        hk_describe_figure(hk_json_number_at(join->region, "ceiling.seconds") / seconds), "flops_from",
        isnan(flops) ? NULL : "source", "bytes_from", isnan(bytes) ? NULL : "source");
}

static void place(const Join *join, const HkMarked *marked)
{
    json_t *region = join->region, *source = hk_json_set(region, "source", describe_source(join, marked)),
           *lone = json_array_size(join->kernels) == 1 ? json_array_get(join->kernels, 0) : NULL;
    double expected = sum_over(join, "prediction.seconds_per_iteration"),
           flops = hk_json_number_at(source, "flops");
    hk_json_set_number(region, "cores", join->cores);
    bool has_ceiling = !json_is_null(hk_json_set(region, "ceiling", describe_ceiling(join, flops)));
    hk_json_set(region, "prediction",
                has_ceiling ? json_pack("{so so}", "seconds", hk_describe_figure(expected), "gflops",
                                        hk_describe_figure(flops / expected * 1e-9))
                            : json_null());
    hk_json_set(region, "measured", describe_measured(join, source));
    if (lone && has_ceiling)
        hk_measured_set(lone,
                        hk_json_number_at(region, "seconds.mean") / join->passes /
                            hk_json_number_at(lone, "iterations"),
                        "region");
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
    g_autoptr(HkFlow) flow = marked->iterations ? hk_flow_of_region(marked) : NULL;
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
