#include "bench/duel.h"

#include "bench/neighbours.h"

#include <math.h>

/* Student's t at 99% for 8 copies. */
constexpr double STUDENT = 3.4995;
/* A change must pass the tolerance, and its interval stay above the tolerance less the margin. No change is
 * an interval below the tolerance plus the reach. */
constexpr double MARGIN = 0.01;
constexpr double REACH = 0.02;
/* A neighbour can add the same wait to both sides, which shrinks a change and makes no noise, so it is looked
 * for both in the runs and on the cores. */
constexpr double MOST_NOISE = 0.20;
constexpr double MOST_BUSY = 0.25;
enum { FEWEST_ROUNDS = 3 };
static_assert(HK_DUEL_COPIES == 8);

typedef struct {
    const HkDuel *duel;
    GRand *random;
    GArray *ratios[HK_DUEL_COPIES]; /* logarithms of the later side's time over the earlier's */
    double start, neighbours_at_start;
    HkDuelResult result;
} Match;

static double now(const HkDuel *duel)
{
    return duel->clock ? duel->clock(duel->data) : (double)g_get_monotonic_time() * 1e-6;
}

static double neighbours(const HkDuel *duel)
{
    return duel->neighbours ? duel->neighbours(duel->data) : hk_neighbours_seconds();
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The mean of the middle half, which an interrupted run does not move. */
static double middle_mean(GArray *values)
{
    guint cut = (values->len + 1) / 4;
    double sum = 0;
    g_array_sort(values, by_value);
    for (guint i = cut; i < values->len - cut; i++)
        sum += g_array_index(values, double, i);
    return sum / (values->len - 2 * cut);
}

static double noise_about(const Match *match, double centre)
{
    g_autoptr(GArray) strays = g_array_new(FALSE, FALSE, sizeof(double));
    for (int copy = 0; copy < HK_DUEL_COPIES; copy++)
        for (guint i = 0; i < match->ratios[copy]->len; i++) {
            double stray = fabs(g_array_index(match->ratios[copy], double, i) - centre);
            g_array_append_val(strays, stray);
        }
    g_array_sort(strays, by_value);
    return expm1(g_array_index(strays, double, strays->len * 3 / 4));
}

static void estimate(Match *match)
{
    double changes[HK_DUEL_COPIES], mean = 0, squares = 0;
    for (int copy = 0; copy < HK_DUEL_COPIES; copy++)
        mean += (changes[copy] = middle_mean(match->ratios[copy])) / HK_DUEL_COPIES;
    for (int copy = 0; copy < HK_DUEL_COPIES; copy++)
        squares += (changes[copy] - mean) * (changes[copy] - mean);
    double half_width = STUDENT * sqrt(squares / (HK_DUEL_COPIES - 1) / HK_DUEL_COPIES);
    match->result.change = expm1(mean);
    match->result.low = expm1(mean - half_width);
    match->result.high = expm1(mean + half_width);
    match->result.noise = noise_about(match, mean);
    match->result.busy =
        (neighbours(match->duel) - match->neighbours_at_start) / (now(match->duel) - match->start);
}

static bool is_disturbed(const HkDuelResult *result)
{
    return result->noise > MOST_NOISE || result->busy > MOST_BUSY;
}

static HkOutcome judge(const HkDuelResult *result, double tolerance)
{
    double least = MAX(tolerance - MARGIN, MARGIN), beyond = 2 * MAX(result->noise, MOST_NOISE);
    /* A change far beyond the noise stands, however loud that is. */
    if (is_disturbed(result) && result->low < beyond && result->high > -beyond)
        return HK_UNSURE;
    if (result->change > tolerance)
        return result->low > least ? HK_SLOWER : HK_UNSURE;
    if (result->change < -tolerance && result->high < -least)
        return HK_FASTER;
    return result->high < tolerance + REACH && result->low > -tolerance - 2 * REACH ? HK_SAME : HK_UNSURE;
}

/* Returns why it could not be run, or nullptr. */
static const char *run_pair(Match *match, int copy)
{
    const HkDuel *duel = match->duel;
    double spent = now(duel) - match->start, seconds[2];
    if (match->result.pairs > 0 && spent + 2 * spent / match->result.pairs > duel->budget_seconds)
        return match->result.pairs < HK_DUEL_COPIES ? "too few runs fit in the time; give it a smaller size"
               : is_disturbed(&match->result)
                   ? "the machine is too busy; run it when nothing else does"
                   : "the interval is too wide to tell; run it on a quieter machine";
    bool is_later = g_rand_boolean(match->random);
    for (int turn = 0; turn < 2; turn++, is_later = !is_later) {
        seconds[is_later] = duel->time(is_later, copy, duel->data);
        if (!(seconds[is_later] > 0) || isinf(seconds[is_later]))
            return "a run failed";
    }
    double ratio = log(seconds[1] / seconds[0]);
    g_array_append_val(match->ratios[copy], ratio);
    match->result.pairs++;
    return nullptr;
}

static const char *run_round(Match *match)
{
    int order[HK_DUEL_COPIES] = {};
    for (int i = 0; i < HK_DUEL_COPIES; i++) {
        int other = g_rand_int_range(match->random, 0, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    const char *why_not = nullptr;
    for (int i = 0; i < HK_DUEL_COPIES && !why_not; i++)
        why_not = run_pair(match, order[i]);
    return why_not;
}

/* Each look at the data is another chance of a false alarm, so the looks grow further apart. Runs that are
 * too long for the fewest rounds are judged on those that fit. */
static void fight(Match *match)
{
    HkDuelResult *result = &match->result;
    for (int round = 1, look = FEWEST_ROUNDS; !(result->why_unsure = run_round(match)); round++) {
        double spent = now(match->duel) - match->start;
        bool is_last = spent * (round + 1.5) / round > match->duel->budget_seconds;
        if (round < look && !is_last)
            continue;
        look = round + (round + 1) / 2;
        estimate(match);
        if ((result->verdict = judge(result, match->duel->tolerance)) != HK_UNSURE)
            return;
    }
}

HkDuelResult hk_duel(const HkDuel *duel)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(duel->seed);
    Match match = {duel,      random,           {0},
                   now(duel), neighbours(duel), {HK_UNSURE, nullptr, NAN, NAN, NAN, NAN, NAN}};
    for (int copy = 0; copy < HK_DUEL_COPIES; copy++)
        match.ratios[copy] = g_array_new(FALSE, FALSE, sizeof(double));
    fight(&match);
    for (int copy = 0; copy < HK_DUEL_COPIES; copy++)
        g_array_unref(match.ratios[copy]);
    match.result.seconds = now(duel) - match.start;
    return match.result;
}

json_t *hk_duel_finding(const HkDuelResult *result, HkPlace place, json_t *findings)
{
    json_t *finding = hk_finding_add(findings, "measured", place, result->verdict);
    hk_finding_set_change(finding, result->change, result->low, result->high);
    hk_finding_say(finding, "%d pairs of runs in %.2g s", result->pairs, result->seconds);
    if (result->why_unsure)
        hk_finding_say(finding, "%s", result->why_unsure);
    return finding;
}
