#include "analyzer/c/lower.h"

#include <string.h>

enum { LONGEST_SPELLING = 80 };

static guint hash_cursor(const void *cursor)
{
    return libclang.hashCursor(*(const CXCursor *)cursor);
}

static gboolean equal_cursors(const void *a, const void *b)
{
    return libclang.equalCursors(*(const CXCursor *)a, *(const CXCursor *)b) != 0;
}

GHashTable *hk_c_cursor_table()
{
    return g_hash_table_new(hash_cursor, equal_cursors);
}

void *hk_c_recall(HkLowering *lowering, CXCursor declaration)
{
    CXCursor key = libclang.getCanonicalCursor(declaration);
    return g_hash_table_lookup(lowering->declarations, &key);
}

void hk_c_remember(HkLowering *lowering, CXCursor declaration, const void *meaning)
{
    CXCursor key = libclang.getCanonicalCursor(declaration);
    g_hash_table_insert(lowering->declarations, hk_arena_copy(lowering->arena, &key, sizeof key),
                        (void *)meaning);
}

typedef struct {
    HkArena *arena;
    HkCursors found;
    int capacity;
    bool only_expressions;
} Collector;

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor parent, void *data)
{
    (void)parent;
    Collector *collector = data;
    HkCursors *found = &collector->found;
    if (collector->only_expressions && !libclang.isExpression(cursor.kind))
        return CXChildVisit_Continue;
    if (found->count == collector->capacity) {
        collector->capacity = MAX(2, 2 * collector->capacity);
        CXCursor *items = HK_NEW_ARRAY(collector->arena, CXCursor, collector->capacity);
        for (int i = 0; i < found->count; i++)
            items[i] = found->items[i];
        found->items = items;
    }
    found->items[found->count++] = cursor;
    return CXChildVisit_Continue;
}

static HkCursors children(HkLowering *lowering, CXCursor cursor, bool only_expressions)
{
    Collector collector = {.arena = lowering->arena, .only_expressions = only_expressions};
    libclang.visitChildren(cursor, collect, &collector);
    return collector.found;
}

HkCursors hk_c_children(HkLowering *lowering, CXCursor cursor)
{
    return children(lowering, cursor, false);
}

HkCursors hk_c_operands(HkLowering *lowering, CXCursor cursor)
{
    return children(lowering, cursor, true);
}

const char *hk_c_string(HkLowering *lowering, CXString string)
{
    const char *text = libclang.getCString(string);
    text = text ? hk_arena_copy(lowering->arena, text, strlen(text) + 1) : "";
    libclang.disposeString(string);
    return text;
}

const char *hk_c_name(HkLowering *lowering, CXCursor cursor)
{
    return hk_c_string(lowering, libclang.getCursorSpelling(cursor));
}

static HkFile *file_of(HkLowering *lowering, CXFile handle)
{
    HkFile *file = g_hash_table_lookup(lowering->files, handle);
    if (file)
        return file;
    file = HK_NEW(lowering->arena, HkFile);
    file->path = hk_c_string(lowering, libclang.getFileName(handle));
    if (g_str_has_prefix(file->path, "./") && !libclang.File_isEqual(handle, lowering->main_file))
        file->path += 2;
    const char *text = libclang.getFileContents(lowering->tu, handle, &file->size_bytes);
    char *copy = hk_arena_alloc(lowering->arena, file->size_bytes + 1);
    file->text = text ? memcpy(copy, text, file->size_bytes) : copy;
    g_hash_table_insert(lowering->files, handle, file);
    return file;
}

HkPosition hk_c_locate(HkLowering *lowering, CXSourceLocation location, CXFile *file, unsigned *offset)
{
    unsigned line;
    libclang.getExpansionLocation(location, file, &line, nullptr, offset);
    return (HkPosition){file_of(lowering, *file ? *file : lowering->main_file), (int)line};
}

HkPosition hk_c_position(HkLowering *lowering, CXCursor cursor)
{
    CXFile file;
    return hk_c_locate(lowering, libclang.getCursorLocation(cursor), &file, nullptr);
}

/* Whether a line ends between two tokens, other than by a backslash. */
static bool line_ends(const char *from, const char *to)
{
    for (const char *c = from; c < to; c++)
        if (*c == '\\')
            c += strspn(c + 1, " \t") + 1, c += c[0] == '\r' && c[1] == '\n';
        else if (*c == '\n' || *c == '\r')
            return true;
    return false;
}

static bool is_skipped(const CXSourceRangeList *skipped, unsigned offset)
{
    for (unsigned i = 0; i < skipped->count; i++) {
        unsigned from, to;
        libclang.getExpansionLocation(libclang.getRangeStart(skipped->ranges[i]), nullptr, nullptr, nullptr,
                                      &from);
        libclang.getExpansionLocation(libclang.getRangeEnd(skipped->ranges[i]), nullptr, nullptr, nullptr,
                                      &to);
        if (from <= offset && offset < to)
            return true;
    }
    return false;
}

HkTokens hk_c_tokens(HkLowering *lowering, CXFile file, unsigned from, unsigned to)
{
    CXToken *raw;
    unsigned count;
    CXSourceRange range = libclang.getRange(libclang.getLocationForOffset(lowering->tu, file, from),
                                            libclang.getLocationForOffset(lowering->tu, file, to));
    libclang.tokenize(lowering->tu, range, &raw, &count);
    HkTokens tokens = {HK_NEW_ARRAY(lowering->arena, HkToken, count), 0};
    CXSourceRangeList *skipped = memchr(file_of(lowering, file)->text + from, '#', to - from)
                                     ? libclang.getSkippedRanges(lowering->tu, file)
                                     : nullptr;
    const char *text = file_of(lowering, file)->text;
    bool in_directive = false, line_is_fresh = true;
    for (unsigned i = 0, end = from; i < count; i++) {
        CXSourceRange extent = libclang.getTokenExtent(lowering->tu, raw[i]);
        unsigned start, line;
        libclang.getExpansionLocation(libclang.getRangeStart(extent), nullptr, &line, nullptr, &start);
        if (line_ends(text + end, text + start))
            in_directive = false, line_is_fresh = true;
        libclang.getExpansionLocation(libclang.getRangeEnd(extent), nullptr, nullptr, nullptr, &end);
        CXTokenKind kind = libclang.getTokenKind(raw[i]);
        if (kind == CXToken_Comment)
            continue;
        bool starts = line_is_fresh && text[start] == '#';
        in_directive |= starts;
        line_is_fresh = false;
        if (!skipped || !is_skipped(skipped, start))
            tokens.items[tokens.count++] =
                (HkToken){text + start, end - start, start, (int)line, kind == CXToken_Identifier,
                          in_directive, starts};
    }
    libclang.disposeTokens(lowering->tu, raw, count);
    if (skipped)
        libclang.disposeSourceRangeList(skipped);
    return tokens;
}

HkTokens hk_c_tokens_of(HkLowering *lowering, CXCursor cursor)
{
    CXSourceRange extent = libclang.getCursorExtent(cursor);
    CXFile file, last_file;
    unsigned from, to;
    hk_c_locate(lowering, libclang.getRangeStart(extent), &file, &from);
    hk_c_locate(lowering, libclang.getRangeEnd(extent), &last_file, &to);
    return file && file == last_file && from <= to ? hk_c_tokens(lowering, file, from, to) : (HkTokens){};
}

HkTokens hk_c_file_tokens(HkLowering *lowering, CXFile file)
{
    const HkFile *source = file_of(lowering, file);
    unsigned byte_order_mark = g_str_has_prefix(source->text, "\xef\xbb\xbf") ? 3 : 0;
    return hk_c_tokens(lowering, file, byte_order_mark, (unsigned)source->size_bytes);
}

bool hk_c_token_is(const HkToken *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}

bool hk_c_token_starts_loop(const HkToken *token)
{
    return !token->in_directive &&
           (hk_c_token_is(token, "for") || hk_c_token_is(token, "while") || hk_c_token_is(token, "do"));
}

const HkExpr *hk_c_spelled(HkLowering *lowering, const HkExpr *expr, CXCursor cursor)
{
    CXSourceRange extent = libclang.getCursorExtent(cursor);
    CXFile file, last_file;
    unsigned from, to;
    HkPosition at = hk_c_locate(lowering, libclang.getRangeStart(extent), &file, &from);
    hk_c_locate(lowering, libclang.getRangeEnd(extent), &last_file, &to);
    if (expr->kind == HK_EXPR_VAR || !hk_expr_is_place(expr) || file != last_file || from >= to ||
        to > at.file->size_bytes)
        return expr;
    HkExpr *own = hk_arena_copy(lowering->arena, expr, sizeof *expr);
    own->at = at;
    own->text =
        g_strdelimit((char *)hk_arena_printf(lowering->arena, "%.*s", (int)MIN(to - from, LONGEST_SPELLING),
                                             at.file->text + from),
                     "\r\n\t", ' ');
    return own;
}

CXCursor hk_c_bare(HkLowering *lowering, CXCursor cursor)
{
    while (cursor.kind == CXCursor_UnexposedExpr || cursor.kind == CXCursor_ParenExpr) {
        HkCursors inner = hk_c_operands(lowering, cursor);
        if (inner.count != 1)
            break;
        cursor = inner.items[0];
    }
    return cursor;
}
