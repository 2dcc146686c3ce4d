/* Misses in one cache that keeps what was used most recently. If the last k iterations of a loop fit, an
 * iteration misses only what those did not touch: the footprint of k + 1 iterations less that of k. If not
 * even one fits, the same is asked of the loops inside it. Layer conditions, blocking and reuse between
 * neighbouring loops are all cases of this. A line is charged to the first kernel that touches it. */
#include "roofline/model.h"

#include <math.h>

/* Samples along a loop whose inner bounds move; and how many loops back a line may have been brought in. */
enum { STRATA = 8, FEWER_STRATA = 3, MOST_NEIGHBOURS = 8 };

static double shared_part(const HkRun *run, const HkUse *use, int level)
{
    int sharers = MIN(hk_run_threads(run), run->machine->levels[level].shared_by);
    for (int i = 0; sharers > 1 && i < use->streams.count; i++)
        if (!((const HkStream *)use->streams.items[i])->is_shared)
            return 1;
    return 1.0 / sharers;
}

double hk_level_capacity_bytes(const HkRun *run, int level)
{
    const HkLevel *cache = &run->machine->levels[level];
    return cache->size_bytes / MIN(hk_run_threads(run) * hk_run_ranks(run), cache->shared_by) +
           (cache->is_victim ? hk_level_capacity_bytes(run, level - 1) : 0);
}

static double measure_room(const HkCache *cache, const HkRegion *region)
{
    const HkMachine *machine = cache->run->machine;
    const HkLevel *level = &machine->levels[cache->level];
    double lines = 0;
    HK_EACH (const HkUse, use, region->sweep->uses) {
        HkMeasure measure = {machine->line_bytes, use == cache->crowded ? level->size_bytes / level->ways : 0,
                             true, true};
        lines += hk_footprint_lines(cache->layout, region, use, measure) *
                 shared_part(cache->run, use, cache->level);
    }
    return lines * machine->line_bytes;
}

/* Every level, and every kernel of a nest, asks about much the same regions. */
static double room_taken(const HkCache *cache, const HkRegion *region)
{
    if (cache->crowded)
        return measure_room(cache, region);
    int64_t key[HK_DEEPEST_NEST + 6] = {
        (intptr_t)region->sweep, region->iterations, region->first_owner, region->last_owner,
        MIN(hk_run_threads(cache->run), cache->run->machine->levels[cache->level].shared_by)};
    size_t count = 5;
    for (int depth = 0; depth <= region->sweep->loop->depth; depth++)
        key[count++] = region->point->counters[depth];
    g_autoptr(GBytes) name = g_bytes_new(key, count * sizeof *key);
    double *bytes = g_hash_table_lookup(cache->layout->rooms, name);
    if (!bytes)
        g_hash_table_insert(cache->layout->rooms, g_steal_pointer(&name),
                            bytes = HK_MAKE(cache->layout->arena, double, measure_room(cache, region)));
    return *bytes;
}

double hk_region_bytes(const HkRun *run, const HkLayout *layout, const HkRegion *region, int level)
{
    return room_taken(&(HkCache){.run = run, .layout = layout, .level = level}, region);
}

static HkRegion window(const HkSweep *sweep, HkPoint *point, int64_t first, int64_t iterations)
{
    point->counters[sweep->loop->depth] = first;
    return (HkRegion){sweep, point, iterations, sweep->first_owner, sweep->last_owner};
}

/* Adds `weight` times the lines of a region that the kernel is the first to touch. */
static void add_own(const HkCache *cache, HkRegion region, double weight, HkTransfer *lines)
{
    int owner = cache->kernel->first_owner;
    HK_EACH (const HkArrayTraffic, array, *cache->arrays)
        for (int stores_only = 0; stores_only <= array->is_written && region.iterations > 0; stores_only++) {
            HkMeasure measure = {cache->run->machine->line_bytes, 0, !stores_only, true};
            region.last_owner = owner;
            double own = hk_footprint_lines(cache->layout, &region, array->use, measure);
            region.last_owner = owner - 1;
            own -= owner > region.first_owner
                       ? hk_footprint_lines(cache->layout, &region, array->use, measure)
                       : 0;
            *(stores_only ? &lines[array_index].written : &lines[array_index].loaded) +=
                weight * own * shared_part(cache->run, array->use, cache->level);
        }
}

/* About how many iterations fit, of the `most` that end before `edge`, or that start there if `forwards`. */
static int64_t fitting(const HkCache *cache, const HkSweep *sweep, HkPoint *point, int64_t edge, int64_t most,
                       bool forwards)
{
    int64_t low = 0, high = most + 1;
    double low_bytes = 0, high_bytes = 0;
    for (int step = 0; step < 5 && high - low > 1 + low / 8; step++) {
        int64_t count = step == 0 ? 1
                        : step == 1
                            ? most
                            : low + (int64_t)((double)(high - low) * (cache->capacity_bytes - low_bytes) /
                                              (high_bytes - low_bytes));
        count = CLAMP(count, low + 1, high - 1);
        HkRegion region = window(sweep, point, forwards ? edge : edge - count, count);
        double bytes = room_taken(cache, &region);
        if (bytes <= cache->capacity_bytes)
            low = count, low_bytes = bytes;
        else
            high = count, high_bytes = bytes;
        if (step >= 2 && bytes <= cache->capacity_bytes &&
            (count > 16 || bytes > 0.9 * cache->capacity_bytes))
            break;
    }
    return low;
}

static void add_sweep(const HkCache *cache, const HkSweep *sweep, HkPoint *point, double weight,
                      HkTransfer *lines);

/* One iteration that does not fit as a whole. The loops just before the kernel's may still have left it
 * lines. */
static void add_iteration(const HkCache *cache, const HkSweep *sweep, HkPoint *point, int64_t counter,
                          double weight, HkTransfer *lines)
{
    HkRegion region = window(sweep, point, counter, 1);
    const HkSweep *child = cache->kernel;
    while (child != sweep && child->parent != sweep)
        child = child->parent;
    region.last_owner = child->last_owner;
    int first_fitting = child->first_owner;
    bool may_fit = child->first_owner > sweep->first_owner;
    if (may_fit &&
        child != sweep) { /* this looks at the child's own arrays alone, so it is much the quicker test */
        HkRegion alone = window(child, point, 0, hk_sweep_trips(child, point));
        may_fit = room_taken(cache, &alone) <= cache->capacity_bytes;
    }
    for (int back = 1; may_fit && back <= MOST_NEIGHBOURS && child->first_owner - back >= sweep->first_owner;
         back++) {
        region.first_owner = child->first_owner - back;
        if (room_taken(cache, &region) > cache->capacity_bytes)
            break;
        first_fitting = region.first_owner;
    }
    region.first_owner = first_fitting;
    if (child == sweep || first_fitting < child->first_owner)
        add_own(cache, region, weight, lines);
    else
        add_sweep(cache, child, point, weight, lines);
}

static int strata_of(const HkSweep *sweep, int64_t iterations)
{
    int shaping = 0;
    for (const HkSweep *outer = sweep->parent; outer; outer = outer->parent)
        shaping += outer->shapes_inner;
    return (int)MIN(!sweep->shapes_inner || shaping > 2 ? 1 : shaping ? FEWER_STRATA : STRATA, iterations);
}

static void add_sweep(const HkCache *cache, const HkSweep *sweep, HkPoint *point, double weight,
                      HkTransfer *lines)
{
    int64_t trips = hk_sweep_trips(sweep, point), start = fitting(cache, sweep, point, 0, trips, true);
    add_own(cache, window(sweep, point, 0, start), weight, lines);
    int strata = strata_of(sweep, trips - start);
    for (int stratum = 0; stratum < strata; stratum++) {
        double share = (double)(trips - start) / strata;
        int64_t counter = start + (int64_t)(share * (stratum + 0.5));
        int64_t kept = sweep->shapes_inner ? fitting(cache, sweep, point, counter, counter, false) : start;
        if (kept == 0) {
            add_iteration(cache, sweep, point, counter, weight * share, lines);
            continue;
        }
        add_own(cache, window(sweep, point, counter - kept, kept + 1), weight * share, lines);
        add_own(cache, window(sweep, point, counter - kept, kept), -weight * share, lines);
    }
}

void hk_cache_misses(const HkCache *cache, HkTransfer *lines)
{
    HkPoint point = {};
    HkRegion call = window(cache->layout->body, &point, 0, 1);
    for (int i = 0; i < cache->arrays->count; i++)
        lines[i] = (HkTransfer){0, 0};
    if ((cache->crowded ? room_taken(cache, &call) : cache->call_bytes) > cache->capacity_bytes)
        add_iteration(cache, call.sweep, &point, 0, 1, lines);
    else if (cache->is_cold)
        add_own(cache, call, 1, lines);
    for (int i = 0; i < cache->arrays->count; i++)
        lines[i] = (HkTransfer){MAX(lines[i].loaded, 0), MAX(lines[i].written, 0)};
}

static double iterations_within(const HkSweep *const *chain, int depth, int deepest, HkPoint *point)
{
    int64_t trips = hk_sweep_trips(chain[depth], point);
    int strata = chain[depth]->shapes_inner && depth < 6 ? (int)MIN(STRATA, trips) : trips > 0;
    double total = depth == deepest ? (double)trips : 0;
    for (int stratum = 0; depth < deepest && stratum < strata; stratum++) {
        point->counters[depth] = (int64_t)((double)trips * (stratum + 0.5) / strata);
        total += (double)trips / strata * iterations_within(chain, depth + 1, deepest, point);
    }
    return total;
}

double hk_sweep_iterations(const HkSweep *kernel)
{
    g_assert(kernel);
    const HkSweep *chain[HK_DEEPEST_NEST + 1] = {};
    for (const HkSweep *sweep = kernel; sweep; sweep = sweep->parent)
        chain[sweep->loop->depth] = sweep;
    return iterations_within(chain, 0, kernel->loop->depth, &(HkPoint){.trace = 0});
}
