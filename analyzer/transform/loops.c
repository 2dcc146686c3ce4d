/* Finds loops, and puts other statements in their place. */
#include "analyzer/transform/transform.h"

static bool is_loop(const HkStmt *stmt, const HkLabel *loop)
{
    return stmt->kind == HK_STMT_LOOP && stmt->label == loop;
}

static const HkVar *assigned_variable(const HkStmt *stmt)
{
    return stmt->kind == HK_STMT_ASSIGN && stmt->target->kind == HK_EXPR_VAR ? stmt->target->var : nullptr;
}

/* What a front end makes beside the user's own statements. */
static bool is_scaffolding(const HkStmt *stmt)
{
    const HkVar *var = assigned_variable(stmt);
    return stmt->kind == HK_STMT_GUESS ||
           (var && var->storage == HK_STORAGE_TEMPORARY && var->type->kind == HK_TYPE_INT);
}

static const HkExpr *stepped_counter(const HkStmt *loop)
{
    const HkStmt *last = loop->step.count ? loop->step.items[loop->step.count - 1] : nullptr;
    bool is_plain = last && assigned_variable(last) && last->target->type->kind == HK_TYPE_INT &&
                    loop->value && !loop->tests_last && hk_stmts_are_idle(&loop->test);
    HK_EACH (const HkStmt, stmt, loop->step)
        is_plain &= stmt == last || is_scaffolding(stmt);
    return is_plain ? last->target : nullptr;
}

static HkList part_of(const HkList *stmts, int first, int end)
{
    return (HkList){stmts->items + first, end - first, end - first};
}

HkPlace hk_place_in(const HkList *stmts, const HkLabel *loop)
{
    int own = 0;
    while (own < stmts->count && !is_loop(stmts->items[own], loop))
        own++;
    if (own == stmts->count)
        return (HkPlace){};
    const HkExpr *counter = stepped_counter(stmts->items[own]);
    bool is_started = false;
    int first = own, end = own + 1;
    for (; counter && first > 0; first--) {
        bool starts = assigned_variable(stmts->items[first - 1]) == counter->var;
        if (!starts && !is_scaffolding(stmts->items[first - 1]))
            break;
        is_started |= starts;
    }
    const HkStmt *next = end < stmts->count ? stmts->items[end] : nullptr;
    bool is_closed = next && next->kind == HK_STMT_LABEL && next->label == loop;
    return (HkPlace){stmts->items[own], is_started && is_closed ? counter : nullptr, part_of(stmts, 0, first),
                     part_of(stmts, first, own), part_of(stmts, end + is_closed, stmts->count)};
}

static HkPlace find(const HkList *stmts, const HkLabel *loop)
{
    HkPlace place = hk_place_in(stmts, loop);
    HK_EACH (const HkStmt, stmt, *stmts) {
        place = place.loop ? place : find(&stmt->body, loop);
        place = place.loop ? place : find(&stmt->otherwise, loop);
    }
    return place;
}

HkPlace hk_place_of(const HkEdit *edit, const HkLabel *loop)
{
    return find(&edit->body, loop);
}

bool hk_stmt_holds(const HkStmt *stmt, const HkLabel *loop)
{
    return is_loop(stmt, loop) || find(&stmt->body, loop).loop || find(&stmt->otherwise, loop).loop;
}

bool hk_stmts_are_idle(const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts)
        if (stmt->kind != HK_STMT_LABEL && stmt->kind != HK_STMT_GUESS)
            return false;
    return true;
}

bool hk_is_perfect_nest(const HkEdit *edit, const HkLabel *outer, const HkLabel *inner)
{
    HkPlace around = hk_place_of(edit, outer);
    HkPlace within = around.counter ? hk_place_in(&around.loop->body, inner) : (HkPlace){};
    return within.counter && hk_stmts_are_idle(&within.before) && hk_stmts_are_idle(&within.after);
}

HkStmt *hk_place_emit(HkEdit *edit, HkList *stmts, const HkPlace *place, HkList body)
{
    HkStmt *loop = hk_arena_copy(edit->arena, place->loop, sizeof *loop);
    loop->body = body;
    hk_edit_append(edit, stmts, &place->setup);
    hk_list_add(edit->arena, stmts, loop);
    hk_stmt_add(edit->arena, stmts, HK_STMT_LABEL, loop->at)->label = loop->label;
    return loop;
}

static HkList replaced(HkEdit *edit, const HkList *stmts, const HkLabel *loop, const HkList *others)
{
    HkList result = {};
    HkPlace place = hk_place_in(stmts, loop);
    if (place.loop) {
        hk_edit_append(edit, &result, &place.before);
        hk_edit_append(edit, &result, others);
        hk_edit_append(edit, &result, &place.after);
        return result;
    }
    HK_EACH (HkStmt, stmt, *stmts) {
        if (hk_stmt_holds(stmt, loop)) {
            stmt = hk_arena_copy(edit->arena, stmt, sizeof *stmt);
            stmt->body = replaced(edit, &stmt->body, loop, others);
            stmt->otherwise = replaced(edit, &stmt->otherwise, loop, others);
        }
        hk_list_add(edit->arena, &result, stmt);
    }
    return result;
}

void hk_edit_replace_loop(HkEdit *edit, const HkLabel *loop, const HkList *stmts)
{
    edit->body = replaced(edit, &edit->body, loop, stmts);
}

void hk_edit_direct(HkEdit *edit, const HkLabel *loop, const char *directive)
{
    HkPlace place = hk_place_of(edit, loop);
    HkList stmts = {};
    if (!place.loop)
        return;
    hk_place_emit(edit, &stmts, &place, place.loop->body)->text =
        hk_arena_printf(edit->arena, "%s %s", place.loop->text ? place.loop->text : "", directive);
    hk_edit_replace_loop(edit, loop, &stmts);
}
