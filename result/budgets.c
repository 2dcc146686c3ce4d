#include "result/budgets.h"

#include "result/saved.h"
#include "result/schema.h"
#include "support/embedded.h"
#include "support/error.h"
#include "support/headers.h"

#include <math.h>

json_t *hk_budgets_read(const char *path, GError **error)
{
    json_auto_t *budgets = hk_json_read(path, error);
    g_autofree char *fault =
        budgets ? hk_schema_check(hk_embedded_text("result/budgets.schema.json"), budgets) : nullptr;
    if (fault)
        hk_fail(error, path, "it is not a valid file of budgets: %s; see docs/check.md", fault);
    return fault ? nullptr : g_steal_pointer(&budgets);
}

bool hk_budget_applies(const json_t *budget, HkPlace place)
{
    return hk_name_picks(hk_json_text_at(budget, "function"), place.name, place.file) &&
           hk_path_ends_in(place.file, hk_json_text_at(budget, "file"));
}

double hk_budgets_tolerance(const json_t *budgets, HkPlace place, double otherwise)
{
    HK_JSON_EACH (budget, hk_json_at(budgets, "kernels"))
        if (hk_json_at(budget, "tolerance_percent") && hk_budget_applies(budget, place))
            otherwise = hk_json_number_at(budget, "tolerance_percent") / 100;
    return otherwise;
}

static void check_limits(const json_t *budget, const json_t *kernel, HkPlace place, json_t *findings)
{
    const char *key;
    const json_t *limit;
    json_object_foreach (hk_json_at(budget, "at_most"), key, limit) {
        double figure = hk_json_number_at(kernel, key), most = json_number_value(limit);
        if (figure <= most)
            continue;
        json_t *finding = hk_finding_add(findings, "static", place, isnan(figure) ? HK_UNSURE : HK_SLOWER);
        if (isnan(figure))
            hk_finding_say(finding, "its budget limits %s, which is not among its figures", key);
        else
            hk_finding_say(finding, "%s is %g, over its budget of %g", key, figure, most);
    }
}

/* Returns whether there was a measurement to hold against it. */
static bool check_floor(double least_percent, const json_t *kernel, HkPlace place, json_t *findings)
{
    double percent = 100 * hk_json_number_at(kernel, "measured.share_of_ceiling");
    if (isnan(percent + least_percent))
        return false;
    bool is_met = percent >= least_percent - 1e-9;
    hk_finding_say(hk_finding_add(findings, "measured", place, is_met ? HK_SAME : HK_SLOWER),
                   "it runs at %.3g%% of its ceiling, %s its floor of %g%%", percent,
                   is_met ? "which meets" : "under", least_percent);
    return true;
}

static HkPlace place_of(const json_t *entry, const char *name_key)
{
    return (HkPlace){hk_json_text_at(entry, name_key), hk_json_text_at(entry, "file"),
                     (int)json_integer_value(hk_json_at(entry, "line"))};
}

static bool has_measurements(const json_t *result)
{
    HK_JSON_EACH (kernel, hk_json_at(result, "kernels"))
        if (hk_json_at(kernel, "measured"))
            return true;
    return false;
}

void hk_budget_check(const json_t *budget, const json_t *result, bool needs_measure, json_t *findings)
{
    double least_percent = hk_json_number_at(budget, "least_percent_of_ceiling");
    HkPlace found = {hk_json_text_at(budget, "function")};
    bool is_measured = false;
    size_t said = json_array_size(findings);
    HK_JSON_EACH (listed, hk_json_at(result, "kernels")) {
        HkPlace place = place_of(listed, "function");
        if (!hk_budget_applies(budget, place))
            continue;
        json_auto_t *kernel = hk_result_unpack(listed);
        check_limits(budget, kernel, place, findings);
        is_measured |= check_floor(least_percent, kernel, place, findings);
        found = found.file ? found : place;
    }
    HK_JSON_EACH (function, found.file && !is_measured ? hk_json_at(result, "functions") : nullptr)
        if (hk_budget_applies(budget, place_of(function, "name")))
            is_measured |= check_floor(least_percent, function, place_of(function, "name"), findings);
    if (!found.file)
        hk_finding_say(hk_finding_add(findings, "static", found, HK_UNSURE),
                       "it has a budget, but no kernel; correct or remove the budget");
    else if (hk_json_at(budget, "at_most") && json_array_size(findings) == said)
        hk_finding_say(hk_finding_add(findings, "static", found, HK_SAME), "it is within its budget");
    if (found.file && !isnan(least_percent) && !is_measured)
        hk_finding_say(hk_finding_add(findings, "measured", found,
                                      needs_measure || has_measurements(result) ? HK_UNSURE : HK_SAME),
                       "its floor of %g%% of the ceiling is not checked, as it was not measured",
                       least_percent);
}
