/* Instructions enter in order, as the width and the windows of the core allow. Each starts once its operands
 * are there and one of its ports is free, the oldest first. Every access hits L1, and every branch is
 * foreseen.
 */
#include "roofline/compiled/pipeline.h"

#include <math.h>
#include <string.h>

enum {
    CALENDAR_CYCLES = 4096,
    LEAST_ROUNDS = 2,
    WINDOWS_TO_SETTLE = 3,
    INTEGER_LOAD_LATENCY = 5,
    MISPREDICTION_CYCLES = 16
};
/* Loads of every kind share this one, which follows the machine's own. */
enum { ANY_LOAD = HK_MOST_PORTS };
/* The instructions of a libm routine for each cycle that it takes. */
constexpr double libm_instructions_per_cycle = 4;

typedef struct {
    int64_t cycle;
    float used[HK_MOST_PORTS + 1];
} Slot;

/* When the last so many instructions left a buffer. */
typedef struct {
    double *cycles;
    int size, next;
} Window;

typedef struct {
    const HkTrial *trial;
    const HkMachine *machine;
    HkState state;
    bool is_unlimited; /* only latencies count */
    Slot *calendar;
    Window reorder, scheduler;
    double ready[HK_REGISTERS];
    double entered, retired, slots;
    double busy[HK_MOST_PORTS + 1], loading, storing;
} Core;

static float *used_at(Core *core, int64_t cycle, int port)
{
    Slot *slot = &core->calendar[cycle % CALENDAR_CYCLES];
    if (slot->cycle != cycle)
        *slot = (Slot){cycle};
    return &slot->used[port];
}

/* Of the ports that are free in a cycle, the one that has had least to do; or -1. */
static int free_port(Core *core, uint64_t ports, int64_t cycle)
{
    int best = -1;
    for (; ports; ports &= ports - 1) {
        int port = __builtin_ctzll(ports);
        if (*used_at(core, cycle, port) < 0.999 && (best < 0 || core->busy[port] < core->busy[best]))
            best = port;
    }
    return best;
}

/* Books the first free time from `ready` on, and returns when that starts. */
static double book(Core *core, uint64_t ports, double cycles, double ready)
{
    if (core->is_unlimited || !ports || cycles <= 0)
        return ready;
    int64_t first = (int64_t)ready;
    int port;
    while ((port = free_port(core, ports, first)) < 0)
        first++;
    core->busy[port] += cycles;
    for (int64_t cycle = first; cycles > 1e-6; cycle++) {
        float *used = used_at(core, cycle, port);
        double taken = MIN(cycles, 1.0 - *used);
        *used += (float)taken, cycles -= taken;
    }
    return MAX(ready, (double)first);
}

/* The port that is held longest is the one to wait for, so it is booked first. */
static double start(Core *core, const HkCost *cost, double times, double ready)
{
    int longest = 0;
    for (int i = 1; i < cost->use_count; i++)
        longest = cost->uses[i].cycles > cost->uses[longest].cycles ? i : longest;
    for (int i = 0; i < cost->use_count; i++) {
        const HkPortUse *use = &cost->uses[(longest + i) % cost->use_count];
        ready = book(core, use->ports, use->cycles * times, ready);
    }
    return ready;
}

static void leave(Window *window, double cycle)
{
    window->cycles[window->next] = cycle;
    window->next = (window->next + 1) % window->size;
}

/* An instruction can take the place of any that has started, so this window is kept as a heap. */
static void leave_scheduler(Window *window, double cycle)
{
    int place = 0;
    for (int child; (child = 2 * place + 1) < window->size; place = child) {
        child += child + 1 < window->size && window->cycles[child + 1] < window->cycles[child];
        if (window->cycles[child] >= cycle)
            break;
        window->cycles[place] = window->cycles[child];
    }
    window->cycles[place] = cycle;
}

static bool has_vector_register(const HkInstruction *instruction)
{
    for (int i = 0; i < HK_MOST_OPERANDS; i++)
        if (hk_is_vector_register(instruction->reads[i]) || hk_is_vector_register(instruction->writes[i]))
            return true;
    return false;
}

/* A load or a store is priced by the bytes that it moves, whatever the width of the work. */
static HkCost moving_cost(const Core *core, HkWork work, int bytes)
{
    return hk_price_as(core->machine, &(HkInstruction){.bits = bytes > 8 ? 8 * bytes : 0}, work);
}

/* How many times its usual cost an access takes on average, given what one across two lines takes. */
static double split_factor(const HkCost *cost, int bytes, double share, double split_cycles)
{
    double usual = hk_cost_cycles(cost);
    return bytes > 8 && usual > 0 ? 1 + share * MAX(split_cycles / usual - 1, split_cycles ? 0 : 1) : 1;
}

/* A load takes its value from a store that is still under way, if one store holds it all. */
static double load(Core *core, const HkInstruction *instruction, double ready)
{
    const HkTimings *timings = &core->machine->timings;
    int bytes = instruction->load_bytes;
    HkCost cost = moving_cost(core, HK_WORK_LOAD, bytes);
    bool is_integer = !has_vector_register(instruction);
    double times = is_integer && timings->integer_load
                       ? 0
                       : split_factor(&cost, bytes, core->trial->split_loads, timings->split_load);
    core->loading += times * hk_cost_cycles(&cost);
    double done =
        start(core, &cost, times, book(core, UINT64_C(1) << ANY_LOAD, timings->integer_load, ready)) +
        (is_integer ? MIN(cost.latency_cycles, INTEGER_LOAD_LATENCY) : cost.latency_cycles);
    uint64_t address = hk_state_sum(&core->state, instruction->address);
    const HkStore *last = hk_state_last_store(&core->state, address, bytes);
    if (!last)
        return done;
    bool is_whole =
        address >= last->address && address + (uint64_t)bytes <= last->address + (uint64_t)last->bytes;
    return MAX(done, last->cycle + (is_integer ? 1 : timings->store_to_load * (is_whole ? 1 : 2)));
}

static double store(Core *core, HkStore *stored, double ready)
{
    HkCost cost = moving_cost(core, HK_WORK_STORE, stored->bytes);
    double times =
        split_factor(&cost, stored->bytes, core->trial->split_stores, core->machine->timings.split_store);
    stored->cycle = ready;
    core->storing += times * hk_cost_cycles(&cost);
    return start(core, &cost, times, ready);
}

/* The cycles for which it keeps others from entering. Libm and gathers stand for many instructions, and
 * the first was timed with a loop around it. */
static double entry_cycles(const Core *core, const HkInstruction *instruction, const HkCost *cost)
{
    const HkMachine *machine = core->machine;
    double slot = 1.0 / (machine->issue_width ? machine->issue_width : 4);
    if (instruction->lanes_apart)
        return instruction->lanes_apart * machine->timings.gathered_element;
    if (instruction->control == HK_CALLS)
        return hk_work_is_libm(instruction->work) ? MAX(hk_cost_cycles(cost) - 1, 1) : 3;
    return instruction->control == HK_MAY_JUMP ? 0 : slot;
}

static double enter(Core *core, double cycles, bool waits_in_scheduler)
{
    if (core->is_unlimited)
        return 0;
    core->entered = MAX(core->entered, core->reorder.cycles[core->reorder.next]);
    if (waits_in_scheduler)
        core->entered = MAX(core->entered, core->scheduler.cycles[0]);
    core->slots += cycles;
    core->entered += cycles;
    return core->entered - cycles;
}

static void retire(Core *core, double entry_cycles, double started, double done, bool waits_in_scheduler)
{
    int count = entry_cycles > 1 ? (int)(entry_cycles * libm_instructions_per_cycle) : entry_cycles > 0;
    core->retired = MAX(core->retired, done);
    for (int i = 0; i < count; i++) {
        leave(&core->reorder, core->retired);
        if (!waits_in_scheduler || i % 2 || core->is_unlimited)
            continue;
        core->entered = MAX(core->entered, core->scheduler.cycles[0]);
        leave_scheduler(&core->scheduler, started + (done - started) * i / count);
    }
}

static void run_instruction(Core *core, const HkInstruction *instruction)
{
    const HkMachine *machine = core->machine;
    HkCost cost = hk_price_of(core->trial->listing, machine, instruction);
    bool waits = has_vector_register(instruction) && (!instruction->only_moves || instruction->store_bytes);
    double entry = entry_cycles(core, instruction, &cost), ready = enter(core, entry, waits);
    double addressed =
        MAX(ready, MAX(core->ready[instruction->address.base], core->ready[instruction->address.index]));
    if (instruction->load_bytes)
        core->ready[HK_LOADED] = instruction->lanes_apart ? addressed + machine->timings.gather_latency
                                                          : load(core, instruction, addressed);
    for (const int *read = instruction->reads; *read; read++)
        ready = MAX(ready, *read == HK_LOADED && !instruction->load_bytes ? 0 : core->ready[*read]);
    double started = start(core, &cost,
                           instruction->control != HK_CALLS || !hk_work_is_libm(instruction->work), ready),
           done = started + cost.latency_cycles;
    for (const int *write = instruction->writes; *write; write++)
        core->ready[*write] = done;
    HkStore *stored = hk_state_step(&core->state, instruction);
    if (stored && !instruction->lanes_apart) {
        started = store(core, stored, MAX(done, addressed));
        done = started + 1;
    }
    retire(core, entry, started, done, waits);
}

/* The front end follows one jump back in a cycle. */
static void run_leg(Core *core, const HkLeg *leg)
{
    for (int i = 0; i < leg->repeats; i++) {
        double before = core->entered, slots = core->slots;
        HK_EACH (const HkInstruction, instruction, *leg->route)
            run_instruction(core, instruction);
        core->entered = MAX(core->entered, before + 1);
        core->slots = MAX(core->slots, slots + 1);
    }
    if (leg->ends_unforeseen && leg->repeats > 0)
        core->entered = MAX(core->entered, core->ready[HK_FLAGS]) + MISPREDICTION_CYCLES;
}

static Window new_window(HkArena *arena, int size)
{
    return (Window){HK_NEW_ARRAY(arena, double, MAX(size, 1)), MAX(size, 1)};
}

/* Runs as many rounds to settle as it then times. */
static HkTiming run_trial(const HkTrial *trial, const HkLeg *legs, int count, int rounds, bool is_unlimited)
{
    const HkMachine *machine = trial->machine;
    Core core = {trial, machine, .is_unlimited = is_unlimited};
    hk_state_init(&core.state);
    hk_state_run(&core.state, trial->entry);
    core.calendar = is_unlimited ? nullptr : HK_NEW_ARRAY(core.state.arena, Slot, CALENDAR_CYCLES);
    core.reorder = new_window(core.state.arena, machine->reorder_window);
    core.scheduler = new_window(core.state.arena, machine->scheduler_window);
    double settled = 0;
    for (int i = 0; i < 2 * rounds; i++) {
        settled = i == rounds ? core.retired : settled;
        for (int leg = 0; leg < count; leg++)
            run_leg(&core, &legs[leg]);
    }
    HkTiming timing = {(core.retired - settled) / rounds, .issue = core.slots / (2 * rounds),
                       .loads = core.loading / (2 * rounds)};
    for (int port = 0; port < machine->port_count; port++)
        timing.busiest = core.busy[port] > core.busy[timing.busiest] ? port : timing.busiest;
    double moving = hk_contended(MAX(core.loading, core.busy[ANY_LOAD]), core.storing) / (2 * rounds);
    timing.ports = core.busy[timing.busiest] / (2 * rounds);
    timing.feeding = hk_contended(moving, timing.issue);
    hk_state_clear(&core.state);
    return timing;
}

HkTiming hk_pipeline_time(const HkTrial *trial, const HkLeg *legs, int count)
{
    int instructions = 1;
    for (int i = 0; i < count; i++)
        instructions += legs[i].repeats * legs[i].route->count;
    int rounds = MAX(WINDOWS_TO_SETTLE * CLAMP(trial->machine->reorder_window, 100, 1000) / instructions,
                     LEAST_ROUNDS);
    HkTiming timing = run_trial(trial, legs, count, rounds, false);
    timing.recurrence = run_trial(trial, legs, count, rounds, true).cycles;
    timing.cycles = MAX(MAX(timing.cycles, timing.ports), MAX(timing.feeding, timing.recurrence));
    return timing;
}

double hk_contended(double cycles, double other_cycles)
{
    return cbrt(pow(cycles, 3) + pow(other_cycles, 3));
}
