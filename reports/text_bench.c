/* For a terminal: what `bench` measured. One call is told in full, and several make a table. */
#include "reports/text_kernel.h"

#include <math.h>
#include <string.h>

enum { MOST_NAMES = 8 };

static const char *rate_of(const json_t *function, const char *key)
{
    double gflops = hk_json_number_at(hk_json_at(function, key), "gflops");
    return gflops > 0 ? hk_words(", %s GFLOP/s", hk_words_figure(gflops)) : "";
}

static void add_answer(GString *text, const json_t *function)
{
    const json_t *measured = hk_json_at(function, "measured"), *seconds = hk_json_at(function, "seconds");
    const char *words = hk_words("%s a call%s", hk_words_at(measured, "seconds_per_call", hk_words_seconds),
                                 rate_of(function, "measured"));
    if (hk_json_at(measured, "gbps"))
        words =
            hk_words("%s, %s GB/s at %s: %s of its ceiling", words,
                     hk_words_at(measured, "gbps", hk_words_figure), hk_json_text_at(measured, "gbps_level"),
                     hk_words_at(measured, "share_of_ceiling", hk_words_percent));
    hk_text_row(text, "Measured", words);
    if (hk_json_at(function, "ceiling"))
        hk_text_row(text, "Model",
                    hk_words("expect %s%s; at best %s%s, bound by %s",
                             hk_words_at(function, "prediction.seconds", hk_words_seconds),
                             rate_of(function, "prediction"),
                             hk_words_at(function, "ceiling.seconds", hk_words_seconds),
                             rate_of(function, "ceiling"), hk_json_text_at(function, "ceiling.bound")));
    hk_text_row(text, "Samples",
                hk_words("best %s, median %s, spread %s; %s of %s call%s",
                         hk_words_at(seconds, "best", hk_words_seconds),
                         hk_words_at(seconds, "median", hk_words_seconds),
                         hk_words_at(seconds, "spread", hk_words_percent),
                         hk_words_at(seconds, "samples", hk_words_count),
                         hk_words_at(seconds, "calls_a_sample", hk_words_count),
                         hk_json_number_at(seconds, "calls_a_sample") == 1 ? "" : "s"));
    if (hk_json_at(measured, "watts"))
        hk_text_row(text, "Energy",
                    hk_words("%s W in the whole package, %s mJ a call, %s GFLOP/J",
                             hk_words_at(measured, "watts", hk_words_figure),
                             hk_words_figure(1e3 * hk_json_number_at(measured, "joules_per_call")),
                             hk_words_figure(1e-9 * hk_json_number_at(measured, "flops_per_joule"))));
}

static void add_scaling(GString *text, const json_t *function)
{
    bool has_threads = hk_json_number_at(function, "conditions.threads") > 1;
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    const json_t *steps = hk_json_at(function, "scaling");
    hk_text_cells(cells, (const char *const[]){has_threads ? "  Threads" : "  Copies", "A call", "Expected",
                                               "GFLOP/s", has_threads ? "Speed-up" : "Throughput",
                                               "Efficiency", ""});
    HK_JSON_EACH (step, steps) {
        double count = hk_json_number_at(step, has_threads ? "threads" : "ranks");
        hk_text_cells(cells, (const char *const[]){
                                 hk_words("  %.0f", count), hk_words_at(step, "seconds", hk_words_seconds),
                                 hk_words_at(step, "predicted_seconds", hk_words_seconds),
                                 hk_words_at(step, "gflops", hk_words_figure),
                                 hk_words_figure(count * hk_json_number_at(step, "efficiency")),
                                 hk_words_at(step, "efficiency", hk_words_percent), ""});
    }
    if (steps)
        hk_text_table(text, cells);
}

/* Inputs that hold the same are named together. */
static void add_inputs(GString *text, const json_t *function)
{
    json_auto_t *groups = json_object();
    HK_JSON_EACH (input, hk_json_at(function, "inputs")) {
        json_t *group = json_object_get(groups, hk_json_text_at(input, "values"));
        json_array_append(group ? group : hk_json_set(groups, hk_json_text_at(input, "values"), json_array()),
                          hk_json_at(input, "name"));
    }
    const char *values, *heading = "Inputs";
    const json_t *names;
    json_object_foreach (groups, values, names) {
        const char *words = "";
        HK_JSON_EACH (name, names)
            words = name_index < MOST_NAMES
                        ? hk_words("%s%s%s", words, name_index ? ", " : "", json_string_value(name))
                    : name_index == MOST_NAMES ? hk_words("%s and %zu more", words, name_count - MOST_NAMES)
                                               : words;
        hk_text_row(text, heading, hk_words("%s: %s", words, values));
        heading = "";
    }
}

static void add_chosen(GString *text, const json_t *function)
{
    const char *words = "";
    HK_JSON_EACH (name, hk_json_at(function, "conditions.chosen"))
        words = hk_words(
            "%s%s%s", words, name_index ? " " : "",
            hk_text_setting(json_string_value(name), json_object_get(hk_json_at(function, "conditions.set"),
                                                                     json_string_value(name))));
    if (*words)
        hk_text_row(text, "Not set", words);
}

/* Each once, though many runs of a function say it. */
static void add_remarks(GString *text, const json_t *function, json_t *said)
{
    static const char *const kinds[][2] = {{"warnings", "Warning"}, {"assumptions", "Assumes"}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        HK_JSON_EACH (remark, hk_json_at(function, kinds[i][0]))
            if (!json_object_get(said, json_string_value(remark)) &&
                hk_json_set(said, json_string_value(remark), json_true()))
                hk_text_row(text, kinds[i][1], json_string_value(remark));
    const char *reason = hk_json_text_at(function, "reason");
    if (*reason && !json_object_get(said, reason) && hk_json_set(said, reason, json_true()))
        hk_text_row(text, "No ceiling", reason);
}

static const char *build_of(const json_t *function)
{
    return hk_words("%s %s", hk_json_text_at(function, "conditions.compiler"),
                    hk_json_text_at(function, "conditions.cflags"));
}

static void add_in_full(GString *text, const json_t *function)
{
    json_auto_t *said = json_object();
    g_string_append_printf(
        text, "%s\n",
        hk_words_plain(hk_words("%s(), %s:%.0f", hk_json_text_at(function, "name"),
                                hk_json_text_at(function, "file"), hk_json_number_at(function, "line"))));
    add_answer(text, function);
    add_scaling(text, function);
    hk_text_row(text, "Build", build_of(function));
    add_inputs(text, function);
    add_remarks(text, function, said);
    add_chosen(text, function);
}

const char *hk_timed_title(const json_t *result, const json_t *function)
{
    const json_t *all = hk_json_at(result, "functions"),
                 *compiler = hk_json_at(function, "conditions.compiler");
    bool are_alike =
        json_equal(hk_json_at(json_array_get(all, 0), "conditions.compiler"),
                   hk_json_at(json_array_get(all, json_array_size(all) - 1), "conditions.compiler"));
    return hk_words_plain(hk_words("%s%s%s", hk_json_text_at(function, "name"), are_alike ? "" : ", ",
                                   are_alike ? "" : json_string_value(compiler)));
}

static void add_table(GString *text, const json_t *result)
{
    const json_t *functions = hk_json_at(result, "functions");
    const char *swept = hk_swept_name(result);
    json_auto_t *said = json_object();
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    hk_text_cells(cells, (const char *const[]){"Function", "A call", "Spread", "Expected", "GFLOP/s",
                                               "Of ceiling", "Bound"});
    HK_JSON_EACH (function, functions) {
        const char *title = hk_timed_title(result, function);
        hk_text_cells(cells, (const char *const[]){
                                 swept ? hk_words("%s, %s = %s", title, hk_words_plain(swept),
                                                  hk_words_count(json_number_value(json_object_get(
                                                      hk_json_at(function, "conditions.set"), swept))))
                                       : title,
                                 hk_words_at(function, "measured.seconds_per_call", hk_words_seconds),
                                 hk_words_at(function, "seconds.spread", hk_words_percent),
                                 hk_words_at(function, "prediction.seconds", hk_words_seconds),
                                 hk_words_at(function, "measured.gflops", hk_words_figure),
                                 hk_words_at(function, "measured.share_of_ceiling", hk_words_percent),
                                 hk_words_plain(hk_json_text_at(function, "ceiling.bound"))});
    }
    hk_text_table(text, cells);
    HK_JSON_EACH (function, functions) {
        const char *title = hk_timed_title(result, function);
        if (!json_object_get(said, title) && hk_json_set(said, title, json_true())) {
            g_string_append_printf(text, "\n%s\n", title);
            hk_text_row(text, "Build", build_of(function));
            add_scaling(text, swept ? nullptr : function);
            add_inputs(text, function);
            add_chosen(text, function);
        }
        add_remarks(text, function, said);
    }
    g_string_append(text, "\nSee one call in full by giving one --function, one size and one compiler.\n");
}

bool hk_is_bench(const json_t *result)
{
    return hk_json_at(json_array_get(hk_json_at(result, "functions"), 0), "seconds") != nullptr;
}

char *hk_report_bench(const json_t *result)
{
    GString *text = g_string_new(nullptr);
    const json_t *functions = hk_json_at(result, "functions");
    if (json_array_size(functions) > 1) {
        add_table(text, result);
        hk_text_machine(text, result);
    } else {
        add_in_full(text, json_array_get(functions, 0));
        g_autofree char *kernels = hk_report_text(result);
        g_string_append_printf(text, "\n%s", kernels);
    }
    hk_words_forget();
    return g_string_free(text, FALSE);
}
