/* driver PLAN RECORD: fills the inputs, times batches of calls, and writes the times as JSON. The linker's
 * --wrap=main starts it here, so the user's file may have a main program of its own. */
#include "driver.h"

#include <fenv.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_SAMPLES = 2000,
    FEWEST_SAMPLES = 5,
    LINE_BYTES = 64,
    SUSPECT_FLAGS = FE_ALL_EXCEPT & ~FE_INEXACT
};
/* A batch is long against the clock's cost and short against an interruption. */
#define BATCH_SECONDS 1e-3
#define SEARCH_SECONDS 3.0
#define LONGEST_SAMPLING_SECONDS 5.0

HkPlan hk_plan;
HkPlanNode *hk_nodes;

static struct {
    int copy, scheme, counter_count, sample_count;
    const long long *counters;
    const HkPlanNode *spoilt; /* under every scheme that was tried */
    long batch, most_batch, calls;
    double joules, seconds; /* of all the samples, which made `calls` */
    double clock_seconds, samples[MOST_SAMPLES];
} run = {.batch = 1, .most_batch = 1L << 30};

void hk_driver_fail(const char *what, const char *name)
{
    const char *const words[] = {"\n", what, " ", name, "\n"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (write(STDERR_FILENO, words[i], strlen(words[i])) < 0)
            break;
    _exit(HK_PLAN_FAILURE);
}

void hk_driver_move(int thread)
{
    int cpu = hk_plan.cpu_count ? hk_plan.cpus[run.copy * hk_plan.threads + thread] : sched_getcpu();
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET((size_t)cpu, &set);
    (void)sched_setaffinity(0, sizeof set, &set);
}

void hk_driver_count_in(const long long *counters, int count)
{
    run.counters = counters, run.counter_count = count;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void flush_caches(void)
{
    static volatile char *other;
    bool is_new = !other;
    if (is_new)
        other = hk_memory_new(0, hk_plan.flush_bytes, "emptying the caches", HK_PLAN_NONE);
    for (int thread = hk_plan.threads - 1; thread >= 0; thread--) {
        hk_driver_move(thread);
        for (int64_t i = 0; i < hk_plan.flush_bytes; i += LINE_BYTES)
            if (is_new || other[i] != 1)
                other[i] = 1;
    }
}

/* The seconds of one batch. It is NAN if that left the data spoilt, which the flags hint at cheaply. */
static double time_batch(bool always_checks)
{
    if (hk_plan.flush_bytes)
        flush_caches();
    alarm((unsigned)ceil(hk_plan.longest_call_seconds));
    (void)feclearexcept(FE_ALL_EXCEPT);
    double start = now();
    for (long i = 0; i < run.batch; i++)
        hk_glue(1);
    double seconds = now() - start - run.clock_seconds;
    bool is_suspect = always_checks || fetestexcept(SUSPECT_FLAGS);
    alarm(0);
    run.calls += run.batch;
    return is_suspect && !run.spoilt && hk_data_spoilt() ? NAN : fmax(seconds, 1e-10);
}

static void find_scheme(void)
{
    bool searches = hk_plan.scheme == HK_PLAN_NONE;
    const HkPlanNode *first_spoilt = NULL;
    double start = now();
    for (run.scheme = searches ? 0 : hk_plan.scheme; run.scheme < HK_SCHEMES; run.scheme++) {
        hk_data_fill(run.scheme, false);
        if (!isnan(time_batch(true)))
            return;
        first_spoilt = first_spoilt ? first_spoilt : hk_data_spoilt();
        if (!searches || (now() - start > SEARCH_SECONDS && run.scheme >= 3))
            break;
    }
    run.spoilt = first_spoilt;
    hk_data_fill(run.scheme = searches ? 0 : hk_plan.scheme, false);
}

/* The seconds of one call. Data that drifts out of range is filled again, and batches are kept short enough
 * to fit between two fillings. */
static double sample(void)
{
    for (bool is_fresh = hk_plan.starts_afresh;; is_fresh = true) {
        if (is_fresh)
            hk_data_fill(run.scheme, true);
        double seconds = time_batch(false);
        long batch = run.batch;
        if (!isnan(seconds)) {
            run.batch *= seconds < BATCH_SECONDS / 2 && 2 * batch <= run.most_batch ? 2 : 1;
            return run.batch == batch ? seconds / (double)batch : sample();
        }
        if (is_fresh && batch == 1)
            run.spoilt = hk_data_spoilt();
        else if (is_fresh)
            run.most_batch = run.batch = batch / 2;
    }
}

static bool has_enough(double spent)
{
    return run.sample_count == MOST_SAMPLES ||
           (spent >= hk_plan.seconds &&
            (run.sample_count >= FEWEST_SAMPLES || spent > LONGEST_SAMPLING_SECONDS));
}

static void take_samples(double start)
{
    do {
        double seconds = sample();
        run.samples[run.sample_count++] = seconds;
    } while (!has_enough(now() - start));
}

/* Copies beyond the first only load the machine, until the first one ends. */
static atomic_int *start_copies(void)
{
    atomic_int *ready = mmap(NULL, sizeof *ready, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int copy = 1; copy < hk_plan.copies && run.copy == 0; copy++) {
        pid_t child = ready == MAP_FAILED ? -1 : fork();
        if (child < 0)
            hk_driver_fail("cannot start", "another copy");
        run.copy = child == 0 ? copy : 0;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return ready;
}

static void wait_for_copies(atomic_int *ready)
{
    ++*ready;
    while (run.copy > 0 || *ready < hk_plan.copies) {
        if (run.copy == 0 && waitpid(-1, NULL, WNOHANG) != 0)
            hk_driver_fail("it ended early in", "another copy");
        sample();
    }
}

static void read_plan(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file || fread(&hk_plan, sizeof hk_plan, 1, file) != 1 ||
        !(hk_nodes = calloc((size_t)hk_plan.node_count + 1, sizeof *hk_nodes)) ||
        fread(hk_nodes, sizeof *hk_nodes, (size_t)hk_plan.node_count, file) != (size_t)hk_plan.node_count)
        hk_driver_fail("cannot read", path);
    (void)fclose(file);
}

static void write_record(const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file)
        hk_driver_fail("cannot write", path);
    (void)fprintf(file,
                  "{\"scheme\": %d, \"spoilt\": %d, \"calls\": %ld, \"batch\": %ld, \"microjoules\": %.0f, "
                  "\"nanoseconds\": %.0f, \"kept\": [",
                  run.scheme, run.spoilt ? (int)(run.spoilt - hk_nodes) : HK_PLAN_NONE, run.calls, run.batch,
                  isnan(run.joules) ? 0 : 1e6 * run.joules, 1e9 * run.seconds);
    hk_data_print_kept(file);
    (void)fputs("],\n \"picoseconds\": [", file);
    for (int i = 0; i < run.sample_count; i++)
        (void)fprintf(file, "%s%.0f", i ? ", " : "", 1e12 * run.samples[i]);
    (void)fputs("],\n \"counters\": [", file);
    for (int i = 0; i < run.counter_count; i++)
        (void)fprintf(file, "%s%lld", i ? ", " : "", run.counters[i]);
    if (fputs("]}\n", file) < 0 || fclose(file) != 0)
        hk_driver_fail("cannot write", path);
}

static void measure(atomic_int *ready)
{
    run.clock_seconds = INFINITY;
    for (int i = 0; i < 100; i++) {
        double start = now();
        run.clock_seconds = fmin(run.clock_seconds, now() - start);
    }
    run.most_batch = hk_plan.starts_afresh || hk_plan.flush_bytes ? 1 : run.most_batch;
    find_scheme();
    if (hk_plan.copies > 1)
        wait_for_copies(ready);
    hk_energy_used();
    double start = now();
    run.calls = 0;
    take_samples(start);
    run.seconds = now() - start, run.joules = hk_energy_used();
    if (hk_plan.threads > 1 && !run.spoilt) /* the flags were one thread's */
        run.spoilt = hk_data_spoilt();
}

int __wrap_main(int count, char **words); // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __wrap_main(int count, char **words)  // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
{
    if (count != 3)
        hk_driver_fail("usage:", "driver PLAN RECORD");
    read_plan(words[1]);
    atomic_int *ready = start_copies();
    hk_driver_move(0);
    hk_memory_catch_faults();
    hk_glue(0);
    hk_memory_fill_pages();
    if (hk_plan.only_counts) {
        hk_data_fill(hk_plan.scheme, false);
        (void)time_batch(false);
    } else {
        measure(ready);
    }
    write_record(words[2]);
    _exit(EXIT_SUCCESS);
}
