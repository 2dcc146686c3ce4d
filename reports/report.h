/* Renders a result. Nothing here computes a figure. */
#pragma once

#include "result/result.h"

/* text.c: the report for a terminal. Free it with g_free. */
char *hk_report_text(const json_t *result);

/* machine.c: the same for a measured machine file, with the rows of hk_likwid_figures unless those are
 * nullptr.
 */
char *hk_report_machine(const json_t *machine, const json_t *likwid);

/* text_gpu.c: the same for a result with "launches", and for a GPU's measured machine file. */
char *hk_report_launches(const json_t *result);
char *hk_report_gpu(const json_t *machine);
/* The name of a launch's function, cut short if it is long. */
const char *hk_launch_title(const json_t *launch);

/* text_regions.c: the same for a result of `habakkuk run`, with its regions and then its launches. */
char *hk_report_run(const json_t *result);
const char *hk_region_title(const json_t *region);

/* text_bench.c: the same for a result of `habakkuk bench`, whose "functions" are timed. */
char *hk_report_bench(const json_t *result);
bool hk_is_bench(const json_t *result);
/* A timed function's name, with its compiler if the result compares several. */
const char *hk_timed_title(const json_t *result, const json_t *function);

/* text_comparison.c: the same for any saved result, or for several that were merged. */
char *hk_report_comparison(const json_t *result);

/* text_schedule.c: the same for what `habakkuk generate` makes of an algorithm. */
char *hk_report_schedule(const json_t *schedule);

/* output.c. The format follows from the extension, and a file is replaced whole or not at all. */
bool hk_report_check_path(const char *path, bool is_graph, GError **error);
bool hk_report_check_writable(const char *path, GError **error);
bool hk_report_save(const char *path, const char *data, size_t size_bytes, GError **error);
bool hk_report_write(const json_t *result, const char *path, bool is_graph, GError **error);

/* The formats. `format` is an extension without its dot; `path` is only for messages. */
GBytes *hk_report_table(const json_t *result, const char *format, const char *path, GError **error);
GBytes *hk_report_page(const json_t *result, const char *format, const char *path, GError **error);
GBytes *hk_report_plot(const json_t *result, const char *format, const char *path, GError **error);
GBytes *hk_report_graph(const json_t *result, const char *format, const char *path, GError **error);

/* patch.c: the result's "directives" as a patch to the files as they are now. */
GBytes *hk_report_patch(const json_t *result, const char *format, const char *path, GError **error);
bool hk_is_patch(const char *path);
/* What a directive's "checksum" is of a file's text, and the folder that the patch applies in. To be freed.
 */
char *hk_patch_checksum(const char *text);
char *hk_patch_folder(const json_t *result);

/* words.c: figures and users' text as people read them. What these return lives until hk_words_forget. */
/* To three significant digits, in any locale; "unknown" for NAN. */
const char *hk_words_figure(double figure);
/* A count in full, with its thousands marked. */
const char *hk_words_count(double count);
const char *hk_words_seconds(double seconds);
const char *hk_words_bytes(double bytes);
const char *hk_words_percent(double share);
/* The figure at a path in the words of one of those; "-" if it is not known. */
const char *hk_words_at(const json_t *object, const char *path, const char *(*words)(double));
const char *hk_words_shortened(const char *text, int most);
/* With control characters as spaces. */
const char *hk_words_plain(const char *text);
/* The same, and with no character that Markdown would act on. */
const char *hk_words_markdown(const char *text);
const char *hk_words(const char *format, ...) G_GNUC_PRINTF(1, 2);
void hk_words_forget();

/* ranking.c */
/* The kernels, first by the time that a profile says could be saved, then by the time that they take in a
 * call, at their nominal iterations. */
GPtrArray *hk_rank_kernels(const json_t *result);
/* Whether it has regions or launches, which then stand for its kernels in tables and plots. */
bool hk_is_run(const json_t *result);
/* The name of the size that a result sweeps, or nullptr. */
const char *hk_swept_name(const json_t *result);
/* A kernel as "function, file:line". */
const char *hk_kernel_title(const json_t *kernel);
/* A ceiling or a prediction in GFLOP/s, or in GB/s if the kernel has no FLOPs. */
const char *hk_rate_words(const json_t *kernel, const char *rate_key);
