/* Whether a loop's iterations are independent. A loop is only ever called parallel on proof. */
#pragma once

#include "analyzer/sizes.h"

/* In order of strength: the verdict on a loop is the least of those on its parts. */
typedef enum { HK_NO, HK_UNPROVEN, HK_YES } HkVerdict;

#define HK_UNKNOWN_DISTANCE INT64_MIN

/* Two accesses that touch one element in different iterations, at least one of them a store. */
typedef struct {
    const HkAccess *first, *then;
    bool is_certain;
    int distance_count; /* in iterations: of the loop that carries it, then of those inside that hold both */
    int64_t distances[HK_DEEPEST_NEST];
} HkDependence;

typedef struct {
    const HkArray *array;
    HkOp op;
    bool is_real; /* so that reordering it changes the rounding */
} HkReduction;

typedef struct {
    HkVerdict verdict;
    const char *reason; /* what prevents it, or what it rests on; nullptr for HK_YES */
} HkFinding;

typedef struct {
    HkFinding parallel;     /* as it is written, with its scalars private */
    HkFinding with_clauses; /* once reductions and scratch arrays are declared, as OpenMP lets them be */
    HkFinding vectorises;   /* of an innermost loop; real reductions aside, which need leave to reassociate */
    HkList dependences;     /* HkDependence: the first few */
    HkList reductions;      /* HkReduction */
    HkList privates;        /* HkArray: scalars and scratch arrays declared outside the loop */
    HkList last_values;     /* HkArray: the private scalars that are read after the loop */
    HkList recurrent;       /* HkArray: the scalars that an iteration reads from the one before */
    HkList assumed;         /* char: what `assumes_rows_apart` let pass */
} HkLoopFacts;

/* Holds the solver. One serves a whole run. */
typedef struct HkSolver HkSolver;
HkSolver *hk_solver_new();
void hk_solver_free(HkSolver *solver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkSolver, hk_solver_free)

/* The result lives in the flow's arena. */
const HkLoopFacts *hk_loop_facts(HkSolver *solver, const HkSizes *sizes, const HkLoop *loop);
const HkReduction *hk_facts_reduction(const HkLoopFacts *facts, const HkArray *array);
/* Whether a store and an access to another array, both in the loop, may for all the language says meet. */
bool hk_accesses_may_overlap(const HkLoop *loop, const HkAccess *store, const HkAccess *other);

/* Whether the language keeps two arrays from overlapping. */
bool hk_arrays_are_apart(const HkArray *a, const HkArray *b);
/* A dependence among some of a loop's accesses that is certain, and spans at most `reach` iterations; or
 * nullptr. */
const HkDependence *hk_find_dependence(HkSolver *solver, const HkSizes *sizes, const HkLoop *loop,
                                       const HkList *accesses, int64_t reach);
/* "a[i - 1] at line 4 reads what a[i] at line 4 wrote 1 iteration earlier" */
const char *hk_dependence_text(HkArena *arena, const HkDependence *found);
/* Whether a scalar's next value is worked out from its own last one. */
bool hk_carried_feeds_itself(const HkCarried *carried, const HkLoop *loop);
