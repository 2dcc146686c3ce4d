/* Measures with 1, 2, 4, ... and all cores, and prints one JSON object. It needs no privileges and no
 * counters. */
#include "machine/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { TRIES = 4, MOST_PLANS = 16, EXIT_REFUSED = 2 };
static const double least_idle_share = 0.9, least_running_share = 0.85;

static void print_text(const char *key, const char *text)
{
    printf("\"%s\": \"", key);
    for (; *text; text++)
        (void)putchar(*text < ' ' || *text > '~' || *text == '"' || *text == '\\' ? ' ' : *text);
    printf("\", ");
}

static void print_topology(const HkTopology *topology, const char *set)
{
    static const char *const keys[][2] = {{"cpu", "CPUModel"},
                                          {"vendor", "CPUVendor"},
                                          {"family", "CPUFamilyNumber"},
                                          {"model", "CPUModelNumber"},
                                          {"part", "CPUPart"}};
    printf("{\"format\": 1, ");
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        print_text(keys[i][0], hk_topology_info(topology, keys[i][1]));
    print_text("instruction_set", set);
    printf("\"cores\": %d,\n \"caches\": [", topology->core_count);
    for (const HkCache *cache = topology->caches; cache < topology->caches + topology->cache_count; cache++)
        printf("%s\n  {\"size_bytes\": %zu, \"ways\": %d, \"line_bytes\": %d, \"shared_by\": %d, "
               "\"inclusive\": %s}",
               cache == topology->caches ? "" : ",", cache->size_bytes, cache->ways, cache->line_bytes,
               cache->shared_by,
               cache->is_inclusive < 0 ? "null"
               : cache->is_inclusive   ? "true"
                                       : "false");
    printf("],\n \"samples\": [");
}

static void print_plan(const HkPlan *plan)
{
    static const char *const writes[] = {"none", "store", "update", "streaming"};
    for (const HkMeasurement *own = plan->measurements; own < plan->measurements + plan->count; own++) {
        printf("%s\n  {\"kind\": \"%s\", \"name\": \"%s\", \"type\": \"%s\", \"bits\": %d, \"threads\": %d, ",
               plan->threads == 1 && own == plan->measurements ? "" : ",", own->kernel->kind,
               own->kernel->name, own->variant->is_single ? "fp32" : "fp64", own->variant->bits,
               plan->threads);
        if (own->level >= 0)
            printf("\"level\": %d, \"size_bytes\": %zu, \"reads\": %d, \"gathers\": %d, \"write\": \"%s\", ",
                   own->level, own->size_bytes, own->kernel->reads, own->kernel->gathers,
                   writes[own->kernel->write]);
        printf("\"rate\": %.5g, \"second\": %.5g}", own->best, own->second);
    }
}

static void print_linpack(int threads, double rate)
{
    if (rate > 0)
        printf(",\n  {\"kind\": \"linpack\", \"name\": \"dgesv\", \"type\": \"fp64\", \"threads\": %d, "
               "\"rate\": %.5g}",
               threads, rate);
}

static void show_progress(const HkPlan *plan, double done)
{
    if (isatty(STDERR_FILENO))
        (void)fprintf(stderr, "\rMeasuring on %d of %d cores: %3.0f%%\033[K", plan->threads,
                      plan->topology->core_count, 100 * done);
}

static const char *const busy = "the machine is busy, so no figure could be trusted; stop the other work, or "
                                "give this process cores of its own";

static bool becomes_idle(const HkTopology *topology)
{
    for (int try = 0; try < TRIES; try++) {
        if (hk_idle_share(topology) >= least_idle_share)
            return true;
        nanosleep(&(struct timespec){0, 300000000}, NULL);
    }
    return false;
}

/* A run that other work cut into is made once more, if that work has ended. */
static HkPlan measure(const HkTopology *topology, const char *set, int threads)
{
    HkPlan plan = hk_plan_new(topology, set, threads);
    for (int try = 0; !plan.fault && plan.least_share < least_running_share; try++)
        if (try == 2 || !becomes_idle(topology))
            plan.fault = busy;
        else
            hk_plan_measure(&plan, show_progress);
    return plan;
}

static const char *measure_all(const HkTopology *topology, const char *set)
{
    HkPlan plans[MOST_PLANS] = {0};
    int count = 0, cores = topology->core_count;
    const char *fault = NULL;
    for (int threads = 1; !fault && count < MOST_PLANS && threads < 2 * cores; threads *= 2) {
        plans[count] = measure(topology, set, threads < cores ? threads : cores);
        fault = plans[count++].fault;
    }
    if (!fault) {
        print_topology(topology, set);
        for (int i = 0; i < count; i++)
            print_plan(&plans[i]);
        print_linpack(1, hk_linpack(topology, 1));
        if (cores > 1)
            print_linpack(cores, hk_linpack(topology, cores));
        printf("]}\n");
    }
    for (int i = 0; i < count; i++)
        free(plans[i].measurements);
    return fault;
}

int main(int argc, char **argv)
{
    const char *set = argc == 2 ? argv[1] : hk_best_set();
    HkTopology topology;
    const char *fault = hk_topology_read(&topology);
    if (argc > 2 || !hk_set_runs_here(set))
        fault = "it takes at most the name of an instruction set that this CPU has: sse2, avx, avx2, avx512 "
                "or neon";
    fault = fault ? fault : measure_all(&topology, set);
    hk_topology_clear(&topology);
    if (isatty(STDERR_FILENO))
        (void)fputs("\r\033[K", stderr);
    fault = fault || (fflush(stdout) == 0 && !ferror(stdout))
                ? fault
                : "cannot write to standard output; check where it goes";
    if (fault)
        (void)fprintf(stderr, "habakkuk-probe: error: %s\n", fault);
    return fault ? EXIT_REFUSED : EXIT_SUCCESS;
}
