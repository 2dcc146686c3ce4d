/* habakkuk check: gets a result for each side, gathers findings, and reports them. */
#include "cli/check.h"

#include "result/budgets.h"
#include "result/compare.h"
#include "result/saved.h"
#include "support/error.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    HkCheck *check;
    HkRevision *revision; /* or nullptr */
    json_t *before, *after;
    json_t *errors, *findings;
} Gate;

static bool read_revision(Gate *gate, GError **error)
{
    const HkArguments *arguments = &gate->check->arguments;
    const char *name = gate->check->against;
    if (!(gate->revision = hk_revision_read(name, arguments->inputs ? arguments->inputs[0] : ".", error)))
        return false;
    for (guint i = 0; i < gate->revision->missing->len; i++) {
        g_autofree char *path =
            g_build_filename(gate->revision->top, gate->revision->missing->pdata[i], nullptr);
        if (hk_is_source(path) || g_file_test(path, G_FILE_TEST_IS_DIR))
            return hk_fail(
                error, path,
                "git cannot supply it as it was in %s; fetch that revision in full, with its submodules",
                name);
    }
    hk_revision_borrow_ignored(gate->revision);
    return true;
}

static bool analyse_after(Gate *gate, GError **error)
{
    json_array_clear(gate->errors);
    json_decref(gate->after);
    gate->after = gate->check->saved ? json_incref(gate->check->saved)
                                     : hk_check_analyse(gate->check, nullptr, gate->errors, error);
    return gate->after != nullptr;
}

static bool analyse_before(Gate *gate, GError **error)
{
    json_auto_t *errors = json_array();
    json_decref(gate->before);
    gate->before = gate->revision ? hk_check_analyse(gate->check, gate->revision, errors, error)
                                  : json_copy(gate->check->baseline);
    if (!gate->revision && gate->before)
        hk_result_filter(gate->before, hk_check_covers, gate->check);
    return gate->before || !gate->revision;
}

/* A side is analysed again where a size that was given goes by another name in it. */
static bool compare_models(Gate *gate, GError **error)
{
    HkCheck *check = gate->check;
    const HkComparison comparison = {check->tolerance, check->budgets, gate->errors};
    json_auto_t *old_sizes = json_array(), *new_sizes = json_array();
    hk_compare(&comparison, gate->before, gate->after, gate->findings,
               (json_t *const[]){old_sizes, new_sizes});
    bool redoes_before = gate->revision && json_array_size(old_sizes) > 0,
         redoes_after = !check->saved && json_array_size(new_sizes) > 0;
    if (!redoes_before && !redoes_after)
        return true;
    json_array_extend(check->sizes, old_sizes);
    json_array_extend(check->sizes, new_sizes);
    if ((redoes_before && !analyse_before(gate, error)) || (redoes_after && !analyse_after(gate, error)))
        return false;
    json_array_clear(gate->findings);
    hk_compare(&comparison, gate->before, gate->after, gate->findings, nullptr);
    return true;
}

static bool is_picked(const json_t *budget, const HkArguments *arguments)
{
    for (char **wanted = arguments->functions; wanted && *wanted; wanted++)
        if (g_ascii_strcasecmp(*wanted, hk_json_text_at(budget, "function")) == 0)
            return true;
    return !arguments->functions;
}

static void hold_to_budgets(const Gate *gate)
{
    HK_JSON_EACH (budget, hk_json_at(gate->check->budgets, "kernels"))
        if (is_picked(budget, &gate->check->arguments))
            hk_budget_check(budget, gate->after,
                            gate->check->measures ||
                                (!gate->before && !gate->check->updates && !hk_json_at(budget, "at_most")),
                            gate->findings);
    if (json_array_size(gate->findings) == 0 && !gate->check->updates)
        hk_finding_say(
            hk_finding_add(gate->findings, "static", (HkPlace){}, HK_UNSURE),
            "nothing to check: the budgets hold no limit; add one, or give --baseline or --against");
}

static bool measure(const Gate *gate, GError **error)
{
    const HkCheck *check = gate->check;
    if (!hk_check_time_floors(check, gate->after, error))
        return false;
    return !gate->revision ||
           (hk_json_at(check->budgets, "run") ? hk_check_time_regions(check, gate->findings, error)
                                              : hk_check_time_functions(check, gate->revision, gate->before,
                                                                        gate->after, gate->findings, error));
}

/* Each layer adds its findings here. */
static bool gather(Gate *gate, GError **error)
{
    if ((gate->check->against && !read_revision(gate, error)) || !analyse_after(gate, error) ||
        !analyse_before(gate, error))
        return false;
    if (gate->before && !compare_models(gate, error))
        return false;
    if (gate->check->measures && !measure(gate, error))
        return false;
    hold_to_budgets(gate);
    return true;
}

static void print_errors(const Gate *gate)
{
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    HK_JSON_EACH (message, gate->errors)
        if (g_hash_table_add(said, (char *)json_string_value(message)))
            (void)fprintf(stderr, "%s\n", hk_words_plain(json_string_value(message)));
    if (!gate->check->saved && !gate->check->arguments.functions && json_array_size(gate->errors) == 0)
        hk_warn_of_unused(&gate->check->arguments.request.options);
}

static bool save(const json_t *result, char *(*render)(const json_t *), const char *path, GError **error)
{
    g_autofree char *text = render(result);
    return hk_report_save(path, text, strlen(text), error);
}

static bool is_uncovered(const json_t *entry, const void *check)
{
    return !hk_check_covers(entry, check);
}

static bool is_in_doubt(const json_t *findings)
{
    HK_JSON_EACH (finding, findings)
        if (hk_finding_verdict(finding) == HK_UNSURE && hk_json_at(finding, "file"))
            return true;
    return false;
}

/* What the inputs do not cover stays as it was. */
static bool update(const Gate *gate, GError **error)
{
    const HkCheck *check = gate->check;
    if (json_array_size(hk_json_at(gate->after, "kernels")) == 0)
        return hk_fail(error, check->baseline_path,
                       "it is not written, as the source has no kernel; check the inputs");
    if (json_array_size(gate->errors) > 0 && is_in_doubt(gate->findings))
        return hk_fail(error, check->baseline_path,
                       "it is left as it is, as it would lose kernels to the errors above; mend those first");
    json_auto_t *whole = hk_result_new(json_incref(hk_json_at(gate->after, "machine"))),
                *rest = json_copy(check->baseline);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    hk_result_join(whole, gate->after, seen);
    if (rest)
        hk_result_filter(rest, is_uncovered, check);
    if (json_array_size(hk_json_at(rest, "kernels")) > 0 &&
        !hk_is_same_machine(hk_json_at(rest, "machine"), hk_json_at(whole, "machine")))
        return hk_fail(error, check->baseline_path,
                       "it holds other kernels too, for another machine file; update them all at once");
    hk_result_join(whole, rest, seen);
    hk_result_sort(whole);
    if (!save(whole, hk_result_text, check->baseline_path, error))
        return false;
    (void)fprintf(stderr, "%s now holds %zu kernels for %s\n", hk_words_plain(check->baseline_path),
                  json_array_size(hk_json_at(whole, "kernels")),
                  hk_words_plain(hk_json_text_at(whole, "machine.name")));
    return true;
}

static int report(const Gate *gate, GError **error)
{
    const HkCheck *check = gate->check;
    HkOutcome outcome = hk_findings_conclude(gate->after, gate->findings,
                                             check->against ? check->against : check->baseline_path);
    g_autofree char *text = check->format->render(gate->after);
    if (gate->before || !check->updates || check->arguments.prints_json)
        (void)fputs(text, stdout);
    (void)fflush(stdout);
    for (char **path = check->arguments.outputs; path && *path; path++)
        if (!save(gate->after, hk_findings_format_of(*path, nullptr)->render, *path, error))
            return HK_EXIT_BAD_INPUT;
    if (check->updates)
        return update(gate, error) ? HK_EXIT_DONE : HK_EXIT_BAD_INPUT;
    return outcome == HK_SLOWER   ? HK_EXIT_REGRESSION
           : outcome == HK_UNSURE ? HK_EXIT_UNDECIDED
                                  : HK_EXIT_DONE;
}

static int run_gate(HkCheck *check, GError **error)
{
    json_auto_t *errors = json_array(), *findings = json_array();
    Gate gate = {.check = check, .errors = errors, .findings = findings};
    bool has_findings = gather(&gate, error);
    g_clear_pointer(&gate.revision, hk_revision_free);
    if (has_findings)
        print_errors(&gate);
    int status = has_findings ? report(&gate, error) : HK_EXIT_BAD_INPUT;
    json_decref(gate.before);
    json_decref(gate.after);
    return status;
}

int hk_command_check(char **words)
{
    g_auto(HkCheck) check;
    g_autoptr(GError) error = nullptr;
    int status = !hk_check_prepare(&check, words, &error) ? HK_EXIT_BAD_INPUT
                 : !check.draws_trend                     ? run_gate(&check, &error)
                 : hk_check_trend(&check, &error)         ? HK_EXIT_DONE
                                                          : HK_EXIT_BAD_INPUT;
    if (error)
        (void)fprintf(stderr, "%s\n", hk_words_plain(error->message));
    return status;
}
