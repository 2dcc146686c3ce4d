/* The injection library's watching and sampling, over a stand-in for CUPTI and the driver that makes
 * synthetic records. Every launch takes 1000 ns. */
#include "../unit/unit.h"
#include "gpu/inject.h"

#include <stdlib.h>
#include <string.h>

int InitializeInjection(); // NOLINT: the driver's name for it

static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc give_buffer;
static CUpti_BuffersCallbackCompleteFunc take_buffer;
static bool is_tracing;
static int waits, samples_begun;
static CUptiResult counters_answer;
static HkSample sample_kind;

// NOLINTBEGIN: the names and parameters are NVIDIA's
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    return subscriber = callback, CUPTI_SUCCESS;
}
CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id)
{
    return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc give,
                                           CUpti_BuffersCallbackCompleteFunc take)
{
    return give_buffer = give, take_buffer = take, CUPTI_SUCCESS;
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    return is_tracing |= kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_SUCCESS;
}
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    return is_tracing &= kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_SUCCESS;
}
CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t size, CUpti_Activity **record)
{
    return *record ? CUPTI_ERROR_MAX_LIMIT_REACHED : (*record = (CUpti_Activity *)buffer, CUPTI_SUCCESS);
}
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
    return CUPTI_SUCCESS;
}
CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device)
{
    return CUPTI_SUCCESS;
}
CUresult cuCtxSynchronize()
{
    return waits++, CUDA_SUCCESS;
}
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    return CUDA_ERROR_INVALID_HANDLE;
}
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size)
{
    return *size = 4, index == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
// NOLINTEND

CUptiResult hk_counters_begin(CUcontext context, HkSample kind)
{
    (void)context;
    return sample_kind = kind, samples_begun++, counters_answer;
}
CUptiResult hk_counters_end(double counts[HK_METRICS])
{
    if (sample_kind == HK_SAMPLE_ALL)
        counts[HK_DFMA] = 42;
    return counts[HK_DRAM_BYTES] = sample_kind == HK_SAMPLE_ALL ? 900 : 7, CUPTI_SUCCESS;
}

static void call(const char *function, const void *parameters, const char *symbol, CUpti_ApiCallbackSite site)
{
    CUpti_CallbackData data = {site,   function,         parameters, &(CUresult){CUDA_SUCCESS},
                               symbol, (CUcontext)&waits};
    subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, 0, &data);
}

static HkLaunches *launch(const char *symbol, uint32_t blocks, int count)
{
    void *arguments[] = {&(int){77}};
    cuLaunchKernel_params plain = {nullptr, blocks, 1, 1, 32, 1, 1, .kernelParams = arguments};
    cuLaunchKernelEx_params extended = {&(CUlaunchConfig){blocks, 1, 1, 32, 1, 1}, nullptr, arguments};
    for (int i = 0; i < count; i++) {
        const char *function = i % 2 ? "cuLaunchKernelEx" : "cuLaunchKernel";
        const void *parameters = i % 2 ? (const void *)&extended : &plain;
        call(function, parameters, symbol, CUPTI_API_ENTER);
        if (is_tracing) {
            uint8_t *buffer;
            give_buffer(&buffer, &(size_t){}, &(size_t){});
            CUpti_ActivityKernel10 record = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                             .start = 5,
                                             .end = 1005,
                                             .gridX = (int)blocks,
                                             1,
                                             1,
                                             32,
                                             1,
                                             1,
                                             .name = symbol};
            take_buffer(nullptr, 0, memcpy(buffer, &record, sizeof record), sizeof record, sizeof record);
        }
        call(function, parameters, symbol, CUPTI_API_EXIT);
    }
    return hk_tally_find(&hk_tally, symbol, (HkShape){0, {blocks, 1, 1}, {32, 1, 1}, 0});
}

static void two_launches_are_counted_and_left_out_of_the_times(void **state)
{
    (void)state;
    const HkLaunches *own = launch("k", 8, 10);
    assert_true(own->timed == 8 && own->sampled == 2 && own->total_ns == 8000);
    assert_true(own->counts[HK_DFMA] == 42 && own->counts[HK_DRAM_BYTES] == 7);
    assert_true(launch("thrice", 8, 3)->counts[HK_DRAM_BYTES] == 900);
    assert_true(own->argument_count == 1 && own->arguments->is_constant && own->arguments->value == 77);
    assert_int_equal(launch("once", 8, 1)->timed, 1);
}

static void few_shapes_of_a_kernel_are_sampled(void **state)
{
    (void)state;
    samples_begun = 0;
    for (uint32_t blocks = 1; blocks < 50; blocks++)
        launch("shrinking", blocks, 2), launch("ncclAllReduce", blocks, 2);
    assert_int_equal(samples_begun, 4);
}

static void nothing_waits_while_a_graph_is_captured(void **state)
{
    (void)state;
    waits = 0;
    call("cuStreamBeginCapture_v2", nullptr, nullptr, CUPTI_API_ENTER),
        call("cuStreamBeginCapture_v2", nullptr, nullptr, CUPTI_API_EXIT);
    launch("captured", 8, 3);
    assert_int_equal(waits, 0);
    call("cuStreamEndCapture", nullptr, nullptr, CUPTI_API_ENTER),
        call("cuStreamEndCapture", nullptr, nullptr, CUPTI_API_EXIT);
    assert_true(launch("afterwards", 8, 3)->is_counted);
}

static void forbidden_counters_are_tried_once_and_cost_no_launch(void **state)
{
    (void)state;
    samples_begun = 0, counters_answer = CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
    assert_int_equal(launch("first", 8, 5)->timed + launch("second", 8, 5)->timed, 10);
    assert_int_equal(samples_begun, 1);
    assert_non_null(strstr(hk_tally.why_uncounted, "administrators"));
}

/* It leaves by _Exit, so that no record is written. */
int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_launches_are_counted_and_left_out_of_the_times),
        cmocka_unit_test(few_shapes_of_a_kernel_are_sampled),
        cmocka_unit_test(nothing_waits_while_a_graph_is_captured),
        cmocka_unit_test(forbidden_counters_are_tried_once_and_cost_no_launch)};
    unsetenv("HABAKKUK_SAMPLE");
    InitializeInjection();
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    (void)fflush(nullptr);
    _Exit(failures);
}
