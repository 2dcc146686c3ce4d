/* The command line of the analysis. */
#include "cli/cli.h"
#include "reports/report.h"
#include "support/error.h"

#include <math.h>
#include <string.h>

enum { SWEEP_STEPS_PER_DOUBLING = 3, FEWEST_SWEEP_STEPS = 12, MOST_SWEEP_STEPS = 200, MOST_COPIES = 1 << 20 };

static bool read_number(const char *text, double *number)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    return end != text && *end == '\0' && fabs(*number) < 9e18;
}

/* Whole numbers in a geometric series, which is what a plot against size wants. */
static void fill_sweep(HkArguments *arguments, double from, double to, double steps)
{
    double *values = HK_NEW_ARRAY(arguments->arena, double, (int)steps);
    int count = 0;
    for (int i = 0; i < (int)steps; i++) {
        values[count] = round(from * pow(to / from, i / (steps - 1)));
        count += count == 0 || values[count] > values[count - 1];
    }
    arguments->request.sweep = values;
    arguments->request.sweep_count = count;
}

static bool read_setting(HkArguments *arguments, const char *text, GError **error)
{
    const char *equals = strrchr(text, '=');
    g_auto(GStrv) parts = g_strsplit(equals ? equals + 1 : "", ":", -1);
    double numbers[3] = {};
    guint count = g_strv_length(parts);
    bool is_valid = equals && equals > text && count >= 1 && count <= 3 && g_utf8_validate(text, -1, nullptr);
    for (guint i = 0; is_valid && i < count; i++)
        is_valid = read_number(parts[i], &numbers[i]);
    if (!is_valid)
        return hk_fail(error, "habakkuk",
                       "cannot read --set %s; write NAME=NUMBER, or NAME=FROM:TO for a sweep", text);
    HkSetting *setting = HK_MAKE(
        arguments->arena, HkSetting,
        .name = hk_arena_printf(arguments->arena, "%.*s", (int)(equals - text), text), .value = numbers[0]);
    hk_list_add(arguments->arena, &arguments->request.options.settings, setting);
    if (count == 1)
        return true;
    if (arguments->request.swept)
        return hk_fail(error, "habakkuk", "only one size can be swept; give %s one value", setting->name);
    if (numbers[0] < 1 || numbers[1] <= numbers[0] ||
        (count == 3 && (numbers[2] < 2 || numbers[2] > MOST_SWEEP_STEPS)))
        return hk_fail(
            error, "habakkuk",
            "cannot sweep %s; write FROM:TO or FROM:TO:STEPS, with 1 <= FROM < TO and 2 to %d steps", text,
            MOST_SWEEP_STEPS);
    arguments->request.swept = setting;
    fill_sweep(arguments, numbers[0], numbers[1],
               count == 3 ? floor(numbers[2])
                          : MAX(ceil(SWEEP_STEPS_PER_DOUBLING * log2(numbers[1] / numbers[0])) + 1,
                                FEWEST_SWEEP_STEPS));
    return true;
}

static bool read_taken(HkArguments *arguments, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", -1);
    double line, fraction;
    if (g_strv_length(parts) != 2 || !read_number(parts[0], &line) || !read_number(parts[1], &fraction) ||
        line < 1 || line > G_MAXINT || fraction < 0 || fraction > 1)
        return hk_fail(error, "habakkuk",
                       "cannot read --taken %s; write LINE=FRACTION, with a fraction from 0 to 1", text);
    if (arguments->request.options.taken.count == HK_MOST_TAKEN)
        return hk_fail(error, "habakkuk",
                       "--taken is given more than the limit of %d times; keep the branches that matter most",
                       HK_MOST_TAKEN);
    hk_list_add(arguments->arena, &arguments->request.options.taken,
                HK_MAKE(arguments->arena, HkTaken, (int)line, fraction, false));
    return true;
}

static void add_flag(HkArguments *arguments, const char *flag)
{
    static const char *const fast[] = {"-ffast-math",
                                       "-Ofast",
                                       "-fast",
                                       "-funsafe-math-optimizations",
                                       "-fassociative-math",
                                       "-ffp-model=fast",
                                       "-use_fast_math",
                                       "--use_fast_math",
                                       "-cl-fast-relaxed-math",
                                       nullptr};
    HkRun *run = &arguments->request.run;
    g_ptr_array_add(arguments->flags, g_strdup(flag));
    if (g_strv_contains(fast, flag) || strcmp(flag, "-fno-fast-math") == 0)
        run->is_fast_math = g_strv_contains(fast, flag), run->sets_errno = !run->is_fast_math;
    run->sets_errno &= strcmp(flag, "-fno-math-errno") != 0;
    run->fuses &= strcmp(flag, "-ffp-contract=off") != 0 && strcmp(flag, "-mno-fma") != 0;
    run->vectorises &= strcmp(flag, "-fno-tree-vectorize") != 0 && strcmp(flag, "-fno-vectorize") != 0;
}

/* Takes out what is for the compiler, which GOption cannot read: -DNAME, -IDIR, and all after "--". */
static GStrv split_off_flags(HkArguments *arguments, char **words)
{
    g_autoptr(GStrvBuilder) rest = g_strv_builder_new();
    bool is_past_options = false;
    for (char **word = words; *word; word++) {
        bool is_compilers = word != words && (*word)[0] == '-' && (*word)[1] &&
                            (strchr("DIUf", (*word)[1]) || hk_is_one_of(*word, "-r8 -i8 -cpp") ||
                             g_str_has_prefix(*word, "-std=")) &&
                            !hk_is_one_of(word[-1], "--cflags --cc");
        if (!is_past_options && strcmp(*word, "--") == 0)
            is_past_options = true;
        else if (is_past_options || is_compilers)
            add_flag(arguments, *word);
        else
            g_strv_builder_add(rest, *word);
        if (is_compilers && !(*word)[2] && word[1])
            add_flag(arguments, *++word);
    }
    return g_strv_builder_end(rest);
}

static bool read_cflags(HkArguments *arguments, GError **error)
{
    g_auto(GStrv) flags = nullptr;
    bool is_given = arguments->cflags && *g_strstrip(arguments->cflags);
    arguments->has_own_cflags = is_given;
    if (is_given && !g_shell_parse_argv(arguments->cflags, nullptr, &flags, nullptr))
        return hk_fail(error, "habakkuk", "cannot split --cflags into words; check its quotes");
    GString *all = g_string_new(is_given ? arguments->cflags : "-O3");
    for (guint i = 0; i < arguments->flags->len; i++)
        if (g_str_has_prefix(arguments->flags->pdata[i], "-f") ||
            g_str_has_prefix(arguments->flags->pdata[i], "-O"))
            g_string_append_printf(all, " %s", (char *)arguments->flags->pdata[i]);
    for (char **flag = flags; flag && *flag; flag++)
        add_flag(arguments, *flag);
    g_free(arguments->cflags);
    arguments->request.run.cflags = arguments->cflags = g_string_free(all, FALSE);
    g_ptr_array_add(arguments->flags, nullptr);
    return true;
}

static bool check_counts(const HkRequest *request, GError **error)
{
    const struct {
        const char *name;
        int value;
    } counts[] = {{"--threads", request->run.threads},
                  {"--ranks", request->run.ranks},
                  {"--unroll", request->run.unroll}};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i].value < 1 || counts[i].value > MOST_COPIES)
            return hk_fail(error, "habakkuk", "%s is %d; give a number from 1 to %d", counts[i].name,
                           counts[i].value, MOST_COPIES);
    if (request->run.registers < 0 || request->run.registers > 255 || request->run.shared_bytes < 0)
        return hk_fail(
            error, "habakkuk",
            "no GPU kernel has such --registers or --shared-bytes; give what `nvcc --resource-usage` says");
    return request->line >= 0 || hk_fail(error, "habakkuk", "--line is negative; give the line of a loop");
}

bool hk_arguments_parse(HkArguments *arguments, char **words, const HkOwnOptions *own, GError **error)
{
    *arguments = (HkArguments){
        .arena = hk_arena_new(),
        .flags = g_ptr_array_new_with_free_func(g_free),
        .request.run = {
            .threads = 1, .ranks = 1, .unroll = 1, .fuses = true, .vectorises = true, .sets_errno = true}};
    HkRequest *request = &arguments->request;
    g_auto(GStrv) settings = nullptr, taken = nullptr, rest = split_off_flags(arguments, words);
    gboolean no_fma = FALSE, is_cold = FALSE, streams = FALSE, no_alias = FALSE;
    /* Text is read as file names are, as bytes, so that it needs no locale. */
    const GOptionArg text = G_OPTION_ARG_FILENAME, texts = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        {"machine", 0, 0, text, (void *)&arguments->machine,
         "A machine file, or a name from `habakkuk machine --list`", "NAME|FILE"},
        {"function", 0, 0, texts, (void *)&arguments->functions, "Only this function", "NAME"},
        {"line", 0, 0, G_OPTION_ARG_INT, &request->line, "Only the kernels at this line", "N"},
        {"set", 0, 0, texts, (void *)&settings, "A run-time value; NAME=FROM:TO sweeps it", "NAME=VALUE"},
        {"taken", 0, 0, texts, (void *)&taken, "How often the condition on a line holds", "LINE=FRACTION"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &request->run.threads, "Cores that share the loop (1)", "N"},
        {"ranks", 0, 0, G_OPTION_ARG_INT, &request->run.ranks, "Copies of the program on the node (1)", "N"},
        {"cflags", 0, 0, text, (void *)&arguments->cflags, "How the code is compiled (-O3)", "FLAGS"},
        {"cc", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&arguments->compilers,
         "The compiler ($CC, $CXX or $FC, else cc, c++ or gfortran)", "COMMAND"},
        {"compiled", 0, 0, G_OPTION_ARG_NONE, &arguments->models_compiled,
         "Predict from the code that the compiler makes", nullptr},
        {"unroll", 0, 0, G_OPTION_ARG_INT, &request->run.unroll,
         "What if N iterations shared their common values", "N"},
        {"no-fma", 0, 0, G_OPTION_ARG_NONE, &no_fma, "What if no multiply and add were fused", nullptr},
        {"streaming-stores", 0, 0, G_OPTION_ARG_NONE, &streams,
         "What if arrays that are only written bypassed the caches", nullptr},
        {"cold", 0, 0, G_OPTION_ARG_NONE, &is_cold, "The first call, with nothing in the caches", nullptr},
        {"assume-no-alias", 0, 0, G_OPTION_ARG_NONE, &no_alias, "Different pointers never overlap", nullptr},
        {"directives", 0, 0, text, (void *)&arguments->model_name,
         "Find each loop's directive; -o FILE.patch writes them", "openmp|openacc"},
        {"registers", 0, 0, G_OPTION_ARG_INT, &request->run.registers, "Registers of each thread on a GPU",
         "N"},
        {"shared-bytes", 0, 0, G_OPTION_ARG_INT, &request->run.shared_bytes,
         "Shared memory of each block on a GPU", "N"},
        {"build-dir", 'p', 0, text, (void *)&arguments->build_folder,
         "Take flags, and files if none are named, from compile_commands.json there", "DIR"},
        {"profile", 0, 0, text, (void *)&arguments->profile,
         "Rank by the time to be saved, from the text of perf report or gprof", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &arguments->prints_json, "Print the result as JSON", nullptr},
        {"output", 'o', 0, texts, (void *)&arguments->outputs,
         "Write .html, .patch, .json, .csv or .md, or the roofline as .svg, .png, .pdf or .gp", "FILE"},
        {"dag", 0, 0, texts, (void *)&arguments->graphs, "Write the graph as .dot, .svg, .png or .pdf",
         "FILE"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &arguments->prints_version, "Print the version", nullptr},
        {G_OPTION_REMAINING, 0, 0, texts, (void *)&arguments->inputs, nullptr,
         own ? own->usage : "FILE|DIR... [-- compiler flags]"},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_set_summary(
        context,
        own ? own->summary
            : "Counts the work in each loop of Fortran, C, C++, CUDA or OpenCL source, and says how fast "
              "it can go on\n"
              "a machine. -D, -U, -I, -r8 and -fdefault-real-8 work as they do in a compiler.\n`habakkuk "
              "machine` measures this one, and `habakkuk run` a program's regions and GPU "
              "kernels.\n`habakkuk report` compares saved results, and `habakkuk generate` writes the loops "
              "for point-wise kernels.");
    if (own)
        g_option_context_add_main_entries(context, own->entries, nullptr);
    for (const GOptionEntry *entry = entries; entry->long_name; entry++)
        if (!own || !own->common || !*entry->long_name || hk_is_one_of(entry->long_name, own->common))
            g_option_context_add_main_entries(context, (GOptionEntry[]){*entry, {}}, nullptr);
    g_autoptr(GError) cause = nullptr;
    if (!g_option_context_parse_strv(context, &rest, &cause))
        return hk_fail(error, "habakkuk", "%s; see habakkuk --help", cause->message);
    if (arguments->compilers && arguments->compilers[1] && !(own && own->takes_compilers))
        return hk_fail(error, "habakkuk", "--cc is given twice; only `habakkuk bench` compares compilers");
    if (!own && !arguments->inputs && !arguments->build_folder && !arguments->prints_version)
        return hk_fail(error, "habakkuk",
                       "no source file is named; try habakkuk kernel.c, or see habakkuk --help");
    bool is_valid =
        check_counts(request, error) && read_cflags(arguments, error) && hk_read_model(arguments, error);
    for (char **setting = settings; is_valid && setting && *setting; setting++)
        is_valid = read_setting(arguments, *setting, error);
    for (char **branch = taken; is_valid && branch && *branch; branch++)
        is_valid = read_taken(arguments, *branch, error);
    request->run.fuses &= !no_fma;
    request->run.is_cold = is_cold;
    request->run.has_streaming_stores = streams;
    request->options.assumes_no_alias = no_alias;
    request->functions = (const char *const *)arguments->functions;
    request->has_graphs = arguments->prints_json || arguments->graphs;
    for (char **path = arguments->outputs; path && *path; path++)
        request->has_graphs |= !hk_is_patch(*path);
    return is_valid;
}

bool hk_is_same_file(const char *path, const char *other)
{
    g_autofree char *real = realpath(path, nullptr), *others = other ? realpath(other, nullptr) : nullptr;
    return real && g_strcmp0(real, others) == 0;
}

bool hk_arguments_check_outputs(const HkArguments *arguments, char **inputs, GError **error)
{
    for (int is_graph = 0; is_graph < 2; is_graph++)
        for (char **path = is_graph ? arguments->graphs : arguments->outputs; path && *path; path++) {
            if (!hk_report_check_path(*path, is_graph, error))
                return false;
            if (hk_is_same_file(*path, arguments->machine))
                return hk_fail(error, *path, "it is the machine file; write to another name");
            for (char **input = inputs; input && *input; input++)
                if (hk_is_same_file(*path, *input))
                    return hk_fail(error, *path, "it is one of the files to be read; write to another name");
            if (is_graph && arguments->outputs &&
                g_strv_contains((const char *const *)arguments->outputs, *path))
                return hk_fail(error, *path, "both -o and --dag name it; give each its own file");
        }
    return true;
}

void hk_arguments_clear(HkArguments *arguments)
{
    g_strfreev(arguments->inputs);
    g_strfreev(arguments->outputs);
    g_strfreev(arguments->graphs);
    g_strfreev(arguments->functions);
    g_free(arguments->machine);
    g_free(arguments->build_folder);
    g_free(arguments->cflags);
    g_free(arguments->profile);
    g_free(arguments->model_name);
    g_strfreev(arguments->compilers);
    g_clear_pointer(&arguments->flags, g_ptr_array_unref);
    g_clear_pointer(&arguments->arena, hk_arena_free);
}
