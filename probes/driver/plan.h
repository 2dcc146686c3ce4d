/* What `habakkuk bench` tells a driver: a tree of the kernel's inputs, and how to time it. The file holds
 * one HkPlan and then its nodes. Sizes are in the plan and not in the code, so a sweep builds once. */
#pragma once

#include <stdint.h>

enum { HK_PLAN_MOST_RANK = 8, HK_PLAN_MOST_CPUS = 1024, HK_PLAN_NAME_BYTES = 80, HK_PLAN_NONE = -1 };
/* The exit status of a driver whose last line on stderr says what went wrong. */
enum { HK_PLAN_FAILURE = 93 };

typedef enum {
    HK_NODE_REAL,
    HK_NODE_INT,
    HK_NODE_RECORD,  /* its children are members */
    HK_NODE_ARRAY,   /* its first child is the element; any others are single numbers that differ */
    HK_NODE_POINTER, /* to such an array; null without a child */
} HkNodeKind;

/* How a number follows from its index i. */
typedef enum {
    HK_FILL_ANY,      /* a real that the driver chooses */
    HK_FILL_CONSTANT, /* low */
    HK_FILL_RANDOM,   /* from low to high */
    HK_FILL_PATCHES,  /* 1 in patches that cover the share `high`, and else 0 */
    HK_FILL_STEPS,    /* low + step * (i / divisor), below the modulus if there is one */
    HK_FILL_BAND,     /* low + (i / divisor + i % divisor), likewise */
} HkFillKind;

typedef struct {
    HkFillKind kind;
    double low, high;
    int64_t step, divisor, modulus;
    int64_t diagonal; /* the distance between the diagonal elements of a square matrix, or 0 */
} HkFill;

typedef struct {
    HkNodeKind kind;
    int child, sibling;                     /* indices of nodes, or HK_PLAN_NONE */
    int64_t offset_bytes;                   /* within its parent */
    int64_t size_bytes;                     /* its own; a complex number's is that of its two parts */
    int64_t first, count;                   /* the elements that are reached */
    int64_t instances;                      /* the product of the counts around it */
    int64_t extents[HK_PLAN_MOST_RANK + 1]; /* of a Fortran array, after the last one's lower bound */
    HkFill fill;
    int is_complex, is_written;
    int may_be_kept; /* a variable that keeps what the program starts it with, unless that is zero */
    char name[HK_PLAN_NAME_BYTES];
} HkPlanNode;

typedef struct {
    int node_count;
    int scheme;        /* of the reals, or HK_PLAN_NONE to find one under which they stay finite and normal */
    int only_counts;   /* call once, and report the counters of a counting build */
    int starts_afresh; /* what a call writes would change the next one's path */
    int threads, copies;
    int cpu_count, cpus[HK_PLAN_MOST_CPUS]; /* one for each thread of each copy; none to stay where it is */
    double seconds, longest_call_seconds;
    int64_t flush_bytes; /* to push the data out of the caches before each call; or 0 */
    int64_t most_bytes;
} HkPlan;
