/* What limits a kernel on a GPU: a level's bandwidth, the pipes, too few threads to hide latency, or
 * launching. */
#include "roofline/gpu.h"

#include <math.h>

enum { REGISTER_UNIT = 8, SHARED_UNIT_BYTES = 128, SCHEDULERS = 4, MOST_REGISTERS = 255 };
/* What compilers keep for addresses and indices, and how far they unroll a loop to overlap its loads. */
enum { SPARE_REGISTERS = 16, UNROLL = 4 };

const char *hk_gpu_limit_name(HkGpuLimit limit)
{
    return (const char *[]){"L1", "L2", "memory", "pipes", "occupancy", "launch"}[limit];
}

static void limit_blocks(HkOccupancy *occupancy, int block_threads, double blocks, const char *limit)
{
    if (block_threads * floor(blocks) < occupancy->threads)
        *occupancy = (HkOccupancy){block_threads * (int)blocks, limit};
}

HkOccupancy hk_gpu_occupancy(const HkGpu *gpu, int block_threads, int registers, double shared_bytes)
{
    int threads = (block_threads + HK_WARP - 1) / HK_WARP * HK_WARP;
    double warp_registers = HK_WARP * REGISTER_UNIT * ceil((double)registers / REGISTER_UNIT),
           bytes = SHARED_UNIT_BYTES * ceil((shared_bytes + gpu->reserved_shared_bytes) / SHARED_UNIT_BYTES);
    HkOccupancy occupancy = {gpu->most_threads, nullptr};
    limit_blocks(&occupancy, threads, MIN((double)gpu->most_threads / threads, gpu->most_blocks),
                 "block size");
    if (registers > 0)
        limit_blocks(&occupancy, threads,
                     SCHEDULERS * floor(gpu->registers / (SCHEDULERS * warp_registers)) * HK_WARP / threads,
                     "registers");
    if (shared_bytes > 0)
        limit_blocks(&occupancy, threads, gpu->shared_bytes / bytes, "shared memory");
    return occupancy;
}

/* Compilers issue loads early, so about half of them are held at once. */
static int likely_registers(const HkKernel *kernel)
{
    double words = 0;
    HK_EACH (const HkNode, node, kernel->all_arms->nodes)
        words += node->work == HK_WORK_LOAD ? node->size_bytes / 4.0 : 0;
    return (int)MIN(SPARE_REGISTERS + words / 2, MOST_REGISTERS);
}

/* A sequential loop around all the parallel ones is a loop of launches. */
static double count_threads(HkScope *scope, const HkKernel *kernel, double *launches)
{
    *launches = 0;
    if (!kernel->loop->stmt)
        return INFINITY;
    const HkSweep *sweep = hk_layout_sweep(hk_scope_layout(scope, kernel, nullptr), kernel->loop);
    HkPoint point = {};
    hk_sweep_typical_point(sweep, &point);
    double threads = 1;
    bool spreads = false;
    for (*launches = 1; sweep->parent; sweep = sweep->parent) {
        double trips = (double)MAX(hk_sweep_trips(sweep, &point), 1);
        if (hk_gpu_spreads(scope, sweep->loop))
            threads *= trips, *launches = 1, spreads = true;
        else if (spreads)
            *launches *= trips;
    }
    return threads;
}

static bool is_special(HkWork work)
{
    return work == HK_WORK_DIV || work == HK_WORK_SQRT || hk_work_is_libm(work);
}

/* Of one thread's iteration. */
typedef struct {
    double issue, specials; /* cycles: for a lone warp to issue it all; of the pipes, for divides and libm */
    double rounds;          /* of loads that must wait for one another */
} Thread;

/* Loads wait for the loads that give their addresses, and are not moved across a divide or a call. */
static void add_path(const HkBuild *build, const HkDag *dag, Thread *thread)
{
    g_autofree HkWork *works = hk_core_select(build, dag);
    int *depths = g_new0(int, (size_t)dag->nodes.count + 1);
    int deepest = 0, barriers = 0;
    bool has_loaded = false;
    HK_EACH (const HkNode, node, dag->nodes) {
        HkWork work = works[node_index];
        const HkCost *cost = hk_core_cost(build, node, work);
        double count = dag->share * hk_core_instructions(build, node, work);
        thread->issue += count * cost->lone_cycles;
        thread->specials += is_special(work) && cost->use_count > 0 ? count * cost->uses[0].cycles : 0;
        HK_EACH (const HkNode, input, node->inputs)
            depths[node_index] = MAX(depths[node_index], depths[input->index]);
        depths[node_index] += work == HK_WORK_LOAD;
        deepest = MAX(deepest, depths[node_index]);
        barriers += is_special(work) && has_loaded;
        has_loaded = !is_special(work) && (has_loaded || work == HK_WORK_LOAD);
    }
    g_free(depths);
    thread->rounds += dag->share * MAX(deepest, barriers + has_loaded);
}

/* The extra wait, beyond a hit in L1, for the furthest level that gives each thread a word or more. */
static double miss_cycles(const HkGpu *gpu, const HkTransfer *levels)
{
    int level = HK_GPU_MEMORY;
    while (level > 0 && levels[level].loaded < 4)
        level--;
    return gpu->load_latency_cycles[level] - gpu->load_latency_cycles[0];
}

/* A thread that runs a loop can overlap its iterations, all but for a recurrence. */
static double thread_cycles(HkScope *scope, const HkKernel *kernel, const HkBuild *build,
                            const Thread *thread, double miss)
{
    const HkLoop *loop = kernel->loop;
    bool loops = loop->stmt && (!hk_gpu_spreads(scope, loop) || loop->stmt->launch & HK_GRID_STRIDE);
    double path = 0, chain = 0;
    HK_EACH (const HkDag, dag, kernel->dags) {
        path += dag->share * hk_core_critical_path(build, dag, nullptr);
        chain += loops && !hk_gpu_spreads(scope, loop)
                     ? dag->share * hk_core_recurrence(build, dag, nullptr, nullptr).cycles
                     : 0;
    }
    if (build->is_best_case)
        return loops ? MAX(chain, thread->issue) : MAX(path + miss, thread->issue);
    return loops ? MAX(chain, thread->issue + (path + thread->rounds * miss) / UNROLL)
                 : path + thread->issue + thread->rounds * miss;
}

/* With fast mathematics, the special function units do in one instruction what takes many. */
static void use_approximations(HkMachine *machine)
{
    for (HkWork work = 0; work < HK_WORK_NONE; work++)
        if (is_special(work))
            machine->costs[work][1][0] = machine->costs[HK_WORK_CONVERT][1][0];
}

static void find_occupancy(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic,
                           bool is_best_case, HkGpuTime *time)
{
    const HkRun *run = scope->run;
    int along, across;
    hk_gpu_block(scope, kernel, &along, &across);
    double declared = hk_gpu_shared_bytes(traffic);
    time->registers = run->registers || is_best_case ? run->registers : likely_registers(kernel);
    time->occupancy = hk_gpu_occupancy(&run->machine->gpu, along * across, time->registers,
                                       MAX(run->shared_bytes, isnan(declared) ? 0 : declared));
    if (time->occupancy.threads == 0)
        time->occupancy.threads = along * across;
}

/* What plain code pays and the best might not: a cycle of L1 for each line of a request, a turn at L2 for
 * each strided store, and the starting and retiring of blocks. */
static void add_overheads(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic,
                          double threads_each, HkGpuTime *time)
{
    const HkGpu *gpu = &scope->run->machine->gpu;
    int along, across;
    hk_gpu_block(scope, kernel, &along, &across);
    double cycle = 1e-9 / scope->run->machine->clock_ghz / gpu->multiprocessors, *limits = time->limits;
    limits[HK_GPU_L1] = MAX(limits[HK_GPU_L1], traffic->warp_lines * cycle / HK_WARP);
    limits[HK_GPU_L2] =
        MAX(limits[HK_GPU_L2], traffic->scattered_stores * gpu->scattered_store_cycles * cycle / HK_WARP);
    limits[HK_GPU_OCCUPANCY] = MAX(limits[HK_GPU_OCCUPANCY] + threads_each * gpu->lone_block_cycles * cycle /
                                                                  time->occupancy.threads,
                                   threads_each * gpu->block_cycles * cycle / (along * across));
}

HkGpuTime hk_gpu_time(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic, bool is_best_case)
{
    const HkRun *run = scope->run;
    const HkGpu *gpu = &run->machine->gpu;
    g_autofree HkMachine *fast = run->is_fast_math ? g_memdup2(run->machine, sizeof *fast) : nullptr;
    if (fast)
        use_approximations(fast);
    HkBuild build = {fast ? fast : run->machine, .unroll = run->unroll,        .fuses = run->fuses,
                     .is_optimised = true,       .is_fast_math = is_best_case, .is_best_case = is_best_case};
    const HkTransfer *levels = is_best_case ? traffic->least : traffic->expected;
    double launches, cycle_seconds = 1e-9 / run->machine->clock_ghz;
    HkGpuTime time = {.pressure = hk_core_pressure(&build, &kernel->dags),
                      .threads = count_threads(scope, kernel, &launches)};
    find_occupancy(scope, kernel, traffic, is_best_case, &time);
    Thread thread = {};
    HK_EACH (const HkDag, dag, kernel->dags)
        add_path(&build, dag, &thread);
    for (int level = 0; level <= HK_GPU_MEMORY; level++) {
        const HkLevel *far = &run->machine->levels[level];
        time.limits[level] =
            (levels[level].loaded + levels[level].written) / hk_level_gbps(far, far->gbps, 1) * 1e-9;
    }
    /* Divides and libm are sequences of ordinary instructions, so they can be expected to add to those. */
    double cycles = time.pressure.ports;
    for (int port = 0; !is_best_case && port < run->machine->port_count; port++)
        if (time.pressure.by_port[port] != thread.specials)
            cycles = MAX(cycles, time.pressure.by_port[port] + thread.specials);
    time.limits[HK_GPU_PIPES] = cycles * cycle_seconds / (HK_WARP * gpu->multiprocessors);
    time.limits[HK_GPU_OCCUPANCY] = thread_cycles(scope, kernel, &build, &thread, miss_cycles(gpu, levels)) *
                                    cycle_seconds /
                                    MIN(time.threads, (double)time.occupancy.threads * gpu->multiprocessors);
    double launches_each = launches / MAX(traffic->iterations, 1);
    time.limits[HK_GPU_LAUNCH] =
        launches_each * (is_best_case ? gpu->graph_launch_seconds : gpu->stream_launch_seconds);
    if (!is_best_case)
        add_overheads(scope, kernel, traffic,
                      isfinite(time.threads) ? MIN(time.threads * launches_each, 1) : 1, &time);
    double work = 0;
    for (HkGpuLimit limit = 0; limit < HK_GPU_LIMITS; limit++) {
        time.bound = time.limits[limit] > time.limits[time.bound] ? limit : time.bound;
        work = limit <= HK_GPU_PIPES ? MAX(work, time.limits[limit]) : work;
    }
    /* Latency grows as a resource fills, so near the point where the two meet neither hides the other. */
    work = cbrt(pow(work, 3) + pow(time.limits[HK_GPU_OCCUPANCY], 3)) +
           launches_each * gpu->graph_launch_seconds;
    time.seconds = MAX(time.limits[time.bound], is_best_case ? 0 : work);
    return time;
}
