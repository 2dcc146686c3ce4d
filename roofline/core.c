/* Picks an instruction for each node, and spreads the instructions over the ports as evenly as they allow. */
#include "roofline/core.h"

#include <math.h>

/* Values that are further apart than this do not stay in registers. */
enum { LONGEST_REUSE_GAP = 8, MOST_PORT_SETS = 256 };

static bool is_power_of_two(const HkValue *value)
{
    return value->kind == HK_VALUE_REAL && fabs(frexp(value->real, &(int){})) == 0.5;
}

static HkWork cheaper_work(const HkBuild *build, const HkNode *node, GHashTable *angles)
{
    if (!build->is_optimised || node->inputs.count == 0)
        return node->work;
    const HkNode *last = node->inputs.items[node->inputs.count - 1];
    if (node->work == HK_WORK_DIV &&
        (is_power_of_two(last->value) || (build->is_fast_math && last->is_invariant)))
        return HK_WORK_MUL;
    bool shares_divisor = node->work == HK_WORK_DIV && build->is_fast_math && build->is_best_case;
    bool is_sine_or_cosine = hk_value_is_op(node->value, HK_OP_SIN) || hk_value_is_op(node->value, HK_OP_COS);
    if (!node->store && (shares_divisor || is_sine_or_cosine) &&
        !g_hash_table_add(angles, (char *)last + shares_divisor))
        return shares_divisor ? HK_WORK_MUL : HK_WORK_NONE;
    bool has_plain_exponent =
        last->value->kind == HK_VALUE_REAL && 4 * last->value->real == floor(4 * last->value->real);
    if (node->work == HK_WORK_POW && has_plain_exponent &&
        (build->is_fast_math || (build->is_best_case && last->value->real == 0.5)))
        return last->value->real == floor(last->value->real) ? HK_WORK_MUL : HK_WORK_SQRT;
    if (node->work == HK_WORK_POW && has_plain_exponent && last->value->real == -1)
        return HK_WORK_DIV;
    return node->work == HK_WORK_INTEGER_DIV && build->is_best_case && last->is_invariant ? HK_WORK_INTEGER
                                                                                          : node->work;
}

/* An add takes in a product that nothing else uses, and a negation between the two. */
static void fuse(const HkDag *dag, HkWork *works, bool fuses_shared)
{
    g_autofree int *taken = g_new0(int, (size_t)dag->nodes.count + 1);
    HK_EACH (const HkNode, node, dag->nodes)
        HK_EACH (const HkNode, input, node->inputs) {
            bool is_negated = works[input->index] == HK_WORK_NEG && input->uses == 1;
            const HkNode *product = is_negated ? input->inputs.items[0] : input;
            if (works[node_index] != HK_WORK_ADD || works[product->index] != HK_WORK_MUL ||
                (product->uses > 1 && !fuses_shared))
                continue;
            works[node_index] = HK_WORK_FMA;
            if (++taken[product->index] == product->uses)
                works[product->index] = HK_WORK_NONE;
            if (is_negated)
                works[input->index] = HK_WORK_NONE;
        }
}

HkWork *hk_core_select(const HkBuild *build, const HkDag *dag)
{
    HkWork *works = g_new0(HkWork, (size_t)dag->nodes.count + 1);
    g_autoptr(GHashTable) angles = g_hash_table_new(nullptr, nullptr);
    HK_EACH (const HkNode, node, dag->nodes)
        works[node_index] = cheaper_work(build, node, angles);
    const HkCost *fma = &build->machine->costs[HK_WORK_FMA][0][0],
                 *add = &build->machine->costs[HK_WORK_ADD][0][0];
    if (build->fuses && fma->exists)
        fuse(dag, works, build->is_best_case && fma->uses[0].ports == add->uses[0].ports);
    return works;
}

static bool stays_scalar(const HkBuild *build, const HkNode *node, HkWork work)
{
    if (work == HK_WORK_LOAD || work == HK_WORK_STORE)
        return !build->has_unit_strides && (node->stride >= HK_STRIDE_LONG || node->stride == HK_STRIDE_NONE);
    return work == HK_WORK_INTEGER_DIV ||
           (hk_work_is_libm(work) && !build->is_fast_math && !build->is_fortran);
}

const HkCost *hk_core_cost(const HkBuild *build, const HkNode *node, HkWork work)
{
    static const HkCost free = {.exists = true};
    return work == HK_WORK_NONE ? &free
                                : &build->machine->costs[work][node->size_bytes <= 4]
                                                        [stays_scalar(build, node, work) ? 0 : build->width];
}

double hk_core_least_share(const HkBuild *build, HkWork work)
{
    return build->is_best_case && hk_work_is_libm(work) && !build->machine->gpu.multiprocessors ? 0.5 : 1;
}

double hk_core_instructions(const HkBuild *build, const HkNode *node, HkWork work)
{
    bool is_reused = node->reuse_gap > 0 && node->reuse_gap <= LONGEST_REUSE_GAP;
    double share = !is_reused            ? 1
                   : build->is_best_case ? 0
                                         : (double)MIN(node->reuse_gap, build->unroll) / build->unroll;
    share *= hk_core_least_share(build, work);
    int bits = stays_scalar(build, node, work) ? 0 : build->machine->width_bits[build->width];
    if (work == HK_WORK_NONE || (bits == 0 && node->is_duplicate))
        return 0;
    return bits ? share * MIN(8.0 * node->size_bytes / bits, 1) : share;
}

static double longest_use(const HkCost *cost)
{
    double longest = 0;
    for (const HkPortUse *use = cost->uses; use < cost->uses + cost->use_count; use++)
        longest = MAX(longest, use->cycles);
    return longest;
}

double hk_core_serial_cycles(const HkBuild *build, const HkNode *node, HkWork work)
{
    return longest_use(hk_core_cost(build, node, work)) * hk_core_instructions(build, node, work);
}

double hk_core_cycles_on(const HkBuild *build, const HkNode *node, HkWork work, uint32_t ports)
{
    const HkCost *cost = hk_core_cost(build, node, work);
    double cycles = 0;
    for (const HkPortUse *use = cost->uses; use < cost->uses + cost->use_count; use++)
        cycles += use->ports & ~ports ? 0 : use->cycles * hk_core_instructions(build, node, work);
    return cycles;
}

typedef struct {
    HkPortUse uses[MOST_PORT_SETS];
    int count;
} Demand;

static void add_demand(Demand *demand, uint32_t ports, double cycles)
{
    int i = 0;
    while (i < demand->count && demand->uses[i].ports != ports)
        i++;
    if (i == demand->count && i < MOST_PORT_SETS)
        demand->uses[demand->count++] = (HkPortUse){ports, 0};
    if (i < MOST_PORT_SETS)
        demand->uses[i].cycles += cycles;
}

/* The set of open ports with the most work for each port, counting the work that can go nowhere else. No
 * assignment does better than that, and one does as well. Only unions of overlapping sets need trying. */
static HkPortUse densest(const Demand *demand, uint32_t open)
{
    Demand sets;
    sets.count = 0;
    for (int i = 0; i < demand->count; i++)
        if (demand->uses[i].ports & open)
            add_demand(&sets, demand->uses[i].ports & open, 0);
    HkPortUse best = {0, 0};
    for (int s = 0; s < sets.count; s++) {
        uint32_t set = sets.uses[s].ports;
        double cycles = 0;
        for (int i = 0; i < demand->count; i++) {
            uint32_t ports = demand->uses[i].ports & open;
            if (ports & ~set && ports & set)
                add_demand(&sets, set | ports, 0);
            cycles += ports && !(ports & ~set) ? demand->uses[i].cycles : 0;
        }
        if (cycles / __builtin_popcount(set) > best.cycles)
            best = (HkPortUse){set, cycles / __builtin_popcount(set)};
    }
    return best;
}

static void assign_ports(const Demand *demand, HkPressure *pressure)
{
    uint32_t open = UINT32_MAX;
    for (HkPortUse tier = densest(demand, open); tier.ports; tier = densest(demand, open &= ~tier.ports)) {
        if (open == UINT32_MAX)
            pressure->ports = tier.cycles, pressure->busiest = tier.ports;
        for (int port = 0; port < HK_MOST_PORTS; port++)
            if (tier.ports >> port & 1)
                pressure->by_port[port] = tier.cycles;
    }
}

HkPressure hk_core_pressure(const HkBuild *build, const HkList *dags)
{
    HkPressure pressure = {};
    Demand all, loads;
    all.count = loads.count = 0;
    HK_EACH (const HkDag, dag, *dags) {
        g_autofree HkWork *works = hk_core_select(build, dag);
        HK_EACH (const HkNode, node, dag->nodes) {
            HkWork work = works[node_index];
            const HkCost *cost = hk_core_cost(build, node, work);
            double count = dag->share * hk_core_instructions(build, node, work);
            for (const HkPortUse *use = cost->uses; use < cost->uses + cost->use_count; use++) {
                add_demand(&all, use->ports, count * use->cycles);
                if (work == HK_WORK_LOAD)
                    add_demand(&loads, use->ports, count * use->cycles);
            }
            pressure.serial += count * longest_use(cost);
            pressure.instructions += count;
            pressure.fmas += work == HK_WORK_FMA ? dag->share : 0;
            if (count > 0 && (int)work <= HK_WORK_FMA)
                pressure.flops +=
                    dag->share * (work == HK_WORK_FMA ? 2 : 1) * (node->size_bytes <= 4 ? 0.5 : 1);
        }
    }
    assign_ports(&all, &pressure);
    pressure.transfers = densest(&loads, UINT32_MAX).cycles;
    return pressure;
}
