/* C++ objects are records, and a method takes its object's address first. A lambda uses the variables of the
 * function around it, as a contained procedure does in Fortran. */
#include "analyzer/c/lower.h"

#include <string.h>

bool hk_c_is_function(CXCursor cursor)
{
    return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
           cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor ||
           cursor.kind == CXCursor_ConversionFunction;
}

bool hk_c_has_object(CXCursor function)
{
    return hk_c_is_function(function) && function.kind != CXCursor_FunctionDecl &&
           !libclang.CXXMethod_isStatic(function);
}

/* clang spells a lambda's type with its whole path and its column. */
static void append_type(HkLowering *lowering, GString *name, CXType type)
{
    CXCursor declaration =
        libclang.getTypeDeclaration(hk_c_is_reference(type) ? libclang.getPointeeType(type) : type);
    const char *spelling = hk_c_string(lowering, libclang.getTypeSpelling(type));
    if (strstr(spelling, "(lambda at "))
        g_string_append_printf(name, "lambda at line %d", hk_c_position(lowering, declaration).line);
    else
        g_string_append(name, spelling);
}

static void append_template_arguments(HkLowering *lowering, GString *name, CXCursor function)
{
    int count = libclang.Cursor_getNumTemplateArguments(function);
    for (unsigned i = 0; (int)i < count; i++) {
        enum CXTemplateArgumentKind kind = libclang.Cursor_getTemplateArgumentKind(function, i);
        g_string_append(name, i ? ", " : "<");
        if (kind == CXTemplateArgumentKind_Type)
            append_type(lowering, name, libclang.Cursor_getTemplateArgumentType(function, i));
        else if (kind == CXTemplateArgumentKind_Integral)
            g_string_append_printf(name, "%lld", libclang.Cursor_getTemplateArgumentValue(function, i));
        else
            g_string_append(name, "...");
    }
    g_string_append(name, count > 0 ? ">" : "");
}

static void append_scopes(HkLowering *lowering, GString *name, CXCursor scope)
{
    if (scope.kind == CXCursor_TranslationUnit || libclang.Cursor_isNull(scope) ||
        scope.kind == CXCursor_InvalidFile)
        return;
    append_scopes(lowering, name, libclang.getCursorSemanticParent(scope));
    const char *own = hk_c_string(lowering, hk_c_is_function(scope) ? libclang.getCursorSpelling(scope)
                                                                    : libclang.getCursorDisplayName(scope));
    if (g_ascii_isalpha(*own))
        g_string_append_printf(name, "%s::", own);
}

const char *hk_c_qualified_name(HkLowering *lowering, CXCursor function)
{
    const HkLambda *lambda = hk_c_lambda_of(lowering, function);
    g_autoptr(GString) name = g_string_new(nullptr);
    if (lambda) {
        g_string_printf(name, "%s::lambda at line %d", lambda->host ? lambda->host->name : "",
                        hk_c_position(lowering, function).line);
    } else {
        append_scopes(lowering, name, libclang.getCursorSemanticParent(function));
        g_string_append(name, hk_c_name(lowering, function));
        append_template_arguments(lowering, name, function);
    }
    if (g_hash_table_contains(lowering->names, name->str) &&
        !libclang.Location_isInSystemHeader(libclang.getCursorLocation(function))) {
        const char *signature = hk_c_string(lowering, libclang.getCursorDisplayName(function)),
                   *open = strchr(signature, '(');
        g_string_append(name, !open ? "" : open + (g_str_has_prefix(signature, "operator()") ? 2 : 0));
    }
    const char *kept = hk_arena_printf(lowering->arena, "%s", name->str);
    g_hash_table_add(lowering->names, (char *)kept);
    return kept;
}

const HkExpr *hk_c_self(HkLowering *lowering, CXCursor cursor)
{
    if (!lowering->self)
        return hk_c_unsupported(lowering, cursor, "this kind of member access");
    return hk_c_pointee(lowering,
                        hk_expr_var(lowering->arena, hk_c_position(lowering, cursor), lowering->self));
}

/* libclang does not say where a base class lies. The first is at the start; a second would overlap it. */
bool hk_c_adopt_base(HkLowering *lowering, const HkType *record, const HkType *base)
{
    if (record == base || record->kind != HK_TYPE_RECORD || base->size_bytes > record->size_bytes)
        return record == base;
    HK_EACH (const HkField, field, base->fields) {
        if (hk_list_has(&record->fields, field))
            continue;
        HK_EACH (const HkField, other, record->fields)
            if (other->offset_bytes < field->offset_bytes + field->type->size_bytes &&
                field->offset_bytes < other->offset_bytes + other->type->size_bytes)
                return false;
        hk_list_add(lowering->arena, &((HkType *)record)->fields, field);
    }
    return true;
}

typedef struct {
    HkLowering *lowering;
    const HkExpr *object;
    HkList given; /* HkField */
} Defaults;

static enum CXVisitorResult initialise_by_default(CXCursor field, void *data)
{
    const Defaults *defaults = data;
    HkLowering *lowering = defaults->lowering;
    HkCursors value = hk_c_operands(lowering, field);
    const HkExpr *place = hk_c_member(lowering, defaults->object, field);
    if (!place || value.count == 0 || hk_list_has(&defaults->given, place->field))
        return CXVisit_Continue;
    /* The extents and template arguments of its type are operands too, but stand before its name. */
    CXFile file;
    unsigned name, start;
    hk_c_locate(lowering, libclang.getCursorLocation(field), &file, &name);
    hk_c_locate(lowering, libclang.getCursorLocation(value.items[value.count - 1]), &file, &start);
    if (start > name &&
        (place->type->kind != HK_TYPE_ARRAY || value.items[value.count - 1].kind == CXCursor_InitListExpr))
        hk_c_bind(lowering, place, field, value.items[value.count - 1]);
    return CXVisit_Continue;
}

static void initialise_rest(HkLowering *lowering, const HkExpr *object, CXCursor constructor, HkList given)
{
    const HkVar *self = lowering->self;
    const HkExpr *address = hk_c_saved(lowering, hk_c_address(lowering, object));
    lowering->self = address->var;
    libclang.Type_visitFields(libclang.getCursorType(libclang.getCursorSemanticParent(constructor)),
                              initialise_by_default, &(Defaults){lowering, object, given});
    lowering->self = self;
}

void hk_c_initialise_members(HkLowering *lowering, CXCursor constructor)
{
    const HkExpr *object = hk_c_self(lowering, constructor);
    HkCursors parts = hk_c_children(lowering, constructor);
    HkList given = {};
    for (int i = 1; i < parts.count; i++) {
        CXCursor before = parts.items[i - 1], value = parts.items[i];
        const HkExpr *place = before.kind == CXCursor_MemberRef
                                  ? hk_c_member(lowering, object, libclang.getCursorReferenced(before))
                                  : nullptr;
        if (place && libclang.isExpression(value.kind)) {
            hk_c_bind(lowering, place, libclang.getCursorReferenced(before), value);
            hk_list_add(lowering->arena, &given, place->field);
        } else if (libclang.getCursorReferenced(hk_c_bare(lowering, value)).kind == CXCursor_Constructor) {
            hk_c_construct(lowering, object, hk_c_bare(lowering, value));
            if (libclang.equalCursors(libclang.getTypeDeclaration(libclang.getCursorType(value)),
                                      libclang.getCursorSemanticParent(constructor)))
                return; /* another constructor has done it all */
        }
    }
    initialise_rest(lowering, object, constructor, given);
}

void hk_c_construct(HkLowering *lowering, const HkExpr *place, CXCursor cursor)
{
    HkCallSite site = hk_c_call_site(lowering, cursor, libclang.getCursorReferenced(cursor));
    site.object = place;
    if (hk_c_is_standard(lowering, site.declaration)) {
        if (!hk_c_standard_call(lowering, &site))
            hk_c_invoke(lowering, &site);
    } else if (!libclang.CXXMethod_isDefaulted(site.declaration)) {
        hk_c_invoke(lowering, &site);
    } else if (site.arguments.count > 0) {
        hk_c_assign(lowering, place, hk_c_expr(lowering, site.arguments.items[0]));
    } else if (place->type->kind == HK_TYPE_RECORD) {
        initialise_rest(lowering, place, site.declaration, (HkList){});
    }
}

/* The closure itself holds nothing. A capture with an initialiser is one more variable of the host. */
const HkExpr *hk_c_lambda(HkLowering *lowering, CXCursor cursor)
{
    HkCursors parts = hk_c_children(lowering, cursor);
    for (int i = 0; i < parts.count; i++) {
        CXCursor captured = libclang.getCursorReferenced(parts.items[i]);
        if (parts.items[i].kind == CXCursor_VariableRef && captured.kind == CXCursor_VarDecl &&
            !hk_c_recall(lowering, captured))
            hk_c_declare(lowering, captured);
    }
    HkLambda *lambda = HK_MAKE(lowering->arena, HkLambda, cursor, lowering->self, lowering->function);
    hk_list_add(lowering->arena, &lowering->lambdas, lambda);
    CXCursor closure = libclang.getTypeDeclaration(libclang.getCursorType(cursor));
    g_hash_table_insert(lowering->closures, hk_arena_copy(lowering->arena, &closure, sizeof closure), lambda);
    return hk_c_temporary(lowering, hk_c_type(lowering, libclang.getCursorType(cursor)),
                          hk_c_position(lowering, cursor));
}

HkLambda *hk_c_lambda_of(HkLowering *lowering, CXCursor function)
{
    CXCursor closure = function.kind == CXCursor_LambdaExpr
                           ? libclang.getTypeDeclaration(libclang.getCursorType(function))
                           : libclang.getCursorSemanticParent(function);
    return lowering->lambdas.count > 0 ? g_hash_table_lookup(lowering->closures, &closure) : nullptr;
}
