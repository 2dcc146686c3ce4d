/* Variables and named constants, made from their declarations when they are first used. */
#include "analyzer/fortran/lower.h"
#include "support/names.h"

#include <string.h>

enum { MOST_INITIALISED_ELEMENTS = 512, DEEPEST_DECLARATION = 2000 };

const HkType *hk_f_array_type(HkLowering *lowering, const HkType *element, int rank,
                              const HkExpr *const *extents)
{
    bool is_sized = element->kind != HK_TYPE_RECORD || !((const HkDerived *)element)->is_open;
    for (int d = 0; d < rank; d++) {
        is_sized &= extents[d]->kind == HK_EXPR_INT && extents[d]->integer > 0;
        element =
            HK_MAKE(lowering->arena, HkType, .kind = HK_TYPE_ARRAY, .element = element, .extent = extents[d],
                    .size_bytes = is_sized ? hk_wrapping_mul(extents[d]->integer, element->size_bytes) : 0);
    }
    return element;
}

/* The rows of a deferred component differ from record to record, so each use casts its address. */
const HkType *hk_f_storage_type(HkLowering *lowering, const HkEntity *object)
{
    if (!object->is_indirect)
        return hk_f_array_type(lowering, object->type, object->rank, object->extents);
    return hk_type_pointer(
        lowering->arena,
        hk_f_array_type(lowering, object->type, object->extents[0] ? object->rank - 1 : 0, object->extents));
}

static void read_shape(HkLowering *lowering, HkEntity *object, const HkSyntax *shape)
{
    object->rank = MIN(shape->count, HK_MOST_RANK);
    for (int d = 0; d < object->rank; d++) {
        const HkSyntax *bounds[3] = {nullptr, &shape->parts[d], nullptr};
        if (bounds[1]->kind == HK_F_RANGE)
            hk_f_range_parts(&shape->parts[d], bounds);
        object->is_deferred |= !bounds[1];
        object->lowers[d] = bounds[0] ? hk_f_integer(lowering, bounds[0]) : nullptr;
        if (bounds[1] && bounds[1]->kind == HK_F_STAR)
            object->extents[d] = hk_f_unknown(lowering, &hk_type_index).expr;
        else if (bounds[1])
            object->extents[d] =
                hk_f_trip_count(lowering, object->lowers[d], hk_f_integer(lowering, bounds[1]), nullptr);
    }
    for (int d = 0; object->is_deferred && d < object->rank; d++)
        object->extents[d] = nullptr;
}

static const HkType *declared_type(HkLowering *lowering, const HkDeclared *declared)
{
    const HkType *type = declared->type ? hk_f_type(lowering, declared->type)
                         : declared->attributes & HK_IS_ENUMERATOR
                             ? hk_type_int(4, false)
                             : hk_f_implicit_type(lowering, declared->name);
    return type                                    ? type
           : declared->attributes & HK_IS_EXTERNAL ? &hk_type_opaque
                                                   : hk_f_guess_type(lowering, declared->name);
}

static void keep_guesses(HkLowering *lowering, HkEntity *entity, const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts)
        if (stmt->kind == HK_STMT_GUESS)
            hk_list_add_once(lowering->arena, &entity->guesses, stmt->text);
}

/* Bounds are worked out as the procedure starts. Where it contains others, they are read where they are used
 * instead, so that those can name them too. */
static void fix_bounds(HkLowering *lowering, HkEntity *object, const HkList *stmts)
{
    HkStmt *prologue = object->home->prologue;
    if (!prologue || object->is_deferred)
        return;
    hk_f_append(lowering, &prologue->body, stmts);
    for (int d = 0; d < 2 * object->rank; d++) {
        const HkExpr **bound = d % 2 ? &object->lowers[d / 2] : &object->extents[d / 2];
        if (!*bound || (*bound)->is_constant || (*bound)->kind == HK_EXPR_UNKNOWN ||
            (d % 2 && (*bound)->kind == HK_EXPR_VAR))
            continue;
        HkStmt *saving = hk_stmt_add(lowering->arena, &prologue->body, HK_STMT_ASSIGN, prologue->at);
        saving->value = *bound;
        saving->target = *bound = hk_expr_var(lowering->arena, prologue->at,
                                              HK_MAKE(lowering->arena, HkVar, "tmp", &hk_type_index,
                                                      HK_STORAGE_TEMPORARY, object->home->function));
    }
}

void hk_f_describe(HkLowering *lowering, HkEntity *object)
{
    const HkDeclared *declared = object->declared;
    HkList *out = lowering->out, stmts = {};
    lowering->out = &stmts;
    object->type = hk_f_is_letter(lowering, object) ? &hk_f_letter : declared_type(lowering, declared);
    if (declared->shape)
        read_shape(lowering, object, declared->shape);
    lowering->out = out;
    keep_guesses(lowering, object, &stmts);
    if (object->kind != HK_ENTITY_OBJECT)
        fix_bounds(lowering, object, &stmts);
    bool is_passed =
        declared->attributes & HK_IS_DUMMY && (object->rank > 0 || object->type->kind == HK_TYPE_RECORD);
    /* Arrays that EQUIVALENCE joins are held as pointers are, since they may overlap. */
    object->is_indirect = is_passed || object->is_deferred ||
                          declared->attributes & (HK_IS_POINTER | HK_IS_ALLOCATABLE) ||
                          (declared->attributes & HK_IS_EQUIVALENCED && object->rank > 0);
}

static HkVar *new_variable(HkLowering *lowering, const HkEntity *object, const char *name, const HkType *type,
                           HkStorage storage)
{
    const HkNamespace *home = object->home;
    bool is_in_block = home && home->host && home->function == home->host->function;
    return HK_MAKE(lowering->arena, HkVar, name, type, storage, home ? home->function : nullptr,
                   is_in_block ? lowering->in_loop : nullptr,
                   .is_shared =
                       home && !is_in_block && home->part->children.count > 0 && storage < HK_STORAGE_STATIC);
}

HkDeclaration *hk_f_declaration(HkLowering *lowering, const HkEntity *object)
{
    unsigned attributes = object->declared->attributes;
    const HkPart *part = object->home->part;
    HkDeclaration *declaration =
        HK_MAKE(lowering->arena, HkDeclaration, .module = part->kind <= HK_PART_MODULE ? part->name : nullptr,
                .element = object->type, .rank = object->rank, .presence = object->presence,
                .is_deferred = object->is_deferred, .is_allocatable = attributes & HK_IS_ALLOCATABLE,
                .is_pointer = attributes & HK_IS_POINTER, .is_by_value = attributes & HK_IS_VALUE);
    for (int d = 0; object->var && object->is_deferred && d < object->rank; d++)
        declaration->extents[d] = object->extents[d]->var;
    return declaration;
}

void hk_f_give_variable(HkLowering *lowering, HkEntity *object, HkStorage storage)
{
    unsigned attributes = object->declared ? object->declared->attributes : 0;
    for (int d = 0; object->is_deferred && d < object->rank; d++) {
        const char *name = hk_arena_printf(lowering->arena, "size(%s,%d)", object->name, d + 1);
        object->extents[d] = hk_expr_var(lowering->arena, lowering->at,
                                         new_variable(lowering, object, name, &hk_type_index, storage));
    }
    HkVar *var = object->var =
        new_variable(lowering, object, object->name, hk_f_storage_type(lowering, object), storage);
    var->is_restrict = object->is_indirect && object->declared &&
                       !(attributes & (HK_IS_POINTER | HK_IS_TARGET | HK_IS_EQUIVALENCED));
    var->is_reference =
        storage == HK_STORAGE_PARAMETER && !object->is_indirect && !(attributes & HK_IS_INPUT);
    if (attributes & HK_IS_OPTIONAL)
        object->presence =
            new_variable(lowering, object, hk_arena_printf(lowering->arena, "present(%s)", object->name),
                         &hk_f_logical, storage);
}

HkOperand hk_f_new_array(HkLowering *lowering, const HkType *type, int rank, const HkExpr *const *extents)
{
    HkEntity *array = HK_MAKE(lowering->arena, HkEntity, HK_ENTITY_OBJECT, "temporary",
                              .type = type == &hk_type_bool ? &hk_f_logical : type, .rank = rank);
    for (int d = 0; d < rank; d++)
        array->extents[d] = hk_f_saved(lowering, extents[d]);
    array->var = (HkVar *)hk_f_local(lowering, hk_f_storage_type(lowering, array), array->name)->var;
    return hk_f_whole(lowering, array, nullptr);
}

/* A constant that rests on a guess is no constant; an integer still stands for its formula. */
static void make_constant(HkLowering *lowering, HkEntity *entity)
{
    const HkDeclared *declared = entity->declared;
    const HkExpr *value =
        declared->value ? hk_f_operand(lowering, declared->value).expr : hk_f_int(lowering, 0);
    const HkEntity *previous =
        declared->previous && !declared->value
            ? hk_f_resolve(lowering, hk_f_lookup(lowering, entity->home, declared->previous->name))
            : nullptr;
    if (previous && previous->kind == HK_ENTITY_VALUE)
        value = hk_f_int_op(lowering, HK_OP_ADD, previous->value.expr, hk_f_int(lowering, 1));
    HK_EACH (const HkStmt, stmt, *lowering->out)
        if (stmt->kind != HK_STMT_GUESS)
            return;
    if (!hk_type_is_number(value->type) || !hk_type_is_number(entity->type) ||
        value->kind == HK_EXPR_UNKNOWN ||
        (!value->is_constant && (entity->type->kind != HK_TYPE_INT || value->type->kind != HK_TYPE_INT)))
        return;
    entity->kind = HK_ENTITY_VALUE;
    entity->value.expr = hk_expr_convert(lowering->arena, value, entity->type);
}

/* Only a plain list of values is followed; any other table is data like the rest. */
static void fill_table(HkLowering *lowering, HkEntity *table)
{
    const HkSyntax *items = table->declared->value;
    if (!items || items->kind != HK_F_ARRAY || table->rank != 1 || items->count > MOST_INITIALISED_ELEMENTS ||
        !hk_type_is_number(table->type))
        return;
    HkList stmts = {};
    HK_EACH_PART (item, items) {
        HkOperand value = item->kind == HK_F_TYPE ? (HkOperand){} : hk_f_operand(lowering, item);
        if (!value.expr)
            continue;
        if (!value.expr->is_constant || !hk_type_is_number(value.expr->type))
            return;
        const HkExpr *place =
            hk_expr_index(lowering->arena, hk_expr_var(lowering->arena, lowering->at, table->var),
                          hk_f_int(lowering, stmts.count));
        HkStmt *stmt = hk_stmt_add(lowering->arena, &stmts, HK_STMT_ASSIGN, lowering->at);
        stmt->target = place;
        stmt->value = hk_expr_convert(lowering->arena, value.expr, table->type);
    }
    table->var->initializer = stmts;
}

/* Procedures that declare a COMMON block alike share its variables. */
static void share_common(HkLowering *lowering, HkEntity *object)
{
    const char *key =
        hk_arena_printf(lowering->arena, "/%s/%s %d %d %d", object->declared->common, object->name,
                        object->rank, object->type->kind, (int)object->type->size_bytes);
    HkVar *known = g_hash_table_lookup(lowering->shared, key);
    object->var = known && known->type->kind == object->var->type->kind ? known : object->var;
    g_hash_table_insert(lowering->shared, (char *)key, object->var);
}

/* Where a member of a COMMON block starts, or -1 if one before it has no known size. */
static int64_t common_offset(HkLowering *lowering, const HkEntity *object)
{
    const HkDeclared *previous = object->declared->previous;
    if (!previous)
        return 0;
    const HkEntity *before = hk_f_resolve(lowering, hk_f_lookup(lowering, object->home, previous->name));
    if (!before || !before->var || !before->var->declaration || before->is_indirect ||
        !before->var->type->size_bytes)
        return -1;
    int64_t alignment = CLAMP(hk_type_part(object->type)->size_bytes, 1, 8),
            end = before->var->declaration->common_offset_bytes +
                  MIN(before->var->type->size_bytes, INT64_C(1) << 40);
    return object->type->kind == HK_TYPE_OPAQUE ? end : (end + alignment - 1) / alignment * alignment;
}

static const HkDeclaration *variable_declaration(HkLowering *lowering, const HkEntity *object)
{
    const HkDeclared *declared = object->declared;
    bool is_in_module = object->home->part->kind <= HK_PART_MODULE &&
                        object->home->part->children.count + !object->home->function > 0,
         is_common = declared->common && !is_in_module;
    int64_t offset = is_common ? common_offset(lowering, object) : 0;
    if (declared->attributes & HK_IS_PARAMETER || offset < 0 || (is_common && object->is_indirect) ||
        !(is_in_module || is_common || declared->attributes & HK_IS_DUMMY))
        return nullptr;
    HkDeclaration *declaration = hk_f_declaration(lowering, object);
    declaration->common =
        is_common ? declared->common + 1 : nullptr; /* less the letter that names a blank one */
    declaration->common_offset_bytes = offset;
    return declaration;
}

static void make_variable(HkLowering *lowering, HkEntity *object)
{
    const HkDeclared *declared = object->declared;
    const HkNamespace *home = object->home;
    bool is_static =
        !home->function || home->part->saves_all || declared->attributes & HK_IS_SAVED || declared->value;
    hk_f_give_variable(lowering, object,
                       declared->attributes & HK_IS_DUMMY ? HK_STORAGE_PARAMETER
                       : is_static                        ? HK_STORAGE_STATIC
                                                          : HK_STORAGE_LOCAL);
    object->var->declaration = variable_declaration(lowering, object);
    object->var->is_overlaid =
        declared->attributes & HK_IS_EQUIVALENCED || (declared->common && !object->var->declaration);
    HK_EACH (const char, directive, home->part->source->threadprivate)
        object->var->is_per_thread |= declared->common
                                          ? hk_is_threadprivate(directive, declared->common + 1)
                                          : is_static && hk_is_threadprivate(directive, object->name);
    if (declared->common)
        share_common(lowering, object);
    if (declared->attributes & HK_IS_PARAMETER) {
        if (!object->is_indirect)
            fill_table(lowering, object);
    } else if (declared->value && object->rank == 0 && hk_type_is_number(object->type) &&
               !object->is_indirect) {
        object->var->initial = hk_f_operand(lowering, declared->value).expr;
    }
}

HkEntity *hk_f_resolve(HkLowering *lowering, HkEntity *entity)
{
    if (!entity || entity->kind != HK_ENTITY_DECLARED)
        return entity;
    entity->kind = HK_ENTITY_UNSEEN; /* until it is made, in case its declaration leads back to it */
    if (lowering->depth == DEEPEST_DECLARATION)
        return entity;
    HkLowering outer = *lowering;
    HkList stmts = {};
    lowering->depth++;
    lowering->names = entity->home;
    lowering->out = &stmts;
    hk_f_describe(lowering, entity);
    if (entity->declared->attributes & HK_IS_PARAMETER && entity->rank == 0)
        make_constant(lowering, entity);
    if (entity->kind != HK_ENTITY_VALUE)
        make_variable(lowering, entity);
    entity->kind = entity->var ? HK_ENTITY_OBJECT : HK_ENTITY_VALUE;
    keep_guesses(lowering, entity, &stmts);
    lowering->depth--;
    lowering->names = outer.names, lowering->out = outer.out, lowering->at = outer.at;
    return entity;
}
