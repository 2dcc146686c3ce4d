/* One row a kernel, a timed function, a region or a shape of launch, as CSV for programs and as Markdown for
 * people. */
#include "reports/report.h"
#include "result/merge.h"

#include <string.h>

static const char *const kernel_columns[] = {"file",
                                             "function",
                                             "line",
                                             "iterations",
                                             "flops",
                                             "loads",
                                             "stores",
                                             "traffic.L1",
                                             "traffic.L2",
                                             "traffic.L3",
                                             "traffic.memory",
                                             "cycles.ports",
                                             "ceiling.gflops",
                                             "ceiling.bound",
                                             "prediction.gflops",
                                             "prediction.seconds_per_iteration",
                                             "conditions.set",
                                             "assumptions",
                                             nullptr};
static const char *const launch_columns[] = {"function",
                                             "count",
                                             "grid",
                                             "block",
                                             "registers",
                                             "shared_bytes",
                                             "occupancy",
                                             "seconds.mean",
                                             "seconds.total",
                                             "source.flops",
                                             "source.bytes.memory",
                                             "counted.flops.fp64",
                                             "counted.flops.fp32",
                                             "counted.bytes.L1",
                                             "counted.bytes.L2",
                                             "counted.bytes.memory",
                                             "measured.gflops",
                                             "measured.gbps",
                                             "ceiling.seconds",
                                             "ceiling.bound",
                                             "ceiling.from",
                                             nullptr};

static const char *const function_columns[] = {"file",
                                               "name",
                                               "line",
                                               "conditions.set",
                                               "conditions.threads",
                                               "conditions.ranks",
                                               "conditions.compiler",
                                               "conditions.cflags",
                                               "iterations",
                                               "flops",
                                               "bytes.L1",
                                               "bytes.L2",
                                               "bytes.L3",
                                               "bytes.memory",
                                               "seconds.best",
                                               "seconds.median",
                                               "seconds.spread",
                                               "measured.gflops",
                                               "measured.gbps",
                                               "measured.gbps_level",
                                               "measured.intensity",
                                               "measured.share_of_ceiling",
                                               "measured.flops_per_joule",
                                               "prediction.seconds",
                                               "prediction.gflops",
                                               "ceiling.seconds",
                                               "ceiling.gflops",
                                               "ceiling.bound",
                                               "warnings",
                                               "reason",
                                               nullptr};
static const char *const region_columns[] = {"name",
                                             "parent",
                                             "calls",
                                             "iterations",
                                             "threads",
                                             "ranks",
                                             "imbalance.threads",
                                             "imbalance.ranks",
                                             "seconds.mean",
                                             "seconds.total",
                                             "source.flops",
                                             "source.has_branches",
                                             "source.unseen",
                                             "source.bytes.L1",
                                             "source.bytes.L2",
                                             "source.bytes.L3",
                                             "source.bytes.memory",
                                             "counted.from",
                                             "counted.flops.fp64",
                                             "counted.flops.fp32",
                                             "counted.flops.all",
                                             "counted.bytes.memory",
                                             "measured.gflops",
                                             "measured.gbps",
                                             "measured.gbps_level",
                                             "measured.intensity",
                                             "measured.share_of_ceiling",
                                             "ceiling.seconds",
                                             "ceiling.gflops",
                                             "ceiling.bound",
                                             "source.assumptions",
                                             "reason",
                                             nullptr};

/* Lists and tables within a cell are joined by semicolons. */
static const char *cell_text(const json_t *value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    const char *text = "", *key;
    const json_t *member;
    if (json_is_number(value))
        return hk_words("%s", g_ascii_formatd(number, sizeof number, "%.15g", json_number_value(value)));
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    HK_JSON_EACH (item, value)
        text = hk_words("%s%s%s", text, *text ? "; " : "", cell_text(item));
    json_object_foreach ((json_t *)value, key, member)
        text = hk_words("%s%s%s=%s", text, *text ? "; " : "", key, cell_text(member));
    return json_is_string(value) ? hk_words_plain(json_string_value(value)) : text;
}

/* A spreadsheet would take text that starts like a formula for one. */
static void append_csv(GString *text, const char *cell)
{
    g_autoptr(GString) own = g_string_new(cell);
    g_string_replace(own, "\"", "\"\"", 0);
    bool is_formula = strspn(cell + strspn(cell, " "), "=+-@") > 0;
    const char *quote = strpbrk(cell, "\",;") ? "\"" : "";
    g_string_append_printf(text, "%s%s%s%s", quote, is_formula ? "'" : "", own->str, quote);
}

static void append_markdown(GString *text, const char *cell)
{
    g_string_append(text, hk_words_markdown(cell));
}

/* Beside a GPU, whatever has no grid ran on the host. */
static const json_t *machine_name(const json_t *result, const json_t *row)
{
    return hk_json_at(result,
                      hk_json_at(result, "host") && !hk_json_at(row, "grid") ? "host.name" : "machine.name");
}

/* `row` is nullptr for the heading. */
static void append_row(GString *text, const char *const *columns, const json_t *result, const json_t *row,
                       bool is_csv)
{
    for (size_t i = 0; columns[i]; i++) {
        const json_t *value =
            strcmp(columns[i], "machine") == 0 ? machine_name(result, row) : hk_json_at(row, columns[i]);
        g_string_append(text, is_csv ? (i ? "," : "") : i ? " | " : "| ");
        (is_csv ? append_csv : append_markdown)(text, row ? cell_text(value) : columns[i]);
    }
    g_string_append(text, is_csv ? "\r\n" : " |\n");
}

static void add_columns(GPtrArray *columns, const char *const *names)
{
    for (; *names; names++)
        if (!g_ptr_array_find_with_equal_func(columns, *names, g_str_equal, nullptr))
            g_ptr_array_add(columns, (char *)*names);
}

/* Those of a result's lists that give rows. */
static bool is_listed(const json_t *result, const char *list)
{
    if (strcmp(list, "regions") == 0 || strcmp(list, "launches") == 0)
        return json_array_size(hk_json_at(result, list)) > 0;
    return !hk_is_run(result) && hk_is_bench(result) == (strcmp(list, "functions") == 0);
}

static const struct {
    const char *list;
    const char *const *columns;
} kinds[] = {{"regions", region_columns},
             {"launches", launch_columns},
             {"functions", function_columns},
             {"kernels", kernel_columns}};

/* The columns of each kind of row that there is, ending in nullptr. */
static GPtrArray *columns_for(const json_t *results, bool is_merged)
{
    GPtrArray *columns = g_ptr_array_new();
    if (is_merged)
        add_columns(columns, (const char *const[]){"result", "machine", nullptr});
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        HK_JSON_EACH (result, results)
            if (is_listed(result, kinds[i].list))
                add_columns(columns, kinds[i].columns);
    g_ptr_array_add(columns, nullptr);
    return columns;
}

GBytes *hk_report_table(const json_t *result, const char *format, const char *path, GError **error)
{
    (void)path, (void)error;
    bool is_csv = strcmp(format, "csv") == 0;
    json_auto_t *results = hk_results_split(result);
    g_autoptr(GPtrArray) names = columns_for(results, hk_is_merged(result));
    const char *const *columns = (const char *const *)names->pdata;
    GString *text = g_string_new(nullptr);
    append_row(text, columns, result, nullptr, is_csv);
    for (size_t i = 0; !is_csv && columns[i]; i++)
        g_string_append(text, columns[i + 1] ? "|---" : "|---|\n");
    HK_JSON_EACH (part, results)
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
            HK_JSON_EACH (row, is_listed(part, kinds[i].list) ? hk_json_at(part, kinds[i].list) : nullptr)
                append_row(text, columns, part, row, is_csv);
    return g_string_free_to_bytes(text);
}
