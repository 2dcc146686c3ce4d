#include "bench/neighbours.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The columns of a line "cpuN ..." of /proc/stat. */
enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STEAL, COLUMNS };

static double busy_ticks(char *line, const cpu_set_t *cores)
{
    if (!g_str_has_prefix(line, "cpu") || !g_ascii_isdigit(line[strlen("cpu")]))
        return 0;
    size_t core = g_ascii_strtoull(line + strlen("cpu"), &line, 10);
    double ticks = 0;
    for (int column = 0; CPU_ISSET(core, cores) && column < COLUMNS; column++)
        ticks += g_ascii_strtod(line, &line) * (column != IDLE && column != IO_WAIT);
    return ticks;
}

static double used_seconds(int who)
{
    struct rusage usage = {};
    (void)getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

double hk_neighbours_seconds()
{
    g_autofree char *text = nullptr;
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 ||
        !g_file_get_contents("/proc/stat", &text, nullptr, nullptr))
        return NAN;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    double ticks = 0;
    for (char **line = lines; *line; line++)
        ticks += busy_ticks(*line, &cores);
    return (ticks / (double)sysconf(_SC_CLK_TCK) - used_seconds(RUSAGE_SELF) -
            used_seconds(RUSAGE_CHILDREN)) /
           CPU_COUNT(&cores);
}
