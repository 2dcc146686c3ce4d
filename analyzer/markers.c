#include "analyzer/markers.h"

#include "analyzer/summary.h"

#include <string.h>

typedef struct {
    HkArena *arena;
    const HkFunction *function;
    HkList *found;
} Search;

HkMarker hk_marker_named(const char *callee)
{
    return g_strcmp0(callee, "hk_region_begin") == 0 ? HK_MARKER_BEGIN
           : g_strcmp0(callee, "hk_region_end") == 0 ? HK_MARKER_END
                                                     : HK_NO_MARKER;
}

static HkMarker marker_of(const HkStmt *stmt)
{
    return stmt->kind == HK_STMT_CALL ? hk_marker_named(stmt->callee->name) : HK_NO_MARKER;
}

/* The index of the end that matches a beginning, or 0. */
static int end_of(const HkList *stmts, int first)
{
    const HkStmt *begin = stmts->items[first];
    for (int i = first, depth = 0; i < stmts->count; i++) {
        const HkStmt *stmt = stmts->items[i];
        if (marker_of(stmt) && g_strcmp0(stmt->text, begin->text) == 0)
            depth += marker_of(stmt) == HK_MARKER_BEGIN ? 1 : -1;
        if (depth == 0)
            return i;
    }
    return 0;
}

static void note_place(HkArena *arena, HkList *places, const HkExpr *place)
{
    const HkExpr *whole = place;
    while (whole && whole->kind == HK_EXPR_MEMBER)
        whole = whole->args[0];
    if (whole && hk_type_is_number(place->type) && (whole != place || place->kind == HK_EXPR_VAR) &&
        (whole->kind == HK_EXPR_VAR ? whole->var->storage != HK_STORAGE_TEMPORARY
                                    : whole->args[1] && whole->args[1]->kind == HK_EXPR_INT))
        hk_list_add(arena, places, place);
}

static void note_call(HkArena *arena, HkList *places, const HkStmt *call)
{
    const HkSummary *summary = call->callee->is_defined ? hk_function_summary(call->callee) : &(HkSummary){};
    HK_EACH (const HkVar, var, summary->assigned)
        note_place(arena, places, hk_expr_var(arena, call->at, var));
    HK_EACH (const HkExpr, argument, call->arguments)
        if (argument->kind == HK_EXPR_ADDRESS && !argument->type->points_to_const)
            note_place(arena, places, argument->args[0]);
        else if (argument_index < call->callee->parameters.count &&
                 hk_list_has(&summary->results, call->callee->parameters.items[argument_index]))
            note_place(arena, places, argument);
}

/* Adds, as HkExpr, the numbers with names of their own that a statement may change. */
static void note_changed(HkArena *arena, HkList *places, const HkStmt *stmt)
{
    note_place(arena, places, stmt->target);
    if (stmt->kind == HK_STMT_CALL)
        note_call(arena, places, stmt);
    const HkList *inner[] = {&stmt->test, &stmt->body, &stmt->step, &stmt->otherwise};
    for (size_t i = 0; i < G_N_ELEMENTS(inner); i++)
        HK_EACH (const HkStmt, each, *inner[i])
            note_changed(arena, places, each);
}

/* Within a loop, what it changes may hold any value. */
static void forget_changed(HkArena *arena, HkList *before, const HkStmt *loop)
{
    HkList places = {};
    note_changed(arena, &places, loop);
    HK_EACH (const HkExpr, place, places) {
        HkStmt *assignment = hk_stmt_add(arena, before, HK_STMT_ASSIGN, loop->at);
        assignment->target = place;
        assignment->value = hk_expr_unknown(arena, loop->at, place->type);
    }
}

static bool counts_itself(HkArena *arena, const HkMarked *marked)
{
    const HkExpr *count = marked->iterations;
    HkList places = {};
    while (count->kind == HK_EXPR_OP && count->arg_count == 1)
        count = count->args[0];
    HK_EACH (const HkStmt, stmt, marked->body)
        if (stmt->kind == HK_STMT_LOOP)
            note_changed(arena, &places, stmt);
    HK_EACH (const HkExpr, place, places)
        if (count->kind == HK_EXPR_VAR && place->kind == HK_EXPR_VAR && place->var == count->var)
            return true;
    return false;
}

static HkList copy_of(HkArena *arena, const HkList *list)
{
    HkList copy = {};
    HK_EACH (const void, item, *list)
        hk_list_add(arena, &copy, item);
    return copy;
}

static void add_marked(const Search *search, const HkList *stmts, int first, const HkList *before)
{
    const HkStmt *begin = stmts->items[first];
    int last = end_of(stmts, first);
    HkMarked *marked = HK_MAKE(search->arena, HkMarked, search->function, begin->text, begin->at,
                               copy_of(search->arena, before));
    hk_list_add(search->arena, search->found, marked);
    const HkList *arguments = &((const HkStmt *)stmts->items[last])->arguments;
    if (last == 0 || arguments->count == 0)
        return;
    marked->body = (HkList){stmts->items + first + 1, last - first - 1, last - first - 1};
    marked->iterations = arguments->items[arguments->count - 1];
    marked->counts_itself = counts_itself(search->arena, marked);
}

static bool holds_marker(const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts)
        if (marker_of(stmt) || holds_marker(&stmt->body) || holds_marker(&stmt->otherwise))
            return true;
    return false;
}

static void search_block(const Search *search, const HkList *stmts, const HkList *outer, const HkStmt *holder)
{
    if (!holds_marker(stmts))
        return;
    HkList before = copy_of(search->arena, outer);
    if (holder && holder->kind == HK_STMT_LOOP)
        forget_changed(search->arena, &before, holder);
    HK_EACH (const HkStmt, stmt, *stmts) {
        if (marker_of(stmt) == HK_MARKER_BEGIN)
            add_marked(search, stmts, stmt_index, &before);
        search_block(search, &stmt->body, &before, stmt);
        search_block(search, &stmt->otherwise, &before, stmt);
        hk_list_add(search->arena, &before, stmt);
    }
}

void hk_find_marked(const HkUnit *unit, HkList *found)
{
    HK_EACH (const HkFunction, function, unit->functions)
        if (function->is_reported && !function->is_tangled)
            search_block(&(Search){unit->arena, function, found}, &function->body, &(HkList){}, nullptr);
}
