/* What the layers that `habakkuk generate` writes have in common. Only they include it, having defined one of
 * HK_LAYER_CUDA, HK_LAYER_OPENCL, HK_LAYER_OPENACC and HK_LAYER_TARGET if they run on a device. */
#ifndef HABAKKUK_LAYER_H
#define HABAKKUK_LAYER_H

#include <habakkuk_grid.h>

#define HK_LEAST(a, b) ((a) < (b) ? (a) : (b))

typedef enum { HK_READ, HK_WRITTEN, HK_OWN } HkUse;

/* A field in the layer's own memory: a device's copy of one of the caller's, or one that it works out. */
typedef struct HkHeld {
    const void *key;
    void *memory;
    size_t element_bytes;
    HkUse use;
    struct HkHeld *next;
} HkHeld;

typedef struct {
    const void *field;
    HkUse use;
} HkGiven;

/* The first fault stays. Returns whether there is none. */
static inline int hk_layer_expect(HkLayer *layer, int holds, const char *fault)
{
    if (!holds && !layer->fault)
        layer->fault = fault;
    return !layer->fault;
}

#if defined(HK_LAYER_CUDA)
#include <habakkuk_cuda.h>
#elif defined(HK_LAYER_OPENCL)
#include <habakkuk_opencl.h>
#elif defined(HK_LAYER_OPENACC)
#include <openacc.h>
#define hk_device_new(layer, bytes) acc_malloc(bytes)
#define hk_device_free(memory) acc_free(memory)
#define hk_device_write(layer, memory, host, bytes) acc_memcpy_to_device(memory, host, bytes)
#define hk_device_read(layer, memory, host, bytes) acc_memcpy_from_device(host, memory, bytes)
#elif defined(HK_LAYER_TARGET)
#include <omp.h>
#define hk_device_new(layer, bytes) omp_target_alloc(bytes, omp_get_default_device())
#define hk_device_free(memory) omp_target_free(memory, omp_get_default_device())
#define HK_COPY(layer, to, from, bytes, to_device, from_device)                                              \
    hk_layer_expect(layer, !omp_target_memcpy(to, from, bytes, 0, 0, to_device, from_device),                \
                    "a copy to or from the device failed")
#define hk_device_write(layer, memory, host, bytes)                                                          \
    HK_COPY(layer, memory, host, bytes, omp_get_default_device(), omp_get_initial_device())
#define hk_device_read(layer, memory, host, bytes)                                                           \
    HK_COPY(layer, host, memory, bytes, omp_get_initial_device(), omp_get_default_device())
#else
#define HK_LAYER_HOST
#endif

static inline void *hk_held_start(const HkLayer *layer, const HkHeld *held, const void *field)
{
    return (char *)field + hk_grid_first(&layer->grid) * (long)held->element_bytes;
}

/* Makes it on first use. It is indexed as any field is, except that under OpenCL it is a buffer. */
static inline void *hk_layer_hold(HkLayer *layer, const void *key, size_t element_bytes, HkUse use)
{
    HkHeld *held = layer->held;
    while (held && held->key != key)
        held = held->next;
    if (!held) {
        held = (HkHeld *)calloc(1, sizeof *held);
        if (!held)
            return hk_layer_expect(layer, 0, "there is no memory left"), (void *)NULL;
        held->key = key, held->element_bytes = element_bytes, held->next = layer->held;
        layer->held = held;
#ifdef HK_LAYER_HOST
        held->memory = hk_field_of(&layer->grid, element_bytes);
#else
        size_t bytes = hk_grid_count(&layer->grid) * element_bytes;
        held->memory = hk_device_new(layer, bytes);
        if (held->memory && use != HK_OWN)
            hk_device_write(layer, held->memory, hk_held_start(layer, held, key), bytes);
#endif
    }
    held->use = use > held->use ? use : held->use;
    if (!hk_layer_expect(layer, held->memory != NULL, "there is no memory left for a field"))
        return NULL;
#if defined(HK_LAYER_HOST) || defined(HK_LAYER_OPENCL)
    return held->memory;
#else
    return (char *)held->memory - hk_grid_first(&layer->grid) * (long)element_bytes;
#endif
}

static inline int hk_layer_accepts(HkLayer *layer, const HkGrid *grid, int halo, const char *needs_halo)
{
    if (!layer->grid.width)
        layer->grid = *grid;
    hk_layer_expect(layer, grid->nx > 0 && grid->ny > 0 && grid->width >= grid->nx + 2 * grid->halo,
                    "the grid has no points, or too many");
    hk_layer_expect(layer, grid->halo >= halo, needs_halo);
    return hk_layer_expect(layer, !memcmp(grid, &layer->grid, sizeof *grid),
                           "the grid has changed; end the layer first");
}

/* Whether this is the first call, or else the fields or the figures are not those of the last. The loops take
 * it that no other name reaches a field that they write, so that is checked then. */
static inline int hk_layer_is_new(HkLayer *layer, const HkGiven *given, int count, const double *figures,
                                  int figure_count)
{
    int is_new = !layer->seen;
    if (is_new)
        layer->seen = (double *)calloc((size_t)count + (size_t)figure_count, sizeof(double));
    if (!layer->seen)
        return hk_layer_expect(layer, 0, "there is no memory left");
    for (int a = 0; a < count + figure_count; a++) {
        double now = a < count ? (double)(uintptr_t)given[a].field : figures[a - count];
        is_new |= layer->seen[a] != now;
        layer->seen[a] = now;
    }
    for (int a = 0; is_new && a < count; a++) {
        hk_layer_expect(layer, given[a].field != NULL, "a field is a null pointer");
        for (int b = 0; b < a; b++)
            hk_layer_expect(layer,
                            given[a].field != given[b].field ||
                                (given[a].use == HK_READ && given[b].use == HK_READ),
                            "a field that is written is passed under two names");
    }
    return is_new && !layer->fault;
}

static inline const char *hk_layer_fetch(HkLayer *layer)
{
#ifndef HK_LAYER_HOST
    for (const HkHeld *held = layer->held; held && !layer->fault; held = held->next)
        if (held->use == HK_WRITTEN)
            hk_device_read(layer, held->memory, hk_held_start(layer, held, held->key),
                           hk_grid_count(&layer->grid) * held->element_bytes);
#endif
    return layer->fault;
}

static inline void hk_layer_end(HkLayer *layer)
{
    for (HkHeld *held = layer->held, *next; held; held = next) {
#ifdef HK_LAYER_HOST
        hk_field_release(&layer->grid, held->memory, held->element_bytes);
#else
        if (held->memory)
            hk_device_free(held->memory);
#endif
        next = held->next;
        free(held);
    }
#ifdef HK_LAYER_OPENCL
    hk_device_close(layer);
#endif
    free(layer->seen);
    memset(layer, 0, sizeof *layer);
}

#endif
