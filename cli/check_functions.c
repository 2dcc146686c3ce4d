/* The measured gate for functions: each revision gets the driver of `bench`, at the same sizes. */
#include "bench/duel.h"
#include "cli/bench.h"
#include "cli/check.h"
#include "result/budgets.h"
#include "result/saved.h"
#include "support/error.h"

#include <math.h>
#include <string.h>

constexpr double RUN_SECONDS = 0.003;
constexpr double FLOOR_SECONDS = 0.5;
constexpr double LONGEST_CALL_SECONDS = 60.0;

/* One revision's function, built. */
typedef struct {
    HkSubject subject;
    const HkFunction *function;
    HkInputs *inputs;
    HkHarness *harness;
    const char *copies[HK_DUEL_COPIES];
    HkPlan plan;
} Fighter;

static void clear_fighter(Fighter *fighter)
{
    g_clear_pointer(&fighter->inputs, hk_inputs_free);
    hk_subject_clear(&fighter->subject);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fighter, clear_fighter)

static HkPlace place_of(const json_t *function)
{
    return (HkPlace){hk_json_text_at(function, "name"), hk_json_text_at(function, "file"),
                     (int)hk_json_number_at(function, "line")};
}

/* `sizes` holds HkSetting, and overrides the rest. */
static bool prepare(Fighter *fighter, const HkSide *side, HkPlace place, const HkList *sizes, bool is_small,
                    GError **error)
{
    const HkRequest *request = &side->arguments.request;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < side->paths->len; i++)
        if (strcmp(side->paths->pdata[i], place.file) != 0)
            g_strv_builder_add(builder, side->paths->pdata[i]);
    g_auto(GStrv) others = g_strv_builder_end(builder);
    if (!hk_subject_open(&fighter->subject, &side->arguments, side->database, side->headers, place.file,
                         others, error))
        return false;
    fighter->subject.others = nullptr; /* they are in reach, but only those that it needs are built */
    HkArena *arena = fighter->subject.unit->arena;
    HK_EACH (const HkFunction, function, fighter->subject.unit->functions)
        if (function->is_reported && function->at.line == place.line &&
            strcmp(function->name, place.name) == 0)
            fighter->function = function;
    if (!fighter->function)
        return hk_fail(error, place.file, "%s() is not in this file by itself", place.name);
    const HkOptions *given = hk_request_options(request, fighter->function, arena);
    HkOptions *options = HK_MAKE(arena, HkOptions, .assumes_no_alias = given->assumes_no_alias);
    for (int i = 0; i < 2; i++)
        HK_EACH (const HkSetting, setting, *(i ? sizes : &given->settings))
            hk_list_add(arena, &options->settings, HK_MAKE(arena, HkSetting, setting->name, setting->value));
    fighter->inputs = hk_subject_inputs(&fighter->subject, fighter->function, options,
                                        &(HkWishes){.is_small = is_small}, error);
    return fighter->inputs && (fighter->harness = hk_subject_harness(&fighter->subject, fighter->inputs,
                                                                     request->run.threads, error));
}

/* Its first run finds data that stays sound. */
static bool arm(Fighter *fighter, int threads, GError **error)
{
    const char *program = hk_harness_build(fighter->harness, fighter->inputs, error);
    fighter->plan = (HkPlan){.scheme = HK_PLAN_NONE,
                             .threads = threads,
                             .copies = 1,
                             .seconds = RUN_SECONDS,
                             .longest_call_seconds = LONGEST_CALL_SECONDS};
    json_auto_t *record = program ? hk_driver_run(program, fighter->inputs, fighter->plan, error) : nullptr;
    g_autofree char *bytes = nullptr;
    gsize size_bytes = 0;
    if (!record || !g_file_get_contents(program, &bytes, &size_bytes, error))
        return false;
    fighter->plan.scheme = (int)hk_json_number_at(record, "scheme");
    for (int i = 0; i < HK_DUEL_COPIES; i++)
        if (!g_file_set_contents_full(fighter->copies[i] =
                                          hk_arena_printf(fighter->inputs->arena, "%s-%d", program, i),
                                      bytes, (gssize)size_bytes, G_FILE_SET_CONTENTS_CONSISTENT, 0700, error))
            return false;
    return true;
}

static double time_copy(bool is_later, int copy, void *data)
{
    const Fighter *fighter = ((Fighter *const *)data)[is_later];
    json_auto_t *record = hk_driver_run(fighter->copies[copy], fighter->inputs, fighter->plan, nullptr),
                *seconds = record ? hk_record_seconds(record) : nullptr;
    return hk_json_number_at(seconds, "best");
}

/* A size that was renamed is chosen for each side by itself, and so most often alike. */
static bool have_same_work(const HkInputs *before, const HkInputs *after, GError **error)
{
    HK_EACH (const HkSetting, own, before->chosen) {
        bool has_twin = own->value <= 1;
        HK_EACH (const HkSetting, other, after->chosen)
            has_twin |= !other->is_used && other->value == own->value;
        if (!has_twin)
            return hk_fail(error, "habakkuk",
                           "only the earlier side has the size %s; give each side's sizes with --set",
                           own->name);
    }
    return true;
}

static bool arm_both(Fighter *const *fighters, const HkSide *sides, const HkPlace *places, GError **error)
{
    int threads = sides[1].arguments.request.run.threads;
    if (!prepare(fighters[1], &sides[1], places[1], &(HkList){}, true, error) ||
        !prepare(fighters[0], &sides[0], places[0], &fighters[1]->inputs->chosen, true, error))
        return false;
    const HkList *given = &fighters[0]->inputs->sizes.options->settings,
                 *chosen = &fighters[1]->inputs->chosen;
    HK_EACH (HkSetting, size, *chosen)
        size->is_used = ((const HkSetting *)given->items[given->count - chosen->count + size_index])->is_used;
    if (!have_same_work(fighters[0]->inputs, fighters[1]->inputs, error) ||
        !arm(fighters[0], threads, error) || !arm(fighters[1], threads, error))
        return false;
    fighters[0]->plan.scheme = fighters[1]->plan.scheme =
        MAX(fighters[0]->plan.scheme, fighters[1]->plan.scheme);
    return true;
}

static bool is_named(const HkCheck *check, HkPlace place)
{
    HK_JSON_EACH (budget, hk_json_at(check->budgets, "kernels"))
        if (hk_budget_applies(budget, place))
            return true;
    return check->arguments.functions != nullptr;
}

static const char *gist_of(const GError *error)
{
    const char *start = strstr(error->message, "error: ")
                            ? strstr(error->message, "error: ") + strlen("error: ")
                            : error->message;
    return hk_words("%.*s", (int)strcspn(start, "\n"), start);
}

/* Returns whether it was timed. One that no driver can run is in doubt only if the user named it. */
static bool duel(const HkCheck *check, const HkSide *sides, const HkPlace *places, json_t *findings)
{
    g_auto(Fighter) before = {};
    g_auto(Fighter) after = {};
    Fighter *fighters[] = {&before, &after};
    g_autoptr(GError) error = nullptr;
    gint64 start = g_get_monotonic_time();
    if (!arm_both(fighters, sides, places, &error)) {
        bool has_stopped = before.copies[0] && !after.copies[0];
        hk_finding_say(hk_finding_add(findings, "measured", places[1],
                                      has_stopped || is_named(check, places[1]) ? HK_UNSURE : HK_SAME),
                       "it was not timed: %s", gist_of(error));
        return false;
    }
    double left =
        MAX(HK_DUEL_SECONDS - 1e-6 * (double)(g_get_monotonic_time() - start) - 0.5, HK_DUEL_SECONDS / 2.0);
    cpu_set_t allowed = hk_driver_pin(after.plan.threads);
    HkDuelResult result = hk_duel(&(HkDuel){time_copy, (void *)fighters,
                                            hk_budgets_tolerance(check->budgets, places[1], check->tolerance),
                                            left, g_random_int()});
    sched_setaffinity(0, sizeof allowed, &allowed);
    json_t *finding = hk_duel_finding(&result, places[1], findings);
    HK_EACH (const HkSetting, size, after.inputs->chosen)
        if (size->value > 1)
            hk_finding_say(finding, "%s = %.0f", size->name, size->value);
    return true;
}

static bool has_kernel(const json_t *result, HkPlace place)
{
    HK_JSON_EACH (kernel, hk_json_at(result, "kernels"))
        if (strcmp(hk_json_text_at(kernel, "function"), place.name) == 0 &&
            strcmp(hk_json_text_at(kernel, "file"), place.file) == 0)
            return true;
    return false;
}

/* In the same file if there is one, since functions move. */
static const json_t *namesake(const json_t *result, HkPlace place)
{
    const json_t *found = nullptr;
    HK_JSON_EACH (function, hk_json_at(result, "functions"))
        if (strcmp(place_of(function).name, place.name) == 0 &&
            (!found || strcmp(place_of(function).file, place.file) == 0))
            found = function;
    return found;
}

bool hk_check_time_functions(const HkCheck *check, const HkRevision *revision, const json_t *before,
                             const json_t *after, json_t *findings, GError **error)
{
    g_auto(HkSide) earlier = {};
    g_auto(HkSide) later = {};
    if (!hk_side_open(&earlier, check, revision, error) || !hk_side_open(&later, check, nullptr, error))
        return false;
    bool has_timed = false, times_all = json_array_size(hk_json_at(check->budgets, "kernels")) == 0;
    HK_JSON_EACH (function, hk_json_at(after, "functions")) {
        HkPlace places[2] = {{0}, place_of(function)};
        bool is_wanted = is_named(check, places[1]) ||
                         (times_all && has_kernel(after, places[1]) && strcmp(places[1].name, "main") != 0);
        const json_t *old = is_wanted ? namesake(before, places[1]) : nullptr;
        if (!old)
            continue;
        places[0] = place_of(old);
        g_autofree char *copy = hk_revision_path(revision, places[0].file);
        places[0].file = copy;
        has_timed |= duel(check, (const HkSide[]){earlier, later}, places, findings);
    }
    if (!has_timed)
        hk_finding_say(hk_finding_add(findings, "measured", (HkPlace){}, HK_UNSURE),
                       "no function could be timed on both sides");
    return true;
}

static bool has_floor(const HkCheck *check, HkPlace place)
{
    HK_JSON_EACH (budget, hk_json_at(check->budgets, "kernels"))
        if (hk_json_at(budget, "least_percent_of_ceiling") && hk_budget_applies(budget, place))
            return true;
    return false;
}

/* A share of a ceiling means something only on the machine that the ceiling is for. */
bool hk_check_time_floors(const HkCheck *check, json_t *after, GError **error)
{
    g_auto(HkSide) side = {};
    g_autoptr(HkMachine) host = nullptr;
    HK_JSON_EACH (function, hk_json_at(after, "functions")) {
        if (!has_floor(check, place_of(function)))
            continue;
        if (!host &&
            (!(host = hk_machine_load(nullptr, error)) || !hk_side_open(&side, check, nullptr, error)))
            return false;
        if (host->note)
            return hk_fail(error, check->budgets_path,
                           "its floors need this host's own ceilings; run `habakkuk machine` first");
        g_auto(Fighter) fighter = {};
        json_auto_t *timed = hk_result_new(json_null());
        side.arguments.request.run.machine = host;
        if (!prepare(&fighter, &side, place_of(function), &(HkList){}, false, error) ||
            !hk_timing_add(
                &(HkTiming){&side.arguments.request, &fighter.subject, fighter.harness, FLOOR_SECONDS},
                fighter.inputs, timed, error))
            return false;
        json_object_set((json_t *)function, "measured",
                        hk_json_at(json_array_get(hk_json_at(timed, "functions"), 0), "measured"));
    }
    return true;
}
