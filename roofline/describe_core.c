/* The in-core figures, the bottleneck with its source lines, and the graph. */
#include "roofline/describe.h"

enum { MOST_LINES_NAMED = 8, MOST_BRANCH_LINES = 400 };

static json_t *describe_cycles(const HkBuild *build, const HkList *dags, HkPressure *pressure)
{
    double critical = 0, recurrence = 0;
    *pressure = hk_core_pressure(build, dags);
    HK_EACH (const HkDag, dag, *dags) {
        critical += dag->share * hk_core_critical_path(build, dag, nullptr);
        recurrence += dag->share * hk_core_recurrence(build, dag, nullptr, nullptr).cycles;
    }
    return json_pack("{so so so so}", "serial", hk_describe_figure(pressure->serial), "ports",
                     hk_describe_figure(pressure->ports), "critical_path", hk_describe_figure(critical),
                     "recurrence", hk_describe_figure(recurrence));
}

static int by_branch_line(const void *a, const void *b)
{
    return ((const HkBlock *)a)->at.line - ((const HkBlock *)b)->at.line;
}

void hk_describe_core(json_t *entry, HkScope *scope, const HkKernel *kernel)
{
    const HkMachine *machine = scope->run->machine;
    HkBuild build = hk_run_build(scope->run);
    HkPressure pressure;
    hk_json_set(entry, "cycles", describe_cycles(&build, &kernel->dags, &pressure));
    hk_json_set(entry, "fmas", hk_describe_figure(pressure.fmas));
    json_t *ports = hk_json_set(entry, "port_pressure", json_object());
    for (int port = 0; port < machine->port_count; port++)
        hk_json_set(ports, machine->ports[port], hk_describe_figure(pressure.by_port[port]));
    if (!kernel->lightest)
        return;
    HkList lightest = {(void *[]){(void *)kernel->lightest}, 1, 1};
    HkCounts counts = hk_dags_count(&lightest);
    hk_json_set(entry, "lightest_path",
                json_pack("{so so so so}", "flops", hk_json_number(counts.flops), "loads",
                          hk_json_number(counts.loads), "stores", hk_json_number(counts.stores), "cycles",
                          describe_cycles(&build, &lightest, &pressure)));
    json_t *lines = hk_json_set(entry, "branch_lines", json_array());
    HkList branches = {};
    HK_EACH (const HkBlock, branch, kernel->branch_lines)
        hk_list_add(scope->arena, &branches, branch);
    hk_list_sort(&branches, by_branch_line);
    int last = 0;
    HK_EACH (const HkBlock, branch, branches)
        if (branch->at.line != last && json_array_size(lines) < MOST_BRANCH_LINES)
            hk_json_add(lines, json_integer(last = branch->at.line));
}

/* Cycles, or bytes, that one source line adds to the bottleneck. */
typedef struct {
    int line;
    double weight;
} Blame;

static int by_line(const void *a, const void *b)
{
    return ((const Blame *)a)->line - ((const Blame *)b)->line;
}

static int by_weight(const void *a, const void *b)
{
    double x = ((const Blame *)a)->weight, y = ((const Blame *)b)->weight;
    return x == y ? by_line(a, b) : x < y ? 1 : -1;
}

/* The lines that weigh most, in source order. `weights` is by node. */
static json_t *heaviest_lines(const HkKernel *kernel, const HkDag *dag, const double *weights)
{
    g_autofree Blame *blames = g_new(Blame, (size_t)dag->nodes.count + 1);
    size_t count = 0, kept = 0;
    HK_EACH (const HkNode, node, dag->nodes)
        if (weights[node_index] > 0)
            blames[count++] = (Blame){hk_describe_line(kernel, node), weights[node_index]};
    qsort(blames, count, sizeof *blames, by_line);
    for (size_t i = 0; i < count; i++)
        if (kept > 0 && blames[kept - 1].line == blames[i].line)
            blames[kept - 1].weight += blames[i].weight;
        else
            blames[kept++] = blames[i];
    qsort(blames, kept, sizeof *blames, by_weight);
    while (kept > MOST_LINES_NAMED || (kept > 1 && blames[kept - 1].weight < 0.3 * blames[0].weight))
        kept--;
    qsort(blames, kept, sizeof *blames, by_line);
    json_t *lines = json_array();
    for (size_t i = 0; i < kept; i++)
        hk_json_add(lines, json_integer(blames[i].line));
    return lines;
}

typedef struct {
    const char *bound, *reason;
} Bound;

static Bound port_bound(HkScope *scope, const HkCoreCeiling *core, double *weights)
{
    const HkMachine *machine = scope->run->machine;
    g_autofree HkWork *works = hk_core_select(&core->build, core->dag);
    double by_work[HK_WORK_NONE + 1] = {};
    HkWork most = HK_WORK_NONE;
    HK_EACH (const HkNode, node, core->dag->nodes) {
        HkWork work = works[node_index];
        weights[node_index] = hk_core_cycles_on(&core->build, node, work, core->pressure.busiest);
        by_work[work] += weights[node_index];
        most = by_work[work] > by_work[most] ? work : most;
    }
    HkList names = {};
    for (int port = 0; port < machine->port_count; port++)
        if (core->pressure.busiest >> port & 1)
            hk_list_add(scope->arena, &names, machine->ports[port]);
    if (most == HK_WORK_NONE)
        return (Bound){"none", "nothing: it does no work that has a cost"};
    if (most == HK_WORK_DIV || most == HK_WORK_SQRT || most == HK_WORK_INTEGER_DIV)
        return (Bound){"divider",
                       most == HK_WORK_SQRT ? "square roots in the divider" : "divisions in the divider"};
    if (most == HK_WORK_LOAD || most == HK_WORK_STORE)
        return (Bound){machine->levels[0].name, hk_arena_printf(scope->arena, "%ss in %s", hk_work_name(most),
                                                                machine->levels[0].name)};
    if (hk_work_is_libm(most))
        return (Bound){"libm", "calls into libm"};
    return (Bound){"ports",
                   hk_arena_printf(scope->arena, "%s operations on port%s %s", hk_work_name(most),
                                   names.count > 1 ? "s" : "", hk_list_join(scope->arena, &names, "and", 4))};
}

void hk_describe_bound(json_t *entry, HkScope *scope, const HkKernel *kernel, const HkCeiling *ceiling)
{
    const HkCoreCeiling *core = &ceiling->widths[ceiling->best_width];
    bool is_chain = !ceiling->level && core->recurrence > 0 && core->recurrence >= core->cycles;
    const HkDag *dag = is_chain || ceiling->level ? kernel->dags.items[0] : core->dag;
    double *weights = HK_NEW_ARRAY(scope->arena, double, dag->nodes.count);
    bool *is_on_chain = HK_NEW_ARRAY(scope->arena, bool, dag->nodes.count);
    Bound bound;
    if (ceiling->level) {
        const char *name = scope->run->machine->levels[ceiling->level].name;
        bound = (Bound){name, hk_arena_printf(scope->arena, "%s bandwidth", name)};
        HK_EACH (const HkNode, node, dag->nodes)
            weights[node_index] = node->work == HK_WORK_STORE || node->work == HK_WORK_LOAD;
    } else if (is_chain) {
        const HkCarry *carry =
            hk_core_recurrence(&ceiling->widths[0].build, dag, &ceiling->lifted, is_on_chain).carry;
        bound =
            (Bound){"recurrence", hk_arena_printf(scope->arena, "the latency of the recurrence through %s",
                                                  carry ? carry->through->name : "a branch")};
        HK_EACH (const HkNode, node, dag->nodes)
            weights[node_index] = is_on_chain[node_index] && node->work != HK_WORK_NONE;
    } else {
        bound = port_bound(scope, core, weights);
        if (core->cycles > core->pressure.ports * 1.001)
            bound = (Bound){"peak", "the machine's peak rate"};
    }
    hk_json_set_text(entry, "bound", bound.bound);
    hk_json_set_text(entry, "reason", bound.reason);
    hk_json_set(entry, "lines", heaviest_lines(kernel, dag, weights));
}

static const char *node_kind(const HkNode *node, HkWork work)
{
    if (node->work == HK_WORK_NONE)
        return node->is_invariant ? "invariant" : "register";
    return work == HK_WORK_NONE ? "fused" : hk_work_name(work);
}

void hk_describe_graph(json_t *entry, HkScope *scope, const HkKernel *kernel)
{
    const HkDag *dag = kernel->dags.items[0];
    HK_EACH (const HkDag, other, kernel->dags)
        dag = other->nodes.count > dag->nodes.count ? other : dag;
    HkBuild build = hk_run_build(scope->run);
    g_autofree HkWork *works = hk_core_select(&build, dag);
    g_autofree bool *is_critical = g_new0(bool, (size_t)dag->nodes.count + 1);
    hk_core_critical_path(&build, dag, is_critical);
    json_t *nodes = json_array(), *carries = json_array();
    HK_EACH (const HkNode, node, dag->nodes) {
        json_t *inputs = json_array();
        HK_EACH (const HkNode, input, node->inputs)
            hk_json_add(inputs, json_integer(input->index));
        hk_json_add(nodes,
                    json_pack("{so ss si so sb}", "label",
                              hk_json_text(hk_node_label(&scope->sizes->flow->values, node)), "kind",
                              node_kind(node, works[node_index]), "line", hk_describe_line(kernel, node),
                              "inputs", inputs, "critical", is_critical[node_index]));
    }
    HK_EACH (const HkCarry, carry, dag->carries)
        hk_json_add(carries, json_pack("{si si sI}", "from", carry->from->index, "to", carry->to->index,
                                       "distance", (json_int_t)carry->distance));
    hk_json_set(entry, "dag", json_pack("{so so}", "nodes", nodes, "carries", carries));
    hk_describe_source(entry, scope, kernel);
}
