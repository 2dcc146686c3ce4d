/* The user's compiler with the user's flags. It runs in a temporary folder of its own, so that objects,
 * module files and whatever else it writes never land among the sources. */
#pragma once

#include "analyzer/fortran/front.h"

typedef struct HkCompiler HkCompiler;

/* Lists end in nullptr, and any of them may be nullptr. */
typedef struct {
    const char *source;  /* the user's file, which gives the language */
    const char *command; /* "ifx" or "ccache gcc"; nullptr for $CC, $CXX or $FC, else the usual name */
    const char *const
        *file_flags;            /* its entry in compile_commands.json, less what names inputs and outputs */
    const char *const *flags;   /* from the command line */
    bool has_own_flags;         /* --cflags was given, so -O3 and an instruction set are not added */
    const char *const *targets; /* flags for the instruction set, of which the first that the compiler
                                   knows is taken; nullptr for this host's */
    const char *const *modules; /* the Fortran files that the source needs, each after its own needs */
    HkFortranLibrary *library;  /* the source was added to it; for whoever would compile a slice instead */
    const char *standard;       /* as in its unit */
} HkCompilerSetup;

typedef enum { HK_TO_OBJECT, HK_TO_ASSEMBLY } HkCompilerOutput;

/* Copies what it needs of the setup. Fails if the compiler is not found. */
HkCompiler *hk_compiler_new(const HkCompilerSetup *setup, GError **error);
/* Removes the folder and all in it. */
void hk_compiler_free(HkCompiler *compiler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkCompiler, hk_compiler_free)

/* Every text and path that is returned below belongs to the compiler. */
const char *hk_compiler_name(const HkCompiler *compiler);
/* The flags in force, without macros, folders and warnings: "-O3 -march=native". */
const char *hk_compiler_flags(const HkCompiler *compiler);
const char *hk_compiler_folder(const HkCompiler *compiler);
/* The user's file by its absolute path, for a generated file to include. */
const char *hk_compiler_source(const HkCompiler *compiler);
/* Writes a generated file into the folder, or below it. Returns its path, or nullptr. */
const char *hk_compiler_write(HkCompiler *compiler, const char *name, const char *text, GError **error);

/* These return the path of what they made. On failure they return nullptr, and the error holds the compiler's
 * own first errors. `extra` flags follow the user's; the list ends in nullptr, and may be nullptr. */
/* Compiles the user's file, or a generated one in its language. The first call compiles the modules. */
const char *hk_compiler_compile(HkCompiler *compiler, const char *path, HkCompilerOutput output,
                                const char *const *extra, GError **error);
/* Compiles plain C to an object, at -O2 and with none of the user's flags, whatever the user's language. */
const char *hk_compiler_compile_c(HkCompiler *compiler, const char *path, const char *const *extra,
                                  GError **error);
/* Links the objects, those of the modules, and libm into a program. */
const char *hk_compiler_link(HkCompiler *compiler, const char *const *objects, const char *const *extra,
                             GError **error);
