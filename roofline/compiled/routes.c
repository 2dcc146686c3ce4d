/* The loops of a routine, and ways through them. */
#include "roofline/compiled/listing.h"

enum { DEEPEST_CALL = 4, LONGEST_ROUTE = 100000 };
/* Of a call that a way should make only if it must. */
static const double avoided = 1e6;

static void list_in_postorder(HkArena *arena, HkCodeBlock *block, HkList *finished)
{
    block->order = 1;
    HK_EACH (HkCodeBlock, next, block->next) {
        hk_list_add(arena, &next->before, block);
        if (!next->order)
            list_in_postorder(arena, next, finished);
    }
    hk_list_add(arena, finished, block);
}

/* All that reaches the jumps back without passing the head. Outer loops come first, so that each block ends
 * up in its innermost. */
static void add_loop(HkArena *arena, HkRoutine *routine, HkCodeBlock *head)
{
    HkCodeLoop *loop = HK_MAKE(arena, HkCodeLoop, routine, head, .parent = head->loop);
    head->loop = loop;
    hk_list_add(arena, &loop->blocks, head);
    HK_EACH (const HkCodeBlock, block, loop->blocks)
        HK_EACH (HkCodeBlock, before, block->before)
            if (before->loop != loop && before->order > head->order) {
                before->loop = loop;
                hk_list_add(arena, &loop->blocks, before);
            }
    if (loop->parent)
        loop->parent->has_inner = true;
    hk_list_add(arena, &routine->loops, loop);
}

static bool is_head(const HkCodeBlock *block)
{
    HK_EACH (const HkCodeBlock, before, block->before)
        if (before->order >= block->order)
            return true;
    return false;
}

void hk_routine_find_loops(HkArena *arena, HkRoutine *routine)
{
    HkList finished = {};
    list_in_postorder(arena, routine->blocks.items[0], &finished);
    routine->blocks.count = finished.count;
    HK_EACH (HkCodeBlock, block, finished) {
        block->order = finished.count - 1 - block_index;
        routine->blocks.items[block->order] = block;
    }
    HK_EACH (HkCodeBlock, block, routine->blocks)
        if (is_head(block))
            add_loop(arena, routine, block);
}

typedef struct {
    HkArena *arena;
    const HkListing *listing;
    int first, last;          /* the lines whose instructions are sought; those of all others are shunned */
    const HkCodeLoop *around; /* the loops inside this one are avoided */
    int depth;
} Walk;

static const HkRoutine *followed(const Walk *walk, const HkInstruction *call)
{
    const HkRoutine *callee = call->control == HK_CALLS && call->target && walk->depth < DEEPEST_CALL
                                  ? g_hash_table_lookup(walk->listing->by_name, call->target)
                                  : nullptr;
    return callee && callee->loops.count == 0 ? callee : nullptr;
}

/* A root or a complex product is a call only when its result is not a number. */
static double length_of(const Walk *walk, const HkCodeBlock *block)
{
    double length = block->loop == walk->around ? 0 : avoided;
    HK_EACH (const HkInstruction, own, block->instructions) {
        bool is_called = own->control == HK_CALLS && !followed(walk, own);
        double weight = own->work == HK_WORK_NONE ? 1 : MAX(hk_work_weight(own->work), 1);
        length += is_called && (own->work == HK_WORK_NONE || own->work == HK_WORK_SQRT) ? avoided
                  : own->line >= walk->first && own->line <= walk->last                 ? -weight
                                                                                        : weight;
    }
    return length;
}

/* The shortest way forwards from a block to the end of one of `ends`, as HkCodeBlock, last first. */
static HkList find_way(const Walk *walk, const HkCodeBlock *from, const HkList *ends)
{
    int last = from->order;
    HK_EACH (const HkCodeBlock, end, *ends)
        last = MAX(last, end->order);
    struct Step {
        const HkCodeBlock *block;
        const struct Step *before;
        double length;
    } *steps = g_new0(struct Step, (size_t)(last - from->order) + 1), *best = nullptr;
    steps->block = from;
    for (struct Step *step = steps; step <= steps + (last - from->order); step++) {
        if (!step->block)
            continue;
        step->length += length_of(walk, step->block);
        best = (!best || step->length < best->length) && hk_list_has(ends, step->block) ? step : best;
        HK_EACH (const HkCodeBlock, next, step->block->next) {
            struct Step *to = next->order > step->block->order && next->order <= last
                                  ? &steps[next->order - from->order]
                                  : nullptr;
            if (to && (!to->block || step->length < to->length))
                *to = (struct Step){next, step, step->length};
        }
    }
    HkList way = {};
    for (const struct Step *step = best; step; step = step->before)
        hk_list_add(walk->arena, &way, step->block);
    g_free(steps);
    return way;
}

static void add_way(const Walk *walk, const HkList *way, const HkCodeLoop *left_out, HkList *route);

static HkList exits_of(HkArena *arena, const HkRoutine *routine)
{
    HkList exits = {};
    HK_EACH (const HkCodeBlock, block, routine->blocks)
        if (block->next.count == 0)
            hk_list_add(arena, &exits, block);
    return exits;
}

static void add_callee(const Walk *caller, const HkRoutine *callee, HkList *route)
{
    Walk walk = {caller->arena, caller->listing, caller->first, caller->last, nullptr, caller->depth + 1};
    HkList ends = exits_of(walk.arena, callee), way = find_way(&walk, callee->blocks.items[0], &ends);
    add_way(&walk, &way, nullptr, route);
}

static void add_way(const Walk *walk, const HkList *way, const HkCodeLoop *left_out, HkList *route)
{
    for (int i = way->count - 1; i >= 0; i--) {
        const HkCodeBlock *block = way->items[i];
        HK_EACH (const HkInstruction, own,
                 left_out && block->loop == left_out ? (HkList){} : block->instructions)
            if (followed(walk, own) && route->count < LONGEST_ROUTE)
                add_callee(walk, followed(walk, own), route);
            else
                hk_list_add(walk->arena, route, own);
    }
}

static HkList ends_of(HkArena *arena, const HkCodeLoop *loop)
{
    HkList ends = {};
    HK_EACH (const HkCodeBlock, before, loop->head->before)
        if (before->order >= loop->head->order)
            hk_list_add(arena, &ends, before);
    return ends;
}

HkList hk_route_round(HkArena *arena, const HkListing *listing, const HkCodeLoop *loop, bool is_heaviest)
{
    Walk walk = {arena, listing, 0, is_heaviest ? G_MAXINT : -1, loop};
    HkList ends = ends_of(arena, loop), way = find_way(&walk, loop->head, &ends), route = {};
    add_way(&walk, &way, nullptr, &route);
    return route;
}

static HkList way_to(const Walk *walk, const HkCodeBlock *from, const HkCodeLoop *loop)
{
    return find_way(walk, from, &(HkList){(void *[]){(void *)loop->head}, 1, 1});
}

HkList hk_route_to(HkArena *arena, const HkListing *listing, const HkCodeLoop *loop)
{
    Walk walk = {arena, listing, 0, -1};
    HkList way = way_to(&walk, loop->routine->blocks.items[0], loop), route = {};
    add_way(&walk, &way, loop, &route);
    return route;
}

HkList hk_route_again(HkArena *arena, const HkListing *listing, const HkCodeLoop *loop, int first, int last)
{
    const HkCodeLoop *parent = loop->parent;
    Walk onwards = {arena, listing, first, last, parent}, back = {arena, listing, 0, -1, parent};
    HkList ends = parent ? ends_of(arena, parent) : exits_of(arena, loop->routine),
           way = find_way(&onwards, loop->head, &ends), route = {};
    add_way(&onwards, &way, loop, &route);
    way = way_to(&back, parent ? parent->head : loop->routine->blocks.items[0], loop);
    add_way(&back, &way, loop, &route);
    return route;
}

bool hk_loop_follows(HkArena *arena, const HkCodeLoop *loop, const HkCodeLoop *before)
{
    return loop->routine == before->routine && loop->parent == before->parent &&
           way_to(&(Walk){arena, .depth = DEEPEST_CALL}, before->head, loop).count > 0;
}
