/* One function at one size: its runs, and the model of the same call on the same data. */
#include "analyzer/totals.h"
#include "cli/bench.h"
#include "roofline/calls.h"
#include "roofline/describe.h"

#include <math.h>

/* Of the time that the model expects a call to take, before it is taken to hang. */
constexpr double PATIENCE = 100.0;
constexpr double LEAST_TIMEOUT_SECONDS = 10.0;
constexpr double CEILING_SLACK = 1.03;

typedef struct {
    const HkTiming *timing;
    HkInputs *inputs;
    HkArena *arena;
    HkOptions options; /* the user's, with the sizes that were chosen and the frequencies that were counted */
    HkList assumptions, warnings;
    const char *program, *why_uncounted;
    HkPlan plan;
} Trial;

static HkSizes model_sizes(const Trial *trial)
{
    return (HkSizes){trial->inputs->sizes.flow, &trial->options,
                     .unit_arena = trial->inputs->sizes.unit_arena};
}

static const char *why_partial(const Trial *trial, const HkList *kernels)
{
    const HkList *unseen = &trial->inputs->unseen;
    if (unseen->count > 0)
        return hk_arena_printf(trial->arena, "the work in %s is not counted, as no body is in reach",
                               hk_list_join(trial->arena, unseen, "and", 5));
    return trial->why_uncounted ? trial->why_uncounted : hk_call_why_partial(kernels);
}

/* An entry of "functions" for a call that took so long, whose kernels are added to a list. */
static json_t *describe(const Trial *trial, HkRun run, double seconds, json_t *described)
{
    const HkFunction *callee = trial->inputs->entry->callee;
    HkSizes sizes = model_sizes(trial);
    HkList kernels = {}, skipped = {};
    if (sizes.flow->body->children.count > 0)
        hk_find_all_kernels(&sizes, &kernels);
    else
        hk_find_kernels(&sizes, true, &kernels, &skipped);
    run.cflags = hk_compiler_flags(hk_harness_compiler(trial->timing->harness));
    g_autoptr(HkSolver) solver = hk_solver_new();
    g_autoptr(HkScope) scope = hk_scope_new(&run, &sizes, solver);
    json_t *entry = json_pack("{so so si s[]}", "file", hk_json_text(callee->at.file->path), "name",
                              hk_json_text(callee->name), "line", callee->at.line, "kernels");
    HK_EACH (const HkKernel, kernel, kernels) {
        json_t *added = hk_json_add(
            described, hk_describe_kernel(scope, kernel, &trial->timing->subject->unit->assumptions,
                                          trial->timing->request->has_graphs ? HK_WITH_GRAPH : HK_FULL));
        hk_json_set_text(hk_json_at(added, "conditions"), "compiler",
                         hk_compiler_name(hk_harness_compiler(trial->timing->harness)));
        json_array_append(hk_json_at(entry, "kernels"), hk_json_at(added, "id"));
    }
    HkTotals totals = hk_function_totals(&sizes);
    const char *reason = why_partial(trial, &kernels);
    bool is_counted = !trial->why_uncounted && trial->inputs->unseen.count == 0;
    HkTimedCall call = {run.machine, described, 1,      1, is_counted ? round(totals.flops) : NAN,
                        seconds,     !reason,   "bench"};
    hk_json_set_number(entry, "flops", call.flops);
    hk_json_set_number(entry, "written_flops", is_counted ? round(totals.written_flops) : NAN);
    hk_json_set_number(entry, "iterations", hk_call_sum(&call, nullptr));
    hk_json_set(entry, "bytes", hk_call_bytes(&call));
    hk_json_set_text(entry, "reason", reason ? reason : totals.why_unknown);
    hk_call_place(&call, entry);
    hk_json_set_number(hk_json_at(entry, "measured"), "seconds_per_call", seconds);
    return entry;
}

static HkPlan first_plan(const Trial *trial)
{
    const HkTiming *timing = trial->timing;
    const HkRun *run = &timing->request->run;
    json_auto_t *kernels = json_array(), *expected = describe(trial, *run, NAN, kernels);
    double seconds = hk_json_number_at(expected, "prediction.seconds"), flush_bytes = 0;
    for (int i = 0; run->is_cold && i < run->machine->level_count; i++)
        flush_bytes += 2 * run->machine->levels[i].size_bytes;
    return (HkPlan){.scheme = HK_PLAN_NONE,
                    .threads = 1,
                    .copies = 1,
                    .seconds = timing->seconds,
                    .flush_bytes = (int64_t)flush_bytes,
                    .longest_call_seconds = timing->timeout_seconds > 0
                                                ? timing->timeout_seconds
                                                : ceil(fmax(LEAST_TIMEOUT_SECONDS, PATIENCE * seconds))};
}

static void count_frequencies(Trial *trial)
{
    HkList pairs = {};
    HkPlan plan = trial->plan;
    plan.only_counts = true, plan.threads = plan.copies = 1, plan.flush_bytes = 0;
    plan.longest_call_seconds *= 3;
    const char *program = hk_harness_build_counting(trial->timing->harness, trial->inputs, &pairs, nullptr);
    json_auto_t *record = program ? hk_driver_run(program, trial->inputs, plan, nullptr) : nullptr;
    if (record)
        hk_record_counts(record, trial->inputs, &pairs, &trial->options);
    else
        trial->why_uncounted =
            "data decides its branches or its trips, and the counting build did not run to its end";
    if (record && hk_record_transfers(record, &pairs) > 1)
        hk_list_add(trial->arena, &trial->warnings,
                    hk_arena_printf(trial->arena,
                                    "on these inputs a call does input or output %.0f times, and that is in "
                                    "its time; choose others with --set and --fill",
                                    hk_record_transfers(record, &pairs)));
    if (record)
        hk_list_add(
            trial->arena, &trial->assumptions,
            "branches and trips are as a counting build found them on these inputs; --fill changes those");
}

/* Copies disturb one another least at the odd moment, so their time is the median. */
static double time_of(const json_t *record, const HkPlan *plan)
{
    json_auto_t *seconds = hk_record_seconds(record);
    return hk_json_number_at(seconds, plan->copies > 1 ? "median" : "best");
}

/* On 1, 2, 4 and so on threads or copies, below those of the main run, and then that. */
static json_t *scale(const Trial *trial, const json_t *whole, GError **error)
{
    HkRun run = trial->timing->request->run;
    int *varied = run.threads > 1 ? &run.threads : &run.ranks, most = *varied;
    json_auto_t *steps = json_array();
    for (*varied = 1; json_array_size(steps) == 0 || *varied < 2 * most; *varied *= 2) {
        HkPlan plan = trial->plan;
        *varied = MIN(*varied, most);
        plan.threads = run.threads, plan.copies = run.ranks;
        json_auto_t *record = *varied < most ? hk_driver_run(trial->program, trial->inputs, plan, error)
                                             : json_incref((json_t *)whole);
        if (!record)
            return nullptr;
        double seconds = time_of(record, &trial->plan);
        json_auto_t *kernels = json_array(), *model = describe(trial, run, seconds, kernels);
        json_t *step =
            hk_json_add(steps, json_pack("{si si so sO?}", "threads", run.threads, "ranks", run.ranks,
                                         "seconds", hk_json_number(seconds), "predicted_seconds",
                                         hk_json_at(model, "prediction.seconds")));
        hk_json_set(step, "gflops",
                    hk_describe_figure(run.ranks * hk_json_number_at(model, "measured.gflops")));
        hk_json_set(step, "efficiency",
                    hk_describe_figure(hk_json_number_at(json_array_get(steps, 0), "seconds") / seconds /
                                       run.threads));
    }
    return json_incref(steps);
}

static json_t *describe_conditions(const Trial *trial)
{
    const HkRun *run = &trial->timing->request->run;
    HkCompiler *compiler = hk_harness_compiler(trial->timing->harness);
    json_t *set = json_object(), *chosen = json_array();
    HK_EACH (const HkSetting, setting, trial->options.settings)
        hk_json_set_number(set, setting->name, setting->value);
    HK_EACH (const HkSetting, setting, trial->inputs->chosen)
        hk_json_add(chosen, hk_json_text(setting->name));
    return json_pack("{so so si si so so sb}", "set", set, "chosen", chosen, "threads", run->threads, "ranks",
                     run->ranks, "compiler", hk_json_text(hk_compiler_name(compiler)), "cflags",
                     hk_json_text(hk_compiler_flags(compiler)), "cold", run->is_cold);
}

static void warn(Trial *trial, const json_t *record, const json_t *entry)
{
    const HkMachine *machine = trial->timing->request->run.machine;
    int spoilt = (int)hk_json_number_at(record, "spoilt");
    if (spoilt != HK_PLAN_NONE)
        hk_list_add(
            trial->arena, &trial->warnings,
            hk_arena_printf(trial->arena,
                            "%s gets infinite, NaN or subnormal values from all the data that was tried, "
                            "which may change the time; choose the inputs with --set and --fill",
                            ((const HkInput *)trial->inputs->all.items[spoilt])->name));
    if (trial->inputs->has_idle_loops)
        hk_list_add(trial->arena, &trial->warnings, "some of its loops make no trips at these sizes");
    if (machine->note || !hk_machine_is_host(machine))
        hk_list_add(trial->arena, &trial->warnings,
                    hk_arena_printf(trial->arena,
                                    "the time is this host's, and the ceilings are %s's; run `habakkuk "
                                    "machine` once, and leave --machine out",
                                    machine->name));
    else if (hk_json_number_at(entry, "measured.share_of_ceiling") > CEILING_SLACK)
        hk_list_add(trial->arena, &trial->warnings,
                    "it beats its ceiling: the compiler has dropped or rearranged work, or the machine was "
                    "busy when it was measured");
}

/* Where the data is filled again or flushed between calls, only the calls' share of the time is theirs. */
static void add_energy(const Trial *trial, const json_t *record, json_t *entry)
{
    json_t *measured = hk_json_at(entry, "measured");
    double all = 1e-6 * hk_json_number_at(record, "microjoules"),
           watts = all > 0 ? 1e9 * all / hk_json_number_at(record, "nanoseconds") : NAN;
    double joules = (trial->plan.flush_bytes || hk_inputs_steer_next_call(trial->inputs) || isnan(watts)
                         ? watts * hk_json_number_at(entry, "seconds.median")
                         : all / hk_json_number_at(record, "calls")) /
                    trial->plan.copies;
    hk_json_set(measured, "watts", hk_describe_figure(watts));
    hk_json_set(measured, "joules_per_call", hk_describe_figure(joules));
    hk_json_set(measured, "flops_per_joule", hk_describe_figure(hk_json_number_at(entry, "flops") / joules));
}

static void finish(Trial *trial, const json_t *record, json_t *entry)
{

    hk_json_set(entry, "seconds", hk_record_seconds(record));
    add_energy(trial, record, entry);
    hk_json_set(entry, "conditions", describe_conditions(trial));
    hk_json_set(entry, "inputs", hk_record_inputs(record, trial->inputs));
    warn(trial, record, entry);
    hk_json_set(entry, "assumptions", hk_describe_texts(&trial->assumptions));
    hk_json_set(entry, "warnings", hk_describe_texts(&trial->warnings));
}

static Trial new_trial(const HkTiming *timing, HkInputs *inputs)
{
    Trial trial = {timing, inputs, inputs->arena,
                   .options.assumes_no_alias = timing->request->options.assumes_no_alias};
    HK_EACH (const HkSetting, setting, inputs->sizes.options->settings)
        if (setting->is_used)
            hk_list_add(trial.arena, &trial.options.settings, setting);
    HK_EACH (const HkSetting, setting, inputs->chosen)
        hk_list_add(trial.arena, &trial.options.settings, setting);
    if (inputs->entry->assumption)
        hk_list_add(trial.arena, &trial.assumptions, inputs->entry->assumption);
    if (inputs->idle.count > 0)
        hk_list_add(trial.arena, &trial.assumptions,
                    hk_arena_printf(trial.arena, "%s, these calls do nothing: %s",
                                    !inputs->entry->callee->is_fortran && timing->subject->others &&
                                            *timing->subject->others
                                        ? "unless a further file defines them"
                                        : "for want of what is not in reach",
                                    hk_list_join(trial.arena, &inputs->idle, "and", 8)));
    trial.plan = first_plan(&trial);
    return trial;
}

bool hk_timing_add(const HkTiming *timing, HkInputs *inputs, json_t *result, GError **error)
{
    const HkRun *run = &timing->request->run;
    if (run->threads > 1 && !inputs->has_directives && inputs->entry->counters.count == 0)
        return hk_inputs_fail(
            inputs->entry, error,
            "it has no OpenMP directive for --threads to act on; run copies side by side with --ranks");
    Trial trial = new_trial(timing, inputs);
    trial.plan.threads = run->threads, trial.plan.copies = run->ranks;
    json_auto_t *kernels = json_array(),
                *record = (trial.program = hk_harness_build(timing->harness, inputs, error))
                              ? hk_driver_run(trial.program, inputs, trial.plan, error)
                              : nullptr;
    if (!record)
        return false;
    trial.plan.scheme = (int)hk_json_number_at(record, "scheme");
    if (hk_inputs_need_counting(inputs))
        count_frequencies(&trial);
    json_auto_t *entry = describe(&trial, *run, time_of(record, &trial.plan), kernels);
    json_t *scaling = run->threads * run->ranks > 1 ? scale(&trial, record, error) : json_null();
    if (!scaling)
        return false;
    hk_json_set(entry, "scaling", scaling);
    finish(&trial, record, entry);
    json_array_append(hk_json_at(result, "functions"), entry);
    json_array_extend(hk_json_at(result, "kernels"), kernels);
    return true;
}
