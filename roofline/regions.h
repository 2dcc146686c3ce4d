/* Joins a measured region to the analysis of the code inside it. */
#pragma once

#include "analyzer/markers.h"
#include "roofline/analyse.h"

/* Sets the region's "source", "ceiling" and "measured", with a "reason" for what is unknown, and adds its
 * loops to the result's "kernels". The request's ranks are those that share a node. */
void hk_region_join(const HkRequest *request, const HkUnit *unit, const HkMarked *marked, json_t *region,
                    json_t *result);
