/* likwid's CSV has, for each region, a table of raw counts and one of metrics, with a column for each
 * hardware thread. Tables of their statistics follow, and are passed over. */
#include "bench/regions.h"
#include "probes/regions/tag.h"
#include "support/error.h"
#include "support/source.h"

#include <math.h>
#include <string.h>

typedef struct {
    double sum, most;
    int count;
} Cells;

/* What likwid could not work out is "-" or "nan", and makes the sum unknown. */
static Cells cells_of(char **fields)
{
    Cells cells = {};
    for (; *fields && *g_strstrip(*fields); fields++, cells.count++) {
        char *end;
        double value = g_ascii_strtod(*fields, &end);
        cells.sum += *end || end == *fields ? NAN : value;
        cells.most = fmax(cells.most, value);
    }
    cells.sum = cells.count ? cells.sum : NAN;
    return cells;
}

static void add(json_t *totals, const char *key, double amount)
{
    const json_t *before = json_object_get(totals, key);
    hk_json_set_number(totals, key, json_is_null(before) ? NAN : json_number_value(before) + amount);
}

/* Rates times each thread's own time give amounts, which can be added up. */
static void read_metric(json_t *table, char **fields)
{
    static const char *const rates[][2] = {{"DP [MFLOP/s]", "fp64"},
                                           {"DP MFLOP/s", "fp64"},
                                           {"SP [MFLOP/s]", "fp32"},
                                           {"SP MFLOP/s", "fp32"},
                                           {"L2 bandwidth [MBytes/s]", "L2"},
                                           {"L3 bandwidth [MBytes/s]", "L3"},
                                           {"Memory bandwidth [MBytes/s]", "memory"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++)
        if (strcmp(rates[i][0], fields[0]) == 0 && !hk_json_at(table, rates[i][1]))
            HK_JSON_EACH (seconds, hk_json_at(table, "seconds"))
                add(table, rates[i][1],
                    seconds_index + 1 < g_strv_length(fields)
                        ? cells_of((char *[]){fields[seconds_index + 1], nullptr}).sum * 1e6 *
                              json_number_value(seconds)
                        : NAN);
}

static void read_row(json_t *table, char **fields, bool is_raw)
{
    if (!is_raw) {
        read_metric(table, fields);
    } else if (strcmp(fields[0], "RDTSC Runtime [s]") == 0) {
        json_t *seconds = hk_json_set(table, "seconds", json_array());
        Cells cells = cells_of(fields + 1);
        for (int i = 1; i <= cells.count; i++)
            hk_json_add(seconds, hk_json_number(g_ascii_strtod(fields[i], nullptr)));
        hk_json_set_number(table, "slowest", cells.most);
    } else if (strcmp(fields[0], "call count") == 0) {
        hk_json_set_number(table, "calls", cells_of(fields + 1).most);
        hk_json_set_number(table, "entries", cells_of(fields + 1).sum);
    } else if (fields[2] && !strchr(fields[0], ' ') && strcmp(fields[0], "Event") != 0) {
        add(hk_json_at(table, "events"), fields[0], cells_of(fields + 2).sum);
    }
}

/* By the region's tag. */
static json_t *read_tables(const char *text)
{
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    json_t *tables = json_object(), *table = nullptr;
    bool is_raw = false;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line + (g_str_has_prefix(*line, "\xef\xbb\xbf") ? 3 : 0), ",", -1);
        guint count = g_strv_length(fields);
        if (count > 2 && strcmp(fields[0], "TABLE") == 0 && g_str_has_prefix(fields[1], "Region ") &&
            !g_str_has_suffix(fields[2], "STAT")) {
            const char *tag = fields[1] + strlen("Region ");
            is_raw = g_str_has_suffix(fields[2], "Raw");
            table = is_raw ? hk_json_set(tables, tag, json_pack("{s{}}", "events"))
                           : json_object_get(tables, tag);
        } else if (count > 0 && (strcmp(fields[0], "TABLE") == 0 || strcmp(fields[0], "STRUCT") == 0)) {
            table = nullptr;
        } else if (table && count > 1) {
            read_row(table, fields, is_raw);
        }
    }
    return tables;
}

static json_t *per_call(const json_t *table, const char *key)
{
    return hk_json_number(hk_json_number_at(table, key) / hk_json_number_at(table, "calls"));
}

static json_t *describe_counts(const json_t *table)
{
    json_t *events = json_object(), *count;
    const char *event;
    json_object_foreach (hk_json_at(table, "events"), event, count)
        hk_json_set_number(
            events, event,
            json_is_null(count) ? NAN : json_number_value(count) / hk_json_number_at(table, "calls"));
    return json_pack("{ss si s{so so sn} s{so so so} so}", "from", "likwid", "share_of_calls", 1, "flops",
                     "fp64", per_call(table, "fp64"), "fp32", per_call(table, "fp32"), "all", "bytes", "L2",
                     per_call(table, "L2"), "L3", per_call(table, "L3"), "memory", per_call(table, "memory"),
                     "events", events);
}

static json_t *region_for(json_t *regions, const char *tag, const json_t *table)
{
    HK_JSON_EACH (region, regions) {
        char own[HK_TAG_BYTES];
        hk_likwid_tag(hk_json_text_at(region, "name"), own);
        if (strcmp(own, tag) == 0)
            return (json_t *)region;
    }
    return hk_json_add(regions, json_pack("{ss sO sO si si s{sO so ss}}", "name", tag, "calls",
                                          hk_json_at(table, "calls"), "entries", hk_json_at(table, "entries"),
                                          "threads", (int)json_array_size(hk_json_at(table, "seconds")),
                                          "ranks", 1, "seconds", "total", hk_json_at(table, "slowest"),
                                          "mean", per_call(table, "slowest"), "from", "likwid"));
}

bool hk_regions_read_likwid(json_t *result, const char *path, GError **error)
{
    g_autofree char *bytes = hk_source_read(path, &(size_t){}, error),
                    *text = bytes ? g_utf8_make_valid(bytes, -1) : nullptr;
    if (!text)
        return false;
    json_auto_t *tables = read_tables(text);
    const char *tag;
    json_t *table;
    bool is_whole = json_object_size(tables) > 0;
    json_object_foreach (tables, tag, table)
        is_whole &= hk_json_number_at(table, "entries") > 0 && hk_json_at(table, "slowest");
    if (!is_whole)
        return hk_fail(
            error, path,
            "it is not the CSV of likwid's regions; write it with likwid-perfctr -m -O -o FILE.csv");
    json_object_foreach (tables, tag, table)
        hk_json_set(region_for(hk_json_at(result, "regions"), tag, table), "counted", describe_counts(table));
    return true;
}
