#include "reports/report.h"

#include <math.h>
#include <string.h>

static thread_local GPtrArray *kept;

static const char *keep(char *text)
{
    if (!kept)
        kept = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(kept, text);
    return text;
}

void hk_words_forget()
{
    g_clear_pointer(&kept, g_ptr_array_unref);
}

const char *hk_words(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep(text);
}

const char *hk_words_count(double count)
{
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "%.0f", count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return keep(g_string_free(text, FALSE));
}

const char *hk_words_figure(double figure)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isfinite(figure))
        return "unknown";
    return figure >= 999.5 ? hk_words_count(figure)
                           : keep(g_strdup(g_ascii_formatd(text, sizeof text, "%.3g", figure)));
}

static const char *with_unit(double figure, double step, const char *const *units)
{
    for (; figure >= step - 0.5 && units[1]; units++)
        figure /= step;
    return isfinite(figure) ? hk_words("%s %s", hk_words_figure(figure), *units) : "unknown";
}

const char *hk_words_seconds(double seconds)
{
    return with_unit(seconds * 1e9, 1000, (const char *const[]){"ns", "us", "ms", "s", nullptr});
}

const char *hk_words_bytes(double bytes)
{
    return with_unit(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", nullptr});
}

const char *hk_words_percent(double share)
{
    return hk_words("%.0f%%", 100 * share);
}

const char *hk_words_at(const json_t *object, const char *path, const char *(*words)(double))
{
    return hk_json_at(object, path) ? words(hk_json_number_at(object, path)) : "-";
}

const char *hk_words_shortened(const char *text, int most)
{
    return g_utf8_strlen(text, -1) > most
               ? hk_words("%.*s...", (int)(g_utf8_offset_to_pointer(text, most - 3) - text), text)
               : text;
}

const char *hk_words_plain(const char *text)
{
    char *copy = g_strdup(text);
    for (char *c = copy; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    return keep(copy);
}

const char *hk_words_markdown(const char *text)
{
    GString *own = g_string_new(nullptr);
    for (text = hk_words_plain(text); *text; text++)
        g_string_append_printf(own, "%s%c", strchr("\\`*_[]<>|&~$", *text) ? "\\" : "", *text);
    return keep(g_string_free(own, FALSE));
}
