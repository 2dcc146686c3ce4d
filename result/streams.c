/* How the arrays of a loop changed. They are paired by name, or else by how they are used. */
#include "result/explain.h"

#include <math.h>
#include <string.h>

typedef struct {
    HkItem item;
    const json_t *entry;
} Array;

static void free_array(void *array)
{
    hk_item_clear(array);
    g_free(array);
}

static void add_arrays(GPtrArray *arrays, const HkLoopNest *nest)
{
    HK_JSON_EACH (entry, hk_json_at(nest->entry, "arrays")) {
        Array *array = g_new0(Array, 1);
        array->entry = entry;
        hk_item_add(&array->item, HK_NAMES, g_str_hash(hk_json_text_at(entry, "name")));
        HK_JSON_EACH (access, hk_json_at(entry, "accesses")) {
            hk_item_add(&array->item, HK_SHAPE, json_is_true(hk_json_at(access, "store")));
            hk_item_add(&array->item, HK_SHAPE, g_str_hash(hk_json_text_at(access, "pattern")));
        }
        g_ptr_array_add(arrays, array);
    }
}

static double likeness(const void *a, const void *b)
{
    return 2 * hk_item_overlap(a, b, HK_NAMES) + hk_item_overlap(a, b, HK_SHAPE);
}

/* The level furthest from the core at which it moves more. To be freed; nullptr if there is none. */
static char *traffic_effect(const json_t *array, const json_t *old, double scale)
{
    const char *level, *furthest = nullptr;
    const json_t *bytes;
    double more = 0;
    json_object_foreach (hk_json_at(array, "traffic"), level, bytes) {
        double gain = json_number_value(bytes) -
                      scale * json_number_value(json_object_get(hk_json_at(old, "traffic"), level));
        if (gain > MAX(0.02 * json_number_value(bytes), 0.05))
            more = gain, furthest = level;
    }
    g_autofree char *words = furthest ? hk_cost_words(furthest, more) : nullptr;
    return words ? g_strconcat(": ", words, nullptr) : nullptr;
}

static double inner_stride(const json_t *access)
{
    const json_t *strides = hk_json_at(access, "stride_bytes");
    return fabs(json_number_value(json_array_get(strides, json_array_size(strides) - 1)));
}

static bool is_regular(const json_t *access)
{
    return g_strv_contains((const char *const[]){"unit", "broadcast", nullptr},
                           hk_json_text_at(access, "pattern"));
}

int hk_count_irregular(const HkLoopNest *nest)
{
    int count = 0;
    HK_JSON_EACH (array, hk_json_at(nest->entry, "arrays"))
        HK_JSON_EACH (access, hk_json_at(array, "accesses"))
            count += !is_regular(access);
    return count;
}

static bool is_indirect(const json_t *access)
{
    return g_strv_contains((const char *const[]){"gather", "scatter", nullptr},
                           hk_json_text_at(access, "pattern"));
}

/* An access that is indirect, or takes longer steps, where none of the old ones did; or nullptr. */
static const json_t *worse_access(const json_t *array, const json_t *old, double scale)
{
    HK_JSON_EACH (access, hk_json_at(array, "accesses")) {
        bool is_worse = !is_regular(access);
        HK_JSON_EACH (earlier, hk_json_at(old, "accesses"))
            is_worse &= !is_indirect(earlier) &&
                        (is_indirect(access) || inner_stride(access) > scale * inner_stride(earlier));
        if (is_worse)
            return access;
    }
    return nullptr;
}

static const json_t *first_store(const json_t *array)
{
    HK_JSON_EACH (access, hk_json_at(array, "accesses"))
        if (json_is_true(hk_json_at(access, "store")))
            return access;
    return nullptr;
}

static HkPlace place_of(const HkLoopNest *nest, const json_t *array, const json_t *access)
{
    access = access ? access : json_array_get(hk_json_at(array, "accesses"), 0);
    int line = (int)json_integer_value(hk_json_at(access, "line"));
    return hk_nest_place(nest, hk_nest_spans(nest, line) ? line : 0);
}

static void explain_array(const HkLoopNest *nest, const Array *array, double scale, bool has_totals,
                          json_t *finding)
{
    const json_t *now = array->entry,
                 *old = array->item.partner ? ((const Array *)array->item.partner)->entry : nullptr;
    const json_t *worse = old ? worse_access(now, old, scale) : nullptr;
    const char *name = hk_json_text_at(now, "name"), *pattern = hk_json_text_at(worse, "pattern");
    g_autofree char *effect = traffic_effect(now, old, scale);
    if (worse && (effect || scale == 1))
        hk_finding_explain(finding, place_of(nest, now, worse), effect ? effect : "", "%s is now %s%s",
                           hk_json_text_at(worse, "reference"), is_indirect(worse) ? "a " : "strided",
                           is_indirect(worse)                   ? pattern
                           : strcmp(pattern, "transposed") == 0 ? " (transposed)"
                                                                : "");
    else if (effect && !old)
        hk_finding_explain(finding, place_of(nest, now, nullptr), effect, "new stream %s", name);
    else if (effect && first_store(now) && !first_store(old))
        hk_finding_explain(finding, place_of(nest, now, first_store(now)), effect, "%s is now written", name);
    else if (effect && has_totals)
        hk_finding_explain(finding, place_of(nest, now, nullptr), effect, "more traffic for %s", name);
}

/* A cache that held what a loop keeps, and no longer does. */
static void explain_reuse(const HkLoopNest *nest, const HkLoopNest *old, json_t *finding)
{
    const json_t *reuses = hk_json_at(nest->entry, "reuse"), *old_reuses = hk_json_at(old->entry, "reuse");
    for (size_t i = 0; json_array_size(reuses) == json_array_size(old_reuses) && i < json_array_size(reuses);
         i++) {
        const json_t *reuse = json_array_get(reuses, i),
                     *held = hk_json_at(json_array_get(old_reuses, i), "levels");
        HK_JSON_EACH (level, hk_json_at(reuse, "levels"))
            if (json_is_false(hk_json_at(level, "holds")) &&
                json_is_true(hk_json_at(json_array_get(held, level_index), "holds")))
                hk_finding_explain(
                    finding, hk_nest_place(nest, (int)json_integer_value(hk_json_at(reuse, "loop_line"))), "",
                    "%s no longer holds %s", hk_json_text_at(level, "name"), hk_json_text_at(reuse, "keeps"));
    }
}

void hk_explain_streams(const HkLoopNest *nest, const GPtrArray *origins, double scale, bool has_totals,
                        json_t *finding)
{
    g_autoptr(GPtrArray) before = g_ptr_array_new_with_free_func(free_array);
    g_autoptr(GPtrArray) after = g_ptr_array_new_with_free_func(free_array);
    HK_EACH_OF (const HkLoopNest, origin, origins)
        add_arrays(before, origin);
    add_arrays(after, nest);
    hk_pair_up(before, after, likeness, 0.3);
    HK_EACH_OF (const Array, array, after)
        explain_array(nest, array, scale, has_totals, finding);
    if (has_totals)
        explain_reuse(nest, nest->item.partner, finding);
}
