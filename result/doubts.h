/* What keeps two revisions of a function from being compared in full, and what else a reader should know. */
#pragma once

#include "result/findings.h"
#include "result/lineup.h"

/* Whether it has no loop and mostly calls what is not in reach, as one that reads settings does. */
bool hk_is_set_up(const HkRoutine *routine);

/* Each takes the later revision, which has a partner, and adds to its finding. */
/* Returns whether the two were worked out in the same way, without which no figure means anything. */
bool hk_doubts_conditions(const HkRoutine *routine, json_t *finding);
/* Loops that are new, gone or no longer understood. */
void hk_doubts_loops(const HkRoutine *routine, json_t *finding);
/* outside.c: work in callees with loops, and between loops. */
void hk_weigh_outside(const HkRoutine *routine, double tolerance, json_t *finding);
