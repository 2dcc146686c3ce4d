/* Which points go on a roofline, and their labels. */
#include "reports/plot.h"

#include <math.h>
#include <string.h>

enum { MOST_EXPECTED = 30, MOST_MARKS = 60, MOST_NAMED = 12, WIDEST_NAME = 290, NAME_REACH = 45 };

static double rate_of(const HkChartPoint *point)
{
    return hk_json_number_at(point->entry, hk_json_at(point->entry, "measured.gflops") ? "measured.gflops"
                                                                                       : "prediction.gflops");
}

static json_t *positive(double figure)
{
    return hk_json_number(figure > 0 ? figure : NAN);
}

/* Any of the rates may be unknown. The keys that do not start with "mark" are dropped once it is labelled. */
static void add_mark(HkRoofline *plot, const HkChartPoint *point, double x, const char *level,
                     const char *name)
{
    const json_t *entry = point->entry;
    bool is_merged = plot->chart->is_merged;
    hk_json_add(plot->marks,
                json_pack("{sf so so so si si so so ss si}", "mark_x", x, "mark_measured",
                          positive(hk_json_number_at(entry, "measured.gflops")), "mark_expected",
                          positive(hk_json_number_at(entry, "prediction.gflops")), "mark_ceiling",
                          positive(hk_json_number_at(entry, "ceiling.gflops")), "mark_hue",
                          is_merged ? point->result + 1 : hk_roofline_hue(plot, point->roofs, level),
                          "mark_shape", hk_shape_of(point->result), "name", hk_json_text(name), "subject",
                          hk_json_text(hk_words("%s %s %s", point->subject, point->name, point->variant)),
                          "level", level, "roofs", point->roofs));
}

/* Levels with one intensity share the furthest one's mark. */
static void mark_levels(HkRoofline *plot, const HkChartPoint *point)
{
    const json_t *intensities = hk_json_at(point->entry, "intensity"),
                 *levels =
                     hk_json_at(g_array_index(plot->chart->roofs, HkRoofs, point->roofs).machine, "memory");
    const char *names = "";
    HK_JSON_EACH (level, levels) {
        const char *name = hk_json_text_at(level, "name");
        double x = json_number_value(json_object_get(intensities, name));
        double next = json_number_value(
            json_object_get(intensities, hk_json_text_at(json_array_get(levels, level_index + 1), "name")));
        names = hk_words("%s%s%s", names, *names ? ", " : "", name);
        if (x > 0 && fabs(next / x - 1) > 0.15) {
            add_mark(plot, point, x, name, names);
            names = "";
        }
    }
}

static const char *name_of(const HkChartPoint *point)
{
    const char *name = hk_text_fitted(point->name, WIDEST_NAME - 90);
    name = strcmp(point->kind, "kernel") == 0 ? hk_words("%s, line %.0f", name, point->line) : name;
    name = *point->variant ? hk_words("%s, %s", name, point->variant) : name;
    return json_is_true(hk_json_at(point->entry, "source.has_branches")) ? hk_words("%s (at most)", name)
                                                                         : name;
}

static bool can_be_plotted(const HkChartPoint *point)
{
    return point->roofs >= 0 && point->intensity > 0 && rate_of(point) > 0;
}

/* A subject that is on the plot is there for every result, as far as there is room. */
static void mark_points(HkRoofline *plot, const GPtrArray *points, bool are_measured, GHashTable *subjects)
{
    for (guint i = 0; i < points->len && json_array_size(plot->marks) < MOST_MARKS; i++) {
        const HkChartPoint *point = points->pdata[i];
        if (!can_be_plotted(point) ||
            (hk_json_at(point->entry, "measured.gflops") != nullptr) != are_measured)
            continue;
        if (are_measured || json_array_size(plot->marks) < MOST_EXPECTED)
            g_hash_table_add(subjects, (char *)point->subject);
        if (g_hash_table_contains(subjects, point->subject))
            add_mark(plot, point, point->intensity, point->level, name_of(point));
    }
}

void hk_roofline_add_marks(HkRoofline *plot)
{
    g_autoptr(GPtrArray) points = hk_chart_by_subject(plot->chart);
    g_autoptr(GHashTable) subjects = g_hash_table_new(g_str_hash, g_str_equal);
    const HkChartPoint *first = points->len == 1 ? points->pdata[0] : nullptr;
    if (first && !plot->chart->is_merged && hk_json_at(first->entry, "ops") && first->roofs >= 0)
        plot->lone = first;
    if (plot->lone && can_be_plotted(plot->lone))
        mark_levels(plot, plot->lone);
    for (int are_measured = 1; are_measured >= 0 && !plot->lone; are_measured--)
        mark_points(plot, points, are_measured, subjects);
    plot->shown = json_array_size(plot->marks);
    plot->listed = points->len;
}

static HkSpot spot_of(const HkRoofline *plot, const json_t *mark, const char *key)
{
    return hk_roofline_spot(plot, hk_json_number_at(mark, "mark_x"), hk_json_number_at(mark, key));
}

static HkSpot anchor_of(const HkRoofline *plot, const json_t *mark)
{
    return spot_of(plot, mark, hk_json_at(mark, "mark_measured") ? "mark_measured" : "mark_expected");
}

static void add_stroke(GArray *strokes, HkSpot from, HkSpot to)
{
    g_array_append_vals(strokes, &(HkStroke){from, to}, 1);
}

static void list_obstacles(const HkRoofline *plot, GArray *symbols, GArray *strokes)
{
    static const char *const rates[] = {"mark_measured", "mark_expected", "mark_ceiling"};
    HK_JSON_EACH (mark, plot->marks)
        for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
            HkSpot spot = spot_of(plot, mark, rates[i]);
            g_array_append_vals(symbols, &spot, isfinite(spot.y));
            if (isfinite(spot.y))
                add_stroke(strokes, anchor_of(plot, mark), spot);
        }
    HK_JSON_EACH (roof, plot->roofs) {
        double gbps = hk_json_number_at(roof, "roof_gbps"), peak = hk_json_number_at(roof, "roof_peak");
        add_stroke(strokes, hk_roofline_spot(plot, plot->low.x, plot->low.x * gbps),
                   hk_roofline_spot(plot, peak / gbps, peak));
    }
    HK_JSON_EACH (ceiling, plot->ceilings) {
        double gflops = hk_json_number_at(ceiling, "ceiling_gflops");
        add_stroke(strokes, hk_roofline_spot(plot, plot->low.x, gflops),
                   hk_roofline_spot(plot, plot->high.x, gflops));
    }
}

/* Where colours tell results apart, a label says the level unless that is memory. */
static bool place_labels(HkRoofline *plot, const HkScene *scene, const char *text_key, double reach)
{
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(HkLabel));
    HK_JSON_EACH (mark, plot->marks) {
        const char *text = hk_json_text_at(mark, text_key), *level = hk_json_text_at(mark, "level");
        text =
            plot->chart->is_merged && strcmp(level, "memory") != 0 ? hk_words("%s (%s)", text, level) : text;
        g_array_append_vals(labels, &(HkLabel){text, anchor_of(plot, mark)}, 1);
    }
    bool has_room = hk_labels_place(labels, scene, reach);
    HK_JSON_EACH (mark, plot->marks) {
        const HkLabel *label = &g_array_index(labels, HkLabel, mark_index);
        bool has_leader =
            label->leader.from.x != label->leader.to.x || label->leader.from.y != label->leader.to.y;
        json_t *own = (json_t *)mark;
        hk_json_set_text(own, "mark_label", label->text);
        hk_json_set_number(own, "mark_dx", round(10 * (label->centre.x - label->mark.x)) / 10);
        hk_json_set_number(own, "mark_dy", round(10 * (label->centre.y - label->mark.y)) / 10);
        hk_json_set_number(own, "mark_leader_dx",
                           has_leader * round(10 * (label->leader.to.x - label->mark.x)) / 10);
        hk_json_set_number(own, "mark_leader_dy",
                           has_leader * round(10 * (label->leader.to.y - label->mark.y)) / 10);
    }
    return has_room;
}

/* The same code has the same number in every result. */
static void number_marks(HkRoofline *plot)
{
    json_auto_t *numbers = json_object();
    HK_JSON_EACH (mark, plot->marks) {
        const char *subject = hk_json_text_at(mark, "subject");
        if (!json_object_get(numbers, subject)) {
            const char *number = hk_words("%zu", json_object_size(numbers) + 1);
            hk_json_set_text(numbers, subject, number);
            hk_frame_add_key(&plot->frame, hk_words("%s: %s", number, hk_json_text_at(mark, "name")),
                             HK_HUE_GREY, 0, 0);
        }
        json_object_set((json_t *)mark, "number", json_object_get(numbers, subject));
    }
}

void hk_roofline_label_marks(HkRoofline *plot)
{
    g_autoptr(GArray) symbols = g_array_new(FALSE, FALSE, sizeof(HkSpot)),
                      strokes = g_array_new(FALSE, FALSE, sizeof(HkStroke));
    list_obstacles(plot, symbols, strokes);
    const HkScene scene = {plot->frame.size, symbols, strokes};
    double anywhere = hypot(scene.size.x, scene.size.y);
    bool is_named = json_array_size(plot->marks) <= MOST_NAMED &&
                    place_labels(plot, &scene, "name", plot->lone ? anywhere : NAME_REACH);
    if (!is_named) {
        number_marks(plot);
        place_labels(plot, &scene, "number", anywhere);
    }
    HK_JSON_EACH (mark, plot->marks)
        for (const char *const *key =
                 (const char *const[]){"name", "subject", "level", "roofs", "number", nullptr};
             *key; key++)
            json_object_del((json_t *)mark, *key);
}
