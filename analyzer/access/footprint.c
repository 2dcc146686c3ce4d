/* The cache lines under a region. A stream covers some intervals, repeated along each loop. Loops that leave
 * no line untouched between repeats stretch the intervals; the others stay as dimensions, and the union over
 * those is found row by row. Streams with the same dimensions left are pooled, so what they share counts
 * once. */
#include "analyzer/access/layout.h"

#include <math.h>

enum { MOST_POOLS = 8, MOST_ROW_OFFSETS = 64 };

typedef struct {
    double stride, count;
} Dimension;

typedef struct {
    Dimension dimensions[HK_DEEPEST_NEST]; /* by stride */
    int dimension_count;
    double granule;   /* every repeat starts on a multiple of this, within a line */
    int first, count; /* its intervals, in the scratch array */
} Box;

/* The trip count of each loop from `depth` in. Where one moves with an outer counter, it is the mean if the
 * stream moves with that counter too, and the greatest if it does not. */
static void find_extents(const HkRegion *region, const HkSweep *const *chain, int depth,
                         const HkStream *stream, double *counts)
{
    int deepest = stream->sweep->loop->depth;
    if (depth > deepest)
        return;
    int64_t *counter = &region->point->counters[depth], saved = *counter;
    bool is_window = chain[depth] == region->sweep;
    int64_t first = is_window ? saved : 0,
            trips = is_window ? region->iterations : hk_sweep_trips(chain[depth], region->point);
    counts[depth] = (double)trips;
    *counter = first;
    find_extents(region, chain, depth + 1, stream, counts);
    if (chain[depth]->shapes_inner && trips > 1 && depth < deepest) {
        double middle[HK_DEEPEST_NEST + 1], last[HK_DEEPEST_NEST + 1];
        *counter = first + (trips - 1) / 2;
        find_extents(region, chain, depth + 1, stream, middle);
        *counter = first + trips - 1;
        find_extents(region, chain, depth + 1, stream, last);
        for (int d = depth + 1; d <= deepest; d++)
            counts[d] = stream->upright[depth] == 0 ? MAX(counts[d], last[d])
                        : middle[d] == counts[d]
                            ? counts[d] + (last[d] - counts[d]) / (double)trips /* a short last tile */
                            : (counts[d] + last[d]) / 2;
    }
    *counter = saved;
}

static double common_granule(double granule, double stride)
{
    int64_t bytes = (int64_t)MIN(fabs(stride), 1e18);
    return bytes ? MIN(granule, (double)(bytes & -bytes)) : granule;
}

static void insert_dimension(Box *box, Dimension dimension)
{
    int i = box->dimension_count++;
    for (; i > 0 && box->dimensions[i - 1].stride > dimension.stride; i--)
        box->dimensions[i] = box->dimensions[i - 1];
    box->dimensions[i] = dimension;
}

static bool stretches(HkInterval *intervals, int count, Dimension dimension, double line_bytes)
{
    for (int i = 0; i < count; i++)
        if (dimension.stride - intervals[i].length >= line_bytes)
            return false;
    for (int i = 0; i < count; i++)
        intervals[i].length += dimension.stride * (dimension.count - 1);
    return true;
}

static void absorb_dimensions(Box *box, HkInterval *intervals, double line_bytes)
{
    int kept = 0;
    for (int i = 0; i < box->dimension_count; i++) {
        Dimension dimension = box->dimensions[i], *below = kept ? &box->dimensions[kept - 1] : nullptr;
        box->count = hk_intervals_merge(intervals, box->count, line_bytes);
        if (!below && stretches(intervals, box->count, dimension, line_bytes))
            continue;
        if (below && dimension.stride <= below->stride * below->count &&
            fmod(dimension.stride, below->stride) == 0)
            below->count += dimension.stride / below->stride * (dimension.count - 1);
        else
            box->dimensions[kept++] = dimension;
        box->granule = common_granule(box->granule, dimension.stride);
    }
    box->dimension_count = kept;
}

/* Appends the stream's intervals to the scratch array. False if the region runs none of it. */
static bool make_box(const HkLayout *layout, const HkRegion *region, const HkStream *stream,
                     double line_bytes, Box *box)
{
    const HkSweep *chain[HK_DEEPEST_NEST + 1];
    double counts[HK_DEEPEST_NEST + 1], start = 0;
    int top = region->sweep->loop->depth;
    for (const HkSweep *sweep = stream->sweep; sweep; sweep = sweep->parent)
        chain[sweep->loop->depth] = sweep;
    find_extents(region, chain, top, stream, counts);
    box->dimension_count = 0;
    box->granule = line_bytes;
    for (int depth = 1; depth <= stream->sweep->loop->depth; depth++) {
        double stride = stream->upright[depth];
        if (depth <= top) {
            start += stream->strides[depth] * (double)region->point->counters[depth];
            box->granule = common_granule(box->granule, stream->strides[depth]);
        }
        if (depth >= top && counts[depth] <= 0)
            return false;
        if (depth >= top && counts[depth] > 1 && stride != 0) {
            start += MIN(stride, 0) * (counts[depth] - 1);
            insert_dimension(box, (Dimension){fabs(stride), counts[depth]});
        }
    }
    box->first = (int)layout->scratch->len;
    box->count = stream->interval_count;
    g_array_append_vals(layout->scratch, stream->intervals, (guint)box->count);
    HkInterval *intervals = &g_array_index(layout->scratch, HkInterval, box->first);
    for (int i = 0; i < box->count; i++)
        intervals[i].start += start;
    absorb_dimensions(box, intervals, line_bytes);
    g_array_set_size(layout->scratch, (guint)(box->first + box->count));
    return true;
}

/* The mean over every place in a line that the granule allows. */
static double lines_of_intervals(HkInterval *intervals, int count, double granule, double line_bytes)
{
    double lines = 0;
    count = hk_intervals_merge(intervals, count, line_bytes);
    for (int i = 0; i < count; i++) {
        double phase = intervals[i].start - granule * floor(intervals[i].start / granule);
        lines += floor((phase + intervals[i].length - 1) / granule) * granule / line_bytes + 1;
    }
    return lines;
}

static double lines_of_box(const Box *box, int dimension_count, HkInterval *intervals, int count,
                           double line_bytes)
{
    if (dimension_count == 0)
        return lines_of_intervals(intervals, count, box->granule, line_bytes);
    Dimension top = box->dimensions[dimension_count - 1];
    count = MIN(count, MOST_ROW_OFFSETS);
    double rows[MOST_ROW_OFFSETS], lines = 0, row = INFINITY,
                                   origin = intervals[0].start + intervals[0].length / 2;
    for (int i = 0; i < count; i++)
        row = MIN(row, rows[i] = round((intervals[i].start + intervals[i].length / 2 - origin) / top.stride));
    while (row < INFINITY) { /* from one row at which an interval's repeats begin or end, to the next */
        HkInterval active[MOST_ROW_OFFSETS];
        int active_count = 0;
        double next = INFINITY;
        for (int i = 0; i < count; i++) {
            if (rows[i] <= row && row < rows[i] + top.count)
                active[active_count++] =
                    (HkInterval){intervals[i].start - rows[i] * top.stride, intervals[i].length};
            next = rows[i] > row               ? MIN(next, rows[i])
                   : rows[i] + top.count > row ? MIN(next, rows[i] + top.count)
                                               : next;
        }
        if (active_count > 0 && next < INFINITY)
            lines += (next - row) * lines_of_box(box, dimension_count - 1, active, active_count, line_bytes);
        row = next;
    }
    return lines;
}

/* Rows whose distance apart is a multiple of a large power of two fall into the same few sets. */
static double crowding(const Box *box, double run_bytes, HkMeasure measure)
{
    double places = 1, repeats = 1;
    for (int i = 0; i < box->dimension_count; i++) {
        double spacing = common_granule(measure.way_bytes, box->dimensions[i].stride);
        places = MIN(places * box->dimensions[i].count, MAX(places, measure.way_bytes / spacing));
        repeats *= box->dimensions[i].count;
    }
    return repeats > places ? MAX(measure.way_bytes / (places * MAX(run_bytes, measure.line_bytes)), 1) : 1;
}

static bool have_same_strides(const Box *a, const Box *b)
{
    bool is_same = a->dimension_count == b->dimension_count;
    for (int i = 0; is_same && i < a->dimension_count; i++)
        is_same = a->dimensions[i].stride == b->dimensions[i].stride &&
                  fabs(a->dimensions[i].count - b->dimensions[i].count) <= 0.1 * a->dimensions[i].count + 2;
    return is_same;
}

/* Moves the last box's intervals in behind those of an earlier one. */
static void pool(GArray *scratch, Box *boxes, int into, int last)
{
    HkInterval moved[MOST_ROW_OFFSETS];
    const Box *box = &boxes[last];
    for (int i = 0; i < box->count; i++)
        moved[i] = g_array_index(scratch, HkInterval, box->first + i);
    g_array_set_size(scratch, (guint)box->first);
    g_array_insert_vals(scratch, (guint)(boxes[into].first + boxes[into].count), moved, (guint)box->count);
    boxes[into].count += box->count;
    boxes[into].granule = MIN(boxes[into].granule, box->granule);
    for (int i = 0; i < MIN(box->dimension_count, boxes[into].dimension_count); i++)
        boxes[into].dimensions[i].count = MAX(boxes[into].dimensions[i].count, box->dimensions[i].count);
    for (int later = into + 1; later < last; later++)
        boxes[later].first += box->count;
}

static int first_stream_of(const HkUse *use, int owner)
{
    int low = 0, high = use->streams.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (((const HkStream *)use->streams.items[middle])->owner < owner)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

HkList hk_use_streams(const HkUse *use, int owner)
{
    int first = first_stream_of(use, owner), count = first_stream_of(use, owner + 1) - first;
    return (HkList){count ? use->streams.items + first : nullptr, count, count};
}

double hk_footprint_lines(const HkLayout *layout, const HkRegion *region, const HkUse *use, HkMeasure measure)
{
    Box boxes[MOST_POOLS + 1];
    int count = 0;
    g_array_set_size(layout->scratch, 0);
    for (int s = first_stream_of(use, region->first_owner); s < use->streams.count; s++) {
        const HkStream *stream = use->streams.items[s];
        if (stream->owner > region->last_owner)
            break;
        if (stream->sweep->loop->depth < region->sweep->loop->depth ||
            !(stream->access->is_store ? measure.has_stores : measure.has_loads) ||
            !make_box(layout, region, stream, measure.line_bytes, &boxes[count]))
            continue;
        int into = 0;
        while (into < MIN(count, MOST_POOLS - 1) && !have_same_strides(&boxes[into], &boxes[count]))
            into++;
        if (into < count)
            pool(layout->scratch, boxes, into, count);
        else
            count++;
    }
    double lines = 0, room = 0, low = INFINITY, high = -INFINITY;
    for (const Box *box = boxes; box < boxes + count; box++) {
        HkInterval *intervals = &g_array_index(layout->scratch, HkInterval, box->first);
        int left = hk_intervals_merge(intervals, box->count, measure.line_bytes);
        double end = intervals[left - 1].start + intervals[left - 1].length;
        for (int i = 0; i < box->dimension_count; i++)
            end += box->dimensions[i].stride * (box->dimensions[i].count - 1);
        low = MIN(low, intervals[0].start), high = MAX(high, end);
        double factor =
            measure.way_bytes && !use->array->is_rows ? crowding(box, intervals[0].length, measure) : 1;
        double own = lines_of_box(box, box->dimension_count, intervals, left, measure.line_bytes);
        lines += own;
        room = MAX(room, factor > 1 ? own * factor : 0);
    }
    return count ? MAX(room, MIN(lines, (high - low) / measure.line_bytes + 1)) : 0;
}
