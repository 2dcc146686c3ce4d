/* Several results as one. Each of its entries names, under "result", the one of its "results" that it is
 * from. */
#pragma once

#include "result/result.h"

/* The keys of the lists that are merged; ends in nullptr. */
extern const char *const hk_merged_lists[];

/* From an array of results that each have a different "label". Their entries are shared, and changed. */
json_t *hk_results_merge(const json_t *results);
/* An array of the results that were merged, which share its entries; or of this one, if it is not merged. */
json_t *hk_results_split(const json_t *result);
bool hk_is_merged(const json_t *result);
/* Labels each of an array of results that has none after its "path", and makes all the labels differ. */
void hk_results_label(const json_t *results);
