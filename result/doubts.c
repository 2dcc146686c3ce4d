#include "result/doubts.h"

#include "result/explain.h"

#include <math.h>
#include <string.h>

/* The first key that both have and differ in; or nullptr. */
static const char *differing_key(const json_t *a, const json_t *b, const char *ignored)
{
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)a, key, value)
        if (g_strcmp0(key, ignored) != 0 && json_object_get(b, key) &&
            !json_equal(value, json_object_get(b, key)))
            return key;
    return nullptr;
}

/* A size that one was given, and that the other needs and was not; or nullptr. */
static const char *missing_size(const json_t *given, const json_t *other)
{
    HK_JSON_EACH (name, hk_json_at(other, "unset"))
        if (json_object_get(hk_json_at(given, "conditions.set"), json_string_value(name)))
            return json_string_value(name);
    return nullptr;
}

static const char *differing_condition(const json_t *old, const json_t *new)
{
    const char *keys[] = {
        differing_key(hk_json_at(old, "conditions"), hk_json_at(new, "conditions"), "set"),
        differing_key(hk_json_at(old, "conditions.set"), hk_json_at(new, "conditions.set"), nullptr),
        missing_size(old, new), missing_size(new, old)};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i])
            return keys[i];
    const json_t *a = hk_json_at(old, "compiled.compiler"), *b = hk_json_at(new, "compiled.compiler");
    return a && b && !json_equal(a, b) ? "compiler" : nullptr;
}

/* --taken names a branch by its line. One that it no longer meets is among those left to take the costlier
 * arm.
 */
static const char *moved_branch(const HkLoopNest *old, const HkLoopNest *new)
{
    const char *line;
    const json_t *fraction;
    if (json_array_size(hk_json_at(old->entry, "branch_lines")) ==
        json_array_size(hk_json_at(new->entry, "branch_lines")))
        return nullptr;
    json_object_foreach (hk_json_at(old->entry, "conditions.taken"), line, fraction)
        for (int side = 0; side < 2; side++) {
            const json_t *source = hk_json_at((side ? new : old)->entry, "source");
            double offset = g_ascii_strtod(line, nullptr) - hk_json_number_at(source, "first_line");
            if (offset >= 0 && offset < (double)json_array_size(hk_json_at(source, "lines")))
                return line;
        }
    return nullptr;
}

bool hk_doubts_conditions(const HkRoutine *routine, json_t *finding)
{
    HK_EACH_OF (const HkLoopNest, nest, routine->nests) {
        const HkLoopNest *old = nest->item.partner;
        const char *key = old ? differing_condition(old->entry, nest->entry) : nullptr,
                   *line = old ? moved_branch(old, nest) : nullptr;
        if (key)
            hk_finding_say(finding,
                           "the two sides differ in %s; give both the same, or start afresh with --update",
                           key);
        else if (line)
            hk_finding_say(finding, "the branches changed or moved around line %s, which --taken weights",
                           line);
        else
            continue;
        hk_finding_raise(finding, HK_UNSURE);
        return false;
    }
    return true;
}

static int count_unseen(const HkLoopNest *nest, const char **last)
{
    int count = 0;
    HK_JSON_EACH (text, hk_json_at(nest->entry, "assumptions"))
        if (json_is_string(text) && g_str_has_prefix(json_string_value(text), "the work in "))
            count++, *last = json_string_value(text);
    return count;
}

bool hk_is_set_up(const HkRoutine *routine)
{
    const HkLoopNest *nest = routine->nests->len == 1 ? routine->nests->pdata[0] : nullptr,
                     *old = nest ? nest->item.partner : nullptr;
    const char *last;
    if (!old ||
        json_array_size(hk_json_at(nest->entry, "loops")) + json_array_size(hk_json_at(old->entry, "loops")) >
            0)
        return false;
    return count_unseen(old, &last) >= (hk_json_number_at(old->entry, "flops") > 0 ? 2 : 1);
}

static void doubt_pair(const HkLoopNest *nest, json_t *finding)
{
    g_autoptr(GPtrArray) origins = hk_nest_origins(nest);
    const HkLoopNest *old = nest->item.partner;
    const char *unseen = nullptr;
    int more_unseen = 0;
    HK_EACH_OF (const HkLoopNest, origin, origins)
        more_unseen -= count_unseen(origin, &unseen);
    more_unseen += count_unseen(nest, &unseen);
    if (more_unseen > 0 && !hk_is_set_up(nest->routine))
        hk_finding_doubt(finding, hk_nest_place(nest, 0), "a new call", unseen);
    if (nest->may_run_more)
        hk_finding_doubt(finding, hk_nest_place(nest, 0), "only single iterations are compared",
                         "their number rests on a size that one side lacks; give it with --set");
    if (isnan(hk_nest_cost(nest, "core") + hk_nest_cost(nest, "L1") + hk_nest_cost(old, "core") +
              hk_nest_cost(old, "L1") + nest->iterations + old->iterations))
        hk_finding_doubt(finding, hk_nest_place(nest, 0), "unknown cost",
                         "one of the results lacks the cycles or the traffic");
    if (hk_json_at(old->entry, "compiled.cycles") && !hk_json_at(nest->entry, "compiled.cycles"))
        hk_finding_doubt(finding, hk_nest_place(nest, 0), "no compiled code to compare",
                         hk_json_at(nest->entry, "compiled_unknown")
                             ? hk_json_text_at(nest->entry, "compiled_unknown")
                             : "only the earlier side has it");
    if (!hk_json_at(old->entry, "compiled.cycles") && hk_json_at(nest->entry, "compiled.cycles"))
        hk_finding_say(finding, "compiled code is not compared where the earlier side has none");
    if (nest->moved_from)
        hk_finding_say(finding, "it has loops that came from %s", nest->moved_from->name);
    else if (old->has_other_sizes)
        hk_finding_say(
            finding,
            "traffic beyond L1 is not compared where the two sides assume other sizes; give them with --set");
}

static int count_with_reason(const json_t *skipped, const json_t *loop)
{
    int count = 0;
    const char *reason = hk_json_text_at(loop, "reason");
    HK_JSON_EACH (other, skipped)
        count += strncmp(hk_json_text_at(other, "reason"), reason, strcspn(reason, "0123456789/")) == 0;
    return count;
}

/* A loop that is newly skipped, where a kernel is missing, is taken for that kernel. Returns whether there is
 * one. */
static bool doubt_skipped(const HkRoutine *routine, int missing, json_t *finding)
{
    const HkRoutine *old = routine->item.partner;
    const char *said = "";
    HK_JSON_EACH (loop, routine->skipped) {
        HkPlace place = {routine->name, routine->file, (int)json_integer_value(hk_json_at(loop, "line"))};
        const char *reason = hk_json_text_at(loop, "reason");
        if (strcmp(reason, said) == 0 ||
            count_with_reason(routine->skipped, loop) <= count_with_reason(old->skipped, loop))
            continue;
        if (missing > 0)
            hk_finding_doubt(finding, place, "can no longer be analysed", said = reason);
        else if (json_is_true(hk_json_at(loop, "numeric")))
            hk_finding_say(finding, "the loop at line %d is not analysed: %s", place.line, said = reason);
    }
    return missing > 0 && *said;
}

static void list_lines(json_t *finding, const HkRoutine *routine, const char *key, const char *what,
                       const char *where)
{
    json_auto_t *lines = json_array();
    g_autoptr(GString) text = g_string_new(nullptr);
    HK_EACH_OF (const HkLoopNest, nest, routine->nests)
        if (routine->is_open && !nest->item.partner) {
            g_string_append_printf(text, "%s%d", text->len ? ", " : "", hk_nest_line(nest));
            hk_json_add(lines, json_integer(hk_nest_line(nest)));
        }
    if (text->len == 0)
        return;
    const char *plural = json_array_size(lines) > 1 ? "s" : "";
    json_object_set(finding, key, lines);
    hk_finding_say(finding, "%s kernel%s %s line%s %s", what, plural, where, plural, text->str);
}

void hk_doubts_loops(const HkRoutine *routine, json_t *finding)
{
    const HkRoutine *old = routine->item.partner;
    int missing = 0;
    HK_EACH_OF (const HkLoopNest, nest, old->nests)
        missing += routine->is_open && !nest->item.partner;
    HK_EACH_OF (const HkLoopNest, nest, routine->nests)
        if (nest->item.partner)
            doubt_pair(nest, finding);
    bool has_lost = doubt_skipped(routine, missing, finding);
    list_lines(finding, routine, "new_kernels", "new", "at");
    if (!has_lost) {
        list_lines(finding, old, "removed_kernels", "removed", "from");
    } else if (hk_finding_verdict(finding) != HK_SLOWER) { /* what is left out is no saving */
        hk_finding_set_change(finding, NAN, NAN, NAN);
        json_object_del(finding, "figures");
    }
}
