#include "result/saved.h"

#include "result/schema.h"
#include "support/embedded.h"
#include "support/error.h"
#include "support/names.h"

#include <string.h>

json_t *hk_json_read(const char *path, GError **error)
{
    g_autofree char *text = nullptr;
    g_autoptr(GError) cause = nullptr;
    size_t length;
    if (!g_file_get_contents(path, &text, &length, &cause)) {
        hk_fail(error, path, "%s; check the path", cause->message);
        return nullptr;
    }
    size_t byte_order_mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t fault;
    json_t *json =
        json_loadb(text + byte_order_mark, length - byte_order_mark, JSON_REJECT_DUPLICATES, &fault);
    g_autofree char *where = g_strdup_printf("%s:%d", path, MAX(fault.line, 1));
    if (!json)
        hk_fail(error, where, "it is not JSON in UTF-8 (%s); mend it there", fault.text);
    return json;
}

/* Internal procedures of one name share their ids. To be freed. */
static char *identity_of(const json_t *kernel)
{
    return g_strdup_printf("%s %.0f", hk_json_text_at(kernel, "id"), hk_json_number_at(kernel, "line"));
}

static bool is_last_with_id(const json_t *entry, const void *last_by_id)
{
    g_autofree char *identity = identity_of(entry);
    return !hk_json_at(entry, "id") || json_object_get(last_by_id, identity) == entry;
}

json_t *hk_result_read_whole(const char *path, GError **error)
{
    json_auto_t *result = hk_json_read(path, error);
    if (!result)
        return nullptr;
    g_autofree char *fault = hk_schema_check(hk_embedded_text("result/result.schema.json"), result);
    if (hk_json_number_at(result, "format") > HK_RESULT_FORMAT)
        hk_fail(error, path, "its format is newer than this release reads; upgrade habakkuk");
    else if (fault)
        hk_fail(error, path, "it is not a result (%s); make one with -o FILE.json", fault);
    else
        return g_steal_pointer(&result);
    return nullptr;
}

json_t *hk_result_read(const char *path, GError **error)
{
    json_auto_t *result = hk_result_read_whole(path, error);
    if (!result || (json_array_size(hk_json_at(result, "results")) > 1 &&
                    !hk_fail(error, path, "it holds several results, merged; name the file of one of them")))
        return nullptr;
    json_auto_t *last_by_id = json_object();
    HK_JSON_EACH (kernel, hk_json_at(result, "kernels")) {
        g_autofree char *identity = identity_of(kernel);
        json_object_set(last_by_id, identity, (json_t *)kernel);
    }
    hk_result_filter(result, is_last_with_id, last_by_id);
    json_object_del(result, "sweep");
    return g_steal_pointer(&result);
}

void hk_result_filter(json_t *result, bool (*keeps)(const json_t *entry, const void *data), const void *data)
{
    hk_result_filter_lists(result, hk_result_lists, keeps, data);
}

void hk_result_filter_lists(json_t *result, const char *const *lists,
                            bool (*keeps)(const json_t *entry, const void *data), const void *data)
{
    for (const char *const *list = lists; *list; list++) {
        if (!hk_json_at(result, *list))
            continue;
        json_t *kept = json_array();
        HK_JSON_EACH (entry, json_object_get(result, *list))
            if (keeps(entry, data))
                json_array_append(kept, (json_t *)entry);
        hk_json_set(result, *list, kept);
    }
}

static int by_place(const void *first, const void *second)
{
    const json_t *a = *(const json_t *const *)first, *b = *(const json_t *const *)second;
    int order = strcmp(hk_json_text_at(a, "file"), hk_json_text_at(b, "file"));
    double lines = hk_json_number_at(a, "line") - hk_json_number_at(b, "line");
    return order ? order : (lines > 0) - (lines < 0);
}

void hk_result_sort(json_t *result)
{
    for (const char *const *list = hk_result_lists; *list; list++) {
        g_autoptr(GPtrArray) entries = g_ptr_array_new();
        HK_JSON_EACH (entry, json_object_get(result, *list))
            g_ptr_array_add(entries, (void *)entry);
        g_ptr_array_sort(entries, by_place);
        json_t *sorted = json_array();
        for (guint i = 0; i < entries->len; i++)
            json_array_append(sorted, entries->pdata[i]);
        hk_json_set(result, *list, sorted);
    }
}

bool hk_name_picks(const char *given, const char *name, const char *file)
{
    const char *extension = strrchr(file, '.');
    return hk_name_means(given, name, extension && g_ascii_tolower(extension[1]) == 'f');
}
