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
                                   ? g_ascii_strtod(condition + strlen(start), nullptr)
                                   : sqrt(from * to);
                hk_json_add(steps, json_pack("{sf ss}", "step_at", CLAMP(limit, from, to), "step_name",
                                             hk_words("%s in %s", hk_json_text_at(reuse, "keeps"),
                                                      hk_json_text_at(level, "name"))));
            }
}

/* Of a kernel's iteration, or of a timed function's call. */
static void append_rates(GString *script, const json_t *entry, const char *name, bool has_flops)
{
    static const char *const times[][3] = {
        {"ceiling.seconds_per_iteration", "prediction.seconds_per_iteration",
         "measured.seconds_per_iteration"},
        {"ceiling.seconds", "prediction.seconds", "measured.seconds_per_call"}};
    bool is_call = hk_json_at(entry, "seconds") != nullptr;
    double work = 1e-9 * (has_flops ? hk_json_number_at(entry, "flops")
                          : is_call ? hk_json_number_at(entry, "iterations")
                                    : 1);
    g_string_append(script, hk_gnuplot_literal(swept_value(entry, name)));
    for (size_t i = 0; i < G_N_ELEMENTS(times[0]); i++)
        g_string_append_printf(script, " %s",
                               hk_gnuplot_literal(work / hk_json_number_at(entry, times[is_call][i])));
    g_string_append_c(script, '\n');
}

static const char *series_of(const json_t *result, const json_t *entry)
{
    return hk_is_bench(result) ? hk_timed_title(result, entry) : hk_json_text_at(entry, "id");
}

static json_t *steps_of_first(const json_t *kernels, const char *name)
{
    json_t *steps = json_array();
    const json_t *before = json_array_get(kernels, 0);
    HK_JSON_EACH (kernel, kernels)
        if (json_equal(hk_json_at(kernel, "id"), hk_json_at(before, "id")) &&
            swept_value(kernel, name) > swept_value(before, name)) {
            add_steps(steps, before, kernel, name);
            before = kernel;
        }
    return steps;
}

const char *hk_plot_sweep(GString *script, const json_t *result)
{
    const json_t *entries = hk_json_at(result, hk_is_bench(result) ? "functions" : "kernels");
    const char *name = hk_swept_name(result);
    bool has_flops = true;
    HK_JSON_EACH (entry, entries)
        has_flops &= hk_json_number_at(entry, "flops") > 0;
    json_auto_t *names = json_array(), *steps = steps_of_first(hk_json_at(result, "kernels"), name);
    g_autoptr(GHashTable) plotted = g_hash_table_new(g_str_hash, g_str_equal);
    g_string_append(script, "$rates << END\n");
    HK_JSON_EACH (first, entries) {
        const char *series = series_of(result, first);
        if ((json_array_size(names) >= HK_MOST_PLOTTED && !hk_is_bench(result)) ||
            !g_hash_table_add(plotted, (char *)series))
            continue;
        HK_JSON_EACH (entry, entries)
            if (strcmp(series_of(result, entry), series) == 0)
                append_rates(script, entry, name, has_flops);
        g_string_append(script, "\n\n");
        hk_json_add(names, json_pack("{si ss}", "is_measured", hk_is_bench(result), "kernel_name",
                                     hk_is_bench(result)
                                         ? series
                                         : hk_words("%s, line %.0f", hk_json_text_at(first, "function"),
                                                    hk_json_number_at(first, "line"))));
    }
    g_string_append(script, "END\n");
    hk_gnuplot_text(script, "title",
                    hk_words("Rate against %s on %s; left of each dotted line, what it names still fits",
                             name, hk_plot_machine_name(hk_json_at(result, "machine"))));
    hk_gnuplot_text(script, "size_name", name);
    hk_gnuplot_text(script, "rate_name", has_flops ? "GFLOP/s" : "Iterations per nanosecond");
    hk_gnuplot_table(script, "kernels", names);
    hk_gnuplot_table(script, "steps", steps);
    return "reports/templates/sweep.gp";
}
