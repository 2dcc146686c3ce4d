/* Literals, operators and array constructors. */
#include "analyzer/fortran/lower.h"

#include <string.h>

enum { LARGEST_WHOLE_EXPONENT = 1 << 20 };

const HkExpr *hk_f_integer(HkLowering *lowering, const HkSyntax *node)
{
    HkOperand operand = hk_f_operand(lowering, node);
    if (operand.rank > 0 || !hk_type_is_number(operand.expr->type))
        return hk_f_unknown(lowering, &hk_type_index).expr;
    return hk_expr_convert(lowering->arena, operand.expr, &hk_type_index);
}

const HkExpr *hk_f_truth(HkLowering *lowering, const HkExpr *expr)
{
    return hk_type_is_number(expr->type) ? hk_expr_truth(lowering->arena, expr)
                                         : hk_f_unknown(lowering, &hk_type_bool).expr;
}

/* An extent that the user can name is the better one, and a constant the best. */
static int merit(const HkExpr *extent)
{
    bool is_hidden = extent->kind == HK_EXPR_VAR ? hk_f_after(extent->var->name, "size(") != nullptr
                                                 : extent->kind == HK_EXPR_MEMBER && extent->field->dimension;
    return extent->kind == HK_EXPR_UNKNOWN ? 0 : is_hidden ? 1 : extent->kind == HK_EXPR_INT ? 3 : 2;
}

void hk_f_conform(HkLowering *lowering, HkOperand *result, const HkOperand *operand)
{
    for (int d = 0; d < operand->rank; d++)
        if (d >= result->rank || merit(operand->extents[d]) > merit(result->extents[d]))
            result->extents[d] = operand->extents[d];
    result->rank = MAX(result->rank, operand->rank);
    hk_f_append(lowering, &result->each, &operand->each);
}

static const HkExpr *number(HkLowering *lowering, const HkSyntax *node)
{
    const char *suffix = strchr(node->text, '_');
    g_autofree char *digits = g_strndup(node->text, strcspn(node->text, "_"));
    const HkSyntax *kind =
        suffix ? HK_MAKE(lowering->arena, HkSyntax, g_ascii_isdigit(suffix[1]) ? HK_F_NUMBER : HK_F_NAME, 0,
                         (int)strlen(suffix + 1), nullptr, suffix + 1, node->origin)
               : nullptr;
    char *exponent = strpbrk(digits, "edq");
    if (!exponent && !strchr(digits, '.'))
        return hk_expr_int(lowering->arena, lowering->at, hk_f_type_of_kind(lowering, HK_TYPE_INT, kind),
                           g_ascii_strtoll(digits, nullptr, 10));
    const HkType *type =
        exponent && *exponent != 'e'
            ? hk_type_real(*exponent == 'q' ? 16 : lowering->names->part->source->dialect.double_bytes)
            : hk_f_type_of_kind(lowering, HK_TYPE_REAL, kind);
    if (exponent)
        *exponent = 'e';
    return hk_expr_real(lowering->arena, node->origin->at, type, g_ascii_strtod(digits, nullptr));
}

const HkExpr *hk_f_power(HkLowering *lowering, const HkExpr *base, const HkExpr *exponent)
{
    HkArena *arena = lowering->arena;
    int64_t whole = exponent->kind == HK_EXPR_INT ? exponent->integer : 0, folded = 1;
    if (base->kind == HK_EXPR_INT && whole > 0 && whole < 64) {
        while (whole--)
            folded = hk_wrapping_mul(folded, base->integer);
        return hk_expr_int(arena, base->at, base->type, folded);
    }
    if (whole != 0 && hk_gcd(whole, 0) < LARGEST_WHOLE_EXPONENT) {
        const HkExpr *power =
            hk_expr_op(arena, HK_OP_POW, base->type, base, hk_f_int(lowering, hk_gcd(whole, 0)), nullptr);
        return whole > 0 ? power : hk_expr_arithmetic(arena, HK_OP_DIV, hk_f_int(lowering, 1), power);
    }
    if (base->type->kind != HK_TYPE_INT || exponent->type->kind != HK_TYPE_INT)
        return hk_expr_arithmetic(arena, HK_OP_POW, base, exponent);
    if (base->kind == HK_EXPR_INT && base->integer == 2)
        return hk_f_int_op(lowering, HK_OP_SHL, hk_f_int(lowering, 1), exponent);
    return hk_expr_convert(
        arena, hk_expr_arithmetic(arena, HK_OP_POW, hk_expr_convert(arena, base, hk_type_real(8)), exponent),
        base->type);
}

static const struct Operator {
    const char *text, *old_text;
    HkOp op;
    bool swaps, negates, is_logical;
} operators[] = {{"+", "", HK_OP_ADD},
                 {"*", "", HK_OP_MUL},
                 {"-", "", HK_OP_SUB},
                 {"/", "", HK_OP_DIV},
                 {"**", "", HK_OP_POW},
                 {"==", ".eq.", HK_OP_EQ},
                 {"/=", ".ne.", HK_OP_EQ, false, true},
                 {"<", ".lt.", HK_OP_LT},
                 {"<=", ".le.", HK_OP_LE},
                 {">", ".gt.", HK_OP_LT, true},
                 {">=", ".ge.", HK_OP_LE, true},
                 {".and.", "", HK_OP_AND, .is_logical = true},
                 {".or.", "", HK_OP_OR, .is_logical = true},
                 {".not.", "", HK_OP_NOT, .is_logical = true},
                 {".eqv.", "", HK_OP_EQ, .is_logical = true},
                 {".neqv.", ".xor.", HK_OP_EQ, false, true, true}};

static const struct Operator *operator_of(const HkSyntax *operation)
{
    const HkSyntax *token = &operation->parts[operation->count - 2];
    for (size_t i = 0; token->kind == HK_F_TOKEN && i < G_N_ELEMENTS(operators); i++)
        if (strcmp(operators[i].text, token->text) == 0 || strcmp(operators[i].old_text, token->text) == 0)
            return &operators[i];
    return nullptr;
}

/* `a` is nullptr for a unary operator. */
static const HkExpr *apply(HkLowering *lowering, const struct Operator *how, const HkExpr *a, const HkExpr *b)
{
    HkOp op = how ? how->op : HK_OP_POW;
    if (how && how->is_logical)
        a = a ? hk_f_truth(lowering, a) : nullptr, b = hk_f_truth(lowering, b);
    if (a && (a->type->is_letter || b->type->is_letter))
        a = hk_f_as_letter(lowering, a, false), b = hk_f_as_letter(lowering, b, false);
    if (!how || !hk_type_is_number(b->type) || (a && !hk_type_is_number(a->type)))
        return hk_op_info(op)->work == HK_WORK_COMPARE
                   ? hk_f_unknown(lowering, &hk_type_bool).expr
                   : hk_f_unsupported(lowering, "an operator that a module defines").expr;
    if (!a) {
        op = op == HK_OP_SUB ? HK_OP_NEG : op;
        return op == HK_OP_ADD                ? b
               : b->type->kind == HK_TYPE_INT ? hk_f_int_op(lowering, op, b, nullptr)
                                              : hk_expr_op(lowering->arena, op, b->type, b, nullptr, nullptr);
    }
    if (op == HK_OP_POW)
        return hk_f_power(lowering, a, b);
    const HkExpr *x = how->swaps ? b : a, *y = how->swaps ? a : b;
    const HkExpr *result = a->type->kind == HK_TYPE_INT && b->type->kind == HK_TYPE_INT
                               ? hk_f_int_op(lowering, op, x, y)
                               : hk_expr_arithmetic(lowering->arena, op, x, y);
    return how->negates ? hk_f_int_op(lowering, HK_OP_NOT, result, nullptr) : result;
}

static HkOperand combine(HkLowering *lowering, const struct Operator *how, const HkOperand *a,
                         const HkOperand *b)
{
    HkOperand result = hk_f_scalar(apply(lowering, how, a ? a->expr : nullptr, b->expr));
    if (a)
        hk_f_conform(lowering, &result, a);
    hk_f_conform(lowering, &result, b);
    return result;
}

static bool is_power(const HkSyntax *node)
{
    return node->kind == HK_F_OPERATION && node->count == 3 && operator_of(node) &&
           operator_of(node)->op == HK_OP_POW;
}

/* The grammar reads a**b**c from the left, and Fortran from the right. */
static HkOperand operation(HkLowering *lowering, const HkSyntax *node)
{
    const struct Operator *how = operator_of(node);
    HkOperand left =
        node->count == 3 && !is_power(node) ? hk_f_operand(lowering, node->parts) : (HkOperand){};
    HkOperand right = hk_f_operand(lowering, &node->parts[node->count - 1]);
    if (!is_power(node))
        return combine(lowering, how, left.expr ? &left : nullptr, &right);
    for (bool goes_on = true; goes_on;) {
        node = node->parts;
        goes_on = is_power(node);
        left = hk_f_operand(lowering, goes_on ? &node->parts[2] : node);
        right = combine(lowering, how, &left, &right);
    }
    return right;
}

static const HkExpr *complex_literal(HkLowering *lowering, const HkSyntax *node)
{
    const HkExpr *re = hk_f_operand(lowering, node->parts).expr,
                 *im = hk_f_operand(lowering, &node->parts[node->count - 1]).expr;
    if (!hk_type_is_number(re->type) || !hk_type_is_number(im->type))
        return hk_f_unsupported(lowering, "this kind of expression").expr;
    const HkType *part = hk_type_part(hk_expr_arithmetic(lowering->arena, HK_OP_ADD, re, im)->type);
    part = part->kind == HK_TYPE_REAL ? part : hk_f_type_of_kind(lowering, HK_TYPE_REAL, nullptr);
    return hk_expr_op(lowering->arena, HK_OP_COMPLEX, hk_type_complex(part),
                      hk_expr_convert(lowering->arena, re, part), hk_expr_convert(lowering->arena, im, part),
                      nullptr);
}

/* An array constructor fills a temporary, whose type and length are only known as it goes. */
typedef struct {
    const HkSyntax *items;
    const HkExpr *position;
    HkOperand *array;
    const HkExpr **length;
} Filling;

static void add_item(HkLowering *lowering, const Filling *filling, const HkOperand *item)
{
    const HkExpr *count = hk_f_int(lowering, 1), *offset = filling->position;
    if (!filling->array->expr)
        *filling->array = hk_f_new_array(lowering, item->expr->type, 1, &count);
    HkOperand target = *item;
    for (int d = 0; d < item->rank; d++) {
        offset = hk_f_int_op(lowering, HK_OP_ADD, offset,
                             hk_f_int_op(lowering, HK_OP_MUL, lowering->indices[d], count));
        count = hk_f_int_op(lowering, HK_OP_MUL, item->extents[d], count);
    }
    target.expr = hk_f_at_indices(lowering, filling->array->expr, (const HkExpr *[HK_MOST_RANK]){offset});
    target.each = (HkList){};
    if (item->expr->type->kind != HK_TYPE_OPAQUE)
        hk_f_assign_all(lowering, &target, item, nullptr, nullptr);
    hk_f_assign(lowering, filling->position, hk_f_int_op(lowering, HK_OP_ADD, filling->position, count));
    *filling->length = *filling->length ? hk_f_int_op(lowering, HK_OP_ADD, *filling->length, count) : nullptr;
}

static void fill(HkLowering *lowering, const void *data)
{
    const Filling *filling = data;
    HK_EACH_PART (item, filling->items)
        if (item->kind == HK_F_IMPLIED_DO) {
            *filling->length = nullptr;
            hk_f_counted_loop(lowering, &item->parts[item->count - 1], fill,
                              &(Filling){item, filling->position, filling->array, filling->length});
        } else if (item->kind != HK_F_TYPE && item->kind != HK_F_CONTROL) {
            HkOperand value = hk_f_operand(lowering, item);
            add_item(lowering, filling, &value);
        }
}

static HkOperand constructor(HkLowering *lowering, const HkSyntax *node)
{
    HkOperand array = {};
    const HkExpr *length = hk_f_int(lowering, 0);
    Filling filling = {node, hk_f_local(lowering, &hk_type_index, nullptr), &array, &length};
    hk_f_assign(lowering, filling.position, length);
    fill(lowering, &filling);
    if (!array.expr)
        return hk_f_new_array(lowering, hk_type_real(8), 1, (const HkExpr *[]){hk_f_int(lowering, 0)});
    array.extents[0] = array.entity->extents[0] = length ? length : filling.position;
    *(HkType *)array.entity->var->type = *hk_f_storage_type(lowering, array.entity);
    return array;
}

HkOperand hk_f_operand(HkLowering *lowering, const HkSyntax *node)
{
    lowering->at = node->origin->at;
    switch (node->kind) {
    case HK_F_NAME:
    case HK_F_MEMBER:
    case HK_F_INDEXED:
        return hk_f_designator(lowering, node, false);
    case HK_F_NUMBER:
        return hk_f_scalar(number(lowering, node));
    case HK_F_OPERATION:
        return operation(lowering, node);
    case HK_F_BRACKETS: {
        HkOperand inner = hk_f_operand(lowering, node->parts);
        inner.entity = nullptr;
        return inner;
    }
    case HK_F_BOOLEAN:
        return hk_f_scalar(
            hk_expr_int(lowering->arena, lowering->at, &hk_type_bool, hk_f_starts(node, ".t")));
    case HK_F_COMPLEX:
        return hk_f_scalar(complex_literal(lowering, node));
    case HK_F_ARRAY:
        return constructor(lowering, node);
    case HK_F_STRING:
        return hk_f_string(lowering, node);
    case HK_F_NULL:
    case HK_F_STAR:
        return hk_f_unknown(lowering, &hk_type_opaque);
    default:
        return hk_f_unsupported(lowering, "this kind of expression");
    }
}
