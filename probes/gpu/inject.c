/* The way in: the driver calls InitializeInjection, launches are watched and some sampled, and the record is
 * written at exit. */
#include "gpu/inject.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first launch is timed, so that every kernel has a time. One launch after a sample warms the caches
 * again. */
enum { SAMPLED_LAUNCH = 2, MEMORY_SAMPLED_AFTER = 2, MOST_SAMPLES = 128, MOST_SAMPLES_OF_A_KERNEL = 4 };

HkTally hk_tally;
pthread_mutex_t hk_tally_lock = PTHREAD_MUTEX_INITIALIZER;

static CUpti_SubscriberHandle subscriber;
static pid_t process;
static char folder[PATH_MAX];
static uint64_t sampled_launch = SAMPLED_LAUNCH;
static int samples;
/* Waiting for the device while a graph is being captured would break the capture. */
static atomic_int captures;
/* A sample holds it alone, so that no other thread's kernel is counted with it. */
static pthread_rwlock_t launching = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Thread_local HkLaunches *sample;
static _Thread_local bool holds_launching;

// NOLINTNEXTLINE: the C++ ABI's name
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

static char *demangle(const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
}

static const char *words_for(CUptiResult status)
{
    const char *name = "an unknown error in CUPTI";
    switch (status) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
        return "the driver keeps them for administrators, who can set NVreg_RestrictProfilingToAdminUsers=0";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
        return "this is a virtual GPU";
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
    case CUPTI_ERROR_HARDWARE_BUSY:
        return "another profiler, or another process, is using the GPU's counters";
    default:
        cuptiGetResultString(status, &name);
        return name;
    }
}

/* The runtime passes a CUkernel where the driver's own users pass a CUfunction. */
static void find_arguments(HkLaunches *launches, CUfunction function)
{
    HkArgument found[HK_MOST_ARGUMENTS] = {0};
    size_t count = 0, offset, size;
    while (count < HK_MOST_ARGUMENTS &&
           (cuFuncGetParamInfo(function, count, &offset, &size) == CUDA_SUCCESS ||
            cuKernelGetParamInfo((CUkernel)function, count, &offset, &size) == CUDA_SUCCESS))
        found[count++].size_bytes = (uint32_t)size;
    launches->arguments = count ? malloc(count * sizeof *found) : NULL;
    if (launches->arguments)
        memcpy(launches->arguments, found, count * sizeof *found), launches->argument_count = (int)count;
}

/* Kernels that talk to other processes cannot be replayed. */
static bool is_due(const HkLaunches *launches)
{
    if (launches->is_counted)
        return launches->requested == sampled_launch + MEMORY_SAMPLED_AFTER && !hk_tally.why_uncounted &&
               isfinite(launches->counts[HK_DRAM_BYTES]);
    if (launches->requested != sampled_launch || hk_tally.why_uncounted || samples == MOST_SAMPLES ||
        launches->shape.grid[0] == 0 || strstr(launches->symbol, "nccl") ||
        strstr(launches->symbol, "nvshmem"))
        return false;
    int same = 0;
    for (int i = 0; i < hk_tally.count; i++)
        same += hk_tally.in_order[i]->sampled && strcmp(hk_tally.in_order[i]->symbol, launches->symbol) == 0;
    samples += same < MOST_SAMPLES_OF_A_KERNEL;
    return same < MOST_SAMPLES_OF_A_KERNEL;
}

/* Every launch call but the extended one starts with the same parameters. */
static HkLaunches *note_launch(const CUpti_CallbackData *call)
{
    const cuLaunchKernel_params *plain = call->functionParams;
    const cuLaunchKernelEx_params *extended =
        strstr(call->functionName, "KernelEx") ? call->functionParams : NULL;
    const CUlaunchConfig *config = extended ? extended->config : NULL;
    if (!plain || !call->symbolName || !call->context || (extended && !config))
        return NULL;
    HkShape shape = config ? (HkShape){0,
                                       {config->gridDimX, config->gridDimY, config->gridDimZ},
                                       {config->blockDimX, config->blockDimY, config->blockDimZ},
                                       config->sharedMemBytes}
                           : (HkShape){0,
                                       {plain->gridDimX, plain->gridDimY, plain->gridDimZ},
                                       {plain->blockDimX, plain->blockDimY, plain->blockDimZ},
                                       plain->sharedMemBytes};
    cuptiGetDeviceId(call->context, &shape.device);
    pthread_mutex_lock(&hk_tally_lock);
    HkLaunches *launches = hk_tally_find(&hk_tally, call->symbolName, shape);
    if (launches && launches->requested == 0)
        find_arguments(launches, extended ? extended->f : plain->f);
    if (launches)
        hk_tally_arguments(launches, extended ? extended->kernelParams : plain->kernelParams);
    launches = launches && captures == 0 && is_due(launches) ? launches : NULL;
    pthread_mutex_unlock(&hk_tally_lock);
    return launches;
}

static void give_up_counting(CUptiResult status)
{
    pthread_mutex_lock(&hk_tally_lock);
    hk_tally.why_uncounted = words_for(status);
    pthread_mutex_unlock(&hk_tally_lock);
}

static void before_launch(const CUpti_CallbackData *call)
{
    HkLaunches *due = note_launch(call);
    holds_launching = (due ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&launching) == 0;
    if (!due || captures > 0 || cuCtxSynchronize() != CUDA_SUCCESS)
        return;
    hk_trace_pause(true);
    CUptiResult status = hk_counters_begin(call->context, due->is_counted ? HK_SAMPLE_MEMORY : HK_SAMPLE_ALL);
    sample = status ? NULL : due;
    if (status)
        hk_trace_pause(false), give_up_counting(status);
}

static void end_sample(bool has_run)
{
    double counts[HK_METRICS];
    memcpy(counts, sample->counts, sizeof counts);
    counts[HK_DRAM_BYTES] = NAN;
    CUptiResult status = hk_counters_end(counts);
    hk_trace_pause(false);
    if (status && has_run)
        give_up_counting(status);
    pthread_mutex_lock(&hk_tally_lock);
    sample->sampled += has_run;
    if (has_run && !status)
        sample->is_counted = true, memcpy(sample->counts, counts, sizeof counts);
    pthread_mutex_unlock(&hk_tally_lock);
    sample = NULL;
}

static void CUPTIAPI on_call(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *details)
{
    (void)data, (void)domain, (void)id;
    const CUpti_CallbackData *call = details;
    bool is_entry = call->callbackSite == CUPTI_API_ENTER, is_launch = strstr(call->functionName, "cuLaunch");
    bool has_worked = !is_entry && *(const CUresult *)call->functionReturnValue == CUDA_SUCCESS;
    if (is_launch && is_entry) {
        before_launch(call);
    } else if (is_launch) {
        if (sample)
            end_sample(has_worked);
        if (holds_launching)
            pthread_rwlock_unlock(&launching);
        holds_launching = false;
    } else if (strstr(call->functionName, "Begin")) {
        pthread_rwlock_rdlock(&launching);
        captures += is_entry ? 1 : has_worked - 1;
        pthread_rwlock_unlock(&launching);
    } else {
        captures -= has_worked;
    }
}

static CUptiResult watch_calls(void)
{
    static const char *const prefixes[] = {"cuLaunchKernel", "cuLaunchCooperativeKernel",
                                           "cuStreamBeginCapture", "cuStreamEndCapture"};
    CUptiResult status = cuptiSubscribe(&subscriber, on_call, NULL);
    for (uint32_t id = 1; !status && id < CUPTI_DRIVER_TRACE_CBID_SIZE; id++) {
        const char *name = NULL;
        cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name);
        for (size_t i = 0; name && i < sizeof prefixes / sizeof *prefixes; i++)
            if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0 && !strstr(name, "MultiDevice"))
                status = cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    return status;
}

/* A forked child inherits the handler, and has nothing of its own to write. */
static void write_record(void)
{
    if (getpid() != process)
        return;
    if (!hk_tally.why_untraced)
        cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    char host[HOST_NAME_MAX + 1] = "", path[2 * PATH_MAX], partial[2 * PATH_MAX + 8];
    gethostname(host, HOST_NAME_MAX);
    (void)snprintf(path, sizeof path, "%s/habakkuk-gpu-%s-%d.json", folder, host, (int)process);
    (void)snprintf(partial, sizeof partial, "%s.part", path);
    FILE *file = fopen(partial, "wx");
    if (file) {
        pthread_mutex_lock(&hk_tally_lock);
        hk_tally_write(&hk_tally, file, demangle);
        pthread_mutex_unlock(&hk_tally_lock);
        bool is_whole = !ferror(file);
        if (fclose(file) == 0 && is_whole && rename(partial, path) == 0)
            return;
    }
    (void)fprintf(stderr,
                  "%s: error: cannot write it (%s); set HABAKKUK_RECORDS to a folder that you may write to\n",
                  path, strerror(errno));
    if (file)
        (void)remove(partial);
}

__attribute__((visibility("default"))) int InitializeInjection(void) // NOLINT: the driver's name for it
{
    const char *wanted = getenv("HABAKKUK_RECORDS"), *launch = getenv("HABAKKUK_SAMPLE");
    if (process)
        return 1;
    process = getpid();
    if (!realpath(wanted ? wanted : ".", folder)) /* now, as the program may change its folder */
        (void)snprintf(folder, sizeof folder, "%s", wanted ? wanted : ".");
    sampled_launch = launch ? strtoull(launch, NULL, 10) : sampled_launch;
    hk_tally.why_uncounted = sampled_launch == 0 ? "sampling is switched off" : NULL;
    CUptiResult status = watch_calls();
    if (!status)
        status = hk_trace_start();
    hk_tally.why_untraced = status ? words_for(status) : NULL;
    (void)atexit(write_record);
    return 1;
}
