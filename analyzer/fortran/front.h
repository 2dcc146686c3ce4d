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
/* Makes it also give what a slice does under a driver: the calls that the slice leaves out are idle, and the
 * tests that the driver's data decides are spelt out. */
void hk_fortran_follow_slices(HkFortranLibrary *library);
/* Add every input before reading any. A file that cannot be read is reported by hk_fortran_read. */
void hk_fortran_add(HkFortranLibrary *library, const char *path, const char *const *flags);
/* Lowers a file that was added. Errors in the source are in the unit, and mark the procedures that hold them.
 * The library must outlive the unit. Needs a stack as large as that of hk_run_on_large_stack. */
HkUnit *hk_fortran_read(HkFortranLibrary *library, const char *path, GError **error);

/* The part of a program that some of its procedures need, as files that compile without the rest. Its modules
 * are named as the user's, after HK_SLICE_PREFIX, and have no private data. A main program is a module too,
 * unless it is itself asked for. */
#define HK_SLICE_PREFIX "hk_"
typedef struct {
    const char *name, *text;
    bool is_own; /* it is made from the file that holds those procedures */
} HkSliceFile;
typedef struct {
    HkList files; /* HkSliceFile, in the order in which to compile them */
    /* A call that needs what is not in reach goes to hk_idle_1, hk_idle_2 and so on, for the caller to
     * define. */
    int idle_calls;
    const char *lacks; /* a name that is not in reach, for want of which there are no files; or nullptr */
} HkSlice;
/* `functions` are HkFunction, from the unit of a file that was added. */
HkSlice hk_fortran_slice(HkFortranLibrary *library, const char *path, const HkList *functions,
                         HkArena *arena);
/* The other files in reach whose modules a file that was added uses, directly or not, in an order in which
 * they can be compiled. To be freed. */
GStrv hk_fortran_needed_files(HkFortranLibrary *library, const char *path);
