/* Pinned threads run each kernel in step. A figure is the best of many short samples, taken in several
 * rounds, so that a disturbance must last the whole run to spoil it. */
#include "machine/probe.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { ROUNDS = 5, MOST_ROUNDS = 12, SAMPLES = 2, MEMORY_SLICES = 4, WARMING_VISITS = 64 };
static const double sample_seconds = 2e-4, idle_test_seconds = 0.06;

typedef struct Team Team;

typedef struct {
    _Alignas(128) Team *team;
    int index;
    double *buffer;
    double start, end, share;
    pthread_t thread;
} Member;

struct Team {
    const HkTopology *topology;
    HkPlan *plan;
    void (*work)(Member *member);
    void (*progress)(const HkPlan *plan, double done);
    Member *members;
    atomic_int size, arrivals, phase; /* `size` is 0 until every thread has been made */
    _Atomic(const char *) fault;
};

static double seconds_of(clockid_t clock)
{
    struct timespec now;
    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double hk_seconds(void)
{
    return seconds_of(CLOCK_MONOTONIC);
}

/* It spins, since a sleeping thread takes a good part of a sample to wake. */
static void meet(Team *team)
{
    int phase = team->phase;
    if (++team->arrivals == team->size) {
        team->arrivals = 0;
        team->phase++;
    }
    while (team->phase == phase)
        continue;
}

/* From the first thread's start to the last one's end. Every thread gets the same answer. */
static double time_job(Member *member, const HkKernel *kernel, const HkJob *job)
{
    Team *team = member->team;
    meet(team);
    member->start = hk_seconds();
    if (!kernel->run(job))
        team->fault = "a kernel's result is wrong; the CPU or the compiler is at fault";
    member->end = hk_seconds();
    meet(team);
    double start = INFINITY, end = 0;
    for (int i = 0; i < team->size; i++)
        start = fmin(start, team->members[i].start), end = fmax(end, team->members[i].end);
    return end - start;
}

static double rate_of(const Member *member, const HkKernel *kernel, const HkJob *job, double seconds)
{
    return (job->count ? (double)job->count : kernel->work) * (double)job->repeats * member->team->size /
           seconds;
}

/* The first sample of a visit only warms up. Each visit sizes its samples by the one before. */
static double visit_cached(Member *member, const HkMeasurement *measurement, int64_t *repeats)
{
    HkJob job;
    hk_job_prepare(&job, measurement->variant, measurement->kernel, member->buffer, measurement->size_bytes);
    job.repeats = *repeats ? *repeats : job.count ? 2 : 64;
    double best = 0;
    for (int sample = *repeats ? 0 : -2; sample <= SAMPLES; sample++) {
        double seconds = time_job(member, measurement->kernel, &job);
        best = sample > 0 ? fmax(best, rate_of(member, measurement->kernel, &job, seconds)) : best;
        if (sample < 0 || seconds < sample_seconds / 2)
            job.repeats =
                (int64_t)fmin(ceil((double)job.repeats * sample_seconds / seconds) + 1, HK_MOST_REPEATS);
    }
    *repeats = job.repeats;
    return best;
}

/* Visits take the halves in turn, slice by slice. The first slice fills the caches with lines as dirty as
 * those that the rest will leave. */
static double visit_memory(Member *member, const HkMeasurement *measurement, int visit)
{
    size_t slice = measurement->size_bytes / MEMORY_SLICES;
    double best = 0;
    for (int i = 0; i < MEMORY_SLICES; i++) {
        HkJob job;
        hk_job_prepare(&job, measurement->variant, measurement->kernel,
                       member->buffer + (size_t)(visit % 2 * MEMORY_SLICES + i) * slice / sizeof(double),
                       slice - HK_BUFFER_SLACK_BYTES);
        double seconds = time_job(member, measurement->kernel, &job);
        best = i > 0 ? fmax(best, rate_of(member, measurement->kernel, &job, seconds)) : 0;
        hk_job_restore(&job, measurement->kernel);
    }
    return best;
}

/* Gathers, columns and memset set no roof and are slow, so they get no more rounds. */
static bool is_settled(const HkPlan *plan, const HkMeasurement *measurement)
{
    return measurement->kernel->most_bytes || measurement->kernel->spoils ||
           measurement->second >=
               (measurement->level < plan->topology->cache_count - 1 ? 0.99 : 0.96) * measurement->best;
}

/* After the streams through memory, the last cache takes some milliseconds to come up to speed. */
static void measure_round(Member *member, int round, int *visits)
{
    HkPlan *plan = member->team->plan;
    int warming = WARMING_VISITS;
    for (HkMeasurement *measurement = plan->measurements; measurement < plan->measurements + plan->count;
         measurement++) {
        if (round >= ROUNDS && is_settled(plan, measurement))
            continue;
        int64_t repeats = measurement->repeats;
        for (; measurement->level == plan->topology->cache_count - 1 && warming > 0; warming--)
            visit_cached(member, measurement, &repeats);
        double rate = measurement->level == plan->topology->cache_count
                          ? visit_memory(member, measurement, (*visits)++)
                          : visit_cached(member, measurement, &repeats);
        if (member->index == 0) {
            measurement->repeats = repeats;
            measurement->second = fmax(measurement->second, fmin(rate, measurement->best));
            measurement->best = fmax(measurement->best, rate);
        }
    }
}

/* Each thread is the first to touch its memory, which puts that on its own node. */
static void measure(Member *member)
{
    Team *team = member->team;
    size_t bytes = team->plan->memory_bytes;
    member->buffer = aligned_alloc(2 << 20, bytes);
    if (member->buffer)
        (void)madvise(member->buffer, bytes, MADV_HUGEPAGE);
    else
        team->fault = "there is too little memory to get past the caches; allow the process more";
    for (size_t i = 0; member->buffer && i < bytes / sizeof(double); i++)
        member->buffer[i] = 1;
    meet(team);
    bool can_run = member->buffer && !team->fault;
    for (int round = 0, visits = 0; can_run && round < MOST_ROUNDS; round++) {
        measure_round(member, round, &visits);
        if (member->index == 0)
            team->progress(team->plan, fmin((round + 1.0) / ROUNDS, 1));
        meet(team);
    }
    free(member->buffer);
}

static void spin(Member *member)
{
    (void)member;
    for (double end = hk_seconds() + idle_test_seconds; hk_seconds() < end;)
        continue;
}

static void *take_part(void *data)
{
    Member *member = data;
    Team *team = member->team;
    if (hwloc_set_cpubind(team->topology->hwloc, team->topology->cores[member->index]->cpuset,
                          HWLOC_CPUBIND_THREAD) != 0)
        team->fault = "a thread cannot be pinned to its core; run where sched_setaffinity is allowed";
    while (team->size == 0)
        continue;
    meet(team);
    double wall = hk_seconds(), cpu = seconds_of(CLOCK_THREAD_CPUTIME_ID);
    team->work(member);
    member->share = (seconds_of(CLOCK_THREAD_CPUTIME_ID) - cpu) / (hk_seconds() - wall);
    return NULL;
}

/* Returns the least share of the time that a thread ran. */
static double run_team(Team *team, int threads)
{
    Member *members = team->members = aligned_alloc(_Alignof(Member), (size_t)threads * sizeof(Member));
    int made = 0;
    for (; members && made < threads; made++) {
        members[made] = (Member){team, made};
        if (pthread_create(&members[made].thread, NULL, take_part, &members[made]) != 0)
            break;
    }
    if (made < threads)
        team->fault = "a thread cannot be started; raise the limit on processes";
    team->size = made;
    double least = 1;
    for (int i = 0; i < made; i++) {
        pthread_join(members[i].thread, NULL);
        least = fmin(least, members[i].share);
    }
    free(members);
    return least;
}

void hk_plan_measure(HkPlan *plan, void (*progress)(const HkPlan *plan, double done))
{
    Team team = {plan->topology, plan, measure, progress};
    plan->least_share = run_team(&team, plan->threads);
    plan->fault = team.fault;
}

double hk_idle_share(const HkTopology *topology)
{
    return run_team(&(Team){topology, NULL, spin}, topology->core_count);
}
