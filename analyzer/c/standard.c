/* The C++ library's containers, iterators and complex numbers, by what the standard says of them and not by
 * how one library writes them. A container is a record whose first field, which has no name, holds its
 * elements or points to them. Its iterators are pointers. */
#include "analyzer/c/lower.h"

#include <string.h>

bool hk_c_is_standard(HkLowering *lowering, CXCursor declaration)
{
    if (!libclang.Location_isInSystemHeader(libclang.getCursorLocation(declaration)))
        return false;
    CXCursor outermost = declaration;
    for (CXCursor scope = declaration; !libclang.Cursor_isNull(scope);
         scope = libclang.getCursorSemanticParent(scope))
        outermost = scope.kind == CXCursor_Namespace ? scope : outermost;
    return hk_is_one_of(hk_c_name(lowering, outermost), "std __gnu_cxx");
}

static void add_field(HkLowering *lowering, HkType *record, HkField field)
{
    hk_list_add(lowering->arena, &record->fields, hk_arena_copy(lowering->arena, &field, sizeof field));
}

const HkType *hk_c_standard_type(HkLowering *lowering, CXType type)
{
    CXCursor declaration = libclang.getTypeDeclaration(type);
    const char *name = hk_c_name(lowering, declaration);
    bool is_sized = hk_is_one_of(name, "vector valarray span"),
         is_scalar = hk_is_one_of(name, "complex __normal_iterator __wrap_iter");
    if ((!is_sized && !is_scalar && !hk_is_one_of(name, "array unique_ptr shared_ptr")) ||
        !hk_c_is_standard(lowering, declaration))
        return nullptr;
    CXType argument = libclang.Type_getTemplateArgumentAsType(type, 0);
    if (is_scalar)
        return *name == 'c' ? hk_type_complex(hk_c_type(lowering, argument)) : hk_c_type(lowering, argument);
    if (strcmp(name, "vector") == 0 && argument.kind == CXType_Bool)
        return nullptr;
    HkType *record = HK_MAKE(lowering->arena, HkType, .kind = HK_TYPE_RECORD,
                             .size_bytes = MAX(libclang.Type_getSizeOf(type), is_sized ? 16 : 0));
    hk_c_remember(lowering, declaration, record);
    const HkType *element = hk_c_type(
        lowering, argument.kind == CXType_IncompleteArray ? libclang.getElementType(argument) : argument);
    const HkType *elements =
        *name != 'a' ? hk_type_pointer(lowering->arena, element)
                     : HK_MAKE(lowering->arena, HkType, .kind = HK_TYPE_ARRAY,
                               .size_bytes = record->size_bytes, .element = element,
                               .extent = hk_expr_int(lowering->arena, lowering->at, &hk_type_index,
                                                     record->size_bytes / MAX(element->size_bytes, 1)));
    add_field(lowering, record, (HkField){"", elements, .is_owner = *name == 'v' || *name == 'u'});
    if (is_sized)
        add_field(lowering, record, (HkField){"size()", &hk_type_index, elements->size_bytes});
    return record;
}

/* The container's field with that number, or nullptr. */
static const HkExpr *field_of(HkLowering *lowering, const HkExpr *container, int index)
{
    const HkList *fields = &container->type->fields;
    bool is_container = fields->count > index && !*((const HkField *)fields->items[0])->name &&
                        ((const HkField *)fields->items[0])->type->element;
    return is_container ? hk_expr_member(lowering->arena, container, fields->items[index]) : nullptr;
}

const HkExpr *hk_c_elements(HkLowering *lowering, const HkExpr *container, const HkExpr **count)
{
    const HkExpr *elements =
        container->type->kind == HK_TYPE_ARRAY ? container : field_of(lowering, container, 0);
    *count = !elements                               ? nullptr
             : elements->type->kind == HK_TYPE_ARRAY ? elements->type->extent
                                                     : field_of(lowering, container, 1);
    return elements;
}

static const HkExpr *argument(HkLowering *lowering, const HkCallSite *site, int index)
{
    return hk_c_value(lowering, site->arguments.items[index]);
}

static const HkExpr *integer(HkLowering *lowering, int64_t value)
{
    return hk_expr_int(lowering->arena, lowering->at, &hk_type_index, value);
}

static bool is_integer(HkLowering *lowering, const HkCallSite *site, int index)
{
    return index < site->arguments.count &&
           hk_c_type(lowering, libclang.getCursorType(site->arguments.items[index]))->kind == HK_TYPE_INT;
}

/* Constructors, and the methods that give a container its storage afresh. Filling it is the library's work.
 */
static const HkExpr *fill_container(HkLowering *lowering, const HkCallSite *site, const HkExpr *elements,
                                    const HkExpr *count)
{
    g_assert(site->object);
    const HkType *first = site->arguments.count
                              ? hk_c_type(lowering, libclang.getCursorType(site->arguments.items[0]))
                              : nullptr;
    if (first == site->object->type && !(elements->field->is_owner && count)) {
        hk_c_assign(lowering, site->object, argument(lowering, site, 0));
        return site->object;
    }
    if (elements->type->kind != HK_TYPE_POINTER)
        return first ? nullptr : site->object;
    int length = is_integer(lowering, site, 1) &&
                 (!is_integer(lowering, site, 0) || strcmp(site->name, "valarray") == 0);
    bool is_given = first && first->kind == HK_TYPE_POINTER && (!count || !elements->field->is_owner);
    const HkExpr *other_count = nullptr,
                 *other = first && first->kind == HK_TYPE_RECORD
                              ? hk_c_elements(lowering, argument(lowering, site, 0), &other_count)
                              : nullptr;
    if (other && !elements->field->is_owner)
        hk_c_assign(
            lowering, elements,
            hk_expr_address(lowering->arena, hk_expr_index(lowering->arena, other, integer(lowering, 0))));
    else
        hk_c_assign(lowering, elements,
                    is_given ? argument(lowering, site, 0)
                             : hk_c_call_library(lowering, "malloc", elements->type));
    if (count)
        hk_c_assign(lowering, count,
                    other_count ? other_count
                    : is_integer(lowering, site, length)
                        ? argument(lowering, site, length)
                        : hk_expr_unknown(lowering->arena, lowering->at, &hk_type_index));
    return site->object;
}

static const HkExpr *call_on_container(HkLowering *lowering, const HkCallSite *site, const HkExpr *elements,
                                       const HkExpr *count)
{
    HkArena *arena = lowering->arena;
    const char *name = site->name;
    if (site->declaration.kind == CXCursor_Constructor || hk_is_one_of(name, "resize assign reset"))
        return fill_container(lowering, site, elements, count);
    if (hk_is_one_of(name, "operator[] at") && is_integer(lowering, site, 0))
        return hk_expr_index(arena, elements, argument(lowering, site, 0));
    if (hk_is_one_of(name, "front operator*") && site->arguments.count == 0)
        return hk_expr_index(arena, elements, integer(lowering, 0));
    if (hk_is_one_of(name, "data begin cbegin get operator->"))
        return hk_expr_address(arena, hk_expr_index(arena, elements, integer(lowering, 0)));
    if (!count)
        return nullptr;
    if (hk_is_one_of(name, "end cend"))
        return hk_expr_address(arena, hk_expr_index(arena, elements, count));
    if (strcmp(name, "back") == 0)
        return hk_expr_index(arena, elements,
                             hk_expr_arithmetic(arena, HK_OP_SUB, count, integer(lowering, 1)));
    if (strcmp(name, "empty") == 0)
        return hk_expr_arithmetic(arena, HK_OP_EQ, count, integer(lowering, 0));
    return hk_is_one_of(name, "size ssize") ? count : nullptr;
}

/* An operator on complex numbers or iterators is the built-in one. `b` is nullptr if it is unary. */
static const HkExpr *operate(HkLowering *lowering, const HkCallSite *site, const HkExpr *a, const HkExpr *b)
{
    /* clang-format off */
    static const struct { const char *text; enum CXBinaryOperatorKind binary; enum CXUnaryOperatorKind unary; } operators[] = {
        {"+", CXBinaryOperator_Add, CXUnaryOperator_Plus}, {"-", CXBinaryOperator_Sub, CXUnaryOperator_Minus},
        {"*", CXBinaryOperator_Mul, CXUnaryOperator_Deref}, {"/", CXBinaryOperator_Div}, {"=", CXBinaryOperator_Assign},
        {"+=", CXBinaryOperator_AddAssign}, {"-=", CXBinaryOperator_SubAssign}, {"*=", CXBinaryOperator_MulAssign},
        {"/=", CXBinaryOperator_DivAssign}, {"==", CXBinaryOperator_EQ}, {"!=", CXBinaryOperator_NE},
        {"<", CXBinaryOperator_LT}, {"<=", CXBinaryOperator_LE}, {">", CXBinaryOperator_GT}, {">=", CXBinaryOperator_GE},
        {"->", 0, CXUnaryOperator_Plus}, {"++", 0, CXUnaryOperator_PreInc}, {"--", 0, CXUnaryOperator_PreDec}};
    /* clang-format on */
    const char *text = site->name + strlen("operator");
    if (b && strcmp(text, "[]") == 0)
        return hk_expr_index(lowering->arena, a, b);
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (strcmp(operators[i].text, text) != 0)
            continue;
        if (b && operators[i].binary)
            return hk_c_operate(lowering, site->cursor, operators[i].binary, a, b);
        enum CXUnaryOperatorKind post = *text == '+' ? CXUnaryOperator_PostInc : CXUnaryOperator_PostDec;
        return hk_c_operate_on(lowering, site->cursor, b ? post : operators[i].unary, a, true);
    }
    return hk_c_unsupported(lowering, site->cursor, "this operator of the C++ library");
}

static const HkExpr *part_of(HkLowering *lowering, HkOp op, const HkExpr *number)
{
    return hk_expr_op(lowering->arena, op, hk_type_part(number->type), number, nullptr, nullptr);
}

static const HkExpr *call_on_scalar(HkLowering *lowering, const HkCallSite *site)
{
    const HkExpr *object = site->object,
                 *first = site->arguments.count ? argument(lowering, site, 0) : nullptr;
    if (g_str_has_prefix(site->name, "operator"))
        return operate(lowering, site, object, first);
    if (site->declaration.kind == CXCursor_Constructor && site->arguments.count == 2) {
        const HkType *part = object->type->element;
        first = hk_expr_op(lowering->arena, HK_OP_COMPLEX, object->type,
                           hk_expr_convert(lowering->arena, first, part),
                           hk_expr_convert(lowering->arena, argument(lowering, site, 1), part), nullptr);
    } else if (site->declaration.kind != CXCursor_Constructor && object->type->kind == HK_TYPE_COMPLEX) {
        object = part_of(lowering, strcmp(site->name, "imag") == 0 ? HK_OP_IMAG : HK_OP_REAL, object);
    }
    return first ? hk_c_operate(lowering, site->cursor, CXBinaryOperator_Assign, object, first) : object;
}

static bool are_scalars(HkLowering *lowering, const HkCallSite *site)
{
    bool are = site->arguments.count > 0;
    for (int i = 0; i < site->arguments.count; i++) {
        const HkType *type = hk_c_type(lowering, libclang.getCursorType(site->arguments.items[i]));
        are &= hk_type_is_number(type) || type->kind == HK_TYPE_POINTER;
    }
    return are;
}

static const HkExpr *call_on_scalars(HkLowering *lowering, const HkCallSite *site)
{
    HkArena *arena = lowering->arena;
    int count = site->arguments.count;
    if (!g_str_has_prefix(site->name, "operator") && !(count == 1 && strcmp(site->name, "norm") == 0) &&
        !(count == 3 && strcmp(site->name, "clamp") == 0))
        return nullptr;
    const HkExpr *a = argument(lowering, site, 0), *b = count > 1 ? argument(lowering, site, 1) : nullptr;
    if (count == 3)
        return hk_expr_arithmetic(arena, HK_OP_MIN, hk_expr_arithmetic(arena, HK_OP_MAX, a, b),
                                  argument(lowering, site, 2));
    if (*site->name == 'o')
        return operate(lowering, site, a, b);
    a = hk_c_saved(lowering, hk_expr_convert(arena, a, hk_type_complex(site->type)));
    const HkExpr *re = part_of(lowering, HK_OP_REAL, a), *im = part_of(lowering, HK_OP_IMAG, a);
    return hk_expr_arithmetic(arena, HK_OP_ADD, hk_expr_arithmetic(arena, HK_OP_MUL, re, re),
                              hk_expr_arithmetic(arena, HK_OP_MUL, im, im));
}

static const HkExpr *swap(HkLowering *lowering, const HkExpr *a, const HkExpr *b)
{
    const HkExpr *kept = hk_c_saved(lowering, a);
    hk_c_assign(lowering, a, b);
    hk_c_assign(lowering, b, kept);
    return hk_expr_unknown(lowering->arena, lowering->at, &hk_type_void);
}

/* `std::begin(v)` and its kin are the methods of the same name. */
static const HkExpr *call_on_first(HkLowering *lowering, const HkCallSite *site)
{
    const HkExpr *first = hk_c_expr(lowering, site->arguments.items[0]), *count,
                 *elements = hk_c_elements(lowering, first, &count);
    if (hk_is_one_of(site->name, "move forward as_const"))
        return first;
    const HkExpr *result = elements ? call_on_container(lowering, site, elements, count) : nullptr;
    return result ? result : hk_c_call_library(lowering, site->name, site->type);
}

const HkExpr *hk_c_standard_call(HkLowering *lowering, const HkCallSite *site)
{
    int count = site->arguments.count;
    if (strcmp(site->name, "swap") == 0 && count + (site->object != nullptr) == 2)
        return swap(lowering, site->object ? site->object : hk_c_expr(lowering, site->arguments.items[0]),
                    hk_c_expr(lowering, site->arguments.items[count - 1]));
    if (site->object && site->object->type->kind != HK_TYPE_RECORD)
        return site->object->type->kind == HK_TYPE_ARRAY || site->object->type->kind == HK_TYPE_OPAQUE
                   ? nullptr
                   : call_on_scalar(lowering, site);
    if (site->object) {
        const HkExpr *length, *elements = hk_c_elements(lowering, site->object, &length);
        return elements ? call_on_container(lowering, site, elements, length) : nullptr;
    }
    if (count == 1 &&
        hk_is_one_of(site->name, "move forward as_const begin cbegin end cend size ssize data empty"))
        return call_on_first(lowering, site);
    return are_scalars(lowering, site) ? call_on_scalars(lowering, site) : nullptr;
}
