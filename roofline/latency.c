/* Chains of dependent instructions: the longest in one iteration, and the slowest that runs round the loop.
 */
#include "roofline/core.h"

static double latency_of(const HkBuild *build, const HkNode *node, const HkWork *works)
{
    return hk_core_cost(build, node, works[node->index])->latency_cycles *
           hk_core_least_share(build, works[node->index]);
}

double hk_core_critical_path(const HkBuild *build, const HkDag *dag, bool *is_on_it)
{
    g_autofree HkWork *works = hk_core_select(build, dag);
    double *done = g_new0(double, (size_t)dag->nodes.count + 1);
    const HkNode **before = g_new0(const HkNode *, (size_t)dag->nodes.count + 1);
    const HkNode *last = nullptr;
    HK_EACH (const HkNode, node, dag->nodes) {
        HK_EACH (const HkNode, input, node->inputs)
            if (!input->is_invariant && (!before[node_index] || done[input->index] > done[node_index]))
                before[node_index] = input, done[node_index] = done[input->index];
        done[node_index] += latency_of(build, node, works);
        last = !last || done[node_index] >= done[last->index] ? node : last;
    }
    for (const HkNode *node = last; node && is_on_it; node = before[node->index])
        is_on_it[node->index] = true;
    double cycles = last ? done[last->index] : 0;
    g_free(done);
    g_free((void *)before);
    return cycles;
}

/* Longest paths where an edge weighs its latency, less `rate` for each iteration that it spans. A cycle among
 * the chosen edges then shows a recurrence slower than `rate`. */
typedef struct {
    const HkBuild *build;
    const HkDag *dag;
    const HkWork *works;
    HkList carries;
    struct Link {
        double length, latency;
        const HkNode *from;
        const HkCarry *carry;
        int visit;
    } *links;
} Graph;

/* Where sums and products may be reordered, the carried operand goes in last, so a run of them costs one. */
static double edge_latency(const Graph *graph, const HkNode *from, const HkNode *to)
{
    const HkBuild *build = graph->build;
    bool reorders = (build->is_fast_math || build->is_fortran) && build->is_best_case &&
                    from->work == to->work && to->work <= HK_WORK_MUL;
    return reorders ? 0 : latency_of(build, to, graph->works);
}

static bool relax(Graph *graph, const HkNode *to, struct Link link)
{
    if (link.length <= graph->links[to->index].length + 1e-9)
        return false;
    graph->links[to->index] = link;
    return true;
}

static bool relax_all(Graph *graph, double rate)
{
    bool has_changed = false;
    HK_EACH (const HkNode, node, graph->dag->nodes)
        HK_EACH (const HkNode, input, node->inputs) {
            double latency = edge_latency(graph, input, node);
            has_changed |=
                relax(graph, node,
                      (struct Link){graph->links[input->index].length + latency, latency, input, nullptr, 0});
        }
    HK_EACH (const HkCarry, carry, graph->carries)
        has_changed |=
            relax(graph, carry->to,
                  (struct Link){graph->links[carry->from->index].length - rate * (double)carry->distance, 0,
                                carry->from, carry, 0});
    return has_changed;
}

static HkRecurrence measure_cycle(const Graph *graph, const HkNode *start, bool *is_on_it)
{
    HkRecurrence cycle = {};
    double distance = 0;
    const HkNode *node = start;
    do {
        const struct Link *link = &graph->links[node->index];
        cycle.cycles += link->latency;
        distance += link->carry ? (double)link->carry->distance : 0;
        cycle.carry = link->carry ? link->carry : cycle.carry;
        if (is_on_it)
            is_on_it[node->index] = true;
        node = link->from;
    } while (node && node != start);
    cycle.cycles /= MAX(distance, 1);
    return cycle;
}

/* A node on the slowest cycle among the chosen edges, if that is slower than `rate`. */
static const HkNode *slower_cycle(Graph *graph, double rate)
{
    const HkNode *slowest = nullptr;
    for (int i = 0; i < graph->dag->nodes.count; i++)
        graph->links[i].visit = 0;
    HK_EACH (const HkCarry, carry, graph->carries) {
        const HkNode *node = carry->to;
        for (; node && !graph->links[node->index].visit; node = graph->links[node->index].from)
            graph->links[node->index].visit = carry_index + 1;
        double cycles = node && graph->links[node->index].visit == carry_index + 1
                            ? measure_cycle(graph, node, nullptr).cycles
                            : 0;
        if (cycles > rate + 1e-9)
            slowest = node, rate = cycles;
    }
    return slowest;
}

static bool is_lifted(const HkList *lifted, const HkCarry *carry)
{
    for (int i = 0; lifted && i < lifted->count; i++)
        if (((const HkReduction *)lifted->items[i])->array == carry->through)
            return true;
    return false;
}

HkRecurrence hk_core_recurrence(const HkBuild *build, const HkDag *dag, const HkList *lifted, bool *is_on_it)
{
    HkRecurrence slowest = {};
    if (dag->carries.count == 0)
        return slowest;
    g_autoptr(HkArena) arena = hk_arena_new();
    g_autofree HkWork *works = hk_core_select(build, dag);
    Graph graph = {build, dag, works, {0}, HK_NEW_ARRAY(arena, struct Link, dag->nodes.count)};
    HK_EACH (const HkCarry, carry, dag->carries)
        if (!is_lifted(lifted, carry))
            hk_list_add(arena, &graph.carries, carry);
    for (int sweeps = 0; sweeps <= graph.carries.count + 1 && relax_all(&graph, slowest.cycles); sweeps++) {
        const HkNode *start = slower_cycle(&graph, slowest.cycles);
        if (!start)
            continue;
        for (int i = 0; is_on_it && i < dag->nodes.count; i++)
            is_on_it[i] = false;
        slowest = measure_cycle(&graph, start, is_on_it);
        for (int i = 0; i < dag->nodes.count; i++)
            graph.links[i] = (struct Link){};
        sweeps = -1;
    }
    return slowest;
}
