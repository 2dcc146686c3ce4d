/* A result's kernels by function, lined up with those of another result. */
#pragma once

#include "result/pairing.h"
#include "result/result.h"

typedef struct HkRoutine HkRoutine;

/* A kernel. */
typedef struct HkLoopNest {
    HkItem item;
    const json_t *listed; /* as the result has it, perhaps packed */
    json_t *entry;        /* in full, once its routine is opened */
    HkRoutine *routine;
    struct HkLoopNest
        *kin;           /* without a partner: the nest that it was fused into, or split from; or nullptr */
    double iterations;  /* in a call, at the sizes given or assumed */
    double cycles;      /* in the core, for an iteration */
    const json_t *arms; /* of the branches that lead to it */
    const HkRoutine *moved_from;
    bool
        may_run_more; /* than its partner, whose iterations rest on other sizes and are taken to be its own */
    bool is_left_out; /* of the costs, since the other side did not count it */
    bool has_other_sizes; /* than its partner, whose traffic beyond L1 therefore stands in for its own */
} HkLoopNest;

/* A function. */
struct HkRoutine {
    HkItem item;
    const char *name, *file;
    char *path; /* the file's whole path */
    int line;
    const json_t *totals; /* its entry in "functions", or nullptr */
    GPtrArray *nests;     /* HkLoopNest */
    json_t *skipped;
    bool is_open;
    bool is_stand_in; /* only there to hold the nests that moved to a new function */
};

#define HK_EACH_OF(Type, item, array)                                                                        \
    for (guint item##_index = 0; item##_index < (array)->len; item##_index++)                                \
        for (Type *item = (array)->pdata[item##_index]; item; (item) = nullptr)

/* lineup.c. An array of HkRoutine in the result's order, which must outlive it. */
GPtrArray *hk_lineup_new(const json_t *result);
HkRoutine *hk_lineup_add(GPtrArray *routines, const char *name, const char *file, int line);
/* Unpacks its nests, and works out their traits and its own. */
void hk_routine_open(HkRoutine *routine);
HkLoopNest *hk_nest_new(HkRoutine *routine, const json_t *listed);
void hk_nest_open(HkLoopNest *nest);
int hk_nest_line(const HkLoopNest *nest);
/* Whether the line is one of its own file's, and not of a header that it inlines from. */
bool hk_nest_spans(const HkLoopNest *nest, int line);

/* match.c. Finds the partners of routines, and of the nests of those that changed, which it opens. A nest
 * that moved to another function goes to that one's partner, so that both sides count it in one place. */
void hk_lineups_match(GPtrArray *before, GPtrArray *after);
/* The nests that became this one. */
GPtrArray *hk_nest_origins(const HkLoopNest *after);

/* align.c. Settles what the nests of two partners count for. */
void hk_routines_align(const HkRoutine *old, const HkRoutine *new);

/* renamed.c. Adds to `sizes`, in the form of HkRequest's `own_sizes`, those that are set in a routine's
 * partner and that go by another name in the routine. */
void hk_routine_renamed_sizes(const HkRoutine *routine, json_t *sizes);

/* cost.c */
/* Of one iteration. `key` is "core", "compiled", "measured", or a level of the memory. NAN if the entry lacks
 * it. */
double hk_nest_cost(const HkLoopNest *nest, const char *key);
/* Of one call, on the costliest path; or on the costliest that leads through a nest, if that is not nullptr.
 */
double hk_routine_cost(const HkRoutine *routine, const char *key, const HkLoopNest *through);
