/* What the user says about a run that the source does not. */
#pragma once

#include "analyzer/arena.h"

/* --set NAME=VALUE */
typedef struct {
    const char *name;
    double value;
    bool is_used; /* set by the analysis, so that a misspelt name can be reported */
} HkSetting;

/* --taken LINE=FRACTION: how often the condition of the branch on that line holds. */
typedef struct {
    int line;
    double fraction;
    bool is_used;
} HkTaken;

/* Of those in one loop that go both ways. */
enum { HK_MOST_TAKEN = 8 };

/* What a run showed of a loop that data ends, or that branches lead to. */
typedef struct {
    const struct HkStmt *loop;
    double mean_trips; /* NAN where the sizes give them */
    double iterations; /* in one call */
} HkCounted;

typedef struct {
    HkList settings; /* HkSetting */
    HkList taken;    /* HkTaken */
    HkList counted;  /* HkCounted */
    bool assumes_no_alias;
    bool assumes_rows_apart; /* of a flattened array, where the row length looks like one */
} HkOptions;
