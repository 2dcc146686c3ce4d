/* The tally of a GPU program, on synthetic launches, read back as `habakkuk run` reads it. */
#include "bench/launches.h"
#include "gpu/tally.h"
#include "unit.h"

#include <stdlib.h>

static HkTally tally;
static const HkShape shape = {0, {4, 2, 1}, {32, 8, 1}, 100};

static char *keep_symbol(const char *symbol)
{
    (void)symbol;
    return nullptr;
}

static json_t *written_record()
{
    char *text = nullptr;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    hk_tally_write(&tally, file, keep_symbol);
    assert_int_equal(fclose(file), 0);
    json_t *record = json_loads(text, 0, nullptr);
    free(text);
    hk_tally_clear(&tally);
    assert_non_null(record);
    return record;
}

static void times_add_up_and_names_stay_text(void **state)
{
    (void)state;
    for (uint64_t ns = 3000; ns > 0; ns -= 1000)
        hk_tally_time(hk_tally_find(&tally, "odd\"\\\n(int)", shape), ns);
    hk_tally_find(&tally, "never run", shape);
    json_auto_t *records = json_pack("[o]", written_record()), *result = json_object();
    hk_launches_add(result, records);
    const json_t *launch = json_array_get(hk_json_at(result, "launches"), 0);
    assert_int_equal(json_array_size(hk_json_at(result, "launches")), 1);
    assert_string_equal(hk_json_text_at(launch, "function"), "odd\"\\\n");
    assert_float_equal(1e9 * hk_json_number_at(launch, "seconds.mean"), 2000, 1e-3);
    assert_float_equal(1e9 * hk_json_number_at(launch, "seconds.least"), 1000, 1e-3);
    assert_float_equal(1e9 * hk_json_number_at(launch, "seconds.most"), 3000, 1e-3);
}

static void only_steady_sizes_are_kept(void **state)
{
    (void)state;
    HkLaunches *launches = hk_tally_find(&tally, "k", shape);
    launches->arguments = g_memdup2((HkArgument[]){{4}, {4}, {8}, {8}, {24}}, 5 * sizeof(HkArgument));
    launches->argument_count = 5;
    int64_t wide = INT64_C(5000000000), address = INT64_C(0x7f0000000000), record[3] = {};
    for (int32_t step = 0, negative = -7; step < 3; step++)
        hk_tally_arguments(launches, (void *[]){&negative, &(int32_t){step % 2}, &wide, &address, record});
    hk_tally_time(launches, 1);
    json_auto_t *written = written_record(),
                *right = json_loads("[-7, null, 5000000000, null, null]", 0, nullptr);
    assert_true(
        json_equal(hk_json_at(json_array_get(hk_json_at(written, "launches"), 0), "arguments"), right));
}

static void endless_shapes_take_bounded_room_and_lose_no_time(void **state)
{
    (void)state;
    for (uint32_t blocks = 1; blocks <= 100000; blocks++)
        hk_tally_time(hk_tally_find(&tally, "k", (HkShape){0, {blocks, 1, 1}, {32, 1, 1}, 0}), 2);
    json_auto_t *record = written_record();
    double ns = 0;
    HK_JSON_EACH (launch, hk_json_at(record, "launches"))
        ns += hk_json_number_at(launch, "total_ns");
    assert_int_equal(json_array_size(hk_json_at(record, "launches")), HK_MOST_SHAPES + 1);
    assert_int_equal(ns, 200000);
}

int main()
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(times_add_up_and_names_stay_text),
                                       cmocka_unit_test(only_steady_sizes_are_kept),
                                       cmocka_unit_test(endless_shapes_take_bounded_room_and_lose_no_time)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
