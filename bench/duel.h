/* Decides whether one program is slower than another, on a machine that is shared.
 *
 * The two run in pairs, in random order, so that drift and neighbours meet both alike. Copies of one binary
 * differ steadily by a few per cent, with where their pages fall, so each side has several, and the interval
 * is Student's, at 99%, over the copies' own changes: more runs of one unlucky copy cannot narrow it. */
#pragma once

#include "result/findings.h"

enum { HK_DUEL_COPIES = 8, HK_DUEL_SECONDS = 10 };

typedef struct {
    /* Runs one copy, from 0, of the earlier or the later side, and returns its seconds for a call. Anything
     * but a positive number ends the duel. A few ms a run is enough. Pin both sides to the same cores: a run
     * that may land on any is three times as noisy. */
    double (*time)(bool is_later, int copy, void *data);
    void *data;
    double tolerance; /* as a share: 0.02 */
    double budget_seconds;
    guint32 seed;
    double (*clock)(void *data); /* in seconds; NULL for the real one */
} HkDuel;

typedef struct {
    HkOutcome verdict;        /* HK_SAME, HK_SLOWER, HK_FASTER or HK_UNSURE */
    const char *why_unsure;   /* or NULL */
    double change, low, high; /* of the later side's time, as shares; NAN if some copy never ran */
    double noise;             /* the share by which a pair strays; a quarter stray further */
    int pairs;
    double seconds;
} HkDuelResult;

/* Stops as soon as the answer is clear, or the next pair would pass the budget. */
HkDuelResult hk_duel(const HkDuel *duel);
/* Adds it to the findings of a check, in the measured layer. */
json_t *hk_duel_finding(const HkDuelResult *result, HkPlace place, json_t *findings);
