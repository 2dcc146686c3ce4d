/* Values as text. */
#include "analyzer/flow/flow.h"

enum { LONGEST_TEXT = 60 };

const char *hk_value_name(const HkValue *value)
{
    return value->kind < HK_VALUE_STORE && !value->scope && value->notes.count > 0 ? value->notes.items[0]
                                                                                   : nullptr;
}

static void print(GString *text, const HkValue *value, bool needs_brackets);

static void print_sum(GString *text, const HkValue *sum)
{
    for (int i = sum->arg_count - 1; i >= 0; i--) {
        int64_t coefficient = sum->coefficients[i];
        g_string_append(text, coefficient < 0 ? "-" : i + 1 < sum->arg_count ? "+" : "");
        if (coefficient != 1 && coefficient != -1)
            g_string_append_printf(text, "%" G_GINT64_FORMAT "*", hk_gcd(coefficient, 0));
        print(text, sum->args[i], true);
    }
    if (sum->integer)
        g_string_append_printf(text, "%+" G_GINT64_FORMAT, sum->integer);
}

static void print_operation(GString *text, const HkValue *value, bool needs_brackets)
{
    const HkOpInfo *info = hk_op_info(value->kind == HK_VALUE_OP ? value->op : HK_OP_MUL);
    bool as_call = value->kind == HK_VALUE_OP && (info->precedence == 0 || value->arg_count == 1);
    bool is_bracketed = as_call || (needs_brackets && value->kind != HK_VALUE_PRODUCT);
    bool drops_f = info->name[0] == 'f' && hk_value_is_integral(value);
    g_string_append_printf(text, "%s%s", as_call ? info->name + drops_f : "", is_bracketed ? "(" : "");
    if (value->kind == HK_VALUE_SUM)
        print_sum(text, value);
    for (int i = 0; value->kind != HK_VALUE_SUM && i < value->arg_count; i++) {
        g_string_append(text, i == 0 ? "" : as_call ? ", " : info->name);
        print(text, value->args[i], !as_call);
    }
    g_string_append(text, is_bracketed ? ")" : "");
}

static void print(GString *text, const HkValue *value, bool needs_brackets)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (text->len > LONGEST_TEXT)
        g_string_append(text, g_str_has_suffix(text->str, "...") ? "" : "...");
    else if (hk_value_name(value))
        g_string_append(text, hk_value_name(value));
    else if (value->kind == HK_VALUE_INT)
        g_string_append_printf(text, "%" G_GINT64_FORMAT, value->integer);
    else if (value->kind == HK_VALUE_REAL)
        g_string_append(text, g_ascii_formatd(number, sizeof number, "%g", value->real));
    else if (hk_value_is_formula(value))
        print_operation(text, value, needs_brackets);
    else if (value->kind == HK_VALUE_LOAD)
        hk_expr_print(text, value->source);
    else if (value->kind == HK_VALUE_COUNTER && value->loop->variable)
        g_string_append(text, value->loop->variable);
    else
        g_string_append(text, value->array ? value->array->name : "?");
}

const char *hk_value_text(HkValues *values, const HkValue *value)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    print(text, value, false);
    return hk_arena_copy(values->arena, text->str, text->len + 1);
}
