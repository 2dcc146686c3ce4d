/* The parts of `habakkuk check`. */
#pragma once

#include "bench/revision.h"
#include "cli/cli.h"
#include "reports/findings.h"

typedef struct {
    HkArguments arguments;
    char *baseline_path, *against, *budgets_path;
    gboolean updates, draws_trend;
    const HkFindingsFormat *format;
    double tolerance; /* as a share */
    json_t *budgets;  /* or NULL */
    json_t *baseline; /* or NULL */
    bool has_compiled_baseline;
    json_t *saved; /* the result that is checked in place of source; or NULL */
    json_t *sizes; /* of single functions, as HkRequest's `own_sizes` */
    HkMachine *machine;
} HkCheck;

/* check_options.c. Reads the command line and the files that it names, and takes what it leaves unsaid from
 * the budgets, then from the baseline. Clear the check whether or not it succeeds. */
bool hk_check_prepare(HkCheck *check, char **words, GError **error);
void hk_check_clear(HkCheck *check);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HkCheck, hk_check_clear)

/* check_source.c. The result of the inputs, as they are in a revision or, with NULL, in the work tree; its
 * files are named as in the work tree. Faults in the source go into `errors`. NULL for bad input. */
json_t *hk_check_analyse(const HkCheck *check, const HkRevision *revision, json_t *errors, GError **error);
/* Whether a baseline's entry is for what the inputs and --function cover, or for a file that is gone. */
bool hk_check_covers(const json_t *entry, const void *check);

/* check_trend.c */
bool hk_check_trend(const HkCheck *check, GError **error);
