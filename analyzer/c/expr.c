/* C expressions to IR expressions, with their side effects taken out as statements. */
#include "analyzer/c/lower.h"

#include <string.h>

static const HkType *type_of(HkLowering *lowering, CXCursor cursor)
{
    return hk_c_type(lowering, libclang.getCursorType(cursor));
}

static const HkExpr *op2(HkLowering *lowering, HkOp op, const HkType *type, const HkExpr *a, const HkExpr *b)
{
    return hk_expr_op(lowering->arena, op, type, a, b, nullptr);
}

static const HkExpr *integer(HkLowering *lowering, HkPosition at, int64_t value)
{
    return hk_expr_int(lowering->arena, at, hk_type_int(4, false), value);
}

const HkExpr *hk_c_pointee(HkLowering *lowering, const HkExpr *pointer)
{
    if (pointer->kind == HK_EXPR_ADDRESS)
        return pointer->args[0];
    return hk_expr_index(lowering->arena, pointer, integer(lowering, pointer->at, 0));
}

static const HkExpr *decayed(HkLowering *lowering, const HkExpr *expr)
{
    return expr->type->kind == HK_TYPE_ARRAY ? hk_expr_address(lowering->arena, hk_c_pointee(lowering, expr))
                                             : expr;
}

const HkExpr *hk_c_value(HkLowering *lowering, CXCursor cursor)
{
    return decayed(lowering, hk_c_expr(lowering, cursor));
}

const HkExpr *hk_c_unsupported(HkLowering *lowering, CXCursor cursor, const char *what)
{
    HkPosition at = hk_c_position(lowering, cursor);
    hk_c_emit(lowering, HK_STMT_UNSUPPORTED, at)->text = what;
    return hk_expr_unknown(lowering->arena, at, type_of(lowering, cursor));
}

const HkExpr *hk_c_condition(HkLowering *lowering, CXCursor cursor)
{
    return hk_expr_truth(lowering->arena, hk_c_value(lowering, cursor));
}

const HkExpr *hk_c_constant(HkLowering *lowering, CXCursor cursor, HkPosition at)
{
    CXEvalResult result = libclang.Cursor_Evaluate(cursor);
    if (!result)
        return nullptr;
    const HkType *type = type_of(lowering, cursor);
    CXEvalResultKind kind = libclang.EvalResult_getKind(result);
    const HkExpr *constant = nullptr;
    if (kind == CXEval_Int && type->kind == HK_TYPE_INT)
        constant = hk_expr_int(lowering->arena, at, type, libclang.EvalResult_getAsLongLong(result));
    else if (kind == CXEval_Float && type->kind == HK_TYPE_REAL)
        constant = hk_expr_real(lowering->arena, at, type, libclang.EvalResult_getAsDouble(result));
    libclang.EvalResult_dispose(result);
    return constant;
}

void hk_c_assign(HkLowering *lowering, const HkExpr *place, const HkExpr *value)
{
    if (place->type->kind == HK_TYPE_OPAQUE) {
        hk_c_emit(lowering, HK_STMT_UNSUPPORTED, place->at)->text = "SIMD vector types";
        return;
    }
    value = hk_expr_convert(lowering->arena, value, place->type);
    HkStmt *stmt = hk_c_emit(lowering, HK_STMT_ASSIGN, place->at);
    stmt->target = place;
    stmt->value = value;
}

const HkExpr *hk_c_saved(HkLowering *lowering, const HkExpr *value)
{
    if (value->is_constant)
        return value;
    const HkExpr *temporary = hk_c_temporary(lowering, value->type, value->at);
    hk_c_assign(lowering, temporary, value);
    return temporary;
}

const HkExpr *hk_c_address(HkLowering *lowering, const HkExpr *expr)
{
    if (expr->type->kind == HK_TYPE_OPAQUE || expr->type->kind == HK_TYPE_VOID)
        return hk_expr_unknown(lowering->arena, expr->at, hk_type_pointer(lowering->arena, expr->type));
    const HkExpr *place = hk_expr_is_place(expr) ? expr : hk_c_temporary(lowering, expr->type, expr->at);
    if (place != expr)
        hk_c_assign(lowering, place, expr);
    return hk_expr_address(lowering->arena, place);
}

/* A place that can be named twice without its subscripts' arithmetic counting twice. */
static const HkExpr *repeatable(HkLowering *lowering, const HkExpr *place)
{
    if (!place->computes || !hk_expr_is_place(place))
        return place;
    if (place->kind == HK_EXPR_MEMBER)
        return hk_expr_member(lowering->arena, repeatable(lowering, place->args[0]), place->field);
    const HkExpr *base = place->args[0], *subscript = place->args[1];
    base = hk_expr_is_place(base) ? repeatable(lowering, base) : hk_c_saved(lowering, base);
    return hk_expr_index(lowering->arena, base,
                         subscript->computes ? hk_c_saved(lowering, subscript) : subscript);
}

static const HkExpr *binary(HkLowering *lowering, HkOp op, const HkExpr *a, const HkExpr *b)
{
    bool a_points = a->type->kind == HK_TYPE_POINTER, b_points = b->type->kind == HK_TYPE_POINTER;
    if (!a_points && !b_points)
        return hk_expr_arithmetic(lowering->arena, op, a, b);
    if (op != HK_OP_ADD && op != HK_OP_SUB)
        return op2(lowering, op, &hk_type_bool, a, b);
    if (a_points && b_points)
        return op2(lowering, HK_OP_SUB, &hk_type_index, a, b);
    const HkExpr *steps = a_points ? b : a;
    if (op == HK_OP_SUB)
        steps = op2(lowering, HK_OP_NEG, &hk_type_index, steps, nullptr);
    return hk_expr_address(lowering->arena, hk_expr_index(lowering->arena, a_points ? a : b, steps));
}

/* Lowers a cursor's statements into a list of their own. */
static const HkExpr *value_into(HkLowering *lowering, HkList *stmts, CXCursor cursor)
{
    HkList *out = lowering->out;
    lowering->out = stmts;
    const HkExpr *value = hk_c_value(lowering, cursor);
    lowering->out = out;
    return value;
}

/* `condition ? arms[0] : arms[1]`, as a branch where an arm has statements of its own. */
static const HkExpr *choose(HkLowering *lowering, const HkType *type, const HkExpr *condition,
                            const HkExpr *arms[2], HkList stmts[2])
{
    bool is_scalar = hk_type_is_number(type) || type->kind == HK_TYPE_POINTER;
    if (is_scalar && stmts[0].count + stmts[1].count == 0)
        return hk_expr_op(lowering->arena, HK_OP_SELECT, type, condition,
                          hk_expr_convert(lowering->arena, arms[0], type),
                          hk_expr_convert(lowering->arena, arms[1], type));
    const HkExpr *result = hk_c_temporary(lowering, type, condition->at);
    HkList *out = lowering->out;
    for (int i = 0; i < 2 && type->kind != HK_TYPE_VOID; i++) {
        lowering->out = &stmts[i];
        hk_c_assign(lowering, result, arms[i]);
    }
    lowering->out = out;
    HkStmt *branch = hk_c_emit(lowering, HK_STMT_IF, condition->at);
    branch->value = condition;
    branch->body = stmts[0];
    branch->otherwise = stmts[1];
    return result;
}

static const HkExpr *conditional(HkLowering *lowering, CXCursor cursor, HkCursors operands)
{
    const HkExpr *condition = hk_c_condition(lowering, operands.items[0]);
    HkList stmts[2] = {};
    const HkExpr *arms[2];
    for (int i = 0; i < 2; i++)
        arms[i] = value_into(lowering, &stmts[i], operands.items[i + 1]);
    const HkType *type = arms[0]->type->kind == HK_TYPE_POINTER ? arms[0]->type : type_of(lowering, cursor);
    return choose(lowering, type, condition, arms, stmts);
}

/* `&&` and `||` stay one condition unless the right side does work that may be skipped. */
static const HkExpr *short_circuit(HkLowering *lowering, HkOp op, HkCursors operands)
{
    const HkExpr *left = hk_c_condition(lowering, operands.items[0]);
    int evaluated = op == HK_OP_AND ? 0 : 1;
    HkList stmts[2] = {};
    const HkExpr *arms[2];
    arms[evaluated] =
        hk_expr_truth(lowering->arena, value_into(lowering, &stmts[evaluated], operands.items[1]));
    if (stmts[evaluated].count == 0 && !arms[evaluated]->computes)
        return op2(lowering, op, &hk_type_bool, left, arms[evaluated]);
    arms[!evaluated] = hk_expr_int(lowering->arena, left->at, &hk_type_bool, op == HK_OP_OR);
    return choose(lowering, &hk_type_bool, left, arms, stmts);
}

/* clang-format off */
static const struct {
    HkOp op;
    bool assigns, swaps, negates;
} operators[] = {
    [CXBinaryOperator_Mul] = {.op = HK_OP_MUL},         [CXBinaryOperator_MulAssign] = {.op = HK_OP_MUL, .assigns = true},
    [CXBinaryOperator_Div] = {.op = HK_OP_DIV},         [CXBinaryOperator_DivAssign] = {.op = HK_OP_DIV, .assigns = true},
    [CXBinaryOperator_Rem] = {.op = HK_OP_REM},         [CXBinaryOperator_RemAssign] = {.op = HK_OP_REM, .assigns = true},
    [CXBinaryOperator_Add] = {.op = HK_OP_ADD},         [CXBinaryOperator_AddAssign] = {.op = HK_OP_ADD, .assigns = true},
    [CXBinaryOperator_Sub] = {.op = HK_OP_SUB},         [CXBinaryOperator_SubAssign] = {.op = HK_OP_SUB, .assigns = true},
    [CXBinaryOperator_Shl] = {.op = HK_OP_SHL},         [CXBinaryOperator_ShlAssign] = {.op = HK_OP_SHL, .assigns = true},
    [CXBinaryOperator_Shr] = {.op = HK_OP_SHR},         [CXBinaryOperator_ShrAssign] = {.op = HK_OP_SHR, .assigns = true},
    [CXBinaryOperator_And] = {.op = HK_OP_BIT_AND},     [CXBinaryOperator_AndAssign] = {.op = HK_OP_BIT_AND, .assigns = true},
    [CXBinaryOperator_Xor] = {.op = HK_OP_BIT_XOR},     [CXBinaryOperator_XorAssign] = {.op = HK_OP_BIT_XOR, .assigns = true},
    [CXBinaryOperator_Or] = {.op = HK_OP_BIT_OR},       [CXBinaryOperator_OrAssign] = {.op = HK_OP_BIT_OR, .assigns = true},
    [CXBinaryOperator_LT] = {.op = HK_OP_LT},           [CXBinaryOperator_GT] = {.op = HK_OP_LT, .swaps = true},
    [CXBinaryOperator_LE] = {.op = HK_OP_LE},           [CXBinaryOperator_GE] = {.op = HK_OP_LE, .swaps = true},
    [CXBinaryOperator_EQ] = {.op = HK_OP_EQ},           [CXBinaryOperator_NE] = {.op = HK_OP_EQ, .negates = true},
    [CXBinaryOperator_LAnd] = {.op = HK_OP_AND},        [CXBinaryOperator_LOr] = {.op = HK_OP_OR},
};
/* clang-format on */

/* Assigning to `__real__ z` or `__imag__ z` rewrites the whole number. */
static const HkExpr *assign(HkLowering *lowering, CXCursor cursor, const HkExpr *place, const HkExpr *value)
{
    if (place->kind == HK_EXPR_OP && (place->op == HK_OP_REAL || place->op == HK_OP_IMAG)) {
        const HkExpr *whole = place->args[0],
                     *converted = hk_expr_convert(lowering->arena, value, place->type);
        bool is_real = place->op == HK_OP_REAL;
        const HkExpr *kept = op2(lowering, is_real ? HK_OP_IMAG : HK_OP_REAL, place->type, whole, nullptr);
        hk_c_assign(lowering, whole,
                    op2(lowering, HK_OP_COMPLEX, whole->type, is_real ? converted : kept,
                        is_real ? kept : converted));
    } else if (hk_expr_is_place(place)) {
        hk_c_assign(lowering, place, value);
    } else {
        hk_c_unsupported(lowering, cursor, "an assignment to this kind of expression");
    }
    return place;
}

const HkExpr *hk_c_operate(HkLowering *lowering, CXCursor cursor, enum CXBinaryOperatorKind kind,
                           const HkExpr *a, const HkExpr *b)
{
    HkOp op = operators[kind].op;
    if (a->type->kind == HK_TYPE_OPAQUE && b->type->kind == HK_TYPE_OPAQUE && kind != CXBinaryOperator_EQ &&
        kind != CXBinaryOperator_NE)
        return hk_c_unsupported(lowering, cursor, "SIMD vector types");
    if (kind == CXBinaryOperator_Assign || operators[kind].assigns) {
        a = repeatable(lowering, a);
        return assign(lowering, cursor, a, operators[kind].assigns ? binary(lowering, op, a, b) : b);
    }
    const HkExpr *result = operators[kind].swaps ? binary(lowering, op, b, a) : binary(lowering, op, a, b);
    return operators[kind].negates ? op2(lowering, HK_OP_NOT, &hk_type_bool, result, nullptr) : result;
}

static const HkExpr *binary_operator(HkLowering *lowering, CXCursor cursor, HkCursors operands)
{
    enum CXBinaryOperatorKind kind = libclang.getCursorBinaryOperatorKind(cursor);
    if (kind == CXBinaryOperator_Comma) {
        hk_c_effect(lowering, operands.items[0]);
        return hk_c_value(lowering, operands.items[1]);
    }
    HkOp op = operators[kind].op;
    if (op == HK_OP_AND || op == HK_OP_OR)
        return short_circuit(lowering, op, operands);
    const HkExpr *a = hk_c_value(lowering, operands.items[0]), *b = hk_c_value(lowering, operands.items[1]);
    return hk_c_operate(lowering, cursor, kind, a, b);
}

const HkExpr *hk_c_operate_on(HkLowering *lowering, CXCursor cursor, enum CXUnaryOperatorKind kind,
                              const HkExpr *a, bool is_used)
{
    switch (kind) {
    case CXUnaryOperator_PostInc:
    case CXUnaryOperator_PostDec:
    case CXUnaryOperator_PreInc:
    case CXUnaryOperator_PreDec: {
        a = repeatable(lowering, a);
        bool is_post = kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PostDec;
        bool goes_up = kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PreInc;
        const HkExpr *result = is_post && is_used ? hk_c_saved(lowering, a) : a;
        if (result != a && a->kind == HK_EXPR_VAR)
            ((HkVar *)result->var)->name = a->var->name;
        assign(lowering, cursor, a,
               binary(lowering, goes_up ? HK_OP_ADD : HK_OP_SUB, a, integer(lowering, a->at, 1)));
        return result;
    }
    case CXUnaryOperator_AddrOf:
        return hk_expr_is_place(a) ? hk_expr_address(lowering->arena, a)
                                   : hk_expr_unknown(lowering->arena, a->at, type_of(lowering, cursor));
    case CXUnaryOperator_Deref:
        return hk_c_pointee(lowering, a);
    case CXUnaryOperator_Minus:
        return op2(lowering, HK_OP_NEG, a->type == &hk_type_bool ? &hk_type_index : a->type, a, nullptr);
    case CXUnaryOperator_Not:
        return a->type->kind == HK_TYPE_COMPLEX
                   ? op2(lowering, HK_OP_CONJ, a->type, a, nullptr)
                   : hk_expr_arithmetic(lowering->arena, HK_OP_SUB, integer(lowering, a->at, -1), a);
    case CXUnaryOperator_LNot:
        return op2(lowering, HK_OP_NOT, &hk_type_bool, hk_expr_truth(lowering->arena, decayed(lowering, a)),
                   nullptr);
    case CXUnaryOperator_Real:
    case CXUnaryOperator_Imag:
        return op2(lowering, kind == CXUnaryOperator_Real ? HK_OP_REAL : HK_OP_IMAG, hk_type_part(a->type), a,
                   nullptr);
    default:
        return a;
    }
}

static const HkExpr *unary_operator(HkLowering *lowering, CXCursor cursor, CXCursor operand, bool is_used)
{
    return hk_c_operate_on(lowering, cursor, libclang.getCursorUnaryOperatorKind(cursor),
                           hk_c_expr(lowering, operand), is_used);
}

static const HkExpr *reference(HkLowering *lowering, CXCursor cursor)
{
    CXCursor declaration = libclang.getCursorReferenced(cursor);
    HkPosition at = hk_c_position(lowering, cursor);
    if (declaration.kind == CXCursor_EnumConstantDecl)
        return integer(lowering, at, libclang.getEnumConstantDeclValue(declaration));
    /* The value of a template's parameter, or of a constant in its instance, is only known where it is used.
     */
    const HkExpr *constant = lowering->language >= HK_CXX && declaration.kind != CXCursor_ParmDecl
                                 ? hk_c_constant(lowering, cursor, at)
                                 : nullptr;
    if (constant)
        return constant;
    if (declaration.kind == CXCursor_VarDecl || declaration.kind == CXCursor_ParmDecl)
        return hk_c_reference(lowering, declaration, at);
    if (hk_c_is_function(declaration) && lowering->function && strcmp(lowering->function->name, HK_USES) == 0)
        hk_c_function(lowering, declaration);
    if (declaration.kind == CXCursor_UnexposedDecl)
        return hk_c_unsupported(lowering, cursor, "a structured binding");
    return hk_expr_unknown(lowering->arena, at, hk_type_pointer(lowering->arena, &hk_type_opaque));
}

static const HkExpr *subscript(HkLowering *lowering, CXCursor cursor, HkCursors operands)
{
    const HkExpr *a = hk_c_expr(lowering, operands.items[0]), *b = hk_c_expr(lowering, operands.items[1]);
    if (a->type->kind == HK_TYPE_OPAQUE)
        return hk_c_unsupported(lowering, cursor, "SIMD vector types");
    return a->type->kind == HK_TYPE_INT ? hk_expr_index(lowering->arena, b, a)
                                        : hk_expr_index(lowering->arena, a, b);
}

/* Finds a field through the unnamed structs and unions that libclang leaves out. */
static const HkExpr *find_member(HkLowering *lowering, const HkExpr *record, const HkField *wanted)
{
    if (hk_list_has(&record->type->fields, wanted))
        return hk_expr_member(lowering->arena, record, wanted);
    HK_EACH (const HkField, field, record->type->fields) {
        if (field->type->kind != HK_TYPE_RECORD ||
            (g_ascii_isalpha(field->name[0]) && !strchr(field->name, ' ')))
            continue;
        const HkExpr *found = find_member(lowering, hk_expr_member(lowering->arena, record, field), wanted);
        if (found)
            return found;
    }
    return nullptr;
}

const HkExpr *hk_c_member(HkLowering *lowering, const HkExpr *record, CXCursor field)
{
    if (record->type->kind != HK_TYPE_RECORD)
        record = hk_c_pointee(lowering, record);
    const HkType *owner = type_of(lowering, libclang.getCursorSemanticParent(field));
    const HkField *wanted = hk_c_recall(lowering, field);
    const HkExpr *found = wanted ? find_member(lowering, record, wanted) : nullptr;
    if (!found && wanted && lowering->language >= HK_CXX && hk_c_adopt_base(lowering, record->type, owner))
        found = find_member(lowering, record, wanted);
    return found;
}

/* In a method, libclang leaves out the `this` that a member stands after. */
static const HkExpr *member(HkLowering *lowering, CXCursor cursor)
{
    CXCursor declaration = libclang.getCursorReferenced(cursor);
    if (declaration.kind != CXCursor_FieldDecl)
        return reference(lowering, cursor);
    HkCursors operands = hk_c_operands(lowering, cursor);
    const HkExpr *found = lowering->grid && operands.count
                              ? hk_c_grid_member(lowering, declaration, operands.items[0])
                              : nullptr;
    if (found)
        return found;
    found = hk_c_member(lowering,
                        operands.count ? hk_c_expr(lowering, operands.items[0]) : hk_c_self(lowering, cursor),
                        declaration);
    if (!found)
        return hk_c_unsupported(lowering, cursor, "this kind of member access");
    return hk_c_is_reference(libclang.getCursorType(declaration)) ? hk_c_pointee(lowering, found) : found;
}

static const HkExpr *cast(HkLowering *lowering, CXCursor cursor, HkCursors operands)
{
    CXCursor operand = operands.items[--operands.count];
    const HkType *type = hk_c_written_type(lowering, libclang.getCursorType(cursor), operands);
    if (type->kind == HK_TYPE_VOID) {
        hk_c_effect(lowering, operand);
        return hk_expr_unknown(lowering->arena, lowering->at, type);
    }
    const HkExpr *value = hk_c_value(lowering, operand);
    if (type->kind == HK_TYPE_RECORD && value->type->kind != HK_TYPE_RECORD)
        return hk_c_unsupported(lowering, cursor, "this kind of cast");
    return type->kind == HK_TYPE_POINTER ? op2(lowering, HK_OP_CONVERT, type, value, nullptr)
                                         : hk_expr_convert(lowering->arena, value, type);
}

/* libclang gives an implicit cast no kind. Only those that yield a number matter: pointers keep the IR's own
 * types, which know their run-time extents. */
static const HkExpr *implicit_cast(HkLowering *lowering, CXCursor cursor, CXCursor operand)
{
    const HkExpr *expr = hk_c_expr(lowering, operand);
    CXType type = libclang.getCanonicalType(libclang.getCursorType(cursor));
    bool is_number = (type.kind >= CXType_Bool && type.kind <= CXType_LongDouble) ||
                     type.kind == CXType_Complex || type.kind == CXType_Float128 ||
                     type.kind == CXType_Float16;
    if (expr->type->kind == HK_TYPE_RECORD && type.kind == CXType_Record)
        hk_c_adopt_base(lowering, expr->type, hk_c_type(lowering, type));
    return is_number ? hk_expr_convert(lowering->arena, decayed(lowering, expr), hk_c_type(lowering, type))
                     : expr;
}

static const HkExpr *unexposed(HkLowering *lowering, CXCursor cursor)
{
    HkCursors operands = hk_c_children(lowering, cursor);
    if (operands.count == 1 && libclang.isExpression(operands.items[0].kind))
        return implicit_cast(lowering, cursor, operands.items[0]);
    HkPosition at = hk_c_position(lowering, cursor);
    const HkExpr *constant = hk_c_constant(lowering, cursor, at);
    if (constant)
        return constant;
    if (operands.count == 1 && operands.items[0].kind == CXCursor_TypeRef) /* T() */
        return hk_expr_convert(lowering->arena, integer(lowering, at, 0), type_of(lowering, cursor));
    return operands.count > 1 ? hk_c_unsupported(lowering, cursor, "this compiler extension")
                              : hk_expr_unknown(lowering->arena, at, type_of(lowering, cursor));
}

static const HkExpr *statement_expression(HkLowering *lowering, CXCursor cursor)
{
    HkCursors stmts = hk_c_children(lowering, hk_c_children(lowering, cursor).items[0]);
    for (int i = 0; i < stmts.count; i++) {
        if (i + 1 == stmts.count && libclang.isExpression(stmts.items[i].kind))
            return hk_c_value(lowering, stmts.items[i]);
        hk_c_stmt(lowering, stmts.items[i]);
    }
    return hk_expr_unknown(lowering->arena, lowering->at, &hk_type_void);
}

/* libclang lists every association of a _Generic and not the one chosen, so that is told by its type. */
static const HkExpr *generic_selection(HkLowering *lowering, CXCursor cursor, HkCursors operands)
{
    int chosen = 0, matches = 0;
    for (int i = 1; i < operands.count; i++)
        if (libclang.equalTypes(libclang.getCursorType(operands.items[i]), libclang.getCursorType(cursor)))
            chosen = i, matches++;
    return matches == 1 ? hk_c_expr(lowering, operands.items[chosen])
                        : hk_c_unsupported(lowering, cursor, "a _Generic whose choices have one type");
}

static const HkExpr *literal(HkLowering *lowering, CXCursor cursor)
{
    HkPosition at = hk_c_position(lowering, cursor);
    const HkExpr *constant = hk_c_constant(lowering, cursor, at);
    return constant ? constant : hk_expr_unknown(lowering->arena, at, type_of(lowering, cursor));
}

static const HkExpr *spelled(HkLowering *lowering, const HkExpr *expr, CXCursor cursor)
{
    return lowering->language >= HK_CXX ? hk_c_spelled(lowering, expr, cursor) : expr;
}

static const HkExpr *initialised(HkLowering *lowering, CXCursor cursor, CXCursor initializer)
{
    const HkExpr *place =
        hk_c_temporary(lowering, type_of(lowering, cursor), hk_c_position(lowering, cursor));
    hk_c_initialise(lowering, place, initializer);
    return place;
}

static const HkExpr *composite(HkLowering *lowering, CXCursor cursor, HkCursors operands)
{
    switch (cursor.kind) {
    case CXCursor_ParenExpr:
        return hk_c_expr(lowering, operands.items[0]);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return binary_operator(lowering, cursor, operands);
    case CXCursor_UnaryOperator:
        return unary_operator(lowering, cursor, operands.items[0], true);
    case CXCursor_ArraySubscriptExpr:
        return spelled(lowering, subscript(lowering, cursor, operands), cursor);

    case CXCursor_ConditionalOperator:
        return conditional(lowering, cursor, operands);
    case CXCursor_CStyleCastExpr:
    case CXCursor_CXXStaticCastExpr:
    case CXCursor_CXXDynamicCastExpr:
    case CXCursor_CXXReinterpretCastExpr:
    case CXCursor_CXXConstCastExpr:
    case CXCursor_CXXFunctionalCastExpr:
        return cast(lowering, cursor, operands);
    case CXCursor_GenericSelectionExpr:
        return generic_selection(lowering, cursor, operands);
    case CXCursor_ImaginaryLiteral: {
        const HkType *type = type_of(lowering, cursor);
        const HkExpr *imaginary =
            hk_expr_convert(lowering->arena, hk_c_expr(lowering, operands.items[0]), type->element);
        return op2(lowering, HK_OP_COMPLEX, type,
                   hk_expr_real(lowering->arena, imaginary->at, type->element, 0), imaginary);
    }
    case CXCursor_CompoundLiteralExpr:
        return initialised(lowering, cursor, operands.items[operands.count - 1]);
    default:
        return hk_c_unsupported(lowering, cursor, "this kind of expression");
    }
}

const HkExpr *hk_c_expr(HkLowering *lowering, CXCursor cursor)
{
    switch (cursor.kind) {
    case CXCursor_DeclRefExpr:
        return reference(lowering, cursor);
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
    case CXCursor_SizeOfPackExpr:
    case CXCursor_GNUNullExpr:
    case CXCursor_UnaryExpr: /* sizeof and _Alignof */
        return literal(lowering, cursor);
    case CXCursor_StringLiteral:
    case CXCursor_CXXNullPtrLiteralExpr:
        return hk_expr_unknown(lowering->arena, lowering->at,
                               hk_type_pointer(lowering->arena, hk_type_int(1, false)));
    case CXCursor_CallExpr:
        return spelled(lowering, hk_c_call(lowering, cursor), cursor);
    case CXCursor_MemberRefExpr:
        return spelled(lowering, member(lowering, cursor), cursor);
    case CXCursor_CXXThisExpr:
        return hk_c_address(lowering, hk_c_self(lowering, cursor));
    case CXCursor_InitListExpr:
        return initialised(lowering, cursor, cursor);
    case CXCursor_LambdaExpr:
        return hk_c_lambda(lowering, cursor);
    case CXCursor_CXXNewExpr:
        return hk_c_call_library(lowering, "malloc", type_of(lowering, cursor));
    case CXCursor_CXXDeleteExpr:
        return hk_c_call_library(lowering, "free", &hk_type_void);
    case CXCursor_CXXThrowExpr:
        return hk_c_call_library(lowering, "throw", &hk_type_void);
    case CXCursor_UnexposedExpr:
        return unexposed(lowering, cursor);
    case CXCursor_StmtExpr:
        return statement_expression(lowering, cursor);
    default:
        break;
    }
    HkCursors operands = hk_c_operands(lowering, cursor);
    return operands.count ? composite(lowering, cursor, operands)
                          : hk_c_unsupported(lowering, cursor, "this kind of expression");
}

void hk_c_effect(HkLowering *lowering, CXCursor cursor)
{
    const HkExpr *value =
        cursor.kind == CXCursor_UnaryOperator
            ? unary_operator(lowering, cursor, hk_c_operands(lowering, cursor).items[0], false)
            : hk_c_expr(lowering, cursor);
    if (value->computes && !hk_expr_is_place(value))
        hk_c_saved(lowering, value);
}
