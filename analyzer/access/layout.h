/* Where a function's accesses fall, in numbers: with every size given or assumed, each access is a stream
 * with a stride for each loop around it. Flattened, multi-dimensional and row-pointer arrays all come out
 * alike. */
#pragma once

#include "analyzer/sizes.h"

typedef struct {
    double start, length; /* in bytes */
} HkInterval;

/* A loop with numbers for its bounds. The innermost loops are numbered in order, as the owners of streams. */
typedef struct HkSweep {
    const HkLoop *loop;
    struct HkSweep *parent;
    HkList children;      /* HkSweep */
    const HkValue *trips; /* nullptr when data decides, and `assumed_trips` stands in */
    int64_t assumed_trips;
    int threads;       /* that share its iterations out */
    bool shapes_inner; /* a loop inside it has a bound that moves with its counter */
    int first_owner, last_owner;
    HkList uses; /* HkUse: the arrays touched in it */
} HkSweep;

/* The loads, or the stores, of one loop to one array that move alike. */
typedef struct {
    const HkSweep *sweep;
    const HkAccess *access; /* the first of them */
    int owner;
    bool is_indirect; /* data gives its subscript; the strides are those of the best case */
    bool is_shared;   /* every thread touches the same elements */
    int indirect_count;
    double share;          /* of the iterations that make it */
    double *strides;       /* by depth, in bytes */
    double *upright;       /* the same, with each triangular loop counted from its fixed end */
    HkInterval *intervals; /* touched when every counter is zero; sorted */
    int interval_count;
} HkStream;

typedef struct {
    const HkArray *array;
    HkList streams; /* HkStream, by owner */
} HkUse;

typedef struct {
    HkArena *arena;
    HkSweep *body;
    GHashTable *sweeps; /* HkLoop -> HkSweep */
    GHashTable *rooms;  /* GBytes -> double: for the layout's user to remember footprints in */
    GArray *scratch;
} HkLayout;

/* `threads_of` says among how many threads a loop is shared out; it may be nullptr. */
typedef int (*HkThreadsOf)(const HkLoop *loop, void *data);
HkLayout *hk_layout_new(const HkSizes *sizes, HkThreadsOf threads_of, void *data);
void hk_layout_free(HkLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkLayout, hk_layout_free)

const HkSweep *hk_layout_sweep(const HkLayout *layout, const HkLoop *loop);
/* One thread's trip count, with the outer counters as in `point`. */
int64_t hk_sweep_trips(const HkSweep *sweep, HkPoint *point);
/* Puts the counters of a sweep and those around it at a point typical of the nest. */
void hk_sweep_typical_point(const HkSweep *sweep, HkPoint *point);
/* An address or a subscript with its sizes bound, and each choice that data makes in it taken one way: the
 * first arm for `way` 0, the second for 1. An upwind scheme only ever chooses among neighbours. */
const HkValue *hk_likely_address(const HkSizes *sizes, const HkValue *address, int way);
/* Sorts intervals and joins those less than `gap` apart. Returns how many are left. */
int hk_intervals_merge(HkInterval *intervals, int count, double gap);

/* assume.c: a value for each size that a function's nests need and nobody has given, as HkAssumed. They are
 * chosen so that a nest over `dimensions` of them has more data than any cache holds. */
HkList hk_assume_sizes(const HkSizes *sizes, int dimensions);
/* rows.c: makes each row length among `assumed`, which the sizes hold, as long as the loops reach, so that
 * rows neither overlap nor lie far apart. */
void hk_fit_row_lengths(const HkSizes *sizes, const HkList *assumed);
int hk_unset_dimensions(const HkSizes *sizes, const HkLoop *loop);
/* The sizes that a nest's bounds and strides are made from, known or not, as HkValue. */
HkList hk_nest_sizes(const HkSizes *sizes, const HkLoop *loop);

/* footprint.c */

/* Some iterations of a sweep, from the one in `point` on, with everything inside them. */
typedef struct {
    const HkSweep *sweep;
    HkPoint *point;
    int64_t iterations;
    int first_owner, last_owner;
} HkRegion;

typedef struct {
    double line_bytes;
    double
        way_bytes; /* if not 0, lines that crowd into a few of the sets count as the room that they use up */
    bool has_loads, has_stores;
} HkMeasure;

/* Those of one owner, as HkStream. */
HkList hk_use_streams(const HkUse *use, int owner);
/* The cache lines of one array that a region touches. Arrays are taken to start on a line. */
double hk_footprint_lines(const HkLayout *layout, const HkRegion *region, const HkUse *use,
                          HkMeasure measure);
