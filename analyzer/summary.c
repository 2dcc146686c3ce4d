#include "analyzer/summary.h"

enum { MOST_STATEMENTS = 1 << 30, MOST_ASSIGNED = 256, DEEPEST_CALL = 256 };

static const HkSummary *summary_at(const HkFunction *function, int depth);

static void note_assigned(HkArena *arena, HkSummary *summary, const HkExpr *place)
{
    const HkVar *var = place->kind == HK_EXPR_VAR ? place->var : nullptr;
    if (var && var->is_reference)
        hk_list_add_once(arena, &summary->results, var);
    if (var && summary->assigned.count < MOST_ASSIGNED && var->type->kind == HK_TYPE_INT &&
        (var->storage >= HK_STORAGE_STATIC || var->is_shared))
        hk_list_add_once(arena, &summary->assigned, var);
}

static void add_call(HkArena *arena, HkSummary *summary, const HkStmt *call, int depth)
{
    HK_EACH (const HkExpr, argument, call->arguments)
        if (argument->kind == HK_EXPR_ADDRESS && !argument->type->points_to_const)
            note_assigned(arena, summary, argument->args[0]);
    if (!call->callee->is_defined || depth == DEEPEST_CALL)
        return;
    const HkSummary *callee = summary_at(call->callee, depth + 1);
    summary->statements = MIN(summary->statements + callee->statements, MOST_STATEMENTS);
    summary->has_loops |= callee->has_loops;
    summary->computes |= callee->computes;
    HK_EACH (const HkVar, var, callee->assigned)
        if (summary->assigned.count < MOST_ASSIGNED)
            hk_list_add_once(arena, &summary->assigned, var);
    HK_EACH (const HkVar, parameter, call->callee->parameters)
        if (parameter_index < call->arguments.count && hk_list_has(&callee->results, parameter))
            note_assigned(arena, summary, call->arguments.items[parameter_index]);
}

static void add_stmts(HkArena *arena, HkSummary *summary, const HkList *stmts, int depth)
{
    HK_EACH (const HkStmt, stmt, *stmts) {
        summary->statements += stmt->kind <= HK_STMT_LOOP;
        if (stmt->target)
            note_assigned(arena, summary, stmt->target);
        if (stmt->kind == HK_STMT_CALL)
            add_call(arena, summary, stmt, depth);
        const HkList *inner[] = {&stmt->test, &stmt->body, &stmt->step, &stmt->otherwise};
        for (size_t i = 0; i < G_N_ELEMENTS(inner); i++)
            add_stmts(arena, summary, inner[i], depth);
    }
}

/* A call that leads back to the function sees only what has been gathered so far. */
static const HkSummary *summary_at(const HkFunction *function, int depth)
{
    if (function->summary)
        return function->summary;
    HkSummary *summary = ((HkFunction *)function)->summary =
        HK_MAKE(function->arena, HkSummary, .has_loops = function->loops.count > 0,
                .computes = function->damage || hk_stmts_compute(&function->body));
    add_stmts(function->arena, summary, &function->body, depth);
    return summary;
}

const HkSummary *hk_function_summary(const HkFunction *function)
{
    return summary_at(function, 0);
}
