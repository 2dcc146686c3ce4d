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

/* gnuplot's scanner loses track of a doubled quote in some places, so a typographic one stands in for it. */
void hk_gnuplot_text(GString *script, const char *name, const char *text)
{
    g_autoptr(GString) own = g_string_new(hk_words_plain(text));
    g_string_replace(own, "'", "\u2019", 0);
    g_string_replace(own, "\\", "\u2216", 0);
    g_string_append_printf(script, "%s = '%s'\n", name, own->str);
}

void hk_gnuplot_table(GString *script, const char *count_name, const json_t *rows)
{
    const char *key;
    const json_t *value;
    hk_gnuplot_number(script, count_name, (double)json_array_size(rows));
    HK_JSON_EACH (row, rows)
        json_object_foreach ((json_t *)row, key, value) {
            if (row_index == 0)
                g_string_append_printf(script, "array %s[%zu]\n", key, row_count);
            const char *name = hk_words("%s[%zu]", key, row_index + 1);
            if (json_is_string(value))
                hk_gnuplot_text(script, name, json_string_value(value));
            else
                hk_gnuplot_number(script, name, json_is_null(value) ? NAN : json_number_value(value));
        }
}

const char *hk_plot_machine_name(const json_t *machine)
{
    const char *name = hk_json_text_at(machine, "name");
    return strcmp(name, "measured") == 0 ? "this host" : name;
}

static bool run_in(const char *folder, const char *script, const char *path, GError **error)
{
    g_autofree char *script_path = g_build_filename(folder, "plot.gp", nullptr), *complaint = nullptr;
    g_autoptr(GError) cause = nullptr;
    const char *argv[] = {"gnuplot", "--default-settings", "plot.gp", nullptr};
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

static GBytes *draw(const char *script, const char *path, GError **error)
{
    char *folder = hk_folder_new(error);
    if (!folder)
        return nullptr;
    g_autofree char *picture = g_build_filename(folder, "picture", nullptr);
    char *data = nullptr;
    size_t size = 0;
    bool is_drawn = run_in(folder, script, path, error) &&
                    (g_file_get_contents(picture, &data, &size, nullptr) ||
                     hk_fail(error, path, "gnuplot drew nothing; check its installation"));
    hk_folder_free(folder);
    return is_drawn ? g_bytes_new_take(data, size) : nullptr;
}

GBytes *hk_gnuplot_render(const char *data, const char *template, const char *format, const char *path,
                          GError **error)
{
    static const char *const terminals[][2] = {
        {"svg", "svg size 1000,660 font 'sans-serif,13' background 'white'"},
        {"png", "pngcairo size 1200,780 font 'sans,12'"},
        {"pdf", "pdfcairo size 10in,6.5in font 'sans,14'"}};
    g_autoptr(GString) script = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(terminals); i++)
        if (strcmp(terminals[i][0], format) == 0)
            g_string_append_printf(script, "set terminal %s\nset output 'picture'\n", terminals[i][1]);
    bool draws = script->len > 0;
    g_string_append(script, hk_embedded_text("reports/templates/common.gp"));
    g_string_append(script, data);
    g_string_append(script, hk_embedded_text(template));
    return draws ? draw(script->str, path, error) : g_string_free_to_bytes(g_steal_pointer(&script));
}

GBytes *hk_report_plot(const json_t *result, const char *format, const char *path, GError **error)
{
    if (!hk_json_at(result, "machine")) {
        hk_fail(error, path, "a roofline needs a machine file; name one with --machine");
        return nullptr;
    }
    g_autoptr(GString) script = g_string_new(nullptr);
    bool is_sweep = hk_swept_name(result) && json_array_size(hk_json_at(result, "kernels")) > 0;
    const char *template = (is_sweep ? hk_plot_sweep : hk_plot_roofline)(script, result);
    return hk_gnuplot_render(script->str, template, format, path, error);
}
