/* The Fortran front end. */
#pragma once

#include "analyzer/ir.h"
#include "support/headers.h"

/* The files in which modules and external procedures are looked for: those added, then those in the folders
 * that -I names. Every function here may be called from several threads at once. */
typedef struct HkFortranLibrary HkFortranLibrary;

/* `flags` are those for the files found through -I. They and `headers` must outlive the library. */
HkFortranLibrary *hk_fortran_library_new(const char *const *flags, const HkHeaders *headers);
void hk_fortran_library_free(HkFortranLibrary *library);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkFortranLibrary, hk_fortran_library_free)

/* Whether the name is that of a Fortran file. */
bool hk_fortran_is_source(const char *path);
/* Makes reading follow calls into other files however large the callees are, at the cost of their size. */
void hk_fortran_follow_all(HkFortranLibrary *library);
/* Add every input before reading any. A file that cannot be read is reported by hk_fortran_read. */
void hk_fortran_add(HkFortranLibrary *library, const char *path, const char *const *flags);
/* Lowers a file that was added. Errors in the source are in the unit, and mark the procedures that hold them.
 * The library must outlive the unit. Needs a stack as large as that of hk_run_on_large_stack. */
HkUnit *hk_fortran_read(HkFortranLibrary *library, const char *path, GError **error);
/* The other files in reach whose modules a file that was added uses, directly or not, in an order in which
 * they can be compiled. To be freed. */
GStrv hk_fortran_needed_files(HkFortranLibrary *library, const char *path);
