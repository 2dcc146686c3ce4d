/* What the threads of a loop with an OpenMP directive surely share, and touch with no guard. */
#include "analyzer/directives/check.h"
#include "support/names.h"

#include <stdlib.h>
#include <string.h>

void hk_check_report(const HkCheck *check, const char *kind, const char *name, const char *message)
{
    HkArena *arena = check->study->arena;
    hk_list_add(arena, check->races,
                HK_MAKE(arena, HkRace, check->study->function, check->own->line, kind,
                        hk_arena_printf(arena, "%s", name), message));
}

const char *hk_check_clause(const HkCheck *check, const HkDirective *directive, const char *clauses,
                            const HkVar *var)
{
    HkArena *arena = check->study->arena;
    const char *found = hk_directive_clause(arena, directive, clauses, var->name),
               *common = var->declaration ? var->declaration->common : nullptr;
    return found || !common ? found : hk_directive_clause(arena, directive, clauses, common);
}

/* A macro among the clauses may stand for any list. */
static bool has_macro(const HkCheck *check, const HkDirective *directive)
{
    return !check->study->text->is_fortran &&
           g_regex_match_simple("^(?:[^()]|\\([^()]*\\))*\\b[A-Z]|private ?\\( ?[A-Z_]{4,} ?\\)",
                                directive->clauses, G_REGEX_RAW, 0);
}

bool hk_check_counts_loop(const HkCheck *check, const HkVar *var)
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

bool hk_check_shares(const HkCheck *check, const HkVar *var)
{
    const HkDirective *team = check->team;
    if (var->is_per_thread || hk_site_declares(check->study, check->site, var) ||
        hk_check_counts_loop(check, var))
        return false;
    if (var->storage < HK_STORAGE_STATIC && (!team || hk_directive_holds(team, var->line)))
        return false;
    HK_EACH (const HkDirective, directive, check->study->text->directives) {
        if (!hk_directive_holds(directive, check->site->stmt->at.line) ||
            directive->line < (team ? team : check->own)->line)
            continue;
        const char *by_default = hk_directive_clause(check->study->arena, directive, "default", nullptr);
        if (hk_check_clause(check, directive,
                            "private firstprivate lastprivate reduction linear in_reduction", var) ||
            has_macro(check, directive) ||
            (by_default && strstr(by_default, "private") &&
             !hk_check_clause(check, directive, "shared", var)))
            return false;
    }
    return true;
}

bool hk_check_guards(const HkCheck *check, HkPosition at)
{
    HK_EACH (const HkDirective, directive, check->study->text->directives)
        if (at.file != check->study->text->file ||
            (directive->words & HK_OMP_EXCLUSIVE && hk_directive_holds(directive, at.line)))
            return true;
    return false;
}

/* Whether a place may differ from thread to thread other than by the iteration, as `sums[thread]` does. */
static bool may_be_threads_own(const HkCheck *check, const HkExpr *expr)
{
    for (int i = 0; i < expr->arg_count; i++)
        if (may_be_threads_own(check, expr->args[i]))
            return true;
    const HkVar *var = expr->kind == HK_EXPR_VAR ? expr->var : nullptr;
    if (!var || var->storage == HK_STORAGE_TEMPORARY || var == check->site->counter ||
        hk_check_shares(check, var))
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

HkList hk_check_accesses(const HkCheck *check, const HkLoop *loop)
{
    HkArena *arena = check->study->sizes.flow->arena;
    const HkStmt *stmt = check->site->stmt;
    HkList open = {}, all = hk_loop_accesses(arena, loop);
    HK_EACH (const HkAccess, access, all) {
        HkPosition at = access->source->at;
        const HkVar *var = access->array->var, *root = hk_root_of(access->source);
        bool is_for_lanes = !(check->own->words & HK_OMP_LOOP) && root &&
                            !hk_site_declares(check->study, check->site, root) &&
                            !hk_check_clause(check, check->own, "private lastprivate reduction", root);
        if (at.line >= stmt->at.line && at.line <= stmt->last_line && !hk_check_guards(check, at) &&
            is_unconditional(access, loop) &&
            (is_for_lanes ||
             (!may_be_threads_own(check, access->source) && (!var || hk_check_shares(check, var)))))
            hk_list_add(arena, &open, access);
    }
    return open;
}

/* Locks, orders among iterations, inner clauses, and lines that only OpenMP compiles are not followed. */
static bool synchronises(const HkCheck *check)
{
    static const char *const words[] = {"flush", "depend", "scan", "private", "reduction"};
    const HkStmt *loop = check->site->stmt;
    for (int line = loop->at.line; line <= loop->last_line; line++) {
        const HkLine *own = &check->study->text->lines[line];
        if (own->kind == HK_LINE_THREADED || strstr(own->code, "_lock") || hk_find_name(own->code, "lock"))
            return true;
        for (size_t i = 0; own->kind == HK_LINE_DIRECTIVE && i < G_N_ELEMENTS(words); i++)
            if (hk_find_name(own->code, words[i]))
                return true;
    }
    return false;
}

/* False if no one directive is the loop's, as where an #if chooses among several. */
static bool find_directives(HkCheck *check)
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

bool hk_check_open(HkCheck *check)
{
    HkStudy *study = check->study;
    if (!check->site->loop || !find_directives(check) || synchronises(check))
        return false;
    const char *collapse = hk_directive_clause(study->arena, check->own, "collapse", nullptr);
    long depth = collapse ? strtol(collapse, nullptr, 10) : 1;
    check->shared_depth = (int)CLAMP(depth, 1, HK_DEEPEST_NEST);
    check->collapsed = depth > 0 ? check->shared_depth : HK_DEEPEST_NEST;
    hk_site_find_uses(study, check->site);
    return !check->site->body.is_guessed;
}
