/* A result's directives as a unified diff. It only adds lines, and its context is the files' own bytes. */
#include "reports/report.h"
#include "support/error.h"
#include "support/source.h"

#include <stdlib.h>
#include <string.h>

enum { CONTEXT_LINES = 3 };

typedef struct {
    int before_line;
    const char *text;
} Insertion;

typedef struct {
    const char *name, *checksum;
    char *real_path;
    GArray *insertions; /* Insertion */
} File;

static void clear_file(void *data)
{
    File *file = data;
    free(file->real_path);
    g_array_unref(file->insertions);
}

bool hk_is_patch(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && (g_ascii_strcasecmp(dot, ".patch") == 0 || g_ascii_strcasecmp(dot, ".diff") == 0);
}

char *hk_patch_checksum(const char *text)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1,
                                         text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), -1);
}

static GArray *files_of(const json_t *result)
{
    GArray *files = g_array_new(FALSE, FALSE, sizeof(File));
    g_array_set_clear_func(files, clear_file);
    HK_JSON_EACH (entry, hk_json_at(result, "directives"))
        HK_JSON_EACH (insertion, hk_json_at(entry, "insertions")) {
            const char *name = hk_json_text_at(entry, "file");
            if (files->len == 0 || strcmp(g_array_index(files, File, files->len - 1).name, name) != 0)
                g_array_append_val(files,
                                   ((File){name, hk_json_text_at(entry, "checksum"), realpath(name, nullptr),
                                           g_array_new(FALSE, FALSE, sizeof(Insertion))}));
            g_array_append_val(g_array_index(files, File, files->len - 1).insertions,
                               ((Insertion){(int)json_integer_value(hk_json_at(insertion, "before_line")),
                                            hk_json_text_at(insertion, "text")}));
        }
    return files;
}

/* The path from a folder, or nullptr if it lies outside. */
static const char *path_within(const char *folder, const char *path)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : nullptr;
}

static char *folder_holding(const GArray *files, char *folder)
{
    for (guint i = 0; i < files->len; i++)
        for (const char *path = g_array_index(files, File, i).real_path;
             path && !path_within(folder, path);) {
            g_autofree char *inner = folder;
            folder = g_path_get_dirname(inner);
        }
    return folder;
}

/* A patch cannot lead out of the folder that it is applied in. That is this one, if it holds every file. */
static char *root_of(const GArray *files)
{
    g_autofree char *here = realpath(".", nullptr);
    g_autofree char *root = folder_holding(files, g_strdup(here ? here : "/"));
    const char *first = files->len ? g_array_index(files, File, 0).real_path : nullptr;
    return !first || g_strcmp0(root, here) == 0 ? g_steal_pointer(&root)
                                                : folder_holding(files, g_path_get_dirname(first));
}

char *hk_patch_folder(const json_t *result)
{
    g_autoptr(GArray) files = files_of(result);
    return root_of(files);
}

/* git reads a name in quotes with C's escapes, and a plain one up to a tab. */
static void append_name(GString *patch, const char *prefix, const char *name)
{
    g_autofree char *escaped = g_strescape(name, nullptr);
    const char *quote = strcmp(escaped, name) != 0 ? "\"" : "";
    g_string_append_printf(patch, "%.4s%s%s%s%s%s\n", prefix, quote, prefix + 4, escaped, quote,
                           !*quote && strchr(name, ' ') ? "\t" : "");
}

static int by_line(const void *a, const void *b)
{
    return ((const Insertion *)a)->before_line - ((const Insertion *)b)->before_line;
}

typedef struct {
    GStrv lines; /* without their line feeds */
    int count, added;
    bool lacks_last_ending;
} Source;

static void append_hunk(GString *patch, Source *source, const Insertion *next, const Insertion *end)
{
    int first = MAX(next->before_line - CONTEXT_LINES, 1),
        last = MIN(end[-1].before_line + CONTEXT_LINES - 1, source->count);
    g_string_append_printf(patch, "@@ -%d,%d +%d,%d @@\n", first, last - first + 1, first + source->added,
                           last - first + 1 + (int)(end - next));
    source->added += (int)(end - next);
    for (int line = first; line <= last; line++) {
        for (; next < end && next->before_line == line; next++)
            g_string_append_printf(patch, "+%s%s\n", next->text,
                                   g_str_has_suffix(source->lines[line - 2], "\r") ? "\r" : "");
        g_string_append_printf(patch, " %s\n", source->lines[line - 1]);
    }
    if (last == source->count && source->lacks_last_ending)
        g_string_append(patch, "\\ No newline at end of file\n");
}

static bool append_file(GString *patch, const File *file, const char *root, GError **error)
{
    g_autofree char *text = hk_source_read(file->name, &(size_t){}, error);
    if (!text)
        return false;
    g_autofree char *checksum = hk_patch_checksum(text);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    bool lacks_last_ending = !g_str_has_suffix(text, "\n");
    Source source = {lines, (int)g_strv_length(lines) - !lacks_last_ending, 0, lacks_last_ending};
    g_array_sort(file->insertions, by_line);
    const Insertion *next = &g_array_index(file->insertions, Insertion, 0),
                    *end = next + file->insertions->len;
    if (!file->real_path || strcmp(checksum, file->checksum) != 0 || next->before_line < 2 ||
        end[-1].before_line > source.count)
        return hk_fail(error, file->name, "it has changed since it was analysed; analyse it again");
    append_name(patch, "--- a/", path_within(root, file->real_path));
    append_name(patch, "+++ b/", path_within(root, file->real_path));
    for (const Insertion *stop = next + 1; stop <= end; stop++)
        if (stop == end || stop->before_line - stop[-1].before_line > 2 * CONTEXT_LINES)
            append_hunk(patch, &source, next, stop), next = stop;
    return true;
}

GBytes *hk_report_patch(const json_t *result, const char *format, const char *path, GError **error)
{
    (void)format;
    if (!hk_json_at(result, "directives")) {
        hk_fail(error, path, "this result holds no directives; write the patch with habakkuk FILE -o %s",
                path);
        return nullptr;
    }
    g_autoptr(GArray) files = files_of(result);
    g_autofree char *root = root_of(files);
    g_autoptr(GString) patch = g_string_new(nullptr);
    for (guint i = 0; i < files->len; i++)
        if (!append_file(patch, &g_array_index(files, File, i), root, error))
            return nullptr;
    return g_string_free_to_bytes(g_steal_pointer(&patch));
}
