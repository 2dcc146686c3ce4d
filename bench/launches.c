#include "bench/launches.h"

#include <math.h>
#include <string.h>

static void add_figures(json_t *total, const json_t *part, const char *const *keys)
{
    for (; *keys; keys++)
        hk_json_set_number(total, *keys, hk_json_number_at(total, *keys) + hk_json_number_at(part, *keys));
}

/* Counts stand for launches that differ in nothing that is known. */
static void merge_launches(json_t *merged, const json_t *raw)
{
    json_auto_t *identity = json_array();
    for (const char *const *key =
             (const char *const[]){"name", "device", "grid", "block", "shared_bytes", "arguments", nullptr};
         *key; key++)
        json_array_append(identity, hk_json_at(raw, *key));
    g_autofree char *key = json_dumps(identity, JSON_COMPACT);
    json_t *total = json_object_get(merged, key);
    if (!total) {
        hk_json_set(merged, key, json_deep_copy(raw));
        return;
    }
    if (hk_json_number_at(raw, "timed") > 0 &&
        (hk_json_number_at(total, "timed") == 0 ||
         hk_json_number_at(raw, "least_ns") < hk_json_number_at(total, "least_ns")))
        json_object_set(total, "least_ns", hk_json_at(raw, "least_ns"));
    hk_json_set_number(total, "most_ns",
                       fmax(hk_json_number_at(total, "most_ns"), hk_json_number_at(raw, "most_ns")));
    add_figures(total, raw, (const char *const[]){"timed", "sampled", "total_ns", nullptr});
    json_object_update_missing(hk_json_at(total, "counts"), hk_json_at(raw, "counts"));
}

static double count_of(const json_t *counts, const char *metric)
{
    const json_t *count = json_object_get(counts, metric);
    return count ? json_number_value(count) : NAN;
}

static double flops_in(const json_t *counts, char precision)
{
    double flops = 0;
    for (const char *const *op = (const char *const[]){"add", "mul", "fma", "fma", nullptr}; *op; op++) {
        g_autofree char *metric =
            g_strdup_printf("smsp__sass_thread_inst_executed_op_%c%s_pred_on.sum", precision, *op);
        flops += count_of(counts, metric);
    }
    return flops;
}

/* Tensor and half-precision instructions each do a number of FLOPs that the counters do not give. */
static json_t *describe_counts(const json_t *counts)
{
    if (json_object_size(counts) == 0)
        return json_null();
    return json_pack("{s{so so} sb s{so so so}}", "flops", "fp64", hk_json_number(flops_in(counts, 'd')),
                     "fp32", hk_json_number(flops_in(counts, 'f')), "has_other_flops",
                     flops_in(counts, 'h') > 0 || count_of(counts, "sm__pipe_tensor_cycles_active.sum") > 0,
                     "bytes", "L1", hk_json_number(count_of(counts, "l1tex__t_bytes.sum")), "L2",
                     hk_json_number(32 * count_of(counts, "lts__t_sectors_srcunit_tex.sum")), "memory",
                     hk_json_number(count_of(counts, "dram__bytes.sum")));
}

/* "void ns::scale<double>(int, double*)" is "ns::scale<double>". */
static char *function_in(const char *name)
{
    const char *end = name + strlen(name);
    for (int depth = 0; g_str_has_suffix(name, ")") && end > name;) {
        end--;
        depth += (*end == ')') - (*end == '(');
        if (depth == 0)
            break;
    }
    const char *start = g_str_has_prefix(name, "void ") && end > name + 5 ? name + 5 : name;
    return g_strndup(start, (gsize)(end - start));
}

static json_t *describe_launches(const json_t *raw)
{
    double timed = hk_json_number_at(raw, "timed"), count = timed + hk_json_number_at(raw, "sampled"),
           second = timed > 0 ? 1e-9 : NAN, mean = hk_json_number_at(raw, "total_ns") * second / timed;
    g_autofree char *function = function_in(hk_json_text_at(raw, "name"));
    json_t *entry = json_pack("{so so}", "function", hk_json_text(function), "count", hk_json_number(count));
    for (const char *const *key = (const char *const[]){"name", "device", "grid", "block", "registers",
                                                        "shared_bytes", "arguments", nullptr};
         *key; key++)
        json_object_set(entry, *key, hk_json_at(raw, *key));
    if (timed == 0) /* only tracing gives them */
        hk_json_set(entry, "registers", json_null()), hk_json_set(entry, "shared_bytes", json_null());
    hk_json_set(entry, "seconds",
                json_pack("{so so so so}", "mean", hk_json_number(mean), "least",
                          hk_json_number(hk_json_number_at(raw, "least_ns") * second), "most",
                          hk_json_number(hk_json_number_at(raw, "most_ns") * second), "total",
                          hk_json_number(mean * count)));
    hk_json_set(entry, "counted", describe_counts(hk_json_at(raw, "counts")));
    return entry;
}

static int by_time(const void *a, const void *b)
{
    double x = fmax(hk_json_number_at(*(json_t *const *)a, "seconds.total"), 0),
           y = fmax(hk_json_number_at(*(json_t *const *)b, "seconds.total"), 0);
    return (x < y) - (x > y);
}

static void add_notes(json_t *result, const json_t *record)
{
    if (hk_json_at(record, "why_untraced"))
        hk_result_note(result, "kernels could not be traced: %s", hk_json_text_at(record, "why_untraced"));
    if (hk_json_at(record, "why_uncounted"))
        hk_result_note(result, "the GPU's counters were not read: %s",
                       hk_json_text_at(record, "why_uncounted"));
    if (hk_json_number_at(record, "lost") > 0)
        hk_result_note(result,
                       "%.0f launches or copies are missing, as they were unfinished at exit or too many",
                       hk_json_number_at(record, "lost"));
}

void hk_launches_add(json_t *result, const json_t *records)
{
    json_auto_t *merged = json_object(), *directions = json_object();
    json_t *launches = hk_json_set(result, "launches", json_array()),
           *copies = hk_json_set(result, "copies", json_array()), *raw;
    HK_JSON_EACH (record, records) {
        if (strcmp(hk_json_text_at(record, "record"), "gpu run") != 0)
            continue;
        add_notes(result, record);
        HK_JSON_EACH (own, hk_json_at(record, "launches"))
            merge_launches(merged, own);
        HK_JSON_EACH (own, hk_json_at(record, "copies")) {
            json_t *total = json_object_get(directions, hk_json_text_at(own, "direction"));
            if (total)
                add_figures(total, own, (const char *const[]){"count", "bytes", "total_ns", nullptr});
            else
                hk_json_set(directions, hk_json_text_at(own, "direction"), json_deep_copy(own));
        }
    }
    const char *key;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    json_object_foreach (merged, key, raw)
        g_ptr_array_add(sorted, describe_launches(raw));
    g_ptr_array_sort(sorted, by_time);
    for (guint i = 0; i < sorted->len; i++)
        hk_json_add(launches, sorted->pdata[i]);
    json_object_foreach (directions, key, raw) {
        double ns = hk_json_number_at(raw, "total_ns");
        hk_json_add(copies, json_pack("{ss sO sO so so}", "direction", key, "count", hk_json_at(raw, "count"),
                                      "bytes", hk_json_at(raw, "bytes"), "seconds", hk_json_number(ns * 1e-9),
                                      "gbps", hk_json_number(hk_json_number_at(raw, "bytes") / ns)));
    }
}
