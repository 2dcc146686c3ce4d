/* Analyses the inputs of a check, in the work tree or in a copy of a revision. */
#include "cli/check.h"
#include "result/saved.h"
#include "support/error.h"

#include <string.h>

static char *path_in(const char *path, const void *revision)
{
    return hk_revision_path(revision, path);
}

static GHashTable *database_in(const HkRevision *revision, GHashTable *database)
{
    GHashTable *own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    GHashTableIter each;
    void *path, *flags;
    for (g_hash_table_iter_init(&each, database); g_hash_table_iter_next(&each, &path, &flags);)
        g_hash_table_insert(own, hk_revision_path(revision, path),
                            (void *)hk_flags_with_paths(flags, path_in, revision));
    g_hash_table_unref(database);
    return own;
}

/* What the revision lacks is new since. */
static bool list_files(const HkArguments *arguments, const HkRevision *revision, HkHeaders *headers,
                       GPtrArray *paths, GError **error)
{
    for (char **input = arguments->inputs; input && *input; input++) {
        g_autofree char *copy = revision ? hk_revision_path(revision, *input) : nullptr;
        if (copy && !g_str_has_prefix(copy, revision->folder))
            return hk_fail(error, *input, "it lies outside the repository at %s; check it by itself",
                           revision->top);
        if (copy && g_file_test(copy, G_FILE_TEST_EXISTS))
            (void)hk_sources_add(paths, headers, copy, nullptr);
        else if (!copy && !g_file_test(*input, G_FILE_TEST_EXISTS))
            return hk_fail(error, *input, "there is no such file or folder; check the path");
        else if (!copy && !hk_sources_add(paths, headers, *input, error))
            return false;
    }
    return true;
}

/* A file of the copy as the inputs would name it in the work tree. */
static char *name_in_work_tree(const HkArguments *arguments, const HkRevision *revision, const char *file)
{
    for (char **input = arguments->inputs; input && *input; input++) {
        g_autofree char *copy = hk_revision_path(revision, *input);
        size_t length = strlen(copy);
        if (g_str_has_prefix(file, copy) && (file[length] == '/' || !file[length]))
            return g_build_filename(*input, file + length, nullptr);
    }
    return g_str_has_prefix(file, revision->folder)
               ? g_strconcat(revision->top, file + strlen(revision->folder), nullptr)
               : g_strdup(file);
}

static void rename_files(const HkArguments *arguments, const HkRevision *revision, const json_t *result)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (const char *const *list = hk_result_lists; *list; list++)
        HK_JSON_EACH (entry, json_object_get(result, *list)) {
            const char *file = hk_json_text_at(entry, "file");
            if (!g_hash_table_contains(names, file))
                g_hash_table_insert(names, g_strdup(file), name_in_work_tree(arguments, revision, file));
            hk_json_set_text((json_t *)entry, "file", g_hash_table_lookup(names, file));
        }
}

static bool has_picks(const HkArguments *arguments, const json_t *names, GError **error)
{
    for (char **wanted = arguments->functions; wanted && *wanted; wanted++)
        if (!json_object_get(names, *wanted))
            return hk_fail(error, "habakkuk",
                           "no function is named %s; leave --function out to check them all", *wanted);
    return true;
}

bool hk_side_open(HkSide *side, const HkCheck *check, const HkRevision *revision, GError **error)
{
    *side = (HkSide){check->arguments, hk_headers_new(), g_ptr_array_new_with_free_func(g_free),
                     .flags = g_ptr_array_new_with_free_func(g_free)};
    HkArguments *arguments = &side->arguments;
    side->database =
        arguments->build_folder ? hk_sources_read_database(arguments->build_folder, error) : nullptr;
    if ((arguments->build_folder && !side->database) ||
        !list_files(arguments, revision, side->headers, side->paths, error))
        return false;
    if (revision) {
        g_auto(GStrv) words =
            hk_flags_with_paths((const char *const *)arguments->flags->pdata, path_in, revision);
        for (guint i = 0; i <= g_strv_length(words); i++)
            g_ptr_array_add(side->flags, g_strdup(words[i]));
        arguments->flags = side->flags;
        side->database = side->database ? database_in(revision, side->database) : nullptr;
    }
    if (!arguments->inputs)
        hk_sources_add_listed(side->paths, side->database);
    arguments->request.own_sizes = check->sizes;
    return true;
}

void hk_side_clear(HkSide *side)
{
    g_clear_pointer(&side->headers, hk_headers_free);
    g_clear_pointer(&side->paths, g_ptr_array_unref);
    g_clear_pointer(&side->database, g_hash_table_unref);
    g_clear_pointer(&side->flags, g_ptr_array_unref);
}

json_t *hk_check_analyse(const HkCheck *check, const HkRevision *revision, json_t *errors, GError **error)
{
    g_auto(HkSide) side;
    HkArguments *arguments = &side.arguments;
    if (!hk_side_open(&side, check, revision, error))
        return nullptr;
    arguments->request.has_graphs = true;
    arguments->request.is_tree = side.paths->len > 1 && !arguments->functions;
    json_auto_t *result = hk_analysis_new(&arguments->request), *names = json_object();
    hk_analyse_files(arguments, side.database, side.headers, side.paths, result,
                     &(HkFindings){errors, names, false});
    if (revision)
        rename_files(arguments, revision, result);
    return revision || has_picks(arguments, names, error) ? g_steal_pointer(&result) : nullptr;
}

static bool lies_in(const char *file, const char *input)
{
    g_autofree char *whole = g_canonicalize_filename(file, nullptr),
                    *start = g_canonicalize_filename(input, nullptr);
    return g_str_has_prefix(whole, start) && strchr("/", whole[strlen(start)]);
}

bool hk_check_covers(const json_t *entry, const void *check)
{
    const HkArguments *arguments = &((const HkCheck *)check)->arguments;
    const char *file = hk_json_text_at(entry, "file"),
               *name = hk_json_text_at(entry, hk_json_at(entry, "name") ? "name" : "function");
    bool is_named = !arguments->functions, is_within = !arguments->inputs || ((const HkCheck *)check)->saved;
    for (char **wanted = arguments->functions; wanted && *wanted; wanted++)
        is_named |= hk_name_picks(*wanted, name, file);
    for (char **input = arguments->inputs; is_named && !is_within && *input; input++)
        is_within = lies_in(file, *input);
    return is_named && (is_within || !g_file_test(file, G_FILE_TEST_EXISTS));
}
