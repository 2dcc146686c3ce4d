/* What a check finds, in the form that docs/check.md describes. Both gates write it, and reports read it. */
#pragma once

#include "result/result.h"

/* Of two verdicts on one function, the later stands. */
typedef enum { HK_SAME, HK_FASTER, HK_ADDED, HK_REMOVED, HK_UNSURE, HK_SLOWER, HK_OUTCOMES } HkOutcome;

/* Where a finding applies: a function, or a region. Any of it may be empty or 0. */
typedef struct {
    const char *name, *file;
    int line;
} HkPlace;

const char *hk_verdict_name(HkOutcome verdict);
HkOutcome hk_finding_verdict(const json_t *finding);

/* `layer` is "static" or "measured". It starts with no change, no interval and nothing said. */
json_t *hk_finding_add(json_t *findings, const char *layer, HkPlace place, HkOutcome verdict);
/* As shares: 0.05 is 5% more. The interval's ends are NAN if there is none. */
void hk_finding_set_change(json_t *finding, double change, double low, double high);
/* Adds a clause to its "summary", unless that has it. */
void hk_finding_say(json_t *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds to its "reasons" the text "WHAT at FILE:LINE" and then `effect`. */
void hk_finding_explain(json_t *finding, HkPlace place, const char *effect, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void hk_finding_raise(json_t *finding, HkOutcome verdict);
/* Adds a reason, and makes it at least undecided. */
void hk_finding_doubt(json_t *finding, HkPlace place, const char *what, const char *why);

/* Puts the findings into a result, the worst first, and sums them up in "check".
 * Returns HK_SLOWER, HK_UNSURE or HK_SAME. */
HkOutcome hk_findings_conclude(json_t *result, const json_t *findings, const char *against);
