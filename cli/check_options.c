/* The command line of a check, and what it takes over from the budgets and the baseline. */
#include "cli/check.h"
#include "result/budgets.h"
#include "result/compare.h"
#include "result/saved.h"
#include "roofline/describe.h"
#include "support/error.h"

#include <math.h>
#include <string.h>

constexpr double DEFAULT_TOLERANCE = 0.02;

static bool read_tolerance(HkCheck *check, const char *text, GError **error)
{
    char *end;
    check->tolerance = text ? g_ascii_strtod(text, &end) / 100 : NAN;
    return !text ||
           (end != text && (!*end || strcmp(end, "%") == 0) && check->tolerance >= 0 &&
            isfinite(check->tolerance)) ||
           hk_fail(error, "habakkuk", "cannot read --tolerance %s; give a percentage, such as 5 or 2.5%%",
                   text);
}

/* Of an option that is given twice the last counts, so `defaults` go first. */
static bool parse(HkCheck *check, char **words, const GPtrArray *defaults, GError **error)
{
    g_autofree char *tolerance = nullptr, *format = nullptr;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"baseline", 0, 0, text, (void *)&check->baseline_path, "Compare with a saved result", "FILE"},
        {"update", 0, 0, G_OPTION_ARG_NONE, &check->updates, "Write the baseline from the source as it is",
         nullptr},
        {"against", 0, 0, text, (void *)&check->against, "Compare with a git revision", "REV"},
        {"measure", 0, 0, G_OPTION_ARG_NONE, &check->measures, "Also build both revisions, and time them",
         nullptr},
        {"tolerance", 0, 0, text, (void *)&tolerance, "How much a function's cost may grow (2)", "PERCENT"},
        {"budgets", 0, 0, text, (void *)&check->budgets_path, "Sizes, tolerances and limits by function",
         "FILE"},
        {"format", 0, 0, text, (void *)&format, "Print text, markdown, junit, json or github annotations",
         "NAME"},
        {"trend", 0, 0, G_OPTION_ARG_NONE, &check->draws_trend, "Plot a series of saved results into -o",
         nullptr},
        {0}};
    const HkOwnOptions own = {"check FILE|DIR... --baseline FILE | --against REV",
                              "Fails when the modelled cost of a function has grown, and says why. The "
                              "status is 0 for a pass, 1 for a\n"
                              "regression, 2 for bad input and 3 if it cannot decide. Here -o writes .txt, "
                              ".md, .xml (JUnit) or .json.",
                              entries};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, words[0]);
    for (guint i = 0; i < defaults->len; i++)
        g_strv_builder_add(builder, defaults->pdata[i]);
    g_strv_builder_addv(builder, (const char **)words + 2);
    g_auto(GStrv) all = g_strv_builder_end(builder);
    hk_arguments_clear(&check->arguments);
    g_clear_pointer(&check->baseline_path, g_free);
    g_clear_pointer(&check->against, g_free);
    g_clear_pointer(&check->budgets_path, g_free);
    return hk_arguments_parse(&check->arguments, all, &own, error) &&
           read_tolerance(check, tolerance, error) &&
           (check->format = hk_findings_format(check->arguments.prints_json ? "json"
                                               : format                     ? format
                                                                            : "text",
                                               error)) != nullptr;
}

static bool is_result(const char *path)
{
    return strrchr(path, '.') && g_ascii_strcasecmp(strrchr(path, '.'), ".json") == 0 &&
           !g_file_test(path, G_FILE_TEST_IS_DIR);
}

static const char *misuse(const HkCheck *check)
{
    const HkArguments *arguments = &check->arguments;
    bool has_result = arguments->inputs && is_result(arguments->inputs[0]);
    if (!arguments->inputs && !arguments->build_folder)
        return "no source is named; try habakkuk check src --against HEAD";
    if (arguments->request.line || arguments->request.swept || arguments->profile || arguments->graphs)
        return "a check takes no sweep, --line, --profile or --dag; leave it out";
    if (check->draws_trend)
        return has_result && arguments->outputs && !check->baseline_path && !check->against &&
                       !check->budgets_path && !check->updates
                   ? nullptr
                   : "--trend takes saved results and -o alone; try habakkuk check --trend a.json b.json -o "
                     "trend.svg";
    if (check->baseline_path && check->against)
        return "--baseline and --against are both given; keep one";
    if (check->measures && (check->baseline_path || has_result || arguments->request.run.ranks > 1))
        return "--measure runs both sides' source now, one copy at a time; give it --against REV or "
               "--budgets FILE, and no saved result or --ranks";
    if (check->updates && !check->baseline_path)
        return "--update has no file to write; name it with --baseline";
    if (!check->baseline_path && !check->against && !check->budgets_path)
        return "there is nothing to check against; give --baseline FILE, --against REV or --budgets FILE";
    return has_result && (arguments->inputs[1] || check->against || check->updates)
               ? "a saved result is checked by itself, against --baseline or --budgets; otherwise name the "
                 "source"
               : nullptr;
}

static bool check_outputs(const HkCheck *check, GError **error)
{
    const HkArguments *arguments = &check->arguments;
    for (char **path = arguments->outputs; path && *path; path++) {
        bool is_read =
            hk_is_same_file(*path, check->baseline_path) || g_strcmp0(*path, check->baseline_path) == 0 ||
            hk_is_same_file(*path, check->budgets_path) || hk_is_same_file(*path, arguments->machine);
        for (char **input = arguments->inputs; input && *input; input++)
            is_read |= hk_is_same_file(*path, *input);
        if (is_read)
            return hk_fail(error, *path, "the check reads this file; write to another name");
        if (!(check->draws_trend || hk_findings_format_of(*path, error)) ||
            !hk_report_check_writable(*path, error))
            return false;
    }
    return !check->updates || hk_report_check_writable(check->baseline_path, error);
}

static bool read_files(HkCheck *check, GError **error)
{
    const char *baseline = check->baseline_path,
               *input = check->arguments.inputs ? check->arguments.inputs[0] : "";
    bool has_baseline = baseline && g_file_test(baseline, G_FILE_TEST_EXISTS);
    if (baseline && !has_baseline && !check->updates)
        return hk_fail(error, baseline, "there is no such baseline; make it by adding --update");
    if (has_baseline && !(check->baseline = hk_result_read(baseline, error)))
        return false;
    HK_JSON_EACH (kernel, hk_json_at(check->baseline, "kernels"))
        check->has_compiled_baseline |= hk_json_at(kernel, "compiled") != nullptr;
    if (has_baseline) /* as text it takes less room, and what has not changed is quick to find */
        hk_result_pack(check->baseline, true);
    return (!check->budgets_path ||
            (check->budgets = hk_budgets_read(check->budgets_path, error)) != nullptr) &&
           (!is_result(input) || (check->saved = hk_result_read(input, error)) != nullptr);
}

static void add_pairs(GPtrArray *words, const char *option, const json_t *pairs)
{
    const char *name;
    const json_t *value;
    json_object_foreach ((json_t *)pairs, name, value)
        g_ptr_array_add(words, g_strdup_printf("%s=%s=%.17g", option, name, json_number_value(value)));
}

/* The sizes that every kernel has; the others came from budgets. */
static json_t *common_sizes(const json_t *kernels)
{
    json_t *common = json_copy(hk_json_at(json_array_get(kernels, 0), "conditions.set")), *value;
    const char *name;
    void *next;
    HK_JSON_EACH (kernel, kernels)
        json_object_foreach_safe (common, next, name, value)
            if (!json_equal(value, json_object_get(hk_json_at(kernel, "conditions.set"), name)))
                json_object_del(common, name);
    return common;
}

static void add_conditions(GPtrArray *words, const HkCheck *check)
{
    const json_t *kernels = hk_json_at(check->baseline, "kernels"),
                 *conditions = hk_json_at(json_array_get(kernels, 0), "conditions");
    json_auto_t *common = common_sizes(kernels);
    add_pairs(words, "--set", common);
    if (check->arguments.request.options.taken.count == 0)
        add_pairs(words, "--taken", hk_json_at(conditions, "taken"));
    for (const char *const *key = (const char *const[]){"threads", "ranks", "unroll", nullptr}; *key; key++)
        if (hk_json_at(conditions, *key))
            g_ptr_array_add(words, g_strdup_printf("--%s=%.0f", *key, hk_json_number_at(conditions, *key)));
    const char *cflags = hk_json_text_at(conditions, "cflags");
    if (*cflags && strcmp(cflags, "-O3") != 0 && strcmp(check->arguments.cflags, "-O3") == 0)
        g_ptr_array_add(words, g_strconcat("--cflags=", cflags, nullptr));
    if (check->has_compiled_baseline)
        g_ptr_array_add(words, g_strdup("--compiled"));
    if (json_is_false(hk_json_at(conditions, "fma")))
        g_ptr_array_add(words, g_strdup("--no-fma"));
    if (json_is_true(hk_json_at(conditions, "cold")))
        g_ptr_array_add(words, g_strdup("--cold"));
    if (json_is_true(hk_json_at(conditions, "streaming_stores")))
        g_ptr_array_add(words, g_strdup("--streaming-stores"));
    if (json_is_true(hk_json_at(conditions, "assume_no_alias")))
        g_ptr_array_add(words, g_strdup("--assume-no-alias"));
}

/* A size that only some of the baseline's kernels have, unless the command line or the budgets give it. */
static void add_own_sizes(HkCheck *check, const json_t *given)
{
    const json_t *kernels = hk_json_at(check->baseline, "kernels"), *value;
    const char *name;
    json_auto_t *common = common_sizes(kernels);
    HK_JSON_EACH (kernel, kernels) {
        json_auto_t *own = json_object();
        json_object_foreach (hk_json_at(kernel, "conditions.set"), name, value)
            if (!json_object_get(common, name) && !json_object_get(given, name))
                json_object_set(own, name, (json_t *)value);
        g_autofree char *file = g_path_get_basename(hk_json_text_at(kernel, "file"));
        if (json_object_size(own) > 0)
            hk_json_add(check->sizes, json_pack("{ss ss sO}", "function", hk_json_text_at(kernel, "function"),
                                                "file", file, "set", own));
    }
    json_array_extend(check->sizes, hk_json_at(check->budgets, "kernels"));
}

static bool is_baselines(const HkCheck *check, const HkMachine *machine)
{
    json_auto_t *entry = machine ? hk_describe_machine(&(HkRun){machine, .threads = 1, .ranks = 1}) : nullptr;
    return entry && hk_is_same_machine(entry, hk_json_at(check->baseline, "machine"));
}

/* A result names its machine, which is this host's or a shipped one, or else must be given. */
static HkMachine *load_machine(const HkCheck *check, GError **error)
{
    const char *budgeted = hk_json_text_at(check->budgets, "machine"),
               *name = hk_json_text_at(check->baseline, "machine.name");
    if (*budgeted && !check->arguments.machine) {
        g_autofree char *folder = g_path_get_dirname(check->budgets_path),
                        *base = g_canonicalize_filename(folder, nullptr),
                        *path = g_canonicalize_filename(budgeted, base);
        return hk_machine_load(g_file_test(path, G_FILE_TEST_IS_REGULAR) ? path : budgeted, error);
    }
    if (check->arguments.machine || !*name)
        return hk_machine_load(check->arguments.machine, error);
    g_autoptr(HkMachine) named = hk_machine_load(name, nullptr);
    g_autoptr(HkMachine) host = is_baselines(check, named) ? nullptr : hk_machine_load(nullptr, nullptr);
    if (host && (is_baselines(check, host) || (!named && (!check->updates || strcmp(host->name, name) == 0))))
        return g_steal_pointer(&host);
    if (!named)
        hk_fail(error, check->baseline_path,
                "it is for the machine %s, which is not shipped; name its file with --machine", name);
    return g_steal_pointer(&named);
}

static bool take_defaults(HkCheck *check, char **words, GError **error)
{
    g_autoptr(GPtrArray) defaults = g_ptr_array_new_with_free_func(g_free);
    json_auto_t *given = json_object();
    json_object_update(given, hk_json_at(check->budgets, "set"));
    HK_EACH (const HkSetting, setting, check->arguments.request.options.settings)
        json_object_set_new(given, setting->name, json_true());
    add_conditions(defaults, check);
    add_pairs(defaults, "--set", hk_json_at(check->budgets, "set"));
    add_own_sizes(check, given);
    if (!parse(check, words, defaults, error))
        return false;
    HK_EACH (HkSetting, setting, check->arguments.request.options.settings)
        setting->is_used =
            setting_index < check->arguments.request.options.settings.count - (int)json_object_size(given);
    if (isnan(check->tolerance))
        check->tolerance = hk_json_at(check->budgets, "tolerance_percent")
                               ? hk_json_number_at(check->budgets, "tolerance_percent") / 100
                               : DEFAULT_TOLERANCE;
    return check->saved ||
           (check->arguments.request.run.machine = check->machine = load_machine(check, error)) != nullptr;
}

bool hk_check_prepare(HkCheck *check, char **words, GError **error)
{
    *check = (HkCheck){.sizes = json_array()};
    if (!parse(check, words, &(GPtrArray){}, error))
        return false;
    if (misuse(check))
        return hk_fail(error, "habakkuk", "%s", misuse(check));
    return check_outputs(check, error) &&
           (check->draws_trend || (read_files(check, error) && take_defaults(check, words, error)));
}

void hk_check_clear(HkCheck *check)
{
    hk_arguments_clear(&check->arguments);
    g_free(check->baseline_path);
    g_free(check->against);
    g_free(check->budgets_path);
    json_decref(check->budgets);
    json_decref(check->baseline);
    json_decref(check->saved);
    json_decref(check->sizes);
    g_clear_pointer(&check->machine, hk_machine_free);
    hk_words_forget();
}
