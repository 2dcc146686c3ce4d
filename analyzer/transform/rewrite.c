/* Walks over expressions and statements, and the pieces that every rewrite is built from. */
#include "analyzer/summary.h"
#include "analyzer/transform/transform.h"

constexpr int DEEPEST_CALL = 8;
constexpr int LARGEST_CALLEE = 400;

typedef struct {
    HkEdit *edit;
    HkRewrite rewrite;
    const void *data;
    int depth, changes;
} Walk;

const HkExpr *hk_rewrite_expr(HkEdit *edit, const HkExpr *expr, HkRewrite rewrite, const void *data)
{
    HkExpr *copy = nullptr;
    for (int i = 0; i < expr->arg_count; i++) {
        const HkExpr *arg = hk_rewrite_expr(edit, expr->args[i], rewrite, data);
        if (arg == expr->args[i])
            continue;
        copy = copy ? copy : hk_arena_copy(edit->arena, expr, sizeof *expr);
        copy->args[i] = arg;
    }
    return rewrite(edit, expr, copy ? copy : expr, data);
}

static const HkExpr *walk_expr(Walk *walk, const HkExpr *expr)
{
    const HkExpr *result = expr ? hk_rewrite_expr(walk->edit, expr, walk->rewrite, walk->data) : nullptr;
    walk->changes += result != expr;
    return result;
}

static bool is_followed(const HkFunction *callee, int depth)
{
    return callee && callee->is_defined && depth < DEEPEST_CALL &&
           hk_function_summary(callee)->statements <= LARGEST_CALLEE;
}

static HkList walk_stmts(Walk *walk, const HkList *stmts);

static HkFunction *walk_callee(Walk *walk, HkFunction *callee)
{
    int changes = walk->changes;
    walk->depth++;
    HkList body = walk_stmts(walk, &callee->body);
    walk->depth--;
    if (changes == walk->changes)
        return callee;
    HkFunction *copy = hk_arena_copy(walk->edit->arena, callee, sizeof *callee);
    copy->body = body;
    return copy;
}

static const HkStmt *walk_stmt(Walk *walk, const HkStmt *stmt)
{
    int changes = walk->changes;
    HkStmt copy = *stmt;
    copy.target = walk_expr(walk, stmt->target);
    copy.value = walk_expr(walk, stmt->value);
    HkList *lists[] = {&copy.test, &copy.body, &copy.step, &copy.otherwise};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *lists[i] = walk_stmts(walk, lists[i]);
    copy.arguments = (HkList){};
    HK_EACH (const HkExpr, argument, stmt->arguments)
        hk_list_add(walk->edit->arena, &copy.arguments, walk_expr(walk, argument));
    if (is_followed(stmt->callee, walk->depth))
        copy.callee = walk_callee(walk, stmt->callee);
    return changes == walk->changes ? stmt : hk_arena_copy(walk->edit->arena, &copy, sizeof copy);
}

static HkList walk_stmts(Walk *walk, const HkList *stmts)
{
    HkList result = {};
    HK_EACH (const HkStmt, stmt, *stmts)
        hk_list_add(walk->edit->arena, &result, walk_stmt(walk, stmt));
    return result;
}

HkList hk_rewrite_stmts(HkEdit *edit, const HkList *stmts, HkRewrite rewrite, const void *data)
{
    return walk_stmts(&(Walk){edit, rewrite, data}, stmts);
}

const HkExpr *hk_substitute(HkEdit *, const HkExpr *site, const HkExpr *rebuilt, const void *substitutes)
{
    HK_EACH (const HkSubstitute, each, *(const HkList *)substitutes)
        if (each->from == site ||
            (site->kind == HK_EXPR_VAR && each->from->kind == HK_EXPR_VAR && each->from->var == site->var))
            return each->to;
    return rebuilt;
}

static const HkExpr *note_variable(HkEdit *edit, const HkExpr *site, const HkExpr *, const void *vars)
{
    if (site->kind == HK_EXPR_VAR)
        hk_list_add_once(edit->arena, (HkList *)vars, site->var);
    return site;
}

void hk_list_mentioned(HkEdit *edit, const HkList *stmts, HkList *vars)
{
    hk_rewrite_stmts(edit, stmts, note_variable, vars);
}

/* A variable whose address a callee gets, or that it may give a value back to, counts as assigned. */
static void list_assigned(HkEdit *edit, const HkList *stmts, HkList *vars, int depth)
{
    HK_EACH (const HkStmt, stmt, *stmts) {
        if (stmt->target)
            note_variable(edit, stmt->target, nullptr, vars);
        HK_EACH (const HkExpr, argument, stmt->arguments) {
            const HkList *parameters = &stmt->callee->parameters;
            if (argument->kind == HK_EXPR_ADDRESS && !argument->type->points_to_const)
                note_variable(edit, argument->args[0], nullptr, vars);
            else if (stmt->callee->is_defined && argument_index < parameters->count &&
                     hk_list_has(&hk_function_summary(stmt->callee)->results,
                                 parameters->items[argument_index]))
                note_variable(edit, argument, nullptr, vars);
        }
        const HkList *lists[] = {&stmt->test, &stmt->body, &stmt->step, &stmt->otherwise};
        for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
            list_assigned(edit, lists[i], vars, depth);
        if (is_followed(stmt->callee, depth))
            list_assigned(edit, &stmt->callee->body, vars, depth + 1);
    }
}

void hk_list_assigned(HkEdit *edit, const HkList *stmts, HkList *vars)
{
    list_assigned(edit, stmts, vars, 0);
}

const HkExpr *hk_edit_variable(HkEdit *edit, const char *name, const HkType *type, HkPosition at)
{
    return hk_expr_var(edit->arena, at,
                       HK_MAKE(edit->arena, HkVar, name, type, HK_STORAGE_LOCAL, edit->function,
                               .is_restrict = type->kind == HK_TYPE_POINTER));
}

void hk_edit_assign(HkEdit *edit, HkList *stmts, const HkExpr *target, const HkExpr *value)
{
    HkStmt *stmt = hk_stmt_add(edit->arena, stmts, HK_STMT_ASSIGN, target->at);
    stmt->target = target;
    stmt->value = value;
}

const HkExpr *hk_edit_offset(HkEdit *edit, const HkExpr *integer, int64_t offset)
{
    return hk_expr_op(edit->arena, HK_OP_ADD, integer->type, integer,
                      hk_expr_int(edit->arena, integer->at, &hk_type_index, offset), nullptr);
}

void hk_edit_append(HkEdit *edit, HkList *stmts, const HkList *more)
{
    HK_EACH (const HkStmt, stmt, *more)
        hk_list_add(edit->arena, stmts, stmt);
}
