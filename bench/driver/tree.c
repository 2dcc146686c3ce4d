/* Follows each address back to the parameter or the variable that it is reached from. */
#include "bench/driver/inputs.h"

#include "analyzer/summary.h"

#include <string.h>

enum { DEEPEST_POINTER = 12 };

bool hk_input_is_number(const HkInput *input)
{
    return input->node.kind == HK_NODE_REAL || input->node.kind == HK_NODE_INT;
}

HkInput *hk_input_element(const HkInput *array)
{
    return array->children.count ? array->children.items[0] : nullptr;
}

const HkDeclaration *hk_input_declaration(const HkInput *input)
{
    return input->var ? input->var->declaration : input->field ? input->field->declaration : nullptr;
}

static const HkType *innermost(const HkType *type)
{
    while (type->kind == HK_TYPE_ARRAY)
        type = type->element;
    return type;
}

/* What is not looked into is a record with no members. */
static HkInput *new_input(HkInputs *inputs, HkInput *parent, const HkType *type, const char *name)
{
    static const HkNodeKind kinds[] = {
        [HK_TYPE_VOID] = HK_NODE_RECORD,     [HK_TYPE_INT] = HK_NODE_INT,
        [HK_TYPE_REAL] = HK_NODE_REAL,       [HK_TYPE_COMPLEX] = HK_NODE_REAL,
        [HK_TYPE_POINTER] = HK_NODE_POINTER, [HK_TYPE_ARRAY] = HK_NODE_ARRAY,
        [HK_TYPE_RECORD] = HK_NODE_RECORD,   [HK_TYPE_OPAQUE] = HK_NODE_RECORD};
    HkInput *input = HK_MAKE(inputs->arena, HkInput, .number = inputs->all.count, .name = name, .type = type,
                             .parent = parent,
                             .node = {kinds[type->kind], .size_bytes = type->size_bytes,
                                      .is_complex = type->kind == HK_TYPE_COMPLEX});
    hk_list_add(inputs->arena, &inputs->all, input);
    hk_list_add(inputs->arena, parent ? &parent->children : &inputs->roots, input);
    return input;
}

/* `seen_as` stands in for the element of a pointer to void. */
static HkInput *element_of(HkInputs *inputs, HkInput *array, const HkType *seen_as)
{
    const HkType *type = innermost(array->type->element);
    bool is_untyped =
        type->kind == HK_TYPE_VOID || (seen_as && type->size_bytes == 1 && type->kind == HK_TYPE_INT);
    type = is_untyped ? seen_as : type;
    return hk_input_element(array) || !type ? hk_input_element(array)
                                            : new_input(inputs, array, type, array->name);
}

static HkInput *member_of(HkInputs *inputs, HkInput *record, const HkField *field)
{
    HK_EACH (HkInput, member, record->children)
        if (member->field == field)
            return member;
    const char *joint = inputs->entry->callee->is_fortran                                ? "%"
                        : record->parent && record->parent->node.kind == HK_NODE_POINTER ? "->"
                                                                                         : ".",
               *name = *field->name
                           ? hk_arena_printf(inputs->arena, "%s%s%s", record->name, joint, field->name)
                           : record->name;
    HkInput *member = new_input(
        inputs, record, field->type,
        field->dimension ? hk_arena_printf(inputs->arena, "size(%s,%d)", name, field->dimension) : name);
    member->field = field;
    member->node.offset_bytes = field->offset_bytes;
    return member;
}

HkInput *hk_input_of_variable(HkInputs *inputs, const HkVar *var)
{
    HkInput *root = g_hash_table_lookup(inputs->known, var);
    bool is_own = hk_list_has(&inputs->entry->function->parameters, var) ||
                  (inputs->entry->target && var == hk_entry_variable(inputs->entry->target));
    const HkHost *host = inputs->entry->callee->host;
    bool outlives =
        var->storage >= HK_STORAGE_STATIC || (var->is_shared && host && var->function == host->program);
    if (root || (!is_own && (!outlives || var->initializer.count > 0)))
        return root;
    g_hash_table_insert(inputs->known, (void *)var, root = new_input(inputs, nullptr, var->type, var->name));
    root->var = var;
    root->node.may_be_kept = !is_own;
    const HkSummary *summary = hk_function_summary(inputs->entry->function);
    root->node.is_written = hk_type_is_floating(var->type) || hk_list_has(&summary->assigned, var) ||
                            hk_list_has(&summary->results, var);
    return root;
}

HkInput *hk_input_extent(HkInputs *inputs, const HkInput *array, int dimension)
{
    if (array->var)
        return hk_input_of_variable(inputs, array->var->declaration->extents[dimension]);
    HK_EACH (const HkField, field, array->parent->type->fields)
        if (field->dimension == dimension + 1 && field->name == array->field->name)
            return member_of(inputs, array->parent, field);
    g_assert_not_reached();
}

HkInput *hk_input_single_out(HkInputs *inputs, HkInput *array, int64_t offset_bytes)
{
    HK_EACH (HkInput, single, array->children)
        if (single_index > 0 && single->node.offset_bytes == offset_bytes)
            return single;
    HkInput *single = new_input(inputs, array, hk_input_element(array)->type, array->name);
    single->node.offset_bytes = offset_bytes;
    single->node.is_written = hk_input_element(array)->node.is_written;
    return single;
}

static int64_t count_as_one(const HkValue *part, [[maybe_unused]] const void *data)
{
    return part->type->kind == HK_TYPE_INT;
}

static const HkField *field_at(const HkType *record, int64_t offset)
{
    HK_EACH (const HkField, field, record->fields)
        if (offset >= field->offset_bytes && (offset < field->offset_bytes + field->type->size_bytes ||
                                              (field->type->kind == HK_TYPE_ARRAY && !field->type->extent)))
            return field;
    return nullptr;
}

/* The number or the pointer at an offset of a holder, or with `wants_array` the first array on the way. */
static HkInput *descend(HkInputs *inputs, HkInput *holder, const HkValue *where, const HkType *seen_as,
                        bool wants_array)
{
    int64_t offset = hk_value_at(where, &(HkPoint){.lookup = count_as_one});
    HkInput *part = holder;
    for (bool is_first = true; part; is_first = false) {
        HkNodeKind kind = part->node.kind;
        if (kind == HK_NODE_RECORD) {
            const HkField *field = field_at(part->type, offset);
            part = field ? member_of(inputs, part, field) : nullptr;
            offset -= field ? field->offset_bytes : 0;
        } else if (is_first ? kind == HK_NODE_ARRAY || kind == HK_NODE_POINTER
                            : kind == HK_NODE_ARRAY && !wants_array) {
            part = element_of(inputs, part, is_first ? seen_as : nullptr);
            int64_t size = part ? MAX(part->node.size_bytes, 1) : 1;
            offset -= hk_floor_div(offset, size) * size;
        } else {
            break;
        }
    }
    return part;
}

/* The type that a pointer is taken to point to, where an expression first goes through it. */
static const HkType *pointee_in(const HkExpr *place)
{
    while (place && place->kind != HK_EXPR_VAR && hk_expr_is_place(place) &&
           place->args[0]->type->kind != HK_TYPE_POINTER)
        place = place->args[0];
    return place && place->kind == HK_EXPR_INDEX ? innermost(place->type) : nullptr;
}

typedef struct {
    HkInputs *inputs;
    HkList found; /* HkReach */
    const HkValue *path[DEEPEST_POINTER];
} Search;

static void follow(Search *search, int depth, const HkValue *address, const HkValue *further);

static void add_holder(Search *search, HkInput *holder, const HkValue *offset)
{
    if (holder)
        hk_list_add(search->inputs->arena, &search->found,
                    HK_MAKE(search->inputs->arena, HkReach, .holder = holder, .offset = offset));
}

/* A pointer that is kept in memory, or a large array inside a record. */
static void follow_inner(Search *search, int depth, const HkValue *anchor, const HkValue *offset)
{
    Search inner = *search;
    inner.found = (HkList){};
    follow(&inner, depth, anchor->args[0], hk_value_int(&search->inputs->sizes.flow->values, 0));
    HK_EACH (const HkReach, reach, inner.found) {
        bool is_array = anchor->kind == HK_VALUE_ADDRESS;
        HkInput *part =
            descend(search->inputs, reach->holder, reach->offset, pointee_in(anchor->source), is_array);
        add_holder(search,
                   part && part->node.kind == (is_array ? HK_NODE_ARRAY : HK_NODE_POINTER) ? part : nullptr,
                   offset);
    }
}

static void follow(Search *search, int depth, const HkValue *address, const HkValue *further)
{
    HkValues *values = &search->inputs->sizes.flow->values;
    const HkValue *anchor = hk_poly_anchor(address);
    for (int i = 0; i < depth; i++)
        anchor = search->path[i] == anchor ? nullptr : anchor;
    if (!anchor || depth == DEEPEST_POINTER)
        return;
    search->path[depth++] = anchor;
    const HkValue *offset = hk_poly_add(values, further, 1, hk_poly_add(values, address, -1, anchor));
    if (anchor->kind == HK_VALUE_LOAD || (anchor->kind == HK_VALUE_ADDRESS && anchor->arg_count > 0)) {
        follow_inner(search, depth, anchor, offset);
    } else if (anchor->kind == HK_VALUE_INPUT ||
               (anchor->kind == HK_VALUE_ADDRESS && !anchor->array->is_scalar)) {
        add_holder(search, hk_input_of_variable(search->inputs, anchor->array->var), offset);
    } else if (anchor->kind == HK_VALUE_CARRIED) {
        follow(search, depth, hk_loop_carried(anchor)->first, offset);
        if (hk_loop_carried(anchor)->next)
            follow(search, depth, hk_loop_carried(anchor)->next, offset);
    } else if (anchor->kind == HK_VALUE_EXIT || hk_value_is_op(anchor, HK_OP_SELECT)) {
        for (int i = anchor->kind != HK_VALUE_EXIT; i < anchor->arg_count; i++)
            follow(search, depth, anchor->args[i], offset);
    }
}

static HkList holders_of(HkInputs *inputs, const HkValue *address)
{
    Search search = {inputs};
    follow(&search, 0, address, hk_value_int(&inputs->sizes.flow->values, 0));
    return search.found;
}

HkInput *hk_input_read_by(HkInputs *inputs, const HkValue *value, HkReach *reach)
{
    HkReach *known = value->kind == HK_VALUE_LOAD ? g_hash_table_lookup(inputs->known, value) : nullptr;
    if (value->kind == HK_VALUE_LOAD && !known) {
        HkList holders = holders_of(inputs, value->args[0]);
        known = holders.count ? holders.items[0] : HK_NEW(inputs->arena, HkReach);
        known->leaf = known->holder
                          ? descend(inputs, known->holder, known->offset, pointee_in(value->source), false)
                          : nullptr;
        g_hash_table_insert(inputs->known, (void *)value, known);
    }
    if (reach)
        *reach = known ? *known : (HkReach){};
    HkInput *input = known ? known->leaf
                     : value->kind == HK_VALUE_INPUT && value->array->is_scalar
                         ? hk_input_of_variable(inputs, value->array->var)
                         : nullptr;
    return input && hk_input_is_number(input) ? input : nullptr;
}

static void add_block(HkInputs *inputs, const HkBlock *block)
{
    HK_EACH (const HkAccess, access, block->accesses) {
        HkList holders = holders_of(inputs, access->address);
        HK_EACH (HkReach, reach, holders) {
            reach->access = access;
            reach->leaf = descend(inputs, reach->holder, reach->offset, pointee_in(access->source), false);
            if (reach->leaf)
                reach->leaf->node.is_written |= access->is_store;
            hk_list_add(inputs->arena, &inputs->reaches, reach);
        }
    }
    HK_EACH (const HkValue, argument, block->arguments) {
        HkList holders = holders_of(inputs, argument);
        HK_EACH (const HkReach, reach, holders)
            descend(inputs, reach->holder, reach->offset, nullptr, false);
    }
}

static void add_callee(HkInputs *inputs, const HkFunction *callee)
{
    bool is_openmp = g_str_has_prefix(callee->name, "omp_"), may_compute = hk_function_may_compute(callee),
         is_harmless = !may_compute && !is_openmp && !callee->is_defined && !callee->never_returns &&
                       !callee->does_io && (!callee->is_library || g_str_has_prefix(callee->name, "MPI_"));
    inputs->has_directives |= is_openmp;
    if (may_compute)
        hk_list_add_once(inputs->arena, &inputs->computing, callee);
    if (is_harmless)
        hk_list_add_once(inputs->arena, &inputs->harmless, callee);
    if (is_harmless || callee->is_idle)
        hk_list_add_text(inputs->arena, &inputs->idle, callee->does_io ? "some output" : callee->name);
}

static void add_loop(HkInputs *inputs, const HkLoop *loop)
{
    hk_list_add(inputs->arena, &inputs->loops, loop);
    inputs->has_directives |= loop->stmt && loop->stmt->text && strstr(loop->stmt->text, "omp");
    HK_EACH (const HkFunction, callee, loop->unseen)
        add_callee(inputs, callee);
    HK_EACH (const HkBlock, block, loop->blocks)
        add_block(inputs, block);
    HK_EACH (const HkLoop, child, loop->children)
        add_loop(inputs, child);
}

/* Scalars that outlive the call are in no access. */
static void add_values(HkInputs *inputs, HkValueKind kind)
{
    HkList values = hk_values_of_kind(&inputs->sizes.flow->values, kind);
    HK_EACH (const HkValue, value, values) {
        if (kind == HK_VALUE_INPUT && value->array->is_scalar)
            hk_input_of_variable(inputs, value->array->var);
        if (hk_value_name(value) && hk_input_read_by(inputs, value, nullptr))
            hk_list_add(inputs->arena, &inputs->read, value);
    }
}

void hk_inputs_find(HkInputs *inputs)
{
    HK_EACH (const HkVar, parameter, inputs->entry->function->parameters)
        hk_input_of_variable(inputs, parameter);
    if (inputs->entry->target)
        hk_input_of_variable(inputs, hk_entry_variable(inputs->entry->target));
    add_values(inputs, HK_VALUE_INPUT);
    add_loop(inputs, inputs->sizes.flow->body);
    add_values(inputs, HK_VALUE_LOAD);
    HK_EACH (HkInput, input, inputs->all) {
        const HkDeclaration *declaration = hk_input_declaration(input);
        if (input->node.kind == HK_NODE_POINTER && (!input->parent || declaration))
            element_of(inputs, input,
                       input->type->element->kind == HK_TYPE_VOID ? hk_type_int(1, true) : nullptr);
        for (int d = 0; declaration && declaration->is_deferred && d < declaration->rank; d++)
            hk_input_extent(inputs, input, d);
    }
}
