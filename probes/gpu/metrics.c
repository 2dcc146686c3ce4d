#include "gpu/inject.h"

#include <stdlib.h>

static CUptiResult make(HkConfig *config, const char *chip, const uint8_t *available, size_t first,
                        size_t end)
{
    CUpti_Profiler_Host_Initialize_Params start =
        HK_PARAMS(CUpti_Profiler_Host_Initialize_Params, .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
                  .pChipName = chip, .pCounterAvailabilityImage = available);
    CUptiResult status = cuptiProfilerHostInitialize(&start);
    *config = (HkConfig){status ? NULL : start.pHostObject, first, end - first};
    if (!status)
        status = cuptiProfilerHostConfigAddMetrics(
            &HK_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = config->host,
                       .ppMetricNames = hk_metric_names + first, .numMetrics = end - first));
    CUpti_Profiler_Host_GetConfigImageSize_Params size =
        HK_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = config->host);
    if (!status)
        status = cuptiProfilerHostGetConfigImageSize(&size);
    if (status)
        return status;
    config->image = calloc(config->size_bytes = size.configImageSize, 1);
    return config->image ? cuptiProfilerHostGetConfigImage(&HK_PARAMS(
                               CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = config->host,
                               .configImageSize = config->size_bytes, .pConfigImage = config->image))
                         : CUPTI_ERROR_OUT_OF_MEMORY;
}

CUptiResult hk_config_make(HkConfig *config, const char *chip, const uint8_t *available, HkSample kind)
{
    if (kind == HK_SAMPLE_MEMORY)
        return make(config, chip, available, HK_DRAM_BYTES, HK_METRICS);
    if (make(config, chip, available, 0, HK_METRICS) == CUPTI_SUCCESS)
        return CUPTI_SUCCESS;
    hk_config_clear(config);
    return make(config, chip, available, 0, HK_DRAM_BYTES);
}

void hk_config_clear(HkConfig *config)
{
    if (config->host)
        cuptiProfilerHostDeinitialize(
            &HK_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = config->host));
    free(config->image);
    *config = (HkConfig){0};
}
