/* Corrects a table of operations by what was timed. A row is replaced only where the timing clearly differs.
 */
#include "roofline/calibrate.h"

#include <math.h>
#include <string.h>

static const double tolerance = 0.08;

typedef struct {
    const char *op, *type;
    double bits;
} Key;

static bool holds_for(const json_t *row, Key key)
{
    return strcmp(hk_json_text_at(row, "op"), key.op) == 0 && !(hk_json_number_at(row, "bits") > key.bits) &&
           (!hk_json_at(row, "type") || strcmp(hk_json_text_at(row, "type"), key.type) == 0);
}

static const json_t *row_for(const json_t *rows, Key key)
{
    const json_t *found = nullptr;
    HK_JSON_EACH (row, rows)
        found = holds_for(row, key) ? row : found;
    return found;
}

/* For one instruction; NAN if it was not timed. Loads and stores were timed in double precision, by the
 * element. */
static double measured_cycles(const json_t *samples, double clock_hz, const char *kind, Key key)
{
    bool moves = hk_is_one_of(key.op, "load store");
    HK_JSON_EACH (sample, moves && strcmp(kind, "latency") == 0 ? nullptr : samples)
        if (strcmp(hk_json_text_at(sample, "name"), key.op) == 0 &&
            hk_json_number_at(sample, "bits") == key.bits && hk_json_number_at(sample, "threads") == 1 &&
            (moves ? hk_json_number_at(sample, "level") == 0
                   : strcmp(hk_json_text_at(sample, "kind"), kind) == 0 &&
                         strcmp(hk_json_text_at(sample, "type"), key.type) == 0))
            return clock_hz / hk_json_number_at(sample, "rate") * (moves ? MAX(key.bits / 64, 1) : 1);
    return NAN;
}

double hk_sample_cycles(const json_t *samples, double clock_hz, const char *kind, const char *name,
                        const char *type, double bits)
{
    return measured_cycles(samples, clock_hz, kind, (Key){name, type, bits});
}

static int ports_in(const char *names)
{
    int count = 1;
    for (; (names = strchr(names, '|')); names++)
        count++;
    return count;
}

/* The cycles between two such instructions, by the row's busiest ports. */
static double tabled_cycles(const json_t *row)
{
    double most = 0;
    const char *names;
    const json_t *cycles;
    json_object_foreach (hk_json_at(row, "cycles"), names, cycles)
        most = MAX(most, json_number_value(cycles) / ports_in(names));
    return most;
}

/* A pipeline takes a whole number of cycles, or starts a whole number of instructions in one. A slower timing
 * that is neither says more of the benchmark than of the core, and a ceiling must not rest on it. */
static double plausible(double cycles, double tabled, bool is_pipelined)
{
    double whole = cycles < 1 ? 1 / round(1 / cycles) : round(cycles);
    if (!is_pipelined)
        return floor(cycles * 4 + 0.3) / 4;
    return fabs(cycles / whole - 1) < tolerance / 2 ? whole : MIN(cycles, tabled);
}

/* No port stays busier than was measured, and the busiest become just as busy. */
static json_t *scaled_cycles(const json_t *row, double measured)
{
    json_t *scaled = json_object();
    const char *names;
    const json_t *cycles;
    json_object_foreach (hk_json_at(row, "cycles"), names, cycles) {
        double each = json_number_value(cycles) / ports_in(names);
        hk_json_set_number(
            scaled, names,
            floor(1e3 * ports_in(names) * (each == tabled_cycles(row) ? measured : MIN(each, measured)) +
                  1e-6) /
                1e3);
    }
    return scaled;
}

/* A table that is even a little too slow gives a ceiling that code can beat. */
static bool differs(double measured, double tabled)
{
    return measured > (1 + tolerance) * tabled || measured < (1 - tolerance / 4) * tabled;
}

static void correct(json_t *rows, const json_t *table, const json_t *samples, double clock_hz, Key key)
{
    const json_t *own = row_for(table, key), *present = row_for(rows, key);
    double cycles = measured_cycles(samples, clock_hz, "throughput", key),
           latency = measured_cycles(samples, clock_hz, "latency", key);
    if (!own)
        return;
    if (strcmp(key.op, "sqrt") == 0)
        latency -= measured_cycles(samples, clock_hz, "latency", (Key){"mul", key.type, key.bits});
    cycles = isfinite(cycles) && cycles > 0
                 ? plausible(cycles, tabled_cycles(own), hk_is_one_of(key.op, "add mul fma load store"))
                 : tabled_cycles(own);
    latency = isfinite(latency) && latency > 0 ? floor(latency + 0.4) : hk_json_number_at(own, "latency");
    if (!differs(cycles, tabled_cycles(present)) && !differs(latency, hk_json_number_at(present, "latency")))
        return;
    json_t *row = hk_json_add(rows, json_pack("{ss ss}", "op", key.op, "type", key.type));
    if (key.bits > 0)
        hk_json_set_number(row, "bits", key.bits);
    json_object_update_new(row, json_pack("{so so ss}", "latency", hk_json_number(latency), "cycles",
                                          scaled_cycles(own, cycles), "source", "probe"));
}

/* A row holds from its width up, so the widths are taken in order, each against what the last has left. */
void hk_correct_costs(json_t *machine, const json_t *samples)
{
    static const char *const timed[] = {"add",   "mul", "fma", "div", "sqrt", "load",
                                        "store", "exp", "log", "pow", "trig", "libm"};
    json_t *rows = hk_json_at(machine, "operations"), *widths = hk_json_at(machine, "vector_bits");
    double clock_hz = hk_json_number_at(machine, "clock_ghz") * 1e9;
    for (size_t i = json_array_size(rows);
         i > 0 && isnan(measured_cycles(samples, clock_hz, "throughput", (Key){"fma", "fp64", 0})); i--)
        if (strcmp(hk_json_text_at(json_array_get(rows, i - 1), "op"), "fma") == 0)
            json_array_remove(rows, i - 1);
    json_auto_t *table = json_copy(rows);
    for (size_t i = 0; i < G_N_ELEMENTS(timed); i++)
        for (int single = 0; single < 2; single++)
            for (size_t width = 0; width <= json_array_size(widths); width++)
                correct(rows, table, samples, clock_hz,
                        (Key){timed[i], single ? "fp32" : "fp64",
                              width ? json_number_value(json_array_get(widths, width - 1)) : 0});
}
