/* Counters through PAPI, which is loaded at run time. It lists events that cannot be used, so each is tried.
 */
#include "regions/tally.h"

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NO_SET = -1, NEWEST_MAJOR = 9, OLDEST_MAJOR = 5, MOST_MINOR = 7 };

static struct {
    int (*library_init)(int version);
    int (*thread_init)(unsigned long (*self)(void));
    int (*create_eventset)(int *set);
    int (*add_named_event)(int set, const char *name);
    int (*start)(int set);
    int (*read)(int set, long long *counts);
    int (*stop)(int set, long long *counts);
    int (*cleanup_eventset)(int set);
    int (*destroy_eventset)(int *set);
    int (*unregister_thread)(void);
} papi;

HkEvents hk_events;

static bool explain(const char *what, const char *name)
{
    size_t length = strlen(hk_events.why_missing);
    (void)snprintf(hk_events.why_missing + length, sizeof hk_events.why_missing - length, "%s%s%s",
                   length ? "; " : "", what, name);
    return false;
}

/* This spares most virtual machines the time that PAPI takes to start. */
static bool has_hardware_counters(void)
{
    struct perf_event_attr cycles = {.type = PERF_TYPE_HARDWARE,
                                     .size = sizeof cycles,
                                     .config = PERF_COUNT_HW_CPU_CYCLES,
                                     .disabled = 1,
                                     .exclude_kernel = 1,
                                     .exclude_hv = 1};
    long descriptor = syscall(SYS_perf_event_open, &cycles, 0, -1, -1, 0);
    return descriptor >= 0 && close((int)descriptor) == 0;
}

static void *open_library(void)
{
    const char *given = getenv("HABAKKUK_PAPI");
    void *library = dlopen(given ? given : "libpapi.so", RTLD_NOW);
    for (int major = NEWEST_MAJOR; !given && !library && major >= OLDEST_MAJOR; major--)
        for (int minor = MOST_MINOR; !library && minor >= 0; minor--) {
            char name[32];
            (void)snprintf(name, sizeof name, "libpapi.so.%d.%d", major, minor);
            library = dlopen(name, RTLD_NOW);
        }
    return library;
}

/* PAPI accepts only its own version, and has no call that tells it. */
static bool initialise(void)
{
    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR; major--)
        for (int minor = 0; minor <= MOST_MINOR; minor++)
            if (papi.library_init(major << 24 | minor << 16) > 0)
                return papi.thread_init(pthread_self) == 0;
    return false;
}

static bool load(void)
{
    void *library = open_library();
    if (!library)
        return explain("PAPI was not found; install it, or name libpapi.so in HABAKKUK_PAPI", "");
#define BIND(name) HK_BIND(library, papi.name, "PAPI_" #name)
    return (BIND(library_init) && BIND(thread_init) && BIND(create_eventset) && BIND(add_named_event) &&
            BIND(start) && BIND(read) && BIND(stop) && BIND(cleanup_eventset) && BIND(destroy_eventset) &&
            BIND(unregister_thread) && initialise()) ||
           explain("PAPI did not start", "");
}

static bool add(int set, const char *name)
{
    bool is_added = hk_events.count < HK_MOST_EVENTS && papi.add_named_event(set, name) == 0;
    if (is_added)
        hk_events.names[hk_events.count++] = name;
    return is_added;
}

/* Intel's PAPI_FP_OPS leaves vector work out. AMD's cores since Zen 2 have no other. */
static void add_flop_events(int set)
{
    bool is_intel = false;
#ifdef __x86_64__
    __builtin_cpu_init();
    is_intel = __builtin_cpu_is("intel");
#endif
    if (add(set, "PAPI_DP_OPS"))
        add(set, "PAPI_SP_OPS");
    else if (is_intel || !add(set, "PAPI_FP_OPS"))
        explain("PAPI can count no FLOPs on this CPU, or is older than it", "");
    add(set, "PAPI_TOT_CYC");
    add(set, "PAPI_TOT_INS");
}

static void add_named_events(int set, const char *list)
{
    static char names[1024];
    (void)snprintf(names, sizeof names, "%s", list);
    for (char *rest, *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
        if (!add(set, name))
            explain("PAPI cannot add ", name);
}

/* A thread can run one set at a time, so a program that uses PAPI keeps the counters unless events are named.
 */
static int first_set(void)
{
    const char *list = getenv("HABAKKUK_COUNTERS");
    int set = NO_SET;
    if (list && strcmp(list, "none") == 0)
        return NO_SET;
    if (!list && dlsym(RTLD_DEFAULT, "PAPI_library_init"))
        explain("the program uses PAPI itself", "");
    else if ((list || getenv("HABAKKUK_PAPI") || has_hardware_counters()) && load() &&
             papi.create_eventset(&set) == 0)
        list ? add_named_events(set, list) : add_flop_events(set);
    return set;
}

static void destroy(int set)
{
    papi.cleanup_eventset(set);
    papi.destroy_eventset(&set);
    papi.unregister_thread();
}

int hk_papi_start(void)
{
    static bool has_tried;
    int set = has_tried ? NO_SET : first_set(), added = has_tried ? 0 : hk_events.count;
    if (has_tried && hk_events.count > 0 && papi.create_eventset(&set) == 0)
        while (added < hk_events.count && papi.add_named_event(set, hk_events.names[added]) == 0)
            added++;
    has_tried = true;
    if (set == NO_SET || (added > 0 && added == hk_events.count && papi.start(set) == 0))
        return set;
    if (hk_events.count > 0 && !*hk_events.why_missing)
        explain("PAPI could not start a thread's counters", "");
    destroy(set);
    return NO_SET;
}

bool hk_papi_read(int event_set, long long *counts)
{
    return papi.read(event_set, counts) == 0;
}

void hk_papi_stop(int event_set)
{
    papi.stop(event_set, (long long[HK_MOST_EVENTS]){0});
    destroy(event_set);
}
