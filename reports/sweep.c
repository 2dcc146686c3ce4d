/* What goes on the plot of a sweep. */
#include "reports/gnuplot.h"

#include <math.h>
#include <string.h>

static double swept_value(const json_t *kernel, const char *name)
{
    return json_number_value(json_object_get(hk_json_at(kernel, "conditions.set"), name));
}

/* Where a kind of reuse stops fitting a cache: at its own limit if that is in the swept size, else between
 * the two. */
static void add_steps(json_t *steps, const json_t *before, const json_t *after, const char *name)
{
    double from = swept_value(before, name), to = swept_value(after, name);
    HK_JSON_EACH (reuse, hk_json_at(after, "reuse"))
        HK_JSON_EACH (earlier, hk_json_at(before, "reuse"))
            HK_JSON_EACH (level, hk_json_at(reuse, "levels")) {
                if (!json_equal(json_object_get(reuse, "loop_line"), json_object_get(earlier, "loop_line")) ||
                    json_equal(
                        hk_json_at(level, "holds"),
                        hk_json_at(json_array_get(hk_json_at(earlier, "levels"), level_index), "holds")))
                    continue;
                const char *condition = hk_json_text_at(level, "while"), *start = hk_words("%s <= ", name);
                double limit = g_str_has_prefix(condition, start)
                                   ? g_ascii_strtod(condition + strlen(start), NULL)
                                   : sqrt(from * to);
                hk_json_add(steps, json_pack("{sf ss}", "step_at", CLAMP(limit, from, to), "step_name",
                                             hk_words("%s in %s", hk_json_text_at(reuse, "keeps"),
                                                      hk_json_text_at(level, "name"))));
            }
}

static void append_rates(GString *script, const json_t *kernel, const char *name, bool has_flops)
{
    double work = has_flops ? hk_json_number_at(kernel, "flops") * 1e-9 : 1e-9;
    g_string_append(script, hk_gnuplot_literal(swept_value(kernel, name)));
    for (const char *const *rate = (const char *const[]){"ceiling", "prediction", "measured", NULL}; *rate;
         rate++)
        g_string_append_printf(
            script, " %s",
            hk_gnuplot_literal(work / hk_json_number_at(hk_json_at(kernel, *rate), "seconds_per_iteration")));
    g_string_append_c(script, '\n');
}

const char *hk_plot_sweep(GString *script, const json_t *result)
{
    const json_t *kernels = hk_json_at(result, "kernels");
    const char *name = hk_swept_name(result);
    bool has_flops = true;
    HK_JSON_EACH (kernel, kernels)
        has_flops &= hk_json_number_at(kernel, "flops") > 0;
    json_auto_t *names = json_array(), *steps = json_array();
    g_autoptr(GHashTable) plotted = g_hash_table_new(g_str_hash, g_str_equal);
    g_string_append(script, "$rates << END\n");
    HK_JSON_EACH (first, kernels) {
        if ((json_array_size(names) >= HK_MOST_PLOTTED && !hk_json_at(first, "measured")) ||
            !g_hash_table_add(plotted, (char *)hk_json_text_at(first, "id")))
            continue;
        const json_t *before = NULL;
        bool is_measured = false;
        HK_JSON_EACH (kernel, kernels) {
            if (!json_equal(hk_json_at(kernel, "id"), hk_json_at(first, "id")))
                continue;
            append_rates(script, kernel, name, has_flops);
            is_measured |= hk_json_at(kernel, "measured") != NULL;
            if (before && json_array_size(names) == 0)
                add_steps(steps, before, kernel, name);
            before = kernel;
        }
        g_string_append(script, "\n\n");
        hk_json_add(names, json_pack("{si ss}", "is_measured", is_measured, "kernel_name",
                                     hk_words("%s, line %.0f", hk_json_text_at(first, "function"),
                                              hk_json_number_at(first, "line"))));
    }
    g_string_append(script, "END\n");
    hk_gnuplot_text(script, "title",
                    hk_words("Rate against %s on %s; left of each dotted line, what it names still fits",
                             name, hk_json_text_at(result, "machine.name")));
    hk_gnuplot_text(script, "size_name", name);
    hk_gnuplot_text(script, "rate_name", has_flops ? "GFLOP/s" : "Iterations per nanosecond");
    hk_gnuplot_table(script, "kernels", names);
    hk_gnuplot_table(script, "steps", steps);
    return "reports/templates/sweep.gp";
}
