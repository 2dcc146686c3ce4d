/* What the parts of libhabakkuk share. Each thread keeps its own tallies, so a region takes no lock. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum { HK_MOST_REGIONS = 1024, HK_LONGEST_NAME = 255, HK_MOST_EVENTS = 8, HK_TABLE_BITS = 8 };

/* Its own thread alone changes a figure, but another may read it at exit. */
typedef _Atomic uint64_t HkFigure;

static inline uint64_t hk_figure(const HkFigure *figure)
{
    return atomic_load_explicit(figure, memory_order_relaxed);
}

static inline void hk_figure_set(HkFigure *figure, uint64_t value)
{
    atomic_store_explicit(figure, value, memory_order_relaxed);
}

static inline void hk_figure_add(HkFigure *figure, uint64_t value)
{
    hk_figure_set(figure, hk_figure(figure) + value);
}

/* One region on one thread. Times are in ticks of hk_clock_ticks. */
typedef struct HkTally {
    struct HkTally *earlier;      /* the thread's tally that was made before it */
    struct HkTally *alike;        /* the next whose name has the same hash */
    struct HkTally *outer;        /* while it is open, the next that is */
    const struct HkTally *parent; /* the one that was open when it first began */
    const char *name, *file;      /* the file is NULL from Fortran */
    size_t length;
    int line, team; /* the second is the size of an OpenMP team started there; 0 without OpenMP */
    bool is_counting;
    long long first_counts[HK_MOST_EVENTS];
    uint64_t open_calls, open_iterations; /* since it was opened */
    HkFigure depth, start, calls, iterations, most_iterations, total, least, most;
    HkFigure other_sites, stray_ends, abandoned; /* the last: left open by a thread that ended */
    HkFigure counted_calls, counted_iterations, counts[HK_MOST_EVENTS];
} HkTally;

/* When a thread ends, the next to start takes over its tallies. */
typedef struct HkThread {
    struct HkThread *earlier;
    HkTally *_Atomic last;
    HkTally *open, *by_address[1 << HK_TABLE_BITS], *by_name[1 << HK_TABLE_BITS];
    int tally_count, event_set; /* the second is negative without counters */
    bool is_alive;
    HkFigure dropped;
} HkThread;

/* process.c */
typedef struct {
    bool is_on, has_tsc, has_likwid;
    char *folder; /* for the record; or NULL */
    HkThread *threads;
    uint64_t first_ticks, first_ns, started_ns;
} HkProcess;

extern HkProcess hk_process;
extern _Thread_local HkThread *hk_this_thread __attribute__((tls_model("initial-exec")));
/* Gives the calling thread its tallies. NULL if there is no memory. */
HkThread *hk_thread_start(void);
uint64_t hk_clock_ns(int clock);

static inline uint64_t hk_clock_ticks(void)
{
#ifdef __x86_64__
    if (hk_process.has_tsc)
        return __builtin_ia32_rdtsc();
#endif
    return hk_clock_ns(CLOCK_MONOTONIC);
}

/* record.c: writes the process's raw record, whole or not at all. */
void hk_record_write(void);

/* papi.c */
typedef struct {
    int count;
    const char *names[HK_MOST_EVENTS];
    char why_missing[512]; /* what could not be counted; or empty */
} HkEvents;

extern HkEvents hk_events;
/* Starts the calling thread's counters, and returns their set or -1. Calls must not overlap. */
int hk_papi_start(void);
bool hk_papi_read(int event_set, long long *counts);
void hk_papi_stop(int event_set);

/* likwid.c */
/* Whether the program runs under `likwid-perfctr -m`, and its markers are ready. */
bool hk_likwid_open(void);
void hk_likwid_start_thread(void);
void hk_likwid_mark(const char *name, bool begins);
void hk_likwid_close(void);

/* Sets a pointer to a function from a library, and says whether it is there. */
#define HK_BIND(library, pointer, name) ((*(void **)&(pointer) = dlsym(library, name)) != NULL)
