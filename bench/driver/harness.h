/* Builds the drivers of one source file, and runs them. */
#pragma once

#include "bench/compiler.h"
#include "bench/driver/inputs.h"
#include "result/result.h"

#include <sched.h>

typedef struct HkHarness HkHarness;

/* The unit must outlive it. */
HkHarness *hk_harness_new(const HkCompilerSetup *setup, const HkUnit *unit, bool uses_openmp, GError **error);
void hk_harness_free(HkHarness *harness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkHarness, hk_harness_free)
/* A further file that the kernels call into. A slice already has what it needs of any in Fortran. */
void hk_harness_link_also(HkHarness *harness, const char *source);
HkCompiler *hk_harness_compiler(const HkHarness *harness);

/* The path of the program that times the inputs' function. It is built unless other sizes already have it. */
const char *hk_harness_build(HkHarness *harness, HkInputs *inputs, GError **error);
/* The same for a counting build, whose counters `pairs` then describes as HkCounter. */
const char *hk_harness_build_counting(HkHarness *harness, HkInputs *inputs, HkList *pairs, GError **error);

/* run.c. Completes the plan from the inputs, runs a program, and returns its record. A crash or a hang is an
 * error that says so. */
json_t *hk_driver_run(const char *program, HkInputs *inputs, HkPlan plan, GError **error);
/* How many CPUs this process may use. */
int hk_driver_cpus();
/* Holds this thread, and so its children, to the CPUs of one run. Returns those that it had. */
cpu_set_t hk_driver_pin(int threads);

/* record.c */
/* The "seconds" of a function: best, median, spread, samples and calls. */
json_t *hk_record_seconds(const json_t *record);
/* Its "inputs": the arrays, the switches, and what they hold. */
json_t *hk_record_inputs(const json_t *record, const HkInputs *inputs);
/* How many statements of input or output a counting build met. */
double hk_record_transfers(const json_t *record, const HkList *pairs);
/* Adds a counting build's frequencies to the options, as `taken` and `counted`. */
void hk_record_counts(const json_t *record, const HkInputs *inputs, const HkList *pairs, HkOptions *options);
