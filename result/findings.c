#include "result/findings.h"

#include <math.h>
#include <string.h>

static const char *const names[] = {"same", "faster", "new", "removed", "undecided", "slower"};

const char *hk_verdict_name(HkOutcome verdict)
{
    return names[verdict];
}

HkOutcome hk_finding_verdict(const json_t *finding)
{
    HkOutcome verdict = HK_SLOWER;
    while (verdict > HK_SAME && strcmp(names[verdict], hk_json_text_at(finding, "verdict")) != 0)
        verdict--;
    return verdict;
}

json_t *hk_finding_add(json_t *findings, const char *layer, HkPlace place, HkOutcome verdict)
{
    return hk_json_add(findings,
                       json_pack("{ss ss so so so sn sn ss s[]}", "layer", layer, "verdict", names[verdict],
                                 "function", hk_json_text(place.name), "file", hk_json_text(place.file),
                                 "line", hk_json_number(place.line ? (double)place.line : NAN), "change",
                                 "interval", "summary", "", "reasons"));
}

void hk_finding_set_change(json_t *finding, double change, double low, double high)
{
    hk_json_set_number(finding, "change", change);
    hk_json_set(finding, "interval", isfinite(low + high) ? json_pack("[ff]", low, high) : json_null());
}

void hk_finding_say(json_t *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *clause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *said = hk_json_text_at(finding, "summary");
    if (strstr(said, clause))
        return;
    g_autofree char *all = g_strconcat(said, *said ? "; " : "", clause, nullptr);
    hk_json_set_text(finding, "summary", all);
}

void hk_finding_explain(json_t *finding, HkPlace place, const char *effect, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *name = g_path_get_basename(place.file),
                    *text = g_strdup_printf("%s at %s:%d%s", what, name, place.line, effect);
    hk_json_add(json_object_get(finding, "reasons"),
                json_pack("{so si so}", "file", hk_json_text(place.file), "line", place.line, "text",
                          hk_json_text(text)));
}

void hk_finding_raise(json_t *finding, HkOutcome verdict)
{
    if (verdict > hk_finding_verdict(finding))
        hk_json_set_text(finding, "verdict", names[verdict]);
}

void hk_finding_doubt(json_t *finding, HkPlace place, const char *what, const char *why)
{
    g_autofree char *effect = g_strconcat(": ", why, nullptr);
    hk_finding_explain(finding, place, effect, "%s", what);
    hk_finding_raise(finding, HK_UNSURE);
}

HkOutcome hk_findings_conclude(json_t *result, const json_t *findings, const char *against)
{
    json_t *check = hk_json_set(result, "check", json_object()),
           *sorted = hk_json_set(result, "findings", json_array());
    json_t *counts = json_object();
    HkOutcome worst = HK_SAME;
    for (int verdict = HK_SLOWER; verdict >= HK_SAME; verdict--) {
        size_t count = json_array_size(sorted);
        HK_JSON_EACH (finding, findings)
            if ((int)hk_finding_verdict(finding) == verdict)
                json_array_append(sorted, (json_t *)finding);
        count = json_array_size(sorted) - count;
        hk_json_set_number(counts, names[verdict], (double)count);
        worst = count > 0 && verdict >= HK_UNSURE ? MAX(worst, (HkOutcome)verdict) : worst;
    }
    hk_json_set_text(check, "verdict",
                     worst == HK_SLOWER ? "regression"
                     : worst == HK_SAME ? "pass"
                                        : "undecided");
    hk_json_set_text(check, "against", against);
    hk_json_set(check, "counts", counts);
    int unanalysed = 0;
    HK_JSON_EACH (loop, hk_json_at(result, "skipped"))
        unanalysed += json_is_true(hk_json_at(loop, "numeric"));
    hk_json_set_number(check, "unanalysed", unanalysed);
    return worst;
}
