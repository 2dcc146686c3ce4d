/* Calls. Scalars go by value and are copied back, which Fortran's rule against aliasing makes the same thing;
 * arrays and records go by address, with their extents after them where the callee assumes their shape. */
#include "analyzer/fortran/lower.h"
#include "analyzer/markers.h"

#include <string.h>

/* A body in another file is followed only as far as keeps the work for one file in proportion to that file.
 */
enum { MOST_STATEMENTS_IN_LOOP = 400, MOST_STATEMENTS_ELSEWHERE = 60, FURTHEST_CALL = 4 };
enum { FURTHEST_CALL_OF_ALL = 16 };

static HkEntity *own_entity(HkLowering *lowering, const HkProcedure *procedure, const char *name)
{
    HkEntity *entity = hk_f_resolve(lowering, hk_f_lookup(lowering, procedure->names, name));
    return entity && entity->kind == HK_ENTITY_OBJECT ? entity : nullptr;
}

/* The parameters of the IR that stand for a dummy argument. */
static void add_parameters(HkLowering *lowering, HkList *parameters, const HkEntity *dummy)
{
    hk_list_add(lowering->arena, parameters, dummy->var);
    for (int d = 0; dummy->is_deferred && d < dummy->rank; d++)
        hk_list_add(lowering->arena, parameters, dummy->extents[d]->var);
    if (dummy->presence)
        hk_list_add(lowering->arena, parameters, dummy->presence);
}

/* Other files reach a procedure through a generic name or a type's binding, whatever its own name's access.
 */
static bool has_other_name(const HkPart *part)
{
    HK_EACH (const HkGroup, group, part->parent->groups)
        HK_EACH (const char, member, group->members)
            if (strcmp(member, part->name) == 0)
                return true;
    for (const char *line = part->parent->text->str; (line = strstr(line, "\nprocedure")); line++)
        if (g_strstr_len(line, (gssize)strcspn(line + 1, "\n") + 1, part->name))
            return true;
    return false;
}

void hk_f_prepare(HkLowering *lowering, HkProcedure *procedure)
{
    const HkPart *part = procedure->part;
    HkFunction *function = procedure->function;
    if (procedure->is_queued)
        return;
    procedure->is_queued = function->is_defined = true;
    function->is_reported = part->source == lowering->source;
    const HkDeclarations *host = part->parent ? procedure->names->host->declarations : nullptr;
    const HkDeclared *declared = host ? g_hash_table_lookup(host->names, part->name) : nullptr;
    function->is_private = declared && function->is_reported && !has_other_name(part) &&
                           (part->parent->kind != HK_PART_MODULE || declared->attributes & HK_IS_PRIVATE ||
                            (host->is_private && !(declared->attributes & HK_IS_PUBLIC)));
    hk_list_add(lowering->arena, &lowering->queue, procedure);
}

static bool may_follow(const HkLowering *lowering, const HkPart *part, bool is_function)
{
    const HkProcedure *caller = lowering->procedure;
    if (part->is_interface || part->source == lowering->source)
        return !part->is_interface;
    if (hk_f_follows_all(lowering->library))
        return caller->distance < FURTHEST_CALL_OF_ALL;
    bool is_hot = lowering->in_loop || caller->is_hot;
    return part->statements <=
               (is_hot || is_function ? MOST_STATEMENTS_IN_LOOP : MOST_STATEMENTS_ELSEWHERE) &&
           caller->distance < (part->loop_lines.count == 0 && (is_hot || is_function) ? FURTHEST_CALL : 1);
}

static HkFunction *stub(HkLowering *lowering, const char *name, bool is_library)
{
    const char *key = hk_arena_printf(lowering->arena, "%s(%d)", name, is_library);
    HkFunction *function = g_hash_table_lookup(lowering->shared, key);
    if (!function) {
        function = HK_MAKE(
            lowering->arena, HkFunction, .name = name,
            .is_library =
                is_library ||
                hk_is_one_of(name, "cpu_time system_clock date_and_time random_number random_seed flush"),
            .does_io = is_library && hk_is_one_of(name, "read write"),
            .never_returns = hk_is_one_of(name, "stop abort exit mpi_abort"));
        g_hash_table_insert(lowering->shared, (char *)key, function);
    }
    return function;
}

HkStmt *hk_f_call_library(HkLowering *lowering, const char *name)
{
    HkStmt *call = hk_f_emit(lowering, HK_STMT_CALL);
    call->callee = stub(lowering, name, true);
    return call;
}

/* An integer that comes from outside the procedure is a size, which a callee is taken to leave alone. */
static bool may_be_set(const HkOperand *operand)
{
    const HkEntity *entity = operand->entity;
    unsigned attributes = entity && entity->declared ? entity->declared->attributes : 0;
    if (!entity || entity->is_counting || attributes & (HK_IS_INPUT | HK_IS_PARAMETER) ||
        !hk_expr_is_place(operand->expr))
        return false;
    return operand->expr->kind != HK_EXPR_VAR || operand->expr->type->kind != HK_TYPE_INT ||
           entity->var->storage == HK_STORAGE_LOCAL || attributes & HK_IS_OUTPUT;
}

static void pass_unseen(HkLowering *lowering, HkList *passed, const HkOperand *operand, bool is_set)
{
    if (!operand->expr || operand->expr->type->kind == HK_TYPE_OPAQUE)
        return;
    HkOperand own = operand->rank > 0 && (!hk_expr_is_place(operand->expr) || operand->each.count)
                        ? hk_f_stored(lowering, operand)
                        : *operand;
    const HkExpr *expr = own.expr;
    if (hk_expr_is_place(expr) && (is_set || own.rank > 0 || !hk_type_is_number(expr->type))) {
        expr = hk_f_first_address(lowering, &own);
        ((HkType *)expr->type)->points_to_const = !is_set;
    }
    hk_list_add(lowering->arena, passed, expr);
}

static HkOperand emit_call(HkLowering *lowering, HkFunction *callee, HkList arguments, const HkType *type)
{
    HkStmt *call = hk_f_emit(lowering, HK_STMT_CALL);
    call->callee = callee;
    call->arguments = arguments;
    if (!type || type->kind == HK_TYPE_OPAQUE)
        return type ? hk_f_unknown(lowering, type) : (HkOperand){};
    call->target = hk_f_local(lowering, type, nullptr);
    ((HkVar *)call->target->var)->name = hk_arena_printf(lowering->arena, "%s()", callee->name);
    return hk_f_scalar(call->target);
}

HkOperand hk_f_call_unseen(HkLowering *lowering, const char *name, HkArguments arguments, const HkType *type)
{
    HkList passed = {};
    for (int i = 0; i < arguments.count; i++)
        pass_unseen(lowering, &passed, &arguments.items[i].value,
                    !type && may_be_set(&arguments.items[i].value));
    return emit_call(lowering, stub(lowering, name, false), passed, type);
}

static bool is_text(const HkType *type)
{
    return type->kind == HK_TYPE_OPAQUE || type->is_letter;
}

static bool is_alike(const HkType *a, const HkType *b)
{
    if (is_text(a) || is_text(b))
        return is_text(a) && is_text(b);
    return a->kind == b->kind && (!hk_type_is_number(a) ||
                                  (a->is_unsigned == b->is_unsigned && (a->kind == HK_TYPE_INT || a == b)));
}

/* Whether the arguments fit: as a generic name needs them to if `is_exact`, and else well enough to follow.
 */
static bool accepts(HkLowering *lowering, const HkProcedure *procedure, HkArguments arguments, bool is_exact)
{
    int matched = 0;
    HK_EACH (const char, name, procedure->part->dummies) {
        const HkArgument *argument = hk_f_argument(arguments, name_index, name);
        const HkEntity *dummy = own_entity(lowering, procedure, name);
        matched += argument != nullptr;
        if (!dummy || (!argument && dummy->presence))
            continue;
        const HkOperand *given = argument ? &argument->value : nullptr;
        if (!given || !given->expr)
            return false;
        bool has_rank = given->rank == dummy->rank || procedure->part->is_elemental;
        if (is_exact && (!has_rank || !is_alike(given->expr->type, dummy->type) ||
                         (dummy->type->kind == HK_TYPE_RECORD && dummy->type != given->expr->type &&
                          !((const HkDerived *)given->expr->type)->parent)))
            return false;
        if (is_exact || is_text(dummy->type))
            continue;
        bool is_place = hk_expr_is_place(given->expr);
        if ((!has_rank && (dummy->rank == 0 || dummy->is_deferred || !is_place)) ||
            (dummy->rank > 0 && given->rank > 0 && is_place && !given->is_contiguous && !given->each.count) ||
            hk_type_is_number(dummy->type) != hk_type_is_number(given->expr->type))
            return false;
    }
    return matched == arguments.count;
}

static void pass(HkLowering *lowering, HkList *passed, const HkEntity *dummy, const HkArgument *argument)
{
    HkOperand given = argument ? argument->value : hk_f_unknown(lowering, dummy->var->type);
    if (argument && dummy->rank > 0 && given.rank > 0 && (!hk_expr_is_place(given.expr) || given.each.count))
        given = hk_f_stored(lowering, &given);
    const HkExpr *expr =
        dummy->type->kind == HK_TYPE_OPAQUE ? hk_f_unknown(lowering, dummy->var->type).expr : given.expr;
    if (dummy->type->is_letter && !(expr = hk_f_as_letter(lowering, expr, true))->type->is_letter)
        expr = hk_f_unknown(lowering, &hk_type_bool).expr;
    if (argument && dummy->is_indirect && dummy->type->kind != HK_TYPE_OPAQUE) {
        given.expr = hk_expr_is_place(expr) ? expr : hk_f_saved(lowering, expr);
        expr = dummy->rank > 0 ? hk_f_first_address(lowering, &given)
                               : hk_expr_address(lowering->arena, given.expr);
        /* A dummy that assumes its shape counts from 1 in its storage, whatever its own lower bounds. */
        const HkExpr *shift = hk_f_int(lowering, 0);
        for (int d = CLAMP(dummy->rank, 0, HK_MOST_RANK) - 1; dummy->is_deferred && d >= 0; d--)
            shift =
                hk_f_int_op(lowering, HK_OP_ADD, hk_f_int_op(lowering, HK_OP_MUL, shift, given.extents[d]),
                            dummy->lowers[d] && dummy->lowers[d]->kind == HK_EXPR_INT
                                ? hk_f_int(lowering, 1 - dummy->lowers[d]->integer)
                                : hk_f_int(lowering, 0));
        expr = dummy->is_deferred
                   ? hk_expr_address(lowering->arena, hk_expr_index(lowering->arena, expr, shift))
                   : expr;
    }
    hk_list_add(lowering->arena, passed, expr);
    for (int d = 0; dummy->is_deferred && d < dummy->rank; d++)
        hk_list_add(lowering->arena, passed,
                    d < given.rank ? given.extents[d] : hk_f_unknown(lowering, &hk_type_index).expr);
    const HkVar *passed_on = given.entity ? given.entity->presence : nullptr;
    if (dummy->presence)
        hk_list_add(lowering->arena, passed,
                    passed_on ? hk_expr_var(lowering->arena, lowering->at, passed_on)
                              : hk_f_int(lowering, argument != nullptr));
}

/* An array result of a size fixed in the source is copied out to an array of the caller's. */
static HkOperand array_result(HkLowering *lowering, HkFunction *callee, HkList passed, const HkEntity *result)
{
    HkOperand array = hk_f_new_array(lowering, result->type, result->rank, result->extents);
    emit_call(lowering, callee, passed, nullptr);
    ((HkStmt *)lowering->out->items[lowering->out->count - 1])->target =
        hk_f_storage(lowering, array.entity, nullptr);
    return array;
}

static HkOperand call_seen(HkLowering *lowering, HkProcedure *procedure, HkArguments arguments,
                           const HkEntity *result)
{
    const HkProcedure *caller = lowering->procedure;
    if (!procedure->is_queued)
        procedure->distance = caller->distance + 1, procedure->is_hot = lowering->in_loop || caller->is_hot;
    hk_f_prepare(lowering, procedure);
    hk_list_add_once(lowering->arena, &procedure->function->callers, caller->function);
    HkOperand shape = {};
    for (int i = 0; procedure->part->is_elemental && i < arguments.count; i++)
        hk_f_conform(lowering, &shape, &arguments.items[i].value);
    HkList passed = {}, *out = lowering->out;
    lowering->out = shape.rank > 0 ? &shape.each : out;
    HK_EACH (const char, name, procedure->part->dummies) {
        const HkEntity *dummy = own_entity(lowering, procedure, name);
        if (dummy)
            pass(lowering, &passed, dummy, hk_f_argument(arguments, name_index, name));
    }
    if (result && result->rank > 0)
        return lowering->out = out, array_result(lowering, procedure->function, passed, result);
    shape.expr = emit_call(lowering, procedure->function, passed, result ? result->type : nullptr).expr;
    lowering->out = out;
    HkNest nest = hk_f_nest_over(lowering, &shape, nullptr);
    if (!result)
        hk_f_emit_nest(lowering, &nest, shape.each);
    return shape;
}

/* A dummy's declaration tells more of an argument whose own is not in reach than its use does. */
static void guess_from_dummies(HkLowering *lowering, const HkProcedure *procedure, HkArguments arguments)
{
    HK_EACH (const char, name, procedure->part->dummies) {
        HkArgument *argument = (HkArgument *)hk_f_argument(arguments, name_index, name);
        const HkEntity *dummy = argument && hk_f_is_guessed(&argument->value, argument->node)
                                    ? own_entity(lowering, procedure, name)
                                    : nullptr;
        if (dummy && hk_type_is_number(dummy->type) && !procedure->part->is_elemental)
            argument->value = hk_f_guess_again(lowering, &argument->value, dummy->rank, dummy->type);
    }
}

static HkOperand call_part(HkLowering *lowering, HkPart *part, HkArguments arguments, bool is_function)
{
    HkPart *body =
        part->is_interface ? hk_f_find_part(lowering->library, part->source, part->name, false) : nullptr;
    part = body && body->kind == part->kind ? body : part;
    bool follows = may_follow(lowering, part, is_function);
    HkProcedure *procedure = follows || is_function ? hk_f_procedure(lowering, part) : nullptr;
    bool is_parsed = procedure && procedure->names->declarations->tree;
    const HkEntity *result =
        is_parsed && part->result && is_function ? own_entity(lowering, procedure, part->result) : nullptr;
    if (result && result->rank > 0 && (result->is_indirect || result->var->type->size_bytes == 0))
        return hk_f_unsupported(lowering,
                                hk_arena_printf(lowering->arena,
                                                "a call to %s(), whose result is an array of varying size,",
                                                part->name));
    if (follows && is_parsed)
        guess_from_dummies(lowering, procedure, arguments);
    if (follows && is_parsed && (result != nullptr) == is_function && !(result && result->is_indirect) &&
        accepts(lowering, procedure, arguments, false))
        return call_seen(lowering, procedure, arguments, result);
    return hk_f_call_unseen(lowering, part->name, arguments,
                            result        ? result->type
                            : is_function ? hk_f_guess_type(lowering, part->name)
                                          : nullptr);
}

static HkPart *part_named(HkLowering *lowering, HkNamespace *names, const char *name)
{
    const HkEntity *entity = hk_f_lookup(lowering, names, name);
    return entity && entity->kind == HK_ENTITY_OTHER ? entity->declared->procedure : nullptr;
}

static HkPart *specific_of(HkLowering *lowering, const HkEntity *generic, HkArguments arguments,
                           bool is_function)
{
    HK_EACH (const char, name, generic->declared->group->members) {
        HkPart *part = part_named(lowering, generic->home, name);
        if (part && (is_function || part->is_interface || may_follow(lowering, part, false)) &&
            accepts(lowering, hk_f_procedure(lowering, part), arguments, true))
            return part;
    }
    return nullptr;
}

static HkOperand construct(HkLowering *lowering, const char *name, HkArguments arguments)
{
    HkDerived *derived = hk_f_derived(lowering, name);
    const HkExpr *record = hk_f_local(lowering, &derived->type, nullptr);
    HK_EACH (HkEntity, component, derived->components) {
        const HkArgument *argument = hk_f_argument(arguments, component_index, component->name);
        HkOperand target = hk_f_whole(lowering, component, record);
        if (argument && argument->value.expr && !component->is_indirect &&
            component->type->kind != HK_TYPE_OPAQUE)
            hk_f_assign_all(lowering, &target, &argument->value, nullptr, nullptr);
    }
    return hk_f_scalar(record);
}

HkOperand hk_f_call(HkLowering *lowering, HkEntity *callee, const char *name, HkArguments arguments,
                    bool is_function)
{
    const HkDeclared *declared = callee ? callee->declared : nullptr;
    bool is_other = declared && callee->kind == HK_ENTITY_OTHER,
         is_dummy = declared && declared->attributes & (HK_IS_DUMMY | HK_IS_POINTER);
    HkPart *part = is_dummy || (callee && callee->kind == HK_ENTITY_UNSEEN) ? nullptr
                   : !is_other ? hk_f_find_part(lowering->library, lowering->names->part->source, name, false)
                   : declared->group ? specific_of(lowering, callee, arguments, is_function)
                                     : declared->procedure;
    if (part && (part->kind == HK_PART_FUNCTION) == is_function)
        return call_part(lowering, part, arguments, is_function);
    if (is_other && declared->definition && is_function)
        return construct(lowering, name, arguments);
    HkOperand result;
    if (is_other && is_function && hk_f_intrinsic(lowering, name, arguments, &result))
        return result;
    const HkType *type = !is_function                                 ? nullptr
                         : callee && callee->kind == HK_ENTITY_OBJECT ? callee->type
                         : callee                                     ? nullptr
                                                                      : hk_f_implicit_type(lowering, name);
    return hk_f_call_unseen(
        lowering, name, arguments,
        is_function && (!type || type == &hk_type_opaque) ? hk_f_guess_type(lowering, name) : type);
}

/* The statement that binds a name in a type or its ancestors, and the procedure that it names. */
static HkPart *binding_of(HkLowering *lowering, const HkDerived *derived, const char *name, bool *passes)
{
    const HkSyntax *bindings =
        derived->entity ? hk_f_part(derived->entity->declared->definition, HK_F_BINDINGS) : nullptr;
    for (int i = 0; bindings && i < bindings->count; i++) {
        const HkSyntax *statement = &bindings->parts[i], *attribute = hk_f_part(statement, HK_F_ATTRIBUTE);
        *passes = !attribute || !hk_f_starts(attribute, "nopass");
        HK_EACH_PART (binding, statement) {
            const HkSyntax *own = binding->count == 2 ? binding->parts : binding,
                           *bound = binding->count == 2 ? &binding->parts[1] : binding;
            if (own->kind == HK_F_NAME && bound->kind == HK_F_NAME && strcmp(own->text, name) == 0)
                return part_named(lowering, derived->entity->home, bound->text);
        }
    }
    return derived->parent && derived->parent != derived ? binding_of(lowering, derived->parent, name, passes)
                                                         : nullptr;
}

static HkArguments with_object(HkLowering *lowering, const HkOperand *object, HkArguments arguments)
{
    HkArguments all = {HK_NEW_ARRAY(lowering->arena, HkArgument, arguments.count + 1), arguments.count + 1};
    all.items[0].value = *object;
    for (int i = 0; i < arguments.count; i++)
        all.items[i + 1] = arguments.items[i];
    return all;
}

bool hk_f_call_bound(HkLowering *lowering, const HkOperand *object, const char *name, HkArguments arguments,
                     bool is_function, HkOperand *result)
{
    bool passes = true;
    HkPart *part = object->expr->type->kind == HK_TYPE_RECORD
                       ? binding_of(lowering, (const HkDerived *)object->expr->type, name, &passes)
                       : nullptr;
    if (part)
        *result = call_part(lowering, part, passes ? with_object(lowering, object, arguments) : arguments,
                            is_function);
    return part != nullptr;
}

/* Input sets each variable that it names, and those of a namelist; output only reads them. */
static void pass_transferred(HkLowering *lowering, HkList *passed, HkNamespace *names, const char *name,
                             bool is_input)
{
    HkEntity *entity = hk_f_resolve(lowering, hk_f_lookup(lowering, names, name));
    if (entity && entity->kind == HK_ENTITY_OBJECT) {
        HkOperand whole = hk_f_whole(lowering, entity, nullptr);
        pass_unseen(
            lowering, passed, &whole,
            is_input && !entity->is_counting &&
                !(entity->declared && entity->declared->attributes & (HK_IS_INPUT | HK_IS_PARAMETER)));
    } else if (entity && entity->kind == HK_ENTITY_OTHER && entity->declared->group &&
               entity->declared->group->is_namelist && names == lowering->names) {
        HkNamespace *home = HK_MAKE(lowering->arena, HkNamespace, entity->home->part, nullptr, entity->home,
                                    nullptr, hk_f_table(lowering));
        HK_EACH (const char, member, entity->declared->group->members)
            pass_transferred(lowering, passed, home, member, is_input);
    }
}

/* The grammar is given no strings, so a region's name is read from the source. nullptr unless it is a
 * literal, in the line's only such call. */
static const char *region_name(HkLowering *lowering, const char *callee)
{
    size_t length;
    const char *line = hk_file_line(lowering->arena, lowering->at.file, lowering->at.line, &length);
    g_autofree char *pattern = g_strdup_printf("(?![^!\\r\\n]*%s[^!\\r\\n]*%s).*?%s[\\s&]*\\([\\s&]*(?:"
                                               "name\\s*=\\s*)?(['\"])((?:(?!\\1).)*?) *\\1[\\s&]*[,)]",
                                               callee, callee, callee);
    g_autoptr(GRegex) call =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_ANCHORED, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    g_autofree char *name = g_regex_match(call, line, 0, &match) ? g_match_info_fetch(match, 2) : nullptr;
    return name ? hk_arena_printf(lowering->arena, "%s", name) : nullptr;
}

static void emit_marker(HkLowering *lowering, const char *callee, HkArguments arguments)
{
    const HkArgument *iterations = hk_f_argument(arguments, 1, "iterations");
    HkStmt *call = hk_f_call_library(lowering, callee);
    call->text = region_name(lowering, callee);
    if (iterations && iterations->value.expr)
        hk_list_add(lowering->arena, &call->arguments, iterations->value.expr);
}

/* False if the call is one that a slice makes. */
static bool emit_idle(HkLowering *lowering, const char *name, HkPosition at)
{
    HkList names = {}, passed = {};
    if (!lowering->slicer || hk_marker_named(name) ||
        !hk_f_is_idle(lowering->slicer, lowering->procedure->part, at, name, &names))
        return false;
    HK_EACH (const char, local, names) {
        const HkEntity *entity = own_entity(lowering, lowering->procedure, local);
        if (entity)
            entity->var->is_idly_passed = true;
        pass_transferred(lowering, &passed, lowering->procedure->names, local, false);
    }
    emit_call(
        lowering,
        HK_MAKE(lowering->arena, HkFunction, .name = name, .does_io = strchr(name, '$'), .is_idle = true),
        passed, nullptr);
    return true;
}

void hk_f_call_statement(HkLowering *lowering, const HkSyntax *statement)
{
    const HkSyntax *callee = statement->parts, *list = hk_f_part(statement, HK_F_LIST);
    const char *name = hk_f_last_name(callee);
    if (name && emit_idle(lowering, name, statement->origin->at))
        return;
    if (name && list && hk_is_one_of(name, "read$ write$")) {
        HkList passed = {};
        HK_EACH_PART (item, list)
            if (item->kind == HK_F_NAME)
                pass_transferred(lowering, &passed, lowering->names, item->text, *name == 'r');
        hk_f_call_library(lowering, *name == 'r' ? "read" : "write")->arguments = passed;
        return;
    }
    HkOperand object = callee->kind == HK_F_MEMBER ? hk_f_designator(lowering, callee->parts, true)
                                                   : (HkOperand){},
              result;
    HkArguments arguments = hk_f_arguments(lowering, list);
    lowering->at = statement->origin->at;
    if (!name)
        hk_f_unsupported(lowering, "this kind of call");
    else if (hk_marker_named(name))
        emit_marker(lowering, name, arguments);
    else if (!object.expr)
        hk_f_call(lowering, hk_f_lookup(lowering, lowering->names, name), name, arguments, false);
    else if (!hk_f_call_bound(lowering, &object, name, arguments, false, &result))
        hk_f_call_unseen(lowering, name, with_object(lowering, &object, arguments), nullptr);
}

static void note_place(HkLowering *lowering, const HkProcedure *procedure)
{
    HkFunction *function = procedure->function;
    const HkPart *part = procedure->part, *host = part->parent;
    function->is_fixed_form = part->source->is_fixed;
    if (part->kind == HK_PART_PROGRAM || (host && host->kind >= HK_PART_SUBROUTINE)) {
        function->why_uncallable =
            host ? "only the procedure that contains it can call it" : "it is a main program";
    } else if (host) {
        function->host = HK_MAKE(lowering->arena, HkHost, host->name, procedure->names->host->function);
    }
}

void hk_f_signature(HkLowering *lowering, const HkProcedure *procedure)
{
    HK_EACH (const char, name, procedure->part->dummies) {
        const HkEntity *dummy = own_entity(lowering, procedure, name);
        if (dummy)
            add_parameters(lowering, &procedure->function->parameters, dummy);
        if (!dummy || dummy->type == &hk_type_opaque)
            procedure->function->why_uncallable =
                hk_arena_printf(lowering->arena, "its argument %s is a procedure, or has no one type", name);
    }
    note_place(lowering, procedure);
    const HkEntity *result =
        procedure->part->result ? own_entity(lowering, procedure, procedure->part->result) : nullptr;
    procedure->function->result = result && result->type->kind != HK_TYPE_OPAQUE ? result->var : nullptr;
}
