/* Which variables a loop names, and what in its statements keeps it from threads. */
#include "analyzer/directives/study.h"

#include <string.h>

/* The flow follows a copy up to this size element by element. */
enum { LARGEST_FOLLOWED_COPY_BYTES = 4096 };

typedef struct {
    const HkStudy *study;
    HkUses *uses;
    int first_line, last_line;
    bool is_in_callee;
    HkList labels, jumps; /* HkLabel; HkStmt */
} Scan;

const HkVar *hk_root_of(const HkExpr *place)
{
    while (place->kind != HK_EXPR_VAR && place->arg_count > 0)
        place = place->args[place->arg_count == 2 && place->args[1]->type->kind == HK_TYPE_POINTER];
    return place->kind == HK_EXPR_VAR ? place->var : nullptr;
}

bool hk_expr_names(const HkExpr *expr, const HkVar *var)
{
    for (int i = 0; expr && i < expr->arg_count; i++)
        if (hk_expr_names(expr->args[i], var))
            return true;
    return expr && expr->kind == HK_EXPR_VAR && expr->var == var;
}

const HkVar *hk_counter_of(const HkStmt *loop)
{
    HK_EACH (const HkStmt, stmt, loop->step)
        if (stmt->kind == HK_STMT_ASSIGN && stmt->target->kind == HK_EXPR_VAR &&
            stmt->target->var->storage != HK_STORAGE_TEMPORARY)
            return stmt->target->var;
    return nullptr;
}

int hk_count_assignments(const HkList *stmts, const HkVar *var)
{
    int count = 0;
    HK_EACH (const HkStmt, stmt, *stmts) {
        count += (stmt->target && stmt->target->kind == HK_EXPR_VAR && stmt->target->var == var) +
                 hk_count_assignments(&stmt->body, var) + hk_count_assignments(&stmt->otherwise, var) +
                 hk_count_assignments(&stmt->step, var);
        HK_EACH (const HkExpr, argument, stmt->arguments)
            count += argument->kind == HK_EXPR_ADDRESS && argument->args[0]->kind == HK_EXPR_VAR &&
                     argument->args[0]->var == var;
    }
    return count;
}

static void object(Scan *scan, const char *what, const char *name, HkPosition at)
{
    if (!scan->uses->obstacle)
        scan->uses->obstacle = hk_arena_printf(scan->study->arena, "%s%s, at line %d", name, what, at.line);
}

static bool is_callees_own(const Scan *scan, const HkVar *var)
{
    return scan->is_in_callee && var->storage < HK_STORAGE_STATIC && !var->is_shared;
}

static void scan_variable(Scan *scan, const HkExpr *expr)
{
    const HkVar *var = expr->var;
    HkArena *arena = scan->study->arena;
    if (var->storage == HK_STORAGE_TEMPORARY || is_callees_own(scan, var))
        return;
    hk_list_add_once(arena, scan->is_in_callee ? &scan->uses->by_callees : &scan->uses->named, var);
    if (!scan->is_in_callee && (expr->at.line < scan->first_line || expr->at.line > scan->last_line))
        hk_list_add_once(arena, &scan->uses->renamed, var);
    if (var->is_per_thread)
        object(scan, " has a copy in each thread", var->name, expr->at);
    if (var->is_overlaid && var->type->kind != HK_TYPE_POINTER)
        object(scan, " is volatile, or shares its storage", var->name, expr->at);
}

static void scan_expr(Scan *scan, const HkExpr *expr)
{
    if (!expr)
        return;
    if (expr->kind == HK_EXPR_VAR)
        scan_variable(scan, expr);
    else if (expr->kind == HK_EXPR_UNKNOWN || expr->type->kind == HK_TYPE_OPAQUE)
        object(scan, "it holds text, or a value that is not followed", "", expr->at);
    scan->uses->reads_memory |= expr->kind == HK_EXPR_INDEX || expr->kind == HK_EXPR_MEMBER;
    for (int i = 0; i < expr->arg_count; i++)
        scan_expr(scan, expr->args[i]);
}

static void scan_target(Scan *scan, const HkExpr *target)
{
    const HkVar *root = hk_root_of(target);
    const HkType *type = target->type;
    if (root && !is_callees_own(scan, root))
        hk_list_add_once(scan->study->arena,
                         target->kind == HK_EXPR_VAR ? &scan->uses->assigned : &scan->uses->stored, root);
    if ((type->kind == HK_TYPE_RECORD || type->kind == HK_TYPE_ARRAY) &&
        (type->size_bytes == 0 || type->size_bytes > LARGEST_FOLLOWED_COPY_BYTES))
        object(scan, "it copies a large structure whole", "", target->at);
    if (type->is_letter)
        object(scan, "it handles text", "", target->at);
    scan_expr(scan, target);
}

/* The size of a kind changes no dependence. */
static void scan_guess(Scan *scan, const char *guess)
{
    if (g_str_has_prefix(guess, "kind "))
        return;
    scan->uses->is_guessed = true;
    if (!scan->uses->obstacle)
        scan->uses->obstacle = hk_arena_printf(
            scan->study->arena, "it rests on a guess that %s; name the module's folder with -I DIR", guess);
}

static void scan_stmts(Scan *scan, const HkList *stmts);

static void scan_call(Scan *scan, const HkStmt *call)
{
    const HkFunction *callee = call->callee;
    if (scan->study->function->is_fortran && strcmp(callee->name, "memmove") == 0)
        object(scan, "it handles text", "", call->at);
    if (!callee->is_defined && (!callee->never_returns || strcmp(callee->name, "throw") == 0))
        object(scan,
               callee->does_io ? "() does input or output" : "() is not followed, and may change anything",
               callee->name, call->at);
    if (!callee->is_defined)
        return;
    HK_EACH (const HkExpr, argument, call->arguments)
        if (argument->kind != HK_EXPR_UNKNOWN) /* an optional one that is left out */
            scan_expr(scan, argument);
    if (hk_list_has(&scan->uses->callees, callee) || scan->uses->obstacle)
        return;
    hk_list_add(scan->study->arena, &scan->uses->callees, callee);
    scan_stmts(&(Scan){scan->study, scan->uses, .is_in_callee = true}, &callee->body);
}

static void scan_stmt(Scan *scan, const HkStmt *stmt)
{
    HkArena *arena = scan->study->arena;
    if (stmt->kind == HK_STMT_CALL)
        scan_call(scan, stmt);
    else if (stmt->kind == HK_STMT_LABEL)
        hk_list_add(arena, &scan->labels, stmt->label);
    else if (stmt->kind == HK_STMT_JUMP)
        hk_list_add(arena, &scan->jumps, stmt);
    else if (stmt->kind == HK_STMT_LOOP && !scan->is_in_callee)
        hk_list_add(arena, &scan->uses->loops, stmt);
    else if (stmt->kind == HK_STMT_UNSUPPORTED)
        object(scan, stmt->text, "it holds ", stmt->at);
    else if (stmt->kind == HK_STMT_GUESS)
        scan_guess(scan, stmt->text);
    if (stmt->target)
        scan_target(scan, stmt->target);
    scan_expr(scan, stmt->value);
    const HkList *inner[] = {&stmt->test, &stmt->body, &stmt->step, &stmt->otherwise};
    for (size_t i = 0; i < G_N_ELEMENTS(inner); i++)
        scan_stmts(scan, inner[i]);
}

static void scan_stmts(Scan *scan, const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts)
        scan_stmt(scan, stmt);
}

void hk_site_find_uses(const HkStudy *study, HkSite *site)
{
    const HkStmt *loop = site->stmt;
    Scan body = {study, &site->body, loop->at.line, loop->last_line}, heading = body;
    scan_stmts(&body, &loop->body);
    HK_EACH (const HkStmt, jump, body.jumps)
        if (!hk_list_has(&body.labels, jump->label))
            object(&body, "it can be left early", "", jump->at);
    heading.uses = &site->heading;
    for (int i = site->first_index; i < site->index; i++)
        scan_stmt(&heading, site->siblings->items[i]);
    scan_stmts(&heading, &loop->test);
    scan_expr(&heading, loop->value);
    HK_EACH (const HkStmt, step, loop->step)
        scan_expr(&heading, step->value);
}

HkUses hk_function_uses(const HkStudy *study)
{
    HkUses uses = {.obstacle = ""};
    scan_stmts(&(Scan){study, &uses, 0, G_MAXINT}, &study->function->body);
    return uses;
}

typedef struct {
    GHashTable *escapes, *watched, *namers;
    const HkFunction *function;
} Survey;

static void mark(const Survey *survey, const HkVar *var, unsigned how)
{
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(survey->escapes, var));
    g_hash_table_insert(survey->escapes, (void *)var, GUINT_TO_POINTER(known | how));
}

/* False of `&p[1]`, which points at nothing of p's own. */
static bool is_within_variable(const HkExpr *expr)
{
    for (; expr->kind != HK_EXPR_VAR; expr = expr->args[0])
        if (expr->arg_count == 0 ||
            (expr->kind == HK_EXPR_INDEX && expr->args[0]->type->kind == HK_TYPE_POINTER))
            return false;
    return true;
}

/* An address is taken to be kept unless it goes straight to a callee, or to a subscript. */
static void survey_expr(const Survey *survey, const HkExpr *expr, bool is_kept)
{
    if (!expr)
        return;
    const HkVar *var = expr->kind == HK_EXPR_VAR ? expr->var : nullptr;
    if (var && (var->storage >= HK_STORAGE_STATIC || var->is_shared)) {
        const HkFunction *first = g_hash_table_lookup(survey->namers, var);
        if (first && first != survey->function)
            mark(survey, var, HK_IS_NAMED_ELSEWHERE);
        g_hash_table_insert(survey->namers, (void *)var, (void *)survey->function);
    }
    bool is_address =
        expr->kind == HK_EXPR_ADDRESS || (expr->type->kind == HK_TYPE_ARRAY && hk_expr_is_place(expr));
    const HkVar *target = is_kept && is_address && is_within_variable(expr) ? hk_root_of(expr) : nullptr;
    if (target) {
        mark(survey, target, HK_IS_POINTED_AT);
        g_hash_table_add(survey->watched, (void *)target);
    }
    for (int i = 0; i < expr->arg_count; i++)
        survey_expr(survey, expr->args[i], is_kept && expr->kind == HK_EXPR_OP);
}

static void watch_copied(const Survey *survey, const HkExpr *expr)
{
    if (expr->kind == HK_EXPR_VAR && (expr->var->storage >= HK_STORAGE_STATIC || expr->var->is_shared))
        g_hash_table_add(survey->watched, (void *)expr->var);
    for (int i = 0; expr->kind == HK_EXPR_OP && i < expr->arg_count; i++)
        watch_copied(survey, expr->args[i]);
}

static void survey_stmts(const Survey *survey, const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts) {
        const HkVar *set =
            stmt->kind == HK_STMT_ASSIGN && stmt->target->kind == HK_EXPR_VAR ? stmt->target->var : nullptr;
        if (set && set->storage != HK_STORAGE_TEMPORARY && !hk_type_is_floating(set->type))
            watch_copied(survey, stmt->value);
        survey_expr(survey, stmt->target, false);
        survey_expr(survey, stmt->value, true);
        HK_EACH (const HkExpr, argument, stmt->arguments)
            survey_expr(survey, argument, false);
        const HkList *inner[] = {&stmt->test, &stmt->body, &stmt->step, &stmt->otherwise};
        for (size_t i = 0; i < G_N_ELEMENTS(inner); i++)
            survey_stmts(survey, inner[i]);
    }
}

GHashTable *hk_find_escapes(const HkUnit *unit, GHashTable *watched)
{
    GHashTable *escapes = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) namers = g_hash_table_new(nullptr, nullptr);
    HK_EACH (const HkFunction, function, unit->functions)
        survey_stmts(&(Survey){escapes, watched, namers, function}, &function->body);
    return escapes;
}

bool hk_is_exported(const HkVar *var)
{
    const HkDeclaration *declared = var->declaration;
    return var->storage == HK_STORAGE_GLOBAL ||
           (declared && (declared->common || (declared->module && !var->function)));
}

unsigned hk_escapes_of(const HkStudy *study, const HkVar *var)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(study->escapes, var)) |
           (hk_is_exported(var) ? HK_IS_NAMED_ELSEWHERE : 0);
}

bool hk_site_declares(const HkStudy *study, const HkSite *site, const HkVar *var)
{
    if (var->storage >= HK_STORAGE_STATIC)
        return false;
    if (var->storage == HK_STORAGE_TEMPORARY || (var->function != study->function && !var->is_shared))
        return true;
    return var->loop && var->loop->at.line >= site->stmt->at.line &&
           var->loop->at.line <= site->stmt->last_line;
}

const HkVar *hk_clause_variable(const HkStudy *study, const HkArray *array)
{
    const HkVar *holder = array->holder ? array->holder->var : nullptr;
    if (array->var || !study->function->is_fortran)
        return array->var;
    if (holder)
        return holder->is_restrict && holder->storage != HK_STORAGE_LOCAL ? holder : nullptr;
    HkUses all = hk_function_uses(study); /* what ALLOCATE gave is known by its name alone */
    HK_EACH (const HkVar, var, all.assigned)
        if (var->is_restrict && array->is_restrict && strcmp(var->name, array->name) == 0)
            return var;
    return nullptr;
}
