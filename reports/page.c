/* The HTML report: the templates in reports/templates/page/, with the result as data. An index holds what the
 * plot and the table show. Each entry in full has an element of its own, which is parsed when it is picked.
 */
#include "reports/chart.h"
#include "result/merge.h"
#include "support/embedded.h"

#include <string.h>

/* Text inside a script element ends at "</script", and "<!--" changes how it is read. */
static void append_data(GString *page, const char *id, const json_t *value)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    hk_result_append_entry(text, value);
    g_string_append_printf(page, "<script type=\"application/json\" id=\"%s\">", id);
    for (const char *rest = text->str; *rest;) {
        size_t length = strcspn(rest, "<");
        g_string_append(g_string_append_len(page, rest, (gssize)length), rest[length] ? "\\u003c" : "");
        rest += length + (rest[length] != '\0');
    }
    g_string_append(page, "</script>\n");
}

static void copy_figures(json_t *row, const json_t *entry)
{
    static const char *const copied[][2] = {{"ceiling", "ceiling.gflops"},
                                            {"expected", "prediction.gflops"},
                                            {"measured", "measured.gflops"},
                                            {"bound", "ceiling.bound"},
                                            {"intensities", "intensity"},
                                            {"saving", "profile.saving"},
                                            {"id", "id"},
                                            {"compiler", "conditions.compiler"},
                                            {"region", "region"}};
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        json_object_set(row, copied[i][0], hk_json_at(entry, copied[i][1]));
    json_object_set(row, "gain", hk_json_at(json_array_get(hk_json_at(entry, "advice"), 0), "speed_up"));
}

static json_t *row_of(const HkChart *chart, const HkChartPoint *point)
{
    json_t *row =
        json_pack("{ss so so so ss ss si si sb sb}", "kind", point->kind, "name", hk_json_text(point->name),
                  "file", hk_json_text(point->file), "subject", hk_json_text(point->subject), "variant",
                  point->variant, "level", point->level, "result", point->result, "roofs", point->roofs,
                  "is_single", point->is_single, "is_headline", point->is_headline);
    const char *swept = hk_swept_name(json_array_get(chart->results, (size_t)point->result));
    hk_json_set_number(row, "line", point->line);
    hk_json_set_number(row, "intensity", point->intensity);
    hk_json_set_number(row, "seconds", point->seconds);
    hk_json_set_text(row, "caveats", point->caveats);
    json_object_set(
        row, "iteration",
        hk_json_at(hk_json_at(point->entry, hk_json_at(point->entry, "measured") ? "measured" : "prediction"),
                   "seconds_per_iteration"));
    copy_figures(row, point->entry);
    if (swept)
        json_object_set(row, "size", json_object_get(hk_json_at(point->entry, "conditions.set"), swept));
    return row;
}

static json_t *index_of(const HkChart *chart)
{
    json_t *results = json_array(), *all_roofs = json_array(), *rows = json_array();
    HK_JSON_EACH (result, chart->results) {
        json_t *head = hk_json_add(results, json_copy((json_t *)result));
        for (const char *const *list = hk_merged_lists; *list; list++)
            if (strcmp(*list, "skipped") != 0)
                json_object_del(head, *list);
    }
    HK_ARRAY_EACH (const HkRoofs, roofs, chart->roofs)
        hk_json_add(all_roofs, json_pack("{ss si sO}", "name", roofs->name, "result", roofs->result,
                                         "machine", roofs->machine));
    HK_ARRAY_EACH (const HkChartPoint, point, chart->points)
        hk_json_add(rows, row_of(chart, point));
    g_autoptr(GPtrArray) ranked = hk_chart_by_subject(chart);
    for (guint i = 0; i < ranked->len; i++)
        hk_json_set_number(json_array_get(rows, (size_t)((HkChartPoint *)ranked->pdata[i] -
                                                         (HkChartPoint *)chart->points->data)),
                           "rank", i);
    return json_pack("{so so so so}", "footnotes", hk_chart_footnotes(chart), "results", results, "roofs",
                     all_roofs, "rows", rows);
}

static void append_all_data(GString *page, const json_t *result)
{
    g_auto(HkChart) chart = hk_chart_of(result);
    json_auto_t *index = index_of(&chart);
    append_data(page, "index", index);
    for (guint i = 0; i < chart.points->len; i++)
        append_data(page, hk_words("entry-%u", i), g_array_index(chart.points, HkChartPoint, i).entry);
}

/* In page.html, a line "{{NAME}}" stands for the file of that name beside it, and "{{data}}" for the data. */
GBytes *hk_report_page(const json_t *result, [[maybe_unused]] const char *format,
                       [[maybe_unused]] const char *path, [[maybe_unused]] GError **error)
{
    GString *page = g_string_new(nullptr);
    g_auto(GStrv) lines = g_strsplit(hk_embedded_text("reports/templates/page/page.html"), "\n", -1);
    for (char **line = lines; *line; line++) {
        if (strcmp(*line, "{{data}}") == 0)
            append_all_data(page, result);
        else if (g_str_has_prefix(*line, "{{"))
            g_string_append(page, hk_embedded_text(hk_words("reports/templates/page/%.*s",
                                                            (int)strlen(*line) - 4, *line + 2)));
        else
            g_string_append_printf(page, "%s\n", *line);
    }
    return g_string_free_to_bytes(page);
}
