/* Picks a format by extension, and writes the file. */
#include "reports/report.h"
#include "support/error.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

static GBytes *report_json(const json_t *result, const char *format, const char *path, GError **error)
{
    (void)format, (void)path, (void)error;
    char *text = hk_result_text(result);
    return g_bytes_new_take(text, strlen(text));
}

typedef struct {
    const char *extension;
    bool is_graph;
    GBytes *(*render)(const json_t *result, const char *format, const char *path, GError **error);
} Format;

static const Format formats[] = {
    {"json", false, report_json},      {"csv", false, hk_report_table},  {"md", false, hk_report_table},
    {"svg", false, hk_report_plot},    {"png", false, hk_report_plot},   {"pdf", false, hk_report_plot},
    {"gp", false, hk_report_plot},     {"dot", true, hk_report_graph},   {"svg", true, hk_report_graph},
    {"png", true, hk_report_graph},    {"pdf", true, hk_report_graph},   {"html", false, hk_report_page},
    {"patch", false, hk_report_patch}, {"diff", false, hk_report_patch},
};

static const Format *format_of(const char *path, bool is_graph, GError **error)
{
    const char *dot = strrchr(path, '.');
    g_autoptr(GString) known = g_string_new(nullptr);
    for (const Format *format = formats; format < formats + G_N_ELEMENTS(formats); format++) {
        if (format->is_graph != is_graph)
            continue;
        if (dot && g_ascii_strcasecmp(dot + 1, format->extension) == 0)
            return format;
        g_string_append_printf(known, " .%s", format->extension);
    }
    hk_fail(error, path, "%s cannot write this kind of file; end the name in one of%s",
            is_graph ? "--dag" : "-o", known->str);
    return nullptr;
}

bool hk_report_check_path(const char *path, bool is_graph, GError **error)
{
    return format_of(path, is_graph, error) && hk_report_check_writable(path, error);
}

bool hk_report_check_writable(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return hk_fail(error, path, "it is a folder; name a file to write");
    bool is_writable =
        g_access(folder, W_OK | X_OK) == 0 && (g_access(path, F_OK) != 0 || g_access(path, W_OK) == 0);
    return is_writable ||
           hk_fail(error, path, "cannot write it (%s); name a place that exists and that you may write to",
                   g_strerror(errno));
}

bool hk_report_save(const char *path, const char *data, size_t size_bytes, GError **error)
{
    g_autoptr(GError) cause = nullptr;
    return g_file_set_contents_full(path, data, (gssize)size_bytes,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666,
                                    &cause) ||
           hk_fail(error, path, "cannot write it (%s); name a place that you may write to", cause->message);
}

bool hk_report_write(const json_t *result, const char *path, bool is_graph, GError **error)
{
    const Format *format = format_of(path, is_graph, error);
    g_autoptr(GBytes) bytes = format ? format->render(result, format->extension, path, error) : nullptr;
    hk_words_forget();
    return bytes && hk_report_save(path, g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes), error);
}
