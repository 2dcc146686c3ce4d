/* The figures of a measured file that only compiled code is modelled with. A record may lack any of them. */
#include "roofline/calibrate.h"

#include <math.h>
#include <string.h>

/* Of the probe's chains of multiplies. */
enum { LONG_CHAIN = 512 };

typedef struct {
    const json_t *samples;
    double clock_hz;
} Record;

static double cycles_of(Record record, const char *kind, const char *name, double bits)
{
    return hk_sample_cycles(record.samples, record.clock_hz, kind, name, "fp64", bits);
}

static void set_cycles(json_t *cycles, const char *key, double figure)
{
    if (figure > 0)
        hk_json_set_number(cycles, key, round(100 * figure) / 100);
}

/* Of a run of vectors that is out of line, one in each cache line crosses into the next. */
static double split_cycles(Record record, const char *name, const char *aligned, double bits,
                           double line_bytes)
{
    double share = bits / 8 / line_bytes;
    return (cycles_of(record, "throughput", name, bits) -
            (1 - share) * cycles_of(record, "throughput", aligned, bits)) /
           share;
}

/* A stream's rate is in elements of 8 bytes. */
static double line_cycles(Record record, const char *name, size_t level, double line_bytes)
{
    double rate = NAN;
    HK_JSON_EACH (sample, record.samples)
        if (strcmp(hk_json_text_at(sample, "name"), name) == 0 &&
            hk_json_number_at(sample, "level") == (double)level && hk_json_number_at(sample, "threads") == 1)
            rate = fmax(rate, hk_json_number_at(sample, "rate"));
    return line_bytes / 8 * record.clock_hz / rate;
}

/* Of the accesses to a line in a walk down columns, all but the first come from L2. */
static void add_strided(const json_t *levels, Record record, double line_bytes)
{
    double hits = (line_bytes / 8 - 1) * line_cycles(record, "load", 1, line_bytes);
    HK_JSON_EACH (level, levels)
        set_cycles((json_t *)level, "strided_cycles",
                   line_cycles(record, "columns", level_index, line_bytes) - hits);
}

void hk_add_hazards(json_t *machine, const json_t *samples)
{
    Record record = {samples, hk_json_number_at(machine, "clock_ghz") * 1e9};
    double bits = 128, line_bytes = hk_json_number_at(machine, "line_bytes"),
           multiply = round(cycles_of(record, "latency", "mul", 0));
    HK_JSON_EACH (width, hk_json_at(machine, "vector_bits"))
        bits = json_number_value(width);
    add_strided(hk_json_at(machine, "memory"), record, line_bytes);
    json_auto_t *cycles = json_object();
    set_cycles(cycles, "split_load", split_cycles(record, "unaligned_load", "load", bits, line_bytes));
    set_cycles(cycles, "split_store", split_cycles(record, "unaligned_store", "store", bits, line_bytes));
    set_cycles(cycles, "integer_load", cycles_of(record, "throughput", "integer_load", 0));
    set_cycles(cycles, "store_to_load", cycles_of(record, "latency", "store_to_load", 0) - multiply);
    set_cycles(cycles, "gathered_element", cycles_of(record, "throughput", "gather", bits) / (bits / 64));
    set_cycles(cycles, "gather_latency", cycles_of(record, "latency", "gather", bits));
    double window = round(LONG_CHAIN * (1 - cycles_of(record, "throughput", "long_chain", 0) /
                                                cycles_of(record, "latency", "mul", 0)));
    if (json_object_size(cycles) > 0) {
        json_object_set(machine, "cycles", cycles);
        hk_json_set_text(hk_json_at(machine, "source_of"), "cycles", "probe");
    }
    if (window >= 1) {
        hk_json_set_number(machine, "scheduler_window", window);
        hk_json_set_text(hk_json_at(machine, "source_of"), "scheduler_window", "probe");
    }
}
