/* Line markers make the compiler's errors and its debugging information speak of the user's files. */
#include "analyzer/fortran/slice/slice.h"

#include <string.h>

enum { LAST_FIXED_COLUMN = 72, LAST_FREE_COLUMN = 131 };

static void start_line(HkCards *cards, HkPosition at)
{
    if (cards->column > 0)
        g_string_append_c(cards->text, '\n'), cards->at.line++;
    cards->column = 0;
    if (at.file == cards->at.file && at.line == cards->at.line)
        return;
    g_string_append_printf(cards->text, "# %d \"", at.line);
    for (const char *c = at.file->path; *c; c++)
        g_string_append_printf(cards->text, "%s%c", strchr("\"\\", *c) ? "\\" : "",
                               g_ascii_iscntrl(*c) ? '?' : *c);
    g_string_append(cards->text, "\"\n");
    cards->at = at;
}

static void append(HkCards *cards, const char *text)
{
    g_string_append(cards->text, text);
    cards->column += (int)strlen(text);
}

/* With an ampersand on both sides, a line may break anywhere. */
static void continue_on(HkCards *cards, int line)
{
    append(cards, cards->is_fixed ? "" : "&");
    start_line(cards, (HkPosition){cards->at.file, line});
    append(cards, "     &");
}

static void put(HkCards *cards, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (cards->column == (cards->is_fixed ? LAST_FIXED_COLUMN : LAST_FREE_COLUMN))
            continue_on(cards, cards->at.line);
        append(cards, (char[]){text[i], '\0'});
    }
}

void hk_f_cards_begin(HkCards *cards, const HkStatement *statement, int label)
{
    char margin[16] = "      ";
    if (label)
        g_snprintf(margin, sizeof margin, "%-5d ", label);
    start_line(cards, (HkPosition){statement->file, statement->lines[0]});
    append(cards, margin);
}

void hk_f_cards_copy(HkCards *cards, const HkStatement *statement, const char *from, const char *to)
{
    for (ptrdiff_t i = from - statement->text; i < (to ? to - statement->text : statement->length); i++) {
        if (statement->lines[i] != cards->at.line)
            continue_on(cards, statement->lines[i]);
        put(cards, statement->spelling + statement->offsets[i],
            (size_t)MAX(statement->offsets[i + 1] - statement->offsets[i], 0));
    }
}

void hk_f_cards_print(HkCards *cards, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    put(cards, text, strlen(text));
}

/* They are taken to stand just above their statement. */
void hk_f_cards_directives(HkCards *cards, const HkStatement *statement)
{
    g_auto(GStrv) lines = g_strsplit(statement->spelt_directives, "\n", -1);
    int count = (int)g_strv_length(lines) - 1;
    for (int i = 0; i < count; i++) {
        start_line(cards, (HkPosition){statement->file, MAX(statement->lines[0] - count + i, 1)});
        append(cards, lines[i]);
    }
}
