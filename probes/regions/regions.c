/* Beginning and ending a region: the only code that runs often. */
#pragma GCC visibility push(default)
#include "regions/habakkuk.h"
#pragma GCC visibility pop
#include "regions/tally.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* Counters cost up to microseconds to read, so a short region's are read on a sample of its calls. */
enum { CALLS_ALWAYS_COUNTED = 128, SAMPLING_PERIOD = 251, LONG_REGION_TICKS = 200000 };

static int team_size(void)
{
    int (*most_threads)(void);
    return HK_BIND(RTLD_DEFAULT, most_threads, "omp_get_max_threads") ? most_threads() : 0;
}

static bool is_named(const HkTally *tally, const char *name, size_t length)
{
    return tally->length == length && memcmp(tally->name, name, length) == 0;
}

/* The texts are copied, as the code that holds them may be unloaded. */
static HkTally *new_tally(HkThread *thread, const char *name, size_t length, const char *file, int line)
{
    size_t file_bytes = file ? strlen(file) + 1 : 0;
    HkTally *tally =
        thread->tally_count < HK_MOST_REGIONS ? calloc(1, sizeof *tally + length + 1 + file_bytes) : NULL;
    if (!tally) {
        hk_figure_add(&thread->dropped, 1);
        return NULL;
    }
    char *texts = (char *)(tally + 1);
    *tally = (HkTally){.earlier = thread->last,
                       .parent = thread->open,
                       .name = memcpy(texts, name, length),
                       .file = file ? memcpy(texts + length + 1, file, file_bytes) : NULL,
                       .length = length,
                       .line = line,
                       .team = team_size(),
                       .least = UINT64_MAX};
    thread->tally_count++;
    return thread->last = tally;
}

static size_t slot_of(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HK_TABLE_BITS);
}

static HkTally *tally_named(HkThread *thread, const char *name, size_t length, const char *file, int line)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 33 + (unsigned char)name[i];
    HkTally **link = &thread->by_name[slot_of(hash)];
    while (*link && !is_named(*link, name, length))
        link = &(*link)->alike;
    return *link ? *link : (*link = new_tally(thread, name, length, file, line));
}

/* The name's address is only a hint: a program may write one name after another into a buffer. */
static inline HkTally *tally_of(HkThread *thread, const char *name, size_t length, const char *file, int line)
{
    HkTally **recent = &thread->by_address[slot_of((uintptr_t)name)];
    return *recent && is_named(*recent, name, length)
               ? *recent
               : (*recent = tally_named(thread, name, length, file, line));
}

static void start_counting(const HkThread *thread, HkTally *tally)
{
    uint64_t calls = hk_figure(&tally->calls);
    bool is_due = calls < CALLS_ALWAYS_COUNTED || calls % SAMPLING_PERIOD == 0 ||
                  hk_figure(&tally->total) > calls * LONG_REGION_TICKS;
    tally->is_counting = is_due && hk_papi_read(thread->event_set, tally->first_counts);
}

static void stop_counting(const HkThread *thread, HkTally *tally)
{
    long long counts[HK_MOST_EVENTS];
    tally->is_counting = false;
    if (thread->event_set < 0 || !hk_papi_read(thread->event_set, counts))
        return;
    for (int i = 0; i < hk_events.count; i++)
        hk_figure_add(&tally->counts[i], (uint64_t)(counts[i] - tally->first_counts[i]));
    hk_figure_add(&tally->counted_calls, tally->open_calls);
    hk_figure_add(&tally->counted_iterations, tally->open_iterations);
}

static inline HkThread *this_thread(void)
{
    return hk_this_thread ? hk_this_thread : hk_thread_start();
}

static void begin(const char *name, size_t length, const char *file, int line)
{
    HkThread *thread = this_thread();
    HkTally *tally = thread ? tally_of(thread, name, length, file, line) : NULL;
    if (!tally)
        return;
    if (tally->line != line)
        hk_figure_set(&tally->other_sites, 1);
    hk_figure_add(&tally->depth, 1);
    if (hk_figure(&tally->depth) > 1)
        return;
    tally->outer = thread->open;
    thread->open = tally;
    tally->open_calls = tally->open_iterations = 0;
    if (hk_process.has_likwid)
        hk_likwid_mark(tally->name, true);
    if (thread->event_set >= 0)
        start_counting(thread, tally);
    hk_figure_set(&tally->start, hk_clock_ticks());
}

static inline void add_call(HkTally *tally, uint64_t now)
{
    uint64_t start = hk_figure(&tally->start), ticks = now > start ? now - start : 0;
    hk_figure_add(&tally->calls, tally->open_calls);
    hk_figure_add(&tally->iterations, tally->open_iterations);
    hk_figure_add(&tally->total, ticks);
    if (ticks < hk_figure(&tally->least))
        hk_figure_set(&tally->least, ticks);
    if (ticks > hk_figure(&tally->most))
        hk_figure_set(&tally->most, ticks);
}

static void note_stray_end(HkThread *thread, const char *name, size_t length)
{
    HkTally *tally = thread->tally_count < HK_MOST_REGIONS ? tally_of(thread, name, length, NULL, 0) : NULL;
    if (tally)
        hk_figure_add(&tally->stray_ends, 1);
}

/* A region that is entered again while it is open, as in recursion, is timed once. */
static void end(const char *name, size_t length, long long iterations, uint64_t now)
{
    HkThread *thread = this_thread();
    if (!thread)
        return;
    HkTally **link = &thread->open;
    while (*link && !is_named(*link, name, length))
        link = &(*link)->outer;
    HkTally *tally = *link;
    if (!tally) {
        note_stray_end(thread, name, length);
        return;
    }
    tally->open_calls++;
    tally->open_iterations += (uint64_t)iterations;
    if ((uint64_t)iterations > hk_figure(&tally->most_iterations)) /* as a negative number is */
        hk_figure_set(&tally->most_iterations, (uint64_t)iterations);
    hk_figure_add(&tally->depth, UINT64_MAX);
    if (hk_figure(&tally->depth) > 0)
        return;
    if (tally->is_counting)
        stop_counting(thread, tally);
    if (hk_process.has_likwid)
        hk_likwid_mark(tally->name, false);
    *link = tally->outer;
    add_call(tally, now);
}

void hk_region_begin(const char *name, const char *file, int line)
{
    if (hk_process.is_on && name)
        begin(name, strnlen(name, HK_LONGEST_NAME), file, line);
}

void hk_region_end(const char *name, long long iterations)
{
    if (!hk_process.is_on || !name)
        return;
    uint64_t now = hk_clock_ticks();
    end(name, strnlen(name, HK_LONGEST_NAME), iterations, now);
}

/* Fortran pads a name with blanks, and passes its length after the other arguments. */
static size_t trimmed(const char *name, int length)
{
    while (length > 0 && name[length - 1] == ' ')
        length--;
    return length > HK_LONGEST_NAME ? HK_LONGEST_NAME : (size_t)length;
}

#pragma GCC visibility push(default)
void hk_region_begin_(const char *name, int length)
{
    if (hk_process.is_on)
        begin(name, trimmed(name, length), NULL, 0);
}

void hk_region_end64_(const char *name, const int64_t *iterations, int length)
{
    if (hk_process.is_on)
        end(name, trimmed(name, length), *iterations, hk_clock_ticks());
}

void hk_region_end32_(const char *name, const int32_t *iterations, int length)
{
    hk_region_end64_(name, &(int64_t){*iterations}, length);
}
#pragma GCC visibility pop
