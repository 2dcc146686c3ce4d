/* The values of --fill. */
#include "cli/bench.h"
#include "support/error.h"

#include <math.h>
#include <string.h>

static bool read_fill(const char *text, HkWish *wish)
{
    char *end;
    double low = g_ascii_strtod(text, &end), high = low;
    HkFillKind kind = *end == ':' ? HK_FILL_RANDOM : *end == '%' ? HK_FILL_PATCHES : HK_FILL_CONSTANT;
    if (end == text)
        return wish->is_shuffled = strcmp(text, "random") == 0;
    if (kind == HK_FILL_RANDOM)
        high = g_ascii_strtod(text = end + 1, &end);
    wish->fill = kind == HK_FILL_PATCHES ? (HkFill){kind, 0, low / 100} : (HkFill){kind, low, high};
    return end != text && !end[kind == HK_FILL_PATCHES] && isfinite(high - low) && low <= high &&
           (kind != HK_FILL_PATCHES || (low >= 0 && low <= 100));
}

bool hk_wish_read(HkArena *arena, const char *text, HkList *wishes, GError **error)
{
    const char *equals = strrchr(text, '=');
    HkWish *wish =
        HK_MAKE(arena, HkWish, hk_arena_printf(arena, "%.*s", equals ? (int)(equals - text) : 0, text));
    hk_list_add(arena, wishes, wish);
    return (*wish->name && equals && read_fill(equals + 1, wish)) ||
           hk_fail(error, "habakkuk",
                   "cannot read --fill %s; write NAME=NUMBER, NAME=LOW:HIGH, NAME=70%% for a mask, or "
                   "NAME=random for subscripts",
                   text);
}
