/* The roofs and the ceilings of a roofline. */
#include "reports/plot.h"

#include <math.h>
#include <string.h>

enum { SOLID = 1, DASHED = 2, DASH_TYPES = 5, WIDEST_OWNER = 130 };

static const HkRoofs *roofs_at(const HkRoofline *plot, int index)
{
    return &g_array_index(plot->chart->roofs, HkRoofs, index);
}

/* In one result each level has a hue, and a host's follow its GPU's. */
int hk_roofline_hue(const HkRoofline *plot, int roofs, const char *level)
{
    int hue = 1;
    for (int i = 0; i <= roofs; i++)
        HK_JSON_EACH (each, hk_json_at(roofs_at(plot, i)->machine, "memory")) {
            if (i == roofs && strcmp(hk_json_text_at(each, "name"), level) == 0)
                return hue;
            hue++;
        }
    return 1;
}

/* `from` is the intensity at which its line starts, or 0 for the left edge. */
static void add_line(json_t *ceilings, const char *name, double gflops, double from, int hue, int dash)
{
    if (gflops > 0)
        hk_json_add(ceilings, json_pack("{so sf so si si}", "ceiling_name",
                                        hk_json_text(hk_words("%s %s", name, hk_words_figure(gflops))),
                                        "ceiling_gflops", gflops, "ceiling_from", hk_json_number(from),
                                        "ceiling_hue", hue, "ceiling_dash", dash));
}

static bool is_near(double figure, double other)
{
    return fabs(figure / other - 1) < 0.02;
}

static void add_ceiling(json_t *ceilings, const char *name, double gflops)
{
    const json_t *last = json_array_get(ceilings, json_array_size(ceilings) - 1);
    if (!is_near(gflops, hk_json_number_at(last, "ceiling_gflops")))
        add_line(ceilings, name, gflops, 0, HK_HUE_GREY, DASHED);
}

static void add_own_ceilings(json_t *ceilings, const json_t *kernel)
{
    const json_t *widths = hk_json_at(kernel, "ceiling.in_core");
    double serial = hk_json_number_at(kernel, "serial_estimate.gflops"),
           pipes = hk_json_number_at(kernel, "ceiling.limits.pipes.gflops"),
           occupancy = hk_json_number_at(kernel, "ceiling.limits.occupancy.gflops");
    if (!is_near(hk_json_number_at(json_array_get(widths, 0), "gflops"), serial))
        add_ceiling(ceilings, "no-overlap estimate", serial);
    HK_JSON_EACH (width, widths) {
        double bits = hk_json_number_at(width, "vector_bits");
        add_ceiling(ceilings, bits > 0 ? hk_words("%.0f-bit ceiling", bits) : "scalar ceiling",
                    hk_json_number_at(width, "gflops"));
    }
    add_ceiling(ceilings, "pipe ceiling", pipes);
    if (occupancy < pipes)
        add_ceiling(ceilings, "occupancy ceiling", occupancy);
    if (strcmp(hk_json_text_at(kernel, "ceiling.bound"), "launch") == 0)
        add_ceiling(ceilings, "launch ceiling", hk_json_number_at(kernel, "ceiling.gflops"));
}

/* With no kernel to plot, what was measured under a machine's peak. */
static void add_measured_ceilings(json_t *ceilings, const json_t *details)
{
    const char *bits;
    const json_t *kernels;
    json_object_foreach (hk_json_at(details, "gflops.fp64"), bits, kernels) {
        const char *width = strcmp(bits, "0") == 0 ? "scalar" : hk_words("%s-bit", bits);
        add_ceiling(ceilings, hk_words("%s FMA", width), hk_json_number_at(kernels, "fma.1"));
        add_ceiling(ceilings, hk_words("%s, no FMA", width), hk_json_number_at(kernels, "no_fma.1"));
    }
    add_ceiling(ceilings, "LINPACK", hk_json_number_at(details, "linpack_gflops.1"));
}

/* A region or a function that is not known to be in single precision may be in either. */
static bool has_precision(const HkRoofline *plot, int roofs, bool is_single)
{
    HK_ARRAY_EACH (const HkChartPoint, point, plot->chart->points)
        if (point->roofs == roofs && point->is_single == is_single &&
            (is_single ||
             (hk_json_at(point->entry, "precision") && hk_json_number_at(point->entry, "flops") > 0)))
            return true;
    return false;
}

static bool has_mark_under(const HkRoofline *plot, int roofs, const char *level)
{
    HK_JSON_EACH (mark, plot->marks)
        if (hk_json_number_at(mark, "roofs") == roofs && strcmp(hk_json_text_at(mark, "level"), level) == 0)
            return true;
    return false;
}

/* What tells one machine's roofs from another's, with a space; or "". */
static const char *owner_of(const HkRoofline *plot, int roofs)
{
    if (plot->chart->roofs->len == 1)
        return "";
    return plot->chart->is_merged ? hk_words("%s ", hk_text_fitted(roofs_at(plot, roofs)->name, WIDEST_OWNER))
           : roofs == 0           ? "GPU "
                                  : "CPU ";
}

static void add_roof(HkRoofline *plot, const char *name, double gbps, double peak, int hue, int dash)
{
    if (gbps > 0 && peak > 0)
        hk_json_add(plot->roofs,
                    json_pack("{so sf sf si si}", "roof_name",
                              hk_json_text(hk_words("%s, %s GB/s", name, hk_words_figure(gbps))), "roof_gbps",
                              gbps, "roof_peak", peak, "roof_hue", hue, "roof_dash", dash));
}

/* In a merged result a machine has its first result's hue, and each level a kind of dash. Returns the highest
 * bandwidth that is drawn. */
static double add_levels(HkRoofline *plot, int index, double peak, int hue)
{
    const json_t *machine = roofs_at(plot, index)->machine;
    bool is_merged = plot->chart->is_merged, is_crowded = is_merged && plot->chart->roofs->len > 1;
    double fastest = 0;
    HK_JSON_EACH (level, hk_json_at(machine, "memory")) {
        const char *name = hk_json_text_at(level, "name");
        int from_memory = (int)(level_count - 1 - level_index);
        if (is_crowded && from_memory > 0 && !has_mark_under(plot, index, name))
            continue;
        fastest = fmax(fastest, hk_roof_figure(level, "gbps"));
        add_roof(plot, hk_words("%s%s", owner_of(plot, index), name), hk_roof_figure(level, "gbps"), peak,
                 is_merged ? hue : hk_roofline_hue(plot, index, name),
                 SOLID + (is_merged ? from_memory : index) % DASH_TYPES);
    }
    add_roof(plot, "STREAM triad", hk_json_number_at(machine, "details.stream_triad_gbps.1"), peak,
             (int)json_array_size(plot->roofs) + 1, SOLID);
    return fastest;
}

static void add_machine(HkRoofline *plot, int index)
{
    const HkRoofs *roofs = roofs_at(plot, index);
    const char *owner = *owner_of(plot, index) ? owner_of(plot, index) : "machine ";
    bool has_single = has_precision(plot, index, true),
         has_double = !has_single || has_precision(plot, index, false);
    int hue = plot->chart->is_merged && plot->chart->roofs->len > 1 ? roofs->result + 1 : HK_HUE_GREY;
    double single = hk_roof_figure(roofs->machine, "peak_gflops.fp32"),
           full = hk_roof_figure(roofs->machine, "peak_gflops.fp64"),
           fastest = add_levels(plot, index, has_single ? single : full, hue);
    if (has_single)
        add_line(plot->ceilings, hk_words("%speak (fp32)", owner), single, single / fastest, hue, SOLID);
    if (has_double)
        add_line(plot->ceilings, hk_words("%speak%s", owner, has_single ? " (fp64)" : ""), full,
                 full / fastest, hue, SOLID);
}

void hk_roofline_add_roofs(HkRoofline *plot)
{
    json_auto_t *own = json_array();
    for (int i = 0; i < (int)plot->chart->roofs->len; i++)
        add_machine(plot, i);
    if (plot->lone)
        add_own_ceilings(own, plot->lone->entry);
    else
        add_measured_ceilings(own, hk_json_at(roofs_at(plot, 0)->machine, "details"));
    json_array_extend(plot->ceilings, own);
}
