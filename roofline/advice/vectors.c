/* What keeps a compiler from vectorising a loop that could be. */
#include "roofline/advice/rules.h"

#include <string.h>

/* The tests for overlap that GCC 16 will put before a loop, at -O3. At -O2 it makes none. */
constexpr int MOST_OVERLAP_TESTS = 15;
/* Adding up the lanes of a sum, which the model leaves out, counts in a shorter loop. */
constexpr int SHORTEST_SUM = 64;

static bool is_promised(const HkLoop *loop)
{
    return hk_loop_has_directive(loop, "simd") || hk_loop_has_directive(loop, "ivdep") ||
           hk_loop_has_directive(loop, "concurrent");
}

/* Arithmetic may trap, so under a branch it takes masked instructions, which come with 512-bit vectors. */
static bool has_guarded_arithmetic(const HkCase *subject)
{
    const HkMachine *machine = subject->scope->run->machine;
    if (subject->scope->run->is_fast_math || hk_case_has_flag(subject, "-fno-trapping-math") ||
        machine->width_bits[machine->width_count - 1] >= 512)
        return false;
    HK_EACH (const HkBlock, block, subject->loop->blocks)
        for (const HkGuard *guard = block->guard; guard && block->computed.count > 0; guard = guard->outer)
            if (!guard->is_loop_bound && hk_value_varies_in(guard->condition, subject->loop))
                return true;
    return false;
}

/* Accesses a constant apart share one test. */
static HkList list_ranges(const HkCase *subject)
{
    HkValues *values = &subject->scope->sizes->flow->values;
    HkList accesses = hk_loop_accesses(subject->arena, subject->loop), ranges = {}, shapes[2] = {};
    HK_EACH (const HkAccess, access, accesses) {
        const HkValue *shape = hk_poly_shape(values, access->address);
        if (access->array->is_in_memory && !hk_list_has(&shapes[access->is_store], shape)) {
            hk_list_add(subject->arena, &shapes[access->is_store], shape);
            hk_list_add(subject->arena, &ranges, access);
        }
    }
    return ranges;
}

static bool is_indirect(const HkCase *subject, const HkAccess *access)
{
    return !hk_address_stride(&subject->scope->sizes->flow->values, access->address, subject->loop);
}

/* Whether the compiler gives up on testing for overlap. Adds the arrays concerned, as HkArray. */
static bool defeats_tests(const HkCase *subject, HkList *arrays, int *tests)
{
    HkList ranges =
        is_promised(subject->loop) || subject->loop->guesses.count ? (HkList){} : list_ranges(subject);
    bool is_untestable = hk_case_is_below_o3(subject);
    HK_EACH (const HkAccess, store, ranges)
        HK_EACH (const HkAccess, other, ranges)
            if (store->is_store && !(other->is_store && other_index < store_index) &&
                hk_accesses_may_overlap(subject->loop, store, other)) {
                ++*tests;
                is_untestable |= is_indirect(subject, store) || is_indirect(subject, other);
                hk_list_add_once(subject->arena, arrays, store->array);
            }
    return *tests > (is_untestable ? 0 : MOST_OVERLAP_TESTS);
}

bool hk_case_may_stay_scalar(const HkCase *subject)
{
    if (!subject->loop->stmt || (subject->is_compiled && !subject->is_compiled_scalar))
        return false;
    return (subject->is_compiled && subject->prediction.vector_bits) || has_guarded_arithmetic(subject) ||
           defeats_tests(subject, &(HkList){}, &(int){});
}

static const char *restrict_words(const HkCase *subject, const HkList *arrays)
{
    HkList names = {};
    bool are_parameters = true;
    HK_EACH (const HkArray, array, *arrays) {
        const HkVar *pointer = array->holder ? array->holder->var : nullptr;
        are_parameters &= pointer && pointer->storage == HK_STORAGE_PARAMETER && !array->is_rows &&
                          array->holder->is_scalar;
        hk_list_add_text(subject->arena, &names, array->name);
    }
    const char *all = hk_case_list(subject, &names);
    if (subject->is_fortran)
        return hk_case_say(
            subject,
            "Put !GCC$ ivdep before the loop, or pass %s to it as plain dummy arguments, not as pointers.",
            all);
    return hk_case_say(
        subject,
        are_parameters ? "Declare %s restrict."
                       : "Put #pragma GCC ivdep before the loop, or pass %s to it as restrict parameters.",
        all);
}

bool hk_advise_restrict(HkCase *subject, HkAdvice *advice)
{
    HkList arrays = {};
    int tests = 0;
    if (!subject->may_stay_scalar || !subject->prediction.vector_bits || has_guarded_arithmetic(subject) ||
        !defeats_tests(subject, &arrays, &tests))
        return false;
    HkRun scalar = *subject->scope->run;
    scalar.vectorises = false;
    HkLegality legality = hk_advice_legality(subject, advice);
    hk_note_overlaps(&legality, subject->loop);
    hk_advice_add_place(subject, advice, subject->kernel->at);
    advice->summary = restrict_words(subject, &arrays);
    advice->frees_vectors = true;
    advice->detail = hk_case_say(subject,
                                 "The prediction is for vector code. To make that, the compiler must test %d "
                                 "pair%s of accesses for overlap, %s.",
                                 tests, tests > 1 ? "s" : "",
                                 tests > MOST_OVERLAP_TESTS
                                     ? hk_case_say(subject, "and GCC gives up past %d", MOST_OVERLAP_TESTS)
                                     : "which GCC does not do at -O2, or with an indirect subscript");
    return hk_try_runs(subject, &scalar, subject->scope->run, advice);
}

static const char *clause(const HkCase *subject, const char *opening, const HkList *arrays,
                          const HkList *left_out)
{
    const char *list = "";
    HK_EACH (const HkArray, array, *arrays)
        if (!hk_list_has(left_out, array) && g_strcmp0(array->name, subject->loop->variable) != 0)
            list = hk_case_say(subject, "%s%s%s", list, *list ? ", " : "", array->name);
    return *list ? hk_case_say(subject, " %s%s)", opening, list) : "";
}

static const char *simd_directive(const HkCase *subject, const HkLoopFacts *facts)
{
    const char *text = subject->is_fortran ? "!$omp simd" : "#pragma omp simd";
    HkList sums[2] = {};
    HK_EACH (const HkReduction, each, facts->reductions)
        hk_list_add(subject->arena, &sums[each->op == HK_OP_MUL], each->array);
    text = hk_case_say(subject, "%s%s%s", text, clause(subject, "reduction(+:", &sums[0], &(HkList){}),
                       clause(subject, "reduction(*:", &sums[1], &(HkList){}));
    return hk_case_say(subject, "%s%s%s", text,
                       clause(subject, "private(", &facts->privates, &facts->last_values),
                       clause(subject, "lastprivate(", &facts->last_values, &(HkList){}));
}

/* A directive would be a false promise where anything but a reduction is carried. */
static bool is_plain_sum(const HkCase *subject, const HkLoopFacts *facts)
{
    bool has_real = false, is_plain = facts->vectorises.verdict == HK_YES && hk_loop_induction(subject->loop);
    HK_EACH (const HkReduction, each, facts->reductions)
        has_real |= each->is_real, is_plain &= each->op == HK_OP_ADD || each->op == HK_OP_MUL;
    HK_EACH (const HkDependence, dependence, facts->dependences)
        is_plain &= hk_facts_reduction(facts, dependence->first->array) != nullptr;
    return has_real && is_plain && facts->with_clauses.verdict != HK_NO;
}

/* Compilers can vectorise the rest of the loop and add in order, so only the time of the chain is there to be
 * won. */
static double waiting_share(const HkCase *subject)
{
    HkBuild build = hk_run_build(subject->scope->run);
    return MIN(hk_core_recurrence(&build, subject->kernel->dags.items[0], nullptr, nullptr).cycles /
                   subject->prediction.core_cycles,
               1);
}

bool hk_advise_reduction(HkCase *subject, HkAdvice *advice)
{
    const HkLoop *loop = subject->loop;
    const HkLoopFacts *facts = hk_scope_facts(subject->scope, loop);
    if (hk_run_reorders_sums(subject->scope->run, loop) || hk_case_has_flag(subject, "-fassociative-math") ||
        hk_case_has_flag(subject, "-funsafe-math-optimizations") ||
        subject->traffic->inner_trips < SHORTEST_SUM || has_guarded_arithmetic(subject) ||
        !is_plain_sum(subject, facts))
        return false;
    HkList sums = {}, elements = {};
    HK_EACH (const HkReduction, each, facts->reductions) {
        bool is_named = each->array->is_scalar && each->array->var->storage != HK_STORAGE_TEMPORARY;
        hk_list_add_text(subject->arena, &sums, each->array->name);
        if (!is_named)
            hk_list_add_text(subject->arena, &elements, each->array->name);
    }
    HkLegality legality = hk_advice_legality(subject, advice);
    hk_note_overlaps(&legality, loop);
    hk_advice_add_place(subject, advice, subject->kernel->at);
    advice->summary =
        elements.count || !loop->variable
            ? hk_case_say(subject, "Sum into a scalar, in a loop with %somp simd reduction before it.",
                          subject->is_fortran ? "!$" : "#pragma ")
        : hk_loop_is_directed(loop)
            ? "Add simd to the loop's directive."
            : hk_case_say(subject, "Put %s before the loop.", simd_directive(subject, facts));
    advice->detail = hk_case_say(subject,
                                 "Each update of %s waits for the last. This lets each lane of a vector keep "
                                 "a part. Compile with -fopenmp-simd.",
                                 loop->variable ? hk_case_list(subject, &sums) : "the sum");
    advice->changes_rounding = advice->frees_vectors = true;
    HkEdit edit = hk_case_isolated(subject);
    hk_edit_direct(&edit, loop->stmt->label, "simd");
    if (!hk_try_arithmetic(subject, &edit, advice))
        return false;
    advice->speed_up *= waiting_share(subject);
    return advice->speed_up >= subject->least_speed_up;
}
