/* Traffic in total and by array, how each array is walked, and the conditions for reuse. */
#include "roofline/describe.h"

#include <math.h>

/* The model is good to a few per cent, so the edges of rows should not show as decimals. */
static double rounded_bytes(double bytes)
{
    double whole = round(bytes), scale = bytes >= 10 ? 10 : bytes >= 0.1 ? 100 : 10000;
    return fabs(bytes - whole) <= 0.012 * whole ? whole : round(bytes * scale) / scale;
}

json_t *hk_describe_bytes(double bytes)
{
    return hk_json_number(rounded_bytes(bytes));
}

static void describe_levels(json_t *entry, const HkMachine *machine, const HkTransfer *levels,
                            const char *total_key, const char *written_key)
{
    json_t *total = hk_json_set(entry, total_key, json_object());
    json_t *written = written_key ? hk_json_set(entry, written_key, json_object()) : nullptr;
    for (int level = 0; level < machine->level_count; level++) {
        hk_json_set_number(total, machine->levels[level].name,
                           rounded_bytes(levels[level].loaded + levels[level].written));
        if (written && level > 0)
            hk_json_set_number(written, machine->levels[level].name, rounded_bytes(levels[level].written));
    }
}

static const char *pattern_of(const HkStream *stream, const HkSweep *kernel, double line_bytes)
{
    int depth = stream->sweep->loop->depth;
    double stride = stream->sweep == kernel ? fabs(stream->strides[depth]) : 0,
           size = (double)stream->access->size_bytes;
    if (stream->is_indirect)
        return stream->access->is_store ? "scatter" : "gather";
    if (stride <= size)
        return stride == 0 ? "broadcast" : "unit";
    if (stream->access->source->kind == HK_EXPR_MEMBER || stream->access->array->type->kind == HK_TYPE_RECORD)
        return "array of structs";
    for (int outer = 1; outer < depth && stride >= line_bytes; outer++)
        if (stream->upright[outer] != 0 && fabs(stream->upright[outer]) < line_bytes)
            return "transposed";
    return "strided";
}

/* How a loop's next iteration meets what this one touched. */
static const char *reuse_along(const HkStream *stream, int depth, double line_bytes)
{
    double stride = fabs(stream->upright[depth]);
    if (stride == 0)
        return "same elements";
    for (int i = 0; i < stream->interval_count; i++) {
        double step = i ? stream->intervals[i].start - stream->intervals[i - 1].start : 0;
        if (stream->intervals[i].length > stride || (step > stride / 2 && step < 8.5 * stride))
            return "neighbours";
    }
    return stride < line_bytes ? "same line" : nullptr;
}

static json_t *describe_stream(HkScope *scope, const HkStream *stream, const HkSweep *kernel)
{
    g_assert(kernel);
    double line_bytes = scope->run->machine->line_bytes;
    json_t *strides = json_array(), *reuse = json_array();
    for (int depth = 1; depth <= kernel->loop->depth; depth++) {
        bool is_inside = depth <= stream->sweep->loop->depth;
        hk_json_add(strides, is_inside ? hk_json_number(stream->upright[depth]) : json_null());
        hk_json_add(reuse, hk_json_text(is_inside ? reuse_along(stream, depth, line_bytes) : nullptr));
    }
    return json_pack("{so si sb ss so so}", "reference",
                     hk_json_text(hk_expr_text(scope->arena, stream->access->source)), "line",
                     stream->access->source->at.line, "store", stream->access->is_store, "pattern",
                     pattern_of(stream, kernel, line_bytes), "stride_bytes", strides, "reuse", reuse);
}

static void describe_arrays(json_t *entry, HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic)
{
    const HkSweep *sweep =
        kernel->loop->stmt ? hk_layout_sweep(hk_scope_layout(scope, kernel, nullptr), kernel->loop) : nullptr;
    json_t *arrays = hk_json_set(entry, "arrays", json_array());
    HK_EACH (const HkArrayTraffic, array, traffic->arrays) {
        json_t *own = hk_json_add(arrays, json_pack("{so sb sb}", "name", hk_json_text(array->array->name),
                                                    "read", array->is_read, "written", array->is_written));
        describe_levels(own, scope->run->machine, array->levels, "traffic", "write_backs");
        json_t *streams = hk_json_set(own, "accesses", json_array());
        HK_EACH (const HkStream, stream, array->streams)
            hk_json_add(streams, describe_stream(scope, stream, sweep));
    }
}

static void describe_reuse(json_t *entry, HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic)
{
    const HkMachine *machine = scope->run->machine;
    json_t *all = hk_json_set(entry, "reuse", json_array());
    HkList found = hk_find_reuse(scope, kernel, traffic);
    HK_EACH (const HkReuse, reuse, found) {
        json_t *own = hk_json_add(all, json_object());
        hk_json_set_number(own, "loop_line", reuse->loop->stmt ? (double)reuse->loop->stmt->at.line : NAN);
        hk_json_set_text(own, "keeps", reuse->what);
        hk_json_set_number(own, "bytes", round(reuse->bytes));
        json_t *levels = hk_json_set(own, "levels", json_array());
        for (int level = 0; level + 1 < machine->level_count; level++)
            hk_json_add(levels,
                        json_pack("{ss sb so}", "name", machine->levels[level].name, "holds",
                                  reuse->holds[level], "while",
                                  hk_json_text(reuse->sizes && reuse->limits[level] >= 1
                                                   ? hk_arena_printf(scope->arena, "%s <= %.0f", reuse->sizes,
                                                                     reuse->limits[level])
                                                   : nullptr)));
    }
}

void hk_describe_traffic(json_t *entry, HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic)
{
    const HkMachine *machine = scope->run->machine;
    describe_levels(entry, machine, traffic->expected, "traffic", "write_backs");
    if (traffic->is_indirect)
        describe_levels(entry, machine, traffic->worst, "traffic_worst", nullptr);
    double compulsory = rounded_bytes(traffic->compulsory_bytes);
    hk_json_set_number(entry, "compulsory_bytes", compulsory);
    hk_json_set_number(entry, "working_set_bytes", round(traffic->working_set_bytes));
    json_t *intensity =
        hk_json_set(entry, "intensity",
                    json_pack("{so}", "compulsory", hk_describe_figure(kernel->counts.flops / compulsory)));
    for (int level = 0; level < machine->level_count; level++)
        hk_json_set(
            intensity, machine->levels[level].name,
            hk_describe_figure(kernel->counts.flops / rounded_bytes(traffic->expected[level].loaded +
                                                                    traffic->expected[level].written)));
    describe_arrays(entry, scope, kernel, traffic);
    if (!machine->gpu.multiprocessors) /* the conditions are those of one core that runs the loops in order */
        describe_reuse(entry, scope, kernel, traffic);
}
