#include "result/lineup.h"

#include <math.h>
#include <string.h>

static void free_nest(void *data)
{
    HkLoopNest *nest = data;
    hk_item_clear(&nest->item);
    json_decref(nest->entry);
    g_free(nest);
}

static void free_routine(void *data)
{
    HkRoutine *routine = data;
    hk_item_clear(&routine->item);
    g_ptr_array_unref(routine->nests);
    json_decref(routine->skipped);
    g_free(routine->path);
    g_free(routine);
}

static int line_of(const json_t *entry)
{
    return (int)json_integer_value(json_object_get(entry, "line"));
}

HkRoutine *hk_lineup_add(GPtrArray *routines, const char *name, const char *file, int line)
{
    HkRoutine *routine = g_new(HkRoutine, 1);
    *routine = (HkRoutine){.name = name,
                           .file = file,
                           .path = g_canonicalize_filename(file, nullptr),
                           .line = line,
                           .nests = g_ptr_array_new_with_free_func(free_nest),
                           .skipped = json_array()};
    g_ptr_array_add(routines, routine);
    return routine;
}

HkLoopNest *hk_nest_new(HkRoutine *routine, const json_t *listed)
{
    HkLoopNest *nest = g_new(HkLoopNest, 1);
    *nest = (HkLoopNest){.listed = listed, .routine = routine};
    g_ptr_array_add(routine->nests, nest);
    return nest;
}

/* Overloads share a name, so an entry belongs to the last of them that starts before it. */
static HkRoutine *routine_for(GPtrArray *routines, GHashTable *by_name, const json_t *entry, bool is_function)
{
    const char *name = hk_json_text_at(entry, is_function ? "name" : "function"),
               *file = hk_json_text_at(entry, "file");
    g_autofree char *key = g_strconcat(name, "\n", file, nullptr);
    GPtrArray *namesakes = g_hash_table_lookup(by_name, key);
    if (!namesakes)
        g_hash_table_insert(by_name, g_steal_pointer(&key), namesakes = g_ptr_array_new());
    HkRoutine *found = nullptr;
    HK_EACH_OF (HkRoutine, routine, namesakes)
        if (is_function ? routine->line == line_of(entry) : !found || routine->line <= line_of(entry))
            found = routine;
    if (!found)
        g_ptr_array_add(namesakes, found = hk_lineup_add(routines, name, file, line_of(entry)));
    return found;
}

GPtrArray *hk_lineup_new(const json_t *result)
{
    GPtrArray *routines = g_ptr_array_new_with_free_func(free_routine);
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    HK_JSON_EACH (totals, hk_json_at(result, "functions"))
        routine_for(routines, by_name, totals, true)->totals = totals;
    HK_JSON_EACH (kernel, hk_json_at(result, "kernels"))
        hk_nest_new(routine_for(routines, by_name, kernel, false), kernel);
    HK_JSON_EACH (loop, hk_json_at(result, "skipped"))
        json_array_append(routine_for(routines, by_name, loop, false)->skipped, (json_t *)loop);
    return routines;
}

/* An operation is a trait alone, and with the kinds of its operands in any order. */
static void add_traits(HkItem *item, const json_t *kernel)
{
    const json_t *nodes = hk_json_at(kernel, "dag.nodes");
    HK_JSON_EACH (node, nodes) {
        const char *kind = hk_json_text_at(node, "kind");
        guint hash = g_str_hash(kind) * 31;
        HK_JSON_EACH (input, hk_json_at(node, "inputs"))
            hash +=
                g_str_hash(hk_json_text_at(json_array_get(nodes, (size_t)json_integer_value(input)), "kind"));
        hk_item_add(item, HK_SHAPE, hash);
        hk_item_add(item, HK_SHAPE, g_str_hash(kind));
        hk_item_add(item, HK_NAMES, g_str_hash(hk_json_text_at(node, "label")));
    }
    hk_item_add(item, HK_NAMES, g_str_hash(hk_json_text_at(kernel, "precision")));
    HK_JSON_EACH (array, hk_json_at(kernel, "arrays")) {
        hk_item_add_words(item, hk_json_text_at(array, "name"));
        if (json_is_true(hk_json_at(array, "written")))
            hk_item_add(item, HK_NAMES, ~g_str_hash(hk_json_text_at(array, "name")));
    }
    HK_JSON_EACH (loop, hk_json_at(kernel, "loops")) {
        hk_item_add(item, HK_SHAPE, (guint)loop_index);
        hk_item_add(item, HK_NAMES, g_str_hash(hk_json_text_at(loop, "trips_formula")));
    }
}

void hk_nest_open(HkLoopNest *nest)
{
    nest->entry = hk_result_unpack(nest->listed);
    nest->iterations = hk_json_number_at(nest->entry, "in_call.iterations");
    nest->cycles = hk_json_number_at(nest->entry, "in_call.cycles");
    nest->arms = hk_json_at(nest->entry, "in_call.arms");
    add_traits(&nest->item, nest->entry);
}

void hk_routine_open(HkRoutine *routine)
{
    for (guint i = 0; !routine->is_open && i < routine->nests->len; i++) {
        hk_nest_open(routine->nests->pdata[i]);
        hk_item_merge(&routine->item, routine->nests->pdata[i]);
    }
    routine->is_open = true;
}

int hk_nest_line(const HkLoopNest *nest)
{
    return line_of(nest->listed);
}

bool hk_nest_spans(const HkLoopNest *nest, int line)
{
    HK_JSON_EACH (node, hk_json_at(nest->entry, "dag.nodes"))
        if (line_of(node) == line)
            return true;
    return false;
}
