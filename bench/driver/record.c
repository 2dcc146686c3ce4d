/* From a driver's raw record to the figures of a result. */
#include "bench/driver/glue.h"
#include "bench/driver/harness.h"

#include <math.h>
#include <stdlib.h>

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile(const double *sorted, size_t count, double share)
{
    double at = share * (double)(count - 1), below = floor(at);
    return sorted[(size_t)below] + (at - below) * (sorted[(size_t)ceil(at)] - sorted[(size_t)below]);
}

json_t *hk_record_seconds(const json_t *record)
{
    const json_t *samples = hk_json_at(record, "picoseconds");
    size_t count = MAX(json_array_size(samples), 1);
    g_autofree double *times = g_new0(double, count);
    for (size_t i = 0; i < count; i++)
        times[i] = 1e-12 * json_number_value(json_array_get(samples, i));
    qsort(times, count, sizeof *times, by_size);
    double median = quantile(times, count, 0.5),
           spread = (quantile(times, count, 0.75) - quantile(times, count, 0.25)) / median;
    return json_pack("{so so so sI sO}", "best", hk_json_number(times[0]), "median", hk_json_number(median),
                     "spread", hk_json_number(count > 2 ? round(1e4 * spread) / 1e4 : NAN), "samples",
                     (json_int_t)count, "calls_a_sample", hk_json_at(record, "batch"));
}

static const char *values_of(const json_t *record, const HkInputs *inputs, const HkInput *input)
{
    static const char *const schemes[] = {"smooth, 0.5 to 1", "random, 0.5 to 1",
                                          "random, with a dominant diagonal", "near 1",
                                          "nearly uniform, 0.01 to 100"};
    const HkFill *fill = &input->node.fill;
    HkArena *arena = inputs->arena;
    const HkInput *root = input;
    for (const HkInput *part = input; part; root = part, part = part->parent)
        HK_JSON_EACH (kept, hk_json_at(record, "kept"))
            if (json_integer_value(kept) == part->number)
                return "as initialised";
    if (!hk_glue_reaches(inputs, root))
        return "as initialised";
    int scheme = MIN((int)hk_json_number_at(record, "scheme"), (int)G_N_ELEMENTS(schemes) - 1);
    if (input->type->is_letter && fill->low > ' ' && fill->low <= '~')
        return hk_arena_printf(arena, "%.0f, which is '%c'", fill->low, (char)fill->low);
    if (fill->kind == HK_FILL_ANY)
        return schemes[scheme == 2 && !fill->diagonal ? 1 : scheme];
    return fill->kind == HK_FILL_CONSTANT ? hk_arena_printf(arena, "%.15g", fill->low)
           : fill->kind == HK_FILL_RANDOM
               ? hk_arena_printf(arena, "random, %.15g to %.15g", fill->low, fill->high)
           : fill->kind == HK_FILL_PATCHES
               ? hk_arena_printf(arena, "1 in %g%% of patches, else 0", 100 * fill->high)
           : fill->step > 1 ? hk_arena_printf(arena, "offsets %d apart", (int)fill->step)
                            : "subscripts in order";
}

json_t *hk_record_inputs(const json_t *record, const HkInputs *inputs)
{
    json_t *list = json_array();
    HK_EACH (const HkInput, input, inputs->all) {
        bool is_array = input->node.instances > 1,
             is_result = inputs->entry->target && input->var == hk_entry_variable(inputs->entry->target);
        if (hk_input_is_number(input) && !is_result &&
            (is_array || input->role == HK_ROLE_SWITCH || input->role == HK_ROLE_WISHED))
            hk_json_add(list, json_pack("{so sI so}", "name", hk_json_text(input->name), "elements",
                                        (json_int_t)input->node.instances, "values",
                                        hk_json_text(values_of(record, inputs, input))));
    }
    return list;
}

typedef struct {
    double reached, held; /* for a loop: entered, and iterated */
} Sums;

static Sums sums_at(const json_t *record, const HkList *pairs, const HkStmt *loop, int line)
{
    const json_t *counters = hk_json_at(record, "counters");
    Sums sums = {};
    HK_EACH (const HkCounter, pair, *pairs)
        if (pair->loop == loop && (loop || pair->at.line == line)) {
            sums.reached += json_number_value(json_array_get(counters, 2 * (size_t)pair_index));
            sums.held += json_number_value(json_array_get(counters, 2 * (size_t)pair_index + 1));
        }
    return sums;
}

double hk_record_transfers(const json_t *record, const HkList *pairs)
{
    return sums_at(record, pairs, nullptr, 0).reached;
}

static bool is_steered(const HkInputs *inputs, const HkLoop *loop)
{
    if (!loop->stmt)
        return false;
    for (const HkGuard *guard = loop->entry->guard; guard; guard = guard->outer)
        if (!guard->is_loop_bound)
            return true;
    return hk_loop_needs_counting(inputs, loop) || is_steered(inputs, loop->parent);
}

/* A callee's loop stands in the flow once for each place that calls it. */
static HkCounted *count_loop(const json_t *record, const HkInputs *inputs, const HkList *pairs,
                             const HkLoop *loop)
{
    Sums sums = sums_at(record, pairs, loop->stmt, 0);
    double places = 0;
    HK_EACH (const HkLoop, other, inputs->loops)
        places += other->stmt == loop->stmt;
    return HK_MAKE(inputs->arena, HkCounted, loop->stmt,
                   hk_loop_needs_counting(inputs, loop) ? sums.held / MAX(sums.reached, 1) : NAN,
                   round(sums.held / places));
}

void hk_record_counts(const json_t *record, const HkInputs *inputs, const HkList *pairs, HkOptions *options)
{
    HkArena *arena = inputs->arena;
    g_autoptr(GHashTable) lines = g_hash_table_new(g_int_hash, g_int_equal);
    HK_EACH (const HkLoop, loop, inputs->loops) {
        if (is_steered(inputs, loop))
            hk_list_add(arena, &options->counted, count_loop(record, inputs, pairs, loop));
        HK_EACH (const HkBlock, block, loop->blocks) {
            bool is_new =
                hk_branch_needs_counting(inputs, block) && g_hash_table_add(lines, (int *)&block->at.line);
            Sums sums = is_new ? sums_at(record, pairs, nullptr, block->at.line) : (Sums){};
            if (sums.reached > 0)
                hk_list_add(
                    arena, &options->taken,
                    HK_MAKE(arena, HkTaken, block->at.line, round(1e6 * sums.held / sums.reached) / 1e6));
        }
    }
}
