/* What neighbouring iterations have in common: values that one makes again after another has, and elements
 * that one stores and a later one loads. Both follow from reading an address as a track and a phase along it.
 */
#include "analyzer/dag.h"

/* An element that was stored longer ago than this is an earlier row's, or holds nothing up. */
enum { LONGEST_CARRY = 64 };

/* Two nodes with the same track make the same value, `phase` iterations apart. */
typedef struct {
    HkNode *node;
    const HkValue *track;
    int64_t phase;
    bool moves;
} Place;

const HkValue *hk_address_stride(HkValues *values, const HkValue *address, const HkLoop *loop)
{
    const HkValue *rest,
        *stride = hk_poly_split(values, hk_poly_shape(values, address), loop->counter, &rest);
    return hk_value_varies_in(stride, loop) || hk_value_varies_in(rest, loop) ? nullptr : stride;
}

/* Takes as many whole strides out of an address as go into its first term, or into its constant. */
static Place place_of_address(HkValues *values, HkNode *node, const HkValue *address, const HkLoop *loop)
{
    const HkValue *stride = hk_address_stride(values, address, loop);
    if (!stride || hk_value_is_int(stride, 0))
        return (Place){node, stride ? address : nullptr, 0, false};
    int64_t step = hk_poly_constant(stride), offset = hk_poly_constant(address);
    if (stride->kind != HK_VALUE_INT) {
        const HkValue *term = hk_poly_term(stride, hk_poly_term_count(stride) - 1, &step);
        offset = hk_poly_constant(hk_poly_split(values, address, term, nullptr));
    }
    int64_t phase = hk_wrapping_mul(hk_floor_div(offset, hk_gcd(step, 0)), step < 0 ? -1 : 1);
    return (Place){node, hk_poly_add(values, address, hk_wrapping_mul(phase, -1), stride), phase, true};
}

static int compare_places(const void *first, const void *second)
{
    const Place *a = first, *b = second;
    if (a->track != b->track)
        return a->track->id - b->track->id;
    return a->phase > b->phase ? -1 : a->phase < b->phase;
}

/* An operation's track is that of its inputs, and of how far apart their phases are. */
static Place place_of_operation(HkValues *values, HkNode *node, const Place *places)
{
    Place parts[3], place = {.node = node};
    int count = node->inputs.count;
    if (node->value->kind != HK_VALUE_OP || count != node->value->arg_count || count == 0)
        return place;
    for (int i = 0; i < count; i++)
        if (!(parts[i] = places[((const HkNode *)node->inputs.items[i])->index]).track)
            return place;
    if (count == 2 && hk_op_info(node->value->op)->commutes)
        qsort(parts, 2, sizeof *parts, compare_places);
    const HkValue *tracks[3];
    int64_t lags[3];
    for (int i = 0; i < count; i++) {
        if (parts[i].moves && !place.moves)
            place.phase = parts[i].phase, place.moves = true;
        tracks[i] = parts[i].track;
        lags[i] = parts[i].moves ? hk_wrapping_add(parts[i].phase, hk_wrapping_mul(place.phase, -1)) : 0;
    }
    place.track = hk_value_intern(values, (HkValue){.kind = HK_VALUE_UNKNOWN,
                                                    .op = node->value->op,
                                                    .type = node->value->type,
                                                    .arg_count = count,
                                                    .args = tracks,
                                                    .coefficients = lags});
    return place;
}

/* Sorted by track and leading phase first, each load takes its value from the nearest store ahead of it. */
static void add_carries(HkArena *arena, HkDag *dag, const HkList *accesses)
{
    const HkValue *trips = dag->loop->trips;
    int64_t reach = trips && trips->kind == HK_VALUE_INT ? MIN(trips->integer, LONGEST_CARRY) : LONGEST_CARRY;
    const Place *store = nullptr;
    HK_EACH (const Place, access, *accesses) {
        if (store && store->track != access->track)
            store = nullptr;
        if (access->node->store)
            store = access;
        else if (store && store->phase - access->phase < reach) {
            HkNode *from = store->node->inputs.items[0];
            if (hk_value_is_op(from->value, HK_OP_COMPLEX))
                from = from->inputs.count == 2 ? from->inputs.items[access->node->value->integer != 0] : from;
            hk_list_add(arena, &dag->carries,
                        HK_MAKE(arena, HkCarry, from, access->node,
                                access->moves ? store->phase - access->phase : 1, store->node->store->array));
        }
    }
}

/* At one phase, a load sees what an earlier iteration stored only if the address stands still. */
static int compare_accesses(const void *first, const void *second)
{
    const Place *a = first, *b = second;
    int order = compare_places(a, b), stores_last = (a->node->store != nullptr) - (b->node->store != nullptr);
    return order ? order : a->moves ? stores_last : -stores_last;
}

static void set_reuse_gaps(HkList *moving)
{
    hk_list_sort(moving, compare_places);
    for (int i = 1; i < moving->count; i++) {
        const Place *ahead = moving->items[i - 1], *place = moving->items[i];
        if (ahead->track == place->track)
            place->node->reuse_gap = ahead->phase - place->phase;
    }
}

void hk_dag_relate_iterations(HkValues *values, HkDag *dag)
{
    HkArena *arena = values->arena;
    Place *places = HK_NEW_ARRAY(arena, Place, dag->nodes.count);
    HkList accesses = {}, moving = {};
    HK_EACH (HkNode, node, dag->nodes) {
        Place *place = &places[node_index];
        bool loads = !node->store && node->value->kind == HK_VALUE_LOAD && !node->is_invariant;
        if (loads || (node->store && !node->is_duplicate)) {
            const HkValue *address = loads
                                         ? hk_poly_offset(values, node->value->args[0], -node->value->integer)
                                         : node->store->address;
            *place = place_of_address(values, node, address, dag->loop);
            if (place->track)
                hk_list_add(arena, &accesses, hk_arena_copy(arena, place, sizeof *place));
            if (place->track && loads)
                place->track =
                    place->moves ? hk_poly_offset(values, place->track, node->value->integer) : nullptr;
        } else if (!node->store) {
            *place = node->is_invariant ? (Place){node, node->value, 0, false}
                                        : place_of_operation(values, node, places);
        }
    }
    hk_list_sort(&accesses, compare_accesses);
    add_carries(arena, dag, &accesses);
    /* What is worked out from an element that has been overwritten since is not the same value again. */
    bool *is_stale = HK_NEW_ARRAY(arena, bool, dag->nodes.count);
    HK_EACH (const HkCarry, carry, dag->carries)
        if (carry->to->value->kind == HK_VALUE_LOAD) {
            is_stale[carry->to->index] = true;
            carry->to->reuse_gap = carry->distance;
        }
    HK_EACH (const HkNode, node, dag->nodes) {
        HK_EACH (const HkNode, input, node->inputs)
            is_stale[node_index] |= is_stale[input->index];
        if (places[node_index].moves && places[node_index].track && !node->store && !is_stale[node_index])
            hk_list_add(arena, &moving, &places[node_index]);
    }
    set_reuse_gaps(&moving);
}
