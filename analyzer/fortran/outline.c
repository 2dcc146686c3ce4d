/* Finds where each module and procedure starts and ends, and what its heading and its interfaces say. */
#include "analyzer/fortran/text.h"

#include <string.h>

enum { DEEPEST_PART = 64 };

/* An open part. */
typedef struct {
    HkPart *part;
    HkGroup *generic;
    bool has_contains, in_interface, in_type;
} Level;

typedef struct {
    HkSource *source;
    HkArena *arena;
    HkWriter writer;
    Level levels[DEEPEST_PART + 1]; /* the first is the file */
    int depth;
} Outline;

static const char *name_at(const Outline *outline, const char *text)
{
    return hk_arena_printf(outline->arena, "%.*s", (int)(hk_f_skip_name(text) - text), text);
}

static HkPart *open_part(Outline *outline, HkPartKind kind, const char *name)
{
    const HkStatement *statement = outline->writer.statement;
    Level *outer = &outline->levels[outline->depth];
    HkPart *part = HK_MAKE(outline->arena, HkPart, .kind = kind, .name = name, .source = outline->source,
                           .parent = outer->part, .at = {statement->file, statement->lines[0]},
                           .last_line = G_MAXINT - 1, .text = g_string_new("subroutine s\n"),
                           .origins = g_array_new(FALSE, FALSE, sizeof(HkOrigin)),
                           .is_interface = outer->in_interface, .parsed = G_ONCE_INIT);
    g_array_append_val(part->origins, ((HkOrigin){0, part->at}));
    hk_list_add(outline->arena, &outline->source->parts, part);
    if (outer->part)
        hk_list_add(outline->arena, &outer->part->children, part);
    if (outer->generic)
        hk_list_add(outline->arena, &outer->generic->members, name);
    if (outline->depth + 1 == DEEPEST_PART)
        outline->source->fault = hk_arena_printf(
            outline->arena,
            "%s:%d: error: procedures are nested past the limit of %d; check their END statements",
            part->at.file->path, part->at.line, DEEPEST_PART);
    outline->depth = MIN(outline->depth + 1, DEEPEST_PART);
    outline->levels[outline->depth] = (Level){.part = part};
    return outline->writer.part = part;
}

static void close_part(Outline *outline)
{
    const HkStatement *statement = outline->writer.statement;
    HkPart *part = outline->writer.part;
    g_array_append_val(part->origins, ((HkOrigin){part->text->len, {statement->file, statement->lines[0]}}));
    hk_f_write_label(&outline->writer);
    g_string_append(part->text, "end\n");
    part->last_line = statement->file == part->at.file ? statement->lines[0] : part->at.line;
    g_array_set_size(outline->writer.open_labels, 0);
    outline->writer.part = outline->levels[--outline->depth].part;
}

static void read_dummies(const Outline *outline, HkPart *part, const char *text)
{
    const char *end = *text == '(' ? hk_f_skip_brackets(text) : text, *result = strstr(end, "result(");
    for (const char *c = text + 1; c + 1 < end; c += strcspn(c, ",)") + 1)
        hk_list_add(outline->arena, &part->dummies, *c == '*' ? "return$" : name_at(outline, c));
    if (part->kind == HK_PART_FUNCTION)
        part->result = result ? name_at(outline, result + strlen("result(")) : part->name;
}

static const char *skip_prefix(const char *text)
{
    static const char *const prefixes[] = {"pure",          "impure", "elemental", "recursive",
                                           "non_recursive", "module", "attributes"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        const char *rest = hk_f_after(text, prefixes[i]);
        if (rest)
            return *rest == '(' ? hk_f_skip_brackets(rest) : rest;
    }
    return hk_f_skip_type(text);
}

static bool open_procedure(Outline *outline, const char *text)
{
    const char *type = nullptr, *name;
    bool is_elemental = false;
    for (const char *next; (next = skip_prefix(text)); text = next) {
        type = hk_f_skip_type(text) ? text : type;
        is_elemental |= hk_f_after(text, "elemental") != nullptr;
    }
    bool is_function = (name = hk_f_after(text, "function")) && strchr(name, '(');
    if (!is_function &&
        (type || !((name = hk_f_after(text, "subroutine")) || (name = hk_f_after(text, "procedure")))))
        return false;
    HkPart *part =
        open_part(outline, is_function ? HK_PART_FUNCTION : HK_PART_SUBROUTINE, name_at(outline, name));
    part->is_elemental = is_elemental;
    read_dummies(outline, part, name + strcspn(name, "("));
    if (type && part->result) {
        const char *rest = hk_f_after(type, "double");
        g_string_append(part->text, rest ? "double " : "");
        hk_f_write_text(&outline->writer, rest ? rest : type, hk_f_skip_type(type));
        g_string_append_printf(part->text, "::%s\n", part->result);
    }
    return true;
}

static bool open_unit(Outline *outline, const char *text)
{
    const char *rest;
    if ((rest = hk_f_after(text, "submodule(")))
        open_part(outline, HK_PART_MODULE, name_at(outline, hk_f_skip_brackets(rest - 1)))->ancestor =
            name_at(outline, rest);
    else if ((rest = hk_f_after(text, "module")) || (rest = hk_f_after(text, "blockdata")))
        open_part(outline, HK_PART_MODULE, name_at(outline, rest));
    else if ((rest = hk_f_after(text, "program")))
        open_part(outline, HK_PART_PROGRAM, name_at(outline, rest));
    return rest != nullptr;
}

static bool ends_part(const char *text)
{
    static const char *const kinds[] = {"subroutine", "function",  "module",   "submodule",
                                        "program",    "procedure", "blockdata"};
    const char *rest = hk_f_after(text, "end");
    for (size_t i = 0; rest && i < G_N_ELEMENTS(kinds); i++)
        if (!*rest || hk_f_after(rest, kinds[i]))
            return true;
    return false;
}

static void read_in_interface(Outline *outline, Level *level, const char *text)
{
    const char *names = hk_f_after(text, "moduleprocedure");
    names = names ? names : hk_f_after(text, "procedure");
    if (hk_f_after(text, "endinterface")) {
        level->in_interface = false, level->generic = nullptr;
    } else if (!names) {
        open_procedure(outline, text);
    } else if (level->generic) {
        HkList members = hk_f_names_in(outline->arena, names, names + strlen(names));
        HK_EACH (const char, member, members)
            hk_list_add(outline->arena, &level->generic->members, member);
    }
}

/* False if the statement is one for the grammar. */
static bool read_structure(Outline *outline, const char *text)
{
    Level *level = &outline->levels[outline->depth];
    const char *rest;
    if (level->in_interface) {
        read_in_interface(outline, level, text);
        return true;
    }
    if (!level->part)
        return open_unit(outline, text) || open_procedure(outline, text) || ends_part(text);
    if ((rest = hk_f_after(text, "interface")) || hk_f_after(text, "abstractinterface")) {
        level->in_interface = true;
        if (rest && *rest)
            hk_list_add(outline->arena, &level->part->groups,
                        level->generic = HK_MAKE(outline->arena, HkGroup, name_at(outline, rest)));
        return true;
    }
    if (ends_part(text)) {
        close_part(outline);
        return true;
    }
    if ((rest = hk_f_after(text, "type")) && *rest != '(' && !hk_f_after(rest, "is("))
        level->in_type = true;
    level->in_type &= !hk_f_after(text, "endtype");
    if (level->in_type)
        return hk_f_after(text, "private") != nullptr;
    if (strcmp(text, "contains") == 0)
        return level->has_contains = true;
    return level->has_contains && open_procedure(outline, text);
}

/* A heading belongs to both parts. The directives before it are the outer one's. */
static void keep_spelling(const Outline *outline, HkPart *outer, const HkStatement *statement,
                          bool is_heading)
{
    HkStatement *kept = hk_arena_copy(outline->arena, statement, sizeof *statement);
    kept->opens = is_heading ? outline->writer.part : nullptr;
    if (outer)
        hk_list_add(outline->arena, &outer->spelt, kept);
    if (is_heading)
        hk_list_add(outline->arena, &outline->writer.part->spelt, kept);
}

static void take(const HkStatement *statement, void *data)
{
    Outline *outline = data;
    HkPart *outer = outline->writer.part;
    int depth = outline->depth;
    outline->writer.statement = statement;
    bool is_structure = !hk_f_is_assignment(statement->text) && read_structure(outline, statement->text);
    if (!is_structure && !outer)
        (outer = open_part(outline, HK_PART_PROGRAM, "fragment"))->saves_all = true;
    if (!is_structure)
        hk_f_write_statement(&outline->writer);
    if (outline->source->keeps_spelling)
        keep_spelling(outline, outer, statement, is_structure && outline->depth > depth);
}

void hk_f_outline(HkSource *source)
{
    g_autoptr(GArray) open_labels = g_array_new(FALSE, FALSE, sizeof(int));
    Outline outline = {source, source->arena, {.open_labels = open_labels}};
    hk_f_read_statements(source, take, &outline);
    /* Only loose statements may go without an END; anything else is left for the grammar to refuse. */
    HkPart *last = outline.writer.part;
    if (last && last->kind == HK_PART_PROGRAM && strcmp(last->name, "fragment") == 0)
        g_string_append(last->text, "end\n");
}
