/* Operations that a cheaper one could replace, if the compiler were allowed to change the rounding. */
#include "roofline/advice/rules.h"

#include <math.h>
#include <string.h>

static bool is_relaxed(const HkCase *subject)
{
    return subject->scope->run->is_fast_math || hk_case_has_flag(subject, "-funsafe-math-optimizations");
}

static bool is_invariant(const HkCase *subject, const HkValue *value)
{
    return subject->loop->stmt ? !hk_value_varies_in(value, subject->loop) : !value->from;
}

/* The quotients that are left once compilers have turned those by powers of two into products. */
static HkList list_divisions(const HkCase *subject)
{
    HkList operations = hk_case_operations(subject), divisions = {};
    HK_EACH (const HkOperation, each, operations)
        if (each->expr->op == HK_OP_DIV && hk_value_is_op(each->result, HK_OP_DIV) &&
            !(each->operands[1]->kind == HK_VALUE_REAL &&
              fabs(frexp(each->operands[1]->real, &(int){})) == 0.5))
            hk_list_add(subject->arena, &divisions, each);
    return divisions;
}

static bool shares_divisor(const HkList *divisions, const HkOperation *division)
{
    HK_EACH (const HkOperation, other, *divisions)
        if (other->operands[1] == division->operands[1] && other->result != division->result)
            return true;
    return false;
}

bool hk_advise_division(HkCase *subject, HkAdvice *advice)
{
    if (is_relaxed(subject) || hk_case_has_flag(subject, "-freciprocal-math"))
        return false;
    HkList divisions = list_divisions(subject), sites = {}, all = {}, names[2] = {};
    bool has_integer = false;
    HK_EACH (const HkOperation, division, divisions) {
        bool is_fixed = is_invariant(subject, division->operands[1]);
        if (!is_fixed && !shares_divisor(&divisions, division))
            continue;
        const char *name = hk_case_spell(subject, division->expr->args[1]);
        has_integer |= hk_value_is_op(division->operands[1], HK_OP_CONVERT) &&
                       hk_value_is_integral(division->operands[1]->args[0]);
        hk_list_add_once(subject->arena, &sites, division->expr);
        hk_list_add_text(subject->arena, &names[is_fixed], name);
        hk_list_add_text(subject->arena, &all, name);
        hk_advice_add_place(subject, advice, division->expr->at);
    }
    if (sites.count == 0)
        return false;
    HkEdit edit = hk_case_isolated(subject);
    hk_edit_reciprocals(&edit, &sites);
    advice->summary = hk_case_say(subject, "Multiply by the reciprocal%s of %s in place of dividing.",
                                  all.count > 1 ? "s" : "", hk_case_list(subject, &all));
    const char *shared = hk_case_say(subject, "once an iteration for %s, which several divisions share",
                                     hk_case_list(subject, &names[0])),
               *fixed = hk_case_say(subject, "before the loop for %s, which it does not change",
                                    hk_case_list(subject, &names[1]));
    advice->detail = hk_case_say(
        subject, "Work it out%s %s%s%s.", has_integer ? ", as a real," : "", names[1].count ? fixed : "",
        names[0].count && names[1].count ? ", and " : "", names[0].count ? shared : "");
    advice->changes_rounding = true;
    return hk_try_arithmetic(subject, &edit, advice);
}

/* Fortran's compilers expand a whole exponent that is written as an integer. */
static const char *power_words(const HkCase *subject, const HkPower *power)
{
    HkArena *arena = subject->arena;
    const HkExpr *base = power->site->args[0];
    const char *old = hk_case_spell(subject, power->site);
    if (subject->is_fortran && power->exponent == floor(power->exponent))
        return hk_case_say(subject, "%s with an integer exponent", old);
    const HkExpr *operand = base->kind == HK_EXPR_OP && base->op != HK_OP_CONVERT && !base->text
                                ? hk_expr_var(arena, base->at, HK_MAKE(arena, HkVar, "base", base->type))
                                : base;
    return hk_case_say(subject, "%s for %s",
                       hk_case_spell(subject, hk_expr_expand_power(arena, operand, power->exponent)), old);
}

bool hk_advise_power(HkCase *subject, HkAdvice *advice)
{
    HkList operations = is_relaxed(subject) ? (HkList){} : hk_case_operations(subject), powers = {},
           words = {};
    HK_EACH (const HkOperation, each, operations) {
        const HkValue *exponent = each->operands[1];
        if (each->expr->op != HK_OP_POW || !hk_value_is_op(each->result, HK_OP_POW) ||
            exponent->kind != HK_VALUE_REAL || exponent->real == -1 || !hk_exponent_is_small(exponent->real))
            continue;
        HkPower *power = HK_MAKE(subject->arena, HkPower, each->expr, exponent->real);
        hk_list_add(subject->arena, &powers, power);
        hk_list_add_text(subject->arena, &words, power_words(subject, power));
        hk_advice_add_place(subject, advice, each->expr->at);
    }
    if (powers.count == 0)
        return false;
    HkEdit edit = hk_case_isolated(subject);
    hk_edit_expand_powers(&edit, &powers);
    advice->summary = hk_case_say(subject, "Write %s.", hk_case_list(subject, &words));
    advice->detail =
        "A real exponent is a call to the maths library, which takes a logarithm and an exponential.";
    advice->changes_rounding = true;
    return hk_try_arithmetic(subject, &edit, advice);
}

/* A constant as Fortran has it; in C, what to write for a constant or a function. */
static const char *narrow_words(const HkCase *subject, const HkExpr *cause)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (subject->is_fortran)
        return cause->is_constant ? hk_case_spell(subject, cause) : nullptr;
    if (cause->kind != HK_EXPR_REAL)
        return cause->kind == HK_EXPR_OP ? hk_case_say(subject, "%sf", hk_op_info(cause->op)->name) : nullptr;
    g_ascii_formatd(digits, sizeof digits, "%.9g", cause->real);
    return hk_case_say(subject, "%s%sf", digits, strpbrk(digits, ".e") ? "" : ".0");
}

/* Only what goes back to single precision is narrowed, so a sum that is kept in double on purpose stays so.
 */
bool hk_advise_precision(HkCase *subject, HkAdvice *advice)
{
    HkList operations = hk_case_operations(subject), substitutes = {}, words = {};
    HK_EACH (const HkOperation, each, operations) {
        HkList causes = {};
        bool rounds = each->expr->op == HK_OP_CONVERT && each->expr->type == hk_type_real(4) &&
                      hk_value_is_op(each->result, HK_OP_CONVERT);
        const HkExpr *narrow =
            rounds ? hk_expr_narrow(subject->arena, each->expr->args[0], &causes) : nullptr;
        if (!narrow || causes.count == 0)
            continue;
        hk_list_add(subject->arena, &substitutes, HK_MAKE(subject->arena, HkSubstitute, each->expr, narrow));
        HK_EACH (const HkExpr, cause, causes)
            if (narrow_words(subject, cause)) {
                hk_list_add_text(subject->arena, &words, narrow_words(subject, cause));
                hk_advice_add_place(subject, advice, cause->kind == HK_EXPR_OP ? cause->at : each->expr->at);
            }
    }
    if (words.count == 0)
        return false;
    HkEdit edit = hk_case_isolated(subject);
    edit.body = hk_rewrite_stmts(&edit, &edit.body, hk_substitute, &substitutes);
    advice->summary =
        hk_case_say(subject,
                    subject->is_fortran ? "Stay in single precision: give %s the kind of the data."
                                        : "Stay in single precision: write %s.",
                    hk_case_list(subject, &words));
    advice->detail =
        "The data and the result are single, but a double constant or function widens the arithmetic between "
        "them. That costs conversions, and halves the lanes of a vector.";
    advice->changes_rounding = true;
    return hk_try_arithmetic(subject, &edit, advice);
}
