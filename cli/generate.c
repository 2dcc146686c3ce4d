/* habakkuk generate: kernels, an algorithm and a recipe to the PSy layer. */
#include "analyzer/c/front.h"
#include "cli/cli.h"
#include "psy/schedule.h"
#include "reports/report.h"
#include "support/error.h"
#include "support/source.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    HkArguments arguments;
    GStrv outputs;
    char *recipe, *name;
} Generation;

static bool check_output(const Generation *generation, const char *path, GError **error)
{
    g_autofree char *own = g_path_get_basename(path),
                    *algorithm = g_path_get_basename(generation->arguments.inputs[0]);
    bool is_input = hk_is_same_file(path, generation->recipe) || strcmp(own, algorithm) == 0;
    for (char **input = generation->arguments.inputs; *input; input++)
        is_input |= hk_is_same_file(path, *input);
    if (is_input)
        return hk_fail(error, path, "it has the name of a file that is read; write to another");
    g_autofree char *earlier = nullptr;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &earlier, nullptr, nullptr) &&
        *earlier && !g_str_has_prefix(earlier, HK_LAYER_MARK))
        return hk_fail(error, path,
                       "habakkuk generate did not write it; write to another name, or remove it first");
    if (!g_str_has_suffix(path, ".c") && !g_str_has_suffix(path, ".cu") && !g_str_has_suffix(path, ".h"))
        return hk_fail(
            error, path,
            "-o writes the layer as .c or .cu, and its header as .h; end the name in one of those");
    return hk_report_check_writable(path, error);
}

static bool parse(Generation *generation, char **words, GError **error)
{
    const GOptionEntry entries[] = {{"recipe", 0, 0, G_OPTION_ARG_FILENAME, (void *)&generation->recipe,
                                     "The steps to apply (none)", "FILE"},
                                    {"name", 0, 0, G_OPTION_ARG_FILENAME, (void *)&generation->name,
                                     "Of the layer's function (the algorithm's, with _layer)", "NAME"},
                                    {"output", 'o', 0, G_OPTION_ARG_FILENAME_ARRAY,
                                     (void *)&generation->outputs,
                                     "Write the layer as .c or .cu, or its header as .h", "FILE"},
                                    {0}};
    const HkOwnOptions own = {"generate ALGORITHM [KERNELS...] [-- compiler flags]",
                              "Writes the loops that run an algorithm's point-wise kernels, as a recipe "
                              "says.\nWithout -o, it prints their schedule.",
                              entries, .common = "function json dag"};
    HkArguments *arguments = &generation->arguments;
    words[1] = words[0];
    if (!hk_arguments_parse(arguments, words + 1, &own, error))
        return false;
    if (!arguments->inputs)
        return hk_fail(
            error, "habakkuk",
            "no algorithm is named; try habakkuk generate step.c kernels.c, or see habakkuk generate --help");
    for (char **input = arguments->inputs; *input; input++)
        if (!g_str_has_suffix(*input, ".c") && !g_str_has_suffix(*input, ".h"))
            return hk_fail(error, *input, "algorithms and kernels are C; name a .c or .h file");
    if (generation->name && !g_regex_match_simple("^[A-Za-z_]\\w*\\z", generation->name, G_REGEX_RAW, 0))
        return hk_fail(error, "habakkuk", "--name is no name for a C function; use letters, digits and _");
    for (char **path = generation->outputs; path && *path; path++)
        if (!check_output(generation, *path, error))
            return false;
    return hk_arguments_check_outputs(arguments, arguments->inputs, error);
}

static HkUnit *read_unit(const HkArguments *arguments, GError **error)
{
    g_autoptr(HkUnit) unit = hk_c_read_together((const char *const *)arguments->inputs,
                                                (const char *const *)arguments->flags->pdata, error);
    if (unit && unit->errors.count)
        return g_set_error_literal(error, hk_error_domain(), 0, unit->errors.items[0]), nullptr;
    return g_steal_pointer(&unit);
}

static const HkFunction *find_algorithm(const HkArguments *arguments, const HkUnit *unit, GError **error)
{
    HkList found = {}, names = {};
    HK_EACH (const HkFunction, function, unit->functions)
        if (hk_is_algorithm(function) && hk_is_same_file(function->at.file->path, arguments->inputs[0])) {
            hk_list_add(arguments->arena, &names, function->name);
            if (!arguments->functions ||
                g_strv_contains((const char *const *)arguments->functions, function->name))
                hk_list_add(arguments->arena, &found, function);
        }
    if (!names.count)
        hk_fail(error, arguments->inputs[0],
                "no function in it takes a const HkGrid * first and uses HK_INVOKE; name the algorithm's "
                "file first");
    else if (found.count != 1)
        hk_fail(error, arguments->inputs[0], "it holds %s; pick one with --function",
                hk_list_join(arguments->arena, &names, "and", 20));
    return found.count == 1 ? found.items[0] : nullptr;
}

static bool write_layer(const Generation *generation, HkSchedule *schedule, GError **error)
{
    const char *name = generation->name
                           ? generation->name
                           : hk_arena_printf(schedule->arena, "%s_layer", schedule->algorithm->name);
    bool is_cuda = schedule->target == HK_CUDA_GRID;
    if (strcmp(name, schedule->algorithm->name) == 0)
        return hk_fail(error, "habakkuk", "--name is the algorithm's own; give the layer another");
    for (char **path = generation->outputs; path && *path; path++)
        if (g_str_has_suffix(*path, is_cuda ? ".c" : ".cu"))
            return hk_fail(error, *path, "the recipe gives %s; end the name in %s", is_cuda ? "CUDA" : "C",
                           is_cuda ? ".cu" : ".c");
    for (char **path = generation->outputs; path && *path; path++) {
        const char *text =
            g_str_has_suffix(*path, ".h") ? hk_layer_header(schedule, name) : hk_layer_source(schedule, name);
        if (!hk_report_save(*path, text, strlen(text), error))
            return false;
    }
    return true;
}

static bool generate(const Generation *generation, GError **error)
{
    const HkArguments *arguments = &generation->arguments;
    g_autofree char *recipe =
        generation->recipe ? hk_source_read(generation->recipe, &(size_t){}, error) : g_strdup("");
    g_autoptr(HkUnit) unit = recipe ? read_unit(arguments, error) : nullptr;
    const HkFunction *algorithm = unit ? find_algorithm(arguments, unit, error) : nullptr;
    g_autoptr(HkSchedule) schedule = algorithm ? hk_schedule_read(algorithm, error) : nullptr;
    if (!schedule || !hk_recipe_apply(schedule, recipe, generation->recipe, error) ||
        !write_layer(generation, schedule, error))
        return false;
    if (generation->outputs && !arguments->prints_json && !arguments->graphs)
        return true;
    json_auto_t *description = hk_schedule_describe(schedule);
    if (arguments->prints_json || !generation->outputs) {
        g_autofree char *text =
            arguments->prints_json ? hk_result_text(description) : hk_report_schedule(description);
        (void)fputs(text, stdout);
    }
    for (char **path = arguments->graphs; path && *path; path++)
        if (!hk_report_write(description, *path, true, error))
            return false;
    return true;
}

int hk_command_generate(char **words)
{
    Generation generation = {};
    g_autoptr(GError) error = nullptr;
    bool is_done = parse(&generation, words, &error) && generate(&generation, &error);
    if (!is_done)
        (void)fprintf(stderr, "%s\n", hk_words_plain(error->message));
    hk_arguments_clear(&generation.arguments);
    g_strfreev(generation.outputs);
    g_free(generation.recipe);
    g_free(generation.name);
    hk_words_forget();
    return is_done ? HK_EXIT_DONE : HK_EXIT_BAD_INPUT;
}
