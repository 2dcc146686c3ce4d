/* What one call of a function adds up to. Figures that cannot be known are NAN. */
#pragma once

#include "analyzer/sizes.h"

typedef struct {
    const HkLoop *loop;
    double iterations;
} HkLoopCount;

typedef struct {
    double flops, written_flops;
    const char *why_unknown;
    HkList assumptions; /* char */
    HkList loops;       /* HkLoopCount: one for each path by which a loop is reached */
} HkTotals;

HkTotals hk_function_totals(const HkSizes *sizes);

/* The iterations of a loop in one call. Where that is NAN, `why_unknown` says why. Branches around the loop
 * that depend on data are taken to lead to it, which is added to `assumptions`. */
double hk_loop_iterations(const HkSizes *sizes, const HkLoop *loop, const char **why_unknown,
                          HkList *assumptions);
