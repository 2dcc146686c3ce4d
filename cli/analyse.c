/* habakkuk FILE|DIR...: reads, analyses, and reports. A fault in one file does not stop the others. */
#include "cli/cli.h"
#include "reports/report.h"
#include "result/profile.h"
#include "support/error.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    HkArguments *arguments;
    json_t *result;
    GHashTable *database;
    HkHeaders *headers;
    HkProfile *profile;
    bool has_failed;
} Command;

static void complain(Command *command, const char *message)
{
    (void)fprintf(stderr, "%s\n", hk_words_plain(message));
    command->has_failed = true;
}

static void complain_of(Command *command, GError **error)
{
    complain(command, (*error)->message);
    g_clear_error(error);
}

static void check_picks(Command *command, const char *input, json_t *known)
{
    const HkArguments *arguments = command->arguments;
    HkList names = {};
    for (void *name = json_object_iter(known); name; name = json_object_iter_next(known, name))
        hk_list_add(arguments->arena, &names, json_object_iter_key(name));
    for (char **wanted = arguments->functions; wanted && *wanted; wanted++)
        if (!json_object_get(known, *wanted))
            complain(command, hk_words("%s: error: no function is named %s; %s%s", input, *wanted,
                                       names.count ? "pick from " : "the source defines none",
                                       hk_list_join(arguments->arena, &names, "and", 20)));
    bool is_empty = json_array_size(hk_json_at(command->result, "kernels")) +
                        json_array_size(hk_json_at(command->result, "skipped")) ==
                    0;
    if (arguments->request.line && is_empty && !command->has_failed)
        complain(command, hk_words("%s:%d: error: no kernel is at this line; leave --line out to list them",
                                   input, arguments->request.line));
}

void hk_warn_of_unused(const HkOptions *options)
{
    HK_EACH (const HkSetting, setting, options->settings)
        if (!setting->is_used)
            (void)fprintf(stderr,
                          "habakkuk: warning: --set %s changes nothing; the report lists the names that can "
                          "be set, and -D sets a macro\n",
                          hk_words_plain(setting->name));
    HK_EACH (const HkTaken, taken, options->taken)
        if (!taken->is_used)
            (void)fprintf(stderr,
                          "habakkuk: warning: --taken %d changes nothing; the report lists the lines of each "
                          "kernel's branches\n",
                          taken->line);
}

bool hk_write_outputs(const HkArguments *arguments, const json_t *result)
{
    Command command = {};
    g_autoptr(GError) error = nullptr;
    for (int is_graph = 0; is_graph < 2; is_graph++)
        for (char **path = is_graph ? arguments->graphs : arguments->outputs; path && *path; path++)
            if (!hk_report_write(result, *path, is_graph, &error))
                complain_of(&command, &error);
    return !command.has_failed;
}

static void report(Command *command)
{
    const HkArguments *arguments = command->arguments;
    g_autofree char *text =
        arguments->prints_json ? hk_result_text(command->result) : hk_report_text(command->result);
    bool has_nothing = command->has_failed && json_array_size(hk_json_at(command->result, "kernels")) == 0;
    if (arguments->prints_json || !has_nothing)
        (void)fputs(text, stdout);
    /* A run that failed and found nothing leaves earlier files as they are. */
    command->has_failed |= !has_nothing && !hk_write_outputs(arguments, command->result);
}

static bool prepare(Command *command, GError **error)
{
    const HkArguments *arguments = command->arguments;
    if (!hk_arguments_check_outputs(arguments, nullptr, error))
        return false;
    if (arguments->profile && !(command->profile = hk_profile_read(arguments->profile, error)))
        return false;
    return !arguments->build_folder ||
           (command->database = hk_sources_read_database(arguments->build_folder, error)) != nullptr;
}

static GPtrArray *list_files(Command *command)
{
    const HkArguments *arguments = command->arguments;
    g_autoptr(GError) error = nullptr;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (char **input = arguments->inputs; input && *input; input++)
        if (!hk_sources_add(paths, command->headers, *input, &error))
            complain_of(command, &error);
    if (!arguments->inputs)
        hk_sources_add_listed(paths, command->database);
    if (!arguments->inputs && paths->len == 0)
        complain(
            command,
            hk_words("%s: error: its compile_commands.json lists no source file that exists; make it again",
                     arguments->build_folder));
    return paths;
}

static void analyse_inputs(Command *command, const GPtrArray *paths)
{
    HkArguments *arguments = command->arguments;
    json_auto_t *result = command->result = hk_analysis_new(&arguments->request), *errors = json_array(),
                *names = json_object();
    HkFindings findings = {errors, names, false};
    if (arguments->request.swept)
        hk_json_set_text(result, "sweep", arguments->request.swept->name);
    if (paths->len > 1)
        hk_json_set_number(result, "files", paths->len);
    /* A tree's table shows little of each kernel, so the rest is only worked out for a file that holds it. */
    arguments->request.is_tree = paths->len > 1 && !arguments->functions && !arguments->request.line;
    arguments->request.is_brief = arguments->request.is_tree && !arguments->request.has_graphs;
    arguments->request.run.wants_advice = arguments->request.has_graphs || !arguments->request.swept;
    hk_analyse_files(arguments, command->database, command->headers, paths, result, &findings);
    g_autoptr(GHashTable) said =
        g_hash_table_new(g_str_hash, g_str_equal); /* a header's error is met by many files */
    HK_JSON_EACH (message, errors)
        if (g_hash_table_add(said, (char *)json_string_value(message)))
            complain(command, json_string_value(message));
    if (!findings.has_read)
        return;
    check_picks(command, arguments->inputs ? arguments->inputs[0] : arguments->build_folder, names);
    if (!command->has_failed)
        hk_warn_of_unused(&arguments->request.options);
    if (command->profile)
        hk_profile_apply(command->profile, result);
    report(command);
}

int hk_command_analyse(char **words)
{
    g_auto(HkArguments) arguments = {};
    g_autoptr(GError) error = nullptr;
    HkMachine *machine = nullptr;
    GPtrArray *paths = nullptr;
    g_autoptr(HkHeaders) headers = hk_headers_new();
    Command command = {.arguments = &arguments, .headers = headers};
    if (!hk_arguments_parse(&arguments, words, nullptr, &error) || !prepare(&command, &error) ||
        !(arguments.request.run.machine = machine = hk_machine_load(arguments.machine, &error)))
        complain_of(&command, &error);
    else if (arguments.prints_version)
        (void)puts("habakkuk " HK_VERSION);
    else
        analyse_inputs(&command, paths = list_files(&command));
    g_clear_pointer(&paths, g_ptr_array_unref);
    g_clear_pointer(&command.profile, hk_profile_free);
    g_clear_pointer(&machine, hk_machine_free);
    g_clear_pointer(&command.database, g_hash_table_unref);
    hk_words_forget();
    return command.has_failed ? HK_EXIT_BAD_INPUT : HK_EXIT_DONE;
}
