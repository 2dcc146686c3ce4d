/* Tries each choice of which levels' transfers overlap, gives each link the width that then predicts its own
 * samples best, and keeps the choice with the least error over all of them. */
#include "roofline/calibrate.h"

#include <math.h>
#include <string.h>

/* A link is tried at this many widths, each so much wider than the last, from about half the level's roof up.
 */
enum { WIDTHS = 48, WRITE_BACK_COSTS = 4 };
static const double width_step = 1.05;
/* A choice with fewer overlaps must be this much better than the last to be preferred, and clearly better
 * than all overlapping, or noise would pick it. */
static const double margin = 0.95, first_margin = 0.8;

typedef struct {
    HkTransfer bytes[HK_MOST_LEVELS];
    double seconds;
    int level;
} Point;

static GArray *list_points(const HkMachine *machine, const json_t *samples)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(Point));
    HK_JSON_EACH (sample, samples) {
        double level = hk_json_number_at(sample, "level");
        if (!(level > 0 && level < machine->level_count) || hk_json_number_at(sample, "threads") != 1 ||
            hk_json_number_at(sample, "gathers") > 0 ||
            strcmp(hk_json_text_at(sample, "name"), "memset") == 0 ||
            hk_json_number_at(sample, "bits") != machine->width_bits[machine->width_count - 1])
            continue;
        Point point = {.seconds = 1 / hk_json_number_at(sample, "rate"), .level = (int)level};
        hk_sample_traffic(sample, hk_json_at(machine->json, "memory"), point.bytes);
        g_array_append_val(points, point);
    }
    return points;
}

/* The mean of |log(predicted / measured)| at one level, or at all if that is 0. */
static double error_of(const HkMachine *machine, const GArray *points, int level)
{
    double sum = 0, count = 0;
    for (guint i = 0; i < points->len; i++) {
        const Point *point = &g_array_index(points, Point, i);
        if (level == 0 || point->level == level)
            sum += fabs(log(hk_stream_seconds(machine, point->bytes) / point->seconds)), count++;
    }
    return sum / MAX(count, 1);
}

static void fit_link(HkMachine *machine, const GArray *points, int level)
{
    HkLevel *far = &machine->levels[level];
    double best = 0, least = INFINITY;
    for (int step = 0; step < WIDTHS; step++) {
        far->bytes_per_cycle =
            hk_level_gbps(far, far->gbps, 1) / machine->clock_ghz * pow(width_step, step - WIDTHS / 3.0);
        double error = error_of(machine, points, level);
        if (error < least - 1e-9)
            least = error, best = far->bytes_per_cycle;
    }
    far->bytes_per_cycle = ceil(100 * best) / 100;
}

/* A core waits for what it loads, but hardly for what it writes back. A victim cache takes back all that it
 * gives, so there the two cannot be told apart. */
static void fit_write_backs(HkMachine *machine, const GArray *points, int level)
{
    HkMachine trial = *machine;
    if (machine->levels[level].is_victim)
        return;
    for (int step = WRITE_BACK_COSTS - 1; step >= 0; step--) {
        trial.levels[level].write_back_cost = (double)step / WRITE_BACK_COSTS;
        fit_link(&trial, points, level);
        if (error_of(&trial, points, level) < error_of(machine, points, level) - 1e-6)
            *machine = trial;
    }
    hk_json_set_number(json_array_get(hk_json_at(machine->json, "memory"), (size_t)level), "write_back_cost",
                       machine->levels[level].write_back_cost);
}

void hk_fit_overlap(HkMachine *machine, const json_t *samples)
{
    g_autoptr(GArray) points = list_points(machine, samples);
    HkMachine trial = *machine;
    double least = INFINITY;
    for (unsigned adding = 0; adding < 1U << machine->level_count; adding++) {
        for (int level = 0; level < machine->level_count; level++)
            trial.levels[level].overlaps = !(adding >> level & 1);
        for (int level = 1; level < machine->level_count; level++)
            fit_link(&trial, points, level);
        double error = error_of(&trial, points, 0);
        if (error < margin * least)
            least = adding ? error : error * first_margin / margin, *machine = trial;
    }
    for (int level = 1; level < machine->level_count; level++)
        fit_write_backs(machine, points, level);
    HK_JSON_EACH (level, hk_json_at(machine->json, "memory")) {
        hk_json_set((json_t *)level, "overlaps", json_boolean(machine->levels[level_index].overlaps));
        if (level_index > 0)
            hk_json_set_number((json_t *)level, "bytes_per_cycle",
                               machine->levels[level_index].bytes_per_cycle);
    }
    hk_json_set_number(hk_json_at(machine->json, "details"), "fit_error",
                       round(1e3 * expm1(error_of(machine, points, 0))) / 1e3);
}
