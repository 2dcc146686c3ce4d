#include "roofline/model.h"

#include <string.h>

enum { MOST_LOOPS_PROBED_TOGETHER = 32 };

HkScope *hk_scope_new(const HkRun *run, const HkSizes *sizes, HkSolver *solver)
{
    HkArena *arena = sizes->flow->arena;
    return HK_MAKE(
        arena, HkScope, .run = run, .sizes = sizes, .arena = arena, .solver = solver,
        .facts = g_hash_table_new(nullptr, nullptr),
        .layouts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)hk_layout_free));
}

void hk_scope_free(HkScope *scope)
{
    g_hash_table_unref(scope->facts);
    g_hash_table_unref(scope->layouts);
    for (size_t i = 0; i < G_N_ELEMENTS(scope->assumed); i++)
        g_clear_pointer(&scope->assumed[i].assumed, g_hash_table_unref);
}

int hk_run_ranks(const HkRun *run)
{
    return MIN(run->ranks, run->machine->cores);
}

int hk_run_threads(const HkRun *run)
{
    return MIN(run->threads, run->machine->cores / hk_run_ranks(run));
}

const HkLoopFacts *hk_scope_facts(HkScope *scope, const HkLoop *loop)
{
    const HkLoopFacts *facts = g_hash_table_lookup(scope->facts, loop);
    if (!facts)
        g_hash_table_insert(scope->facts, (void *)loop,
                            (void *)(facts = hk_loop_facts(scope->solver, scope->sizes, loop)));
    return facts;
}

bool hk_loop_has_directive(const HkLoop *loop, const char *word)
{
    return loop->stmt && loop->stmt->text && strstr(loop->stmt->text, word);
}

const HkLoop *hk_scope_threaded_loop(HkScope *scope, const HkLoop *innermost)
{
    const HkLoop *directed = nullptr, *possible = nullptr;
    for (const HkLoop *loop = innermost; loop->stmt; loop = loop->parent)
        if (hk_loop_has_directive(loop, "omp") &&
            (hk_loop_has_directive(loop, " for") || hk_loop_has_directive(loop, " do") ||
             hk_loop_has_directive(loop, "loop")))
            directed = loop;
    for (const HkLoop *loop = innermost; loop->stmt && !directed; loop = loop->parent)
        if (hk_scope_facts(scope, loop)->with_clauses.verdict != HK_NO)
            possible = loop;
    return directed ? directed : possible;
}

static int threads_of(const HkLoop *loop, void *data)
{
    const HkLoop *innermost = loop;
    while (innermost->children.count > 0)
        innermost = innermost->children.items[0];
    return hk_scope_threaded_loop(data, innermost) == loop ? hk_run_threads(((HkScope *)data)->run) : 1;
}

/* The sizes with copies of those guessed, their rows fitted. Free the table of them. */
static HkSizes sizes_with(const HkScope *scope, const HkList *guessed, const HkOptions *options,
                          const HkLoop *only_nest)
{
    HkSizes sizes = *scope->sizes;
    sizes.only_nest = only_nest;
    sizes.options = options;
    sizes.assumed = g_hash_table_new(nullptr, nullptr);
    HkList copies = {};
    HK_EACH (const HkAssumed, assumed, *guessed) {
        hk_list_add(scope->arena, &copies, hk_arena_copy(scope->arena, assumed, sizeof *assumed));
        g_hash_table_insert(sizes.assumed, (void *)assumed->size, copies.items[assumed_index]);
    }
    hk_fit_row_lengths(&sizes, &copies);
    sizes.rewriting = hk_values_new_rewriting(&sizes.flow->values);
    return sizes;
}

static int dimensions_of(HkScope *scope, const HkKernel *kernel)
{
    if (scope->dimensions)
        return scope->dimensions;
    if (scope->last_kernel != kernel)
        scope->last_dimensions =
            MIN(hk_unset_dimensions(scope->sizes, kernel->loop), (int)G_N_ELEMENTS(scope->assumed) - 1);
    scope->last_kernel = kernel;
    return scope->last_dimensions;
}

const HkSizes *hk_scope_sizes(HkScope *scope, int dimensions)
{
    if (!scope->assumed[dimensions].flow) {
        scope->guessed[dimensions] = hk_assume_sizes(scope->sizes, dimensions);
        scope->assumed[dimensions] =
            sizes_with(scope, &scope->guessed[dimensions], scope->sizes->options, nullptr);
    }
    return &scope->assumed[dimensions];
}

static const HkSizes *assumed_sizes(HkScope *scope, const HkKernel *kernel)
{
    return hk_scope_sizes(scope, dimensions_of(scope, kernel));
}

void hk_scope_assume_like(HkScope *scope, HkScope *other, const HkKernel *kernel)
{
    g_autoptr(GList) theirs = g_hash_table_get_values(assumed_sizes(other, kernel)->assumed);
    int dimensions = scope->dimensions = dimensions_of(other, kernel);
    scope->guessed[dimensions] = hk_assume_sizes(scope->sizes, dimensions);
    HK_EACH (HkAssumed, own, scope->guessed[dimensions]) {
        const HkAssumed *match = nullptr;
        for (const GList *each = theirs; each && hk_value_name(own->size); each = each->next) {
            const HkAssumed *candidate = each->data;
            if (g_strcmp0(hk_value_name(candidate->size), hk_value_name(own->size)) == 0 &&
                (!match || candidate->value > match->value))
                match = candidate;
        }
        if (match)
            *own = (HkAssumed){own->size, match->value};
    }
    scope->assumed[dimensions] =
        sizes_with(scope, &scope->guessed[dimensions], scope->sizes->options, nullptr);
}

const HkAssumed *hk_scope_assumed(HkScope *scope, const HkKernel *kernel, const HkValue *size)
{
    return g_hash_table_lookup(assumed_sizes(scope, kernel)->assumed, size);
}

const HkLoop *hk_scope_probed_nest(const HkScope *scope, const HkKernel *kernel)
{
    const HkLoop *nest = kernel->loop;
    while (nest->depth > 1)
        nest = nest->parent;
    return scope->sizes->flow->function->loops.count > MOST_LOOPS_PROBED_TOGETHER ? nest : nullptr;
}

static HkLayout *layout_with(HkScope *scope, const HkKernel *kernel, const HkSetting *other)
{
    HkThreadsOf threads = hk_run_threads(scope->run) > 1 ? threads_of : nullptr;
    if (!other)
        return hk_layout_new(assumed_sizes(scope, kernel), threads, scope);
    HkOptions options = *scope->sizes->options;
    options.settings = (HkList){};
    HK_EACH (const HkSetting, setting, scope->sizes->options->settings)
        hk_list_add(scope->arena, &options.settings, setting);
    hk_list_add(scope->arena, &options.settings, other);
    HkSizes sizes = sizes_with(scope, &scope->guessed[dimensions_of(scope, kernel)], &options,
                               hk_scope_probed_nest(scope, kernel));
    HkLayout *layout = hk_layout_new(&sizes, threads, scope);
    g_hash_table_unref(sizes.assumed);
    return layout;
}

const HkLayout *hk_scope_layout(HkScope *scope, const HkKernel *kernel, const HkSetting *other)
{
    bool assumes = g_hash_table_size(assumed_sizes(scope, kernel)->assumed) > 0;
    g_autofree char *key =
        g_strdup_printf("%d %p %s=%lld", assumes ? dimensions_of(scope, kernel) : 0,
                        other ? (const void *)hk_scope_probed_nest(scope, kernel) : nullptr,
                        other ? other->name : "", other ? (long long)other->value : 0);
    HkLayout *layout = g_hash_table_lookup(scope->layouts, key);
    if (!layout)
        g_hash_table_insert(scope->layouts, g_steal_pointer(&key),
                            layout = layout_with(scope, kernel, other));
    return layout;
}

double hk_scope_call_bytes(HkScope *scope, const HkLayout *layout, int level)
{
    double *bytes = g_hash_table_lookup(scope->facts, layout);
    if (!bytes) {
        g_hash_table_insert(scope->facts, (void *)layout,
                            bytes = HK_NEW_ARRAY(scope->arena, double, HK_MOST_LEVELS));
        HkRegion call = {layout->body, &(HkPoint){.trace = 0}, 1, 0, layout->body->last_owner};
        for (int i = 0; i < scope->run->machine->level_count; i++)
            bytes[i] = i > 0 && hk_run_threads(scope->run) == 1
                           ? bytes[0]
                           : hk_region_bytes(scope->run, layout, &call, i);
    }
    return bytes[level];
}
