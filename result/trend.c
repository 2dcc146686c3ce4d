/* The costs of each function through a series of results. */
#include "result/compare.h"
#include "result/lineup.h"

#include <math.h>
#include <string.h>

static const char *const keys[] = {"core", "memory", "measured"};

/* Steps each function of the last result back to its partner in an earlier one. Lining the two up directly
 * keeps a function that is missing from one result from breaking the series. */
static void add_point(json_t *series, const json_t *earlier, const json_t *last)
{
    g_autoptr(GPtrArray) olds = hk_lineup_new(earlier);
    g_autoptr(GPtrArray) news = hk_lineup_new(last);
    hk_lineups_match(olds, news);
    HK_EACH_OF (const HkRoutine, routine, news) {
        const HkRoutine *old = routine->item.partner;
        if (routine_index == json_array_size(series))
            hk_json_add(series, json_pack("{ss ss s[] s[] s[]}", "function", routine->name, "file",
                                          routine->file, keys[0], keys[1], keys[2]));
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
            bool is_known = old && old->is_open && old->nests->len > 0 && routine->nests->len > 0;
            double was = is_known ? hk_routine_cost(old, keys[i], nullptr) : NAN,
                   now = is_known ? hk_routine_cost(routine, keys[i], nullptr) : NAN;
            hk_json_add(json_object_get(json_array_get(series, routine_index), keys[i]),
                        hk_json_number(was == now ? 1 : was / now));
        }
    }
}

/* Returns whether any value is known. */
static bool start_at_one(json_t *values)
{
    double first = NAN;
    HK_JSON_EACH (value, values) {
        double own = json_is_number(value) ? json_number_value(value) : NAN;
        first = first > 0 ? first : own;
        json_array_set_new(values, value_index, hk_json_number(own / first));
    }
    return first > 0;
}

json_t *hk_trend(const json_t *results)
{
    json_auto_t *series = json_array();
    json_t *known = json_array();
    HK_JSON_EACH (result, results)
        add_point(series, result, json_array_get(results, result_count - 1));
    HK_JSON_EACH (function, series) {
        bool is_known = false;
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            is_known |= start_at_one(json_object_get(function, keys[i]));
        if (is_known)
            json_array_append(known, (json_t *)function);
    }
    return known;
}
