/* The table that makes equal values one node. */
#include "analyzer/flow/flow.h"

static guint stored_hash(const void *value)
{
    return ((const HkValue *)value)->hash;
}

static unsigned hash_of(const HkValue *value)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (value->kind * 64U + value->op + (uint64_t)value->integer * odd) ^
                    (uintptr_t)value->array ^ ((uintptr_t)value->loop << 7);
    for (int i = 0; i < value->arg_count; i++) {
        hash = (hash ^ (hash >> 29)) * odd + (uint64_t)value->args[i]->id;
        hash = hash * odd + (uint64_t)(value->coefficients ? value->coefficients[i] : 0);
    }
    return (unsigned)(((hash ^ (hash >> 32)) * odd) >> 32);
}

static gboolean are_equal(const void *first, const void *second)
{
    const HkValue *a = first, *b = second;
    bool same_type =
        a->type == b->type || (a->type->kind == HK_TYPE_POINTER && b->type->kind == HK_TYPE_POINTER);
    if (a->kind != b->kind || a->op != b->op || !same_type || a->arg_count != b->arg_count ||
        a->integer != b->integer || a->array != b->array || a->loop != b->loop)
        return false;
    for (int i = 0; i < a->arg_count; i++)
        if (a->args[i] != b->args[i] || (a->coefficients && a->coefficients[i] != b->coefficients[i]))
            return false;
    return true;
}

void hk_values_init(HkValues *values, HkArena *arena)
{
    *values = (HkValues){.arena = arena, .table = g_hash_table_new(stored_hash, are_equal)};
}

void hk_values_clear(HkValues *values)
{
    g_hash_table_unref(values->table);
}

bool hk_value_is_formula(const HkValue *value)
{
    return value->kind <= HK_VALUE_OP && value->length <= HK_LONGEST_FORMULA;
}

static void widen_scope(HkValue *value, const HkLoop *scope)
{
    if (scope && (!value->scope || scope->depth > value->scope->depth))
        value->scope = scope;
}

HkValue *hk_value_fresh(HkValues *values, HkValue pattern, const HkLoop *scope)
{
    HkValue *value = hk_arena_copy(values->arena, &pattern, sizeof pattern);
    size_t count = (size_t)pattern.arg_count;
    value->args = (const HkValue *const *)hk_arena_copy(values->arena, (const void *)pattern.args,
                                                        count * sizeof(void *));
    if (pattern.coefficients)
        value->coefficients = hk_arena_copy(values->arena, pattern.coefficients, count * sizeof(int64_t));
    value->id = values->count++;
    value->at = values->at;
    value->length = 1;
    value->scope = scope;
    if (scope) /* what is not a counter may differ in every iteration of every loop around it */
        value->loops =
            value->kind == HK_VALUE_COUNTER ? UINT64_C(1) << scope->depth : (UINT64_C(2) << scope->depth) - 1;
    bool looks_inside = value->kind != HK_VALUE_EXIT && value->kind != HK_VALUE_AFTER;
    for (int i = 0; looks_inside && i < value->arg_count; i++) {
        const HkValue *arg = value->args[i];
        widen_scope(value, arg->scope);
        value->loops |= arg->loops;
        value->from |= arg->from;
        value->has_choice |= value->kind <= HK_VALUE_OP && (arg->has_choice || arg->type == &hk_type_bool);
        if (value->kind <= HK_VALUE_OP)
            value->length =
                MIN(value->length + (hk_value_is_formula(arg) ? arg->length : 1), HK_LONGEST_FORMULA + 1);
    }
    if (value->kind == HK_VALUE_COUNTER)
        value->from = HK_FROM_COUNTER;
    else if (!hk_value_is_formula(value))
        value->from = value->scope ? HK_FROM_DATA : HK_FROM_SIZE;
    return value;
}

HkValue *hk_value_intern(HkValues *values, HkValue pattern)
{
    pattern.hash = hash_of(&pattern);
    HkValue *value = g_hash_table_lookup(values->table, &pattern);
    if (!value)
        g_hash_table_add(values->table, value = hk_value_fresh(values, pattern, pattern.loop));
    return value;
}

const HkValue *hk_value_plain(HkValues *values, HkOp op, const HkType *type, const HkValue *a,
                              const HkValue *b, const HkValue *c)
{
    bool swaps = b && hk_op_info(op)->commutes && op != HK_OP_EQ && b->id < a->id;
    const HkValue *args[] = {swaps ? b : a, swaps ? a : b, c};
    return hk_value_intern(values, (HkValue){.kind = HK_VALUE_OP,
                                             .op = op,
                                             .type = type,
                                             .arg_count = !b   ? 1
                                                          : !c ? 2
                                                               : 3,
                                             .args = args});
}

const HkValue *hk_value_int(HkValues *values, int64_t integer)
{
    uint64_t slot = (uint64_t)integer + G_N_ELEMENTS(values->small_integers) / 2;
    const HkValue *other = nullptr, **known = slot < G_N_ELEMENTS(values->small_integers)
                                                  ? &values->small_integers[slot]
                                                  : &other;
    if (!*known)
        *known = hk_value_intern(values,
                                 (HkValue){.kind = HK_VALUE_INT, .type = &hk_type_index, .integer = integer});
    return *known;
}

const HkValue *hk_value_real(HkValues *values, const HkType *type, double real)
{
    return hk_value_intern(values, (HkValue){.kind = HK_VALUE_REAL,
                                             .type = type,
                                             .real = type->size_bytes <= 4 ? (double)(float)real : real});
}

bool hk_value_is_int(const HkValue *value, int64_t integer)
{
    return value->kind == HK_VALUE_INT && value->integer == integer;
}

bool hk_value_is_op(const HkValue *value, HkOp op)
{
    return value->kind == HK_VALUE_OP && value->op == op;
}

bool hk_value_is_integral(const HkValue *value)
{
    return value->type->kind == HK_TYPE_INT || value->type->kind == HK_TYPE_POINTER;
}

bool hk_value_varies_in(const HkValue *value, const HkLoop *loop)
{
    return (value->loops >> loop->depth) != 0;
}

HkWork hk_value_work(const HkValue *value)
{
    if (value->kind == HK_VALUE_SUM || value->kind == HK_VALUE_PRODUCT)
        return HK_WORK_INTEGER;
    if (value->kind != HK_VALUE_OP)
        return value->kind == HK_VALUE_LOAD ? HK_WORK_LOAD : HK_WORK_NONE;
    if (!hk_value_is_integral(value) || !hk_value_is_integral(value->args[0]))
        return hk_op_info(value->op)->work;
    if (value->op == HK_OP_NOT)
        return HK_WORK_NONE;
    bool divides = value->op == HK_OP_DIV || value->op == HK_OP_REM || value->op == HK_OP_FLOOR_DIV;
    return divides && value->args[1]->kind != HK_VALUE_INT ? HK_WORK_INTEGER_DIV : HK_WORK_INTEGER;
}

static const HkValue *rebuild(HkValues *values, int rewriting, const HkValue *value, HkReplace replace,
                              void *data)
{
    const HkValue *result = replace(value, data);
    if (result || !hk_value_is_formula(value) || value->arg_count == 0)
        return result ? result : value;
    const HkValue **args = g_newa(const HkValue *, (size_t)value->arg_count);
    bool changes = false;
    for (int i = 0; i < value->arg_count; i++) {
        args[i] = hk_value_rewrite_as(values, rewriting, value->args[i], replace, data);
        changes |= args[i] != value->args[i];
    }
    if (!changes)
        return value;
    if (value->kind == HK_VALUE_OP)
        return hk_value_op(values, value->op, value->type, args[0], value->arg_count > 1 ? args[1] : nullptr,
                           value->arg_count > 2 ? args[2] : nullptr);
    result = hk_value_int(values, value->kind == HK_VALUE_SUM ? value->integer : 1);
    for (int i = 0; i < value->arg_count; i++)
        result = value->kind == HK_VALUE_SUM ? hk_poly_add(values, result, value->coefficients[i], args[i])
                                             : hk_poly_mul(values, result, args[i]);
    return result;
}

int hk_values_new_rewriting(HkValues *values)
{
    return ++values->rewritings;
}

const HkValue *hk_value_rewrite_as(HkValues *values, int rewriting, const HkValue *value, HkReplace replace,
                                   void *data)
{
    HkValue *own = (HkValue *)value;
    if (own->rewriting != rewriting) {
        own->rewritten = rebuild(values, rewriting, value, replace, data);
        own->rewriting = rewriting;
    }
    return own->rewritten;
}

const HkValue *hk_value_rewrite(HkValues *values, const HkValue *value, HkReplace replace, void *data)
{
    return hk_value_rewrite_as(values, hk_values_new_rewriting(values), value, replace, data);
}

static int by_id(const void *a, const void *b)
{
    return ((const HkValue *)a)->id - ((const HkValue *)b)->id;
}

HkList hk_values_of_kind(HkValues *values, HkValueKind kind)
{
    HkList found = {};
    GHashTableIter each;
    const HkValue *value;
    for (g_hash_table_iter_init(&each, values->table);
         g_hash_table_iter_next(&each, (void **)&value, nullptr);)
        if (value->kind == kind)
            hk_list_add(values->arena, &found, value);
    hk_list_sort(&found, by_id);
    return found;
}
