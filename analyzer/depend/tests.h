/* What the files of this folder share. */
#pragma once

#include "analyzer/depend/depend.h"

/* solver.c. Conditions are values; whatever in them is not affine counts as a free integer. */
typedef struct {
    bool is_solvable;
    bool is_exact; /* false if a solution may be due to what was left free, or the work budget ran out */
    bool is_loose; /* a long formula with a quotient was taken for a size of its own */
} HkSolution;

/* Where there is a solution, `fixed[i]` gets the value that `asked[i]` has in all those like it, or
 * HK_UNKNOWN_DISTANCE. The work done, in matrix elements, is taken off `budget`. */
HkSolution hk_solve(HkSolver *solver, HkValues *values, const HkList *conditions, const HkList *asked,
                    int64_t *fixed, int64_t *budget);

/* pair.c */
typedef struct {
    HkSolver *solver;
    const HkSizes *sizes;
    HkValues *values;
    const HkLoop *loop;
    int64_t budget;        /* what the solver may still spend on the loop */
    const HkLoop *against; /* an inner loop that a dependence must go backwards in, to count; or nullptr */
    HkList assumed;        /* char */
} HkTester;

typedef struct {
    HkVerdict is_absent;
    const char *rests_on;
    HkDependence dependence;
    bool is_loose;
} HkPairResult;

/* Whether `then` can touch what `first` did in an earlier iteration, at most `reach` iterations before. */
HkPairResult hk_test_pair(HkTester *tester, const HkAccess *first, const HkAccess *then, int64_t reach);
/* Whether every element that the load reads in an iteration is one that the store has written by then. */
bool hk_store_covers(HkTester *tester, const HkAccess *store, const HkAccess *load);

/* carried.c: what an iteration reads of those before it, in scalars and in elements that it updates. */
typedef struct {
    HkList reductions;  /* HkReduction */
    HkList recurrent;   /* HkCarried: read from the iteration before, and no reduction */
    HkList conditional; /* HkCarried: read after the loop, and assigned by only some iterations */
    HkList private;     /* HkCarried */
} HkCarriedUses;

/* `accesses` are those of the loop and of every loop inside it. */
HkCarriedUses hk_find_carried_uses(HkValues *values, const HkLoop *loop, const HkList *accesses);
