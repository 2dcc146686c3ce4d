/* Expressions as text, in the user's own names. */
#include "analyzer/ir.h"

enum { LONGEST_TEXT = 80, DEEPEST = 40, POSTFIX = 12, UNARY = 11 };

static void print(GString *text, const HkExpr *expr, int outer, int depth, bool is_fortran);

static bool is_dereference(const HkExpr *expr)
{
    return expr->kind == HK_EXPR_INDEX && expr->args[0]->type->kind == HK_TYPE_POINTER &&
           expr->args[1]->kind == HK_EXPR_INT && expr->args[1]->integer == 0;
}

static HkOpInfo in_fortran(HkOp op)
{
    HkOpInfo info = *hk_op_info(op);
    if (op == HK_OP_POW)
        info.name = "**", info.precedence = UNARY;
    else if (op == HK_OP_COPYSIGN)
        info.name = "sign";
    else if (op == HK_OP_ABS || op == HK_OP_MIN || op == HK_OP_MAX)
        info.name++;
    return info;
}

static void print_op(GString *text, const HkExpr *expr, int outer, int depth, bool is_fortran)
{
    if (expr->op == HK_OP_CONVERT) {
        print(text, expr->args[0], outer, depth, is_fortran);
        return;
    }
    const HkOpInfo spelt = is_fortran ? in_fortran(expr->op) : *hk_op_info(expr->op), *info = &spelt;
    bool as_call = info->precedence == 0, bracketed = as_call || info->precedence < outer;
    g_string_append_printf(text, "%s%s", as_call ? info->name : "", bracketed ? "(" : "");
    for (int i = 0; i < expr->arg_count; i++) {
        if (i > 0 || (!as_call && info->arity == 1))
            g_string_append(text, as_call ? ", " : info->name);
        print(text, expr->args[i], as_call ? 0 : info->precedence + i, depth, is_fortran);
    }
    g_string_append(text, bracketed ? ")" : "");
}

static void print(GString *text, const HkExpr *expr, int outer, int depth, bool is_fortran)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (text->len > LONGEST_TEXT || ++depth > DEEPEST) {
        g_string_append(text, g_str_has_suffix(text->str, "...") ? "" : "...");
        return;
    }
    if (expr->text) {
        g_string_append(text, expr->text);
        return;
    }
    switch (expr->kind) {
    case HK_EXPR_INT:
        g_string_append_printf(text, "%" G_GINT64_FORMAT, expr->integer);
        break;
    case HK_EXPR_REAL:
        g_string_append(text, g_ascii_formatd(number, sizeof number, "%g", expr->real));
        break;
    case HK_EXPR_VAR:
        g_string_append(text, expr->var->name);
        break;
    case HK_EXPR_INDEX:
        print(text, expr->args[0], POSTFIX, depth, is_fortran);
        g_string_append_c(text, '[');
        print(text, expr->args[1], 0, depth, is_fortran);
        g_string_append_c(text, ']');
        break;
    case HK_EXPR_MEMBER: {
        bool arrow = is_dereference(expr->args[0]);
        print(text, arrow ? expr->args[0]->args[0] : expr->args[0], POSTFIX, depth, is_fortran);
        g_string_append_printf(text, "%s%s", arrow ? "->" : ".", expr->field->name);
        break;
    }
    case HK_EXPR_ADDRESS:
        g_string_append(text, outer > UNARY ? "(&" : "&");
        print(text, expr->args[0], UNARY, depth, is_fortran);
        g_string_append(text, outer > UNARY ? ")" : "");
        break;
    case HK_EXPR_OP:
        print_op(text, expr, outer, depth, is_fortran);
        break;
    case HK_EXPR_UNKNOWN:
        g_string_append_c(text, '?');
        break;
    }
}

void hk_expr_print(GString *text, const HkExpr *expr)
{
    g_autoptr(GString) own = g_string_new(nullptr);
    print(own, expr, 0, 0, false);
    g_string_append(text, own->str);
}

const char *hk_expr_text(HkArena *arena, const HkExpr *expr)
{
    return hk_expr_spelt(arena, expr, false);
}

const char *hk_expr_spelt(HkArena *arena, const HkExpr *expr, bool is_fortran)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    print(text, expr, 0, 0, is_fortran);
    return hk_arena_copy(arena, text->str, text->len + 1);
}
