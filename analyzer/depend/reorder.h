/* Whether the iterations of loops may run in another order. */
#pragma once

#include "analyzer/depend/depend.h"

typedef struct {
    HkSolver *solver;
    const HkSizes *sizes;
    HkList *rests_on;   /* char: gains what a "yes" takes for granted, such as "a not overlapping b" */
    bool reorders_sums; /* set if the terms of a real reduction would be taken in another order */
} HkLegality;

/* Those of a loop and of every loop inside it, as HkAccess, in order. */
HkList hk_loop_accesses(HkArena *arena, const HkLoop *loop);
/* The one scalar that steps evenly in a loop that runs to its bound; else nullptr. */
const HkCarried *hk_loop_induction(const HkLoop *loop);
/* Adds the overlaps between arrays that the language does not rule out in a loop. */
void hk_note_overlaps(HkLegality *legality, const HkLoop *loop);

/* Whether `inner` may go outside `outer`, in a perfect nest. */
bool hk_may_swap(HkLegality *legality, const HkLoop *outer, const HkLoop *inner);
/* The same where `outer` holds other statements too, which go into loops of their own. */
bool hk_may_split_and_swap(HkLegality *legality, const HkLoop *outer, const HkLoop *inner);
/* Whether a fused loop does with its arrays what the two did, if its first `count` accesses are the first's.
 */
bool hk_fusion_keeps_order(HkLegality *legality, const HkLoop *fused, int count);
