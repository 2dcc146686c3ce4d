/* After an error clang drops statements and turns unknown types into int, often with no further word. So a
 * function is distrusted if it holds an error, or names anything whose declaration is distrusted. */
#include "analyzer/c/lower.h"

#include <string.h>

typedef struct {
    CXFile file;
    unsigned offset;
    const char *message;
} Fault;

typedef struct {
    CXCursor cursor;
    HkTokens tokens;
    const char *damage;
} Declaration;

static bool is_error(CXDiagnostic diagnostic)
{
    return libclang.getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
}

bool hk_c_has_errors(HkLowering *lowering)
{
    bool found = false;
    for (unsigned i = 0; !found && i < libclang.getNumDiagnostics(lowering->tu); i++) {
        CXDiagnostic diagnostic = libclang.getDiagnostic(lowering->tu, i);
        found = is_error(diagnostic);
        libclang.disposeDiagnostic(diagnostic);
    }
    return found;
}

HkList hk_c_missing_headers(HkLowering *lowering)
{
    HkList names = {};
    for (unsigned i = 0; i < libclang.getNumDiagnostics(lowering->tu); i++) {
        CXDiagnostic diagnostic = libclang.getDiagnostic(lowering->tu, i);
        const char *what = hk_c_string(lowering, libclang.getDiagnosticSpelling(diagnostic)),
                   *end = strstr(what, "' file not found");
        libclang.disposeDiagnostic(diagnostic);
        if (end)
            hk_list_add(lowering->arena, &names,
                        hk_arena_printf(lowering->arena, "%.*s", (int)(end - what - 1), what + 1));
    }
    return names;
}

static const char *remedy(const char *message)
{
    if (strstr(message, "file not found"))
        return "name the folder that holds it with -I DIR";
    if (strstr(message, "byte order mark"))
        return "save the file as UTF-8";
    if (strstr(message, "undeclared identifier") || strstr(message, "unknown type name"))
        return "declare it, or pass the -D and -I flags that the build uses";
    return "correct the source, or pass the flags that the build uses after --";
}

/* With a header missing, a call to an undeclared function may really be one of its macros. */
static HkList read_faults(HkLowering *lowering)
{
    HkList faults = {};
    const char *first = nullptr;
    bool lacks_header = false;
    int errors = 0;
    for (unsigned i = 0; i < libclang.getNumDiagnostics(lowering->tu); i++) {
        CXDiagnostic diagnostic = libclang.getDiagnostic(lowering->tu, i);
        const char *what = hk_c_string(lowering, libclang.getDiagnosticSpelling(diagnostic));
        if (is_error(diagnostic) || (lacks_header && !strstr(what, "library function"))) {
            Fault *fault = HK_NEW(lowering->arena, Fault);
            HkPosition at = hk_c_locate(lowering, libclang.getDiagnosticLocation(diagnostic), &fault->file,
                                        &fault->offset);
            const char *where =
                hk_arena_printf(lowering->arena, at.line ? "%s:%d" : "%s", at.file->path, at.line);
            fault->message = hk_arena_printf(lowering->arena, "%s: %s", where, what);
            hk_list_add(lowering->arena, &faults, fault);
            /* The prelude declares only the common part of CUDA's host interface. The rest, and the toolkit's
             * headers that build on it, are no fault of the user's. */
            bool is_ours = lowering->language == HK_CUDA &&
                           (libclang.Location_isInSystemHeader(libclang.getDiagnosticLocation(diagnostic)) ||
                            g_regex_match_simple("'(cuda|cu|CU)[A-Z]\\w*'", what, G_REGEX_RAW, 0));
            if (!first && !is_ours)
                first = hk_arena_printf(lowering->arena, "%s: error: %s; %s", where, what, remedy(what));
            lacks_header |= strstr(what, "file not found") != nullptr;
            errors += is_error(diagnostic) && !is_ours;
        }
        libclang.disposeDiagnostic(diagnostic);
    }
    hk_list_add(lowering->arena, &lowering->unit->errors,
                errors > 1
                    ? hk_arena_printf(lowering->arena, "%s (%d more may follow from it)", first, errors - 1)
                    : first);
    if (lacks_header)
        hk_list_add(lowering->arena, &lowering->unit->assumptions,
                    "a header is missing; it is taken not to change this function");
    return faults;
}

static bool holds(HkLowering *lowering, CXCursor cursor, const Fault *fault)
{
    CXSourceRange extent = libclang.getCursorExtent(cursor);
    CXFile file, last_file;
    unsigned from, to;
    hk_c_locate(lowering, libclang.getRangeStart(extent), &file, &from);
    if (fault->file != file || fault->offset < from)
        return false;
    hk_c_locate(lowering, libclang.getRangeEnd(extent), &last_file, &to);
    return fault->offset <= to || file != last_file;
}

static const char *first_message(const HkList *faults)
{
    return faults->count > 0 ? ((const Fault *)faults->items[0])->message : nullptr;
}

static const char *fault_within(HkLowering *lowering, const HkList *faults, CXCursor cursor)
{
    CXFile file;
    hk_c_locate(lowering, libclang.getRangeStart(libclang.getCursorExtent(cursor)), &file, nullptr);
    HK_EACH (const Fault, fault, *faults)
        if (fault->file == file && holds(lowering, cursor, fault))
            return fault->message;
    return libclang.isInvalidDeclaration(cursor) ? first_message(faults) : nullptr;
}

/* The damage behind the first distrusted name among the tokens, up to the token `last` if that is given. */
static const char *named_damage(GHashTable *distrusted, HkTokens tokens, const char *last)
{
    for (int i = 0; i < tokens.count && !(last && hk_c_token_is(&tokens.items[i], last)); i++) {
        if (!tokens.items[i].is_identifier)
            continue;
        g_autofree char *name = g_strndup(tokens.items[i].text, tokens.items[i].length);
        const char *damage = g_hash_table_lookup(distrusted, name);
        if (damage)
            return damage;
    }
    return nullptr;
}

static bool is_function(const Declaration *declaration)
{
    return hk_c_is_function(declaration->cursor) || declaration->cursor.kind == CXCursor_FunctionTemplate;
}

/* An error in a function's body does not spread to its callers; one in its signature does. */
static void spread(HkLowering *lowering, const HkList *declarations, GHashTable *distrusted)
{
    for (guint before = G_MAXUINT; before != g_hash_table_size(distrusted);) {
        before = g_hash_table_size(distrusted);
        HK_EACH (Declaration, declaration, *declarations) {
            if (!declaration->damage)
                declaration->damage = named_damage(distrusted, declaration->tokens, nullptr);
            const char *name = declaration->damage ? hk_c_name(lowering, declaration->cursor) : "";
            if (*name && (!is_function(declaration) || libclang.isInvalidDeclaration(declaration->cursor) ||
                          named_damage(distrusted, declaration->tokens, "{")))
                g_hash_table_insert(distrusted, (char *)name, (char *)declaration->damage);
        }
    }
}

/* What the tokens show of the loop that starts at one. */
typedef struct {
    bool holds_loop, may_compute;
} Outline;

static Outline outline_of(HkTokens tokens, int first)
{
    Outline outline = {false, false};
    for (int i = first + 1, depth = 0; i < tokens.count && depth >= 0; i++) {
        const HkToken *token = &tokens.items[i];
        if (token->in_directive)
            continue;
        depth += (strchr("({", *token->text) != nullptr) - (strchr(")}", *token->text) != nullptr);
        outline.holds_loop |= hk_c_token_starts_loop(token);
        outline.may_compute |= strchr("+-*/", *token->text) && (token->length == 1 || token->text[1] == '=');
        if (outline.holds_loop || (depth == 0 && strchr(";}", *token->text) &&
                                   !(i + 1 < tokens.count && hk_c_token_is(token + 1, "else"))))
            break;
    }
    return outline;
}

void hk_c_list_lost_loops(HkLowering *lowering, HkFunction *function, HkTokens tokens, HkFile *file)
{
    int open_do_loops = 0;
    for (int i = 0; i < tokens.count; i++) {
        const HkToken *token = &tokens.items[i];
        if (!hk_c_token_starts_loop(token))
            continue;
        if (open_do_loops > 0 && hk_c_token_is(token, "while") && hk_c_token_is(token - 1, "}")) {
            open_do_loops--;
            continue;
        }
        open_do_loops += hk_c_token_is(token, "do");
        Outline outline = outline_of(tokens, i);
        HkStmt *loop = outline.holds_loop ? nullptr
                                          : hk_stmt_add(lowering->arena, &function->loops, HK_STMT_LOOP,
                                                        (HkPosition){file, token->line});
        if (loop)
            loop->lacks_arithmetic = !outline.may_compute;
    }
}

/* Loops of the main file that lie in no function that clang recognised. */
static void list_stray_loops(HkLowering *lowering, const HkList *declarations, const char *damage)
{
    HkTokens stray = hk_c_file_tokens(lowering, lowering->main_file);
    CXFile handle;
    HkFile *file = hk_c_locate(lowering, libclang.getLocationForOffset(lowering->tu, lowering->main_file, 0),
                               &handle, nullptr)
                       .file;
    int kept = 0, next = 0;
    HK_EACH (const Declaration, declaration, *declarations) {
        HkTokens own = declaration->tokens;
        if ((!is_function(declaration) && lowering->language < HK_CXX) || own.count == 0 ||
            own.items[0].text != file->text + own.items[0].offset)
            continue;
        for (; next < stray.count && stray.items[next].offset <= own.items[own.count - 1].offset; next++)
            if (stray.items[next].offset < own.items[0].offset)
                stray.items[kept++] = stray.items[next];
    }
    while (next < stray.count)
        stray.items[kept++] = stray.items[next++];
    stray.count = kept;
    HkFunction *rest =
        HK_MAKE(lowering->arena, HkFunction, .name = "(unparsed)", .at = {file, 1}, .is_defined = true,
                .is_reported = true, .damage = damage, .last_line = G_MAXINT);
    hk_c_list_lost_loops(lowering, rest, stray, file);
    if (rest->loops.count > 0)
        hk_unit_add(lowering->unit, rest);
}

/* A class counts as one declaration with all that it holds; a namespace does not. */
static void list_declarations(HkLowering *lowering, const HkList *faults, CXCursor scope,
                              HkList *declarations)
{
    HkCursors all = hk_c_children(lowering, scope);
    for (int i = 0; i < all.count; i++) {
        CXCursor cursor = all.items[i];
        if (cursor.kind == CXCursor_MacroExpansion || cursor.kind == CXCursor_InclusionDirective ||
            (libclang.Location_isInSystemHeader(libclang.getCursorLocation(cursor)) &&
             !libclang.isInvalidDeclaration(cursor)))
            continue;
        if (cursor.kind == CXCursor_Namespace || cursor.kind == CXCursor_LinkageSpec)
            list_declarations(lowering, faults, cursor, declarations);
        else
            hk_list_add(lowering->arena, declarations,
                        HK_MAKE(lowering->arena, Declaration, cursor, hk_c_tokens_of(lowering, cursor),
                                fault_within(lowering, faults, cursor)));
    }
}

/* Conditionals stay, since they must still pair up, and so do macros. */
static void blank(char *from, const char *to)
{
    bool is_kept = false;
    for (char *c = from; c < to; c++) {
        const char *next = c + 1 + strspn(c + 1, " \t");
        if (*c == '\n')
            is_kept = (is_kept && c[-1] == '\\') ||
                      (*next == '#' && !g_str_has_prefix(next + 1 + strspn(next + 1, " \t"), "pragma"));
        else if (!is_kept)
            *c = ' ';
    }
}

/* A function whose signature is sound loses only its body. */
static const char *mend(HkLowering *lowering, GHashTable *distrusted)
{
    CXFile handle;
    const HkFile *file =
        hk_c_locate(lowering, libclang.getLocationForOffset(lowering->tu, lowering->main_file, 0), &handle,
                    nullptr)
            .file;
    char *text = (char *)hk_arena_printf(lowering->arena, "%.*s", (int)file->size_bytes, file->text);
    HK_EACH (const Declaration, declaration, lowering->damage) {
        const HkToken *first = declaration->tokens.items, *open = first;
        if (declaration->tokens.count == 0 || first->text != file->text + first->offset)
            continue;
        const HkToken *last = first + declaration->tokens.count - 1;
        while (open < last && !hk_c_token_is(open, "{"))
            open++;
        if (is_function(declaration) && open < last &&
            !g_hash_table_contains(distrusted, hk_c_name(lowering, declaration->cursor)))
            blank(text + open->offset + 1, text + last->offset);
        else
            blank(text + first->offset, text + last->offset + last->length);
    }
    return text;
}

void hk_c_assess_damage(HkLowering *lowering)
{
    HkList faults = read_faults(lowering), declarations = {};
    list_declarations(lowering, &faults, libclang.getTranslationUnitCursor(lowering->tu), &declarations);
    g_autoptr(GHashTable) distrusted = g_hash_table_new(g_str_hash, g_str_equal);
    spread(lowering, &declarations, distrusted);
    HK_EACH (Declaration, declaration, declarations)
        if (declaration->damage && declaration->cursor.kind != CXCursor_MacroDefinition)
            hk_list_add(lowering->arena, &lowering->damage, declaration);
    lowering->unit->missing = hk_c_missing_headers(lowering);
    lowering->unit->mended = lowering->unit->missing.count > 0 ? mend(lowering, distrusted) : nullptr;
    list_stray_loops(lowering, &declarations, first_message(&faults));
}

const char *hk_c_damage_of(HkLowering *lowering, CXCursor definition)
{
    Fault own = {.message = ""};
    hk_c_locate(lowering, libclang.getCursorLocation(definition), &own.file, &own.offset);
    HK_EACH (const Declaration, declaration, lowering->damage)
        if (libclang.equalCursors(declaration->cursor, definition) ||
            (lowering->language >= HK_CXX && holds(lowering, declaration->cursor, &own)))
            return declaration->damage;
    return nullptr;
}
