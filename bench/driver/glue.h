/* The generated part of a driver, which hands the inputs to the runtime of probes/driver and makes the call.
 * The texts live in the arena of the inputs. */
#pragma once

#include "bench/driver/inputs.h"

/* glue_c.c: to be compiled after the user's file. */
const char *hk_glue_c(HkInputs *inputs);
/* Plain C for the callees that are to do nothing; nullptr if there are none. */
const char *hk_glue_idle(const HkInputs *inputs);
/* Every pointer is `char *`, and what is no number is nullptr. */
const char *hk_glue_c_type(const HkType *type);

/* glue_fortran.c: an external procedure, in the source's own form, to be compiled after the slice. */
const char *hk_glue_fortran(HkInputs *inputs, GError **error);
/* Whether the glue sets a root up. The rest keep what the program starts them with. */
bool hk_glue_reaches(const HkInputs *inputs, const HkInput *root);

/* counting.c: plain C that does what the IR does, and counts. */
typedef struct {
    const HkStmt *loop; /* or nullptr for a branch */
    HkPosition at;      /* nowhere for input and output */
} HkCounter;
/* Fills `pairs` with an HkCounter for each pair of counters: reached and held, or entered and iterated. */
const char *hk_glue_counting(HkInputs *inputs, HkList *pairs);

/* A file of bench/driver/templates with each @KEY@ replaced. Keys and values alternate, up to a nullptr. */
const char *hk_glue_fill(HkArena *arena, const char *template_name, const char *const *pairs);
