/* Puts the time of a call on the roofline: that of a region, or of a function under `bench`. */
#pragma once

#include "result/result.h"
#include "roofline/model.h"

typedef struct {
    const HkMachine *machine;
    json_t *kernels; /* the entries of the loops that it runs */
    double passes;   /* through them, that one thread makes in a call */
    int copies;      /* threads that each run them whole */
    double flops, seconds;
    bool is_whole;    /* the kernels are all of its work, so their traffic and their ceilings are its own */
    const char *from; /* "bench" or "region" */
} HkTimedCall;

/* The sum over the kernels of a figure for one iteration, for one thread's part in a call. With no path, of
 * the iterations. */
double hk_call_sum(const HkTimedCall *call, const char *path);
/* By level. */
json_t *hk_call_bytes(const HkTimedCall *call);
/* Sets the entry's "ceiling", "prediction" and "measured", and the "measured" of a lone kernel. */
void hk_call_place(const HkTimedCall *call, json_t *entry);
/* Why a list of HkKernel does not add up to a call; or nullptr. */
const char *hk_call_why_partial(const HkList *kernels);
