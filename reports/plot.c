/* What goes on the roofline. */
#include "reports/gnuplot.h"

#include <math.h>
#include <string.h>

enum { MOST_MEASURED = 60, LONGEST_INNER_KEY = 12, MOST_TAG_LINES = 5 };

typedef struct {
    double x_low, x_high, y_low, y_high;
} Extent;

/* A table by thread count holds one figure: that for the run. */
static double only_figure(const json_t *table)
{
    return json_number_value(json_object_iter_value(json_object_iter((json_t *)table)));
}

/* A tag goes down a line for each earlier one that it would cover. */
static int free_line(const json_t *marks, double x, double y, const char *tag)
{
    unsigned taken = 0;
    HK_JSON_EACH (mark, marks)
        if (fabs(log(x / hk_json_number_at(mark, "mark_x"))) <
                0.045 * (double)(strlen(tag) + strlen(hk_json_text_at(mark, "mark_tag"))) &&
            fabs(log(y / hk_json_number_at(mark, "mark_low"))) < 0.2)
            taken |= 1U << (int)hk_json_number_at(mark, "mark_line");
    return g_bit_nth_lsf(~taken, -1) % MOST_TAG_LINES;
}

/* Any of the rates may be unknown. */
static void add_mark(json_t *marks, Extent *extent, const json_t *entry, double x, int hue, const char *name,
                     const char *tag)
{
    double expected = hk_json_number_at(entry, "prediction.gflops"),
           measured = hk_json_number_at(entry, "measured.gflops"), low = fmin(expected, measured);
    if (!(x > 0 && low > 0))
        return;
    hk_json_add(
        marks,
        json_pack("{sf so so sf sf si ss ss si}", "mark_x", x, "mark_expected", hk_json_number(expected),
                  "mark_measured", hk_json_number(measured), "mark_low", low, "mark_ceiling",
                  hk_json_at(entry, "ceiling.gflops") ? hk_json_number_at(entry, "ceiling.gflops") : low,
                  "mark_hue", hue, "mark_name", name, "mark_tag", tag, "mark_line",
                  free_line(marks, x, low, tag)));
    *extent = (Extent){MIN(extent->x_low, x), MAX(extent->x_high, x), MIN(extent->y_low, low),
                       fmax(extent->y_high, measured)};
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

/* The number of a level's roof, counted from 1; a mark takes its hue. */
static int hue_of(const json_t *levels, const char *level)
{
    HK_JSON_EACH (each, levels)
        if (strcmp(hk_json_text_at(each, "name"), level) == 0)
            return (int)each_index + 1;
    return 1;
}

static void mark_numbered(json_t *marks, Extent *extent, const json_t *entry, double x, int hue,
                          const char *name)
{
    const char *tag = hk_words("%zu", json_array_size(marks) + 1);
    if (json_array_size(marks) < (hk_json_at(entry, "measured") ? MOST_MEASURED : HK_MOST_PLOTTED))
        add_mark(marks, extent, entry, x, hue, hk_words("%s: %s", tag, name), tag);
}

static void mark_kernel(json_t *marks, Extent *extent, const json_t *kernel, const json_t *levels)
{
    const char *level = hk_json_text_at(kernel, "prediction.gbps_level");
    mark_numbered(
        marks, extent, kernel, json_number_value(json_object_get(hk_json_at(kernel, "intensity"), level)),
        hue_of(levels, level),
        hk_words("%s, line %.0f", hk_json_text_at(kernel, "function"), hk_json_number_at(kernel, "line")));
}

/* Those that were measured come first. */
static void mark_kernels(json_t *marks, Extent *extent, const GPtrArray *kernels, const json_t *levels)
{
    for (int is_measured = 1; is_measured >= 0; is_measured--)
        for (guint i = 0; i < kernels->len; i++)
            if ((hk_json_at(kernels->pdata[i], "measured") != nullptr) == is_measured)
                mark_kernel(marks, extent, kernels->pdata[i], levels);
}

/* Beside a GPU, the host's roofs are numbered after the GPU's. */
static void mark_run(json_t *marks, Extent *extent, const json_t *result, bool has_functions)
{
    const json_t *levels = hk_json_at(result, "machine.memory"), *host = hk_json_at(result, "host.memory");
    int count = (int)json_array_size(levels);
    HK_JSON_EACH (region, hk_json_at(result, "regions"))
        mark_numbered(marks, extent, region, hk_json_number_at(region, "measured.intensity"),
                      (host ? count : 0) +
                          hue_of(host ? host : levels, hk_json_text_at(region, "measured.gbps_level")),
                      hk_words("%s%s", hk_region_title(region),
                               json_is_true(hk_json_at(region, "source.has_branches")) ? " (at most)" : ""));
    HK_JSON_EACH (function, has_functions ? hk_json_at(result, "functions") : nullptr)
        mark_numbered(marks, extent, function, hk_json_number_at(function, "measured.intensity"),
                      hue_of(levels, hk_json_text_at(function, "measured.gbps_level")),
                      hk_timed_title(result, function));
    HK_JSON_EACH (launch, hk_json_at(result, "launches"))
        mark_numbered(marks, extent, launch, hk_json_number_at(launch, "measured.intensity"), count,
                      hk_launch_title(launch));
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
        json_t *highest = nullptr;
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

static bool has_any(const json_t *marks, const char *key)
{
    HK_JSON_EACH (mark, marks)
        if (hk_json_at(mark, key))
            return true;
    return false;
}

static const char *subject_of(const json_t *result, const json_t *lone, size_t marks)
{
    size_t regions = json_array_size(hk_json_at(result, "regions")),
           launches = json_array_size(hk_json_at(result, "launches"));
    if (lone)
        return hk_kernel_title(lone);
    if (hk_is_bench(result))
        return hk_words("%zu of %zu timed functions", marks,
                        json_array_size(hk_json_at(result, "functions")));
    return hk_words("%zu of %zu %s", marks,
                    hk_is_run(result) ? regions + launches : json_array_size(hk_json_at(result, "kernels")),
                    !regions   ? "kernels"
                    : launches ? "regions and kernels"
                               : "regions");
}

static const char *title_of(const json_t *result, const json_t *lone, const json_t *marks)
{
    const json_t *machine = hk_json_at(result, "machine"), *host = hk_json_at(result, "host");
    if (hk_json_at(machine, "details"))
        return hk_words("%s in double precision: %s",
                        hk_json_at(machine, "details.gflops") ? "One core's roofs" : "Roofs",
                        hk_json_text_at(machine, "description"));
    return hk_words("%s on %s%s%s%s: %s", subject_of(result, lone, json_array_size(marks)),
                    hk_plot_machine_name(machine), host ? " and " : "", hk_plot_machine_name(host),
                    hk_json_number_at(result, "processes.ranks") > 1 ? ", for each rank" : "",
                    json_array_size(marks) == 0        ? "nothing with both FLOPs and traffic to plot"
                    : !has_any(marks, "mark_measured") ? "dot, the expected rate; bar, the ceiling"
                    : has_any(marks, "mark_expected")  ? "dot, measured; ring, expected; bar, the ceiling"
                                                       : "dot, the measured rate; bar, the ceiling");
}

/* Whether the higher peak is needed. A region's kernels are the host's, and the rest the machine's. */
static bool has_single_precision(const json_t *result, bool is_host)
{
    bool has_host = hk_json_at(result, "host") != nullptr, is_single = false;
    HK_JSON_EACH (kernel, hk_json_at(result, "kernels"))
        if (!has_host || (hk_json_at(kernel, "region") != nullptr) == is_host)
            is_single |= strcmp(hk_json_text_at(kernel, "precision"), "fp64") != 0;
    HK_JSON_EACH (launch, is_host ? nullptr : hk_json_at(result, "launches"))
        is_single |=
            hk_json_number_at(launch, "counted.flops.fp32") > hk_json_number_at(launch, "counted.flops.fp64");
    return is_single;
}

static void add_roof(json_t *roofs, const char *name, double gbps, const json_t *peaks)
{
    hk_json_add(roofs, json_pack("{sf si ss}", "gbps", gbps, "level_peak", (int)json_array_size(peaks),
                                 "level_name", hk_words("%s, %s GB/s", name, hk_words_figure(gbps))));
}

/* Returns the peak. `owner` tells one machine's from another's, or is "". */
static double add_roofs(json_t *roofs, json_t *peaks, const json_t *machine, bool is_single,
                        const char *owner)
{
    const json_t *levels = hk_json_at(machine, "memory");
    double peak = only_figure(hk_json_at(machine, is_single ? "peak_gflops.fp32" : "peak_gflops.fp64"));
    hk_json_add(peaks, json_pack("{sf sf ss}", "peak", peak, "peak_gbps",
                                 only_figure(hk_json_at(json_array_get(levels, 0), "gbps")), "peak_name",
                                 hk_words("%speak", *owner ? owner : "machine ")));
    HK_JSON_EACH (level, levels)
        add_roof(roofs, hk_words("%s%s", owner, hk_json_text_at(level, "name")),
                 only_figure(hk_json_at(level, "gbps")), peaks);
    if (hk_json_number_at(machine, "details.stream_triad_gbps.1") > 0)
        add_roof(roofs, "STREAM triad", hk_json_number_at(machine, "details.stream_triad_gbps.1"), peaks);
    return peak;
}

/* A short key takes the foot of the plot, and must not cover a mark. Returns the span of the rates. */
static double set_ranges(GString *script, Extent extent, const json_t *roofs, size_t key_lines,
                         bool has_marks)
{
    double slowest = INFINITY, y_high = 2 * extent.y_high;
    HK_JSON_EACH (roof, roofs)
        slowest = MIN(slowest, hk_json_number_at(roof, "gbps"));
    double y_low = MIN(extent.y_low, slowest * extent.x_low) / 3,
           key_share = 0.07 + 0.035 * (double)key_lines;
    if (has_marks && key_lines <= LONGEST_INNER_KEY)
        y_low = MIN(y_low, extent.y_low * pow(extent.y_low / y_high, key_share / (1 - key_share)));
    hk_gnuplot_number(script, "has_long_key", key_lines > LONGEST_INNER_KEY);
    hk_gnuplot_number(script, "x_low", extent.x_low / 4);
    hk_gnuplot_number(script, "x_high", extent.x_high * 4);
    hk_gnuplot_number(script, "y_low", y_low);
    hk_gnuplot_number(script, "y_high", y_high);
    return y_high / y_low;
}

const char *hk_plot_roofline(GString *script, const json_t *result)
{
    const json_t *machine = hk_json_at(result, "machine"), *levels = hk_json_at(machine, "memory"),
                 *host = hk_json_at(result, "host");
    bool has_functions = hk_is_bench(result) && json_array_size(hk_json_at(result, "kernels")) > 1;
    g_autoptr(GPtrArray) kernels =
        hk_is_run(result) || has_functions ? g_ptr_array_new() : hk_rank_kernels(result);
    const json_t *lone =
        kernels->len == 1 && hk_json_at(kernels->pdata[0], "ops") ? kernels->pdata[0] : nullptr;
    json_auto_t *roofs = json_array(), *peaks = json_array(), *marks = json_array();
    double peak = add_roofs(roofs, peaks, machine, has_single_precision(result, false), host ? "GPU " : "");
    Extent extent = {
        0.25, 1, INFINITY,
        host ? fmax(peak, add_roofs(roofs, peaks, host, has_single_precision(result, true), "CPU ")) : peak};
    HK_JSON_EACH (roof, roofs) {
        const json_t *own = json_array_get(peaks, (size_t)hk_json_number_at(roof, "level_peak") - 1);
        extent.x_high = MAX(extent.x_high, hk_json_number_at(own, "peak") / hk_json_number_at(roof, "gbps"));
    }
    if (lone)
        mark_levels(marks, &extent, lone, levels);
    else
        mark_kernels(marks, &extent, kernels, levels);
    mark_run(marks, &extent, result, has_functions);
    json_auto_t *ceilings =
        lone ? own_ceilings(lone, &extent) : machine_ceilings(hk_json_at(machine, "details"), &extent);
    double span =
        set_ranges(script, extent, roofs, json_array_size(roofs) + (lone ? 0 : json_array_size(marks)),
                   json_array_size(marks) > 0);
    place_labels(ceilings, peak, pow(span, 0.035));
    hk_gnuplot_text(script, "title", title_of(result, lone, marks));
    hk_gnuplot_number(script, "has_measured", has_any(marks, "mark_measured"));
    hk_gnuplot_table(script, "peaks", peaks);
    hk_gnuplot_table(script, "levels", roofs);
    hk_gnuplot_table(script, "ceilings", ceilings);
    hk_gnuplot_table(script, "marks", marks);
    return "reports/templates/roofline.gp";
}
