/* Runs llvm-mca. */
#pragma once

#include <glib.h>

/* Its table of the instructions, one a line, on a CPU as LLVM names it: JSON, to be freed. nullptr if it
 * fails.
 */
char *hk_mca_table(const char *instructions, bool is_arm, const char *cpu, GError **error);
