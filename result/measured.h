/* Turns a time into a kernel's measured point. */
#pragma once

#include "result/result.h"

/* Sets the "measured" of an entry of "kernels" from its counts, and returns it so that more can be added.
 * `from` is "bench" or "region". A time that is not positive gives null, and nullptr is returned. */
json_t *hk_measured_set(json_t *kernel, double seconds_per_iteration, const char *from);
