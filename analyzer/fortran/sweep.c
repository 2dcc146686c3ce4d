/* The loops that array statements stand for. */
#include "analyzer/fortran/lower.h"

/* Outside any loop, a statement over this few elements is written out and is no kernel. */
enum { MOST_WRITTEN_OUT = 16 };

HkNest hk_f_nest_over(HkLowering *lowering, const HkOperand *operand, const HkNest *outer)
{
    HkNest nest = {operand->rank};
    for (int d = 0; d < operand->rank; d++)
        nest.counters[d] = lowering->indices[d], nest.extents[d] = operand->extents[d];
    for (int d = 0; outer && d < MIN(outer->rank, HK_MOST_RANK); d++, nest.rank++)
        nest.counters[nest.rank] = outer->counters[d], nest.extents[nest.rank] = outer->extents[d];
    return nest;
}

static bool is_tiny(const HkNest *nest)
{
    int64_t elements = 1;
    for (int d = 0; d < nest->rank; d++)
        elements *= nest->extents[d]->kind == HK_EXPR_INT && elements <= MOST_WRITTEN_OUT
                        ? CLAMP(nest->extents[d]->integer, 0, MOST_WRITTEN_OUT + 1)
                        : 2 * MOST_WRITTEN_OUT;
    return elements <= MOST_WRITTEN_OUT && elements > 0;
}

static void emit_loop(HkLowering *lowering, const HkExpr *counter, const HkExpr *extent, bool is_reversed,
                      HkList body)
{
    const HkExpr *zero = hk_f_int(lowering, 0), *one = hk_f_int(lowering, 1);
    extent = hk_f_saved(lowering, extent);
    hk_f_assign(lowering, counter, is_reversed ? hk_f_int_op(lowering, HK_OP_SUB, extent, one) : zero);
    HkList *out = lowering->out;
    HkStmt *loop = hk_f_emit(lowering, HK_STMT_LOOP);
    loop->value = is_reversed ? hk_f_int_op(lowering, HK_OP_LE, zero, counter)
                              : hk_f_int_op(lowering, HK_OP_LT, counter, extent);
    loop->body = body;
    hk_f_emit(lowering, HK_STMT_LABEL)->label = loop->label = HK_NEW(lowering->arena, HkLabel);
    lowering->out = &loop->step;
    hk_f_assign(lowering, counter, hk_f_int_op(lowering, is_reversed ? HK_OP_SUB : HK_OP_ADD, counter, one));
    lowering->out = out;
}

void hk_f_emit_nest(HkLowering *lowering, const HkNest *nest, HkList body)
{
    HkList *out = lowering->out;
    bool writes_out = !lowering->in_loop && is_tiny(nest);
    for (int d = 0; d < nest->rank; d++) {
        HkList around = {};
        lowering->out = &around;
        for (int64_t i = 0; writes_out && i < nest->extents[d]->integer; i++) {
            hk_f_assign(lowering, nest->counters[d],
                        hk_f_int(lowering, nest->is_reversed ? nest->extents[d]->integer - 1 - i : i));
            hk_f_append(lowering, &around, &body);
        }
        /* The counter is given the statement's own line, as the loop is. */
        if (!writes_out)
            emit_loop(lowering, hk_expr_var(lowering->arena, lowering->at, nest->counters[d]->var),
                      nest->extents[d], nest->is_reversed, body);
        body = around;
    }
    hk_f_append(lowering, lowering->out = out, &body);
}

static void emit_stores(HkLowering *lowering, const HkNest *nest, const HkExpr *target,
                        const HkOperand *value, const HkOperand *mask)
{
    HkList *out = lowering->out, stores = {}, guarded = {};
    hk_f_append(lowering, lowering->out = &stores, &value->each);
    hk_f_assign(lowering, target, value->expr);
    if (mask) {
        hk_f_append(lowering, lowering->out = &guarded, &mask->each);
        hk_f_branch(lowering, mask->expr, stores, (HkList){});
    }
    lowering->out = out;
    hk_f_emit_nest(lowering, nest, mask ? guarded : stores);
}

/* The value at each point of the nest, in an array of its own. */
static HkOperand store_apart(HkLowering *lowering, const HkNest *nest, const HkOperand *value,
                             const HkOperand *mask)
{
    HkOperand array =
        hk_f_new_array(lowering, value->expr->type, MIN(nest->rank, HK_MOST_RANK), nest->extents);
    const HkExpr *counters[HK_MOST_RANK] = {};
    for (int d = 0; d < array.rank; d++)
        counters[d] = nest->counters[d];
    array.expr = hk_f_at_indices(lowering, array.expr, counters);
    emit_stores(lowering, nest, array.expr, value, mask);
    return array;
}

HkOperand hk_f_stored(HkLowering *lowering, const HkOperand *value)
{
    HkNest nest = hk_f_nest_over(lowering, value, nullptr);
    return store_apart(lowering, &nest, value, nullptr);
}

static unsigned safe_orders(const HkNest *nest, const HkExpr *target, const HkOperand *read)
{
    return read ? hk_f_safe_orders(nest, target, read->expr) & hk_f_safe_orders_of(nest, target, &read->each)
                : HK_EITHER_WAY;
}

void hk_f_assign_all(HkLowering *lowering, const HkOperand *target, const HkOperand *value,
                     const HkOperand *mask, const HkNest *outer)
{
    HkOperand shape = {}, source = *value, guard;
    hk_f_conform(lowering, &shape, target);
    hk_f_conform(lowering, &shape, value);
    HkNest nest = hk_f_nest_over(lowering, &shape, outer);
    if (nest.rank > 0)
        source.expr = hk_f_read_ahead(lowering, &nest, target->expr, source.expr);
    unsigned orders = nest.rank > 0
                          ? safe_orders(&nest, target->expr, &source) & safe_orders(&nest, target->expr, mask)
                          : HK_EITHER_WAY;
    if (mask && safe_orders(&nest, target->expr, mask) != HK_EITHER_WAY && !orders) {
        guard = store_apart(lowering, &nest, mask, nullptr);
        mask = &guard;
    }
    if (!orders)
        source = store_apart(lowering, &nest, &source, mask);
    nest.is_reversed = orders == HK_BACKWARDS;
    emit_stores(lowering, &nest, target->expr, &source, mask);
}
