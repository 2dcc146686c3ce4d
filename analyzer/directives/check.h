/* What the files that look for races share. */
#pragma once

#include "analyzer/directives/study.h"

typedef struct {
    HkStudy *study;
    HkSite *site;
    const HkDirective *own;
    const HkDirective *team; /* the one that starts the threads; nullptr if a caller does */
    HkList *races;
    int shared_depth, collapsed; /* the loops of the nest that it surely shares out, and that it may */
} HkCheck;

/* sharing.c */
/* Fills in the rest from the site. False if the loop has no directive that can be checked. */
bool hk_check_open(HkCheck *check);
void hk_check_report(const HkCheck *check, const char *kind, const char *name, const char *message);
/* As hk_directive_clause, for a variable or its COMMON block. */
const char *hk_check_clause(const HkCheck *check, const HkDirective *directive, const char *clauses,
                            const HkVar *var);
/* Whether OpenMP makes it private as the counter of a loop. */
bool hk_check_counts_loop(const HkCheck *check, const HkVar *var);
/* True only if the threads surely have one between them. */
bool hk_check_shares(const HkCheck *check, const HkVar *var);
/* Whether one thread at a time may run the line. */
bool hk_check_guards(const HkCheck *check, HkPosition at);
/* The HkAccess in a loop of the nest that are shared, unguarded, and made whatever the data. */
HkList hk_check_accesses(const HkCheck *check, const HkLoop *loop);

/* nowait.c: whether the next loop needs the barrier that this one does without. */
void hk_check_nowait(const HkCheck *check);
