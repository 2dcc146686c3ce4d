/* For a terminal: what a program's regions did. */
#include "reports/text_kernel.h"

#include <math.h>
#include <string.h>

enum { MOST_ROWS = 40, MOST_IN_FULL = 8, MOST_NAMED = 6, LONGEST_NAME = 40, DEEPEST_INDENT = 8 };

const char *hk_region_title(const json_t *region)
{
    return hk_words_shortened(hk_words_plain(hk_json_text_at(region, "name")), LONGEST_NAME);
}

static const char *joined(const char *list, const char *item)
{
    return hk_words("%s%s%s", list, *list ? ", " : "", item);
}

static const char *listed(const json_t *texts)
{
    const char *words = "";
    HK_JSON_EACH (text, texts)
        words = text_index < MOST_NAMED ? joined(words, json_string_value(text)) : words;
    return json_array_size(texts) > MOST_NAMED
               ? hk_words("%s and %zu more", words, json_array_size(texts) - MOST_NAMED)
               : words;
}

/* A region's parent stands before it. */
static int depth_of(const json_t *regions, size_t index)
{
    const json_t *parent = hk_json_at(json_array_get(regions, index), "parent");
    while (parent && index-- > 0)
        if (json_equal(hk_json_at(json_array_get(regions, index), "name"), parent))
            return 1 + depth_of(regions, index);
    return 0;
}

/* Branches make the source's counts too high, and unseen callees too low. */
static const char *sign_of(const json_t *region, const char *path)
{
    bool is_high = json_is_true(hk_json_at(region, "source.has_branches")),
         is_low = json_array_size(hk_json_at(region, "source.unseen")) > 0;
    return !(hk_json_number_at(region, path) > 0) ? ""
           : is_high && is_low                    ? "~"
           : is_high                              ? "<"
           : is_low                               ? ">"
                                                  : "";
}

static const char *rate_words(const json_t *region, const char *path, const char *(*words)(double))
{
    return hk_words("%s%s", sign_of(region, path), hk_words_at(region, path, words));
}

static void add_table(GString *text, const json_t *regions)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    hk_text_cells(cells,
                  (const char *const[]){"Region", "Calls", "Time", "GFLOP/s", "GB/s", "Of ceiling", "Bound"});
    HK_JSON_EACH (region, regions)
        if (region_index < MOST_ROWS)
            hk_text_cells(
                cells, (const char *const[]){
                           hk_words("%*s%s", 2 * MIN(depth_of(regions, region_index), DEEPEST_INDENT), "",
                                    hk_region_title(region)),
                           hk_words_at(region, "calls", hk_words_count),
                           hk_words_at(region, "seconds.total", hk_words_seconds),
                           rate_words(region, "measured.gflops", hk_words_figure),
                           hk_json_at(region, "measured.gbps")
                               ? hk_words("%s at %s", rate_words(region, "measured.gbps", hk_words_figure),
                                          hk_json_text_at(region, "measured.gbps_level"))
                               : "-",
                           rate_words(region, "measured.share_of_ceiling", hk_words_percent),
                           hk_json_at(region, "ceiling") ? hk_json_text_at(region, "ceiling.bound") : "-"});
    hk_text_table(text, cells);
    if (json_array_size(regions) > MOST_ROWS)
        g_string_append_printf(text, "and %zu more, which --json lists\n",
                               json_array_size(regions) - MOST_ROWS);
}

static const char *byte_words(const json_t *bytes)
{
    const char *words = "", *level;
    const json_t *count;
    json_object_foreach ((json_t *)bytes, level, count)
        if (!json_is_null(count))
            words = joined(words, hk_words("%s %s", level, hk_words_bytes(json_number_value(count))));
    return words;
}

static void add_time(GString *text, const json_t *region)
{
    double ranks = hk_json_number_at(region, "ranks"), threads = hk_json_number_at(region, "threads");
    if (hk_json_at(region, "seconds.least") && hk_json_number_at(region, "calls") > 1)
        hk_text_row(text, "Time",
                    hk_words("%s a call, from %s to %s%s",
                             hk_words_at(region, "seconds.mean", hk_words_seconds),
                             hk_words_at(region, "seconds.least", hk_words_seconds),
                             hk_words_at(region, "seconds.most", hk_words_seconds),
                             hk_json_number_at(region, "seconds.mean") < 2e-7
                                 ? "; so short that the clock's own cost matters"
                                 : ""));
    if (hk_json_at(region, "imbalance.threads"))
        hk_text_row(text, "Threads",
                    hk_words("%.0f enter it; the slowest takes %s longer than the mean", threads,
                             hk_words_at(region, "imbalance.threads", hk_words_percent)));
    else if (hk_json_number_at(region, "cores") > 1)
        hk_text_row(text, "Threads", hk_words("%.0f share its loops", hk_json_number_at(region, "cores")));
    if (ranks > 1)
        hk_text_row(
            text, "Ranks",
            hk_words("%.0f; the slowest takes %s longer than the mean%s", ranks,
                     hk_words_at(region, "imbalance.ranks", hk_words_percent),
                     hk_json_number_at(region, "measured.gflops") > 0
                         ? hk_words("; %s GFLOP/s in all",
                                    hk_words_figure(ranks * hk_json_number_at(region, "measured.gflops")))
                         : ""));
}

static void add_counts(GString *text, const json_t *region)
{
    const json_t *counted = hk_json_at(region, "counted"), *count;
    const char *words = "", *event, *bytes = byte_words(hk_json_at(counted, "bytes"));
    for (const char *const *kind = (const char *const[]){"fp64", "fp32", "all", nullptr}; *kind; kind++)
        if (hk_json_at(hk_json_at(counted, "flops"), *kind))
            words = joined(words,
                           hk_words("%s FLOPs in %s",
                                    hk_words_at(hk_json_at(counted, "flops"), *kind, hk_words_count), *kind));
    words = *bytes ? joined(words, bytes) : words;
    json_object_foreach (hk_json_at(counted, "events"), event, count)
        if (!json_is_null(count))
            words = joined(words, hk_words("%s %s", event, hk_words_figure(json_number_value(count))));
    if (counted)
        hk_text_row(
            text, hk_json_text_at(counted, "from"),
            hk_words("%s a call%s%s", words,
                     hk_json_number_at(counted, "share_of_calls") < 1 ? ", from a sample of the calls" : "",
                     hk_json_number_at(region, "cores") > hk_json_number_at(region, "threads")
                         ? "; only of the thread that began the region"
                         : ""));
}

static const char *loop_words(const json_t *result, const json_t *region)
{
    json_auto_t *places = json_array();
    HK_JSON_EACH (kernel, hk_json_at(result, "kernels"))
        if (json_equal(hk_json_at(kernel, "region"), hk_json_at(region, "name")))
            hk_json_add(places, json_sprintf("%s:%.0f", hk_json_text_at(kernel, "function"),
                                             hk_json_number_at(kernel, "line")));
    return listed(places);
}

static void add_basis(GString *text, const json_t *region)
{
    const char *unset = "";
    HK_JSON_EACH (name, hk_json_at(region, "source.unset"))
        unset = hk_words("%s --set '%s=?'", unset, json_string_value(name));
    hk_text_row(text, "Unknown", hk_json_text_at(region, "reason"));
    hk_text_row(text, "Not set", *unset ? unset + 1 : "");
    if (json_array_size(hk_json_at(region, "source.unseen")) > 0)
        hk_text_row(text, "Left out",
                    hk_words("the work in %s, whose source is not in reach",
                             listed(hk_json_at(region, "source.unseen"))));
    const char *heading = "Assumes";
    HK_JSON_EACH (assumption, hk_json_at(region, "source.assumptions"))
        hk_text_row(text, heading, json_string_value(assumption)), heading = "";
}

static void add_region(GString *text, const json_t *result, const json_t *region)
{
    const json_t *source = hk_json_at(region, "source");
    const char *bytes = byte_words(hk_json_at(source, "bytes"));
    g_string_append_printf(text, "\n%s%s\n", hk_region_title(region),
                           source ? hk_words_plain(hk_words(", %s:%.0f", hk_json_text_at(source, "file"),
                                                            hk_json_number_at(source, "line")))
                                  : "");
    add_time(text, region);
    if (hk_json_at(source, "flops"))
        hk_text_row(text, "Source",
                    hk_words("%s FLOPs a call%s%s%s", hk_words_at(source, "flops", hk_words_count),
                             *bytes ? "; " : "", bytes,
                             hk_json_number_at(region, "measured.intensity") > 0
                                 ? hk_words("; %s FLOP/byte at %s",
                                            hk_words_at(region, "measured.intensity", hk_words_figure),
                                            hk_json_text_at(region, "measured.gbps_level"))
                                 : ""));
    add_counts(text, region);
    if (hk_json_at(region, "ceiling"))
        hk_text_row(text, "Ceiling",
                    hk_words("%s a call, %s GFLOP/s; the model expects %s%s",
                             hk_words_at(region, "ceiling.seconds", hk_words_seconds),
                             hk_words_at(region, "ceiling.gflops", hk_words_figure),
                             hk_words_at(region, "prediction.seconds", hk_words_seconds),
                             hk_json_number_at(region, "measured.share_of_ceiling") > 1.03
                                 ? ". It beats this, so an assumption fails: check the machine, --cflags, "
                                   "--threads and --taken"
                                 : ""));
    hk_text_row(text, "Loops", loop_words(result, region));
    add_basis(text, region);
}

static bool is_among_longest(const json_t *regions, const json_t *region)
{
    int longer = 0;
    HK_JSON_EACH (other, regions)
        longer += hk_json_number_at(other, "seconds.total") > hk_json_number_at(region, "seconds.total");
    return longer < MOST_IN_FULL;
}

static void add_regions(GString *text, const json_t *result)
{
    const json_t *regions = hk_json_at(result, "regions"),
                 *machine = hk_json_at(
                     result, json_array_size(hk_json_at(result, "launches")) > 0 ? "host" : "machine");
    bool has_signs = false;
    HK_JSON_EACH (region, regions)
        has_signs |= *sign_of(region, "measured.gflops") || *sign_of(region, "measured.gbps");
    add_table(text, regions);
    HK_JSON_EACH (region, regions)
        if (is_among_longest(regions, region))
            add_region(text, result, region);
    g_string_append_c(text, '\n');
    if (has_signs)
        hk_text_row(text, "Signs",
                    "< at most, as branches are taken to go the costlier way; > at least, as some work is "
                    "left out; ~ both");
    if (hk_json_number_at(result, "processes.ranks") > 1)
        hk_text_row(text, "Ranks", "figures are for one rank: the mean work in the slowest's time");
    if (machine)
        hk_text_row(text, "Machine",
                    hk_words("%s: %s", hk_json_text_at(machine, "name"),
                             hk_json_text_at(machine, hk_json_at(machine, "note") ? "note" : "description")));
    g_string_append(text, json_array_size(hk_json_at(result, "launches")) > 0 ? "\n" : "");
}

char *hk_report_run(const json_t *result)
{
    GString *text = g_string_new(nullptr);
    if (json_array_size(hk_json_at(result, "regions")) > 0)
        add_regions(text, result);
    g_autofree char *launches = hk_report_launches(result);
    return g_string_free(g_string_append(text, launches), FALSE);
}
