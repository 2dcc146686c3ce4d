/* Threads and ranks run side by side, so a region takes as long as its slowest, and their work adds up.
 * Processes that run one after another add up in time too. */
#include "bench/regions.h"

#include "bench/records.h"

#include <math.h>
#include <string.h>

static json_t *member(json_t *object, const char *key)
{
    return json_object_get(object, key) ? json_object_get(object, key)
                                        : hk_json_set(object, key, json_object());
}

static double figure(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void add(json_t *total, const char *key, double amount)
{
    hk_json_set_number(total, key, figure(total, key) + amount);
}

static void raise_to(json_t *total, const char *key, double amount)
{
    hk_json_set_number(total, key, fmax(figure(total, key), amount));
}

static double rank_of(const json_t *record)
{
    return figure(record, "rank");
}

static int by_start(const void *first, const void *second)
{
    const json_t *a = *(const json_t *const *)first, *b = *(const json_t *const *)second;
    double gap = rank_of(a) != rank_of(b) ? rank_of(a) - rank_of(b)
                                          : figure(a, "started_us") - figure(b, "started_us");
    return (gap > 0) - (gap < 0);
}

/* Processes of one rank that overlap in time, as forked workers do, count as its threads: each takes the
 * first lane that is free. `ends` holds when each of the rank's lanes last was. */
static guint lane_for(GArray *ends, const json_t *record)
{
    guint lane = 0;
    while (lane < ends->len && g_array_index(ends, double, lane) > figure(record, "started_us"))
        lane++;
    g_array_set_size(ends, MAX(ends->len, lane + 1));
    g_array_index(ends, double, lane) = figure(record, "ended_us");
    return lane;
}

static void note_site(json_t *region, const json_t *tally)
{
    bool is_elsewhere =
        hk_json_at(region, "file") && (!json_equal(hk_json_at(region, "file"), hk_json_at(tally, "file")) ||
                                       figure(region, "line") != figure(tally, "line"));
    add(hk_json_at(region, "sums"), "other_sites", figure(tally, "other_sites") + is_elsewhere);
    json_object_update_missing(region, (json_t *)tally);
    if (hk_json_at(tally, "parent") && !hk_json_at(region, "parent"))
        json_object_set(region, "parent", hk_json_at(tally, "parent"));
}

/* A region holds its first tally's name and place, the "sums" of all, and each thread's calls and time in
 * "by_rank". */
static void add_tally(json_t *region, const json_t *record, const json_t *tally, const char *thread)
{
    static const char *const summed[] = {"calls",      "iterations",    "unfinished",
                                         "stray_ends", "counted_calls", "counted_iterations"};
    json_t *sums = member(region, "sums");
    const char *event;
    const json_t *count;
    for (size_t i = 0; i < G_N_ELEMENTS(summed); i++)
        add(sums, summed[i], figure(tally, summed[i]));
    json_object_foreach (hk_json_at(tally, "counts"), event, count)
        add(member(sums, "counts"), event, json_number_value(count));
    for (const char *const *key =
             (const char *const[]){"most_ns", "most_iterations", "unfinished_ns", "team", nullptr};
         *key; key++)
        raise_to(sums, *key, figure(tally, *key));
    if (figure(tally, "calls") + figure(tally, "unfinished") == 0)
        return;
    note_site(region, tally);
    if (figure(tally, "calls") == 0)
        return;
    hk_json_set_number(sums, "least_ns",
                       fmin(hk_json_number_at(sums, "least_ns"), figure(tally, "least_ns")));
    g_autofree char *rank = g_strdup_printf("%.0f", rank_of(record));
    json_t *own = member(member(member(region, "by_rank"), rank), thread);
    add(own, "calls", figure(tally, "calls"));
    add(own, "total_ns", figure(tally, "total_ns"));
}

/* What the threads of a region's ranks come to. */
typedef struct {
    double ranks, threads, calls, seconds;
    double rank_seconds, thread_imbalance; /* the sum of the ranks' times; the worst rank's */
} Spread;

static Spread spread_of(const json_t *region, json_t *by_rank)
{
    Spread spread = {};
    const char *rank, *name;
    json_t *threads, *thread;
    json_object_foreach (hk_json_at(region, "by_rank"), rank, threads) {
        double slowest = 0, sum = 0, count = (double)json_object_size(threads);
        json_object_foreach (threads, name, thread) {
            slowest = fmax(slowest, figure(thread, "total_ns") / 1e9);
            sum += figure(thread, "total_ns") / 1e9;
            spread.calls = fmax(spread.calls, figure(thread, "calls"));
        }
        hk_json_set_number(by_rank, rank, slowest);
        spread.ranks++;
        spread.rank_seconds += slowest;
        spread.seconds = fmax(spread.seconds, slowest);
        spread.threads = fmax(spread.threads, count);
        spread.thread_imbalance = fmax(spread.thread_imbalance, slowest * count / sum - 1);
    }
    return spread;
}

static double flops_in(const json_t *events, const char *event)
{
    return json_object_get(events, event) ? figure(events, event) : NAN;
}

/* Counts are for one call on one rank. Where only some calls were counted, they are scaled to all. */
static json_t *describe_counts(const json_t *sums, const Spread *spread)
{
    const char *basis = figure(sums, "counted_iterations") > 0 ? "iterations" : "calls", *event;
    g_autofree char *counted = g_strconcat("counted_", basis, nullptr);
    double scale = figure(sums, basis) / figure(sums, counted) / spread->ranks / spread->calls;
    const json_t *count;
    if (figure(sums, "counted_calls") == 0)
        return json_null();
    json_t *events = json_object();
    json_object_foreach (hk_json_at(sums, "counts"), event, count)
        hk_json_set_number(events, event, json_number_value(count) * scale);
    double fp64 = flops_in(events, "PAPI_DP_OPS"), fp32 = flops_in(events, "PAPI_SP_OPS");
    return json_pack("{ss so s{so so so} so}", "from", "PAPI", "share_of_calls",
                     hk_json_number(figure(sums, "counted_calls") / figure(sums, "calls")), "flops", "fp64",
                     hk_json_number(fp64), "fp32", hk_json_number(fp32), "all",
                     hk_json_number(isnan(fp64 + fp32) ? flops_in(events, "PAPI_FP_OPS") : fp64 + fp32),
                     "events", events);
}

static bool has_negative_iterations(const json_t *sums)
{
    return figure(sums, "most_iterations") >= 9e18 || !hk_json_at(sums, "most_iterations");
}

static json_t *describe_seconds(const json_t *sums, const Spread *spread)
{
    double is_known = spread->calls > 0 ? 1 : NAN;
    return json_pack(
        "{so so so so}", "total",
        hk_json_number(spread->calls > 0 ? spread->seconds : figure(sums, "unfinished_ns") / 1e9), "mean",
        hk_json_number(spread->seconds / spread->calls), "least",
        hk_json_number(is_known * figure(sums, "least_ns") / 1e9), "most",
        hk_json_number(is_known * figure(sums, "most_ns") / 1e9));
}

static json_t *describe(const char *name, const json_t *region)
{
    const json_t *sums = hk_json_at(region, "sums");
    json_t *by_rank = json_object(), *entry = json_pack("{ss ss?}", "name", name, "parent",
                                                        json_string_value(hk_json_at(region, "parent")));
    Spread spread = spread_of(region, by_rank);
    double has_iterations = figure(sums, "iterations") > 0 && !has_negative_iterations(sums) ? 1 : NAN;
    hk_json_set_text(entry, "file", json_string_value(hk_json_at(region, "file")));
    hk_json_set_number(entry, "line", figure(region, "line") > 0 ? figure(region, "line") : NAN);
    hk_json_set(entry, "has_other_sites", json_boolean(figure(sums, "other_sites") > 0));
    hk_json_set_number(entry, "calls", spread.calls);
    hk_json_set_number(entry, "entries", figure(sums, "calls") / fmax(spread.ranks, 1));
    hk_json_set_number(entry, "iterations", has_iterations * figure(sums, "iterations") / spread.ranks);
    hk_json_set_number(entry, "most_iterations", has_iterations * figure(sums, "most_iterations"));
    hk_json_set_number(entry, "threads", fmax(spread.threads, 1));
    hk_json_set_number(entry, "team", figure(sums, "team") > 0 ? figure(sums, "team") : NAN);
    hk_json_set_number(entry, "ranks", fmax(spread.ranks, 1));
    hk_json_set(entry, "seconds", describe_seconds(sums, &spread));
    hk_json_set(entry, "seconds_by_rank", by_rank);
    hk_json_set(
        entry, "imbalance",
        json_pack("{so so}", "threads", hk_json_number(spread.threads > 1 ? spread.thread_imbalance : NAN),
                  "ranks",
                  hk_json_number(spread.ranks > 1 ? spread.seconds * spread.ranks / spread.rank_seconds - 1
                                                  : NAN)));
    hk_json_set(entry, "counted", describe_counts(sums, &spread));
    return entry;
}

static void note_misuse(json_t *result, const char *name, const json_t *sums)
{
    if (figure(sums, "stray_ends") > 0)
        hk_result_note(
            result,
            "%s was ended where it was not open (%.0f in all); begin and end it on one thread, by one name",
            name, figure(sums, "stray_ends"));
    if (figure(sums, "unfinished") > 0)
        hk_result_note(result, "%s was begun and never ended (%.0f in all), so %s", name,
                       figure(sums, "unfinished"),
                       figure(sums, "calls") > 0 ? "only the calls before that count"
                                                 : "its time runs to the program's exit");
    if (has_negative_iterations(sums))
        hk_result_note(
            result, "%s was given a negative number of iterations, so none is used; work it out in 64 bits",
            name);
}

/* Takes each region out of `merged` as it is listed, so that a cycle of parents ends. */
static void list_region(json_t *result, json_t *merged, const char *key)
{
    g_autofree char *name = g_strdup(key);
    json_auto_t *region = json_incref(json_object_get(merged, name));
    json_object_del(merged, name);
    note_misuse(result, name, hk_json_at(region, "sums"));
    if (hk_json_at(region, "name"))
        hk_json_add(hk_json_at(result, "regions"), describe(name, region));
    for (void *child = json_object_iter(merged); child;)
        if (g_strcmp0(json_string_value(hk_json_at(json_object_iter_value(child), "parent")), name) == 0)
            list_region(result, merged, json_object_iter_key(child)), child = json_object_iter(merged);
        else
            child = json_object_iter_next(merged, child);
}

static void list_regions(json_t *result, json_t *merged)
{
    while (json_object_size(merged) > 0) {
        void *next = json_object_iter(merged);
        while (next && hk_json_at(json_object_iter_value(next), "parent"))
            next = json_object_iter_next(merged, next);
        list_region(result, merged, json_object_iter_key(next ? next : json_object_iter(merged)));
    }
}

static void describe_processes(json_t *result, const GPtrArray *records)
{
    json_auto_t *hosts = json_object(), *ranks = json_object();
    double expected = 0, most = 0;
    for (guint i = 0; i < records->len; i++) {
        const json_t *record = records->pdata[i];
        g_autofree char *rank = g_strdup_printf("%.0f", rank_of(record));
        json_t *host = member(hosts, hk_json_text_at(record, "host"));
        member(host, rank), member(ranks, rank);
        most = fmax(most, (double)json_object_size(host));
        expected = fmax(expected, figure(record, "ranks"));
        if (hk_json_at(record, "why_uncounted"))
            hk_result_note(result, "of the CPU's counters: %s", hk_json_text_at(record, "why_uncounted"));
        if (figure(record, "dropped") > 0)
            hk_result_note(result,
                           "some regions are missing, as a thread may enter only 1024 names; use fewer");
    }
    hk_json_set(result, "processes",
                json_pack("{si si si}", "ranks", (int)json_object_size(ranks), "hosts",
                          (int)json_object_size(hosts), "ranks_per_host", (int)most));
    if (expected > (double)json_object_size(ranks))
        hk_result_note(
            result,
            "only %zu of %.0f ranks left a record. The rest entered no region, were killed, or did not get "
            "HABAKKUK_RECORDS, which Open MPI passes to other nodes with -x HABAKKUK_RECORDS",
            json_object_size(ranks), expected);
}

/* A record lists its threads, and their tallies, from the newest to the oldest. */
static void add_record(json_t *merged, const json_t *record, guint lane)
{
    const json_t *tallies = hk_json_at(record, "regions");
    json_auto_t *threads = json_object();
    for (size_t i = json_array_size(tallies); i-- > 0;) {
        const json_t *tally = json_array_get(tallies, i);
        const char *name = hk_json_text_at(tally, "name");
        add(threads, name, 1);
        g_autofree char *thread = g_strdup_printf("%u %.0f", lane, figure(threads, name));
        add_tally(member(merged, name), record, tally, thread);
    }
}

void hk_regions_add(json_t *result, const json_t *records)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_autoptr(GArray) ends = g_array_new(FALSE, TRUE, sizeof(double));
    json_auto_t *merged = json_object();
    HK_JSON_EACH (record, records)
        if (strcmp(hk_json_text_at(record, "record"), "regions") == 0)
            g_ptr_array_add(own, (void *)record);
    g_ptr_array_sort(own, by_start);
    for (guint i = 0; i < own->len; i++) {
        if (i > 0 && rank_of(own->pdata[i]) != rank_of(own->pdata[i - 1]))
            g_array_set_size(ends, 0);
        add_record(merged, own->pdata[i], lane_for(ends, own->pdata[i]));
    }
    hk_json_set(result, "regions", json_array());
    list_regions(result, merged);
    if (own->len > 0)
        describe_processes(result, own);
}

json_t *hk_regions_measure(char **argv, char **environment, GError **error)
{
    g_auto(GStrv) own = g_environ_setenv(environment ? g_strdupv(environment) : g_get_environ(),
                                         "HABAKKUK_COUNTERS", "none", TRUE);
    json_auto_t *records = json_array(), *result = json_object();
    GError *failure = nullptr;
    if (!hk_records_of_command(records, argv, own, true, &failure) || failure) {
        g_propagate_error(error, failure);
        return nullptr;
    }
    hk_regions_add(result, records);
    return json_incref(hk_json_at(result, "regions"));
}
