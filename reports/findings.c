/* A check's findings for a terminal, a pull request, a test report and GitHub's annotations. */
#include "reports/findings.h"

#include "result/findings.h"
#include "support/error.h"

#include <math.h>
#include <string.h>

/* GitHub takes 65,536 characters in a comment. */
enum { MOST_REASONS = 8, LONGEST_MARKDOWN = 60000 };

static const char *percent(double share)
{
    return hk_words("%s%s%%", share < 0 ? "-" : "+", hk_words_figure(fabs(100 * share)));
}

/* Such as "+5.1% (+3.9% to +6.2%)"; or "". */
static const char *change_words(const json_t *finding)
{
    double change = hk_json_number_at(finding, "change");
    const json_t *interval = hk_json_at(finding, "interval");
    if (!interval)
        return isnan(change) || change == 0 ? "" : percent(change);
    return hk_words("%s (%s to %s)", percent(change), percent(json_number_value(json_array_get(interval, 0))),
                    percent(json_number_value(json_array_get(interval, 1))));
}

static const char *joined(const char *first, const char *between, const char *second)
{
    return hk_words("%s%s%s", first, *first && *second ? between : "", second);
}

static const char *figure_words(const json_t *finding)
{
    const char *text = "";
    HK_JSON_EACH (figure, hk_json_at(finding, "figures")) {
        double change = hk_json_number_at(figure, "change");
        const char *name =
            hk_words("%s %s", hk_json_text_at(figure, "name"), hk_json_text_at(figure, "unit"));
        if (!(fabs(change) < 0.001))
            text = joined(text, ", ",
                          hk_json_number_at(figure, "before") > 0 ? joined(name, " ", percent(change))
                                                                  : joined(name, " ", "up from none"));
    }
    return text;
}

/* The reasons, the figures and the summary, a line each. */
static GPtrArray *details_of(const json_t *finding)
{
    GPtrArray *details = g_ptr_array_new();
    HK_JSON_EACH (reason, hk_json_at(finding, "reasons"))
        if (reason_index < MOST_REASONS)
            g_ptr_array_add(details, (void *)hk_words_plain(hk_json_text_at(reason, "text")));
        else if (reason_index == MOST_REASONS)
            g_ptr_array_add(details, (void *)hk_words("and %zu more reasons, which the JSON lists",
                                                      reason_count - MOST_REASONS));
    if (*figure_words(finding))
        g_ptr_array_add(details, (void *)hk_words_plain(hk_words("in a call: %s", figure_words(finding))));
    if (*hk_json_text_at(finding, "summary"))
        g_ptr_array_add(details, (void *)hk_words_plain(hk_json_text_at(finding, "summary")));
    return details;
}

static const char *detail_words(const json_t *finding, const char *between,
                                const char *(*escape)(const char *))
{
    g_autoptr(GPtrArray) details = details_of(finding);
    const char *text = "";
    for (guint i = 0; i < details->len; i++)
        text = joined(text, between, escape(details->pdata[i]));
    return text;
}

static bool is_worth_saying(const json_t *finding)
{
    return hk_finding_verdict(finding) != HK_SAME || *hk_json_text_at(finding, "summary") ||
           hk_json_at(finding, "interval");
}

static const char *place_words(const json_t *finding)
{
    const char *line =
        hk_json_at(finding, "line") ? hk_words("%.0f", hk_json_number_at(finding, "line")) : "";
    return hk_words_plain(joined(hk_json_text_at(finding, "file"), ":", line));
}

static const char *verdict_words(const json_t *finding)
{
    bool is_measured = strcmp(hk_json_text_at(finding, "layer"), "measured") == 0;
    return joined(hk_json_text_at(finding, "verdict"), ", ", is_measured ? "measured" : "");
}

static const char *title_of(const json_t *finding)
{
    return joined(joined(hk_words_plain(hk_json_text_at(finding, "function")), ": ", verdict_words(finding)),
                  " ", change_words(finding));
}

static const char *conclusion(const json_t *result)
{
    const char *counts = "", *verdict, *against = hk_json_text_at(result, "check.against");
    const json_t *count;
    json_object_foreach (hk_json_at(result, "check.counts"), verdict, count)
        if (json_number_value(count) > 0)
            counts =
                joined(counts, ", ", hk_words("%s %s", hk_words_count(json_number_value(count)), verdict));
    double unanalysed = hk_json_number_at(result, "check.unanalysed");
    if (unanalysed > 0)
        counts = hk_words("%s; %s numeric loop%s not analysed", counts, hk_words_count(unanalysed),
                          unanalysed > 1 ? "s are" : " is");
    verdict = hk_json_text_at(result, "check.verdict");
    return hk_words_plain(hk_words("%c%s%s%s on %s: %s", g_ascii_toupper(*verdict), verdict + 1,
                                   *against ? " against " : "", against,
                                   hk_json_text_at(result, "machine.name"), counts));
}

static char *as_text(const json_t *result)
{
    GString *text = g_string_new(nullptr);
    HK_JSON_EACH (finding, hk_json_at(result, "findings"))
        if (is_worth_saying(finding))
            g_string_append_printf(text, "%s\n",
                                   joined(joined(place_words(finding), ": ", title_of(finding)), "\n    ",
                                          detail_words(finding, "\n    ", hk_words_plain)));
    g_string_append_printf(text, "%s\n", conclusion(result));
    return g_string_free(text, FALSE);
}

static char *as_markdown(const json_t *result)
{
    GString *text = g_string_new(nullptr);
    int rows = 0, left_out = 0;
    g_string_append_printf(text, "### Habakkuk\n\n**%s**\n", hk_words_markdown(conclusion(result)));
    HK_JSON_EACH (finding, hk_json_at(result, "findings")) {
        left_out += is_worth_saying(finding) && text->len > LONGEST_MARKDOWN;
        if (!is_worth_saying(finding) || left_out)
            continue;
        if (rows++ == 0)
            g_string_append(text, "\n| Verdict | Function | Where | Change | Why |\n|---|---|---|---|---|\n");
        g_string_append_printf(text, "| %s | %s | %s | %s | %s |\n", verdict_words(finding),
                               hk_words_markdown(hk_json_text_at(finding, "function")),
                               hk_words_markdown(place_words(finding)), change_words(finding),
                               detail_words(finding, "<br>", hk_words_markdown));
    }
    if (left_out)
        g_string_append_printf(text, "\nThe JSON lists %d more.\n", left_out);
    return g_string_free(text, FALSE);
}

static const char *in_xml(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(hk_words_plain(text), -1),
                    *escaped = g_markup_escape_text(valid, -1);
    return hk_words("%s", escaped);
}

static void append_case(GString *text, const json_t *finding)
{
    HkOutcome verdict = hk_finding_verdict(finding);
    const char *file = in_xml(hk_json_text_at(finding, "file")),
               *name = in_xml(hk_json_text_at(finding, "function")),
               *details = joined(joined(in_xml(place_words(finding)), ": ", in_xml(title_of(finding))), "\n",
                                 detail_words(finding, "\n", in_xml)),
               *element = verdict == HK_SLOWER ? "failure" : "error";
    g_string_append_printf(text, "    <testcase classname=\"%s\" name=\"%s\"",
                           joined(hk_json_text_at(finding, "layer"), ".", file), *name ? name : "check");
    if (hk_json_at(finding, "line"))
        g_string_append_printf(text, " file=\"%s\" line=\"%.0f\"", file, hk_json_number_at(finding, "line"));
    if (verdict >= HK_UNSURE)
        g_string_append_printf(text, "><%s message=\"%s\">%s</%s></testcase>\n", element,
                               in_xml(title_of(finding)), details, element);
    else if (is_worth_saying(finding))
        g_string_append_printf(text, "><system-out>%s</system-out></testcase>\n", details);
    else
        g_string_append(text, "/>\n");
}

static char *as_junit(const json_t *result)
{
    GString *text = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    g_string_append_printf(
        text, "  <testsuite name=\"habakkuk\" tests=\"%zu\" failures=\"%.0f\" errors=\"%.0f\">\n",
        json_array_size(hk_json_at(result, "findings")), hk_json_number_at(result, "check.counts.slower"),
        hk_json_number_at(result, "check.counts.undecided"));
    HK_JSON_EACH (finding, hk_json_at(result, "findings"))
        append_case(text, finding);
    return g_string_free(g_string_append(text, "  </testsuite>\n</testsuites>\n"), FALSE);
}

static const char *percent_encoded(const char *text, const char *special)
{
    g_autoptr(GString) own = g_string_new(nullptr);
    for (; *text; text++)
        g_string_append_printf(own, strchr(special, *text) ? "%%%02X" : "%c", *text);
    return hk_words("%s", own->str);
}

/* GitHub reads a line that starts with "::" as a command, so no user's text starts a line. */
static char *as_annotations(const json_t *result)
{
    static const char in_message[] = "%\r\n", in_property[] = "%\r\n:,";
    GString *text = g_string_new(nullptr);
    HK_JSON_EACH (finding, hk_json_at(result, "findings")) {
        HkOutcome verdict = hk_finding_verdict(finding);
        if (!is_worth_saying(finding))
            continue;
        const char *file = hk_json_text_at(finding, "file"),
                   *details = detail_words(finding, "\n", hk_words_plain);
        g_string_append_printf(text, "::%s ",
                               verdict == HK_SLOWER   ? "error"
                               : verdict == HK_UNSURE ? "warning"
                                                      : "notice");
        if (hk_json_at(finding, "line") && verdict != HK_REMOVED)
            g_string_append_printf(
                text, "file=%s,line=%.0f,",
                percent_encoded(file + (g_str_has_prefix(file, "./") ? 2 : 0), in_property),
                hk_json_number_at(finding, "line"));
        g_string_append_printf(text, "title=%s::%s\n", percent_encoded(title_of(finding), in_property),
                               percent_encoded(*details ? details : title_of(finding), in_message));
    }
    g_string_append_printf(text, "%s\n", conclusion(result));
    return g_string_free(text, FALSE);
}

static const HkFindingsFormat formats[] = {{"text", ".txt", as_text},
                                           {"markdown", ".md", as_markdown},
                                           {"junit", ".xml", as_junit},
                                           {"json", ".json", hk_result_text},
                                           {"github", nullptr, as_annotations}};

const HkFindingsFormat *hk_findings_format(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    hk_fail(error, "habakkuk", "there is no --format %s; pick text, markdown, junit, json or github", name);
    return nullptr;
}

const HkFindingsFormat *hk_findings_format_of(const char *path, GError **error)
{
    for (size_t i = 0; strrchr(path, '.') && i < G_N_ELEMENTS(formats); i++)
        if (formats[i].extension && g_ascii_strcasecmp(strrchr(path, '.'), formats[i].extension) == 0)
            return &formats[i];
    hk_fail(error, path,
            "a check cannot write this kind of file; end the name in one of .txt .md .xml .json");
    return nullptr;
}
