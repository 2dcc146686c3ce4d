#include "analyzer/early.h"

typedef struct {
    const HkBlock *block; /* the first that computes it; or nullptr */
    int uses;
    double weight; /* its own, and its share of its operands' */
} Work;

typedef struct {
    HkLoop *loop;
    HkArena *arena;
    GHashTable *works; /* HkValue -> Work */
    HkList selects;    /* HkValue */
    HkList values;     /* HkValue: each after its operands */
} Survey;

static Work *work_of(const Survey *survey, const HkValue *value)
{
    Work *work = g_hash_table_lookup(survey->works, value);
    if (!work)
        g_hash_table_insert(survey->works, (void *)value, work = HK_NEW(survey->arena, Work));
    return work;
}

static bool is_work(const Survey *survey, const HkValue *value)
{
    return value->kind == HK_VALUE_OP && value->type->kind != HK_TYPE_INT && value->from &&
           (!survey->loop->stmt || hk_value_varies_in(value, survey->loop));
}

static void use(Survey *survey, const HkValue *value)
{
    if (!is_work(survey, value) || work_of(survey, value)->uses++ > 0)
        return;
    for (int i = 0; i < value->arg_count; i++)
        use(survey, value->args[i]);
    hk_list_add(survey->arena, &survey->values, value);
    if (value->op == HK_OP_SELECT)
        hk_list_add(survey->arena, &survey->selects, value);
}

/* Of a value that one arm uses. What the arm itself computes is in the weights of its blocks. */
static double weight_before(const Survey *survey, const HkValue *value, const HkBlock *branch)
{
    const Work *work = is_work(survey, value) ? work_of(survey, value) : nullptr;
    if (!work || work->uses != 1)
        return 0;
    if (work->block && work->block->index <= branch->index)
        return work->weight;
    double weight = 0;
    for (int i = 0; i < value->arg_count && value->op != HK_OP_SELECT; i++)
        weight += weight_before(survey, value->args[i], branch);
    return weight;
}

static void find_uses(Survey *survey, const HkFlow *flow)
{
    HK_EACH (const HkBlock, block, survey->loop->blocks) {
        HK_EACH (const HkValue, value, block->computed)
            if (!work_of(survey, value)->block)
                work_of(survey, value)->block = block;
        HK_EACH (const HkAccess, access, block->accesses)
            if (access->is_store)
                use(survey, access->value);
    }
    HK_EACH (const HkCarried, carried, survey->loop->carried)
        if (hk_carried_is_live(carried))
            use(survey, carried->next);
    HK_EACH (const HkValue, output, survey->loop->stmt ? (HkList){} : flow->outputs)
        use(survey, output);
    HK_EACH (const HkValue, value, survey->values) {
        Work *work = work_of(survey, value);
        work->weight = hk_work_weight(hk_value_work(value));
        for (int i = 0; i < value->arg_count; i++)
            if (is_work(survey, value->args[i]))
                work->weight +=
                    work_of(survey, value->args[i])->weight / work_of(survey, value->args[i])->uses;
    }
}

static const HkValue *without_not(const HkValue *condition, int *flips)
{
    *flips ^= hk_value_is_op(condition, HK_OP_NOT);
    return hk_value_is_op(condition, HK_OP_NOT) ? condition->args[0] : condition;
}

void hk_weigh_early_work(const HkFlow *flow, HkLoop *loop)
{
    if (loop->has_weighed_early)
        return;
    loop->has_weighed_early = true;
    g_autoptr(GHashTable) branches = g_hash_table_new(nullptr, nullptr);
    HK_EACH (HkBlock, block, loop->blocks)
        if (block->condition && !(block->next[0]->guard && block->next[0]->guard->is_loop_bound))
            g_hash_table_insert(branches, (void *)without_not(block->condition, &(int){}), block);
    if (g_hash_table_size(branches) == 0)
        return;
    g_autoptr(GHashTable) works = g_hash_table_new(nullptr, nullptr);
    g_autoptr(HkArena) arena = hk_arena_new();
    Survey survey = {loop, arena, works};
    find_uses(&survey, flow);
    HK_EACH (const HkValue, select, survey.selects) {
        int flips = 0;
        HkBlock *branch = g_hash_table_lookup(branches, without_not(select->args[0], &flips));
        if (branch)
            without_not(branch->condition, &flips);
        for (int arm = 0; branch && arm < 2; arm++)
            branch->early[arm ^ flips] += weight_before(&survey, select->args[1 + arm], branch);
    }
    HK_EACH (HkBlock, branch, loop->blocks)
        for (int arm = 0; branch->condition && arm < 2; arm++)
            HK_EACH (const HkAccess, access,
                     branch->next[arm]->guard != branch->guard ? branch->next[arm]->accesses : (HkList){})
                branch->early[arm] += access->is_store ? weight_before(&survey, access->value, branch) : 0;
}
