#include "support/headers.h"

#include <string.h>

struct HkHeaders {
    GHashTable *by_name; /* the last part of a path -> the paths */
};

HkHeaders *hk_headers_new()
{
    HkHeaders *headers = g_new(HkHeaders, 1);
    headers->by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return headers;
}

void hk_headers_free(HkHeaders *headers)
{
    g_hash_table_unref(headers->by_name);
    g_free(headers);
}

void hk_headers_add(HkHeaders *headers, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    GPtrArray *paths = g_hash_table_lookup(headers->by_name, name);
    if (!paths)
        g_hash_table_insert(headers->by_name, g_steal_pointer(&name),
                            paths = g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(paths, g_strdup(path));
}

size_t hk_path_nearness(const char *a, const char *b)
{
    size_t shared = 0, i = 0;
    for (; a[i] && a[i] == b[i]; i++)
        shared = a[i] == '/' ? i + 1 : shared;
    return a[i] == b[i] ? G_MAXSIZE : 2 * shared + !strchr(a + shared, '/');
}

char *hk_headers_folder(const HkHeaders *headers, const char *name, const char *from)
{
    g_autofree char *last = g_path_get_basename(name), *ending = g_strconcat("/", name, nullptr);
    const GPtrArray *paths = headers ? g_hash_table_lookup(headers->by_name, last) : nullptr;
    const char *best = nullptr;
    bool is_tied = false;
    for (guint i = 0; paths && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (!g_str_has_suffix(path, ending) ||
            (best && hk_path_nearness(path, from) < hk_path_nearness(best, from)))
            continue;
        is_tied = best && hk_path_nearness(path, from) == hk_path_nearness(best, from);
        best = path;
    }
    return best && !is_tied ? g_strndup(best, strlen(best) - strlen(name)) : nullptr;
}

bool hk_path_ends_in(const char *path, const char *end)
{
    if (!*end)
        return true;
    g_autofree char *whole = g_canonicalize_filename(path, nullptr),
                    *tail = g_canonicalize_filename(end, "/");
    return g_str_has_suffix(whole, tail);
}
