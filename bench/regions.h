/* From the raw records of libhabakkuk, and from likwid's output, to the "regions" of a result. */
#pragma once

#include "result/result.h"

/* regions.c */
/* Merges threads, processes and ranks. A region follows the one that it began in, and adds to "notes" what is
 * amiss. Records of other kinds are passed over. */
void hk_regions_add(json_t *result, const json_t *records);
/* Runs a command, with its output on stderr and no counters, and returns an array of its regions, each with
 * "name", "calls" and "seconds.total". nullptr if it fails. `environment` may be nullptr for this process's.
 */
json_t *hk_regions_measure(char **argv, char **environment, GError **error);

/* likwid_regions.c */
/* Reads the CSV of `likwid-perfctr -m -O`, and sets "counted" in each region that it names. One that the
 * result lacks is added, with likwid's time. */
bool hk_regions_read_likwid(json_t *result, const char *path, GError **error);
