/* What to change in a kernel, and what that would gain. */
#pragma once

#include "result/result.h"
#include "roofline/model.h"

/* A kernel's "advice", best first. `compiled` is its entry of that name, or nullptr. */
json_t *hk_advise(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic, const HkCeiling *ceiling,
                  const json_t *compiled);
