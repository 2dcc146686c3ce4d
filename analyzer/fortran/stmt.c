/* Control flow. EXIT, CYCLE, RETURN and GO TO all become jumps. */
#include "analyzer/fortran/lower.h"

#include <string.h>

enum { DEEPEST_CONSTRUCT = 2000 };

struct HkConstruct {
    HkConstruct *outer;
    const HkSyntax *title;
    const HkLabel *on_exit, *on_cycle; /* the second is nullptr unless it is a loop */
    int depth;
};

static void lower_statement(HkLowering *lowering, const HkSyntax *node);

static void emit_label(HkLowering *lowering, HkStmtKind kind, const HkLabel *label)
{
    hk_f_emit(lowering, kind)->label = label;
}

static const HkLabel *numbered_label(HkLowering *lowering, const HkSyntax *node)
{
    const char *name = hk_arena_printf(lowering->arena, "%d", (int)g_ascii_strtoll(node->text, nullptr, 10));
    HkLabel *label = g_hash_table_lookup(lowering->labels, name);
    if (!label)
        g_hash_table_insert(lowering->labels, (char *)name, label = HK_MAKE(lowering->arena, HkLabel, name));
    return label;
}

/* The statements among a construct's parts; its heading and its other clauses are passed over. */
static HkList statements_of(HkLowering *lowering, const HkSyntax *construct)
{
    HkList stmts = {}, *out = lowering->out;
    lowering->out = &stmts;
    HK_EACH_PART (part, construct)
        if (part->kind != HK_F_IF || !hk_f_starts(part, "else"))
            lower_statement(lowering, part);
    lowering->out = out;
    return stmts;
}

/* `clause` is an IF or an ELSE IF; those that follow it stand from `later` up to `end`. */
static void lower_if(HkLowering *lowering, const HkSyntax *clause, const HkSyntax *later, const HkSyntax *end)
{
    g_assert(later);
    const HkExpr *condition = hk_f_operand(lowering, hk_f_part(clause, HK_F_BRACKETS)).expr;
    HkList body = statements_of(lowering, clause), otherwise = {}, *out = lowering->out;
    while (later < end &&
           !(hk_f_starts(later, "else") && (later->kind == HK_F_IF || later->kind == HK_F_ELSE)))
        later++;
    lowering->out = &otherwise;
    if (later < end && later->kind == HK_F_IF)
        lower_if(lowering, later, later + 1, end);
    else if (later < end)
        otherwise = statements_of(lowering, later);
    lowering->out = out;
    lowering->at = clause->origin->at;
    hk_f_branch(lowering, condition, body, otherwise);
}

static const HkExpr *matches(HkLowering *lowering, const HkExpr *selector, const HkSyntax *values)
{
    const HkExpr *any = nullptr;
    HK_EACH_PART (value, values) {
        const HkSyntax *ends[3] = {value, nullptr, nullptr};
        if (value->kind == HK_F_RANGE)
            hk_f_range_parts(value, ends);
        const HkExpr *low = ends[0] ? hk_f_int_op(lowering, value->kind == HK_F_RANGE ? HK_OP_LE : HK_OP_EQ,
                                                  hk_f_integer(lowering, ends[0]), selector)
                                    : nullptr;
        const HkExpr *high =
            ends[1] ? hk_f_int_op(lowering, HK_OP_LE, selector, hk_f_integer(lowering, ends[1])) : nullptr;
        const HkExpr *own = low && high ? hk_f_int_op(lowering, HK_OP_AND, low, high) : low ? low : high;
        any = any && own ? hk_f_int_op(lowering, HK_OP_OR, any, own) : own;
    }
    return any ? any : selector;
}

static void bind_associations(HkLowering *lowering, const HkSyntax *list)
{
    HkNamespace *inner = lowering->names;
    HK_EACH_PART (association, list) {
        if (association->kind != HK_F_POINT)
            continue;
        lowering->names = inner->host;
        HkOperand value = hk_f_operand(lowering, &association->parts[1]);
        bool is_guessed = value.entity && !value.entity->declared && value.rank == 0 &&
                          association->parts[1].kind != HK_F_INDEXED;
        lowering->names = inner;
        if (!hk_expr_is_place(value.expr) || value.each.count)
            value =
                value.rank ? hk_f_stored(lowering, &value) : hk_f_scalar(hk_f_saved(lowering, value.expr));
        if (is_guessed) /* how the new name is used tells more than how the old one is */
            g_hash_table_insert(
                inner->entities, (char *)association->parts->text,
                HK_MAKE(lowering->arena, HkEntity, HK_ENTITY_UNSEEN, association->parts->text));
        else
            hk_f_bind(lowering, association->parts->text, value);
    }
}

/* The cases become a chain of branches, built from its end. */
static void lower_select(HkLowering *lowering, const HkSyntax *node)
{
    const HkSyntax *selector = hk_f_part(node, HK_F_BRACKETS);
    bool is_by_value = selector->parts->kind != HK_F_POINT;
    const HkExpr *value = is_by_value ? hk_f_operand(lowering, selector).expr : nullptr;
    value = value && value->type->kind == HK_TYPE_INT && !value->type->is_letter ? hk_f_saved(lowering, value)
                                                                                 : nullptr;
    HkNamespace *names = hk_f_enter(lowering, nullptr);
    bind_associations(lowering, selector);
    HkList chain = {}, *out = lowering->out;
    const HkSyntax *fallback = nullptr;
    HK_EACH_PART (clause, node)
        fallback = clause->kind == HK_F_CASE && hk_f_starts(clause, "case default") ? clause : fallback;
    chain = fallback ? statements_of(lowering, fallback) : chain;
    for (const HkSyntax *clause = &node->parts[node->count - 1]; clause > selector; clause--) {
        if (clause->kind != HK_F_CASE || clause == fallback)
            continue;
        const HkSyntax *values = hk_f_part(clause, HK_F_VALUES);
        HkList body = statements_of(lowering, clause), own = {};
        lowering->out = &own;
        const HkExpr *condition =
            value && values ? matches(lowering, value, values) : hk_f_unknown(lowering, &hk_type_bool).expr;
        lowering->at = clause->origin->at;
        hk_f_branch(lowering, condition, body, chain);
        lowering->out = out;
        chain = own;
    }
    hk_f_append(lowering, out, &chain);
    lowering->names = names->host;
}

static HkStmt *open_loop(HkLowering *lowering)
{
    HkStmt *loop = hk_f_emit(lowering, HK_STMT_LOOP);
    emit_label(lowering, HK_STMT_LABEL, loop->label = HK_NEW(lowering->arena, HkLabel));
    return loop;
}

static void fill_loop(HkLowering *lowering, HkStmt *loop, HkFill fill, const void *data)
{
    HkLowering outer = *lowering;
    lowering->in_loop = loop;
    lowering->out = &loop->body;
    fill(lowering, data);
    lowering->in_loop = outer.in_loop, lowering->out = outer.out, lowering->at = outer.at;
}

/* With a step whose sign is not known, a counter of its own ends the loop. */
void hk_f_counted_loop(HkLowering *lowering, const HkSyntax *control, HkFill fill, const void *data)
{
    HkOperand variable = hk_f_operand(lowering, control->parts);
    const HkExpr *from = hk_f_saved(lowering, hk_f_integer(lowering, &control->parts[1])),
                 *to = hk_f_saved(lowering, hk_f_integer(lowering, &control->parts[2]));
    const HkExpr *step = control->count > 3 ? hk_f_saved(lowering, hk_f_integer(lowering, &control->parts[3]))
                                            : hk_f_int(lowering, 1),
                 *one = hk_f_int(lowering, 1);
    lowering->at = control->origin->at;
    if (!hk_type_is_number(variable.expr->type) || variable.rank > 0)
        variable = hk_f_scalar(hk_f_local(lowering, &hk_type_index, nullptr));
    const HkExpr *counter = step->kind == HK_EXPR_INT && variable.expr->type->kind == HK_TYPE_INT
                                ? nullptr
                                : hk_f_local(lowering, &hk_type_index, nullptr);
    hk_f_assign(lowering, variable.expr, from);
    if (counter)
        hk_f_assign(lowering, counter, one);
    HkList *out = lowering->out;
    HkStmt *loop = open_loop(lowering);
    loop->value = counter
                      ? hk_f_int_op(lowering, HK_OP_LE, counter, hk_f_trip_count(lowering, from, to, step))
                  : step->integer > 0 ? hk_f_int_op(lowering, HK_OP_LE, variable.expr, to)
                                      : hk_f_int_op(lowering, HK_OP_LE, to, variable.expr);
    if (variable.entity)
        variable.entity->is_counting = true;
    fill_loop(lowering, loop, fill, data);
    if (variable.entity)
        variable.entity->is_counting = false;
    lowering->out = &loop->step;
    hk_f_assign(lowering, variable.expr, hk_expr_arithmetic(lowering->arena, HK_OP_ADD, variable.expr, step));
    if (counter)
        hk_f_assign(lowering, counter, hk_f_int_op(lowering, HK_OP_ADD, counter, one));
    lowering->out = out;
}

static void fill_body(HkLowering *lowering, const void *node)
{
    HkList body = statements_of(lowering, node);
    hk_f_append(lowering, lowering->out, &body);
    emit_label(lowering, HK_STMT_LABEL, lowering->construct->on_cycle);
}

typedef struct {
    const HkSyntax *loop, *header;
    HkList triplets; /* those still to be opened, innermost first */
} Concurrent;

static void fill_concurrent(HkLowering *lowering, const void *data)
{
    Concurrent rest = *(const Concurrent *)data;
    const HkSyntax *mask = hk_f_part(rest.header, HK_F_OTHER);
    if (rest.triplets.count > 0) {
        const HkSyntax *triplet = rest.triplets.items[--rest.triplets.count];
        hk_f_bind(lowering, triplet->parts->text,
                  hk_f_scalar(hk_f_local(lowering, hk_type_int(4, false), triplet->parts->text)));
        hk_f_counted_loop(lowering, triplet, fill_concurrent, &rest);
        ((HkStmt *)lowering->out->items[lowering->out->count - 2])->text = "do concurrent";
        return;
    }
    if (mask && mask->count > 0) {
        HkList skip = {};
        hk_stmt_add(lowering->arena, &skip, HK_STMT_JUMP, lowering->at)->label =
            lowering->construct->on_cycle;
        hk_f_branch(lowering, hk_f_operand(lowering, mask->parts).expr, (HkList){}, skip);
    }
    fill_body(lowering, rest.loop);
}

/* 0 if the construct ends in another file. */
static int last_line(const HkPart *part, const HkSyntax *node)
{
    const HkOrigin *last = node->origin, *end = &g_array_index(part->origins, HkOrigin, part->origins->len);
    while (last + 1 < end && last[1].offset < (size_t)(node->text + node->length - part->text->str))
        last++;
    return last->at.file == node->origin->at.file ? last->at.line : 0;
}

static void lower_do(HkLowering *lowering, const HkSyntax *node)
{
    const HkSyntax *heading = hk_f_part(node, HK_F_HEADING),
                   *control = heading->count ? heading->parts : nullptr;
    lowering->construct->on_cycle = HK_NEW(lowering->arena, HkLabel);
    if (control && control->kind == HK_F_CONTROL) {
        hk_f_counted_loop(lowering, control, fill_body, node);
    } else if (control && control->kind == HK_F_CONCURRENT) {
        HkNamespace *names = hk_f_enter(lowering, nullptr);
        fill_concurrent(lowering, &(Concurrent){node, control->parts,
                                                hk_f_order_triplets(lowering, control->parts, node)});
        lowering->names = names->host;
    } else {
        HkList *out = lowering->out;
        HkStmt *loop = open_loop(lowering);
        lowering->out = &loop->test;
        loop->value = control && control->count
                          ? hk_f_truth(lowering, hk_f_operand(lowering, control->parts).expr)
                          : nullptr;
        lowering->out = out;
        fill_loop(lowering, loop, fill_body, node);
    }
    HkStmt *loop = lowering->out->items[lowering->out->count - 2];
    /* Leaving by EXIT and by the test must come to one place, for the values that the loop leaves behind. */
    lowering->out->count--;
    loop->label = lowering->construct->on_exit;
    loop->last_line = last_line(lowering->procedure->part, node);
    if (node->origin->directives)
        loop->text = node->origin->directives;
}

static void lower_block(HkLowering *lowering, const HkSyntax *node)
{
    const HkSyntax *associations = hk_f_part(node, HK_F_HEADING);
    HkNamespace *names = hk_f_enter(lowering, associations ? nullptr : hk_f_declarations_within(node));
    if (associations)
        bind_associations(lowering, associations);
    for (int i = 0; !associations && i < names->declarations->order.count; i++)
        hk_f_resolve(lowering, hk_f_lookup(lowering, names,
                                           ((const HkDeclared *)names->declarations->order.items[i])->name));
    HkList body = statements_of(lowering, node);
    hk_f_append(lowering, lowering->out, &body);
    lowering->names = names->host;
}

static void lower_construct(HkLowering *lowering, const HkSyntax *node)
{
    HkConstruct construct = {lowering->construct, hk_f_part(node, HK_F_TITLE),
                             HK_NEW(lowering->arena, HkLabel), nullptr,
                             lowering->construct ? lowering->construct->depth + 1 : 1};
    lowering->construct = &construct;
    if (construct.depth > DEEPEST_CONSTRUCT)
        hk_f_unsupported(lowering, "constructs nested deeper than the limit of 2000");
    else if (node->kind == HK_F_IF)
        lower_if(lowering, node, node->parts, node->parts + node->count);
    else if (node->kind == HK_F_DO)
        lower_do(lowering, node);
    else if (node->kind == HK_F_SELECT)
        lower_select(lowering, node);
    else
        lower_block(lowering, node);
    if (construct.title || construct.on_cycle)
        emit_label(lowering, HK_STMT_LABEL, construct.on_exit);
    lowering->construct = construct.outer;
}

static void jump_if(HkLowering *lowering, const HkExpr *condition, const HkSyntax *label)
{
    HkList jump = {};
    hk_stmt_add(lowering->arena, &jump, HK_STMT_JUMP, lowering->at)->label = numbered_label(lowering, label);
    hk_f_branch(lowering, condition, jump, (HkList){});
    lowering->has_goto = true;
}

static void lower_arithmetic_if(HkLowering *lowering, const HkSyntax *node)
{
    const HkExpr *value = hk_f_saved(lowering, hk_f_operand(lowering, node->parts).expr),
                 *zero = hk_f_int(lowering, 0);
    value = hk_type_is_number(value->type) ? value : zero;
    jump_if(lowering, hk_expr_arithmetic(lowering->arena, HK_OP_LT, value, zero), &node->parts[1]);
    jump_if(lowering, hk_expr_arithmetic(lowering->arena, HK_OP_EQ, value, zero), &node->parts[2]);
    emit_label(lowering, HK_STMT_JUMP, numbered_label(lowering, &node->parts[3]));
}

static void lower_goto(HkLowering *lowering, const HkSyntax *node)
{
    const HkSyntax *last = &node->parts[node->count - 1];
    lowering->has_goto = true;
    if (node->parts->kind != HK_F_LABEL) {
        hk_f_unsupported(lowering, "an assigned GO TO");
    } else if (last->kind == HK_F_LABEL) {
        emit_label(lowering, HK_STMT_JUMP, numbered_label(lowering, last));
    } else {
        const HkExpr *choice = hk_f_saved(lowering, hk_f_integer(lowering, last));
        for (int i = 0; i + 1 < node->count; i++)
            jump_if(lowering, hk_f_int_op(lowering, HK_OP_EQ, choice, hk_f_int(lowering, i + 1)),
                    &node->parts[i]);
    }
}

/* A construct's title is written as n_NAME: so that it cannot be taken for a keyword. */
static bool is_titled(const HkConstruct *construct, const char *name)
{
    const char *rest = construct->title ? hk_f_after(construct->title->text + strlen("n_"), name) : nullptr;
    return rest && *rest == ':';
}

static void lower_jump(HkLowering *lowering, const HkSyntax *node)
{
    if (hk_f_starts(node, "exit") || hk_f_starts(node, "cycle")) {
        const HkConstruct *construct = lowering->construct;
        while (construct && (node->count ? !is_titled(construct, node->parts->text) : !construct->on_cycle))
            construct = construct->outer;
        const HkLabel *label = !construct           ? nullptr
                               : *node->text == 'e' ? construct->on_exit
                                                    : construct->on_cycle;
        if (label)
            emit_label(lowering, HK_STMT_JUMP, label);
        else
            hk_f_unsupported(lowering, "an EXIT or a CYCLE that belongs to no loop");
    } else if (hk_f_starts(node, "goto") && node->count > 0) {
        lower_goto(lowering, node);
    } else if (hk_f_starts(node, "return")) {
        emit_label(lowering, HK_STMT_JUMP, lowering->on_return);
    } else if (hk_f_starts(node, "stop")) {
        /* A program's own STOP ends it as its END would; any other is taken for an error that never happens.
         */
        if (lowering->procedure->part->kind == HK_PART_PROGRAM && !lowering->construct)
            emit_label(lowering, HK_STMT_JUMP, lowering->on_return);
        else
            hk_f_call_library(lowering, "stop");
    }
}

static void lower_statement(HkLowering *lowering, const HkSyntax *node)
{
    lowering->at = node->origin->at;
    switch (node->kind) {
    case HK_F_ASSIGN:
        hk_f_assignment(lowering, node);
        break;
    case HK_F_IF:
    case HK_F_DO:
    case HK_F_SELECT:
    case HK_F_BLOCK:
        lower_construct(lowering, node);
        break;
    case HK_F_CALL:
        hk_f_call_statement(lowering, node);
        break;
    case HK_F_POINT:
        hk_f_point(lowering, node);
        break;
    case HK_F_ALLOCATE:
        hk_f_allocate(lowering, node);
        break;
    case HK_F_WHERE:
        hk_f_where(lowering, node);
        break;
    case HK_F_FORALL:
        hk_f_forall(lowering, node);
        break;
    case HK_F_ARITHMETIC_IF:
        lower_arithmetic_if(lowering, node);
        break;
    case HK_F_JUMP:
        lower_jump(lowering, node);
        break;
    case HK_F_LABEL:
        emit_label(lowering, HK_STMT_LABEL, numbered_label(lowering, node));
        break;
    default:
        break;
    }
}

static void list_loops(HkArena *arena, HkList *loops, const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts) {
        list_loops(arena, loops, &stmt->test);
        list_loops(arena, loops, &stmt->body);
        list_loops(arena, loops, &stmt->otherwise);
        if (stmt->kind == HK_STMT_LOOP)
            hk_list_add(arena, loops, stmt);
    }
}

void hk_f_body(HkLowering *lowering, HkProcedure *procedure)
{
    HkFunction *function = procedure->function;
    lowering->procedure = procedure;
    lowering->names = procedure->names;
    lowering->out = &function->body;
    lowering->at = function->at;
    lowering->labels = hk_f_table(lowering);
    lowering->on_return = HK_NEW(lowering->arena, HkLabel);
    lowering->has_goto = false;
    for (int d = 0; d < HK_MOST_RANK; d++)
        lowering->indices[d] = hk_f_local(lowering, &hk_type_index, nullptr);
    hk_f_signature(lowering, procedure);
    HK_EACH_PART (statement, procedure->names->declarations->tree)
        lower_statement(lowering, statement);
    emit_label(lowering, HK_STMT_LABEL, lowering->on_return);
    if (lowering->has_goto)
        hk_function_close_loops(lowering->arena, function);
    function->loops = (HkList){};
    list_loops(lowering->arena, &function->loops, &function->body);
}
