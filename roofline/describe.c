/* A kernel's entry: its counts, its rates, and what they rest on. */
#include "roofline/describe.h"

#include "roofline/advice/advice.h"
#include "roofline/compiled/compiled.h"
#include "roofline/gpu.h"

#include <math.h>

json_t *hk_describe_texts(const HkList *texts)
{
    json_t *array = json_array();
    HK_EACH (const char, text, *texts)
        hk_json_add(array, hk_json_text(text));
    return array;
}

json_t *hk_describe_figure(double figure)
{
    double scale = figure > 0 && isfinite(figure) ? pow(10, 5 - floor(log10(figure))) : 1;
    return hk_json_number(round(figure * scale) / scale);
}

int hk_describe_line(const HkKernel *kernel, const HkNode *node)
{
    return node->at.file == kernel->at.file ? node->at.line : kernel->at.line;
}

json_t *hk_describe_machine(const HkRun *run)
{
    const HkMachine *machine = run->machine;
    json_t *entry = json_pack("{ss sO? sf si ss?}", "name", machine->name, "description",
                              json_object_get(machine->json, "description"), "clock_ghz", machine->clock_ghz,
                              "cores", machine->cores, "note", machine->note);
    int threads = hk_run_threads(run), ranks = hk_run_ranks(run);
    json_t *peaks = hk_json_set(entry, "peak_gflops", json_object()),
           *levels = hk_json_set(entry, "memory", json_array());
    char key[16];
    g_snprintf(key, sizeof key, "%d", threads);
    for (int single = 0; single < 2; single++)
        hk_json_set(hk_json_set(peaks, single ? "fp32" : "fp64", json_object()), key,
                    hk_describe_figure(hk_machine_peak_gflops(machine, single, threads * ranks) / ranks));
    for (const HkLevel *level = machine->levels; level < machine->levels + machine->level_count; level++) {
        json_t *own = hk_json_add(levels, json_pack("{ss}", "name", level->name));
        hk_json_set_number(own, "size_bytes", level->size_bytes ? level->size_bytes : NAN);
        hk_json_set(hk_json_set(own, "gbps", json_object()), key,
                    hk_describe_figure(hk_level_gbps(level, level->gbps, threads * ranks) / ranks));
    }
    g_autofree char *checksum = hk_machine_checksum(machine);
    hk_json_set_text(entry, "checksum", checksum);
    return entry;
}

static void describe_counts(json_t *entry, const HkCounts *counts)
{
    json_t *written = hk_json_set(entry, "written", json_object()),
           *ops = hk_json_set(entry, "ops", json_object());
    json_t *others = hk_json_set(entry, "other_ops", json_object());
    for (int work = 0; work < HK_WORK_NONE; work++) {
        if (work < HK_FLOP_KINDS)
            hk_json_set(written, hk_work_name(work), hk_describe_figure(counts->written[work]));
        if (work < HK_FLOP_KINDS || (counts->ops[work] > 0 && work != HK_WORK_LOAD && work != HK_WORK_STORE))
            hk_json_set(work < HK_FLOP_KINDS ? ops : others, hk_work_name(work),
                        hk_describe_figure(counts->ops[work]));
    }
    hk_json_set(entry, "flops", hk_describe_figure(counts->flops));
    hk_json_set(entry, "loads", hk_describe_figure(counts->loads));
    hk_json_set(entry, "stores", hk_describe_figure(counts->stores));
}

json_t *hk_describe_rate(const HkKernel *kernel, double seconds)
{
    json_t *rate = json_object();
    hk_json_set(rate, "seconds_per_iteration", hk_describe_figure(seconds));
    hk_json_set(rate, "gflops",
                hk_describe_figure(kernel->counts.flops > 0 ? kernel->counts.flops / seconds * 1e-9 : 0));
    return rate;
}

void hk_describe_bandwidth(json_t *rate, const HkMachine *machine, const HkTraffic *traffic, double seconds)
{
    int level = machine->level_count - 1;
    while (level > 0 && traffic->expected[level].loaded + traffic->expected[level].written < 0.005)
        level--;
    hk_json_set(rate, "gbps",
                hk_describe_figure((traffic->expected[level].loaded + traffic->expected[level].written) /
                                   seconds * 1e-9));
    hk_json_set_text(rate, "gbps_level", machine->levels[level].name);
}

static void describe_ceiling(json_t *entry, HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic,
                             const HkCeiling *ceiling)
{
    const HkMachine *machine = scope->run->machine;
    json_t *own = hk_json_set(entry, "ceiling", hk_describe_rate(kernel, ceiling->seconds));
    hk_describe_bound(own, scope, kernel, ceiling);
    hk_describe_bandwidth(own, machine, traffic, ceiling->seconds);
    double peak = hk_machine_peak_gflops(machine, kernel->counts.single_flops > 0, ceiling->threads);
    hk_json_set(own, "roof",
                kernel->counts.flops > 0 ? hk_describe_rate(kernel, kernel->counts.flops / peak * 1e-9)
                                         : json_null());
    hk_json_set(own, "core", hk_describe_rate(kernel, ceiling->core_seconds));
    json_t *widths = hk_json_set(own, "in_core", json_array()),
           *levels = hk_json_set(own, "by_level", json_object());
    for (int width = 0; width < machine->width_count && ceiling->widths[width].dag; width++) {
        double cycles = ceiling->widths[width].cycles;
        json_t *rate = hk_json_add(
            widths, hk_describe_rate(kernel, cycles / machine->clock_ghz * 1e-9 / ceiling->threads));
        hk_json_set_number(rate, "vector_bits", machine->width_bits[width]);
        hk_json_set(rate, "cycles", hk_describe_figure(cycles));
    }
    for (int level = 1; level < machine->level_count; level++)
        if (ceiling->level_seconds[level] > 0)
            hk_json_set(levels, machine->levels[level].name,
                        hk_describe_rate(kernel, ceiling->level_seconds[level]));
    double serial = hk_json_number_at(entry, "cycles.serial");
    hk_json_set(entry, "serial_estimate",
                hk_describe_rate(kernel, serial / machine->clock_ghz * 1e-9 / ceiling->threads));
}

/* Describes the compiler's code on the way, if that is asked for. */
static HkPrediction predict(json_t *entry, HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic,
                            const HkCeiling *ceiling)
{
    if (!scope->run->listing)
        return hk_prediction_of(scope, kernel, traffic, ceiling, nullptr);
    HkCompiled compiled = hk_compiled_of(scope, kernel, traffic);
    hk_describe_compiled(entry, scope, kernel, &compiled, ceiling->threads);
    return hk_prediction_of(scope, kernel, traffic, ceiling, compiled.reason ? nullptr : &compiled);
}

static void describe_prediction(json_t *entry, HkScope *scope, const HkKernel *kernel,
                                const HkTraffic *traffic, const HkCeiling *ceiling)
{
    const HkMachine *machine = scope->run->machine;
    HkPrediction prediction = predict(entry, scope, kernel, traffic, ceiling);
    json_t *own = hk_json_set(entry, "prediction", hk_describe_rate(kernel, prediction.seconds));
    hk_describe_bandwidth(own, machine, traffic, prediction.seconds);
    hk_json_set(own, "seconds_per_call", hk_describe_figure(prediction.seconds * kernel->iterations));
    hk_json_set_number(own, "vector_bits", prediction.vector_bits);
    json_t *cycles =
        hk_json_set(own, "cycles", json_pack("{so}", "core", hk_describe_figure(prediction.core_cycles)));
    for (int level = 0; level < machine->level_count; level++)
        hk_json_set(cycles, machine->levels[level].name, hk_describe_figure(prediction.level_cycles[level]));
    if (traffic->is_indirect)
        hk_json_set(own, "worst", hk_describe_rate(kernel, prediction.worst_seconds));
    json_t *scaling = hk_json_set(own, "seconds_by_threads", json_array());
    HK_EACH (const double, seconds, prediction.scaling)
        hk_json_add(scaling, hk_describe_figure(*seconds));
    hk_json_set_number(own, "memory_saturates_at",
                       prediction.saturating_cores ? (double)prediction.saturating_cores : NAN);
}

static void describe_conditions(json_t *entry, const HkScope *scope)
{
    const HkRun *run = scope->run;
    json_t *set = json_object(), *taken = json_object();
    HK_EACH (const HkSetting, setting, scope->sizes->options->settings)
        hk_json_set_number(set, setting->name, setting->value);
    HK_EACH (const HkTaken, branch, scope->sizes->options->taken)
        hk_json_set_number(taken, hk_arena_printf(scope->arena, "%d", branch->line), branch->fraction);
    hk_json_set(entry, "conditions",
                json_pack("{so si si so so si sb sb sb sb}", "set", set, "threads", run->threads, "ranks",
                          run->ranks, "cflags", hk_json_text(run->cflags), "taken", taken, "unroll",
                          run->unroll, "fma", run->fuses, "cold", run->is_cold, "streaming_stores",
                          run->has_streaming_stores, "assume_no_alias",
                          scope->sizes->options->assumes_no_alias));
}

static void assume_trips(HkArena *arena, const HkSweep *sweep, HkList *assumptions)
{
    int line = sweep->loop->stmt->at.line;
    if (!sweep->trips || sweep->loop->trips->from & HK_FROM_DATA)
        hk_list_add(arena, assumptions,
                    hk_arena_printf(arena, "the loop at line %d runs %.0f times", line,
                                    (double)hk_sweep_trips(sweep, &(HkPoint){.trace = 0}) * sweep->threads));
    else if (sweep->loop->may_leave_early)
        hk_list_add(arena, assumptions,
                    hk_arena_printf(arena, "the loop at line %d runs to its bound", line));
}

static void assume_sizes(json_t *entry, HkScope *scope, const HkKernel *kernel, HkList *assumptions)
{
    HkList texts = {};
    bool fits_rows = false;
    json_t *unset = hk_json_set(entry, "unset", json_array()),
           *assumed = hk_json_set(entry, "assumed", json_object());
    HK_EACH (const HkValue, size, kernel->unset) {
        const HkAssumed *own = hk_scope_assumed(scope, kernel, size);
        const char *name = hk_value_name(size);
        bool is_fitted = own && own->is_row_length;
        fits_rows |= is_fitted;
        if (!is_fitted || !g_str_has_prefix(name, "size("))
            hk_json_add(unset, hk_json_text(name));
        if (own)
            hk_json_set_number(assumed, name, own->value);
        if (own && !is_fitted)
            hk_list_add(scope->arena, &texts, hk_arena_printf(scope->arena, "%s = %.0f", name, own->value));
    }
    if (fits_rows)
        hk_list_add(scope->arena, assumptions, "rows whose length is not set are as long as the loops reach");
    if (texts.count > 0)
        hk_list_add(scope->arena, assumptions,
                    hk_arena_printf(scope->arena, "%s, for the traffic and the rates",
                                    hk_list_join(scope->arena, &texts, "and", 12)));
    for (const HkSweep *sweep = kernel->loop->stmt
                                    ? hk_layout_sweep(hk_scope_layout(scope, kernel, nullptr), kernel->loop)
                                    : nullptr;
         sweep && sweep->parent; sweep = sweep->parent)
        assume_trips(scope->arena, sweep, assumptions);
}

static void describe_assumptions(json_t *entry, HkScope *scope, const HkKernel *kernel,
                                 const HkTraffic *traffic, const HkCeiling *ceiling,
                                 const HkList *unit_assumptions)
{
    const HkRun *run = scope->run;
    HkArena *arena = scope->arena;
    HkList all = {};
    assume_sizes(entry, scope, kernel, &all);
    for (int own = 0; own < 2; own++)
        HK_EACH (const char, text, own ? kernel->assumptions : *unit_assumptions)
            hk_list_add(arena, &all, text);
    if (run->machine->gpu.multiprocessors)
        hk_describe_gpu_assumptions(scope, kernel, &all);
    else if (kernel->loop->function->is_gpu_kernel)
        hk_list_add(
            arena, &all,
            "its threads are the iterations of loops on this CPU; name a GPU with --machine, such as h100");
    if (kernel->branch_lines.count > 0)
        hk_list_add(arena, &all,
                    "each branch takes its costlier arm: the figures hold if every point takes this path");
    if (!kernel->loop->stmt && traffic->arrays.count > 0)
        hk_list_add(arena, &all,
                    "it is called in a loop over a grid larger than the caches, and neighbouring points "
                    "share what they read");
    if (traffic->is_indirect)
        hk_list_add(arena, &all,
                    "indirect subscripts run through their arrays in order, which is the best case");
    bool writes = false, has_pointer = false;
    HK_EACH (const HkArrayTraffic, array, traffic->arrays)
        writes |= array->is_written, has_pointer |= !array->array->is_distinct && !array->array->is_restrict;
    if (writes && has_pointer && traffic->arrays.count > 1)
        hk_list_add(arena, &all, "no aliasing: arrays reached through different pointers do not overlap");
    if (hk_json_at(entry, "compiled") && kernel->branch_lines.count > 0)
        hk_list_add(arena, &all, "the core foresees which way each branch goes");
    if (hk_run_threads(run) * hk_run_ranks(run) < run->threads * run->ranks)
        hk_list_add(arena, &all,
                    hk_arena_printf(arena, "only %d cores are used: the machine file describes no more",
                                    run->machine->cores));
    if (ceiling->threads < hk_run_threads(run))
        hk_list_add(arena, &all, "it runs on one thread: no loop of the nest is parallel");
    hk_json_set(entry, "assumptions", hk_describe_texts(&all));
    hk_json_set(entry, "warnings", hk_describe_texts(&traffic->warnings));
}

/* Only for ranking: a deeper nest is the likelier to matter. */
static double nominal_iterations(const HkScope *scope, const HkKernel *kernel)
{
    bool is_point_of_grid = !kernel->loop->stmt && kernel->loop->function->callers.count == 0 &&
                            kernel->counts.loads + kernel->counts.stores > 0;
    if (!isnan(kernel->iterations))
        return is_point_of_grid ? HK_NOMINAL_TRIPS * HK_NOMINAL_TRIPS : kernel->iterations;
    double iterations = 1;
    for (const HkLoop *loop = kernel->loop; loop->stmt; loop = loop->parent) {
        const HkValue *trips = loop->trips ? hk_sizes_bind(scope->sizes, loop->trips, false) : nullptr;
        iterations *= trips && trips->kind == HK_VALUE_INT ? (double)trips->integer : HK_NOMINAL_TRIPS;
    }
    return iterations;
}

static json_t *describe_briefly(json_t *entry, HkScope *scope, const HkKernel *kernel,
                                const HkTraffic *traffic, const HkCeiling *ceiling)
{
    const HkMachine *machine = scope->run->machine;
    const HkTransfer *memory = &traffic->expected[machine->level_count - 1];
    hk_json_set(entry, "flops", hk_describe_figure(kernel->counts.flops));
    hk_json_set(entry, "traffic",
                json_pack("{so}", "memory", hk_describe_bytes(memory->loaded + memory->written)));
    if (machine->gpu.multiprocessors) {
        hk_describe_gpu_rates(entry, scope, kernel, traffic);
        return entry;
    }
    double seconds = predict(entry, scope, kernel, traffic, ceiling).seconds;
    json_t *best = hk_json_set(entry, "ceiling", hk_describe_rate(kernel, ceiling->seconds)),
           *expected = hk_json_set(entry, "prediction", hk_describe_rate(kernel, seconds));
    hk_describe_bound(best, scope, kernel, ceiling);
    hk_describe_bandwidth(best, machine, traffic, ceiling->seconds);
    hk_describe_bandwidth(expected, machine, traffic, seconds);
    hk_json_set(expected, "seconds_per_call", hk_describe_figure(seconds * kernel->iterations));
    return entry;
}

json_t *hk_describe_kernel(HkScope *scope, const HkKernel *kernel, const HkList *unit_assumptions,
                           HkDetail detail)
{
    const char *function = kernel->loop->function->name, *path = kernel->at.file->path;
    json_t *entry = json_object();
    hk_json_set_text(entry, "id", hk_arena_printf(scope->arena, "%s:%s:%d", path, function, kernel->ordinal));
    hk_json_set_text(entry, "file", path);
    hk_json_set_text(entry, "function", function);
    hk_json_set_number(entry, "line", kernel->at.line);
    hk_json_set_number(entry, "iterations", kernel->iterations);
    if (kernel->why_uncounted)
        hk_json_set_text(entry, "iterations_unknown", kernel->why_uncounted);
    hk_json_set_text(entry, "precision",
                     kernel->counts.single_flops == 0                     ? "fp64"
                     : kernel->counts.single_flops < kernel->counts.flops ? "mixed"
                                                                          : "fp32");
    hk_json_set(entry, "guessed", json_boolean(kernel->loop->guesses.count > 0));
    HkTraffic traffic = hk_traffic_of(scope, kernel);
    bool is_on_gpu = scope->run->machine->gpu.multiprocessors > 0;
    if (is_on_gpu)
        hk_gpu_traffic(scope, kernel, &traffic);
    HkCeiling ceiling = is_on_gpu ? (HkCeiling){.threads = 1} : hk_ceiling_of(scope, kernel, &traffic);
    hk_json_set(entry, "nominal_iterations", hk_json_number(nominal_iterations(scope, kernel)));
    if (detail == HK_BRIEF)
        return describe_briefly(entry, scope, kernel, &traffic, &ceiling);
    hk_json_set(entry, "in_call", hk_describe_part(scope, kernel));
    describe_counts(entry, &kernel->counts);
    hk_describe_traffic(entry, scope, kernel, &traffic);
    if (kernel->loop->function->is_gpu_kernel || is_on_gpu)
        hk_describe_gpu(entry, scope, kernel, &traffic);
    hk_describe_core(entry, scope, kernel);
    hk_describe_loops(entry, scope, kernel);
    if (is_on_gpu) {
        hk_describe_gpu_rates(entry, scope, kernel, &traffic);
        if (scope->run->listing)
            hk_describe_compiled(entry, scope, kernel, &(HkCompiled){scope->run->listing->fault}, 1);
    } else {
        describe_ceiling(entry, scope, kernel, &traffic, &ceiling);
        describe_prediction(entry, scope, kernel, &traffic, &ceiling);
    }
    hk_json_set(entry, "measured", json_null());
    describe_conditions(entry, scope);
    describe_assumptions(entry, scope, kernel, &traffic, &ceiling, unit_assumptions);
    hk_json_set(entry, "advice",
                scope->run->wants_advice && !is_on_gpu
                    ? hk_advise(scope, kernel, &traffic, &ceiling, hk_json_at(entry, "compiled"))
                    : json_array());
    if (detail == HK_WITH_GRAPH)
        hk_describe_graph(entry, scope, kernel);
    return entry;
}
