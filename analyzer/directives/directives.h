/* Directives for a unit's loops, and the faults in those that it has. */
#pragma once

#include "analyzer/ir.h"

typedef enum { HK_NO_DIRECTIVES, HK_OPENMP, HK_OPENACC } HkModel;

/* A line to add, without its ending. */
typedef struct {
    int before_line;
    const char *text;
} HkInsertion;

typedef struct {
    const char *name; /* "private", "reduction" */
    const char *op;   /* of a reduction; else nullptr */
    HkList items;     /* char */
} HkClause;

/* What is done about one loop. */
typedef struct {
    const HkFunction *function;
    const HkStmt *stmt;
    const char *reason;    /* why it is left alone; or nullptr, and then the rest holds */
    int within_line;       /* of the loop around it that gets a directive, or 0 */
    const char *directive; /* on one line */
    HkList clauses;        /* HkClause */
    HkList rests_on;       /* char */
    int region_line;       /* of the first loop of the region that it shares with others, or 0 */
    bool has_nowait, changes_rounding;
    HkList insertions; /* HkInsertion, in order */
} HkProposal;

typedef struct {
    const HkFunction *function;
    int line;         /* of the directive */
    const char *kind; /* as docs/results.md lists them */
    const char *variable, *message;
} HkRace;

typedef struct {
    HkModel model;
    bool assumes_no_alias;
    HkList functions; /* HkFunction: those to look at, all of one file */
    int line;         /* only the nest that holds it; 0 for all */
} HkDirectiveRequest;

typedef struct {
    HkList proposals; /* HkProposal: one for each loop, outer ones first; none without a model */
    HkList races;     /* HkRace */
} HkDirectives;

/* The result lives in the unit's arena. Needs a thread from hk_run_on_large_stack. */
HkDirectives hk_find_directives(const HkUnit *unit, const HkDirectiveRequest *request);
