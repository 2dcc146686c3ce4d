/* The terminal report: the kernels themselves if they are few, else a ranked table and the first of them. */
#include "reports/text_kernel.h"

#include <math.h>
#include <string.h>

enum { MOST_KERNELS_IN_FULL = 3, COLUMNS = 7 };

void hk_text_table(GString *text, const GPtrArray *cells)
{
    glong widths[COLUMNS] = {};
    for (guint i = 0; i < cells->len; i++)
        widths[i % COLUMNS] = MAX(widths[i % COLUMNS], g_utf8_strlen(cells->pdata[i], -1));
    for (guint i = 0; i < cells->len; i++) {
        guint column = i % COLUMNS;
        int padding = (int)(widths[column] - g_utf8_strlen(cells->pdata[i], -1));
        bool is_last = column == COLUMNS - 1;
        if (is_last && !*(const char *)cells->pdata[i])
            g_string_truncate(text, text->len - strlen("  "));
        g_string_append_printf(text, "%*s%s%*s%s", column == 0 || is_last ? 0 : padding, "",
                               (const char *)cells->pdata[i], column == 0 ? padding : 0, "",
                               is_last ? "\n" : "  ");
    }
}

void hk_text_cells(GPtrArray *cells, const char *const *row)
{
    for (int i = 0; i < COLUMNS; i++)
        g_ptr_array_add(cells, (char *)row[i]);
}

static void add_kernel_cells(GPtrArray *cells, const json_t *kernel, const char *name)
{
    hk_text_cells(cells,
                  (const char *const[]){
                      name, hk_words_seconds(hk_json_number_at(kernel, "prediction.seconds_per_iteration")),
                      hk_words_figure(hk_json_number_at(kernel, "flops")),
                      hk_words_figure(hk_json_number_at(kernel, "traffic.memory")),
                      hk_rate_words(kernel, "prediction"), hk_rate_words(kernel, "ceiling"),
                      hk_words_plain(hk_json_text_at(kernel, "ceiling.bound"))});
}

static GPtrArray *new_table(const char *first_heading)
{
    GPtrArray *cells = g_ptr_array_new();
    hk_text_cells(cells, (const char *const[]){first_heading, "Iteration", "FLOPs", "Memory B", "Expect",
                                               "Ceiling", "Bound"});
    return cells;
}

static const char *percent_words(const json_t *object, const char *path)
{
    return isnan(hk_json_number_at(object, path))
               ? "-"
               : hk_words("%s%%", hk_words_figure(round(1000 * hk_json_number_at(object, path)) / 10));
}

static void add_ranking(GString *text, const json_t *result, const GPtrArray *kernels)
{
    g_autoptr(GPtrArray) cells = new_table("Kernel");
    bool assumes_sizes = false, guesses = false, has_profile = hk_json_at(result, "unmatched_profile");
    cells->pdata[1] = has_profile ? "Save, of run" : "Iterations x time";
    for (guint i = 0; i < kernels->len; i++) {
        const json_t *kernel = kernels->pdata[i];
        bool assumes =
                 hk_json_number_at(kernel, "iterations") != hk_json_number_at(kernel, "nominal_iterations"),
             is_guessed = json_is_true(hk_json_at(kernel, "guessed"));
        g_autofree char *file = g_path_get_basename(hk_json_text_at(kernel, "file"));
        add_kernel_cells(cells, kernel,
                         hk_words_plain(hk_words("%s, %s:%.0f%s%s", hk_json_text_at(kernel, "function"), file,
                                                 hk_json_number_at(kernel, "line"), assumes ? " *" : "",
                                                 is_guessed ? " ?" : "")));
        gpointer *cost = &cells->pdata[cells->len - COLUMNS + 1];
        *cost =
            (char *)(has_profile ? hk_words("%s of %s", percent_words(kernel, "profile.saving"),
                                            percent_words(kernel, "profile.share"))
                                 : hk_words("%s x %8s",
                                            hk_words_count(hk_json_number_at(kernel, "nominal_iterations")),
                                            (const char *)*cost));
        assumes_sizes |= assumes, guesses |= is_guessed;
    }
    hk_text_table(text, cells);
    if (assumes_sizes)
        g_string_append_printf(
            text,
            "* A size is unknown: ranked as if each such loop ran %d times, with rates for data larger than "
            "the\n  caches. Give sizes with --set NAME=VALUE, or rank by a real run with --profile FILE.\n",
            HK_NOMINAL_TRIPS);
    g_string_append(
        text,
        guesses ? "? With types guessed, as a module is not in reach; name its folder with -I DIR.\n" : "");
    g_string_append(text, has_profile ? "Save: if a kernel that runs as expected reached its ceiling. A "
                                        "function's kernels split its share as the model does.\n"
                                      : "");
    g_string_append(text,
                    "See any kernel in full, with its assumptions, by --function NAME or --line N.\n\n");
    HK_JSON_EACH (function, hk_json_at(result, "unmatched_profile"))
        hk_text_row(text, function_index ? "" : "No kernel",
                    hk_words("%s, %s of the run", hk_json_text_at(function, "function"),
                             percent_words(function, "share")));
}

/* Reasons that differ only in a name or a place count as one. */
static void add_skipped_counts(GString *text, const json_t *result)
{
    g_autoptr(GRegex) particulars = g_regex_new(
        " at (line \\d+|\\S.*:\\d+: .*)|(,? with|, those of| to|,)  \\S+\\(\\)", G_REGEX_RAW, 0, nullptr);
    json_auto_t *counts = json_object();
    size_t numeric = 0;
    HK_JSON_EACH (loop, hk_json_at(result, "skipped")) {
        g_autofree char *reason =
            g_regex_replace_literal(particulars, hk_json_text_at(loop, "reason"), -1, 0, "", 0, nullptr);
        hk_json_set_number(counts, reason, json_number_value(json_object_get(counts, reason)) + 1);
        numeric += json_is_true(hk_json_at(loop, "numeric"));
    }
    size_t skipped = json_array_size(hk_json_at(result, "skipped"));
    hk_text_row(text, "Read",
                hk_words("%s files, with %s kernels", hk_words_count(hk_json_number_at(result, "files")),
                         hk_words_count((double)json_array_size(hk_json_at(result, "kernels")))));
    if (skipped)
        hk_text_row(
            text, "Skipped",
            hk_words("%zu loops, %zu of them with floating-point work; --json lists each", skipped, numeric));
    const char *reason;
    const json_t *count;
    json_object_foreach (counts, reason, count)
        hk_text_row(text, "", hk_words("%5.0f: %s", json_number_value(count), reason));
}

/* A sweep lists each kernel once for each value, in order. */
static void add_sweep(GString *text, const json_t *kernels, const char *name)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(GHashTable) tables =
        g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, (GDestroyNotify)g_ptr_array_unref);
    HK_JSON_EACH (kernel, kernels) {
        GPtrArray *cells = g_hash_table_lookup(tables, hk_json_text_at(kernel, "id"));
        if (!cells) {
            g_hash_table_insert(tables, (char *)hk_json_text_at(kernel, "id"),
                                cells = new_table(hk_words_plain(name)));
            g_ptr_array_add(all, (void *)kernel);
        }
        add_kernel_cells(
            cells, kernel,
            hk_words_count(json_number_value(json_object_get(hk_json_at(kernel, "conditions.set"), name))));
    }
    for (guint i = 0; i < all->len; i++) {
        g_string_append_printf(text, "%s\n", hk_kernel_title(all->pdata[i]));
        hk_text_table(text, g_hash_table_lookup(tables, hk_json_text_at(all->pdata[i], "id")));
        HK_JSON_EACH (assumption, hk_json_at(all->pdata[i], "assumptions"))
            hk_text_row(text, assumption_index ? "" : "Assumes", json_string_value(assumption));
        g_string_append_c(text, '\n');
    }
}

/* A helper with no loop is no news; nor is a point-wise kernel, whose total is its one iteration. */
static bool has_loop(const json_t *result, const json_t *function)
{
    HK_JSON_EACH (kernel, hk_json_at(result, "kernels"))
        if (json_equal(hk_json_at(kernel, "function"), hk_json_at(function, "name")) &&
            json_array_size(hk_json_at(kernel, "loops")) > 0)
            return true;
    return false;
}

static void add_totals(GString *text, const json_t *result)
{
    int shown = 0;
    HK_JSON_EACH (function, hk_json_at(result, "functions")) {
        double flops = hk_json_number_at(function, "flops"),
               written = hk_json_number_at(function, "written_flops");
        if (!(written > 0) || hk_json_at(function, "conditions") || shown == MOST_KERNELS_IN_FULL ||
            !has_loop(result, function))
            continue;
        const char *words =
            hk_words("%s(): %s FLOPs a call", hk_json_text_at(function, "name"), hk_words_count(flops));
        words = flops == written ? words : hk_words("%s, %s as written", words, hk_words_count(written));
        HK_JSON_EACH (assumption, hk_json_at(function, "assumptions"))
            words = assumption_index < 2    ? hk_words("%s; %s", words, json_string_value(assumption))
                    : assumption_index == 2 ? hk_words("%s; and more", words)
                                            : words;
        hk_text_row(text, shown++ ? "" : "Totals", words);
    }
}

void hk_text_machine(GString *text, const json_t *result)
{
    const json_t *machine = hk_json_at(result, "machine"), *note = hk_json_at(machine, "note");
    hk_text_row(text, "Machine",
                hk_words("%s: %s", hk_json_text_at(machine, "name"),
                         note ? json_string_value(note) : hk_json_text_at(machine, "description")));
}

char *hk_report_text(const json_t *result)
{
    GString *text = g_string_new(nullptr);

    g_autoptr(GPtrArray) kernels = hk_rank_kernels(result);
    bool is_tree = hk_json_at(result, "files"),
         has_details = kernels->len > 0 && hk_json_at(kernels->pdata[0], "ops");
    bool is_ranked = kernels->len > MOST_KERNELS_IN_FULL ||
                     (kernels->len > 0 && (!has_details || hk_json_at(result, "unmatched_profile")));
    if (hk_swept_name(result))
        add_sweep(text, hk_json_at(result, "kernels"), hk_swept_name(result));
    else if (is_ranked)
        add_ranking(text, result, kernels);
    for (guint i = 0; has_details && !hk_swept_name(result) && i < (is_ranked ? 1 : kernels->len); i++) {
        hk_text_kernel(text, kernels->pdata[i]);
        g_string_append_c(text, '\n');
    }
    if (kernels->len == 0)
        g_string_append(text, "No kernel was found.\n");
    if (!is_ranked && !hk_is_bench(result))
        add_totals(text, result);
    if (is_tree)
        add_skipped_counts(text, result);
    HK_JSON_EACH (loop, is_tree ? nullptr : hk_json_at(result, "skipped"))
        hk_text_row(text, loop_index ? "" : "Skipped",
                    hk_words("%s: %s", hk_kernel_title(loop), hk_json_text_at(loop, "reason")));
    hk_text_directives(text, result);
    hk_text_machine(text, result);
    hk_words_forget();
    return g_string_free(text, FALSE);
}
