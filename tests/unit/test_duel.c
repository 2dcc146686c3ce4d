/* The measured gate's rule, on a simulated machine with its own clock. */
#include "bench/duel.h"
#include "reports/findings.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>

enum { TRIALS = 1000 };

typedef struct {
    double slowdown, run_seconds;
    double jitter;      /* the standard deviation of a run */
    double busy_share;  /* of the runs, which a neighbour makes up to twice as long */
    double drift;       /* of the machine's speed, in a second */
    double steady_wait; /* that a neighbour on the core adds to each run, in seconds */
    GRand *random;
    double now, waited, bias[2][HK_DUEL_COPIES];
    int runs[2][HK_DUEL_COPIES], later_first;
} Machine;

static const Machine shared = {.run_seconds = 0.008, .jitter = 0.02, .busy_share = 0.05, .drift = 0.05};

static double normal(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}

static double time_run(bool is_later, int copy, void *data)
{
    Machine *machine = data;
    double seconds = machine->run_seconds * (1 + is_later * machine->slowdown) *
                     (1 + machine->drift * machine->now) *
                     exp(machine->bias[is_later][copy] + machine->jitter * normal(machine->random));
    if (g_rand_double(machine->random) < machine->busy_share)
        seconds *= 1 + g_rand_double(machine->random);
    machine->later_first += is_later && machine->runs[1][copy] == machine->runs[0][copy];
    machine->runs[is_later][copy]++;
    machine->waited += machine->steady_wait;
    machine->now += seconds + machine->steady_wait;
    return seconds + machine->steady_wait;
}

static double read_clock(void *machine)
{
    return ((Machine *)machine)->now;
}

static double read_waits(void *machine)
{
    return ((Machine *)machine)->waited;
}

/* Copies of one binary differ steadily, by up to 3.4%. */
static HkDuelResult run_duel(Machine *machine, guint32 seed)
{
    g_autoptr(GRand) random = machine->random = g_rand_new_with_seed(seed);
    for (int i = 0; i < 2 * HK_DUEL_COPIES; i++)
        machine->bias[i % 2][i / 2] = g_rand_double_range(random, -0.017, 0.017);
    return hk_duel(
        &(HkDuel){time_run, machine, 0.02, HK_DUEL_SECONDS, seed + TRIALS, read_clock, read_waits});
}

typedef struct {
    int verdicts[HK_OUTCOMES], covered;
    double mean_seconds;
} Tally;

static Tally tally(Machine model, double slowdown)
{
    Tally tally = {};
    for (guint32 seed = 0; seed < TRIALS; seed++) {
        Machine machine = model;
        machine.slowdown = slowdown;
        HkDuelResult result = run_duel(&machine, seed);
        assert_true(result.seconds <= HK_DUEL_SECONDS);
        assert_true((result.verdict == HK_UNSURE) == (result.why_unsure != nullptr));
        tally.verdicts[result.verdict]++;
        tally.covered += result.low <= slowdown && slowdown <= result.high;
        tally.mean_seconds += result.seconds / TRIALS;
    }
    print_message(
        "%+.0f%%: %d same, %d slower, %d faster, %d undecided; %d intervals hold it; %.2f simulated s\n",
        100 * slowdown, tally.verdicts[HK_SAME], tally.verdicts[HK_SLOWER], tally.verdicts[HK_FASTER],
        tally.verdicts[HK_UNSURE], tally.covered, tally.mean_seconds);
    return tally;
}

static void identical_code_raises_no_alarm(void **state)
{
    (void)state;
    Tally same = tally(shared, 0);
    assert_in_range(same.verdicts[HK_SLOWER] + same.verdicts[HK_FASTER], 0, TRIALS / 100);
    assert_in_range(same.verdicts[HK_SAME], TRIALS * 98 / 100, TRIALS);
    assert_in_range(same.covered, TRIALS * 97 / 100, TRIALS);
    assert_true(same.mean_seconds < HK_DUEL_SECONDS / 5.0);
}

static void five_per_cent_is_seen_either_way(void **state)
{
    (void)state;
    assert_in_range(tally(shared, 0.05).verdicts[HK_SLOWER], TRIALS * 95 / 100, TRIALS);
    assert_in_range(tally(shared, -0.05).verdicts[HK_FASTER], TRIALS * 95 / 100, TRIALS);
}

static void a_busy_neighbour_leaves_it_undecided(void **state)
{
    (void)state;
    Machine busy = shared;
    busy.busy_share = 0.6;
    assert_in_range(tally(busy, 0).verdicts[HK_UNSURE], TRIALS * 99 / 100, TRIALS);
    assert_in_range(tally(busy, 0.05).verdicts[HK_UNSURE], TRIALS * 99 / 100, TRIALS);
    assert_in_range(tally(busy, 3).verdicts[HK_SLOWER], TRIALS * 99 / 100, TRIALS);
}

static void a_steady_wait_does_not_hide_a_slowdown(void **state)
{
    (void)state;
    Machine busy = shared;
    busy.steady_wait = 2 * busy.run_seconds;
    assert_int_equal(tally(busy, 0.05).verdicts[HK_UNSURE], TRIALS);
}

static void copies_rotate_and_order_is_random(void **state)
{
    (void)state;
    Machine machine = shared;
    machine.busy_share = 0.6;
    HkDuelResult result = run_duel(&machine, 1);
    for (int copy = 0; copy < HK_DUEL_COPIES; copy++) {
        assert_int_equal(machine.runs[0][copy], machine.runs[1][copy]);
        assert_in_range(machine.runs[0][copy], result.pairs / HK_DUEL_COPIES,
                        result.pairs / HK_DUEL_COPIES + 1);
    }
    assert_in_range(machine.later_first, result.pairs * 2 / 5, result.pairs * 3 / 5);
}

static void long_and_failed_runs_decide_nothing(void **state)
{
    (void)state;
    Machine slow = shared, broken = shared;
    slow.run_seconds = 1, broken.run_seconds = NAN;
    HkDuelResult result = run_duel(&slow, 1);
    assert_true(result.verdict == HK_UNSURE && isnan(result.change) && strstr(result.why_unsure, "too few"));
    assert_string_equal(run_duel(&broken, 1).why_unsure, "a run failed");
}

static void every_format_shows_the_interval(void **state)
{
    (void)state;
    json_auto_t *result = hk_result_new(json_pack("{ss}", "name", "host")), *findings = json_array();
    hk_duel_finding(&(HkDuelResult){HK_SLOWER, nullptr, 0.05, 0.04, 0.06, 0.01, 0, 24, 0.4},
                    (HkPlace){"f", "k.c", 3}, findings);
    assert_int_equal(hk_findings_conclude(result, findings, "HEAD"), HK_SLOWER);
    const char *const expected[][2] = {
        {"text", "k.c:3: f: slower, measured +5% (+4% to +6%)"},
        {"markdown", "| slower, measured | f | k.c:3 | +5% (+4% to +6%) |"},
        {"junit", "<failure message=\"f: slower, measured +5% (+4% to +6%)\">"},
        {"github", "::error file=k.c,line=3,title=f%3A slower%2C measured +5%25 (+4%25 to +6%25)::24 pairs"},
        {"json", "\"change\": 0.05, \"interval\": [0.04, 0.06]"}};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_autofree char *text = hk_findings_format(expected[i][0], nullptr)->render(result);
        assert_non_null(strstr(text, expected[i][1]));
    }
    hk_words_forget();
}

int main()
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(identical_code_raises_no_alarm),
                                       cmocka_unit_test(five_per_cent_is_seen_either_way),
                                       cmocka_unit_test(a_busy_neighbour_leaves_it_undecided),
                                       cmocka_unit_test(a_steady_wait_does_not_hide_a_slowdown),
                                       cmocka_unit_test(copies_rotate_and_order_is_random),
                                       cmocka_unit_test(long_and_failed_runs_decide_nothing),
                                       cmocka_unit_test(every_format_shows_the_interval)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
