/* Counts the iterations of a nest exactly, in a time that does not grow with its size.
 *
 * Loops that do not depend on each other multiply. For the rest, the count inside a loop is a polynomial in
 * its counter, piece by piece and for each remainder of some period. Affine conditions cut the range into
 * convex pieces, so two counters at which every comparison goes the same way have one polynomial between
 * them: the pieces are found by bisection, and each is summed from a few samples by Newton's forward
 * differences. */
#include "analyzer/sizes.h"

#include <math.h>

enum { MOST_SAMPLES = 4000000, LONGEST_PERIOD = 1 << 16, MOST_DEGREE = HK_DEEPEST_NEST };

typedef struct {
    const HkValue *trips[HK_DEEPEST_NEST + 1], *conditions[HK_DEEPEST_NEST + 1];
    int depths[HK_DEEPEST_NEST], count; /* the loops being summed together, outermost first */
    int64_t period, samples;
    bool is_affine;
    HkPoint point;
} Nest;

typedef struct {
    long double total;
    uint64_t trace;
} Sample;

/* One remainder class of one loop, and the running sum over it. */
typedef struct {
    Nest *nest;
    int level;
    int64_t first, step;
    Sample sum;
    uint64_t last_trace;
} Run;

static void widen_period(Nest *nest, int64_t factor)
{
    factor = MIN(hk_gcd(factor, 0), LONGEST_PERIOD + 1);
    nest->period = MIN(nest->period / hk_gcd(nest->period, factor) * MAX(factor, 1), LONGEST_PERIOD + 1);
}

static void study(Nest *nest, const HkValue *value, bool is_compared)
{
    bool divides = hk_value_is_op(value, HK_OP_DIV) || hk_value_is_op(value, HK_OP_REM) ||
                   hk_value_is_op(value, HK_OP_FLOOR_DIV);
    if (divides && value->args[1]->kind == HK_VALUE_INT)
        widen_period(nest, value->args[1]->integer);
    else if (divides || value->kind == HK_VALUE_PRODUCT ||
             (value->kind == HK_VALUE_OP &&
              (value->op == HK_OP_MUL || (value->op >= HK_OP_SHL && value->op <= HK_OP_BIT_XOR))))
        nest->is_affine = false;
    bool mixes_counters = (value->loops & (value->loops - 1)) != 0;
    for (int i = 0; i < value->arg_count; i++) {
        if (value->kind == HK_VALUE_SUM && is_compared && mixes_counters)
            widen_period(nest, value->coefficients[i]);
        study(nest, value->args[i], is_compared || value->kind == HK_VALUE_OP);
    }
}

static Sample sum_loop(Nest *nest, int level);

static Sample sample(const Run *run, int64_t position)
{
    Nest *nest = run->nest;
    int depth = nest->depths[run->level];
    if (++nest->samples > MOST_SAMPLES)
        return (Sample){NAN, 0};
    nest->point.counters[depth] = run->first + position * run->step;
    nest->point.trace = 0;
    bool holds = hk_value_at(nest->conditions[depth], &nest->point) != 0;
    uint64_t trace = nest->point.trace;
    Sample inner =
        holds && run->level + 1 < nest->count ? sum_loop(nest, run->level + 1) : (Sample){holds, 0};
    return (Sample){inner.total, trace * 31 + inner.trace};
}

static void add(Run *run, long double total, uint64_t trace)
{
    run->sum.total += total;
    if (trace != run->last_trace)
        run->sum.trace = (run->sum.trace + trace) * UINT64_C(0xff51afd7ed558ccd) + 1;
    run->last_trace = trace;
}

/* Adds positions from..to as one polynomial, if the one through the first few also meets the last. */
static bool add_polynomial(Run *run, int64_t from, int64_t to, Sample first, Sample last)
{
    int degree = run->nest->count - 1 - run->level;
    long double differences[MOST_DEGREE + 1] = {first.total}, span = (long double)(to - from);
    for (int i = 1; i <= degree; i++)
        differences[i] = sample(run, from + i).total;
    for (int k = 1; k <= degree; k++)
        for (int i = degree; i >= k; i--)
            differences[i] -= differences[i - 1];
    long double total = 0, at_end = 0, choose = 1;
    for (int k = 0; k <= degree; k++) {
        at_end += differences[k] * choose;
        total += differences[k] * (choose * (span + 1) / (k + 1));
        choose = choose * (span - k) / (k + 1);
    }
    if (fabsl(at_end - last.total) > 1e-15L * last.total)
        return false;
    add(run, total, first.trace);
    return true;
}

static void add_range(Run *run, int64_t from, int64_t to)
{
    Nest *nest = run->nest;
    while (from <= to && !isnan(run->sum.total)) {
        Sample first = sample(run, from);
        int64_t end = from, beyond = to + 1;
        Sample last = first;
        /* The last position with the same trace: the far end most often, else near one end or the other. */
        for (int tries = 0; nest->is_affine && end + 1 < beyond; tries++) {
            int64_t middle = tries < 2 ? beyond - 1 : tries == 2 ? end + 1 : end + (beyond - end) / 2;
            Sample there = sample(run, middle);
            if (there.trace == first.trace)
                end = middle, last = there;
            else
                beyond = middle;
        }
        if (end - from <= nest->count - run->level || !add_polynomial(run, from, end, first, last)) {
            add(run, first.total, first.trace);
            for (int64_t position = from + 1; position <= end && !isnan(run->sum.total); position++)
                add(run, sample(run, position).total, first.trace);
        }
        from = end + 1;
    }
}

static Sample sum_loop(Nest *nest, int level)
{
    int depth = nest->depths[level];
    nest->point.trace = 0;
    int64_t trips = MAX(hk_value_at(nest->trips[depth], &nest->point), 0);
    Sample sum = {0, nest->point.trace * 2 + (trips > 0)};
    if (level + 1 == nest->count && hk_value_is_int(nest->conditions[depth], 1))
        return (Sample){(long double)trips, sum.trace};
    int64_t period = nest->period > LONGEST_PERIOD ? trips : MIN(nest->period, trips);
    for (int64_t first = 0; first < period && !isnan(sum.total); first++) {
        Run run = {.nest = nest, .level = level, .first = first, .step = period};
        add_range(&run, 0, (trips - 1 - first) / period);
        sum = (Sample){sum.total + run.sum.total, sum.trace * 31 + run.sum.trace};
    }
    return sum;
}

/* The loops that are tied to the one at `depth`, directly or through others. */
static uint64_t component(const Nest *nest, int deepest, int depth)
{
    uint64_t members = UINT64_C(1) << depth;
    for (uint64_t before = 0; before != members;) {
        before = members;
        for (int d = 1; d <= deepest; d++) {
            uint64_t tied = nest->trips[d]->loops | nest->conditions[d]->loops | UINT64_C(1) << d;
            members |= tied & members ? tied : 0;
        }
    }
    return members;
}

double hk_count_iterations(const HkSizes *sizes, const HkLoop *loop, const HkValue *const *conditions)
{
    g_assert(loop);
    Nest nest = {};
    bool is_known = true;
    double scale = 1;
    for (const HkLoop *each = loop; each; each = each->parent) {
        const HkValue *trips =
            each->trips && !each->may_leave_early ? hk_sizes_bind(sizes, each->trips, false) : nullptr;
        double mean = hk_sizes_counted(sizes, each).mean_trips;
        if (!isnan(mean)) {
            trips = hk_value_int(&sizes->flow->values, (int64_t)ceil(mean));
            scale *= mean > 0 ? mean / ceil(mean) : 0;
        }
        if (hk_value_is_int(conditions[each->depth], 0) || (trips && hk_value_is_int(trips, 0)))
            return 0;
        is_known &= trips && hk_value_is_countable(trips);
        nest.trips[each->depth] = trips;
        nest.conditions[each->depth] = conditions[each->depth];
    }
    long double total = is_known ? scale * (hk_value_at(conditions[0], &nest.point) != 0) : NAN;
    uint64_t done = 0;
    for (int depth = 1; is_known && depth <= loop->depth; depth++) {
        uint64_t members = done >> depth & 1 ? 0 : component(&nest, loop->depth, depth);
        nest.count = 0, nest.period = 1, nest.is_affine = true;
        for (int d = depth; d <= loop->depth; d++)
            if (members >> d & 1) {
                nest.depths[nest.count++] = d;
                study(&nest, nest.trips[d], false);
                study(&nest, nest.conditions[d], false);
            }
        total *= members ? sum_loop(&nest, 0).total : 1;
        done |= members;
    }
    return (double)roundl(total);
}
