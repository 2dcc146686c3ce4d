/* The cycles of a compiled kernel: its main loop, what is left over, and the code between two rows. */
#include "roofline/compiled/compiled.h"

#include <math.h>

/* A row with more instructions than this is timed by its first part and its steady passes. */
enum { LONGEST_TIMED_ROW = 1500 };
/* A predictor learns the end of a loop with no more passes than this; and past so many iterations, ends cost
 * nothing. */
enum { FORESEEN_PASSES = 128, LONGEST_ROW = 100000 };
enum { MOST_LEGS = 8, LIBRARY_CALL_CYCLES = 10 };

/* The share of a stream's vectors that are out of line, over the rows of the nest. */
static double unaligned_share(const HkStream *stream, double start, int bytes)
{
    int64_t period = bytes;
    for (int depth = 1; depth < stream->sweep->loop->depth; depth++)
        period = hk_gcd(period, (int64_t)fmod(stream->strides[depth], bytes));
    return fmod(start, (double)period) == 0 ? 1 - (double)period / bytes : 1;
}

/* The share of the vector loads, or stores, that cross from one line to the next. */
static double split_share(const HkMachine *machine, const HkTraffic *traffic, int vector_bits, bool of_stores)
{
    double split = 0, all = 0;
    int bytes = vector_bits / 8;
    HK_EACH (const HkArrayTraffic, array, bytes ? traffic->arrays : (HkList){})
        HK_EACH (const HkStream, stream, array->streams) {
            double size = (double)stream->access->size_bytes,
                   stride = stream->strides[stream->sweep->loop->depth];
            if (stream->access->is_store != of_stores || stream->is_indirect || fabs(stride) != size)
                continue;
            for (const HkInterval *own = stream->intervals; own < stream->intervals + stream->interval_count;
                 own++)
                for (int i = 0; i < MIN(own->length / size, 16); i++)
                    split += unaligned_share(stream, own->start + (i + (stride < 0)) * size, bytes), all++;
        }
    return all > 0 ? split / all * bytes / machine->line_bytes : 0;
}

static bool varies_by_row(const HkKernel *kernel)
{
    const HkValue *trips = kernel->loop->trips;
    return !trips || trips->from & (HK_FROM_COUNTER | HK_FROM_DATA);
}

/* What the rows of a kernel share. */
typedef struct {
    HkTrial trial;
    const HkList *versions;
    HkList bare,
        full; /* between two rows: with no iteration that is left over, and with all that is written out */
    HkTiming pass;
    bool vary;
} Rows;

/* What no loop takes is written out: half a vector, then one by one. The code between rows is not hidden
 * behind the loads and stores of the main loop. */
static double row_cycles(const Rows *rows, double trips)
{
    HkLeg legs[MOST_LEGS] = {{&rows->bare}};
    int count = 0;
    double width = 1;
    HK_EACH (const HkVersion, version, *rows->versions)
        if (count < MOST_LEGS - 1) {
            width = version->iterations / version->rows;
            legs[count++] = (HkLeg){&version->route, (int)MIN(floor(trips / width), G_MAXINT)};
            trips = fmod(trips, width);
        }
    legs->ends_unforeseen = legs->repeats > (rows->vary ? FORESEEN_PASSES / 4 : FORESEEN_PASSES);
    int untimed = MAX(legs->repeats - MAX(LONGEST_TIMED_ROW / MAX(legs->route->count, 1), 1), 0);
    legs->repeats -= untimed;
    double left = (trips >= width / 2 ? 1 + trips - width / 2 : trips) / (width / 2),
           cycles = untimed * rows->pass.cycles;
    for (int is_full = 0; is_full < 2; is_full++) {
        double share = is_full ? left : 1 - left;
        legs[count] = (HkLeg){is_full ? &rows->full : &rows->bare, 1};
        if (share <= 0)
            continue;
        HkTiming row = hk_pipeline_time(&rows->trial, legs, count + 1);
        cycles +=
            share * MAX(row.cycles, row.issue + legs->repeats * (rows->pass.feeding - rows->pass.issue));
    }
    return cycles;
}

/* Rows of every length leave every remainder, so a few lengths are tried. */
static double iteration_cycles(HkScope *scope, Rows *rows, double trips)
{
    const HkVersion *main = rows->versions->items[0];
    if (main->is_interchanged || !(trips >= main->iterations / main->rows) || trips > LONGEST_ROW)
        return rows->pass.cycles / main->iterations;
    rows->bare = hk_route_again(scope->arena, rows->trial.listing, main->loop, 0, -1);
    rows->full =
        hk_route_again(scope->arena, rows->trial.listing, main->loop, main->first_line, main->last_line);
    double cycles = 0, iterations = 0;
    for (int i = 0; i < (rows->vary ? 4 : 1); i++) {
        double own = rows->vary ? 4 * floor(trips * (0.25 + 0.42 * i) / 4) + i : trips;
        cycles += row_cycles(rows, own);
        iterations += own * main->rows;
    }
    return cycles / iterations;
}

static const char *bound_of(const HkTiming *pass)
{
    double most = MAX(pass->ports, MAX(pass->issue, pass->recurrence));
    return pass->cycles > 1.2 * MAX(most, pass->feeding) ? "window"
           : pass->ports >= 0.98 * most                  ? "ports"
           : pass->issue >= 0.98 * most                  ? "issue"
                                                         : "recurrence";
}

static const char *unpriced(HkScope *scope, const HkList *route)
{
    const HkMachine *machine = scope->run->machine;
    HK_EACH (const HkInstruction, own, *route)
        if (own->control == HK_CALLS && own->work == HK_WORK_NONE)
            return hk_arena_printf(scope->arena, "its loop calls %s, whose time is not known",
                                   own->target ? own->target : "through a pointer");
        else if (own->bits > machine->width_bits[machine->width_count - 1] && own->bits > 128)
            return hk_arena_printf(
                scope->arena,
                "it has %d-bit vectors, which %s lacks; give that machine's flags with --cflags", own->bits,
                machine->name);
    return nullptr;
}

/* The share of the iterations whose path is nearer the lightest way round than the heaviest. */
static double light_share(const HkKernel *kernel, const HkVersion *heavy, const HkVersion *light)
{
    double share = 0;
    HK_EACH (const HkDag, dag, kernel->dags) {
        HkCounts counts = hk_dags_count(&(HkList){(void *[]){(void *)dag}, 1, 1});
        double flops = counts.flops / dag->share, stores = counts.store_bytes / dag->share;
        if (fabs(light->flops - flops) + fabs(light->stores - stores) / 8 <
            fabs(heavy->flops - flops) + fabs(heavy->stores - stores) / 8)
            share += dag->share;
    }
    return share;
}

static HkCompiled time_versions(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic,
                                const HkList *versions)
{
    const HkRun *run = scope->run;
    const HkVersion *main = versions->items[0];
    HkList entry = hk_route_to(scope->arena, run->listing, main->loop);
    HkTrial trial = {run->listing, run->machine, &entry,
                     split_share(run->machine, traffic, main->vector_bits, false),
                     split_share(run->machine, traffic, main->vector_bits, true)};
    HkCompiled compiled = {unpriced(scope, &main->route), .version = *main,
                           .pass = hk_pipeline_time(&trial, &(HkLeg){&main->route, 1}, 1)};
    compiled.cycles = iteration_cycles(
        scope, &(Rows){trial, versions, .pass = compiled.pass, varies_by_row(kernel)}, traffic->inner_trips);
    compiled.load_cycles = compiled.pass.loads / main->iterations;
    compiled.bound = bound_of(&compiled.pass);
    return compiled;
}

/* The C library moves the widest vectors that there are. */
static HkCompiled time_call(const HkMachine *machine, const HkKernel *kernel, const HkTraffic *traffic,
                            const char *call)
{
    HkInstruction widest = {.bits = machine->width_bits[machine->width_count - 1]};
    HkCost load = hk_price_as(machine, &widest, HK_WORK_LOAD),
           store = hk_price_as(machine, &widest, HK_WORK_STORE);
    double bytes = MAX(widest.bits / 8, 8),
           loading = hk_cost_cycles(&load) * kernel->counts.load_bytes / bytes;
    return (HkCompiled){.call = call,
                        .version.vector_bits = widest.bits,
                        .load_cycles = loading,
                        .bound = "ports",
                        .cycles = MAX(loading, hk_cost_cycles(&store) * kernel->counts.store_bytes / bytes) +
                                  LIBRARY_CALL_CYCLES / MAX(traffic->inner_trips, 1)};
}

HkCompiled hk_compiled_of(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic)
{
    const char *reason = scope->run->listing->fault;
    if (reason || !kernel->loop->stmt)
        return (HkCompiled){reason ? reason : HK_LACKS_LOOP};
    const char *call = hk_kernel_library_call(scope, kernel);
    if (call)
        return time_call(scope->run->machine, kernel, traffic, call);
    HkList versions = hk_kernel_versions(scope, kernel, traffic, &reason);
    if (versions.count == 0)
        return (HkCompiled){reason};
    HkCompiled compiled = time_versions(scope, kernel, traffic, &versions);
    HkVersion light = kernel->lightest ? hk_version_lightest(scope, &compiled.version) : compiled.version;
    double share = light_share(kernel, &compiled.version, &light);
    versions.items[0] = &light;
    if (share > 0)
        compiled.cycles +=
            share * (time_versions(scope, kernel, traffic, &versions).cycles - compiled.cycles);
    return compiled;
}
