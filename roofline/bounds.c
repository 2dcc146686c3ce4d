/* The ceiling, which no code from this source can beat, and the in-core time of the code that compilers
 * usually make. */
#include "roofline/model.h"

#include <math.h>
#include <string.h>

/* What starting and leaving an inner loop costs. */
enum { LOOP_START_CYCLES = 4 };

HkBuild hk_run_build(const HkRun *run)
{
    return (HkBuild){.machine = run->machine, .unroll = run->unroll, .fuses = run->fuses};
}

bool hk_run_reorders_sums(const HkRun *run, const HkLoop *loop)
{
    return run->is_fast_math || hk_loop_has_directive(loop, "simd");
}

/* The reductions that vector code or several accumulators may split up. */
static HkList reorderable(HkScope *scope, const HkLoop *loop, bool is_best_case)
{
    HkList lifted = {};
    if (loop->stmt)
        HK_EACH (const HkReduction, reduction, hk_scope_facts(scope, loop)->reductions)
            if (!reduction->is_real || hk_run_reorders_sums(scope->run, loop) ||
                (is_best_case &&
                 (loop->function->is_fortran || reduction->op == HK_OP_MIN || reduction->op == HK_OP_MAX)))
                hk_list_add(scope->arena, &lifted, reduction);
    return lifted;
}

/* Whether compilers may run vectors along the loop around this one, or swap the two: it is parallel, its
 * inner bounds stand still, and nothing is strided along it. */
static bool outer_loop_vectorises(HkScope *scope, const HkKernel *kernel)
{
    const HkLoop *outer = kernel->loop->stmt ? kernel->loop->parent : nullptr;
    if (!outer || !outer->stmt || !scope->run->vectorises || !kernel->loop->trips ||
        hk_value_varies_in(kernel->loop->trips, outer))
        return false;
    bool gains = false;
    HK_EACH (const HkNode, node, kernel->all_arms->nodes) {
        if (node->work != HK_WORK_LOAD && node->work != HK_WORK_STORE)
            continue;
        const HkValue *rest, *address = node->store ? node->store->address : node->value->args[0];
        const HkValue *stride = hk_poly_split(&scope->sizes->flow->values, address, outer->counter, &rest);
        if (stride->kind != HK_VALUE_INT || hk_gcd(stride->integer, 0) > 2 * (int64_t)node->size_bytes ||
            rest->loops >> outer->depth & 1)
            return false;
        gains |= stride->integer != 0;
    }
    return gains && hk_scope_facts(scope, outer)->with_clauses.verdict != HK_NO;
}

/* The core runs ahead into the next row, so a chain binds only for the part of a row beyond its window. */
static double unhidden_share(const HkMachine *machine, const HkKernel *kernel, double trips,
                             double instructions)
{
    bool has_next_row = kernel->loop->stmt && isfinite(trips) && trips > 0;
    return has_next_row ? trips / (trips + machine->reorder_window / MAX(instructions, 1)) : 1;
}

static double recurrence_of(const HkBuild *build, const HkKernel *kernel, const HkList *lifted)
{
    HkBuild scalar = *build;
    scalar.width = 0;
    double cycles = 0;
    HK_EACH (const HkDag, dag, kernel->dags) {
        double fused = hk_core_recurrence(&scalar, dag, lifted, nullptr).cycles;
        HkBuild unfused = scalar;
        unfused.fuses = false;
        cycles += dag->share * (fused > 0 && build->is_optimised
                                    ? MIN(fused, hk_core_recurrence(&unfused, dag, lifted, nullptr).cycles)
                                    : fused);
    }
    return cycles;
}

static HkPressure pressure_at(const HkBuild *build, const HkKernel *kernel)
{
    return hk_core_pressure(build, build->width ? &(HkList){(void *[]){(void *)kernel->all_arms}, 1, 1}
                                                : &kernel->dags);
}

static int usable_threads(HkScope *scope, const HkKernel *kernel)
{
    int threads = hk_run_threads(scope->run);
    return threads > 1 && kernel->loop->stmt && !hk_scope_threaded_loop(scope, kernel->loop) ? 1 : threads;
}

static void find_core_ceilings(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic,
                               HkCeiling *ceiling)
{
    const HkRun *run = scope->run;
    const HkMachine *machine = run->machine;
    HkBuild build = hk_run_build(run);
    build.is_optimised = build.is_best_case = true;
    build.is_fast_math = run->is_fast_math;
    build.is_fortran = kernel->loop->function->is_fortran;
    build.has_unit_strides = outer_loop_vectorises(scope, kernel);
    ceiling->lifted = reorderable(scope, kernel->loop, true);
    double chain = recurrence_of(&build, kernel, &ceiling->lifted),
           flops_per_cycle = hk_machine_peak_gflops(machine, false, 1) / machine->clock_ghz;
    for (build.width = 0; build.width < (run->vectorises ? machine->width_count : 1); build.width++) {
        HkCoreCeiling *own = &ceiling->widths[build.width];
        *own = (HkCoreCeiling){build, pressure_at(&build, kernel),
                               .dag = build.width ? kernel->all_arms : kernel->dags.items[0]};
        if (build.width == 0)
            chain *= build.has_unit_strides
                         ? 0
                         : unhidden_share(machine, kernel, traffic->inner_trips, own->pressure.instructions);
        own->recurrence = chain;
        own->cycles = MAX(MAX(own->pressure.ports, chain), own->pressure.flops / flops_per_cycle);
        if (own->cycles < ceiling->widths[ceiling->best_width].cycles)
            ceiling->best_width = build.width;
    }
}

bool hk_is_library_move(const HkKernel *kernel)
{
    HK_EACH (const HkNode, node, kernel->all_arms->nodes) {
        const HkValue *stored = node->store ? node->store->value : nullptr;
        bool moves = node->work == HK_WORK_LOAD || node->work == HK_WORK_STORE;
        if ((moves ? node->stride != HK_STRIDE_UNIT || node->is_masked : node->work != HK_WORK_NONE) ||
            (stored &&
             !(stored->kind == HK_VALUE_REAL
                   ? stored->real == 0
                   : stored->kind == HK_VALUE_INT || (stored->kind == HK_VALUE_LOAD && stored->loops))))
            return false;
    }
    return kernel->loop->stmt != nullptr;
}

HkCeiling hk_ceiling_of(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic)
{
    const HkMachine *machine = scope->run->machine;
    HkCeiling ceiling = {.threads = usable_threads(scope, kernel)};
    find_core_ceilings(scope, kernel, traffic, &ceiling);
    ceiling.seconds = ceiling.core_seconds =
        ceiling.widths[ceiling.best_width].cycles / machine->clock_ghz * 1e-9 / ceiling.threads;
    HkTransfer least[HK_MOST_LEVELS];
    memcpy(least, traffic->least, sizeof least);
    if (hk_is_library_move(kernel))
        hk_bypass_caches(machine, least, ceiling.threads * hk_run_ranks(scope->run));
    for (int level = 1; level < machine->level_count; level++) {
        ceiling.level_seconds[level] = hk_transfer_seconds(scope->run, least, level, ceiling.threads);
        if (ceiling.level_seconds[level] > ceiling.seconds)
            ceiling.seconds = ceiling.level_seconds[level], ceiling.level = level;
    }
    return ceiling;
}

/* Fortran has no errno, so gfortran calls the vector forms that glibc has for x86-64 whatever the flags. */
static bool has_vector_libm(const HkRun *run, const HkKernel *kernel)
{
    return kernel->loop->function->is_fortran && !run->machine->is_arm;
}

/* Whether compilers can be expected to vectorise the loop as it stands. */
static bool is_vectorised(HkScope *scope, const HkKernel *kernel, const HkList *lifted)
{
    const HkRun *run = scope->run;
    if (!kernel->loop->stmt || !run->vectorises)
        return false;
    const HkLoopFacts *facts = hk_scope_facts(scope, kernel->loop);
    bool is_promised = hk_loop_has_directive(kernel->loop, "simd") ||
                       hk_loop_has_directive(kernel->loop, "ivdep") ||
                       hk_loop_has_directive(kernel->loop, "concurrent");
    bool is_possible =
        (is_promised || facts->vectorises.verdict == HK_YES) && lifted->count == facts->reductions.count;
    HK_EACH (const HkNode, node, kernel->all_arms->nodes)
        is_possible &= node->work != HK_WORK_INTEGER_DIV &&
                       (!hk_work_is_libm(node->work) || run->is_fast_math || has_vector_libm(run, kernel)) &&
                       (node->work != HK_WORK_SQRT || !run->sets_errno || kernel->loop->function->is_fortran);
    return is_possible;
}

/* Ports, the front end, gathers, and how little of a long chain the window lets the next iteration overlap.
 */
static double expected_cycles(const HkBuild *build, const HkKernel *kernel, HkPressure *pressure)
{
    const HkMachine *machine = build->machine;
    *pressure = pressure_at(build, kernel);
    const HkDag *dag = build->width ? kernel->all_arms : kernel->dags.items[0];
    double lanes = build->width ? machine->width_bits[build->width] /
                                      (kernel->counts.single_flops * 2 > kernel->counts.flops ? 32.0 : 64.0)
                                : 1;
    double gathers = 0, instructions = pressure->instructions * lanes + 1;
    HK_EACH (const HkNode, node, dag->nodes)
        if (build->width && (node->work == HK_WORK_LOAD || node->work == HK_WORK_STORE) &&
            !build->has_unit_strides)
            gathers += node->stride >= HK_STRIDE_LONG                       ? machine->gather_cycles
                       : node->stride == HK_STRIDE_SHORT || node->is_masked ? 1 / lanes
                                                                            : 0;
    double in_flight = 1 + machine->reorder_window / instructions;
    return MAX(MAX(pressure->ports, gathers),
               MAX(machine->issue_width ? instructions / machine->issue_width : 0,
                   hk_core_critical_path(build, dag, nullptr) / in_flight) /
                   lanes);
}

void hk_predict_core(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic,
                     HkPrediction *prediction)
{
    const HkMachine *machine = scope->run->machine;
    HkBuild build = hk_run_build(scope->run);
    build.is_optimised = true;
    build.is_fast_math = scope->run->is_fast_math;
    build.is_fortran = has_vector_libm(scope->run, kernel);
    HkPressure scalar, vector;
    HkList lifted = reorderable(scope, kernel->loop, false);
    double trips = traffic->inner_trips, cycles = expected_cycles(&build, kernel, &scalar);
    double unhidden = unhidden_share(machine, kernel, trips, scalar.instructions),
           chain = recurrence_of(&build, kernel, nullptr) * unhidden;
    cycles = MAX(cycles, chain);
    prediction->level_cycles[0] = scalar.transfers;
    if (machine->width_count > 1 && is_vectorised(scope, kernel, &lifted)) {
        build.width = machine->width_count - 1;
        double lanes = machine->width_bits[build.width] /
                       (kernel->counts.single_flops * 2 > kernel->counts.flops ? 32.0 : 64.0);
        double wide = MAX(expected_cycles(&build, kernel, &vector),
                          MAX(chain / lanes, recurrence_of(&build, kernel, &lifted) * unhidden));
        double remainder = trips > 0 ? fmod(trips, lanes) / trips : 0;
        if (wide < cycles && remainder < 1) {
            cycles = wide * (1 - remainder) + cycles * remainder;
            prediction->level_cycles[0] = vector.transfers;
            prediction->vector_bits = machine->width_bits[build.width];
        }
    }
    prediction->core_cycles = cycles + (trips > 0 ? LOOP_START_CYCLES / trips : 0);
}
