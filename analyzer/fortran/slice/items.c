/* Makes items, and the spans of text that they are read from. */
#include "analyzer/fortran/slice/slice.h"

#include <string.h>

const char *hk_f_name_at(HkSlicer *slicer, const char *text)
{
    return hk_arena_printf(slicer->arena, "%.*s", (int)(hk_f_skip_name(text) - text), text);
}

HkItem *hk_f_new_item(HkSlicer *slicer, HkSection *section, const char *name)
{
    HkItem *item = HK_MAKE(slicer->arena, HkItem, name, section);
    if (section->frame)
        hk_list_add(slicer->arena, &item->needs, section->frame);
    return item;
}

HkItem *hk_f_own_item(HkSlicer *slicer, HkSection *section, const char *name)
{
    HkItem *item = g_hash_table_lookup(section->items, name);
    if (!item)
        g_hash_table_insert(section->items, (char *)name, item = hk_f_new_item(slicer, section, name));
    return item;
}

void hk_f_add_span(HkSlicer *slicer, HkItem *item, const char *from, const char *to)
{
    hk_list_add(slicer->arena, &item->spans,
                HK_MAKE(slicer->arena, HkSpan, from, to ? to : from + strlen(from)));
}

HkList hk_f_split(HkSlicer *slicer, const char *from, const char *to)
{
    HkList spans = {};
    to = to ? to : from + strlen(from);
    bool has_values = !hk_f_find_outside(from, "=");
    for (const char *c = from; from < to; from = ++c) {
        for (bool is_value = false; c < to && (*c != ',' || is_value); c = hk_f_skip_brackets(c))
            is_value ^= has_values && *c == '/';
        hk_list_add(slicer->arena, &spans, HK_MAKE(slicer->arena, HkSpan, from, MIN(c, to)));
    }
    return spans;
}
