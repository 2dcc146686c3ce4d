/* Runs tree-sitter, and copies what it finds into a tree that is quick to walk. */
#include "analyzer/fortran/syntax.h"

#include <string.h>
#include <tree_sitter/api.h>

const TSLanguage *tree_sitter_fortran();

enum { DROPPED = 255 };

/* The kind of each of the grammar's symbols. */
static void *classify_symbols(void *unused)
{
    (void)unused;
#define HK_ROW(kind, names) [HK_F_##kind] = " " names " ",
    static const char *const names[] = {HK_SYNTAX_KINDS(HK_ROW)};
#undef HK_ROW
    static uint8_t kinds[1 << 16];
    const TSLanguage *language = tree_sitter_fortran();
    for (uint32_t symbol = 0; symbol < ts_language_symbol_count(language); symbol++) {
        char word[80];
        g_snprintf(word, sizeof word, " %s ", ts_language_symbol_name(language, (TSSymbol)symbol));
        bool is_named = ts_language_symbol_type(language, (TSSymbol)symbol) == TSSymbolTypeRegular;
        kinds[symbol] = !is_named ? HK_F_TOKEN
                        : hk_f_after(word, " end_") || strcmp(word, " subroutine_statement ") == 0
                            ? DROPPED
                            : HK_F_OTHER;
        for (size_t kind = HK_F_NAME; is_named && kind < G_N_ELEMENTS(names); kind++)
            if (strstr(names[kind], word))
                kinds[symbol] = (uint8_t)kind;
    }
    return kinds;
}

typedef struct {
    HkArena *arena;
    const HkPart *part;
    const uint8_t *kinds;
    TSTreeCursor cursor;
    GArray *pending; /* HkSyntax: the parts of the nodes that are open */
    const HkOrigin *origin;
} Copier;

/* Nodes are met in the order of the text. */
static const HkOrigin *origin_at(Copier *copier, size_t offset)
{
    const GArray *origins = copier->part->origins;
    const HkOrigin *last = &g_array_index(origins, HkOrigin, origins->len - 1);
    while (copier->origin < last && copier->origin[1].offset <= offset)
        copier->origin++;
    return copier->origin;
}

static void copy(Copier *copier, bool keeps_tokens)
{
    TSNode node = ts_tree_cursor_current_node(&copier->cursor);
    unsigned kind = copier->kinds[ts_node_symbol(node)];
    if (kind == DROPPED || (kind == HK_F_TOKEN && !keeps_tokens))
        return;
    uint32_t start = ts_node_start_byte(node);
    HkSyntax own = {(HkSyntaxKind)kind,
                    0,
                    (int)(ts_node_end_byte(node) - start),
                    nullptr,
                    copier->part->text->str + start,
                    origin_at(copier, start)};
    guint first = copier->pending->len;
    if (kind == HK_F_NAME || kind == HK_F_NUMBER || kind == HK_F_TOKEN) {
        own.text =
            memcpy(hk_arena_alloc(copier->arena, (size_t)own.length + 1), own.text, (size_t)own.length);
    } else if (ts_tree_cursor_goto_first_child(&copier->cursor)) {
        do
            copy(copier, kind == HK_F_OPERATION || kind == HK_F_RANGE);
        while (ts_tree_cursor_goto_next_sibling(&copier->cursor));
        ts_tree_cursor_goto_parent(&copier->cursor);
        own.count = (int)(copier->pending->len - first);
        own.parts = hk_arena_copy(copier->arena, &g_array_index(copier->pending, HkSyntax, first),
                                  (size_t)own.count * sizeof own);
    }
    g_array_set_size(copier->pending, first + 1);
    g_array_index(copier->pending, HkSyntax, first) = own;
}

/* The parser stops at the first error: recovering can take long, and what it then makes is not trusted. */
static bool stop_at_error(TSParseState *state)
{
    *(uint32_t *)state->payload = state->current_byte_offset;
    return state->has_error;
}

static const char *read_text(void *text, uint32_t offset, TSPoint point, uint32_t *length)
{
    (void)point;
    const GString *whole = text;
    offset = MIN(offset, (uint32_t)whole->len);
    *length = (uint32_t)whole->len - offset;
    return whole->str + offset;
}

/* An error node may start with statements that are sound, so the place is that of its first loose token. */
static uint32_t first_error(TSNode node)
{
    for (uint32_t i = 0; i < ts_node_child_count(node); i++) {
        TSNode child = ts_node_child(node, i);
        if (ts_node_has_error(child))
            return first_error(child);
    }
    return ts_node_is_error(node) && ts_node_start_byte(node) == 0 ? ts_node_end_byte(node) - 1
                                                                   : ts_node_start_byte(node);
}

static TSTree *parse(const HkPart *part, uint32_t *error_offset)
{
    static GPrivate own_parser = G_PRIVATE_INIT((GDestroyNotify)ts_parser_delete);
    TSParser *parser = g_private_get(&own_parser);
    if (!parser) {
        g_private_set(&own_parser, parser = ts_parser_new());
        ts_parser_set_language(parser, tree_sitter_fortran());
    }
    TSTree *tree = ts_parser_parse_with_options(
        parser, nullptr, (TSInput){part->text, read_text, TSInputEncodingUTF8, nullptr},
        (TSParseOptions){error_offset, stop_at_error});
    ts_parser_reset(parser);
    if (!tree || !ts_node_has_error(ts_tree_root_node(tree)))
        return tree;
    *error_offset = first_error(ts_tree_root_node(tree));
    ts_tree_delete(tree);
    return nullptr;
}

const HkSyntax *hk_f_parse(HkArena *arena, const HkPart *part, HkPosition *error_at)
{
    static GOnce kinds = G_ONCE_INIT;
    g_autoptr(GArray) pending = g_array_sized_new(FALSE, FALSE, sizeof(HkSyntax), 64);
    Copier copier = {arena, part, g_once(&kinds, classify_symbols, nullptr), .pending = pending,
                     .origin = &g_array_index(part->origins, HkOrigin, 0)};
    uint32_t error_offset = 0;
    TSTree *tree = parse(part, &error_offset);
    if (!tree) {
        *error_at = origin_at(&copier, error_offset)->at;
        return nullptr;
    }
    copier.cursor = ts_tree_cursor_new(ts_node_child(ts_tree_root_node(tree), 0));
    copy(&copier, false);
    ts_tree_cursor_delete(&copier.cursor);
    ts_tree_delete(tree);
    return hk_arena_copy(arena, pending->data, sizeof(HkSyntax));
}

const HkSyntax *hk_f_part(const HkSyntax *node, HkSyntaxKind kind)
{
    HK_EACH_PART (part, node)
        if (part->kind == kind)
            return part;
    return nullptr;
}

bool hk_f_starts(const HkSyntax *node, const char *text)
{
    return hk_f_after(node->text, text) != nullptr;
}

const char *hk_f_first_name(const HkSyntax *node)
{
    while (node->kind == HK_F_INDEXED || node->kind == HK_F_MEMBER || node->kind == HK_F_INITIALISED)
        node = node->parts;
    return node->kind == HK_F_NAME ? node->text : nullptr;
}

const char *hk_f_last_name(const HkSyntax *node)
{
    while (node->kind == HK_F_INDEXED)
        node = node->parts;
    return hk_f_first_name(node->kind == HK_F_MEMBER ? &node->parts[1] : node);
}

void hk_f_range_parts(const HkSyntax *range, const HkSyntax *parts[3])
{
    int colons = 0;
    parts[0] = parts[1] = parts[2] = nullptr;
    HK_EACH_PART (part, range)
        if (part->kind == HK_F_TOKEN)
            colons += part->length;
        else
            parts[MIN(colons, 2)] = part;
}
