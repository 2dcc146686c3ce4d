#include "reports/chart.h"

#include "result/merge.h"

#include <math.h>
#include <string.h>

double hk_roof_figure(const json_t *object, const char *path)
{
    const json_t *figure = json_object_iter_value(json_object_iter(hk_json_at(object, path)));
    return json_is_number(figure) ? json_number_value(figure) : NAN;
}

static const char *machine_title(const json_t *machine)
{
    const char *name = hk_json_text_at(machine, "name");
    return strcmp(name, "measured") == 0 ? "this host" : name;
}

const char *hk_chart_machines(const HkChart *chart)
{
    const HkRoofs *roofs = (const HkRoofs *)chart->roofs->data;
    return chart->roofs->len == 1   ? roofs[0].name
           : chart->roofs->len == 2 ? hk_words("%s and %s", roofs[0].name, roofs[1].name)
                                    : hk_words("%u machines", chart->roofs->len);
}

const char *hk_chart_label(const HkChart *chart, int result)
{
    return hk_json_text_at(json_array_get(chart->results, (size_t)result), "label");
}

/* -1 if there is no machine. Results share roofs only if every figure is the same. */
static int roofs_for(HkChart *chart, const json_t *machine, int result)
{
    if (!json_is_object(machine))
        return -1;
    for (guint i = 0; i < chart->roofs->len; i++) {
        const json_t *other = g_array_index(chart->roofs, HkRoofs, i).machine;
        if (json_equal(hk_json_at(machine, "name"), hk_json_at(other, "name")) &&
            json_equal(hk_json_at(machine, "peak_gflops"), hk_json_at(other, "peak_gflops")) &&
            json_equal(hk_json_at(machine, "memory"), hk_json_at(other, "memory")))
            return (int)i;
    }
    HkRoofs roofs = {machine, machine_title(machine), result};
    g_array_append_val(chart->roofs, roofs);
    return (int)chart->roofs->len - 1;
}

/* Two hosts are both "measured", and one machine has other roofs at other threads. */
static void tell_roofs_apart(HkChart *chart)
{
    HK_ARRAY_EACH (HkRoofs, roofs, chart->roofs) {
        const json_t *name = hk_json_at(roofs->machine, "name");
        int namesakes = 0;
        HK_ARRAY_EACH (const HkRoofs, other, chart->roofs)
            namesakes += json_equal(name, hk_json_at(other->machine, "name"));
        if (namesakes > 1 && chart->is_merged)
            roofs->name = hk_words("%s in %s", json_string_value(name), hk_chart_label(chart, roofs->result));
    }
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static const char *variant_of(const json_t *result, const json_t *entry)
{
    const char *swept = hk_swept_name(result);
    const json_t *size = swept ? json_object_get(hk_json_at(entry, "conditions.set"), swept) : nullptr;
    return size ? hk_words("%s = %s", swept, hk_words_count(json_number_value(size))) : "";
}

/* The folder is left out of its subject, since two checkouts are in two places. */
static HkChartPoint kernel_point(const json_t *kernel)
{
    const char *level = hk_json_text_at(kernel, "prediction.gbps_level");
    const json_t *intensity = json_object_get(hk_json_at(kernel, "intensity"), level);
    const char *file = hk_json_text_at(kernel, "file"), *name = hk_json_text_at(kernel, "function"),
               *ordinal = strrchr(hk_json_text_at(kernel, "id"), ':');
    return (HkChartPoint){kernel,
                          "kernel",
                          name,
                          file,
                          hk_words("%s:%s%s", base_name(file), name, ordinal ? ordinal : ""),
                          .level = level,
                          .line = hk_json_number_at(kernel, "line"),
                          .intensity = json_is_number(intensity) ? json_number_value(intensity) : NAN,
                          .seconds = hk_json_number_at(kernel, hk_json_at(kernel, "measured")
                                                                   ? "measured.seconds_per_call"
                                                                   : "prediction.seconds_per_call"),
                          .is_single = strcmp(hk_json_text_at(kernel, "precision"), "fp64") != 0};
}

static HkChartPoint timed_point(const json_t *entry, const char *kind, const char *name, const char *subject)
{
    const json_t *place = hk_json_at(entry, "source.file") ? hk_json_at(entry, "source") : entry;
    return (HkChartPoint){
        entry,
        kind,
        name,
        hk_json_text_at(place, "file"),
        hk_words("%s %s", kind, subject),
        .level = strcmp(kind, "launch") == 0 ? "memory" : hk_json_text_at(entry, "measured.gbps_level"),
        .line = hk_json_number_at(place, "line"),
        .intensity = hk_json_number_at(entry, "measured.intensity"),
        .seconds = fmin(hk_json_number_at(entry, "seconds.mean"),
                        hk_json_number_at(entry, "measured.seconds_per_call")),
        .is_single =
            hk_json_number_at(entry, "counted.flops.fp32") > hk_json_number_at(entry, "counted.flops.fp64"),
        .is_headline = true};
}

static const char *const footnotes[][2] = {
    {" *", "* A size is unknown, so the rates are for data larger than the caches. Give sizes with --set."},
    {" ?", "? With types guessed, as a module was not in reach."},
    {" +", "+ It has branches, and the measured rate is the most that it can be."},
    {" !", "! It has a warning."}};

static const char *caveats_of(const json_t *entry)
{
    const bool holds[] = {
        hk_json_at(entry, "nominal_iterations") &&
            !json_equal(hk_json_at(entry, "nominal_iterations"), hk_json_at(entry, "iterations")),
        json_is_true(hk_json_at(entry, "guessed")), json_is_true(hk_json_at(entry, "source.has_branches")),
        json_array_size(hk_json_at(entry, "warnings")) > 0};
    const char *caveats = "";
    for (size_t i = 0; i < G_N_ELEMENTS(footnotes); i++)
        caveats = holds[i] ? hk_words("%s%s", caveats, footnotes[i][0]) : caveats;
    return caveats;
}

json_t *hk_chart_footnotes(const HkChart *chart)
{
    json_t *texts = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(footnotes); i++) {
        bool is_needed = false;
        HK_ARRAY_EACH (const HkChartPoint, point, chart->points)
            is_needed |= strstr(point->caveats, footnotes[i][0]) != nullptr;
        if (is_needed)
            hk_json_add(texts, json_string(footnotes[i][1]));
    }
    return texts;
}

static void add_point(HkChart *chart, HkChartPoint point, int index, bool is_on_host)
{
    const json_t *result = json_array_get(chart->results, (size_t)index), *host = hk_json_at(result, "host");
    point.result = index;
    point.roofs = roofs_for(chart, host && is_on_host ? host : hk_json_at(result, "machine"), index);
    point.caveats = caveats_of(point.entry);
    point.variant = variant_of(result, point.entry);
    g_array_append_val(chart->points, point);
}

static void add_timed(HkChart *chart, const json_t *result, int index, bool has_functions)
{
    HK_JSON_EACH (region, hk_json_at(result, "regions"))
        add_point(chart,
                  timed_point(region, "region", hk_region_title(region), hk_json_text_at(region, "name")),
                  index, true);
    HK_JSON_EACH (function, hk_is_bench(result) ? hk_json_at(result, "functions") : nullptr) {
        HkChartPoint point = timed_point(function, "function", hk_timed_title(result, function),
                                         hk_json_text_at(function, "name"));
        point.is_headline = has_functions;
        add_point(chart, point, index, true);
    }
    HK_JSON_EACH (launch, hk_json_at(result, "launches"))
        add_point(chart,
                  timed_point(launch, "launch", hk_launch_title(launch), hk_json_text_at(launch, "name")),
                  index, false);
}

/* A lone kernel that was timed stands for its function. */
static void add_result(HkChart *chart, const json_t *result, int index)
{
    const json_t *listed = hk_json_at(result, "kernels");
    bool has_functions = hk_is_bench(result) &&
                         (json_array_size(listed) != 1 || !hk_json_at(json_array_get(listed, 0), "measured"));
    roofs_for(chart, hk_json_at(result, "machine"), index);
    roofs_for(chart, hk_json_at(result, "host"), index);
    add_timed(chart, result, index, has_functions);
    g_autoptr(GPtrArray) kernels = hk_rank_kernels(result);
    for (guint i = 0; i < kernels->len; i++) {
        HkChartPoint point = kernel_point(kernels->pdata[i]);
        point.is_headline = !has_functions && !hk_is_run(result);
        add_point(chart, point, index, hk_json_at(point.entry, "region") != nullptr);
    }
}

HkChart hk_chart_of(const json_t *result)
{
    HkChart chart = {hk_results_split(result), g_array_new(FALSE, FALSE, sizeof(HkRoofs)),
                     g_array_new(FALSE, FALSE, sizeof(HkChartPoint)), hk_is_merged(result)};
    HK_JSON_EACH (part, chart.results)
        add_result(&chart, part, (int)part_index);
    tell_roofs_apart(&chart);
    return chart;
}

void hk_chart_clear(HkChart *chart)
{
    json_decref(chart->results);
    g_array_unref(chart->roofs);
    g_array_unref(chart->points);
}

static int by_subject(const void *first, const void *second, void *ranks)
{
    const HkChartPoint *a = *(const HkChartPoint *const *)first, *b = *(const HkChartPoint *const *)second;
    json_int_t x = json_integer_value(json_object_get(ranks, a->subject)),
               y = json_integer_value(json_object_get(ranks, b->subject));
    return (x > y) - (x < y);
}

GPtrArray *hk_chart_by_subject(const HkChart *chart)
{
    GPtrArray *points = g_ptr_array_new();
    json_auto_t *ranks = json_object();
    json_int_t results = (json_int_t)json_array_size(chart->results), rank = 0;
    HK_ARRAY_EACH (HkChartPoint, point, chart->points) {
        if (!point->is_headline)
            continue;
        /* The first of each result, then the second of each, and so on. */
        rank = points->len > 0 && rank % results == point->result ? rank + results : point->result;
        const json_t *best = json_object_get(ranks, point->subject);
        if (!best || rank < json_integer_value(best))
            hk_json_set(ranks, point->subject, json_integer(rank));
        g_ptr_array_add(points, point);
    }
    g_ptr_array_sort_with_data(points, by_subject, ranks);
    return points;
}
