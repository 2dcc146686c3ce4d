/* Each roof is the best that any kernel reached, with its bytes counted as the traffic model counts them. */
#include "roofline/calibrate.h"

#include "result/schema.h"
#include "support/embedded.h"
#include "support/error.h"

#include <math.h>
#include <string.h>

/* How far the best round may stand above the next: for arithmetic, for private caches, and for the rest,
 * which a virtual machine shares with its neighbours. */
static const double steady_tolerance = 0.03, private_tolerance = 0.1, shared_tolerance = 0.3;
/* How far the clock may rise between two samples. */
static const double clock_tolerance = 0.05;

static bool is(const json_t *sample, const char *key, const char *text)
{
    return strcmp(hk_json_text_at(sample, key), text) == 0;
}

/* To four digits, and never down, since it is a roof. */
static json_t *roof_figure(double figure)
{
    double scale = pow(10, 3 - floor(log10(figure)));
    return hk_json_number(ceil(figure * scale) / scale);
}

/* Raises a table's figure for the sample's threads. The same is done in `seconds` for the second-best rounds.
 */
static void raise_roof(json_t *table, json_t *seconds, const json_t *sample, double scale)
{
    g_autofree char *key = g_strdup_printf("%.0f", hk_json_number_at(sample, "threads"));
    for (int i = 0; i < 2; i++) {
        double figure = hk_json_number_at(sample, i ? "second" : "rate") * scale * 1e-9;
        if (figure > json_number_value(json_object_get(i ? seconds : table, key)) && (!i || seconds))
            hk_json_set(i ? seconds : table, key, roof_figure(figure));
    }
}

/* The cores of a private cache do not hinder each other, so one core's figure also bears out that of several.
 */
static bool repeats(const json_t *table, const json_t *seconds, double tolerance, bool is_private)
{
    const char *key;
    const json_t *figure;
    json_object_foreach ((json_t *)table, key, figure)
        if (MAX(json_number_value(json_object_get(seconds, key)),
                is_private * g_ascii_strtod(key, nullptr) * hk_json_number_at(seconds, "1")) <
            (1 - tolerance) * json_number_value(figure))
            return false;
    return true;
}

void hk_sample_traffic(const json_t *sample, const json_t *levels, HkTransfer bytes[HK_MOST_LEVELS])
{
    double reads = 8 * hk_json_number_at(sample, "reads"), written = is(sample, "write", "none") ? 0 : 8;
    bool is_streamed = is(sample, "write", "streaming");
    HK_JSON_EACH (level, levels) {
        double loaded = reads + (level_index == 0 ? 8 * is(sample, "write", "update")
                                 : is_streamed    ? 0
                                                  : written);
        bool is_passed = is_streamed && level_index > 0 && level_index + 1 < level_count;
        bytes[level_index] = (double)level_index > hk_json_number_at(sample, "level")
                                 ? (HkTransfer){0, 0}
                                 : (HkTransfer){loaded, json_is_true(hk_json_at(level, "victim")) ? loaded
                                                        : is_passed                               ? 0
                                                                                                  : written};
    }
}

/* A last cache that does not include the one before is filled by that one's evictions. */
static json_t *list_levels(const json_t *raw)
{
    json_t *levels = json_array();
    HK_JSON_EACH (cache, hk_json_at(raw, "caches")) {
        g_autofree char *name = g_strdup_printf("L%zu", cache_index + 1);
        json_t *level = hk_json_add(levels, json_pack("{ss sO sO}", "name", name, "size_bytes",
                                                      hk_json_at(cache, "size_bytes"), "shared_by",
                                                      hk_json_at(cache, "shared_by")));
        if (cache_index < 2 && hk_json_number_at(cache, "ways") > 0) /* those beyond hash their addresses */
            json_object_set(level, "ways", hk_json_at(cache, "ways"));
        if (cache_index >= 2 && json_is_false(hk_json_at(cache, "inclusive")))
            hk_json_set(level, "victim", json_true());
    }
    hk_json_add(levels, json_pack("{ss}", "name", "memory"));
    return levels;
}

/* A core can be faster in company than alone, and what it did then on as much data is under its roof too. */
static json_t *share_of_one(const json_t *sample)
{
    double threads = hk_json_number_at(sample, "threads");
    return json_pack("{si so so}", "threads", 1, "rate",
                     hk_json_number(hk_json_number_at(sample, "rate") / threads), "second",
                     hk_json_number(hk_json_number_at(sample, "second") / threads));
}

static json_t *member(json_t *object, const char *key)
{
    return json_object_get(object, key) ? json_object_get(object, key)
                                        : hk_json_set(object, key, json_object());
}

/* False if one of them did not repeat. */
static bool add_bandwidths(json_t *levels, const json_t *samples)
{
    bool is_steady = true;
    HK_JSON_EACH (level, levels) {
        json_t *own = (json_t *)level, *all = hk_json_set(own, "gbps", json_object()),
               *reads = hk_json_set(own, "read_gbps", json_object());
        json_auto_t *seconds = json_object();
        double alone_bytes = NAN;
        HK_JSON_EACH (sample, samples) {
            HkTransfer bytes[HK_MOST_LEVELS];
            if (hk_json_number_at(sample, "level") != (double)level_index)
                continue;
            hk_sample_traffic(sample, levels, bytes);
            double moved = bytes[level_index].loaded + bytes[level_index].written;
            if (is(sample, "name", "memset")) {
                raise_roof(member(own, "memset_gbps"), nullptr, sample, moved);
                continue;
            }
            raise_roof(all, seconds, sample, moved);
            raise_roof(reads, nullptr, sample, bytes[level_index].loaded);
            if (hk_json_number_at(sample, "threads") == 1) {
                alone_bytes = hk_json_number_at(sample, "size_bytes");
            } else if (hk_json_number_at(sample, "size_bytes") == alone_bytes) {
                json_auto_t *share = share_of_one(sample);
                raise_roof(all, seconds, share, moved);
                raise_roof(reads, nullptr, share, bytes[level_index].loaded);
            }
        }
        hk_json_set_text(own, "source", "probe");
        bool is_private = level_index < 2 && level_index + 1 < level_count;
        is_steady &= repeats(all, seconds, is_private ? private_tolerance : shared_tolerance, is_private);
    }
    return is_steady;
}

static bool add_peaks(json_t *machine, const json_t *samples)
{
    json_t *peaks = hk_json_set(machine, "peak_gflops", json_object());
    bool is_steady = true;
    for (int single = 0; single < 2; single++) {
        json_t *table = hk_json_set(peaks, single ? "fp32" : "fp64", json_object());
        json_auto_t *seconds = json_object();
        HK_JSON_EACH (sample, samples)
            if (is(sample, "kind", "flops") && is(sample, "type", single ? "fp32" : "fp64"))
                raise_roof(table, seconds, sample, 1);
        is_steady &= repeats(table, seconds, steady_tolerance, false);
    }
    return is_steady;
}

/* Threads that took turns on one core give no roof. Any that really ran together gain more than the root of
 * their number. */
static bool used_its_threads(const json_t *linpack, const json_t *details)
{
    return !(hk_json_number_at(linpack, "rate") * 1e-9 <
             sqrt(hk_json_number_at(linpack, "threads")) * hk_json_number_at(details, "linpack_gflops.1"));
}

/* What lies under the roofs: each kernel's own rate, by threads. */
static json_t *list_details(const json_t *samples, const json_t *levels)
{
    json_t *details = json_pack("{s{} s{}}", "gflops", "gbps");
    HK_JSON_EACH (sample, samples) {
        const char *name = hk_json_text_at(sample, "name");
        if (is(sample, "kind", "flops")) {
            g_autofree char *bits = g_strdup_printf("%.0f", hk_json_number_at(sample, "bits"));
            raise_roof(
                member(member(member(member(details, "gflops"), hk_json_text_at(sample, "type")), bits),
                       name),
                nullptr, sample, 1);
        } else if (is(sample, "kind", "linpack") && used_its_threads(sample, details)) {
            raise_roof(member(details, "linpack_gflops"), nullptr, sample, 1);
        } else if (is(sample, "kind", "stream")) {
            size_t level =
                MIN((size_t)MAX(hk_json_number_at(sample, "level"), 0), json_array_size(levels) - 1);
            HkTransfer bytes[HK_MOST_LEVELS] = {};
            hk_sample_traffic(sample, levels, bytes);
            raise_roof(member(member(member(details, "gbps"),
                                     hk_json_text_at(json_array_get(levels, level), "name")),
                              name),
                       nullptr, sample, bytes[level].loaded + bytes[level].written);
            if (level + 1 == json_array_size(levels) && strcmp(name, "triad") == 0)
                raise_roof(member(details, "stream_triad_gbps"), nullptr, sample,
                           bytes->loaded + bytes->written);
        }
    }
    return details;
}

/* A chain of adds or multiplies takes a whole number of cycles a step, so each one that was timed shows the
 * clock too. Where that varies, a ceiling needs the fastest. */
static double fastest_clock_hz(const json_t *samples, double clock_hz)
{
    double fastest = clock_hz;
    HK_JSON_EACH (sample, samples) {
        double rate = hk_json_number_at(sample, "rate"), shown = rate * round(clock_hz / rate);
        if (is(sample, "kind", "latency") && hk_is_one_of(hk_json_text_at(sample, "name"), "add mul fma") &&
            shown < (1 + clock_tolerance) * clock_hz)
            fastest = MAX(fastest, shown);
    }
    return fastest;
}

static void add_core(json_t *machine, const json_t *samples)
{
    json_t *widths = hk_json_set(machine, "vector_bits", json_array());
    double clock_hz = 0, gathers_per_second = 0, widest = 0;
    HK_JSON_EACH (sample, samples) {
        double bits = hk_json_number_at(sample, "bits"), rate = hk_json_number_at(sample, "rate");
        if (hk_json_number_at(sample, "threads") != 1)
            continue;
        clock_hz = is(sample, "kind", "clock") ? rate : clock_hz;
        if (hk_json_number_at(sample, "level") == 0 &&
            hk_json_number_at(sample, "gathers") == hk_json_number_at(sample, "reads"))
            gathers_per_second = MAX(gathers_per_second, rate * hk_json_number_at(sample, "gathers"));
        if (bits > widest)
            hk_json_add(widths, hk_json_number(widest = bits));
    }
    clock_hz = fastest_clock_hz(samples, clock_hz);
    hk_json_set_number(machine, "clock_ghz", ceil(clock_hz * 1e-6) / 1e3);
    hk_json_set_number(machine, "gather_cycles", floor(100 * clock_hz / gathers_per_second) / 100);
}

static json_t *new_machine(const json_t *raw)
{
    double cores = hk_json_number_at(raw, "cores");
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%F");
    g_autofree char *description =
        g_strdup_printf("%.0f core%s of %s, measured on %s", cores, cores == 1 ? "" : "s",
                        *hk_json_text_at(raw, "cpu") ? hk_json_text_at(raw, "cpu") : "a CPU", date);
    return json_pack("{si ss ss sO sO sb}", "format", 1, "name", "measured", "description", description,
                     "cores", hk_json_at(raw, "cores"), "line_bytes",
                     hk_json_at(json_array_get(hk_json_at(raw, "caches"), 0), "line_bytes"), "write_allocate",
                     true);
}

static void add_table(json_t *machine, const json_t *core)
{
    static const char *const taken[] = {"target",     "reorder_window", "issue_width", "ports",
                                        "operations", "source_of",      "sources"},
                             *const measured[] = {"clock_ghz",   "cores",       "line_bytes",
                                                  "vector_bits", "peak_gflops", "gather_cycles"};
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
        json_object_set_new(machine, taken[i], json_deep_copy(hk_json_at(core, taken[i])));
    for (size_t i = 0; i < G_N_ELEMENTS(measured); i++)
        hk_json_set_text(member(machine, "source_of"), measured[i], "probe");
    hk_json_set_text(member(machine, "sources"), "probe",
                     "Measured on this machine by `habakkuk machine`; the sizes are hwloc's, and the overlap "
                     "rules are fitted");
}

bool hk_raw_check(const json_t *raw, const char *where, GError **error)
{
    g_autofree char *fault =
        raw ? hk_schema_check(hk_embedded_text("machines/raw.schema.json"), raw) : g_strdup("it is not JSON");
    return !fault ||
           hk_fail(error, where, "it is not a whole record of habakkuk-probe: %s; measure again", fault);
}

HkMachine *hk_calibrate(const json_t *raw, const json_t *core, const char *where, GError **error)
{
    const json_t *samples = hk_json_at(raw, "samples");
    json_auto_t *json = new_machine(raw);
    add_core(json, samples);
    bool is_steady = add_peaks(json, samples);
    is_steady &= add_bandwidths(hk_json_set(json, "memory", list_levels(raw)), samples);
    if (!is_steady) {
        hk_fail(error, where,
                "the best figures did not repeat, so something else was using the machine; try again when it "
                "is quiet");
        return nullptr;
    }
    add_table(json, core);
    hk_correct_costs(json, samples);
    hk_add_hazards(json, samples);
    hk_json_set(json, "details", list_details(samples, hk_json_at(json, "memory")));
    HkMachine *machine = hk_machine_from_json(g_steal_pointer(&json), where, error);
    if (machine)
        hk_fit_overlap(machine, samples);
    return machine;
}
