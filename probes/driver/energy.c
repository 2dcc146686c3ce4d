/* RAPL, through Linux's powercap files. AMD's processors appear under Intel's name too. */
#include "driver.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ZONES = 64, LONGEST_PATH = 4096, LONGEST_LINE = 64 };

static bool read_line(const char *zone, const char *name, char line[LONGEST_LINE])
{
    char path[LONGEST_PATH];
    (void)snprintf(path, sizeof path, "%s/%s", zone, name);
    FILE *file = fopen(path, "r");
    bool has_line = file && fgets(line, LONGEST_LINE, file);
    if (file)
        (void)fclose(file);
    return has_line;
}

static double read_joules(const char *zone, const char *name)
{
    char line[LONGEST_LINE];
    return read_line(zone, name, line) ? 1e-6 * strtod(line, NULL) : NAN;
}

/* A package's zone covers its cores' but not its memory's. */
static bool is_counted(const char *zone)
{
    char name[LONGEST_LINE];
    return read_line(zone, "name", name) && (strstr(name, "package") || strstr(name, "dram"));
}

double hk_energy_used(void)
{
    static double before[MOST_ZONES];
    const char *folder = getenv("HABAKKUK_POWERCAP");
    char pattern[LONGEST_PATH];
    (void)snprintf(pattern, sizeof pattern, "%s/intel-rapl:*", folder ? folder : "/sys/class/powercap");
    glob_t zones = {0};
    double total = 0;
    size_t count = glob(pattern, 0, NULL, &zones) == 0 ? zones.gl_pathc : 0;
    for (size_t i = 0; i < count && i < MOST_ZONES; i++) {
        const char *zone = zones.gl_pathv[i];
        double now = is_counted(zone) ? read_joules(zone, "energy_uj") : 0;
        total += now - before[i] + (now < before[i] ? read_joules(zone, "max_energy_range_uj") : 0);
        before[i] = now;
    }
    globfree(&zones);
    return total > 0 ? total : NAN;
}
