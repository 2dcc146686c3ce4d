/* The file of sizes, tolerances and limits that a project checks in. nullptr stands for an empty one. */
#pragma once

#include "result/findings.h"

/* Valid under result/budgets.schema.json; or nullptr. */
json_t *hk_budgets_read(const char *path, GError **error);
/* Whether an entry of "kernels" is for a function or a region. */
bool hk_budget_applies(const json_t *budget, HkPlace place);
/* As a share. `otherwise` holds for what has no tolerance of its own. */
double hk_budgets_tolerance(const json_t *budgets, HkPlace place, double otherwise);
/* Adds findings for the limits and the floor of one entry of "kernels", or that it names no kernel. A floor
 * with no measurement is undecided if `needs_measure`, or if other kernels have one. */
void hk_budget_check(const json_t *budget, const json_t *result, bool needs_measure, json_t *findings);
