/* How much work one pass through a region does. The sizes that neither the source nor --set gives are worked
 * out from the iterations that the program passed. */
#pragma once

#include "analyzer/kernel.h"
#include "analyzer/totals.h"

typedef struct {
    HkOptions options; /* the user's, and the sizes that were worked out */
    HkSizes sizes;     /* with those */
    HkTotals totals;
    HkList kernels;     /* HkKernel: those on the path that the totals take, with their iterations there */
    bool skips_loops;   /* a branch on data leads to some of them */
    HkList fitted;      /* HkSetting: those sizes */
    HkList unset;       /* char: the sizes of its loops that are still not known */
    HkList assumptions; /* char */
    double scale;       /* of the real work to that at these sizes */
    double iterations;  /* of a lone kernel whose trips the source cannot give; else NAN */
    const char *why_unsized; /* the sizes are too doubtful for traffic and ceilings; or nullptr */
} HkPassWork;

/* `passed` is the mean of the iterations in one pass, or NAN. Unless `follows_formula`, it is taken for those
 * of the innermost loop, whatever formula the source passes. The result lives in the flow's arena. */
HkPassWork *hk_pass_work(const HkSizes *sizes, double passed, bool follows_formula);
/* Whether the region's end is passed a formula of its loops' sizes and of constants alone. */
bool hk_pass_has_formula(const HkSizes *sizes);
