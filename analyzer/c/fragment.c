/* Bare fragments: declarations and loops with no function around them, whose extents are never declared. */
#include "analyzer/c/lower.h"

#include <string.h>

static int nesting(const HkToken *token, const char *open, const char *close)
{
    return token->in_directive ? 0 : hk_c_token_is(token, open) - hk_c_token_is(token, close);
}

/* The first token after the last function body or #include that comes before a loose loop; -1 without one. */
static int first_loose_token(HkTokens tokens)
{
    int first = 0, depth = 0;
    bool in_function = false;
    for (int i = 0; i < tokens.count; i++) {
        const HkToken *token = &tokens.items[i];
        if (depth == 0 && hk_c_token_starts_loop(token)) {
            while (tokens.items[first].in_directive)
                first++;
            return first;
        }
        if (depth == 0 && hk_c_token_is(token, "{"))
            in_function = i > 0 && hk_c_token_is(token - 1, ")");
        depth += nesting(token, "{", "}");
        if (depth < 0)
            break;
        if (depth == 0 && ((in_function && hk_c_token_is(token, "}")) ||
                           (token->in_directive && hk_c_token_is(token, "include"))))
            first = i + 1;
    }
    return -1;
}

char *hk_c_wrap_fragment(HkLowering *lowering)
{
    HkTokens tokens = hk_c_file_tokens(lowering, lowering->main_file);
    int first = first_loose_token(tokens), depth = 0;
    for (int i = 0; i < tokens.count; i++)
        depth += nesting(&tokens.items[i], "{", "}");
    if (first < 0 || depth != 0)
        return nullptr;
    const HkToken *token = &tokens.items[first];
    return g_strdup_printf("%.*svoid fragment(void) { %s\n}\n", (int)token->offset,
                           token->text - token->offset, token->text);
}

/* Whether the name stands in a subscript, an extent or a loop's header, where it can only be an integer. */
static bool is_used_as_integer(HkTokens tokens, const char *name)
{
    int brackets = 0, header = 0;
    for (int i = 0; i < tokens.count; i++) {
        const HkToken *token = &tokens.items[i];
        brackets += nesting(token, "[", "]");
        if (header > 0 || (i > 0 && hk_c_token_is(token - 1, "for")))
            header += nesting(token, "(", ")");
        if ((brackets > 0 || header > 0) && hk_c_token_is(token, name))
            return true;
    }
    return false;
}

char *hk_c_declare_extents(HkLowering *lowering)
{
    static const char undeclared[] = "use of undeclared identifier '";
    HkTokens tokens = hk_c_file_tokens(lowering, lowering->main_file);
    GString *declarations = g_string_new(nullptr);
    for (unsigned i = 0; i < libclang.getNumDiagnostics(lowering->tu); i++) {
        CXDiagnostic diagnostic = libclang.getDiagnostic(lowering->tu, i);
        const char *message = hk_c_string(lowering, libclang.getDiagnosticSpelling(diagnostic));
        libclang.disposeDiagnostic(diagnostic);
        if (!g_str_has_prefix(message, undeclared))
            continue;
        message += strlen(undeclared);
        g_autofree char *name = g_strndup(message, strcspn(message, "'"));
        if (is_used_as_integer(tokens, name))
            g_string_append_printf(declarations, "extern int %s;\n", name);
    }
    return g_string_free(declarations, FALSE);
}
