/* Costly values that a kernel works out again and again, which a table could hold. */
#include "roofline/advice/rules.h"

/* Each table is one more stream. */
constexpr int MOST_TABLES = 8;

typedef struct {
    const HkCase *subject;
    GHashTable *met; /* HkValue */
    HkList arrays;   /* char: those that the values read */
    bool is_costly;
} Parts;

static void add_parts(Parts *parts, const HkValue *value)
{
    const HkLoop *loop = parts->subject->loop;
    if (!g_hash_table_add(parts->met, (void *)value))
        return;
    bool varies = !loop->stmt || hk_value_varies_in(value, loop);
    HkWork work = value->kind == HK_VALUE_OP ? hk_value_work(value) : HK_WORK_NONE;
    parts->is_costly |= varies && (work == HK_WORK_DIV || work == HK_WORK_SQRT || hk_work_is_libm(work));
    if (value->kind == HK_VALUE_LOAD)
        hk_list_add_text(parts->subject->arena, &parts->arrays, value->array->name);

    for (int i = 0; value->kind == HK_VALUE_OP && i < value->arg_count; i++)
        add_parts(parts, value->args[i]);
}

/* The expressions that give a value. None if one of them gives others too, as in a callee or an unrolled
 * loop. */
static HkList sites_of(const HkCase *subject, const HkList *operations, const HkValue *value)
{
    const HkFunction *function = subject->loop->function;
    HkList sites = {};
    HK_EACH (const HkOperation, each, *operations)
        if (each->result == value)
            hk_list_add_once(subject->arena, &sites, each->expr);
    HK_EACH (const HkOperation, each, *operations)
        if (hk_list_has(&sites, each->expr) &&
            (each->result != value || each->expr->at.file != function->at.file ||
             each->expr->at.line < subject->kernel->at.line || each->expr->at.line > function->last_line))
            return (HkList){};
    return sites;
}

/* The largest costly values that `loop` does not change, as lists of their sites. Operands are listed first.
 */
static HkList find_tables(Parts *all, const HkList *operations, const HkLoop *loop, uint64_t *varying)
{
    HkList tables = {};
    for (int i = operations->count - 1; i >= 0 && tables.count < MOST_TABLES; i--) {
        const HkValue *value = ((const HkOperation *)operations->items[i])->result;
        if (value->loops >> loop->depth & 1 || g_hash_table_contains(all->met, value))
            continue;
        g_autoptr(GHashTable) met = g_hash_table_new(nullptr, nullptr);
        Parts own = {all->subject, met};
        add_parts(&own, value);
        HkList sites = own.is_costly ? sites_of(all->subject, operations, value) : (HkList){};
        if (sites.count == 0)
            continue;
        add_parts(all, value);
        *varying |= value->loops;
        hk_list_add(all->subject->arena, &tables, hk_arena_copy(all->subject->arena, &sites, sizeof sites));
    }
    return tables;
}

static void note_unseen(const HkCase *subject, const HkLoop *loop, HkList *names)
{
    HK_EACH (const HkFunction, callee, loop->unseen)
        if (!callee->is_library && !callee->does_io && !callee->never_returns)
            hk_list_add_text(subject->arena, names, hk_case_say(subject, "%s()", callee->name));
    HK_EACH (const HkLoop, child, loop->children)
        note_unseen(subject, child, names);
}

static void note_conditions(const HkCase *subject, const HkLoop *loop, const HkList *arrays, HkAdvice *advice)
{
    HkList callees = {};
    HkLegality legality = hk_advice_legality(subject, advice);
    note_unseen(subject, loop, &callees);
    if (arrays->count > 0)
        hk_note_overlaps(&legality, loop);
    if (callees.count > 0)
        hk_list_add(subject->arena, &advice->rests_on,
                    hk_case_say(subject, "%s not changing %s", hk_case_list(subject, &callees),
                                arrays->count ? hk_case_list(subject, arrays) : "what it is made from"));
}

static const char *name_sites(const HkCase *subject, const HkList *tables, HkAdvice *advice)
{
    HkList names = {};
    for (int i = tables->count - 1; i >= 0; i--)
        HK_EACH (const HkExpr, site, *(const HkList *)tables->items[i]) {
            if (site_index == 0)
                hk_list_add_text(subject->arena, &names, hk_case_spell(subject, site));
            hk_advice_add_place(subject, advice, site->at);
        }
    return hk_case_list(subject, &names);
}

/* `first` is the loop just inside the one that does not change the values. That may be a caller's, and `view`
 * is then the case as the caller's flow has it. */
static bool hoist_around(HkCase *subject, const HkCase *view, const HkList *operations, const HkLoop *first,
                         HkAdvice *advice)
{
    g_autoptr(GHashTable) met = g_hash_table_new(nullptr, nullptr);
    Parts parts = {view, met};
    const HkLoop *outer = first->parent;
    uint64_t varying = 0;
    HkList tables = find_tables(&parts, operations, outer, &varying), counters = {};
    for (const HkLoop *loop = view->loop; loop != outer; loop = loop->parent) {
        if (tables.count == 0 || !loop->trips || loop->may_leave_early)
            return false;
        varying |= loop->trips->loops;
        hk_list_add_text(subject->arena, &counters, loop->variable ? loop->variable : "the elements");
    }
    if (varying >> outer->depth & 1)
        return false;
    while (outer->parent->stmt && outer->parent->function == outer->function &&
           !(varying >> outer->parent->depth & 1))
        outer = outer->parent;
    bool is_own = outer->function == first->function;
    HkEdit edit = hk_case_edit(subject, nullptr);
    hk_edit_hoist(&edit, is_own ? outer->stmt->label : nullptr, first->stmt->label,
                  subject->loop->stmt->label, &tables);
    advice->summary = hk_case_say(subject, "Work out %s once, before the loop at line %d%s.",
                                  name_sites(subject, &tables, advice), outer->stmt->at.line,
                                  is_own ? "" : hk_case_say(subject, " of %s()", outer->function->name));
    advice->detail = hk_case_say(subject, "That loop does not change %s over %s.",
                                 tables.count > 1 ? "them. Keep each in an array" : "it. Keep it in an array",
                                 hk_case_list(subject, &counters));
    note_conditions(subject, outer, &parts.arrays, advice);
    return hk_try_edit(subject, &edit, advice);
}

static void list_copies(HkArena *arena, const HkLoop *loop, const HkStmt *stmt, HkList *copies)
{
    if (loop->stmt == stmt)
        hk_list_add(arena, copies, loop);
    HK_EACH (const HkLoop, child, loop->children)
        list_copies(arena, child, stmt, copies);
}

/* Adds the outermost loop around each call, or the call itself. */
static void list_calls(HkArena *arena, const HkList *stmts, const HkFunction *callee, const HkStmt *around,
                       HkList *found)
{
    HK_EACH (const HkStmt, stmt, *stmts) {
        const HkStmt *outermost = around || stmt->kind == HK_STMT_IF ? around : stmt;
        if (stmt->callee == callee)
            hk_list_add(arena, found, outermost);
        list_calls(arena, &stmt->body, callee, outermost, found);
        list_calls(arena, &stmt->otherwise, callee, outermost, found);
    }
}

/* Looks at the kernel from the one call that is made of its function, if that is in a loop. */
static bool hoist_into_caller(HkCase *subject, const HkList *operations, HkAdvice *advice)
{
    const HkFunction *function = subject->loop->function,
                     *caller = function->callers.count == 1 ? function->callers.items[0] : nullptr;
    if (!subject->loop->stmt || !caller || caller == function || caller->damage)
        return false;
    HkList around = {}, copies = {}, sites = {}, theirs = {};
    list_calls(subject->arena, &caller->body, function, nullptr, &around);
    const HkStmt *loop = around.count == 1 ? around.items[0] : nullptr;
    if (!loop || loop->kind != HK_STMT_LOOP || !loop->label)
        return false;
    hk_stmt_add(subject->arena, &around, HK_STMT_LABEL, loop->at)->label = loop->label;
    g_autoptr(HkFlow) flow = hk_flow_of_body(caller, &around);
    list_copies(subject->arena, flow->body, subject->loop->stmt, &copies);
    if (copies.count != 1 || flow->problem)
        return false;
    HkCase view = *subject;
    const HkLoop *first = view.loop = copies.items[0];
    while (first->parent->function == function)
        first = first->parent;
    HK_EACH (const HkOperation, each, *operations)
        hk_list_add(subject->arena, &sites, each->expr);
    HK_EACH (const HkBlock, block, view.loop->blocks)
        HK_EACH (const HkOperation, each, block->operations)
            if (hk_list_has(&sites, each->expr))
                hk_list_add(subject->arena, &theirs, each);
    return first->parent->stmt && hoist_around(subject, &view, &theirs, first, advice);
}

static bool is_written(const HkLoop *body, HkArena *arena, const HkArray *array)
{
    HkList accesses = hk_loop_accesses(arena, body);
    HK_EACH (const HkAccess, access, accesses)
        if (access->is_store && access->array == array)
            return true;
    return false;
}

/* A constant; or a variable of the program that scales an angle, as one from degrees to radians does. */
static bool is_factor(const HkValue *operation, const HkValue *operand)
{
    return !operand->from || (operation->op == HK_OP_MUL && operand->kind == HK_VALUE_INPUT &&
                              operand->array->var && operand->array->var->storage >= HK_STORAGE_STATIC);
}

/* The load that a sine or its kin is taken of, scaled at most; or nullptr. Adds the names of the factors. */
static const HkValue *angle_of(HkArena *arena, const HkValue *value, HkList *factors)
{
    if (value->kind != HK_VALUE_OP || value->arg_count > 2)
        return value->kind == HK_VALUE_LOAD ? value : nullptr;
    if (value->arg_count == 1)
        return angle_of(arena, value->args[0], factors);
    int own = is_factor(value, value->args[0]);
    const HkValue *factor = value->args[!own],
                  *angle = is_factor(value, factor) ? angle_of(arena, value->args[own], factors) : nullptr;
    if (angle && factor->from)
        hk_list_add_text(arena, factors, factor->array->name);
    return angle;
}

/* The time loop is usually in a caller. An angle that a kernel only reads, beside other fields, is as a rule
 * a coordinate, as the latitude in a Coriolis term is. The table then takes the angle's place. */
static bool hoist_from_calls(HkCase *subject, const HkList *operations, HkAdvice *advice)
{
    HkList substitutes = {}, names = {}, angles = {}, factors = {};
    HK_EACH (const HkOperation, each, *operations) {
        const HkValue *angle = hk_value_work(each->result) == HK_WORK_TRIG
                                   ? angle_of(subject->arena, each->result, &factors)
                                   : nullptr;
        if (!angle || angle->type != each->expr->type ||
            is_written(subject->scope->sizes->flow->body, subject->arena, angle->array))
            continue;
        hk_list_add(subject->arena, &substitutes,
                    HK_MAKE(subject->arena, HkSubstitute, each->expr, angle->source));
        hk_list_add_text(subject->arena, &names, hk_case_spell(subject, each->expr));
        hk_list_add_text(subject->arena, &angles, angle->array->name);
        hk_advice_add_place(subject, advice, each->expr->at);
    }
    if (substitutes.count == 0 || subject->traffic->arrays.count < angles.count + 3)
        return false;
    HkEdit edit = hk_case_edit(subject, nullptr);
    edit.body = hk_rewrite_stmts(&edit, &edit.body, hk_substitute, &substitutes);
    HK_EACH (const char, factor, factors)
        hk_list_add(subject->arena, &angles, factor);
    const char *fixed = hk_case_list(subject, &angles);
    advice->summary = hk_case_say(subject, "If %s never change%s, work out %s once, at the start of the run.",
                                  fixed, angles.count > 1 ? "" : "s", hk_case_list(subject, &names));
    advice->detail = hk_case_say(subject, "Keep the result in an array shaped like %s, and read that here.",
                                 (const char *)angles.items[0]);
    hk_list_add(subject->arena, &advice->rests_on,
                hk_case_say(subject, "%s staying the same from call to call", fixed));
    return hk_try_edit(subject, &edit, advice);
}

/* The model hoists every invariant. GCC leaves a call that may set errno where it is, so the original is the
 * one to be made: each such call gets an argument that the model cannot see through. */
static bool hoist_calls(HkCase *subject, HkAdvice *advice)
{
    HkList substitutes = {}, names = {};
    if (!subject->loop->stmt || subject->is_fortran || !subject->scope->run->sets_errno ||
        (subject->is_compiled && !subject->is_compiled_scalar))
        return false;
    HK_EACH (const HkBlock, block, subject->loop->blocks)
        HK_EACH (const HkOperation, each, block->operations) {
            HkWork work = hk_value_work(each->result);
            if (work < HK_WORK_EXP || work > HK_WORK_POW || each->result->op != each->expr->op ||
                !each->result->from || !each->result->is_live ||
                hk_value_varies_in(each->result, subject->loop))
                continue;
            const HkExpr *argument = each->expr->args[0];
            hk_list_add(subject->arena, &substitutes,
                        HK_MAKE(subject->arena, HkSubstitute, argument,
                                hk_expr_unknown(subject->arena, argument->at, argument->type)));
            hk_list_add_text(subject->arena, &names, hk_case_spell(subject, each->expr));
            hk_advice_add_place(subject, advice, each->expr->at);
        }
    if (names.count == 0)
        return false;
    advice->summary = hk_case_say(subject, "Work out %s once, before the loop at line %d.",
                                  hk_case_list(subject, &names), subject->kernel->at.line);
    advice->detail = "The prediction is for that. The call may set errno, so the compiler repeats it unless "
                     "it has -fno-math-errno.";
    HkEdit hoisted = hk_case_edit(subject, nullptr), edit = hoisted;
    edit.body = hk_rewrite_stmts(&edit, &edit.body, hk_substitute, &substitutes);
    g_auto(HkTrial) before = hk_trial_new(subject, &edit, nullptr),
                    after = hk_trial_new(subject, &hoisted, nullptr);
    return hk_compare_trials(subject, &before, &after, advice);
}

static bool has_costly_work(const HkCounts *counts)
{
    bool has = counts->ops[HK_WORK_DIV] + counts->ops[HK_WORK_SQRT] > 0;
    for (int work = HK_WORK_EXP; work <= HK_WORK_LIBM; work++)
        has |= counts->ops[work] > 0;
    return has;
}

bool hk_advise_hoisting(HkCase *subject, HkAdvice *advice)
{
    HkAdvice own = {};
    hk_advice_keep_better(advice, &own, hoist_calls(subject, &own));
    if (!subject->is_core_bound || !has_costly_work(&subject->kernel->counts))
        return advice->summary != nullptr;
    HkList operations = hk_case_operations(subject);
    for (const HkLoop *first = subject->loop; first->depth > 1; first = first->parent)
        hk_advice_keep_better(advice, &own, hoist_around(subject, subject, &operations, first, &own));
    hk_advice_keep_better(advice, &own, hoist_into_caller(subject, &operations, &own));
    hk_advice_keep_better(advice, &own, hoist_from_calls(subject, &operations, &own));
    return advice->summary != nullptr;
}
