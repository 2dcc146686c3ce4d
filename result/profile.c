#include "result/profile.h"

#include "support/error.h"
#include "support/source.h"

#include <math.h>
#include <string.h>

static const double least_listed_share = 0.01;

struct HkProfile {
    json_t *shares; /* by plain name, in the profile's order */
};

/* A function's name without what compilers, scopes, templates and arguments add. */
static char *plain_name(const char *symbol)
{
    static const char *const decorations[] = {"<[^<>]*>",
                                              "\\(anonymous namespace\\)",
                                              "[(.@].*| \\[.*",
                                              "^.*(::| |_MOD_|_mp_|_IP_)",
                                              "^_Q(M[a-z0-9_]+)?(F[a-z0-9_]+)?P",
                                              "_+$"};
    static GRegex *patterns[G_N_ELEMENTS(decorations)];
    char *name = g_strdup(symbol);
    for (size_t i = 0; i < G_N_ELEMENTS(decorations); i++) {
        patterns[i] = patterns[i] ? patterns[i] : g_regex_new(decorations[i], G_REGEX_RAW, 0, nullptr);
        for (size_t before = G_MAXSIZE; strlen(name) < before;) {
            g_autofree char *longer = name;
            before = strlen(name);
            name = g_regex_replace_literal(patterns[i], longer, -1, 0, "", 0, nullptr);
        }
    }
    return name;
}

/* perf: "12.3%  [4.5%]  command  object  [.] symbol", where a second figure is the function's own share.
 * gprof: "12.3  cumulative  self  [calls  self  total]  symbol". */
static void read_lines(HkProfile *profile, const char *text)
{
    g_autoptr(GRegex) row =
        g_regex_new("^[ \\t]*(?|(?:[0-9.,]+%[ \\t]+)?([0-9.,]+)%[^\\n]*?\\[\\.\\] +(\\S+(?: "
                    "\\S+)*)|([0-9]+[.,][0-9]+)(?: +[0-9.,]+){2,5} +([A-Za-z_]\\S*(?: \\S+)*))",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    const char *graph = strstr(text, "Call graph");
    for (g_regex_match_full(row, text, graph ? graph - text : -1, 0, 0, &match, nullptr);
         g_match_info_matches(match); g_match_info_next(match, nullptr)) {
        g_autofree char *percent = g_match_info_fetch(match, 1), *symbol = g_match_info_fetch(match, 2),
                        *name = plain_name(symbol);
        double share = g_ascii_strtod(g_strdelimit(percent, ",", '.'), nullptr) / 100;
        hk_json_set_number(profile->shares, name,
                           share + json_number_value(json_object_get(profile->shares, name)));
    }
}

HkProfile *hk_profile_read(const char *path, GError **error)
{
    g_autofree char *text = hk_source_read(path, &(size_t){}, nullptr);
    HkProfile *profile = g_new(HkProfile, 1);
    profile->shares = json_object();
    if (text)
        read_lines(profile, text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0));
    if (json_object_size(profile->shares) > 0)
        return profile;
    hk_profile_free(profile);
    hk_fail(error, path,
            "it is missing, or is not the text of a profile; write one with `perf report --stdio > FILE` or "
            "`gprof -p PROGRAM > FILE`");
    return nullptr;
}

void hk_profile_free(HkProfile *profile)
{
    json_decref(profile->shares);
    g_free(profile);
}

static double modelled_seconds(const json_t *kernel)
{
    double seconds = hk_json_number_at(kernel, "prediction.seconds_per_iteration") *
                     hk_json_number_at(kernel, "nominal_iterations");
    return seconds > 0 ? seconds : 0;
}

/* A function's share is split among its kernels as the model splits its time. */
void hk_profile_apply(const HkProfile *profile, json_t *result)
{
    json_auto_t *totals = json_object();
    for (int pass = 0; pass < 2; pass++)
        HK_JSON_EACH (kernel, hk_json_at(result, "kernels")) {
            g_autofree char *name = plain_name(hk_json_text_at(kernel, "function"));
            double share = json_number_value(json_object_get(profile->shares, name)),
                   total = json_number_value(json_object_get(totals, name));
            if (pass == 0)
                json_object_set_new(totals, name, json_real(total + modelled_seconds(kernel)));
            if (pass == 0 || !json_object_get(profile->shares, name) || total == 0)
                continue;
            share *= modelled_seconds(kernel) / total;
            double slack = 1 - hk_json_number_at(kernel, "ceiling.seconds_per_iteration") /
                                   hk_json_number_at(kernel, "prediction.seconds_per_iteration");
            hk_json_set((json_t *)kernel, "profile",
                        json_pack("{so so}", "share", hk_json_number(share), "saving",
                                  hk_json_number(slack > 0 ? share * slack : 0)));
        }
    json_t *unmatched = hk_json_set(result, "unmatched_profile", json_array()), *share;
    const char *name;
    json_object_foreach (profile->shares, name, share)
        if (json_number_value(share) >= least_listed_share && !json_object_get(totals, name))
            hk_json_add(unmatched, json_pack("{ss sO}", "function", name, "share", share));
}
