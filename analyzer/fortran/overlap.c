/* An array assignment reads everything before it stores anything. This finds when a plain loop does the same.
 */
#include "analyzer/fortran/lower.h"

enum { MOST_TERMS = 16 };

/* A subscript, or the difference of two. */
typedef struct {
    const HkExpr *terms[MOST_TERMS];
    int64_t coefficients[MOST_TERMS], constant;
    int count;
    bool is_too_long;
} Linear;

static bool are_same(const HkExpr *a, const HkExpr *b)
{
    if (a == b)
        return true;
    bool is_same = a->kind == b->kind && a->op == b->op && a->integer == b->integer &&
                   a->arg_count == b->arg_count && a->kind != HK_EXPR_UNKNOWN;
    for (int i = 0; is_same && i < a->arg_count; i++)
        is_same = are_same(a->args[i], b->args[i]);
    return is_same;
}

static void add_terms(Linear *sum, const HkExpr *expr, int64_t scale)
{
    HkOp op = expr->kind == HK_EXPR_OP ? expr->op : HK_OP_POW;
    if (expr->kind == HK_EXPR_INT) {
        sum->constant = hk_wrapping_add(sum->constant, hk_wrapping_mul(scale, expr->integer));
    } else if (op == HK_OP_ADD || op == HK_OP_SUB) {
        add_terms(sum, expr->args[0], scale);
        add_terms(sum, expr->args[1], hk_wrapping_mul(scale, op == HK_OP_ADD ? 1 : -1));
    } else if (op == HK_OP_MUL &&
               (expr->args[0]->kind == HK_EXPR_INT || expr->args[1]->kind == HK_EXPR_INT)) {
        int constant = expr->args[1]->kind == HK_EXPR_INT;
        add_terms(sum, expr->args[!constant], hk_wrapping_mul(scale, expr->args[constant]->integer));
    } else {
        int i = 0;
        while (i < sum->count && !are_same(sum->terms[i], expr))
            i++;
        sum->is_too_long |= i == MOST_TERMS;
        if (i == MOST_TERMS)
            return;
        sum->count = MAX(sum->count, i + 1);
        sum->terms[i] = expr;
        sum->coefficients[i] = hk_wrapping_add(sum->coefficients[i], scale);
    }
}

static bool moves(const HkNest *nest, const HkExpr *expr)
{
    for (int d = 0; expr->kind == HK_EXPR_VAR && d < nest->rank; d++)
        if (expr->var == nest->counters[d]->var)
            return true;
    for (int i = 0; i < expr->arg_count; i++)
        if (moves(nest, expr->args[i]))
            return true;
    return false;
}

typedef struct {
    int lead; /* 1 if the read is ahead of the store, -1 if behind, in the outermost dimension that differs */
    bool is_apart, is_irregular;
} Relation;

static void relate_subscripts(const HkNest *nest, const HkExpr *stored, const HkExpr *read,
                              Relation *relation)
{
    Linear gap = {};
    add_terms(&gap, read, 1);
    int direction = 0;
    for (int i = 0; i < gap.count; i++)
        if (gap.terms[i]->kind == HK_EXPR_VAR && moves(nest, gap.terms[i]))
            direction = gap.coefficients[i] > 0 ? 1 : -1;
    add_terms(&gap, stored, -1);
    bool is_constant = !gap.is_too_long, does_move = moves(nest, stored) || moves(nest, read);
    for (int i = 0; i < gap.count; i++)
        is_constant &= gap.coefficients[i] == 0;
    relation->is_apart |= !does_move && is_constant && gap.constant != 0;
    relation->is_irregular |= does_move && (!is_constant || (direction == 0 && gap.constant != 0));
    if (does_move && is_constant && !relation->lead && gap.constant != 0)
        relation->lead = gap.constant > 0 ? direction : -direction;
}

/* False if the two are not parts of one variable. */
static bool relate(const HkNest *nest, const HkExpr *stored, const HkExpr *read, Relation *relation)
{
    if (stored->kind != read->kind || stored->arg_count != read->arg_count ||
        stored->integer != read->integer)
        return false;
    if (stored->arg_count > 0 && !relate(nest, stored->args[0], read->args[0], relation))
        return false;
    if (stored->kind == HK_EXPR_INDEX)
        relate_subscripts(nest, stored->args[1], read->args[1], relation);
    return true;
}

unsigned hk_f_safe_orders(const HkNest *nest, const HkExpr *target, const HkExpr *read)
{
    Relation relation = {};
    unsigned orders = HK_EITHER_WAY;
    if (hk_expr_is_place(read) && relate(nest, target, read, &relation) && !relation.is_apart)
        orders = relation.is_irregular ? 0
                 : relation.lead > 0   ? HK_FORWARDS
                 : relation.lead < 0   ? HK_BACKWARDS
                                       : HK_EITHER_WAY;
    for (int i = 0; i < read->arg_count; i++)
        orders &= hk_f_safe_orders(nest, target, read->args[i]);
    return orders;
}

unsigned hk_f_safe_orders_of(const HkNest *nest, const HkExpr *target, const HkList *stmts)
{
    unsigned orders = HK_EITHER_WAY;
    HK_EACH (const HkStmt, stmt, *stmts) {
        orders &= hk_f_safe_orders_of(nest, target, &stmt->body) &
                  hk_f_safe_orders_of(nest, target, &stmt->otherwise);
        orders &= stmt->value ? hk_f_safe_orders(nest, target, stmt->value) : HK_EITHER_WAY;
        HK_EACH (const HkExpr, argument, stmt->arguments)
            orders &= hk_f_safe_orders(nest, target, argument);
    }
    return orders;
}

typedef struct {
    const HkNest *nest;
    const HkExpr *target;
} Store;

static const HkExpr *save_if_still(HkLowering *lowering, const HkExpr *part, const void *data)
{
    const Store *store = data;
    Relation relation = {};
    bool is_at_risk =
        hk_expr_is_place(part) && relate(store->nest, store->target, part, &relation) && !relation.is_apart;
    return is_at_risk && !moves(store->nest, part) ? hk_f_saved(lowering, part) : nullptr;
}

const HkExpr *hk_f_read_ahead(HkLowering *lowering, const HkNest *nest, const HkExpr *target,
                              const HkExpr *read)
{
    return hk_f_rewrite(lowering, read, save_if_still, &(Store){nest, target});
}
