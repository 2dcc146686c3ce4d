/* Puts neighbouring loops in one region, and finds which of them need not be waited for. */
#include "analyzer/directives/study.h"

#include <string.h>

static const HkClause *clause_named(const HkSite *site, const char *names)
{
    HK_EACH (const HkClause, clause, site->proposal->clauses)
        if (hk_is_one_of(clause->name, names))
            return clause;
    return nullptr;
}

static const char *condition_of(const HkSite *site)
{
    const HkClause *clause = clause_named(site, "if");
    return clause ? clause->items.items[0] : nullptr;
}

static bool names(const HkSite *site, const HkVar *var)
{
    return hk_list_has(&site->body.named, var) || hk_list_has(&site->heading.named, var) ||
           hk_list_has(&site->body.by_callees, var);
}

static bool reduces(const HkSite *site, const HkVar *var)
{
    HK_EACH (const HkClause, clause, site->proposal->clauses)
        HK_EACH (const char, item, clause->items)
            if (clause->op && strcmp(item, var->name) == 0)
                return true;
    return false;
}

/* Fortran makes a DO variable private in the whole region, so no other loop there may need the original. */
static bool agree_on_variables(const HkSite *a, const HkSite *b)
{
    HK_EACH (const HkVar, var, a->own)
        if (!reduces(a, var) && names(b, var) && (!hk_list_has(&b->own, var) || reduces(b, var)))
            return false;
    return true;
}

static bool can_share(const HkStudy *study, const HkSite *site)
{
    return !clause_named(site, "firstprivate lastprivate linear") && hk_ends_its_line(study, site->stmt);
}

static bool follows(const HkStudy *study, const HkSite *last, const HkSite *site)
{
    if (last->siblings != site->siblings ||
        !hk_text_is_blank_between(study->text, last->stmt->last_line, site->stmt->at.line))
        return false;
    for (int i = last->index + 1; i < site->first_index; i++)
        if (((const HkStmt *)site->siblings->items[i])->kind != HK_STMT_LABEL)
            return false;
    return can_share(study, last) && can_share(study, site) &&
           g_strcmp0(condition_of(last), condition_of(site)) == 0;
}

/* The device's copy of an array has one extent for the whole region, and the host's is stale within it. */
static bool agree_on_data(const HkSite *a, const HkSite *b)
{
    HK_EACH (const HkClause, ours, a->proposal->clauses)
        HK_EACH (const char, item, ours->items)
            HK_EACH (const HkClause, theirs, b->proposal->clauses)
                HK_EACH (const char, other, theirs->items)
                    if (strncmp(item, other, strcspn(item, "[") + 1) == 0 && strcmp(item, other) != 0)
                        return false;
    return !b->heading.reads_memory && !clause_named(a, "reduction");
}

static bool joins(const HkStudy *study, const HkList *region, const HkSite *site)
{
    HK_EACH (const HkSite, other, *region)
        if (!agree_on_variables(other, site) || !agree_on_variables(site, other) ||
            (study->request->model == HK_OPENACC && !agree_on_data(other, site)))
            return false;
    return follows(study, region->items[region->count - 1], site);
}

typedef struct {
    HkList all, stored; /* HkArray */
    bool stores_sizes;
} Touched;

static Touched touched_by(const HkStudy *study, const HkSite *site)
{
    HkArena *arena = study->sizes.flow->arena;
    Touched touched = {};
    HkList accesses = hk_loop_accesses(arena, site->loop);
    HK_EACH (const HkAccess, access, accesses) {
        const HkVar *var = access->array->var;
        if (var &&
            (hk_site_declares(study, site, var) || (hk_list_has(&site->own, var) && !reduces(site, var))))
            continue;
        hk_list_add_once(arena, &touched.all, access->array);
        if (access->is_store)
            hk_list_add_once(arena, &touched.stored, access->array);
        touched.stores_sizes |= access->is_store && !hk_type_is_floating(access->source->type);
    }
    return touched;
}

static bool disturbs(const HkStudy *study, const HkSite *writer, const HkSite *other)
{
    Touched ours = touched_by(study, writer), theirs = touched_by(study, other);
    HK_EACH (const HkVar, var, writer->own)
        if (reduces(writer, var) && names(other, var))
            return true;
    HK_EACH (const HkVar, var, other->heading.named)
        if (hk_list_has(&writer->body.stored, var))
            return true;
    HK_EACH (const HkArray, stored, ours.stored)
        HK_EACH (const HkArray, array, theirs.all)
            if (stored == array || (!study->request->assumes_no_alias && !hk_arrays_are_apart(stored, array)))
                return true;
    return other->heading.reads_memory && ours.stores_sizes;
}

/* A loop must wait if it meets any of those that may still be running. */
static void find_nowaits(const HkStudy *study, const HkList *region)
{
    int running = 0;
    HK_EACH (const HkSite, site, *region) {
        site->proposal->has_nowait = true;
        for (int i = running; i < site_index && running < site_index; i++)
            if (disturbs(study, region->items[i], site) || disturbs(study, site, region->items[i]))
                running = site_index;
        if (site_index > 0 && running == site_index)
            ((const HkSite *)region->items[site_index - 1])->proposal->has_nowait = false;
    }
}

static void put(const HkStudy *study, HkProposal *proposal, const char *name, const HkList *clauses,
                const char *tail)
{
    const char *words =
        hk_arena_printf(study->arena, "%s%s", hk_directive_words(study->arena, name, clauses), tail);
    proposal->directive =
        hk_arena_printf(study->arena, "%s %s", study->request->model == HK_OPENACC ? "acc" : "omp", words);
    hk_insert_directive(study, proposal, proposal->stmt->at.line, words);
}

static const char *loop_word(const HkStudy *study)
{
    return study->request->model == HK_OPENACC ? "parallel loop" : study->text->is_fortran ? "do" : "for";
}

/* The clauses that belong to the region; an array that any loop sets is copied both ways. */
static HkList region_clauses(const HkStudy *study, const HkList *region)
{
    static const char *const kinds[] = {"if", "copy", "copyin"};
    HkList clauses = {}, listed = {};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        HK_EACH (const HkSite, site, *region)
            for (int k = 0; clause_named(site, kinds[i]) && k < clause_named(site, kinds[i])->items.count;
                 k++) {
                const char *item = clause_named(site, kinds[i])->items.items[k];
                int count = listed.count;
                hk_list_add_text(study->arena, &listed, item);
                if (listed.count > count)
                    hk_add_clause(study->arena, &clauses, kinds[i], nullptr, item);
            }
    return clauses;
}

static void write_member(const HkStudy *study, HkProposal *proposal)
{
    HkList clauses = {};
    bool is_fortran = study->text->is_fortran;
    HK_EACH (const HkClause, clause, proposal->clauses)
        if (!hk_is_one_of(clause->name, "if copy copyin"))
            hk_list_add(study->arena, &clauses, clause);
    put(study, proposal, loop_word(study), &clauses, proposal->has_nowait && !is_fortran ? " nowait" : "");
    if (is_fortran && study->request->model == HK_OPENMP)
        hk_insert_directive(study, proposal, proposal->stmt->last_line + 1,
                            proposal->has_nowait ? "end do nowait" : "end do");
}

static void write_region(const HkStudy *study, const HkList *region)
{
    HkProposal *first = ((const HkSite *)region->items[0])->proposal,
               *last = ((const HkSite *)region->items[region->count - 1])->proposal;
    bool is_openmp = study->request->model == HK_OPENMP;
    if (first == last) {
        put(study, first,
            hk_arena_printf(study->arena, "%s%s", is_openmp ? "parallel " : "", loop_word(study)),
            &first->clauses, "");
        return;
    }
    if (is_openmp)
        find_nowaits(study, region);
    HkList clauses = region_clauses(study, region);
    hk_insert_directive(study, first, first->stmt->at.line,
                        hk_directive_words(study->arena, is_openmp ? "parallel" : "data", &clauses));
    if (!study->text->is_fortran)
        hk_insert_code(study, first, first->stmt->at.line, "{");
    HK_EACH (const HkSite, site, *region) {
        site->proposal->region_line = first->stmt->at.line;
        write_member(study, site->proposal);
    }
    if (study->text->is_fortran)
        hk_insert_directive(study, last, last->stmt->last_line + 1, is_openmp ? "end parallel" : "end data");
    else
        hk_insert_code(study, last, last->stmt->last_line + 1, "}");
}

void hk_write_regions(HkStudy *study, const HkList *sites)
{
    HkList region = {};
    HK_EACH (const HkSite, site, *sites) {
        if (region.count > 0 && !joins(study, &region, site)) {
            write_region(study, &region);
            region.count = 0;
        }
        hk_list_add(study->arena, &region, site);
    }
    if (region.count > 0)
        write_region(study, &region);
}
