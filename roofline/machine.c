#include "roofline/machine.h"

#include "result/schema.h"
#include "roofline/host.h"
#include "support/embedded.h"
#include "support/error.h"

#include <string.h>

enum { MACHINE_FORMAT = 1 };

static double number_or(const json_t *object, const char *key, double otherwise)
{
    const json_t *value = json_object_get(object, key);
    return value ? json_number_value(value) : otherwise;
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

double hk_by_threads(const json_t *table, int threads, bool scales)
{
    double below = 0, below_value = 0, above = G_MAXINT, above_value = 0;
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)table, key, value) {
        double count = g_ascii_strtod(key, nullptr);
        if (count <= threads && count > below)
            below = count, below_value = json_number_value(value);
        if (count > threads && count < above)
            above = count, above_value = json_number_value(value);
    }
    if (above_value == 0)
        return scales ? below_value * threads / below : below_value;
    return below_value + (above_value - below_value) * (threads - below) / (above - below);
}

double hk_machine_peak_gflops(const HkMachine *machine, bool is_single, int threads)
{
    return hk_by_threads(
        json_object_get(json_object_get(machine->json, "peak_gflops"), is_single ? "fp32" : "fp64"), threads,
        true);
}

double hk_level_gbps(const HkLevel *level, const json_t *table, int threads)
{
    return hk_by_threads(table, threads, level->size_bytes > 0);
}

double hk_cost_cycles(const HkCost *cost)
{
    double most = 0;
    for (const HkPortUse *use = cost->uses; use < cost->uses + cost->use_count; use++)
        most = MAX(most, use->cycles / __builtin_popcount(use->ports));
    return most;
}

static bool read_ports(const HkMachine *machine, const char *names, uint32_t *ports)
{
    g_auto(GStrv) parts = g_strsplit(names, "|", -1);
    for (char **part = parts; *part; part++) {
        int port = 0;
        while (port < machine->port_count && strcmp(machine->ports[port], *part) != 0)
            port++;
        if (port == machine->port_count)
            return false;
        *ports |= UINT32_C(1) << port;
    }
    return *ports != 0;
}

/* A later row overrides an earlier one, for the types and widths that it names. */
static bool read_operation(HkMachine *machine, const json_t *row, const char *where, GError **error)
{
    HkCost cost = {.exists = true,
                   .latency_cycles = number_or(row, "latency", 0),
                   .lone_cycles = number_or(row, "lone_cycles", 0)};
    const char *names, *type = text_of(row, "type");
    const json_t *cycles;
    json_object_foreach (json_object_get(row, "cycles"), names, cycles) {
        HkPortUse *use = &cost.uses[cost.use_count++];
        use->cycles = json_number_value(cycles);
        if (!read_ports(machine, names, &use->ports))
            return hk_fail(error, where, "\"%s\" uses the port \"%s\"; add it to \"ports\"",
                           text_of(row, "op"), names);
    }
    for (HkWork work = 0; work < HK_WORK_NONE; work++)
        for (int single = 0; single < 2 && strcmp(hk_work_name(work), text_of(row, "op")) == 0; single++)
            for (int w = 0; w < machine->width_count; w++)
                if ((!type || single == (strcmp(type, "fp32") == 0)) &&
                    machine->width_bits[w] >= number_or(row, "bits", 0))
                    machine->costs[work][single][w] = cost;
    return true;
}

static bool read_core(HkMachine *machine, const char *where, GError **error)
{
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(machine->json, "ports"), i, item)
        machine->ports[machine->port_count++] = json_string_value(item);
    machine->width_count = 1;
    json_array_foreach (json_object_get(machine->json, "vector_bits"), i, item)
        machine->width_bits[machine->width_count++] = (int)json_number_value(item);
    json_array_foreach (json_object_get(machine->json, "operations"), i, item)
        if (!read_operation(machine, item, where, error))
            return false;
    for (HkWork work = 0; work < HK_WORK_NONE; work++)
        if (work != HK_WORK_FMA && !(machine->costs[work][0][0].exists && machine->costs[work][1][0].exists))
            return hk_fail(
                error, where,
                "\"operations\" has no cost for \"%s\"; add a row for it with no \"type\" or \"bits\"",
                hk_work_name(work));
    return true;
}

static bool read_levels(HkMachine *machine, const char *where, GError **error)
{
    const json_t *levels = json_object_get(machine->json, "memory"), *item;
    size_t i;
    json_array_foreach (levels, i, item) {
        bool is_last = i + 1 == json_array_size(levels);
        HkLevel *level = &machine->levels[machine->level_count++];
        *level = (HkLevel){.name = text_of(item, "name"),
                           .size_bytes = is_last ? 0 : number_or(item, "size_bytes", 0),
                           .ways = (int)number_or(item, "ways", 0),
                           .shared_by = (int)number_or(item, "shared_by", is_last ? machine->cores : 1),
                           .is_victim = i > 0 && json_is_true(json_object_get(item, "victim")),
                           .is_duplex = json_is_true(json_object_get(item, "duplex")),
                           .overlaps = json_is_true(json_object_get(item, "overlaps")),
                           .bytes_per_cycle = number_or(item, "bytes_per_cycle", 0),
                           .strided_cycles = number_or(item, "strided_cycles", 0),
                           .memset_gbps = json_object_get(item, "memset_gbps"),
                           .write_back_cost = number_or(item, "write_back_cost", 1),
                           .gbps = json_object_get(item, "gbps"),
                           .read_gbps = json_object_get(item, "read_gbps")};
        if (is_last ? strcmp(level->name, "memory") != 0 : level->size_bytes == 0)
            return hk_fail(error, where,
                           "list the caches in \"memory\" from L1 outwards, each with \"size_bytes\", and "
                           "end with one named \"memory\"");
    }
    return true;
}

static bool read_gpu(HkMachine *machine, const char *where, GError **error)
{
    const json_t *gpu = json_object_get(machine->json, "gpu"),
                 *latency = json_object_get(gpu, "load_latency"),
                 *launch = json_object_get(gpu, "launch_seconds"), *cycles = json_object_get(gpu, "cycles");
    machine->gpu =
        (HkGpu){(int)number_or(gpu, "multiprocessors", 0),
                (int)number_or(gpu, "most_threads", 0),
                (int)number_or(gpu, "most_blocks", 0),
                (int)number_or(gpu, "registers", 0),
                number_or(gpu, "shared_bytes", 0),
                number_or(gpu, "reserved_shared_bytes", 0),
                {number_or(latency, "L1", 0), number_or(latency, "L2", 0), number_or(latency, "memory", 0)},
                number_or(launch, "graph", 0),
                number_or(launch, "stream", 0),
                number_or(cycles, "lone_block", 0),
                number_or(cycles, "block", 0),
                number_or(cycles, "scattered_store", 0)};
    return !gpu || (machine->level_count == 3 && machine->cores == 1 && machine->width_count == 1) ||
           hk_fail(error, where,
                   "a GPU has the levels L1, L2 and memory, and no \"cores\" or \"vector_bits\"; see "
                   "docs/gpu.md");
}

/* What was not timed follows from the cost of a load. */
static void read_timings(HkMachine *machine)
{
    const json_t *cycles = json_object_get(machine->json, "cycles"),
                 *target = json_object_get(machine->json, "target");
    double load_latency = machine->costs[HK_WORK_LOAD][0][0].latency_cycles;
    machine->timings = (HkTimings){number_or(cycles, "split_load", 0),
                                   number_or(cycles, "split_store", 0),
                                   number_or(cycles, "integer_load", 0),
                                   number_or(cycles, "store_to_load", load_latency + 1),
                                   number_or(cycles, "gathered_element", machine->gather_cycles),
                                   number_or(cycles, "gather_latency", 3 * load_latency)};
    machine->scheduler_window =
        (int)number_or(machine->json, "scheduler_window", machine->reorder_window / 3.0);
    machine->cpu = text_of(target, "cpu");
    machine->is_arm = g_strcmp0(text_of(target, "architecture"), "aarch64") == 0;
}

static const char *shipped_text(const char *name)
{
    const char *extension = g_str_has_suffix(name, ".json") ? "" : ".json";
    g_autofree char *cpu = g_strconcat("machines/", name, extension, nullptr),
                    *gpu = g_strconcat("machines/gpu/", name, extension, nullptr);
    return strstr(name, ".schema") ? nullptr : hk_embedded_text(hk_embedded_text(cpu) ? cpu : gpu);
}

GStrv hk_machine_shipped_names()
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (int is_gpu = 0; is_gpu < 2; is_gpu++)
        for (const HkEmbedded *file = hk_embedded; file->path; file++) {
            if (!g_str_has_prefix(file->path, "machines/") || strstr(file->path, ".schema") ||
                g_str_has_prefix(file->path, "machines/gpu/") != is_gpu)
                continue;
            const char *base = strrchr(file->path, '/') + 1;
            g_autofree char *name = g_strndup(base, strlen(base) - strlen(".json"));
            g_strv_builder_add(names, name);
        }
    return g_strv_builder_end(names);
}

static bool fail_unknown(const char *name, GError **error)
{
    g_auto(GStrv) shipped = hk_machine_shipped_names();
    g_autofree char *names = g_strjoinv(", ", shipped);
    return hk_fail(error, name, "no such machine file; give a path, or one of %s", names);
}

static json_t *read_json(const char *name, GError **error)
{
    g_autofree char *contents = nullptr;
    g_autoptr(GError) cause = nullptr;
    size_t length = 0;
    bool is_file = g_file_test(name, G_FILE_TEST_IS_REGULAR);
    const char *text = !is_file                                                ? shipped_text(name)
                       : g_file_get_contents(name, &contents, &length, &cause) ? contents
                                                                               : nullptr;
    if (!text) {
        (void)(cause ? hk_fail(error, name, "%s; check its permissions", cause->message)
                     : fail_unknown(name, error));
        return nullptr;
    }
    size_t byte_order_mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t fault;
    json_t *json = json_loadb(text + byte_order_mark, (is_file ? length : strlen(text)) - byte_order_mark,
                              JSON_REJECT_DUPLICATES, &fault);
    g_autofree char *where = g_strdup_printf("%s:%d", name, fault.line);
    if (!json)
        hk_fail(error, where, "a machine file must be JSON in UTF-8 (%s); start from a copy of a shipped one",
                fault.text);
    return json;
}

static bool read_machine(HkMachine *machine, const char *name, GError **error)
{
    const json_t *json = machine->json;
    if (number_or(json, "format", 0) > MACHINE_FORMAT)
        return hk_fail(error, name, "its format is %g, and this release reads up to %d; upgrade habakkuk",
                       number_or(json, "format", 0), MACHINE_FORMAT);
    g_autofree char *fault = hk_schema_check(hk_embedded_text("machines/machine.schema.json"), json);
    if (fault)
        return hk_fail(error, name, "it is not a valid machine file: %s; see docs/machines.md", fault);
    machine->name = text_of(json, "name");
    machine->clock_ghz = number_or(json, "clock_ghz", 0);
    machine->cores = (int)number_or(json, "cores", 1);
    machine->line_bytes = number_or(json, "line_bytes", 64);
    machine->gather_cycles = number_or(json, "gather_cycles", 1);
    machine->reorder_window = (int)number_or(json, "reorder_window", 200);
    machine->issue_width = (int)number_or(json, "issue_width", 0);
    machine->allocates_on_write = !json_is_false(json_object_get(json, "write_allocate"));
    bool is_read = read_core(machine, name, error) && read_levels(machine, name, error) &&
                   read_gpu(machine, name, error);
    read_timings(machine);
    return is_read;
}

HkMachine *hk_machine_from_json(json_t *json, const char *where, GError **error)
{
    HkMachine *machine = g_new0(HkMachine, 1);
    machine->json = json;
    if (json && read_machine(machine, where, error))
        return machine;
    hk_machine_free(machine);
    return nullptr;
}

HkMachine *hk_machine_load_shipped(const char *name)
{
    return hk_machine_from_json(json_loads(shipped_text(name), 0, nullptr), name, nullptr);
}

static HkMachine *load_default(GError **error)
{
    g_autofree char *path = hk_host_machine_path();
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return hk_machine_load(path, error);
    HkMachine *machine = hk_machine_load_shipped(hk_shipped_nearest_to_host(&(bool){false}));
    machine->note = "the shipped machine closest to this host, not the host itself; run `habakkuk machine` "
                    "to measure that";
    return machine;
}

HkMachine *hk_machine_load(const char *name, GError **error)
{
    HkMachine *machine =
        name ? hk_machine_from_json(read_json(name, error), name, error) : load_default(error);
    if (machine)
        machine->is_default = !name;
    return machine;
}

bool hk_machine_is_host(const HkMachine *machine)
{
    bool is_same;
    const char *nearest = hk_shipped_nearest_to_host(&is_same);
    g_autoptr(HkMachine) host = is_same && !machine->is_default ? hk_machine_load_shipped(nearest) : nullptr;
    return machine->is_default || (host && g_strcmp0(host->cpu, machine->cpu) == 0);
}

char *hk_machine_checksum(const HkMachine *machine)
{
    g_autofree char *text =
                        json_dumps(machine->json, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(10)),
                    *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(checksum, 16);
}

void hk_machine_free(HkMachine *machine)
{
    json_decref(machine->json);
    g_free(machine);
}
