/* The commands, and what they share. */
#pragma once

#include "analyzer/directives/directives.h"
#include "analyzer/fortran/front.h"
#include "bench/compiler.h"
#include "roofline/analyse.h"
#include "support/headers.h"

enum { HK_EXIT_DONE = 0, HK_EXIT_REGRESSION = 1, HK_EXIT_BAD_INPUT = 2, HK_EXIT_UNDECIDED = 3 };

/* analyse.c. Returns the exit status, having printed whatever went wrong. */
int hk_command_analyse(char **words);
/* Of each --set and --taken that the analysis had no use for. */
void hk_warn_of_unused(const HkOptions *options);
/* bench.c */
int hk_command_bench(char **words);
/* check.c */
int hk_command_check(char **words);
/* generate.c */
int hk_command_generate(char **words);
/* machine.c */
int hk_command_machine(char **words);
/* report.c */
int hk_command_report(char **words);
/* run.c */
int hk_command_run(char **words);

/* arguments.c */
typedef struct {
    HkArena *arena;
    HkRequest request;
    GStrv inputs, outputs, graphs, functions;
    GPtrArray *flags; /* for the front end; ends in nullptr */
    char *machine, *build_folder, *cflags, *profile;
    GStrv compilers; /* only `bench` takes more than one */
    gboolean prints_json, prints_version, models_compiled;
    bool has_own_cflags;
    char *model_name;
    HkModel model;
} HkArguments;

/* For a command that adds to the options of the analysis, and needs no source. */
typedef struct {
    const char *usage, *summary;
    const GOptionEntry *entries;
    bool takes_compilers;
    const char *common; /* the names of those options of the analysis that it keeps; nullptr for all */
} HkOwnOptions;

/* Fills in everything but the machine; `own` may be nullptr. Clear the arguments whether or not it succeeds.
 */
bool hk_arguments_parse(HkArguments *arguments, char **words, const HkOwnOptions *own, GError **error);
/* `other` may be nullptr. */
bool hk_is_same_file(const char *path, const char *other);
/* That each file to be written can be, and is not the machine file or one of `inputs`, which may be nullptr.
 */
bool hk_arguments_check_outputs(const HkArguments *arguments, char **inputs, GError **error);
void hk_arguments_clear(HkArguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HkArguments, hk_arguments_clear)

/* analyse.c. Writes the files of -o and --dag. False if one failed, which has been printed. */
bool hk_write_outputs(const HkArguments *arguments, const json_t *result);

/* files.c */
typedef struct {
    json_t *errors; /* an array of messages */
    json_t *names;  /* its keys are the functions' names; filled only with --function */
    bool has_read;  /* some file could be read */
} HkFindings;

/* A file's own flags, then the command line's. Here and below, `database` may be nullptr. */
GPtrArray *hk_flags_for(const HkArguments *arguments, GHashTable *database, const char *path);
/* Through the front end of its language. A Fortran file must have been added to the library. */
HkUnit *hk_read_unit(const HkArguments *arguments, GHashTable *database, const HkHeaders *headers,
                     HkFortranLibrary *library, const char *path, GError **error);
/* What builds a file for this host. `library` holds the file if that is Fortran, and else may be nullptr. */
HkCompilerSetup hk_compiler_setup_for(const HkArguments *arguments, GHashTable *database,
                                      HkFortranLibrary *library, const char *path, const HkUnit *unit);
void hk_analyse_files(const HkArguments *arguments, GHashTable *database, const HkHeaders *headers,
                      const GPtrArray *paths, json_t *result, HkFindings *findings);

/* directives.c */
/* Sets the model from --directives, or else from a patch among the outputs. */
bool hk_read_model(HkArguments *arguments, GError **error);
/* Sets "directives" and "races" in the result of one file; and appends those to the result of all. */
void hk_add_directives(const HkArguments *arguments, const HkUnit *unit, const char *path, json_t *result);
void hk_join_directives(const HkArguments *arguments, json_t *result, const json_t *other, GHashTable *seen);

/* marked.c */
/* Joins each of the result's regions to its source, or gives it the "reason" that it is not. */
void hk_join_regions(const HkArguments *arguments, GHashTable *database, const HkHeaders *headers,
                     const GPtrArray *paths, json_t *result);
/* Adds the source files that lie beside those that the regions were compiled from, or else in this folder. */
void hk_guess_region_sources(GPtrArray *paths, const json_t *regions);

/* compiled.c. Never nullptr: a listing that cannot be used has a `fault`, and if the user can mend that,
 * there is an error too. */
struct HkListing *hk_listing_for(const HkCompilerSetup *setup, const HkMachine *machine, const HkUnit *unit,
                                 GError **error);

/* sources.c */
bool hk_is_source(const char *path);
/* The flags, with each folder and file in them replaced by what `path_for` gives, which is freed. */
GStrv hk_flags_with_paths(const char *const *words, char *(*path_for)(const char *path, const void *data),
                          const void *data);
/* Adds a file, or the source files under a folder in the order of their names. All that a folder holds
 * goes into `headers`. */
bool hk_sources_add(GPtrArray *paths, HkHeaders *headers, const char *input, GError **error);
/* compile_commands.json, as a table from the real path of each file to its flags. */
GHashTable *hk_sources_read_database(const char *build_folder, GError **error);
/* Adds its files, in the order of their names. */
void hk_sources_add_listed(GPtrArray *paths, GHashTable *database);
const char *const *hk_sources_flags(GHashTable *database, const char *path);
