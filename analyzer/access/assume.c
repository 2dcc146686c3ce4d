/* Values for the sizes that nobody gave, from the part that each plays in the loops. */
#include "analyzer/access/layout.h"

#include <math.h>
#include <string.h>

enum { ASSUMED_TILE = 32, ASSUMED_ROW = 5000 };
enum {
    ENDS_A_LOOP = 1,
    ENDS_ONE_ALONE = 2,
    STARTS_A_LOOP = 4,
    IS_ROW_LENGTH = 8,
    IS_STEP = 16,
    IS_TILE = 32,
    STARTS_A_ROW = 64,
    IS_TESTED = 128,
    IS_HALO = 256
};

typedef struct {
    const HkValue *size;
    unsigned parts;
    double most; /* that the declared arrays leave room for; or 0 */
} Role;

typedef struct {
    const HkSizes *sizes;
    HkArena *arena;
    HkList roles;
    GHashTable *by_size;
    int positives;
    const HkValue *last_positive;
    bool takes_data;
} Casting;

static void cast(Casting *casting, const HkValue *size, unsigned part)
{
    casting->positives += part == ENDS_A_LOOP;
    casting->last_positive = part == ENDS_A_LOOP ? size : casting->last_positive;
    Role *role = g_hash_table_lookup(casting->by_size, size);
    if (!role) {
        hk_list_add(casting->arena, &casting->roles, role = HK_MAKE(casting->arena, Role, size));
        g_hash_table_insert(casting->by_size, (void *)size, role);
    }
    role->parts |= part;
}

/* `part` is what a size plays here if it adds to the value, and `opposite` if it takes away. */
static void cast_within(Casting *casting, const HkValue *value, unsigned part, unsigned opposite,
                        unsigned step)
{
    if (!hk_value_is_formula(value) && value->type->kind == HK_TYPE_INT &&
        (hk_value_name(value) || (casting->takes_data && value->from & HK_FROM_DATA)))
        cast(casting, value, part);
    bool divides = hk_value_is_op(value, HK_OP_FLOOR_DIV) || hk_value_is_op(value, HK_OP_DIV);
    for (int i = 0;
         hk_value_is_formula(value) && (value->from & ~(unsigned)HK_FROM_COUNTER) && i < value->arg_count;
         i++) {
        bool flips = value->coefficients && value->coefficients[i] < 0;
        if (value->args[i]->type == &hk_type_bool || value->type == &hk_type_bool)
            cast_within(casting, value->args[i], IS_TESTED, IS_TESTED, IS_TESTED);
        else if (divides && i == 1)
            cast_within(casting, value->args[i], step, step, step);
        else if (value->kind == HK_VALUE_PRODUCT && value->scope && !part)
            cast_within(casting, value->args[i], IS_ROW_LENGTH, IS_ROW_LENGTH, IS_STEP);
        else
            cast_within(casting, value->args[i], flips ? opposite : part, flips ? part : opposite, step);
    }
}

static const HkValue *bound_if_asked(const Casting *casting, const HkValue *value)
{
    return casting->sizes ? hk_sizes_bind(casting->sizes, value, false) : value;
}

/* What a declared row's length takes away is its lower bound, as in a(ims:ime, *). */
static void cast_lower_bounds(Casting *casting, const HkSubscript *subscript)
{
    for (; subscript; subscript = subscript->outer)
        for (int i = 0; i < hk_poly_term_count(subscript->stride_bytes); i++) {
            int64_t coefficient;
            const HkValue *term = hk_poly_term(subscript->stride_bytes, i, &coefficient);
            if (coefficient < 0 && term->kind != HK_VALUE_PRODUCT)
                cast_within(casting, bound_if_asked(casting, term), STARTS_A_ROW, 0, IS_STEP);
        }
}

/* Data that gives the bounds of a block or a tile is as good as a size. The rows of a sparse matrix are not.
 */
static bool has_block_bounds(const HkLoop *loop)
{
    return loop->trips && loop->depth > 1 && !loop->may_leave_early &&
           (loop->children.count > 0 || (loop->depth > 2 && !hk_value_varies_in(loop->trips, loop->parent)));
}

/* The bytes that a declaration leaves for an access to move in, at a stride; or 0. */
static int64_t declared_room(const HkAccess *access, int64_t stride)
{
    for (const HkSubscript *subscript = access->subscripts; subscript; subscript = subscript->outer)
        if (subscript->stride_bytes->kind != HK_VALUE_INT || subscript->stride_bytes->integer > stride)
            return subscript->stride_bytes->kind == HK_VALUE_INT ? subscript->stride_bytes->integer : 0;
    const HkArray *array = access->array;
    const HkType *pointer = array->holder && array->holder->var ? array->holder->var->type : nullptr;
    if (pointer && pointer->kind == HK_TYPE_POINTER && pointer->extent &&
        pointer->extent->kind == HK_EXPR_INT)
        return hk_wrapping_mul(pointer->extent->integer, pointer->element->size_bytes);
    return array->var && array->type->kind == HK_TYPE_ARRAY ? array->type->size_bytes : 0;
}

static void fit_declarations(Role *role, const HkLoop *counted, const HkLoop *loop)
{
    HK_EACH (const HkBlock, block, loop->blocks)
        HK_EACH (const HkAccess, access, block->accesses)
            for (int i = 0; i < hk_poly_term_count(access->address); i++) {
                int64_t stride;
                if (hk_poly_term(access->address, i, &stride) != counted->counter)
                    continue;
                double most = floor((double)declared_room(access, hk_gcd(stride, 0)) / fabs((double)stride));
                role->most = most > 1 && (role->most == 0 || most < role->most) ? most : role->most;
            }
    HK_EACH (const HkLoop, child, loop->children)
        fit_declarations(role, counted, child);
}

static bool is_named_like_a_halo(const HkValue *size)
{
    return hk_value_name(size) &&
           g_regex_match_simple("halo|ghost|stencil", hk_value_name(size), G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* As in `do i = first - halo, last + halo`. One that is a loop's whole length is no halo of it. */
static void cast_halos(Casting *casting, const HkValue *length, bool is_whole)
{
    if (!is_whole && !hk_value_is_formula(length) && is_named_like_a_halo(length))
        cast(casting, length, IS_HALO);
    is_whole &= length->arg_count == 1 && length->coefficients && length->coefficients[0] == 1;
    for (int i = 0; hk_value_is_formula(length) && length->from & HK_FROM_SIZE && i < length->arg_count; i++)
        cast_halos(casting, length->args[i], is_whole);
}

static void cast_own(Casting *casting, const HkLoop *loop)
{
    HK_EACH (const HkValue, bound, loop->bounds) {
        const HkValue *bound_here = bound_if_asked(casting, bound);
        unsigned step = loop->children.count ? IS_TILE : IS_STEP;
        casting->positives = 0;
        casting->takes_data = casting->sizes && has_block_bounds(loop);
        cast_within(casting, bound_here, ENDS_A_LOOP, STARTS_A_LOOP, step);
        cast_halos(casting, bound_here, true);
        if (casting->positives == 1)
            cast_within(casting, bound_here, loop->stmt->launch & HK_OVER_THREADS ? IS_TILE : ENDS_ONE_ALONE,
                        STARTS_A_LOOP, step);
        if (casting->positives == 1 && casting->sizes &&
            (bound_here->kind == HK_VALUE_SUM || bound_here == casting->last_positive))
            fit_declarations(g_hash_table_lookup(casting->by_size, casting->last_positive), loop, loop);
    }
    casting->takes_data = false;
    HK_EACH (const HkBlock, block, loop->blocks)
        HK_EACH (const HkAccess, access, block->accesses) {
            cast_within(casting, bound_if_asked(casting, access->address), 0, 0, IS_STEP);
            cast_lower_bounds(casting, access->subscripts);
        }
}

static void cast_all(Casting *casting, const HkLoop *loop)
{
    if (loop->stmt)
        cast_own(casting, loop);
    HkList children = hk_sizes_children(casting->sizes, loop);
    HK_EACH (const HkLoop, child, children)
        cast_all(casting, child);
}

/* Few enough that each thread of a grid-stride loop has work. */
enum { MOST_ASSUMED_BLOCKS = 1 << 18 };

static bool is_named_like_a_step(const HkValue *size)
{
    HK_EACH (const char, name, size->notes)
        if (strstr(name, "inc") || strstr(name, "step"))
            return true;
    return false;
}

static double assumed_value(const Role *role, double extent)
{
    if (role->parts & IS_HALO)
        return 1;
    if (role->parts & IS_TILE)
        return role->most > 0 ? MIN(role->most, ASSUMED_TILE) : ASSUMED_TILE;
    const char *name = hk_value_name(role->size);
    if (name && (g_str_has_prefix(name, "gridDim.") || g_str_has_prefix(name, "get_num_groups(")))
        extent = MIN(extent, MOST_ASSUMED_BLOCKS);
    if (role->parts & ENDS_ONE_ALONE)
        return role->most > 0 ? MIN(role->most, extent) : extent;
    if (role->parts & (STARTS_A_LOOP | STARTS_A_ROW | IS_STEP))
        return 1;
    if (role->parts & ENDS_A_LOOP)
        return extent;
    return role->parts & IS_ROW_LENGTH && !is_named_like_a_step(role->size) ? MIN(extent, ASSUMED_ROW) : 1;
}

HkList hk_assume_sizes(const HkSizes *sizes, int dimensions)
{
    static const double extents[] = {1e8, 1e8, 5000, 300, 70, 30};
    g_autoptr(GHashTable) by_size = g_hash_table_new(nullptr, nullptr);
    Casting casting = {.sizes = sizes, .arena = sizes->flow->arena, .by_size = by_size};
    cast_all(&casting, sizes->flow->body);
    HkList assumed = {};
    HK_EACH (Role, role, casting.roles)
        if (role->parts & IS_ROW_LENGTH && !(role->parts & ENDS_A_LOOP) && is_named_like_a_halo(role->size))
            role->parts = STARTS_A_LOOP; /* it too keeps the loops away from the ends of the rows */
    HK_EACH (const Role, role, casting.roles)
        hk_list_add(casting.arena, &assumed,
                    HK_MAKE(casting.arena, HkAssumed, .size = role->size,
                            .value = assumed_value(role, sizes->extent > 0 ? sizes->extent
                                                                           : extents[MIN(dimensions, 5)]),
                            .is_row_length = (role->parts & ~(unsigned)IS_TESTED) == IS_ROW_LENGTH &&
                                             !is_named_like_a_step(role->size),
                            .is_start = (role->parts & (STARTS_A_LOOP | STARTS_A_ROW | ENDS_ONE_ALONE |
                                                        IS_TILE | IS_STEP)) == STARTS_A_LOOP));
    return assumed;
}

int hk_unset_dimensions(const HkSizes *sizes, const HkLoop *loop)
{
    uint64_t unset = 0, tiles = 0;
    for (const HkLoop *each = loop; each->stmt; each = each->parent) {
        const HkValue *trips = each->trips ? hk_sizes_bind(sizes, each->trips, false) : nullptr;
        if (trips && trips->from && (!(trips->from & HK_FROM_DATA) || has_block_bounds(each)))
            unset |= UINT64_C(1) << each->depth;
        if (each->stmt->launch & HK_OVER_THREADS ||
            (each->stmt->launch & HK_OVER_BLOCKS && loop->stmt->launch & HK_GRID_STRIDE))
            tiles |= UINT64_C(1) << each->depth;
        if (trips && each->bounds.count + (trips->length > 8) > 1 && trips->loops &&
            !(trips->from & HK_FROM_DATA))
            tiles |= UINT64_C(1) << each->depth;
    }
    int most = 0;
    HK_EACH (const HkBlock, block, loop->blocks)
        HK_EACH (const HkAccess, access, block->accesses)
            most = MAX(most, __builtin_popcountll(access->address->loops & unset & ~tiles));
    return MAX(most, 1);
}

HkList hk_nest_sizes(const HkSizes *sizes, const HkLoop *loop)
{
    g_autoptr(GHashTable) by_size = g_hash_table_new(nullptr, nullptr);
    Casting casting = {.arena = sizes->flow->arena, .by_size = by_size};
    for (; loop->stmt; loop = loop->parent)
        cast_own(&casting, loop);
    HkList found = {};
    HK_EACH (const Role, role, casting.roles)
        hk_list_add(casting.arena, &found, role->size);
    return found;
}
