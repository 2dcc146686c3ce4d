/* A difference of two loops by lines, which holds through moves and renamings. */
#include "result/explain.h"

#include <string.h>

typedef struct {
    HkItem item;
    int number;
    json_t *counts; /* of its operations, by kind */
} Line;

struct HkEdits {
    GPtrArray *before, *after; /* Line */
    int loop_line;
};

static void free_line(void *data)
{
    Line *line = data;
    hk_item_clear(&line->item);
    json_decref(line->counts);
    g_free(line);
}

static Line *line_at(GPtrArray *lines, GHashTable *by_number, const json_t *kernel, int number)
{
    Line *line = g_hash_table_lookup(by_number, GINT_TO_POINTER(number));
    if (line)
        return line;
    line = g_new(Line, 1);
    *line = (Line){.number = number, .counts = json_object()};
    g_ptr_array_add(lines, line);
    g_hash_table_insert(by_number, GINT_TO_POINTER(number), line);
    size_t index = (size_t)(number - json_integer_value(hk_json_at(kernel, "source.first_line")));
    const char *text = json_string_value(json_array_get(hk_json_at(kernel, "source.lines"), index));
    hk_item_add_words(&line->item, text ? text : "");
    for (; text && *text; text++)
        if (strchr("+-*/%<>=", *text))
            hk_item_add(&line->item, HK_NAMES, (guchar)*text);
    return line;
}

static void add_lines(GPtrArray *lines, const json_t *kernel)
{
    g_autoptr(GHashTable) by_number = g_hash_table_new(nullptr, nullptr);
    HK_JSON_EACH (node, hk_json_at(kernel, "dag.nodes")) {
        const char *kind = hk_json_text_at(node, "kind");
        kind = strcmp(kind, "fused") == 0 ? "mul" : strcmp(kind, "fma") == 0 ? "add" : kind;
        if (strcmp(kind, "invariant") == 0 || strcmp(kind, "register") == 0)
            continue;
        Line *line = line_at(lines, by_number, kernel, (int)json_integer_value(hk_json_at(node, "line")));
        hk_item_add(&line->item, HK_SHAPE, g_str_hash(kind));
        hk_json_set(line->counts, kind,
                    json_integer(json_integer_value(json_object_get(line->counts, kind)) + 1));
    }
}

HkEdits *hk_edits_new(const HkLoopNest *nest, const GPtrArray *origins)
{
    HkEdits *edits = g_new(HkEdits, 1);
    *edits = (HkEdits){g_ptr_array_new_with_free_func(free_line), g_ptr_array_new_with_free_func(free_line),
                       hk_nest_line(nest)};
    HK_EACH_OF (const HkLoopNest, origin, origins)
        add_lines(edits->before, origin->entry);
    add_lines(edits->after, nest->entry);
    hk_pair_up(edits->before, edits->after, hk_item_likeness, 0.2);
    return edits;
}

void hk_edits_free(HkEdits *edits)
{
    g_ptr_array_unref(edits->before);
    g_ptr_array_unref(edits->after);
    g_free(edits);
}

/* Of its text. An edit elsewhere can change which line an operation is first met on. */
static double novelty(const Line *line)
{
    return line->item.partner ? 1 - hk_item_overlap(&line->item, line->item.partner, HK_NAMES) : 1;
}

int hk_edits_line_of(const HkEdits *edits, const char *kind)
{
    int number = edits->loop_line;
    double most = 0;
    HK_EACH_OF (const Line, line, edits->after) {
        const Line *old = line->item.partner;
        double gain = json_number_value(json_object_get(line->counts, kind)) -
                      json_number_value(json_object_get(old ? old->counts : nullptr, kind));
        bool has_kind = json_object_get(line->counts, kind) != nullptr;
        double score =
            (has_kind && novelty(line) > 0 ? 2 : 0) + (gain > 0 ? 2 - 1 / (1 + gain) : 0) + novelty(line) / 4;
        if (score > most)
            most = score, number = line->number;
    }
    return number;
}

bool hk_edits_touch(const HkEdits *edits, int number)
{
    HK_EACH_OF (const Line, line, edits->after)
        if (line->number == number)
            return novelty(line) > 0;
    return false;
}
