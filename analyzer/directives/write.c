/* Directives as lines of C, or of Fortran in either form. */
#include "analyzer/directives/study.h"

#include <string.h>

enum { WIDTH = 100, FIXED_FORM_WIDTH = 72, DEEPEST_INDENT = 24 };

const char *hk_directive_words(HkArena *arena, const char *name, const HkList *clauses)
{
    static const char *const order[] = {"if",     "collapse",  "private", "firstprivate", "lastprivate",
                                        "linear", "reduction", "copyin",  "copy"};
    g_autoptr(GString) text = g_string_new(name);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        HK_EACH (const HkClause, clause, *clauses) {
            if (strcmp(clause->name, order[i]) != 0)
                continue;
            g_string_append_printf(text, " %s(%s%s", clause->name, clause->op ? clause->op : "",
                                   clause->op ? ":" : "");
            HK_EACH (const char, item, clause->items)
                g_string_append_printf(text, "%s%s", item_index ? ", " : "", item);
            g_string_append_c(text, ')');
        }
    return hk_arena_printf(arena, "%s", text->str);
}

static const char *loop_line(const HkStudy *study, const HkProposal *proposal)
{
    return hk_file_line(study->arena, study->text->file, proposal->stmt->at.line, &(size_t){});
}

static const char *indent_of(const HkStudy *study, const HkProposal *proposal)
{
    const char *line = loop_line(study, proposal);
    return hk_arena_printf(study->arena, "%.*s",
                           study->text->is_fixed_form ? 0 : (int)MIN(strspn(line, " \t"), DEEPEST_INDENT),
                           line);
}

static void insert(const HkStudy *study, HkProposal *proposal, int before_line, const char *text)
{
    hk_list_add(study->arena, &proposal->insertions,
                HK_MAKE(study->arena, HkInsertion, before_line, hk_arena_printf(study->arena, "%s", text)));
}

void hk_insert_code(const HkStudy *study, HkProposal *proposal, int before_line, const char *code)
{
    insert(study, proposal, before_line,
           hk_arena_printf(study->arena, "%s%s", indent_of(study, proposal), code));
}

/* The bounds in an `if` clause may be macros, so they keep the case that the source gives them. */
static char *in_loops_case(const HkStudy *study, const HkProposal *proposal, const char *words)
{
    const char *line = loop_line(study, proposal);
    bool is_upper = study->text->is_fortran && g_ascii_isupper(line[strspn(line, " \t")]);
    char *text = g_strdup(words);
    int depth = 0;
    for (char *c = text; is_upper && *c; c++)
        *c = (depth += (*c == '(') - (*c == ')')) ? *c : g_ascii_toupper(*c);
    return text;
}

void hk_insert_directive(const HkStudy *study, HkProposal *proposal, int before_line, const char *words)
{
    const HkText *text = study->text;
    const char *indent = indent_of(study, proposal),
               *model = study->request->model == HK_OPENACC ? "acc" : "omp";
    g_autofree char *whole = in_loops_case(
        study, proposal,
        hk_arena_printf(study->arena, "%s%s %s", text->is_fortran ? "!$" : "#pragma ", model, words));
    g_auto(GStrv) pieces = g_strsplit(whole, " ", -1);
    const char *ending = !text->is_fortran ? " \\" : text->is_fixed_form ? "" : " &";
    size_t width = (text->is_fixed_form ? FIXED_FORM_WIDTH : WIDTH) - strlen(ending);
    g_autoptr(GString) line = g_string_append(g_string_new(indent), pieces[0]);
    for (char **piece = pieces + 1; *piece; piece++) {
        if (line->len + 1 + strlen(*piece) > width) {
            insert(study, proposal, before_line, g_string_append(line, ending)->str);
            g_string_printf(line, text->is_fortran ? "%s%s&" : "%s%s", indent,
                            text->is_fortran ? pieces[0] : "   ");
        }
        g_string_append_printf(line, " %s", *piece);
    }
    insert(study, proposal, before_line, line->str);
}
