/* Global memory moves in whole sectors and shared memory through banks. L1 writes through, and is emptied
 * between launches. */
#include "roofline/gpu.h"

#include <math.h>
#include <string.h>

enum { BANK_BYTES = 4, LINE_BYTES = 128, USUAL_BLOCK = 256 };

bool hk_gpu_spreads(HkScope *scope, const HkLoop *loop)
{
    if (loop->function->is_gpu_kernel)
        return loop->stmt->launch != 0;
    const HkLoopFacts *facts = hk_scope_facts(scope, loop);
    return facts->with_clauses.verdict != HK_NO;
}

const HkLoop *hk_gpu_warp_loop(HkScope *scope, const HkKernel *kernel)
{
    const HkLoop *best = nullptr;
    for (const HkLoop *loop = kernel->loop; loop->stmt; loop = loop->parent) {
        if (loop->function->is_gpu_kernel ? !(loop->stmt->launch & HK_ALONG_WARP)
                                          : !hk_gpu_spreads(scope, loop))
            continue;
        if (loop->function->is_gpu_kernel || hk_scope_facts(scope, loop)->reductions.count == 0)
            return loop;
        best = best ? best : loop;
    }
    return best;
}

/* What the address itself depends on; an address that data gives may still be the same for a whole warp. */
static bool is_scattered(const HkValue *value, const HkLoop *warp, bool is_data)
{
    if (!(value->loops >> warp->depth & 1) || (!is_data && !(value->from & HK_FROM_DATA)))
        return false;
    if (value->kind == HK_VALUE_LOAD)
        return is_scattered(value->args[0], warp, true);
    for (int i = 0; hk_value_is_formula(value) && i < value->arg_count; i++)
        if (is_scattered(value->args[i], warp, is_data))
            return true;
    return !hk_value_is_formula(value);
}

HkWarpAccess hk_gpu_access(HkScope *scope, const HkStream *stream, const HkLoop *warp)
{
    const HkAccess *access = stream->access;
    bool is_within = warp->depth <= stream->sweep->loop->depth;
    double stride = is_within ? fabs(stream->strides[warp->depth]) : 0, size = (double)access->size_bytes;
    double banks = (double)hk_gcd((int64_t)MIN(stride / MAX(size, BANK_BYTES), 1e15),
                                  (int64_t)(HK_WARP * BANK_BYTES / MAX(size, BANK_BYTES)));
    return (HkWarpAccess){
        hk_array_is_per_block(access->array),
        is_within && is_scattered(hk_likely_address(scope->sizes, access->address, 0), warp, false), stride,
        stride == 0 ? 1 : ceil(HK_WARP * MIN(stride, MAX(HK_SECTOR_BYTES, size)) / HK_SECTOR_BYTES),
        stride <= size ? 1 : banks};
}

static int block_extent(const HkScope *scope, int axis)
{
    const char *names[] = {hk_arena_printf(scope->arena, "blockDim.%c", 'x' + axis),
                           hk_arena_printf(scope->arena, "get_local_size(%d)", axis)};
    int extent = 0;
    HK_EACH (HkSetting, setting, scope->sizes->options->settings)
        if (strcmp(setting->name, names[0]) == 0 || strcmp(setting->name, names[1]) == 0)
            setting->is_used = true, extent = (int)CLAMP(setting->value, 1, 1024);
    return extent;
}

void hk_gpu_block(HkScope *scope, const HkKernel *kernel, int *along, int *across)
{
    int axes = 0, x = block_extent(scope, 0), y = block_extent(scope, 1), z = block_extent(scope, 2);
    for (const HkLoop *loop = kernel->loop; loop->stmt; loop = loop->parent)
        axes += hk_gpu_spreads(scope, loop) && !(loop->stmt->launch & HK_OVER_BLOCKS);
    *along = x ? x : axes > 1 ? HK_WARP : USUAL_BLOCK;
    *across = y || z || axes < 2 ? MAX(y, 1) * MAX(z, 1) : MAX(USUAL_BLOCK / *along, 1);
}

double hk_gpu_shared_bytes(const HkTraffic *traffic)
{
    double bytes = 0;
    HK_EACH (const HkArrayTraffic, array, traffic->arrays) {
        const HkVar *var = array->array->var;
        bytes += !hk_array_is_per_block(array->array) ? 0
                 : var && var->type->size_bytes       ? (double)var->type->size_bytes
                                                      : NAN;
    }
    return bytes;
}

/* The bytes that an array's requests move, for each byte that its threads ask for. */
typedef struct {
    double least, expected, worst;
    bool is_same_across;         /* every warp of a block asks for the same elements */
    double lines, strided_lines; /* of a warp's requests, for each byte that a thread asks for */
} Waste;

static bool is_same_across(HkScope *scope, const HkStream *stream, const HkLoop *warp)
{
    for (const HkLoop *loop = stream->sweep->loop; loop->stmt; loop = loop->parent)
        if (loop != warp && hk_gpu_spreads(scope, loop) && !(loop->stmt->launch & HK_OVER_BLOCKS))
            return stream->strides[loop->depth] == 0;
    return false;
}

/* A row of a block may be narrower than a warp, whose other rows then use more of each sector. */
static Waste waste_of(HkScope *scope, const HkArrayTraffic *array, const HkLoop *warp, int along,
                      bool is_store)
{
    Waste waste = {INFINITY, 0, 0, true};
    int count = 0;
    HK_EACH (const HkStream, stream, array->streams) {
        if (stream->access->is_store != is_store)
            continue;
        HkWarpAccess own = hk_gpu_access(scope, stream, warp);
        double size = (double)stream->access->size_bytes;
        double ratio = !own.is_shared         ? own.sectors * HK_SECTOR_BYTES / (HK_WARP * size)
                       : own.stride_bytes > 0 ? own.conflict_ways
                                              : 1.0 / HK_WARP;
        ratio = ratio > 1 && !own.is_shared ? MAX(ratio * MIN(along, HK_WARP) / HK_WARP, 1) : ratio;
        /* The members of a struct, or a short row, may come in one wide request. */
        bool may_merge = own.is_scattered || own.stride_bytes <= 16;
        waste.least = MIN(waste.least,
                          may_merge ? MIN(ratio, 1)
                                    : ratio / (stream->intervals[0].length > size ? MAX(16 / size, 1) : 1));
        waste.expected += ratio, count++;
        waste.worst += own.is_scattered ? MAX(HK_SECTOR_BYTES / size, 1) : ratio;
        waste.is_same_across &= is_same_across(scope, stream, warp);
        double lines = own.is_shared
                           ? ratio * size / BANK_BYTES
                           : ceil(MIN(along, HK_WARP) * MIN(own.stride_bytes, LINE_BYTES) / LINE_BYTES);
        waste.lines += MAX(lines, 1) / size;
        waste.strided_lines += !own.is_shared && own.stride_bytes >= LINE_BYTES ? lines / size : 0;
    }
    return count ? (Waste){waste.least,          waste.expected / count, waste.worst / count,
                           waste.is_same_across, waste.lines / count,    waste.strided_lines / count}
                 : (Waste){1, 1, 1, false};
}

static void add(HkTransfer *total, HkTransfer part)
{
    total->loaded += part.loaded, total->written += part.written;
}

static void add_array(HkScope *scope, const HkKernel *kernel, HkTraffic *traffic, HkArrayTraffic *array)
{
    int along, across;
    hk_gpu_block(scope, kernel, &along, &across);
    const HkLoop *warp = hk_gpu_warp_loop(scope, kernel);
    Waste loads = waste_of(scope, array, warp, along, false),
          stores = waste_of(scope, array, warp, along, true);
    HkTransfer *levels = array->levels, asked = levels[0], once = array->compulsory;
    if (!kernel->loop->function->is_gpu_kernel) /* a compiler may give the threads another loop */
        loads.least = MIN(loads.least, 1), stores.least = 0;
    once.loaded = asked.loaded > 0 ? MIN(once.loaded, asked.loaded * MAX(loads.worst, HK_SECTOR_BYTES / 4.0))
                                   : once.loaded;
    levels[0] = (HkTransfer){asked.loaded * loads.expected, asked.written * stores.expected};
    add(&traffic->least[0], (HkTransfer){asked.loaded * loads.least, asked.written * stores.least});
    add(&traffic->worst[0], (HkTransfer){asked.loaded * loads.worst, asked.written * stores.worst});
    traffic->warp_lines += asked.loaded * loads.lines + asked.written * stores.lines;
    traffic->scattered_stores += asked.written * stores.strided_lines;
    if (hk_array_is_per_block(array->array)) {
        levels[1] = levels[2] = (HkTransfer){0, 0};
    } else {
        /* What an earlier loop of the same thread has read may still be in L1. */
        double unseen = MIN(once.loaded, levels[1].loaded),
               missed = MIN(levels[1].loaded, levels[0].loaded / (loads.is_same_across ? across : 1));
        levels[1] = (HkTransfer){MAX(missed, once.loaded), MAX(levels[0].written, once.written)};
        levels[2] =
            (HkTransfer){MIN(levels[2].loaded, levels[1].loaded), MIN(levels[2].written, levels[1].written)};
        add(&traffic->least[1], (HkTransfer){unseen, MAX(asked.written * stores.least, once.written)});
        add(&traffic->least[2], once);
        levels[0] = (HkTransfer){MAX(levels[0].loaded, once.loaded), MAX(levels[0].written, once.written)};
    }
    for (int level = 0; level <= HK_GPU_MEMORY; level++)
        add(&traffic->expected[level], levels[level]);
}

void hk_gpu_traffic(HkScope *scope, const HkKernel *kernel, HkTraffic *traffic)
{
    if (!hk_gpu_warp_loop(scope, kernel))
        return;
    HkTransfer leaving = traffic->least[HK_GPU_MEMORY], *least = &traffic->least[HK_GPU_MEMORY];
    memset(traffic->expected, 0, sizeof traffic->expected);
    memset(traffic->least, 0, sizeof traffic->least);
    traffic->worst[0] = (HkTransfer){0, 0};
    HK_EACH (HkArrayTraffic, array, traffic->arrays)
        add_array(scope, kernel, traffic, array);
    *least = (HkTransfer){MIN(least->loaded, leaving.loaded), MIN(least->written, leaving.written)};
    for (int level = 0; level <= HK_GPU_MEMORY; level++) {
        HkTransfer *worst = &traffic->worst[level], expected = traffic->expected[level];
        *worst = (HkTransfer){MAX(worst->loaded, expected.loaded), MAX(worst->written, expected.written)};
    }
}
