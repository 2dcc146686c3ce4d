/* Times an edited function with the model that timed the original. */
#include "roofline/advice/rules.h"

#include <math.h>

/* For an iteration of the busiest kernel. */
typedef struct {
    double seconds, memory_bytes;
} Cost;

static HkList labels_of(const HkCase *subject, const HkLoop *other)
{
    HkList labels = {};
    if (subject->loop->stmt)
        hk_list_add(subject->arena, &labels, subject->loop->stmt->label);
    if (other)
        hk_list_add(subject->arena, &labels, other->stmt->label);
    return labels;
}

HkEdit hk_case_whole(const HkCase *subject)
{
    return (HkEdit){subject->arena, subject->loop->function, subject->loop->function->body};
}

HkEdit hk_case_edit(const HkCase *subject, const HkLoop *other)
{
    HkEdit edit = hk_case_whole(subject);
    if (!subject->is_isolated)
        return edit;
    HkList labels = labels_of(subject, other), live = {};
    for (int i = 0; i < labels.count; i++)
        HK_EACH (const HkCarried, carried, (i && other ? other : subject->loop)->carried)
            if (!carried->step && hk_type_is_number(carried->variable->type) && hk_carried_is_live(carried))
                hk_list_add(subject->arena, &live, carried->variable->var);
    hk_edit_isolate(&edit, &labels, &live);
    return edit;
}

HkEdit hk_case_isolated(const HkCase *subject)
{
    HkCase alone = *subject;
    alone.is_isolated = subject->loop->stmt;
    return hk_case_edit(&alone, nullptr);
}

static const HkLoop *labelled(const HkLoop *loop, const HkLabel *label)
{
    while (loop->stmt && loop->stmt->label != label)
        loop = loop->parent;
    return loop->stmt ? loop : nullptr;
}

HkTrial hk_trial_new(const HkCase *subject, const HkEdit *edit, const HkLoop *other)
{
    HkFlow *flow = hk_flow_of_body(edit->function, &edit->body);
    HkSizes *sizes = hk_arena_copy(flow->arena, subject->scope->sizes, sizeof *sizes);
    sizes->flow = flow;
    HkTrial trial = {hk_scope_new(subject->scope->run, sizes, subject->scope->solver), .flow = flow};
    hk_scope_assume_like(trial.scope, subject->scope, subject->kernel);
    HkList kernels = {}, labels = labels_of(subject, other);
    hk_find_kernels(sizes, !subject->loop->stmt, &kernels, &(HkList){});
    HK_EACH (const HkKernel, kernel, kernels) {
        bool is_wanted = labels.count == 0;
        HK_EACH (const HkLabel, label, labels)
            is_wanted |= labelled(kernel->loop, label) != nullptr;
        if (is_wanted)
            hk_list_add(flow->arena, &trial.kernels, kernel);
    }
    return trial;
}

void hk_trial_clear(HkTrial *trial)
{
    if (trial->flow) {
        hk_scope_free(trial->scope);
        hk_flow_free(trial->flow);
    }
    *trial = (HkTrial){};
}

const HkLoop *hk_trial_loop(const HkTrial *trial, const HkLabel *label)
{
    HK_EACH (const HkKernel, kernel, trial->kernels)
        if (labelled(kernel->loop, label))
            return labelled(kernel->loop, label);
    return nullptr;
}

bool hk_trial_keeps_accesses(const HkCase *subject, const HkTrial *trial)
{
    const HkKernel *other = trial->kernels.count == 1 ? trial->kernels.items[0] : nullptr;
    return other && other->counts.loads == subject->kernel->counts.loads &&
           other->counts.stores == subject->kernel->counts.stores;
}

static Cost cost_of(const HkCase *subject, const HkTrial *trial, HkRun run)
{
    HkScope *scope = trial->scope;
    const HkRun *own = scope->run;
    run.is_cold |= trial->flow && subject->is_cold;
    scope->run = &run;
    Cost total = {};
    double most = 0;
    HK_EACH (const HkKernel, kernel, trial->kernels) {
        HkTraffic traffic = trial->traffic ? *trial->traffic : hk_traffic_of(scope, kernel);
        HkCeiling ceiling = hk_ceiling_of(scope, kernel, &traffic);
        const HkTransfer *memory = &traffic.expected[run.machine->level_count - 1];
        double iterations = traffic.iterations * ceiling.threads;
        total.seconds += iterations * hk_prediction_of(scope, kernel, &traffic, &ceiling, nullptr).seconds;
        total.memory_bytes += iterations * (memory->loaded + memory->written);
        most = MAX(most, iterations);
    }
    scope->run = own;
    return (Cost){total.seconds / most, total.memory_bytes / most};
}

static HkTrial as_it_stands(HkCase *subject, const HkTraffic *traffic)
{
    return (HkTrial){subject->scope, {(void **)&subject->kernel, 1, 1}, .traffic = traffic};
}

static const HkTrial *original_of(HkCase *subject)
{
    if (subject->original.scope)
        return &subject->original;
    if (subject->is_isolated) {
        HkEdit edit = hk_case_edit(subject, nullptr);
        subject->original = hk_trial_new(subject, &edit, nullptr);
    } else {
        subject->original = as_it_stands(subject, subject->traffic);
    }
    return &subject->original;
}

/* Keeps the lesser gain. */
static bool weigh(const HkCase *subject, Cost before, Cost after, HkAdvice *advice)
{
    double speed_up = before.seconds / after.seconds;
    if (advice->speed_up == 0 || !(speed_up >= advice->speed_up))
        advice->speed_up = speed_up;
    advice->bytes_saved = before.memory_bytes - after.memory_bytes;
    return isfinite(advice->speed_up) && advice->speed_up >= subject->least_speed_up;
}

static bool compare(const HkCase *subject, const HkTrial *trials[2], HkRun runs[2], HkAdvice *advice)
{
    bool gains =
        weigh(subject, cost_of(subject, trials[0], runs[0]), cost_of(subject, trials[1], runs[1]), advice);
    if (!gains || !subject->may_stay_scalar || advice->frees_vectors)
        return gains;
    runs[0].vectorises = runs[1].vectorises = false;
    return weigh(subject, cost_of(subject, trials[0], runs[0]), cost_of(subject, trials[1], runs[1]), advice);
}

bool hk_compare_trials(HkCase *subject, const HkTrial *before, const HkTrial *after, HkAdvice *advice)
{
    return compare(subject, (const HkTrial *[]){before ? before : original_of(subject), after},
                   (HkRun[]){*subject->scope->run, *subject->scope->run}, advice);
}

bool hk_try_edit(HkCase *subject, const HkEdit *edit, HkAdvice *advice)
{
    g_auto(HkTrial) trial = hk_trial_new(subject, edit, nullptr);
    return hk_compare_trials(subject, nullptr, &trial, advice);
}

/* Facts that name no array hold in any flow. */
static void lend_facts(const HkCase *subject, const HkTrial *trial)
{
    const HkLoop *copy = ((const HkKernel *)trial->kernels.items[0])->loop;
    for (const HkLoop *loop = subject->loop; loop->stmt && copy->stmt;
         loop = loop->parent, copy = copy->parent) {
        const HkLoopFacts *facts = hk_scope_facts(subject->scope, loop);
        if (facts->reductions.count == 0)
            g_hash_table_insert(trial->scope->facts, (void *)copy, (void *)facts);
    }
}

bool hk_try_arithmetic(HkCase *subject, const HkEdit *edit, HkAdvice *advice)
{
    HkTrial before = as_it_stands(subject, subject->traffic);
    g_auto(HkTrial) after = hk_trial_new(subject, edit, nullptr);
    if (!hk_trial_keeps_accesses(subject, &after))
        return false;
    after.traffic = subject->traffic;
    lend_facts(subject, &after);
    return hk_compare_trials(subject, &before, &after, advice);
}

bool hk_try_runs(HkCase *subject, const HkRun *before, const HkRun *after, HkAdvice *advice)
{
    HkTrial first = as_it_stands(subject, subject->traffic), second = as_it_stands(subject, nullptr);
    return compare(subject, (const HkTrial *[]){&first, &second}, (HkRun[]){*before, *after}, advice);
}
