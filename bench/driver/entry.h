/* What a driver calls: a function with loops as it stands, and a point-wise one from loops over its points.
 */
#pragma once

#include "analyzer/sizes.h"

typedef struct {
    const HkFunction *callee;   /* the user's */
    const HkFunction *function; /* what is analysed and timed: the callee, or the loops around it */
    HkList arguments; /* HkExpr, one for each parameter: a variable, or an element of one, or its address */
    const HkExpr *target; /* where the result goes, in the same forms; or nullptr */
    HkList counters;      /* HkVar: of the loops, innermost first */
    const HkVar *extent;  /* of each loop, which leaves out `halo` points at either end */
    int halo;
    const char *assumption; /* what the loops are; or nullptr */
} HkEntry;

/* `sizes` are those of the user's function. The entry lives in the arena of its unit. */
HkEntry hk_entry_for(const HkSizes *sizes);
/* The variable in one of its arguments. */
const HkVar *hk_entry_variable(const HkExpr *argument);
