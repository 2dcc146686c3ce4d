/* Asks each rule that could touch the kernel's bottleneck, and ranks what they offer. */
#include "roofline/advice/advice.h"

#include "roofline/advice/rules.h"
#include "roofline/describe.h"

#include <math.h>

/* A function with more loops than the first is tried without the others where that changes little; with more
 * than the second, always. */
constexpr int FEW_LOOPS = 6;
constexpr int MANY_LOOPS = 48;

enum { CORE = 1, TRAFFIC = 2 };

static const struct Rule {
    const char *kind;
    HkRule *offers;
    unsigned relieves;
    bool needs_loop;
    const char *gives_way_to; /* a simpler change, listed before it, with the same aim */
} rules[] = {
    {"division", hk_advise_division, CORE},
    {"power", hk_advise_power, CORE},
    {"precision", hk_advise_precision, CORE},
    {"hoisting", hk_advise_hoisting, CORE},
    {"reduction", hk_advise_reduction, CORE, true},
    {"restrict", hk_advise_restrict, CORE | TRAFFIC, true},
    {"interchange", hk_advise_interchange, CORE | TRAFFIC, true},
    {"padding", hk_advise_padding, TRAFFIC, true},
    {"blocking", hk_advise_blocking, TRAFFIC, true, "interchange"},
    {"streaming_stores", hk_advise_streaming, TRAFFIC, true},
    {"array_of_structs", hk_advise_records, CORE | TRAFFIC, true},
    {"direct_addressing", hk_advise_direct, CORE | TRAFFIC, true},
    {"fusion", hk_advise_fusion, CORE | TRAFFIC, true},
};

typedef struct {
    const char *kind;
    HkAdvice advice;
} Offer;

static int by_gain(const void *first, const void *second)
{
    double a = ((const Offer *)first)->advice.speed_up, b = ((const Offer *)second)->advice.speed_up;
    return (a < b) - (a > b);
}

static int by_line(const void *a, const void *b)
{
    return ((const HkPosition *)a)->line - ((const HkPosition *)b)->line;
}

static json_t *describe(Offer *offer)
{
    HkAdvice *advice = &offer->advice;
    json_t *lines = json_array();
    hk_list_sort(&advice->places, by_line);
    HK_EACH (const HkPosition, at, advice->places)
        hk_json_add(lines, json_integer(at->line));
    json_t *entry =
        json_pack("{ss so so so so sb so}", "kind", offer->kind, "summary", hk_json_text(advice->summary),
                  "detail", hk_json_text(advice->detail), "lines", lines, "speed_up",
                  hk_json_number(round(100 * advice->speed_up) / 100), "changes_rounding",
                  advice->changes_rounding, "rests_on", hk_describe_texts(&advice->rests_on));
    if (advice->bytes_saved >= 0.5)
        hk_json_set_number(entry, "bytes_saved", round(10 * advice->bytes_saved) / 10);
    if (advice->block_size)
        hk_json_set_number(entry, "block_size", (double)advice->block_size);
    return entry;
}

static unsigned bottleneck(const HkCase *subject, int threads)
{
    double core_seconds =
        subject->prediction.core_cycles / subject->scope->run->machine->clock_ghz * 1e-9 / threads;
    return subject->prediction.seconds < HK_LEAST_SPEED_UP * core_seconds ? CORE : TRAFFIC;
}

static void choose_surroundings(HkCase *subject)
{
    const HkTransfer *memory = &subject->traffic->expected[subject->scope->run->machine->level_count - 1];
    int loops = subject->loop->function->loops.count;
    bool comes_from_memory = memory->loaded + memory->written > subject->traffic->compulsory_bytes / 2;
    subject->is_isolated = subject->loop->stmt && loops > (comes_from_memory ? FEW_LOOPS : MANY_LOOPS);
    subject->is_cold = subject->is_isolated && comes_from_memory;
}

static bool is_outdone(const struct Rule *rule, const HkAdvice *advice, const HkList *offers)
{
    HK_EACH (const Offer, other, *offers)
        if (g_strcmp0(other->kind, rule->gives_way_to) == 0 &&
            advice->speed_up < HK_LEAST_SPEED_UP * other->advice.speed_up)
            return true;
    return false;
}

static HkList gather(HkCase *subject, unsigned limit)
{
    HkList offers = {};
    for (const struct Rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
        HkAdvice advice = {};
        if (rule->relieves & limit && (subject->loop->stmt || !rule->needs_loop) &&
            rule->offers(subject, &advice) && !is_outdone(rule, &advice, &offers))
            hk_list_add(subject->arena, &offers, HK_MAKE(subject->arena, Offer, rule->kind, advice));
    }
    hk_list_sort(&offers, by_gain);
    return offers;
}

/* The time of a callee that is not in reach is not known, and so neither is any share of the whole. */
static bool is_advisable(const HkKernel *kernel)
{
    bool is_known = !kernel->loop->function->is_gpu_kernel && kernel->iterations != 0;
    HK_EACH (const HkFunction, callee, kernel->loop->unseen)
        is_known &= callee->never_returns || callee->does_io;
    for (const HkLoop *loop = kernel->loop; loop->stmt; loop = loop->parent)
        is_known &= loop->stmt->label && loop->function == kernel->loop->function;
    return is_known;
}

json_t *hk_advise(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic, const HkCeiling *ceiling,
                  const json_t *compiled)
{
    json_t *list = json_array();
    if (!is_advisable(kernel))
        return list;
    HkCase subject = {scope,
                      scope->arena,
                      kernel,
                      kernel->loop,
                      traffic,
                      hk_prediction_of(scope, kernel, traffic, ceiling, nullptr),
                      .is_fortran = kernel->loop->function->is_fortran,
                      .is_compiled = compiled,
                      .is_compiled_scalar = hk_json_number_at(compiled, "vector_bits") == 0,
                      .is_interchanged = json_is_true(hk_json_at(compiled, "interchanged"))};
    subject.may_stay_scalar = hk_case_may_stay_scalar(&subject);
    choose_surroundings(&subject);
    HkList offers = gather(&subject, bottleneck(&subject, ceiling->threads));
    HK_EACH (Offer, offer, offers)
        hk_json_add(list, describe(offer));
    hk_trial_clear(&subject.original);
    return list;
}
