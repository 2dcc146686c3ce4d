#include "analyzer/kernel.h"

#include "analyzer/access/layout.h"
#include "analyzer/totals.h"

#include <string.h>

HkCounts hk_dags_count(const HkList *dags)
{
    HkCounts counts = {};
    HK_EACH (const HkDag, dag, *dags) {
        for (int i = 0; i < HK_FLOP_KINDS; i++)
            counts.written[i] += dag->share * dag->written[i];
        HK_EACH (const HkNode, node, dag->nodes) {
            bool is_flop = (int)node->work < HK_FLOP_KINDS;
            if (node->work != HK_WORK_NONE && !node->is_duplicate)
                counts.ops[node->work] += dag->share;
            counts.flops += is_flop * dag->share;
            counts.single_flops += (is_flop && node->size_bytes <= 4) * dag->share;
            counts.load_bytes += (node->work == HK_WORK_LOAD) * dag->share * node->size_bytes;
            counts.store_bytes += (node->work == HK_WORK_STORE) * dag->share * node->size_bytes;
        }
    }
    counts.loads = counts.ops[HK_WORK_LOAD];
    counts.stores = counts.ops[HK_WORK_STORE];
    return counts;
}

static void list_unset(const HkSizes *sizes, HkKernel *kernel)
{
    HkList unset = {}, needed = hk_nest_sizes(sizes, kernel->loop);
    HK_EACH (const HkValue, size, needed)
        hk_sizes_explain(sizes, size, &unset, &kernel->assumptions);
    HK_EACH (const HkBlock, branch, kernel->branch_lines)
        if (!branch->condition->scope && kernel->loop->stmt && unset.count < 64)
            hk_sizes_explain(sizes, branch->condition, &unset, nullptr);
    HK_EACH (const HkValue, size, unset)
        if (hk_value_name(size))
            hk_list_add(sizes->flow->arena, &kernel->unset, size);
}

static void list_assumptions(HkArena *arena, HkKernel *kernel)
{
    HK_EACH (const HkFunction, callee, kernel->loop->unseen)
        if (!callee->never_returns)
            hk_list_add_text(arena, &kernel->assumptions,
                             hk_arena_printf(arena,
                                             "the work in %s() is not counted: its body is not in reach",
                                             callee->name));
    if (kernel->loop->function->is_gpu_kernel)
        hk_list_add(arena, &kernel->assumptions, "barriers and atomic operations make no thread wait");
    if (kernel->loop->guesses.count > 0)
        hk_list_add(
            arena, &kernel->assumptions,
            hk_arena_printf(arena,
                            "guessed from their use, as their declarations are not in reach (add -I DIR): %s",
                            hk_list_join(arena, &kernel->loop->guesses, "and", 8)));
    HK_EACH (const HkNode, node, kernel->all_arms->nodes)
        if (node->size_bytes > 8 && node->work < HK_WORK_INTEGER)
            hk_list_add_text(arena, &kernel->assumptions,
                             "extended precision is priced as double, which is too cheap");
}

static HkKernel *new_kernel(const HkSizes *sizes, const HkLoop *loop, int ordinal)
{
    HkArena *arena = sizes->flow->arena;
    HkKernel *kernel = HK_MAKE(arena, HkKernel, .loop = loop,
                               .at = loop->stmt ? loop->stmt->at : loop->function->at, .ordinal = ordinal);
    g_autoptr(GPtrArray) paths = hk_paths_costliest(sizes, loop);
    for (guint i = 0; i < paths->len; i++)
        hk_list_add(arena, &kernel->dags, hk_dag_new(paths->pdata[i], false));
    const HkPath *costliest = paths->pdata[0];
    kernel->all_arms = kernel->dags.items[0];
    kernel->branch_lines = costliest->free_choices;
    if (costliest->free_choices.count > 0 || sizes->options->taken.count > 0) {
        g_autoptr(HkPath) lightest = hk_path_lightest(sizes, loop);
        kernel->lightest = lightest->free_choices.count > 0 ? hk_dag_new(lightest, false) : nullptr;
        kernel->all_arms = hk_dag_new(costliest, true);
        ((HkDag *)kernel->all_arms)->share = 1;
    }
    kernel->counts = hk_dags_count(&kernel->dags);
    kernel->iterations = hk_loop_iterations(sizes, loop, &kernel->why_uncounted, &kernel->assumptions);
    list_unset(sizes, kernel);
    list_assumptions(arena, kernel);
    return kernel;
}

/* Output behind a test, such as a warning, does not make a loop one of input or output. */
static const HkFunction *io_callee(const HkLoop *loop)
{
    HK_EACH (const HkBlock, block, loop->blocks)
        if (block->io && (!block->guard || block->guard->is_loop_bound || block->guard == loop->last->guard))
            return block->io;
    return nullptr;
}

/* An unseen callee in a loop that does nothing of its own. */
static const HkFunction *only_callee(const HkLoop *loop)
{
    HK_EACH (const HkBlock, block, loop->blocks) {
        if (block->computed.count > 0)
            return nullptr;
        HK_EACH (const HkAccess, access, block->accesses)
            if (access->is_store && access->array->is_in_memory)
                return nullptr;
    }
    HK_EACH (const HkFunction, callee, loop->unseen)
        if (!callee->never_returns)
            return callee;
    return nullptr;
}

/* Why an innermost loop is no kernel, or nullptr. */
static const char *obstacle(HkArena *arena, const HkLoop *loop)
{
    if (loop->problem)
        return hk_arena_printf(arena, "it holds %s", loop->problem);
    const HkFunction *looping =
        loop->children.count ? ((const HkLoop *)loop->children.items[0])->function : loop->looping_callee;
    if (looping)
        return hk_arena_printf(
            arena, "its work is in a callee's loops, those of %s(), which count in this function's totals",
            looping->name);
    if (!io_callee(loop) && only_callee(loop))
        return hk_arena_printf(arena, "its work is in a callee, %s(), whose body is not in reach",
                               only_callee(loop)->name);
    return io_callee(loop)
               ? hk_arena_printf(arena, "it does input or output, with %s()", io_callee(loop)->name)
               : nullptr;
}

typedef struct {
    const HkSizes *sizes;
    HkList *kernels, *skipped;
    GHashTable *met; /* the statements of the loops that are accounted for */
    int ordinal;
} Search;

static void skip(Search *search, const HkStmt *loop, const char *reason)
{
    HkArena *arena = search->sizes->flow->arena;
    hk_list_add(arena, search->skipped,
                HK_MAKE(arena, HkSkipped, loop->at, hk_stmts_compute(&loop->body), reason));
}

static void search_loop(Search *search, const HkLoop *loop)
{
    HkFlow *flow = search->sizes->flow;
    bool is_innermost = loop->stmt != nullptr;
    g_hash_table_add(search->met, (void *)loop->stmt);
    HK_EACH (const HkUnrolled, unrolled, loop->unrolled)
        if (loop->stmt)
            g_hash_table_add(search->met, (void *)unrolled->stmt);
    HK_EACH (const HkLoop, child, loop->children)
        if (child->function == flow->function) {
            is_innermost = false;
            search_loop(search, child);
        }
    if (!is_innermost)
        return;
    const char *reason = obstacle(flow->arena, loop);
    search->ordinal++;
    if (reason)
        skip(search, loop->stmt, reason);
    else
        hk_list_add(flow->arena, search->kernels, new_kernel(search->sizes, loop, search->ordinal));
}

static bool holds_loop(const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts)
        if (stmt->kind == HK_STMT_LOOP || holds_loop(&stmt->body) || holds_loop(&stmt->otherwise))
            return true;
    return false;
}

static bool is_point_wise(const HkFlow *flow, bool is_named)
{
    const HkFunction *function = flow->function;
    if (flow->body->children.count > 0 || !flow->body->last || obstacle(flow->arena, flow->body))
        return false;
    bool has_work = false;
    HK_EACH (const HkBlock, block, flow->body->blocks) {
        has_work |= block->computed.count > 0;
        HK_EACH (const HkAccess, access, block->accesses)
            has_work |= access->is_store && hk_type_is_floating(access->source->type) &&
                        hk_poly_term_count(access->address) > 1;
    }
    bool is_helper = function->is_private && function->callers.count > 0;
    return is_named || (has_work && !is_helper && strcmp(function->name, "main") != 0);
}

void hk_find_kernels(const HkSizes *sizes, bool is_named, HkList *kernels, HkList *skipped)
{
    HkFlow *flow = sizes->flow;
    const HkFunction *function = flow->function;
    g_autoptr(GHashTable) met = g_hash_table_new(nullptr, nullptr);
    Search search = {sizes, kernels, skipped, met, 0};
    if (!flow->problem)
        search_loop(&search, flow->body);
    if (!flow->problem && is_point_wise(flow, is_named))
        hk_list_add(flow->arena, kernels, new_kernel(sizes, flow->body, 1));
    else if (function->loops.count == 0 && (flow->problem || flow->body->problem) &&
             (is_named || hk_stmts_compute(&function->body)))
        hk_list_add(flow->arena, skipped,
                    HK_MAKE(flow->arena, HkSkipped, function->at, hk_stmts_compute(&function->body),
                            flow->problem ? flow->problem : obstacle(flow->arena, flow->body)));
    HK_EACH (const HkStmt, loop, function->loops)
        if (!g_hash_table_contains(met, loop) && !holds_loop(&loop->body))
            skip(&search, loop,
                 flow->problem ? flow->problem
                               : "it is never reached or never repeats, with the constants in the source");
}

/* Counts a function's innermost loops until it meets one. */
static bool count_up_to(const HkLoop *loop, const HkStmt *wanted, int *ordinal)
{
    bool is_innermost = loop->stmt != nullptr;
    HK_EACH (const HkLoop, child, loop->children)
        if (child->function == loop->function) {
            is_innermost = false;
            if (count_up_to(child, wanted, ordinal))
                return true;
        }
    *ordinal += is_innermost;
    return loop->stmt == wanted;
}

static int own_ordinal(GHashTable *flows, const HkLoop *loop)
{
    int ordinal = 0;
    if (!g_hash_table_contains(flows, loop->function))
        g_hash_table_insert(flows, (void *)loop->function, hk_flow_new(loop->function, false));
    count_up_to(((const HkFlow *)g_hash_table_lookup(flows, loop->function))->body, loop->stmt, &ordinal);
    return ordinal;
}

static void list_kernel_loops(HkArena *arena, const HkLoop *loop, HkList *loops)
{
    HK_EACH (const HkLoop, child, loop->children)
        list_kernel_loops(arena, child, loops);
    if (loop->stmt && loop->children.count == 0 && !obstacle(arena, loop))
        hk_list_add(arena, loops, loop);
}

void hk_find_all_kernels(const HkSizes *sizes, HkList *kernels)
{
    g_autoptr(GHashTable) flows =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)hk_flow_free);
    HkList loops = {};
    list_kernel_loops(sizes->flow->arena, sizes->flow->body, &loops);
    HK_EACH (const HkLoop, loop, loops)
        hk_list_add(sizes->flow->arena, kernels, new_kernel(sizes, loop, own_ordinal(flows, loop)));
}

const HkLoop *hk_lone_kernel_loop(const HkFlow *flow)
{
    HkList loops = {};
    list_kernel_loops(flow->arena, flow->body, &loops);
    return loops.count == 1 ? loops.items[0] : nullptr;
}
