/* A machine file for a terminal: its roofs, what lies under them, and what some operations cost. */
#include "reports/report.h"
#include "reports/text_kernel.h"

#include <math.h>
#include <string.h>

typedef struct {
    GString *text;
    const char *all; /* the key for every core; nullptr if there is one */
    const json_t *likwid;
} Page;

static const char *figure_for(const json_t *table, const char *threads)
{
    return json_object_get(table, threads)
               ? hk_words_figure(json_number_value(json_object_get(table, threads)))
               : "";
}

static void add_line(const Page *page, const char *label, const char *one, const char *all, const char *note)
{
    const char *line =
        hk_words("  %-36s%9s%10s   %s", hk_words_plain(label), one, page->all ? all : "", note);
    g_string_append_printf(page->text, "%s\n", g_strchomp((char *)line));
}

static void add_figures(const Page *page, const char *label, const json_t *table, const char *note)
{
    if (table)
        add_line(page, label, figure_for(table, "1"), page->all ? figure_for(table, page->all) : "", note);
}

static void add_likwid(const Page *page, const char *what, const json_t *own)
{
    const char *figures[2] = {"", ""}, *note = "";
    HK_JSON_EACH (row, page->likwid) {
        double threads = hk_json_number_at(row, "threads"), figure = hk_json_number_at(row, "figure");
        if (strcmp(hk_json_text_at(row, "what"), what) != 0)
            continue;
        figures[threads > 1] = hk_words_figure(figure);
        note =
            hk_words("%s%s%s, ours %.0f%%", note, *note ? "; " : "", hk_json_text_at(row, "kernel"),
                     100 * json_number_value(json_object_get(own, threads > 1 ? page->all : "1")) / figure);
    }
    if (*note)
        add_line(page, "  likwid-bench's best", figures[0], figures[1], note);
}

static void add_peaks(const Page *page, const json_t *machine, const char *type)
{
    const json_t *peak = json_object_get(hk_json_at(machine, "peak_gflops"), type), *kernels;
    add_figures(page, hk_words("%s peak", type), peak, "");
    const char *bits;
    json_object_foreach (json_object_get(hk_json_at(machine, "details.gflops"), type), bits, kernels) {
        const char *plain = figure_for(hk_json_at(kernels, "no_fma"), "1"),
                   *width = strcmp(bits, "0") == 0 ? "scalar" : hk_words("%s-bit", bits);
        if (hk_json_at(kernels, "fma"))
            add_figures(page, hk_words("  %s FMA", width), hk_json_at(kernels, "fma"),
                        hk_words("on one core, %s without FMA, %s with adds beside it", plain,
                                 figure_for(hk_json_at(kernels, "fma_add"), "1")));
        else
            add_figures(page, hk_words("  %s", width), hk_json_at(kernels, "no_fma"), "");
    }
    add_likwid(page, type, peak);
}

static void add_level(const Page *page, const json_t *machine, const json_t *level)
{
    static const char *const shown[] = {"load", "store", "copy", "triad", "streaming_triad"};
    const char *name = hk_json_text_at(level, "name"), *note = "";
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        const char *figure =
            figure_for(hk_json_at(json_object_get(hk_json_at(machine, "details.gbps"), name), shown[i]), "1");
        note = *figure ? hk_words("%s%s%s %s", note, *note ? ", " : "",
                                  g_strdelimit((char *)hk_words("%s", shown[i]), "_", ' '), figure)
                       : note;
    }
    const char *label =
        hk_json_at(level, "size_bytes")
            ? hk_words("%s, %s%s", name, hk_words_bytes(hk_json_number_at(level, "size_bytes")),
                       hk_json_at(level, "victim") ? ", a victim cache" : "")
            : name;
    add_figures(page, label, hk_json_at(level, "gbps"), note);
    add_likwid(page, name, hk_json_at(level, "gbps"));
}

static void add_notes(GString *text, const json_t *machine)
{
    const char *adding = "";
    bool has_victim = false;
    HK_JSON_EACH (level, hk_json_at(machine, "memory")) {
        adding = json_is_true(hk_json_at(level, "overlaps"))
                     ? adding
                     : hk_words("%s%s%s", adding, *adding ? ", " : "", hk_json_text_at(level, "name"));
        has_victim |= hk_json_at(level, "victim") != nullptr;
    }
    hk_text_row(
        text, "Bytes",
        hk_words("write-allocate is counted: a plain store moves 16 bytes beyond L1, and a streaming one 8%s",
                 has_victim ? "; a victim cache also takes back each line that it gave" : ""));
    hk_text_row(text, "Overlap",
                hk_words("%s; that predicts one core's streams to %s%% on average",
                         *adding ? hk_words("transfers add up at %s", adding) : "all transfers overlap",
                         hk_words_figure(100 * hk_json_number_at(machine, "details.fit_error"))));
}

char *hk_report_machine(const json_t *machine, const json_t *likwid)
{
    double cores = hk_json_number_at(machine, "cores");
    Page page = {g_string_new(nullptr), cores > 1 ? hk_words("%.0f", cores) : nullptr, likwid};
    g_string_append_printf(page.text, "%s, at %s GHz\n\n",
                           hk_words_plain(hk_json_text_at(machine, "description")),
                           hk_words_figure(hk_json_number_at(machine, "clock_ghz")));
    add_line(&page, "GFLOP/s", "1 core", hk_words("%.0f cores", cores), "");
    add_peaks(&page, machine, "fp64");
    add_peaks(&page, machine, "fp32");
    add_figures(&page, "LINPACK, by OpenBLAS", hk_json_at(machine, "details.linpack_gflops"), "");
    g_string_append_c(page.text, '\n');
    add_line(&page, "GB/s", "", "", "");
    HK_JSON_EACH (level, hk_json_at(machine, "memory"))
        add_level(&page, machine, level);
    add_figures(&page, "STREAM triad", hk_json_at(machine, "details.stream_triad_gbps"),
                "as STREAM counts it, without write-allocate");
    g_string_append_c(page.text, '\n');
    add_notes(page.text, machine);
    hk_words_forget();
    return g_string_free(page.text, FALSE);
}
