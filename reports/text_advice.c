/* A kernel's advice, best first. */
#include "reports/text_kernel.h"

#include <math.h>

static const char *listed(const json_t *items, const char *separator)
{
    const char *list = "";
    HK_JSON_EACH (item, items)
        list = hk_words("%s%s%s", list, item_index ? separator : "",
                        json_is_string(item) ? json_string_value(item)
                                             : hk_words("%.0f", json_number_value(item)));
    return list;
}

static const char *particulars(const json_t *advice)
{
    const json_t *lines = hk_json_at(advice, "lines"), *conditions = hk_json_at(advice, "rests_on");
    const char *words = hk_words("Line%s %s. %s", json_array_size(lines) > 1 ? "s" : "", listed(lines, ", "),
                                 hk_json_text_at(advice, "detail"));
    if (!isnan(hk_json_number_at(advice, "bytes_saved")))
        words = hk_words("%s Saves %s B of memory traffic an iteration.", words,
                         hk_words_at(advice, "bytes_saved", hk_words_figure));
    if (json_is_true(hk_json_at(advice, "changes_rounding")))
        words = hk_words("%s Changes the rounding.", words);
    return json_array_size(conditions) ? hk_words("%s Rests on %s.", words, listed(conditions, "; ")) : words;
}

void hk_text_advice(GString *text, const json_t *kernel)
{
    HK_JSON_EACH (advice, hk_json_at(kernel, "advice")) {
        hk_text_row(text, advice_index ? "" : "Advice",
                    hk_words("%sx faster: %s", hk_words_at(advice, "speed_up", hk_words_figure),
                             hk_json_text_at(advice, "summary")));
        hk_text_row(text, "", particulars(advice));
        g_string_append_c(text, '\n');
    }
}
