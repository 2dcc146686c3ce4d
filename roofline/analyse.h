/* Analyses a unit and adds its kernels, functions and skipped loops to a result. */
#pragma once

#include "result/result.h"
#include "roofline/model.h"

typedef struct {
    HkRun run;
    HkOptions options;
    const char *const *functions; /* to pick; nullptr for all */
    const HkFunction *only;       /* to pick; or nullptr */
    int line;                     /* to pick; 0 for all */
    HkSetting *swept;             /* one of the settings, which takes each value below in turn; or nullptr */
    const double *sweep;
    int sweep_count;
    const json_t
        *own_sizes; /* objects whose "set" holds for one "function", perhaps of one "file"; or nullptr */
    bool has_graphs;
    bool is_tree;  /* several files, and no kernel picked */
    bool is_brief; /* leaves out the loops, arrays and reuse of each kernel */
} HkRequest;

bool hk_request_picks(const HkRequest *request, const HkFunction *function);
/* With the function's own sizes. */
const HkOptions *hk_request_options(const HkRequest *request, const HkFunction *function, HkArena *arena);
json_t *hk_analysis_new(const HkRequest *request);
/* Needs a thread from hk_run_on_large_stack. */
void hk_analyse_unit(const HkRequest *request, const HkUnit *unit, json_t *result);
