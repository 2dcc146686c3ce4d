/* What goes on the roofline. */
#include "reports/gnuplot.h"

#include <math.h>
#include <string.h>

typedef struct {
    double x_low, x_high, y_low;
} Extent;

/* A table by thread count holds one figure: that for the run. */
static double only_figure(const json_t *table)
{
    return json_number_value(json_object_iter_value(json_object_iter((json_t *)table)));
}

static void add_mark(json_t *marks, Extent *extent, const json_t *kernel, double x, int hue, const char *name,
                     const char *tag)
{
    double expected = hk_json_number_at(kernel, "prediction.gflops");
    hk_json_add(marks, json_pack("{sf sf sf si ss ss}", "mark_x", x, "mark_expected", expected,
                                 "mark_ceiling", hk_json_number_at(kernel, "ceiling.gflops"), "mark_hue", hue,
                                 "mark_name", name, "mark_tag", tag));
    *extent = (Extent){MIN(extent->x_low, x), MAX(extent->x_high, x), MIN(extent->y_low, expected)};
}

/* A lone kernel stands at its intensity for each level; levels with one intensity share the furthest one's
 * mark. */
static void mark_levels(json_t *marks, Extent *extent, const json_t *kernel, const json_t *levels)
{
    const json_t *intensities = hk_json_at(kernel, "intensity");
    const char *tag = "";
    HK_JSON_EACH (level, levels) {
        const char *name = hk_json_text_at(level, "name");
        double x = json_number_value(json_object_get(intensities, name));
        double next = json_number_value(
            json_object_get(intensities, hk_json_text_at(json_array_get(levels, level_index + 1), "name")));
        tag = hk_words("%s%s%s", tag, *tag ? ", " : "", name);
        if (x > 0 && fabs(next / x - 1) > 0.15) {
            add_mark(marks, extent, kernel, x, (int)level_index + 1, "", tag);
            tag = "";
        }
    }
}

static void mark_kernel(json_t *marks, Extent *extent, const json_t *kernel, const json_t *levels)
{
    const char *level = hk_json_text_at(kernel, "prediction.gbps_level"),
               *tag = hk_words("%zu", json_array_size(marks) + 1);
    double x = json_number_value(json_object_get(hk_json_at(kernel, "intensity"), level));
    HK_JSON_EACH (each, levels)
        if (x > 0 && strcmp(hk_json_text_at(each, "name"), level) == 0)
            add_mark(marks, extent, kernel, x, (int)each_index + 1,
                     hk_words("%s: %s, line %.0f", tag, hk_json_text_at(kernel, "function"),
                              hk_json_number_at(kernel, "line")),
                     tag);
}

/* A launch that has no ceiling gets a bar of no length. */
static void mark_launch(json_t *marks, Extent *extent, const json_t *launch, int hue)
{
    double x = hk_json_number_at(launch, "measured.intensity"),
           rate = hk_json_number_at(launch, "measured.gflops");
    const char *tag = hk_words("%zu", json_array_size(marks) + 1);
    json_auto_t *rates = x > 0 ? json_pack("{s{sf} s{sf}}", "prediction", "gflops", rate, "ceiling", "gflops",
                                           fmax(hk_json_number_at(launch, "ceiling.gflops"), rate))
                               : NULL;
    if (rates)
        add_mark(marks, extent, rates, x, hue, hk_words("%s: %s", tag, hk_launch_title(launch)), tag);
}

static void add_ceiling(json_t *ceilings, const char *name, double gflops)
{
    json_t *last = json_array_get(ceilings, json_array_size(ceilings) - 1);
    if (last && fabs(gflops / hk_json_number_at(last, "ceiling") - 1) < 0.02)
        return;
    if (gflops > 0)
        hk_json_add(ceilings, json_pack("{sf ss}", "ceiling", gflops, "ceiling_name",
                                        hk_words("%s %s", name, hk_words_figure(gflops))));
}

/* Labels are moved down, from the peak's, until none covers another. */
static void place_labels(json_t *ceilings, double peak, double spacing)
{
    double above = peak;
    for (size_t placed = 0; placed < json_array_size(ceilings); placed++) {
        json_t *highest = NULL;
        HK_JSON_EACH (ceiling, ceilings)
            if (!hk_json_at(ceiling, "ceiling_label_at") &&
                (!highest || hk_json_number_at(ceiling, "ceiling") > hk_json_number_at(highest, "ceiling")))
                highest = (json_t *)ceiling;
        above = MIN(hk_json_number_at(highest, "ceiling"), above / spacing);
        hk_json_set_number(highest, "ceiling_label_at", above);
    }
}

static json_t *own_ceilings(const json_t *kernel, Extent *extent)
{
    json_t *ceilings = json_array();
    add_ceiling(ceilings, "no-overlap estimate", hk_json_number_at(kernel, "serial_estimate.gflops"));
    HK_JSON_EACH (width, hk_json_at(kernel, "ceiling.in_core")) {
        double bits = hk_json_number_at(width, "vector_bits");
        if (width_index == 0 &&
            fabs(hk_json_number_at(width, "gflops") / hk_json_number_at(kernel, "serial_estimate.gflops") -
                 1) < 0.02)
            json_array_clear(ceilings);
        add_ceiling(ceilings, bits > 0 ? hk_words("%.0f-bit ceiling", bits) : "scalar ceiling",
                    hk_json_number_at(width, "gflops"));
    }
    add_ceiling(ceilings, "pipe ceiling", hk_json_number_at(kernel, "ceiling.limits.pipes.gflops"));
    if (hk_json_number_at(kernel, "ceiling.limits.occupancy.gflops") <
        hk_json_number_at(kernel, "ceiling.limits.pipes.gflops"))
        add_ceiling(ceilings, "occupancy ceiling",
                    hk_json_number_at(kernel, "ceiling.limits.occupancy.gflops"));
    if (strcmp(hk_json_text_at(kernel, "ceiling.bound"), "launch") == 0)
        add_ceiling(ceilings, "launch ceiling", hk_json_number_at(kernel, "ceiling.gflops"));
    HK_JSON_EACH (ceiling, ceilings)
        extent->y_low = MIN(extent->y_low, hk_json_number_at(ceiling, "ceiling"));
    return ceilings;
}

/* With no kernel to plot, what was measured under a machine's peak. */
static json_t *machine_ceilings(const json_t *details, Extent *extent)
{
    json_t *ceilings = json_array();
    const char *bits;
    const json_t *kernels;
    json_object_foreach (hk_json_at(details, "gflops.fp64"), bits, kernels) {
        const char *width = strcmp(bits, "0") == 0 ? "scalar" : hk_words("%s-bit", bits);
        add_ceiling(ceilings, hk_words("%s FMA", width), hk_json_number_at(kernels, "fma.1"));
        add_ceiling(ceilings, hk_words("%s, no FMA", width), hk_json_number_at(kernels, "no_fma.1"));
    }
    add_ceiling(ceilings, "LINPACK", hk_json_number_at(details, "linpack_gflops.1"));
    extent->x_low = details ? 1.0 / 16 : extent->x_low;
    return ceilings;
}

static const char *title_of(const json_t *result, const json_t *lone, size_t marks, guint kernels)
{
    const json_t *machine = hk_json_at(result, "machine"), *launches = hk_json_at(result, "launches");
    if (launches)
        return hk_words("%zu of %zu kernels on %s: dot, the measured rate; bar, the ceiling", marks,
                        json_array_size(launches), hk_json_text_at(machine, "name"));
    if (hk_json_at(machine, "details"))
        return hk_words("%s in double precision: %s",
                        hk_json_at(machine, "details.gflops") ? "One core's roofs" : "Roofs",
                        hk_json_text_at(machine, "description"));
    return hk_words(
        "%s on %s: %s", lone ? hk_kernel_title(lone) : hk_words("%zu of %u kernels", marks, kernels),
        hk_json_text_at(machine, "name"),
        marks ? "dot, the expected rate; bar, the ceiling" : "nothing with both FLOPs and traffic to plot");
}

const char *hk_plot_roofline(GString *script, const json_t *result)
{
    const json_t *machine = hk_json_at(result, "machine"), *levels = hk_json_at(machine, "memory");
    bool is_single = false;
    g_autoptr(GPtrArray) kernels = hk_rank_kernels(result);
    const json_t *launches = hk_json_at(result, "launches");
    g_ptr_array_set_size(kernels, launches ? 0 : (gint)kernels->len);
    const json_t *lone = kernels->len == 1 && hk_json_at(kernels->pdata[0], "ops") ? kernels->pdata[0] : NULL;
    json_auto_t *roofs = json_array(), *marks = json_array();
    Extent extent = {0.25, 1, INFINITY};
    for (guint i = 0; i < kernels->len && json_array_size(marks) < HK_MOST_PLOTTED; i++) {
        is_single |= strcmp(hk_json_text_at(kernels->pdata[i], "precision"), "fp64") != 0;
        (lone ? mark_levels : mark_kernel)(marks, &extent, kernels->pdata[i], levels);
    }
    HK_JSON_EACH (launch, launches)
        if (json_array_size(marks) < HK_MOST_PLOTTED) {
            is_single |= hk_json_number_at(launch, "counted.flops.fp32") >
                         hk_json_number_at(launch, "counted.flops.fp64");
            mark_launch(marks, &extent, launch, (int)json_array_size(levels));
        }
    HK_JSON_EACH (kernel, launches ? hk_json_at(result, "kernels") : NULL)
        is_single |= strcmp(hk_json_text_at(kernel, "precision"), "fp64") != 0;
    double peak = only_figure(hk_json_at(machine, is_single ? "peak_gflops.fp32" : "peak_gflops.fp64")),
           slowest = peak;
    HK_JSON_EACH (level, levels) {
        slowest = only_figure(hk_json_at(level, "gbps"));
        hk_json_add(roofs, json_pack("{sf ss}", "gbps", slowest, "level_name",
                                     hk_words("%s, %s GB/s", hk_json_text_at(level, "name"),
                                              hk_words_figure(slowest))));
    }
    const json_t *details = hk_json_at(machine, "details");
    double triad = hk_json_number_at(details, "stream_triad_gbps.1");
    if (triad > 0)
        hk_json_add(roofs, json_pack("{sf ss}", "gbps", slowest = triad, "level_name",
                                     hk_words("STREAM triad, %s GB/s", hk_words_figure(triad))));
    json_auto_t *ceilings = lone ? own_ceilings(lone, &extent) : machine_ceilings(details, &extent);
    double y_low = MIN(extent.y_low, slowest * extent.x_low) / 3;
    /* The key takes the foot of the plot, and must not cover a mark. */
    double key_share = 0.07 + 0.035 * (double)(json_array_size(roofs) + (lone ? 0 : json_array_size(marks)));
    if (json_array_size(marks) > 0)
        y_low = MIN(y_low, extent.y_low * pow(extent.y_low / (2 * peak), key_share / (1 - key_share)));
    place_labels(ceilings, peak, pow(2 * peak / y_low, 0.035));
    hk_gnuplot_text(script, "title", title_of(result, lone, json_array_size(marks), kernels->len));
    hk_gnuplot_number(script, "peak", peak);
    hk_gnuplot_number(script, "x_low", extent.x_low / 4);
    hk_gnuplot_number(script, "x_high", MAX(extent.x_high, peak / slowest) * 4);
    hk_gnuplot_number(script, "y_low", y_low);
    hk_gnuplot_number(script, "y_high", 2 * peak);
    hk_gnuplot_table(script, "levels", roofs);
    hk_gnuplot_table(script, "ceilings", ceilings);
    hk_gnuplot_table(script, "marks", marks);
    return "reports/templates/roofline.gp";
}
