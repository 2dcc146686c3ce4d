/* Making IR at the present statement. */
#include "analyzer/fortran/lower.h"

HkStmt *hk_f_emit(HkLowering *lowering, HkStmtKind kind)
{
    return hk_stmt_add(lowering->arena, lowering->out, kind, lowering->at);
}

const HkExpr *hk_f_int(HkLowering *lowering, int64_t value)
{
    return hk_expr_int(lowering->arena, lowering->at,
                       hk_type_int(lowering->names->part->source->dialect.integer_bytes, false), value);
}

static bool is_int(const HkExpr *expr, int64_t value)
{
    return expr && expr->kind == HK_EXPR_INT && expr->integer == value;
}

const HkExpr *hk_f_int_op(HkLowering *lowering, HkOp op, const HkExpr *a, const HkExpr *b)
{
    bool is_test = (op >= HK_OP_LT && op <= HK_OP_OR);
    const HkType *type = is_test                                          ? &hk_type_bool
                         : b && b->type->size_bytes > a->type->size_bytes ? b->type
                                                                          : a->type;
    int64_t folded;
    if (a->kind == HK_EXPR_INT && (!b || b->kind == HK_EXPR_INT) &&
        hk_op_fold_integer(op, a->integer, b ? b->integer : 0, &folded))
        return hk_expr_int(lowering->arena, lowering->at, type, folded);
    if (((op == HK_OP_ADD || op == HK_OP_SUB) && is_int(b, 0)) ||
        ((op == HK_OP_MUL || op == HK_OP_DIV) && is_int(b, 1)))
        return a;
    return op == HK_OP_ADD && is_int(a, 0) ? b : hk_expr_op(lowering->arena, op, type, a, b, nullptr);
}

const HkExpr *hk_f_local(HkLowering *lowering, const HkType *type, const char *name)
{
    HkVar *var = HK_MAKE(lowering->arena, HkVar, .name = name ? name : "tmp", .type = type,
                         .storage = name ? HK_STORAGE_LOCAL : HK_STORAGE_TEMPORARY,
                         .function = lowering->procedure->function, .loop = lowering->in_loop);
    return hk_expr_var(lowering->arena, lowering->at, var);
}

const HkExpr *hk_f_saved(HkLowering *lowering, const HkExpr *value)
{
    if (value->is_constant || value->type->kind == HK_TYPE_OPAQUE)
        return value;
    const HkExpr *temporary = hk_f_local(lowering, value->type, nullptr);
    hk_f_assign(lowering, temporary, value);
    return temporary;
}

void hk_f_assign(HkLowering *lowering, const HkExpr *place, const HkExpr *value)
{
    if (place->type->kind == HK_TYPE_OPAQUE) {
        hk_f_call_library(lowering, "memmove");
    } else if (!hk_expr_is_place(place) || hk_type_is_number(place->type) != hk_type_is_number(value->type) ||
               (place->type->kind == HK_TYPE_RECORD && place->type != value->type &&
                hk_expr_is_place(value) && value->type->kind != HK_TYPE_RECORD)) {
        hk_f_unsupported(lowering, "an assignment that a module defines");
    } else {
        HkStmt *stmt = hk_stmt_add(lowering->arena, lowering->out, HK_STMT_ASSIGN, place->at);
        stmt->target = place;
        stmt->value = hk_expr_convert(lowering->arena, value, place->type);
    }
}

void hk_f_branch(HkLowering *lowering, const HkExpr *condition, HkList body, HkList otherwise)
{
    HkStmt *branch = hk_f_emit(lowering, HK_STMT_IF);
    branch->value = hk_f_truth(lowering, condition);
    branch->body = body;
    branch->otherwise = otherwise;
}

void hk_f_append(HkLowering *lowering, HkList *to, const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts)
        hk_list_add(lowering->arena, to, stmt);
}

HkOperand hk_f_scalar(const HkExpr *expr)
{
    return (HkOperand){.expr = expr};
}

HkOperand hk_f_unknown(HkLowering *lowering, const HkType *type)
{
    return hk_f_scalar(hk_expr_unknown(lowering->arena, lowering->at, type));
}

/* It may hide arithmetic, so it counts as some. */
HkOperand hk_f_unsupported(HkLowering *lowering, const char *what)
{
    HkOperand result = hk_f_unknown(lowering, hk_type_real(8));
    hk_f_emit(lowering, HK_STMT_UNSUPPORTED)->text = what;
    ((HkExpr *)result.expr)->computes = true;
    return result;
}

const HkExpr *hk_f_rewrite(HkLowering *lowering, const HkExpr *expr, HkReplaceExpr replace, const void *data)
{
    const HkExpr *replaced = expr->is_constant ? expr : replace(lowering, expr, data);
    if (replaced)
        return replaced;
    HkExpr copy = *expr;
    bool changes = false;
    for (int i = 0; i < expr->arg_count; i++) {
        copy.args[i] = hk_f_rewrite(lowering, expr->args[i], replace, data);
        copy.computes |= copy.args[i]->computes;
        changes |= copy.args[i] != expr->args[i];
    }
    return changes ? hk_arena_copy(lowering->arena, &copy, sizeof copy) : expr;
}

static const HkExpr *replace_index(HkLowering *lowering, const HkExpr *part, const void *indices)
{
    for (int d = 0; part->kind == HK_EXPR_VAR && d < HK_MOST_RANK; d++)
        if (part->var == lowering->indices[d]->var)
            return ((const HkExpr *const *)indices)[d];
    return nullptr;
}

const HkExpr *hk_f_at_indices(HkLowering *lowering, const HkExpr *expr,
                              const HkExpr *const indices[HK_MOST_RANK])
{
    return hk_f_rewrite(lowering, expr, replace_index, (const void *)indices);
}
