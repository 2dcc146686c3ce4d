/* The port assignment must be the best there is: no set of ports may hold more work than it allows for. */
#include "roofline/core.h"
#include "tests/unit/unit.h"

enum { PORTS = 6, KINDS = 5 };

static double busiest_set(const HkPortUse *demands)
{
    double most = 0;
    for (uint32_t set = 1; set < 1U << PORTS; set++) {
        double cycles = 0;
        for (int kind = 0; kind < KINDS; kind++)
            cycles += demands[kind].ports & ~set ? 0 : demands[kind].cycles;
        most = MAX(most, cycles / __builtin_popcount(set));
    }
    return most;
}

static void pressure_is_that_of_the_busiest_set(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree HkMachine *machine = g_new0(HkMachine, 1);
    g_autoptr(HkArena) arena = hk_arena_new();
    for (int trial = 0; trial < 2000; trial++) {
        HkDag dag = {.share = 1};
        HkPortUse demands[KINDS];
        double total = 0, assigned = 0;
        for (int kind = 0; kind < KINDS; kind++) {
            demands[kind] = (HkPortUse){(uint32_t)g_rand_int_range(random, 1, 1 << PORTS),
                                        g_rand_int_range(random, 1, 20)};
            machine->costs[kind][0][0] = (HkCost){true, 1, 1, {demands[kind]}};
            hk_list_add(arena, &dag.nodes,
                        HK_MAKE(arena, HkNode, .index = kind, .work = (HkWork)kind, .size_bytes = 8));
            total += demands[kind].cycles;
        }
        HkPressure pressure =
            hk_core_pressure(&(HkBuild){.machine = machine, .unroll = 1}, &(HkList){(void *[]){&dag}, 1, 1});
        for (int port = 0; port < PORTS; port++)
            assigned += pressure.by_port[port];
        assert_float_equal(pressure.ports, busiest_set(demands), 1e-4);
        assert_float_equal(assigned, total, 1e-4);
        assert_float_equal(pressure.serial, total, 1e-4);
    }
}

static void thread_tables_interpolate(void **state)
{
    (void)state;
    json_auto_t *table = json_pack("{sf sf}", "1", 10.0, "5", 30.0);
    assert_float_equal(hk_by_threads(table, 3, false), 20, 1e-6);
    assert_float_equal(hk_by_threads(table, 10, false), 30, 1e-6);
    assert_float_equal(hk_by_threads(table, 10, true), 60, 1e-6);
}

int main()
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(pressure_is_that_of_the_busiest_set),
                                       cmocka_unit_test(thread_tables_interpolate)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
