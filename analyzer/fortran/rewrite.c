/* Writes statements for the grammar. Blanks come back after keywords, labelled loops become block loops,
 * input and output become calls, and what no analysis needs is left out. */
#include "analyzer/fortran/text.h"

#include <stdlib.h>
#include <string.h>

void hk_f_write_text(const HkWriter *writer, const char *from, const char *to)
{
    const HkStatement *statement = writer->statement;
    GString *text = writer->part->text;
    GArray *origins = writer->part->origins;
    to = to ? to : statement->text + statement->length;
    const HkOrigin *last = &g_array_index(origins, HkOrigin, origins->len - 1);
    for (const char *c = from; c < to; c++) {
        int line = statement->lines[c - statement->text];
        if (line == last->at.line)
            continue;
        g_array_append_val(origins, ((HkOrigin){text->len + (size_t)(c - from), {statement->file, line}}));
        last = &g_array_index(origins, HkOrigin, origins->len - 1);
    }
    g_string_append_len(text, from, to - from);
}

static void write_words(const HkWriter *writer, const char *words, const char *rest)
{
    g_string_append(writer->part->text, words);
    if (rest)
        hk_f_write_text(writer, rest, nullptr);
}

static void write_action(const HkWriter *writer, const char *text);

/* IF, WHERE and FORALL: a condition, and perhaps a statement. */
static void write_guarded(const HkWriter *writer, const char *words, const char *rest)
{
    const char *end = hk_f_skip_brackets(rest - 1);
    write_words(writer, words, nullptr);
    hk_f_write_text(writer, rest, end);
    if (strcmp(end, "then") == 0 || g_ascii_isdigit(*end) || !*end)
        write_words(writer, "", end);
    else if (hk_f_after(end, "then") && *words == 'e')
        write_words(writer, "then", nullptr);
    else
        write_action(writer, end);
}

/* The name of a construct, which may follow, is dropped. */
static void write_bracketed(const HkWriter *writer, const char *words, const char *rest)
{
    write_words(writer, words, nullptr);
    if (*rest == '(')
        hk_f_write_text(writer, rest, hk_f_skip_brackets(rest));
}

static void write_alone(const HkWriter *writer, const char *words, const char *rest)
{
    (void)rest;
    write_words(writer, words, nullptr);
}

/* All that matters of a transfer is which variables it reads or sets. */
static void write_transfer(const HkWriter *writer, const char *words, const char *rest)
{
    GString *text = writer->part->text;
    g_autoptr(HkArena) arena = hk_arena_new();
    HkList names = hk_f_names_in(arena, rest, rest + strlen(rest));
    g_string_append_printf(text, "call %s(", words);
    HK_EACH (const char, name, names)
        g_string_append_printf(text, "%s%s", name_index ? "," : "", name);
    g_string_append_c(text, ')');
}

static void write_do(const HkWriter *writer, const char *words, const char *rest)
{
    char *control;
    int label = (int)MIN(strtol(rest, &control, 10), G_MAXINT);
    HkArena *arena = writer->part->source->arena;
    g_array_append_val(writer->open_labels, label);
    hk_list_add(arena, &writer->part->loop_lines,
                HK_MAKE(arena, HkPosition, writer->statement->file, writer->statement->lines[0]));
    write_words(writer, words, control + (*control == ','));
}

static void write_end_do(const HkWriter *writer, const char *words, const char *rest)
{
    g_array_set_size(writer->open_labels, MAX(writer->open_labels->len, 1) - 1);
    write_alone(writer, words, rest);
}

/* An alternate return, `*10`, becomes a plain number. */
static void write_call(const HkWriter *writer, const char *words, const char *rest)
{
    GString *text = writer->part->text;
    size_t start = text->len;
    write_words(writer, words, rest);
    for (char *star = text->str + start; (star = strchr(star + 1, '*'));)
        *star = (char)(star[-1] == ',' || star[-1] == '(' ? '+' : '*');
}

/* Whatever stands between slashes is a block's name or a value. Each other stretch goes to `take`. */
static void split_at_slashes(const HkWriter *writer, const char *rest,
                             void (*take)(const HkWriter *, const char *, const char *, const char *))
{
    for (const char *label = rest; *rest;) {
        const char *end = hk_f_find_outside(rest, "/");
        end = end ? end : rest + strlen(rest);
        rest += *rest == ',';
        if (rest < end)
            take(writer, label, rest, end - (end[-1] == ','));
        label = end + (*end != '\0');
        rest = strchr(label, '/') ? strchr(label, '/') + 1 : label + strlen(label);
    }
}

static void take_saved(const HkWriter *writer, const char *label, const char *from, const char *to)
{
    (void)label;
    HkArena *arena = writer->part->source->arena;
    for (const char *c = from; c && c < to; c = hk_f_find_outside(c, ",")) {
        c += strspn(c, ",(:");
        hk_list_add(arena, &writer->part->saved,
                    hk_arena_printf(arena, "%.*s", (int)(hk_f_skip_name(c) - c), c));
    }
}

static void take_namelist(const HkWriter *writer, const char *label, const char *from, const char *to)
{
    HkArena *arena = writer->part->source->arena;
    hk_list_add(arena, &writer->part->groups,
                HK_MAKE(arena, HkGroup, hk_arena_printf(arena, "%.*s", (int)strcspn(label, "/"), label),
                        hk_f_names_in(arena, from, to), true));
}

static void take_common(const HkWriter *writer, const char *label, const char *from, const char *to)
{
    g_string_append_printf(writer->part->text, "common /c%.*s/", label < from ? (int)strcspn(label, "/") : 0,
                           label);
    hk_f_write_text(writer, from, to);
    g_string_append_c(writer->part->text, '\n');
}

static void write_slashed(const HkWriter *writer, const char *words, const char *rest)
{
    writer->part->saves_all |= *words == 's' && !*rest;
    split_at_slashes(writer, rest, *words == 'c' ? take_common : *words == 'n' ? take_namelist : take_saved);
}

/* A Cray pointer's target is declared like any array. */
static void write_pointer(const HkWriter *writer, const char *words, const char *rest)
{
    for (const char *comma; *rest == '(' && (comma = strchr(rest, ',')); rest += *rest == ',') {
        rest = hk_f_skip_brackets(rest);
        write_words(writer, words, nullptr);
        hk_f_write_text(writer, comma + 1, MAX(rest - 1, comma + 1));
        write_words(writer, "\n", nullptr);
    }
    if (*rest)
        write_words(writer, words, rest);
}

/* A longer keyword stands before any that it starts with. */
static const struct {
    const char *keyword, *words;
    void (*write)(const HkWriter *writer, const char *words, const char *rest);
} statements[] = {{"if(", "if(", write_guarded},
                  {"endif", "end if", write_alone},
                  {"enddo", "end do", write_end_do},
                  {"do", "do ", write_do},
                  {"call", "call ", write_call},
                  {"elseif(", "else if(", write_guarded},
                  {"elsewhere", "elsewhere", write_bracketed},
                  {"else", "else", write_alone},
                  {"use", "use ", write_words},
                  {"where(", "where(", write_guarded},
                  {"forall(", "forall(", write_guarded},
                  {"endwhere", "end where", write_alone},
                  {"endforall", "end forall", write_alone},
                  {"endselect", "end select", write_alone},
                  {"endassociate", "end associate", write_alone},
                  {"endblock", "end block", write_alone},
                  {"endtype", "end type", write_alone},
                  {"endenum", "end enum", write_alone},
                  {"selectcase", "select case", write_words},
                  {"selecttype", "select type", write_words},
                  {"selectrank", "select type", write_words},
                  {"casedefault", "case default", write_alone},
                  {"case", "case", write_bracketed},
                  {"classdefault", "class default", write_alone},
                  {"typeis(", "class default", write_alone},
                  {"classis(", "class default", write_alone},
                  {"rank", "class default", write_alone},
                  {"cycle", "cycle ", write_words},
                  {"exit", "exit ", write_words},
                  {"goto", "goto ", write_words},
                  {"return", "return", write_alone},
                  {"stop", "stop", write_alone},
                  {"errorstop", "stop", write_alone},
                  {"write", "write$", write_transfer},
                  {"print", "write$", write_transfer},
                  {"read", "read$", write_transfer},
                  {"inquire", "read$", write_transfer},
                  {"open", "write$", write_transfer},
                  {"close", "write$", write_transfer},
                  {"rewind", "write$", write_transfer},
                  {"backspace", "write$", write_transfer},
                  {"endfile", "write$", write_transfer},
                  {"flush", "write$", write_transfer},
                  {"deallocate", "continue", write_alone},
                  {"nullify", "continue", write_alone},
                  {"pause", "continue", write_alone},
                  {"sync", "continue", write_alone},
                  {"critical", "continue", write_alone},
                  {"endcritical", "continue", write_alone},
                  {"implicit", "implicit ", write_words},
                  {"dimension", "dimension ", write_words},
                  {"allocatable", "allocatable ", write_words},
                  {"pointer", "pointer ", write_pointer},
                  {"target", "target ", write_words},
                  {"external", "external ", write_words},
                  {"optional", "optional ", write_words},
                  {"value", "value ", write_words},
                  {"public", "public ", write_words},
                  {"private", "private ", write_words},
                  {"enumerator", "enumerator ", write_words},
                  {"procedure", "procedure ", write_words},
                  {"type", "type ", write_words},
                  {"common", "common", write_slashed},
                  {"namelist", "namelist", write_slashed},
                  {"data", "saved", write_slashed},
                  {"save", "saved", write_slashed},
                  {"format(", "", write_alone},
                  {"intrinsic", "", write_alone},
                  {"import", "", write_alone},
                  {"entry", "", write_alone},
                  {"volatile", "", write_alone},
                  {"protected", "", write_alone},
                  {"contiguous", "", write_alone},
                  {"bind(", "", write_alone},
                  {"sequence", "", write_alone},
                  {"final", "", write_alone},
                  {"asynchronous", "", write_alone}};

/* Old declarations may hold values between slashes, as DATA does. */
static void take_declared(const HkWriter *writer, const char *label, const char *from, const char *to)
{
    g_string_append(writer->part->text, label < from ? "," : "");
    hk_f_write_text(writer, from, to);
}

static void write_declaration(const HkWriter *writer, const char *text, const char *names)
{
    const char *rest = hk_f_after(text, "double");
    write_words(writer, rest ? "double " : "", nullptr);
    hk_f_write_text(writer, rest ? rest : text, names);
    if (hk_f_find_outside(names, "::")) {
        write_words(writer, "", names);
        return;
    }
    write_words(writer, "::", nullptr);
    names += *names == ',';
    split_at_slashes(writer, names, take_declared);
    if (hk_f_find_outside(names, "/"))
        split_at_slashes(writer, names, take_saved);
}

static void write_action(const HkWriter *writer, const char *text)
{
    const char *rest = nullptr;
    if (hk_f_is_assignment(text)) {
        write_words(writer, "", text);
        return;
    }
    if ((rest = hk_f_skip_type(text))) {
        write_declaration(writer, text, rest);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
        if (*text == *statements[i].keyword && (rest = hk_f_after(text, statements[i].keyword))) {
            if (hk_f_after(text, "implicitdouble"))
                write_words(writer, "implicit double ", rest + strlen("double"));
            else
                statements[i].write(writer, statements[i].words, rest);
            return;
        }
    write_words(writer, "", text);
}

void hk_f_write_label(const HkWriter *writer)
{
    if (writer->statement->label)
        g_string_append_printf(writer->part->text, "%d continue\n", writer->statement->label);
}

/* The grammar takes `class = 1` for an assignment only once the declarations are over. */
static bool starts_like_a_declaration(const char *text, const char *name_end)
{
    static const char *const keywords[] = {"class",     "common", "use",       "import",
                                           "procedure", "enum",   "interface", "character"};
    for (size_t i = 0; *name_end == '=' && i < G_N_ELEMENTS(keywords); i++)
        if (hk_f_after(text, keywords[i]) == name_end)
            return true;
    return false;
}

void hk_f_write_statement(const HkWriter *writer)
{
    const HkStatement *statement = writer->statement;
    const char *text = statement->text, *colon = hk_f_skip_name(text);
    GString *out = writer->part->text;
    bool is_labelled_after = hk_f_after(text, "endif") && !hk_f_is_assignment(text);
    writer->part->statements++;
    g_array_append_val(writer->part->origins, ((HkOrigin){out->len, {statement->file, statement->lines[0]}}));
    if (!is_labelled_after && (!hk_f_after(text, "format(") || hk_f_is_assignment(text)))
        hk_f_write_label(writer);
    if (statement->directives)
        g_array_append_val(
            writer->part->origins,
            ((HkOrigin){out->len, {statement->file, statement->lines[0]}, statement->directives}));
    if (starts_like_a_declaration(text, colon))
        g_string_append(out, "continue\n");
    bool is_named = colon[0] == ':' && colon[1] != ':';
    if (is_named)
        g_string_append_printf(out, "n_%.*s", (int)(colon + 1 - text), text);
    write_action(writer, is_named ? colon + 1 : text);
    g_string_append_c(out, '\n');
    if (is_labelled_after)
        hk_f_write_label(writer);
    for (GArray *open = writer->open_labels;
         statement->label && open->len > 0 && g_array_index(open, int, open->len - 1) == statement->label;)
        write_end_do(writer, "end do\n", nullptr);
}
