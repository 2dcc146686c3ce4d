#include "result/result.h"

#include <math.h>
#include <string.h>

json_t *hk_result_new(json_t *machine)
{
    return json_pack("{si so s[] s[] s[]}", "format", HK_RESULT_FORMAT, "machine", machine, "kernels",
                     "functions", "skipped");
}

const char *const hk_result_lists[] = {"kernels", "functions", "skipped", nullptr};

static int append_text(const char *piece, size_t size, void *text)
{
    g_string_append_len(text, piece, (gssize)size);
    return 0;
}

static void append_json(GString *text, const json_t *value)
{
    json_dump_callback(value, append_text, text, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
}

static json_t *copy_keys(const json_t *object, const char *const *keys)
{
    json_t *copy = json_object();
    for (; *keys; keys++)
        json_object_set_nocheck(copy, *keys, json_object_get(object, *keys));
    return copy;
}

void hk_result_pack(json_t *result, bool keeps_all)
{
    static const char *const kept[] = {
        "id",        "file",    "function",   "line",        "iterations", "nominal_iterations",
        "precision", "guessed", "flops",      "loads",       "stores",     "traffic",
        "intensity", "cycles",  "conditions", "assumptions", "advice",     nullptr};
    static const char *const rates[] = {
        "seconds_per_iteration", "seconds_per_call", "gflops", "gbps", "gbps_level", "bound", nullptr};
    json_t *kernels = json_object_get(result, "kernels");
    g_autoptr(GString) text = g_string_new(nullptr);
    HK_JSON_EACH (kernel, kernels) {
        json_t *slim = copy_keys(kernel, kept);
        hk_json_set(slim, "ceiling", copy_keys(json_object_get(kernel, "ceiling"), rates));
        hk_json_set(slim, "prediction", copy_keys(json_object_get(kernel, "prediction"), rates));
        if (keeps_all) {
            append_json(g_string_truncate(text, 0), kernel);
            hk_json_set(slim, "packed", json_stringn_nocheck(text->str, text->len - 1));
        }
        json_array_set_new(kernels, kernel_index, slim);
    }
}

json_t *hk_result_unpack(const json_t *kernel)
{
    if (!json_object_get(kernel, "packed"))
        return json_incref((json_t *)kernel);
    g_autofree char *text = g_strconcat(hk_json_text_at(kernel, "packed"), "}", nullptr);
    return json_loads(text, 0, nullptr);
}

void hk_result_join(json_t *result, const json_t *other, GHashTable *seen)
{
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    g_autofree char *folder = g_get_current_dir();
    for (size_t i = 0; hk_result_lists[i]; i++)
        HK_JSON_EACH (entry, json_object_get(other, hk_result_lists[i])) {
            g_autofree char *path = g_canonicalize_filename(hk_json_text_at(entry, "file"), folder);
            char *key =
                g_strdup_printf("%zu %.0f %s%s %s", i, hk_json_number_at(entry, "line"),
                                hk_json_text_at(entry, "function"), hk_json_text_at(entry, "name"), path);
            if (!g_hash_table_contains(seen, key))
                json_array_append(json_object_get(result, hk_result_lists[i]), (json_t *)entry);
            g_ptr_array_add(fresh, key);
        }
    for (guint i = 0; i < fresh->len; i++)
        g_hash_table_add(seen, fresh->pdata[i]);
}

void hk_result_note(json_t *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_t *notes = hk_json_at(result, "notes") ? hk_json_at(result, "notes")
                                                : hk_json_set(result, "notes", json_array());
    HK_JSON_EACH (note, notes)
        if (strcmp(json_string_value(note), text) == 0)
            return;
    hk_json_add(notes, hk_json_text(text));
}

/* A packed entry lacks its closing brace, so that what was added since can follow. */
void hk_result_append_entry(GString *text, const json_t *entry)
{
    const json_t *profile = json_object_get(entry, "profile");
    if (!json_object_get(entry, "packed")) {
        append_json(text, entry);
        return;
    }
    g_string_append(text, hk_json_text_at(entry, "packed"));
    if (profile)
        append_json(g_string_append(text, ", \"profile\": "), profile);
    g_string_append_c(text, '}');
}

/* One entry a line, so that results can be compared and searched as text. */
char *hk_result_text(const json_t *result)
{
    GString *text = g_string_new("{");
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)result, key, value) {
        g_string_append_printf(text, "%s\"%s\": ", text->len > 1 ? ",\n " : "", key);
        HK_JSON_EACH (entry, value)
            hk_result_append_entry(g_string_append(text, entry_index ? ",\n  " : "[\n  "), entry);
        if (json_array_size(value) > 0)
            g_string_append_c(text, ']');
        else
            append_json(text, value);
    }
    return g_string_free(g_string_append(text, "}\n"), FALSE);
}

json_t *hk_json_parse(const char *text)
{
    return json_loads(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), 0, nullptr);
}

json_t *hk_json_number(double number)
{
    if (!isfinite(number))
        return json_null();
    return number == floor(number) && fabs(number) < 9e18 ? json_integer((json_int_t)number)
                                                          : json_real(number);
}

json_t *hk_json_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    g_autofree char *valid = value ? nullptr : g_utf8_make_valid(text, -1);
    return value ? value : json_string(valid);
}

json_t *hk_json_set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
    return value;
}

json_t *hk_json_add(json_t *array, json_t *value)
{
    json_array_append_new(array, value);
    return value;
}

void hk_json_set_number(json_t *object, const char *key, double number)
{
    json_object_set_new(object, key, hk_json_number(number));
}

void hk_json_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, hk_json_text(text));
}

json_t *hk_json_at(const json_t *object, const char *path)
{
    size_t length = strcspn(path, ".");
    json_t *value = json_object_getn(object, path, length);
    return path[length] ? hk_json_at(value, path + length + 1) : json_is_null(value) ? nullptr : value;
}

double hk_json_number_at(const json_t *object, const char *path)
{
    const json_t *value = hk_json_at(object, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *hk_json_text_at(const json_t *object, const char *path)
{
    const char *text = json_string_value(hk_json_at(object, path));
    return text ? text : "";
}
