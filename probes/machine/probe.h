/* habakkuk-probe: times the kernels on this machine, and prints the raw record that docs/machines.md
 * describes. */
#pragma once

#include "machine/kernels.h"

#include <hwloc.h>

enum { HK_MOST_CACHES = 4 };

/* topology.c */
typedef struct {
    size_t size_bytes;
    int ways, line_bytes, shared_by;
    int is_inclusive; /* -1 if it is not known */
} HkCache;

typedef struct {
    hwloc_topology_t hwloc;
    hwloc_obj_t *cores; /* one hardware thread of each that this process may use, neighbours together */
    int core_count, cache_count;
    HkCache caches[HK_MOST_CACHES];
} HkTopology;

/* Returns NULL, or what went wrong. Clear it either way. */
const char *hk_topology_read(HkTopology *topology);
void hk_topology_clear(HkTopology *topology);
/* What hwloc says of the CPU under a key such as "CPUModel", or "". */
const char *hk_topology_info(const HkTopology *topology, const char *key);
/* All the copies of a cache that the first cores have between them. */
size_t hk_topology_cache_bytes(const HkTopology *topology, int level, int cores);

/* plan.c */
typedef struct {
    const HkVariant *variant;
    const HkKernel *kernel;
    int level;         /* of a stream: a cache, or the number of caches for memory; else -1 */
    size_t size_bytes; /* for each thread */
    int64_t repeats;
    double best, second; /* rates: the best of all, and the best of the other rounds */
} HkMeasurement;

typedef struct {
    const HkTopology *topology;
    int threads, count;
    HkMeasurement *measurements;
    size_t memory_bytes; /* for each thread: two halves, neither of which a cache can hold */
    double least_share;  /* of the time that any thread really ran */
    const char *fault;
} HkPlan;

/* Free its measurements. */
HkPlan hk_plan_new(const HkTopology *topology, const char *set, int threads);

/* team.c: pinned threads. */
double hk_seconds(void);
/* Fills in the rates. Calls `progress` with the share that is done. */
void hk_plan_measure(HkPlan *plan, void (*progress)(const HkPlan *plan, double done));
/* The least share of a moment's time that a thread on each core is given: about 1 if nothing else runs. */
double hk_idle_share(const HkTopology *topology);

/* linpack.c: FLOPs a second in OpenBLAS's dgesv; 0 if it is not installed, cannot use so many threads, or
 * gives a wrong answer. It leaves this thread pinned. */
double hk_linpack(const HkTopology *topology, int threads);
