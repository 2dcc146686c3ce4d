/* Checks a loop that has an OpenMP directive. Only what is certain is reported: an unproven dependence is
 * what a directive is there to deny. */
#include "analyzer/directives/study.h"
#include "support/names.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    HkStudy *study;
    const HkSite *site;
    const HkDirective *own;
    const HkDirective *team; /* the one that starts the threads; nullptr if a caller does */
    HkList *races;
    int collapsed; /* the loops that it shares out */
} Check;

static void report(const Check *check, const char *kind, const char *name, const char *message)
{
    HkArena *arena = check->study->arena;
    hk_list_add(arena, check->races,
                HK_MAKE(arena, HkRace, check->study->function, check->own->line, kind,
                        hk_arena_printf(arena, "%s", name), message));
}

static const char *clause_of(const Check *check, const HkDirective *directive, const char *clauses,
                             const HkVar *var)
{
    HkArena *arena = check->study->arena;
    const char *found = hk_directive_clause(arena, directive, clauses, var->name),
               *common = var->declaration ? var->declaration->common : nullptr;
    return found || !common ? found : hk_directive_clause(arena, directive, clauses, common);
}

/* A macro among the clauses may stand for any list. */
static bool has_macro(const Check *check, const HkDirective *directive)
{
    return !check->study->text->is_fortran &&
           g_regex_match_simple("^(?:[^()]|\\([^()]*\\))*\\b[A-Z]|private ?\\( ?[A-Z_]{4,} ?\\)",
                                directive->clauses, G_REGEX_RAW, 0);
}

static bool counts_a_loop(const Check *check, const HkVar *var)
{
    const HkDirective *region = check->team ? check->team : check->own;
    int depth = 1;
    HK_EACH (const HkStmt, loop, check->site->body.loops)
        if (depth++ < check->collapsed && hk_counter_of(loop) == var)
            return true;
    HK_EACH (const HkStmt, loop, check->study->function->loops)
        if (check->study->text->is_fortran && hk_directive_holds(region, loop->at.line) &&
            hk_counter_of(loop) == var)
            return true;
    return var == check->site->counter;
}

/* True only if the threads surely have one between them. */
static bool is_shared(const Check *check, const HkVar *var)
{
    const HkDirective *team = check->team;
    if (var->is_per_thread || hk_site_declares(check->study, check->site, var) || counts_a_loop(check, var))
        return false;
    if (var->storage < HK_STORAGE_STATIC && (!team || hk_directive_holds(team, var->line)))
        return false;
    HK_EACH (const HkDirective, directive, check->study->text->directives) {
        if (!hk_directive_holds(directive, check->site->stmt->at.line) ||
            directive->line < (team ? team : check->own)->line)
            continue;
        const char *by_default = hk_directive_clause(check->study->arena, directive, "default", nullptr);
        if (clause_of(check, directive, "private firstprivate lastprivate reduction linear in_reduction",
                      var) ||
            has_macro(check, directive) ||
            (by_default && strstr(by_default, "private") && !clause_of(check, directive, "shared", var)))
            return false;
    }
    return true;
}

static bool is_guarded(const Check *check, HkPosition at)
{
    HK_EACH (const HkDirective, directive, check->study->text->directives)
        if (at.file != check->study->text->file ||
            (directive->words & HK_OMP_EXCLUSIVE && hk_directive_holds(directive, at.line)))
            return true;
    return false;
}

/* The line of an assignment that threads can make at the same time, or 0. */
static int open_assignment(const Check *check, const HkList *stmts, const HkVar *var)
{
    HK_EACH (const HkStmt, stmt, *stmts) {
        if (stmt->target && stmt->target->kind == HK_EXPR_VAR && stmt->target->var == var &&
            !is_guarded(check, stmt->at))
            return stmt->at.line;
        int line = open_assignment(check, &stmt->body, var);
        if (line || (line = open_assignment(check, &stmt->otherwise, var)))
            return line;
    }
    return 0;
}

/* A flag that some iterations set and none reads is left alone: one iteration may be all that sets it. */
static bool is_scratch(const Check *check, const HkCarried *carried)
{
    const HkVar *var = carried->variable->var;
    return hk_is_always_set(check->study, check->site->stmt, var) ||
           hk_is_read_within(check->study, check->site->stmt, var);
}

static void check_shared_scalar(const Check *check, const HkLoopFacts *facts, const HkCarried *carried,
                                const char *op)
{
    HkStudy *study = check->study;
    const HkVar *var = carried->variable->var;
    const char *name = var->name;
    int line = open_assignment(check, &check->site->stmt->body, var);
    if (!line)
        return;
    if (op)
        report(check, "missing reduction", name,
               hk_arena_printf(study->arena, "threads update %s at line %d together; add reduction(%s:%s)",
                               name, line, op, name));
    else if (carried->step || hk_list_has(&facts->recurrent, carried->variable))
        report(check, "dependence", name,
               hk_arena_printf(study->arena, "each iteration reads the %s that the one before set at line %d",
                               name, line));
    else if (is_scratch(check, carried))
        report(check, "missing private", name,
               hk_arena_printf(study->arena, "threads share %s, which line %d sets; add %sprivate(%s)", name,
                               line, hk_list_has(&facts->last_values, carried->variable) ? "last" : "",
                               name));
}

static void check_reduction(const Check *check, const HkLoopFacts *facts, const HkCarried *carried,
                            const char *op)
{
    const HkVar *var = carried->variable->var;
    HkArena *arena = check->study->arena;
    const char *clause = clause_of(check, check->own, "reduction", var);
    g_autofree char *given = clause ? g_strstrip(g_strndup(clause, strcspn(clause, ":"))) : nullptr;
    if (!given || !hk_is_one_of(given, "+ - * min max"))
        return;
    if (op && strcmp(op, *given == '-' ? "+" : given) != 0 && hk_is_one_of(op, "+ * min max"))
        report(check, "wrong reduction", var->name,
               hk_arena_printf(arena,
                               "the loop combines %s with %s, and the clause with %s; write reduction(%s:%s)",
                               var->name, op, given, op, var->name));
    else if (!op && !hk_list_has(&facts->recurrent, carried->variable) &&
             hk_is_always_set(check->study, check->site->stmt, var))
        report(check, "wrong reduction", var->name,
               hk_arena_printf(arena, "each iteration overwrites %s, so it is no reduction", var->name));
}

static void check_private(const Check *check, const HkLoopFacts *facts, const HkCarried *carried,
                          const char *op)
{
    HkStudy *study = check->study;
    const HkVar *var = carried->variable->var;
    const char *name = var->name;
    if (!clause_of(check, check->own, "private", var) || counts_a_loop(check, var))
        return;
    if (op && hk_carried_is_live(carried))
        report(check, "wrong private", name,
               hk_arena_printf(study->arena,
                               "each thread starts %s unset and its total is lost; write reduction(%s:%s)",
                               name, op, name));
    else if (carried->step || (hk_list_has(&facts->recurrent, carried->variable) &&
                               hk_carried_feeds_itself(carried, check->site->loop)))
        report(check, "wrong private", name,
               hk_arena_printf(
                   study->arena,
                   "each iteration reads the %s of the one before, which a private copy does not hold",
                   name));
    else if (hk_list_has(&facts->last_values, carried->variable) &&
             hk_is_plainly_read_after(study, check->site->stmt, var))
        report(
            check, "missing lastprivate", name,
            hk_arena_printf(study->arena,
                            "%s is read after the loop, but its private value is lost; write lastprivate(%s)",
                            name, name));
}

static void check_scalars(const Check *check)
{
    const HkLoop *loop = check->site->loop;
    const HkLoopFacts *facts = hk_study_facts(check->study, loop);
    HK_EACH (const HkCarried, carried, loop->carried) {
        const HkReduction *reduction = hk_facts_reduction(facts, carried->variable);
        const char *op = reduction ? hk_reduction_operator(check->study, reduction) : nullptr;
        if (!hk_list_has(&check->site->body.assigned, carried->variable->var) ||
            hk_site_declares(check->study, check->site, carried->variable->var))
            continue;
        if (check->own->words & HK_OMP_LOOP && is_shared(check, carried->variable->var))
            check_shared_scalar(check, facts, carried, op);
        check_reduction(check, facts, carried, op);
        check_private(check, facts, carried, op);
    }
    HK_EACH (const HkVar, var, check->site->body.named)
        if (hk_type_is_number(var->type) && clause_of(check, check->own, "private", var) &&
            hk_is_only_read(check->study, check->site, var) && !counts_a_loop(check, var))
            report(
                check, "missing firstprivate", var->name,
                hk_arena_printf(check->study->arena,
                                "the loop reads %s, whose private copy is never set; write firstprivate(%s)",
                                var->name, var->name));
}

/* Whether a place may differ from thread to thread other than by the iteration, as `sums[thread]` does. */
static bool may_be_threads_own(const Check *check, const HkExpr *expr)
{
    for (int i = 0; i < expr->arg_count; i++)
        if (may_be_threads_own(check, expr->args[i]))
            return true;
    const HkVar *var = expr->kind == HK_EXPR_VAR ? expr->var : nullptr;
    if (!var || var->storage == HK_STORAGE_TEMPORARY || var == check->site->counter || is_shared(check, var))
        return false;
    return var->type->kind != HK_TYPE_INT || !hk_list_has(&check->site->body.assigned, var);
}

static bool is_unconditional(const HkAccess *access, const HkLoop *loop)
{
    for (const HkBlock *block = access->block; block && hk_loop_holds(loop, block->loop);
         block = block->loop->entry)
        for (const HkGuard *guard = block->guard; guard; guard = guard->outer)
            if (guard->condition->from & HK_FROM_DATA && !guard->is_loop_bound)
                return false;
    return true;
}

static HkList open_accesses(const Check *check, const HkLoop *loop)
{
    HkArena *arena = check->study->sizes.flow->arena;
    const HkStmt *stmt = check->site->stmt;
    HkList all = {}, open = {};
    hk_loop_accesses(arena, loop, &all);
    HK_EACH (const HkAccess, access, all) {
        HkPosition at = access->source->at;
        const HkVar *var = access->array->var, *root = hk_root_of(access->source);
        bool is_for_lanes = !(check->own->words & HK_OMP_LOOP) && root &&
                            !hk_site_declares(check->study, check->site, root) &&
                            !clause_of(check, check->own, "private lastprivate reduction", root);
        if (at.line >= stmt->at.line && at.line <= stmt->last_line && !is_guarded(check, at) &&
            is_unconditional(access, loop) &&
            (is_for_lanes || (!may_be_threads_own(check, access->source) && (!var || is_shared(check, var)))))
            hk_list_add(arena, &open, access);
    }
    return open;
}

static bool check_arrays(const Check *check, const HkLoop *loop)
{
    HkStudy *study = check->study;
    HkList accesses = open_accesses(check, loop);
    const char *safe = check->own->words & HK_OMP_LOOP
                           ? nullptr
                           : hk_directive_clause(study->arena, check->own, "safelen", nullptr);
    const HkDependence *found = hk_find_dependence(study->solver, &study->sizes, loop, &accesses,
                                                   safe ? strtol(safe, nullptr, 10) - 1 : INT64_MAX);
    bool goes_forwards = found && found->first->order < found->then->order;
    if (!found || (goes_forwards && !(check->own->words & HK_OMP_LOOP)))
        return false;
    const HkArray *array = found->first->array;
    const HkLoopFacts *facts = hk_study_facts(study, loop);
    const char *text = hk_dependence_text(study->arena, found);
    if (hk_facts_reduction(facts, array))
        report(check, "missing reduction", array->name,
               hk_arena_printf(study->arena, "%s; make the update a reduction, or atomic", text));
    else if (hk_list_has(&facts->privates, array))
        report(check, "missing private", array->name,
               hk_arena_printf(study->arena, "%s; give each thread its own %s", text, array->name));
    else
        report(check, "dependence", array->name, text);
    return true;
}

/* Locks, and orders among iterations, are not followed. */
static bool synchronises(const Check *check)
{
    const HkStmt *loop = check->site->stmt;
    for (int line = loop->at.line; line <= loop->last_line; line++) {
        const HkLine *own = &check->study->text->lines[line];
        if (strstr(own->code, "lock") && (strstr(own->code, "_lock") || strstr(own->code, "lock(")))
            return true;
        if (own->kind == HK_LINE_DIRECTIVE &&
            (hk_find_name(own->code, "flush") || hk_find_name(own->code, "depend") ||
             hk_find_name(own->code, "scan") || hk_find_name(own->code, "private") ||
             hk_find_name(own->code, "reduction")))
            return true;
    }
    return false;
}

/* False if no one directive is the loop's, as where an #if chooses among several. */
static bool find_directives(Check *check)
{
    int line = check->site->stmt->at.line, count = 0;
    HK_EACH (const HkDirective, directive, check->study->text->directives) {
        if (directive->is_openacc || !hk_directive_holds(directive, line))
            continue;
        if (directive->words & (HK_OMP_PARALLEL | HK_OMP_TEAMS))
            check->team = directive;
        if (directive->first_line == line && directive->words & (HK_OMP_LOOP | HK_OMP_SIMD))
            check->own = directive, count++;
    }
    const HkSite *outer = check->site->outer;
    return count == 1 && !(outer && outer->stmt->at.line == line) && !(check->own->words & HK_OMP_ONE_THREAD);
}

void hk_find_races(HkStudy *study, HkSite *site, HkList *races)
{
    Check check = {study, site, .races = races};
    if (!find_directives(&check) || synchronises(&check))
        return;
    const char *collapse = hk_directive_clause(study->arena, check.own, "collapse", nullptr);
    long collapsed = collapse ? strtol(collapse, nullptr, 10) : 1;
    check.collapsed = collapsed > 0 ? (int)MIN(collapsed, HK_DEEPEST_NEST) : HK_DEEPEST_NEST;
    hk_site_find_uses(study, site);
    check_scalars(&check);
    const HkLoop *loop = site->loop;
    while (!check_arrays(&check, loop) && --collapsed > 0 && loop->children.count == 1)
        loop = loop->children.items[0];
}
