#include "roofline/launches.h"

#include "roofline/describe.h"
#include "roofline/gpu.h"

#include <math.h>
#include <string.h>

static double extent(const json_t *launch, const char *key, int axis)
{
    return json_number_value(json_array_get(hk_json_at(launch, key), (size_t)axis));
}

/* Without spaces, and from after the last "::" outside any brackets. */
static char *plain_name(const char *name, bool keeps_template)
{
    GString *plain = g_string_new(nullptr);
    for (int depth = 0; *name; name++) {
        depth += *name == '<';
        if (depth == 0 && *name == ':')
            g_string_truncate(plain, 0);
        else if (*name != ' ' && (keeps_template || depth == 0))
            g_string_append_c(plain, *name);
        depth -= *name == '>';
    }
    return g_string_free(plain, FALSE);
}

/* The one kernel with that name and number of parameters. Template arguments must agree, as far as the
 * source's name for an instance gives them. */
static const HkFunction *function_of(const HkUnit *unit, const json_t *launch)
{
    const HkFunction *found = nullptr;
    size_t arguments = json_array_size(hk_json_at(launch, "arguments"));
    int count = 0;
    HK_EACH (const HkFunction, function, unit->functions) {
        if (!function->is_gpu_kernel || (arguments > 0 && arguments != (size_t)function->parameters.count))
            continue;
        g_autofree char *own = plain_name(function->name, true),
                        *launched =
                            plain_name(hk_json_text_at(launch, "function"), strchr(own, '<') != nullptr);
        if (strcmp(own, launched) == 0)
            found = function, count++;
    }
    return count == 1 ? found : nullptr;
}

/* What the user has set comes first. */
static void set(HkArena *arena, HkRequest *request, const char *name, double value)
{
    HK_EACH (const HkSetting, setting, request->options.settings)
        if (strcmp(setting->name, name) == 0)
            return;
    hk_list_add(arena, &request->options.settings, HK_MAKE(arena, HkSetting, name, value, false));
}

static HkRequest request_for(HkArena *arena, const HkRequest *shared, const HkFunction *function,
                             const json_t *launch)
{
    HkRequest request = *shared;
    request.options.settings = (HkList){};
    HK_EACH (const HkSetting, setting, shared->options.settings)
        hk_list_add(arena, &request.options.settings, setting);
    HK_EACH (const HkVar, parameter, function->parameters) {
        const json_t *value = json_array_get(hk_json_at(launch, "arguments"), (size_t)parameter_index);
        if (parameter->type->kind == HK_TYPE_INT && json_is_integer(value))
            set(arena, &request, parameter->name, json_number_value(value));
    }
    for (int axis = 0; axis < 3 && extent(launch, "grid", 0) > 0; axis++) {
        double grid = extent(launch, "grid", axis), block = extent(launch, "block", axis);
        set(arena, &request, hk_arena_printf(arena, "gridDim.%c", 'x' + axis), grid);
        set(arena, &request, hk_arena_printf(arena, "blockDim.%c", 'x' + axis), block);
        set(arena, &request, hk_arena_printf(arena, "threads.%c", 'x' + axis), grid * block);
    }
    request.run.registers = (int)json_integer_value(hk_json_at(launch, "registers"));
    request.run.shared_bytes = (int)json_integer_value(hk_json_at(launch, "shared_bytes"));
    request.only = function;
    return request;
}

/* Over the kernels of a function, for one call; a limit that one lacks adds nothing. */
static double sum_over(const json_t *kernels, const char *path)
{
    double sum = json_array_size(kernels) > 0 ? 0 : NAN;
    HK_JSON_EACH (kernel, kernels)
        sum += fmax(hk_json_number_at(kernel, path), 0) * (json_array_size(hk_json_at(kernel, "unset")) > 0
                                                               ? NAN
                                                               : hk_json_number_at(kernel, "iterations"));
    return sum;
}

/* The loops of one launch overlap, so each resource is summed apart. They share the one launch. */
static json_t *source_ceiling(const json_t *kernels, const HkMachine *machine)
{
    double seconds = machine->gpu.graph_launch_seconds;
    HkGpuLimit bound = HK_GPU_LAUNCH;
    for (HkGpuLimit limit = 0; limit < HK_GPU_LAUNCH; limit++) {
        g_autofree char *path =
            g_strdup_printf("ceiling.limits.%s.seconds_per_iteration", hk_gpu_limit_name(limit));
        double own = sum_over(kernels, path);
        if (isnan(own))
            return json_null();
        if (own > seconds)
            seconds = own, bound = limit;
    }
    return json_pack("{so ss ss}", "seconds", hk_describe_figure(seconds), "bound", hk_gpu_limit_name(bound),
                     "from", "source");
}

static json_t *describe_source(const json_t *own, const HkFunction *function, const HkMachine *machine)
{
    const json_t *kernels = hk_json_at(own, "kernels");
    json_t *source = json_pack("{so si s[] s{} s{}}", "file", hk_json_text(function->at.file->path), "line",
                               function->at.line, "kernels", "bytes", "unset");
    hk_json_set_number(source, "flops",
                       hk_json_number_at(json_array_get(hk_json_at(own, "functions"), 0), "flops"));
    for (int level = 0; level < machine->level_count; level++) {
        g_autofree char *path = g_strconcat("traffic.", machine->levels[level].name, nullptr);
        hk_json_set_number(hk_json_at(source, "bytes"), machine->levels[level].name,
                           round(sum_over(kernels, path)));
    }
    HK_JSON_EACH (kernel, kernels) {
        json_array_append(hk_json_at(source, "kernels"), hk_json_at(kernel, "id"));
        HK_JSON_EACH (name, hk_json_at(kernel, "unset"))
            hk_json_set(hk_json_at(source, "unset"), json_string_value(name), json_null());
    }
    return source;
}

void hk_launches_join(const HkRequest *request, const HkUnit *unit, json_t *result)
{
    HK_JSON_EACH (launch, hk_json_at(result, "launches")) {
        const HkFunction *function = hk_json_at(launch, "source") ? nullptr : function_of(unit, launch);
        if (!function)
            continue;
        HkRequest picked = request_for(unit->arena, request, function, launch);
        json_auto_t *own = hk_result_new(json_null());
        hk_analyse_unit(&picked, unit, own);
        json_t *kernels = hk_json_at(own, "kernels"), *first = json_array_get(kernels, 0);
        hk_json_set((json_t *)launch, "source", describe_source(own, function, request->run.machine));
        hk_json_set((json_t *)launch, "ceiling", source_ceiling(kernels, request->run.machine));
        double seconds = hk_json_number_at(launch, "seconds.mean") / hk_json_number_at(first, "iterations");
        if (json_array_size(kernels) == 1 && isfinite(seconds))
            hk_json_set(first, "measured",
                        json_pack("{so so}", "seconds_per_iteration", hk_describe_figure(seconds), "gflops",
                                  hk_describe_figure(hk_json_number_at(first, "flops") / seconds * 1e-9)));
        for (const char *const *list = (const char *const[]){"kernels", "functions", "skipped", nullptr};
             *list; list++)
            json_array_extend(hk_json_at(result, *list), hk_json_at(own, *list));
    }
}

/* The plain roofline, of memory and the peaks. */
static json_t *counted_ceiling(const json_t *counted, const HkMachine *machine)
{
    const HkLevel *memory = &machine->levels[HK_GPU_MEMORY];
    double moving =
               hk_json_number_at(counted, "bytes.memory") / hk_level_gbps(memory, memory->gbps, 1) * 1e-9,
           working =
               fmax(hk_json_number_at(counted, "flops.fp64") / hk_machine_peak_gflops(machine, false, 1),
                    hk_json_number_at(counted, "flops.fp32") / hk_machine_peak_gflops(machine, true, 1)) *
               1e-9,
           seconds = fmax(fmax(moving, working), machine->gpu.graph_launch_seconds);
    if (!counted || json_is_true(hk_json_at(counted, "has_other_flops")))
        return json_null();
    return json_pack("{so ss ss}", "seconds", hk_describe_figure(seconds), "bound",
                     hk_gpu_limit_name(seconds == moving    ? HK_GPU_MEMORY
                                       : seconds == working ? HK_GPU_PIPES
                                                            : HK_GPU_LAUNCH),
                     "from", "counters");
}

/* FLOPs are the source's if they are known, so that they are the ceiling's. Bytes are the counters'. */
static json_t *describe_measured(const json_t *launch)
{
    double seconds = hk_json_number_at(launch, "seconds.mean"),
           flops = hk_json_number_at(launch, "source.flops"),
           bytes = hk_json_number_at(launch, "counted.bytes.memory");
    const char *flops_from = isnan(flops) ? "counters" : "source",
               *bytes_from = isnan(bytes) ? "source" : "counters";
    if (isnan(flops) && !json_is_true(hk_json_at(launch, "counted.has_other_flops")))
        flops =
            hk_json_number_at(launch, "counted.flops.fp64") + hk_json_number_at(launch, "counted.flops.fp32");
    bytes = isnan(bytes) ? hk_json_number_at(launch, "source.bytes.memory") : bytes;
    return json_pack("{so so so ss? ss?}", "gflops", hk_describe_figure(flops / seconds * 1e-9), "gbps",
                     hk_describe_figure(bytes / seconds * 1e-9), "intensity",
                     hk_describe_figure(flops / bytes), "flops_from", isnan(flops) ? nullptr : flops_from,
                     "bytes_from", isnan(bytes) ? nullptr : bytes_from);
}

static void place(json_t *launch, const HkMachine *machine)
{
    double threads = extent(launch, "block", 0) * extent(launch, "block", 1) * extent(launch, "block", 2);
    if (threads > 0 && hk_json_at(launch, "registers")) {
        HkOccupancy occupancy =
            hk_gpu_occupancy(&machine->gpu, (int)threads, (int)hk_json_number_at(launch, "registers"),
                             hk_json_number_at(launch, "shared_bytes"));
        hk_json_set(launch, "occupancy",
                    hk_describe_figure((double)occupancy.threads / machine->gpu.most_threads));
        hk_json_set_text(launch, "occupancy_limit", occupancy.limit);
    }
    json_t *ceiling =
        hk_json_at(launch, "ceiling")
            ? hk_json_at(launch, "ceiling")
            : hk_json_set(launch, "ceiling", counted_ceiling(hk_json_at(launch, "counted"), machine));
    if (json_is_null(ceiling))
        return;
    double share = hk_json_number_at(ceiling, "seconds") / hk_json_number_at(launch, "seconds.mean");
    hk_json_set(ceiling, "gflops", hk_describe_figure(hk_json_number_at(launch, "measured.gflops") / share));
    hk_json_set(hk_json_at(launch, "measured"), "share_of_ceiling", hk_describe_figure(share));
}

void hk_launches_place(const HkMachine *machine, json_t *result)
{
    HK_JSON_EACH (launch, hk_json_at(result, "launches")) {
        hk_json_set((json_t *)launch, "measured", describe_measured(launch));
        if (machine)
            place((json_t *)launch, machine);
    }
}
