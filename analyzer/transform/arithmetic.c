/* Cheaper spellings of arithmetic. Each changes the rounding. */
#include "analyzer/transform/transform.h"

#include <math.h>

constexpr double LARGEST_EXPONENT = 16;

static const HkExpr *product(HkArena *arena, const HkExpr *a, const HkExpr *b)
{
    return a && b ? hk_expr_op(arena, HK_OP_MUL, a->type, a, b, nullptr) : a ? a : b;
}

static const HkExpr *reciprocal(HkArena *arena, const HkExpr *expr)
{
    return hk_expr_op(arena, HK_OP_DIV, expr->type, hk_expr_real(arena, expr->at, expr->type, 1), expr,
                      nullptr);
}

static const HkExpr *by_reciprocal(HkEdit *edit, const HkExpr *site, const HkExpr *rebuilt,
                                   const void *divisions)
{
    return site->op == HK_OP_DIV && hk_list_has(divisions, site)
               ? product(edit->arena, rebuilt->args[0], reciprocal(edit->arena, rebuilt->args[1]))
               : rebuilt;
}

void hk_edit_reciprocals(HkEdit *edit, const HkList *divisions)
{
    edit->body = hk_rewrite_stmts(edit, &edit->body, by_reciprocal, divisions);
}

bool hk_exponent_is_small(double exponent)
{
    return exponent != 0 && fabs(exponent) <= LARGEST_EXPONENT && 4 * exponent == floor(4 * exponent);
}

/* Long products are squared, so that they share their factors. */
static const HkExpr *whole_power(HkArena *arena, const HkExpr *base, int exponent)
{
    if (exponent < 4)
        return exponent ? product(arena, whole_power(arena, base, exponent - 1), base) : nullptr;
    const HkExpr *root = whole_power(arena, base, exponent / 2);
    return product(arena, product(arena, root, root), exponent % 2 ? base : nullptr);
}

const HkExpr *hk_expr_expand_power(HkArena *arena, const HkExpr *base, double exponent)
{
    int quarters = (int)(4 * fabs(exponent));
    const HkExpr *power = whole_power(arena, base, quarters / 4), *root = base;
    for (int bit = 2; bit > 0; bit /= 2) {
        root = hk_expr_op(arena, HK_OP_SQRT, base->type, root, nullptr, nullptr);
        power = quarters & bit ? product(arena, power, root) : power;
    }
    g_assert(power);
    return exponent < 0 ? reciprocal(arena, power) : power;
}

static const HkExpr *expanded(HkEdit *edit, const HkExpr *site, const HkExpr *rebuilt, const void *powers)
{
    HK_EACH (const HkPower, power, *(const HkList *)powers)
        if (power->site == site)
            return hk_expr_expand_power(edit->arena, rebuilt->args[0], power->exponent);
    return rebuilt;
}

void hk_edit_expand_powers(HkEdit *edit, const HkList *powers)
{
    edit->body = hk_rewrite_stmts(edit, &edit->body, expanded, powers);
}

const HkExpr *hk_expr_narrow(HkArena *arena, const HkExpr *expr, HkList *causes)
{
    const HkType *single = hk_type_real(4);
    if (expr->type != hk_type_real(8))
        return expr;
    if (expr->kind == HK_EXPR_OP && expr->op == HK_OP_CONVERT)
        return hk_expr_convert(arena, expr->args[0], single);
    if (expr->is_constant && (expr->kind != HK_EXPR_OP || expr->text)) {
        hk_list_add(arena, causes, expr);
        return hk_expr_convert(arena, expr, single);
    }
    if (expr->kind != HK_EXPR_OP)
        return nullptr;
    const HkExpr *args[3] = {};
    for (int i = 0; i < expr->arg_count; i++)
        if (!(args[i] = hk_expr_narrow(arena, expr->args[i], causes)))
            return nullptr;
    if (expr->op >= HK_OP_FMA)
        hk_list_add(arena, causes, expr);
    return hk_expr_op(arena, expr->op, single, args[0], args[1], args[2]);
}
