/* Finding one's way in a statement that has no blanks and whose strings hold only a number. */
#include "analyzer/fortran/text.h"

#include <string.h>

bool hk_f_is_name_char(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

const char *hk_f_skip_name(const char *text)
{
    while (hk_f_is_name_char(*text))
        text++;
    return text;
}

const char *hk_f_after(const char *text, const char *keyword)
{
    while (*keyword && *text == *keyword)
        text++, keyword++;
    return *keyword ? nullptr : text;
}

static int nesting(char c)
{
    return (c == '(' || c == '[') - (c == ')' || c == ']');
}

const char *hk_f_skip_brackets(const char *text)
{
    for (int depth = 0; *text;)
        if ((depth += nesting(*text++)) <= 0)
            break;
    return text;
}

const char *hk_f_find_outside(const char *text, const char *what)
{
    for (; *text; text = hk_f_skip_brackets(text))
        if (hk_f_after(text, what))
            return text;
    return nullptr;
}

const char *hk_f_skip_type(const char *text)
{
    static const char *const types[] = {"integer",         "real",          "logical",   "character",
                                        "doubleprecision", "doublecomplex", "complex",   "byte",
                                        "type(",           "class(",        "procedure("};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        const char *rest = hk_f_after(text, types[i]);
        if (!rest)
            continue;
        rest += (*rest == '*') - (rest[-1] == '(');
        return *rest == '(' ? hk_f_skip_brackets(rest) : rest + strspn(rest, "0123456789");
    }
    return nullptr;
}

/* `do10i=1.5` is an assignment, and `do10i=1,5` is not. */
bool hk_f_is_assignment(const char *text)
{
    const char *rest = hk_f_skip_name(text);
    while (*rest == '(' || *rest == '[' || *rest == '%')
        rest = *rest == '%' ? hk_f_skip_name(rest + 1) : hk_f_skip_brackets(rest);
    return *rest == '=' && !hk_f_find_outside(rest, ",");
}

HkList hk_f_names_in(HkArena *arena, const char *text, const char *end)
{
    HkList names = {};
    for (const char *c = text, *next; c < end; c = next) {
        next = MAX(hk_f_skip_name(c), c + 1);
        if (g_ascii_isalpha(*c) && *next != '=' && (c == text || (c[-1] != '%' && c[-1] != '.')))
            hk_list_add(arena, &names, hk_arena_printf(arena, "%.*s", (int)(next - c), c));
    }
    return names;
}
