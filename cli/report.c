/* habakkuk report RESULT.json...: renders saved results together. */
#include "reports/report.h"
#include "cli/cli.h"
#include "result/merge.h"
#include "result/saved.h"
#include "support/error.h"

#include <stdio.h>

static bool check_files(const HkArguments *arguments, char **labels, GError **error)
{
    if (!arguments->inputs)
        return hk_fail(error, "habakkuk", "no result is named; save one with -o FILE.json, and name that");
    if (labels && g_strv_length(labels) != g_strv_length(arguments->inputs))
        return hk_fail(error, "habakkuk",
                       "there are %u labels for %u files; give one --label for each, in order",
                       g_strv_length(labels), g_strv_length(arguments->inputs));
    return hk_arguments_check_outputs(arguments, arguments->inputs, error);
}

static bool parse(HkArguments *arguments, GStrv *labels, char **words, GError **error)
{
    const GOptionArg texts = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        {"label", 0, 0, texts, (void *)labels,
         "What to call each result, in order; by default its file's name", "NAME"},
        {"function", 0, 0, texts, (void *)&arguments->functions, "Only this function, or region", "NAME"},
        {"line", 0, 0, G_OPTION_ARG_INT, &arguments->request.line, "Only what is listed at this line", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &arguments->prints_json, "Print the merged result as JSON",
         nullptr},
        {"output", 'o', 0, texts, (void *)&arguments->outputs,
         "Write .html, .json, .csv or .md, or the roofline as .svg, .png, .pdf or .gp", "FILE"},
        {"dag", 0, 0, texts, (void *)&arguments->graphs,
         "Write the data-flow graphs as .dot, .svg, .png or .pdf", "FILE"},
        {G_OPTION_REMAINING, 0, 0, texts, (void *)&arguments->inputs, nullptr, "report RESULT.json..."},
        {}};
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_set_summary(context, "Puts saved results in one table, on one plot or in one page, to "
                                          "compare kernels, commits, compilers and machines.");
    g_option_context_add_main_entries(context, entries, nullptr);
    g_auto(GStrv) rest = g_strdupv(words + 1);
    g_autoptr(GError) cause = nullptr;
    return g_option_context_parse_strv(context, &rest, &cause)
               ? check_files(arguments, *labels, error)
               : hk_fail(error, "habakkuk", "%s; see habakkuk report --help", cause->message);
}

/* A file that was itself merged gives each of its results; a label then goes before their own. */
static bool add_file(json_t *results, const char *path, const char *label, GError **error)
{
    json_auto_t *whole = hk_result_read_whole(path, error),
                *parts = whole ? hk_results_split(whole) : nullptr;
    HK_JSON_EACH (each, parts) {
        json_t *part = hk_json_add(results, json_incref((json_t *)each));
        if (!hk_json_at(part, "path"))
            hk_json_set_text(part, "path", path);
        if (label)
            hk_json_set_text(part, "label",
                             each_count > 1 ? hk_words("%s %s", label, hk_json_text_at(part, "label"))
                                            : label);
    }
    return whole != nullptr;
}

static json_t *read_all(const HkArguments *arguments, char **labels, GError **error)
{
    json_auto_t *results = json_array();
    for (int i = 0; arguments->inputs[i]; i++)
        if (!add_file(results, arguments->inputs[i], labels ? labels[i] : nullptr, error))
            return nullptr;
    if (json_array_size(results) == 1 && !hk_json_at(json_array_get(results, 0), "label")) {
        json_object_del(json_array_get(results, 0), "path");
        return json_incref(json_array_get(results, 0));
    }
    hk_results_label(results);
    return hk_results_merge(results);
}

static bool is_named(const json_t *entry, const char *wanted)
{
    const char *name = hk_json_text_at(entry, hk_json_at(entry, "function") ? "function" : "name");
    return hk_name_picks(wanted, name, hk_json_text_at(entry, "file")) ||
           g_str_equal(wanted, hk_json_text_at(entry, "region"));
}

static bool is_picked(const json_t *entry, const void *data)
{
    const HkArguments *arguments = data;
    bool has_name = !arguments->functions;
    for (char **wanted = arguments->functions; wanted && *wanted; wanted++)
        has_name |= is_named(entry, *wanted);
    return has_name &&
           (!arguments->request.line || hk_json_number_at(entry, "line") == arguments->request.line);
}

/* Any entry, if `wanted` is nullptr. */
static bool holds(const json_t *result, const char *wanted)
{
    for (const char *const *list = hk_merged_lists; *list; list++)
        HK_JSON_EACH (entry, hk_json_at(result, *list))
            if (!wanted || is_named(entry, wanted))
                return true;
    return false;
}

static bool pick(const HkArguments *arguments, json_t *result, GError **error)
{
    for (char **wanted = arguments->functions; wanted && *wanted; wanted++)
        if (!holds(result, *wanted))
            return hk_fail(error, "habakkuk",
                           "nothing is named %s; leave --function out to list what there is", *wanted);
    hk_result_filter_lists(result, hk_merged_lists, is_picked, arguments);
    return !arguments->request.line || holds(result, nullptr) ||
           hk_fail(error, "habakkuk", "nothing is listed at line %d; leave --line out to list what there is",
                   arguments->request.line);
}

int hk_command_report(char **words)
{
    g_auto(HkArguments) arguments = {};
    g_auto(GStrv) labels = nullptr;
    g_autoptr(GError) error = nullptr;
    json_auto_t *result =
        parse(&arguments, &labels, words, &error) ? read_all(&arguments, labels, &error) : nullptr;
    bool is_done = result && pick(&arguments, result, &error);
    if (!is_done) {
        (void)fprintf(stderr, "%s\n", hk_words_plain(error->message));
    } else if (arguments.prints_json || (!arguments.outputs && !arguments.graphs)) {
        g_autofree char *text = arguments.prints_json ? hk_result_text(result) : hk_report_comparison(result);
        (void)fputs(text, stdout);
    }
    is_done = is_done && hk_write_outputs(&arguments, result);
    hk_words_forget();
    return is_done ? HK_EXIT_DONE : HK_EXIT_BAD_INPUT;
}
