/* Assignment in all its forms: plain, to pointers, by allocation, under WHERE and FORALL. */
#include "analyzer/fortran/lower.h"

#include <string.h>

/* `f(x) = ...` defines a function if f is known to be no array. A name from a module that is not in reach is
 * taken for an array, since it could not be defined again here. */
static bool define_formula(HkLowering *lowering, const HkSyntax *statement)
{
    const HkSyntax *head = statement->parts, *dummies = hk_f_part(head, HK_F_LIST);
    if (head->kind != HK_F_INDEXED || head->parts->kind != HK_F_NAME || !dummies || lowering->construct)
        return false;
    HK_EACH_PART (dummy, dummies)
        if (dummy->kind != HK_F_NAME)
            return false;
    const char *name = head->parts->text;
    HkEntity *entity = hk_f_resolve(lowering, hk_f_lookup(lowering, lowering->names, name));
    const HkType *type =
        entity ? (entity->kind == HK_ENTITY_OBJECT && entity->rank == 0 ? entity->type : nullptr)
        : hk_f_lacks_declarations(lowering, lowering->names) ? nullptr
                                                             : hk_f_implicit_type(lowering, name);
    if (type)
        g_hash_table_insert(lowering->names->entities, (char *)name,
                            HK_MAKE(lowering->arena, HkEntity, HK_ENTITY_FORMULA, name, nullptr,
                                    lowering->names, type, .formula = statement));
    return type != nullptr;
}

static bool mentions(const HkSyntax *node, const char *name)
{
    HK_EACH_PART (part, node)
        if (mentions(part, name))
            return true;
    return node->kind == HK_F_NAME && strcmp(node->text, name) == 0;
}

/* What is assigned to can only be a variable, whatever else its name might mean. */
static HkOperand target_of(HkLowering *lowering, const HkSyntax *node)
{
    const HkSyntax *head = node->kind == HK_F_INDEXED ? node->parts : nullptr;
    if (head && head->kind == HK_F_NAME && !hk_f_lookup(lowering, lowering->names, head->text))
        g_hash_table_insert(lowering->names->entities, (char *)head->text,
                            HK_MAKE(lowering->arena, HkEntity, HK_ENTITY_UNSEEN, head->text));
    return hk_f_operand(lowering, node);
}

/* Assigning to z%re or z%im rewrites the whole number. */
static void widen_to_complex(HkLowering *lowering, HkOperand *target, HkOperand *value)
{
    const HkExpr *part = target->expr, *whole = part->args[0],
                 *given = hk_expr_convert(lowering->arena, value->expr, part->type);
    bool is_real = part->op == HK_OP_REAL;
    const HkExpr *kept =
        hk_expr_op(lowering->arena, is_real ? HK_OP_IMAG : HK_OP_REAL, part->type, whole, nullptr, nullptr);
    target->expr = whole;
    value->expr = hk_expr_op(lowering->arena, HK_OP_COMPLEX, whole->type, is_real ? given : kept,
                             is_real ? kept : given, nullptr);
}

void hk_f_assignment(HkLowering *lowering, const HkSyntax *statement)
{
    if (define_formula(lowering, statement))
        return;
    const HkSyntax *right = &statement->parts[1];
    HkOperand target = target_of(lowering, statement->parts);
    const char *name = hk_f_last_name(statement->parts);
    lowering->destination = target.rank > 0 && right->kind == HK_F_INDEXED &&
                                    right->parts->kind == HK_F_NAME && name && !mentions(right, name)
                                ? &target
                                : nullptr;
    HkOperand value = hk_f_operand(lowering, right);
    lowering->destination = nullptr;
    lowering->at = statement->origin->at;
    if (target.expr->kind == HK_EXPR_OP && (target.expr->op == HK_OP_REAL || target.expr->op == HK_OP_IMAG) &&
        hk_type_is_number(value.expr->type))
        widen_to_complex(lowering, &target, &value);
    if (target.expr->type->kind == HK_TYPE_OPAQUE || value.expr->type->kind == HK_TYPE_OPAQUE) {
        hk_f_call_library(lowering, "memmove");
    } else if (value.rank > target.rank && hk_f_is_guessed(&target, statement->parts)) {
        target = hk_f_guess_again(lowering, &target, value.rank, target.expr->type);
        hk_f_assign_all(lowering, &target, &value, nullptr, nullptr);
    } else if (value.rank == 0 || value.entity != target.entity || !target.entity ||
               mentions(right, target.entity->name) || value.expr->kind != HK_EXPR_INDEX ||
               right->kind != HK_F_INDEXED || !hk_f_is_transformation(hk_f_first_name(right))) {
        hk_f_assign_all(lowering, &target, &value, nullptr, nullptr);
    }
}

/* Gives a pointer or an allocatable its address and its shape. `shape` may be of lower rank. */
static void attach(HkLowering *lowering, const HkOperand *pointer, const HkExpr *address,
                   const HkOperand *shape)
{
    HkEntity *object = pointer->entity;
    if (!object || !object->is_indirect || object->kind != HK_ENTITY_OBJECT)
        return;
    HkOperand whole = hk_f_whole(lowering, object, pointer->record);
    for (int d = 0; object->is_deferred && d < MIN(whole.rank, shape->rank); d++) {
        hk_f_assign(lowering, whole.extents[d], shape->extents[d]);
        if (shape->lowers[d] && shape->lowers[d]->kind == HK_EXPR_INT)
            object->lowers[d] = shape->lowers[d];
    }
    hk_f_assign(lowering, hk_f_storage(lowering, object, pointer->record), address);
}

/* The shape that a list of bounds gives. */
static HkOperand shape_from(HkLowering *lowering, const HkSyntax *bounds, HkOperand shape)
{
    HkArguments dimensions = hk_f_arguments(lowering, bounds);
    for (int d = 0; d < MIN(dimensions.count, HK_MOST_RANK); d++) {
        const HkArgument *own = &dimensions.items[d];
        const HkExpr *to = own->value.expr ? own->value.expr : own->to;
        to = to && (to->type->kind != HK_TYPE_INT || own->value.rank > 0) ? nullptr : to;
        shape.extents[d] = to               ? hk_f_trip_count(lowering, own->from, to, nullptr)
                           : d < shape.rank ? shape.extents[d]
                                            : hk_f_unknown(lowering, &hk_type_index).expr;
        shape.lowers[d] = own->from;
    }
    shape.rank = dimensions.count ? MIN(dimensions.count, HK_MOST_RANK) : shape.rank;
    return shape;
}

/* Subscripts of a pointer count from 1, so its address is moved by as much as its lower bounds differ from
 * that. */
static const HkExpr *origin_of(HkLowering *lowering, const HkOperand *target, const HkOperand *shape)
{
    const HkExpr *indices[HK_MOST_RANK] = {};
    bool counts_from_one = target->entity && target->entity->is_deferred;
    for (int d = 0; d < target->rank; d++) {
        const HkExpr *lower = d < shape->rank && shape->lowers[d] ? shape->lowers[d]
                              : counts_from_one                   ? target->lowers[d]
                                                                  : nullptr;
        indices[d] =
            lower ? hk_f_int_op(lowering, HK_OP_SUB, hk_f_int(lowering, 1), lower) : hk_f_int(lowering, 0);
    }
    return hk_expr_address(lowering->arena, hk_f_at_indices(lowering, target->expr, indices));
}

void hk_f_point(HkLowering *lowering, const HkSyntax *statement)
{
    const HkSyntax *left = statement->parts,
                   *bounds = left->kind == HK_F_INDEXED ? hk_f_part(left, HK_F_LIST) : nullptr;
    HkOperand pointer = hk_f_operand(lowering, bounds ? left->parts : left),
              target = hk_f_operand(lowering, &statement->parts[1]);
    if (hk_f_is_guessed(&target, &statement->parts[1]) && pointer.entity && pointer.entity->declared)
        target = hk_f_guess_again(lowering, &target, pointer.rank, pointer.expr->type);
    HkOperand shape = shape_from(lowering, bounds, target);
    bool is_followed = hk_expr_is_place(target.expr) && (target.is_contiguous || target.rank == 0);
    attach(lowering, &pointer,
           is_followed ? origin_of(lowering, &target, &shape)
                       : hk_f_unknown(lowering, hk_type_pointer(lowering->arena, pointer.expr->type)).expr,
           &shape);
}

void hk_f_allocate(HkLowering *lowering, const HkSyntax *statement)
{
    HkOperand model = {};
    HK_EACH_PART (option, statement)
        if (option->kind == HK_F_KEYWORD && hk_is_one_of(option->parts->text, "source mold"))
            model = hk_f_operand(lowering, &option->parts[1]);
    HK_EACH_PART (item, statement) {
        const HkSyntax *bounds = item->kind == HK_F_INDEXED ? hk_f_part(item, HK_F_LIST) : nullptr;
        if (!hk_f_first_name(item))
            continue;
        HkOperand object = hk_f_operand(lowering, bounds ? item->parts : item),
                  shape = shape_from(lowering, bounds, model);
        HkStmt *call = hk_f_call_library(lowering, "allocate");
        call->target = hk_f_local(lowering, hk_type_pointer(lowering->arena, object.expr->type), nullptr);
        attach(lowering, &object, call->target, &shape);
    }
}

/* A WHERE construct is one loop, so long as no statement reads another element of what one of them stores. */
typedef struct {
    HkOperand shape;
    HkList targets; /* HkExpr */
} Masking;

static HkList masked_statements(HkLowering *lowering, Masking *masking, const HkSyntax *clause,
                                const HkSyntax *end);

/* The statements of a WHERE or an ELSEWHERE, in a branch if it has a mask; later clauses stand before `end`.
 */
static void add_clause(HkLowering *lowering, Masking *masking, const HkSyntax *clause, const HkSyntax *later,
                       const HkSyntax *end, HkList *stmts)
{
    const HkSyntax *condition = hk_f_part(clause, HK_F_BRACKETS);
    HkOperand mask = condition ? hk_f_operand(lowering, condition) : (HkOperand){};
    hk_f_conform(lowering, &masking->shape, &mask);
    hk_f_append(lowering, stmts, &mask.each);
    HkList body = masked_statements(lowering, masking, clause->parts, clause->parts + clause->count),
           otherwise = {}, *out = lowering->out;
    if (later && later < end)
        add_clause(lowering, masking, later, later + 1, end, &otherwise);
    lowering->out = stmts;
    lowering->at = clause->origin->at;
    if (condition)
        hk_f_branch(lowering, mask.expr, body, otherwise);
    else
        hk_f_append(lowering, stmts, &body);
    lowering->out = out;
}

static HkList masked_statements(HkLowering *lowering, Masking *masking, const HkSyntax *clause,
                                const HkSyntax *end)
{
    HkList stmts = {}, *out = lowering->out;
    for (const HkSyntax *statement = clause; statement < end; statement++) {
        if (statement->kind == HK_F_WHERE)
            add_clause(lowering, masking, statement, hk_f_part(statement, HK_F_ELSEWHERE),
                       statement->parts + statement->count, &stmts);
        if (statement->kind != HK_F_ASSIGN)
            continue;
        HkOperand target = target_of(lowering, statement->parts),
                  value = hk_f_operand(lowering, &statement->parts[1]);
        hk_f_conform(lowering, &masking->shape, &target);
        hk_list_add(lowering->arena, &masking->targets, target.expr);
        hk_f_append(lowering, lowering->out = &stmts, &value.each);
        hk_f_assign(lowering, target.expr, value.expr);
        lowering->out = out;
    }
    return stmts;
}

void hk_f_where(HkLowering *lowering, const HkSyntax *statement)
{
    const HkSyntax *only =
        statement->count == 2 && statement->parts[1].kind == HK_F_ASSIGN ? &statement->parts[1] : nullptr;
    if (only) {
        HkOperand mask = hk_f_operand(lowering, statement->parts), target = target_of(lowering, only->parts),
                  value = hk_f_operand(lowering, &only->parts[1]);
        lowering->at = statement->origin->at;
        hk_f_assign_all(lowering, &target, &value, &mask, nullptr);
        return;
    }
    Masking masking = {};
    HkList body = masked_statements(lowering, &masking, statement, statement + 1);
    HkNest nest = hk_f_nest_over(lowering, &masking.shape, nullptr);
    lowering->at = statement->origin->at;
    HK_EACH (const HkExpr, target, masking.targets)
        if (hk_f_safe_orders_of(&nest, target, &body) != HK_EITHER_WAY)
            hk_stmt_add(lowering->arena, &body, HK_STMT_UNSUPPORTED, lowering->at)->text =
                "a WHERE construct that reads other elements of what it assigns";
    hk_f_emit_nest(lowering, &nest, body);
}

/* The least position that a name has in any list of subscripts. */
static int leading_position(const HkSyntax *node, const char *name)
{
    int least = G_MAXINT;
    HK_EACH_PART (part, node) {
        int inner = leading_position(part, name);
        bool is_here = node->kind == HK_F_LIST && inner == G_MAXINT && mentions(part, name);
        least = MIN(least, is_here ? (node->count > 1 ? (int)(part - node->parts) : HK_MOST_RANK) : inner);
    }
    return least;
}

HkList hk_f_order_triplets(HkLowering *lowering, const HkSyntax *header, const HkSyntax *body)
{
    HkList ordered = {};
    for (int position = 0; position <= HK_MOST_RANK; position++)
        HK_EACH_PART (triplet, header)
            if (triplet->kind == HK_F_TRIPLET &&
                MIN(leading_position(body, triplet->parts->text), HK_MOST_RANK) == position)
                hk_list_add(lowering->arena, &ordered, triplet);
    return ordered;
}

/* What a FORALL works out for one element must not be emitted ahead of its loops. */
static HkOperand operand_within(HkLowering *lowering, const HkSyntax *node, HkList *ahead)
{
    HkList *out = lowering->out;
    lowering->out = ahead;
    HkOperand operand = hk_f_operand(lowering, node);
    lowering->out = out;
    return operand;
}

static void assign_for_all(HkLowering *lowering, const HkSyntax *statement, const HkNest *nest,
                           const HkOperand *mask)
{
    HkList ahead = {}, *out = lowering->out;
    HkOperand target = operand_within(lowering, statement->parts, &ahead),
              value = operand_within(lowering, &statement->parts[1], &ahead);
    lowering->at = statement->origin->at;
    if (target.rank == 0) {
        value.each = ahead;
    } else if (hk_stmts_compute(
                   &ahead)) { /* its own loops use the index variables, so the section's go inside */
        lowering->out = &ahead;
        hk_f_assign_all(lowering, &target, &value, mask, nullptr);
        lowering->out = out;
        hk_f_emit_nest(lowering, nest, ahead);
        return;
    } else {
        hk_f_append(lowering, &ahead, &value.each);
        value.each = ahead;
    }
    hk_f_assign_all(lowering, &target, &value, mask, nest);
}

static void for_all(HkLowering *lowering, const HkSyntax *statement, const HkNest *outer, HkOperand mask)
{
    HkList triplets = hk_f_order_triplets(lowering, statement, statement);
    HkNest nest = {};
    HkNamespace *names = hk_f_enter(lowering, nullptr);
    HK_EACH (const HkSyntax, triplet, triplets) {
        const HkExpr *from = hk_f_integer(lowering, &triplet->parts[1]),
                     *step = triplet->count > 3 ? hk_f_integer(lowering, &triplet->parts[3])
                                                : hk_f_int(lowering, 1);
        int d = MIN(nest.rank, HK_MOST_RANK - 1);
        nest.extents[d] = hk_f_trip_count(lowering, from, hk_f_integer(lowering, &triplet->parts[2]), step);
        nest.counters[d] = hk_f_local(lowering, &hk_type_index, triplet->parts->text);
        nest.rank = d + 1;
        hk_f_bind(lowering, triplet->parts->text,
                  hk_f_scalar(hk_f_int_op(lowering, HK_OP_ADD,
                                          hk_f_int_op(lowering, HK_OP_MUL, nest.counters[d], step), from)));
    }
    for (int d = 0; d < outer->rank && nest.rank < HK_MOST_RANK; d++, nest.rank++)
        nest.counters[nest.rank] = outer->counters[d], nest.extents[nest.rank] = outer->extents[d];
    HK_EACH_PART (part, statement)
        if (part->kind == HK_F_ASSIGN) {
            assign_for_all(lowering, part, &nest, mask.expr ? &mask : nullptr);
        } else if (part->kind == HK_F_FORALL) {
            for_all(lowering, part, &nest, mask);
        } else if (part->kind == HK_F_WHERE || part->kind == HK_F_POINT) {
            hk_f_unsupported(lowering, "a WHERE or a pointer assignment in a FORALL");
        } else if (part->kind != HK_F_TRIPLET && part->kind != HK_F_TITLE && part->kind != HK_F_TYPE) {
            const HkExpr *own = hk_f_truth(lowering, operand_within(lowering, part, &mask.each).expr);
            mask.expr = mask.expr ? hk_f_int_op(lowering, HK_OP_AND, mask.expr, own) : own;
        }
    lowering->names = names->host;
}

void hk_f_forall(HkLowering *lowering, const HkSyntax *statement)
{
    for_all(lowering, statement, &(HkNest){}, (HkOperand){});
}
