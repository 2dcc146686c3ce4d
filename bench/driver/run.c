/* Writes a plan, runs a driver on it, and says what went wrong if it does not finish. */
#include "bench/driver/harness.h"

#include "support/folder.h"

#include <glib/gstdio.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Of what the system says is available. */
constexpr double USABLE_MEMORY = 0.8;

int hk_driver_cpus()
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

static double number_in(const char *path, const char *label)
{
    g_autofree char *text = nullptr;
    const char *at = g_file_get_contents(path, &text, nullptr, nullptr) ? strstr(text, label) : nullptr;
    return at && g_ascii_isdigit(at[strlen(label) + strspn(at + strlen(label), " ")])
               ? g_ascii_strtod(at + strlen(label), nullptr)
               : G_MAXINT64;
}

/* Cores come before their second hardware threads. */
static void choose_cpus(HkPlan *plan)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    int wanted = MIN(plan->threads * plan->copies, HK_PLAN_MOST_CPUS);
    for (int is_sibling = 0; is_sibling < 2 && wanted > 1; is_sibling++)
        for (int cpu = 0; cpu < CPU_SETSIZE && plan->cpu_count < wanted; cpu++) {
            g_autofree char *path =
                g_strdup_printf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
            if (CPU_ISSET((size_t)cpu, &allowed) && (number_in(path, "") < cpu) == is_sibling)
                plan->cpus[plan->cpu_count++] = cpu;
        }
}

cpu_set_t hk_driver_pin(int threads)
{
    HkPlan plan = {.threads = threads, .copies = 1, .cpus = {MAX(sched_getcpu(), 0)}};
    cpu_set_t before, chosen;
    CPU_ZERO(&chosen);
    choose_cpus(&plan);
    for (int i = 0; i < MAX(plan.cpu_count, 1); i++)
        CPU_SET((size_t)plan.cpus[i], &chosen);
    sched_getaffinity(0, sizeof before, &before);
    sched_setaffinity(0, sizeof chosen, &chosen);
    return before;
}

static GStrv environment_for(const HkPlan *plan)
{
    g_autoptr(GString) places = g_string_new(nullptr);
    g_autofree char *threads = g_strdup_printf("%d", plan->threads);
    for (int i = 0; i < plan->threads && i < plan->cpu_count; i++)
        g_string_append_printf(places, "%s{%d}", i ? "," : "", plan->cpus[i]);
    GStrv environment = g_environ_setenv(g_get_environ(), "OMP_NUM_THREADS", threads, TRUE);
    environment = g_environ_setenv(environment, "OMP_PROC_BIND", plan->threads > 1 ? "close" : "false", TRUE);
    environment = g_environ_setenv(environment, "OMP_STACKSIZE", "256M", FALSE);
    return plan->threads > 1 ? g_environ_setenv(environment, "OMP_PLACES", places->str, TRUE)
                             : g_environ_unsetenv(environment, "OMP_PLACES");
}

static bool write_plan(const char *path, const HkInputs *inputs, const HkPlan *plan, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_append(g_byte_array_new(), (const guint8 *)plan, sizeof *plan);
    HK_EACH (HkInput, input, inputs->all)
        input->node.sibling = HK_PLAN_NONE;
    HK_EACH (HkInput, input, inputs->all) {
        input->node.child = HK_PLAN_NONE;
        g_strlcpy(input->node.name, input->name, sizeof input->node.name);
        HK_EACH (const HkInput, child, input->children)
            *(child_index ? &((HkInput *)input->children.items[child_index - 1])->node.sibling
                          : &input->node.child) = child->number;
        g_byte_array_append(bytes, (const guint8 *)&input->node, sizeof input->node);
    }
    return g_file_set_contents_full(path, (const char *)bytes->data, bytes->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

/* Fortran's automatic arrays lie on the stack. */
static void lift_limits([[maybe_unused]] void *data)
{
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0)
        setrlimit(RLIMIT_STACK, &(struct rlimit){stack.rlim_max, stack.rlim_max});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static const char *advice_for(const HkInputs *inputs, const char *what)
{
    if (strstr(what, "not enough memory"))
        return "set the sizes lower";
    if (inputs->unseen.count > 0 && strstr(what, "null pointer"))
        return hk_arena_printf(
            inputs->arena, "it calls %s, so name the source file or the library (-lNAME) that holds that too",
            hk_list_join(inputs->arena, &inputs->unseen, "and", 5));
    return "give it the sizes and the data that it expects with --set and --fill, or time it in its program "
           "with `habakkuk run`";
}

static bool explain(const HkInputs *inputs, const HkPlan *plan, int status, char *said, GError **error)
{
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        return hk_inputs_fail(inputs->entry, error,
                              "a call did not end in %.0f s; set the sizes lower, give it data that ends its "
                              "loops with --set and --fill, or raise --timeout",
                              plan->longest_call_seconds);
    const char *last = strrchr(g_strchomp(said), '\n') ? strrchr(said, '\n') + 1 : said;
    bool is_own = WIFEXITED(status) && WEXITSTATUS(status) == HK_PLAN_FAILURE;
    const char *what = is_own                ? last
                       : WIFSIGNALED(status) ? hk_arena_printf(inputs->arena, "it was ended by a signal (%s)",
                                                               g_strsignal(WTERMSIG(status)))
                                             : "it stopped the program";
    what = is_own || !*last ? what : hk_arena_printf(inputs->arena, "%s, saying \"%.200s\"", what, last);
    return hk_inputs_fail(inputs->entry, error, "%s; %s", what, advice_for(inputs, what));
}

json_t *hk_driver_run(const char *program, HkInputs *inputs, HkPlan plan, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(program),
                    *plan_path = g_build_filename(folder, "hk_plan", nullptr),
                    *record_path = g_build_filename(folder, "hk_record.json", nullptr), *said = nullptr,
                    *text = nullptr;
    plan.node_count = inputs->all.count;
    plan.starts_afresh = hk_inputs_steer_next_call(inputs);
    plan.most_bytes = (int64_t)(USABLE_MEMORY *
                                MIN(1024 * number_in("/proc/meminfo", "MemAvailable:"),
                                    number_in("/sys/fs/cgroup/memory.max", "")) /
                                plan.copies);
    choose_cpus(&plan);
    if (inputs->bytes > (double)plan.most_bytes) {
        g_autofree char *needed = g_format_size((guint64)MIN(inputs->bytes, 1e19)),
                        *free = g_format_size((guint64)plan.most_bytes);
        hk_inputs_fail(inputs->entry, error,
                       "its data would take %s, where %s can be had; set the sizes lower", needed, free);
        return nullptr;
    }
    g_auto(GStrv) environment = environment_for(&plan);
    int status = 0;
    g_unlink(record_path);
    if (!write_plan(plan_path, inputs, &plan, error) ||
        !g_spawn_sync(folder, (char *[]){(char *)program, plan_path, record_path, nullptr}, environment,
                      G_SPAWN_STDOUT_TO_DEV_NULL, lift_limits, nullptr, nullptr, &said, &status, error))
        return nullptr;
    hk_folder_obey_signal();
    json_t *record = status == 0 && g_file_get_contents(record_path, &text, nullptr, nullptr)
                         ? hk_json_parse(text)
                         : nullptr;
    if (!record)
        explain(inputs, &plan, status, said, error);
    return record;
}
