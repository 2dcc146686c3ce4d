/* Finds the loops that a kernel became by their source lines, and how many iterations each covers by how far
 * its addresses move and how much it works out. */
#include "roofline/compiled/compiled.h"

#include <math.h>
#include <string.h>

enum { LONGEST_STEP_BYTES = 1 << 24 };

/* Where a kernel stands in the source. */
typedef struct {
    HkScope *scope;
    const HkKernel *kernel;
    const char *file;
    int first, last;
    GHashTable *inlined; /* the places of its work in other functions */
    GHashTable *others;  /* the places of other loops' work, and of the loops that do not hold it */
} Place;

static const char *last_part(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static void *key_of(const char *file, int line)
{
    return GSIZE_TO_POINTER((size_t)g_str_hash(last_part(file)) << 24 ^ (size_t)line);
}

static bool is_in_function(const Place *place, HkPosition at)
{
    const HkKernel *kernel = place->kernel;
    return at.file == kernel->at.file && at.line >= kernel->at.line &&
           at.line <= kernel->loop->function->last_line;
}

static void add_own(Place *place, HkPosition at)
{
    if (is_in_function(place, at))
        place->last = MAX(place->last, at.line);
    else if (at.file)
        g_hash_table_add(place->inlined, key_of(at.file->path, at.line));
}

/* A compiler may give a statement any of its lines, so the kernel's run up to whatever comes next. */
static void add_other(Place *place, HkPosition at, int *next)
{
    g_hash_table_add(place->others, key_of(at.file->path, at.line));
    if (is_in_function(place, at) && at.line > place->last)
        *next = MIN(*next, at.line);
}

static void add_others(Place *place, const HkLoop *loop, int *next)
{
    if (loop == place->kernel->loop)
        return;
    bool is_around = hk_loop_holds(loop, place->kernel->loop);
    if (!is_around)
        add_other(place, loop->stmt->at, next);
    HK_EACH (const HkBlock, block, is_around ? (HkList){} : loop->blocks)
        HK_EACH (const HkAccess, access, block->accesses)
            add_other(place, access->source->at, next);
    HK_EACH (const HkLoop, child, loop->children)
        add_others(place, child, next);
}

static Place find_place(HkScope *scope, const HkKernel *kernel)
{
    Place place = {scope,
                   kernel,
                   last_part(kernel->at.file->path),
                   kernel->at.line,
                   kernel->at.line,
                   g_hash_table_new(nullptr, nullptr),
                   g_hash_table_new(nullptr, nullptr)};
    HK_EACH (const HkNode, node, kernel->all_arms->nodes)
        if (!node->is_invariant && node->work != HK_WORK_NONE)
            add_own(&place, node->at);
    HK_EACH (const HkBlock, block, kernel->loop->blocks)
        HK_EACH (const HkAccess, access, block->accesses)
            add_own(&place, access->source->at);
    int next = G_MAXINT;
    add_others(&place, scope->sizes->flow->body, &next);
    place.last = MIN(next - 1, MAX(place.last, kernel->loop->function->last_line));
    return place;
}

static void clear_place(Place *place)
{
    g_hash_table_unref(place->inlined);
    g_hash_table_unref(place->others);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, clear_place)

static bool is_within(const Place *place, const HkInstruction *own)
{
    return own->file && own->line >= place->first && own->line <= place->last &&
           strcmp(own->file, place->file) == 0;
}

/* Most of what has a known place must be the kernel's, since a scheduler moves a few instructions about. Work
 * that was inlined may be any caller's. */
static bool is_kernels(const Place *place, const HkCodeLoop *loop)
{
    int within = 0, inlined = 0, foreign = 0;
    HK_EACH (const HkCodeBlock, block, loop->blocks)
        HK_EACH (const HkInstruction, own, block->instructions)
            if (is_within(place, own))
                within++;
            else if (own->file && g_hash_table_contains(place->inlined, key_of(own->file, own->line)))
                inlined++;
            else if (own->file && g_hash_table_contains(place->others, key_of(own->file, own->line)))
                foreign++;
    return within > 0 && within + (foreign < within ? inlined : 0) > 2 * foreign;
}

typedef struct {
    double flops, calls, load_bytes, store_bytes;
    double least_step, steps; /* the least that an address moves by in a pass, and how many move evenly */
    double uneven;            /* addresses that move by something unknown */
    int vector_bits;
} Work;

static void add_step(Work *work, const HkInstruction *own, uint64_t step, uint64_t next_step)
{
    double bytes = fabs((double)(int64_t)step);
    if (step == 0)
        return;
    work->load_bytes += own->load_bytes;
    work->store_bytes += own->store_bytes;
    if (step == next_step && bytes <= LONGEST_STEP_BYTES)
        work->least_step = work->steps++ > 0 ? MIN(work->least_step, bytes) : bytes;
    else
        work->uneven++;
}

static void add_steps(HkScope *scope, const HkCodeLoop *loop, const HkList *route, Work *work)
{
    g_auto(HkState) state;
    hk_state_init(&state);
    HkList entry = hk_route_to(state.arena, scope->run->listing, loop);
    hk_state_run(&state, &entry);
    hk_state_run(&state, route);
    uint64_t (*addresses)[3] = hk_arena_alloc(state.arena, sizeof *addresses * (size_t)route->count);
    for (int pass = 0; pass < 3; pass++)
        HK_EACH (const HkInstruction, own, *route) {
            addresses[own_index][pass] = hk_state_sum(&state, own->address);
            hk_state_step(&state, own);
        }
    HK_EACH (const HkInstruction, own, *route) {
        const uint64_t *at = addresses[own_index];
        if (own->load_bytes || own->store_bytes)
            add_step(work, own, at[1] - at[0], at[2] - at[1]);
    }
}

/* The width is that of its widest arithmetic, or else of its widest access. */
static Work work_of(HkScope *scope, const HkCodeLoop *loop, const HkList *route)
{
    Work work = {};
    int moved_bits = 0;
    HK_EACH (const HkInstruction, own, *route) {
        double lanes = MAX(own->bits / (own->is_single ? 32 : 64), 1);
        bool is_arithmetic = own->work <= HK_WORK_FMA, is_call = hk_work_is_libm(own->work);
        work.flops += is_arithmetic * lanes * (own->work == HK_WORK_FMA ? 2 : 1);
        work.calls += is_call * lanes;
        work.vector_bits = MAX(work.vector_bits, is_arithmetic || is_call ? own->bits : 0);
        moved_bits = MAX(moved_bits, MAX(own->load_bytes, own->store_bytes) > 8 ? own->bits : 0);
    }
    work.vector_bits = work.flops + work.calls > 0 ? work.vector_bits : moved_bits;
    add_steps(scope, loop, route, &work);
    return work;
}

/* The same of one iteration of the source. Its steps are those that the compiler can know. */
static Work source_work(HkScope *scope, const HkDag *dag)
{
    Work work = {};
    HK_EACH (const HkNode, node, dag->nodes) {
        work.flops += node->work == HK_WORK_FMA ? 2 : (int)node->work < HK_FLOP_KINDS;
        work.calls += hk_work_is_libm(node->work);
        if ((node->work != HK_WORK_LOAD && node->work != HK_WORK_STORE) || node->stride == HK_STRIDE_NONE)
            continue;
        const HkValue *stride =
            hk_address_stride(&scope->sizes->flow->values,
                              node->store ? node->store->address : node->value->args[0], dag->loop);
        uint64_t step = stride && stride->kind == HK_VALUE_INT ? (uint64_t)stride->integer : UINT64_MAX / 2;
        int bytes = node->size_bytes;
        add_step(
            &work,
            &(HkInstruction){.load_bytes = node->store ? 0 : bytes, .store_bytes = node->store ? bytes : 0},
            step, step);
    }
    return work;
}

/* What its work says of the iterations in a pass; 0 if it does none of the kernel's. */
static double iterations_by_work(Work made, Work source)
{
    if (source.flops + source.calls > 0)
        return (made.flops + made.calls) / (source.flops + source.calls);
    return source.store_bytes > 0  ? made.store_bytes / source.store_bytes
           : source.load_bytes > 0 ? made.load_bytes / source.load_bytes
                                   : 1;
}

static double written_flops(const HkDag *dag)
{
    double flops = 0;
    for (int i = 0; i < HK_FLOP_KINDS; i++)
        flops += dag->written[i];
    return flops;
}

static bool has_line_of(const HkList *route, const HkLoop *loop)
{
    HK_EACH (const HkInstruction, own, *route)
        if (loop->stmt && own->work == HK_WORK_INTEGER && own->line == loop->stmt->at.line)
            return true;
    return false;
}

/* Steps are exact where the work is not, as compilers merge and expand operations. More work than the source
 * writes for those steps means that rows were jammed together. */
static HkVersion count_iterations(HkScope *scope, const HkKernel *kernel, const HkCodeLoop *loop)
{
    HkVersion version = {loop, hk_route_round(scope->arena, scope->run->listing, loop, true), .rows = 1};
    Work made = work_of(scope, loop, &version.route), source = source_work(scope, kernel->all_arms);
    const HkDag *path = kernel->dags.items[0];
    double by_work = iterations_by_work(made, source),
           by_steps = made.steps && source.steps ? made.least_step / source.least_step : 0;
    bool has_arms = kernel->lightest != nullptr,
         stores_all = source.store_bytes > 0 && made.store_bytes == by_steps * source.store_bytes;
    if (by_steps >= 1 && by_steps == floor(by_steps) &&
        (stores_all || by_work > (has_arms ? 0 : 0.2) * by_steps)) {
        bool is_jammed = kernel->loop->depth > 1 && !has_arms &&
                         made.flops > 1.1 * by_steps * written_flops(path) &&
                         made.load_bytes > by_steps * source.load_bytes;
        version.rows = is_jammed ? (int)MAX(round(by_work / by_steps), 1) : 1;
        version.iterations = by_steps * version.rows;
    } else if (by_work > (has_arms ? 0.1 : 0.4)) {
        double by_stores = source.store_bytes > 0 ? made.store_bytes / source.store_bytes : 0;
        bool stores_agree = by_stores >= 1 && by_stores == floor(by_stores) && by_stores < 2 * by_work &&
                            by_work < 1.9 * by_stores;
        version.iterations = stores_agree ? by_stores : exp2(MAX(round(log2(by_work)), 0));
    }
    version.vector_bits = made.vector_bits;
    version.has_uneven_steps = made.uneven > 0;
    version.flops = made.flops / MAX(version.iterations, 1);
    version.stores = made.store_bytes / MAX(version.iterations, 1);
    version.is_interchanged = kernel->loop->depth > 1 && version.rows == 1 &&
                              kernel->loop->parent->stmt->at.line != kernel->at.line &&
                              has_line_of(&version.route, kernel->loop->parent) &&
                              !has_line_of(&version.route, kernel->loop);
    return version;
}

HkVersion hk_version_lightest(HkScope *scope, const HkVersion *version)
{
    HkVersion lightest = *version;
    lightest.route = hk_route_round(scope->arena, scope->run->listing, version->loop, false);
    Work made = work_of(scope, version->loop, &lightest.route);
    lightest.flops = made.flops / version->iterations;
    lightest.stores = made.store_bytes / version->iterations;
    return lightest;
}

/* 2 for the function itself, or a part that was outlined from it; 1 for a mangled name that holds its own; 0
 * for a caller that it was inlined into. */
static int likeness(const HkRoutine *routine, const HkFunction *function)
{
    const char *own = strrchr(function->name, ':') ? strrchr(function->name, ':') + 1 : function->name;
    g_autofree char *name = g_ascii_strdown(own, (gssize)strcspn(own, "<( ")),
                    *symbol = g_ascii_strdown(routine->name, -1);
    const char *found = strstr(symbol, name);
    if (!found)
        return 0;
    const char *rest = found + strlen(name);
    return found == symbol && (!*rest || g_str_has_prefix(rest, "._omp") || g_str_has_prefix(rest, ".omp"))
               ? 2
               : 1;
}

static HkList find_versions(const Place *place, const char **reason)
{
    HkScope *scope = place->scope;
    HkList versions = {};
    int best = 0;
    HK_EACH (const HkRoutine, routine, scope->run->listing->routines)
        HK_EACH (const HkCodeLoop, loop, routine->loops) {
            if (loop->has_inner || !is_kernels(place, loop))
                continue;
            int own = likeness(routine, place->kernel->loop->function);
            HkVersion version = count_iterations(scope, place->kernel, loop);
            *reason = "no loop at its lines does its work; the compiler may have split it up";
            if (version.iterations == 0 || own < best)
                continue;
            versions.count = own > best ? 0 : versions.count;
            best = own;
            version.first_line = place->first, version.last_line = place->last;
            hk_list_add(scope->arena, &versions, hk_arena_copy(scope->arena, &version, sizeof version));
        }
    return versions;
}

/* Of versions for conditions that the loop does not change, the one whose work is the kernel's. Of those for
 * different strides, the shortest. */
static bool is_better(const HkVersion *own, const HkVersion *other, double flops)
{
    if (own->iterations != other->iterations)
        return own->iterations > other->iterations;
    double miss = fabs(own->flops - flops), others_miss = fabs(other->flops - flops);
    return fabs(miss - others_miss) > 0.1 * flops ? miss < others_miss
                                                  : own->route.count < other->route.count;
}

/* The best of those that cover no more than so many iterations of a row, and can follow `after` unless that
 * is nullptr. */
static HkVersion *best_within(const Place *place, const HkList *versions, const HkVersion *after, double most)
{
    HkVersion *best = nullptr;
    HK_EACH (HkVersion, own, *versions)
        if (own->iterations / own->rows <= most &&
            (!best || is_better(own, best, place->kernel->counts.flops)) &&
            (!after ||
             (own->rows == after->rows && hk_loop_follows(place->scope->arena, own->loop, after->loop))))
            best = own;
    return best;
}

static bool is_scalar(const HkVersion *version)
{
    return version->vector_bits == 0 || version->is_interchanged;
}

static bool takes_any_stride(const HkVersion *version)
{
    return version->has_uneven_steps;
}

/* Unless that would leave none. */
static void keep_only(HkList *versions, bool (*is_kept)(const HkVersion *version))
{
    int kept = 0;
    HK_EACH (HkVersion, own, *versions)
        if (is_kept(own))
            versions->items[kept++] = own;
    versions->count = kept ? kept : versions->count;
}

static bool has_strides(const HkTraffic *traffic)
{
    HK_EACH (const HkArrayTraffic, array, traffic->arrays)
        HK_EACH (const HkStream, stream, array->streams)
            if (!stream->is_indirect &&
                fabs(stream->strides[stream->sweep->loop->depth]) > 2.0 * (double)stream->access->size_bytes)
                return true;
    return false;
}

/* Where an array's extent bounds the trips, the vector loop may be written out, and only the scalar one that
 * stands in for it when arrays overlap be left as a loop. */
static bool is_only_a_stand_in(const Place *place, const HkList *versions)
{
    const HkCodeLoop *scalar = nullptr;
    HK_EACH (const HkVersion, own, *versions) {
        if (own->vector_bits > 0 || own->is_interchanged)
            return false;
        scalar = own->loop;
    }
    HK_EACH (const HkRoutine, routine, place->scope->run->listing->routines)
        if (hk_list_has(&routine->loops, scalar)) {
            HK_EACH (const HkCodeBlock, block, routine->blocks)
                HK_EACH (const HkInstruction, own, block->instructions)
                    if (own->work <= HK_WORK_FMA && own->bits > 0 && is_within(place, own))
                        return true;
        }
    return false;
}

/* Some versions stand behind a test that fails: for overlap, where the iterations do depend on each other;
 * and for a stride of one, where it is more. */
HkList hk_kernel_versions(HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic,
                          const char **reason)
{
    g_auto(Place) place = find_place(scope, kernel);
    *reason = "no loop of the assembly has its lines; the compiler removed it, unrolled it whole or fused it "
              "with another";
    HkList all = find_versions(&place, reason), chosen = {};
    bool is_strided = has_strides(traffic);
    HK_EACH (HkVersion, own, all)
        own->is_interchanged &= is_strided && !own->has_uneven_steps;
    if (is_strided)
        keep_only(&all, takes_any_stride);
    if (hk_scope_facts(scope, kernel->loop)->vectorises.verdict == HK_NO) {
        keep_only(&all, is_scalar);
    } else if (is_only_a_stand_in(&place, &all)) {
        *reason = "the compiler vectorised it and then unrolled it whole";
        return chosen;
    }
    const HkVersion *own = best_within(&place, &all, nullptr, traffic->inner_trips);
    for (own = own ? own : best_within(&place, &all, nullptr, INFINITY); own;
         own = best_within(&place, &all, own, own->iterations / own->rows - 1))
        hk_list_add(scope->arena, &chosen, own);
    return chosen;
}

const char *hk_kernel_library_call(HkScope *scope, const HkKernel *kernel)
{
    if (kernel->counts.flops > 0 || kernel->counts.stores == 0)
        return nullptr;
    g_auto(Place) place = find_place(scope, kernel);
    HK_EACH (const HkRoutine, routine, scope->run->listing->routines)
        HK_EACH (const HkCodeBlock, block, routine->blocks)
            HK_EACH (const HkInstruction, own, block->instructions)
                if (own->target &&
                    hk_is_one_of(own->target, kernel->counts.loads > 0 ? "memcpy memmove" : "memset") &&
                    is_within(&place, own))
                    return own->target;
    return nullptr;
}
