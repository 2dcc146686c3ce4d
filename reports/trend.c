/* What goes on the plot of a trend: the functions whose cost moved most. */
#include "reports/findings.h"
#include "reports/gnuplot.h"

#include <math.h>

static const char *const keys[] = {"core", "memory", "measured"};

static double value_at(const json_t *function, const char *key, size_t index)
{
    const json_t *value = json_array_get(json_object_get(function, key), index);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static double movement(const json_t *function)
{
    double most = 0;
    for (size_t key = 0; key < G_N_ELEMENTS(keys); key++)
        for (size_t i = 0; i < json_array_size(json_object_get(function, keys[key])); i++)
            most = fmax(most, fabs(log(value_at(function, keys[key], i))));
    return most;
}

static int by_movement(const void *a, const void *b)
{
    double x = movement(*(const json_t *const *)a), y = movement(*(const json_t *const *)b);
    return (x < y) - (x > y);
}

/* Returns whether it has a measurement. */
static bool append_points(GString *script, const json_t *function, size_t count)
{
    bool is_measured = false;
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(script, "%zu", i + 1);
        for (size_t key = 0; key < G_N_ELEMENTS(keys); key++)
            g_string_append_printf(script, " %s", hk_gnuplot_literal(value_at(function, keys[key], i)));
        g_string_append_c(script, '\n');
        is_measured |= !isnan(value_at(function, "measured", i));
    }
    g_string_append(script, "\n\n");
    return is_measured;
}

GBytes *hk_report_trend(const json_t *series, const char *const *labels, const char *format, const char *path,
                        GError **error)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    g_autoptr(GString) data = g_string_new("$costs << END\n");
    json_auto_t *names = json_array(), *steps = json_array();
    bool is_measured = false;
    HK_JSON_EACH (function, series)
        g_ptr_array_add(ranked, (void *)function);
    g_ptr_array_sort(ranked, by_movement);
    for (; *labels; labels++)
        hk_json_add(steps, json_pack("{so}", "step_name", hk_json_text(*labels)));
    for (guint i = 0; i < MIN(ranked->len, HK_MOST_PLOTTED); i++) {
        is_measured |= append_points(data, ranked->pdata[i], json_array_size(steps));
        hk_json_add(names, json_pack("{sO}", "function_name", json_object_get(ranked->pdata[i], "function")));
    }
    g_string_append(data, "END\n");
    hk_gnuplot_text(
        data, "title",
        ranked->len > HK_MOST_PLOTTED
            ? hk_words("Cost of a call against the first result: the %d of %u functions that moved most",
                       HK_MOST_PLOTTED, ranked->len)
            : "Cost of a call against the first result");
    hk_gnuplot_number(data, "page_width", 860);
    hk_gnuplot_number(data, "page_height", 560);
    hk_gnuplot_number(data, "panels", 2 + is_measured);
    hk_gnuplot_table(data, "functions", names);
    hk_gnuplot_table(data, "steps", steps);
    return hk_gnuplot_render(data->str, "reports/templates/trend.gp", format, path, error);
}
