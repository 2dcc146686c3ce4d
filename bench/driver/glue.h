/* The generated part of a driver, which hands the inputs to the runtime of probes/driver and makes the call.
 * The texts live in the arena of the inputs. */
#pragma once

#include "bench/driver/inputs.h"

/* glue_c.c: to be compiled after the user's file. */
const char *hk_glue_c(HkInputs *inputs);
/* Every pointer is `char *`, and what is no number is nullptr. */
const char *hk_glue_c_type(const HkType *type);

/* glue_fortran.c: for a procedure of a module, the user's file with the glue inside that module, where all
 * that is private can be named. For any other, a file to be compiled beside it. */
const char *hk_glue_fortran(HkInputs *inputs, GError **error);
/* host.c: the file of a procedure's module or main program, with the text as one more procedure of that. */
const char *hk_glue_into_host(HkArena *arena, const HkFunction *procedure, const char *text);
/* Whether the glue sets a root up. The rest keep what the program starts them with. */
bool hk_glue_reaches(const HkInputs *inputs, const HkInput *root);

/* counting.c: plain C that does what the IR does, and counts. */
typedef struct {
    const HkStmt *loop; /* or nullptr for a branch */
    HkPosition at;
} HkCounter;
/* Fills `pairs` with an HkCounter for each pair of counters: reached and held, or entered and iterated. */
const char *hk_glue_counting(HkInputs *inputs, HkList *pairs);

/* A file of bench/driver/templates with each @KEY@ replaced. Keys and values alternate, up to a nullptr. */
const char *hk_glue_fill(HkArena *arena, const char *template_name, const char *const *pairs);
