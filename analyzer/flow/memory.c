/* Loads and stores. An array's contents are a chain of the stores made to it, and a load looks back along the
 * chain: for a store to the same address, whose value it takes, or the first that might overlap it. */
#include "analyzer/flow/walk.h"

/* A load gives up after looking back this far, and is then simply not merged with an earlier one. */
enum { LONGEST_LOOK_BACK = 1024, MOST_STORES_SEEN_THROUGH = 256 };

typedef struct {
    HkWalk *walk;
    const HkValue *address;
    const HkType *type;
    const HkExpr *source;
    int64_t part_bytes;
    int steps;
} Search;

static bool are_different_rows(HkValues *values, const HkValue *a, const HkValue *b)
{
    return a && b && a->kind == b->kind && a->arg_count > 0 && b->arg_count > 0 &&
           (a->kind == HK_VALUE_LOAD || a->kind == HK_VALUE_ADDRESS) &&
           hk_addresses_are_disjoint(values, a->args[0], 1, b->args[0], 1);
}

bool hk_addresses_are_disjoint(HkValues *values, const HkValue *a, int64_t a_bytes, const HkValue *b,
                               int64_t b_bytes)
{
    if (hk_poly_shape(values, a) == hk_poly_shape(values, b)) {
        int64_t gap = hk_wrapping_add(hk_poly_constant(a), hk_wrapping_mul(hk_poly_constant(b), -1));
        return gap >= b_bytes || gap <= -a_bytes;
    }
    if (are_different_rows(values, hk_poly_anchor(a), hk_poly_anchor(b)))
        return true;
    const HkValue *gap = hk_poly_add(values, a, -1, b);
    int64_t period = MAX(hk_poly_content(gap), 1), phase = hk_poly_constant(gap) % period;
    phase += phase < 0 ? period : 0;
    return (phase >= b_bytes && phase <= period - a_bytes) ||
           hk_value_is_never_negative(values, hk_poly_offset(values, gap, -b_bytes)) ||
           hk_value_is_never_negative(values, hk_poly_add(values, hk_value_int(values, -a_bytes), -1, gap));
}

/* A STORE keeps the size of what it stored in `integer`. */
static bool leaves_alone(HkValues *values, const HkValue *change, const HkValue *address, const HkType *type)
{
    if (change->kind == HK_VALUE_CLOBBER)
        return !change->integer && type->kind != HK_TYPE_REAL;
    return hk_addresses_are_disjoint(values, address, type->size_bytes, change->args[1], change->integer);
}

static bool loop_leaves_alone(HkValues *values, const HkValue *head, const HkValue *address,
                              const HkType *type)
{
    if (head->notes.count > MOST_STORES_SEEN_THROUGH)
        return false;
    HK_EACH (const HkValue, change, head->notes)
        if (!leaves_alone(values, change, address, type))
            return false;
    return true;
}

/* Where the verdict on hoisting a load out of a pass is kept. Probes know less, so theirs is kept apart. */
static void **stays_in(HkWalk *walk, const HkPass *pass, const HkExpr *source)
{
    return hk_walk_recall(walk, (const void *)hk_walk_recall(walk, pass->memo, source),
                          pass->is_probe ? pass->memo : nullptr);
}

static bool hoists(const Search *search, const HkValue *head)
{
    HkPass *pass = search->walk->pass;
    while (pass && pass->loop != head->loop)
        pass = pass->outer;
    if (!pass || hk_value_varies_in(search->address, head->loop) ||
        (pass->is_probe && search->type->kind == HK_TYPE_REAL) ||
        *stays_in(search->walk, pass, search->source))
        return false;
    hk_list_add(search->walk->arena, &pass->hoisted,
                HK_MAKE(search->walk->arena, HkHoisted, head, search->address, search->type, search->source));
    return true;
}

void hk_memory_check_hoisted(HkWalk *walk)
{
    HK_EACH (const HkHoisted, load, walk->pass->hoisted)
        if (!loop_leaves_alone(walk->values, load->head, load->address, load->type)) {
            *stays_in(walk, walk->pass, load->source) = walk;
            walk->pass->has_learnt = true;
        }
}

static bool is_same_kind(const HkValue *value, const HkType *type)
{
    return type->kind == HK_TYPE_REAL ? value->type == type : hk_value_is_integral(value);
}

/* The value stored at the address, or the contents that the load must read; `is_stored` says which. */
static const HkValue *look_back(Search *search, const HkValue *contents, bool *is_stored);

static const HkValue *load_from(const Search *search, const HkValue *found, bool is_stored)
{
    if (is_stored)
        return found;
    HkWalk *walk = search->walk;
    const HkValue *args[] = {search->address, found};
    HkValue *load = hk_value_intern(walk->values, (HkValue){.kind = HK_VALUE_LOAD,
                                                            .type = search->type,
                                                            .arg_count = 2,
                                                            .args = args,
                                                            .integer = search->part_bytes,
                                                            .array = hk_array_at(walk, search->address)});
    if (!load->source) {
        load->source = search->source;
        const char *name = !load->scope ? hk_array_element_name(walk, search->address) : nullptr;
        if (load->type->kind == HK_TYPE_POINTER)
            load->variable = name;
        else if (name)
            hk_walk_name(walk, load, name);
    }
    return load;
}

/* The contents that both arms of a join began from, if neither arm can have changed the address. */
static const HkValue *before_branch(Search *search, const HkValue *join)
{
    const HkValue *sides[] = {join->args[1], join->args[2]};
    while (sides[0] != sides[1] && ++search->steps < LONGEST_LOOK_BACK) {
        const HkValue **later = &sides[sides[1]->id > sides[0]->id];
        if (hk_value_is_op(*later, HK_OP_SELECT))
            *later = before_branch(search, *later);
        else if ((*later)->kind == HK_VALUE_STORE &&
                 leaves_alone(search->walk->values, *later, search->address, search->type))
            *later = (*later)->args[0];
        else
            return nullptr;
        if (!*later)
            return nullptr;
    }
    return sides[0] == sides[1] ? sides[0] : nullptr;
}

static const HkValue *look_back_both(Search *search, const HkValue *join, bool *is_stored)
{
    const HkValue *found[2];
    bool stored[2] = {false, false};
    for (int i = 0; i < 2; i++)
        found[i] = look_back(search, join->args[1 + i], &stored[i]);
    *is_stored = stored[0] || stored[1];
    if (!*is_stored)
        return found[0] == found[1] ? found[0] : join;
    return hk_value_select(search->walk->values, join->args[0], load_from(search, found[0], stored[0]),
                           load_from(search, found[1], stored[1]));
}

static const HkValue *look_back(Search *search, const HkValue *contents, bool *is_stored)
{
    HkValues *values = search->walk->values;
    while (++search->steps < LONGEST_LOOK_BACK) {
        g_assert(contents);
        HkValueKind kind = contents->kind;
        if (kind == HK_VALUE_OP) {
            const HkValue *before = before_branch(search, contents);
            if (!before)
                return look_back_both(search, contents, is_stored);
            contents = before;
            continue;
        }
        if (kind == HK_VALUE_STORE && contents->args[1] == search->address &&
            contents->integer == search->type->size_bytes && is_same_kind(contents->args[2], search->type)) {
            *is_stored = true;
            return contents->args[2];
        }
        bool passes =
            kind == HK_VALUE_HEAD ? hoists(search, contents)
            : kind == HK_VALUE_AFTER
                ? loop_leaves_alone(values, contents->args[1], search->address, search->type)
                : kind >= HK_VALUE_STORE && leaves_alone(values, contents, search->address, search->type);
        if (!passes)
            break;
        contents = contents->args[0];
    }
    return contents;
}

static const HkValue *load_part(HkWalk *walk, HkArray *array, Search search)
{
    bool is_stored = false;
    const HkValue *found = look_back(&search, hk_state_get(&walk->state, array), &is_stored);
    return load_from(&search, found, is_stored);
}

static void record(HkWalk *walk, HkAccess access)
{
    HkBlock *block = walk->state.block;
    walk->pass->has_worked |= access.is_store;
    if (walk->pass->is_probe)
        return;
    access.array->is_in_memory |=
        hk_poly_shape(walk->values, access.address) != hk_poly_anchor(access.address);
    access.block = block;
    access.order = walk->order++;
    const HkExpr *element = access.source;
    while (element->kind == HK_EXPR_MEMBER)
        element = element->args[0];
    if (element->kind == HK_EXPR_INDEX && element->args[0]->kind == HK_EXPR_INDEX)
        access.subscripts = *hk_walk_recall(walk, element, walk);
    hk_list_add(walk->arena, &block->accesses, hk_arena_copy(walk->arena, &access, sizeof access));
    if (access.is_store || !block->loop->stmt || hk_value_varies_in(access.value, block->loop))
        block->weight += hk_work_weight(access.is_store ? HK_WORK_STORE : HK_WORK_LOAD);
}

static bool is_whole_scalar(const HkArray *array, const HkValue *address, const HkType *type)
{
    return address->kind == HK_VALUE_ADDRESS && array->type->kind == type->kind &&
           array->type->size_bytes == type->size_bytes;
}

const HkValue *hk_memory_load(HkWalk *walk, const HkValue *address, const HkType *type, const HkExpr *source)
{
    HkArray *array = hk_array_at(walk, address);
    if (array->is_scalar) {
        const HkValue *held = hk_state_get(&walk->state, array);
        if (is_whole_scalar(array, address, type))
            return held;
        hk_list_add(walk->arena, &walk->state.block->arguments, held); /* its bits, read as another type */
        return hk_walk_unknown(walk, type, source);
    }
    const HkType *part = type->kind == HK_TYPE_COMPLEX ? type->element : type;
    const HkValue *value = load_part(walk, array, (Search){walk, address, part, source, 0, 0});
    if (part != type) {
        Search second = {
            walk, hk_poly_offset(walk->values, address, part->size_bytes), part, source, part->size_bytes, 0};
        value =
            hk_value_plain(walk->values, HK_OP_COMPLEX, type, value, load_part(walk, array, second), nullptr);
    }
    record(walk, (HkAccess){.array = array,
                            .address = address,
                            .value = value,
                            .size_bytes = type->size_bytes,
                            .source = source});
    return value;
}

const HkValue *hk_memory_head(HkWalk *walk, HkArray *array)
{
    const HkValue *before = hk_state_get(&walk->state, array);
    HkLoop *loop = walk->pass->loop;
    return *hk_walk_recall(walk, walk->pass, array) = hk_value_fresh(walk->values,
                                                                     (HkValue){.kind = HK_VALUE_HEAD,
                                                                               .type = &hk_type_void,
                                                                               .arg_count = 1,
                                                                               .args = &before,
                                                                               .loop = loop},
                                                                     loop);
}

static void change(HkWalk *walk, HkArray *array, HkValue pattern)
{
    pattern.type = &hk_type_void;
    const HkValue *contents = hk_walk_opaque(walk, pattern, true);
    hk_state_set(walk, array, contents);
    for (const HkPass *pass = walk->pass; pass && pass->memo; pass = pass->outer) {
        HkValue *head = *hk_walk_recall(walk, pass, array);
        if (head)
            hk_list_add(walk->arena, &head->notes, contents);
    }
}

static void store_part(HkWalk *walk, HkArray *array, const HkValue *address, const HkValue *value,
                       int64_t size_bytes)
{
    const HkValue *args[] = {hk_state_get(&walk->state, array), address, value};
    change(walk, array,
           (HkValue){.kind = HK_VALUE_STORE, .arg_count = 3, .args = args, .integer = size_bytes});
}

/* Memory from an allocator is called after the first place that the user keeps it in. */
static void name_pointee(HkWalk *walk, const HkValue *address, const HkValue *pointer, const HkType *type,
                         const HkExpr *place)
{
    HkArray *array = hk_array_at(walk, pointer);
    if (array->type == &hk_type_void)
        array->type = type->element;
    array->is_restrict |= place->kind == HK_EXPR_VAR && place->var->is_restrict && !walk->context->caller;
    if (array->is_named || (place->kind == HK_EXPR_VAR &&
                            (walk->context->caller || place->var->storage == HK_STORAGE_TEMPORARY)))
        return;
    const char *member = place->kind == HK_EXPR_MEMBER ? hk_array_element_name(walk, address) : nullptr;
    array->is_named = member || !walk->context->caller;
    array->name = member ? member : array->is_named ? hk_expr_text(walk->arena, place) : array->name;
}

static bool mentions(const HkValue *value, const HkValue *part)
{
    for (int i = 0; hk_value_is_formula(value) && i < value->arg_count; i++)
        if (mentions(value->args[i], part))
            return true;
    return value == part;
}

void hk_memory_store(HkWalk *walk, const HkValue *address, const HkType *type, const HkValue *value,
                     const HkExpr *source)
{
    HkArray *array = hk_array_at(walk, address);
    if (type->kind == HK_TYPE_POINTER && hk_poly_anchor(value))
        name_pointee(walk, address, value, type, source);
    if (array->is_scalar) {
        /* After `n = n / 2`, the n that --set gives is still the first. */
        const HkValue *before = hk_state_get(&walk->state, array);
        bool is_renamed = !value->scope && hk_value_name(before) && mentions(value, before);
        hk_state_set(walk, array,
                     is_whole_scalar(array, address, type) ? value
                                                           : hk_walk_unknown(walk, array->type, source));
        if (!value->variable && type->kind != HK_TYPE_POINTER && array->var->storage == HK_STORAGE_LOCAL)
            ((HkValue *)value)->variable = array->var->name;
        if (type->kind != HK_TYPE_POINTER && array->var->storage != HK_STORAGE_TEMPORARY &&
            !walk->context->caller && !is_renamed)
            hk_walk_name(walk, value, array->name);
        return;
    }
    if (type->kind == HK_TYPE_COMPLEX) {
        int64_t part_bytes = type->element->size_bytes;
        store_part(walk, array, address, value->args[0], part_bytes);
        store_part(walk, array, hk_poly_offset(walk->values, address, part_bytes), value->args[1],
                   part_bytes);
    } else {
        store_part(walk, array, address, value, type->size_bytes);
    }
    const char *name = type->kind == HK_TYPE_INT && !value->scope && value->from
                           ? hk_array_element_name(walk, address)
                           : nullptr;
    if (name)
        hk_walk_name(walk, value, name);
    record(walk, (HkAccess){.array = array,
                            .address = address,
                            .value = value,
                            .size_bytes = type->size_bytes,
                            .source = source,
                            .is_store = true});
}

/* A callee is taken to set up the sizes and pointers in a caller's own variable, but to change no others. */
void hk_memory_forget(HkWalk *walk, HkArray *array, const void *origin)
{
    const HkValue *before = hk_state_get(&walk->state, array);
    /* Fortran passes everything by address. A size that a loop hands on is taken to be left alone. */
    if (array->is_scalar && !walk->watched && walk->flow->function->is_fortran && walk->pass->loop->stmt &&
        before != array->initial && before->from == HK_FROM_SIZE && array->type->kind == HK_TYPE_INT &&
        !array->type->is_unsigned && before->kind != HK_VALUE_UNKNOWN)
        return;
    if (array->is_scalar) {
        const HkValue *value =
            hk_walk_unknown(walk, array->type, (const void *)hk_walk_recall(walk, origin, array));
        hk_list_add(walk->arena, &walk->state.block->arguments, before);
        hk_memory_store(walk, hk_array_address(walk, array->var), array->type, value,
                        hk_expr_var(walk->arena, walk->values->at, array->var));
        return;
    }
    array->is_in_memory = true;
    change(walk, array,
           (HkValue){.kind = HK_VALUE_CLOBBER,
                     .arg_count = 1,
                     .args = &before,
                     .integer = walk->watched || (array->var && !walk->pass->loop->stmt)});
}

void hk_memory_clobber(HkWalk *walk, const HkValue *address, const void *origin)
{
    hk_memory_forget(walk, hk_array_at(walk, address), origin);
}
