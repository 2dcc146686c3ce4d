/* Reads each address off at a typical iteration and at its neighbours. For an affine subscript that is exact;
 * for one that wraps, is clamped or packs a triangle it gives what holds at most points. */
#include "analyzer/access/layout.h"

#include "analyzer/path.h"

#include <math.h>
#include <string.h>

/* Trip counts for loops that only data ends: a lone one, one that holds others, and a short inner one. */
enum { ASSUMED_LONE_TRIPS = 10000000, ASSUMED_OUTER_TRIPS = 100, ASSUMED_INNER_TRIPS = 32 };
enum { MOST_INTERVALS = 64, WIDEST_DIFFERENCE = 12, NEAR_BYTES = 8, DEEPEST_INDIRECTION = 8 };

typedef struct {
    const HkSizes *sizes;
    HkLayout *layout;
    HkThreadsOf threads_of;
    void *data;
    GHashTable *uses, *pitches; /* by array: its HkUse; the bytes from one of its rows to the next */
    HkPoint *point;
    int owners;
    bool measures_rows;
    uint64_t tiling; /* of the loop whose accesses are being added */
} Builder;

const HkSweep *hk_layout_sweep(const HkLayout *layout, const HkLoop *loop)
{
    return g_hash_table_lookup(layout->sweeps, loop);
}

int64_t hk_sweep_trips(const HkSweep *sweep, HkPoint *point)
{
    int64_t trips =
        sweep->trips ? CLAMP(hk_value_at(sweep->trips, point), 0, INT64_MAX / 2) : sweep->assumed_trips;
    return (trips + sweep->threads - 1) / sweep->threads;
}

/* Off the middle, where `(i + n / 2) % n` would wrap. */
void hk_sweep_typical_point(const HkSweep *sweep, HkPoint *point)
{
    if (sweep->parent)
        hk_sweep_typical_point(sweep->parent, point);
    point->counters[sweep->loop->depth] = (int64_t)(0.57 * (double)MAX(hk_sweep_trips(sweep, point) - 1, 0));
}

static HkSweep *new_sweep(Builder *builder, const HkLoop *loop, HkSweep *parent)
{
    HkArena *arena = builder->layout->arena;
    const HkValue *trips = loop->trips ? hk_sizes_bind(builder->sizes, loop->trips, false) : nullptr;
    double counted = hk_sizes_counted(builder->sizes, loop).mean_trips;
    trips = isnan(counted) ? trips : nullptr;
    HkSweep *sweep =
        HK_MAKE(arena, HkSweep, .loop = loop, .parent = parent, .first_owner = builder->owners,
                .trips = trips && hk_value_is_countable(trips) ? trips : nullptr,
                .assumed_trips = !isnan(counted)        ? MAX(llround(counted), 1)
                                 : loop->children.count ? ASSUMED_OUTER_TRIPS
                                 : loop->depth > 1      ? ASSUMED_INNER_TRIPS
                                                        : ASSUMED_LONE_TRIPS,
                .threads = builder->threads_of && loop->stmt ? builder->threads_of(loop, builder->data) : 1);
    g_hash_table_insert(builder->layout->sweeps, (void *)loop, sweep);
    for (HkSweep *outer = parent; outer && sweep->trips; outer = outer->parent)
        outer->shapes_inner |= sweep->trips->loops >> outer->loop->depth & 1;
    HkList children = hk_sizes_children(builder->sizes, loop);
    HK_EACH (const HkLoop, child, children)
        hk_list_add(arena, &sweep->children, new_sweep(builder, child, sweep));
    builder->owners += loop->children.count == 0;
    sweep->last_owner = builder->owners - 1;
    return sweep;
}

static bool is_row_pointer(const HkValue *part)
{
    return part->type->kind == HK_TYPE_POINTER && part->target && part->target->is_rows &&
           part->arg_count > 0 && (part->kind == HK_VALUE_LOAD || part->kind == HK_VALUE_ADDRESS);
}

/* Rows are laid end to end, in the order of their pointers. */
static int64_t look_up(const HkValue *part, const void *data)
{
    const Builder *builder = data;
    if (!is_row_pointer(part))
        return part->type->kind == HK_TYPE_INT && !part->scope;
    int64_t position = hk_value_at(hk_sizes_bind(builder->sizes, part->args[0], false), builder->point);
    const int64_t *pitch = g_hash_table_lookup(builder->pitches, part->target);
    return builder->measures_rows           ? 0
           : part->kind == HK_VALUE_ADDRESS ? position
                                            : hk_wrapping_mul(position / 8, pitch ? *pitch : 0);
}

/* The loops along which a value is bound to change. One that is set up afresh for each sweep, or read again
 * from the same place, is taken to repeat itself. */
static uint64_t moving_loops(const HkValue *value, int budget)
{
    if (!value->scope || budget == 0)
        return value->loops;
    if (value->kind == HK_VALUE_CARRIED)
        return UINT64_C(1) << value->loop->depth | moving_loops(hk_loop_carried(value)->first, budget - 1);
    if (value->kind == HK_VALUE_LOAD)
        return moving_loops(value->args[0], budget - 1);
    uint64_t loops = hk_value_is_formula(value) ? 0 : value->loops;
    for (int i = 0; hk_value_is_formula(value) && i < value->arg_count; i++)
        loops |= moving_loops(value->args[i], budget - 1);
    return loops;
}

/* The loops along which data moves an address. Pointers that only trade places do not. */
static uint64_t opaque_loops(const HkValue *value, bool *is_indirect)
{
    if (!(value->from & HK_FROM_DATA))
        return 0;
    if (is_row_pointer(value))
        return opaque_loops(value->args[0], is_indirect);
    if (hk_value_is_formula(value) && value->type->kind != HK_TYPE_POINTER) {
        uint64_t loops = 0;
        for (int i = 0; i < value->arg_count; i++)
            loops |= opaque_loops(value->args[i], is_indirect);
        return loops;
    }
    const HkValue *next = value->kind == HK_VALUE_CARRIED ? hk_loop_carried(value)->next : value;
    if (value->type->kind == HK_TYPE_POINTER && next->kind != HK_VALUE_LOAD && next == hk_poly_anchor(next) &&
        value->scope->children.count > 0)
        return 0;
    *is_indirect |= next->kind == HK_VALUE_LOAD || value->kind != HK_VALUE_CARRIED;
    return moving_loops(value, DEEPEST_INDIRECTION);
}

/* How much a value changes for each iteration of a sweep, about the present point. */
static double slope(const Builder *builder, const HkValue *value, const HkSweep *sweep)
{
    HkPoint *point = builder->point;
    int depth = sweep->loop->depth;
    if (!(value->loops >> depth & 1))
        return 0;
    int64_t steps = CLAMP(hk_sweep_trips(sweep, point) / 4, 1, WIDEST_DIFFERENCE),
            here = hk_value_at(value, point);
    steps = steps < WIDEST_DIFFERENCE ? MIN(steps, 2) : steps;
    point->counters[depth] += steps;
    double change = (double)hk_value_at(value, point) - (double)here;
    point->counters[depth] -= steps;
    return change / (double)steps;
}

/* The best that data can do is to walk through the array once, without gaps. */
static void pack_densely(const Builder *builder, HkStream *stream, uint64_t opaque)
{
    double extent = (double)stream->access->size_bytes;
    for (const HkSweep *sweep = stream->sweep; sweep->parent; sweep = sweep->parent) {
        int depth = sweep->loop->depth;
        bool is_sparse_row = stream->is_indirect && !sweep->trips && depth > 1 && opaque >> (depth - 1) & 1;
        if (opaque >> depth & 1 && !is_sparse_row && (stream->strides[depth] == 0 || sweep != stream->sweep))
            stream->strides[depth] = extent;
        extent = MAX(extent, fabs(stream->strides[depth]) * (double)hk_sweep_trips(sweep, builder->point));
    }
}

static void set_upright(const Builder *builder, HkStream *stream)
{
    for (const HkSweep *outer = stream->sweep; outer->parent; outer = outer->parent) {
        double stride = stream->strides[outer->loop->depth];
        for (const HkSweep *inner = stream->sweep; inner != outer && outer->shapes_inner;
             inner = inner->parent) {
            double reversed = inner->trips ? stride + stream->strides[inner->loop->depth] *
                                                          slope(builder, inner->trips, outer)
                                           : stride;
            stride = fabs(reversed) < fabs(stride) ? reversed : stride;
        }
        stream->upright[outer->loop->depth] = stride;
        stream->is_shared |= outer->threads > 1 && stride == 0;
    }
}

static void note_row_length(Builder *builder, const HkStream *stream, double offset)
{
    double end = offset + (double)stream->access->size_bytes;
    for (const HkSweep *sweep = stream->sweep; sweep->parent; sweep = sweep->parent)
        end += MAX(stream->strides[sweep->loop->depth], 0) *
               (double)(hk_sweep_trips(sweep, builder->point) * sweep->threads - 1);
    int64_t *pitch = g_hash_table_lookup(builder->pitches, stream->access->array);
    if (!pitch)
        g_hash_table_insert(builder->pitches, stream->access->array,
                            pitch = HK_NEW(builder->layout->arena, int64_t));
    *pitch = MAX(*pitch, (int64_t)MIN(end, 1e15));
}

static bool move_alike(const HkStream *a, const HkStream *b)
{
    bool is_alike = a->sweep == b->sweep && a->access->is_store == b->access->is_store &&
                    a->is_indirect == b->is_indirect;
    for (int depth = 1; is_alike && depth <= a->sweep->loop->depth; depth++)
        is_alike = a->strides[depth] == b->strides[depth];
    return is_alike;
}

static int by_start(const void *a, const void *b)
{
    double x = ((const HkInterval *)a)->start, y = ((const HkInterval *)b)->start;
    return (x > y) - (x < y);
}

int hk_intervals_merge(HkInterval *intervals, int count, double gap)
{
    if (count < 2)
        return count;
    qsort(intervals, (size_t)count, sizeof *intervals, by_start);
    int kept = 0;
    for (int i = 1; i < count; i++) {
        HkInterval *last = &intervals[kept];
        if (intervals[i].start - (last->start + last->length) < gap)
            last->length = MAX(last->length, intervals[i].start + intervals[i].length - last->start);
        else
            intervals[++kept] = intervals[i];
    }
    return kept + 1;
}

static void add_interval(HkArena *arena, HkStream *stream, HkInterval interval)
{
    int count = stream->interval_count;
    if ((count & (count - 1)) == 0) {
        HkInterval *grown = HK_NEW_ARRAY(arena, HkInterval, 2 * count + 1);
        for (int i = 0; i < count; i++)
            grown[i] = stream->intervals[i];
        stream->intervals = grown;
    }
    stream->intervals[stream->interval_count++] = interval;
}

static HkStream *stream_like(Builder *builder, const HkStream *pattern)
{
    HkArena *arena = builder->layout->arena;
    const HkArray *array = pattern->access->array;
    HkUse *use = g_hash_table_lookup(builder->uses, array);
    if (!use)
        g_hash_table_insert(builder->uses, (void *)array, use = HK_MAKE(arena, HkUse, .array = array));
    const HkStream *previous = use->streams.count ? use->streams.items[use->streams.count - 1] : nullptr;
    for (int i = use->streams.count - 1; i >= MAX(use->streams.count - MOST_INTERVALS, 0); i--) {
        HkStream *stream = use->streams.items[i];
        if (stream->owner == pattern->owner && move_alike(stream, pattern))
            return stream;
    }
    HkStream *stream = hk_arena_copy(arena, pattern, sizeof *pattern);
    size_t bytes = sizeof(double) * (size_t)(pattern->sweep->loop->depth + 1);
    stream->strides = hk_arena_copy(arena, pattern->strides, bytes);
    stream->upright = hk_arena_alloc(arena, bytes);
    set_upright(builder, stream);
    hk_list_add(arena, &use->streams, stream);
    for (HkSweep *sweep = (HkSweep *)stream->sweep; sweep; sweep = sweep->parent)
        if (!previous || !hk_loop_holds(sweep->loop, previous->sweep->loop))
            hk_list_add(arena, &sweep->uses, use);
    return stream;
}

/* The loops that hand out tiles: they move the nest's bounds, by data, and no access in any other way. */
static uint64_t tiling_loops(const Builder *builder, const HkLoop *loop)
{
    uint64_t tiling = 0;
    for (const HkSweep *sweep = hk_layout_sweep(builder->layout, loop); sweep->parent; sweep = sweep->parent)
        if (sweep->trips && sweep->loop->trips->from & HK_FROM_DATA)
            tiling |= moving_loops(sweep->loop->trips, DEEPEST_INDIRECTION) & ~sweep->trips->loops;
    for (int b = 0; tiling && b < loop->blocks.count; b++)
        HK_EACH (const HkAccess, access, ((const HkBlock *)loop->blocks.items[b])->accesses)
            if (access->address->scope == loop)
                tiling &= ~hk_likely_address(builder->sizes, access->address, 0)->loops;
    return tiling & ~UINT64_C(1);
}

static void add_address(Builder *builder, const HkSweep *sweep, const HkAccess *access,
                        const HkValue *address, int owner, double share)
{
    double strides[HK_DEEPEST_NEST + 1] = {};
    HkStream pattern = {.sweep = sweep, .access = access, .owner = owner, .strides = strides};
    uint64_t opaque = opaque_loops(address, &pattern.is_indirect);
    pattern.is_indirect &= opaque >> sweep->loop->depth & 1;
    double offset = (double)hk_value_at(address, builder->point);
    for (const HkSweep *each = sweep; each->parent; each = each->parent) {
        strides[each->loop->depth] = slope(builder, address, each);
        offset -= strides[each->loop->depth] * (double)builder->point->counters[each->loop->depth];
    }
    opaque |= builder->tiling & access->address->loops & ~address->loops;
    if (opaque)
        pack_densely(builder, &pattern, opaque);
    if (builder->measures_rows) {
        note_row_length(builder, &pattern, offset);
        return;
    }
    HkStream *stream = stream_like(builder, &pattern);
    stream->share = MAX(stream->share, share);
    stream->indirect_count += pattern.is_indirect;
    add_interval(builder->layout->arena, stream, (HkInterval){offset, (double)access->size_bytes});
}

static void add_access(Builder *builder, const HkSweep *sweep, const HkAccess *access, int owner,
                       double share)
{
    const HkValue *first = hk_likely_address(builder->sizes, access->address, 0),
                  *second = hk_likely_address(builder->sizes, access->address, 1);
    add_address(builder, sweep, access, first, owner, share);
    if (second != first && !(second->from & HK_FROM_DATA))
        add_address(builder, sweep, access, second, owner, share);
}

static bool is_made(const HkAccess *access)
{
    const HkValue *value = access->value;
    return access->array->is_in_memory &&
           (access->is_store || value->is_live ||
            (hk_value_is_op(value, HK_OP_COMPLEX) && (value->args[0]->is_live || value->args[1]->is_live)));
}

/* Statements between loops belong to the next innermost loop, or else to the last. */
static void add_sweep(Builder *builder, const HkSweep *sweep)
{
    const HkLoop *loop = sweep->loop;
    g_autofree double *shares = g_new0(double, (size_t)loop->blocks.count);
    g_autoptr(GPtrArray) paths = hk_paths_costliest(builder->sizes, loop);
    for (guint i = 0; i < paths->len; i++)
        HK_EACH (const HkBlock, block, ((const HkPath *)paths->pdata[i])->blocks)
            shares[block->index] += ((const HkPath *)paths->pdata[i])->share;
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    int owner = sweep->first_owner;
    uint64_t tiling = tiling_loops(builder, loop);
    HK_EACH (const HkBlock, block, loop->blocks) {
        if (block->accesses.count > 0)
            hk_sweep_typical_point(sweep, builder->point);
        builder->tiling = tiling;
        HK_EACH (const HkAccess, access, block->accesses)
            if (shares[block_index] > 0 && is_made(access) &&
                (!builder->measures_rows || access->array->is_rows) &&
                (access->is_store || shares[block_index] < 1 ||
                 g_hash_table_add(seen, (void *)access->address)))
                add_access(builder, sweep, access, owner, shares[block_index]);
        if (block->inner) {
            const HkSweep *inner = hk_layout_sweep(builder->layout, block->inner);
            add_sweep(builder, inner);
            owner = MIN(inner->last_owner + 1, sweep->last_owner);
        }
    }
}

HkLayout *hk_layout_new(const HkSizes *sizes, HkThreadsOf threads_of, void *data)
{
    HkArena *arena = hk_arena_new();
    HkLayout *layout = HK_MAKE(
        arena, HkLayout, .arena = arena, .sweeps = g_hash_table_new(nullptr, nullptr),
        .rooms = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, nullptr),
        .scratch = g_array_new(FALSE, FALSE, sizeof(HkInterval)));
    g_autoptr(GHashTable) uses = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) pitches = g_hash_table_new(nullptr, nullptr);
    Builder builder = {sizes,
                       layout,
                       threads_of,
                       data,
                       uses,
                       pitches,
                       &(HkPoint){.lookup = look_up},
                       0,
                       sizes->flow->has_rows};
    builder.point->data = &builder;
    layout->body = new_sweep(&builder, sizes->flow->body, nullptr);
    for (int pass = !builder.measures_rows; pass < 2; pass++) {
        builder.measures_rows = pass == 0;
        HK_EACH (const HkSweep, nest, layout->body->children)
            add_sweep(&builder, nest);
    }
    HK_EACH (const HkUse, use, layout->body->uses)
        HK_EACH (HkStream, stream, use->streams) {
            double gap = NEAR_BYTES;
            while ((stream->interval_count =
                        hk_intervals_merge(stream->intervals, stream->interval_count, gap)) > MOST_INTERVALS)
                gap *= 2;
        }
    return layout;
}

void hk_layout_free(HkLayout *layout)
{
    g_hash_table_unref(layout->sweeps);
    g_hash_table_unref(layout->rooms);
    g_array_unref(layout->scratch);
    hk_arena_free(layout->arena);
}
