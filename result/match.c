/* Which function, and which loop, is which in two revisions. Lines and ordinals play no part. */
#include "result/lineup.h"

#include <string.h>

/* The least likeness of a renamed function, of loops in one function, and of a loop that left its function;
 * and the least share of a loop that is found in another. */
constexpr double RENAMED = 0.5;
constexpr double EDITED = 0.3;
constexpr double MOVED = 0.6;
constexpr double FUSED = 0.7;
constexpr double UNROLLED = 0.4;
enum { FEWEST_TELLING_TRAITS = 12 };

static double shared_end(const char *a, const char *b)
{
    size_t i = strlen(a), j = strlen(b), parts = 0;
    for (; i > 0 && j > 0 && a[i - 1] == b[j - 1]; i--, j--)
        parts += a[i - 1] == '/';
    return (double)parts;
}

static double likeness_by_file(const void *first, const void *second)
{
    const HkRoutine *a = first, *b = second;
    return strcmp(a->path, b->path) == 0 ? PATH_MAX : shared_end(a->path, b->path);
}

static double likeness_of_namesakes(const void *a, const void *b)
{
    return 2 * likeness_by_file(a, b) + hk_item_likeness(a, b);
}

static double likeness_when_renamed(const void *a, const void *b)
{
    return hk_item_likeness(a, b) + (likeness_by_file(a, b) > 0 ? 0.15 : 0);
}

/* Overloads but the first have their parameters after their name. To be freed. */
static char *bare_name(const HkRoutine *routine)
{
    return g_strndup(routine->name, strcspn(routine->name, "("));
}

static GHashTable *group_by_name(const GPtrArray *routines)
{
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    HK_EACH_OF (HkRoutine, routine, routines) {
        g_autofree char *name = bare_name(routine);
        if (!g_hash_table_contains(groups, name))
            g_hash_table_insert(groups, g_strdup(name), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, name), routine);
    }
    return groups;
}

static GPtrArray *open_unpaired(const GPtrArray *routines)
{
    GPtrArray *unpaired = g_ptr_array_new();
    HK_EACH_OF (HkRoutine, routine, routines)
        if (!routine->item.partner && routine->nests->len > 0) {
            hk_routine_open(routine);
            g_ptr_array_add(unpaired, routine);
        }
    return unpaired;
}

/* Only overloads need to be opened to be told apart. */
static void open_overloads(const GPtrArray *namesakes, const GPtrArray *others)
{
    for (guint i = 1; i < namesakes->len; i++)
        if (likeness_by_file(namesakes->pdata[i - 1], namesakes->pdata[i]) == PATH_MAX) {
            g_ptr_array_unref(open_unpaired(namesakes));
            g_ptr_array_unref(open_unpaired(others));
            return;
        }
}

static void match_routines(const GPtrArray *before, const GPtrArray *after)
{
    g_autoptr(GHashTable) old_groups = group_by_name(before);
    g_autoptr(GHashTable) new_groups = group_by_name(after);
    HK_EACH_OF (const HkRoutine, routine, after) {
        g_autofree char *name = bare_name(routine);
        const GPtrArray *olds = g_hash_table_lookup(old_groups, name),
                        *news = g_hash_table_lookup(new_groups, name);
        if (!olds || news->pdata[0] != routine)
            continue;
        open_overloads(olds, news);
        open_overloads(news, olds);
        hk_pair_up(olds, news, likeness_of_namesakes, 0);
    }
    g_autoptr(GPtrArray) gone = open_unpaired(before);
    g_autoptr(GPtrArray) fresh = open_unpaired(after);
    hk_pair_up(gone, fresh, likeness_when_renamed, RENAMED);
}

/* A packed entry starts with its id and its file, which may be spelt in another way. */
static bool is_unchanged(const HkRoutine *before, const HkRoutine *after)
{
    bool is_same = before->nests->len == after->nests->len;
    for (guint i = 0; is_same && i < after->nests->len; i++) {
        const HkLoopNest *a = before->nests->pdata[i], *b = after->nests->pdata[i];
        const char *rest = strstr(hk_json_text_at(a->listed, "packed"), "\"function\": ");
        is_same =
            rest && g_strcmp0(rest, strstr(hk_json_text_at(b->listed, "packed"), "\"function\": ")) == 0;
    }
    return is_same;
}

static void find_kin(const GPtrArray *nests, const GPtrArray *others)
{
    HK_EACH_OF (HkLoopNest, nest, nests) {
        double most = FUSED;
        for (guint i = 0; !nest->item.partner && i < others->len; i++) {
            HkLoopNest *other = others->pdata[i];
            double share = hk_item_share(&nest->item, &other->item);
            if (other->item.partner && share > most)
                most = share, nest->kin = other;
        }
    }
}

static double likeness_when_moved(const void *first, const void *second)
{
    const HkItem *a = first, *b = second;
    bool is_telling = a->traits[HK_SHAPE] && a->traits[HK_SHAPE]->len >= FEWEST_TELLING_TRAITS;
    return MAX(hk_item_likeness(a, b), is_telling && hk_item_overlap(a, b, HK_SHAPE) == 1 ? MOVED : 0);
}

/* Whether a loop of its own function that is new, or was edited, holds most of it. */
static bool is_absorbed(const HkLoopNest *nest)
{
    const HkRoutine *later = nest->routine->item.partner;
    for (guint i = 0; later && i < later->nests->len; i++) {
        const HkLoopNest *other = later->nests->pdata[i];
        if ((!other->item.partner || hk_item_overlap(&other->item, other->item.partner, HK_SHAPE) < 1) &&
            hk_item_share(&nest->item, &other->item) > FUSED)
            return true;
    }
    return false;
}

static GPtrArray *unpaired_nests(const GPtrArray *routines, bool is_earlier)
{
    GPtrArray *unpaired = g_ptr_array_new();
    HK_EACH_OF (const HkRoutine, routine, routines)
        HK_EACH_OF (HkLoopNest, nest, routine->nests)
            if (routine->is_open && !nest->item.partner && !(is_earlier && is_absorbed(nest)))
                g_ptr_array_add(unpaired, nest);
    return unpaired;
}

/* The loops around it may have stayed behind, so only its cost for an iteration can be compared. */
static void move(GPtrArray *before, HkLoopNest *from, HkLoopNest *to)
{
    HkRoutine *home = to->routine->item.partner;
    if (!home) {
        to->routine->item.partner = home = hk_lineup_add(before, to->routine->name, to->routine->file, 0);
        home->item.partner = to->routine;
        home->is_open = home->is_stand_in = true;
    }
    HkLoopNest *copy = hk_nest_new(home, from->listed);
    hk_nest_open(copy);
    copy->item.partner = to, to->item.partner = copy;
    copy->iterations = to->iterations;
    copy->arms = to->arms = nullptr;
    to->moved_from = from->routine;
}

static void match_moved(GPtrArray *before, const GPtrArray *after)
{
    g_autoptr(GPtrArray) gone = unpaired_nests(before, true);
    g_autoptr(GPtrArray) fresh = unpaired_nests(after, false);
    hk_pair_up(gone, fresh, likeness_when_moved, MOVED);
    HK_EACH_OF (HkLoopNest, nest, gone)
        if (nest->item.partner) {
            move(before, nest, nest->item.partner);
            g_ptr_array_remove(nest->routine->nests, nest);
        }
}

static int calls_to(const HkRoutine *caller, const char *name)
{
    int count = 0;
    HK_JSON_EACH (call, hk_json_at(caller->totals, "calls"))
        count += strcmp(hk_json_text_at(call, "function"), name) == 0;
    return count;
}

/* A callee that was written out in its caller may still be there for others. */
static void match_inlined(GPtrArray *before, const HkRoutine *old, const HkRoutine *new)
{
    for (guint i = 0; json_array_size(hk_json_at(old->totals, "calls")) > 0 && i < before->len; i++) {
        HkRoutine *callee = before->pdata[i];
        if (callee == old || calls_to(old, callee->name) <= calls_to(new, callee->name))
            continue;
        hk_routine_open(callee);
        if (callee->item.partner)
            hk_routine_open(callee->item.partner);
        HK_EACH_OF (HkLoopNest, nest, new->nests)
            HK_EACH_OF (HkLoopNest, source, callee->nests)
                if (!nest->item.partner && hk_item_overlap(&source->item, &nest->item, HK_SHAPE) >= MOVED)
                    move(before, source, nest);
    }
}

/* What is left of a loop that was rewritten from top to bottom is that it is the only one. */
static void match_last(const HkRoutine *old, const HkRoutine *new)
{
    guint left[2] = {0, 0};
    for (int side = 0; side < 2; side++)
        HK_EACH_OF (const HkLoopNest, nest, (side ? new : old)->nests)
            left[side] += !nest->item.partner;
    if (left[0] == 1 && left[1] == 1 && json_array_size(new->skipped) <= json_array_size(old->skipped))
        hk_pair_up(old->nests, new->nests, hk_item_likeness, 0);
}

/* A loop that was unrolled is most like its own remainder, but lives on in the loop that does the work. */
static void match_unrolled(const HkRoutine *routine, const HkRoutine *other)
{
    HK_EACH_OF (HkLoopNest, nest, routine->nests)
        HK_EACH_OF (HkLoopNest, rolled, other->nests) {
            HkLoopNest *remainder = rolled->item.partner;
            if (nest->item.partner || !remainder ||
                !(remainder->iterations < MIN(nest->iterations, 0.1 * rolled->iterations)) ||
                hk_item_share(&rolled->item, &nest->item) < UNROLLED)
                continue;
            remainder->item.partner = nullptr;
            nest->item.partner = rolled, rolled->item.partner = nest;
        }
}

void hk_lineups_match(GPtrArray *before, GPtrArray *after)
{
    match_routines(before, after);
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    HK_EACH_OF (HkRoutine, new, after) {
        HkRoutine *old = new->item.partner;
        if (!old || (!old->is_open && !new->is_open && is_unchanged(old, new)))
            continue;
        hk_routine_open(old);
        hk_routine_open(new);
        hk_pair_up(old->nests, new->nests, hk_item_likeness, EDITED);
        g_ptr_array_add(changed, new);
    }
    match_moved(before, after);
    HK_EACH_OF (const HkRoutine, new, changed)
        match_inlined(before, new->item.partner, new);
    HK_EACH_OF (const HkRoutine, new, after) {
        const HkRoutine *old = new->item.partner;
        if (!old || !new->is_open)
            continue;
        hk_pair_up(old->nests, new->nests, hk_item_likeness, EDITED);
        match_last(old, new);
        match_unrolled(new, old);
        match_unrolled(old, new);
        find_kin(old->nests, new->nests);
        find_kin(new->nests, old->nests);
        hk_routines_align(old, new);
    }
}

GPtrArray *hk_nest_origins(const HkLoopNest *after)
{
    GPtrArray *origins = g_ptr_array_new();
    if (after->item.partner)
        g_ptr_array_add(origins, after->item.partner);
    HK_EACH_OF (HkLoopNest, nest, ((const HkRoutine *)after->routine->item.partner)->nests)
        if (nest->kin == after)
            g_ptr_array_add(origins, nest);
    return origins;
}
