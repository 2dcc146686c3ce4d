#include "roofline/host.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The first that matches. A row that is not the same core is the nearest. */
static const struct {
    const char *pattern, *name;
    bool is_same;
} cores[] = {{"GenuineIntel 6 (58|62)$", "ivybridge", true},
             {"GenuineIntel 6 (42|45)$", "ivybridge"},
             {"GenuineIntel 6 (60|63|69|70)$", "haswell", true},
             {"GenuineIntel 6 (61|71|78|79|86|94|142|158|165|166)$", "haswell"},
             {"GenuineIntel 6 85$", "skylake-sp", true},
             {"GenuineIntel 6 (106|108)$", "icelake", true},
             {"GenuineIntel 6 (125|126|140|141|167)$", "icelake"},
             {"GenuineIntel 6 (143|207)$", "sapphirerapids", true},
             {"GenuineIntel 6 (173|174)$", "sapphirerapids"},
             {"GenuineIntel", "haswell"},
             {"AuthenticAMD 23 (49|71|96|104|113|144)$", "zen2", true},
             {"AuthenticAMD (23|24) ", "zen2"},
             {"AuthenticAMD 25 (1|8|33|68|80)$", "zen3", true},
             {"AuthenticAMD 25 ", "zen4", true},
             {"AuthenticAMD 26 (2|8|17|32|36|68|96|104|112)$", "zen5", true},
             {"AuthenticAMD 2[6-9] ", "zen5"},
             {"0xd40$", "neoverse-v1", true},
             {"0xd4f$", "neoverse-v2", true},
             {"0x001$", "a64fx", true},
             {"0x", "neoverse-v1"},
             {"", "zen3"}};

const char *hk_shipped_nearest(const char *cpu, bool *is_same)
{
    size_t i = 0;
    while (!g_regex_match_simple(cores[i].pattern, cpu, G_REGEX_RAW, 0))
        i++;
    *is_same = cores[i].is_same;
    return cores[i].name;
}

/* The values of some keys for the first processor, joined by blanks. Reading the rest is slow on a large
 * node. */
static char *cpu_info(const char *const *keys)
{
    GString *values = g_string_new(nullptr);
    FILE *file = fopen("/proc/cpuinfo", "r");
    for (char line[256]; file && fgets(line, sizeof line, file) && *line != '\n';) {
        char *colon = strchr(line, ':');
        if (colon && (*colon = '\0', g_strv_contains(keys, g_strchomp(line))))
            g_string_append_printf(values, "%s%s", values->len ? " " : "", g_strstrip(colon + 1));
    }
    if (file)
        (void)fclose(file);
    return g_string_free(values, FALSE);
}

const char *hk_shipped_nearest_to_host(bool *is_same)
{
    g_autofree char *cpu =
        cpu_info((const char *[]){"vendor_id", "cpu family", "model", "CPU part", nullptr});
    return hk_shipped_nearest(cpu, is_same);
}

char *hk_host_machine_path()
{
    g_autofree char *cpu = cpu_info(
        (const char *[]){"cpu family", "model", "model name", "CPU implementer", "CPU part", nullptr});
    g_autofree char *name =
        g_strdup_printf("%s-%ld.json", g_strcanon(cpu, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".", '-'),
                        sysconf(_SC_NPROCESSORS_CONF));
    return g_build_filename(g_get_user_cache_dir(), "habakkuk", "machines", name, nullptr);
}
