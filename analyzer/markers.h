/* The statements between HK_REGION_BEGIN and HK_REGION_END. A marker is a call whose `text` is its region's
 * name, where that is a literal, and whose last argument at an end is the iterations. */
#pragma once

#include "analyzer/ir.h"

typedef enum { HK_NO_MARKER, HK_MARKER_BEGIN, HK_MARKER_END } HkMarker;

HkMarker hk_marker_named(const char *callee);

typedef struct {
    const HkFunction *function;
    const char *name; /* nullptr if it is made at run time */
    HkPosition at;
    HkList before;            /* HkStmt: what sets the function's variables for one pass through the region */
    HkList body;              /* HkStmt */
    const HkExpr *iterations; /* nullptr if no end stands in the same block as the beginning */
    bool counts_itself;       /* its loops assign the variable that is passed as its iterations */
} HkMarked;

/* Adds the unit's regions to a list of HkMarked, in the unit's arena. */
void hk_find_marked(const HkUnit *unit, HkList *found);
