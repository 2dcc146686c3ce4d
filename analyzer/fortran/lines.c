/* Physical lines to statements, in free and fixed form, through includes. */
#include "analyzer/fortran/text.h"
#include "support/source.h"

#include <string.h>

enum {
    DEEPEST_INCLUDE = 32,
    MOST_INCLUDES = 20000,
    STANDARD_COLUMNS = 72,
    CARD_COLUMNS = 80,
    LONGEST_STATEMENT = 1 << 20,
    DEEPEST_BRACKETS = 2048
};

typedef struct {
    HkSource *source;
    HkMacros *macros;
    HkTakeStatement take;
    void *data;
    bool is_fixed;
    int columns, depth, includes;
    /* The statement so far. */
    GString *text, *directives, *quoted;
    GString *spelling, *spelt_directives; /* these and the offsets stay empty unless they are to be kept */
    GArray *lines, *offsets;
    HkFile *file;
    int label, brackets;
    char quote;
    bool is_bits; /* the string is the digits of a binary, octal or hexadecimal constant */
    bool goes_on, directive_goes_on;
} Reader;

HkFile *hk_f_open(HkArena *arena, const char *path, GError **error)
{
    size_t size_bytes, length;
    g_autofree char *text = hk_source_read(path, &size_bytes, error);
    if (!text)
        return nullptr;
    size_t byte_order_mark = hk_f_after(text, "\xef\xbb\xbf") ? 3 : 0;
    size_bytes -= byte_order_mark;
    HkFile *file = HK_MAKE(arena, HkFile, hk_arena_printf(arena, "%s", path),
                           hk_arena_copy(arena, text + byte_order_mark, size_bytes + 1), size_bytes);
    hk_file_line(arena, file, 1, &length); /* finds the lines now, before threads share the file */
    return file;
}

static void fail(Reader *reader, HkPosition at, const char *what)
{
    if (!reader->source->fault)
        reader->source->fault =
            hk_arena_printf(reader->source->arena, "%s:%d: error: %s", at.file->path, at.line, what);
}

static void read_file(Reader *reader, HkFile *file);

static void include(Reader *reader, HkPosition at, const char *name)
{
    HkSource *source = reader->source;
    if (reader->depth == DEEPEST_INCLUDE || ++reader->includes > MOST_INCLUDES) {
        fail(reader, at,
             "includes go past the limit of 32 deep or 20000 in all; check for a file that includes itself");
        return;
    }
    g_autofree char *beside = g_path_get_dirname(at.file->path);
    g_autofree char *in_tree = hk_headers_folder(source->headers, name, source->file->path);
    const GPtrArray *folders = source->dialect.folders;
    for (guint i = 0; i <= folders->len + (in_tree != nullptr); i++) {
        const char *folder = i == 0 ? beside : i <= folders->len ? folders->pdata[i - 1] : in_tree;
        g_autofree char *path = g_path_is_absolute(name) || strcmp(folder, ".") == 0
                                    ? g_strdup(name)
                                    : g_build_filename(folder, name, nullptr);
        HkFile *file = hk_f_open(source->arena, path, nullptr);
        if (file) {
            reader->depth++;
            read_file(reader, file);
            reader->depth--;
            return;
        }
    }
    if (!source->missing)
        source->missing = hk_arena_printf(source->arena, "%s", name);
}

static void keep_spelling(Reader *reader, HkStatement *statement)
{
    HkArena *arena = reader->source->arena;
    g_array_append_val(reader->offsets, (int){(int)strlen(g_strchomp(reader->spelling->str))});
    statement->text = hk_arena_copy(arena, statement->text, reader->text->len + 1);
    statement->lines = hk_arena_copy(arena, statement->lines, reader->lines->len * sizeof(int));
    statement->offsets = hk_arena_copy(arena, reader->offsets->data, reader->offsets->len * sizeof(int));
    statement->spelling = hk_arena_printf(arena, "%s", reader->spelling->str);
    if (reader->spelt_directives->len > 0)
        statement->spelt_directives = hk_arena_printf(arena, "%s", reader->spelt_directives->str);
    g_string_truncate(reader->spelt_directives, 0);
}

static void finish(Reader *reader)
{
    HkStatement statement = {reader->text->str, &g_array_index(reader->lines, int, 0), (int)reader->text->len,
                             reader->label, reader->file};
    if (statement.length == 0)
        return;
    HkPosition at = {statement.file, statement.lines[0]};
    g_autofree char *included =
        hk_f_after(statement.text, "include'") ? g_strdup(reader->quoted->str) : nullptr;
    if (reader->directives->len > 0)
        statement.directives =
            hk_arena_printf(reader->source->arena, "%s", g_strchomp(reader->directives->str));
    if (reader->source->keeps_spelling && !included)
        keep_spelling(reader, &statement);
    if (statement.directives && strstr(statement.directives, "threadprivate"))
        hk_list_add(reader->source->arena, &reader->source->threadprivate, statement.directives);
    if (statement.length > LONGEST_STATEMENT)
        fail(reader, at, "a statement is longer than the limit of 1 MiB; split it");
    else if (!included)
        reader->take(&statement, reader->data);
    g_string_truncate(reader->text, 0);
    g_string_truncate(reader->directives, 0);
    g_string_truncate(reader->spelling, 0);
    g_array_set_size(reader->lines, 0);
    g_array_set_size(reader->offsets, 0);
    reader->label = reader->brackets = 0;
    reader->quote = 0;
    reader->goes_on = false;
    if (included)
        include(reader, at, included);
}

static void put(Reader *reader, char c, HkPosition at)
{
    reader->file = reader->text->len ? reader->file : at.file;
    g_string_append_c(reader->text, c);
    g_array_append_val(reader->lines, at.line);
    if (reader->source->keeps_spelling)
        g_array_append_val(reader->offsets, (int){(int)reader->spelling->len});
    reader->brackets += (c == '(') - (c == ')');
    if (reader->brackets > DEEPEST_BRACKETS)
        fail(reader, at, "brackets are nested deeper than the limit of 2048; split the statement");
}

static bool ends_line(const char *rest, bool may_have_comment)
{
    rest += strspn(rest, " \t");
    return !*rest || (may_have_comment && *rest == '!');
}

/* Two strings that touch are one with a quote in it. All that is kept of one is the code of its first
 * character, which is negative if there are more. */
static void open_string(Reader *reader, const char *start, HkPosition at)
{
    reader->quote = *start;
    g_string_truncate(reader->quoted, 0);
    const char *end = reader->text->str + reader->text->len;
    reader->is_bits = reader->text->len > 1 && strchr("bozx", end[-1]) && strchr("(,=/[", end[-2]);
    if (reader->is_bits || g_str_has_suffix(reader->text->str, "'"))
        return;
    char kept[8];
    g_snprintf(kept, sizeof kept, "'%d'",
               g_ascii_isalnum(start[1]) ? (start[2] == *start ? 1 : -1) * start[1] : 0);
    for (const char *c = kept; *c; c++)
        put(reader, *c, at);
}

static void close_string(Reader *reader, HkPosition at)
{
    reader->quote = 0;
    if (!reader->is_bits)
        return;
    char radix = reader->text->str[reader->text->len - 1], digits[24];
    g_snprintf(digits, sizeof digits, "%" G_GUINT64_FORMAT,
               g_ascii_strtoull(reader->quoted->str, nullptr,
                                radix == 'b'   ? 2
                                : radix == 'o' ? 8
                                               : 16));
    g_array_set_size(reader->lines, (guint)g_string_truncate(reader->text, reader->text->len - 1)->len);
    g_array_set_size(reader->offsets, MIN(reader->offsets->len, reader->lines->len));
    for (const char *digit = digits; *digit; digit++)
        put(reader, *digit, at);
}

static void spell(Reader *reader, char c)
{
    if (reader->source->keeps_spelling && reader->text->len > 0)
        g_string_append_c(reader->spelling, c >= 0 && c < ' ' ? ' ' : c);
}

static void read_code(Reader *reader, const char *code, HkPosition at)
{
    reader->goes_on = false;
    for (const char *c = code; *c && (reader->quote || *c != '!'); c++) {
        if (*c == '&' && ends_line(c + 1, !reader->quote)) {
            reader->goes_on = true;
            break;
        }
        if (reader->quote && *c == reader->quote)
            close_string(reader, at);
        else if (reader->quote)
            g_string_append_c(reader->quoted, *c);
        else if (*c == '\'' || *c == '"')
            open_string(reader, c, at);
        else if (*c == ';')
            finish(reader);
        else if (reader->text->len == 0 && g_ascii_isdigit(*c))
            reader->label = reader->label % 100000 * 10 + (*c - '0');
        else if (*c > ' ' || *c < 0)
            put(reader, g_ascii_tolower(*c), at);
        spell(reader, *c);
    }
    if (!reader->goes_on && !reader->is_fixed)
        finish(reader);
}

static void spell_directive(Reader *reader, const char *text)
{
    g_autoptr(GString) line = g_string_new(text);
    if (reader->is_fixed)
        finish(reader);
    hk_f_macros_expand(reader->macros, line);
    g_string_append_printf(reader->spelt_directives, "!%s\n", line->str);
}

/* `text` follows the comment's first character. */
static void read_directive(Reader *reader, const char *text)
{
    g_autofree char *line = g_ascii_strdown(text + (*text == '$'), -1);
    bool is_openmp = *text == '$' && (hk_f_after(line, "omp") || hk_f_after(line, "acc"));
    if (!is_openmp && !hk_f_after(line, "dir$") && !hk_f_after(line, "dec$") && !hk_f_after(line, "gcc$"))
        return;
    if (reader->source->keeps_spelling)
        spell_directive(reader, text);
    const char *rest = line + 3 + !is_openmp;
    bool continues = reader->directive_goes_on || (*rest && !g_ascii_isspace(*rest));
    rest += continues && *rest;
    rest += strspn(rest, " \t&");
    reader->directive_goes_on = strchr(rest, '&') != nullptr;
    if (!continues && hk_f_after(rest, "end"))
        return;
    if (!continues && reader->is_fixed)
        finish(reader);
    if (!continues)
        g_string_append_printf(reader->directives, "%s%.3s", reader->directives->len ? "\n" : "", line);
    if (reader->directives->len)
        g_string_append_printf(reader->directives, " %.*s", (int)strcspn(rest, "&!"), rest);
    g_string_truncate(reader->directives, strlen(g_strchomp(reader->directives->str)));
}

static bool is_fixed_comment(char first)
{
    return first && strchr("cCdD*!", first);
}

/* The column at which the code of a fixed-form line starts. A tab stands for all the columns before it. */
static size_t fixed_margin(const char *line, bool *continues)
{
    size_t tab = strcspn(line, "\t"), length = strlen(line);
    bool is_tabbed = tab < 6 && line[tab];
    *continues = is_tabbed ? line[tab + 1] >= '1' && line[tab + 1] <= '9'
                           : length > 5 && line[5] != ' ' && line[5] != '0';
    return is_tabbed ? tab + 1 + *continues : MIN(length, 6);
}

static void read_line(Reader *reader, GString *line, HkPosition at)
{
    size_t indent = strspn(line->str, " \t\f");
    bool is_comment = reader->is_fixed
                          ? is_fixed_comment(line->str[0]) || (line->str[indent] == '!' && indent != 5)
                          : line->str[indent] == '!';
    char *start = line->str + indent;
    if (is_comment && start[1] == '$' && start[2] && strchr(" \t&", start[2]) &&
        reader->source->dialect.uses_openmp) {
        start[0] = start[1] = ' ';
    } else if (is_comment || !*start) {
        if (*start && (start[1] == '$' || (line->len > indent + 4 && start[4] == '$')))
            read_directive(reader, start + 1);
        return;
    }
    if (reader->is_fixed) {
        bool continues;
        size_t margin = fixed_margin(line->str, &continues);
        g_string_truncate(line, MIN(line->len, margin + (size_t)reader->columns - 6));
        if (continues)
            g_string_erase(line, 0, (gssize)margin);
        else if (!ends_line(line->str, true))
            finish(reader);
        if (!continues && margin == 6)
            line->str[5] = ' ';
    }
    if (!reader->quote && !hk_f_macros_expand(reader->macros, line))
        fail(reader, at, "its macros expand past the limit of 1 MiB; check for one that doubles another");
    start = line->str + strspn(line->str, " \t\f");
    if (!reader->is_fixed && *start != '&')
        spell(reader, ' ');
    read_code(reader, start + (*start == '&' && reader->goes_on), at);
}

/* Obeys the directive or skips the C comment that starts at a line, and returns its last line; or else 0. */
static int read_cpp(Reader *reader, GString *line, HkPosition at)
{
    size_t indent = strspn(line->str, " \t"), length;
    bool is_comment = hk_f_after(line->str + indent, "/*");
    if ((line->str[indent] != '#' && !is_comment) || (reader->is_fixed && indent == 5) || reader->quote)
        return 0;
    while (at.line < at.file->line_starts.count) {
        const char *opening = g_strrstr(line->str, "/*");
        bool is_cut = line->str[line->len - 1] == '\\';
        if (!is_cut && (!opening || strstr(opening, "*/")))
            break;
        const char *text = hk_file_line(nullptr, at.file, ++at.line, &length);
        g_string_append_len(g_string_truncate(line, line->len - is_cut), text, (gssize)length);
    }
    g_autofree char *included =
        is_comment ? nullptr : hk_f_macros_obey(reader->macros, line->str + indent + 1);
    if (included)
        include(reader, at, included);
    return at.line;
}

static void read_file(Reader *reader, HkFile *file)
{
    g_autoptr(GString) line = g_string_new(nullptr);
    for (int number = 1; number <= file->line_starts.count && !reader->source->fault; number++) {
        size_t length;
        const char *text = hk_file_line(nullptr, file, number, &length);
        int last = read_cpp(reader, g_string_append_len(g_string_truncate(line, 0), text, (gssize)length),
                            (HkPosition){file, number});
        if (!last && !hk_f_macros_skip_line(reader->macros))
            read_line(reader, line, (HkPosition){file, number});
        number = MAX(number, last);
    }
    if (reader->depth == 0 || !reader->goes_on)
        finish(reader);
}

/* Whether what stands past column 72 is code, and not a card's number or a comment. */
static bool runs_past_standard(const char *line)
{
    size_t length = strcspn(line, "!");
    while (length > 0 && strchr(" \t&", line[length - 1]))
        length--;
    for (size_t i = STANDARD_COLUMNS; i < length; i++)
        if (i >= CARD_COLUMNS || !(g_ascii_isalnum(line[i]) || strchr(" .", line[i])))
            return true;
    return false;
}

/* Projects pass flags for long lines, and for free form in a .f file; without the flags, the text tells. */
static void find_form(Reader *reader)
{
    const HkDialect *dialect = &reader->source->dialect;
    HkFile *file = reader->source->file;
    const char *extension = strrchr(file->path, '.');
    reader->is_fixed = dialect->is_fixed || (!dialect->is_free && !strpbrk(extension, "09"));
    reader->columns = dialect->columns ? dialect->columns : STANDARD_COLUMNS;
    g_autoptr(GString) line = g_string_new(nullptr);
    bool has_code = dialect->is_fixed;
    for (int number = 1; reader->is_fixed && number <= file->line_starts.count; number++) {
        size_t length;
        const char *text = hk_file_line(nullptr, file, number, &length);
        if (length == 0 || is_fixed_comment(*text) || *text == '#')
            continue;
        g_string_append_len(g_string_truncate(line, 0), text, (gssize)length);
        if (ends_line(line->str, true))
            continue;
        reader->is_fixed = has_code || strspn(line->str, " 0123456789") >= MIN(5, strcspn(line->str, "\t")) ||
                           !g_ascii_isalpha(line->str[strspn(line->str, " ")]);
        has_code = true;
        if (!dialect->columns && runs_past_standard(line->str))
            reader->columns = LONGEST_STATEMENT;
    }
    reader->source->is_fixed = reader->is_fixed;
}

void hk_f_read_statements(HkSource *source, HkTakeStatement take, void *data)
{
    const char *text = source->file->text;
    bool uses_cpp = source->dialect.uses_cpp || strrchr(source->file->path, '.')[1] == 'F' || *text == '#' ||
                    strstr(text, "\n#");
    g_autoptr(HkMacros) macros = hk_f_macros_new(&source->dialect, uses_cpp);
    g_autoptr(GString) statement = g_string_new(nullptr);
    g_autoptr(GString) directives = g_string_new(nullptr);
    g_autoptr(GString) quoted = g_string_new(nullptr);
    g_autoptr(GArray) lines = g_array_sized_new(FALSE, FALSE, sizeof(int), 256);
    g_autoptr(GString) spelling = g_string_new(nullptr), spelt_directives = g_string_new(nullptr);
    g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(int));
    Reader reader = {source,
                     macros,
                     take,
                     data,
                     .text = statement,
                     .directives = directives,
                     .quoted = quoted,
                     .spelling = spelling,
                     .spelt_directives = spelt_directives,
                     .lines = lines,
                     .offsets = offsets};
    find_form(&reader);
    read_file(&reader, source->file);
}
