/* habakkuk run: runs a program and reports its regions and its GPU kernels. */
#include "analyzer/c/front.h"
#include "analyzer/fortran/front.h"
#include "bench/child.h"
#include "bench/launches.h"
#include "bench/records.h"
#include "bench/regions.h"
#include "cli/cli.h"
#include "reports/report.h"
#include "roofline/describe.h"
#include "roofline/gpu_machine.h"
#include "roofline/launches.h"
#include "support/error.h"
#include "support/source.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    HkArguments arguments;
    char **command; /* nullptr if there is none */
    GStrv from;
    char *counters, *likwid;
    int sample;
    GPtrArray *paths;
    HkHeaders *headers;
    GHashTable *database;
    HkMachine *cpu, *gpu;
    bool has_failed;
} Run;

static void complain(Run *run, GError **error)
{
    if (*(*error)->message)
        (void)fprintf(stderr, "%s\n", hk_words_plain((*error)->message));
    run->has_failed = true;
    g_clear_error(error);
}

static bool parse(Run *run, char **words, GError **error)
{
    const GOptionEntry entries[] = {
        {"from", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&run->from,
         "Run nothing, and read a record, or a folder of them, that the library wrote elsewhere", "PATH"},
        {"counters", 0, 0, G_OPTION_ARG_FILENAME, (void *)&run->counters,
         "The PAPI events to count in each region, with commas between; or none", "EVENTS"},
        {"likwid", 0, 0, G_OPTION_ARG_FILENAME, (void *)&run->likwid,
         "Take the counts from what likwid-perfctr -m -O has written", "FILE.csv"},
        {"sample", 0, 0, G_OPTION_ARG_INT, &run->sample,
         "The launch of each kernel to read the counters on (2); 0 for none", "N"},
        {0}};
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (words++; *words && strcmp(*words, "--") != 0; words++)
        g_ptr_array_add(own, own->len ? *words : "habakkuk");
    g_ptr_array_add(own, nullptr);
    run->command = *words && words[1] ? words + 1 : nullptr;
    if (!hk_arguments_parse(
            &run->arguments, (char **)own->pdata,
            &(HkOwnOptions){"run [FILE|DIR...] -- COMMAND",
                            "Measures the regions that a program marks with habakkuk.h, and its CUDA "
                            "kernels.\nName their source for the work and the ceiling of each.",
                            entries},
            error))
        return false;
    const HkArguments *arguments = &run->arguments;
    if (run->command ? run->from != nullptr : !run->from && !run->likwid)
        return hk_fail(error, "habakkuk",
                       "give either a command after --, or --from; try habakkuk run -- ./program");
    if (run->sample < 0)
        return hk_fail(error, "habakkuk", "--sample is negative; give the number of a launch, or 0");
    return !(arguments->request.swept || arguments->functions || arguments->request.line ||
             arguments->profile || arguments->models_compiled || arguments->request.run.registers ||
             arguments->request.run.shared_bytes) ||
           hk_fail(error, "habakkuk",
                   "a run takes no sweep, --function, --line, --profile, --compiled, --registers or "
                   "--shared-bytes; "
                   "leave it out");
}

/* It is for the regions or for the launches, as it describes a CPU or a GPU. */
static bool load_named_machine(Run *run, GError **error)
{
    HkMachine *machine = hk_machine_load(run->arguments.machine, error);
    *(machine && machine->gpu.multiprocessors ? &run->gpu : &run->cpu) = machine;
    return machine != nullptr;
}

/* All that can be wrong with the options is found before the program runs. */
static bool prepare(Run *run, GError **error)
{
    const HkArguments *arguments = &run->arguments;
    if (!hk_arguments_check_outputs(arguments, run->from, error))
        return false;
    for (char **path = arguments->outputs; run->likwid && path && *path; path++)
        if (strcmp(*path, run->likwid) == 0 || hk_is_same_file(*path, run->likwid))
            return hk_fail(error, *path, "it is the file that --likwid reads; write to another name");
    for (char **input = arguments->inputs; input && *input; input++) {
        bool is_folder = g_file_test(*input, G_FILE_TEST_IS_DIR);
        g_autofree char *text = is_folder ? nullptr : hk_source_read(*input, &(size_t){}, error);
        if ((!is_folder && !text) || !hk_sources_add(run->paths, run->headers, *input, error))
            return false;
    }
    if (arguments->build_folder &&
        !(run->database = hk_sources_read_database(arguments->build_folder, error)))
        return false;
    if (run->database && !arguments->inputs)
        hk_sources_add_listed(run->paths, run->database);
    return !arguments->machine || load_named_machine(run, error);
}

static char *gpu_library()
{
    return hk_child_beside("../lib/libhabakkuk-gpu.so");
}

/* What a program that fails has recorded is still reported. */
static bool run_command(Run *run, json_t *records)
{
    g_autofree char *library = gpu_library(), *sample = g_strdup_printf("%d", run->sample);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "HABAKKUK_SAMPLE", sample, TRUE);
    environment = g_environ_setenv(environment, "CUDA_INJECTION64_PATH", library, TRUE);
    if (run->counters)
        environment = g_environ_setenv(environment, "HABAKKUK_COUNTERS", run->counters, TRUE);
    g_autoptr(GError) error = nullptr;
    bool is_read =
        hk_records_of_command(records, run->command, environment, run->arguments.prints_json, &error);
    if (error)
        complain(run, &error);
    return is_read;
}

/* A roof of another GPU would be a wrong one, so there is none unless this one's file is at hand. */
static void find_machine(Run *run, json_t *result)
{
    const char *device = hk_json_text_at(json_array_get(hk_json_at(result, "launches"), 0), "device");
    g_autoptr(GError) error = nullptr;
    bool is_mixed = false;
    HK_JSON_EACH (launch, hk_json_at(result, "launches"))
        is_mixed |= strcmp(hk_json_text_at(launch, "device"), device) != 0;
    if (!run->gpu && !is_mixed)
        run->gpu = hk_gpu_machine_find(device, &error);
    if (error)
        complain(run, &error);
    if (!run->gpu)
        hk_result_note(result,
                       "there are no ceilings, as no machine file describes %s; make one with `habakkuk "
                       "machine --gpu`, or name one with --machine",
                       is_mixed ? "all of these GPUs" : device);
    run->arguments.request.run.machine = run->gpu;
    hk_json_set(result, "machine", run->gpu ? hk_describe_machine(&run->arguments.request.run) : json_null());
}

static void join_sources(Run *run, json_t *result)
{
    for (guint i = 0; run->gpu && i < run->paths->len; i++) {
        const char *path = run->paths->pdata[i];
        g_autoptr(GError) error = nullptr;
        g_autoptr(GPtrArray) flags = hk_flags_for(&run->arguments, run->database, path);
        g_autoptr(HkUnit) unit =
            !hk_fortran_is_source(path)
                ? hk_c_read(path, (const char *const *)flags->pdata, run->headers, &error)
                : nullptr;
        if (error)
            complain(run, &error);
        if (!unit)
            continue;
        HK_EACH (const char, message, unit->errors)
            (void)fprintf(stderr, "%s\n", hk_words_plain(message)), run->has_failed = true;
        hk_launches_join(&run->arguments.request, unit, result);
    }
}

static void explain_gaps(json_t *result)
{
    HK_JSON_EACH (launch, hk_json_at(result, "launches"))
        if (hk_json_number_at(launch, "measured.share_of_ceiling") > 1.03)
            hk_result_note(result,
                           "%s beats its ceiling, so an assumption fails; if threads skip work, give how "
                           "often with --taken",
                           hk_launch_title(launch));
        else if (hk_json_at(launch, "source"))
            hk_result_note(result, "figures from source hold if every thread takes the costlier arm of "
                                   "each branch; --json has each kernel's analysis");
        else if (!hk_json_at(launch, "counted"))
            hk_result_note(result,
                           "a kernel that was not counted gets its FLOPs and bytes from its source: habakkuk "
                           "run FILE.cu -- COMMAND. One that is launched once is counted with --sample 1");
}

/* The roofs are those of one rank, on the most cores that a region used. */
static void place_regions(Run *run, json_t *result, const char *machine_key)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(GPtrArray) guessed = g_ptr_array_new_with_free_func(g_free);
    if (!run->cpu && !(run->cpu = hk_machine_load(nullptr, &error))) {
        complain(run, &error);
        return;
    }
    HkArguments arguments = run->arguments;
    HkRun *model = &arguments.request.run;
    model->machine = run->cpu;
    if (model->ranks == 1)
        model->ranks = (int)fmax(hk_json_number_at(result, "processes.ranks_per_host"), 1);
    if (run->paths->len == 0)
        hk_guess_region_sources(guessed, hk_json_at(result, "regions"));
    hk_join_regions(&arguments, run->database, run->headers, run->paths->len ? run->paths : guessed, result);
    HK_JSON_EACH (region, hk_json_at(result, "regions"))
        model->threads = (int)fmax(model->threads, hk_json_number_at(region, "cores"));
    hk_json_set(result, machine_key, hk_describe_machine(model));
    if (json_array_size(hk_json_at(result, "kernels")) > 0)
        hk_warn_of_unused(&arguments.request.options);
}

static bool holds_cuda(const char *word)
{
    g_autofree char *path = strchr(word, '/') ? g_strdup(word) : g_find_program_in_path(word);
    bool is_program =
        path && g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
    g_autoptr(GMappedFile) file = is_program ? g_mapped_file_new(path, FALSE, nullptr) : nullptr;
    for (const char *const *sign = (const char *const[]){".nv_fatbin", "libcudart.so", nullptr};
         file && g_mapped_file_get_length(file) > 0 && *sign; sign++)
        if (memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), *sign, strlen(*sign)))
            return true;
    return false;
}

/* Whether the options, the source or the program itself say that it uses a GPU. */
static bool expects_launches(const Run *run)
{
    bool expects = run->gpu != nullptr;
    for (char **input = run->arguments.inputs; input && *input; input++)
        expects |= g_str_has_suffix(*input, ".cu");
    for (char **word = run->command; word && *word; word++)
        expects = expects || holds_cuda(*word);
    return expects;
}

static void explain_absence(const Run *run, json_t *result, bool has_regions)
{
    g_autofree char *library = gpu_library();
    if (expects_launches(run))
        hk_result_note(result, "no CUDA kernel was seen%s",
                       run->command && !g_file_test("/dev/nvidiactl", G_FILE_TEST_EXISTS)
                           ? ", as this host has no NVIDIA GPU or no driver for it"
                       : run->command && !g_file_test(library, G_FILE_TEST_IS_REGULAR)
                           ? ", as this copy was built without CUDA 13 and CUPTI"
                           : ": the program launched none, or did not exit normally");
    else if (!has_regions)
        hk_result_note(
            result, "nothing was measured: the program entered no region and launched no CUDA kernel, or did "
                    "not exit normally. Mark regions with HK_REGION_BEGIN and HK_REGION_END from habakkuk.h");
}

static json_t *result_of(Run *run, const json_t *records)
{
    g_autoptr(GError) error = nullptr;
    json_t *result = hk_result_new(json_null()), *notes = hk_json_set(result, "notes", json_array());
    hk_launches_add(result, records);
    bool has_launches = json_array_size(hk_json_at(result, "launches")) > 0,
         is_explained = json_array_size(notes) > 0;
    hk_regions_add(result, records);
    if (run->likwid && !hk_regions_read_likwid(result, run->likwid, &error))
        complain(run, &error);
    bool has_regions = json_array_size(hk_json_at(result, "regions")) > 0;
    if (has_launches)
        find_machine(run, result), join_sources(run, result);
    else if (!is_explained)
        explain_absence(run, result, has_regions);
    hk_launches_place(run->gpu, result);
    explain_gaps(result);
    if (has_regions)
        place_regions(run, result, has_launches ? "host" : "machine");
    return result;
}

static void report(Run *run, const json_t *records)
{
    const HkArguments *arguments = &run->arguments;
    json_auto_t *result = result_of(run, records);
    g_autofree char *text = arguments->prints_json ? hk_result_text(result) : hk_report_run(result);
    (void)fputs(text, stdout);
    g_autoptr(GError) error = nullptr;
    for (int is_graph = 0; is_graph < 2 && hk_is_run(result); is_graph++)
        for (char **path = is_graph ? arguments->graphs : arguments->outputs; path && *path; path++)
            if (!hk_report_write(result, *path, is_graph, &error))
                complain(run, &error);
}

int hk_command_run(char **words)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(HkHeaders) headers = hk_headers_new();
    g_autoptr(GError) error = nullptr;
    json_auto_t *records = json_array();
    Run run = {.sample = 2, .paths = paths, .headers = headers};
    bool has_records =
        parse(&run, words, &error) && prepare(&run, &error) && (!run.command || run_command(&run, records));
    for (char **path = run.from; has_records && path && *path; path++)
        has_records = hk_records_read(records, *path, &error);
    if (has_records)
        report(&run, records);
    if (error)
        complain(&run, &error);
    hk_arguments_clear(&run.arguments);
    g_strfreev(run.from);
    g_clear_pointer(&run.database, g_hash_table_unref);
    g_clear_pointer(&run.cpu, hk_machine_free);
    g_clear_pointer(&run.gpu, hk_machine_free);
    g_free(run.counters);
    g_free(run.likwid);
    hk_words_forget();
    return run.has_failed ? HK_EXIT_BAD_INPUT : HK_EXIT_DONE;
}
