/* Joins a nest with the next, so that what they share is still in a cache when the second wants it. Only the
 * two outermost loops are joined: the inner ones keep their vectors, and may read the rows that the other
 * writes. */
#include "roofline/advice/rules.h"

/* In iterations: how far the ranges may differ, and how far the second body may run behind. */
constexpr int64_t WIDEST_EDGE = 8;
constexpr int64_t LONGEST_LAG = 2;

typedef struct {
    const HkLoop *first, *second;
    int64_t start, end; /* how much later the second's counter starts, and ends */
    HkList shared;      /* char */
} Pair;

static const HkLoop *next_loop(const HkLoop *loop)
{
    const HkList *siblings = &loop->parent->children;
    for (int i = 0; i + 1 < siblings->count; i++)
        if (siblings->items[i] == loop)
            return siblings->items[i + 1];
    return nullptr;
}

static bool is_near(HkValues *values, const HkValue *a, const HkValue *b, int64_t *gap)
{
    const HkValue *difference = hk_poly_add(values, b, -1, a);
    *gap = difference->integer;
    return difference->kind == HK_VALUE_INT && *gap >= -WIDEST_EDGE && *gap <= WIDEST_EDGE;
}

static bool align(HkValues *values, Pair *pair)
{
    const HkCarried *one = hk_loop_induction(pair->first), *other = hk_loop_induction(pair->second);
    bool is_aligned =
        one && other && hk_value_is_int(one->step, 1) && hk_value_is_int(other->step, 1) &&
        is_near(values, one->first, other->first, &pair->start) &&
        is_near(values, pair->first->bounds.items[0], pair->second->bounds.items[0], &pair->end);
    pair->end += pair->start;
    return is_aligned;
}

static void list_shared(const HkCase *subject, Pair *pair)
{
    HkList accesses = hk_loop_accesses(subject->arena, pair->second);
    int last = subject->scope->run->machine->level_count - 1;
    HK_EACH (const HkArrayTraffic, array, subject->traffic->arrays)
        HK_EACH (const HkAccess, access, accesses)
            if (access->array == array->array && access->address->loops >> pair->second->depth & 1 &&
                array->levels[MIN(2, last)].loaded + array->levels[last].written > 0)
                hk_list_add_text(subject->arena, &pair->shared, array->array->name);
}

/* Whether each iteration sets the variable before it reads it. */
static bool is_private(const HkLoop *loop, const HkVar *var)
{
    HK_EACH (const HkCarried, carried, loop->carried)
        if (carried->variable->var == var)
            return carried == hk_loop_induction(loop) ||
                   !(hk_value_is_op(carried->symbol, HK_OP_COMPLEX) ? hk_carried_is_live(carried)
                                                                    : carried->symbol->is_live);
    return false;
}

static bool hands_on_scalars(HkEdit *edit, const HkLoop *from, const HkLoop *to)
{
    HkList assigned = {}, mentioned = {};
    hk_list_assigned(edit, &(HkList){(void **)&from->stmt, 1, 1}, &assigned);
    hk_list_mentioned(edit, &(HkList){(void **)&to->stmt, 1, 1}, &mentioned);
    HK_EACH (const HkVar, var, assigned) {
        bool counts_one = var == hk_loop_induction(from)->variable->var,
             counts_other = var == hk_loop_induction(to)->variable->var;
        if (hk_list_has(&mentioned, var) &&
            (!is_private(from, var) || !is_private(to, var) || counts_one != counts_other))
            return true;
    }
    return false;
}

static bool try_lag(HkCase *subject, const Pair *pair, int64_t lag, HkAdvice *advice, bool *is_legal)
{
    const HkLabel *label = pair->first->stmt->label;
    HkEdit edit = hk_case_edit(subject, pair->second), fused = edit;
    hk_edit_fuse(&fused, label, pair->second->stmt->label,
                 (HkAlignment){lag, MAX(-pair->start - lag, 0), MAX(pair->end + lag, 0)});
    g_auto(HkTrial) after = hk_trial_new(subject, &fused, pair->first);
    const HkLoop *loop = hk_trial_loop(&after, label);
    HkList conditions = {};
    HkLegality legality = {subject->scope->solver, after.scope->sizes, &conditions};
    *is_legal =
        loop && hk_fusion_keeps_order(&legality, loop, hk_loop_accesses(subject->arena, pair->first).count);
    bool is_threaded = hk_loop_is_directed(pair->first) || hk_loop_is_directed(pair->second);
    if (!*is_legal || (is_threaded && hk_scope_facts(after.scope, loop)->with_clauses.verdict == HK_NO))
        return false;
    HK_EACH (const char, condition, conditions)
        hk_list_add(subject->arena, &advice->rests_on, hk_case_say(subject, "%s", condition));
    g_auto(HkTrial) before = hk_trial_new(subject, &edit, pair->second);
    return hk_compare_trials(subject, &before, &after, advice);
}

static void describe(const HkCase *subject, const Pair *pair, int64_t lag, HkAdvice *advice)
{
    hk_advice_add_place(subject, advice, pair->first->stmt->at);
    hk_advice_add_place(subject, advice, pair->second->stmt->at);
    advice->summary = hk_case_say(subject, "Fuse the loops at lines %d and %d%s.", pair->first->stmt->at.line,
                                  pair->second->stmt->at.line,
                                  lag ? hk_case_say(subject, ", with the second's body %d iteration%s behind",
                                                    (int)lag, lag > 1 ? "s" : "")
                                      : "");
    advice->detail = hk_case_say(subject,
                                 "Both sweep through %s, which the second then finds in a cache. %s%sThe "
                                 "gain is for the two together.",
                                 hk_case_list(subject, &pair->shared),
                                 pair->first->children.count ? "The inner loops stay apart. " : "",
                                 pair->start + lag || pair->end + lag
                                     ? "Their ranges differ at the ends, so guard or peel those. "
                                     : "");
}

static bool fuse(HkCase *subject, Pair *pair, HkAdvice *advice)
{
    HkEdit edit = hk_case_whole(subject);
    if (!pair->second || pair->second->function != edit.function || !pair->second->stmt->label ||
        (pair->first->children.count == 0) != (pair->second->children.count == 0) ||
        !align(&subject->scope->sizes->flow->values, pair))
        return false;
    list_shared(subject, pair);
    if (pair->shared.count == 0 ||
        !(hk_stmts_compute(&pair->first->stmt->body) || hk_stmts_compute(&pair->second->stmt->body)) ||
        !hk_are_neighbours(&edit, pair->first->stmt->label, pair->second->stmt->label) ||
        hands_on_scalars(&edit, pair->first, pair->second) ||
        hands_on_scalars(&edit, pair->second, pair->first))
        return false;
    bool is_legal = false;
    for (int64_t lag = 0; !is_legal && lag <= (pair->first->children.count ? LONGEST_LAG : 0); lag++)
        if (try_lag(subject, pair, lag, advice, &is_legal)) {
            describe(subject, pair, lag, advice);
            return true;
        }
    return false;
}

/* The pair is the kernel's nest, up to where it has neighbours, and the next. */
bool hk_advise_fusion(HkCase *subject, HkAdvice *advice)
{
    const HkLoop *nest = subject->loop;
    while (nest->parent->stmt && nest->parent->children.count == 1)
        nest = nest->parent;
    return fuse(subject, &(Pair){nest, next_loop(nest)}, advice);
}
