/* One kernel on a GPU. Costs in a GPU's machine file are cycles for one warp on one multiprocessor. */
#pragma once

#include "roofline/model.h"

enum { HK_WARP = 32, HK_SECTOR_BYTES = 32 };

/* warps.c: how the threads of a warp meet memory. */
typedef struct {
    bool is_shared, is_scattered;
    double stride_bytes;
    double sectors, conflict_ways; /* for global and for shared memory; the best case if it is scattered */
} HkWarpAccess;

/* In CUDA and OpenCL, a loop over threads; in other code, a parallel one. */
bool hk_gpu_spreads(HkScope *scope, const HkLoop *loop);
/* The loop whose neighbouring iterations are neighbouring threads, or nullptr. */
const HkLoop *hk_gpu_warp_loop(HkScope *scope, const HkKernel *kernel);
HkWarpAccess hk_gpu_access(HkScope *scope, const HkStream *stream, const HkLoop *warp);
/* A block's threads along the warp, and across it; as set, or else as is usual. */
void hk_gpu_block(HkScope *scope, const HkKernel *kernel, int *along, int *across);
/* That the source declares; NAN if it is sized at launch. */
double hk_gpu_shared_bytes(const HkTraffic *traffic);
/* Replaces the traffic of one core that runs the loops in order with that of warps. */
void hk_gpu_traffic(HkScope *scope, const HkKernel *kernel, HkTraffic *traffic);

/* gpu.c */
typedef struct {
    int threads; /* resident on one multiprocessor; 0 if a block does not fit */
    const char *limit;
} HkOccupancy;

HkOccupancy hk_gpu_occupancy(const HkGpu *gpu, int block_threads, int registers, double shared_bytes);

typedef enum {
    HK_GPU_L1,
    HK_GPU_L2,
    HK_GPU_MEMORY,
    HK_GPU_PIPES,
    HK_GPU_OCCUPANCY,
    HK_GPU_LAUNCH,
    HK_GPU_LIMITS
} HkGpuLimit;

typedef struct {
    double limits[HK_GPU_LIMITS], seconds; /* per iteration */
    HkGpuLimit bound;
    HkPressure pressure;
    HkOccupancy occupancy;
    int registers;  /* 0 where they are taken to limit nothing */
    double threads; /* in a launch; infinite for a point-wise kernel */
} HkGpuTime;

const char *hk_gpu_limit_name(HkGpuLimit limit);
/* The ceiling if `is_best_case`, else the prediction. */
HkGpuTime hk_gpu_time(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic, bool is_best_case);
