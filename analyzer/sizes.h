/* The run-time values that a function's flow depends on, and formulas worked out from them. */
#pragma once

#include "analyzer/flow/flow.h"
#include "analyzer/options.h"

/* The value that stands in for a size that nobody gave. */
typedef struct {
    const HkValue *size;
    double value;
    bool is_row_length; /* and nothing else */
    bool is_start;      /* of loops, and of no array */
    bool is_unfitted;   /* a row length that is still to be measured */
} HkAssumed;

typedef struct {
    HkFlow *flow;
    const HkOptions *options;
    HkList passed; /* HkSetting: parameters that every caller gives the same constant */
    HkArena *unit_arena;
    GHashTable *assumed;     /* HkValue -> HkAssumed; or nullptr */
    const HkLoop *only_nest; /* the one outermost loop to lay out; or nullptr for all */
    bool leaves_unfitted;
    int rewriting; /* not 0 while no value changes, so that bindings share their work */
    double extent; /* to assume of a loop whose bound nobody gave; 0 for one that fills memory */
} HkSizes;

/* Whether the user means the name by what they have given. */
bool hk_sizes_is_called(const HkSizes *sizes, const char *name, const char *given);
/* The value with each size that is known put in: from --set, from the callers, or from a variable's
 * initialiser. Only --set counts if `is_strict`. */
const HkValue *hk_sizes_bind(const HkSizes *sizes, const HkValue *value, bool is_strict);
/* Adds to `unset` the sizes in a value that are not known, and to `assumptions` a line for each that is known
 * only from an initialiser or a caller. Either list may be nullptr. */
void hk_sizes_explain(const HkSizes *sizes, const HkValue *value, HkList *unset, HkList *assumptions);
/* The loops just inside one that are to be laid out, as HkLoop. */
HkList hk_sizes_children(const HkSizes *sizes, const HkLoop *loop);
/* Its figures are NAN unless a run has counted the loop. */
HkCounted hk_sizes_counted(const HkSizes *sizes, const HkLoop *loop);
/* Whether a bound value is a formula of counters alone. */
bool hk_value_is_countable(const HkValue *bound);

/* An iteration: the counter of the loop at each depth. */
typedef struct {
    int64_t counters[HK_DEEPEST_NEST + 1];
    /* Gives the parts that are neither counters nor formulas. They are 0 if this is nullptr. */
    int64_t (*lookup)(const HkValue *part, const void *data);
    const void *data;
    uint64_t trace; /* a hash of which way each comparison, minimum and maximum went */
} HkPoint;

int64_t hk_value_at(const HkValue *value, HkPoint *point);

/* count.c: how many iterations of a loop, over one call, meet a condition. `conditions[d]` is the one within
 * the loop at depth d, already bound and countable. NAN if a trip count is unknown, or past the work budget.
 */
double hk_count_iterations(const HkSizes *sizes, const HkLoop *loop, const HkValue *const *conditions);
