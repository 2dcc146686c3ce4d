/* The time to expect, from the core's cycles and the transfers between the levels. */
#include "roofline/compiled/compiled.h"

#include <math.h>
#include <string.h>

/* What comes from memory goes past a victim cache, not through it. */
static HkTransfer served_by(const HkMachine *machine, const HkTransfer *levels, int level)
{
    HkTransfer bytes = levels[level];
    if (machine->levels[level].is_victim && level + 1 < machine->level_count)
        bytes.loaded = MAX(bytes.loaded - levels[level + 1].loaded, 0);
    return bytes;
}

double hk_transfer_seconds(const HkRun *run, const HkTransfer *levels, int level, int threads)
{
    const HkLevel *far = &run->machine->levels[level];
    HkTransfer bytes = served_by(run->machine, levels, level);
    double moved = far->is_duplex ? MAX(bytes.loaded, bytes.written) : bytes.loaded + bytes.written;
    return moved * hk_run_ranks(run) / hk_level_gbps(far, far->gbps, threads * hk_run_ranks(run)) * 1e-9;
}

void hk_bypass_caches(const HkMachine *machine, HkTransfer *levels, int threads)
{
    int last = machine->level_count - 1;
    const HkLevel *memory = &machine->levels[last];
    double bypassing = levels[last].written;
    for (int level = 1; level <= last; level++) {
        levels[level].loaded = MAX(levels[level].loaded - bypassing * machine->allocates_on_write, 0);
        levels[level].written = MAX(levels[level].written - bypassing * (level < last), 0);
    }
    if (memory->memset_gbps && levels[last].loaded < bypassing / 2)
        levels[last].written *= hk_level_gbps(memory, memory->gbps, threads) /
                                hk_level_gbps(memory, memory->memset_gbps, threads);
}

/* What an iteration moves. */
typedef struct {
    HkTransfer levels[HK_MOST_LEVELS];
    double strided_bytes[HK_MOST_LEVELS]; /* of those loaded, in lines that are not next to the last */
} Moves;

/* A write-back whose line was loaded rides behind that load. */
static double link_cycles(const HkMachine *machine, const Moves *moves, int level)
{
    const HkLevel *far = &machine->levels[level];
    HkTransfer bytes = served_by(machine, moves->levels, level);
    double rate = far->bytes_per_cycle ? far->bytes_per_cycle
                                       : hk_level_gbps(far, far->gbps, far->size_bytes ? 1 : machine->cores) /
                                             machine->clock_ghz;
    double moved = MAX(bytes.loaded, bytes.written) +
                   (far->is_duplex ? 0 : far->write_back_cost * MIN(bytes.loaded, bytes.written));
    double strided = MIN(moves->strided_bytes[level], bytes.loaded);
    return moved / rate + strided * MAX(far->strided_cycles / machine->line_bytes - 1 / rate, 0);
}

/* One core's cycles: transfers that do not overlap add up, and the longest of what is left wins. */
static double combine(const HkMachine *machine, const Moves *moves, HkPrediction *prediction)
{
    double longest = prediction->core_cycles, sum = 0;
    for (int level = 0; level < machine->level_count; level++) {
        if (level > 0)
            prediction->level_cycles[level] = link_cycles(machine, moves, level);
        sum += machine->levels[level].overlaps ? 0 : prediction->level_cycles[level];
        longest = MAX(longest, MAX(sum, prediction->level_cycles[level]));
    }
    return longest;
}

static double reading_cycles(const HkMachine *machine, int level, double bytes)
{
    const HkLevel *own = &machine->levels[level];
    return bytes * machine->clock_ghz / hk_level_gbps(own, own->read_gbps ? own->read_gbps : own->gbps, 1);
}

/* A line that is on its way holds up the loads behind it, so those that bring in no line of their own add to
 * its time: half of them for a cache, and for memory all, with the lines that come from L2. */
static double queued_cycles(const HkMachine *machine, const Moves *moves, double load_cycles, int level)
{
    double loaded = moves->levels[level].loaded,
           cycles = MAX(load_cycles - reading_cycles(machine, 0, loaded), 0);
    return machine->levels[level].size_bytes
               ? cycles / 2
               : cycles + reading_cycles(machine, 1, MAX(moves->levels[1].loaded - loaded, 0));
}

/* The longest that the core and any one level take together. */
static double with_contention(const HkMachine *machine, const Moves *moves, const HkPrediction *prediction)
{
    const HkRun alone = {machine, .threads = 1, .ranks = 1};
    double longest = 0;
    for (int level = 1; level < machine->level_count; level++) {
        double cycles = MAX(prediction->level_cycles[level],
                            hk_transfer_seconds(&alone, moves->levels, level, 1) * machine->clock_ghz * 1e9);
        cycles += MIN(queued_cycles(machine, moves, prediction->level_cycles[0], level), cycles);
        longest = MAX(longest, hk_contended(prediction->core_cycles, cycles));
    }
    return longest;
}

/* Cores scale until a level's bandwidth is used up. Reads alone get less of it than a mix does. */
static double seconds_on(const HkRun *run, const HkTransfer *levels, double cycles, int threads)
{
    const HkMachine *machine = run->machine;
    double seconds = cycles / machine->clock_ghz * 1e-9 / threads;
    for (int level = 1; level < machine->level_count; level++) {
        const HkLevel *far = &machine->levels[level];
        seconds = MAX(seconds, hk_transfer_seconds(run, levels, level, threads));
        if (far->read_gbps)
            seconds =
                MAX(seconds, served_by(machine, levels, level).loaded * hk_run_ranks(run) /
                                 hk_level_gbps(far, far->read_gbps, threads * hk_run_ranks(run)) * 1e-9);
    }
    return seconds;
}

static bool is_strided(const HkMachine *machine, const HkArrayTraffic *array)
{
    HK_EACH (const HkStream, stream, array->streams)
        if (fabs(stream->strides[stream->sweep->loop->depth]) <= 2 * machine->line_bytes)
            return false;
    return array->streams.count > 0;
}

/* A compiler swaps loops so that what was strided is not. */
static Moves moves_of(const HkMachine *machine, const HkTraffic *traffic, const HkCompiled *compiled,
                      int threads)
{
    Moves moves = {};
    memcpy(moves.levels, traffic->expected, sizeof moves.levels);
    HK_EACH (const HkArrayTraffic, array, traffic->arrays)
        for (int level = 1; level < machine->level_count && is_strided(machine, array); level++) {
            HkTransfer own = array->levels[level];
            double used = MAX(array->levels[0].loaded, array->levels[0].written);
            if (compiled && compiled->version.is_interchanged) {
                moves.levels[level].loaded -= MAX(own.loaded - used, 0);
                moves.levels[level].written -= MAX(own.written - used, 0);
            } else {
                moves.strided_bytes[level] += own.loaded;
            }
        }
    if (compiled && g_strcmp0(compiled->call, "memset") == 0)
        hk_bypass_caches(machine, moves.levels, threads);
    return moves;
}

static double cycles_for(const HkMachine *machine, const Moves *moves, const HkCompiled *compiled,
                         HkPrediction *prediction)
{
    double cycles = combine(machine, moves, prediction);
    return compiled ? MAX(cycles, with_contention(machine, moves, prediction)) : cycles;
}

HkPrediction hk_prediction_of(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic,
                              const HkCeiling *ceiling, const HkCompiled *compiled)
{
    const HkRun *run = scope->run;
    const HkMachine *machine = run->machine;
    HkPrediction prediction = {};
    if (compiled)
        prediction = (HkPrediction){compiled->version.vector_bits, compiled->cycles, {compiled->load_cycles}};
    else
        hk_predict_core(scope, kernel, traffic, &prediction);
    Moves moves = moves_of(machine, traffic, compiled, ceiling->threads * hk_run_ranks(run)), worst = moves;
    memcpy(worst.levels, traffic->worst, sizeof worst.levels);
    prediction.worst_seconds = MAX(
        seconds_on(run, worst.levels, cycles_for(machine, &worst, compiled, &prediction), ceiling->threads),
        ceiling->seconds);
    double cycles = cycles_for(machine, &moves, compiled, &prediction);
    prediction.seconds = MAX(seconds_on(run, moves.levels, cycles, ceiling->threads), ceiling->seconds);
    int cores = machine->cores / hk_run_ranks(run);
    double saturated = hk_transfer_seconds(run, moves.levels, machine->level_count - 1, cores);
    for (int threads = 1; threads <= cores; threads++) {
        double seconds = seconds_on(run, moves.levels, cycles, threads);
        hk_list_add(scope->arena, &prediction.scaling, hk_arena_copy(scope->arena, &seconds, sizeof seconds));
        if (!prediction.saturating_cores && seconds <= 1.1 * saturated)
            prediction.saturating_cores = threads;
    }
    return prediction;
}

double hk_stream_seconds(const HkMachine *machine, const HkTransfer *levels)
{
    const HkLevel *first = machine->levels;
    HkPrediction prediction = {.level_cycles = {(levels->loaded + levels->written) /
                                                hk_level_gbps(first, first->gbps, 1) * machine->clock_ghz}};
    Moves moves = {};
    memcpy(moves.levels, levels, sizeof *levels * (size_t)machine->level_count);
    return seconds_on(&(HkRun){machine, .threads = 1, .ranks = 1}, levels,
                      combine(machine, &moves, &prediction), 1);
}
