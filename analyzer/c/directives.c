/* Pragmas, read from the tokens: libclang hides the loops under OpenMP directives when it parses them itself.
 */
#include "analyzer/c/lower.h"

#include <string.h>

static void append_token(GString *text, const HkToken *token)
{
    bool is_word = g_ascii_isalnum(token->text[0]) || token->text[0] == '_';
    if (is_word && text->len > 0 && !strchr("(:\n", text->str[text->len - 1]))
        g_string_append_c(text, ' ');
    g_string_append_len(text, token->text, token->length);
}

/* Appends the text of each `_Pragma("...")` among the tokens. */
static void append_operators(GString *text, const HkToken *tokens, int count)
{
    for (int i = 0; i + 2 < count; i++)
        if (hk_c_token_is(&tokens[i], "_Pragma") && tokens[i + 2].text[0] == '"')
            g_string_append_printf(text, "%.*s\n", (int)tokens[i + 2].length - 2, tokens[i + 2].text + 1);
}

/* The number of tokens from `token` on that make up a `_Pragma`, or the use of a macro that holds one. */
static int read_operator(HkLowering *lowering, CXFile file, const HkToken *token, int left, GString *text)
{
    if (hk_c_token_is(token, "_Pragma") && left >= 4) {
        append_operators(text, token, 4);
        return 4;
    }
    CXCursor use =
        libclang.getCursor(lowering->tu, libclang.getLocationForOffset(lowering->tu, file, token->offset));
    if (use.kind != CXCursor_MacroExpansion)
        return 0;
    HkTokens definition = hk_c_tokens_of(lowering, libclang.getCursorReferenced(use));
    size_t before = text->len;
    append_operators(text, definition.items, definition.count);
    return text->len > before && left > 1 && hk_c_token_starts_loop(token + 1);
}

/* Maps the offset of each token that follows pragmas to their text. */
static GHashTable *scan(HkLowering *lowering, CXFile file)
{
    GHashTable *table = g_hash_table_new(nullptr, nullptr);
    g_hash_table_add(table, GUINT_TO_POINTER(G_MAXUINT)); /* marks the file as scanned */
    HkTokens tokens = hk_c_file_tokens(lowering, file);

    g_autoptr(GString) text = g_string_new(nullptr);
    for (int i = 0; i < tokens.count; i++) {
        const HkToken *token = &tokens.items[i];
        int left = tokens.count - i;
        if (token->starts_directive && left > 1 && hk_c_token_is(token + 1, "pragma")) {
            for (i++; i + 1 < tokens.count && tokens.items[i + 1].in_directive &&
                      !tokens.items[i + 1].starts_directive;)
                append_token(text, &tokens.items[++i]);
            g_string_append_c(text, '\n');
        } else if (!token->in_directive) {
            bool may_be_operator = hk_c_token_is(token, "_Pragma") ||
                                   (token->is_identifier && left > 1 && hk_c_token_starts_loop(token + 1));
            int taken = may_be_operator ? read_operator(lowering, file, token, left, text) : 0;
            i += MAX(taken - 1, 0);
            if (taken == 0 && text->len > 0) {
                g_hash_table_insert(table, GUINT_TO_POINTER(token->offset),
                                    (char *)hk_arena_printf(lowering->arena, "%s", g_strchomp(text->str)));
                g_string_truncate(text, 0);
            }
        }
    }

    return table;
}

/* Whether a word in capitals, as a macro that holds a pragma would be, stands just before the offset. */
static bool follows_macro(const HkFile *source, unsigned offset)
{
    const char *end = source->text + offset;
    while (end > source->text && g_ascii_isspace(end[-1]))
        end--;
    return end > source->text && (g_ascii_isupper(end[-1]) || end[-1] == '_');
}

/* Most files hold no pragma, and are not worth splitting into tokens. */
const char *hk_c_directives(HkLowering *lowering, CXCursor statement)
{
    CXFile file;
    unsigned offset;
    HkFile *source = hk_c_locate(lowering, libclang.getCursorLocation(statement), &file, &offset).file;
    GHashTable *table = g_hash_table_lookup(lowering->directives, source);
    if (!table) {
        table = strstr(source->text, "ragma") ? scan(lowering, file) : g_hash_table_new(nullptr, nullptr);
        g_hash_table_insert(lowering->directives, source, table);
    }
    if (!g_hash_table_contains(table, GUINT_TO_POINTER(G_MAXUINT)) && follows_macro(source, offset))
        g_hash_table_insert(lowering->directives, source, table = scan(lowering, file));
    return g_hash_table_lookup(table, GUINT_TO_POINTER(offset));
}
