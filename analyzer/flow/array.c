/* Which array an address lies in, and what the user calls it. */
#include "analyzer/flow/walk.h"

/* An array in a struct that is larger than this is a field of the program, not a part of one element. */
enum { LARGEST_ELEMENT_PART_BYTES = 512 };

const HkValue *hk_walk_opaque(HkWalk *walk, HkValue pattern, bool is_fresh)
{
    if (pattern.type->kind != HK_TYPE_COMPLEX)
        return is_fresh ? hk_value_fresh(walk->values, pattern,
                                         walk->pass->loop->stmt ? walk->pass->loop : nullptr)
                        : hk_value_intern(walk->values, pattern);
    const HkType *type = pattern.type;
    pattern.type = type->element;
    const HkValue *real = hk_walk_opaque(walk, pattern, is_fresh);
    pattern.integer = 1;
    return hk_value_plain(walk->values, HK_OP_COMPLEX, type, real, hk_walk_opaque(walk, pattern, is_fresh),
                          nullptr);
}

static HkArray *new_array(HkWalk *walk, HkArray pattern)
{
    HkArray *array = hk_arena_copy(walk->arena, &pattern, sizeof pattern);
    array->slot = walk->arrays.count;
    hk_list_add(walk->arena, &walk->arrays, array);
    array->initial = hk_walk_opaque(walk,
                                    (HkValue){.kind = HK_VALUE_INPUT,
                                              .type = array->is_scalar ? array->type : &hk_type_void,
                                              .array = array},
                                    false);
    return array;
}

/* The array remembered under a pair of keys, made from the pattern the first time. */
static HkArray *array_under(HkWalk *walk, const void *a, const void *b, HkArray pattern)
{
    void **known = hk_walk_recall(walk, a, b);
    pattern.is_in_memory = true;
    if (!*known)
        *known = new_array(walk, pattern);
    return *known;
}

/* Runs a constant table's initialiser apart from the function, and keeps what it leaves. */
static void fill_table(HkWalk *walk, HkArray *array)
{
    HkState state = walk->state;
    HkPass *pass = walk->pass;
    walk->pass = HK_MAKE(walk->arena, HkPass, .loop = HK_NEW(walk->arena, HkLoop));
    walk->state = (HkState){.block = hk_state_new_block(walk, nullptr)};
    hk_walk_stmts(walk, &array->var->initializer);
    array->initial = hk_state_get(&walk->state, array);
    walk->state = state;
    walk->pass = pass;
}

HkArray *hk_array_of_variable(HkWalk *walk, const HkVar *var)
{
    HkArray **recent = &walk->recent[((uintptr_t)var >> 4) % G_N_ELEMENTS(walk->recent)];
    if (*recent && (*recent)->var == var)
        return *recent;
    void **known = hk_walk_recall(walk, var, nullptr);
    if (*known)
        return *recent = *known;
    bool is_scalar = hk_type_is_number(var->type) || var->type->kind == HK_TYPE_POINTER;
    HkArray *array = *known =
        new_array(walk, (HkArray){.name = var->name,
                                  .type = var->type,
                                  .var = var,
                                  .is_scalar = is_scalar,
                                  .is_distinct = true,
                                  .is_named = true,
                                  .is_in_memory = !is_scalar && hk_var_outlives_call(var)});
    if (is_scalar && var->storage != HK_STORAGE_TEMPORARY)
        hk_walk_name(walk, array->initial, var->name);
    if (var->type->kind == HK_TYPE_INT &&
        (var->storage == HK_STORAGE_GLOBAL ||
         (var->storage == HK_STORAGE_STATIC && !var->function && walk->flow->function->is_fortran)))
        hk_list_add(walk->arena, &walk->globals, array);
    if (var->initializer.count > 0)
        fill_table(walk, array);
    return array;
}

const HkValue *hk_array_address(HkWalk *walk, const HkVar *var)
{
    static const HkType pointer = {.kind = HK_TYPE_POINTER, .size_bytes = 8, .element = &hk_type_void};
    HkArray *array = hk_array_of_variable(walk, var);
    if (array->address)
        return array->address;
    HkValue *address =
        hk_value_intern(walk->values, (HkValue){.kind = HK_VALUE_ADDRESS, .type = &pointer, .array = array});
    address->target = array;
    return array->address = address;
}

/* A member of `this` goes by its own name, and the elements of a container by the container's. */
static void append_member(const HkWalk *walk, GString *name, const HkField *field, bool is_pointer)
{
    if (strcmp(name->str, "this") == 0)
        g_string_assign(name, field->name);
    else if (*field->name)
        g_string_append_printf(name, "%s%s",
                               walk->flow->function->is_fortran ? "%"
                               : is_pointer                     ? "->"
                                                                : ".",
                               field->name);
}

static bool is_written_as_pointer(const HkArray *array)
{
    return !array->var && !(array->holder && array->holder->var && array->holder->var->is_alias);
}

/* Appends the members and subscripts that lead to an offset within a type. Subscripts that vary are left
 * empty. */
static void append_path(const HkWalk *walk, GString *name, const HkType *type, int64_t offset,
                        bool is_constant, bool is_pointer)
{
    bool is_fortran = walk->flow->function->is_fortran;
    if (type->kind == HK_TYPE_ARRAY && type->element->size_bytes > 0) {
        int64_t index = hk_floor_div(offset, type->element->size_bytes);
        g_string_append_c(name, is_fortran ? '(' : '[');
        if (is_constant)
            g_string_append_printf(name, "%" G_GINT64_FORMAT, index + is_fortran);
        g_string_append_c(name, is_fortran ? ')' : ']');
        append_path(walk, name, type->element, offset - index * type->element->size_bytes, is_constant,
                    false);
    }
    HK_EACH (const HkField, field, type->fields)
        if (offset >= field->offset_bytes && offset < field->offset_bytes + MAX(field->type->size_bytes, 1)) {
            append_member(walk, name, field, is_pointer);
            if (field->dimension)
                g_string_append_printf(g_string_prepend(name, "size("), ",%d)", field->dimension);
            append_path(walk, name, field->type, offset - field->offset_bytes, is_constant, false);
            return;
        }
}

static const char *path_to(HkWalk *walk, const HkValue *address, bool is_constant)
{
    const HkArray *array = hk_array_at(walk, address);
    g_autoptr(GString) name = g_string_new(array->name);
    int64_t offset = hk_poly_constant(address);
    const HkType elements = {.kind = HK_TYPE_ARRAY, .element = array->type};
    bool is_one_record =
        array->type->kind == HK_TYPE_RECORD && offset >= 0 && offset < array->type->size_bytes;
    append_path(walk, name, array->var || is_one_record ? array->type : &elements, offset, is_constant,
                is_one_record && is_written_as_pointer(array));
    return hk_arena_printf(walk->arena, "%s", name->str);
}

const char *hk_array_element_name(HkWalk *walk, const HkValue *address)
{
    const HkValue *anchor = hk_poly_anchor(address);
    return anchor && hk_poly_shape(walk->values, address) == anchor ? path_to(walk, address, true) : nullptr;
}

/* The innermost member that holds an offset, in a type or an array of it; nullptr if it is in no struct. */
static const HkField *field_at(const HkType *type, int64_t offset, bool *is_in_array)
{
    while (type->kind == HK_TYPE_ARRAY)
        type = type->element, *is_in_array = true;
    if (type->size_bytes > 0)
        offset -= hk_floor_div(offset, type->size_bytes) * type->size_bytes;
    HK_EACH (const HkField, field, type->fields)
        if (offset >= field->offset_bytes && offset < field->offset_bytes + field->type->size_bytes) {
            const HkField *inner = field_at(field->type, offset - field->offset_bytes, is_in_array);
            return inner ? inner : field;
        }
    return nullptr;
}

/* What a pointer kept at an address reaches. Pointers in one member, or one array of pointers, share an
 * array. */
static HkArray *reached_from(HkWalk *walk, const HkValue *address, const HkType *element)
{
    HkArray *holder = hk_array_at(walk, address);
    bool is_in_array = false;
    int64_t offset = hk_poly_constant(address);
    const HkField *field = field_at(holder->type, offset, &is_in_array);
    /* Two members of one struct type hold the same fields, so the key is the path and not the field. */
    const char *name = field ? path_to(walk, address, false) : holder->name;
    HkArray *array = array_under(
        walk, holder,
        g_intern_string(field ? name + (g_str_has_prefix(name, holder->name) ? strlen(holder->name) : 0)
                              : ""),
        (HkArray){.name = name,
                  .type = element,
                  .holder = holder,
                  .is_named = true,
                  .is_distinct = field && field->is_owner,
                  .is_restrict = field && field->is_restrict});
    array->is_rows |=
        !field || is_in_array || hk_poly_shape(walk->values, address) != hk_poly_anchor(address);
    return array;
}

const HkValue *hk_array_member(HkWalk *walk, const HkValue *record, const HkField *field)
{
    const HkValue *address = hk_poly_offset(walk->values, record, field->offset_bytes);
    const HkType *type = field->type;
    if (type->kind != HK_TYPE_ARRAY || (type->extent && type->size_bytes <= LARGEST_ELEMENT_PART_BYTES))
        return address;
    HkValue *anchor =
        hk_value_intern(walk->values, (HkValue){.kind = HK_VALUE_ADDRESS,
                                                .arg_count = 1,
                                                .args = &address,
                                                .type = hk_type_pointer(walk->arena, type->element)});
    if (!anchor->target) {
        HkArray *holder = hk_array_at(walk, record);
        g_autoptr(GString) path = g_string_new(holder->name);
        append_member(walk, path, field, is_written_as_pointer(holder));
        const char *name = hk_arena_printf(walk->arena, "%s", path->str);
        anchor->target = array_under(walk, holder, field,
                                     (HkArray){.name = name,
                                               .type = type->element,
                                               .holder = holder,
                                               .is_distinct = true,
                                               .is_restrict = holder->is_restrict,
                                               .is_named = true});
        anchor->target->is_rows |= record != hk_poly_anchor(record);
    }
    return anchor;
}

static HkArray *either(HkWalk *walk, const HkValue *select)
{
    const HkValue *a = select->args[1], *b = select->args[2];
    if (!hk_poly_anchor(a) || !hk_poly_anchor(b))
        return hk_array_at(walk, hk_poly_anchor(a) ? a : b);
    HkArray *x = hk_array_at(walk, a), *y = hk_array_at(walk, b);
    return x == y ? x : array_under(walk, x, y, (HkArray){.name = x->name, .type = select->type->element});
}

static HkArray *find_target(HkWalk *walk, const HkValue *anchor)
{
    const HkType *element = anchor->type->element;
    if (anchor->kind == HK_VALUE_LOAD)
        return reached_from(walk, anchor->args[0], element);
    if (anchor->kind == HK_VALUE_EXIT)
        return hk_array_at(walk, anchor->args[0]);
    if (hk_value_is_op(anchor, HK_OP_SELECT))
        return either(walk, anchor);
    const HkArray *holder = anchor->array;
    return array_under(walk, holder, &hk_type_void,
                       (HkArray){.name = holder ? holder->name : "?",
                                 .type = element,
                                 .holder = holder,
                                 .is_named = true,
                                 .is_restrict = holder && holder->var && holder->var->is_restrict});
}

HkArray *hk_array_at(HkWalk *walk, const HkValue *address)
{
    HkValue *anchor = (HkValue *)hk_poly_anchor(address);
    if (!anchor)
        return array_under(walk, nullptr, &hk_type_void, (HkArray){.name = "?", .type = &hk_type_void});
    if (!anchor->target)
        anchor->target = find_target(walk, anchor);
    return anchor->target;
}

const HkValue *hk_walk_unknown(HkWalk *walk, const HkType *type, const void *origin)
{
    HkValue *value = (HkValue *)hk_walk_opaque(walk, (HkValue){.kind = HK_VALUE_UNKNOWN, .type = type}, true);
    if (type->kind == HK_TYPE_POINTER)
        value->target = array_under(walk, (const void *)hk_walk_recall(walk, origin, walk->context),
                                    type->element, (HkArray){.name = "?", .type = type->element});
    return value;
}

void hk_walk_name(HkWalk *walk, const HkValue *value, const char *name)
{
    HkList *names = &((HkValue *)value)->notes;
    if (value->scope || !value->from || hk_poly_anchor(value) || value->kind == HK_VALUE_SUM ||
        names->count == 8)
        return;
    hk_list_add_once(walk->arena, names, name);
    if (g_str_has_prefix(names->items[0], "size(")) { /* a variable's name is the handier one */
        void *first = names->items[0];
        names->items[0] = names->items[names->count - 1];
        names->items[names->count - 1] = first;
    }
}

bool hk_array_is_per_block(const HkArray *array)
{
    const HkVar *var = array->var ? array->var : array->holder ? array->holder->var : nullptr;
    return var && var->is_per_block;
}
