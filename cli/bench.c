/* habakkuk bench: times the functions of a file with drivers that it generates. A function that fails does
 * not stop the others. */
#include "cli/bench.h"

#include "reports/report.h"
#include "roofline/compiled/listing.h"
#include "support/error.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

constexpr double USUAL_SECONDS = 0.5;
constexpr double SWEEP_SECONDS = 0.2;
constexpr double LONGEST_SECONDS = 86400.0;

typedef struct {
    HkArguments arguments;
    GStrv fills;
    HkList wishes, said; /* HkWish; char: each function would meet an error in the build again */
    double seconds, timeout_seconds;
    GHashTable *database;
    HkMachine *machine;
    HkSubject subject;
    json_t *result;
    bool has_failed;
} Command;

static void complain(Command *command, GError **error)
{
    g_auto(GStrv) lines = g_strsplit((*error)->message, "\n", -1);
    int said = command->said.count;
    hk_list_add_text(command->arguments.arena, &command->said,
                     hk_arena_printf(command->arguments.arena, "%s", lines[0]));
    bool is_new = command->said.count > said;
    for (char **line = lines; *line && is_new; line++)
        (void)fprintf(stderr, "%s\n", hk_words_plain(*line));
    g_clear_error(error);
    command->has_failed = true;
}

static bool check_options(const Command *command, GError **error)
{
    const HkArguments *arguments = &command->arguments;
    const HkRun *run = &arguments->request.run;
    const char *fault =
        !arguments->inputs ? "no source file is given; name the one that holds the kernel"
        : g_file_test(arguments->inputs[0], G_FILE_TEST_IS_DIR)
            ? "bench takes a file and not a folder; name the file, and the folder with -I"
        : arguments->request.options.taken.count
            ? "bench counts how often branches are taken; in place of --taken, choose the data with --fill"
        : run->unroll > 1 || run->has_streaming_stores || arguments->profile
            ? "bench times the code as it is; leave out --unroll, --streaming-stores and --profile"
        : run->threads > 1 && run->ranks > 1
            ? "bench runs threads or copies, and not both; give --threads or --ranks"
        : run->machine->gpu.multiprocessors ? "bench times code on this CPU; for a GPU use `habakkuk run`"
        : !(command->seconds >= 0 && command->timeout_seconds >= 0 &&
            MAX(command->seconds, command->timeout_seconds) <= LONGEST_SECONDS)
            ? "--seconds and --timeout take a time from 0 to a day"
            : nullptr;
    if (!fault && run->threads * run->ranks > MIN(hk_driver_cpus(), HK_PLAN_MOST_CPUS))
        return hk_fail(error, "habakkuk",
                       "this process may use %d CPUs; give no more --threads or --ranks than that",
                       hk_driver_cpus());
    return !fault || hk_fail(error, "habakkuk", "%s", fault);
}

static bool prepare(Command *command, char **words, GError **error)
{
    HkArguments *arguments = &command->arguments;
    const GOptionEntry entries[] = {
        {"fill", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&command->fills,
         "What an input holds: 1.5, 0:9, 70% or random", "NAME=VALUES"},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &command->seconds, "How long to take samples (0.5)", "S"},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &command->timeout_seconds,
         "When a call is taken to hang (10, or 100 times the prediction)", "S"},
        {nullptr}};
    const HkOwnOptions own = {"bench FILE [MORE FILES TO LINK] [-- COMPILER FLAGS]",
                              "Generates a driver for a function, times it, and puts it on the roofline.\n\n"
                              "  habakkuk bench kernel.f90 --function step --set n=1000\n"
                              "  habakkuk bench kernel.c --set n=100:10000 --cc gcc --cc clang -o sweep.svg",
                              entries, .takes_compilers = true};
    if (!hk_arguments_parse(arguments, words, &own, error) ||
        !(arguments->request.run.machine = command->machine = hk_machine_load(arguments->machine, error)) ||
        !check_options(command, error) || !hk_arguments_check_outputs(arguments, arguments->inputs, error))
        return false;
    for (char **fill = command->fills; fill && *fill; fill++)
        if (!hk_wish_read(arguments->arena, *fill, &command->wishes, error))
            return false;
    if (command->seconds == 0)
        command->seconds = arguments->request.swept ? SWEEP_SECONDS : USUAL_SECONDS;
    return !arguments->build_folder ||
           (command->database = hk_sources_read_database(arguments->build_folder, error));
}

static void show_progress(const HkFunction *function, const HkSetting *swept)
{
    if (isatty(STDERR_FILENO))
        (void)fprintf(stderr, "\r\033[K%s",
                      !function ? ""
                                : hk_words_plain(hk_words(
                                      "Timing %s()%s", function->name,
                                      swept ? hk_words(" at %s = %.0f", swept->name, swept->value) : "")));
}

static void time_function(Command *command, const HkRequest *request, const HkFunction *function,
                          GError **error)
{
    HkSubject *subject = &command->subject;
    show_progress(function, request->swept);
    g_autoptr(HkInputs) inputs =
        hk_subject_inputs(subject, function, &request->options, &(HkWishes){command->wishes}, error);
    HkHarness *harness = inputs ? hk_subject_harness(subject, inputs, request->run.threads, error) : nullptr;
    if (harness)
        hk_timing_add(&(HkTiming){request, subject, harness, command->seconds, command->timeout_seconds},
                      inputs, command->result, error);
    show_progress(nullptr, nullptr);
}

static void time_with_compiler(Command *command, const HkList *functions)
{
    HkRequest request = command->arguments.request;

    g_autoptr(GError) error = nullptr;
    g_autoptr(HkListing) listing =
        command->arguments.models_compiled
            ? hk_listing_for(&command->subject.setup, command->machine, command->subject.unit, &error)
            : nullptr;
    request.run.listing = listing;
    HK_EACH (const HkFunction, function, *functions) {
        for (int step = 0; step < MAX(request.sweep_count, 1) && !error; step++) {
            if (request.swept)
                request.swept->value = request.sweep[step];
            time_function(command, &request, function, &error);
        }
        if (error)
            complain(command, &error);
    }
}

static void report(Command *command)
{
    g_autoptr(GError) error = nullptr;
    if (json_array_size(hk_json_at(command->result, "functions")) == 0)
        return;
    hk_warn_of_unused(&command->arguments.request.options);
    HK_EACH (const HkWish, wish, command->wishes)
        if (!wish->is_used &&
            !hk_fail(&error, "habakkuk", "--fill %s matches no %s; the report lists the inputs", wish->name,
                     wish->is_shuffled ? "array of subscripts" : "input"))
            complain(command, &error);
    g_autofree char *text =
        command->arguments.prints_json ? hk_result_text(command->result) : hk_report_bench(command->result);
    (void)fputs(text, stdout);
    command->has_failed |= !hk_write_outputs(&command->arguments, command->result);
}

static bool time_all(Command *command, GError **error)
{
    const HkArguments *arguments = &command->arguments;
    g_autoptr(HkHeaders) headers = hk_headers_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (char **input = arguments->inputs; *input; input++)
        if (!hk_sources_add(paths, headers, *input, error))
            return false;
    HkList functions = hk_subject_open(&command->subject, arguments, command->database, headers,
                                       arguments->inputs[0], arguments->inputs + 1, error)
                           ? hk_subject_pick(&command->subject, &arguments->request, error)
                           : (HkList){};
    command->result = hk_analysis_new(&arguments->request);
    if (arguments->request.swept)
        hk_json_set_text(command->result, "sweep", arguments->request.swept->name);
    for (guint i = 0;
         functions.count > 0 && i < (arguments->compilers ? g_strv_length(arguments->compilers) : 1); i++) {
        hk_subject_use_compiler(&command->subject, arguments->compilers ? arguments->compilers[i] : nullptr);
        time_with_compiler(command, &functions);
    }
    hk_subject_clear(&command->subject);
    return functions.count > 0;
}

int hk_command_bench(char **words)
{
    Command command = {};
    g_autoptr(GError) error = nullptr;

    words[1] = words[0];
    if (prepare(&command, words + 1, &error) && time_all(&command, &error))
        report(&command);
    else
        complain(&command, &error);
    json_decref(command.result);
    g_strfreev(command.fills);
    g_clear_pointer(&command.machine, hk_machine_free);
    g_clear_pointer(&command.database, g_hash_table_unref);
    hk_arguments_clear(&command.arguments);
    hk_words_forget();

    return command.has_failed ? HK_EXIT_BAD_INPUT : HK_EXIT_DONE;
}
