/* From the raw record of habakkuk-probe to a machine file. */
#pragma once

#include "result/result.h"
#include "roofline/model.h"

/* calibrate.c. `core` has the ports, operations and sources of a machine file, and is corrected by the
 * samples. Fails if the record is not whole, or its roofs did not repeat. `where` is for messages. */
HkMachine *hk_calibrate(const json_t *raw, const json_t *core, const char *where, GError **error);
/* Checks it against its schema. */
bool hk_raw_check(const json_t *raw, const char *where, GError **error);
/* The bytes that one iteration of a stream sample moves at each of a machine file's levels. */
void hk_sample_traffic(const json_t *sample, const json_t *levels, HkTransfer bytes[HK_MOST_LEVELS]);

/* costs.c: adds rows to "operations" where the samples show the table to be wrong. */
void hk_correct_costs(json_t *machine, const json_t *samples);

/* Of one instruction on one core; NAN if it was not timed. */
double hk_sample_cycles(const json_t *samples, double clock_hz, const char *kind, const char *name,
                        const char *type, double bits);

/* hazards.c: adds "cycles", "scheduler_window", and the levels' "strided_cycles". */
void hk_add_hazards(json_t *machine, const json_t *samples);

/* overlap.c: sets each level's "overlaps" and "bytes_per_cycle", and "fit_error", to predict the samples
 * best. */
void hk_fit_overlap(HkMachine *machine, const json_t *samples);

/* mca.c: a core's table from llvm-mca. */
/* The assembly to give it, to be freed. `bits` is the widest vector. */
char *hk_mca_input(bool is_arm, int bits, bool has_fma);
/* From what `llvm-mca --instruction-tables --json` says of that input; nullptr if it is something else. */
json_t *hk_mca_core(const char *output, bool is_arm, int bits, bool has_fma);
/* The same of any input, as an array with each instruction's "latency" and "cycles". */
json_t *hk_mca_rows(const char *output);

/* Adds what llvm-mca does not say from another machine file: libm, and the size of the window. */
void hk_mca_complete(json_t *core, const json_t *other);
