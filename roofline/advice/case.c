/* What every rule asks of its case, and the pieces of its sentences. */
#include "roofline/advice/rules.h"

#include <string.h>

constexpr int MOST_NAMED = 4;

const char *hk_case_say(const HkCase *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return hk_arena_copy(subject->arena, text, strlen(text) + 1);
}

const char *hk_case_spell(const HkCase *subject, const HkExpr *expr)
{
    return hk_expr_spelt(subject->arena, expr, subject->is_fortran);
}

const char *hk_case_list(const HkCase *subject, const HkList *texts)
{
    return hk_list_join(subject->arena, texts, "and", MOST_NAMED);
}

void hk_advice_add_place(const HkCase *subject, HkAdvice *advice, HkPosition at)
{
    at = at.file == subject->kernel->at.file ? at : subject->kernel->at;
    HK_EACH (const HkPosition, other, advice->places)
        if (other->line == at.line)
            return;
    hk_list_add(subject->arena, &advice->places, hk_arena_copy(subject->arena, &at, sizeof at));
}

void hk_advice_keep_better(HkAdvice *best, HkAdvice *other, bool is_offered)
{
    if (is_offered && other->speed_up > HK_LEAST_SPEED_UP * best->speed_up)
        *best = *other;
    *other = (HkAdvice){};
}

HkLegality hk_advice_legality(const HkCase *subject, HkAdvice *advice)
{
    return (HkLegality){subject->scope->solver, subject->scope->sizes, &advice->rests_on};
}

bool hk_case_has_flag(const HkCase *subject, const char *flag)
{
    return hk_is_one_of(flag, subject->scope->run->cflags);
}

bool hk_case_is_below_o3(const HkCase *subject)
{
    const char *level = g_strrstr(subject->scope->run->cflags, "-O");
    return level && level[2] != '3' && level[2] != 'f';
}

HkList hk_case_operations(const HkCase *subject)
{
    g_autoptr(GHashTable) made = g_hash_table_new(nullptr, nullptr);
    HkList operations = {};
    HK_EACH (const HkNode, node, subject->kernel->all_arms->nodes)
        if (node->work != HK_WORK_NONE)
            g_hash_table_add(made, (void *)node->value);
    HK_EACH (const HkBlock, block, subject->loop->blocks)
        HK_EACH (const HkOperation, operation, block->operations)
            if (g_hash_table_contains(made, operation->result))
                hk_list_add(subject->arena, &operations, operation);
    return operations;
}

bool hk_loop_is_directed(const HkLoop *loop)
{
    return hk_loop_has_directive(loop, "omp") || hk_loop_has_directive(loop, "acc");
}
