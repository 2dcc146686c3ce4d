#include "analyzer/sizes.h"

#include <math.h>
#include <string.h>

typedef struct {
    const HkSizes *sizes;
    bool is_strict;
    HkList *unset, *assumptions;
} Binding;

/* `*n` and `n` both name `n[0]`, as in a kernel that Fortran calls. */
bool hk_sizes_is_called(const HkSizes *sizes, const char *name, const char *given)
{
    bool ignores_case = sizes->flow->function->is_fortran;
    given += given[0] == '*' ? 1 : g_str_has_prefix(given, "this->") ? strlen("this->") : 0;
    while (*given && (ignores_case ? g_ascii_tolower(*given) : *given) == *name)
        given++, name++;
    return !*given && (!*name || strcmp(name, "[0]") == 0);
}

static HkSetting *find_setting(const HkSizes *sizes, const HkList *settings, const HkValue *size)
{
    HkSetting *found = nullptr;
    HK_EACH (HkSetting, setting, *settings)
        HK_EACH (const char, name, size->notes)
            if (hk_sizes_is_called(sizes, name, setting->name))
                found = setting;
    return found;
}

static const HkValue *constant(const Binding *binding, const HkValue *size, double value)
{
    HkValues *values = &binding->sizes->flow->values;
    return size->type->kind == HK_TYPE_REAL ? hk_value_real(values, size->type, value)
                                            : hk_value_int(values, (int64_t)value);
}

static const HkValue *by_default(const Binding *binding, const HkValue *size)
{
    const HkVar *var =
        size->kind == HK_VALUE_INPUT && size->type->kind == HK_TYPE_INT ? size->array->var : nullptr;
    const HkSetting *passed = var && var->storage == HK_STORAGE_PARAMETER
                                  ? find_setting(binding->sizes, &binding->sizes->passed, size)
                                  : nullptr;
    bool is_initialised =
        var && var->initial && var->initial->kind == HK_EXPR_INT && var->initial->integer > 1;
    if (binding->is_strict || (!passed && !is_initialised))
        return nullptr;
    double value = passed ? passed->value : (double)var->initial->integer;
    HkArena *arena = binding->sizes->flow->arena;
    if (binding->assumptions)
        hk_list_add_text(arena, binding->assumptions,
                         hk_arena_printf(arena, "%s = %.0f, as %s", var->name, value,
                                         passed ? "its callers in this file pass it" : "it is initialised"));
    return constant(binding, size, value);
}

static const HkValue *bind_part(const HkValue *part, void *data)
{
    const Binding *binding = data;
    const HkSizes *sizes = binding->sizes;
    bool assumes = sizes->assumed && !binding->is_strict;
    if (!(part->from & (HK_FROM_SIZE | (assumes ? HK_FROM_DATA : 0))))
        return part;
    HkSetting *setting = hk_value_name(part)
                             ? find_setting(binding->sizes, &binding->sizes->options->settings, part)
                             : nullptr;
    if (setting) {
        setting->is_used = true;
        return constant(binding, part, setting->value);
    }
    if (hk_value_is_formula(part))
        return nullptr;
    const HkAssumed *assumed = assumes ? g_hash_table_lookup(sizes->assumed, part) : nullptr;
    if (assumed && !(assumed->is_unfitted && sizes->leaves_unfitted))
        return constant(binding, part, assumed->value);
    if (part->scope)
        return part;
    const HkValue *known = by_default(binding, part);
    if (!known && binding->unset && part->type->kind != HK_TYPE_POINTER)
        hk_list_add_once(binding->sizes->flow->arena, binding->unset, part);
    return known;
}

const HkValue *hk_sizes_bind(const HkSizes *sizes, const HkValue *value, bool is_strict)
{
    HkValues *values = &sizes->flow->values;
    return hk_value_rewrite_as(
        values, sizes->rewriting && !is_strict ? sizes->rewriting : hk_values_new_rewriting(values), value,
        bind_part, &(Binding){.sizes = sizes, .is_strict = is_strict});
}

void hk_sizes_explain(const HkSizes *sizes, const HkValue *value, HkList *unset, HkList *assumptions)
{
    hk_value_rewrite(&sizes->flow->values, value, bind_part, &(Binding){sizes, false, unset, assumptions});
}

HkList hk_sizes_children(const HkSizes *sizes, const HkLoop *loop)
{
    return sizes->only_nest && !loop->stmt ? (HkList){(void **)&sizes->only_nest, 1, 1} : loop->children;
}

HkCounted hk_sizes_counted(const HkSizes *sizes, const HkLoop *loop)
{
    HK_EACH (const HkCounted, counted, sizes->options->counted)
        if (counted->loop == loop->stmt)
            return *counted;
    return (HkCounted){nullptr, NAN, NAN};
}

static bool is_integer_formula(const HkValue *value)
{
    for (int i = 0; i < value->arg_count; i++)
        if (!is_integer_formula(value->args[i]))
            return false;
    return hk_value_is_integral(value);
}

bool hk_value_is_countable(const HkValue *bound)
{
    return (bound->from & ~(unsigned)HK_FROM_COUNTER) == 0 && is_integer_formula(bound);
}

static int64_t operation_at(const HkValue *value, HkPoint *point)
{
    int64_t a = hk_value_at(value->args[0], point), result = 0;
    if (value->op == HK_OP_SELECT)
        return hk_value_at(value->args[a ? 1 : 2], point);
    int64_t b = value->arg_count > 1 ? hk_value_at(value->args[1], point) : 0;
    bool divides = value->op == HK_OP_DIV || value->op == HK_OP_REM || value->op == HK_OP_ABS;
    unsigned way = value->op == HK_OP_EQ ? (unsigned)((a < b) + (a <= b)) : divides ? a < 0 : a <= b;
    if (value->op != HK_OP_FLOOR_DIV)
        point->trace = (point->trace + way + 1) * UINT64_C(0x9e3779b97f4a7c15);
    hk_op_fold_integer(value->op, a, b, &result);
    return result;
}

int64_t hk_value_at(const HkValue *value, HkPoint *point)
{
    if (value->kind == HK_VALUE_INT)
        return value->integer;
    if (value->kind == HK_VALUE_COUNTER)
        return point->counters[value->loop->depth];
    if (!hk_value_is_formula(value) || value->arg_count == 0 || !hk_value_is_integral(value->args[0]))
        return point->lookup ? point->lookup(value, point->data) : 0;
    if (value->kind == HK_VALUE_OP)
        return operation_at(value, point);
    int64_t result = value->kind == HK_VALUE_SUM ? value->integer : 1;
    for (int i = 0; i < value->arg_count; i++) {
        int64_t arg = hk_value_at(value->args[i], point);
        result = value->kind == HK_VALUE_SUM
                     ? hk_wrapping_add(result, hk_wrapping_mul(value->coefficients[i], arg))
                     : hk_wrapping_mul(result, arg);
    }
    return result;
}
