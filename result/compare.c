#include "result/compare.h"

#include "result/budgets.h"
#include "result/doubts.h"
#include "result/explain.h"

#include <math.h>
#include <string.h>

/* Traffic at a level is taken to be at least this share of L1's, as doubling next to nothing costs nothing.
 * A loop is explained if it makes up this share of a function's growth. */
constexpr double LEAST_TRAFFIC = 0.02;
constexpr double LEAST_BLAME = 0.1;
/* Nor does a short loop of bookkeeping matter: one that is a function's first, or misses a few lines more. */
constexpr double FEWEST_CYCLES = 1000;
constexpr double FEWEST_MISSED_BYTES = 4096;
/* The model's figures have six digits. */
constexpr double ROUNDING = 2e-5;

enum { LONGEST_NOTES = 150 };

typedef struct {
    const char *key;
    double before, after, change;
} Figure;

typedef struct {
    const HkRoutine *old, *new;
    const GPtrArray *keys;
    double tolerance;
    json_t *finding;
} Pair;

static bool is_traffic(const char *key)
{
    return strcmp(key, "core") != 0 && strcmp(key, "compiled") != 0;
}

static bool is_beyond_l1(const char *key)
{
    return is_traffic(key) && strcmp(key, "L1") != 0;
}

static double change_of(double before, double after, double least)
{
    return after == before ? 0 : (after - before) / MAX(before, least);
}

static bool is_negligible(const Pair *pair, Figure figure)
{
    if (strcmp(figure.key, "compiled") == 0)
        return figure.before == 0 || figure.after == 0;
    bool has_loops =
        pair->new->nests->len > 0 &&
        json_array_size(hk_json_at(((const HkLoopNest *)pair->new->nests->pdata[0])->entry, "loops")) > 0;
    return has_loops && is_beyond_l1(figure.key) &&
           fabs(figure.after - figure.before) < FEWEST_MISSED_BYTES && figure.before == 0;
}

static Figure figure_through(const Pair *pair, const char *key, const HkLoopNest *nest)
{
    Figure figure = {key, nest ? 0 : hk_routine_cost(pair->old, key, nullptr),
                     hk_routine_cost(pair->new, key, nest)};
    g_autoptr(GPtrArray) origins = nest ? hk_nest_origins(nest) : g_ptr_array_new();
    HK_EACH_OF (const HkLoopNest, origin, origins)
        figure.before = MAX(figure.before, hk_routine_cost(pair->old, key, origin));
    figure.change = change_of(figure.before, figure.after,
                              is_traffic(key) ? LEAST_TRAFFIC * hk_routine_cost(pair->new, "L1", nest) : 0);
    return figure;
}

static double growth_of(const HkLoopNest *nest, const char *key)
{
    g_autoptr(GPtrArray) origins = hk_nest_origins(nest);
    double growth = nest->iterations * hk_nest_cost(nest, key);
    HK_EACH_OF (const HkLoopNest, origin, origins)
        growth -= origin->iterations * hk_nest_cost(origin, key);
    return growth;
}

/* A loop in the lighter arm of a branch runs too, so the costliest way through each that grew is tried. */
static Figure worst_figure(const Pair *pair, const char *key)
{
    Figure worst = figure_through(pair, key, nullptr);
    HK_EACH_OF (const HkLoopNest, nest, pair->new->nests)
        if (nest->item.partner && json_array_size(nest->arms) > 0 && growth_of(nest, key) > 0) {
            Figure figure = figure_through(pair, key, nest);
            worst = figure.change > MAX(worst.change, pair->tolerance) ? figure : worst;
        }
    return worst;
}

static void add_figure(const Pair *pair, Figure figure)
{
    hk_json_add(json_object_get(pair->finding, "figures"),
                json_pack("{ss ss so so so}", "name", figure.key, "unit",
                          is_traffic(figure.key) ? "bytes" : "cycles", "before",
                          hk_json_number(figure.before), "after", hk_json_number(figure.after), "change",
                          hk_json_number(figure.change)));
}

/* A fused loop keeps more rows at once, so it may trade traffic at one cache for less at the next. */
static bool is_price_of_fusion(const Pair *pair, guint key_index)
{
    const char *key = pair->keys->pdata[key_index];
    bool has_fused = false;
    HK_EACH_OF (const HkLoopNest, nest, pair->old->nests)
        has_fused |= nest->kin != nullptr;
    return has_fused && is_beyond_l1(key) && key_index + 1 < pair->keys->len &&
           figure_through(pair, pair->keys->pdata[key_index + 1], nullptr).change < -pair->tolerance;
}

/* Gives the finding its figures, its change and its verdict. Returns those that grew past the tolerance. */
static GArray *weigh(const Pair *pair)
{
    GArray *grown = g_array_new(FALSE, FALSE, sizeof(Figure));
    double most = 0, least = 0;
    hk_json_set(pair->finding, "figures", json_array());
    HK_EACH_OF (const char, key, pair->keys) {
        Figure figure = worst_figure(pair, key);
        if (isnan(figure.change) || fabs(figure.change) <= ROUNDING || is_negligible(pair, figure))
            continue;
        add_figure(pair, figure);
        if (figure.change > 0 && is_price_of_fusion(pair, key_index))
            continue;
        most = MAX(most, figure.change), least = MIN(least, figure.change);
        if (figure.change > pair->tolerance + ROUNDING)
            g_array_append_val(grown, figure);
    }
    bool is_faster = grown->len == 0 && least < -pair->tolerance - ROUNDING;
    hk_finding_set_change(pair->finding, is_faster || most == 0 ? least : most, NAN, NAN);
    hk_finding_raise(pair->finding, grown->len > 0 ? HK_SLOWER : is_faster ? HK_FASTER : HK_SAME);
    return grown;
}

typedef struct {
    const HkLoopNest *nest;
    double blame; /* its largest share of a figure's growth */
} Suspect;

static int by_blame(const void *a, const void *b)
{
    double x = ((const Suspect *)a)->blame, y = ((const Suspect *)b)->blame;
    return (x < y) - (x > y);
}

static GArray *suspects_of(const Pair *pair, const GArray *grown)
{
    GArray *suspects = g_array_new(FALSE, FALSE, sizeof(Suspect));
    HK_EACH_OF (const HkLoopNest, nest, pair->new->nests) {
        Suspect suspect = {nest, 0};
        for (guint i = 0; !nest->is_left_out && i < grown->len; i++) {
            const Figure *figure = &g_array_index(grown, Figure, i);
            suspect.blame =
                fmax(suspect.blame, growth_of(nest, figure->key) / (figure->after - figure->before));
        }
        g_array_append_val(suspects, suspect);
    }
    g_array_sort(suspects, by_blame);
    return suspects;
}

/* Growth that the rest of its function hides, or that only some of its iterations meet. */
static void note_small(const Pair *pair, const HkLoopNest *nest)
{
    const HkLoopNest *old = nest->item.partner;
    g_autoptr(GPtrArray) origins = hk_nest_origins(nest);
    HK_EACH_OF (const char, key, pair->keys) {
        double more = hk_nest_cost(nest, key) - hk_nest_cost(old, key),
               floor = is_traffic(key) ? LEAST_TRAFFIC * hk_nest_cost(nest, "L1") : 0;
        if (growth_of(nest, key) > pair->tolerance * old->iterations * MAX(hk_nest_cost(old, key), floor) &&
            more > 0 && origins->len == 1) {
            g_autofree char *words = hk_cost_words(key, more);
            hk_finding_say(
                pair->finding,
                "the loop at line %d grew (%s an iteration), but not the function past its tolerance",
                hk_nest_line(nest), words);
            return;
        }
    }
    if (origins->len == 1 && hk_costly_operations(nest) * nest->iterations >
                                 hk_costly_operations(old) * old->iterations * (1 + pair->tolerance))
        hk_finding_say(
            pair->finding,
            "the loop at line %d has more divides, roots or libm calls, which its other work hides",
            hk_nest_line(nest));
    const char *lightest =
        hk_json_at(nest->entry, "lightest_path") ? "lightest_path.cycles.ports" : "cycles.ports";
    double was = hk_json_number_at(old->entry, "lightest_path.cycles.ports"),
           now = hk_json_number_at(nest->entry, lightest);
    if (now * nest->iterations > was * old->iterations * (1 + pair->tolerance))
        hk_finding_say(pair->finding,
                       "the lightest path of the loop at line %d takes %.3g cycles, up from %.3g",
                       hk_nest_line(nest), now, was);
}

/* What a cache holds depends on the sizes. */
static void note_assumed(const Pair *pair, const GArray *grown, const HkLoopNest *nest)
{
    const char *key = g_array_index(grown, Figure, 0).key;
    HK_JSON_EACH (text, hk_json_at(nest->entry, "assumptions"))
        if (is_beyond_l1(key) && json_is_string(text) &&
            g_str_has_suffix(json_string_value(text), ", for the traffic and the rates"))
            hk_finding_say(pair->finding, "it assumes %s; --set gives the real sizes",
                           json_string_value(text));
}

static void explain(const Pair *pair, const GArray *grown)
{
    g_autoptr(GArray) suspects = suspects_of(pair, grown);
    for (guint i = 0; i < suspects->len; i++) {
        const Suspect *suspect = &g_array_index(suspects, Suspect, i);
        const HkLoopNest *nest = suspect->nest;
        g_autoptr(GPtrArray) origins = hk_nest_origins(nest);
        g_autoptr(HkEdits) edits = hk_edits_new(nest, origins);
        bool matters = nest->iterations > 0 && pair->tolerance < 1 &&
                       nest->iterations * hk_nest_cost(nest, "core") >=
                           pair->tolerance * hk_routine_cost(pair->new, "core", nest);
        if (matters && hk_explain_losses(nest, edits, origins, pair->finding))
            hk_finding_raise(pair->finding, HK_SLOWER);
        if (suspect->blame > 0 && suspect->blame >= LEAST_BLAME * g_array_index(suspects, Suspect, 0).blame)
            hk_explain_costs(nest, edits, origins, pair->finding);
        else if (matters && hk_explain_lost_stride(nest, origins, pair->finding))
            hk_finding_raise(pair->finding, HK_SLOWER);
        else if (grown->len == 0 && nest->item.partner &&
                 strlen(hk_json_text_at(pair->finding, "summary")) < LONGEST_NOTES)
            note_small(pair, nest);
    }
    if (grown->len > 0 && suspects->len > 0)
        note_assumed(pair, grown, g_array_index(suspects, Suspect, 0).nest);
}

static HkPlace place_of(const HkRoutine *routine)
{
    return (HkPlace){routine->name, routine->file,
                     routine->nests->len > 0 ? hk_nest_line(routine->nests->pdata[0]) : routine->line};
}

static void compare_pair(const HkComparison *comparison, const GPtrArray *keys, const HkRoutine *new,
                         json_t *findings)
{
    const HkRoutine *old = new->item.partner;
    json_t *finding = hk_finding_add(findings, "static", place_of(new), HK_SAME);
    Pair pair = {old, new, keys,
                 hk_budgets_tolerance(comparison->budgets, place_of(new), comparison->tolerance), finding};
    if (strcmp(old->name, new->name) != 0)
        hk_finding_say(finding, "it was %s", old->name);
    if (!new->is_open) {
        hk_finding_set_change(finding, 0, NAN, NAN);
    } else if (hk_is_set_up(new)) {
        if (hk_routine_cost(new, "L1", nullptr) + hk_routine_cost(new, "core", nullptr) >
            hk_routine_cost(old, "L1", nullptr) + hk_routine_cost(old, "core", nullptr))
            hk_finding_say(finding,
                           "it grew, but has no loop, and its time goes to callees that are not in reach");
    } else if (hk_doubts_conditions(new, finding)) {
        g_autoptr(GArray) grown = weigh(&pair);
        explain(&pair, grown);
        if (grown->len == 0 && hk_finding_verdict(finding) == HK_SLOWER) /* by a loss that has no figure */
            hk_finding_set_change(finding, NAN, NAN, NAN);
    }
    hk_doubts_loops(new, finding);
    hk_weigh_outside(new, pair.tolerance, finding);
    const json_t *line = hk_json_at(json_array_get(hk_json_at(finding, "reasons"), 0), "line");
    if (line)
        json_object_set(finding, "line", (json_t *)line);
    if (old->nests->len + new->nests->len == 0 && hk_finding_verdict(finding) == HK_SAME)
        json_array_remove(findings, json_array_size(findings) - 1);
}

/* A function that could not be analysed has no cost to keep to. */
static bool was_unanalysed(const HkRoutine *routine)
{
    const HkRoutine *old = routine->item.partner;
    return old && old->nests->len == 0 && json_array_size(old->skipped) > json_array_size(routine->skipped);
}

static void list_alone(const HkRoutine *routine, HkOutcome verdict, json_t *findings)
{
    hk_finding_say(hk_finding_add(findings, "static", place_of(routine), verdict), "%u kernel%s%s",
                   routine->nests->len, routine->nests->len == 1 ? "" : "s",
                   was_unanalysed(routine) ? "; it could not be analysed before" : "");
}

/* A function that vanished from a file with an error may only have been lost in it. */
static void list_removed(const HkComparison *comparison, const HkRoutine *routine, json_t *findings)
{
    HK_JSON_EACH (error, comparison->errors) {
        const char *message = json_string_value(error);
        g_autofree char *file = g_strndup(message, strcspn(message, ":")),
                        *path = g_canonicalize_filename(file, nullptr);
        if (strcmp(path, routine->path) == 0) {
            hk_finding_say(hk_finding_add(findings, "static", place_of(routine), HK_UNSURE),
                           "it is no longer found, after %s", message);
            return;
        }
    }
    list_alone(routine, HK_REMOVED, findings);
}

static bool has_no_past(const HkRoutine *routine)
{
    const HkRoutine *old = routine->item.partner;
    return !old || (routine->nests->len > 0 && old->nests->len == 0 &&
                    (was_unanalysed(routine) || hk_routine_cost(routine, "core", nullptr) < FEWEST_CYCLES));
}

static void compare_routines(const HkComparison *comparison, const GPtrArray *keys, const GPtrArray *olds,
                             const GPtrArray *news, json_t *findings)
{
    bool has_compared = false;
    HK_EACH_OF (const HkRoutine, routine, news) {
        const HkRoutine *old = routine->item.partner;
        has_compared |= old && old->nests->len > 0;
        if (!has_no_past(routine))
            compare_pair(comparison, keys, routine, findings);
        else if (routine->nests->len > 0)
            list_alone(routine, HK_ADDED, findings);
    }
    HK_EACH_OF (const HkRoutine, routine, olds)
        if (!routine->item.partner && routine->nests->len > 0)
            list_removed(comparison, routine, findings);
    if (!has_compared)
        hk_finding_say(hk_finding_add(findings, "static", (HkPlace){}, HK_UNSURE),
                       "nothing to compare: no function has a kernel on both sides");
}

bool hk_is_same_machine(const json_t *machine, const json_t *other)
{
    if (hk_json_at(machine, "checksum") && hk_json_at(other, "checksum"))
        return json_equal(hk_json_at(machine, "checksum"), hk_json_at(other, "checksum"));
    return json_equal(hk_json_at(machine, "name"), hk_json_at(other, "name")) &&
           fabs(hk_json_number_at(machine, "clock_ghz") - hk_json_number_at(other, "clock_ghz")) < 1e-6;
}

void hk_compare(const HkComparison *comparison, const json_t *before, const json_t *after, json_t *findings,
                json_t *const *renamed)
{
    if (!hk_is_same_machine(hk_json_at(before, "machine"), hk_json_at(after, "machine"))) {
        hk_finding_say(hk_finding_add(findings, "static", (HkPlace){}, HK_UNSURE),
                       "the baseline is for another machine file (%s) than this one (%s); name that with "
                       "--machine, or start afresh with --update",
                       hk_json_text_at(before, "machine.name"), hk_json_text_at(after, "machine.name"));
        return;
    }
    g_autoptr(GPtrArray) olds = hk_lineup_new(before);
    g_autoptr(GPtrArray) news = hk_lineup_new(after);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_ptr_array_add(keys, "core");
    g_ptr_array_add(keys, "compiled");
    HK_JSON_EACH (level, hk_json_at(after, "machine.memory"))
        g_ptr_array_add(keys, (void *)hk_json_text_at(level, "name"));
    hk_lineups_match(olds, news);
    compare_routines(comparison, keys, olds, news, findings);
    for (int side = 0; renamed && side < 2; side++)
        HK_EACH_OF (const HkRoutine, routine, side ? news : olds)
            hk_routine_renamed_sizes(routine, renamed[side]);
}
