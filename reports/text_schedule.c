/* The schedule of a PSy layer, for a terminal. */
#include "reports/report.h"

#include <string.h>

enum { WIDEST_LINE = 110 };

static const char *beside(const char *name, const json_t *offset)
{
    return json_integer_value(offset) ? hk_words("%s%+d", name, (int)json_integer_value(offset)) : name;
}

/* Its name, and the box around the offsets if it is read at other points. */
static const char *read_words(const json_t *read)
{
    int least[2] = {INT_MAX, INT_MAX}, most[2] = {INT_MIN, INT_MIN};
    const char *ranges[2];
    for (int axis = 0; axis < 2; axis++) {
        HK_JSON_EACH (offset, hk_json_at(read, "offsets")) {
            int along = (int)json_integer_value(json_array_get(offset, (size_t)axis));
            least[axis] = MIN(least[axis], along), most[axis] = MAX(most[axis], along);
        }
        ranges[axis] = least[axis] == most[axis] ? hk_words("%d", least[axis])
                                                 : hk_words("%d:%d", least[axis], most[axis]);
    }
    const char *field = hk_json_text_at(read, "field");
    return least[0] || least[1] || most[0] || most[1] ? hk_words("%s(%s,%s)", field, ranges[0], ranges[1])
                                                      : field;
}

static void add_fields(GString *text, const char *head, const json_t *fields)
{
    size_t start = text->len;
    HK_JSON_EACH (field, fields) {
        const char *words = json_is_string(field) ? json_string_value(field) : read_words(field);
        if (field_index == 0 || text->len - start + strlen(words) > WIDEST_LINE)
            start = text->len,
            g_string_append_printf(text, "%s    %-8s", field_index ? "\n" : "", field_index ? "" : head);
        g_string_append_printf(text, " %s", words);
    }
    g_string_append(text, json_array_size(fields) ? "\n" : "");
}

static void add_loop(GString *text, const json_t *loop, const char *kind)
{
    const json_t *tile = hk_json_at(loop, "tile"), *kernels = hk_json_at(loop, "kernels");
    if (json_is_true(hk_json_at(loop, "wraps"))) {
        g_string_append(text, "wrap");
        HK_JSON_EACH (wrap, kernels)
            g_string_append_printf(text, " %s",
                                   json_string_value(json_array_get(hk_json_at(wrap, "writes"), 0)));
        kernels = nullptr;
    } else {
        g_string_append(text, kind);
        for (size_t axis = 2; axis-- > 0;)
            g_string_append_printf(
                text, " %c = %d:%s,", "ij"[axis],
                (int)json_integer_value(json_array_get(hk_json_at(loop, "first"), axis)),
                beside(axis ? "ny" : "nx", json_array_get(hk_json_at(loop, "beyond"), axis)));
        g_string_append(text, json_is_true(hk_json_at(loop, "simd"))      ? " SIMD"
                              : json_is_true(hk_json_at(loop, "inlined")) ? " inlined"
                                                                          : " called");
    }
    if (tile)
        g_string_append_printf(text, ", in tiles of %.0f by %.0f", json_number_value(json_array_get(tile, 0)),
                               json_number_value(json_array_get(tile, 1)));
    g_string_append_c(text, '\n');
    HK_JSON_EACH (kernel, kernels) {
        g_string_append_printf(text, "  %s\n", hk_json_text_at(kernel, "name"));
        add_fields(text, "writes", hk_json_at(kernel, "writes"));
        add_fields(text, "reads", hk_json_at(kernel, "reads"));
    }
    add_fields(text, "scratch", hk_json_at(loop, "scratch"));
    g_string_append(text, json_is_true(hk_json_at(loop, "barrier")) ? "barrier\n" : "");
}

char *hk_report_schedule(const json_t *schedule)
{
    GString *text = g_string_new(nullptr);
    double barriers = hk_json_number_at(schedule, "barriers");
    g_string_append_printf(text, "%s: %s, with a halo of %.0f%s\n\n", hk_json_text_at(schedule, "algorithm"),
                           hk_json_text_at(schedule, "target"), hk_json_number_at(schedule, "halo"),
                           barriers > 0 ? hk_words(" and %.0f barrier%s", barriers, barriers > 1 ? "s" : "")
                                        : "");
    HK_JSON_EACH (loop, hk_json_at(schedule, "once"))
        add_loop(text, loop, "once");
    HK_JSON_EACH (loop, hk_json_at(schedule, "loops"))
        add_loop(text, loop, "loop");
    return g_string_free(text, FALSE);
}
