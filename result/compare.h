/* The static gate: what the model says of two revisions, function by function. */
#pragma once

#include "result/findings.h"

typedef struct {
    double tolerance;      /* as a share */
    const json_t *budgets; /* or nullptr */
    const json_t *errors;  /* the messages of the later revision's analysis, or nullptr */
} HkComparison;

/* Adds a finding for each function that has kernels on either side. `renamed` is nullptr, or two arrays, for
 * the earlier and the later side, which get the sizes that their analysis should be run again with. */
void hk_compare(const HkComparison *comparison, const json_t *before, const json_t *after, json_t *findings,
                json_t *const *renamed);
/* Whether two results are for one machine file. */
bool hk_is_same_machine(const json_t *machine, const json_t *other);

/* trend.c. For each function of the last result, its "function", "file", and lists with a value or null for
 * each result: "core" cycles, "memory" bytes and "measured" seconds of a call. Each is relative to the first
 * that is known, and follows the function through renamings. */
json_t *hk_trend(const json_t *results);
