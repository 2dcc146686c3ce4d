/* The OpenMP and OpenACC directives in a file, with the lines that each applies to. */
#include "analyzer/directives/text.h"
#include "support/names.h"

#include <string.h>

/* A longer word stands before any that it starts with. One with no meaning applies to no statement. */
static const struct {
    const char *word;
    unsigned meaning;
} words[] = {{"parallel", HK_OMP_PARALLEL},
             {"for", HK_OMP_LOOP},
             {"do", HK_OMP_LOOP},
             {"loop", HK_OMP_LOOP},
             {"distribute", HK_OMP_LOOP},
             {"taskloop", HK_OMP_LOOP | HK_OMP_ONE_THREAD},
             {"simd", HK_OMP_SIMD},
             {"critical", HK_OMP_EXCLUSIVE},
             {"atomic", HK_OMP_EXCLUSIVE},
             {"ordered", HK_OMP_EXCLUSIVE},
             {"single", HK_OMP_ONE_THREAD},
             {"master", HK_OMP_ONE_THREAD},
             {"masked", HK_OMP_ONE_THREAD},
             {"sections", HK_OMP_ONE_THREAD},
             {"taskwait", 0},
             {"taskyield", 0},
             {"taskgroup", HK_OMP_OTHER},
             {"task", HK_OMP_ONE_THREAD},
             {"teams", HK_OMP_TEAMS},
             {"targetenter", 0},
             {"targetexit", 0},
             {"targetupdate", 0},
             {"targetdata", HK_OMP_OTHER},
             {"target", HK_OMP_OFFLOAD},
             {"kernels", HK_OMP_OFFLOAD},
             {"serial", HK_OMP_OFFLOAD},
             {"workshare", HK_OMP_OTHER},
             {"data", HK_OMP_OTHER},
             {"scope", HK_OMP_OTHER}};

bool hk_may_hold_directives(const HkFile *file)
{
    for (const char *c = file->text; (c = strchr(c, '$')); c++)
        if (g_ascii_strncasecmp(c + 1, "omp", 3) == 0)
            return true;
    return strstr(file->text, "pragma") && hk_find_name(file->text, "omp");
}

static const char *joined(const HkText *text, int line)
{
    g_autoptr(GString) all = g_string_new(nullptr);
    const HkLine *first = &text->lines[line], *end = &text->lines[text->line_count + 1];
    for (const HkLine *own = first;
         own < end && (own == first || own->continues || own->kind == HK_LINE_BLANK); own++) {
        const char *c = own == first && !text->is_fortran ? strstr(own->code, "pragma") + strlen("pragma")
                        : own > first && text->is_fortran && *own->code ? own->code + strlen("omp")
                                                                        : own->code;
        for (; *c; c++)
            if (!g_ascii_isspace(*c) && *c != (text->is_fortran ? '&' : '\\'))
                g_string_append_c(all, *c);
            else if (all->len > 0 && all->str[all->len - 1] != ' ')
                g_string_append_c(all, ' ');
    }
    return hk_arena_printf(text->arena, "%s", g_strchomp(all->str));
}

/* Past a word, which Fortran may write with blanks inside or none after it; nullptr if it is not there. */
static const char *after_word(const char *text, const char *word)
{
    for (; *word; word++)
        if (*(text += *text == ' ') != *word)
            return nullptr;
        else
            text++;
    return text;
}

static HkDirective *read_directive(const HkText *text, int line)
{
    HkDirective *directive = HK_MAKE(text->arena, HkDirective, joined(text, line), "", .line = line);
    const char *rest = directive->text + strlen("omp"), *next = after_word(rest, "end");
    directive->is_openacc = *directive->text == 'a';
    directive->is_end = next != nullptr;
    rest = next ? next : rest;
    for (size_t i = 0; i < G_N_ELEMENTS(words) && !(directive->words & (HK_OMP_SIMD | HK_OMP_EXCLUSIVE));) {
        bool is_clause = directive->words && words[i].meaning == HK_OMP_EXCLUSIVE;
        if (is_clause || !(next = after_word(rest, words[i].word))) {
            i++;
            continue;
        }
        directive->name = hk_arena_printf(text->arena, "%s%s", directive->name, words[i].word);
        directive->words |= words[i].meaning;
        rest = next, i = 0;
    }
    directive->clauses = rest;
    return directive;
}

static int next_code(const HkText *text, int line)
{
    while (line <= text->line_count &&
           (text->lines[line].kind != HK_LINE_CODE || text->lines[line].continues))
        line++;
    return line;
}

static bool starts_with_else(const HkText *text, int line, const char *rest)
{
    rest = rest[strspn(rest, " \t")] ? rest : text->lines[next_code(text, line + 1)].code;
    return hk_find_name(rest, "else") == rest + strspn(rest, " \t");
}

static int end_of_c_statement(const HkText *text, int line)
{
    for (int depth = 0; line <= text->line_count; line = next_code(text, line + 1))
        for (const char *c = text->lines[line].code; *c; c++) {
            depth += (*c == '(' || *c == '{') - (*c == ')' || *c == '}');
            if (depth <= 0 && (*c == ';' || *c == '}') && !starts_with_else(text, line, c + 1))
                return line;
        }
    return text->line_count;
}

/* One with no END applies to the next statement alone. */
static int end_of_fortran_block(const HkText *text, int index)
{
    const HkDirective *opening = text->directives.items[index];
    for (int i = index + 1, depth = 1; strcmp(opening->name, "atomic") != 0 && i < text->directives.count;
         i++) {
        const HkDirective *other = text->directives.items[i];
        depth += strcmp(other->name, opening->name) != 0 ? 0 : other->is_end ? -1 : 1;
        if (depth == 0)
            return other->line;
    }
    const HkDirective *next =
        index + 1 < text->directives.count ? text->directives.items[index + 1] : opening;
    return next->is_end && strcmp(next->name, "atomic") == 0 ? next->line
                                                             : next_code(text, opening->first_line + 1) - 1;
}

static void close_fortran_loop(const HkText *text, int index, GHashTable *last_lines)
{
    HkDirective *opening = text->directives.items[index];
    opening->last_line =
        GPOINTER_TO_INT(g_hash_table_lookup(last_lines, GINT_TO_POINTER(opening->first_line)));
    for (int i = index + 1; i < text->directives.count; i++) {
        const HkDirective *other = text->directives.items[i];
        if (other->line < opening->last_line)
            continue;
        if (other->is_end && strcmp(other->name, opening->name) == 0)
            opening->clauses = hk_arena_printf(text->arena, "%s %s", opening->clauses, other->clauses);
        break;
    }
}

static void list_directives(HkText *text)
{
    int disabled = 0; /* the depth of conditions since an `#if 0` */
    for (int line = 1; line <= text->line_count; line++) {
        const HkLine *own = &text->lines[line];
        if (own->kind == HK_LINE_IF)
            disabled += disabled || g_regex_match_simple("if\\s+0\\s*$", own->code, G_REGEX_RAW, 0);
        else if (own->kind == HK_LINE_ENDIF ? disabled : own->kind == HK_LINE_ELSE && disabled == 1)
            disabled--;
        else if (own->kind == HK_LINE_DIRECTIVE && !own->continues && !disabled)
            hk_list_add(text->arena, &text->directives, read_directive(text, line));
    }
}

void hk_text_find_directives(HkText *text, const HkUnit *unit)
{
    g_autoptr(GHashTable) last_lines = g_hash_table_new(nullptr, nullptr);
    HK_EACH (const HkFunction, function, unit->functions)
        HK_EACH (const HkStmt, loop, function->loops)
            if (loop->at.file == text->file && loop->last_line)
                g_hash_table_insert(last_lines, GINT_TO_POINTER(loop->at.line),
                                    GINT_TO_POINTER(loop->last_line));
    list_directives(text);
    HK_EACH (HkDirective, directive, text->directives) {
        if (directive->is_end || !directive->words)
            continue;
        directive->first_line = next_code(text, directive->line);
        if (!text->is_fortran)
            directive->last_line = end_of_c_statement(text, directive->first_line);
        else if (directive->words & (HK_OMP_LOOP | HK_OMP_SIMD))
            close_fortran_loop(text, directive_index, last_lines);
        else
            directive->last_line = end_of_fortran_block(text, directive_index);
    }
}

bool hk_directive_holds(const HkDirective *directive, int line)
{
    return directive->first_line <= line && line <= directive->last_line;
}

const char *hk_directive_clause(HkArena *arena, const HkDirective *directive, const char *clauses,
                                const char *name)
{
    for (const char *c = directive->clauses; *(c += strspn(c, " ,)"));) {
        g_autofree char *word = g_strndup(c, strcspn(c, " ,("));
        c += strlen(word);
        const char *start = c += *c == ' ';
        for (int depth = 0; *start == '(' && *c && (depth += (*c == '(') - (*c == ')')) > 0;)
            c++;
        g_autofree char *list = c > start ? g_strndup(start + 1, (size_t)(c - start - 1)) : g_strdup("");
        if (*word && hk_is_one_of(word, clauses) && (!name || hk_find_name(list, name)))
            return hk_arena_printf(arena, "%s", g_strstrip(list));
    }
    return nullptr;
}
