/* Finds the source of each measured region. Only the files that hold a region, or a function that one calls,
 * are parsed. */
#include "analyzer/c/front.h"
#include "analyzer/fortran/front.h"
#include "cli/cli.h"
#include "roofline/regions.h"
#include "support/source.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *path;
    char *text;
    HkUnit *unit;
    HkList marked; /* HkMarked */
    bool is_read;
} File;

typedef struct {
    const HkArguments *arguments;
    GHashTable *database;
    const HkHeaders *headers;
    HkFortranLibrary *library;
    HkList files;       /* File */
    GHashTable *linked; /* the functions whose calls have been followed */
    const char *fault;  /* the first error in a file with regions, or nullptr */
} Sources;

typedef struct {
    const File *file;
    const HkMarked *marked;
} Site;

static const HkUnit *unit_of(const Sources *sources, File *file)
{
    if (file->is_read)
        return file->unit;
    g_autoptr(GPtrArray) flags = hk_flags_for(sources->arguments, sources->database, file->path);
    file->is_read = true;
    return file->unit =
               hk_fortran_is_source(file->path)
                   ? hk_fortran_read(sources->library, file->path, nullptr)
                   : hk_c_read(file->path, (const char *const *)flags->pdata, sources->headers, nullptr);
}

static bool has_base_name(const char *path, const char *other)
{
    g_autofree char *own = g_path_get_basename(path), *others = g_path_get_basename(other);
    return strcmp(own, others) == 0;
}

/* A program's own macro may stand for the markers. */
static bool may_hold_regions(const File *file, const json_t *regions)
{
    HK_JSON_EACH (region, regions)
        if (hk_json_at(region, "file") && has_base_name(file->path, hk_json_text_at(region, "file")))
            return true;
    return strcasestr(file->text, "hk_region_begin") != nullptr;
}

static bool may_define(const File *file, const char *name)
{
    const char *scope = g_strrstr(name, "::"), *own = scope ? scope + 2 : name;
    g_autofree char *escaped = g_regex_escape_string(own, -1),
                    *pattern = g_strconcat("\\b", escaped, "\\s*\\([^;{]*\\{", nullptr);
    return !hk_fortran_is_source(file->path) && strstr(file->text, own) &&
           g_regex_match_simple(pattern, file->text, G_REGEX_RAW, 0);
}

/* The body of a C function that another file defines: the nearest, unless two are as near. */
static HkFunction *definition_of(const Sources *sources, const HkStmt *call)
{
    HkFunction *best = nullptr;
    size_t nearest = 0;
    HK_EACH (File, file, sources->files) {
        const HkUnit *unit = may_define(file, call->callee->name) ? unit_of(sources, file) : nullptr;
        size_t nearness = 1 + hk_path_nearness(file->path, call->at.file->path) / 2;
        HK_EACH (HkFunction, function, unit ? unit->functions : (HkList){})
            if (!function->is_private && !function->is_gpu_kernel && nearness >= nearest &&
                strcmp(function->name, call->callee->name) == 0 &&
                function->parameters.count == call->arguments.count)
                best = nearness > nearest ? function : nullptr, nearest = nearness;
    }
    return best;
}

static void link_calls(const Sources *sources, const HkList *stmts)
{
    HK_EACH (HkStmt, stmt, *stmts) {
        HkFunction *callee = stmt->kind == HK_STMT_CALL ? stmt->callee : nullptr;
        HkFunction *body =
            callee && !callee->is_defined && !callee->is_library && !hk_marker_named(callee->name)
                ? definition_of(sources, stmt)
                : nullptr;
        stmt->callee = body ? body : stmt->callee;
        if (callee && stmt->callee->is_defined && g_hash_table_add(sources->linked, stmt->callee))
            link_calls(sources, &stmt->callee->body);
        for (const HkList *const *inner =
                 (const HkList *const[]){&stmt->test, &stmt->body, &stmt->step, &stmt->otherwise, nullptr};
             *inner; inner++)
            link_calls(sources, *inner);
    }
}

static void read_files(Sources *sources, const GPtrArray *paths, const json_t *regions)
{
    HkArena *arena = sources->arguments->arena;
    for (guint i = 0; i < paths->len; i++) {
        File file = {paths->pdata[i], hk_source_read(paths->pdata[i], &(size_t){}, nullptr)};
        g_autoptr(GPtrArray) flags = hk_flags_for(sources->arguments, sources->database, file.path);
        if (file.text)
            hk_list_add(arena, &sources->files, hk_arena_copy(arena, &file, sizeof file));
        if (file.text && hk_fortran_is_source(file.path))
            hk_fortran_add(sources->library, file.path, (const char *const *)flags->pdata);
    }
    HK_EACH (File, file, sources->files) {
        const HkUnit *unit = may_hold_regions(file, regions) ? unit_of(sources, file) : nullptr;
        if (!unit)
            continue;
        hk_find_marked(unit, &file->marked);
        sources->fault = !sources->fault && unit->errors.count > 0 ? unit->errors.items[0] : sources->fault;
    }
    HK_EACH (const File, file, sources->files)
        HK_EACH (const HkMarked, marked, hk_fortran_is_source(file->path) ? (HkList){} : file->marked)
            link_calls(sources, &marked->body);
}

/* How surely a region was recorded here, from 0 for not at all. The file may have been edited or moved since.
 */
static int likeness(const HkMarked *marked, const json_t *region)
{
    const char *path = marked->at.file->path, *recorded = json_string_value(hk_json_at(region, "file"));
    g_autofree char *name = marked->name ? g_utf8_make_valid(marked->name, -1) : nullptr;
    bool has_name = g_strcmp0(name, hk_json_text_at(region, "name")) == 0,
         has_line = marked->at.line == hk_json_number_at(region, "line");
    if (!recorded)
        return has_name;
    return has_base_name(path, recorded) && (name ? has_name : has_line)
               ? 1 + has_line + 2 * hk_is_same_file(path, recorded)
               : 0;
}

/* nullptr, or why there is no one site. */
static const char *find_site(const Sources *sources, const json_t *region, Site *site)
{
    int best = 0;
    const HkMarked *rival = nullptr;
    HK_EACH (const File, file, sources->files)
        HK_EACH (const HkMarked, marked, file->marked) {
            int own = likeness(marked, region);
            if (own > best)
                best = own, *site = (Site){file, marked}, rival = nullptr;
            else if (own > 0 && own == best &&
                     (marked->at.line != site->marked->at.line || marked->at.file == site->marked->at.file ||
                      !hk_is_same_file(marked->at.file->path, site->marked->at.file->path)))
                rival = marked;
        }
    if (json_is_true(hk_json_at(region, "has_other_sites")))
        return "it begins in several places; give each its own name";
    if (rival)
        return hk_arena_printf(sources->arguments->arena,
                               "it begins at both %s:%d and %s:%d; give each its own name, or name only the "
                               "files of this program",
                               site->marked->at.file->path, site->marked->at.line, rival->at.file->path,
                               rival->at.line);
    return best             ? nullptr
           : sources->fault ? sources->fault
                            : "its source was not found; name it, as in habakkuk run src -- COMMAND";
}

/* Each region is modelled by itself, which keeps its ceiling true whatever runs between its calls. */
static void note_eviction(const HkMachine *machine, const json_t *regions)
{
    const char *memory = machine->levels[machine->level_count - 1].name;
    bool some_spill = false;
    for (int is_noting = 0; is_noting < 2; is_noting++)
        HK_JSON_EACH (region, regions) {
            const json_t *bytes = json_object_get(hk_json_at(region, "source.bytes"), memory);
            some_spill |= json_number_value(bytes) > 0;
            if (is_noting && some_spill && json_is_number(bytes) && json_number_value(bytes) == 0)
                hk_json_add(hk_json_at(region, "source.assumptions"),
                            hk_json_text("its data stays in the caches between calls, though other regions "
                                         "overflow them; if those run in between, give --cold"));
        }
}

void hk_join_regions(const HkArguments *arguments, GHashTable *database, const HkHeaders *headers,
                     const GPtrArray *paths, json_t *result)
{
    g_autoptr(HkFortranLibrary) library =
        hk_fortran_library_new((const char *const *)arguments->flags->pdata, headers);
    g_autoptr(GHashTable) linked = g_hash_table_new(nullptr, nullptr);
    Sources sources = {arguments, database, headers, library, .linked = linked};
    hk_fortran_follow_all(library);
    read_files(&sources, paths, hk_json_at(result, "regions"));
    HK_JSON_EACH (region, hk_json_at(result, "regions")) {
        Site site = {};
        const char *why_not =
            hk_json_number_at(region, "calls") > 0 ? find_site(&sources, region, &site) : "it never ended";
        for (const char *const *key =
                 (const char *const[]){"source", "ceiling", "prediction", "measured", nullptr};
             *key; key++)
            hk_json_set((json_t *)region, *key, json_null());
        hk_json_set_text((json_t *)region, "reason", why_not);
        if (why_not || !site.file)
            continue;
        if (fabs(site.marked->at.line - hk_json_number_at(region, "line")) > 1)
            hk_result_note(result, "%s is not as it was when the program was built; build it again",
                           site.marked->at.file->path);
        hk_region_join(&arguments->request, site.file->unit, site.marked, (json_t *)region, result);
    }
    note_eviction(arguments->request.run.machine, hk_json_at(result, "regions"));
    HK_EACH (File, file, sources.files) {
        g_clear_pointer(&file->unit, hk_unit_free);
        g_free(file->text);
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void hk_guess_region_sources(GPtrArray *paths, const json_t *regions)
{
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    HK_JSON_EACH (region, regions) {
        g_autofree char *folder = g_path_get_dirname(hk_json_text_at(region, "file"));
        g_autoptr(GDir) listing = g_hash_table_add(folders, g_canonicalize_filename(folder, nullptr))
                                      ? g_dir_open(folder, 0, nullptr)
                                      : nullptr;
        for (const char *name; listing && (name = g_dir_read_name(listing));) {
            g_autofree char *path =
                strcmp(folder, ".") == 0 ? g_strdup(name) : g_build_filename(folder, name, nullptr);
            if ((hk_fortran_is_source(name) || hk_c_is_source(name)) &&
                g_file_test(path, G_FILE_TEST_IS_REGULAR))
                g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
    g_ptr_array_sort(paths, by_name);
}
