/* The kernels of a function, and the loops that yield none. All of it lives in the flow's arena. */
#pragma once

#include "analyzer/dag.h"

/* Per iteration; a mean where --taken mixes paths. */
typedef struct {
    double written[HK_FLOP_KINDS], ops[HK_WORK_NONE];
    double flops, loads, stores;
    double load_bytes, store_bytes;
    double single_flops; /* those of `flops` that are in single precision */
} HkCounts;

typedef struct {
    const HkLoop *loop; /* the innermost; the function's body for a point-wise kernel */
    HkPosition at;
    int ordinal;           /* among the function's innermost loops, from 1 */
    HkList dags;           /* HkDag: the costliest path, or the mix that --taken gives */
    const HkDag *lightest; /* nullptr without branches */
    const HkDag *all_arms; /* what vector code does */
    HkList branch_lines;   /* HkBlock: where the path could have gone another way */
    HkCounts counts;
    double iterations; /* in one call; NAN if unknown */
    const char *why_uncounted;
    HkList unset;       /* HkValue: the sizes that --set could give */
    HkList assumptions; /* char */
} HkKernel;

typedef struct {
    HkPosition at;
    bool is_numeric;
    const char *reason;
} HkSkipped;

/* Fills lists of HkKernel and HkSkipped. A helper with no loop is a kernel only if `is_named`. */
void hk_find_kernels(const HkSizes *sizes, bool is_named, HkList *kernels, HkList *skipped);
/* The kernels of a whole flow, those of callees too, each with its ordinal in its own function. */
void hk_find_all_kernels(const HkSizes *sizes, HkList *kernels);
/* The only loop of a flow that is a kernel, or nullptr. */
const HkLoop *hk_lone_kernel_loop(const HkFlow *flow);
HkCounts hk_dags_count(const HkList *dags);
