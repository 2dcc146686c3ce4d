/* The roofline: its axes, its title and its key. */
#include "reports/plot.h"

#include <math.h>
#include <string.h>

enum { LABEL_GAP = 16 };

HkSpot hk_roofline_spot(const HkRoofline *plot, double intensity, double gflops)
{
    return (HkSpot){plot->frame.size.x * log(intensity / plot->low.x) / log(plot->high.x / plot->low.x),
                    plot->frame.size.y * log(gflops / plot->low.y) / log(plot->high.y / plot->low.y)};
}

/* Either may be NAN. */
static void include(HkRoofline *plot, double intensity, double gflops)
{
    plot->low = (HkSpot){fmin(plot->low.x, intensity), fmin(plot->low.y, gflops)};
    plot->high = (HkSpot){fmax(plot->high.x, intensity), fmax(plot->high.y, gflops)};
}

static void set_axes(HkRoofline *plot)
{
    plot->low = (HkSpot){plot->shown ? 0.25 : 1.0 / 16, INFINITY};
    plot->high = (HkSpot){1, 0};
    HK_JSON_EACH (mark, plot->marks) {
        include(plot, hk_json_number_at(mark, "mark_x"), hk_json_number_at(mark, "mark_measured"));
        include(plot, NAN, hk_json_number_at(mark, "mark_expected"));
        include(plot, NAN, hk_json_number_at(mark, "mark_ceiling"));
    }
    HK_JSON_EACH (ceiling, plot->ceilings)
        include(plot, NAN, hk_json_number_at(ceiling, "ceiling_gflops"));
    HK_JSON_EACH (roof, plot->roofs)
        include(plot, hk_json_number_at(roof, "roof_peak") / hk_json_number_at(roof, "roof_gbps"), NAN);
    HK_JSON_EACH (roof, plot->roofs)
        include(plot, NAN, plot->low.x * hk_json_number_at(roof, "roof_gbps"));
    plot->low = (HkSpot){plot->low.x / 3, plot->low.y / 2.5};
    plot->high = (HkSpot){plot->high.x * 2, plot->high.y * 1.6};
}

static void add_frame(HkRoofline *plot)
{
    size_t count = json_array_size(plot->ceilings);
    g_autofree double *places = g_new(double, count + 1);
    double widest = 0;
    HK_JSON_EACH (ceiling, plot->ceilings)
        widest = MAX(widest, hk_text_width(hk_json_text_at(ceiling, "ceiling_name")));
    plot->frame = hk_frame_new(ceil(widest) + LABEL_GAP, count);
    HK_JSON_EACH (ceiling, plot->ceilings)
        places[ceiling_index] = hk_roofline_spot(plot, 1, hk_json_number_at(ceiling, "ceiling_gflops")).y;
    hk_labels_spread(places, count, plot->frame.size.y);
    HK_JSON_EACH (ceiling, plot->ceilings)
        hk_json_set_number(
            (json_t *)ceiling, "ceiling_dy",
            round(10 * (places[ceiling_index] -
                        hk_roofline_spot(plot, 1, hk_json_number_at(ceiling, "ceiling_gflops")).y)) /
                10);
}

static bool has_any(const json_t *marks, const char *key)
{
    HK_JSON_EACH (mark, marks)
        if (hk_json_at(mark, key))
            return true;
    return false;
}

static void add_key(HkRoofline *plot)
{
    HkFrame *frame = &plot->frame;
    if (has_any(plot->marks, "mark_measured"))
        hk_frame_add_key(frame, "measured", HK_HUE_GREY, 0, HK_SHAPE_DISC);
    if (has_any(plot->marks, "mark_expected"))
        hk_frame_add_key(frame, "expected", HK_HUE_GREY, 0, HK_SHAPE_DISC - 1);
    if (has_any(plot->marks, "mark_ceiling"))
        hk_frame_add_key(frame, "ceiling", HK_HUE_GREY, 0, HK_SHAPE_BAR);
    hk_frame_end_group(frame);
    HK_JSON_EACH (result, plot->chart->is_merged ? plot->chart->results : nullptr)
        hk_frame_add_key(frame, hk_json_text_at(result, "label"), (int)result_index + 1, 0,
                         hk_shape_of((int)result_index));
    hk_frame_end_group(frame);
    HK_JSON_EACH (roof, plot->roofs) {
        hk_frame_add_key(frame, hk_json_text_at(roof, "roof_name"), (int)hk_json_number_at(roof, "roof_hue"),
                         (int)hk_json_number_at(roof, "roof_dash"), 0);
        json_object_del((json_t *)roof, "roof_name");
    }
    hk_frame_end_group(frame);
}

static const char *subject_of(const HkRoofline *plot, const json_t *result)
{
    bool has_regions = json_array_size(hk_json_at(result, "regions")) > 0,
         has_launches = json_array_size(hk_json_at(result, "launches")) > 0;
    const char *noun = plot->chart->is_merged ? "points"
                       : hk_is_bench(result)  ? "timed functions"
                       : !has_regions         ? "kernels"
                       : has_launches         ? "regions and kernels"
                                              : "regions";
    return plot->lone ? hk_kernel_title(plot->lone->entry)
                      : hk_words("%zu of %zu %s", plot->shown, plot->listed, noun);
}

static const char *title_of(const HkRoofline *plot)
{
    const json_t *result = json_array_get(plot->chart->results, 0), *machine = hk_json_at(result, "machine");
    if (hk_json_at(machine, "details"))
        return hk_words("%s in double precision: %s",
                        hk_json_at(machine, "details.gflops") ? "One core's roofs" : "Roofs",
                        hk_json_text_at(machine, "description"));
    return hk_words(
        "%s on %s%s%s", subject_of(plot, result), hk_chart_machines(plot->chart),
        !plot->chart->is_merged && hk_json_number_at(result, "processes.ranks") > 1 ? ", for each rank" : "",
        plot->shown ? "" : ": nothing with both FLOPs and traffic to plot");
}

const char *hk_plot_roofline(GString *script, const HkChart *chart)
{
    json_auto_t *marks = json_array(), *roofs = json_array(), *ceilings = json_array();
    HkRoofline plot = {chart, .marks = marks, .roofs = roofs, .ceilings = ceilings};
    hk_roofline_add_marks(&plot);
    hk_roofline_add_roofs(&plot);
    set_axes(&plot);
    add_frame(&plot);
    add_key(&plot);
    hk_roofline_label_marks(&plot);
    hk_gnuplot_text(script, "x_name", "Arithmetic intensity (FLOP/byte)");
    hk_gnuplot_text(script, "y_name", "GFLOP/s");
    hk_gnuplot_number(script, "x_low", plot.low.x);
    hk_gnuplot_number(script, "x_high", plot.high.x);
    hk_gnuplot_number(script, "y_low", plot.low.y);
    hk_gnuplot_number(script, "y_high", plot.high.y);
    hk_frame_finish(&plot.frame, script, title_of(&plot));
    hk_gnuplot_table(script, "roofs", roofs);
    hk_gnuplot_table(script, "ceilings", ceilings);
    hk_gnuplot_table(script, "marks", marks);
    return "reports/templates/roofline.gp";
}
