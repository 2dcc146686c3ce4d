/* The raw record of a process. Only whole numbers are written, so the program's locale cannot matter. */
#include "regions/tally.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    FILE *file;
    uint64_t now;
    double ns_per_tick;
} Writer;

static void write_string(FILE *file, const char *text)
{
    (void)fputs(text ? "\"" : "null", file);
    for (; text && *text; text++)
        (void)fprintf(file, (unsigned char)*text < ' ' || strchr("\"\\", *text) ? "\\u%04x" : "%c", *text);
    (void)fputs(text ? "\"" : "", file);
}

static void write_text(FILE *file, const char *key, const char *text)
{
    (void)fprintf(file, "\"%s\": ", key);
    write_string(file, text);
    (void)fputs(", ", file);
}

static void write_count(FILE *file, const char *key, uint64_t count)
{
    (void)fprintf(file, "\"%s\": %" PRIu64 ", ", key, count < INT64_MAX ? count : INT64_MAX);
}

static void write_time(const Writer *writer, const char *key, uint64_t ticks)
{
    write_count(writer->file, key, (uint64_t)((double)ticks * writer->ns_per_tick));
}

/* Open MPI, MPICH and Slurm each have their own names. Slurm's are also set in a batch script's shell. */
static void write_rank(FILE *file)
{
    static const char *const names[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *rank = getenv(names[i][0]), *size = getenv(names[i][1]);
        if (rank && size) {
            write_count(file, "rank", strtoull(rank, NULL, 10));
            write_count(file, "ranks", strtoull(size, NULL, 10));
            return;
        }
    }
}

static void write_tally(const Writer *writer, const HkTally *tally)
{
    FILE *file = writer->file;
    uint64_t start = hk_figure(&tally->start), depth = hk_figure(&tally->depth);
    write_text(file, "name", tally->name);
    write_text(file, "parent", tally->parent ? tally->parent->name : NULL);
    write_text(file, "file", tally->file);
    write_count(file, "line", (uint64_t)tally->line);
    write_count(file, "other_sites", hk_figure(&tally->other_sites));
    write_count(file, "team", (uint64_t)tally->team);
    write_count(file, "calls", hk_figure(&tally->calls));
    write_count(file, "iterations", hk_figure(&tally->iterations));
    write_count(file, "most_iterations", hk_figure(&tally->most_iterations));
    write_time(writer, "total_ns", hk_figure(&tally->total));
    write_time(writer, "least_ns", hk_figure(&tally->least) < UINT64_MAX ? hk_figure(&tally->least) : 0);
    write_time(writer, "most_ns", hk_figure(&tally->most));
    write_count(file, "unfinished", depth + hk_figure(&tally->abandoned));
    write_time(writer, "unfinished_ns", depth && start && start < writer->now ? writer->now - start : 0);
    write_count(file, "stray_ends", hk_figure(&tally->stray_ends));
    write_count(file, "counted_calls", hk_figure(&tally->counted_calls));
    write_count(file, "counted_iterations", hk_figure(&tally->counted_iterations));
    (void)fputs("\"counts\": {", file);
    for (int i = 0; i < hk_events.count; i++) {
        (void)fputs(i ? ", " : "", file);
        write_string(file, hk_events.names[i]);
        (void)fprintf(file, ": %" PRId64, (int64_t)hk_figure(&tally->counts[i]));
    }
    (void)fputs("}}", file);
}

/* Tallies are written from the newest to the oldest. */
static void write_process(FILE *file, const char *host)
{
    double ns = (double)(hk_clock_ns(CLOCK_MONOTONIC) - hk_process.first_ns);
    Writer writer = {file, hk_clock_ticks(), 1};
    if (hk_process.has_tsc)
        writer.ns_per_tick = ns / (double)(writer.now - hk_process.first_ticks);
    (void)fputs("{\"record\": \"regions\", \"format\": 1, ", file);
    write_text(file, "host", host);
    write_rank(file);
    write_count(file, "started_us", hk_process.started_ns / 1000);
    write_count(file, "ended_us", hk_clock_ns(CLOCK_REALTIME) / 1000);
    write_text(file, "why_uncounted", *hk_events.why_missing ? hk_events.why_missing : NULL);
    (void)fputs("\"regions\": [", file);
    uint64_t dropped = 0;
    int written = 0;
    for (const HkThread *thread = hk_process.threads; thread; thread = thread->earlier) {
        dropped += hk_figure(&thread->dropped);
        for (const HkTally *tally = thread->last; tally; tally = tally->earlier) {
            (void)fputs(written++ ? ",\n {" : "\n {", file);
            write_tally(&writer, tally);
        }
    }
    (void)fprintf(file, "],\n \"dropped\": %" PRIu64 "}\n", dropped);
}

/* The time is in the name, as process numbers repeat between runs and between containers. */
void hk_record_write(void)
{
    char host[HOST_NAME_MAX + 1] = "", path[2 * PATH_MAX], partial[sizeof path + 8];
    gethostname(host, HOST_NAME_MAX);
    (void)snprintf(path, sizeof path, "%s/habakkuk-regions-%" PRIu64 "-%s-%d.json", hk_process.folder,
                   hk_process.started_ns, host, (int)getpid());
    (void)snprintf(partial, sizeof partial, "%s.part", path);
    FILE *file = fopen(partial, "wxe");
    if (file)
        write_process(file, host);
    if (file && (ferror(file) | fclose(file)) == 0 && rename(partial, path) == 0)
        return;
    (void)fprintf(
        stderr,
        "%s: error: cannot write the regions' record (%s); set HABAKKUK_RECORDS to a folder that you "
        "may write to\n",
        hk_process.folder, strerror(errno));
    (void)remove(partial);
}
