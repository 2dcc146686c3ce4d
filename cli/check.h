/* The parts of `habakkuk check`. */
#pragma once

#include "bench/revision.h"
#include "cli/cli.h"
#include "reports/findings.h"

typedef struct {
    HkArguments arguments;
    char *baseline_path, *against, *budgets_path;
    gboolean updates, draws_trend, measures;
    const HkFindingsFormat *format;
    double tolerance; /* as a share */
    json_t *budgets;  /* or nullptr */
    json_t *baseline; /* or nullptr */
    bool has_compiled_baseline;
    json_t *saved; /* the result that is checked in place of source; or nullptr */
    json_t *sizes; /* of single functions, as HkRequest's `own_sizes` */
    HkMachine *machine;
} HkCheck;

/* check_options.c. Reads the command line and the files that it names, and takes what it leaves unsaid from
 * the budgets, then from the baseline. Clear the check whether or not it succeeds. */
bool hk_check_prepare(HkCheck *check, char **words, GError **error);
void hk_check_clear(HkCheck *check);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HkCheck, hk_check_clear)

/* The sources of the work tree, or of a revision, with the flags that belong to them. */
typedef struct {
    HkArguments arguments; /* a shallow copy of the check's */
    HkHeaders *headers;
    GPtrArray *paths;
    GHashTable *database;
    GPtrArray *flags;
} HkSide;

/* check_source.c. Clear the side whether or not it opens. */
bool hk_side_open(HkSide *side, const HkCheck *check, const HkRevision *revision, GError **error);
void hk_side_clear(HkSide *side);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HkSide, hk_side_clear)
/* The result of the inputs, as they are in a revision or, with nullptr, in the work tree; its
 * files are named as in the work tree. Faults in the source go into `errors`. nullptr for bad input. */
json_t *hk_check_analyse(const HkCheck *check, const HkRevision *revision, json_t *errors, GError **error);
/* Whether a baseline's entry is for what the inputs and --function cover, or for a file that is gone. */
bool hk_check_covers(const json_t *entry, const void *check);

/* check_functions.c. Adds a finding for each function that both results have, from a duel of its drivers. */
bool hk_check_time_functions(const HkCheck *check, const HkRevision *revision, const json_t *before,
                             const json_t *after, json_t *findings, GError **error);
/* Gives "measured" to each of the result's functions that has a floor. */
bool hk_check_time_floors(const HkCheck *check, json_t *after, GError **error);

/* check_regions.c. The same for the regions of the budgets' "run" command. */
bool hk_check_time_regions(const HkCheck *check, json_t *findings, GError **error);

/* check_trend.c */
bool hk_check_trend(const HkCheck *check, GError **error);
