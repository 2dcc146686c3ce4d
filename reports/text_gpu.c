/* For a terminal: what a program did on a GPU, and a GPU's measured roofs. */
#include "reports/text_kernel.h"

#include <math.h>
#include <string.h>

enum { MOST_LAUNCHES = 20, MOST_IN_FULL = 3, LONGEST_NAME = 40, LONGEST_HEADING = 300 };

/* A long name loses its namespaces first. */
const char *hk_launch_title(const json_t *launch)
{
    const char *name = hk_words_plain(hk_json_text_at(launch, "function"));
    const char *scope = g_strrstr_len(name, (gssize)strcspn(name, "<"), "::");
    return hk_words_shortened(scope && g_utf8_strlen(name, -1) > LONGEST_NAME ? scope + 2 : name,
                              LONGEST_NAME);
}

static const char *extents(const json_t *list)
{
    const char *words = "";
    HK_JSON_EACH (extent, list)
        if (extent_index == 0 || json_number_value(extent) > 1 ||
            (extent_index == 1 && json_number_value(json_array_get(list, 2)) > 1))
            words = hk_words("%s%s%.0f", words, *words ? "x" : "", json_number_value(extent));
    return words;
}

static const char *byte_words(const json_t *bytes)
{
    return hk_words("L1 %s, L2 %s, memory %s", hk_words_at(bytes, "L1", hk_words_bytes),
                    hk_words_at(bytes, "L2", hk_words_bytes), hk_words_at(bytes, "memory", hk_words_bytes));
}

static void add_launch(GString *text, const json_t *launch)
{
    const json_t *counted = hk_json_at(launch, "counted"), *source = hk_json_at(launch, "source"), *unused;
    const char *limit = hk_json_text_at(launch, "occupancy_limit"), *name;
    g_string_append_printf(
        text, "\n%s\n",
        hk_words_shortened(hk_words_plain(hk_json_text_at(launch, "function")), LONGEST_HEADING));
    hk_text_row(text, "Launch",
                json_number_value(json_array_get(hk_json_at(launch, "grid"), 0)) == 0
                    ? "of many shapes"
                    : hk_words("%s blocks of %s threads; %s registers, %s of shared memory; occupancy %s%s%s",
                               extents(hk_json_at(launch, "grid")), extents(hk_json_at(launch, "block")),
                               hk_words_at(launch, "registers", hk_words_count),
                               hk_words_at(launch, "shared_bytes", hk_words_bytes),
                               hk_words_at(launch, "occupancy", hk_words_percent),
                               *limit ? ", limited by " : "", limit));
    hk_text_row(text, "Time",
                hk_words("%s to %s a launch, %s in all",
                         hk_words_at(launch, "seconds.least", hk_words_seconds),
                         hk_words_at(launch, "seconds.most", hk_words_seconds),
                         hk_words_at(launch, "seconds.total", hk_words_seconds)));
    if (counted)
        hk_text_row(text, "Counters",
                    hk_words("%s fp64 and %s fp32 FLOPs%s; %s",
                             hk_words_at(counted, "flops.fp64", hk_words_count),
                             hk_words_at(counted, "flops.fp32", hk_words_count),
                             json_is_true(hk_json_at(counted, "has_other_flops"))
                                 ? ", besides tensor or half-precision work"
                                 : "",
                             byte_words(hk_json_at(counted, "bytes"))));
    if (source)
        hk_text_row(text, "Source",
                    hk_words("%s FLOPs; %s; at %s:%.0f", hk_words_at(source, "flops", hk_words_count),
                             byte_words(hk_json_at(source, "bytes")), hk_json_text_at(source, "file"),
                             hk_json_number_at(source, "line")));
    json_object_foreach (hk_json_at(source, "unset"), name, unused)
        hk_text_row(text, "Not set", hk_words("%s; give it with --set", name));
}

static void add_launch_table(GString *text, const json_t *launches)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    hk_text_cells(cells, (const char *const[]){"Kernel", "Launches", "Each", "GFLOP/s", "Memory GB/s",
                                               "Of ceiling", "Bound"});
    HK_JSON_EACH (launch, launches)
        if (launch_index < MOST_LAUNCHES)
            hk_text_cells(cells, (const char *const[]){
                                     hk_launch_title(launch), hk_words_at(launch, "count", hk_words_count),
                                     hk_words_at(launch, "seconds.mean", hk_words_seconds),
                                     hk_words_at(launch, "measured.gflops", hk_words_figure),
                                     hk_words_at(launch, "measured.gbps", hk_words_figure),
                                     hk_words_at(launch, "measured.share_of_ceiling", hk_words_percent),
                                     hk_json_at(launch, "ceiling")
                                         ? hk_words("%s, by its %s", hk_json_text_at(launch, "ceiling.bound"),
                                                    hk_json_text_at(launch, "ceiling.from"))
                                         : "-"});
    hk_text_table(text, cells);
    if (json_array_size(launches) > MOST_LAUNCHES)
        g_string_append_printf(text, "and %zu more, which --json lists\n",
                               json_array_size(launches) - MOST_LAUNCHES);
}

char *hk_report_launches(const json_t *result)
{
    GString *text = g_string_new(nullptr);
    const json_t *launches = hk_json_at(result, "launches");
    if (json_array_size(launches) > 0)
        add_launch_table(text, launches);
    HK_JSON_EACH (launch, launches)
        if (launch_index < MOST_IN_FULL)
            add_launch(text, launch);
    g_string_append(text, text->len ? "\n" : "");
    HK_JSON_EACH (copy, hk_json_at(result, "copies"))
        hk_text_row(text, copy_index ? "" : "Copies",
                    hk_words("%s: %s, of %s in %s, at %s GB/s", hk_json_text_at(copy, "direction"),
                             hk_words_at(copy, "count", hk_words_count),
                             hk_words_at(copy, "bytes", hk_words_bytes),
                             hk_words_at(copy, "seconds", hk_words_seconds),
                             hk_words_at(copy, "gbps", hk_words_figure)));
    HK_JSON_EACH (note, hk_json_at(result, "notes"))
        hk_text_row(text, "Note", json_string_value(note));
    if (hk_json_at(result, "machine") && json_array_size(launches) > 0)
        hk_text_row(text, "Machine",
                    hk_words("%s: %s", hk_json_text_at(result, "machine.name"),
                             hk_json_text_at(result, "machine.description")));
    hk_words_forget();
    return g_string_free(text, FALSE);
}

static const char *operation_words(const json_t *machine, const char *op, const char *type)
{
    HK_JSON_EACH (row, hk_json_at(machine, "operations"))
        if (strcmp(hk_json_text_at(row, "op"), op) == 0 && strcmp(hk_json_text_at(row, "type"), type) == 0)
            return hk_words("%s %s (latency %s)", type,
                            hk_words_at(row, "cycles.divide and libm", hk_words_figure),
                            hk_words_at(row, "latency", hk_words_figure));
    return "";
}

char *hk_report_gpu(const json_t *machine)
{
    GString *text = g_string_new(nullptr);
    const json_t *gpu = hk_json_at(machine, "gpu"), *gbps = hk_json_at(machine, "details.gbps");
    g_string_append_printf(text, "%s: %s multiprocessors at %s GHz\n",
                           hk_words_plain(hk_json_text_at(gpu, "device")),
                           hk_words_at(gpu, "multiprocessors", hk_words_count),
                           hk_words_at(machine, "clock_ghz", hk_words_figure));
    hk_text_row(text, "Peak",
                hk_words("fp64 %s, fp32 %s GFLOP/s, without tensor cores",
                         hk_words_at(machine, "peak_gflops.fp64.1", hk_words_figure),
                         hk_words_at(machine, "peak_gflops.fp32.1", hk_words_figure)));
    for (const char *const *op = (const char *const[]){"div", "sqrt", "exp", "trig", nullptr}; *op; op++)
        hk_text_row(text, *op,
                    hk_words("%s, %s cycles a warp", operation_words(machine, *op, "fp64"),
                             operation_words(machine, *op, "fp32")));
    HK_JSON_EACH (level, hk_json_at(machine, "memory"))
        hk_text_row(text, hk_json_text_at(level, "name"),
                    hk_words("%s GB/s; a load takes %s cycles", hk_words_at(level, "gbps.1", hk_words_figure),
                             hk_words_at(hk_json_at(gpu, "load_latency"), hk_json_text_at(level, "name"),
                                         hk_words_figure)));
    hk_text_row(
        text, "",
        hk_words("load %s, store %s, copy %s, cudaMemcpy %s GB/s", hk_words_at(gbps, "load", hk_words_figure),
                 hk_words_at(gbps, "store", hk_words_figure), hk_words_at(gbps, "copy", hk_words_figure),
                 hk_words_at(gbps, "cudaMemcpy", hk_words_figure)));
    hk_text_row(text, "Launch",
                hk_words("%s in a graph, %s in a stream, %s if awaited",
                         hk_words_at(gpu, "launch_seconds.graph", hk_words_seconds),
                         hk_words_at(gpu, "launch_seconds.stream", hk_words_seconds),
                         hk_words_at(gpu, "launch_seconds.awaited", hk_words_seconds)));
    return g_string_free(text, FALSE);
}
