/* Asks each rule that could touch the kernel's bottleneck, and ranks what they offer. */
#include "roofline/advice/advice.h"

#include "roofline/advice/rules.h"
#include "roofline/describe.h"

#include <math.h>

/* A function with more loops than the first is tried without the others where that changes little; with more
 * than the second, always. */
constexpr int FEW_LOOPS = 6;
constexpr int MANY_LOOPS = 48;

/* The rules compare operations in pairs. */
constexpr int LARGEST_GRAPH = 3000;
constexpr double LEAST_BYTES = 0.5;

/* What a rule can relieve, and what else it asks of a kernel. */
enum { CORE = 1, TRAFFIC = 2, EITHER = CORE | TRAFFIC };
enum { LOOP = 1, FLOPS = 2, OWN_ORDER = 4 /* the compiler keeps the order of its loops */ };

/* A change that takes more work, or makes the code harder to read, must gain more. */
static const struct Rule {
    const char *kind;
    HkRule *offers;
    unsigned relieves, needs;
    double least_speed_up;
    const char *gives_way_to; /* a change, listed before it, after which it must be asked afresh */
} rules[] = {
    {"division", hk_advise_division, CORE, 0, HK_LEAST_SPEED_UP},
    {"power", hk_advise_power, CORE, 0, HK_LEAST_SPEED_UP},
    {"precision", hk_advise_precision, CORE, 0, HK_LEAST_SPEED_UP},
    {"hoisting", hk_advise_hoisting, EITHER, 0, HK_LEAST_SPEED_UP},
    {"restrict", hk_advise_restrict, EITHER, LOOP, HK_LEAST_SPEED_UP},
    {"interchange", hk_advise_interchange, EITHER, LOOP | OWN_ORDER, 1.1},
    {"reduction", hk_advise_reduction, CORE, LOOP | OWN_ORDER, 1.1, "interchange"},
    {"padding", hk_advise_padding, TRAFFIC, LOOP | OWN_ORDER, 1.1, "interchange"},
    {"fusion", hk_advise_fusion, EITHER, LOOP, 1.1},
    {"blocking", hk_advise_blocking, TRAFFIC, LOOP | OWN_ORDER, 1.2, "interchange"},
    {"streaming_stores", hk_advise_streaming, TRAFFIC, LOOP | FLOPS, 1.2, "hoisting"},
    {"array_of_structs", hk_advise_records, EITHER, LOOP | FLOPS, 1.2},
    {"direct_addressing", hk_advise_direct, EITHER, LOOP | FLOPS, 1.2},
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
    if (advice->bytes_saved >= LEAST_BYTES)
        hk_json_set_number(entry, "bytes_saved", round(10 * advice->bytes_saved) / 10);
    if (advice->block_size)
        hk_json_set_number(entry, "block_size", (double)advice->block_size);
    return entry;
}

static bool is_core_bound(const HkCase *subject, int threads)
{
    double core_seconds =
        subject->prediction.core_cycles / subject->scope->run->machine->clock_ghz * 1e-9 / threads;
    return subject->prediction.seconds < HK_LEAST_SPEED_UP * core_seconds;
}

static void choose_surroundings(HkCase *subject)
{
    const HkTransfer *memory = &subject->traffic->expected[subject->scope->run->machine->level_count - 1];
    int loops = subject->loop->function->loops.count;
    bool comes_from_memory = memory->loaded + memory->written > subject->traffic->compulsory_bytes / 2;
    subject->is_isolated = subject->loop->stmt && loops > (comes_from_memory ? FEW_LOOPS : MANY_LOOPS);
    subject->is_cold = subject->is_isolated && comes_from_memory;
}

static bool gives_way(const struct Rule *rule, const HkList *offers)
{
    HK_EACH (const Offer, other, *offers)
        if (g_strcmp0(other->kind, rule->gives_way_to) == 0)
            return true;
    return false;
}

static bool rests_on_sizes(const HkCase *subject)
{
    HK_EACH (const HkValue, size, subject->kernel->unset) {
        const HkAssumed *assumed = hk_scope_assumed(subject->scope, subject->kernel, size);
        if (assumed && assumed->value > 1 && !assumed->is_row_length)
            return true;
    }
    return false;
}

static HkList gather(HkCase *subject, unsigned traits)
{
    HkList offers = {};
    for (const struct Rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
        HkAdvice advice = {};
        subject->least_speed_up = rule->least_speed_up;
        if (!(rule->relieves & (subject->is_core_bound ? CORE : TRAFFIC)) || rule->needs & ~traits ||
            gives_way(rule, &offers) || !rule->offers(subject, &advice))
            continue;
        if ((!subject->is_core_bound || advice.bytes_saved >= LEAST_BYTES) && rests_on_sizes(subject))
            hk_list_add(subject->arena, &advice.rests_on, "the sizes being as large as assumed");
        hk_list_add(subject->arena, &offers, HK_MAKE(subject->arena, Offer, rule->kind, advice));
    }
    hk_list_sort(&offers, by_gain);
    return offers;
}

/* The time of a callee that is not in reach is not known, and so neither is any share of the whole. */
static bool is_advisable(const HkKernel *kernel)
{
    bool is_known = !kernel->loop->function->is_gpu_kernel && kernel->iterations != 0 &&
                    kernel->all_arms->nodes.count <= LARGEST_GRAPH;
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
                      .is_compiled_scalar = hk_json_number_at(compiled, "vector_bits") == 0};
    subject.may_stay_scalar = hk_case_may_stay_scalar(&subject);
    subject.is_core_bound = is_core_bound(&subject, ceiling->threads);
    choose_surroundings(&subject);
    bool is_swapped =
        compiled ? json_is_true(hk_json_at(compiled, "interchanged")) : hk_case_may_be_swapped(&subject);
    HkList offers =
        gather(&subject, (kernel->loop->stmt ? LOOP : 0) | (kernel->counts.flops > 0 ? FLOPS : 0) |
                             (is_swapped ? 0 : OWN_ORDER));
    HK_EACH (Offer, offer, offers)
        hk_json_add(list, describe(offer));
    hk_trial_clear(&subject.original);
    return list;
}
