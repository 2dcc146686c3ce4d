/* What the formats share: the order of the kernels, and how each is named. */
#include "reports/report.h"

#include <math.h>

typedef struct {
    const json_t *kernel;
    double keys[3];
    size_t place;
} Rank;

static int by_keys(const void *first, const void *second)
{
    const Rank *a = first, *b = second;
    for (size_t i = 0; i < G_N_ELEMENTS(a->keys); i++)
        if (a->keys[i] != b->keys[i])
            return a->keys[i] < b->keys[i] ? 1 : -1;
    return a->place < b->place ? -1 : 1;
}

GPtrArray *hk_rank_kernels(const json_t *result)
{
    const json_t *all = hk_json_at(result, "kernels");
    g_autofree Rank *ranks = g_new(Rank, json_array_size(all) + 1);
    HK_JSON_EACH (kernel, all) {
        double seconds = hk_json_number_at(kernel, "prediction.seconds_per_iteration") *
                         hk_json_number_at(kernel, "nominal_iterations");
        ranks[kernel_index] =
            (Rank){kernel,
                   {fmax(hk_json_number_at(kernel, "profile.saving"), -1),
                    fmax(hk_json_number_at(kernel, "profile.share"), -1), fmax(seconds, -1)},
                   kernel_index};
    }
    qsort(ranks, json_array_size(all), sizeof *ranks, by_keys);
    GPtrArray *kernels = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(all); i++)
        g_ptr_array_add(kernels, (void *)ranks[i].kernel);
    return kernels;
}

bool hk_is_run(const json_t *result)
{
    return json_array_size(hk_json_at(result, "regions")) + json_array_size(hk_json_at(result, "launches")) >
           0;
}

const char *hk_swept_name(const json_t *result)
{
    return json_string_value(hk_json_at(result, "sweep"));
}

const char *hk_kernel_title(const json_t *kernel)
{
    return hk_words_plain(hk_words("%s, %s:%.0f", hk_json_text_at(kernel, "function"),
                                   hk_json_text_at(kernel, "file"), hk_json_number_at(kernel, "line")));
}

const char *hk_rate_words(const json_t *kernel, const char *rate_key)
{
    const json_t *rate = hk_json_at(kernel, rate_key);
    if (hk_json_number_at(kernel, "flops") > 0)
        return hk_words("%s GFLOP/s", hk_words_figure(hk_json_number_at(rate, "gflops")));
    return hk_json_number_at(rate, "gbps") > 0
               ? hk_words("%s GB/s", hk_words_figure(hk_json_number_at(rate, "gbps")))
               : hk_words_seconds(hk_json_number_at(rate, "seconds_per_iteration"));
}
