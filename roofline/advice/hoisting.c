/* Costly values that a kernel works out again and again, which a table could hold. */
#include "roofline/advice/rules.h"

/* Each table is one more stream. */
constexpr int MOST_TABLES = 8;

typedef struct {
    HkCase *subject;
    GHashTable *met; /* HkValue */
    HkList arrays;   /* char: those that the values read */
    bool is_costly, reads_scalars;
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
    else
        parts->reads_scalars |= value->kind != HK_VALUE_OP && value->from;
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

/* `first` is the loop just inside the one that does not change the values. */
static bool hoist_around(HkCase *subject, const HkList *operations, const HkLoop *first, HkAdvice *advice)
{
    g_autoptr(GHashTable) met = g_hash_table_new(nullptr, nullptr);
    Parts parts = {subject, met};
    const HkLoop *outer = first->parent;
    uint64_t varying = 0;
    HkList tables = find_tables(&parts, operations, outer, &varying), counters = {};
    for (const HkLoop *loop = subject->loop; loop != outer; loop = loop->parent) {
        if (tables.count == 0 || !loop->trips || loop->may_leave_early || !loop->variable)
            return false;
        varying |= loop->trips->loops;
        hk_list_add(subject->arena, &counters, loop->variable);
    }
    if (varying >> outer->depth & 1)
        return false;
    while (outer->parent->stmt && !(varying >> outer->parent->depth & 1))
        outer = outer->parent;
    HkEdit edit = hk_case_edit(subject, nullptr);
    hk_edit_hoist(&edit, outer->stmt->label, first->stmt->label, subject->loop->stmt->label, &tables);
    advice->summary = hk_case_say(subject, "Work out %s once, before the loop at line %d.",
                                  name_sites(subject, &tables, advice), outer->stmt->at.line);
    advice->detail = hk_case_say(subject, "That loop does not change %s over %s.",
                                 tables.count > 1 ? "them. Keep each in an array" : "it. Keep it in an array",
                                 hk_case_list(subject, &counters));
    note_conditions(subject, outer, &parts.arrays, advice);
    return hk_try_edit(subject, &edit, advice);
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

bool hk_advise_hoisting(HkCase *subject, HkAdvice *advice)
{
    HkList operations = hk_case_operations(subject);
    for (const HkLoop *first = subject->loop; first->stmt; first = first->parent) {
        HkAdvice own = {};
        if (first->parent->stmt && hoist_around(subject, &operations, first, &own) &&
            own.speed_up > HK_LEAST_SPEED_UP * advice->speed_up)
            *advice = own;
    }
    return advice->summary || hoist_from_calls(subject, &operations, advice);
}
