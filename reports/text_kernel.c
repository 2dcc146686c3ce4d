#include "reports/text_kernel.h"

#include <math.h>
#include <string.h>

enum { MARGIN = 13, WIDTH = 100, MOST_ARRAYS_NAMED = 4 };

void hk_text_row(GString *text, const char *heading, const char *words)
{
    for (words = hk_words_plain(words); *words; heading = "") {
        size_t length = strlen(words);
        for (size_t cut = WIDTH - MARGIN; length > WIDTH - MARGIN && cut > 0; cut--)
            length = words[cut] == ' ' ? cut : length;
        g_string_append_printf(text, "  %-*s%.*s\n", MARGIN - 2, heading, (int)length, words);
        words += length + (words[length] == ' ');
    }
}

static const char *figure_at(const json_t *object, const char *path)
{
    return hk_words_figure(hk_json_number_at(object, path));
}

static const char *joined(const char *list, const char *separator, const char *item)
{
    return *list && *item ? hk_words("%s%s%s", list, separator, item) : *list ? list : item;
}

static const char *counted(double count, const char *noun)
{
    return hk_words("%s %s%s", hk_words_figure(count), noun, count == 1 ? "" : "s");
}

/* "3 add, 1 mul", or "L1 40, L2 40". Zeros are left out unless `has_zeros`. */
static const char *tally(const json_t *counts, bool name_first, bool has_zeros)
{
    const char *list = "", *name;
    const json_t *count;
    json_object_foreach ((json_t *)counts, name, count) {
        const char *figure = hk_words_figure(json_number_value(count));
        if (has_zeros || json_number_value(count) > 0)
            list =
                joined(list, ", ", hk_words("%s %s", name_first ? name : figure, name_first ? figure : name));
    }
    return list;
}

static const char *line_list(const json_t *lines)
{
    const char *list = "";
    HK_JSON_EACH (line, lines)
        if (line_index < 12)
            list = joined(list, ", ", hk_words("%.0f", json_number_value(line)));
    return *list ? hk_words("line%s %s", json_array_size(lines) > 1 ? "s" : "", list) : "";
}

static const char *width_words(double bits)
{
    return bits > 0 ? hk_words("%.0f-bit", bits) : "scalar";
}

static void add_measured(GString *text, const json_t *kernel)
{
    const json_t *measured = hk_json_at(kernel, "measured");
    double share = hk_json_number_at(measured, "share_of_ceiling");
    const char *words = hk_words("%s: %s an iteration", hk_rate_words(kernel, "measured"),
                                 hk_words_seconds(hk_json_number_at(measured, "seconds_per_iteration")));
    if (measured)
        hk_text_row(text, "Measured",
                    isnan(share) ? words
                                 : hk_words("%s, %s%% of the ceiling", words, hk_words_figure(100 * share)));
}

static const char *pass_words(const json_t *compiled)
{
    const json_t *pass = hk_json_at(compiled, "pass");
    if (!pass)
        return hk_words("a call to %s", hk_json_text_at(compiled, "call"));
    const char *bound = hk_json_text_at(compiled, "bound"),
               *words = hk_words("%s code, %s in a pass of %s",
                                 width_words(hk_json_number_at(compiled, "vector_bits")),
                                 counted(hk_json_number_at(pass, "iterations"), "iteration"),
                                 counted(hk_json_number_at(pass, "instructions"), "instruction"));
    if (hk_json_number_at(compiled, "jammed_rows") > 1)
        words = hk_words("%s, over %s rows at once", words, figure_at(compiled, "jammed_rows"));
    words =
        joined(words, ", ", json_is_true(hk_json_at(compiled, "interchanged")) ? "along the outer loop" : "");
    return hk_words("%s, bound by %s", words,
                    strcmp(bound, "ports") == 0   ? hk_words("port %s", hk_json_text_at(pass, "busiest_port"))
                    : strcmp(bound, "issue") == 0 ? "the number of instructions"
                    : strcmp(bound, "window") == 0 ? "chains that are too long to overlap"
                                                   : "a recurrence");
}

static void add_compiled(GString *text, const json_t *kernel)
{
    const json_t *compiled = hk_json_at(kernel, "compiled");
    if (compiled)
        hk_text_row(
            text, "Compiled",
            hk_words("by %s: %s; %s cycles an iteration",
                     joined(hk_json_text_at(compiled, "compiler"), " ", hk_json_text_at(compiled, "flags")),
                     pass_words(compiled), figure_at(compiled, "cycles")));
    else if (hk_json_at(kernel, "compiled_unknown"))
        hk_text_row(text, "Compiled", hk_words("unknown: %s", hk_json_text_at(kernel, "compiled_unknown")));
}

/* Each step is given against the one before it. */
static void add_gap(GString *text, const json_t *kernel)
{
    bool is_compiled = hk_json_at(kernel, "compiled"), has_flops = hk_json_number_at(kernel, "flops") > 0;
    const char *const steps[][2] = {
        {"ceiling.roof", "the machine's roof"},
        {"ceiling.core", "this kernel's ceiling in the core"},
        {"compiled", "what the compiler made"},
        {"prediction", is_compiled ? "what memory allows" : "what usual code and memory allow"},
        {"measured", "what was measured"}};
    double before = NAN;
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        double seconds = hk_json_number_at(hk_json_at(kernel, steps[i][0]), "seconds_per_iteration"),
               loss = seconds / before;
        if (!(seconds > 0))
            continue;
        const char *rate = has_flops ? hk_rate_words(kernel, steps[i][0]) : hk_words_seconds(seconds);
        hk_text_row(text, isnan(before) ? "Gap" : "",
                    isnan(before) ? hk_words("%13s  %s", rate, steps[i][1])
                    : fabs(loss - 1) < 0.02
                        ? hk_words("%13s  %s: the same", rate, steps[i][1])
                        : hk_words("%13s  %s: %s times %s", rate, steps[i][1],
                                   hk_words_figure(MAX(loss, 1 / loss)), loss > 1 ? "slower" : "faster"));
        before = seconds;
    }
}

static void add_answer(GString *text, const json_t *kernel)
{
    const char *lines = line_list(hk_json_at(kernel, "ceiling.lines"));
    g_string_append_printf(text, "%s\n", hk_kernel_title(kernel));
    hk_text_row(text, "Ceiling",
                hk_words("%s, bound by %s%s", hk_rate_words(kernel, "ceiling"),
                         hk_json_text_at(kernel, "ceiling.reason"), *lines ? hk_words(" (%s)", lines) : ""));
    const json_t *prediction = hk_json_at(kernel, "prediction");
    double bits = hk_json_number_at(prediction, "vector_bits"),
           call = hk_json_number_at(prediction, "seconds_per_call");
    const char *words =
        hk_words("%s as %s code: %s an iteration", hk_rate_words(kernel, "prediction"), width_words(bits),
                 hk_words_seconds(hk_json_number_at(prediction, "seconds_per_iteration")));
    if (hk_json_at(prediction, "limits"))
        words = hk_words("%s, bound by %s: %s an iteration", hk_rate_words(kernel, "prediction"),
                         hk_json_text_at(prediction, "reason"),
                         hk_words_seconds(hk_json_number_at(prediction, "seconds_per_iteration")));
    if (!isnan(call) && json_array_size(hk_json_at(kernel, "loops")) > 0)
        words = hk_words("%s, %s a call", words, hk_words_seconds(call));
    if (hk_json_at(prediction, "worst"))
        words = hk_words("%s; %s if the indirect subscripts are random", words,
                         hk_rate_words(kernel, "prediction.worst"));
    double saturating = hk_json_number_at(prediction, "memory_saturates_at");
    hk_text_row(text, "Expect",
                isnan(saturating)
                    ? words
                    : hk_words("%s; memory saturates at %s", words, counted(saturating, "core")));
    add_measured(text, kernel);
    add_compiled(text, kernel);
    if (hk_json_at(kernel, "ceiling.core") &&
        (hk_json_at(kernel, "compiled") || hk_json_at(kernel, "measured")))
        add_gap(text, kernel);
    HK_JSON_EACH (warning, hk_json_at(kernel, "warnings"))
        hk_text_row(text, "Warning", json_string_value(warning));
}

static void add_work(GString *text, const json_t *kernel)
{
    const char *ops = tally(hk_json_at(kernel, "ops"), false, false),
               *written = tally(hk_json_at(kernel, "written"), false, false);
    const char *words =
        hk_words("%s%s, %s, %s", counted(hk_json_number_at(kernel, "flops"), "FLOP"),
                 *ops ? hk_words(" (%s)", ops) : "", counted(hk_json_number_at(kernel, "loads"), "load"),
                 counted(hk_json_number_at(kernel, "stores"), "store"));
    words = joined(words, "; also ", tally(hk_json_at(kernel, "other_ops"), false, false));
    hk_text_row(text, "Iteration", joined(words, "; written as ", strcmp(ops, written) != 0 ? written : ""));
    const json_t *lightest = hk_json_at(kernel, "lightest_path");
    if (lightest)
        hk_text_row(text, "",
                    hk_words("the lightest path has %s and takes %s cycles; branches at %s",
                             counted(hk_json_number_at(lightest, "flops"), "FLOP"),
                             figure_at(lightest, "cycles.ports"),
                             line_list(hk_json_at(kernel, "branch_lines"))));
    double iterations = hk_json_number_at(kernel, "iterations");
    if (json_array_size(hk_json_at(kernel, "loops")) > 0)
        hk_text_row(text, "Call",
                    isnan(iterations)
                        ? hk_words("iterations unknown: %s", hk_json_text_at(kernel, "iterations_unknown"))
                        : hk_words("%s iterations", hk_words_count(iterations)));
}

static void add_limits(GString *text, const json_t *kernel)
{
    const char *words = "", *name;
    const json_t *limit, *gpu = hk_json_at(kernel, "gpu");
    json_object_foreach (hk_json_at(kernel, "ceiling.limits"), name, limit)
        words = joined(words, ", ",
                       hk_words("%s %s", name,
                                hk_json_number_at(kernel, "flops") > 0
                                    ? figure_at(limit, "gflops")
                                    : hk_words_seconds(hk_json_number_at(limit, "seconds_per_iteration"))));
    hk_text_row(
        text, "Limits",
        hk_words("%s %s", words, hk_json_number_at(kernel, "flops") > 0 ? "GFLOP/s" : "an iteration"));
    words = hk_words("%.0f%% with %s registers", 100 * hk_json_number_at(gpu, "occupancy"),
                     figure_at(gpu, "registers"));
    hk_text_row(text, "Occupancy", joined(words, ", limited by ", hk_json_text_at(gpu, "occupancy_limit")));
    if (hk_json_at(gpu, "fma_share"))
        hk_text_row(text, "FMAs", hk_words("%.0f%% of the FLOPs", 100 * hk_json_number_at(gpu, "fma_share")));
}

static void add_core(GString *text, const json_t *kernel)
{
    double recurrence = hk_json_number_at(kernel, "cycles.recurrence");
    hk_text_row(text, "Cycles",
                hk_words("%s on the busiest port, %s on the critical path, %s%s with no overlap",
                         figure_at(kernel, "cycles.ports"), figure_at(kernel, "cycles.critical_path"),
                         recurrence > 0 ? hk_words("%s in a recurrence, ", hk_words_figure(recurrence)) : "",
                         figure_at(kernel, "cycles.serial")));
    const char *ports = "", *name;
    const json_t *cycles;
    json_object_foreach (hk_json_at(kernel, "port_pressure"), name, cycles)
        if (json_number_value(cycles) > 0)
            ports = joined(ports, ", ", hk_words("%s: %s", name, hk_words_figure(json_number_value(cycles))));
    hk_text_row(text, "Ports", ports);
    const char *widths = "";
    HK_JSON_EACH (width, hk_json_at(kernel, "ceiling.in_core")) {
        double bits = hk_json_number_at(width, "vector_bits");
        widths = joined(widths, ", ", hk_words("%s %s", width_words(bits), figure_at(width, "gflops")));
    }
    if (hk_json_number_at(kernel, "flops") > 0)
        hk_text_row(text, "In core",
                    hk_words("at most %s GFLOP/s; a floor, estimated with no overlap, %s", widths,
                             figure_at(kernel, "serial_estimate.gflops")));
}

static const char *reuse_words(const json_t *reuse)
{
    const char *conditions = "", *now = "no cache";
    const json_t *levels = hk_json_at(reuse, "levels");
    HK_JSON_EACH (level, levels) {
        if (hk_json_at(level, "while"))
            conditions = joined(
                conditions, ", ",
                hk_words("%s while %s", hk_json_text_at(level, "name"), hk_json_text_at(level, "while")));
        if (json_is_true(hk_json_at(level, "holds")) && strcmp(now, "no cache") == 0)
            now = hk_json_text_at(level, "name");
    }
    const char *size = hk_words_bytes(hk_json_number_at(reuse, "bytes")),
               *what = hk_json_text_at(reuse, "keeps");
    what = hk_json_at(reuse, "loop_line") ? what : "between calls, the data";
    return *conditions ? hk_words("%s can stay in %s (now %s, in %s)", what, conditions, size, now)
                       : hk_words("%s can stay in %s (%s)", what, now, size);
}

static void add_memory(GString *text, const json_t *kernel)
{
    const char *words = hk_words("%s bytes; %s compulsory", tally(hk_json_at(kernel, "traffic"), true, true),
                                 figure_at(kernel, "compulsory_bytes"));
    if (hk_json_number_at(kernel, "intensity.compulsory") > 0)
        words = hk_words("%s, %s FLOP/byte", words, figure_at(kernel, "intensity.compulsory"));
    hk_text_row(text, "Traffic",
                joined(words, "; at worst ", tally(hk_json_at(kernel, "traffic_worst"), true, true)));
    const char *patterns = "";
    int named = 0;
    HK_JSON_EACH (array, hk_json_at(kernel, "ceiling.limits") ? nullptr : hk_json_at(kernel, "arrays"))
        HK_JSON_EACH (access, hk_json_at(array, "accesses")) {
            const char *pattern = hk_json_text_at(access, "pattern"),
                       *item = hk_words("%s: %s", hk_json_text_at(access, "reference"), pattern);
            if (strcmp(pattern, "unit") != 0 && strcmp(pattern, "broadcast") != 0 &&
                !strstr(patterns, item) && named++ < MOST_ARRAYS_NAMED)
                patterns = joined(patterns, "; ", item);
        }
    hk_text_row(text, "Accesses", named > MOST_ARRAYS_NAMED ? hk_words("%s; and more", patterns) : patterns);
    HK_JSON_EACH (reuse, hk_json_at(kernel, "reuse"))
        hk_text_row(text, reuse_index ? "" : "Reuse", reuse_words(reuse));
}

static const char *warp_words(const json_t *access)
{
    const char *reference = hk_json_text_at(access, "reference"),
               *pattern = hk_json_text_at(access, "pattern");
    if (strcmp(pattern, "scattered") == 0)
        return hk_words("%s is scattered by data", reference);
    if (hk_json_number_at(access, "conflict_ways") > 1)
        return hk_words("%s has %s-way bank conflicts", reference, figure_at(access, "conflict_ways"));
    return strcmp(pattern, "strided") == 0 && hk_json_at(access, "sectors_per_warp")
               ? hk_words("%s is not coalesced: %s sectors a warp", reference,
                          figure_at(access, "sectors_per_warp"))
               : "";
}

static void add_gpu(GString *text, const json_t *gpu)
{
    const char *faults = "";
    int named = 0;
    HK_JSON_EACH (access, hk_json_at(gpu, "accesses"))
        if (*warp_words(access) && !strstr(faults, warp_words(access)) && named++ < MOST_ARRAYS_NAMED)
            faults = joined(faults, "; ", warp_words(access));
    const char *words = *faults || json_array_size(hk_json_at(gpu, "accesses")) == 0
                            ? faults
                            : "every access is coalesced or broadcast";
    double bytes = hk_json_number_at(gpu, "shared_bytes");
    words = joined(words, "; ",
                   isnan(bytes) ? "shared memory sized at launch"
                   : bytes > 0  ? hk_words("%s of shared memory", hk_words_bytes(bytes))
                                : "");
    hk_text_row(
        text, "GPU",
        joined(words, "; ", json_is_true(hk_json_at(gpu, "grid_stride")) ? "a grid-stride loop" : ""));
}

static const char *loop_words(const json_t *loop, bool is_innermost)
{
    const json_t *parallel = hk_json_at(loop, "parallel"), *vectorises = hk_json_at(loop, "vectorises");
    const char *reason = hk_json_text_at(loop, "reason"),
               *vector_reason = hk_json_text_at(loop, "vector_reason");
    const char *words = json_is_true(parallel)
                            ? "parallel"
                            : hk_words("%s: %s", parallel ? "not parallel" : "parallel unproven", reason);
    if (json_is_false(parallel) && !json_is_false(hk_json_at(loop, "parallel_with_clauses"))) {
        const char *clauses = "";
        HK_JSON_EACH (reduction, hk_json_at(loop, "reductions"))
            clauses = joined(clauses, " ",
                             hk_words("reduction(%s:%s)", hk_json_text_at(reduction, "operation"),
                                      hk_json_text_at(reduction, "variable")));
        words = *clauses ? hk_words("parallel only with %s", clauses)
                         : hk_words("parallel only with private copies: %s", reason);
        words = hk_json_at(loop, "parallel_with_clauses")
                    ? words
                    : hk_words("%s, which %s", words, hk_json_text_at(loop, "clauses_reason"));
    }
    if (hk_json_at(loop, "over"))
        words = hk_words("over %s", hk_json_text_at(loop, "over"));
    else if (is_innermost)
        words = joined(words, "; ",
                       json_is_true(vectorises)
                           ? "vectorises"
                           : joined(vectorises ? "does not vectorise" : "may not vectorise", ": ",
                                    strcmp(reason, vector_reason) != 0 ? vector_reason : ""));
    return hk_words("%s, %s",
                    joined(hk_json_text_at(loop, "variable"), " at ",
                           hk_words("line %.0f", hk_json_number_at(loop, "line"))),
                    words);
}

/* A name such as g->nx needs quotes to be pasted into a shell. */
const char *hk_text_setting(const char *name, const json_t *assumed)
{
    const char *setting = hk_words("%s=%.0f", name, assumed ? json_number_value(assumed) : 1);
    return hk_words(strpbrk(name, "<>[]*()") ? "--set '%s'" : "--set %s", setting);
}

void hk_text_kernel(GString *text, const json_t *kernel)
{
    add_answer(text, kernel);
    g_string_append_c(text, '\n');
    hk_text_advice(text, kernel);
    add_work(text, kernel);
    (hk_json_at(kernel, "ceiling.limits") ? add_limits : add_core)(text, kernel);
    add_memory(text, kernel);
    if (hk_json_at(kernel, "gpu"))
        add_gpu(text, hk_json_at(kernel, "gpu"));
    HK_JSON_EACH (loop, hk_json_at(kernel, "loops"))
        hk_text_row(text, loop_index ? "" : "Loops", loop_words(loop, loop_index + 1 == loop_count));
    HK_JSON_EACH (assumption, hk_json_at(kernel, "assumptions"))
        hk_text_row(text, assumption_index ? "" : "Assumes", json_string_value(assumption));
    const char *unset = "";
    HK_JSON_EACH (name, hk_json_at(kernel, "unset"))
        unset = joined(unset, " ",
                       hk_text_setting(json_string_value(name), json_object_get(hk_json_at(kernel, "assumed"),
                                                                                json_string_value(name))));
    if (*unset)
        g_string_append_printf(text, "  %-*s%s\n", MARGIN - 2, "Not set", hk_words_plain(unset));
}
