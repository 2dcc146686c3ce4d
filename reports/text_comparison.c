/* Saved results for a terminal: a row for each point, with the same code's rows together. */
#include "reports/chart.h"
#include "reports/text_kernel.h"

#include <math.h>

static const char *name_of(const HkChart *chart, const HkChartPoint *point)
{
    g_autofree char *file = g_path_get_basename(point->file);
    const char *name = *point->file ? hk_words("%s, %s:%.0f", point->name, file, point->line) : point->name;
    name = *point->variant ? hk_words("%s, %s", name, point->variant) : name;
    name = chart->is_merged ? hk_words("%s [%s]", name, hk_chart_label(chart, point->result)) : name;
    return hk_words_plain(hk_words("%s%s", name, point->caveats));
}

/* Work with no FLOPs is rated in bytes. */
static const char *rate_of(const json_t *entry, const char *key)
{
    const json_t *rate = hk_json_at(entry, key);
    if (hk_json_number_at(rate, "gflops") > 0)
        return hk_words_at(rate, "gflops", hk_words_figure);
    return hk_json_number_at(rate, "gbps") > 0
               ? hk_words("%s GB/s", hk_words_at(rate, "gbps", hk_words_figure))
               : "-";
}

static void add_row(GPtrArray *cells, const HkChart *chart, const HkChartPoint *point)
{
    hk_text_cells(cells,
                  (const char *const[]){name_of(chart, point),
                                        isnan(point->seconds) ? "-" : hk_words_seconds(point->seconds),
                                        point->intensity > 0 ? hk_words_figure(point->intensity) : "-",
                                        rate_of(point->entry, "measured"),
                                        rate_of(point->entry, "prediction"), rate_of(point->entry, "ceiling"),
                                        hk_words_plain(hk_json_text_at(point->entry, "ceiling.bound"))});
}

static void add_origin(GString *text, const json_t *result)
{
    const char *label = hk_json_text_at(result, "label");
    for (const char *const *key = (const char *const[]){"machine", "host", nullptr}; *key; key++) {
        const json_t *machine = hk_json_at(result, *key);
        if (machine)
            hk_text_row(text, "Machine",
                        hk_words("%s%s%s: %s", label, *label ? " is on " : "",
                                 hk_json_text_at(machine, "name"), hk_json_text_at(machine, "description")));
    }
    HK_JSON_EACH (function, hk_json_at(result, "functions"))
        HK_JSON_EACH (warning, hk_json_at(function, "warnings"))
            hk_text_row(text, "Warning",
                        hk_words("%s%s%s(): %s", label, *label ? ": " : "", hk_json_text_at(function, "name"),
                                 json_string_value(warning)));
    HK_JSON_EACH (note, hk_json_at(result, "notes"))
        hk_text_row(text, "Note", hk_words("%s%s%s", label, *label ? ": " : "", json_string_value(note)));
}

char *hk_report_comparison(const json_t *result)
{
    GString *text = g_string_new(nullptr);
    g_auto(HkChart) chart = hk_chart_of(result);
    g_autoptr(GPtrArray) points = hk_chart_by_subject(&chart), cells = g_ptr_array_new();
    hk_text_cells(cells, (const char *const[]){"Name", "A call", "FLOP/byte", "Measured", "Expect", "Ceiling",
                                               "Bound"});
    for (guint i = 0; i < points->len; i++)
        add_row(cells, &chart, points->pdata[i]);
    hk_text_table(text, cells);
    json_auto_t *footnotes = hk_chart_footnotes(&chart);
    HK_JSON_EACH (footnote, footnotes)
        g_string_append_printf(text, "%s\n", json_string_value(footnote));
    g_string_append(text,
                    "Rates are in GFLOP/s. A call's time is measured where its rate is, and else expected.\n"
                    "-o FILE.html shows each in full, with its assumptions and warnings.\n\n");
    HK_JSON_EACH (part, chart.results)
        add_origin(text, part);
    if (json_array_size(hk_json_at(result, "skipped")) > 0)
        hk_text_row(text, "Skipped",
                    hk_words("%zu loops; --json lists each", json_array_size(hk_json_at(result, "skipped"))));
    return g_string_free(text, FALSE);
}
