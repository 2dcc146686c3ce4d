/* Formulas over the fields at and near one point. */
#include "psy/schedule.h"

#include <string.h>

const char *hk_path_word(HkArena *arena, const char *path)
{
    g_autoptr(GString) name = g_string_new(path);
    g_string_replace(name, "->", "_", 0);
    g_string_replace(name, "]", "", 0);
    return hk_arena_printf(arena, "%s", g_strcanon(name->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_'));
}

HkGridField *hk_schedule_field(HkSchedule *schedule, const char *path, const HkType *type)
{
    HK_EACH (HkGridField, field, schedule->fields)
        if (path && g_strcmp0(field->path, path) == 0)
            return field;
    const char *name = path ? hk_path_word(schedule->arena, path)
                            : hk_arena_printf(schedule->arena, "steady_%d", schedule->once.count + 1);
    HkGridField *field =
        HK_MAKE(schedule->arena, HkGridField, path ? hk_arena_printf(schedule->arena, "%s", path) : nullptr,
                name, type, schedule->fields.count);
    hk_list_add(schedule->arena, &schedule->fields, field);
    return field;
}

const HkTerm *hk_term(HkSchedule *schedule, HkTerm pattern)
{
    int ids[3] = {};
    for (int i = 0; i < 3 && pattern.args[i]; i++)
        ids[i] = pattern.args[i]->id, pattern.varies |= pattern.args[i]->varies;
    g_autofree char *key =
        g_strdup_printf("%d %d %d %d %d %d %d %d %d %d %s", pattern.kind, pattern.type->kind,
                        (int)pattern.type->size_bytes * (pattern.type->is_unsigned ? -1 : 1),
                        pattern.field ? pattern.field->number : -1, pattern.offset[0], pattern.offset[1],
                        pattern.op, ids[0], ids[1], ids[2], pattern.text ? pattern.text : "");
    HkTerm *term = g_hash_table_lookup(schedule->terms, key);
    if (!term) {
        pattern.id = (int)g_hash_table_size(schedule->terms) + 1;
        g_hash_table_insert(schedule->terms, g_steal_pointer(&key),
                            term = hk_arena_copy(schedule->arena, &pattern, sizeof pattern));
    }
    return term;
}

const HkTerm *hk_term_int(HkSchedule *schedule, int64_t value)
{
    return hk_term(schedule, (HkTerm){HK_TERM_CONSTANT, hk_type_int(value == (int32_t)value ? 4 : 8, false),
                                      hk_arena_printf(schedule->arena, "%" G_GINT64_FORMAT, value)});
}

/* Whether it varies in time is known only once every kernel has been read, so that is left to its field. */
const HkTerm *hk_term_read(HkSchedule *schedule, const HkGridField *field, int di, int dj)
{
    return hk_term(schedule,
                   (HkTerm){HK_TERM_READ, field->type, .field = field, {di, dj}, .varies = HK_IN_SPACE});
}

static bool is_op(const HkTerm *term, HkOp op)
{
    return term->kind == HK_TERM_OP && term->op == op;
}

static const HkTerm *choose(HkSchedule *schedule, const HkTerm *condition, const HkTerm *a, const HkTerm *b)
{
    g_assert(condition && a && b);
    if (is_op(condition, HK_OP_NOT))
        return choose(schedule, condition->args[0], b, a);
    a = is_op(a, HK_OP_SELECT) && a->args[0] == condition ? a->args[1] : a;
    b = is_op(b, HK_OP_SELECT) && b->args[0] == condition ? b->args[2] : b;
    if (a == b || condition->kind == HK_TERM_CONSTANT)
        return condition == hk_term_int(schedule, 0) ? b : a;
    return hk_term(schedule, (HkTerm){HK_TERM_OP,
                                      a->type->size_bytes >= b->type->size_bytes ? a->type : b->type,
                                      .op = HK_OP_SELECT,
                                      {condition, a, b}});
}

/* An order for the operands of a sum or a product that is the same at every offset, so that a formula is
 * known again there. */
static bool goes_first(const HkTerm *a, const HkTerm *b)
{
    if (!a->field || !b->field)
        return !(a->varies & HK_IN_SPACE) && b->varies & HK_IN_SPACE;
    return a->field != b->field           ? a->field->number < b->field->number
           : a->offset[1] != b->offset[1] ? a->offset[1] < b->offset[1]
                                          : a->offset[0] < b->offset[0];
}

const HkTerm *hk_term_op(HkSchedule *schedule, HkOp op, const HkTerm *a, const HkTerm *b, const HkTerm *c)
{
    bool joins = op == HK_OP_AND || op == HK_OP_OR, is_condition = op >= HK_OP_LT && op <= HK_OP_OR;
    if (op == HK_OP_SELECT)
        return choose(schedule, a, b, c);
    if ((op == HK_OP_ADD || op == HK_OP_MUL) && hk_type_is_floating(a->type) && a->type == b->type &&
        goes_first(b, a))
        return hk_term_op(schedule, op, b, a, nullptr);
    if (op == HK_OP_NOT && is_op(a, HK_OP_NOT))
        return a->args[0];
    if (joins && b->kind == HK_TERM_CONSTANT && a->kind != HK_TERM_CONSTANT)
        return hk_term_op(schedule, op, b, a, nullptr);
    if (joins && (a == b || a->kind == HK_TERM_CONSTANT))
        return (a == hk_term_int(schedule, 0)) == (op == HK_OP_AND) ? a : b;
    const HkType *type =
        is_condition ? &hk_type_bool
        : a->type->kind == HK_TYPE_INT
            ? hk_type_int(MAX(MAX(a->type->size_bytes, b ? b->type->size_bytes : 0), 4), false)
            : a->type;
    return hk_term(schedule, (HkTerm){HK_TERM_OP, type, .op = op, {a, b, c}});
}

typedef struct {
    HkSchedule *schedule;
    HkReplaceTerm replace;
    const void *data;
    GHashTable *done;
} Rewriting;

static const HkTerm *rewrite(const Rewriting *rewriting, const HkTerm *term)
{
    HkTerm *result = g_hash_table_lookup(rewriting->done, term);
    if (result)
        return result;
    result = (HkTerm *)rewriting->replace(rewriting->schedule, term, rewriting->data);
    if (!result) {
        HkTerm copy = *term;
        copy.varies = term->kind == HK_TERM_OP ? 0 : term->varies;
        for (int i = 0; i < 3 && term->args[i]; i++)
            copy.args[i] = rewrite(rewriting, term->args[i]);
        result = (HkTerm *)(is_op(term, HK_OP_SELECT)
                                ? choose(rewriting->schedule, copy.args[0], copy.args[1], copy.args[2])
                                : hk_term(rewriting->schedule, copy));
    }
    result->name = result->name ? result->name : term->name;
    g_hash_table_insert(rewriting->done, (void *)term, result);
    return result;
}

const HkTerm *hk_term_rewrite(HkSchedule *schedule, const HkTerm *term, HkReplaceTerm replace,
                              const void *data)
{
    g_autoptr(GHashTable) done = g_hash_table_new(nullptr, nullptr);
    return rewrite(&(Rewriting){schedule, replace, data, done}, term);
}

static void add_terms(HkArena *arena, const HkTerm *term, GHashTable *seen, HkList *terms)
{
    if (!g_hash_table_add(seen, (void *)term))
        return;
    for (int i = 0; i < 3 && term->args[i]; i++)
        add_terms(arena, term->args[i], seen, terms);
    hk_list_add(arena, terms, term);
}

HkList hk_writes_terms(const HkSchedule *schedule, const HkList *writes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    HkList terms = {};
    HK_EACH (const HkWrite, write, *writes)
        add_terms(schedule->arena, write->value, seen, &terms);
    return terms;
}
