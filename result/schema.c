#include "result/schema.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static bool has_type(const json_t *value, const char *type)
{
    static const char *const names[] = {[JSON_OBJECT] = "object", [JSON_ARRAY] = "array",
                                        [JSON_STRING] = "string", [JSON_INTEGER] = "number",
                                        [JSON_REAL] = "number",   [JSON_TRUE] = "boolean",
                                        [JSON_FALSE] = "boolean", [JSON_NULL] = "null"};
    if (strcmp(type, "integer") == 0)
        return json_is_number(value) && json_number_value(value) == floor(json_number_value(value));
    return strcmp(type, names[json_typeof(value)]) == 0;
}

static char *check_limits(const json_t *schema, const json_t *value, const char *path)
{
    static const struct {
        const char *keyword, *wording;
        int sign;
    } limits[] = {{"minimum", "be at least", 1},
                  {"exclusiveMinimum", "be more than", 2},
                  {"maximum", "be at most", -1},
                  {"minItems", "have a length of at least", 1},
                  {"maxItems", "have a length of at most", -1},
                  {"maxProperties", "have a size of at most", -1}};
    double measure = json_is_number(value) ? json_number_value(value)
                                           : (double)(json_array_size(value) + json_object_size(value));
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        const json_t *limit = json_object_get(schema, limits[i].keyword);
        double slack = (measure - json_number_value(limit)) * limits[i].sign;
        if (limit && (slack < 0 || (slack == 0 && limits[i].sign == 2)))
            return g_strdup_printf("%s must %s %g", path, limits[i].wording, json_number_value(limit));
    }
    return nullptr;
}

static char *check_choices(const json_t *choices, const json_t *value, const char *path)
{
    size_t i;
    const json_t *choice;
    json_array_foreach (choices, i, choice)
        if (json_equal(choice, value))
            return nullptr;
    g_autofree char *text = choices ? json_dumps(choices, 0) : nullptr;
    return choices ? g_strdup_printf("%s must be one of %s", path, text) : nullptr;
}

static char *check(const json_t *root, const json_t *schema, const json_t *value, const char *path);

static char *check_members(const json_t *root, const json_t *schema, const json_t *value, const char *path)
{
    size_t i;
    const char *key,
        *pattern = json_string_value(json_object_get(json_object_get(schema, "propertyNames"), "pattern"));
    const json_t *member;
    json_array_foreach (json_object_get(schema, "required"), i, member)
        if (!json_object_get(value, json_string_value(member)))
            return g_strdup_printf("%s lacks \"%s\"", *path ? path : "it", json_string_value(member));
    json_object_foreach ((json_t *)value, key, member) {
        const json_t *own = json_object_get(json_object_get(schema, "properties"), key);
        g_autofree char *inner = g_strconcat(path, *path ? "." : "", key, nullptr);
        own = own ? own : json_object_get(schema, "additionalProperties");
        char *fault = json_is_false(own) || (pattern && !g_regex_match_simple(pattern, key, 0, 0))
                          ? g_strdup_printf("%s is not a key that it can have", inner)
                          : check(root, own, member, inner);
        if (fault)
            return fault;
    }
    return nullptr;
}

static char *check(const json_t *root, const json_t *schema, const json_t *value, const char *path)
{
    const char *reference = json_string_value(json_object_get(schema, "$ref"));
    if (reference)
        schema = json_object_get(json_object_get(root, "$defs"), reference + strlen("#/$defs/"));
    const char *type = json_string_value(json_object_get(schema, "type"));
    if (type && !has_type(value, type))
        return g_strdup_printf("%s must be of type %s", *path ? path : "it", type);
    char *fault = check_limits(schema, value, path);
    fault = fault ? fault : check_choices(json_object_get(schema, "enum"), value, path);
    for (size_t i = 0; !fault && i < json_array_size(value); i++) {
        g_autofree char *inner = g_strdup_printf("%s[%zu]", path, i);
        fault = check(root, json_object_get(schema, "items"), json_array_get(value, i), inner);
    }
    return fault || !json_is_object(value) ? fault : check_members(root, schema, value, path);
}

char *hk_schema_check(const char *schema_text, const json_t *value)
{
    json_auto_t *schema = json_loads(schema_text, 0, nullptr);
    return check(schema, schema, value, "");
}
