#include "analyzer/directives/text.h"

#include <string.h>

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t\f");
}

static char *lower_case(char *text)
{
    for (char *c = text; *c; c++)
        *c = g_ascii_tolower(*c);
    return text;
}

static bool ends_in(const char *code, char last)
{
    size_t length = strlen(code);
    while (length > 0 && g_ascii_isspace(code[length - 1]))
        length--;
    return length > 0 && code[length - 1] == last;
}

static HkLineKind kind_of_hash(const char *code)
{
    const char *word = after_blanks(after_blanks(code) + 1);
    if (g_str_has_prefix(word, "pragma")) {
        word = after_blanks(word + strlen("pragma"));
        return g_str_has_prefix(word, "omp") || g_str_has_prefix(word, "acc") ? HK_LINE_DIRECTIVE
                                                                              : HK_LINE_HINT;
    }
    return g_str_has_prefix(word, "if")      ? HK_LINE_IF
           : g_str_has_prefix(word, "el")    ? HK_LINE_ELSE
           : g_str_has_prefix(word, "endif") ? HK_LINE_ENDIF
                                             : HK_LINE_MACRO;
}

/* `open` is what the line starts inside, and the result what it ends inside: a quote, '*', '/' or 0. */
static char blank_c(char *code, char open)
{
    bool is_cut = ends_in(code, '\\');
    for (char *c = code; *c; c++) {
        if (!open && *c == '/' && (c[1] == '*' || c[1] == '/')) {
            open = c[1];
            *c++ = ' ';
        } else if (!open) {
            bool separates_digits = *c == '\'' && c > code && g_ascii_isxdigit(c[-1]) && c[1] && c[2] != '\'';
            open = *c == '"' || (*c == '\'' && !separates_digits) ? *c : open;
            continue;
        } else if (open == '*' ? *c == '*' && c[1] == '/' : open != '/' && *c == '\\' && c[1]) {
            open = open == '*' ? '\0' : open;
            *c++ = ' ';
        } else if (*c == open && !strchr("*/", open)) {
            open = '\0';
            continue;
        }
        *c = ' ';
    }
    return open == '*' || is_cut ? open : '\0';
}

static void blank_fortran(char *code)
{
    char quote = '\0';
    for (char *c = code; *c; c++)
        if (!quote && *c == '!')
            c[0] = c[1] = '\0';
        else if (quote ? *c == quote : *c == '"' || *c == '\'')
            quote = quote ? '\0' : *c;
        else if (quote && *c != '&')
            *c = ' ';
}

/* `start` follows the comment's first character. */
static HkLine comment_line(const HkText *text, char *start, const HkLine *before)
{
    if (g_str_has_prefix(start, "$omp") || g_str_has_prefix(start, "$acc")) {
        bool continues = text->is_fixed_form
                             ? start[4] && !strchr(" \t0", start[4])
                             : before->kind == HK_LINE_DIRECTIVE && ends_in(before->code, '&');
        if (text->is_fixed_form && start[4])
            start[4] = ' ';
        blank_fortran(start);
        return (HkLine){HK_LINE_DIRECTIVE, start + 1, continues};
    }
    if (start[0] == '$' && start[1] && strchr(" \t&0123456789", start[1]))
        return (HkLine){HK_LINE_THREADED, start + 1};
    return strlen(start) > 3 && start[3] == '$' && g_ascii_isalpha(*start) ? (HkLine){HK_LINE_HINT, start}
                                                                           : (HkLine){HK_LINE_BLANK, ""};
}

static HkLine fortran_line(const HkText *text, char *code, const HkLine *before)
{
    char *start = (char *)after_blanks(lower_case(code)), *mark = code + MIN(strcspn(code, "\t"), 5);
    bool is_tabbed = *mark == '\t';
    mark += is_tabbed;
    bool continues = !text->is_fixed_form ? before->kind == HK_LINE_CODE && ends_in(before->code, '&')
                     : is_tabbed          ? *mark > '0' && *mark <= '9'
                                          : *mark && !strchr(" 0", *mark);
    bool is_mark = text->is_fixed_form && continues && start == mark;
    if (*start == '#' && !is_mark)
        return (HkLine){kind_of_hash(start), start};
    if (!*start || (*start == '!' && !is_mark) || (text->is_fixed_form && strchr("cd*", *code)))
        return comment_line(text, start + (*start != '\0'), before);
    if (text->is_fixed_form && continues)
        *mark = ' ';
    blank_fortran(code);
    return (HkLine){HK_LINE_CODE, code, continues};
}

static HkLine c_line(char *code, const HkLine *before, char *open)
{
    bool is_joined = before->kind > HK_LINE_CODE && ends_in(before->code, '\\');
    *open = blank_c(code, *open);
    const char *start = after_blanks(code);
    if (is_joined)
        return (HkLine){before->kind == HK_LINE_DIRECTIVE ? before->kind : HK_LINE_MACRO, code, true};
    return (HkLine){!*start ? HK_LINE_BLANK : *start == '#' ? kind_of_hash(start) : HK_LINE_CODE, code};
}

HkText *hk_text_new(HkArena *arena, const HkFunction *function)
{
    HkFile *file = function->at.file;
    size_t length;
    hk_file_line(arena, file, 1, &length);
    HkText *text = HK_MAKE(arena, HkText, arena, file, function->is_fortran, function->is_fixed_form,
                           file->line_starts.count, HK_NEW_ARRAY(arena, HkLine, file->line_starts.count + 2));
    text->lines[0].code = text->lines[text->line_count + 1].code = "";
    const HkLine *before = text->lines;
    char open = '\0';
    for (int number = 1; number <= text->line_count; number++) {
        const char *start = hk_file_line(arena, file, number, &length);
        char *code = memcpy(hk_arena_alloc(arena, length + 2), start, length);
        HkLine *line = &text->lines[number];
        *line = text->is_fortran ? fortran_line(text, code, before) : c_line(code, line - 1, &open);
        before = line->kind == HK_LINE_CODE || line->kind == HK_LINE_DIRECTIVE ? line : before;
    }
    for (int number = 1; text->is_fortran && number <= text->line_count; number++)
        if (g_str_has_prefix(after_blanks(text->lines[number].code), "namelist"))
            hk_list_add(arena, &text->namelists, hk_text_statement(text, number));
    return text;
}

const char *hk_text_spelling(const HkText *text, int line)
{
    line = CLAMP(line, 0, text->line_count + 1);
    if (!text->is_fortran)
        return text->lines[line].code;
    g_autoptr(GString) joined = g_string_new(nullptr);
    for (int i = line; i <= text->line_count; i++) {
        const HkLine *own = &text->lines[i];
        if (i > line && own->kind == HK_LINE_CODE && !own->continues)
            break;
        const char *source = text->file->line_starts.items[MAX(i, 1) - 1];
        for (const char *c = own->code; own->kind == HK_LINE_CODE && *c; c++)
            if (!g_ascii_isspace(*c) && *c != '&')
                g_string_append_c(joined, source[c - own->code]);
    }
    return hk_arena_printf(text->arena, "%s", joined->str);
}

const char *hk_text_statement(const HkText *text, int line)
{
    const char *spelling = hk_text_spelling(text, line);
    return text->is_fortran ? lower_case((char *)spelling) : spelling;
}

bool hk_text_is_blank_between(const HkText *text, int before, int after)
{
    for (int line = before + 1; line < after; line++)
        if (text->lines[line].kind != HK_LINE_BLANK)
            return false;
    return before < after;
}
