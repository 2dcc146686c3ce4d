/* The raw records that libhabakkuk and libhabakkuk-gpu write, one for each process. */
#pragma once

#include "result/result.h"

/* Reads one record, or each in a folder, into an array of them. */
bool hk_records_read(json_t *records, const char *path, GError **error);
/* Runs a command as hk_child_run does, and reads what it records. `environment` may be nullptr for this
 * process's. Returns whether the records were read: the error is also set if the command failed after it
 * started. */
bool hk_records_of_command(json_t *records, char **argv, char **environment, bool prints_to_stderr,
                           GError **error);
