/* What to measure with some number of threads, and on how much data. */
#include "machine/probe.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MEASUREMENTS = 1024, LEAST_HALF_BYTES = 256 << 20, PAGE_BYTES = 4096 };

/* Four times what the level before holds, where that is no more than half of this one. */
static size_t bytes_within(const HkPlan *plan, int level)
{
    const HkTopology *topology = plan->topology;
    size_t threads = (size_t)plan->threads,
           own = hk_topology_cache_bytes(topology, level, plan->threads) / threads;
    if (level == 0)
        return own / 4 * 3;
    size_t before = hk_topology_cache_bytes(topology, level - 1, plan->threads) / threads;
    size_t bytes = own >= 32 * before  ? 8 * before
                   : own >= 8 * before ? 4 * before
                   : own >= 4 * before ? own / 2
                                       : before + own / 2;
    return bytes / PAGE_BYTES * PAGE_BYTES;
}

static bool is_wanted(const HkPlan *plan, const HkMeasurement *measurement, int widest)
{
    const HkKernel *kernel = measurement->kernel;
    const HkVariant *variant = measurement->variant;
    int level = measurement->level;
    bool is_alone = plan->threads == 1, is_widest = variant->bits == widest;
    if (strcmp(kernel->kind, "clock") == 0)
        return variant->bits == 0 && !variant->is_single;
    if (level < 0) /* the widest vectors are not the fastest where they slow the clock */
        return is_alone || (strcmp(kernel->kind, "flops") == 0 && variant->bits >= widest / 2);
    if (strcmp(kernel->name, "columns") == 0)
        return is_alone && level > 1;
    if (strcmp(kernel->name, "memset") == 0)
        return level == plan->topology->cache_count;
    if (kernel->write == HK_STREAMING_WRITE || (kernel->gathers && !is_alone))
        return is_widest && level == plan->topology->cache_count &&
               strcmp(kernel->name, "gather_instruction") != 0;
    bool is_plain = strcmp(kernel->name, "load") == 0 || strcmp(kernel->name, "store") == 0;
    return is_widest || (level == 0 && is_plain && is_alone) ||
           (level < plan->topology->cache_count && variant->bits == 256 && !kernel->gathers);
}

static void add_variant(HkPlan *plan, const HkVariant *variant, int level, int widest)
{
    for (const HkKernel *kernel = variant->kernels; kernel->kind; kernel++) {
        HkMeasurement measurement = {variant, kernel, level,
                                     level < 0                             ? 0
                                     : level < plan->topology->cache_count ? bytes_within(plan, level)
                                                                           : plan->memory_bytes / 2};
        bool is_stream = strcmp(kernel->kind, "stream") == 0;
        if (is_stream == (level >= 0) && is_wanted(plan, &measurement, widest) &&
            plan->count < MOST_MEASUREMENTS &&
            (is_stream || hk_job_prepare(&(HkJob){0}, variant, kernel, NULL, 0)))
            plan->measurements[plan->count++] = measurement;
    }
}

HkPlan hk_plan_new(const HkTopology *topology, const char *set, int threads)
{
    size_t half = 2 * hk_topology_cache_bytes(topology, topology->cache_count - 1, threads);
    half = half < LEAST_HALF_BYTES ? LEAST_HALF_BYTES : half;
    HkPlan plan = {topology, threads, 0, calloc(MOST_MEASUREMENTS, sizeof(HkMeasurement)),
                   half / (size_t)threads / (1 << 20) * (2 << 20)};
    plan.fault = plan.measurements ? NULL : "memory ran out";
    int count, widest = 0;
    const HkVariant *const *variants = hk_variants(&count);
    for (int i = 0; i < count; i++)
        widest =
            strcmp(variants[i]->set, set) == 0 && variants[i]->bits > widest ? variants[i]->bits : widest;
    for (int level = -1; plan.measurements && level <= topology->cache_count; level++)
        for (int i = 0; i < count; i++)
            if (strcmp(variants[i]->set, set) == 0)
                add_variant(&plan, variants[i], level, widest);
    return plan;
}
