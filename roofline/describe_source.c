/* The lines of a kernel's source, and what each costs. */
#include "roofline/describe.h"

enum { MOST_SOURCE_LINES = 400, LONGEST_LINE_BYTES = 500 };

/* For one scalar iteration. Over a kernel's lines they add up to its own figures. */
typedef struct {
    double serial, ports, flops, loads, stores;
} LineCost;

static json_t *line_text(HkScope *scope, const HkKernel *kernel, int line)
{
    size_t length;
    const char *text = hk_file_line(scope->sizes->unit_arena, kernel->at.file, line, &length);
    size_t byte_order_mark = line == 1 && g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    return hk_json_text(hk_arena_printf(scope->arena, "%.*s",
                                        (int)MIN(length - byte_order_mark, LONGEST_LINE_BYTES),
                                        text + byte_order_mark));
}

static int by_value(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static LineCost *cost_of_line(HkArena *arena, GTree *costs, int line)
{
    LineCost *cost = g_tree_lookup(costs, &line);
    if (!cost)
        g_tree_insert(costs, HK_MAKE(arena, int, line), cost = HK_NEW_ARRAY(arena, LineCost, 1));
    return cost;
}

/* A tree from each line to its LineCost. */
static GTree *find_costs(HkScope *scope, const HkKernel *kernel)
{
    GTree *costs = g_tree_new(by_value);
    HkBuild build = hk_run_build(scope->run);
    uint32_t busiest = hk_core_pressure(&build, &kernel->dags).busiest;
    HK_EACH (const HkDag, dag, kernel->dags) {
        g_autofree HkWork *works = hk_core_select(&build, dag);
        HK_EACH (const HkNode, node, dag->nodes) {
            if (node->work == HK_WORK_NONE)
                continue;
            LineCost *cost = cost_of_line(scope->arena, costs, hk_describe_line(kernel, node));
            cost->serial += dag->share * hk_core_serial_cycles(&build, node, works[node_index]);
            cost->ports += dag->share * hk_core_cycles_on(&build, node, works[node_index], busiest) /
                           MAX(__builtin_popcount(busiest), 1);
            cost->flops += dag->share * ((int)node->work < HK_FLOP_KINDS);
            cost->loads += dag->share * (node->work == HK_WORK_LOAD && !node->is_duplicate);
            cost->stores += dag->share * (node->work == HK_WORK_STORE && !node->is_duplicate);
        }
    }
    return costs;
}

/* A line outside those from `first` to `last`, as of an inlined function, brings its own text. */
static json_t *describe_costs(HkScope *scope, const HkKernel *kernel, int first, int last)
{
    g_autoptr(GTree) costs = find_costs(scope, kernel);
    json_t *all = json_array();
    for (GTreeNode *node = g_tree_node_first(costs); node; node = g_tree_node_next(node)) {
        int line = *(const int *)g_tree_node_key(node);
        const LineCost *cost = g_tree_node_value(node);
        json_t *own = hk_json_add(
            all,
            json_pack("{si so so so so so}", "line", line, "serial", hk_describe_figure(cost->serial),
                      "ports", hk_describe_figure(cost->ports), "flops", hk_describe_figure(cost->flops),
                      "loads", hk_describe_figure(cost->loads), "stores", hk_describe_figure(cost->stores)));
        if (line < first || line > last)
            hk_json_set(own, "text", line_text(scope, kernel, line));
    }
    return all;
}

void hk_describe_source(json_t *entry, HkScope *scope, const HkKernel *kernel)
{
    const HkLoop *top = kernel->loop;
    const HkFunction *function = top->function;
    while (top->parent && top->parent->stmt && top->parent->children.count == 1)
        top = top->parent;
    int first = top->stmt && top->stmt->at.file == kernel->at.file ? top->stmt->at.line : kernel->at.line,
        last = kernel->at.line;
    HK_EACH (const HkNode, node, kernel->all_arms->nodes)
        if (!node->is_invariant && hk_describe_line(kernel, node) <= function->last_line)
            last = MAX(last, hk_describe_line(kernel, node));
    last = MIN(last, first + MOST_SOURCE_LINES);
    json_t *lines = json_array();
    for (int line = first; line <= last; line++)
        hk_json_add(lines, line_text(scope, kernel, line));
    hk_json_set(entry, "source",
                json_pack("{si so so}", "first_line", first, "lines", lines, "costs",
                          describe_costs(scope, kernel, first, last)));
}
