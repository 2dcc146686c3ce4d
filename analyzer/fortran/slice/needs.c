/* Which items lack something, and which are kept. */
#include "analyzer/fortran/slice/slice.h"

#include <string.h>

HkSlicer *hk_f_slicer_new(HkFortranLibrary *library)
{
    HkArena *arena = hk_arena_new();
    HkSlicer *slicer = HK_MAKE(arena, HkSlicer, arena,
                               {.arena = arena,
                                .library = library,
                                .parts = g_hash_table_new(nullptr, nullptr),
                                .tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref)},
                               g_hash_table_new_full(nullptr, nullptr, nullptr, hk_f_source_free),
                               g_hash_table_new(nullptr, nullptr));
    slicer->selected = hk_f_table(&slicer->lowering);
    return slicer;
}

void hk_f_slicer_free(HkSlicer *slicer)
{
    g_ptr_array_unref(slicer->lowering.tables);
    g_hash_table_unref(slicer->lowering.parts);
    g_hash_table_unref(slicer->sections);
    g_hash_table_unref(slicer->spelt);
    hk_arena_free(slicer->arena);
}

static const char *search(HkSlicer *slicer, HkItem *item, GPtrArray *met)
{
    if (item->is_whole || item->visit == slicer->visits)
        return item->lacks;
    item->visit = slicer->visits;
    g_ptr_array_add(met, item);
    hk_f_item_read(slicer, item);
    for (int i = 0; !item->lacks && i < item->needs.count; i++)
        item->lacks = search(slicer, item->needs.items[i], met);
    return item->lacks;
}

/* Needs may form a ring, so an item is known to be whole only when the search that met it has found nothing.
 */
const char *hk_f_item_lacks(HkSlicer *slicer, HkItem *item)
{
    g_autoptr(GPtrArray) met = g_ptr_array_new();
    slicer->visits++;
    const char *lacks = search(slicer, item, met);
    for (guint i = 0; !lacks && i < met->len; i++)
        ((HkItem *)met->pdata[i])->is_whole = true;
    return lacks;
}

/* Nothing starts MPI in a driver. */
bool hk_f_sentence_is_idle(HkSlicer *slicer, const HkSentence *sentence)
{
    return sentence->callee &&
           (hk_f_item_lacks(slicer, sentence->items.items[0]) || hk_f_after(sentence->callee, "mpi_"));
}

HkList hk_f_idle_arguments(HkSlicer *slicer, const HkSentence *sentence)
{
    const HkItem *call = sentence->items.items[0];
    HkList locals = {};
    HK_EACH (HkItem, item, call->needs)
        if (item->is_local && item->section == call->section && !item->is_opaque &&
            strcmp(item->name, sentence->callee) != 0 && !hk_f_item_lacks(slicer, item))
            hk_list_add_once(slicer->arena, &locals, item);
    return locals;
}

bool hk_f_is_idle(HkSlicer *slicer, HkPart *part, HkPosition at, const char *callee, HkList *passed)
{
    const HkSection *section = hk_f_section(slicer, part);
    HK_EACH (const HkSentence, sentence, section->sentences) {
        const HkStatement *statement = sentence->statement;
        if (g_strcmp0(sentence->callee, callee) != 0 || at.line < statement->lines[0] ||
            at.line > statement->lines[statement->length - 1] ||
            strcmp(at.file->path, statement->file->path) != 0 || !hk_f_sentence_is_idle(slicer, sentence))
            continue;
        HkList locals = hk_f_idle_arguments(slicer, sentence);
        HK_EACH (const HkItem, local, locals)
            hk_list_add(slicer->arena, passed, local->name);
        return true;
    }
    return false;
}

static void keep(HkSlicer *slicer, HkItem *item);

static void keep_all(HkSlicer *slicer, const HkList *items)
{
    HK_EACH (HkItem, item, *items)
        keep(slicer, item);
}

/* A driver sets up what the analysis sees a guard read, even if the rest of that guard is not in reach. */
static void keep_calls(HkSlicer *slicer, const HkSection *section)
{
    HK_EACH (const HkSentence, sentence, section->sentences) {
        if (hk_f_sentence_is_idle(slicer, sentence)) {
            HkList locals = hk_f_idle_arguments(slicer, sentence);
            keep(slicer, sentence->guard);
            keep_all(slicer, &sentence->guard->needs);
            keep_all(slicer, &locals);
        } else if (sentence->callee) {
            keep_all(slicer, &sentence->items);
        }
    }
}

static void keep(HkSlicer *slicer, HkItem *item)
{
    HkSection *section = item->section;
    if (item->is_wanted || hk_f_item_lacks(slicer, item))
        return;
    item->is_wanted = true;
    HK_EACH (const HkImport, import, item->imports)
        hk_list_add(slicer->arena, &section->imports, import);
    HK_EACH (char, name, item->selected)
        g_hash_table_add(slicer->selected, name);
    if (item->is_binding)
        g_hash_table_add(slicer->selected, (char *)item->name);
    if (item->members.count > 0)
        hk_list_add(slicer->arena, &slicer->types, item);
    if (item == section->frame)
        hk_list_add(slicer->arena, &slicer->kept, section);
    keep_all(slicer, &item->needs);
    keep_all(slicer, &item->wishes);
    if (item == section->frame)
        keep_all(slicer, &section->operators);
    if (item == section->procedure)
        keep_calls(slicer, section);
}

/* Components give a type its layout, so all are kept. Any type may be the one whose binding is called. */
static bool keep_members(HkSlicer *slicer)
{
    bool has_grown = false;
    HK_EACH (const HkItem, type, slicer->types)
        HK_EACH (HkItem, member, type->members)
            if (!member->is_wanted && (!member->is_binding || strchr(member->name, '(') ||
                                       g_hash_table_contains(slicer->selected, member->name))) {
                keep(slicer, member);
                has_grown |= member->is_wanted;
            }
    return has_grown;
}

void hk_f_keep(HkSlicer *slicer, const HkList *roots)
{
    HK_EACH (HkSection, root, *roots) {
        HkPart *host = root->part->parent;
        root->is_root = true;
        keep(slicer,
             host ? hk_f_own_item(slicer, hk_f_section(slicer, host), root->part->name) : root->procedure);
    }
    while (keep_members(slicer))
        continue;
}
