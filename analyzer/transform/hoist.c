/* Moves expressions out of a loop that does not change them, into tables. The nest that fills the tables is
 * the slice of the loop that the expressions need. Both nests step through the tables with one running
 * subscript. */
#include "analyzer/transform/transform.h"

typedef struct {
    HkEdit *edit;
    const HkLabel *first, *innermost;
    const HkExpr *subscript;
    HkList elements; /* HkSubstitute: each site, and its element of a table */
    HkList needed;   /* HkVar: those that the statements sliced so far read */
    int sites_met;
} Hoist;

static bool expr_holds(const HkExpr *expr, const HkExpr *site)
{
    for (int i = 0; expr && i < expr->arg_count; i++)
        if (expr_holds(expr->args[i], site))
            return true;
    return expr == site;
}

static void need(Hoist *hoist, const HkStmt *stmt)
{
    hk_list_mentioned(hoist->edit, &(HkList){(void **)&stmt, 1, 1}, &hoist->needed);
}

static bool assigns_needed(Hoist *hoist, const HkStmt *stmt)
{
    HkList vars = {};
    hk_list_assigned(hoist->edit, &(HkList){(void **)&stmt, 1, 1}, &vars);
    HK_EACH (const HkVar, var, vars)
        if (hk_list_has(&hoist->needed, var))
            return true;
    return false;
}

static HkList reversed(HkEdit *edit, const HkList *stmts)
{
    HkList result = {};
    for (int i = stmts->count - 1; i >= 0; i--)
        hk_list_add(edit->arena, &result, stmts->items[i]);
    return result;
}

static void slice(Hoist *hoist, const HkList *stmts, bool is_inside, HkList *backwards);

/* A loop outside `first` runs once. */
static void slice_loop(Hoist *hoist, const HkStmt *loop, bool is_inside, HkList *backwards)
{
    HkEdit *edit = hoist->edit;
    if (!is_inside && loop->label != hoist->first) {
        slice(hoist, &loop->body, false, backwards);
        return;
    }
    HkStmt *copy = hk_arena_copy(edit->arena, loop, sizeof *loop);
    copy->body = (HkList){};
    need(hoist, copy);
    HkList body = {};
    slice(hoist, &loop->body, true, &body);
    copy->body = reversed(edit, &body);
    hk_stmt_add(edit->arena, backwards, HK_STMT_LABEL, loop->at)->label = loop->label;
    hk_list_add(edit->arena, backwards, copy);
}

/* The tables are filled at every point, so a branch that leads to a site is always taken. */
static void slice_branch(Hoist *hoist, const HkStmt *branch, bool is_inside, HkList *backwards)
{
    HkStmt *copy = hk_arena_copy(hoist->edit->arena, branch, sizeof *branch);
    HkList *arms[] = {&copy->otherwise, &copy->body};
    for (int i = 0; i < 2; i++) {
        HkList own = {};
        int sites = hoist->sites_met;
        slice(hoist, arms[i], is_inside, &own);
        if (hoist->sites_met > sites)
            hk_edit_append(hoist->edit, backwards, &own);
        *arms[i] = hoist->sites_met > sites ? (HkList){} : reversed(hoist->edit, &own);
    }
    if (copy->body.count + copy->otherwise.count > 0) {
        hk_list_add(hoist->edit->arena, backwards, copy);
        need(hoist, copy);
    }
}

static void slice(Hoist *hoist, const HkList *stmts, bool is_inside, HkList *backwards)
{
    for (int i = stmts->count - 1; i >= 0; i--) {
        const HkStmt *stmt = stmts->items[i];
        if (stmt->kind == HK_STMT_LOOP && hk_stmt_holds(stmt, hoist->innermost)) {
            slice_loop(hoist, stmt, is_inside, backwards);
        } else if (stmt->kind == HK_STMT_IF) {
            slice_branch(hoist, stmt, is_inside, backwards);
        } else if (stmt->kind != HK_STMT_LOOP && assigns_needed(hoist, stmt)) {
            hk_list_add(hoist->edit->arena, backwards, stmt);
            need(hoist, stmt);
        }
        HK_EACH (const HkSubstitute, element, hoist->elements)
            if (expr_holds(stmt->value, element->from)) {
                hk_edit_assign(hoist->edit, backwards, element->to, element->from);
                hoist->sites_met++;
                need(hoist, backwards->items[backwards->count - 1]);
            }
    }
}

/* Starts the subscript before `first`, and advances it in `innermost`. */
static void add_subscript(const Hoist *hoist)
{
    HkEdit *edit = hoist->edit;
    HkPlace place = hk_place_of(edit, hoist->innermost);
    HkList stmts = {}, step = {}, started = {};
    hk_edit_assign(edit, &step, hoist->subscript, hk_edit_offset(edit, hoist->subscript, 1));
    hk_edit_append(edit, &step, &place.loop->step);
    hk_place_emit(edit, &stmts, &place, place.loop->body)->step = step;
    hk_edit_replace_loop(edit, hoist->innermost, &stmts);
    place = hk_place_of(edit, hoist->first);
    hk_edit_assign(edit, &started, hoist->subscript,
                   hk_expr_int(edit->arena, place.loop->at, &hk_type_index, 0));
    hk_place_emit(edit, &started, &place, place.loop->body);
    hk_edit_replace_loop(edit, hoist->first, &started);
}

void hk_edit_hoist(HkEdit *edit, const HkLabel *outer, const HkLabel *first, const HkLabel *innermost,
                   const HkList *sites)
{
    HkArena *arena = edit->arena;
    HkPosition at = hk_place_of(edit, innermost).loop->at;
    Hoist hoist = {edit, first, innermost, hk_edit_variable(edit, "entry", &hk_type_index, at)};
    HK_EACH (const HkList, equal, *sites) {
        const HkType *type = hk_type_pointer(arena, ((const HkExpr *)equal->items[0])->type);
        const HkExpr *element =
            hk_expr_index(arena, hk_edit_variable(edit, "table", type, at), hoist.subscript);
        HK_EACH (const HkExpr, site, *equal)
            hk_list_add(arena, &hoist.elements, HK_MAKE(arena, HkSubstitute, site, element));
    }
    add_subscript(&hoist);
    if (!outer) {
        edit->body = hk_rewrite_stmts(edit, &edit->body, hk_substitute, &hoist.elements);
        return;
    }
    HkPlace place = hk_place_of(edit, outer);
    HkList backwards = {};
    slice(&hoist, &place.loop->body, false, &backwards);
    slice(&hoist, &place.setup, false, &backwards);
    HkList stmts = reversed(edit, &backwards);
    hk_place_emit(edit, &stmts, &place,
                  hk_rewrite_stmts(edit, &place.loop->body, hk_substitute, &hoist.elements));
    hk_edit_replace_loop(edit, outer, &stmts);
}
