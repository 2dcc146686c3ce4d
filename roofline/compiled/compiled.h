/* A kernel as the compiler made it. */
#pragma once

#include "roofline/compiled/pipeline.h"
#include "roofline/model.h"

/* match.c */
/* One of the loops that a kernel became. */
typedef struct {
    const HkCodeLoop *loop;
    HkList route;      /* HkInstruction: its heaviest way round */
    double iterations; /* of the source, in a pass */
    int rows;          /* iterations of the loop around it that a pass works on at once */
    int vector_bits;
    int first_line, last_line;
    double flops, stores;  /* for an iteration of the source */
    bool has_uneven_steps; /* some address moves by what only the run can tell */
    bool is_interchanged;  /* it runs along an outer loop of the source */
} HkVersion;

/* HkVersion: the one that does the work first, then those that could take what it leaves over. Empty if there
 * is none, and then *reason says why. */
HkList hk_kernel_versions(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic,
                          const char **reason);
/* The version by its lightest way round. */
HkVersion hk_version_lightest(HkScope *scope, const HkVersion *version);
/* "memset", "memcpy" or "memmove" if the kernel has become a call to one; else nullptr. */
const char *hk_kernel_library_call(HkScope *scope, const HkKernel *kernel);

/* compiled.c */
struct HkCompiled {
    const char *reason; /* why nothing below is known, or nullptr */
    const char *call;   /* to the C library, in place of a loop; or nullptr */
    HkVersion version;
    HkTiming pass;      /* of the main loop, by itself */
    double cycles;      /* for an iteration of the source, with what starts and ends each row */
    double load_cycles; /* for the same */
    const char *bound;
};

HkCompiled hk_compiled_of(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic);
