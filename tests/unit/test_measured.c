/* A kernel's measured point, in the result and in each format. */
#include "bench/child.h"
#include "bench/regions.h"
#include "reports/report.h"
#include "result/measured.h"
#include "tests/unit/unit.h"

/* 4 FLOPs and 24 bytes an iteration, with a ceiling of 1 ns and a prediction of 2. */
static json_t *add_kernel(json_t *result, int line, int size)
{
    json_t *kernel = hk_json_parse("{\"file\": \"k.c\", \"function\": \"f\", \"flops\": 4, \"iterations\": "
                                   "1000, \"precision\": \"fp64\","
                                   " \"intensity\": {\"memory\": 0.166667}, \"ceiling\": "
                                   "{\"seconds_per_iteration\": 1e-9, \"gflops\": 4},"
                                   " \"prediction\": {\"seconds_per_iteration\": 2e-9, \"gflops\": 2, "
                                   "\"gbps\": 12, \"gbps_level\": \"memory\"}}");
    hk_json_set_text(kernel, "id", hk_words("k.c:f:%d", line));
    hk_json_set_number(kernel, "line", line);
    hk_json_set(kernel, "conditions", json_pack("{s{si}}", "set", "n", size));
    return hk_json_add(hk_json_at(result, "kernels"), kernel);
}

static json_t *new_result()
{
    return hk_result_new(hk_json_parse("{\"name\": \"m\", \"peak_gflops\": {\"fp64\": {\"1\": 50}},"
                                       " \"memory\": [{\"name\": \"memory\", \"gbps\": {\"1\": 24}}]}"));
}

static void assert_written(const json_t *result, const char *format, const char *wanted)
{
    g_autoptr(GBytes) bytes = hk_report_plot(result, format, "x", nullptr);
    assert_non_null(bytes);
    assert_non_null(
        memmem(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes), wanted, strlen(wanted)));
    hk_words_forget();
}

static void the_rates_follow_from_the_time(void **state)
{
    (void)state;
    json_auto_t *result = new_result();
    json_t *kernel = add_kernel(result, 1, 10);
    assert_null(hk_measured_set(kernel, 0, "bench"));
    assert_float_equal(hk_json_number_at(hk_measured_set(kernel, 8e-9, "bench"), "seconds_per_call"), 8e-6,
                       1e-12);
    assert_float_equal(hk_json_number_at(kernel, "measured.gflops"), 0.5, 1e-9);
    assert_float_equal(hk_json_number_at(kernel, "measured.gbps"), 3, 1e-9);
    assert_float_equal(hk_json_number_at(kernel, "measured.share_of_ceiling"), 0.125, 1e-9);
}

static void a_measured_kernel_is_plotted_whatever_its_rank(void **state)
{
    (void)state;
    json_auto_t *result = new_result();
    for (int line = 1; line <= 100; line++)
        hk_measured_set(add_kernel(result, line, 10), line > 80 ? 8e-9 : 0, "bench");
    assert_written(result, "gp", "i = 20; mark_x[i] = 0.166667; mark_measured[i] = 0.5;");
    assert_written(result, "svg", "f, line 100");
}

static void a_command_gives_its_regions(void **state)
{
    (void)state;
    g_autofree char *example = hk_child_beside("../bin/regions");
    json_auto_t *regions = hk_regions_measure((char *[]){example, "10", "7", nullptr}, nullptr, nullptr);
    assert_int_equal(json_array_size(regions), 3);
    assert_string_equal(hk_json_text_at(json_array_get(regions, 1), "name"), "jacobi");
    assert_int_equal(hk_json_number_at(json_array_get(regions, 1), "calls"), 7);
    g_autoptr(GError) error = nullptr;
    assert_null(hk_regions_measure((char *[]){"false", nullptr}, nullptr, &error));
    assert_non_null(error);
}

int main()
{
    g_autofree char *cache = hk_child_beside("cache");
    g_setenv("XDG_CACHE_HOME", cache, TRUE);
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_rates_follow_from_the_time),
                                       cmocka_unit_test(a_measured_kernel_is_plotted_whatever_its_rank),

                                       cmocka_unit_test(a_command_gives_its_regions)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
