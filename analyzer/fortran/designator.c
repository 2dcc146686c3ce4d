/* Names, components, subscripts and sections. The grammar cannot tell an array from a function, so calls
 * start here too. */
#include "analyzer/fortran/lower.h"

#include <string.h>

HkArguments hk_f_arguments(HkLowering *lowering, const HkSyntax *list)
{
    HkArguments arguments = {HK_NEW_ARRAY(lowering->arena, HkArgument, list ? list->count : 0),
                             list ? list->count : 0};
    for (int i = 0; i < arguments.count; i++) {
        const HkSyntax *node = &list->parts[i], *range[3];
        HkArgument *argument = &arguments.items[i];
        argument->keyword = node->kind == HK_F_KEYWORD ? node->parts->text : nullptr;
        argument->node = node = argument->keyword ? &node->parts[node->count - 1] : node;
        if (node->kind != HK_F_RANGE) {
            argument->value = hk_f_operand(lowering, node);
            continue;
        }
        hk_f_range_parts(node, range);
        const HkExpr **ends[] = {&argument->from, &argument->to, &argument->step};
        for (int end = 0; end < 3; end++)
            *ends[end] = range[end] ? hk_f_integer(lowering, range[end]) : nullptr;
    }
    return arguments;
}

const HkExpr *hk_f_trip_count(HkLowering *lowering, const HkExpr *from, const HkExpr *to, const HkExpr *step)
{
    step = step ? step : hk_f_int(lowering, 1);
    const HkExpr *span =
        from ? hk_f_int_op(lowering, HK_OP_SUB, to, hk_f_int_op(lowering, HK_OP_SUB, from, step)) : to;
    if (step->kind != HK_EXPR_INT || step->integer >= 0)
        return hk_f_int_op(lowering, HK_OP_DIV, span, step);
    return hk_f_int_op(lowering, HK_OP_DIV, hk_f_int_op(lowering, HK_OP_NEG, span, nullptr),
                       hk_f_int_op(lowering, HK_OP_NEG, step, nullptr));
}

const HkExpr *hk_f_storage(HkLowering *lowering, const HkEntity *object, const HkExpr *record)
{
    return record ? hk_expr_member(lowering->arena, record, object->field)
                  : hk_expr_var(lowering->arena, lowering->at, object->var);
}

/* An object's shape, as it is in `record`. */
static HkOperand shape_of(HkLowering *lowering, HkEntity *object, const HkExpr *record)
{
    HK_EACH (const char, guess, object->guesses)
        hk_f_note_guess(lowering, guess);
    if (object->kind == HK_ENTITY_VALUE)
        return object->value;
    HkOperand shape = {.rank = object->rank, .entity = object, .record = record, .is_contiguous = true};
    for (int d = 0; d < object->rank; d++) {
        shape.extents[d] = record && object->is_deferred
                               ? hk_expr_member(lowering->arena, record, object->extent_fields[d])
                               : object->extents[d];
        shape.lowers[d] = object->lowers[d];
    }
    return shape;
}

static const HkExpr *lower_bound(HkLowering *lowering, const HkOperand *shape, int d)
{
    return shape->lowers[d] ? shape->lowers[d] : hk_f_int(lowering, 1);
}

static const HkExpr *element(HkLowering *lowering, const HkEntity *object, const HkOperand *shape,
                             const HkExpr *const *subscripts)
{
    const HkExpr *offsets[HK_MOST_RANK] = {};
    for (int d = 0; d < shape->rank; d++)
        offsets[d] =
            hk_f_int_op(lowering, HK_OP_SUB, subscripts[d],
                        object->is_deferred ? hk_f_int(lowering, 1) : lower_bound(lowering, shape, d));
    if (object->kind == HK_ENTITY_VALUE)
        return shape->rank ? hk_f_at_indices(lowering, shape->expr, offsets) : shape->expr;
    const HkExpr *place = hk_f_storage(lowering, object, shape->record);
    if (shape->record && object->is_deferred && object->rank > 1)
        place =
            hk_expr_op(lowering->arena, HK_OP_CONVERT,
                       hk_type_pointer(lowering->arena, hk_f_array_type(lowering, object->type,
                                                                        object->rank - 1, shape->extents)),
                       place, nullptr, nullptr);
    if (object->is_indirect && object->rank == 0)
        return hk_expr_index(lowering->arena, place, hk_f_int(lowering, 0));
    for (int d = object->rank - 1; d >= 0; d--)
        place = hk_expr_index(lowering->arena, place, offsets[d]);
    return place;
}

/* The subscript that a range or a vector gives at the result's next index variable. */
static const HkExpr *add_dimension(HkLowering *lowering, HkOperand *result, const HkOperand *shape, int d,
                                   const HkArgument *argument)
{
    int own = MIN(result->rank, HK_MOST_RANK - 1);
    result->rank = own + 1;
    if (argument->value.expr) {
        HkOperand vector =
            argument->value.each.count ? hk_f_stored(lowering, &argument->value) : argument->value;
        result->extents[own] = vector.extents[0];
        result->is_contiguous = false;
        return hk_f_at_indices(lowering, vector.expr, (const HkExpr *[HK_MOST_RANK]){lowering->indices[own]});
    }
    const HkExpr *lower = lower_bound(lowering, shape, d), *from = argument->from ? argument->from : lower,
                 *step = argument->step;
    const HkExpr *to = argument->to
                           ? argument->to
                           : hk_f_int_op(lowering, HK_OP_ADD, shape->extents[d],
                                         hk_f_int_op(lowering, HK_OP_SUB, lower, hk_f_int(lowering, 1)));
    result->extents[own] = argument->from || argument->to || step ? hk_f_trip_count(lowering, from, to, step)
                                                                  : shape->extents[d];
    result->is_contiguous &= !step && d == own;
    return hk_f_int_op(
        lowering, HK_OP_ADD,
        step ? hk_f_int_op(lowering, HK_OP_MUL, lowering->indices[own], step) : lowering->indices[own], from);
}

/* With no arguments, the whole. `base` is the record that holds a component, which may itself be a section.
 */
static HkOperand select_from(HkLowering *lowering, HkEntity *object, const HkOperand *base,
                             HkArguments arguments)
{
    HkOperand shape = shape_of(lowering, object, base ? base->expr : nullptr),
              result = base && base->rank ? *base : (HkOperand){};
    if (arguments.count > 0 && arguments.count != shape.rank)
        return object->type->kind == HK_TYPE_OPAQUE
                   ? hk_f_unknown(lowering, object->type)
                   : hk_f_unsupported(lowering, "an array with the wrong number of subscripts");
    result.entity = shape.entity, result.record = shape.record;
    result.is_contiguous = shape.is_contiguous && result.rank == 0;
    const HkExpr *subscripts[HK_MOST_RANK];
    bool is_cut = false;
    for (int d = 0; d < shape.rank; d++) {
        const HkArgument *argument = arguments.count ? &arguments.items[d] : &(HkArgument){};
        if (argument->value.expr && argument->value.rank == 0) {
            subscripts[d] = argument->value.expr;
        } else {
            result.is_contiguous &= !is_cut;
            is_cut |= argument->from || argument->to;
            subscripts[d] = add_dimension(lowering, &result, &shape, d, argument);
            result.lowers[result.rank - 1] = arguments.count ? nullptr : shape.lowers[d];
        }
        if (subscripts[d]->type->kind != HK_TYPE_INT)
            subscripts[d] = hk_type_is_number(subscripts[d]->type)
                                ? hk_expr_convert(lowering->arena, subscripts[d], &hk_type_index)
                                : hk_f_unknown(lowering, &hk_type_index).expr;
    }
    result.expr = element(lowering, object, &shape, subscripts);
    return result;
}

HkOperand hk_f_whole(HkLowering *lowering, HkEntity *object, const HkExpr *record)
{
    return select_from(lowering, object, record ? &(HkOperand){.expr = record} : nullptr, (HkArguments){});
}

const HkExpr *hk_f_first_address(HkLowering *lowering, const HkOperand *operand)
{
    const HkExpr *zeros[HK_MOST_RANK] = {};
    for (int d = 0; d < operand->rank; d++)
        zeros[d] = hk_f_int(lowering, 0);
    return hk_expr_address(lowering->arena,
                           operand->rank ? hk_f_at_indices(lowering, operand->expr, zeros) : operand->expr);
}

/* A name that is not declared is an array if its arguments could be subscripts. */
static bool look_like_subscripts(HkArguments arguments)
{
    bool do_look = arguments.count > 0 && arguments.count <= HK_MOST_RANK;
    for (const HkArgument *argument = arguments.items;
         do_look && argument < arguments.items + arguments.count; argument++) {
        const HkExpr *expr = argument->value.expr;
        do_look = !argument->keyword && (!expr || (expr->type->kind == HK_TYPE_INT &&
                                                   !expr->type->is_unsigned && argument->value.rank <= 1));
    }
    return do_look;
}

static HkOperand apply_formula(HkLowering *lowering, HkEntity *function, HkArguments arguments)
{
    const HkSyntax *dummies = hk_f_part(function->formula->parts, HK_F_LIST);
    HkNamespace *names = lowering->names;
    if (dummies->count != arguments.count)
        return hk_f_unsupported(lowering, "a statement function with the wrong number of arguments");
    lowering->names = function->home;
    hk_f_enter(lowering, nullptr);
    for (int i = 0; i < arguments.count; i++)
        if (arguments.items[i].value.expr)
            hk_f_bind(lowering, dummies->parts[i].text,
                      hk_f_scalar(hk_f_saved(lowering, arguments.items[i].value.expr)));
    function->kind = HK_ENTITY_OBJECT; /* so that a call to itself is one to an unseen function */
    const HkExpr *value = hk_f_operand(lowering, &function->formula->parts[1]).expr;
    function->kind = HK_ENTITY_FORMULA;
    lowering->names = names;
    return hk_f_scalar(
        hk_type_is_number(value->type) ? hk_expr_convert(lowering->arena, value, function->type) : value);
}

/* A variable that only its first letter declares. */
static HkEntity *declare_implicitly(HkLowering *lowering, const char *name)
{
    HkNamespace *names = lowering->names;
    while (names->host && names->host->part == names->part)
        names = names->host;
    HkEntity *entity = HK_MAKE(lowering->arena, HkEntity, HK_ENTITY_DECLARED, name,
                               HK_MAKE(lowering->arena, HkDeclared, .name = name), names);
    g_hash_table_insert(names->entities, (char *)name, entity);
    g_hash_table_insert(lowering->names->entities, (char *)name, entity);
    return hk_f_resolve(lowering, entity);
}

static HkOperand named(HkLowering *lowering, const char *name, bool is_record)
{
    HkEntity *entity = hk_f_resolve(lowering, hk_f_lookup(lowering, lowering->names, name));
    if (!entity && !is_record && !hk_f_lacks_declarations(lowering, lowering->names) &&
        hk_f_implicit_type(lowering, name))
        entity = declare_implicitly(lowering, name);
    else if (!entity || entity->kind == HK_ENTITY_UNSEEN)
        entity = hk_f_guess_variable(lowering, entity ? entity->name : name, -1, is_record);
    bool is_data = entity->kind == HK_ENTITY_OBJECT || entity->kind == HK_ENTITY_VALUE;
    return is_data ? hk_f_whole(lowering, entity, nullptr) : hk_f_unknown(lowering, &hk_type_opaque);
}

static HkOperand named_with(HkLowering *lowering, const char *name, const HkSyntax *list, bool is_record)
{
    HkEntity *entity = hk_f_resolve(lowering, hk_f_lookup(lowering, lowering->names, name));
    const HkOperand *destination = g_steal_pointer(&lowering->destination);
    HkPosition at = lowering->at;
    HkArguments arguments = hk_f_arguments(lowering, list);
    lowering->at = at;
    bool is_data = entity && (entity->kind == HK_ENTITY_OBJECT || entity->kind == HK_ENTITY_VALUE);
    if (is_data && (entity->rank > 0 || (entity->type->kind == HK_TYPE_OPAQUE && arguments.count == 1 &&
                                         !arguments.items->value.expr)))
        return select_from(lowering, entity, nullptr, arguments);
    if (entity && entity->kind == HK_ENTITY_FORMULA)
        return apply_formula(lowering, entity, arguments);
    bool is_unseen = entity ? entity->kind == HK_ENTITY_UNSEEN
                            : hk_f_lacks_declarations(lowering, lowering->names) || is_record;
    bool may_be_intrinsic =
        !is_record &&
        (!entity ||
         (is_data && entity->declared && !(entity->declared->attributes & (HK_IS_EXTERNAL | HK_IS_DUMMY))) ||
         hk_f_after(name, "ieee_"));
    lowering->destination = destination;
    HkOperand result;
    bool is_intrinsic = may_be_intrinsic && hk_f_intrinsic(lowering, name, arguments, &result);
    lowering->destination = nullptr;
    if (is_intrinsic)
        return result;
    if (is_unseen && look_like_subscripts(arguments))
        return select_from(
            lowering, hk_f_guess_variable(lowering, entity ? entity->name : name, arguments.count, is_record),
            nullptr, arguments);
    return hk_f_call(lowering, entity, name, arguments, true);
}

static HkOperand component_of(HkLowering *lowering, const HkSyntax *member, const HkSyntax *list,
                              bool is_record)
{
    HkOperand base = hk_f_designator(lowering, member->parts, true), result;
    const char *name = member->parts[1].text;
    if (base.expr->type->kind == HK_TYPE_COMPLEX) {
        base.expr = hk_expr_op(lowering->arena, *name == 'r' ? HK_OP_REAL : HK_OP_IMAG,
                               base.expr->type->element, base.expr, nullptr, nullptr);
        return base;
    }
    if (base.expr->type->kind != HK_TYPE_RECORD) /* CLASS(*), in a SELECT TYPE */
        base = hk_f_whole(
            lowering,
            hk_f_guess_variable(lowering, hk_f_last_name(member->parts) ? hk_f_last_name(member->parts) : "?",
                                0, true),
            nullptr);
    HkDerived *derived = (HkDerived *)base.expr->type;
    HkArguments arguments = hk_f_arguments(lowering, list);
    HK_EACH (HkEntity, component, derived->components)
        if (component->declared && strcmp(component->name, name) == 0)
            return select_from(lowering, component, &base, arguments);
    if (derived->parent_name && strcmp(derived->parent_name, name) == 0)
        return base;
    if (list && hk_f_call_bound(lowering, &base, name, arguments, true, &result))
        return result;
    if (list && !look_like_subscripts(arguments))
        return hk_f_call_unseen(lowering, name, arguments, hk_f_guess_type(lowering, name));
    return select_from(lowering,
                       hk_f_guess_component(lowering, derived, name, list ? arguments.count : -1, is_record),
                       &base, arguments);
}

HkOperand hk_f_designator(HkLowering *lowering, const HkSyntax *node, bool is_record)
{
    const HkSyntax *list = node->kind == HK_F_INDEXED ? hk_f_part(node, HK_F_LIST) : nullptr,
                   *head = list ? node->parts : node;
    lowering->at = node->origin->at;
    HkOperand result = head->kind == HK_F_MEMBER ? component_of(lowering, head, list, is_record)
                       : head->kind != HK_F_NAME
                           ? hk_f_unknown(lowering, &hk_type_opaque) /* a substring of an element */
                       : list ? named_with(lowering, head->text, list, is_record)
                              : named(lowering, head->text, is_record);
    bool is_spelled = hk_expr_is_place(result.expr) && result.expr->kind != HK_EXPR_VAR && result.entity;
    if (is_spelled || result.expr->is_constant) {
        HkExpr *own = hk_arena_copy(lowering->arena, result.expr, sizeof *own);
        char *text =
            is_spelled ? hk_arena_alloc(lowering->arena, (size_t)MIN(node->length, 80) + 1) : nullptr;
        own->text = text ? memcpy(text, node->text, (size_t)MIN(node->length, 80)) : nullptr;
        own->at = node->origin->at;
        result.expr = own;
    }
    return result;
}
