/* Says which reuse each loop carries, and up to what sizes it stays in each cache. How a footprint grows with
 * a size is found by laying the function out again with that size much larger. */
#include "roofline/model.h"

#include <math.h>
#include <string.h>

enum { MOST_SIZES = 6, SETTLED_ITERATIONS = 4, PROBE_FACTOR = 64 };

typedef struct {
    const char *name;
    double value, larger;
    const HkLayout *layout; /* with it at `larger` */
} Size;

typedef struct {
    HkScope *scope;
    const HkKernel *kernel;
    const HkLayout *layout;
    HkList sizes;
} Study;

static void list_sizes(Study *study)
{
    HkScope *scope = study->scope;
    HkList needed = hk_nest_sizes(scope->sizes, study->kernel->loop);
    HK_EACH (const HkValue, size, needed) {
        const HkValue *bound = hk_sizes_bind(scope->sizes, size, false);
        const HkAssumed *assumed = hk_scope_assumed(scope, study->kernel, size);
        double value = bound->kind == HK_VALUE_INT          ? (double)bound->integer
                       : assumed && !assumed->is_row_length ? assumed->value
                                                            : 0;
        if (value < 2 || value > 1e12 || study->sizes.count == MOST_SIZES)
            continue;
        HkSetting *larger =
            HK_MAKE(scope->arena, HkSetting, .name = hk_value_name(size), .value = value * PROBE_FACTOR);
        hk_list_add(scope->arena, &study->sizes,
                    HK_MAKE(scope->arena, Size, larger->name, value, larger->value,
                            hk_scope_layout(scope, study->kernel, larger)));
    }
}

/* Where inner bounds move, the largest iteration is the one that has to fit. */
static double iteration_bytes(const Study *study, const HkLayout *layout, const HkLoop *loop, int level)
{
    if (!loop->stmt)
        return hk_scope_call_bytes(study->scope, layout, level);
    const HkSweep *sweep = hk_layout_sweep(layout, loop);
    HkPoint point = {};
    HkRegion region = {sweep, &point, 1, sweep->first_owner, sweep->last_owner};
    hk_sweep_typical_point(sweep, &point);
    double bytes = 0;
    for (int end = 0; end <= sweep->shapes_inner; end++) {
        point.counters[loop->depth] = end ? MAX(hk_sweep_trips(sweep, &point) - 1, 0) : 0;
        bytes = MAX(bytes, hk_region_bytes(study->scope->run, layout, &region, level));
    }
    return bytes;
}

/* To ten binary digits, so that the edges of a grid do not turn 16384 into 16386. */
static double rounded_limit(double limit)
{
    double grain = exp2(MAX(floor(log2(limit + 1)) - 9, 0));
    return round(limit / grain) * grain;
}

/* Fits bytes = scale * (the product of some sizes, each to a power) + rest, and solves for the product. */
static void find_limits(const Study *study, HkReuse *reuse)
{
    const HkRun *run = study->scope->run;
    HkList factors = {};
    double product = 1, scale = 0, rest = 0, root = 1;
    HkList sizes =
        reuse->loop->stmt || !hk_scope_probed_nest(study->scope, study->kernel) ? study->sizes : (HkList){};
    HK_EACH (const Size, size, sizes) {
        double bytes = iteration_bytes(study, size->layout, reuse->loop, 0);
        int power =
            bytes > 4 * reuse->bytes ? (int)ceil(log(bytes / reuse->bytes) / log(PROBE_FACTOR) - 0.15) : 0;
        if (power <= 0)
            continue;
        scale = (bytes - reuse->bytes) / (pow(PROBE_FACTOR, power) - 1);
        rest = factors.count ? 0 : MAX(reuse->bytes - scale, 0);
        root = factors.count ? 1 : power;
        for (int i = 0; i < MIN(power, 4); i++)
            hk_list_add(study->scope->arena, &factors, size->name), product *= size->value;
    }
    if (factors.count > root)
        scale = reuse->bytes;
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int i = 0; i < factors.count && (i == 0 || root == 1); i++)
        g_string_append_printf(text, "%s%s", i ? "*" : "", (const char *)factors.items[i]);
    reuse->sizes = factors.count ? hk_arena_printf(study->scope->arena, "%s", text->str) : nullptr;
    for (int level = 0; level + 1 < run->machine->level_count; level++) {
        double bytes = hk_run_threads(run) > 1 ? iteration_bytes(study, study->layout, reuse->loop, level)
                                               : reuse->bytes;
        double room = hk_level_capacity_bytes(run, level) * reuse->bytes / bytes;
        reuse->holds[level] = reuse->bytes <= room;
        room -= rest > 0.02 * room ? rest : 0;
        reuse->limits[level] =
            factors.count ? rounded_limit(pow(MAX(room, 0) * product / scale, 1 / root)) : NAN;
    }
}

/* What of an array a loop's iterations have in common, in words; nullptr if little. */
static const char *kept_of(const Study *study, const HkSweep *sweep, const HkArrayTraffic *array)
{
    HkPoint point = {};
    hk_sweep_typical_point(sweep, &point);
    int owner = hk_layout_sweep(study->layout, study->kernel->loop)->first_owner,
        inside = study->kernel->loop->depth - sweep->loop->depth;
    HkRegion region = {sweep, &point, 1, owner, owner};
    HkMeasure measure = {study->scope->run->machine->line_bytes, 0, true, true};
    double one = hk_footprint_lines(study->layout, &region, array->use, measure);
    region.iterations = SETTLED_ITERATIONS;
    double fresh = -hk_footprint_lines(study->layout, &region, array->use, measure);
    region.iterations++;
    fresh += hk_footprint_lines(study->layout, &region, array->use, measure);
    if (one < 4 || fresh > 0.8 * one)
        return nullptr;
    double layers = round(one / MAX(fresh, 1e-9));
    bool is_layered = layers < 32 && inside <= 2;
    HK_EACH (const HkStream, stream, array->streams)
        is_layered &= stream->sweep->loop->depth < sweep->loop->depth ||
                      fabs(stream->strides[sweep->loop->depth]) >= measure.line_bytes;
    return is_layered ? hk_arena_printf(study->scope->arena, "%.0f %s of %s", MAX(layers, 2),
                                        inside == 1 ? "rows" : "planes", array->array->name)
                      : array->array->name;
}

HkList hk_find_reuse(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic)
{
    HkList found = {};
    bool is_in_blocks = false; /* conditions on the shape of a launch would be no use on a CPU */
    for (const HkLoop *loop = kernel->loop; loop->stmt; loop = loop->parent)
        is_in_blocks |= loop->stmt->launch & HK_OVER_THREADS;
    if (!kernel->loop->stmt || traffic->arrays.count == 0 || is_in_blocks)
        return found;
    Study study = {scope, kernel, hk_scope_layout(scope, kernel, nullptr), {0}};
    list_sizes(&study);
    for (const HkLoop *loop = kernel->loop->parent; loop; loop = loop->parent) {
        HkList kept = {};
        for (int i = 0; loop->stmt && i < traffic->arrays.count; i++) {
            const char *what = kept_of(&study, hk_layout_sweep(study.layout, loop), traffic->arrays.items[i]);
            if (what)
                hk_list_add(scope->arena, &kept, what);
        }
        HkReuse reuse = {.loop = loop,
                         .what = loop->stmt ? hk_list_join(scope->arena, &kept, "and", 2) : "all its data",
                         .bytes = iteration_bytes(&study, study.layout, loop, 0)};
        const HkReuse *inner = found.count ? found.items[found.count - 1] : nullptr;
        if ((loop->stmt && kept.count == 0) || reuse.bytes == 0 ||
            (inner && reuse.bytes < 1.05 * inner->bytes))
            continue;
        find_limits(&study, &reuse);
        hk_list_add(scope->arena, &found, hk_arena_copy(scope->arena, &reuse, sizeof reuse));
    }
    return found;
}
