/* habakkuk check --trend RESULT.json... -o PLOT */
#include "cli/check.h"
#include "result/compare.h"
#include "result/saved.h"
#include "support/error.h"

#include <string.h>

static bool read_results(char **paths, json_t *results, GStrvBuilder *labels, GError **error)
{
    for (char **path = paths; *path; path++) {
        json_t *result = hk_result_read(*path, error);
        if (!result)
            return false;
        hk_json_add(results, result);
        if (!hk_is_same_machine(hk_json_at(result, "machine"),
                                hk_json_at(json_array_get(results, 0), "machine")))
            return hk_fail(error, *path,
                           "it is for another machine file than %s; plot each machine by itself", paths[0]);
        g_autofree char *label = g_path_get_basename(*path);
        if (strrchr(label, '.'))
            *strrchr(label, '.') = '\0';
        g_strv_builder_add(labels, label);
    }
    return true;
}

static bool draw(const json_t *series, const char *const *labels, const char *path, GError **error)
{
    g_autofree char *format = g_ascii_strdown(strrchr(path, '.') ? strrchr(path, '.') + 1 : "", -1);
    if (!hk_is_one_of(format, "svg png pdf gp"))
        return hk_fail(error, path, "a trend is a plot; end the name in one of .svg .png .pdf .gp");
    g_autoptr(GBytes) bytes = hk_report_trend(series, labels, format, path, error);
    return bytes && hk_report_save(path, g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes), error);
}

bool hk_check_trend(const HkCheck *check, GError **error)
{
    char **paths = check->arguments.inputs;
    json_auto_t *results = json_array();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (!read_results(paths, results, builder, error))
        return false;
    g_auto(GStrv) labels = g_strv_builder_end(builder);
    json_auto_t *series = hk_trend(results);
    bool is_drawn = json_array_size(series) > 0 ||
                    hk_fail(error, paths[g_strv_length(paths) - 1],
                            "it holds no kernel to follow; end the series with a result that does");
    for (char **path = check->arguments.outputs; is_drawn && *path; path++)
        is_drawn = draw(series, (const char *const *)labels, *path, error);
    return is_drawn;
}
