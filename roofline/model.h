/* One kernel on one machine: its traffic, its ceilings and its predicted time. */
#pragma once

#include "analyzer/access/layout.h"
#include "analyzer/kernel.h"
#include "roofline/core.h"

/* How the code is built and run. */
typedef struct {
    const HkMachine *machine;
    const char *cflags;
    int threads, ranks, unroll;
    bool fuses, is_fast_math, vectorises, sets_errno;
    bool is_cold, has_streaming_stores;
    bool has_padded_rows, wants_advice;
    const struct HkListing
        *listing;                /* the assembly of the file in hand; nullptr unless that is to be modelled */
    int registers, shared_bytes; /* of a GPU's thread, and of its block; 0 if not given */
} HkRun;

/* What the kernels of one function share. It caches what is costly to work out. */
typedef struct {
    const HkRun *run;
    const HkSizes *sizes;
    HkArena *arena;
    HkSolver *solver;
    GHashTable *facts;   /* HkLoop -> HkLoopFacts; HkLayout -> the bytes of a call, by level */
    GHashTable *layouts; /* the settings, as text -> HkLayout */
    HkList guessed[6];   /* HkAssumed, by the number of unset dimensions, before rows are fitted */
    HkSizes assumed[6];  /* with those, fitted */
    const HkKernel *last_kernel;
    int last_dimensions;
    int dimensions; /* if not 0, every kernel is taken to have so many that are unset */
} HkScope;

/* scope.c */
HkScope *hk_scope_new(const HkRun *run, const HkSizes *sizes, HkSolver *solver);
void hk_scope_free(HkScope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkScope, hk_scope_free)
const HkLoopFacts *hk_scope_facts(HkScope *scope, const HkLoop *loop);
/* The loop of a nest that the threads share out, or nullptr. */
const HkLoop *hk_scope_threaded_loop(HkScope *scope, const HkLoop *innermost);
/* Has a new scope give each unset size the value that its namesake has for a kernel of another. */
void hk_scope_assume_like(HkScope *scope, HkScope *other, const HkKernel *kernel);
/* The sizes, with those that are unset as a nest over so many of them takes them. */
const HkSizes *hk_scope_sizes(HkScope *scope, int dimensions);
/* The value taken for one of a kernel's unset sizes, or nullptr. */
const HkAssumed *hk_scope_assumed(HkScope *scope, const HkKernel *kernel, const HkValue *size);
/* The layout with those, and then with one more setting if `other` is not nullptr. */
const HkLayout *hk_scope_layout(HkScope *scope, const HkKernel *kernel, const HkSetting *other);
/* In a long function, a layout with one more setting holds only this, the kernel's own nest. Else nullptr. */
const HkLoop *hk_scope_probed_nest(const HkScope *scope, const HkKernel *kernel);
/* The room that a whole call takes in a cache. */
double hk_scope_call_bytes(HkScope *scope, const HkLayout *layout, int level);
/* The cores that one rank's threads really get. */
int hk_run_threads(const HkRun *run);
int hk_run_ranks(const HkRun *run);
bool hk_loop_has_directive(const HkLoop *loop, const char *word);

/* Bytes per iteration between a level and the one nearer the core. */
typedef struct {
    double loaded, written;
} HkTransfer;

typedef struct {
    const HkArray *array;
    const HkUse *use; /* nullptr in a point-wise kernel */
    HkList streams;   /* HkStream: those of the use that are the kernel's own */
    HkTransfer levels[HK_MOST_LEVELS];
    HkTransfer compulsory;
    bool is_read, is_written, is_indirect;
    double crowding_stride; /* in bytes, if it causes conflicts; else 0 */
    double share;
} HkArrayTraffic;

typedef struct {
    HkList arrays; /* HkArrayTraffic */
    HkTransfer expected[HK_MOST_LEVELS];
    HkTransfer least[HK_MOST_LEVELS]; /* under the best replacement, and with no conflicts */
    HkTransfer worst[HK_MOST_LEVELS]; /* if every indirect access that can miss does */
    double compulsory_bytes;          /* each element read once and written once in a sweep */
    double working_set_bytes;         /* of the whole nest; NAN in a point-wise kernel */
    double inner_trips, iterations;   /* at the sizes given or assumed */
    double warp_lines,
        scattered_stores; /* on a GPU, the lines of a warp's requests, and of its strided stores */
    bool is_indirect;
    HkList warnings; /* char */
} HkTraffic;

/* traffic.c */
HkTraffic hk_traffic_of(HkScope *scope, const HkKernel *kernel);
/* The room that one thread has in a cache. */
double hk_level_capacity_bytes(const HkRun *run, int level);
/* The room that a region takes up there. */
double hk_region_bytes(const HkRun *run, const HkLayout *layout, const HkRegion *region, int level);

/* misses.c */
typedef struct {
    const HkRun *run;
    const HkLayout *layout;
    const HkSweep *kernel;
    const HkList *arrays; /* HkArrayTraffic */
    int level;
    double capacity_bytes;
    double call_bytes;    /* the room that the whole function takes */
    const HkUse *crowded; /* an array whose conflicts count, or nullptr */
    bool is_cold;
} HkCache;

/* For each of the arrays, the lines that the kernel brings into the cache in a call, and those that it
 * dirties. */
void hk_cache_misses(const HkCache *cache, HkTransfer *lines);
/* The kernel's iterations, counted in the same way. */
double hk_sweep_iterations(const HkSweep *kernel);

/* reuse.c: the sizes up to which each kind of reuse stays in each cache. */
typedef struct {
    const HkLoop *loop; /* that carries the reuse; the function's body for reuse between calls */
    const char *what;   /* "3 rows of a" */
    double bytes;
    const char *sizes; /* "nx", "nx*ny"; nullptr if no size changes it */
    double limits[HK_MOST_LEVELS];
    bool holds[HK_MOST_LEVELS];
} HkReuse;

HkList hk_find_reuse(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic);

/* bounds.c */
typedef struct {
    HkBuild build;
    HkPressure pressure;
    double recurrence, cycles; /* the second is the greater of the ports and the first */
    const HkDag *dag;
} HkCoreCeiling;

typedef struct {
    HkCoreCeiling widths[HK_MOST_WIDTHS];
    int best_width;
    HkList lifted; /* HkReduction: those whose chains need not bind */
    int threads;   /* that the kernel can use */
    double core_seconds, level_seconds[HK_MOST_LEVELS];
    double seconds;
    int level; /* that bounds it, or 0 for the core */
} HkCeiling;

typedef struct {
    int vector_bits;
    double core_cycles, level_cycles[HK_MOST_LEVELS]; /* on one core */
    double seconds, worst_seconds;
    int saturating_cores; /* 0 if memory never saturates */
    HkList scaling;       /* double: seconds per iteration on 1, 2, ... cores */
} HkPrediction;

typedef struct HkCompiled HkCompiled;

HkBuild hk_run_build(const HkRun *run);
bool hk_run_reorders_sums(const HkRun *run, const HkLoop *loop);
/* Whether compilers may turn it into a call to memset or memcpy. */
bool hk_is_library_move(const HkKernel *kernel);
HkCeiling hk_ceiling_of(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic);
/* Fills in the width and the core's cycles, for the code that compilers usually make. */
void hk_predict_core(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic,
                     HkPrediction *prediction);

/* predict.c */
/* For one rank's threads to move a level's bytes at its roof, while every other rank does the same. */
double hk_transfer_seconds(const HkRun *run, const HkTransfer *levels, int level, int threads);
/* Makes what is written to memory go straight there, as the C library's large moves do. What memset writes
 * counts as the bytes that the roof would move in its time. */
void hk_bypass_caches(const HkMachine *machine, HkTransfer *levels, int threads);
/* For the code that compilers usually make, if `compiled` is nullptr. */
HkPrediction hk_prediction_of(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic,
                              const HkCeiling *ceiling, const HkCompiled *compiled);

/* The time predicted for an iteration that does nothing but move these bytes, on one core. */
double hk_stream_seconds(const HkMachine *machine, const HkTransfer *levels);
