/* What a program did on its GPUs, summed so that memory stays bounded. It knows nothing of CUDA, and the
 * caller does the locking. docs/gpu.md describes the record that it writes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { HK_MOST_SHAPES = 4096, HK_MOST_ARGUMENTS = 64, HK_MOST_DEVICES = 64 };

typedef enum { HK_TO_DEVICE, HK_TO_HOST, HK_ON_DEVICE, HK_BETWEEN_DEVICES, HK_DIRECTIONS } HkDirection;

typedef enum {
    HK_DADD,
    HK_DMUL,
    HK_DFMA,
    HK_FADD,
    HK_FMUL,
    HK_FFMA,
    HK_HADD,
    HK_HMUL,
    HK_HFMA,
    HK_TENSOR,
    HK_L1_BYTES,
    HK_L2_SECTORS,
    HK_DRAM_BYTES,
    HK_METRICS
} HkMetric;

/* CUPTI's names for them. */
extern const char *hk_metric_names[HK_METRICS];

typedef struct {
    uint32_t device, grid[3], block[3], dynamic_shared_bytes;
} HkShape;

typedef struct {
    uint32_t size_bytes;
    bool is_constant; /* so far, over the launches; never for more than 8 bytes */
    int64_t value;
} HkArgument;

/* The launches of one kernel in one shape. */
typedef struct HkLaunches {
    struct HkLaunches *same_hash;
    char *symbol;
    HkShape shape;
    uint64_t requested; /* through the driver; a graph's replays are not */
    uint64_t timed, sampled, total_ns, least_ns, most_ns;
    uint32_t registers, static_shared_bytes;
    int argument_count;
    HkArgument *arguments;
    bool is_counted;
    double counts[HK_METRICS];
} HkLaunches;

typedef struct {
    HkLaunches *by_hash[2 * HK_MOST_SHAPES], *in_order[2 * HK_MOST_SHAPES];
    int count;
    struct {
        uint64_t count, bytes, total_ns;
    } copies[HK_DIRECTIONS];
    char devices[HK_MOST_DEVICES][128];
    uint64_t lost;
    const char *why_untraced, *why_uncounted; /* or NULL */
} HkTally;

/* Adds the entry if it is new. Past HK_MOST_SHAPES, a kernel's new shapes share one entry with a grid of 0.
 * NULL when there is no room even for that. */
HkLaunches *hk_tally_find(HkTally *tally, const char *symbol, HkShape shape);
void hk_tally_time(HkLaunches *launches, uint64_t ns);
/* `values` points at each argument of one launch. */
void hk_tally_arguments(HkLaunches *launches, void *const *values);
/* `demangle` returns a name to be freed, or NULL to keep the symbol. */
void hk_tally_write(const HkTally *tally, FILE *file, char *(*demangle)(const char *symbol));
void hk_tally_clear(HkTally *tally);
