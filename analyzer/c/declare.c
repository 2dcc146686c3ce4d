/* Variables, functions and initialisers. */
#include "analyzer/c/lower.h"
#include "support/names.h"

#include <string.h>

/* A larger table is data like any other array, and its contents are not followed. */
enum { MOST_INITIALISED_BYTES = 4096 };
enum { LONGEST_ACCESSOR_LINES = 12 };

static bool is_in_system_header(CXCursor cursor)
{
    return libclang.Location_isInSystemHeader(libclang.getCursorLocation(cursor)) != 0;
}

/* A library's accessors are followed, and its machinery is not: that could be most of the library. */
static bool is_followed(HkLowering *lowering, CXCursor definition)
{
    if (!is_in_system_header(definition))
        return true;
    CXFile file;
    int last_line =
        hk_c_locate(lowering, libclang.getRangeEnd(libclang.getCursorExtent(definition)), &file, nullptr)
            .line;
    return last_line - hk_c_position(lowering, definition).line < LONGEST_ACCESSOR_LINES &&
           !hk_c_is_standard(lowering, definition);
}

static bool is_inline(CXCursor definition)
{
    return libclang.Cursor_isFunctionInlined(definition) ||
           !libclang.Cursor_isNull(libclang.getSpecializedCursorTemplate(definition));
}

HkFunction *hk_c_function(HkLowering *lowering, CXCursor declaration)
{
    static const char *const enders[] = {
        "exit",      "_Exit",          "_exit",        "quick_exit",
        "abort",     "__assert_fail",  "__assert_rtn", "__builtin_unreachable",
        "MPI_Abort", "__builtin_trap", "err",          "errx",
        nullptr};
    static const char *const io[] = {"printf", "fprintf", "sprintf", "snprintf", "scanf", "fscanf", "sscanf",
                                     "puts",   "fputs",   "putchar", "putc",     "fputc", "getc",   "fgetc",
                                     "fgets",  "fread",   "fwrite",  "read",     "write", "fopen",  nullptr};
    HkFunction *function = hk_c_recall(lowering, declaration);
    if (function)
        return function;
    CXCursor definition =
        declaration.kind == CXCursor_LambdaExpr ? declaration : libclang.getCursorDefinition(declaration);
    bool is_cxx = lowering->language >= HK_CXX,
         has_body = !libclang.Cursor_isNull(definition) && (!is_cxx || is_followed(lowering, definition));
    const char *name = hk_c_name(lowering, declaration);
    bool is_stream = hk_is_one_of(name, "operator<< operator>>") && is_in_system_header(declaration);
    function = HK_MAKE(
        lowering->arena, HkFunction, .name = is_cxx ? hk_c_qualified_name(lowering, declaration) : name,
        .is_defined = has_body, .does_io = !has_body && (is_stream || g_strv_contains(io, name)),
        .never_returns = !has_body && g_strv_contains(enders, name));
    function->is_library =
        is_in_system_header(has_body ? definition : libclang.getCanonicalCursor(declaration)) ||
        function->does_io || g_str_has_prefix(name, "omp_");
    if (is_cxx && !has_body && !function->is_library && declaration.kind == CXCursor_FunctionDecl &&
        !libclang.isInvalidDeclaration(declaration) && !hk_function_may_compute(function))
        function->symbol = hk_c_string(lowering, libclang.Cursor_getMangling(declaration));
    hk_c_remember(lowering, declaration, function);
    if (has_body) {
        function->is_reported = !function->is_library;
        function->is_gpu_kernel = hk_c_is_annotated(lowering, definition, "kernel");
        HkLambda *lambda = hk_c_lambda_of(lowering, definition);
        if (lambda)
            lambda->is_called = true;
        function->is_private =
            !function->is_gpu_kernel && (libclang.getCursorLinkage(definition) == CXLinkage_Internal ||
                                         lambda || (is_cxx && is_inline(definition)));
        hk_list_add(lowering->arena, &lowering->queue,
                    HK_MAKE(lowering->arena, HkQueued, function, definition));
    }
    return function;
}

const HkExpr *hk_c_temporary(HkLowering *lowering, const HkType *type, HkPosition at)
{
    HkVar *var = HK_MAKE(lowering->arena, HkVar, .name = "tmp", .type = type, .storage = HK_STORAGE_TEMPORARY,
                         .function = lowering->function, .loop = lowering->in_loop);
    return hk_expr_var(lowering->arena, at, var);
}

static HkStorage storage_of(CXCursor declaration)
{
    if (declaration.kind == CXCursor_ParmDecl)
        return HK_STORAGE_PARAMETER;
    if (libclang.Cursor_hasVarDeclGlobalStorage(declaration) != 1)
        return HK_STORAGE_LOCAL;
    return libclang.getCursorLinkage(declaration) == CXLinkage_External ? HK_STORAGE_GLOBAL
                                                                        : HK_STORAGE_STATIC;
}

static const HkType *declared_type(HkLowering *lowering, CXCursor declaration, bool has_initializer)
{
    HkCursors extents = hk_c_operands(lowering, declaration);
    extents.count -= has_initializer && extents.count > 0;
    const HkType *type = hk_c_written_type(lowering, libclang.getCursorType(declaration), extents);
    if (declaration.kind != CXCursor_ParmDecl || type->kind != HK_TYPE_ARRAY)
        return type;
    return HK_MAKE(lowering->arena, HkType, .kind = HK_TYPE_POINTER, .size_bytes = 8,
                   .element = type->element, .extent = type->extent,
                   .points_to_const = type->points_to_const);
}

/* The initial contents of a variable that outlives the call. */
static void read_static_initializer(HkLowering *lowering, HkVar *var, CXCursor declaration,
                                    CXCursor initializer)
{
    if (hk_type_is_number(var->type)) {
        var->initial = hk_c_constant(lowering, declaration, lowering->at);
    } else if (var->is_const) {
        HkList *out = lowering->out;
        lowering->out = &var->initializer;
        hk_c_initialise(lowering, hk_expr_var(lowering->arena, lowering->at, var), initializer);
        lowering->out = out;
    }
}

static const HkDeclaration *parameter_declaration(HkLowering *lowering, const HkVar *var, CXType type)
{
    bool is_spelt = var->type->kind >= HK_TYPE_RECORD || lowering->language == HK_CXX;
    type = var->is_alias ? libclang.getPointeeType(type) : type;
    return HK_MAKE(lowering->arena, HkDeclaration,
                   .type = is_spelt ? hk_c_string(lowering, libclang.getTypeSpelling(type)) : nullptr);
}

static const HkDeclaration *global_declaration(HkLowering *lowering, const HkVar *var, CXCursor declaration)
{
    bool is_in_function = libclang.getCursorLinkage(declaration) == CXLinkage_NoLinkage;
    if (var->storage < HK_STORAGE_STATIC || is_in_function || var->is_const ||
        is_in_system_header(declaration))
        return nullptr;
    return HK_MAKE(lowering->arena, HkDeclaration,
                   lowering->language == HK_CXX ? hk_c_qualified_name(lowering, declaration) : var->name,
                   .is_extern = libclang.Cursor_hasVarDeclExternalStorage(declaration) == 1 &&
                                !libclang.isCursorDefinition(declaration));
}

const HkVar *hk_c_variable(HkLowering *lowering, CXCursor declaration)
{
    HkVar *var = hk_c_recall(lowering, declaration);
    if (var)
        return var;
    CXCursor definition = libclang.getCursorDefinition(declaration);
    if (!libclang.Cursor_isNull(definition))
        declaration = definition;
    CXCursor initializer = libclang.Cursor_getVarDeclInitializer(declaration);
    bool has_initializer = !libclang.Cursor_isNull(initializer);
    CXType type = libclang.getCanonicalType(libclang.getCursorType(declaration));
    var = HK_MAKE(lowering->arena, HkVar, .name = hk_c_name(lowering, declaration),
                  .storage = storage_of(declaration), .function = lowering->function,
                  .loop = lowering->in_loop, .type = &hk_type_opaque,
                  .is_const = libclang.isConstQualifiedType(type) && !libclang.isVolatileQualifiedType(type),
                  .is_restrict = libclang.isRestrictQualifiedType(type), .is_alias = hk_c_is_reference(type),
                  .is_per_block = lowering->grid && hk_c_is_per_block(lowering, declaration));
    var->storage =
        var->is_per_block && var->storage != HK_STORAGE_PARAMETER ? HK_STORAGE_STATIC : var->storage;
    HkPosition at = hk_c_position(lowering, declaration);
    var->line = at.line;
    var->is_overlaid = libclang.isVolatileQualifiedType(type);
    var->is_per_thread =
        var->storage >= HK_STORAGE_STATIC && (libclang.getCursorTLSKind(declaration) != CXTLS_None ||
                                              hk_is_threadprivate(at.file->text, var->name));
    hk_c_remember(lowering, declaration, var);
    var->type = declared_type(lowering, declaration, has_initializer);
    var->declaration = var->storage == HK_STORAGE_PARAMETER ? parameter_declaration(lowering, var, type)
                                                            : global_declaration(lowering, var, declaration);
    if (has_initializer && var->storage >= HK_STORAGE_STATIC)
        read_static_initializer(lowering, var, declaration, initializer);
    else if (has_initializer && var->is_const && hk_type_is_number(var->type))
        var->initial = hk_c_constant(lowering, declaration, lowering->at);
    return var;
}

const HkExpr *hk_c_reference(HkLowering *lowering, CXCursor declaration, HkPosition at)
{
    HkVar *var = (HkVar *)hk_c_variable(lowering, declaration);
    var->is_shared |=
        var->storage < HK_STORAGE_STATIC && var->function != lowering->function; /* a lambda's capture */
    if (var->is_alias)
        return hk_c_pointee(lowering, hk_expr_var(lowering->arena, at, var));
    if (!var->is_const || !var->initial)
        return hk_expr_var(lowering->arena, at, var);
    HkExpr *constant = hk_arena_copy(lowering->arena, var->initial, sizeof(HkExpr));
    constant->at = at;
    return constant;
}

void hk_c_declare(HkLowering *lowering, CXCursor declaration)
{
    if (declaration.kind == CXCursor_TypedefDecl)
        hk_c_remember(lowering, declaration,
                      hk_c_written_type(lowering, libclang.getTypedefDeclUnderlyingType(declaration),
                                        hk_c_operands(lowering, declaration)));
    if (declaration.kind != CXCursor_VarDecl)
        return;
    HkVar *var = (HkVar *)hk_c_variable(lowering, declaration);
    CXCursor initializer = libclang.Cursor_getVarDeclInitializer(declaration);
    if (var->storage != HK_STORAGE_LOCAL)
        return;
    /* What a fragment declares outside its loops belongs to the program around it. */
    if (lowering->is_fragment && lowering->out == &lowering->function->body && !lowering->on_break &&
        strcmp(lowering->function->name, "fragment") == 0)
        var->storage = HK_STORAGE_STATIC;
    if (!libclang.Cursor_isNull(initializer) && !var->initial)
        hk_c_bind(lowering, hk_expr_var(lowering->arena, hk_c_position(lowering, declaration), var),
                  declaration, initializer);
}

static int64_t part_count(const HkType *type)
{
    if (type->kind == HK_TYPE_RECORD)
        return type->is_union ? MIN(type->fields.count, 1) : type->fields.count;
    return type->kind == HK_TYPE_ARRAY && type->extent && type->extent->kind == HK_EXPR_INT
               ? type->extent->integer
               : 0;
}

static const HkExpr *part(HkLowering *lowering, const HkExpr *place, int64_t index)
{
    if (place->type->kind == HK_TYPE_RECORD)
        return hk_expr_member(lowering->arena, place, place->type->fields.items[index]);
    return hk_expr_index(lowering->arena, place,
                         hk_expr_int(lowering->arena, place->at, &hk_type_index, index));
}

static bool is_aggregate(const HkType *type)
{
    return type->kind == HK_TYPE_ARRAY || type->kind == HK_TYPE_RECORD;
}

static void clear(HkLowering *lowering, const HkExpr *place)
{
    if (!is_aggregate(place->type))
        hk_c_assign(lowering, place, hk_expr_int(lowering->arena, place->at, &hk_type_index, 0));
    for (int64_t i = 0; i < part_count(place->type); i++)
        clear(lowering, part(lowering, place, i));
}

/* libclang shows `.x = 1` and `[2] = 1` as an unexposed expression of type void. */
static bool is_designated(CXCursor item)
{
    return item.kind == CXCursor_UnexposedExpr && libclang.getCursorType(item).kind == CXType_Void;
}

/* Returns the index of the outermost part that the item names. */
static int64_t initialise_designated(HkLowering *lowering, const HkExpr *place, CXCursor item)
{
    HkCursors steps = hk_c_children(lowering, item);
    int64_t outermost = 0;
    for (int i = 0; i + 1 < steps.count; i++) {
        int64_t index = -1;
        if (steps.items[i].kind == CXCursor_MemberRef) {
            const HkField *field = hk_c_recall(lowering, libclang.getCursorReferenced(steps.items[i]));
            HK_EACH (const HkField, candidate, place->type->fields)
                index = candidate == field ? candidate_index : index;
        } else if (place->type->kind == HK_TYPE_ARRAY) {
            const HkExpr *constant = hk_c_constant(lowering, steps.items[i], place->at);
            index = constant ? constant->integer : -1;
        }
        if (index < 0) {
            hk_c_unsupported(lowering, item, "this form of designated initialiser");
            return outermost;
        }
        outermost = i == 0 ? index : outermost;
        place = part(lowering, place, index);
    }
    if (steps.count > 0)
        hk_c_initialise(lowering, place, steps.items[steps.count - 1]);
    return outermost;
}

/* Fills the parts of `place` from items[*next] on. Inner braces may be left out. */
static void fill(HkLowering *lowering, const HkExpr *place, HkCursors items, int *next, bool has_braces)
{
    for (int64_t i = 0; *next < items.count; i++) {
        CXCursor item = items.items[*next];
        if (is_designated(item) && has_braces) {
            i = initialise_designated(lowering, place, item);
            ++*next;
            continue;
        }
        if (is_designated(item) || i >= part_count(place->type))
            return;
        const HkExpr *target = part(lowering, place, i);
        if (is_aggregate(target->type) && item.kind != CXCursor_InitListExpr &&
            !is_aggregate(hk_c_type(lowering, libclang.getCursorType(item))))
            fill(lowering, target, items, next, false);
        else
            hk_c_initialise(lowering, target, items.items[(*next)++]);
    }
}

void hk_c_initialise(HkLowering *lowering, const HkExpr *place, CXCursor initializer)
{
    CXCursor bare = lowering->language >= HK_CXX ? hk_c_bare(lowering, initializer) : initializer;
    if (bare.kind == CXCursor_CallExpr && libclang.getCursorReferenced(bare).kind == CXCursor_Constructor) {
        if (place->type->kind != HK_TYPE_ARRAY)
            hk_c_construct(lowering, place, bare);
        return;
    }
    initializer = bare.kind == CXCursor_InitListExpr ? bare : initializer;
    if (initializer.kind != CXCursor_InitListExpr) {
        if (place->type->kind != HK_TYPE_ARRAY)
            hk_c_assign(lowering, place, hk_c_value(lowering, initializer));
        return;
    }
    if (place->type->size_bytes > MOST_INITIALISED_BYTES)
        return;
    HkCursors items = hk_c_operands(lowering, initializer);
    if (is_aggregate(place->type)) {
        clear(lowering, place);
        fill(lowering, place, items, &(int){}, true);
    } else if (items.count > 0) {
        hk_c_initialise(lowering, place, items.items[0]);
    } else {
        clear(lowering, place);
    }
}

void hk_c_bind(HkLowering *lowering, const HkExpr *place, CXCursor declaration, CXCursor initializer)
{
    if (!hk_c_is_reference(libclang.getCursorType(declaration))) {
        hk_c_initialise(lowering, place, initializer);
        return;
    }
    HkCursors braced =
        initializer.kind == CXCursor_InitListExpr ? hk_c_operands(lowering, initializer) : (HkCursors){};
    hk_c_assign(
        lowering, place,
        hk_c_address(lowering, hk_c_expr(lowering, braced.count == 1 ? braced.items[0] : initializer)));
}
