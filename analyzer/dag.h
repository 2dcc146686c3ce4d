/* The data-flow graph of one iteration: the work that is left once equal values are merged, invariants
 * hoisted and branches settled. It lives in the flow's arena. */
#pragma once

#include "analyzer/path.h"

/* How an address moves from one iteration to the next. */
typedef enum { HK_STRIDE_NONE, HK_STRIDE_UNIT, HK_STRIDE_SHORT, HK_STRIDE_LONG, HK_STRIDE_INDIRECT } HkStride;

typedef struct HkNode {
    int index;   /* inputs come earlier */
    HkWork work; /* HK_WORK_NONE for an invariant, a carried value, or an element that stays in a register */
    const HkValue *value;
    const HkAccess *store; /* if it is one; its first input is then the value stored */
    HkPosition at;
    HkList inputs; /* HkNode */
    int uses;
    int size_bytes; /* of its widest operand */
    HkStride stride;
    bool is_duplicate; /* the second half of a complex element, or a second access to one element */
    bool is_masked;    /* a store that only some iterations make */
    bool is_invariant;
    int64_t reuse_gap; /* another node makes the same value this many iterations earlier; 0 if none does */
} HkNode;

/* A value that one iteration hands to a later one. */
typedef struct {
    HkNode *from, *to;
    int64_t distance;
    const HkArray *through;
} HkCarry;

typedef struct {
    const HkLoop *loop;
    HkList nodes;   /* HkNode */
    HkList carries; /* HkCarry */
    int written[HK_FLOP_KINDS];
    double share; /* of the iterations */
} HkDag;

/* With `has_all_arms`, the graph of vector code: the path settles only the branches that the loop does not
 * vary. */
HkDag *hk_dag_new(const HkPath *path, bool has_all_arms);
/* What a node is, in a few words of the user's own: "a[j][i-1]", "*", "dt". */
const char *hk_node_label(HkValues *values, const HkNode *node);

/* shift.c: what neighbouring iterations have in common. Sets `reuse_gap`, and adds the carries through
 * memory. */
void hk_dag_relate_iterations(HkValues *values, HkDag *dag);
/* The bytes that an address advances by in each iteration; nullptr unless that is the same in all of them. */
const HkValue *hk_address_stride(HkValues *values, const HkValue *address, const HkLoop *loop);
