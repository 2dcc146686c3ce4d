/* The clauses of one loop, or why it can have none that are safe and worth having. */
#include "analyzer/c/front.h"
#include "analyzer/directives/study.h"
#include "support/names.h"

#include <string.h>

/* Starting a team takes about as long as this many iterations of a short body. */
enum { FEWEST_ITERATIONS = 2000, FEWEST_TRIPS = 8 };
/* Each thread's copy of an array lies on its stack. */
enum { LARGEST_COPY_BYTES = 128 << 10 };

void hk_add_clause(HkArena *arena, HkList *clauses, const char *name, const char *op, const char *item)
{
    HkClause *clause = nullptr;
    HK_EACH (HkClause, other, *clauses)
        clause = strcmp(other->name, name) == 0 && g_strcmp0(other->op, op) == 0 ? other : clause;
    if (!clause)
        hk_list_add(arena, clauses, clause = HK_MAKE(arena, HkClause, name, op));
    hk_list_add_text(arena, &clause->items, item);
}

static const char *add(HkStudy *study, HkSite *site, const char *clause, const char *op, const HkVar *var)
{
    hk_add_clause(study->arena, &site->proposal->clauses, clause, op, var->name);
    hk_list_add_once(study->arena, &site->own, var);
    return nullptr;
}

static const char *about(const HkStudy *study, const char *name, const char *what)
{
    return hk_arena_printf(study->arena, "%s %s", name, what);
}

static bool is_cxx(const HkStudy *study)
{
    return !study->function->is_fortran && hk_c_is_cxx(study->text->file->path);
}

const char *hk_reduction_operator(const HkStudy *study, const HkReduction *reduction)
{
    static const struct {
        HkOp op;
        const char *c, *fortran;
    } operators[] = {{HK_OP_ADD, "+", "+"},        {HK_OP_MUL, "*", "*"},      {HK_OP_MIN, "min", "min"},
                     {HK_OP_MAX, "max", "max"},    {HK_OP_AND, "&&", ".and."}, {HK_OP_OR, "||", ".or."},
                     {HK_OP_BIT_AND, "&", "iand"}, {HK_OP_BIT_OR, "|", "ior"}, {HK_OP_BIT_XOR, "^", "ieor"}};
    const HkType *type = reduction->array->type;
    bool is_fortran = study->function->is_fortran;
    while (type->kind == HK_TYPE_ARRAY)
        type = type->element;
    for (size_t i = 0; hk_type_is_number(type) && i < G_N_ELEMENTS(operators); i++)
        if (operators[i].op == reduction->op &&
            (!is_fortran || type->is_unsigned == (*operators[i].fortran == '.')))
            return is_fortran ? operators[i].fortran : operators[i].c;
    return nullptr;
}

static bool is_old_or_true(const HkValue *value, const HkValue *old)
{
    if (hk_value_is_op(value, HK_OP_SELECT))
        return is_old_or_true(value->args[1], old) && is_old_or_true(value->args[2], old);
    if (value->kind == HK_VALUE_EXIT)
        return is_old_or_true(value->args[0], old);
    const HkCarried *inner = value->kind == HK_VALUE_CARRIED && value != old && value->loop != old->loop &&
                                     value->array == old->array && hk_loop_holds(old->loop, value->loop)
                                 ? hk_loop_carried(value)
                                 : nullptr;
    if (inner)
        return is_old_or_true(inner->first, old) && is_old_or_true(inner->next, value);
    return value == old || hk_value_is_int(value, 1);
}

bool hk_is_flag(const HkStudy *study, const HkCarried *carried)
{
    const HkType *type = carried->variable->type;
    bool is_logical = study->function->is_fortran ? type->is_unsigned : type == &hk_type_bool;
    return is_logical && is_old_or_true(carried->next, carried->symbol);
}

static bool can_be_listed(const HkStudy *study, const HkSite *site, const HkVar *var)
{
    const HkDeclaration *declared = var->declaration;
    const HkType *type = var->type;
    while (type->kind == HK_TYPE_ARRAY)
        type = type->element;
    HK_EACH (const char, namelist, study->text->namelists)
        if (hk_find_name(namelist, var->name))
            return false;
    bool may_need_constructor = type->kind == HK_TYPE_RECORD && is_cxx(study);
    bool has_scope = declared && declared->name && strcmp(declared->name, var->name) != 0;
    return !var->is_alias && !may_need_constructor && !has_scope && !(declared && declared->presence) &&
           hk_loop_spells(study, site->stmt, var);
}

/* A clause gives the copy only to the name, and only within the loop's own text. */
static const char *check_name(const HkStudy *study, const HkSite *site, const HkVar *var)
{
    if (hk_list_has(&site->body.by_callees, var))
        return about(study, var->name, "changes in each iteration, and a callee names it");
    if (hk_escapes_of(study, var) & HK_IS_POINTED_AT || hk_list_has(&site->body.renamed, var))
        return about(study, var->name,
                     "changes in each iteration, and a pointer or another name may reach it");
    if (var->storage >= HK_STORAGE_STATIC && var->line >= site->stmt->at.line &&
        var->line <= site->stmt->last_line)
        return about(study, var->name, "is static, so that all iterations share it");
    if (!can_be_listed(study, site, var))
        return about(study, var->name, "changes in each iteration, and cannot stand in a clause");
    if (var != site->counter && hk_list_has(&site->heading.named, var))
        return about(study, var->name, "changes in each iteration, and the bounds read it");
    return nullptr;
}

static const char *add_reduction(HkStudy *study, HkSite *site, const HkReduction *reduction, const HkVar *var)
{
    const char *op = hk_reduction_operator(study, reduction);
    bool is_library_type = var->type->kind == HK_TYPE_COMPLEX && is_cxx(study);
    site->proposal->changes_rounding |=
        reduction->is_real && (reduction->op == HK_OP_ADD || reduction->op == HK_OP_MUL);
    return op && !is_library_type ? add(study, site, "reduction", op, var)
                                  : about(study, var->name, "is a reduction of a kind that has no clause");
}

/* It is firstprivate too, so that a loop that does not run leaves it as it was. */
static const char *add_last(HkStudy *study, HkSite *site, const HkVar *var)
{
    const HkValue *trips = site->loop->trips;
    bool runs = trips->kind == HK_VALUE_INT;
    if (study->request->model == HK_OPENACC)
        return about(study, var->name, "may be read after the loop, and OpenACC has no lastprivate");
    if (var == site->counter ? !runs : !hk_is_always_set(study, site->stmt, var))
        return about(study, var->name, "may be read after the loop, and the last iteration may not set it");
    if (!runs)
        add(study, site, "firstprivate", nullptr, var);
    return add(study, site, "lastprivate", nullptr, var);
}

/* The `step` of `k = k + step`, if that is all that sets k. */
static const char *named_step(const HkSite *site, const HkVar *var)
{
    const HkExpr *step = nullptr;
    HK_EACH (const HkStmt, stmt, site->stmt->body) {
        const HkExpr *sum = stmt->kind == HK_STMT_ASSIGN ? stmt->value : nullptr;
        if (sum && stmt->target->kind == HK_EXPR_VAR && stmt->target->var == var && sum->kind == HK_EXPR_OP &&
            sum->op == HK_OP_ADD && sum->args[0]->kind == HK_EXPR_VAR && sum->args[0]->var == var)
            step = sum->args[1];
    }
    bool is_fixed = step && step->kind == HK_EXPR_VAR && step->type->kind == HK_TYPE_INT &&
                    step->var->storage != HK_STORAGE_TEMPORARY &&
                    !hk_list_has(&site->body.assigned, step->var) && step->var != site->counter &&
                    !hk_list_has(&site->body.renamed, step->var);
    return is_fixed && hk_count_assignments(&site->stmt->body, var) == 1 && site->body.callees.count == 0
               ? step->var->name
               : nullptr;
}

static const char *add_induction(HkStudy *study, HkSite *site, const HkCarried *carried)
{
    const HkVar *var = carried->variable->var;
    bool is_pointer = var->type->kind == HK_TYPE_POINTER;
    int64_t unit = is_pointer ? var->type->element->size_bytes : 1;
    if (hk_value_is_int(carried->step, 0))
        return add(study, site, "firstprivate", nullptr, var);
    const char *step = carried->step->kind == HK_VALUE_INT && unit > 0 && carried->step->integer % unit == 0
                           ? hk_arena_printf(study->arena, "%" G_GINT64_FORMAT, carried->step->integer / unit)
                           : named_step(site, var);
    if (!step || study->request->model == HK_OPENACC || (study->function->is_fortran && is_pointer))
        return about(study, var->name, "steps with the loop; work it out from the counter");
    HkClause *clause = HK_MAKE(study->arena, HkClause, "linear");
    hk_list_add(study->arena, &clause->items, hk_arena_printf(study->arena, "%s:%s", var->name, step));
    hk_list_add(study->arena, &site->proposal->clauses, clause);
    hk_list_add(study->arena, &site->own, var);
    return nullptr;
}

static const char *scope_scalar(HkStudy *study, HkSite *site, const HkLoopFacts *facts,
                                const HkCarried *carried)
{
    const HkVar *var = carried->variable->var;
    bool is_extent = g_str_has_prefix(var->name, "size(");
    if (hk_site_declares(study, site, var) || is_extent)
        return nullptr;
    const char *reason = check_name(study, site, var);
    const HkReduction *reduction = hk_facts_reduction(facts, carried->variable);
    if (reason || reduction)
        return reason ? reason : add_reduction(study, site, reduction, var);
    if (var == site->counter) {
        hk_list_add(study->arena, &site->own, var);
        bool is_in_heading = var->line == site->stmt->at.line;
        return !is_in_heading && hk_is_read_after(study, site->stmt, var) ? add_last(study, site, var)
                                                                          : nullptr;
    }
    if (carried->next != carried->symbol && hk_is_flag(study, carried) &&
        !hk_is_read_within(study, site->stmt, var))
        return add_reduction(study, site, &(HkReduction){carried->variable, HK_OP_OR}, var);
    if (carried->step || carried->next == carried->symbol)
        return carried->step ? add_induction(study, site, carried)
                             : add(study, site, "firstprivate", nullptr, var);
    return hk_is_read_after(study, site->stmt, var) ? add_last(study, site, var)
                                                    : add(study, site, "private", nullptr, var);
}

static const char *scope_array(HkStudy *study, HkSite *site, const HkArray *array,
                               const HkReduction *reduction)
{
    const HkVar *var = hk_clause_variable(study, array);
    const char *name = *array->name == '?' ? "an array" : array->name;
    const char *what = reduction ? "several iterations add to" : "each iteration overwrites";
    if (!var || var->storage == HK_STORAGE_PARAMETER ||
        (reduction && (!array->var || study->request->model == HK_OPENACC)))
        return hk_arena_printf(study->arena, "%s %s, which no clause can give each thread a copy of", what,
                               name);
    int64_t size_bytes = array->var ? var->type->size_bytes : 0;
    if (size_bytes > LARGEST_COPY_BYTES ||
        (!size_bytes && (reduction || (array->var && !hk_type_is_number(var->type->element)))))
        return hk_arena_printf(study->arena, "%s %s, which may be too large for each thread to have a copy",
                               what, name);
    if (!size_bytes && array->var)
        hk_list_add(study->arena, &site->proposal->rests_on,
                    about(study, var->name, "fitting on a thread's stack"));
    const char *reason = check_name(study, site, var);
    if (reason || reduction)
        return reason ? reason : add_reduction(study, site, reduction, var);
    return hk_is_read_after(study, site->stmt, var)
               ? hk_arena_printf(study->arena, "%s %s, which may be read after the loop", what, name)
               : add(study, site, "private", nullptr, var);
}

static const char *scope_variables(HkStudy *study, HkSite *site, const HkLoopFacts *facts)
{
    const char *reason = nullptr;
    HK_EACH (const HkCarried, carried, site->loop->carried)
        reason = reason ? reason : scope_scalar(study, site, facts, carried);
    HK_EACH (const HkArray, array, facts->privates)
        reason = reason || array->is_scalar ? reason : scope_array(study, site, array, nullptr);
    HK_EACH (const HkReduction, reduction, facts->reductions)
        reason = reason || reduction->array->is_scalar
                     ? reason
                     : scope_array(study, site, reduction->array, reduction);
    return reason;
}

/* Such a pointer is followed to one array, and may reach another. */
static bool wanders(const HkAccess *access)
{
    const HkValue *anchor = hk_poly_anchor(access->address);
    if (!anchor || anchor->kind == HK_VALUE_UNKNOWN)
        return !access->array->is_restrict && !access->array->is_distinct;
    return anchor->kind == HK_VALUE_CARRIED || anchor->kind == HK_VALUE_EXIT || anchor->kind == HK_VALUE_OP;
}

static const char *check_pointers(const HkStudy *study, const HkSite *site)
{
    const HkAccess *wanderer = nullptr;
    bool stores = false;
    HkList accesses = hk_loop_accesses(study->sizes.flow->arena, site->loop);
    HK_EACH (const HkAccess, access, accesses)
        stores |= access->is_store, wanderer = !wanderer && wanders(access) ? access : wanderer;
    if (!stores || !wanderer || study->request->assumes_no_alias)
        return nullptr;
    return hk_arena_printf(study->arena, "rests on %s not overlapping the other arrays",
                           hk_expr_text(study->arena, wanderer->source));
}

/* A callee may see a COMMON block under other names. */
static const char *check_common(const HkStudy *study, const HkUses *uses)
{
    HK_EACH (const HkVar, theirs, uses->by_callees)
        for (int i = 0; theirs->declaration && theirs->declaration->common &&
                        i < uses->assigned.count + uses->stored.count;
             i++) {
            const HkVar *set = i < uses->assigned.count ? uses->assigned.items[i]
                                                        : uses->stored.items[i - uses->assigned.count];
            if (set->declaration && g_strcmp0(set->declaration->common, theirs->declaration->common) == 0 &&
                set->function != theirs->function)
                return hk_arena_printf(study->arena, "it sets %s, and a callee uses the same COMMON block",
                                       set->name);
        }
    return nullptr;
}

static const char *check_callees(const HkStudy *study, const HkSite *site)
{
    HK_EACH (const HkFunction, callee, site->body.callees) {
        if (study->request->model == HK_OPENACC)
            return about(study, callee->name, "is called, and would need a routine directive");
        HK_EACH (const HkStmt, loop, callee->loops)
            if (loop->text && (strstr(loop->text, "omp for") || strstr(loop->text, "omp do")))
                return about(study, callee->name, "is called, and shares its own loops among threads");
    }
    return check_common(study, &site->body);
}

/* Of the whole nest; infinite if a trip count is not a constant. */
static double iterations_of(const HkLoop *loop)
{
    double inner = 1;
    HK_EACH (const HkUnrolled, unrolled, loop->unrolled)
        inner += (double)unrolled->trips;
    HK_EACH (const HkLoop, child, loop->children)
        inner += iterations_of(child);
    return loop->trips && loop->trips->kind == HK_VALUE_INT ? inner * (double)loop->trips->integer
                                                            : G_MAXFLOAT;
}

/* A team would be started for each row of an innermost loop, so the program tests whether the row is long. */
static const char *check_length(HkStudy *study, HkSite *site)
{
    const HkLoop *loop = site->loop;
    bool is_fixed = loop->trips->kind == HK_VALUE_INT;
    if (is_fixed && (loop->trips->integer < FEWEST_TRIPS || iterations_of(loop) < FEWEST_ITERATIONS))
        return hk_arena_printf(study->arena,
                               "its %" G_GINT64_FORMAT " iterations are too few to be worth threads",
                               loop->trips->integer);
    if (is_fixed || !site->outer || loop->children.count > 0 || study->request->model == HK_OPENACC)
        return nullptr;
    if (!site->span)
        return "threads would start anew for each iteration of the loop around it";
    hk_add_clause(study->arena, &site->proposal->clauses, "if", nullptr,
                  hk_arena_printf(study->arena, "%s > %d", site->span, 4 * FEWEST_ITERATIONS));
    return nullptr;
}

const char *hk_scope_loop(HkStudy *study, HkSite *site)
{
    if (!site->loop)
        return "with the constants in the source, it never runs or is too short to be worth threads";
    const HkLoopFacts *facts = hk_study_facts(study, site->loop);
    if (facts->with_clauses.verdict != HK_YES)
        return hk_arena_printf(study->arena, "%s", facts->with_clauses.reason);
    const char *reason = check_callees(study, site);
    reason = reason ? reason : scope_variables(study, site, facts);
    reason = reason ? reason : check_pointers(study, site);
    reason = reason ? reason : check_length(study, site);
    HK_EACH (const char, assumed, facts->assumed)
        hk_list_add(study->arena, &site->proposal->rests_on, hk_arena_printf(study->arena, "%s", assumed));
    return reason || study->request->model != HK_OPENACC ? reason : hk_scope_data(study, site);
}
