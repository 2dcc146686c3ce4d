#include "bench/likwid.h"

#include "bench/child.h"
#include "support/error.h"

#include <math.h>
#include <string.h>

static const double run_seconds = 0.25;

typedef struct {
    const char *program, *listing;
    const json_t *raw;
    int threads;
} Runs;

/* The kernel of a family for the widest instructions that the CPU has, or nullptr. */
static char *widest_of(const Runs *runs, const char *family)
{
    static const char *const endings[][2] = {
        {"avx512", "_avx512_fma"}, {"avx512", "_avx512"}, {"avx2", "_avx_fma"}, {"avx2", "_avx"},
        {"avx", "_avx"},           {"sse2", "_sse"},      {"neon", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *line = g_strconcat("\n", family, endings[i][1], " ", nullptr);
        if (strcmp(endings[i][0], hk_json_text_at(runs->raw, "instruction_set")) == 0 &&
            strstr(runs->listing, line))
            return g_strconcat(family, endings[i][1], nullptr);
    }
    return nullptr;
}

/* NAN if it does not run. `bytes_per_second` is a guess, which sets how long it runs for. */
static double run_kernel(const Runs *runs, const char *kernel, double bytes, double bytes_per_second,
                         const char *heading)
{
    g_autofree char *group = g_strdup_printf("N:%.0fB:%d", bytes * runs->threads, runs->threads);
    g_autofree char *iterations =
        g_strdup_printf("%.0f", MAX(run_seconds * bytes_per_second / bytes / runs->threads, 4));
    g_autofree char *output =
        hk_child_output((const char *[]){runs->program, "-t", kernel, "-W", group, "-i", iterations, nullptr},
                        false, nullptr);
    const char *figure = output ? strstr(output, heading) : nullptr;
    return figure ? g_ascii_strtod(figure + strlen(heading), nullptr) / 1e3 : NAN;
}

static void add_best(json_t *rows, const Runs *runs, const char *what, const char *families,
                     const json_t *sample)
{
    g_auto(GStrv) each = g_strsplit(families, " ", -1);
    bool is_peak = g_str_has_prefix(what, "fp");
    json_t *best = nullptr;
    for (char **family = each; *family; family++) {
        g_autofree char *kernel = widest_of(runs, *family);
        double figure = kernel ? run_kernel(runs, kernel, hk_json_number_at(sample, "size_bytes"),
                                            hk_json_number_at(sample, "rate") * (is_peak ? 1 : 8),
                                            is_peak ? "MFlops/s:" : "MByte/s:")
                               : NAN;
        if (!(figure > (best ? hk_json_number_at(best, "figure") : 0)))
            continue;
        json_decref(best);
        best = json_pack("{ss si ss sf}", "what", what, "threads", runs->threads, "kernel", kernel, "figure",
                         figure);
    }
    if (best)
        hk_json_add(rows, best);
}

json_t *hk_likwid_figures(const json_t *raw, GError **error)
{
    g_autofree char *program = hk_child_find("likwid-bench");
    if (!program) {
        hk_fail(error, "habakkuk",
                "--likwid needs likwid-bench; install the package likwid, or leave the option out");
        return nullptr;
    }
    g_autofree char *listing = hk_child_output((const char *[]){program, "-a", nullptr}, false, error);
    g_autofree char *lines = g_strconcat("\n", listing, nullptr);
    json_t *rows = listing ? json_array() : nullptr;
    int caches = (int)json_array_size(hk_json_at(raw, "caches")), last_threads = 0, last_level = 0;
    HK_JSON_EACH (sample, rows ? hk_json_at(raw, "samples") : nullptr) {
        if (strcmp(hk_json_text_at(sample, "name"), "triad") != 0)
            continue;
        Runs runs = {program, lines, raw, (int)hk_json_number_at(sample, "threads")};
        int level = (int)hk_json_number_at(sample, "level");
        if ((runs.threads > 1 && runs.threads < hk_json_number_at(raw, "cores")) ||
            (runs.threads == last_threads && level == last_level))
            continue;
        last_threads = runs.threads, last_level = level;
        g_autofree char *name = level == caches ? g_strdup("memory") : g_strdup_printf("L%d", level + 1);
        for (int single = 0; level == 0 && single < 2; single++)
            add_best(rows, &runs, single ? "fp32" : "fp64", single ? "peakflops_sp" : "peakflops", sample);
        add_best(rows, &runs, name,
                 level == caches ? "load update daxpy stream_mem copy_mem" : "load update daxpy stream copy",
                 sample);
    }
    return rows;
}
