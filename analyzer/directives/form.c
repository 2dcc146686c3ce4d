/* Whether a directive can stand before a loop: its place in the text, and OpenMP's canonical form. */
#include "analyzer/directives/study.h"
#include "support/names.h"

#include <string.h>

enum { MOST_HEADING_LINES = 20, LONGEST_SPAN = 44, FIXED_FORM_COLUMNS = 72 };

static const char *because(const HkStudy *study, const char *what, int line)
{
    return hk_arena_printf(study->arena, "%s, at line %d", what, line);
}

static const char *check_directives(const HkStudy *study, const HkStmt *loop)
{
    HK_EACH (const HkDirective, directive, study->text->directives)
        if (directive->first_line == loop->at.line)
            return because(study, "it has a directive", directive->line);
    HK_EACH (const HkDirective, directive, study->text->directives) {
        if (hk_directive_holds(directive, loop->at.line) && directive->words != HK_OMP_OTHER)
            return because(study, "it is under a directive", directive->line);
        bool is_harmless = directive->words == HK_OMP_SIMD && study->request->model == HK_OPENMP;
        if (directive->line > loop->at.line && directive->line < loop->last_line && !is_harmless)
            return because(study, "it holds a directive", directive->line);
    }
    return nullptr;
}

/* A compiler wants its own hints, as it does a directive, just before the loop. */
static bool has_own_hint(const HkStmt *loop)
{
    static const char *const hints[] = {"omp", "acc", "GCC", "gcc", "clang", "unroll", "nounroll", "simd"};
    for (size_t i = 0; loop->text && i < G_N_ELEMENTS(hints); i++)
        if (hk_find_name(loop->text, hints[i]))
            return true;
    return false;
}

static const char *check_line(const HkStudy *study, int number)
{
    static const char *const unread[] = {"deallocate", "nullify", "pause", "sync", "critical"};
    const HkLine *line = &study->text->lines[number];
    if (line->kind >= HK_LINE_IF)
        return because(study, "what it holds depends on how it is compiled", number);
    if (line->kind == HK_LINE_CODE &&
        hk_find_name(line->code, study->text->is_fortran ? "include" : "_Pragma"))
        return because(study, "it holds text from elsewhere", number);
    for (size_t i = 0; study->text->is_fortran && line->kind == HK_LINE_CODE && i < G_N_ELEMENTS(unread); i++)
        if (hk_find_name(line->code, unread[i]))
            return because(study, "it holds a statement whose effect is not followed", number);
    return nullptr;
}

const char *hk_check_place(const HkStudy *study, const HkSite *site)
{
    const HkStmt *loop = site->stmt;
    if (loop->at.file != study->text->file)
        return "it is in an included file";
    if (!loop->last_line)
        return "the text has no loop for it: it is array syntax, is made of jumps, or ends in another file";
    const char *reason = check_directives(study, loop);
    if (!reason && has_own_hint(loop))
        reason = "it has a directive or a compiler's hint";
    for (int line = loop->at.line; !reason && line <= loop->last_line; line++)
        reason = check_line(study, line);
    return reason;
}

/* The groups of a pattern's match, or nullptr. To be freed. */
static GStrv match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, nullptr);
    g_autoptr(GMatchInfo) found = nullptr;
    return g_regex_match(regex, text, 0, &found) ? g_match_info_fetch_all(found) : nullptr;
}

static void set_span(const HkStudy *study, HkSite *site, const char *low, const char *high)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ +-*/()[].%,>";
    bool is_one_word = !low[strspn(low, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")];
    const char *span = hk_is_one_of(low, "0 1")
                           ? high
                           : hk_arena_printf(study->arena, is_one_word ? "%s-%s" : "%s-(%s)", high, low);
    if (!span[strspn(span, plain)] && !strstr(span, ">>") && strlen(span) <= LONGEST_SPAN)
        site->span = hk_arena_printf(study->arena, "%s", span);
}

#define PART "((?:[^(),;]|(\\((?:[^()]|(?-1))*\\)))+?)"

static const char *check_fortran_heading(const HkStudy *study, HkSite *site)
{
    const HkStmt *loop = site->stmt;
    const HkLine *line = &study->text->lines[loop->at.line];
    const char *statement = hk_text_spelling(study->text, loop->at.line);
    if (g_ascii_isdigit(*statement))
        return "its DO statement has a label, which a jump would take past the directive";
    g_auto(GStrv) parts =
        match("(?i)(?:\\w+:)?do\\d*,?(\\w+)=" PART "," PART "(?:," PART ")?(?:;|$)", statement);
    if (!parts || line->continues || g_ascii_strcasecmp(parts[1], site->counter->name) != 0)
        return "its line does not start with a counted DO statement";
    if (site->outer && site->outer->stmt->last_line == loop->last_line)
        return "it ends on the same line as the loop around it";
    bool is_down = parts[5] && parts[6] && strcmp(parts[6], "-1") == 0;
    bool has_card_number = study->text->is_fixed_form && strlen(line->code) > FIXED_FORM_COLUMNS;
    if (!has_card_number && (!parts[5] || !parts[6] || !*parts[6] || is_down))
        set_span(study, site, parts[is_down ? 4 : 2], parts[is_down ? 2 : 4]);
    return nullptr;
}

static bool is_counter(const HkExpr *expr, const HkSite *site)
{
    return expr->kind == HK_EXPR_VAR && expr->var == site->counter;
}

static bool compares_counter(const HkSite *site)
{
    const HkExpr *test = site->stmt->value;
    if (!test || test->kind != HK_EXPR_OP || (test->op != HK_OP_LT && test->op != HK_OP_LE))
        return false;
    int side = is_counter(test->args[1], site);
    return is_counter(test->args[side], site) && !hk_expr_names(test->args[!side], site->counter);
}

static const char *check_c_heading(const HkStudy *study, HkSite *site)
{
    const HkStmt *loop = site->stmt;
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int line = loop->at.line; line <= MIN(loop->last_line, loop->at.line + MOST_HEADING_LINES); line++)
        g_string_append(text, study->text->lines[line].code), g_string_append_c(text, ' ');
    const char *source = hk_file_line(study->arena, study->text->file, loop->at.line, &(size_t){});
    if (!g_str_has_prefix(source + strspn(source, " \t"), "for") ||
        hk_find_name(text->str, "for") != text->str + strspn(source, " \t"))
        return "its line does not start with `for`: a macro makes it, or it has no counter";
    g_auto(GStrv) parts =
        match("\\s*for\\s*\\((?:[\\w:\\s]*\\s)?(\\w+)\\s*=\\s*" PART "\\s*;\\s*"
              "(?|\\1\\s*[<>]=?\\s*" PART "|" PART "\\s*[<>]=?\\s*\\1)\\s*;\\s*"
              "(?:(\\+\\+|--)\\s*\\1|\\1\\s*(\\+\\+|--)|\\1\\s*(?:[-+]=|=\\s*\\1\\s*[-+])" PART ")\\s*\\)",
              text->str);
    if (!parts || strcmp(parts[1], site->counter->name) != 0 || !compares_counter(site))
        return "its heading is not in OpenMP's form, `for (i = first; i < end; i += step)`";
    const char *step = *parts[6] ? parts[6] : parts[7];
    if (*step)
        set_span(study, site, parts[*step == '-' ? 4 : 2], parts[*step == '-' ? 2 : 4]);
    return nullptr;
}

/* Threads work the bounds out once each, and not all at the same time. */
static const char *check_bounds(const HkStudy *study, const HkSite *site)
{
    if (site->heading.callees.count + site->heading.loops.count > 0 || site->heading.obstacle)
        return "its bounds hold a call, or something else that each thread would have to repeat";
    if (hk_list_has(&site->body.assigned, site->counter))
        return hk_arena_printf(study->arena, "its body sets its counter %s", site->counter->name);
    HK_EACH (const HkVar, var, site->heading.assigned)
        if (var != site->counter && var->storage != HK_STORAGE_TEMPORARY)
            return hk_arena_printf(study->arena, "its heading sets %s", var->name);
    for (int i = site->first_index; i < site->index; i++)
        if (hk_expr_names(((const HkStmt *)site->siblings->items[i])->value, site->counter))
            return hk_arena_printf(study->arena, "its bounds read its counter %s", site->counter->name);
    HK_EACH (const HkVar, var, site->heading.named) {
        const HkType *element = var->type;
        while (element->element)
            element = element->element;
        bool is_stored = element->kind != HK_TYPE_RECORD && hk_list_has(&site->body.stored, var);
        if (is_stored || hk_list_has(&site->body.assigned, var))
            return hk_arena_printf(study->arena, "its bounds read %s, which it changes", var->name);
    }
    return nullptr;
}

const char *hk_check_form(const HkStudy *study, HkSite *site)
{
    const HkStmt *loop = site->stmt;
    for (const HkSite *around = site; around; around = around->outer)
        if (g_strcmp0(around->stmt->text, "do concurrent") == 0)
            return "a DO CONCURRENT is the compiler's to run in parallel";
    if (!site->counter || site->counter->type->kind != HK_TYPE_INT || site->counter->type == &hk_type_bool)
        return "it has no integer counter";
    HK_EACH (const HkStmt, other, study->function->loops)
        if (other != loop && other->at.line == loop->at.line && other->last_line &&
            !hk_list_has(&site->body.loops, other))
            return "it shares its first line with another loop";
    const char *reason =
        study->text->is_fortran ? check_fortran_heading(study, site) : check_c_heading(study, site);
    return reason ? reason : check_bounds(study, site);
}

bool hk_ends_its_line(const HkStudy *study, const HkStmt *loop)
{
    const HkText *text = study->text;
    const char *code = text->lines[loop->last_line].code;
    if (text->is_fortran) {
        int next = loop->last_line + 1;
        while (next <= text->line_count && text->lines[next].kind == HK_LINE_BLANK)
            next++;
        return !strchr(code, ';') && !text->lines[next].continues;
    }
    size_t length;
    const char *start = hk_file_line(study->arena, text->file, loop->last_line, &length);
    if (loop->after <= start || loop->after > start + length)
        return false;
    const char *rest = code + (loop->after - start), *comment = g_strrstr_len(start, (gssize)length, "/*");
    bool is_closed = rest[-1] == '}' || rest[-1] == ';' || strchr(rest, ';');
    bool opens_comment = comment && !g_strstr_len(comment, start + length - comment, "*/");
    return is_closed && !rest[strspn(rest, " \t;")] && !opens_comment && start[length - 1] != '\\';
}

bool hk_loop_spells(const HkStudy *study, const HkStmt *loop, const HkVar *var)
{
    for (int line = loop->at.line; study->text->is_fortran && line <= loop->last_line; line++)
        if (hk_find_name(study->text->lines[line].code, var->name))
            return true;
    return !study->text->is_fortran;
}
