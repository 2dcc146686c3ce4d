/* Graphs, through cgraph: the data flow of each kernel, with its critical path in red, or the dependences of
 * a schedule. */
#include "reports/report.h"
#include "support/error.h"

#include <gvc.h>
#include <string.h>

/* Laying out more takes minutes, and nobody could read the picture. */
enum { MOST_NODES_DRAWN = 1500 };

static const char red[] = "#d62728";

static const struct {
    const char *kind, *shape, *fill;
} styles[] = {
    {"load", "box", "#d6e8f7"},          {"store", "box", "#c9e9cf"},   {"register", "box", "#eeeeee"},
    {"invariant", "plaintext", "white"}, {"div", "ellipse", "#fbd9b0"}, {"sqrt", "ellipse", "#fbd9b0"},
    {"fused", "ellipse", "#f4eefa"},     {"fma", "ellipse", "#e2d4f0"}, {nullptr, "ellipse", "white"}};

static void set(void *object, const char *name, const char *value)
{
    agsafeset(object, (char *)name, (char *)value, "");
}

/* Graphviz reads backslashes and entities in a label. */
static const char *literal(const char *text)
{
    g_autoptr(GString) own = g_string_new(hk_words_plain(text));
    g_string_replace(own, "\\", "\\\\", 0);
    g_string_replace(own, "&", "&amp;", 0);
    return hk_words("%s", own->str);
}

static Agnode_t *node_at(Agraph_t *cluster, size_t kernel, double index)
{
    return agnode(cluster, (char *)hk_words("k%zu_%.0f", kernel, index), 1);
}

static void mark_critical(void *object)
{
    set(object, "color", red);
    set(object, "penwidth", "2.5");
}

static void add_node(Agraph_t *cluster, size_t kernel, const json_t *nodes, size_t index)
{
    const json_t *node = json_array_get(nodes, index);
    const char *kind = hk_json_text_at(node, "kind"), *label = literal(hk_json_text_at(node, "label"));
    size_t style = 0;
    while (styles[style].kind && strcmp(styles[style].kind, kind) != 0)
        style++;
    Agnode_t *own = node_at(cluster, kernel, (double)index);
    bool has_line = strcmp(kind, "invariant") != 0 && strcmp(kind, "register") != 0,
         is_critical = json_is_true(hk_json_at(node, "critical"));
    set(own, "label",
        has_line ? hk_words("%s%s\\nline %.0f", label, strcmp(kind, "fma") == 0 ? " (FMA)" : "",
                            hk_json_number_at(node, "line"))
                 : label);
    set(own, "shape", styles[style].shape);
    set(own, "fillcolor", styles[style].fill);
    if (is_critical)
        mark_critical(own);
    HK_JSON_EACH (input, hk_json_at(node, "inputs")) {
        Agedge_t *edge = agedge(cluster, node_at(cluster, kernel, json_number_value(input)), own, nullptr, 1);
        if (is_critical &&
            json_is_true(hk_json_at(json_array_get(nodes, (size_t)json_integer_value(input)), "critical")))
            mark_critical(edge);
    }
}

static void add_kernel(Agraph_t *graph, const json_t *kernel, size_t index)
{
    Agraph_t *cluster = agsubg(graph, (char *)hk_words("cluster_%zu", index), 1);
    const char *result = hk_json_text_at(kernel, "result");
    set(cluster, "label",
        hk_words("%s%s%s\\ncritical path, in red: %s cycles", literal(result), *result ? ": " : "",
                 literal(hk_kernel_title(kernel)),
                 hk_words_figure(hk_json_number_at(kernel, "cycles.critical_path"))));
    const json_t *nodes = hk_json_at(kernel, "dag.nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        add_node(cluster, index, nodes, i);
    HK_JSON_EACH (carry, hk_json_at(kernel, "dag.carries")) {
        Agedge_t *edge = agedge(cluster, node_at(cluster, index, hk_json_number_at(carry, "from")),
                                node_at(cluster, index, hk_json_number_at(carry, "to")), nullptr, 1);
        set(edge, "style", "dashed");
        set(edge, "constraint", "false");
        set(edge, "xlabel", hk_words("%.0f later", hk_json_number_at(carry, "distance")));
    }
}

/* One cluster a loop, and one edge for each pair of kernels: red if they meet at different points, and dashed
 * if no value flows along it. */
static void add_schedule(Agraph_t *graph, const json_t *schedule)
{
    HK_JSON_EACH (loop, hk_json_at(schedule, "loops")) {
        Agraph_t *cluster = agsubg(graph, (char *)hk_words("cluster_%zu", loop_index), 1);
        HK_JSON_EACH (kernel, hk_json_at(loop, "kernels"))
            set(agnode(cluster, (char *)hk_json_text_at(kernel, "name"), 1), "fillcolor", styles[0].fill);
    }
    HK_JSON_EACH (dependence, hk_json_at(schedule, "dependences")) {
        Agnode_t *from = agnode(graph, (char *)hk_json_text_at(dependence, "from"), 1),
                 *to = agnode(graph, (char *)hk_json_text_at(dependence, "to"), 1);
        Agedge_t *known = agedge(graph, from, to, nullptr, 0),
                 *edge = known ? known : agedge(graph, from, to, nullptr, 1);
        const json_t *offset = hk_json_at(dependence, "offset");
        bool flows = strcmp(hk_json_text_at(dependence, "kind"), "flow") == 0;
        set(edge, "label",
            hk_words("%s%s\\n", known ? agget(edge, "label") : "",
                     literal(hk_json_text_at(dependence, "field"))));
        if (flows || !known)
            set(edge, "style", flows ? "solid" : "dashed");
        if (json_integer_value(json_array_get(offset, 0)) || json_integer_value(json_array_get(offset, 1)))
            set(edge, "color", red);
    }
}

static Agraph_t *new_graph(const json_t *result)
{
    static const struct {
        int kind;
        const char *name, *value;
    } defaults[] = {
        {AGRAPH, "fontname", "sans-serif"}, {AGRAPH, "ranksep", "0.3"},  {AGRAPH, "color", "#999999"},
        {AGNODE, "fontname", "sans-serif"}, {AGNODE, "fontsize", "11"},  {AGNODE, "style", "filled"},
        {AGNODE, "margin", "0.06,0.03"},    {AGNODE, "height", "0.3"},   {AGEDGE, "fontname", "sans-serif"},
        {AGEDGE, "fontsize", "9"},          {AGEDGE, "color", "#555555"}};
    Agraph_t *graph = agopen("dag", Agdirected, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        agattr(graph, defaults[i].kind, (char *)defaults[i].name, (char *)defaults[i].value);
    add_schedule(graph, result);
    g_autoptr(GHashTable) drawn = g_hash_table_new(g_str_hash, g_str_equal);
    HK_JSON_EACH (kernel, hk_json_at(result, "kernels"))
        if (g_hash_table_add(drawn, (char *)hk_words("%s\n%s\n%.0f", hk_json_text_at(kernel, "result"),
                                                     hk_json_text_at(kernel, "id"),
                                                     hk_json_number_at(kernel, "line"))))
            add_kernel(graph, kernel, kernel_index);
    return graph;
}

/* The context is kept, because Graphviz's Pango plug-in goes on reading a font name that it owns. */
static bool draw(Agraph_t *graph, const char *format, FILE *stream)
{
    static GVC_t *context;
    context = context ? context : gvContext();
    bool is_drawn = gvLayout(context, graph, "dot") == 0 && gvRender(context, graph, format, stream) == 0;
    gvFreeLayout(context, graph);
    return is_drawn;
}

GBytes *hk_report_graph(const json_t *result, const char *format, const char *path, GError **error)
{
    Agraph_t *graph = new_graph(result);
    char *data = nullptr;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    bool is_done;
    if (strcmp(format, "dot") == 0)
        is_done = (stream && agwrite(graph, stream) == 0) ||
                  hk_fail(error, path, "there is no memory left to write the graph");
    else if (agnnodes(graph) > MOST_NODES_DRAWN)
        is_done = hk_fail(error, path,
                          "the graph has %d nodes, over the limit of %d for a picture; pick a kernel with "
                          "--function or --line, or write .dot",
                          agnnodes(graph), MOST_NODES_DRAWN);
    else
        is_done = (stream && draw(graph, format, stream)) ||
                  hk_fail(error, path,
                          "Graphviz cannot draw .%s; install the graphviz package, or write .dot", format);
    if (stream)
        (void)fclose(stream);
    agclose(graph);
    g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(data, size, free, data);
    return is_done ? g_steal_pointer(&bytes) : nullptr;
}
