/* Turns the misses of each cache into bytes per iteration between the levels. */
#include "roofline/model.h"

#include <math.h>

typedef struct {
    HkScope *scope;
    const HkRun *run;
    const HkMachine *machine;
    const HkKernel *kernel;
    const HkLayout *layout;
    const HkSweep *sweep;
    HkTraffic *traffic;
    double iterations;
} Study;

static HkArrayTraffic *traffic_for(Study *study, GHashTable *known, const HkArray *array)
{
    HkArrayTraffic *own = g_hash_table_lookup(known, array);
    if (!own) {
        own = HK_MAKE(study->scope->arena, HkArrayTraffic, .array = array);
        hk_list_add(study->scope->arena, &study->traffic->arrays, own);
        g_hash_table_insert(known, (void *)array, own);
    }
    return own;
}

static void add_register_traffic(Study *study, GHashTable *known)
{
    HK_EACH (const HkDag, dag, study->kernel->dags)
        HK_EACH (const HkNode, node, dag->nodes)
            if (node->work == HK_WORK_LOAD || node->work == HK_WORK_STORE) {
                HkArrayTraffic *own =
                    traffic_for(study, known, node->store ? node->store->array : node->value->array);
                *(node->store ? &own->levels[0].written : &own->levels[0].loaded) +=
                    dag->share * node->size_bytes;
                *(node->store ? &own->is_written : &own->is_read) = true;
            }
}

static void add_streams(Study *study, GHashTable *known)
{
    const HkSweep *top = study->sweep;
    while (top->parent->parent)
        top = top->parent;
    HK_EACH (const HkUse, use, top->uses) {
        HkList streams = hk_use_streams(use, study->sweep->first_owner);
        HK_EACH (const HkStream, stream, streams) {
            HkArrayTraffic *own = traffic_for(study, known, use->array);
            own->use = use;
            own->streams = streams;
            own->share = MAX(own->share, stream->share);
            own->is_indirect |= stream->is_indirect;
            *(stream->access->is_store ? &own->is_written : &own->is_read) = true;
        }
    }
    HkList *arrays = &study->traffic->arrays;
    HK_EACH (HkArrayTraffic, array, *arrays)
        if (!array->use)
            array->use = HK_MAKE(study->scope->arena, HkUse, .array = array->array);
}

static bool is_streamed(const Study *study, const HkArrayTraffic *array)
{
    return array->is_written && !array->is_read && !array->is_indirect &&
           (study->run->has_streaming_stores || hk_loop_has_directive(study->kernel->loop, "nontemporal"));
}

/* `missed` is what the cache before `level` misses and dirties, in bytes per iteration. */
static HkTransfer transfer(const Study *study, const HkArrayTraffic *array, int level, HkTransfer missed)
{
    const HkLevel *far = &study->machine->levels[level];
    if (is_streamed(study, array))
        return (HkTransfer){0, far->size_bytes ? 0 : array->levels[0].written};
    if (!study->machine->allocates_on_write && !array->is_read)
        return (HkTransfer){0, missed.written};
    return (HkTransfer){missed.loaded, far->is_victim ? missed.loaded : missed.written};
}

static void add_to(HkTransfer *total, HkTransfer part, double weight)
{
    total->loaded += weight * part.loaded;
    total->written += weight * part.written;
}

static HkTransfer in_bytes(const Study *study, const HkArrayTraffic *array, HkTransfer lines)
{
    double scale = study->iterations > 0 ? array->share * study->machine->line_bytes / study->iterations : 0;
    return (HkTransfer){lines.loaded * scale, lines.written * scale};
}

/* A stride of the array that crowds it into a quarter of a cache's sets or fewer; 0 if it has none. */
static double crowding_stride(const Study *study, const HkArrayTraffic *array, int level)
{
    const HkLevel *cache = &study->machine->levels[level];
    for (int i = 0; cache->ways && !array->array->is_rows && i < array->streams.count; i++) {
        const HkStream *stream = array->streams.items[i];
        for (int depth = stream->sweep->loop->depth; depth > 0; depth--)
            if (stream->upright[depth] != 0 &&
                fmod(stream->upright[depth], 4 * study->machine->line_bytes) == 0)
                return fabs(stream->upright[depth]);
    }
    return 0;
}

static void add_conflicts(Study *study, HkCache cache, HkTransfer *lines)
{
    HkArena *arena = study->scope->arena;
    HK_EACH (HkArrayTraffic, array, study->traffic->arrays) {
        double stride = array_index < 16 ? crowding_stride(study, array, cache.level) : 0;
        HkTransfer crowded;
        cache.crowded = array->use;
        cache.arrays = &(HkList){(void *[]){(void *)array}, 1, 1};
        if (stride == 0 || study->run->has_padded_rows)
            continue;
        hk_cache_misses(&cache, &crowded);
        if (in_bytes(study, array, crowded).loaded <=
            1.1 * in_bytes(study, array, lines[array_index]).loaded + 0.1)
            continue;
        lines[array_index] = crowded;
        array->crowding_stride = stride;
        hk_list_add_text(
            arena, &study->traffic->warnings,
            hk_arena_printf(
                arena,
                "the stride of %s, %.0f bytes, crowds it into a few sets of %s; pad its rows by a cache line",
                array->array->name, stride, study->machine->levels[cache.level].name));
    }
}

/* In the worst case each indirect access misses, as often as its array's size against the cache's lets it. */
static HkTransfer worst_misses(const Study *study, const HkArrayTraffic *array, const HkCache *cache,
                               HkTransfer best)
{
    HkRegion call = {study->layout->body, &(HkPoint){.trace = 0}, 1, study->sweep->first_owner,
                     study->sweep->first_owner};
    double line_bytes = study->machine->line_bytes,
           declared = array->array->var ? (double)array->array->type->size_bytes : 0;
    double bytes = declared ? declared
                            : line_bytes * hk_footprint_lines(study->layout, &call, array->use,
                                                              (HkMeasure){line_bytes, 0, true, true});
    double rate = line_bytes * MAX(1 - cache->capacity_bytes / bytes, 0);
    HkTransfer worst = {0, 0};
    HK_EACH (const HkStream, stream, array->streams)
        if (stream->sweep == study->sweep)
            *(stream->access->is_store ? &worst.written : &worst.loaded) +=
                rate * stream->indirect_count * stream->share;
    return (HkTransfer){MAX(MAX(worst.loaded, worst.written), best.loaded), MAX(worst.written, best.written)};
}

/* Real caches keep part of what overflows them, so the least traffic is that of a cache twice the size, less
 * the share of the nest's data that could stay in this one. */
static void add_least(Study *study, HkCache cache, HkTransfer *lines)
{
    HkTraffic *traffic = study->traffic;
    double leaving = study->run->is_cold ? 1 : MAX(1 - cache.capacity_bytes / traffic->working_set_bytes, 0);
    if (leaving > 0 && study->sweep->loop->depth > 1) {
        cache.capacity_bytes =
            MAX(cache.capacity_bytes, MIN(2 * cache.capacity_bytes, traffic->working_set_bytes / 2));
        hk_cache_misses(&cache, lines);
    }
    HK_EACH (const HkArrayTraffic, array, traffic->arrays)
        add_to(&traffic->least[cache.level + 1],
               transfer(study, array, cache.level + 1, in_bytes(study, array, lines[array_index])),
               is_streamed(study, array) ? 1 : leaving);
}

static void add_level(Study *study, int level)
{
    HkTraffic *traffic = study->traffic;
    HkCache cache = {study->run,
                     study->layout,
                     study->sweep,
                     &traffic->arrays,
                     level,
                     hk_level_capacity_bytes(study->run, level),
                     hk_scope_call_bytes(study->scope, study->layout, level),
                     nullptr,
                     study->run->is_cold};
    size_t count = (size_t)traffic->arrays.count + 1;
    g_autofree HkTransfer *lines = g_new0(HkTransfer, count);
    hk_cache_misses(&cache, lines);
    g_autofree HkTransfer *least = g_memdup2(lines, count * sizeof *lines);
    add_least(study, cache, least);
    add_conflicts(study, cache, lines);
    HK_EACH (HkArrayTraffic, array, traffic->arrays) {
        HkTransfer missed = in_bytes(study, array, lines[array_index]);
        if (level > 0 && !is_streamed(study, array) &&
            array->is_read) /* only what one cache misses reaches the next */
            missed.loaded = MIN(missed.loaded, array->levels[level].loaded);
        array->levels[level + 1] = transfer(study, array, level + 1, missed);
        add_to(&traffic->worst[level + 1],
               transfer(study, array, level + 1,
                        array->is_indirect ? worst_misses(study, array, &cache, missed) : missed),
               1);
        traffic->is_indirect |= array->is_indirect;
    }
}

static bool moves_along(const Study *study, const HkSweep *sweep)
{
    HK_EACH (const HkArrayTraffic, array, study->traffic->arrays)
        HK_EACH (const HkStream, stream, array->streams)
            if (stream->sweep->loop->depth >= sweep->loop->depth && stream->strides[sweep->loop->depth] != 0)
                return true;
    return false;
}

/* Loops around the nest that move nothing, as a time loop does not, are left out of its compulsory bytes. */
static void measure_nest(Study *study)
{
    HkTraffic *traffic = study->traffic;
    HkPoint point = {};
    const HkSweep *top = study->sweep;
    for (const HkSweep *sweep = top; sweep->parent; sweep = sweep->parent)
        top = moves_along(study, sweep) || sweep->shapes_inner ? sweep : top;
    hk_sweep_typical_point(study->sweep, &point);
    traffic->inner_trips = (double)hk_sweep_trips(study->sweep, &point);
    double repeats = 1, line_bytes = study->machine->line_bytes;
    for (const HkSweep *sweep = top->parent; sweep; sweep = sweep->parent)
        repeats *= (double)hk_sweep_trips(sweep, &point);
    HkRegion nest = {top, &point, hk_sweep_trips(top, &point), study->sweep->first_owner,
                     study->sweep->first_owner};
    point.counters[top->loop->depth] = 0;
    traffic->working_set_bytes =
        hk_region_bytes(study->run, study->layout, &nest, study->machine->level_count - 2);
    HK_EACH (HkArrayTraffic, array, traffic->arrays)
        for (int stores = 0; stores < 2; stores++)
            traffic->compulsory_bytes += *(stores ? &array->compulsory.written : &array->compulsory.loaded) =
                array->share * line_bytes * repeats / MAX(study->iterations, 1) *
                hk_footprint_lines(study->layout, &nest, array->use,
                                   (HkMeasure){line_bytes, 0, !stores, stores});
}

/* The step from one point to the next: the least that a subscript parameter moves an address by. */
static int64_t point_stride(const HkValue *address)
{
    int64_t least = 0, coefficient;
    for (int i = 0; i < hk_poly_term_count(address); i++)
        if (hk_poly_term(address, i, &coefficient)->type->kind != HK_TYPE_POINTER)
            least = least ? MIN(least, hk_gcd(coefficient, 0)) : hk_gcd(coefficient, 0);
    return least;
}

/* A point-wise kernel is taken to sweep a grid too large for any cache, with its neighbours' elements reused.
 */
static void add_point_wise(Study *study)
{
    g_autoptr(GHashTable) strides = g_hash_table_new(nullptr, nullptr);
    HK_EACH (const HkNode, node, study->kernel->all_arms->nodes) {
        const HkArray *array = node->store                  ? node->store->array
                               : node->work == HK_WORK_LOAD ? node->value->array
                                                            : nullptr;
        int64_t stride = array ? point_stride(node->store ? node->store->address : node->value->args[0]) : 0;
        if (stride)
            g_hash_table_insert(strides, (void *)array,
                                GINT_TO_POINTER((int)MIN(stride, (int64_t)study->machine->line_bytes)));
    }
    HK_EACH (HkArrayTraffic, array, study->traffic->arrays) {
        double bytes = g_hash_table_size(strides)
                           ? GPOINTER_TO_INT(g_hash_table_lookup(strides, array->array))
                           : MAX(array->levels[0].loaded, array->levels[0].written);
        study->traffic->compulsory_bytes += bytes * (array->is_read + array->is_written);
        for (int level = 1; level < study->machine->level_count; level++) {
            array->levels[level] =
                transfer(study, array, level, (HkTransfer){bytes, array->is_written ? bytes : 0});
            add_to(&study->traffic->least[level], array->levels[level], 1);
        }
    }
}

HkTraffic hk_traffic_of(HkScope *scope, const HkKernel *kernel)
{
    HkTraffic traffic = {.working_set_bytes = NAN, .inner_trips = INFINITY, .iterations = 1};
    Study study = {.scope = scope,
                   .run = scope->run,
                   .machine = scope->run->machine,
                   .kernel = kernel,
                   .traffic = &traffic};
    g_autoptr(GHashTable) known = g_hash_table_new(nullptr, nullptr);
    add_register_traffic(&study, known);
    if (kernel->loop->stmt) {
        study.layout = hk_scope_layout(scope, kernel, nullptr);
        study.sweep = hk_layout_sweep(study.layout, kernel->loop);
        traffic.iterations = study.iterations = hk_sweep_iterations(study.sweep);
        add_streams(&study, known);
        measure_nest(&study);
        for (int level = 0; level + 1 < study.machine->level_count; level++)
            add_level(&study, level);
    } else {
        add_point_wise(&study);
    }
    HK_EACH (const HkArrayTraffic, array, traffic.arrays)
        for (int level = 0; level < study.machine->level_count; level++)
            add_to(&traffic.expected[level], array->levels[level], 1);
    for (int level = 0; level < study.machine->level_count; level++) {
        const HkTransfer *expected = &traffic.expected[level], *least = &traffic.least[level];
        traffic.least[level] =
            (HkTransfer){MIN(least->loaded, expected->loaded), MIN(least->written, expected->written)};
        traffic.worst[level] = level && traffic.is_indirect ? traffic.worst[level] : *expected;
    }
    return traffic;
}
