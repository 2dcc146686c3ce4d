/* Calls: libm and the compiler's builtins become operations, the rest call statements. */
#include "analyzer/c/lower.h"
#include "analyzer/markers.h"

#include <string.h>

/* The declaration of the function that is called by name, or a null cursor. */
static CXCursor named_callee(HkLowering *lowering, CXCursor callee)
{
    while (callee.kind == CXCursor_UnexposedExpr || callee.kind == CXCursor_ParenExpr ||
           callee.kind == CXCursor_GenericSelectionExpr) {
        HkCursors operands = hk_c_operands(lowering, callee);
        int chosen = callee.kind == CXCursor_GenericSelectionExpr ? operands.count - 1 : 0;
        while (chosen > 1 && !libclang.equalTypes(libclang.getCursorType(operands.items[chosen]),
                                                  libclang.getCursorType(callee)))
            chosen--;
        if (operands.count == 0)
            break;
        callee = operands.items[chosen];
    }
    return callee.kind == CXCursor_DeclRefExpr ? libclang.getCursorReferenced(callee) : callee;
}

static const HkExpr *argument(HkLowering *lowering, const HkCallSite *site, int index)
{
    return hk_c_value(lowering, site->arguments.items[index]);
}

/* C++ converts the operands of its overloads inside them. */
static const HkExpr *operation(HkLowering *lowering, HkOp op, const HkCallSite *site)
{
    const HkExpr *args[3] = {};
    for (int i = 0; i < site->arguments.count; i++) {
        args[i] = argument(lowering, site, i);
        if (!hk_type_is_number(args[i]->type))
            return hk_c_unsupported(lowering, site->cursor, "SIMD vector types");
        if (lowering->language != HK_C && site->type->kind == HK_TYPE_REAL &&
            args[i]->type->kind != HK_TYPE_COMPLEX)
            args[i] = hk_expr_convert(lowering->arena, args[i], site->type);
    }
    if (op != HK_OP_FMA)
        return hk_expr_op(lowering->arena, op, site->type, args[0], args[1], args[2]);
    return hk_expr_op(lowering->arena, HK_OP_ADD, site->type,
                      hk_expr_op(lowering->arena, HK_OP_MUL, site->type, args[0], args[1], nullptr), args[2],
                      nullptr);
}

static const HkExpr *sine_and_cosine(HkLowering *lowering, const HkCallSite *site)
{
    HkArena *arena = lowering->arena;
    const HkExpr *angle = hk_c_saved(lowering, argument(lowering, site, 0));
    for (int i = 0; i < 2; i++)
        hk_c_assign(lowering, hk_c_pointee(lowering, argument(lowering, site, 1 + i)),
                    hk_expr_op(arena, i ? HK_OP_COS : HK_OP_SIN, angle->type, angle, nullptr, nullptr));
    return hk_expr_unknown(arena, angle->at, &hk_type_void);
}

/* What libm calls a function that C++, CUDA or OpenCL has another name for. */
static const char *libm_name(const char *name)
{
    static const char *const others[][2] = {{"min", "fmin"},   {"max", "fmax"}, {"real", "creal"},
                                            {"imag", "cimag"}, {"mad", "fma"},  {"mad24", "fma"},
                                            {"powr", "pow"},   {"pown", "pow"}};
    if (g_str_has_prefix(name, "native_") || g_str_has_prefix(name, "half_"))
        name = strchr(name, '_') + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (strcmp(name, others[i][0]) == 0)
            return others[i][1];
    return name;
}

/* nullptr unless the name is one that the language or its library defines as a value. */
static const HkExpr *intrinsic(HkLowering *lowering, const HkCallSite *site)
{
    bool is_builtin = g_str_has_prefix(site->name, "__builtin_");
    const char *name = site->name + (is_builtin ? strlen("__builtin_") : strspn(site->name, "_"));
    name = lowering->language == HK_C ? name : libm_name(name);
    int count = site->arguments.count;
    HkOp op = HK_OP_COMPLEX;
    if ((hk_op_from_libm(name, &op) || strcmp(name, "complex") == 0) && hk_op_info(op)->arity == count &&
        (hk_type_is_number(site->type) || site->type->kind == HK_TYPE_OPAQUE))
        return operation(lowering, op, site);
    if (count == 3 && hk_is_one_of(name, "sincos sincosf sincosl"))
        return sine_and_cosine(lowering, site);
    if (count > 0 &&
        hk_is_one_of(name, "isnan isnanf isinf isinff isinf_sign isfinite finite isnormal signbit")) {
        const HkExpr *value = argument(lowering, site, 0);
        return hk_expr_op(lowering->arena, HK_OP_CLASSIFY, &hk_type_bool, value,
                          hk_expr_int(lowering->arena, value->at, &hk_type_index, g_str_hash(name)), nullptr);
    }
    if (!is_builtin)
        return nullptr;
    if (count > 0 && hk_is_one_of(name, "expect expect_with_probability assume_aligned unpredictable"))
        return argument(lowering, site, 0);
    if (hk_is_one_of(name, "prefetch assume"))
        return hk_expr_unknown(lowering->arena, lowering->at, site->type);
    return hk_c_constant(lowering, site->cursor, lowering->at);
}

static HkFunction *unseen(HkLowering *lowering, const char *name)
{
    return HK_MAKE(lowering->arena, HkFunction, .name = name);
}

void hk_c_call_unseen(HkLowering *lowering, const char *name)
{
    hk_c_emit(lowering, HK_STMT_CALL, lowering->at)->callee = unseen(lowering, name);
}

static const HkExpr *emit_call(HkLowering *lowering, HkPosition at, HkFunction *callee, HkList arguments,
                               const HkType *type)
{
    HkStmt *call = hk_c_emit(lowering, HK_STMT_CALL, at);
    call->callee = callee;
    call->arguments = arguments;
    if (callee->is_defined && lowering->function)
        hk_list_add_once(lowering->arena, &callee->callers, lowering->function);
    if (type->kind == HK_TYPE_VOID || type->kind == HK_TYPE_OPAQUE)
        return hk_expr_unknown(lowering->arena, at, type);
    call->target = hk_c_temporary(lowering, type, at);
    ((HkVar *)call->target->var)->name = hk_arena_printf(lowering->arena, "%s()", callee->name);
    return call->target;
}

const HkExpr *hk_c_call_library(HkLowering *lowering, const char *name, const HkType *type)
{
    HkFunction *callee = HK_MAKE(lowering->arena, HkFunction, .name = name, .is_library = true,
                                 .never_returns = strcmp(name, "throw") == 0);
    return emit_call(lowering, lowering->at, callee, (HkList){}, type);
}

static HkFunction *through_pointer(HkLowering *lowering, CXCursor callee)
{
    const HkExpr *pointer = hk_c_expr(lowering, callee);
    return unseen(lowering, hk_expr_text(lowering->arena, pointer->kind == HK_EXPR_INDEX &&
                                                                  pointer->type->kind == HK_TYPE_OPAQUE
                                                              ? pointer->args[0]
                                                              : pointer));
}

static const HkExpr *by_reference(HkLowering *lowering, const HkExpr *place, bool is_const)
{
    const HkExpr *address = hk_c_address(lowering, place);
    ((HkType *)address->type)->points_to_const = is_const;
    return address;
}

static HkList passed_values(HkLowering *lowering, const HkCallSite *site)
{
    HkList passed = {};
    if (site->object)
        hk_list_add(lowering->arena, &passed,
                    by_reference(lowering, site->object, libclang.CXXMethod_isConst(site->declaration)));
    for (int i = 0; i < site->arguments.count; i++) {
        CXType type = libclang.getCanonicalType(
            libclang.getCursorType(libclang.Cursor_getArgument(site->declaration, (unsigned)i)));
        hk_list_add(lowering->arena, &passed,
                    hk_c_is_reference(type)
                        ? by_reference(lowering, hk_c_expr(lowering, site->arguments.items[i]),
                                       libclang.isConstQualifiedType(libclang.getPointeeType(type)))
                        : argument(lowering, site, i));
    }
    return passed;
}

const HkExpr *hk_c_invoke(HkLowering *lowering, const HkCallSite *site)
{
    bool is_virtual = site->object && libclang.Cursor_isDynamicCall(site->cursor);
    HkFunction *callee =
        is_virtual ? unseen(lowering, site->name) : hk_c_function(lowering, site->declaration);
    bool gives_reference = hk_c_is_reference(libclang.getCursorResultType(site->declaration));
    const HkType *type = site->declaration.kind == CXCursor_Constructor ? &hk_type_void
                         : gives_reference ? hk_type_pointer(lowering->arena, site->type)
                                           : site->type;
    const HkExpr *result = emit_call(lowering, hk_c_position(lowering, site->cursor), callee,
                                     passed_values(lowering, site), type);
    return gives_reference ? hk_c_pointee(lowering, result) : result;
}

static bool is_users_own(CXCursor declaration)
{
    CXCursor definition = libclang.getCursorDefinition(declaration);
    return !libclang.Cursor_isNull(definition) &&
           !libclang.Location_isInSystemHeader(libclang.getCursorLocation(definition));
}

/* A method's object is its operator's first operand, or else stands before its name. */
static void find_object(HkLowering *lowering, HkCallSite *site, CXCursor callee)
{
    if (site->arguments.count > libclang.Cursor_getNumArguments(site->declaration) &&
        g_str_has_prefix(site->name, "operator")) {
        site->object = hk_c_expr(lowering, *site->arguments.items++);
        site->arguments.count--;
        return;
    }
    HkCursors before = hk_c_operands(lowering, hk_c_bare(lowering, callee));
    site->object = before.count ? hk_c_expr(lowering, before.items[0]) : hk_c_self(lowering, site->cursor);
    if (before.count &&
        libclang.getCanonicalType(libclang.getCursorType(before.items[0])).kind == CXType_Pointer)
        site->object = hk_c_pointee(lowering, site->object);
}

static const HkExpr *marker(HkLowering *lowering, const HkCallSite *site)
{
    CXCursor name = hk_c_bare(lowering, site->arguments.items[0]);
    const HkExpr *nothing = hk_c_invoke(lowering, site);
    const char *quoted = name.kind == CXCursor_StringLiteral ? hk_c_name(lowering, name) : "";
    g_autofree char *text = *quoted == '"' ? g_strcompress(quoted + 1) : nullptr;
    if (text && lowering->out->count > 0)
        ((HkStmt *)lowering->out->items[lowering->out->count - 1])->text =
            hk_arena_printf(lowering->arena, "%.*s", (int)strlen(text) - 1, text);
    return nothing;
}

/* nullptr unless the compiler or a library gives the call its meaning. */
static const HkExpr *built_in(HkLowering *lowering, const HkCallSite *site)
{
    if (site->object && libclang.CXXMethod_isDefaulted(site->declaration) &&
        strcmp(site->name, "operator=") == 0 && !hk_c_is_standard(lowering, site->declaration))
        return hk_c_operate(lowering, site->cursor, CXBinaryOperator_Assign, site->object,
                            argument(lowering, site, 0));
    if (is_users_own(site->declaration))
        return nullptr;
    if (hk_marker_named(site->name) && site->arguments.count > 0 && site->type->kind == HK_TYPE_VOID)
        return marker(lowering, site);
    if (g_str_has_prefix(site->name, "_mm") || g_str_has_prefix(site->name, "__builtin_ia32"))
        return hk_c_unsupported(lowering, site->cursor, "SIMD intrinsics");
    const HkExpr *value = lowering->grid && !site->object ? hk_c_gpu_call(lowering, site) : nullptr;
    if (!value && lowering->language >= HK_CXX && hk_c_is_standard(lowering, site->declaration))
        value = hk_c_standard_call(lowering, site);
    return value || site->object ? value : intrinsic(lowering, site);
}

HkCallSite hk_c_call_site(HkLowering *lowering, CXCursor cursor, CXCursor declaration)
{
    int count = MAX(libclang.Cursor_getNumArguments(cursor), 0);
    HkCursors arguments = {HK_NEW_ARRAY(lowering->arena, CXCursor, count), count};
    for (int i = 0; i < count; i++)
        arguments.items[i] = libclang.Cursor_getArgument(cursor, (unsigned)i);
    return (HkCallSite){cursor,  declaration, hk_c_name(lowering, declaration),
                        nullptr, arguments,   hk_c_type(lowering, libclang.getCursorType(cursor))};
}

const HkExpr *hk_c_call(HkLowering *lowering, CXCursor cursor)
{
    HkCursors operands = hk_c_operands(lowering, cursor);
    bool is_cxx = lowering->language >= HK_CXX;
    HkCallSite site = hk_c_call_site(lowering, cursor,
                                     is_cxx ? libclang.getCursorReferenced(cursor)
                                            : named_callee(lowering, operands.items[0]));
    const HkExpr *value = is_cxx && hk_type_is_number(site.type)
                              ? hk_c_constant(lowering, cursor, hk_c_position(lowering, cursor))
                              : nullptr;
    if (value)
        return value;
    if (site.declaration.kind == CXCursor_Constructor) {
        value = hk_c_temporary(lowering, site.type, hk_c_position(lowering, cursor));
        hk_c_construct(lowering, value, cursor);
        return value;
    }
    if (operands.count == 0)
        return hk_expr_unknown(lowering->arena, lowering->at, site.type);
    if (operands.count == site.arguments.count &&
        !hk_c_is_function(site.declaration)) /* a copy that is elided */
        return argument(lowering, &site, 0);
    if (!hk_c_is_function(site.declaration)) {
        HkFunction *callee = through_pointer(lowering, operands.items[0]);
        return emit_call(lowering, hk_c_position(lowering, cursor), callee, passed_values(lowering, &site),
                         site.type);
    }
    if (hk_c_has_object(site.declaration))
        find_object(lowering, &site, operands.items[0]);
    value = built_in(lowering, &site);
    return value ? value : hk_c_invoke(lowering, &site);
}
