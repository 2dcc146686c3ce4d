/* Cuts a function down to a few of its loops, so that it is quick to evaluate again. */
#include "analyzer/transform/transform.h"

typedef struct {
    HkEdit *edit;
    const HkList *loops, *live;
    HkList forgotten; /* HkVar: assigned by what has been left out since the last statement that was kept */
} Isolation;

static bool holds_any(const Isolation *isolation, const HkStmt *stmt)
{
    HK_EACH (const HkLabel, loop, *isolation->loops)
        if (hk_stmt_holds(stmt, loop))
            return true;
    return false;
}

/* Other branches may choose a size, and one that is always taken holds the shapes of Fortran's arrays. */
static bool is_slow(const HkStmt *stmt)
{
    bool slow = stmt->kind == HK_STMT_LOOP || stmt->kind == HK_STMT_CALL;
    for (int arm = 0; arm < 2 && stmt->kind == HK_STMT_IF && stmt->value->kind != HK_EXPR_INT; arm++)
        HK_EACH (const HkStmt, inner, arm ? stmt->otherwise : stmt->body)
            slow = slow || is_slow(inner);
    return slow;
}

/* Which array a pointer reaches must not be lost. */
static bool forget(Isolation *isolation, const HkStmt *stmt)
{
    HkList vars = {};
    if (!is_slow(stmt))
        return false;
    hk_list_assigned(isolation->edit, &(HkList){(void **)&stmt, 1, 1}, &vars);
    HK_EACH (const HkVar, var, vars)
        if (var->type->kind == HK_TYPE_POINTER && stmt->kind != HK_STMT_LOOP &&
            var->function == isolation->edit->function && var->storage != HK_STORAGE_TEMPORARY)
            return false;
    HK_EACH (const HkVar, var, vars)
        if (hk_type_is_number(var->type) &&
            (var->function == isolation->edit->function || hk_var_outlives_call(var)) &&
            (var->storage != HK_STORAGE_TEMPORARY || stmt->kind == HK_STMT_CALL))
            hk_list_add_once(isolation->edit->arena, &isolation->forgotten, var);
    return true;
}

static void make_unknown(Isolation *isolation, HkList *result, HkPosition at)
{
    HkArena *arena = isolation->edit->arena;
    HK_EACH (const HkVar, var, isolation->forgotten)
        hk_edit_assign(isolation->edit, result, hk_expr_var(arena, at, var),
                       hk_expr_unknown(arena, at, var->type));
    isolation->forgotten.count = 0;
}

static void keep_alive(const Isolation *isolation, HkList *result, HkPosition at)
{
    HkArena *arena = isolation->edit->arena;
    HK_EACH (const HkVar, var, *isolation->live)
        hk_edit_assign(isolation->edit, result,
                       hk_expr_var(arena, at, HK_MAKE(arena, HkVar, var->name, var->type, HK_STORAGE_STATIC)),
                       hk_expr_var(arena, at, var));
}

static HkList isolated(Isolation *isolation, const HkList *stmts, bool is_in_loop)
{
    HkEdit *edit = isolation->edit;
    HkList result = {};
    int last = stmts->count - 1;
    while (last >= 0 && !holds_any(isolation, stmts->items[last]))
        last--;
    HK_EACH (HkStmt, stmt, *stmts) {
        bool holds = stmt_index <= last && holds_any(isolation, stmt),
             is_past = stmt_index > last && !is_in_loop;
        if (!holds && stmt->kind != HK_STMT_LABEL && (is_past || forget(isolation, stmt)))
            continue;
        make_unknown(isolation, &result, stmt->at);
        if (holds && !(stmt->kind == HK_STMT_LOOP && hk_list_has(isolation->loops, stmt->label))) {
            stmt = hk_arena_copy(edit->arena, stmt, sizeof *stmt);
            stmt->body = isolated(isolation, &stmt->body, is_in_loop || stmt->kind == HK_STMT_LOOP);
            stmt->otherwise = isolated(isolation, &stmt->otherwise, is_in_loop);
        }
        hk_list_add(edit->arena, &result, stmt);
    }
    make_unknown(isolation, &result, edit->function->at);
    return result;
}

void hk_edit_isolate(HkEdit *edit, const HkList *loops, const HkList *live)
{
    Isolation isolation = {edit, loops, live};
    edit->body = isolated(&isolation, &edit->body, false);
    keep_alive(&isolation, &edit->body, edit->function->at);
}
