/* Interchange and tiling. */
#include "analyzer/transform/transform.h"

/* Gives the loop at `place` the setup, test and step of `header`. */
static HkList with_header(HkEdit *edit, const HkPlace *place, const HkPlace *header, HkList body)
{
    HkList stmts = {};
    hk_place_emit(edit, &stmts, header, body)->text = place->loop->text;
    return stmts;
}

void hk_edit_interchange(HkEdit *edit, const HkLabel *outer, const HkLabel *inner)
{
    HkPlace around = hk_place_of(edit, outer), within = hk_place_of(edit, inner);
    HkEdit inside = {edit->arena, edit->function, around.loop->body};
    HkList stmts = with_header(edit, &within, &around, within.loop->body);
    hk_edit_replace_loop(&inside, inner, &stmts);
    stmts = with_header(edit, &around, &within, inside.body);
    hk_edit_replace_loop(edit, outer, &stmts);
}

static bool is_straight(const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts)
        if (stmt->kind == HK_STMT_JUMP || stmt->kind == HK_STMT_LOOP || stmt->kind == HK_STMT_CALL ||
            !is_straight(&stmt->body) || !is_straight(&stmt->otherwise))
            return false;
    return true;
}

/* Whether it reads neither memory nor any of the variables. */
static bool is_repeatable(const HkExpr *expr, const HkList *changed)
{
    bool is = expr->kind != HK_EXPR_INDEX && expr->kind != HK_EXPR_UNKNOWN &&
              !(expr->kind == HK_EXPR_VAR && hk_list_has(changed, expr->var));
    for (int i = 0; i < expr->arg_count; i++)
        is = is && is_repeatable(expr->args[i], changed);
    return is;
}

/* The parts of an outer loop's body. Each starts with the subscripts that it works out, which are cheap to
 * repeat. */
enum { BEFORE, INSIDE, AFTER, PARTS };
typedef struct {
    HkList subscripts, parts[PARTS];
} Split;

static Split split(HkEdit *edit, const HkPlace *within)
{
    Split result = {.parts = {[INSIDE] = within->loop->body, [AFTER] = within->after}};
    HkList changed = {};
    hk_list_assigned(edit, &within->loop->body, &changed);
    hk_list_assigned(edit, &within->after, &changed);
    HK_EACH (const HkStmt, stmt, within->before) {
        bool is_subscript = stmt->kind == HK_STMT_ASSIGN && stmt->target->kind == HK_EXPR_VAR &&
                            !hk_type_is_floating(stmt->target->type) &&
                            is_repeatable(stmt->value, &changed) && is_repeatable(stmt->target, &changed);
        hk_list_add(edit->arena, is_subscript ? &result.subscripts : &result.parts[BEFORE], stmt);
        hk_list_assigned(edit, &result.parts[BEFORE], &changed);
    }
    return result;
}

static void list_passed(HkEdit *edit, const Split *body, HkList *passed)
{
    for (int from = BEFORE; from < AFTER; from++) {
        HkList assigned = {}, mentioned = {};
        hk_list_assigned(edit, &body->parts[from], &assigned);
        for (int to = from + 1; to < PARTS; to++)
            hk_list_mentioned(edit, &body->parts[to], &mentioned);
        HK_EACH (const HkVar, var, assigned)
            if (hk_list_has(&mentioned, var))
                hk_list_add_once(edit->arena, passed, var);
    }
}

bool hk_edit_split_and_interchange(HkEdit *edit, const HkLabel *outer, const HkLabel *inner, HkList *widened)
{
    HkPlace around = hk_place_of(edit, outer);
    HkPlace within = around.counter ? hk_place_in(&around.loop->body, inner) : (HkPlace){};
    if (!within.counter || !is_straight(&within.before) || !is_straight(&within.after))
        return false;
    Split body = split(edit, &within);
    HkList arrays = {}, stmts = {};
    list_passed(edit, &body, widened);
    HK_EACH (const HkVar, var, *widened) {
        if (!hk_type_is_number(var->type))
            return false;
        const HkExpr *array =
            hk_edit_variable(edit, var->name, hk_type_pointer(edit->arena, var->type), around.loop->at);
        hk_list_add(edit->arena, &arrays,
                    HK_MAKE(edit->arena, HkSubstitute, hk_expr_var(edit->arena, array->at, var),
                            hk_expr_index(edit->arena, array, around.counter)));
    }
    for (int part = BEFORE; part < PARTS; part++) {
        HkList own = {}, rewritten = hk_rewrite_stmts(edit, &body.parts[part], hk_substitute, &arrays);
        hk_edit_append(edit, &own, &body.subscripts);
        hk_edit_append(edit, &own, &rewritten);
        if (part == INSIDE)
            hk_place_emit(edit, &stmts, &within, with_header(edit, &within, &around, own))->text =
                around.loop->text;
        else if (!hk_stmts_are_idle(&rewritten))
            hk_place_emit(edit, &stmts, &around, own);
    }
    hk_edit_replace_loop(edit, outer, &stmts);
    return true;
}

/* The loop over one block, which begins at `start`. */
static void confine(HkEdit *edit, HkPlace place, const HkExpr *start, int64_t size, bool is_whole)
{
    HkList stmts = {};
    place.setup = (HkList){};
    hk_edit_assign(edit, &place.setup, place.counter, start);
    const HkExpr *is_inside =
        hk_expr_arithmetic(edit->arena, HK_OP_LT, place.counter, hk_edit_offset(edit, start, size));
    hk_place_emit(edit, &stmts, &place, place.loop->body)->value =
        is_whole ? is_inside
                 : hk_expr_op(edit->arena, HK_OP_AND, &hk_type_bool, is_inside, place.loop->value, nullptr);
    hk_edit_replace_loop(edit, place.loop->label, &stmts);
}

void hk_edit_tile(HkEdit *edit, const HkLabel *top, const HkLabel *loop, int64_t size, bool is_whole)
{
    HkPlace place = hk_place_of(edit, loop);
    const HkExpr *start =
        hk_edit_variable(edit, hk_arena_printf(edit->arena, "%s_block", place.counter->var->name),
                         place.counter->type, place.loop->at);
    HkSubstitute counter = {place.counter, start};
    HkList renamed = {(void *[]){&counter}, 1, 1}, nest = {}, stmts = {};
    confine(edit, place, start, size, is_whole);
    HkPlace around = hk_place_of(edit, top);
    hk_place_emit(edit, &nest, &around, around.loop->body);
    place.setup = hk_rewrite_stmts(edit, &place.setup, hk_substitute, &renamed);
    HkStmt *blocks = hk_place_emit(edit, &stmts, &place, nest);
    blocks->text = nullptr;
    counter.to = hk_edit_offset(edit, start, is_whole ? size - 1 : 0);
    blocks->value = hk_rewrite_expr(edit, blocks->value, hk_substitute, &renamed);
    blocks->step = (HkList){};
    hk_edit_assign(edit, &blocks->step, start, hk_edit_offset(edit, start, size));
    /* A label of its own lets a second loop of the nest be found and tiled. */
    blocks->label = ((HkStmt *)stmts.items[stmts.count - 1])->label = HK_NEW(edit->arena, HkLabel);
    hk_edit_replace_loop(edit, top, &stmts);
}
