/* Parses a file and lowers the functions that the user wrote, with everything that they call. */
#include "analyzer/c/front.h"

#include "analyzer/c/lower.h"
#include "support/error.h"
#include "support/source.h"

#include <string.h>

enum { MOST_PARSES = 16 };

typedef struct {
    const char *path;
    GPtrArray *arguments;
    char *source, *extents;
    size_t source_bytes;
    HkList blanked; /* HkFile: read in place of those on disk */
} Input;

/* The line on which an expression grows past the limit, or 0. Comments can only make the count too high by
 * their own operators, which stay far below it. */
static int overlong_expression(const char *text, size_t size_bytes)
{
    int operators = 0, line = 1;
    for (size_t i = 0; i < size_bytes; i++) {
        char c = text[i];
        line += c == '\n';
        if (c == ';' || c == ',' || c == '{')
            operators = 0;
        else if (c && strchr("+-*/%&|^<>?!~=[", c) && (i == 0 || text[i - 1] != c || c == '!' || c == '~') &&
                 ++operators > HK_MOST_OPERATORS_IN_EXPRESSION)
            return line;
    }
    return 0;
}

static bool read_source(Input *input, GError **error)
{
    input->source = hk_source_read(input->path, &input->source_bytes, error);
    if (!input->source)
        return false;
    if (hk_c_language(input->path) == HK_CUDA)
        hk_c_blank_launches(input->source);
    int line = overlong_expression(input->source, input->source_bytes);
    g_autofree char *where = g_strdup_printf("%s:%d", input->path, line);
    return line == 0 ||
           hk_fail(error, where, "an expression has more than the limit of %d operators; split it",
                   HK_MOST_OPERATORS_IN_EXPRESSION);
}

static bool parse(HkLowering *lowering, CXIndex index, const Input *input, GError **error)
{
    const char *extents = input->extents ? input->extents : "";
    g_autofree char *path = g_strconcat(input->path[0] == '-' ? "./" : "", input->path, nullptr);
    struct CXUnsavedFile own[] = {{path, input->source, input->source_bytes},
                                  {HK_OWN_INCLUDES "/extents.h", extents, strlen(extents)}};
    g_autoptr(GArray) files =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *own), own, G_N_ELEMENTS(own));
    hk_c_add_own_headers(lowering->language, files);
    HK_EACH (const HkFile, file, input->blanked)
        g_array_append_val(files, ((struct CXUnsavedFile){file->path, file->text, file->size_bytes}));
    if (lowering->tu)
        libclang.disposeTranslationUnit(lowering->tu);
    lowering->tu = nullptr;
    g_hash_table_remove_all(lowering->files);
    unsigned options = CXTranslationUnit_KeepGoing | CXTranslationUnit_DetailedPreprocessingRecord;
    enum CXErrorCode code = libclang.parseTranslationUnit2(
        index, path, (const char *const *)input->arguments->pdata, (int)input->arguments->len,
        &g_array_index(files, struct CXUnsavedFile, 0), files->len, options, &lowering->tu);
    lowering->main_file = code == CXError_Success ? libclang.getFile(lowering->tu, path) : nullptr;
    return lowering->main_file ||
           hk_fail(error, input->path,
                   "clang could not parse it with these flags; check those after -- and in --cflags");
}

/* Each parse may show that another header is missing, or holds a launch. */
static bool parse_with_headers(HkLowering *lowering, CXIndex index, Input *input, const HkHeaders *headers,
                               GError **error)
{
    HkList added = {};
    for (int before = -1, blanked = 0, round = 0;
         (before < added.count || blanked < input->blanked.count) && round < MOST_PARSES; round++) {
        if (!parse(lowering, index, input, error))
            return false;
        before = added.count, blanked = input->blanked.count;
        hk_c_blank_included_launches(lowering, &input->blanked);
        HkList missing = hk_c_missing_headers(lowering);
        HK_EACH (const char, name, missing) {
            g_autofree char *folder = hk_headers_folder(headers, name, input->path);
            if (folder)
                hk_list_add_text(lowering->arena, &added,
                                 hk_arena_printf(lowering->arena, "-idirafter%s", folder));
        }
        for (int i = before; i < added.count; i++)
            g_ptr_array_add(input->arguments, added.items[i]);
    }
    return true;
}

/* GCC reads C23 and C++20 unless told otherwise, and clang the standards before, in which older code is
 * valid. */
static bool parse_as_newest(HkLowering *lowering, CXIndex index, const Input *input, GError **error)
{
    bool is_chosen = lowering->language == HK_OPENCL;
    for (guint i = 0; i < input->arguments->len; i++)
        is_chosen |= g_str_has_prefix(input->arguments->pdata[i], "-std=") ||
                     strcmp(input->arguments->pdata[i], "-ansi") == 0;
    lowering->unit->standard = !is_chosen && lowering->language == HK_C ? "-std=gnu17" : nullptr;
    if (is_chosen || !hk_c_has_errors(lowering) || hk_c_missing_headers(lowering).count > 0)
        return true;
    unsigned before = libclang.getNumDiagnostics(lowering->tu);
    g_ptr_array_add(input->arguments, lowering->language == HK_C ? "-std=gnu23" : "-std=gnu++20");
    if (parse(lowering, index, input, nullptr) && libclang.getNumDiagnostics(lowering->tu) < before) {
        lowering->unit->standard = nullptr;
        return true;
    }
    g_ptr_array_remove_index(input->arguments, input->arguments->len - 1);
    return parse(lowering, index, input, error);
}

/* Parses again inside a function if the errors come from loops that stand outside any. */
static bool parse_as_fragment(HkLowering *lowering, CXIndex index, Input *input, GError **error)
{
    char *wrapped = hk_c_has_errors(lowering) ? hk_c_wrap_fragment(lowering) : nullptr;
    if (!wrapped)
        return true;
    lowering->is_fragment = true;
    g_free(input->source);
    input->source = wrapped;
    input->source_bytes = strlen(wrapped);
    g_ptr_array_add(input->arguments, "-include" HK_OWN_INCLUDES "/extents.h");
    /* clang skips the rest of a declaration after its first unknown name, so each parse may reveal more. */
    for (char *more = g_strdup(""); more;) {
        char *all = g_strconcat(more, input->extents, nullptr);
        g_free(more);
        g_free(input->extents);
        input->extents = all;
        if (!parse(lowering, index, input, error))
            return false;
        more = hk_c_declare_extents(lowering);
        if (strstr(all, more))
            g_clear_pointer(&more, g_free);
    }
    return true;
}

static bool holds_work(HkLowering *lowering, CXCursor template)
{
    HkTokens tokens = hk_c_tokens_of(lowering, template);
    for (int i = 0; i < tokens.count; i++)
        if (hk_c_token_starts_loop(&tokens.items[i]) || hk_c_token_is(&tokens.items[i], "__global__"))
            return true;
    return false;
}

static bool is_in_template(CXCursor cursor)
{
    for (; !libclang.Cursor_isNull(cursor); cursor = libclang.getCursorSemanticParent(cursor))
        if (cursor.kind >= CXCursor_FunctionTemplate &&
            cursor.kind <= CXCursor_ClassTemplatePartialSpecialization)
            return true;
    return false;
}

static enum CXChildVisitResult queue_function(CXCursor cursor, CXCursor parent, void *data)
{
    (void)parent;
    HkLowering *lowering = data;
    bool is_scope = cursor.kind == CXCursor_Namespace || cursor.kind == CXCursor_LinkageSpec ||
                    cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_ClassDecl ||
                    cursor.kind == CXCursor_ClassTemplate || cursor.kind == CXCursor_FriendDecl;
    if (!(is_scope && lowering->language >= HK_CXX) &&
        !((hk_c_is_function(cursor) || cursor.kind == CXCursor_FunctionTemplate) &&
          libclang.isCursorDefinition(cursor)))
        return CXChildVisit_Continue;
    CXFile file;
    CXSourceLocation location = libclang.getCursorLocation(cursor);
    libclang.getExpansionLocation(location, &file, nullptr, nullptr, nullptr);
    bool is_own = libclang.File_isEqual(file, lowering->main_file);
    if (!is_own && libclang.Location_isInSystemHeader(location))
        return CXChildVisit_Continue;
    if (is_scope)
        return CXChildVisit_Recurse;
    if (is_in_template(cursor)) {
        if (is_own && holds_work(lowering, cursor))
            hk_list_add(lowering->arena, &lowering->templates,
                        hk_arena_copy(lowering->arena, &cursor, sizeof cursor));
    } else if (is_own || (!libclang.Cursor_isFunctionInlined(cursor) &&
                          libclang.getCursorLinkage(cursor) == CXLinkage_External)) {
        /* A header's helpers count only when they are called; what it exports counts as the file's own. */
        hk_c_function(lowering, cursor);
    }
    return CXChildVisit_Continue;
}

static void lower_function(HkLowering *lowering, const HkQueued *queued)
{
    HkFunction *function = queued->function;
    CXFile file;
    function->at = hk_c_position(lowering, queued->definition);
    function->last_line =
        hk_c_locate(lowering, libclang.getRangeEnd(libclang.getCursorExtent(queued->definition)), &file,
                    nullptr)
            .line;
    function->damage = hk_c_damage_of(lowering, queued->definition);
    function->is_reported &= strcmp(function->name, HK_USES) != 0;
    if (function->damage)
        hk_c_list_lost_loops(lowering, function, hk_c_tokens_of(lowering, queued->definition),
                             function->at.file);
    else
        hk_c_body(lowering, function, queued->definition);
    hk_unit_add(lowering->unit, function);
}

/* A lambda that nothing in reach calls, as one given to a parallel library, stands by itself. */
static void lower_functions(HkLowering *lowering)
{
    if (hk_c_has_errors(lowering))
        hk_c_assess_damage(lowering);
    libclang.visitChildren(libclang.getTranslationUnitCursor(lowering->tu), queue_function, lowering);
    for (int done = 0, lambdas = 0; done < lowering->queue.count || lambdas < lowering->lambdas.count;) {
        const HkLambda *lambda = done < lowering->queue.count ? nullptr : lowering->lambdas.items[lambdas++];
        if (!lambda)
            lower_function(lowering, lowering->queue.items[done++]);
        else if (!lambda->is_called && lambda->host && lambda->host->is_reported)
            hk_c_function(lowering, lambda->cursor);
    }
    HK_EACH (HkFunction, function, lowering->unit->functions)
        if (function->is_gpu_kernel && !function->damage)
            hk_launch_as_loops(lowering->arena, function, lowering->grid);
}

/* *uses gets the source that would give its templates instances, or nullptr. */
static HkUnit *read_unit(Input *input, const char *const *flags, const HkHeaders *headers, char **uses,
                         GError **error)
{
    HkLanguage language = hk_c_language(input->path);
    g_autoptr(GPtrArray) arguments = input->arguments = hk_c_parser_arguments(language, flags);
    g_autoptr(HkUnit) unit = hk_unit_new();
    g_autoptr(GHashTable) declarations = hk_c_cursor_table();
    g_autoptr(GHashTable) closures = hk_c_cursor_table();
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) files = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) directives =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_hash_table_unref);
    HkLowering lowering = {.unit = unit,
                           .arena = unit->arena,
                           .declarations = declarations,
                           .closures = closures,
                           .names = names,
                           .files = files,
                           .directives = directives,
                           .language = language,
                           .grid = language == HK_CUDA || language == HK_OPENCL
                                       ? hk_grid_new(unit->arena, language == HK_OPENCL)
                                       : nullptr};
    CXIndex index = libclang.createIndex(0, 0);
    bool parsed = parse_with_headers(&lowering, index, input, headers, error) &&
                  parse_as_newest(&lowering, index, input, error) &&
                  (language != HK_C || parse_as_fragment(&lowering, index, input, error));
    if (parsed) {
        lower_functions(&lowering);
        *uses = hk_c_instantiate(&lowering);
        hk_c_list_templates(&lowering);
    }
    if (lowering.tu)
        libclang.disposeTranslationUnit(lowering.tu);
    libclang.disposeIndex(index);
    return parsed ? g_steal_pointer(&unit) : nullptr;
}

/* It also says how many more there are. */
static const char *first_error(const HkUnit *unit)
{
    return unit->errors.count > 0 ? unit->errors.items[0] : nullptr;
}

/* If the uses that are made up do not compile, the file stands as it is. */
static HkUnit *read_with_uses(HkUnit *plain, Input *input, const char *uses, const char *const *flags,
                              const HkHeaders *headers)
{
    g_autofree char *source = g_strconcat(input->source, uses, nullptr), *more = nullptr;
    HkUnit *unit = read_unit(&(Input){.path = input->path, .source = source, .source_bytes = strlen(source)},
                             flags, headers, &more, nullptr);
    bool is_better = unit && g_strcmp0(first_error(unit), first_error(plain)) == 0;
    if (unit)
        hk_unit_free(is_better ? plain : unit);
    return is_better ? unit : plain;
}

HkUnit *hk_c_read(const char *path, const char *const *flags, const HkHeaders *headers, GError **error)
{
    Input input = {.path = path};
    g_autofree char *uses = nullptr;
    HkUnit *unit = read_source(&input, error) && hk_libclang_load(error)
                       ? read_unit(&input, flags, headers, &uses, error)
                       : nullptr;
    if (unit && uses)
        unit = read_with_uses(unit, &input, uses, flags, headers);
    g_free(input.source);
    g_free(input.extents);
    return unit;
}
