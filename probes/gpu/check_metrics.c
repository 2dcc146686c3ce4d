/* Asks CUPTI, with no GPU, whether each chip that it supports has every metric. */
#include "gpu/inject.h"

#include <string.h>

static bool accepts(const char *chip, HkSample kind, size_t metric_count, size_t most_passes)
{
    HkConfig config;
    CUptiResult status = hk_config_make(&config, chip, NULL, kind);
    CUpti_Profiler_Host_GetNumOfPasses_Params passes =
        HK_PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params, .configImageSize = config.size_bytes,
                  .pConfigImage = config.image);
    if (!status)
        status = cuptiProfilerHostGetNumOfPasses(&passes);
    printf(" %zu metrics in %zu passes, status %d;", config.metric_count, passes.numOfPasses, (int)status);
    bool is_whole = !status && config.metric_count >= metric_count && passes.numOfPasses <= most_passes;
    hk_config_clear(&config);
    return is_whole;
}

int main(void)
{
    CUpti_Profiler_Host_GetSupportedChips_Params chips =
        HK_PARAMS(CUpti_Profiler_Host_GetSupportedChips_Params, .numChips = 0);
    int failures = cuptiProfilerHostGetSupportedChips(&chips) || chips.numChips == 0;
    for (size_t i = 0; i < chips.numChips; i++) {
        const char *chip = chips.ppChipNames[i];
        if (strncmp(chip, "GV", 2) == 0) /* listed, but CUDA 13 does not run on Volta */
            continue;
        bool is_integrated = chip[strlen(chip) - 1] == 'B';
        printf("%s:", chip);
        failures += !accepts(chip, HK_SAMPLE_ALL, HK_METRICS - is_integrated, 2);
        failures += !is_integrated && !accepts(chip, HK_SAMPLE_MEMORY, 1, 1);
        printf("\n");
    }
    return failures > 0;
}
