#include "result/merge.h"

#include <string.h>

const char *const hk_merged_lists[] = {"kernels", "functions", "skipped", "regions", "launches", nullptr};

static void append_entries(json_t *merged, const json_t *result, const char *list)
{
    HK_JSON_EACH (entry, hk_json_at(result, list)) {
        if (!hk_json_at(merged, list))
            hk_json_set(merged, list, json_array());
        json_object_set((json_t *)entry, "result", hk_json_at(result, "label"));
        json_array_append(hk_json_at(merged, list), (json_t *)entry);
    }
}

json_t *hk_results_merge(const json_t *results)
{
    const json_t *first = json_array_get(results, 0);
    json_t *merged = hk_result_new(json_null()), *heads = hk_json_set(merged, "results", json_array());
    json_object_set(merged, "machine", hk_json_at(first, "machine"));
    json_object_set(merged, "sweep", hk_json_at(first, "sweep"));
    HK_JSON_EACH (result, results) {
        json_t *head = hk_json_add(heads, json_copy((json_t *)result));
        json_object_del(head, "format");
        for (const char *const *list = hk_merged_lists; *list; list++) {
            append_entries(merged, result, *list);
            json_object_del(head, *list);
        }
        if (!json_equal(hk_json_at(result, "sweep"), hk_json_at(first, "sweep")))
            json_object_del(merged, "sweep");
    }
    return merged;
}

bool hk_is_merged(const json_t *result)
{
    return json_array_size(hk_json_at(result, "results")) > 0;
}

json_t *hk_results_split(const json_t *result)
{
    if (!hk_is_merged(result))
        return json_pack("[O]", result);
    json_t *parts = json_array();
    HK_JSON_EACH (head, hk_json_at(result, "results")) {
        json_t *part = hk_json_add(parts, hk_result_new(json_null()));
        json_object_update(part, (json_t *)head);
        for (const char *const *list = hk_merged_lists; *list; list++) {
            json_t *own = json_array();
            HK_JSON_EACH (entry, hk_json_at(result, *list))
                if (json_equal(hk_json_at(entry, "result"), hk_json_at(head, "label")))
                    json_array_append(own, (json_t *)entry);
            hk_json_set(part, *list, own);
        }
    }
    return parts;
}

/* The last `count` parts of a result's path, less ".json". To be freed. */
static char *tail_of(const json_t *result, int count)
{
    const char *path = hk_json_text_at(result, "path"), *end = path + strlen(path), *start = end;
    while (start > path && (start[-1] != '/' || --count > 0))
        start--;
    bool has_extension = end - start > 5 && g_ascii_strcasecmp(end - 5, ".json") == 0;
    return g_strndup(start, (size_t)(end - start) - (has_extension ? 5 : 0));
}

static bool is_ambiguous(const json_t *results, const json_t *result, int count)
{
    g_autofree char *tail = tail_of(result, count);
    HK_JSON_EACH (other, results) {
        g_autofree char *others = tail_of(other, count);
        if (!json_equal(hk_json_at(other, "path"), hk_json_at(result, "path")) && strcmp(tail, others) == 0)
            return true;
    }
    return false;
}

/* With as many folders as tell it from the others. To be freed. */
static char *label_from_path(const json_t *results, const json_t *result)
{
    enum { MOST_PARTS = 8 };
    int count = 1;
    while (count < MOST_PARTS && is_ambiguous(results, result, count))
        count++;
    return tail_of(result, count);
}

void hk_results_label(const json_t *results)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    HK_JSON_EACH (result, results) {
        const char *given = hk_json_text_at(result, "label");
        g_autofree char *wanted = *given ? g_strdup(given) : label_from_path(results, result);
        char *label = g_strdup(wanted);
        for (int copy = 2; g_hash_table_contains(taken, label); copy++) {
            g_free(label);
            label = g_strdup_printf("%s (%d)", wanted, copy);
        }
        hk_json_set_text((json_t *)result, "label", label);
        g_hash_table_add(taken, label);
    }
}
