/* The parts of the library that the CUDA driver loads into a program. */
#pragma once

#include "gpu/tally.h"

#include <cupti.h>
#include <cupti_profiler_host.h>
#include <pthread.h>

/* A CUPTI call's parameters, with their size filled in. */
#define HK_PARAMS(type, ...) ((type){.structSize = type##_STRUCT_SIZE, __VA_ARGS__})

/* inject.c. The lock guards the tally, and is never held across a call to CUPTI's activity functions. */
extern HkTally hk_tally;
extern pthread_mutex_t hk_tally_lock;

/* trace.c */
CUptiResult hk_trace_start(void);
/* Leaves the work from here on out of the timings, or takes it in again. */
void hk_trace_pause(bool is_paused);

/* Reading all the counters takes a replay, whose saving and restoring of memory empties L2. The bytes from
 * memory alone take none, so they are read again on a later launch. */
typedef enum { HK_SAMPLE_ALL, HK_SAMPLE_MEMORY, HK_SAMPLE_KINDS } HkSample;

/* metrics.c: the metrics of HkMetric for one chip, which needs no GPU. */
typedef struct {
    CUpti_Profiler_Host_Object *host;
    size_t first_metric, metric_count; /* without HK_DRAM_BYTES where the GPU has no memory of its own */
    uint8_t *image;
    size_t size_bytes;
} HkConfig;

/* `available` may be NULL. Clear the configuration whether or not it succeeds. */
CUptiResult hk_config_make(HkConfig *config, const char *chip, const uint8_t *available, HkSample kind);
void hk_config_clear(HkConfig *config);

/* counters.c: one sample at a time, around one launch. End it only if it began. */
CUptiResult hk_counters_begin(CUcontext context, HkSample kind);
/* Leaves alone the counts that were not asked for, or that the chip lacks. */
CUptiResult hk_counters_end(double counts[HK_METRICS]);
