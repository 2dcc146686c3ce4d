/* The measured gate for a user's own program: both revisions are built by the budgets' commands, and each
 * region's duel replays one series of runs, which grows as any of them needs more. */

#include "bench/duel.h"
#include "bench/neighbours.h"
#include "bench/regions.h"
#include "cli/check.h"
#include "result/budgets.h"
#include "support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

/* Those that a slow program is allowed. */
enum { MOST_SLOW_RUNS = 100 };

typedef struct {
    char *folders[2];
    GStrv command;
    json_t *runs; /* each with its "regions", and the "seconds" and "neighbours" up to its end */
    size_t replayed;
    const json_t *region;
    GError *error;
} Series;

static GStrv command_in(const json_t *budgets, const char *key)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    HK_JSON_EACH (word, hk_json_at(budgets, key))
        g_strv_builder_add(words, json_string_value(word));
    return g_strv_builder_end(words);
}

/* The user's program cannot be copied, but out of the page cache it is read into other pages, as a copy is.
 */
static void drop_pages(char **command)
{
    for (; *command; command++) {
        int file = !g_path_is_absolute(*command) && g_file_test(*command, G_FILE_TEST_IS_REGULAR) &&
                           g_file_test(*command, G_FILE_TEST_IS_EXECUTABLE)
                       ? open(*command, O_RDONLY | O_CLOEXEC)
                       : -1;
        if (file >= 0 && fdatasync(file) == 0)
            posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
        if (file >= 0)
            close(file);
    }
}

/* The regions of a run, or an empty list for a build. */
static json_t *run_in(const char *folder, char **command, bool is_build, GError **error)
{
    g_autofree char *here = g_get_current_dir();
    if (g_chdir(folder) != 0) {
        hk_fail(error, folder, "%s; keep the budgets in a folder that both revisions have",
                g_strerror(errno));
        return nullptr;
    }
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PWD", folder, TRUE);
    drop_pages(command);
    json_auto_t *regions = hk_regions_measure(command, environment, error);
    bool has_run = g_chdir(here) == 0 && !*error;
    return !has_run ? nullptr : is_build || !regions ? json_array() : json_incref(regions);
}

static double logged(const Series *series, const char *key)
{
    return series->replayed ? hk_json_number_at(json_array_get(series->runs, series->replayed - 1), key) : 0;
}

static double logged_seconds(void *series)
{
    return logged(series, "seconds");
}

static double logged_neighbours(void *series)
{
    return logged(series, "neighbours");
}

static const json_t *find_region(const json_t *regions, const json_t *like)
{
    HK_JSON_EACH (region, regions)
        if (json_equal(json_object_get(region, "name"), json_object_get(like, "name")) &&
            json_equal(json_object_get(region, "parent"), json_object_get(like, "parent")))
            return region;
    return nullptr;
}

static double time_region(bool is_later, [[maybe_unused]] int copy, void *data)
{
    Series *series = data;
    if (series->replayed == json_array_size(series->runs)) {
        double start = 1e-6 * (double)g_get_monotonic_time(), others = hk_neighbours_seconds();
        json_t *regions = series->error
                              ? nullptr
                              : run_in(series->folders[is_later], series->command, false, &series->error);
        if (!regions)
            return NAN;
        hk_json_add(
            series->runs,
            json_pack("{so so so}", "regions", regions, "seconds",
                      hk_json_number(logged_seconds(series) + 1e-6 * (double)g_get_monotonic_time() - start),
                      "neighbours",
                      hk_json_number(logged_neighbours(series) + hk_neighbours_seconds() - others)));
    }
    const json_t *run = json_array_get(series->runs, series->replayed++);
    return hk_json_number_at(find_region(hk_json_at(run, "regions"), series->region), "seconds.mean");
}

static bool compare(const HkCheck *check, Series *series, json_t *findings)
{
    gint64 start = g_get_monotonic_time();
    json_auto_t *before = run_in(series->folders[0], series->command, false, &series->error),
                *after =
                    before ? run_in(series->folders[1], series->command, false, &series->error) : nullptr;
    HkDuel duel = {time_region,
                   series,
                   0,
                   MAX(HK_DUEL_SECONDS, 0.5e-6 * (double)(g_get_monotonic_time() - start) * MOST_SLOW_RUNS),
                   g_random_int(),
                   logged_seconds,
                   logged_neighbours};
    bool has_timed = false;
    HK_JSON_EACH (region, after) {
        HkPlace place = {hk_json_text_at(region, "name"), ""};
        if (!find_region(before, region)) {
            hk_finding_say(hk_finding_add(findings, "measured", place, HK_ADDED),
                           "only the work tree enters this region");
            continue;
        }
        series->region = region, series->replayed = 0, has_timed = true;
        duel.tolerance = hk_budgets_tolerance(check->budgets, place, check->tolerance);
        HkDuelResult result = hk_duel(&duel);
        hk_duel_finding(&result, place, findings);
    }
    HK_JSON_EACH (region, before)
        if (!find_region(after, region))
            hk_finding_say(hk_finding_add(findings, "measured",
                                          (HkPlace){hk_json_text_at(region, "name"), ""}, HK_REMOVED),
                           "the work tree does not enter this region");
    if (!has_timed)
        hk_finding_say(hk_finding_add(findings, "measured", (HkPlace){}, HK_UNSURE),
                       "the two programs share no region; mark one with habakkuk.h");
    return !series->error;
}

/* The revision is read afresh, as a build must not write through links to the work tree. */
bool hk_check_time_regions(const HkCheck *check, json_t *findings, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(check->budgets_path),
                    *later = g_canonicalize_filename(folder, nullptr);
    g_autoptr(HkRevision) revision = hk_revision_read(check->against, later, error);
    if (!revision)
        return false;
    g_autofree char *earlier = hk_revision_path(revision, later);
    g_auto(GStrv) build = command_in(check->budgets, "build"), command = command_in(check->budgets, "run");
    json_auto_t *runs = json_array();
    Series series = {{earlier, later}, command, runs};
    for (int side = 0; side < 2 && *build && !series.error; side++)
        json_decref(run_in(series.folders[side], build, true, &series.error));
    if (series.error || !compare(check, &series, findings))
        g_propagate_error(error, series.error);
    return !series.error;
}
