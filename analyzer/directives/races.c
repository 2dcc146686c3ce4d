/* Checks a loop that has an OpenMP directive. Only what is certain is reported: an unproven dependence is
 * what a directive is there to deny. */
#include "analyzer/directives/check.h"

#include <stdlib.h>
#include <string.h>

/* The line of an assignment that threads can make at the same time, or 0. */
static int open_assignment(const HkCheck *check, const HkList *stmts, const HkVar *var)
{
    HK_EACH (const HkStmt, stmt, *stmts) {
        if (stmt->target && stmt->target->kind == HK_EXPR_VAR && stmt->target->var == var &&
            !hk_check_guards(check, stmt->at))
            return stmt->at.line;
        int line = open_assignment(check, &stmt->body, var);
        if (line || (line = open_assignment(check, &stmt->otherwise, var)))
            return line;
    }
    return 0;
}

/* A flag that some iterations set and none reads is left alone: one iteration may be all that sets it. */
static bool is_scratch(const HkCheck *check, const HkCarried *carried)
{
    const HkVar *var = carried->variable->var;
    return hk_is_always_set(check->study, check->site->stmt, var) ||
           hk_is_read_within(check->study, check->site->stmt, var);
}

static bool is_wanted_after(const HkCheck *check, const HkLoopFacts *facts, const HkCarried *carried)
{
    return hk_list_has(&facts->last_values, carried->variable) &&
           hk_is_plainly_read_after(check->study, check->site->stmt, carried->variable->var);
}

static void check_shared_scalar(const HkCheck *check, const HkLoopFacts *facts, const HkCarried *carried,
                                const char *op)
{
    HkStudy *study = check->study;
    const HkVar *var = carried->variable->var;
    const char *name = var->name;
    int line = open_assignment(check, &check->site->stmt->body, var);
    HK_EACH (const HkFunction, callee, check->site->body.callees)
        line = line ? line : open_assignment(check, &callee->body, var);
    if (!line)
        return;
    if (op)
        hk_check_report(check, "missing reduction", name,
                        hk_arena_printf(study->arena,
                                        "threads update %s at line %d together; add reduction(%s:%s)", name,
                                        line, op, name));
    else if (carried->step ||
             (hk_list_has(&facts->recurrent, carried->variable) && !hk_is_flag(study, carried)))
        hk_check_report(check, "dependence", name,
                        hk_arena_printf(study->arena,
                                        "each iteration reads the %s that the one before set at line %d",
                                        name, line));
    else if (!hk_is_flag(study, carried) && is_scratch(check, carried))
        hk_check_report(check, "missing private", name,
                        hk_arena_printf(study->arena,
                                        "threads share %s, which line %d sets; add %sprivate(%s)", name, line,
                                        is_wanted_after(check, facts, carried) ? "last" : "", name));
}

static void check_reduction(const HkCheck *check, const HkLoopFacts *facts, const HkCarried *carried,
                            const char *op)
{
    const HkVar *var = carried->variable->var;
    HkArena *arena = check->study->arena;
    const char *clause = hk_check_clause(check, check->own, "reduction", var);
    g_autofree char *given = clause ? g_strstrip(g_strndup(clause, strcspn(clause, ":"))) : nullptr;
    if (!given || !hk_is_one_of(given, "+ - * min max"))
        return;
    if (op && strcmp(op, *given == '-' ? "+" : given) != 0 && hk_is_one_of(op, "+ * min max"))
        hk_check_report(
            check, "wrong reduction", var->name,
            hk_arena_printf(arena,
                            "the loop combines %s with %s, and the clause with %s; write reduction(%s:%s)",
                            var->name, op, given, op, var->name));
    else if (!op && !hk_list_has(&facts->recurrent, carried->variable) &&
             hk_is_always_set(check->study, check->site->stmt, var))
        hk_check_report(
            check, "wrong reduction", var->name,
            hk_arena_printf(arena, "each iteration overwrites %s, so it is no reduction", var->name));
}

static void check_private(const HkCheck *check, const HkLoopFacts *facts, const HkCarried *carried,
                          const char *op)
{
    HkStudy *study = check->study;
    const HkVar *var = carried->variable->var;
    const char *name = var->name;
    if (!hk_check_clause(check, check->own, "private", var) || hk_check_counts_loop(check, var))
        return;
    if (op && hk_carried_is_live(carried))
        hk_check_report(
            check, "wrong private", name,
            hk_arena_printf(study->arena,
                            "each thread starts %s unset and its total is lost; write reduction(%s:%s)", name,
                            op, name));
    else if (carried->step || (hk_list_has(&facts->recurrent, carried->variable) &&
                               hk_carried_feeds_itself(carried, check->site->loop)))
        hk_check_report(
            check, "wrong private", name,
            hk_arena_printf(
                study->arena,
                "each iteration reads the %s of the one before, which a private copy does not hold", name));
    else if (is_wanted_after(check, facts, carried))
        hk_check_report(
            check, "missing lastprivate", name,
            hk_arena_printf(study->arena,
                            "%s is read after the loop, but its private value is lost; write lastprivate(%s)",
                            name, name));
}

static void check_scalars(const HkCheck *check)
{
    const HkLoop *loop = check->site->loop;
    const HkLoopFacts *facts = hk_study_facts(check->study, loop);
    HK_EACH (const HkCarried, carried, loop->carried) {
        const HkReduction *reduction = hk_facts_reduction(facts, carried->variable);
        const char *op = reduction ? hk_reduction_operator(check->study, reduction) : nullptr;
        if (!hk_list_has(&check->site->body.assigned, carried->variable->var) ||
            hk_site_declares(check->study, check->site, carried->variable->var))
            continue;
        if (check->own->words & HK_OMP_LOOP && hk_check_shares(check, carried->variable->var))
            check_shared_scalar(check, facts, carried, op);
        check_reduction(check, facts, carried, op);
        check_private(check, facts, carried, op);
    }
    HK_EACH (const HkVar, var, check->site->body.named)
        if (hk_type_is_number(var->type) && hk_check_clause(check, check->own, "private", var) &&
            hk_is_only_read(check->study, check->site, var) && !hk_check_counts_loop(check, var))
            hk_check_report(
                check, "missing firstprivate", var->name,
                hk_arena_printf(check->study->arena,
                                "the loop reads %s, whose private copy is never set; write firstprivate(%s)",
                                var->name, var->name));
}

static bool check_arrays(const HkCheck *check, const HkLoop *loop)
{
    HkStudy *study = check->study;
    HkList accesses = hk_check_accesses(check, loop);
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
        hk_check_report(check, "missing reduction", array->name,
                        hk_arena_printf(study->arena, "%s; make the update a reduction, or atomic", text));
    else if (hk_list_has(&facts->privates, array))
        hk_check_report(check, "missing private", array->name,
                        hk_arena_printf(study->arena, "%s; give each thread its own %s", text, array->name));
    else
        hk_check_report(check, "dependence", array->name, text);
    return true;
}

void hk_find_races(HkStudy *study, HkSite *site, HkList *races)
{
    HkCheck check = {study, site, .races = races};
    if (!hk_check_open(&check))
        return;
    check_scalars(&check);
    const HkLoop *loop = site->loop;
    for (int depth = 1;
         !check_arrays(&check, loop) && depth < check.shared_depth && loop->children.count == 1; depth++)
        loop = loop->children.items[0];
    hk_check_nowait(&check);
}
