/* Sorts a part's statements, and gives each name the stretches of them that declare it. */
#include "analyzer/fortran/slice/slice.h"

#include <string.h>

typedef struct {
    HkSlicer *slicer;
    HkSection *section;
    HkSentence *sentence;
    int children;
    HkItem *type;          /* whose definition is open */
    HkSentence *interface; /* the first statement of the block that is open */
    HkItem *generic;
    bool has_bindings, has_actions;
} Sorter;

static void keep_with(const Sorter *sorter, HkItem *item)
{
    sorter->sentence->kind = HK_SENTENCE_WHOLE;
    hk_list_add(sorter->slicer->arena, &sorter->sentence->items, item);
}

static void add_entry(const Sorter *sorter, HkItem *item, const HkSpan *entry)
{
    sorter->sentence->kind = HK_SENTENCE_LIST;
    hk_list_add(sorter->slicer->arena, &sorter->sentence->items, item);
    hk_list_add(sorter->slicer->arena, &sorter->sentence->entries, entry);
}

/* With the brackets of an operator, or the slashes of a COMMON block. */
static const char *full_name_at(const Sorter *sorter, const char *text)
{
    const char *end = hk_f_skip_name(text + (*text == '/'));
    bool is_operator =
        *end == '(' && hk_is_one_of(hk_f_name_at(sorter->slicer, text), "operator assignment read write");
    end = is_operator && (sorter->interface || sorter->has_bindings) ? hk_f_skip_brackets(end) : end;
    return hk_arena_printf(sorter->slicer->arena, "%.*s", (int)(end - text), text);
}

static HkItem *declared_item(const Sorter *sorter, const char *text)
{
    const char *name = full_name_at(sorter, text);
    if (!sorter->type)
        return hk_f_own_item(sorter->slicer, sorter->section, name);
    HK_EACH (HkItem, member, sorter->type->members)
        if (strcmp(member->name, name) == 0)
            return member;
    HkItem *member = hk_f_new_item(sorter->slicer, sorter->section, name);
    member->is_binding = sorter->has_bindings;
    hk_list_add(sorter->slicer->arena, &sorter->type->members, member);
    return member;
}

/* What the brackets of a type and its attributes hold. */
static void add_attributes(const Sorter *sorter, HkItem *item, const char *from, const char *to)
{
    HkList attributes = hk_f_split(sorter->slicer, from, to);
    HK_EACH (const HkSpan, attribute, attributes) {
        const char *open = memchr(attribute->from, '(', (size_t)(attribute->to - attribute->from));
        if (open && !hk_is_one_of(hk_f_name_at(sorter->slicer, attribute->from), "intent bind pass"))
            hk_f_add_span(sorter->slicer, item, open, attribute->to);
    }
}

/* nullptr unless it is such a variable as `is_local` speaks of. */
static const HkDeclared *as_local(const Sorter *sorter, const char *text, const char *name)
{
    const HkDeclared *declared = g_hash_table_lookup(sorter->section->names->declarations->names, name);
    bool is_local =
        declared && !sorter->type && sorter->section->part->kind != HK_PART_MODULE &&
        !hk_f_after(text, "character") && !hk_f_after(text, "class") &&
        !(declared->attributes & (HK_IS_PARAMETER | HK_IS_POINTER | HK_IS_DUMMY | HK_IS_EXTERNAL));
    return is_local ? declared : nullptr;
}

/* The name in `type(name)` or `class(name)`; or nullptr. */
static const char *derived_type_in(const Sorter *sorter, const char *text, const char *rest)
{
    const char *name = hk_f_after(text, "type(") ? hk_f_after(text, "type(") : hk_f_after(text, "class(");
    return name && *name != '*' && hk_f_skip_type(name) != rest - 1 ? hk_f_name_at(sorter->slicer, name)
                                                                    : nullptr;
}

static bool lacks_integer_kind(const Sorter *sorter, const char *text, const char *rest)
{
    const char *kind =
        hk_f_after(text, "integer(kind=") ? hk_f_after(text, "integer(kind=") : hk_f_after(text, "integer(");
    return kind && g_ascii_isalpha(*kind) && hk_f_skip_name(kind) == rest - 1 &&
           !hk_f_is_declared(sorter->slicer, sorter->section, hk_f_name_at(sorter->slicer, kind));
}

/* `rest` follows the type, or the keyword of a statement such as DIMENSION. A local integer, such as a
 * timer's count, does the same work in any kind. */
static void read_declaration(Sorter *sorter, const char *text, const char *rest)
{
    const char *colons = hk_f_find_outside(rest, "::"), *list = colons ? colons + 2 : rest + (*rest == ','),
               *type_name = derived_type_in(sorter, text, rest);
    bool is_opaque = type_name && !hk_f_is_declared(sorter->slicer, sorter->section, type_name),
         is_widened = lacks_integer_kind(sorter, text, rest);
    sorter->sentence->stand_in = is_opaque ? "integer(1) " : is_widened ? "integer(8) " : nullptr;
    HkList entries = hk_f_split(sorter->slicer, list, nullptr);
    HK_EACH (const HkSpan, entry, entries) {
        HkItem *item = declared_item(sorter, entry->from);
        const char *end = hk_f_skip_name(entry->from);
        const HkDeclared *local = as_local(sorter, text, item->name);
        bool binds_itself = item->is_binding && end == entry->to && !hk_f_after(text, "procedure(");
        add_attributes(sorter, item, is_opaque || (is_widened && local && !local->shape) ? rest : text, list);
        hk_f_add_span(sorter->slicer, item, binds_itself ? entry->from : end, entry->to);
        add_entry(sorter, item, entry);
        item->type_name = type_name ? type_name : item->type_name;
        item->is_opaque |= is_opaque;
        item->is_local |= local != nullptr;
    }
}

static void read_parameters(Sorter *sorter, [[maybe_unused]] const char *text, const char *rest)
{
    HkList entries = hk_f_split(sorter->slicer, rest, hk_f_skip_brackets(rest - 1) - 1);
    HK_EACH (const HkSpan, entry, entries) {
        hk_f_add_span(sorter->slicer, declared_item(sorter, entry->from), hk_f_skip_name(entry->from),
                      entry->to);
        add_entry(sorter, declared_item(sorter, entry->from), entry);
    }
}

/* The variables that a text names, and the COMMON blocks and namelists between its slashes. */
static HkList own_items_in(const Sorter *sorter, const char *text)
{
    HkList items = {}, names = hk_f_names_in(sorter->slicer->arena, text, text + strlen(text));
    HK_EACH (const char, name, names) {
        const HkDeclared *declared = g_hash_table_lookup(sorter->section->names->declarations->names, name);
        if (declared && !(declared->attributes & HK_IS_PARAMETER))
            hk_list_add(sorter->slicer->arena, &items, hk_f_own_item(sorter->slicer, sorter->section, name));
    }
    return items;
}

/* DATA and EQUIVALENCE stand or fall with all their variables, and a namelist with its name. */
static void read_joint(Sorter *sorter, const char *text, const char *rest)
{
    HkItem *joint = hk_f_new_item(sorter->slicer, sorter->section, "");
    HkList items = own_items_in(sorter, rest);
    hk_f_add_span(sorter->slicer, joint, rest, nullptr);
    keep_with(sorter, joint);
    HK_EACH (HkItem, item, items)
        if (*text != 'n' || strstr(rest, hk_arena_printf(sorter->slicer->arena, "/%s/", item->name)))
            hk_list_add(sorter->slicer->arena, &item->needs, joint);
}

/* A block may go on in later statements, and each of its members gives the next its place. */
static void read_common(Sorter *sorter, [[maybe_unused]] const char *text, const char *rest)
{
    HkArena *arena = sorter->slicer->arena;
    HkItem *joint = hk_f_new_item(sorter->slicer, sorter->section, "");
    keep_with(sorter, joint);
    for (const char *end; *rest; rest = end) {
        HkItem *block =
            hk_f_own_item(sorter->slicer, sorter->section, *rest == '/' ? full_name_at(sorter, rest) : "/");
        rest += *rest == '/' ? strcspn(rest + 1, "/") + 1 : 0;
        rest += *rest == '/';
        end = hk_f_find_outside(rest, "/") ? hk_f_find_outside(rest, "/") : rest + strlen(rest);
        hk_f_add_span(sorter->slicer, joint, rest, end);
        hk_list_add(arena, &block->needs, joint);
        hk_list_add(arena, &joint->needs, block);
        HkList members = hk_f_split(sorter->slicer, rest, end);
        HK_EACH (const HkSpan, member, members)
            hk_list_add(arena, &declared_item(sorter, member->from)->needs, block);
    }
}

static void read_frame(Sorter *sorter, const char *text, const char *rest)
{
    keep_with(sorter, sorter->section->frame);
    if (hk_f_after(text, "enumerator"))
        hk_f_add_span(sorter->slicer, sorter->section->frame, rest, nullptr);
    HkList rules = hk_f_after(text, "implicit") ? hk_f_split(sorter->slicer, rest, nullptr) : (HkList){};
    HK_EACH (const HkSpan, rule, rules) {
        const char *kind = strchr(rule->from, '(');
        if (kind && hk_f_skip_brackets(kind) < rule->to)
            hk_f_add_span(sorter->slicer, sorter->section->frame, kind, hk_f_skip_brackets(kind));
    }
}

static void read_save(Sorter *sorter, const char *text, const char *rest)
{
    (*rest ? read_declaration : read_frame)(sorter, text, rest);
}

static void read_import(Sorter *sorter, [[maybe_unused]] const char *text, [[maybe_unused]] const char *rest)
{
    sorter->sentence->kind = HK_SENTENCE_IMPORT;
}

static void read_contains(Sorter *sorter, [[maybe_unused]] const char *text,
                          [[maybe_unused]] const char *rest)
{
    sorter->sentence->kind = HK_SENTENCE_CONTAINS;
    sorter->has_bindings = sorter->type != nullptr;
    if (sorter->type)
        keep_with(sorter, sorter->type);
}

static void open_type(Sorter *sorter, [[maybe_unused]] const char *text, const char *rest)
{
    HkSlicer *slicer = sorter->slicer;
    const char *colons = strstr(rest, "::"), *parent = strstr(rest, ",extends(");
    sorter->type = hk_f_own_item(
        slicer, sorter->section,
        hk_arena_printf(slicer->arena, "type %s", hk_f_name_at(slicer, colons ? colons + 2 : rest)));
    sorter->type->type_name = parent ? hk_f_name_at(slicer, strchr(parent, '(') + 1) : nullptr;
    if (colons)
        add_attributes(sorter, sorter->type, rest, colons);
    keep_with(sorter, sorter->type);
}

static void read_in_type(Sorter *sorter, const char *text, [[maybe_unused]] const char *rest)
{
    if (sorter->type)
        keep_with(sorter, sorter->type);
    if (hk_f_after(text, "end"))
        sorter->type = nullptr, sorter->has_bindings = false;
}

static void read_generic_binding(Sorter *sorter, [[maybe_unused]] const char *text, const char *rest)
{
    const char *colons = strstr(rest, "::"), *arrow = strstr(rest, "=>");
    if (!colons || !arrow || !sorter->type)
        return;
    HkItem *generic = declared_item(sorter, colons + 2);
    HkList specifics = hk_f_split(sorter->slicer, arrow + 2, nullptr);
    add_entry(sorter, generic, HK_MAKE(sorter->slicer->arena, HkSpan, colons + 2, arrow + strlen(arrow)));
    HK_EACH (const HkSpan, specific, specifics)
        hk_list_add(sorter->slicer->arena, &generic->needs, declared_item(sorter, specific->from));
}

static void open_interface(Sorter *sorter, [[maybe_unused]] const char *text, const char *rest)
{
    sorter->interface = sorter->sentence;
    sorter->generic = *rest ? declared_item(sorter, rest) : nullptr;
    if (sorter->generic)
        keep_with(sorter, sorter->generic);
    if (sorter->generic && strchr(sorter->generic->name, '('))
        hk_list_add_once(sorter->slicer->arena, &sorter->section->operators, sorter->generic);
}

static void close_interface(Sorter *sorter, [[maybe_unused]] const char *text,
                            [[maybe_unused]] const char *rest)
{
    for (int i = 0; sorter->interface && i < sorter->interface->items.count; i++)
        keep_with(sorter, sorter->interface->items.items[i]);
    sorter->interface = nullptr, sorter->generic = nullptr;
}

static void read_procedures(Sorter *sorter, const char *text, const char *rest)
{
    if (!sorter->generic) {
        read_declaration(sorter, text, *rest == '(' ? hk_f_skip_brackets(rest) : rest);
        return;
    }
    hk_f_add_span(sorter->slicer, sorter->generic, rest, nullptr);
    keep_with(sorter, sorter->generic);
}

static void read_child(Sorter *sorter)
{
    HkPart *child = sorter->section->part->children.items[sorter->children++];
    HkItem *item = hk_f_own_item(sorter->slicer, sorter->section, child->name);
    item->body = child;
    keep_with(sorter, item);
    sorter->sentence->kind = HK_SENTENCE_CHILD;
    if (sorter->generic) {
        hk_list_add(sorter->slicer->arena, &sorter->generic->needs, item);
        hk_list_add(sorter->slicer->arena, &item->needs, sorter->generic);
    } else if (sorter->interface) {
        sorter->interface->kind = HK_SENTENCE_WHOLE;
        hk_list_add(sorter->slicer->arena, &sorter->interface->items, item);
    }
}

/* A longer keyword stands before any that it starts with. What has no reader is dropped. */
static const struct {
    const char *keyword;
    void (*read)(Sorter *sorter, const char *text, const char *rest);
} declarations[] = {{"use"},
                    {"public"},
                    {"private"},
                    {"protected"},
                    {"final"},
                    {"implicit", read_frame},
                    {"intrinsic", read_frame},
                    {"enumerator", read_frame},
                    {"enum", read_frame},
                    {"endenum", read_frame},
                    {"import", read_import},
                    {"contains", read_contains},
                    {"parameter(", read_parameters},
                    {"common", read_common},
                    {"data", read_joint},
                    {"equivalence", read_joint},
                    {"namelist", read_joint},
                    {"pointer(", read_joint},
                    {"save", read_save},
                    {"dimension", read_declaration},
                    {"allocatable", read_declaration},
                    {"pointer", read_declaration},
                    {"target", read_declaration},
                    {"external", read_declaration},
                    {"optional", read_declaration},
                    {"value", read_declaration},
                    {"volatile", read_declaration},
                    {"contiguous", read_declaration},
                    {"asynchronous", read_declaration},
                    {"intent(in)", read_declaration},
                    {"intent(out)", read_declaration},
                    {"intent(inout)", read_declaration},
                    {"bind(", read_joint},
                    {"procedure", read_procedures},
                    {"moduleprocedure", read_procedures},
                    {"generic", read_generic_binding},
                    {"type", open_type},
                    {"sequence", read_in_type},
                    {"endtype", read_in_type},
                    {"interface", open_interface},
                    {"abstractinterface", open_interface},
                    {"endinterface", close_interface}};

/* False if it is an action. The declarations of a BLOCK count as such. */
static bool read_specification(Sorter *sorter, const char *text)
{
    const char *rest = hk_f_after(text, "procedure") ? nullptr : hk_f_skip_type(text),
               *colon = hk_f_skip_name(text);
    if (hk_f_is_assignment(text) || (colon[0] == ':' && colon[1] != ':') || hk_f_after(text, "typeis(") ||
        (sorter->has_actions && !hk_f_after(text, "data") && !hk_f_after(text, "contains")))
        return false;
    if (rest)
        read_declaration(sorter, text, rest);
    for (size_t i = 0; !rest && i < G_N_ELEMENTS(declarations); i++)
        if ((rest = hk_f_after(text, declarations[i].keyword)) && declarations[i].read)
            declarations[i].read(sorter, text, rest);
    return rest != nullptr;
}

static void read_heading(const Sorter *sorter, const char *text)
{
    HkSection *section = sorter->section;
    HkList *needs = &section->procedure->needs;
    sorter->sentence->kind = HK_SENTENCE_HEADING;
    HK_EACH (const char, dummy, section->part->dummies)
        hk_list_add(sorter->slicer->arena, needs, hk_f_own_item(sorter->slicer, section, dummy));
    if (section->part->result) {
        hk_list_add(sorter->slicer->arena, needs,
                    hk_f_own_item(sorter->slicer, section, section->part->result));
        add_attributes(sorter, section->procedure, text, strstr(text, "function"));
    }
    /* Its body is in a submodule, or its arguments are declared in a module. */
    if (section->part->kind >= HK_PART_SUBROUTINE &&
        (hk_f_after(text, "moduleprocedure") || (section->part->is_interface && hk_f_after(text, "module"))))
        section->procedure->lacks = section->part->name;
}

static void read_directives(const Sorter *sorter, const char *lines)
{
    HkSlicer *slicer = sorter->slicer;
    g_autofree char *small = g_ascii_strdown(lines, -1);
    const char *text = hk_arena_printf(slicer->arena, "%s", small);
    HkItem *directives = sorter->sentence->directives = hk_f_new_item(slicer, sorter->section, "");
    directives->is_prose = true;
    hk_f_add_span(slicer, directives, text, nullptr);
    bool declares = sorter->section->part->kind == HK_PART_MODULE || strstr(text, "threadprivate");
    HkList named = declares ? own_items_in(sorter, text) : (HkList){};
    for (const char *slash = text; (slash = strstr(slash, "/")); slash++)
        if (g_hash_table_contains(sorter->section->items, full_name_at(sorter, slash)))
            hk_list_add(slicer->arena, &directives->wishes, declared_item(sorter, slash));
    HK_EACH (HkItem, item, named)
        hk_list_add(slicer->arena, &item->wishes, directives);
    hk_list_add(slicer->arena, &sorter->section->procedure->wishes, directives);
}

static void read_sentence(Sorter *sorter, const HkPart *spelt, const HkStatement *statement)
{
    HkSection *section = sorter->section;
    sorter->sentence = HK_MAKE(sorter->slicer->arena, HkSentence, .statement = statement);
    hk_list_add(sorter->slicer->arena, &section->sentences, sorter->sentence);
    if (statement->spelt_directives && statement->opens != spelt)
        read_directives(sorter, statement->spelt_directives);
    if (statement->opens == spelt)
        read_heading(sorter, statement->text);
    else if (statement->opens)
        read_child(sorter);
    else if (section->sentences.count == spelt->spelt.count && spelt->last_line < G_MAXINT - 1)
        sorter->sentence->kind = HK_SENTENCE_END;
    else if (!read_specification(sorter, statement->text))
        hk_f_read_action(sorter->slicer, section, sorter->sentence);
    sorter->has_actions |=
        sorter->sentence->kind == HK_SENTENCE_ACTION && strcmp(sorter->sentence->call, "block") == 0;
}

static const HkPart *with_spelling(HkSlicer *slicer, const HkPart *part)
{
    HkSource *spelt = g_hash_table_lookup(slicer->spelt, part->source);
    if (!spelt)
        g_hash_table_insert(slicer->spelt, part->source, spelt = hk_f_source_spelt(part->source));
    HK_EACH (const HkPart, each, part->source->parts)
        if (each == part && each_index < spelt->parts.count)
            return spelt->parts.items[each_index];
    return part;
}

HkSection *hk_f_section(HkSlicer *slicer, HkPart *part)
{
    HkSection *section = g_hash_table_lookup(slicer->sections, part);
    if (section)
        return section;
    section = HK_MAKE(slicer->arena, HkSection, part, hk_f_procedure(&slicer->lowering, part)->names,
                      .items = hk_f_table(&slicer->lowering), .aliases = hk_f_table(&slicer->lowering));
    g_hash_table_insert(slicer->sections, part, section);
    slicer->lowering.names = section->names;
    section->frame = hk_f_new_item(slicer, section, part->name);
    section->procedure = hk_f_new_item(slicer, section, part->name);
    if (part->parent)
        hk_list_add(slicer->arena, &section->frame->needs, hk_f_section(slicer, part->parent)->frame);
    const HkPart *spelt = with_spelling(slicer, part);
    Sorter sorter = {slicer, section};
    if (!section->names->declarations->tree || spelt->children.count != part->children.count)
        section->frame->lacks = part->name;
    else
        HK_EACH (const HkStatement, statement, spelt->spelt)
            read_sentence(&sorter, spelt, statement);
    hk_f_join_actions(slicer, section);
    return section;
}
