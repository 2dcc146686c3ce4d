/* Analyses every file, on all cores, and joins the results in the order of the paths. */
#include "analyzer/c/front.h"
#include "analyzer/fortran/front.h"
#include "cli/cli.h"
#include "result/result.h"
#include "roofline/compiled/listing.h"

#include <omp.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    const HkArguments *arguments;
    GHashTable *database;
    const HkHeaders *headers;
    HkFortranLibrary *library;
} Batch;

GPtrArray *hk_flags_for(const HkArguments *arguments, GHashTable *database, const char *path)
{
    GPtrArray *flags = g_ptr_array_new();
    for (const char *const *flag = hk_sources_flags(database, path); flag && *flag; flag++)
        g_ptr_array_add(flags, (char *)*flag);
    g_ptr_array_extend(flags, arguments->flags, nullptr, nullptr);
    return flags;
}

HkUnit *hk_read_unit(const HkArguments *arguments, GHashTable *database, const HkHeaders *headers,
                     HkFortranLibrary *library, const char *path, GError **error)
{
    g_autoptr(GPtrArray) flags = hk_flags_for(arguments, database, path);
    return hk_fortran_is_source(path) ? hk_fortran_read(library, path, error)
                                      : hk_c_read(path, (const char *const *)flags->pdata, headers, error);
}

HkCompilerSetup hk_compiler_setup_for(const HkArguments *arguments, GHashTable *database,
                                      HkFortranLibrary *library, const char *path, const HkUnit *unit)
{
    HkArena *arena = unit->arena;
    g_auto(GStrv) needed = hk_fortran_is_source(path) ? hk_fortran_needed_files(library, path) : nullptr;
    const char **modules = HK_NEW_ARRAY(arena, const char *, needed ? g_strv_length(needed) + 1 : 1);
    for (int i = 0; needed && needed[i]; i++)
        modules[i] = hk_arena_printf(arena, "%s", needed[i]);
    return (HkCompilerSetup){.source = path,
                             .command = arguments->compilers ? arguments->compilers[0] : nullptr,
                             .file_flags = hk_sources_flags(database, path),
                             .flags = (const char *const *)arguments->flags->pdata,
                             .has_own_flags = arguments->has_own_cflags,
                             .modules = modules,
                             .standard = unit->standard,
                             .library = library};
}

/* The analysis writes to the settings, so each file works on copies. */
static HkRequest own_request(HkArena *arena, const HkRequest *shared)
{
    HkRequest own = *shared;
    own.options.settings = own.options.taken = (HkList){};
    HK_EACH (const HkSetting, setting, shared->options.settings) {
        HkSetting *copy = HK_MAKE(arena, HkSetting, .name = setting->name, .value = setting->value);
        hk_list_add(arena, &own.options.settings, copy);
        own.swept = setting == shared->swept ? copy : own.swept;
    }
    HK_EACH (const HkTaken, taken, shared->options.taken)
        hk_list_add(arena, &own.options.taken,
                    HK_MAKE(arena, HkTaken, .line = taken->line, .fraction = taken->fraction));
    return own;
}

static void note_used(const HkOptions *shared, const HkOptions *own)
{
#pragma omp critical(used)
    {
        HK_EACH (const HkSetting, setting, own->settings)
            ((HkSetting *)shared->settings.items[setting_index])->is_used |= setting->is_used;
        HK_EACH (const HkTaken, taken, own->taken)
            ((HkTaken *)shared->taken.items[taken_index])->is_used |= taken->is_used;
    }
}

/* nullptr unless --compiled is given, or if the file holds none of the functions that were picked. */
static HkListing *listing_of(const Batch *batch, const char *path, const HkUnit *unit, json_t *errors)
{
    const HkArguments *arguments = batch->arguments;
    bool is_picked = !arguments->functions;
    HK_EACH (const HkFunction, function, unit->functions)
        for (char **wanted = arguments->functions; function->is_reported && wanted && *wanted; wanted++)
            is_picked |= hk_function_is_called(function, *wanted);
    if (!arguments->models_compiled || !is_picked)
        return nullptr;
    g_autoptr(GError) error = nullptr;
    HkCompilerSetup setup = hk_compiler_setup_for(arguments, batch->database, batch->library, path, unit);
    HkListing *listing = hk_listing_for(&setup, arguments->request.run.machine, unit, &error);
    if (error)
        hk_json_add(errors, hk_json_text(error->message));
    return listing;
}

/* A result with "errors" beside it, and "names" and "included" unless the file could not be read. */
static json_t *analyse_file(const Batch *batch, const char *path)
{
    const HkArguments *arguments = batch->arguments;
    json_t *result = hk_result_new(json_null()), *errors = hk_json_set(result, "errors", json_array());
    g_autoptr(GError) error = nullptr;
    g_autoptr(HkUnit) unit =
        hk_read_unit(arguments, batch->database, batch->headers, batch->library, path, &error);
    if (!unit) {
        hk_json_add(errors, hk_json_text(error->message));
        return result;
    }
    json_t *names = hk_json_set(result, "names", json_object());
    json_t *included = hk_json_set(result, "included", json_object());
    HK_EACH (const HkFunction, function, unit->functions)
        if (function->is_reported && strcmp(function->at.file->path, path) != 0) {
            g_autofree char *whole = g_canonicalize_filename(function->at.file->path, nullptr);
            json_object_set_new_nocheck(included, whole, json_true());
        }
    HK_EACH (const char, message, unit->errors)
        hk_json_add(errors, hk_json_text(message));
    HK_EACH (const HkFunction, function, unit->functions)
        for (char **wanted = arguments->functions; function->is_reported && wanted && *wanted; wanted++)
            json_object_set_new_nocheck(
                names, hk_function_is_called(function, *wanted) ? *wanted : function->name, json_true());
    HkRequest request = own_request(unit->arena, &arguments->request);
    g_autoptr(HkListing) listing = listing_of(batch, path, unit, errors);
    request.run.listing = listing;
    hk_analyse_unit(&request, unit, result);
    hk_add_directives(arguments, unit, path, result);
    note_used(&arguments->request.options, &request.options);
    if (request.is_tree && !arguments->graphs && !request.swept)
        hk_result_pack(result, !request.is_brief);
    return result;
}

static void show_progress(int done, int count)
{
    if (isatty(STDERR_FILENO) && count > 1)
        (void)fprintf(stderr, done < count ? "\r%d of %d files" : "\r\033[K", done, count);
}

/* A file that only compiles where another includes it has been analysed there. */
static void drop_included(const GPtrArray *paths, json_t **results)
{
    json_auto_t *included = json_object();
    for (guint i = 0; i < paths->len; i++)
        json_object_update(included, hk_json_at(results[i], "included"));
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *whole = g_canonicalize_filename(paths->pdata[i], nullptr);
        if (json_array_size(hk_json_at(results[i], "errors")) > 0 && json_object_get(included, whole))
            json_object_clear(results[i]);
    }
}

void hk_analyse_files(const HkArguments *arguments, GHashTable *database, const HkHeaders *headers,
                      const GPtrArray *paths, json_t *result, HkFindings *findings)
{
    g_autoptr(HkFortranLibrary) library =
        hk_fortran_library_new((const char *const *)arguments->flags->pdata, headers);
    int count = (int)paths->len, done = 0;
    const Batch batch = {arguments, database, headers, library};
    json_t **results = g_new0(json_t *, paths->len + 1);
#pragma omp parallel num_threads(CLAMP(count, 1, omp_get_max_threads()))
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < count; i++)
            if (hk_fortran_is_source(paths->pdata[i])) {
                g_autoptr(GPtrArray) flags = hk_flags_for(arguments, database, paths->pdata[i]);
                hk_fortran_add(library, paths->pdata[i], (const char *const *)flags->pdata);
            }
#pragma omp for schedule(dynamic)
        for (int i = 0; i < count; i++) {
            results[i] = analyse_file(&batch, paths->pdata[i]);
#pragma omp critical(progress)
            show_progress(++done, count);
        }
    }
    drop_included(paths, results);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (int i = 0; i < count; i++) {
        hk_result_join(result, results[i], seen);
        hk_join_directives(arguments, result, results[i], seen);
        json_array_extend(findings->errors, hk_json_at(results[i], "errors"));
        findings->has_read |= json_object_update(findings->names, hk_json_at(results[i], "names")) == 0;
        json_decref(results[i]);
    }
    g_free((void *)results);
}
