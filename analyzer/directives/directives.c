/* Walks each function's loops from the outside in. The first of a nest that can have a directive gets it. */
#include "analyzer/directives/study.h"

#include <string.h>

typedef struct {
    HkStudy *study;
    HkDirectives *found;
    const char *refusal; /* of every loop in the function; or nullptr */
    HkList chosen;       /* HkSite */
} Walk;

const HkLoopFacts *hk_study_facts(HkStudy *study, const HkLoop *loop)
{
    const HkLoopFacts *facts = g_hash_table_lookup(study->facts, loop);
    if (!facts)
        g_hash_table_insert(study->facts, (void *)loop,
                            (void *)(facts = hk_loop_facts(study->solver, &study->sizes, loop)));
    return facts;
}

static void index_loops(HkStudy *study, const HkLoop *loop)
{
    if (loop->stmt && loop->function == study->function)
        g_hash_table_insert(study->loops, (void *)loop->stmt, (void *)loop);
    HK_EACH (const HkLoop, child, loop->children)
        index_loops(study, child);
}

HkSite *hk_site_new(const HkStudy *study, const HkList *siblings, int index, const HkSite *outer)
{
    const HkStmt *stmt = siblings->items[index];
    HkSite *site = HK_MAKE(study->arena, HkSite, stmt, outer, siblings, index, index,
                           g_hash_table_lookup(study->loops, stmt), hk_counter_of(stmt),
                           .proposal = HK_MAKE(study->arena, HkProposal, study->function, stmt));
    for (; site->first_index > 0; site->first_index--) {
        const HkStmt *before = siblings->items[site->first_index - 1];
        if (before->at.file != stmt->at.file || before->at.line < stmt->at.line)
            break;
    }
    return site;
}

static const char *judge(const Walk *walk, HkSite *site)
{
    HkStudy *study = walk->study;
    const char *reason = walk->refusal ? walk->refusal : hk_check_place(study, site);
    if (reason)
        return reason;
    hk_site_find_uses(study, site);
    reason = hk_check_form(study, site);
    reason = reason ? reason : site->body.obstacle;
    return reason ? reason : hk_scope_loop(study, site);
}

static void propose(Walk *walk, HkSite *site)
{
    HkArena *arena = walk->study->arena;
    HkProposal *proposal = site->proposal;
    const HkProposal *outer = site->outer ? site->outer->proposal : nullptr;
    int within_line = !outer ? 0 : outer->directive ? outer->stmt->at.line : outer->within_line;
    const char *reason = within_line ? hk_arena_printf(arena, "it is inside the loop at line %d", within_line)
                                     : judge(walk, site);
    if (reason) {
        *proposal = (HkProposal){proposal->function, site->stmt, reason, within_line};
    } else {
        proposal->directive = ""; /* until its region is known */
        hk_list_add(arena, &walk->chosen, site);
    }
    bool is_same_statement = outer && !site->stmt->last_line && outer->stmt->at.line == site->stmt->at.line;
    if (!is_same_statement)
        hk_list_add(arena, &walk->found->proposals, proposal);
}

static void walk_stmts(Walk *walk, const HkList *stmts, const HkSite *outer)
{
    HkStudy *study = walk->study;
    int line = study->request->line;
    HK_EACH (const HkStmt, stmt, *stmts) {
        bool is_loop = stmt->kind == HK_STMT_LOOP;
        if (is_loop && line && !outer && (line < stmt->at.line || line > MAX(stmt->last_line, stmt->at.line)))
            continue;
        HkSite *site = is_loop ? hk_site_new(study, stmts, stmt_index, outer) : nullptr;
        if (site && site->loop && !study->sizes.flow->problem && stmt->at.file == study->text->file)
            hk_find_races(study, hk_site_new(study, stmts, stmt_index, outer), &walk->found->races);
        if (site && study->request->model)
            propose(walk, site);
        walk_stmts(walk, &stmt->body, site ? site : outer);
        walk_stmts(walk, &stmt->otherwise, outer);
    }
}

static bool is_pure(const HkStudy *study)
{
    const char *heading = hk_text_statement(study->text, study->function->at.line);
    return study->function->is_fortran &&
           g_regex_match_simple(
               "^(?!subroutine|function|program).*(?<!im)(pure|elemental).*(subroutine|function)", heading,
               G_REGEX_RAW, 0);
}

static bool has_entry(const HkStudy *study)
{
    const HkText *text = study->text;
    for (int line = study->function->at.line;
         text->is_fortran && line <= MIN(study->function->last_line, text->line_count); line++) {
        const char *start = text->lines[line].code + strspn(text->lines[line].code, " \t");
        if (g_str_has_prefix(start, "entry") && !strchr(start, '=') && !text->lines[line].continues)
            return true;
    }
    return false;
}

/* Such a directive stands before a function in C, and within it in Fortran. */
static bool is_for_lanes(const HkStudy *study)
{
    const HkFunction *function = study->function;
    HK_EACH (const HkDirective, directive, study->text->directives) {
        bool is_own = function->is_fortran
                          ? directive->line > function->at.line && directive->line < function->last_line
                          : directive->line < function->at.line && directive->line + 2 >= function->at.line;
        if (is_own && (strstr(directive->text, "declare simd") || strstr(directive->text, "acc routine")))
            return true;
    }
    return false;
}

static const char *refusal_of(const HkStudy *study)
{
    const HkFunction *function = study->function;
    if (study->sizes.flow->problem || function->is_tangled)
        return "its function has gotos that form no loops, or is nested too deep";
    if (strcmp(function->name, "fragment") == 0)
        return "it is in a fragment, and the code around it is unknown";
    if (strchr(function->name, '<') || strstr(function->name, "lambda at"))
        return "it is in a template or a lambda, whose other uses may differ";
    if (function->is_gpu_kernel ||
        hk_is_one_of(strrchr(function->at.file->path, '.') ? strrchr(function->at.file->path, '.') : "c",
                     ".cu .cl"))
        return "it is in a GPU's source";
    if (has_entry(study))
        return "its procedure has an ENTRY statement, which is not followed";
    if (is_for_lanes(study))
        return "its function is declared for vectors or for a device";
    if (is_pure(study))
        return "it is in a pure procedure, where directives are not allowed";
    for (const char *c = study->text->file->text; (c = strchr(c, '\r')); c++)
        if (c[1] != '\n')
            return "its file ends lines with a carriage return alone, which a patch cannot follow";
    return nullptr;
}

static void study_function(HkStudy study, HkDirectives *found)
{
    bool assumes = study.request->assumes_no_alias;
    const HkOptions options = {.assumes_no_alias = assumes, .assumes_rows_apart = assumes};
    g_autoptr(HkFlow) flow = study.request->model ? hk_flow_new_wary(study.function, study.watched)
                                                  : hk_flow_new(study.function, false);
    g_autoptr(GHashTable) loops = study.loops = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) facts = study.facts = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) live = study.live =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_hash_table_unref);
    study.sizes = (HkSizes){flow, &options, .unit_arena = study.arena};
    index_loops(&study, flow->body);
    Walk walk = {&study, found, study.request->model ? refusal_of(&study) : nullptr};
    walk_stmts(&walk, &study.function->body, nullptr);
    hk_write_regions(&study, &walk.chosen);
}

static bool has_loop_directive(const HkText *text, const HkFunction *function)
{
    HK_EACH (const HkDirective, directive, text->directives)
        if (directive->words & (HK_OMP_LOOP | HK_OMP_SIMD) && directive->line > function->at.line &&
            directive->line < function->last_line)
            return true;
    return false;
}

HkDirectives hk_find_directives(const HkUnit *unit, const HkDirectiveRequest *request)
{
    HkDirectives found = {};
    const HkFunction *first = request->functions.count ? request->functions.items[0] : nullptr;
    if (!first || (!request->model && !hk_may_hold_directives(first->at.file)))
        return found;
    HkText *text = hk_text_new(unit->arena, first);
    hk_text_find_directives(text, unit);
    g_autoptr(HkSolver) solver = hk_solver_new();
    g_autoptr(GHashTable) watched = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) between = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) escapes =
        request->model ? hk_find_escapes(unit, watched) : g_hash_table_new(nullptr, nullptr);
    HK_EACH (const HkFunction, function, request->functions) {
        bool is_unread = function->damage || function->why_unread;
        for (int i = 0; is_unread && request->model && i < function->loops.count; i++)
            hk_list_add(unit->arena, &found.proposals,
                        HK_MAKE(unit->arena, HkProposal, function, function->loops.items[i],
                                function->damage ? "its function holds an error" : function->why_unread));
        if (!is_unread && function->loops.count > 0 && (request->model || has_loop_directive(text, function)))
            study_function(
                (HkStudy){unit->arena, unit, request, text, solver, escapes, watched, between, function},
                &found);
    }
    return found;
}
