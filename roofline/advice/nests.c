/* Other orders for the iterations of a nest: interchange and blocking. */
#include "roofline/advice/rules.h"

#include <math.h>

constexpr int64_t SMALLEST_BLOCK = 8;
/* A shorter innermost loop would be unrolled. */
constexpr int64_t SMALLEST_INNER_BLOCK = 2 * HK_MOST_UNROLLED_TRIPS;
/* Each row starts the prefetchers afresh, which the model leaves out. Over this many pages that is little. */
constexpr int64_t SHORTEST_ROW_BYTES = 4 * INT64_C(4096);
constexpr int64_t LARGEST_BLOCK = 4096;
/* Blocking is tried where some level moves this many times the bytes that it must. */
constexpr double LEAST_EXCESS = 1.25;

/* The outermost loop of the perfect nest that ends in the kernel's. */
static const HkLoop *top_of_band(const HkCase *subject)
{
    HkEdit whole = hk_case_whole(subject);
    const HkLoop *top = subject->loop;
    while (top->variable && top->parent->stmt && top->parent->variable &&
           hk_is_perfect_nest(&whole, top->parent->stmt->label, top->stmt->label))
        top = top->parent;
    return top;
}

/* Whether `inner` may go outside all the loops from `top` in. */
static bool may_lift(HkLegality *legality, const HkLoop *top, const HkLoop *inner)
{
    for (const HkLoop *outer = inner->parent; outer != top->parent; outer = outer->parent)
        if (!hk_may_swap(legality, outer, inner))
            return false;
    return true;
}

/* Adds the arrays that the loop walks in shorter steps than the kernel's own does. Returns the bytes of lines
 * that an iteration would touch the fewer. */
static double list_straightened(const HkCase *subject, const HkLoop *loop, HkList *names)
{
    double line_bytes = subject->scope->run->machine->line_bytes, saved = 0;
    HK_EACH (const HkArrayTraffic, array, subject->traffic->arrays)
        HK_EACH (const HkStream, stream, array->streams) {
            if (stream->sweep->loop != subject->loop)
                continue;
            double now = fabs(stream->strides[subject->loop->depth]),
                   then = fabs(stream->strides[loop->depth]);
            saved += MIN(now, line_bytes) - MIN(then, line_bytes);
            if (then < now && now > (double)stream->access->size_bytes)
                hk_list_add_text(subject->arena, names, array->array->name);
        }
    return saved;
}

static bool keeps_directives(HkTrial *trial, int depth)
{
    HK_EACH (const HkKernel, kernel, trial->kernels)
        for (const HkLoop *loop = kernel->loop; loop->depth >= depth; loop = loop->parent)
            if (hk_loop_is_directed(loop) && hk_scope_facts(trial->scope, loop)->parallel.verdict == HK_NO)
                return false;
    return true;
}

static bool swap_perfectly(HkCase *subject, HkEdit *edit, const HkLoop *outer, HkAdvice *advice)
{
    HkLegality legality = hk_advice_legality(subject, advice);
    for (const HkLoop *middle = subject->loop->parent; middle != outer; middle = middle->parent)
        if (!hk_may_swap(&legality, outer, middle))
            return false;
    if (!may_lift(&legality, outer, subject->loop))
        return false;
    hk_edit_interchange(edit, outer->stmt->label, subject->loop->stmt->label);
    advice->changes_rounding = legality.reorders_sums;
    return true;
}

static bool split_and_swap(HkCase *subject, HkEdit *edit, HkAdvice *advice)
{
    const HkLoop *outer = subject->loop->parent;
    HkLegality legality = hk_advice_legality(subject, advice);
    HkList widened = {}, names = {};
    if (!hk_may_split_and_swap(&legality, outer, subject->loop) ||
        !hk_edit_split_and_interchange(edit, outer->stmt->label, subject->loop->stmt->label, &widened))
        return false;
    HK_EACH (const HkVar, var, widened)
        hk_list_add_text(subject->arena, &names, var->name);
    advice->detail = hk_case_say(
        subject, "%s The statements before and after the loop over %s go into loops over %s of their own%s.",
        advice->detail, subject->loop->variable, outer->variable,
        names.count ? hk_case_say(subject, ", with an array over %s for %s", outer->variable,
                                  hk_case_list(subject, &names))
                    : "");
    return true;
}

static bool try_interchange(HkCase *subject, const HkLoop *outer, HkAdvice *advice)
{
    HkList names = {};
    if (!outer->variable || !subject->loop->variable || list_straightened(subject, outer, &names) <= 0 ||
        names.count == 0)
        return false;
    bool is_perfect = outer->depth >= top_of_band(subject)->depth;
    if (!is_perfect && (outer != subject->loop->parent || outer->children.count > 1))
        return false;
    HkEdit edit = hk_case_edit(subject, outer);
    advice->summary = hk_case_say(subject, "Swap the loops over %s and %s, so that %s is innermost.",
                                  outer->variable, subject->loop->variable, outer->variable);
    advice->detail =
        hk_case_say(subject, "The loop over %s strides through %s, and uses little of each cache line.",
                    subject->loop->variable, hk_case_list(subject, &names));
    if (is_perfect ? !swap_perfectly(subject, &edit, outer, advice) : !split_and_swap(subject, &edit, advice))
        return false;
    hk_advice_add_place(subject, advice, outer->stmt->at);
    hk_advice_add_place(subject, advice, subject->kernel->at);
    g_auto(HkTrial) trial = hk_trial_new(subject, &edit, outer);
    return keeps_directives(&trial, outer->depth) && hk_compare_trials(subject, nullptr, &trial, advice);
}

/* GCC swaps a nest, or runs vectors along its outer loop, where it knows each stride and can see the
 * dependences. */
static bool is_plain_to_compiler(const HkCase *subject, const HkLoop *outer)
{
    HkValues *values = &subject->scope->sizes->flow->values;
    HkList accesses = hk_loop_accesses(subject->arena, subject->loop);
    HK_EACH (const HkAccess, access, accesses) {
        for (const HkLoop *loop = subject->loop; loop != outer->parent; loop = loop->parent) {
            const HkValue *stride = hk_poly_split(values, access->address, loop->counter, nullptr);
            if (stride->kind != HK_VALUE_INT || !loop->trips ||
                (subject->is_fortran && loop->trips->kind != HK_VALUE_INT))
                return false;
        }
        HK_EACH (const HkAccess, other, accesses)
            if (access->is_store &&
                (other->array == access->array
                     ? hk_poly_shape(values, other->address) != hk_poly_shape(values, access->address)
                     : hk_accesses_may_overlap(subject->loop, access, other)))
                return false;
    }
    return true;
}

bool hk_case_may_be_swapped(const HkCase *subject)
{
    const HkLoop *outer = subject->loop->parent;
    HkList names = {};
    HkLegality legality = {subject->scope->solver, subject->scope->sizes, &names};
    return subject->loop->stmt && outer->stmt && !hk_case_is_below_o3(subject) &&
           !subject->kernel->lightest && !subject->traffic->is_indirect &&
           list_straightened(subject, outer, &names) > 0 && outer->children.count == 1 &&
           is_plain_to_compiler(subject, outer) &&
           (hk_scope_facts(subject->scope, outer)->parallel.verdict == HK_YES ||
            hk_may_swap(&legality, outer, subject->loop));
}

bool hk_advise_interchange(HkCase *subject, HkAdvice *advice)
{
    for (const HkLoop *outer = subject->loop->parent; outer->stmt; outer = outer->parent) {
        HkAdvice own = {};
        hk_advice_keep_better(advice, &own, try_interchange(subject, outer, &own));
    }
    return advice->summary != nullptr;
}

/* The slowest level that moves far more than each element once; or 0. The prefetchers hide most of what L2
 * takes. */
static int wasteful_level(const HkCase *subject)
{
    const HkMachine *machine = subject->scope->run->machine;
    double needed = 0;
    HK_EACH (const HkArrayTraffic, array, subject->traffic->arrays)
        needed += MAX(array->compulsory.loaded, array->compulsory.written);
    double slowest = 0;
    int found = 0;
    for (int level = 2; level < machine->level_count; level++)
        if (subject->traffic->expected[level].loaded > LEAST_EXCESS * needed &&
            subject->prediction.level_cycles[level] > slowest)
            found = level, slowest = subject->prediction.level_cycles[level];
    double best = hk_stream_seconds(machine, subject->traffic->expected) * machine->clock_ghz * 1e9;
    return slowest > best / 4 ? found : 0;
}

static int64_t trips_of(const HkCase *subject, const HkLoop *loop)
{
    const HkSweep *sweep = hk_layout_sweep(hk_scope_layout(subject->scope, subject->kernel, nullptr), loop);
    HkPoint point = {};
    hk_sweep_typical_point(sweep, &point);
    return hk_sweep_trips(sweep, &point);
}

/* One way to block a nest: the loops that are cut, outer first, with their blocks outside `top`. */
typedef struct {
    const HkLoop *top;
    HkList loops;
} Blocking;

static void describe_blocking(const HkCase *subject, const Blocking *blocking, int level, HkAdvice *advice)
{
    HkList names = {};
    hk_advice_add_place(subject, advice, blocking->top->stmt->at);
    HK_EACH (const HkLoop, loop, blocking->loops) {
        hk_list_add(subject->arena, &names, loop->variable);
        hk_advice_add_place(subject, advice, loop->stmt->at);
    }
    const char *plural = names.count > 1 ? "s" : "";
    advice->summary = hk_case_say(subject,
                                  "Cut the loop%s over %s into blocks of %" G_GINT64_FORMAT
                                  ", with the loop%s over the blocks outside the one over %s.",
                                  plural, hk_case_list(subject, &names), advice->block_size, plural,
                                  blocking->top->variable);
    advice->detail = hk_case_say(subject,
                                 "What the loop over %s reuses is too large for the caches, so it comes from "
                                 "%s again. A block's share stays near the core.",
                                 blocking->top->variable, subject->scope->run->machine->levels[level].name);
}

static int64_t smallest_block(const HkCase *subject, const HkLoop *loop)
{
    int64_t smallest = SMALLEST_INNER_BLOCK;
    if (loop != subject->loop)
        return SMALLEST_BLOCK;
    HK_EACH (const HkNode, node, subject->kernel->all_arms->nodes) {
        if (node->work != HK_WORK_LOAD && node->work != HK_WORK_STORE)
            continue;
        if (node->stride == HK_STRIDE_LONG)
            return SMALLEST_INNER_BLOCK;
        smallest = MAX(smallest, SHORTEST_ROW_BYTES / node->size_bytes);
    }
    return smallest;
}

static bool try_size(HkCase *subject, const Blocking *blocking, int64_t size, HkAdvice *advice)
{
    HkEdit edit = hk_case_edit(subject, nullptr);
    HK_EACH (const HkLoop, loop, blocking->loops)
        hk_edit_tile(&edit, blocking->top->stmt->label, loop->stmt->label, size, true);
    advice->block_size = size;
    advice->speed_up = 0;
    return hk_try_edit(subject, &edit, advice);
}

/* A block that only just fits would lose to whatever else uses the cache, so the advice is for the size after
 * it. */
static void try_blocking(HkCase *subject, const Blocking *blocking, int level, HkAdvice *best)
{
    HkAdvice own = {}, found = {};
    HkLegality legality = hk_advice_legality(subject, &own);
    int64_t size = LARGEST_BLOCK, smallest = 1;
    HK_EACH (const HkLoop, loop, blocking->loops) {
        if (!may_lift(&legality, blocking->top, loop) || !hk_value_is_int(hk_loop_induction(loop)->step, 1))
            return;
        smallest = MAX(smallest, smallest_block(subject, loop));
        while (size >= smallest && 2 * size > trips_of(subject, loop))
            size /= 2;
    }
    own.changes_rounding = legality.reorders_sums;
    for (bool has_room = true; size >= smallest; size /= size >= 8 * smallest ? 4 : 2) {
        bool gains = try_size(subject, blocking, size, &own),
             is_better = gains && own.speed_up > HK_LEAST_SPEED_UP * found.speed_up;
        if (is_better || (gains && !has_room && HK_LEAST_SPEED_UP * own.speed_up > found.speed_up))
            found = own;
        has_room = !is_better;
    }
    describe_blocking(subject, blocking, level, &found);
    hk_advice_keep_better(best, &found, found.speed_up > 0);
}

bool hk_advise_blocking(HkCase *subject, HkAdvice *advice)
{
    int level = subject->traffic->is_indirect ? 0 : wasteful_level(subject);
    if (level == 0)
        return false;
    const HkLoop *inner = subject->loop, *middle = inner->parent, *band = top_of_band(subject);
    if (band == inner)
        return false;
    const HkLoop *top = band == middle ? middle : middle->parent;
    const void *both[] = {middle, inner};
    if (top != middle)
        try_blocking(subject, &(Blocking){top, {(void **)both, 1, 1}}, level, advice);
    try_blocking(subject, &(Blocking){middle, {(void **)&both[1], 1, 1}}, level, advice);
    if (top != middle)
        try_blocking(subject, &(Blocking){top, {(void **)both, 2, 2}}, level, advice);
    return advice->summary != nullptr;
}
