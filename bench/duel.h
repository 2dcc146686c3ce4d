/* Decides whether one program is slower than another, on a machine that is shared.
 *
 * The two run in pairs, in random order, so that drift and neighbours meet both alike. Copies of one binary
 * differ steadily by a few per cent, with where their pages fall, so each side has several, and the interval
 * is Student's, at 99%, over the copies' own changes: more runs of one unlucky copy cannot narrow it.
 *
 * Pin this thread to the cores that the runs are to use: runs that may land on any are three times as noisy,
 * and those are the cores on which neighbours are looked for. */
#pragma once

#include "result/findings.h"

enum { HK_DUEL_COPIES = 8, HK_DUEL_SECONDS = 10 };

typedef struct {
    /* Runs one copy, from 0, of the earlier or the later side, and returns its seconds for a call. Anything
     * but a positive number ends the duel. A few ms a run is enough. */
    double (*time)(bool is_later, int copy, void *data);
    void *data;
    double tolerance; /* as a share: 0.02 */
    double budget_seconds;
    guint32 seed;
    /* For a simulated machine: its time, and what hk_neighbours_seconds would say there. Else nullptr. */
    double (*clock)(void *data), (*neighbours)(void *data);
} HkDuel;

typedef struct {
    HkOutcome verdict;        /* HK_SAME, HK_SLOWER, HK_FASTER or HK_UNSURE */
    const char *why_unsure;   /* or nullptr */
    double change, low, high; /* of the later side's time, as shares; NAN if some copy never ran */
    double noise;             /* the share by which a pair strays; a quarter stray further */
    double busy;              /* the share of the cores that others held */
    int pairs;
    double seconds;
} HkDuelResult;

/* Stops as soon as the answer is clear, or the next pair would pass the budget. */
HkDuelResult hk_duel(const HkDuel *duel);
/* Adds it to the findings of a check, in the measured layer. */
json_t *hk_duel_finding(const HkDuelResult *result, HkPlace place, json_t *findings);
