/* An argument of one character is a switch, as in the BLAS. A driver must set it and count by it, so there it
 * is a small integer. All other text is opaque, but for the first character of a literal. */
#include "analyzer/fortran/lower.h"

#include <string.h>

const HkType hk_f_letter = {.kind = HK_TYPE_INT, .size_bytes = 1, .is_letter = true};

bool hk_f_is_letter(HkLowering *lowering, const HkEntity *object)
{
    const HkDeclared *declared = object->declared;
    if (!lowering->slicer || !(declared->attributes & HK_IS_DUMMY) || declared->shape || !declared->type ||
        !hk_is_one_of(hk_arena_printf(lowering->arena, "%.*s", declared->type->length, declared->type->text),
                      "character character*1 character(1) character(len=1)"))
        return false;
    const char *longer_cut_or_assigned = hk_arena_printf(
        lowering->arena, "\\b\\Q%s\\E[*(]|(^|\\))\\Q%s\\E=(?!=)", declared->name, declared->name);
    return !g_regex_match_simple(longer_cut_or_assigned, object->home->part->text->str,
                                 G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

HkOperand hk_f_string(HkLowering *lowering, const HkSyntax *node)
{
    HkOperand string = hk_f_unknown(lowering, &hk_type_opaque);
    if (lowering->slicer && *node->text == '\'' &&
        strchr(node->text + 1, '\'') == node->text + node->length - 1)
        ((HkExpr *)string.expr)->integer = g_ascii_strtoll(node->text + 1, nullptr, 10);
    return string;
}

const HkExpr *hk_f_as_letter(HkLowering *lowering, const HkExpr *text, bool may_be_cut)
{
    int64_t code = text->kind == HK_EXPR_UNKNOWN && text->type->kind == HK_TYPE_OPAQUE ? text->integer : 0;
    return code > 0 || (code < 0 && may_be_cut)
               ? hk_expr_int(lowering->arena, lowering->at, &hk_f_letter, ABS(code))
               : text;
}
