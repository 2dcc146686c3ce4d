/* Puts measured launches on a GPU's roofline: by their source where that is at hand, else by their counters.
 */
#pragma once

#include "roofline/analyse.h"

/* Gives a "source" to each launch of a kernel that the unit defines, and adds its analysis to the result. */
void hk_launches_join(const HkRequest *request, const HkUnit *unit, json_t *result);
/* Gives each launch its "measured" rates; and unless `machine` is nullptr, its occupancy and "ceiling". */
void hk_launches_place(const HkMachine *machine, json_t *result);
