/* The range profiler, switched on for one launch at a time so that the rest run at full speed. CUPTI replays
 * the launch once for each pass, and restores the memory that it wrote in between. */
#include "gpu/inject.h"

#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <stdlib.h>

static HkConfig configs[HK_MOST_DEVICES][HK_SAMPLE_KINDS], *config;
static CUpti_RangeProfiler_Object *profiler;
static uint8_t *data;
static size_t data_bytes;

static CUptiResult configure(CUcontext context, CUdevice device, HkSample kind)
{
    CUpti_Device_GetChipName_Params chip =
        HK_PARAMS(CUpti_Device_GetChipName_Params, .deviceIndex = (size_t)device);
    CUpti_Profiler_GetCounterAvailability_Params available =
        HK_PARAMS(CUpti_Profiler_GetCounterAvailability_Params, .ctx = context);
    CUptiResult status = cuptiProfilerInitialize(&HK_PARAMS(CUpti_Profiler_Initialize_Params, .pPriv = NULL));
    if (!status)
        status = cuptiDeviceGetChipName(&chip);
    if (!status)
        status = cuptiProfilerGetCounterAvailability(&available);
    if (status)
        return status;
    available.pCounterAvailabilityImage = calloc(available.counterAvailabilityImageSize, 1);
    status = available.pCounterAvailabilityImage ? cuptiProfilerGetCounterAvailability(&available)
                                                 : CUPTI_ERROR_OUT_OF_MEMORY;
    if (!status)
        status = hk_config_make(config, chip.pChipName, available.pCounterAvailabilityImage, kind);
    free(available.pCounterAvailabilityImage);
    if (status)
        hk_config_clear(config);
    return status;
}

static CUptiResult start(void)
{
    CUpti_RangeProfiler_GetCounterDataSize_Params size =
        HK_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params, .pRangeProfilerObject = profiler,
                  .pMetricNames = hk_metric_names + config->first_metric, .numMetrics = config->metric_count,
                  .maxNumOfRanges = 1, .maxNumRangeTreeNodes = 1);
    CUptiResult status = cuptiRangeProfilerGetCounterDataSize(&size);
    if (!status && !(data = calloc(data_bytes = size.counterDataSize, 1)))
        status = CUPTI_ERROR_OUT_OF_MEMORY;
    if (!status)
        status = cuptiRangeProfilerCounterDataImageInitialize(&HK_PARAMS(
            CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = profiler,
            .counterDataSize = data_bytes, .pCounterData = data));
    if (!status)
        status = cuptiRangeProfilerSetConfig(&HK_PARAMS(
            CUpti_RangeProfiler_SetConfig_Params, .pRangeProfilerObject = profiler,
            .configSize = config->size_bytes, .pConfig = config->image, .counterDataImageSize = data_bytes,
            .pCounterDataImage = data, .range = CUPTI_AutoRange, .replayMode = CUPTI_KernelReplay,
            .maxRangesPerPass = 1, .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1));
    return status ? status
                  : cuptiRangeProfilerStart(
                        &HK_PARAMS(CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = profiler));
}

static CUptiResult release(CUptiResult status)
{
    if (profiler)
        cuptiRangeProfilerDisable(
            &HK_PARAMS(CUpti_RangeProfiler_Disable_Params, .pRangeProfilerObject = profiler));
    free(data);
    profiler = NULL, data = NULL;
    return status;
}

CUptiResult hk_counters_begin(CUcontext context, HkSample kind)
{
    CUdevice device;
    if (cuCtxGetDevice(&device) != CUDA_SUCCESS || device >= HK_MOST_DEVICES)
        return CUPTI_ERROR_INVALID_DEVICE;
    config = &configs[device][kind];
    CUptiResult status = config->host ? CUPTI_SUCCESS : configure(context, device, kind);
    CUpti_RangeProfiler_Enable_Params enable = HK_PARAMS(CUpti_RangeProfiler_Enable_Params, .ctx = context);
    if (!status)
        status = cuptiRangeProfilerEnable(&enable);
    profiler = status ? NULL : enable.pRangeProfilerObject;
    if (!status)
        status = start();
    return status ? release(status) : CUPTI_SUCCESS;
}

CUptiResult hk_counters_end(double counts[HK_METRICS])
{
    CUpti_RangeProfiler_Stop_Params stop =
        HK_PARAMS(CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = profiler);
    CUpti_RangeProfiler_DecodeData_Params decode =
        HK_PARAMS(CUpti_RangeProfiler_DecodeData_Params, .pRangeProfilerObject = profiler);
    CUptiResult status = cuptiRangeProfilerStop(&stop);
    if (!status)
        status = cuptiRangeProfilerDecodeData(&decode);
    if (!status && (!stop.isAllPassSubmitted || decode.numOfRangeDropped > 0))
        status = CUPTI_ERROR_NOT_READY;
    if (!status)
        status = cuptiProfilerHostEvaluateToGpuValues(
            &HK_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = config->host,
                       .pCounterDataImage = data, .counterDataImageSize = data_bytes, .rangeIndex = 0,
                       .ppMetricNames = hk_metric_names + config->first_metric,
                       .numMetrics = config->metric_count, .pMetricValues = counts + config->first_metric));
    return release(status);
}
