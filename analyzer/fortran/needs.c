/* The order in which files must be compiled, from their USE statements. */
#include "analyzer/fortran/text.h"

#include <string.h>

typedef struct {
    HkFortranLibrary *library;
    GHashTable *seen; /* HkSource */
    GStrvBuilder *paths;
    GRegex *use;
} Search;

static void add_needs(Search *search, const HkSource *source);

static void add_module(Search *search, const HkSource *from, const char *name)
{
    const HkPart *module = hk_f_find_part(search->library, from, name, true);
    if (!module || !g_hash_table_add(search->seen, module->source))
        return;
    add_needs(search, module->source);
    g_strv_builder_add(search->paths, module->source->file->path);
}

static void add_needs(Search *search, const HkSource *source)
{
    HK_EACH (const HkPart, part, source->parts) {
        g_autoptr(GMatchInfo) match = nullptr;
        if (part->ancestor)
            add_module(search, source, part->ancestor);
        for (g_regex_match(search->use, part->text->str, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, nullptr)) {
            g_autofree char *name = g_match_info_fetch(match, 1);
            add_module(search, source, name);
        }
    }
}

GStrv hk_fortran_needed_files(HkFortranLibrary *library, const char *path)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autoptr(GRegex) use = g_regex_new("^ *use +(?:, *non_intrinsic *)?(?::: *)?([a-z0-9_$]+)",
                                        G_REGEX_RAW | G_REGEX_MULTILINE, 0, nullptr);
    HkSource *source = hk_f_source_of(library, path);
    g_hash_table_add(seen, source);
    add_needs(&(Search){library, seen, paths, use}, source);
    return g_strv_builder_end(paths);
}
