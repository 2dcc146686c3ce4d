#include "reports/gnuplot.h"

#include "support/embedded.h"
#include "support/error.h"
#include "support/folder.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

const char *hk_gnuplot_literal(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return isfinite(value) ? hk_words("%s", g_ascii_formatd(text, sizeof text, "%.8g", value)) : "NaN";
}

void hk_gnuplot_number(GString *script, const char *name, double value)
{
    g_string_append_printf(script, "%s = %s\n", name, hk_gnuplot_literal(value));
}

/* Whatever gnuplot's scanner would act on is written in octal. Its SVG terminal copies "&#x" as it stands, so
 * a word joiner parts those. */
static const char *quoted(const char *text)
{
    g_autoptr(GString) own = g_string_new(nullptr);
    for (text = hk_words_plain(text); *text; text++) {
        g_string_append_printf(own, strchr("\"'`\\@{}", *text) ? "\\%03o" : "%c", *text);
        g_string_append(own, g_str_has_prefix(text, "&#x") ? "\u2060" : "");
    }
    return hk_words("\"%s\"", own->str);
}

void hk_gnuplot_text(GString *script, const char *name, const char *text)
{
    g_string_append_printf(script, "%s = %s\n", name, quoted(text));
}

static const char *cell_of(const json_t *value)
{
    return json_is_string(value) ? quoted(json_string_value(value))
                                 : hk_gnuplot_literal(json_is_number(value) ? json_number_value(value) : NAN);
}

void hk_gnuplot_table(GString *script, const char *count_name, const json_t *rows)
{
    const char *key;
    const json_t *value;
    g_string_append_printf(script, "\n%s = %zu", count_name, json_array_size(rows));
    json_object_foreach (json_array_get(rows, 0), key, value)
        g_string_append_printf(script, "; array %s[%s]", key, count_name);
    HK_JSON_EACH (row, rows) {
        g_string_append_printf(script, "\ni = %zu", row_index + 1);
        json_object_foreach ((json_t *)row, key, value)
            g_string_append_printf(script, "; %s[i] = %s", key, cell_of(value));
    }
    g_string_append_c(script, '\n');
}

static bool run_in(const char *folder, const char *script, const char *picture, const char *path,
                   GError **error)
{
    g_autofree char *script_path = g_build_filename(folder, "plot.gp", nullptr), *complaint = nullptr;
    g_autoptr(GError) cause = nullptr;
    const char *argv[] = {"gnuplot", "--default-settings", "-e", hk_words("file = '%s'", picture), "plot.gp",
                          nullptr};
    int status = 0;
    if (!g_file_set_contents_full(script_path, script, -1, G_FILE_SET_CONTENTS_NONE, 0600, &cause))
        return hk_fail(error, path, "%s; set TMPDIR to a folder that you may write to", cause->message);
    bool has_run =
        g_spawn_sync(folder, (char **)argv, nullptr, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL,
                     nullptr, nullptr, nullptr, &complaint, &status, nullptr);
    (void)g_remove(script_path);
    if (!has_run)
        return hk_fail(error, path,
                       "gnuplot is needed to draw it and was not found; install gnuplot-nox, or write a .gp "
                       "file and draw it elsewhere");
    return g_spawn_check_wait_status(status, nullptr) ||
           hk_fail(error, path, "gnuplot failed (%s); it must be 5.2 or later, with its cairo terminals",
                   hk_words_plain(g_strstrip(complaint)));
}

static GBytes *draw(const char *script, const char *format, const char *path, GError **error)
{
    char *folder = hk_folder_new(error);
    if (!folder)
        return nullptr;
    const char *name = hk_words("picture.%s", format);
    g_autofree char *picture = g_build_filename(folder, name, nullptr);
    char *data = nullptr;
    size_t size = 0;
    bool is_drawn = run_in(folder, script, name, path, error) &&
                    (g_file_get_contents(picture, &data, &size, nullptr) ||
                     hk_fail(error, path, "gnuplot drew nothing; check its installation"));
    hk_folder_free(folder);
    return is_drawn ? g_bytes_new_take(data, size) : nullptr;
}

GBytes *hk_gnuplot_render(const char *data, const char *template, const char *format, const char *path,
                          GError **error)
{
    char *script =
        g_strconcat(hk_embedded_text("reports/templates/head.gp"), data,
                    hk_embedded_text("reports/templates/common.gp"), hk_embedded_text(template), nullptr);
    g_autoptr(GBytes) text = g_bytes_new_take(script, strlen(script));
    return strcmp(format, "gp") == 0 ? g_steal_pointer(&text) : draw(script, format, path, error);
}

GBytes *hk_report_plot(const json_t *result, const char *format, const char *path, GError **error)
{
    g_auto(HkChart) chart = hk_chart_of(result);
    if (chart.roofs->len == 0) {
        hk_fail(error, path, "a roofline needs a machine file; name one with --machine");
        return nullptr;
    }
    g_autoptr(GString) script = g_string_new(nullptr);
    bool is_sweep = hk_swept_name(result) && hk_swept_name(json_array_get(chart.results, 0)) &&
                    json_array_size(hk_json_at(result, "kernels")) > 0;
    const char *template = (is_sweep ? hk_plot_sweep : hk_plot_roofline)(script, &chart);
    return hk_gnuplot_render(script->str, template, format, path, error);
}
