/* Which files to read, and with which flags. */
#include "analyzer/c/front.h"
#include "analyzer/fortran/front.h"
#include "cli/cli.h"
#include "support/error.h"

#include <stdlib.h>
#include <string.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool hk_is_source(const char *path)
{
    return hk_fortran_is_source(path) || hk_c_is_source(path);
}

static bool add_folder(GPtrArray *paths, HkHeaders *headers, const char *folder, GError **error)
{
    g_autoptr(GError) cause = nullptr;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);
    if (!listing)
        return hk_fail(error, folder, "%s; check its permissions", cause->message);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));)
        if (name[0] != '.')
            g_ptr_array_add(found, g_build_filename(folder, name, nullptr));
    g_ptr_array_sort(found, by_name);
    for (guint i = 0; i < found->len; i++) {
        const char *path = found->pdata[i];
        hk_headers_add(headers, path);
        if (hk_is_source(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_strdup(path));
        else if (g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
                 !add_folder(paths, headers, path, error))
            return false;
    }
    return true;
}

bool hk_sources_add(GPtrArray *paths, HkHeaders *headers, const char *input, GError **error)
{
    guint before = paths->len;
    if (g_file_test(input, G_FILE_TEST_IS_DIR))
        return add_folder(paths, headers, input, error) &&
               (paths->len > before ||
                hk_fail(error, input,
                        "it holds no Fortran, C, C++, CUDA or OpenCL file; name the folder of the sources"));

    g_ptr_array_add(paths, g_strdup(input));
    return true;
}

GStrv hk_flags_with_paths(const char *const *words, char *(*path_for)(const char *path, const void *data),
                          const void *data)
{
    static const char *const with_path[] = {"-I",       "-isystem", "-iquote", "-idirafter",
                                            "-include", "-imacros", nullptr};
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    for (const char *const *word = words; *word; word++) {
        bool is_joined = g_str_has_prefix(*word, "-I") && (*word)[2];
        bool is_path = is_joined || (word != words && g_strv_contains(with_path, word[-1]));
        g_autofree char *path = is_path ? path_for(*word + (is_joined ? 2 : 0), data) : nullptr;
        if (is_joined)
            g_strv_builder_add(flags, "-I");
        g_strv_builder_add(flags, path ? path : *word);
    }
    return g_strv_builder_end(flags);
}

static char *path_from(const char *path, const void *folder)
{
    return g_canonicalize_filename(path, folder);
}

/* An entry's flags, with the folders and files in them made absolute. */
static GStrv flags_of(const json_t *entry, const char *folder)
{
    g_autoptr(GStrvBuilder) given = g_strv_builder_new();
    g_auto(GStrv) words = nullptr;
    HK_JSON_EACH (word, hk_json_at(entry, "arguments"))
        g_strv_builder_add(given, json_is_string(word) ? json_string_value(word) : "");
    if (!g_shell_parse_argv(hk_json_text_at(entry, "command"), nullptr, &words, nullptr))
        words = g_strv_builder_end(given);
    return hk_flags_with_paths((const char *const *)words, path_from, folder);
}

GHashTable *hk_sources_read_database(const char *build_folder, GError **error)
{
    g_autofree char *path = g_build_filename(build_folder, "compile_commands.json", nullptr);
    json_error_t fault;
    json_auto_t *entries = json_load_file(path, 0, &fault);
    if (!json_is_array(entries)) {
        hk_fail(error, path,
                "cannot read it (%s); make it with cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, or with bear",
                entries ? "it is no list" : fault.text);
        return nullptr;
    }
    GHashTable *database = g_hash_table_new_full(g_str_hash, g_str_equal, free, (GDestroyNotify)g_strfreev);
    g_autofree char *base = g_canonicalize_filename(build_folder, nullptr);
    HK_JSON_EACH (entry, entries) {
        g_autofree char *folder = g_canonicalize_filename(hk_json_text_at(entry, "directory"), base);
        g_autofree char *file = g_canonicalize_filename(hk_json_text_at(entry, "file"), folder);
        char *real = realpath(file, nullptr);
        if (real)
            g_hash_table_replace(database, real, (void *)flags_of(entry, folder));
    }
    return database;
}

const char *const *hk_sources_flags(GHashTable *database, const char *path)
{
    g_autofree char *real = database ? realpath(path, nullptr) : nullptr;
    return real ? (const char *const *)g_hash_table_lookup(database, real) : nullptr;
}

void hk_sources_add_listed(GPtrArray *paths, GHashTable *database)
{
    g_autoptr(GList) listed = g_hash_table_get_keys(database);
    for (const GList *path = listed; path; path = path->next)
        if (hk_is_source(path->data))
            g_ptr_array_add(paths, g_strdup(path->data));
    g_ptr_array_sort(paths, by_name);
}
