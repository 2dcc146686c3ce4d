/* What goes on the plot of a sweep. */
#include "reports/frame.h"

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

typedef struct {
    const HkChart *chart;
    const char *name;
    GPtrArray *points; /* those not yet drawn */
    bool has_flops;
    double low, high;
} Sweep;

static bool share_series(const HkChartPoint *a, const HkChartPoint *b)
{
    return a->result == b->result && strcmp(a->name, b->name) == 0 && strcmp(a->file, b->file) == 0 &&
           json_equal(hk_json_at(a->entry, "line"), hk_json_at(b->entry, "line")) &&
           strcmp(a->subject, b->subject) == 0;
}

static int by_size(const void *first, const void *second, void *name)
{
    double a = swept_value((*(const HkChartPoint *const *)first)->entry, name),
           b = swept_value((*(const HkChartPoint *const *)second)->entry, name);
    return (a > b) - (a < b);
}

/* Moves the first point's series out of the points. */
static GPtrArray *take_series(Sweep *sweep)
{
    GPtrArray *series = g_ptr_array_new();
    const HkChartPoint *first = sweep->points->pdata[0];
    g_ptr_array_add(series, g_ptr_array_remove_index(sweep->points, 0));
    for (guint i = 0; i < sweep->points->len;)
        if (share_series(first, sweep->points->pdata[i]))
            g_ptr_array_add(series, g_ptr_array_remove_index(sweep->points, i));
        else
            i++;
    g_ptr_array_sort_with_data(series, by_size, (void *)sweep->name);
    return series;
}

static void add_series(Sweep *sweep, GString *script, HkFrame *frame, json_t *table)
{
    g_autoptr(GPtrArray) series = take_series(sweep);
    const HkChartPoint *first = series->pdata[0];
    bool is_timed = strcmp(first->kind, "kernel") != 0;
    const char *name = is_timed ? first->name : hk_words("%s, line %.0f", first->name, first->line);
    name = sweep->chart->is_merged ? hk_words("%s [%s]", name, hk_chart_label(sweep->chart, first->result))
                                   : name;
    for (guint i = 0; i < series->len; i++)
        append_rates(script, ((const HkChartPoint *)series->pdata[i])->entry, sweep->name, sweep->has_flops);
    g_string_append(script, "\n\n");
    hk_json_add(table, json_pack("{si}", "is_measured", is_timed));
    hk_frame_add_key(frame, is_timed ? hk_words("%s: measured", name) : name, (int)json_array_size(table),
                     !is_timed, is_timed ? HK_SHAPE_DISC : 0);
}

/* The steps of one machine say nothing of another's. */
static json_t *place_steps(const Sweep *sweep, const HkFrame *frame)
{
    const json_t *kernels = hk_json_at(json_array_get(sweep->chart->results, 0), "kernels");
    json_t *steps = steps_of_first(sweep->chart->roofs->len == 1 ? kernels : nullptr, sweep->name);
    g_autofree double *places = g_new(double, json_array_size(steps) + 1);
    HK_JSON_EACH (step, steps)
        places[step_index] = frame->size.x * log(hk_json_number_at(step, "step_at") / sweep->low) /
                                 log(sweep->high / sweep->low) -
                             HK_LINE_POINTS;
    hk_labels_spread(places, json_array_size(steps), frame->size.x - HK_LINE_POINTS);
    HK_JSON_EACH (step, steps) {
        hk_json_set_number((json_t *)step, "step_x", round(places[step_index] + HK_LINE_POINTS / 2.0));
        hk_json_set_text((json_t *)step, "step_name",
                         hk_text_fitted(hk_json_text_at(step, "step_name"), frame->size.y - HK_LINE_POINTS));
    }
    return steps;
}

static Sweep sweep_of(const HkChart *chart)
{
    Sweep sweep = {
        chart, hk_swept_name(json_array_get(chart->results, 0)), hk_chart_by_subject(chart), true, INFINITY,
        0};
    for (guint i = 0; i < sweep.points->len; i++) {
        const json_t *entry = ((const HkChartPoint *)sweep.points->pdata[i])->entry;
        sweep.has_flops &= hk_json_number_at(entry, "flops") > 0;
        sweep.low = MIN(sweep.low, swept_value(entry, sweep.name));
        sweep.high = MAX(sweep.high, swept_value(entry, sweep.name));
    }
    sweep.low /= 1.05, sweep.high *= 1.05;
    return sweep;
}

const char *hk_plot_sweep(GString *script, const HkChart *chart)
{
    Sweep sweep = sweep_of(chart);
    HkFrame frame = hk_frame_new(HK_LINE_POINTS, 0);
    json_auto_t *table = json_array(), *steps = place_steps(&sweep, &frame);
    bool shows_all = hk_is_bench(json_array_get(chart->results, 0));
    hk_frame_add_key(&frame, "expected", HK_HUE_GREY, 1, 0);
    hk_frame_add_key(&frame, "ceiling", HK_HUE_GREY, 2, 0);
    hk_frame_end_group(&frame);
    g_string_append(script, "$rates << END\n");
    while (sweep.points->len > 0 && (shows_all || json_array_size(table) < HK_MOST_PLOTTED))
        add_series(&sweep, script, &frame, table);
    g_string_append(script, "END\n");
    hk_gnuplot_text(script, "x_name", sweep.name);
    hk_gnuplot_text(script, "y_name", sweep.has_flops ? "GFLOP/s" : "Iterations per nanosecond");
    hk_gnuplot_number(script, "x_low", sweep.low);
    hk_gnuplot_number(script, "x_high", sweep.high);
    hk_frame_finish(
        &frame, script,
        hk_words("Rate against %s on %s%s", sweep.name, hk_chart_machines(chart),
                 json_array_size(steps) ? "; left of each dotted line, what it names still fits" : ""));
    hk_gnuplot_table(script, "kernels", table);
    hk_gnuplot_table(script, "steps", steps);
    g_ptr_array_unref(sweep.points);
    return "reports/templates/sweep.gp";
}
