#include "roofline/gpu_machine.h"

#include "result/result.h"
#include "result/schema.h"
#include "roofline/describe.h"
#include "roofline/gpu.h"
#include "support/embedded.h"
#include "support/error.h"

#include <math.h>
#include <string.h>

/* A multiprocessor issues an instruction for four warps in a cycle. */
static const double issue_cycles = 0.25, least_steadiness = 0.9;

static char *name_for(const char *device)
{
    return g_strcanon(g_ascii_strdown(device, -1), G_CSET_a_2_z G_CSET_DIGITS, '-');
}

char *hk_gpu_machine_path(const char *device)
{
    g_autofree char *name = name_for(device), *file = g_strconcat("gpu-", name, ".json", nullptr);
    return g_build_filename(g_get_user_cache_dir(), "habakkuk", "machines", file, nullptr);
}

HkMachine *hk_gpu_machine_find(const char *device, GError **error)
{
    g_autofree char *path = hk_gpu_machine_path(device);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return hk_machine_load(path, error);
    g_auto(GStrv) names = hk_machine_shipped_names();
    for (char **name = names; *name && *device; name++) {
        g_autoptr(HkMachine) machine = hk_machine_load_shipped(*name);
        if (strcmp(hk_json_text_at(machine->json, "gpu.device"), device) == 0)
            return g_steal_pointer(&machine);
    }
    return nullptr;
}

static json_t *for_whole_gpu(double figure)
{
    return json_pack("{so}", "1", hk_describe_figure(figure));
}

static void add_level(json_t *levels, const char *name, double size_bytes, double gbps)
{
    json_t *level = hk_json_add(
        levels, json_pack("{ss so ss}", "name", name, "gbps", for_whole_gpu(gbps), "source", "probe"));
    if (size_bytes > 0)
        hk_json_set_number(level, "size_bytes", size_bytes);
}

/* L1 is what a multiprocessor has, shared memory included, and its bandwidth is that of them all. */
static json_t *describe_levels(const json_t *raw)
{
    json_t *levels = json_array();
    double memory = 0;
    for (const char *const *kind = (const char *const[]){"load", "store", "copy", "cudaMemcpy", nullptr};
         *kind; kind++)
        memory = fmax(memory, hk_json_number_at(hk_json_at(raw, "gbps"), *kind));
    add_level(levels, "L1", hk_json_number_at(raw, "gpu.shared_bytes"), hk_json_number_at(raw, "gbps.L1"));
    add_level(levels, "L2", hk_json_number_at(raw, "l2_bytes"), hk_json_number_at(raw, "gbps.L2"));
    add_level(levels, "memory", 0, memory);
    return levels;
}

static void add_measured(json_t *machine, const json_t *raw, const json_t *sample)
{
    const char *op = hk_json_text_at(sample, "op"), *type = hk_json_text_at(sample, "type");
    double per_ns = hk_json_number_at(sample, "per_ns"),
           cycles = HK_WARP * hk_json_number_at(raw, "gpu.multiprocessors") *
                    hk_json_number_at(raw, "clock_ghz") / per_ns;
    const char *pipe = !hk_is_one_of(op, "add mul fma") ? "divide and libm"
                       : strcmp(type, "fp64") == 0      ? "FP64"
                                                        : "FP32";
    hk_json_add(hk_json_at(machine, "operations"),
                json_pack("{ss ss sO sO s{so sf} ss}", "op", op, "type", type, "latency",
                          hk_json_at(sample, "latency"), "lone_cycles", hk_json_at(sample, "lone_cycles"),
                          "cycles", pipe, hk_describe_figure(cycles), "issue", issue_cycles, "source",
                          "probe"));
    if (strcmp(op, "fma") == 0)
        hk_json_set(hk_json_at(machine, "peak_gflops"), type, for_whole_gpu(2 * per_ns));
}

/* A sign is a modifier on an operand, and so is much of an address. The rest take a slot at the least. */
static void add_unmeasured(json_t *machine, const json_t *raw)
{
    for (HkWork work = 0; work < HK_WORK_NONE; work++) {
        bool is_free = work == HK_WORK_NEG || work == HK_WORK_ABS;
        if (work > HK_WORK_FMA && !hk_work_is_libm(work))
            hk_json_add(
                hk_json_at(machine, "operations"),
                json_pack("{ss so si s{sf} ss}", "op", hk_work_name(work), "latency",
                          hk_json_number(work == HK_WORK_LOAD ? hk_json_number_at(raw, "load_latency.L1")
                                         : is_free            ? 0
                                                              : 4),
                          "lone_cycles", !is_free, "cycles", "issue", is_free ? 0 : issue_cycles, "source",
                          "slots"));
    }
}

bool hk_gpu_raw_check(const json_t *raw, const char *where, GError **error)
{
    g_autofree char *fault = raw ? hk_schema_check(hk_embedded_text("machines/gpu/probe.schema.json"), raw)
                                 : g_strdup("it is not JSON");
    return !fault ||
           hk_fail(error, where, "it is not a record of habakkuk-gpu-probe (%s); make it again", fault);
}

HkMachine *hk_gpu_calibrate(const json_t *raw, const char *where, GError **error)
{
    if (hk_json_number_at(raw, "steadiness") < least_steadiness) {
        hk_fail(
            error, where,
            "the GPU is busy, so its roofs did not repeat and nothing is saved; measure it when it is idle");
        return nullptr;
    }
    const char *device = hk_json_text_at(raw, "device");
    g_autofree char *name = name_for(device);
    json_t *gpu = json_copy(hk_json_at(raw, "gpu"));
    hk_json_set_text(gpu, "device", device);
    for (const char *const *key = (const char *const[]){"load_latency", "launch_seconds", "cycles", nullptr};
         *key; key++)
        json_object_set(gpu, *key, hk_json_at(raw, *key));
    json_t *machine = json_pack(
        "{si ss ss+ sO si sb so s{} so s[ssss] s[] s{sO} s{ss ss ss} s{ss ss}}", "format", 1, "name", name,
        "description", device, ", as measured", "clock_ghz", hk_json_at(raw, "clock_ghz"), "line_bytes",
        HK_SECTOR_BYTES, "write_allocate", false, "gpu", gpu, "peak_gflops", "memory", describe_levels(raw),
        "ports", "FP64", "FP32", "divide and libm", "issue", "operations", "details", "gbps",
        hk_json_at(raw, "gbps"), "source_of", "clock_ghz", "probe", "gpu", "probe", "peak_gflops", "probe",
        "sources", "probe", "Measured by habakkuk machine --gpu.", "slots",
        "Derived: at least one of the four issue slots of a cycle, and the shortest latency of any "
        "instruction.");
    HK_JSON_EACH (sample, hk_json_at(raw, "operations"))
        add_measured(machine, raw, sample);
    add_unmeasured(machine, raw);
    return hk_machine_from_json(machine, where, error);
}
