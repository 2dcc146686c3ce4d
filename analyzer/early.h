/* Code for SIMD works a value out, and only then chooses whether to keep it. Compilers move that work into
 * the arm that keeps it, and so does the graph, so it must count when the costlier arm is picked. */
#pragma once

#include "analyzer/flow/flow.h"

/* Sets the `early` of each of its blocks, the first time that it is called. */
void hk_weigh_early_work(const HkFlow *flow, HkLoop *loop);
