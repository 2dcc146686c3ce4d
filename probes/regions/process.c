/* The library's life in a process: its start, its threads, forks, and exit. */
#include "regions/tally.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

HkProcess hk_process;
_Thread_local HkThread *hk_this_thread __attribute__((tls_model("initial-exec")));
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t key;
static bool is_forked;

uint64_t hk_clock_ns(int clock)
{
    struct timespec now = {0};
    (void)clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The time-stamp counter is the cheaper clock where it runs at one rate. A hypervisor may hide that it does.
 */
static bool has_steady_tsc(void)
{
#ifdef __x86_64__
    unsigned unused, features = 0;
    if (__get_cpuid(0x80000007, &unused, &unused, &unused, &features) && features & 1 << 8)
        return true;
#endif
    char name[8] = "";
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    bool is_tsc = file && fgets(name, sizeof name, file) && strcmp(name, "tsc\n") == 0;
    if (file)
        (void)fclose(file);
    return is_tsc;
}

HkThread *hk_thread_start(void)
{
    int programs_errno = errno;
    pthread_mutex_lock(&lock);
    HkThread *thread = hk_process.threads;
    while (thread && thread->is_alive)
        thread = thread->earlier;
    if (!thread && (thread = calloc(1, sizeof *thread))) {
        thread->earlier = hk_process.threads;
        hk_process.threads = thread;
    }
    if (thread) {
        thread->is_alive = true;
        thread->event_set = hk_process.has_likwid || is_forked ? -1 : hk_papi_start();
        pthread_setspecific(key, thread);
    }
    if (hk_process.has_likwid)
        hk_likwid_start_thread();
    pthread_mutex_unlock(&lock);
    errno = programs_errno;
    return hk_this_thread = thread;
}

static void end_thread(void *data)
{
    HkThread *thread = data;
    pthread_mutex_lock(&lock);
    for (; thread->open; thread->open = thread->open->outer) {
        hk_figure_add(&thread->open->abandoned, hk_figure(&thread->open->depth));
        hk_figure_set(&thread->open->depth, 0);
        thread->open->is_counting = false;
    }
    if (thread->event_set >= 0)
        hk_papi_stop(thread->event_set);
    thread->is_alive = false;
    hk_this_thread = NULL;
    pthread_mutex_unlock(&lock);
}

/* A child starts with no tallies, and leaves its parent's counters alone. */
static void start_child(void)
{
    is_forked = true;
    hk_process.has_likwid = false;
    hk_process.threads = hk_this_thread = NULL;
    hk_process.started_ns = hk_clock_ns(CLOCK_REALTIME);
    hk_events.count = 0;
    pthread_setspecific(key, NULL);
    pthread_mutex_init(&lock, NULL);
}

/* This runs before main, as likwid must start before any thread, and the program may change its folder. */
__attribute__((constructor(101))) static void start_process(void)
{
    const char *folder = getenv("HABAKKUK_RECORDS");
    int programs_errno = errno;
    if (folder && *folder && !(hk_process.folder = realpath(folder, NULL)))
        hk_process.folder = strdup(folder);
    hk_process.has_likwid = hk_likwid_open();
    if (hk_process.folder || hk_process.has_likwid) {
        hk_process.has_tsc = has_steady_tsc();
        hk_process.started_ns = hk_clock_ns(CLOCK_REALTIME);
        hk_process.first_ns = hk_clock_ns(CLOCK_MONOTONIC);
        hk_process.first_ticks = hk_clock_ticks();
        hk_process.is_on =
            pthread_key_create(&key, end_thread) == 0 && pthread_atfork(NULL, NULL, start_child) == 0;
    }
    errno = programs_errno;
}

/* This runs after the program's own exit handlers, which may hold regions. */
__attribute__((destructor(101))) static void end_process(void)
{
    pthread_mutex_lock(&lock);
    if (hk_process.folder && hk_process.threads)
        hk_record_write();
    if (hk_process.has_likwid)
        hk_likwid_close();
    pthread_mutex_unlock(&lock);
}
