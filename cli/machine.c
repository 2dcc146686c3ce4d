/* habakkuk machine: measures this host, and keeps its machine file where later runs find it. */
#include "bench/child.h"
#include "bench/likwid.h"
#include "bench/mca.h"
#include "cli/cli.h"
#include "reports/report.h"
#include "roofline/calibrate.h"
#include "roofline/gpu_machine.h"
#include "roofline/host.h"
#include "support/error.h"
#include "support/source.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    GStrv outputs, rest;
    char *from, *ports;
    gboolean lists, prints_json, runs_likwid, is_gpu;
} Options;

static void clear_options(Options *options)
{
    g_strfreev(options->outputs);
    g_strfreev(options->rest);
    g_free(options->from);
    g_free(options->ports);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static bool has_extension(const char *path, const char *extensions)
{
    g_autofree char *extension = g_ascii_strdown(strrchr(path, '.') ? strrchr(path, '.') : "", -1);
    return hk_is_one_of(extension, extensions);
}

static bool parse(Options *options, char **words, GError **error)
{
    const GOptionEntry entries[] = {
        {"list", 0, 0, G_OPTION_ARG_NONE, &options->lists, "List the machine files, and measure nothing",
         nullptr},
        {"gpu", 0, 0, G_OPTION_ARG_NONE, &options->is_gpu, "Measure the first visible NVIDIA GPU instead",
         nullptr},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&options->outputs,
         "Also write the machine file as .json, or its roofs as .html, .svg, .png, .pdf or .gp", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->prints_json, "Print the machine file", nullptr},
        {"likwid", 0, 0, G_OPTION_ARG_NONE, &options->runs_likwid,
         "Run likwid-bench too, and print its figures beside these", nullptr},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, (void *)&options->from,
         "Use what habakkuk-probe printed on another host", "FILE"},
        {"ports", 0, 0, G_OPTION_ARG_FILENAME, (void *)&options->ports,
         "Take the port table from llvm-mca's model of this CPU", "CPU"},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new("machine");
    g_option_context_set_summary(
        context,
        "Measures this machine in a few seconds. Later runs use the result unless --machine names another.");
    g_option_context_add_main_entries(context, entries, nullptr);
    g_autoptr(GError) cause = nullptr;
    options->rest = g_strdupv(words);
    if (!g_option_context_parse_strv(context, &options->rest, &cause) || g_strv_length(options->rest) > 2)
        return hk_fail(error, "habakkuk", "%s; see habakkuk machine --help",
                       cause ? cause->message : "this command takes only options");
    if (options->is_gpu && (options->ports || options->runs_likwid))
        return hk_fail(error, "habakkuk", "--ports and --likwid are for CPUs; leave them or --gpu out");
    if (options->from && options->runs_likwid)
        return hk_fail(error, "habakkuk",
                       "--likwid would measure this host, and --from is for another; leave one out");
    for (char **path = options->outputs; path && *path; path++) {
        if (hk_is_same_file(*path, options->from))
            return hk_fail(error, *path, "it is the record that --from reads; write to another name");
        if (!has_extension(*path, ".json .html .svg .png .pdf .gp"))
            return hk_fail(
                error, *path,
                "-o cannot write this kind of file; end the name in one of .json .html .svg .png .pdf .gp");
        if (!hk_report_check_path(*path, false, error))
            return false;
    }
    return true;
}

static void list_machines()
{
    g_auto(GStrv) names = hk_machine_shipped_names();
    g_autoptr(HkMachine) preset = hk_machine_load(nullptr, nullptr);
    if (preset && !preset->note) {
        g_autofree char *path = hk_host_machine_path();
        printf("* %-17s%s\n  %-17s%s\n", hk_words_plain(preset->name),
               hk_words_plain(hk_json_text_at(preset->json, "description")), "", hk_words_plain(path));
    }
    for (char **name = names; *name; name++) {
        g_autoptr(HkMachine) machine = hk_machine_load_shipped(*name);
        printf("%c %-17s%s\n", preset && preset->note && strcmp(preset->name, *name) == 0 ? '*' : ' ', *name,
               hk_json_text_at(machine->json, "description"));
    }
    puts("* is the default; choose another with --machine NAME.");
    hk_words_forget();
}

static json_t *read_raw(const Options *options, GError **error)
{
    g_autofree char *probe = hk_child_beside(options->is_gpu ? "habakkuk-gpu-probe" : "habakkuk-probe");
    if (options->is_gpu && !options->from && !g_file_test(probe, G_FILE_TEST_IS_EXECUTABLE)) {
        hk_fail(error, "habakkuk",
                "this copy was built without CUDA 13 and CUPTI; build it again with nvcc on PATH");
        return nullptr;
    }
    g_autofree char *text = options->from ? hk_source_read(options->from, &(size_t){}, error)
                                          : hk_child_output((const char *[]){probe, nullptr}, true, error);
    json_auto_t *raw = text ? hk_json_parse(text) : nullptr;
    return text && (options->is_gpu ? hk_gpu_raw_check
                                    : hk_raw_check)(raw, options->from ? options->from : probe, error)
               ? g_steal_pointer(&raw)
               : nullptr;
}

static json_t *ask_mca(const char *cpu, const char *set, GError **error)
{
    bool is_arm = strcmp(set, "neon") == 0, has_fma = !hk_is_one_of(set, "sse2 avx");
    int bits = strcmp(set, "avx512") == 0 ? 512 : g_str_has_prefix(set, "avx") ? 256 : 128;
    g_autofree char *input = hk_mca_input(is_arm, bits, has_fma),
                    *output = hk_mca_table(input, is_arm, cpu, nullptr);
    json_t *core = output ? hk_mca_core(output, is_arm, bits, has_fma) : nullptr;
    if (!core)
        hk_fail(error, "habakkuk",
                "llvm-mca has no model of %s with these instructions; pick one that `llc -mcpu=help` lists",
                cpu);
    return core;
}

/* The shipped table of the same core; else llvm-mca's; else that of the nearest shipped core. The last also
 * gives what llvm-mca does not know. */
static json_t *find_core(const Options *options, const json_t *raw, GError **error)
{
    g_autofree char *cpu = g_strjoin(" ", hk_json_text_at(raw, "vendor"), hk_json_text_at(raw, "family"),
                                     hk_json_text_at(raw, "model"), hk_json_text_at(raw, "part"), nullptr);
    bool is_same;
    g_autoptr(HkMachine) nearest = hk_machine_load_shipped(hk_shipped_nearest(g_strstrip(cpu), &is_same));
    g_autofree char *program = hk_child_find("llvm-mca");
    if (options->ports && !program) {
        hk_fail(error, "habakkuk", "--ports needs llvm-mca; install the package llvm-22");
        return nullptr;
    }
    bool asks = program && (options->ports || (!is_same && !options->from));
    json_auto_t *modelled =
        asks ? ask_mca(options->ports ? options->ports : "native", hk_json_text_at(raw, "instruction_set"),
                       options->ports ? error : nullptr)
             : nullptr;
    if (!modelled && !is_same && !options->ports)
        (void)fprintf(stderr,
                      "habakkuk: warning: no table of this core is at hand, so the ports are those of %s; "
                      "name llvm-mca's with --ports CPU\n",
                      nearest->name);
    if (modelled)
        hk_mca_complete(modelled, nearest->json);
    return modelled ? g_steal_pointer(&modelled) : options->ports ? nullptr : json_incref(nearest->json);
}

static bool keep(const char *path, const char *text, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return hk_fail(error, folder,
                       "cannot make it (%s); set XDG_CACHE_HOME to a folder that you may write to",
                       g_strerror(errno));
    return hk_report_save(path, text, strlen(text), error);
}

static bool write_outputs(const Options *options, const HkMachine *machine, const char *text, GError **error)
{
    json_auto_t *result = hk_analysis_new(&(HkRequest){.run = {machine, .threads = 1, .ranks = 1}});
    json_object_set(hk_json_at(result, "machine"), "details", hk_json_at(machine->json, "details"));
    for (char **path = options->outputs; path && *path; path++)
        if (has_extension(*path, ".json") ? !hk_report_save(*path, text, strlen(text), error)
                                          : !hk_report_write(result, *path, false, error))
            return false;
    return true;
}

/* What was measured is printed even if it cannot be kept. */
static bool measure(const Options *options, GError **error)
{
    json_auto_t *raw = read_raw(options, error),
                *core = raw && !options->is_gpu ? find_core(options, raw, error) : nullptr;
    const char *where = options->from ? options->from : "habakkuk";
    g_autoptr(HkMachine) machine = core                     ? hk_calibrate(raw, core, where, error)
                                   : raw && options->is_gpu ? hk_gpu_calibrate(raw, where, error)
                                                            : nullptr;
    json_auto_t *likwid = machine && options->runs_likwid ? hk_likwid_figures(raw, error) : nullptr;
    if (!machine || (options->runs_likwid && !likwid))
        return false;
    g_autofree char *text = hk_result_text(machine->json),
                    *report = options->is_gpu ? hk_report_gpu(machine->json)
                                              : hk_report_machine(machine->json, likwid),
                    *path = options->is_gpu ? hk_gpu_machine_path(hk_json_text_at(raw, "device"))
                                            : hk_host_machine_path();
    (void)fputs(options->prints_json ? text : report, stdout);
    bool is_kept = !options->from && keep(path, text, error);
    if (is_kept && !options->prints_json)
        printf("  %-11s%s\n", "Saved", path);
    return write_outputs(options, machine, text, *error ? nullptr : error) && !*error;
}

int hk_command_machine(char **words)
{
    g_auto(Options) options = {};
    g_autoptr(GError) error = nullptr;
    bool is_done = parse(&options, words, &error) && (options.lists || measure(&options, &error));
    if (is_done && options.lists)
        list_machines();
    if (error && *error->message)
        (void)fprintf(stderr, "%s\n", hk_words_plain(error->message));
    hk_words_forget();
    return is_done ? HK_EXIT_DONE : HK_EXIT_BAD_INPUT;
}
