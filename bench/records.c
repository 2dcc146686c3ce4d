#include "bench/records.h"

#include "bench/child.h"
#include "result/schema.h"
#include "support/embedded.h"
#include "support/error.h"
#include "support/source.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A name holds whatever bytes the program gave it. */
static bool read_record(json_t *records, const char *path, GError **error)
{
    g_autofree char *bytes = hk_source_read(path, &(size_t){}, error);
    if (!bytes)
        return false;
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    json_auto_t *record = hk_json_parse(text);
    const char *schema = strcmp(hk_json_text_at(record, "record"), "regions") == 0
                             ? "machines/regions.schema.json"
                             : "machines/gpu/run.schema.json";
    g_autofree char *fault =
        record ? hk_schema_check(hk_embedded_text(schema), record) : g_strdup("it is not JSON");
    return fault ? hk_fail(error, path,
                           "it is not a record of libhabakkuk or libhabakkuk-gpu (%s); make it again", fault)
                 : json_array_append(records, record) == 0;
}

bool hk_records_read(json_t *records, const char *path, GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, nullptr);
    if (!folder)
        return read_record(records, path, error);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name = g_dir_read_name(folder); name; name = g_dir_read_name(folder))
        if (g_pattern_match_simple("habakkuk-gpu-*.json", name) ||
            g_pattern_match_simple("habakkuk-regions-*.json", name))
            g_ptr_array_add(paths, g_build_filename(path, name, nullptr));
    g_ptr_array_sort(paths, by_name);
    for (guint i = 0; i < paths->len; i++)
        if (!read_record(records, paths->pdata[i], error))
            return false;
    return true;
}

/* The nodes of a cluster share the user's cache, and not their temporary folders. */
static char *make_folder(GError **error)
{
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "habakkuk", nullptr);
    bool has_cache = g_mkdir_with_parents(cache, 0700) == 0 && g_access(cache, W_OK) == 0;
    g_autofree char *folder =
        g_build_filename(has_cache ? cache : g_get_tmp_dir(), "habakkuk-run-XXXXXX", nullptr);
    if (g_mkdtemp(folder))
        return g_canonicalize_filename(folder, nullptr);
    hk_fail(error, folder, "%s; set XDG_CACHE_HOME to a folder that you may write to", g_strerror(errno));
    return nullptr;
}

static void remove_folder(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, nullptr);
    for (const char *name = folder ? g_dir_read_name(folder) : nullptr; name;
         name = g_dir_read_name(folder)) {
        g_autofree char *file = g_build_filename(path, name, nullptr);
        (void)g_unlink(file);
    }
    (void)g_rmdir(path);
}

bool hk_records_of_command(json_t *records, char **argv, char **environment, bool prints_to_stderr,
                           GError **error)
{
    g_autofree char *folder = make_folder(error);
    if (!folder)
        return false;
    g_auto(GStrv) own = g_environ_setenv(environment ? g_strdupv(environment) : g_get_environ(),
                                         "HABAKKUK_RECORDS", folder, TRUE);
    GError *failure = nullptr;
    bool has_started = hk_child_run(argv, own, prints_to_stderr, &failure),
         is_read = has_started && hk_records_read(records, folder, failure ? nullptr : &failure);
    remove_folder(folder);
    if (failure)
        g_propagate_error(error, failure);
    return is_read;
}
