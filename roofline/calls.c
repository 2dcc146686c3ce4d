#include "roofline/calls.h"

#include "result/measured.h"
#include "roofline/describe.h"

#include <math.h>

/* Of the bytes at L1. */
constexpr double TRICKLE = 2e-4;

double hk_call_sum(const HkTimedCall *call, const char *path)
{
    double sum = json_array_size(call->kernels) > 0 ? 0 : NAN;
    HK_JSON_EACH (kernel, call->kernels)
        sum += hk_json_number_at(kernel, "iterations") == 0
                   ? 0
                   : (path ? hk_json_number_at(kernel, path) : 1) * hk_json_number_at(kernel, "iterations");
    return sum * call->passes;
}

static double bytes_at(const HkTimedCall *call, const HkLevel *level)
{
    g_autofree char *path = g_strconcat("traffic.", level->name, nullptr);
    return call->is_whole ? round(call->copies * hk_call_sum(call, path)) : NAN;
}

json_t *hk_call_bytes(const HkTimedCall *call)
{
    json_t *bytes = json_object();
    for (int i = 0; i < call->machine->level_count; i++)
        hk_json_set_number(bytes, call->machine->levels[i].name, bytes_at(call, &call->machine->levels[i]));
    return bytes;
}

/* The loops run one after another, and the one that must take longest names the bound. */
static json_t *describe_ceiling(const HkTimedCall *call)
{
    double seconds = hk_call_sum(call, "ceiling.seconds_per_iteration"), longest = -1;
    const char *bound = nullptr;
    HK_JSON_EACH (kernel, call->kernels) {
        double own = hk_json_number_at(kernel, "ceiling.seconds_per_iteration") *
                     hk_json_number_at(kernel, "iterations");
        if (own > longest)
            longest = own, bound = hk_json_text_at(kernel, "ceiling.bound");
    }
    return !call->is_whole || !(seconds > 0)
               ? json_null()
               : json_pack("{so so ss}", "seconds", hk_describe_figure(seconds), "gflops",
                           hk_describe_figure(call->flops / seconds * 1e-9), "bound", bound);
}

/* The bandwidth is that of the furthest level to which more than a trickle goes. */
static json_t *describe_measured(const HkTimedCall *call, double least_seconds)
{
    const HkLevel *first = call->machine->levels, *level = first + call->machine->level_count - 1;
    while (level > first && !(bytes_at(call, level) > TRICKLE * bytes_at(call, first)))
        level--;
    double bytes = bytes_at(call, level);
    return json_pack(
        "{so so ss? so so ss? ss?}", "gflops", hk_describe_figure(call->flops / call->seconds * 1e-9), "gbps",
        hk_describe_figure(bytes / call->seconds * 1e-9), "gbps_level", isnan(bytes) ? nullptr : level->name,
        "intensity", hk_describe_figure(call->flops / bytes), "share_of_ceiling",
        hk_describe_figure(least_seconds / call->seconds), "flops_from",
        isnan(call->flops) ? nullptr : "source", "bytes_from", isnan(bytes) ? nullptr : "source");
}

void hk_call_place(const HkTimedCall *call, json_t *entry)
{
    json_t *lone = json_array_size(call->kernels) == 1 ? json_array_get(call->kernels, 0) : nullptr;
    double expected = hk_call_sum(call, "prediction.seconds_per_iteration");
    bool has_ceiling = !json_is_null(hk_json_set(entry, "ceiling", describe_ceiling(call)));
    hk_json_set(entry, "prediction",
                has_ceiling ? json_pack("{so so}", "seconds", hk_describe_figure(expected), "gflops",
                                        hk_describe_figure(call->flops / expected * 1e-9))
                            : json_null());
    hk_json_set(entry, "measured", describe_measured(call, hk_json_number_at(entry, "ceiling.seconds")));
    if (lone && has_ceiling)
        hk_measured_set(lone, call->seconds / call->passes / hk_json_number_at(lone, "iterations"),
                        call->from);
}

const char *hk_call_why_partial(const HkList *kernels)
{
    HK_EACH (const HkKernel, kernel, *kernels)
        if (kernel->why_uncounted)
            return kernel->why_uncounted;
    return kernels->count == 0 ? "it holds no loop whose source is in reach" : nullptr;
}
