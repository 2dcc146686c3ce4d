/* Writes what is kept: a file for each of the user's, so that the compiler can inline what it could before
 * and nothing more. Each procedure takes its names straight from the modules that declare them. */
#include "analyzer/fortran/slice/slice.h"

#include <string.h>

typedef struct {
    HkSlicer *slicer;
    HkArena *arena; /* the caller's */
    HkSlice slice;
    const HkSource *own;
    HkList sources; /* HkSource: those that have been started */
    HkCards cards;
} Writer;

static bool is_kept(const HkList *items)
{
    HK_EACH (const HkItem, item, *items)
        if (item->is_wanted)
            return true;
    return false;
}

/* nullptr if nothing of the part is kept. */
static const HkSection *kept_section(const Writer *writer, const HkPart *part)
{
    const HkSection *section = g_hash_table_lookup(writer->slicer->sections, part);
    return section && section->frame->is_wanted ? section : nullptr;
}

static bool is_module(const HkSection *section)
{
    return section->part->kind <= HK_PART_MODULE && !section->is_root;
}

static void write_use(Writer *writer, const HkStatement *heading, const HkImport *import, GHashTable *written)
{
    const char *text =
        strcmp(import->local, import->name) == 0
            ? hk_arena_printf(writer->slicer->arena, "%s, only: %s", import->module, import->name)
            : hk_arena_printf(writer->slicer->arena, "%s, only: %s => %s", import->module, import->local,
                              import->name);
    if (!g_hash_table_add(written, (char *)text))
        return;
    hk_f_cards_begin(&writer->cards, heading, 0);
    hk_f_cards_print(&writer->cards, "use %s", text);
}

static bool is_there(const Writer *writer, const HkImport *import)
{
    const char *type = hk_arena_printf(writer->slicer->arena, "type %s", import->name);
    for (int i = 0; import->home && i < 2; i++) {
        const HkItem *item = g_hash_table_lookup(import->home->items, i ? type : import->name);
        if (item && item->is_wanted)
            return true;
    }
    return !import->home;
}

static void write_uses(Writer *writer, const HkSection *section, const HkStatement *heading)
{
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    HK_EACH (const HkImport, import, section->imports) {
        if (!is_there(writer, import))
            continue;
        write_use(writer, heading, import, written);
        for (int i = 0; import->home && i < import->home->operators.count; i++) {
            const HkItem *generic = import->home->operators.items[i];
            if (generic->is_wanted)
                write_use(writer, heading, &(HkImport){generic->name, generic->name, import->module},
                          written);
        }
    }
}

static void write_heading(Writer *writer, const HkSection *section, const HkSentence *first)
{
    const HkStatement *statement = first->statement;
    const char *separate = hk_f_after(statement->text, "module");
    if (is_module(section) || first->kind == HK_SENTENCE_HEADING)
        hk_f_cards_begin(&writer->cards, statement, 0);
    if (is_module(section))
        hk_f_cards_print(&writer->cards, "module " HK_SLICE_PREFIX "%s", section->part->name);
    else if (first->kind == HK_SENTENCE_HEADING)
        hk_f_cards_copy(&writer->cards, statement, separate ? separate : statement->text, nullptr);
    write_uses(writer, section, statement);
}

/* Up to `end`, without the attributes that limit access. */
static void write_attributes(Writer *writer, const HkStatement *statement, const char *from, const char *end)
{
    for (const char *c = from; c < end; c = hk_f_skip_brackets(c))
        if (*c == ',' && hk_is_one_of(hk_f_name_at(writer->slicer, c + 1), "public private protected")) {
            hk_f_cards_copy(&writer->cards, statement, from, c);
            from = hk_f_skip_name(c + 1);
        }
    hk_f_cards_copy(&writer->cards, statement, from, end);
}

static void write_whole(Writer *writer, const HkStatement *statement)
{
    const char *colons = hk_f_after(statement->text, "type") ? strstr(statement->text, "::") : nullptr;
    hk_f_cards_begin(&writer->cards, statement, statement->label);
    if (colons)
        write_attributes(writer, statement, statement->text, colons);
    hk_f_cards_copy(&writer->cards, statement, colons ? colons : statement->text, nullptr);
}

static void write_list(Writer *writer, const HkSentence *sentence)
{
    const HkStatement *statement = sentence->statement;
    const HkSpan *first = sentence->entries.items[0],
                 *last = sentence->entries.items[sentence->entries.count - 1];
    const char *comma = "";
    hk_f_cards_begin(&writer->cards, statement, 0);
    hk_f_cards_print(&writer->cards, "%s", sentence->stand_in ? sentence->stand_in : "");
    write_attributes(writer, statement,
                     sentence->stand_in ? hk_f_skip_type(statement->text) : statement->text, first->from);
    HK_EACH (const HkSpan, entry, sentence->entries)
        if (((const HkItem *)sentence->items.items[entry_index])->is_wanted) {
            hk_f_cards_print(&writer->cards, "%s", comma);
            hk_f_cards_copy(&writer->cards, statement, entry->from, entry->to);
            comma = ",";
        }
    hk_f_cards_copy(&writer->cards, statement, last->to, nullptr);
}

static bool is_pure(const Writer *writer, const HkPart *part)
{
    const HkSentence *heading = kept_section(writer, part)->sentences.items[0];
    return heading->kind == HK_SENTENCE_HEADING &&
           g_regex_match_simple("^(?!.*impure).*(pure|elemental).*(subroutine|function)",
                                heading->statement->text, G_REGEX_RAW, 0);
}

static void write_idle(Writer *writer, const HkSection *section, const HkSentence *sentence)
{
    const HkStatement *statement = sentence->statement;
    HkList locals = hk_f_idle_arguments(writer->slicer, sentence);
    hk_f_cards_begin(&writer->cards, statement, statement->label);
    if (sentence->guard->is_wanted)
        hk_f_cards_copy(&writer->cards, statement, statement->text, sentence->call);
    if (!*sentence->callee || is_pure(writer, section->part)) {
        hk_f_cards_print(&writer->cards, "%s", *sentence->callee ? "continue" : "if (.false.) then");
        return;
    }
    hk_f_cards_print(&writer->cards, "call hk_idle_%d(", ++writer->slice.idle_calls);
    HK_EACH (const HkItem, local, locals)
        hk_f_cards_print(&writer->cards, "%s%s", local_index ? ", " : "", local->name);
    hk_f_cards_print(&writer->cards, ")");
}

/* Compilers inline a private procedure into its only caller, so it stays private only if it loses no callers.
 */
static bool stays_private(const Writer *writer, const HkSection *host, const HkPart *procedure)
{
    const HkSection *section = kept_section(writer, procedure);
    if (!section || section->is_root || procedure->is_interface ||
        (host->part->kind == HK_PART_MODULE && hk_f_exports(host->names, procedure->name)))
        return false;
    HK_EACH (const HkPart, other, host->part->children)
        if (!kept_section(writer, other) && strstr(other->text->str, procedure->name))
            return false;
    const HkDeclared *declared = g_hash_table_lookup(host->names->declarations->names, procedure->name);
    return !declared->group && !host->part->ancestor;
}

static void write_contains(Writer *writer, const HkSection *section, const HkStatement *statement)
{
    HK_EACH (const HkPart, child, section->part->children)
        if (is_module(section) && stays_private(writer, section, child)) {
            hk_f_cards_begin(&writer->cards, statement, 0);
            hk_f_cards_print(&writer->cards, "private %s", child->name);
        }
    write_whole(writer, statement);
}

static void write_section(Writer *writer, const HkSection *section);

static void write_sentence(Writer *writer, const HkSection *section, const HkSentence *sentence)
{
    const HkStatement *statement = sentence->statement;
    bool acts = sentence->kind == HK_SENTENCE_ACTION;
    if (sentence->directives && sentence->directives->is_wanted)
        hk_f_cards_directives(&writer->cards, statement);
    if (sentence->kind == HK_SENTENCE_IMPORT || (sentence->kind == HK_SENTENCE_END && is_module(section))) {
        hk_f_cards_begin(&writer->cards, statement, 0);
        hk_f_cards_print(&writer->cards, "%s", sentence->kind == HK_SENTENCE_END ? "end module" : "import");
    } else if (sentence->kind == HK_SENTENCE_CONTAINS) {
        write_contains(writer, section, statement);
    } else if (acts && !is_module(section) && hk_f_sentence_is_idle(writer->slicer, sentence)) {
        write_idle(writer, section, sentence);
    } else if (sentence->kind != HK_SENTENCE_END && !is_kept(&sentence->items)) {
        return;
    } else if (sentence->kind == HK_SENTENCE_CHILD) {
        write_section(writer, kept_section(writer, ((const HkItem *)sentence->items.items[0])->body));
    } else if (sentence->kind == HK_SENTENCE_LIST) {
        write_list(writer, sentence);
    } else {
        write_whole(writer, statement);
    }
}

static void write_section(Writer *writer, const HkSection *section)
{
    write_heading(writer, section, section->sentences.items[0]);
    HK_EACH (const HkSentence, sentence, section->sentences)
        write_sentence(writer, section, sentence);
}

static void write_source(Writer *writer, const HkSource *source)
{
    if (hk_list_has(&writer->sources, source))
        return;
    hk_list_add(writer->slicer->arena, &writer->sources, source);
    HK_EACH (const HkPart, part, source->parts)
        for (int i = 0; kept_section(writer, part) && i < kept_section(writer, part)->imports.count; i++) {
            const HkImport *import = kept_section(writer, part)->imports.items[i];
            if (import->home && is_there(writer, import))
                write_source(writer, import->home->part->source);
        }
    g_autoptr(GString) text = g_string_new(nullptr);
    writer->cards = (HkCards){text, source->is_fixed};
    HK_EACH (const HkPart, part, source->parts)
        if (!part->parent && kept_section(writer, part))
            write_section(writer, kept_section(writer, part));
    g_autofree char *name = g_path_get_basename(source->file->path);
    hk_list_add(writer->arena, &writer->slice.files,
                HK_MAKE(writer->arena, HkSliceFile,
                        hk_arena_printf(writer->arena, "%.*s.%s", (int)(strrchr(name, '.') - name), name,
                                        source->is_fixed ? "f" : "f90"),
                        hk_arena_printf(writer->arena, "%s\n", text->str), source == writer->own));
}

static HkList roots_of(HkSlicer *slicer, const HkSource *source, const HkList *functions)
{
    HkList roots = {};
    HK_EACH (HkPart, part, source->parts)
        HK_EACH (const HkFunction, function, *functions)
            if (function->name == part->name && function->at.line == part->at.line)
                hk_list_add(slicer->arena, &roots, hk_f_section(slicer, part));
    return roots;
}

HkSlice hk_fortran_slice(HkFortranLibrary *library, const char *path, const HkList *functions, HkArena *arena)
{
    g_autoptr(HkSlicer) slicer = hk_f_slicer_new(library);
    Writer writer = {slicer, arena, .own = hk_f_source_of(library, path)};
    HkList roots = roots_of(slicer, writer.own, functions);
    HK_EACH (const HkSection, root, roots)
        if (hk_f_item_lacks(slicer, root->procedure))
            return (HkSlice){.lacks = hk_arena_printf(arena, "%s", root->procedure->lacks)};
    hk_f_keep(slicer, &roots);
    HK_EACH (const HkSection, section, slicer->kept)
        write_source(&writer, section->part->source);
    return writer.slice;
}
