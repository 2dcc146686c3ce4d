/* The front end for C, C++, CUDA and OpenCL. */
#pragma once

#include "analyzer/ir.h"
#include "support/headers.h"

/* Reads a file, or a bare fragment of C declarations and loops, as a compiler given `flags` would. Flags that
 * do not change how source is read are ignored, and a header that they do not find is looked for in
 * `headers`. Returns nullptr only if nothing could be read: errors in the source are in the unit, and mark
 * the functions that they touch. Call it on a thread from hk_run_on_large_stack. */
HkUnit *hk_c_read(const char *path, const char *const *flags, const HkHeaders *headers, GError **error);
/* Reads C files as one that includes each in turn. */
HkUnit *hk_c_read_together(const char *const *paths, const char *const *flags, GError **error);

/* Whether the name is that of a C, C++, CUDA or OpenCL file other than a header. */
bool hk_c_is_source(const char *path);
bool hk_c_is_cxx(const char *path);
