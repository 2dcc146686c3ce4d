/* Whether a variable may be read before it is next set. Statements are walked backwards, and as every jump
 * goes forwards, a label is met before the jumps to it. */
#include "analyzer/directives/study.h"
#include "support/names.h"

#include <string.h>

typedef struct {
    HkStudy *study;
    const HkVar *var;
    bool callees_read;
    GHashTable *live;  /* the labels at which it is live, and the loops after which it is */
    bool *is_returned; /* set if it is live after a call that may set it; or nullptr */
} Search;

static bool is_vague(const HkExpr *expr)
{
    for (int i = 0; expr && i < expr->arg_count; i++)
        if (is_vague(expr->args[i]))
            return true;
    return expr && expr->kind == HK_EXPR_UNKNOWN;
}

/* Storing to an element of an array reads only the subscripts. */
static bool target_reads(const Search *search, const HkExpr *target)
{
    bool is_array = search->study->function->is_fortran ? search->var->is_restrict : false;
    if (!target || target->kind == HK_EXPR_VAR)
        return false;
    if (target->kind == HK_EXPR_INDEX && target->args[0]->type->kind == HK_TYPE_POINTER && !is_array)
        return hk_expr_names(target, search->var);
    return target_reads(search, target->args[0]) || hk_expr_names(target->args[1], search->var);
}

/* Fortran's input and output pass every name in their lists, the counters of implied loops too. */
static bool counts_in_list(const char *statement, const char *name)
{
    for (const char *found = statement; (found = hk_find_name(found, name)); found += strlen(name))
        if (found > statement && found[-1] == ',' && found[strlen(name)] == '=' &&
            found[strlen(name) + 1] != '=')
            return true;
    return false;
}

/* Where the IR leaves a part of a statement out, its text is searched. */
static bool reads(const Search *search, const HkStmt *stmt)
{
    const HkVar *var = search->var;
    const HkText *text = search->study->text;
    bool is_call = stmt->kind == HK_STMT_CALL,
         is_named = hk_expr_names(stmt->value, var) || target_reads(search, stmt->target),
         is_partial = stmt->kind == HK_STMT_UNSUPPORTED || is_vague(stmt->value) ||
                      (is_call && hk_is_one_of(stmt->callee->name, "memmove asm stop"));
    HK_EACH (const HkExpr, argument, stmt->arguments)
        is_named |= hk_expr_names(argument, var), is_partial |= is_vague(argument);
    if (is_call && search->callees_read && !stmt->callee->is_library)
        return true;
    if (stmt->at.file != text->file)
        return is_named || is_partial;
    if (is_named && is_call && stmt->callee->does_io && text->is_fortran)
        return !counts_in_list(hk_text_statement(text, stmt->at.line), var->name);
    return is_named || (is_partial && hk_find_name(hk_text_statement(text, stmt->at.line), var->name));
}

static bool is_live_before(const Search *search, const HkList *stmts, bool is_live);

static bool is_scratch_in(const Search *search, const HkStmt *stmt)
{
    const HkLoop *loop = g_hash_table_lookup(search->study->loops, stmt);
    const HkVar *var = search->var;
    if (!loop || hk_type_is_number(var->type) || (var->type->kind == HK_TYPE_POINTER && !var->is_restrict))
        return false;
    const HkLoopFacts *facts = hk_study_facts(search->study, loop);
    HK_EACH (const HkArray, array, facts->privates)
        if (!array->is_scalar && hk_clause_variable(search->study, array) == var)
            return facts->with_clauses.verdict == HK_YES;
    return false;
}

static bool is_live_at_test(const Search *search, const HkStmt *loop, bool is_live_within, bool is_live_after)
{
    return is_live_before(search, &loop->test,
                          is_live_within || is_live_after || hk_expr_names(loop->value, search->var));
}

static bool is_live_before_loop(const Search *search, const HkStmt *loop, bool is_live_after)
{
    is_live_after |= g_hash_table_contains(search->live, loop->label);
    if (is_live_after)
        g_hash_table_add(search->live, (void *)loop);
    if (is_scratch_in(search, loop))
        return is_live_after;
    for (bool at_head = is_live_after && !loop->tests_last;; at_head = true) {
        bool at_end = loop->tests_last ? is_live_at_test(search, loop, at_head, is_live_after) : at_head;
        bool at_start = is_live_before(search, &loop->body, is_live_before(search, &loop->step, at_end));
        at_start = loop->tests_last ? at_start : is_live_at_test(search, loop, at_start, is_live_after);
        if (at_head || !at_start)
            return at_start;
    }
}

static bool may_set(HkArena *arena, const HkList *stmts, const HkVar *var, HkList *seen);

static bool call_may_set(HkArena *arena, const HkStmt *call, const HkVar *var, HkList *seen)
{
    const HkFunction *callee = call->kind == HK_STMT_CALL ? call->callee : nullptr;
    if (!callee || !callee->is_defined || hk_list_has(seen, callee))
        return callee && !callee->is_defined && !callee->is_library && !var->is_shared;
    hk_list_add(arena, seen, callee);
    return hk_count_assignments(&callee->body, var) > 0 || may_set(arena, &callee->body, var, seen);
}

static bool may_set(HkArena *arena, const HkList *stmts, const HkVar *var, HkList *seen)
{
    HK_EACH (const HkStmt, stmt, *stmts)
        if (call_may_set(arena, stmt, var, seen) || may_set(arena, &stmt->body, var, seen) ||
            may_set(arena, &stmt->test, var, seen) || may_set(arena, &stmt->otherwise, var, seen))
            return true;
    return false;
}

static bool is_live_before_stmt(const Search *search, const HkStmt *stmt, bool is_live)
{
    if (stmt->kind == HK_STMT_LOOP)
        return is_live_before_loop(search, stmt, is_live);
    if (stmt->kind == HK_STMT_JUMP)
        return g_hash_table_contains(search->live, stmt->label);
    if (stmt->kind == HK_STMT_LABEL && is_live)
        g_hash_table_add(search->live, (void *)stmt->label);
    if (stmt->kind == HK_STMT_IF) {
        bool otherwise = is_live_before(search, &stmt->otherwise, is_live);
        is_live = is_live_before(search, &stmt->body, is_live) || otherwise;
    }
    if (is_live && search->is_returned && !*search->is_returned)
        *search->is_returned = call_may_set(search->study->arena, stmt, search->var, &(HkList){});
    bool is_set = stmt->target && stmt->target->kind == HK_EXPR_VAR && stmt->target->var == search->var;
    return (is_live && !is_set) || reads(search, stmt);
}

static bool is_live_before(const Search *search, const HkList *stmts, bool is_live)
{
    for (int i = stmts->count - 1; i >= 0; i--)
        is_live = is_live_before_stmt(search, stmts->items[i], is_live);
    return is_live;
}

/* Code that these flags leave out may read it, unless it starts by setting it. */
static bool is_read_under_condition(const HkStudy *study, const HkFunction *function, const HkVar *var)
{
    const HkText *text = study->text;
    int depth = 0;
    bool is_set = false;
    for (int number = function->at.line; number <= MIN(function->last_line, text->line_count); number++) {
        const HkLine *line = &text->lines[number];
        depth = MAX(depth + (line->kind == HK_LINE_IF) - (line->kind == HK_LINE_ENDIF), 0);
        is_set &= line->kind != HK_LINE_ELSE && depth > 0;
        bool is_conditional = line->kind == HK_LINE_THREADED || (depth > 0 && line->kind == HK_LINE_CODE);
        const char *rest = is_conditional && !is_set ? hk_find_name(line->code, var->name) : nullptr;
        if (!rest)
            continue;
        rest += strlen(var->name) + strspn(rest + strlen(var->name), " \t");
        const char *again = hk_find_name(rest, var->name);
        if (rest[0] != '=' || rest[1] == '=' || (again && again < rest + strcspn(rest, ";")))
            return true;
        is_set = true;
    }
    return false;
}

static bool ends_program(const HkFunction *function)
{
    return function->is_fortran ? g_strcmp0(function->why_uncallable, "it is a main program") == 0
                                : strcmp(function->name, "main") == 0;
}

/* Procedures often share their host's counters and temporaries, and each sets one before it reads it. */
static bool passes_between_functions(HkStudy *study, const HkVar *var)
{
    bool is_passed = hk_is_exported(var) || !hk_type_is_number(var->type);
    HK_EACH (const HkFunction, function, study->unit->functions) {
        const HkFunction *host = var->is_shared && function->is_fortran ? var->function : nullptr;
        if (is_passed ||
            (host && (function->at.file == host->at.file &&
                      (function->at.line < host->at.line || function->at.line > host->last_line))))
            continue;
        g_autoptr(GHashTable) live = g_hash_table_new(nullptr, nullptr);
        bool is_exposed = is_live_before(&(Search){study, var, false, live, &is_passed}, &function->body,
                                         var == function->result);
        is_passed |=
            is_exposed || function->damage || function->is_tangled ||
            (function->at.file == study->text->file && is_read_under_condition(study, function, var));
    }
    return is_passed || var->storage == HK_STORAGE_PARAMETER;
}

static bool is_between_functions(HkStudy *study, const HkVar *var)
{
    void *known;
    if (!g_hash_table_lookup_extended(study->between, var, nullptr, &known))
        g_hash_table_insert(study->between, (void *)var,
                            known = passes_between_functions(study, var) ? (void *)var : nullptr);
    return known != nullptr;
}

static GHashTable *search_function(HkStudy *study, const HkVar *var)
{
    const HkFunction *function = study->function;
    bool is_named_elsewhere =
        hk_escapes_of(study, var) & HK_IS_NAMED_ELSEWHERE && is_between_functions(study, var);
    bool is_passed = var->storage == HK_STORAGE_PARAMETER && function->is_fortran &&
                     !(var->declaration && var->declaration->is_by_value);
    bool outlives = is_named_elsewhere || is_passed || var == function->result;
    bool is_kept = var->storage >= HK_STORAGE_STATIC || (var->is_shared && var->function != function);
    Search search = {study, var, is_named_elsewhere, g_hash_table_new(nullptr, nullptr)};
    if (is_live_before(&search, &function->body, outlives && !ends_program(function)) && is_kept &&
        !ends_program(function))
        is_live_before(&search, &function->body, true); /* the next call reads it */
    if (is_read_under_condition(study, function, var))
        g_hash_table_add(search.live, (void *)var);
    return search.live;
}

bool hk_is_read_after(HkStudy *study, const HkStmt *loop, const HkVar *var)
{
    GHashTable *live = g_hash_table_lookup(study->live, var);
    if (!live)
        g_hash_table_insert(study->live, (void *)var, live = search_function(study, var));
    return g_hash_table_contains(live, loop) || g_hash_table_contains(live, var);
}

bool hk_is_plainly_read_after(HkStudy *study, const HkStmt *loop, const HkVar *var)
{
    g_autoptr(GHashTable) live = g_hash_table_new(nullptr, nullptr);
    is_live_before(&(Search){study, var, false, live}, &study->function->body,
                   var == study->function->result);
    return g_hash_table_contains(live, loop);
}

bool hk_is_always_set(HkStudy *study, const HkStmt *loop, const HkVar *var)
{
    g_autoptr(GHashTable) live = g_hash_table_new(nullptr, nullptr);
    return !is_live_before(&(Search){study, var, false, live}, &loop->body, true);
}

static bool any_reads(const Search *search, const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts)
        if (reads(search, stmt) || any_reads(search, &stmt->body) || any_reads(search, &stmt->otherwise))
            return true;
    return false;
}

bool hk_is_read_within(HkStudy *study, const HkStmt *loop, const HkVar *var)
{
    return any_reads(&(Search){study, var}, &loop->body);
}

bool hk_is_only_read(HkStudy *study, const HkSite *site, const HkVar *var)
{
    HK_EACH (const HkCarried, carried, site->loop->carried)
        if (carried->variable->var == var)
            return false;
    return !hk_list_has(&site->body.assigned, var) && hk_is_read_within(study, site->stmt, var);
}
