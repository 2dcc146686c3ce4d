/* A size that is given by name must follow its variable through a renaming. */
#include "result/lineup.h"

#include <string.h>

static GStrv names_in_bound(const json_t *loop)
{
    g_autoptr(GString) formula = g_string_new(hk_json_text_at(loop, "trips_formula"));
    g_string_replace(formula, "->", "\x01", 0);
    GStrv names = g_strsplit_set(formula->str, "+-*/", -1);
    for (char **name = names; *name; name++) {
        g_string_replace(g_string_assign(formula, *name + strspn(*name, "( ")), "\x01", "->", 0);
        g_free(*name);
        *name = g_strdup(formula->str);
    }
    return names;
}

static const json_t *setting_of(const json_t *kernel, const char *name)
{
    const char *key;
    const json_t *value, *found = json_object_get(hk_json_at(kernel, "conditions.set"), name);
    json_object_foreach (hk_json_at(kernel, "conditions.set"), key, value)
        found = !found && g_ascii_strcasecmp(key, name) == 0 ? value : found;
    return found;
}

static bool is_unset(const json_t *kernel, const char *name)
{
    HK_JSON_EACH (unset, hk_json_at(kernel, "unset"))
        if (g_strcmp0(json_string_value(unset), name) == 0)
            return true;
    return false;
}

/* Names that stand in the same place in a loop's bound are taken for one size. */
static void add_renamed(json_t *set, const json_t *kernel, const json_t *other)
{
    HK_JSON_EACH (loop, hk_json_at(kernel, "loops")) {
        g_auto(GStrv) names = names_in_bound(loop),
                      others = names_in_bound(json_array_get(hk_json_at(other, "loops"), loop_index));
        for (guint i = 0; names[i] && others[i]; i++)
            if (is_unset(kernel, names[i]) && setting_of(other, others[i]))
                json_object_set(set, names[i], (json_t *)setting_of(other, others[i]));
    }
}

void hk_routine_renamed_sizes(const HkRoutine *routine, json_t *sizes)
{
    json_auto_t *set = json_object();
    HK_EACH_OF (const HkLoopNest, nest, routine->nests)
        if (nest->item.partner)
            add_renamed(set, nest->entry, ((const HkLoopNest *)nest->item.partner)->entry);
    if (json_object_size(set) == 0)
        return;
    g_autofree char *file = g_path_get_basename(routine->file);
    hk_json_add(sizes, json_pack("{ss ss sO}", "function", routine->name, "file", file, "set", set));
}
