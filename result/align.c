/* Makes the costs of two revisions of a function comparable, where they were not counted in one way. */
#include "result/lineup.h"

#include <math.h>

/* Unrolling changes a count by less. */
constexpr double MOST_DOUBLINGS = 3.5;

static bool is_counted(const HkRoutine *routine)
{
    HK_EACH_OF (const HkLoopNest, nest, routine->nests)
        if (!hk_json_at(nest->entry, "in_call"))
            return false;
    return true;
}

static void count_roughly(const HkRoutine *routine)
{
    HK_EACH_OF (HkLoopNest, nest, routine->nests) {
        nest->iterations = hk_json_number_at(nest->entry, "nominal_iterations");
        nest->cycles = fmax(hk_json_number_at(nest->entry, "cycles.ports"),
                            hk_json_number_at(nest->entry, "cycles.recurrence"));
        nest->arms = nullptr;
    }
}

static size_t count_of(const HkLoopNest *nest, const char *key)
{
    return json_array_size(hk_json_at(nest->entry, key));
}

/* Whether every loop of the nest moves some access along, so that none only repeats the work. */
static bool spreads_out(const HkLoopNest *nest)
{
    guint64 moved = 0;
    HK_JSON_EACH (array, hk_json_at(nest->entry, "arrays"))
        HK_JSON_EACH (access, hk_json_at(array, "accesses"))
            HK_JSON_EACH (stride, hk_json_at(access, "stride_bytes"))
                moved |= (guint64)(json_number_value(stride) != 0) << stride_index % 64;
    return (size_t)__builtin_popcountll(moved) == count_of(nest, "loops");
}

static bool has_new_size(const HkLoopNest *old, const HkLoopNest *new)
{
    HK_JSON_EACH (name, hk_json_at(new->entry, "unset"))
        if (!json_object_get(hk_json_at(old->entry, "assumed"), json_string_value(name)))
            return true;
    return false;
}

/* A bound that is another variable now, or a new loop over tiles or layers, may only divide the old work up.
 */
static bool counts_otherwise(const HkLoopNest *old, const HkLoopNest *new)
{
    double ratio = new->iterations / old->iterations;
    if (!hk_json_at(new->entry, "iterations") != !hk_json_at(old->entry, "iterations"))
        return ratio != 1;
    return fabs(log2(ratio)) > MOST_DOUBLINGS && has_new_size(old, new) &&
           (count_of(new, "loops") <= count_of(old, "loops") || spreads_out(new));
}

/* The value that a size is taken to have depends on all the loops of its function. */
static bool assumes_otherwise(const HkLoopNest *old, const HkLoopNest *new)
{
    const char *name;
    const json_t *value;
    json_object_foreach (hk_json_at(new->entry, "assumed"), name, value) {
        const json_t *was = json_object_get(hk_json_at(old->entry, "assumed"), name);
        if (was && fabs(log2(json_number_value(value) / json_number_value(was))) > MOST_DOUBLINGS)
            return true;
    }
    return false;
}

static void align_pair(HkLoopNest *old, HkLoopNest *new)
{
    bool is_recounted = new->moved_from || counts_otherwise(old, new);
    double room = hk_json_number_at(new->entry, "working_set_bytes") /
                  hk_json_number_at(old->entry, "working_set_bytes");
    new->may_run_more = is_recounted && !new->moved_from && new->iterations > old->iterations;
    old->iterations = is_recounted ? new->iterations : old->iterations;
    old->has_other_sizes = (is_recounted && fabs(log2(room)) > 1) || assumes_otherwise(old, new);
}

/* Loops that were there, but could not be analysed or were not this function's, are not new work. */
static void leave_out_uncounted(const HkRoutine *old, const HkRoutine *new)
{
    size_t unpaired = 0;
    HK_EACH_OF (const HkLoopNest, nest, new->nests)
        unpaired += !nest->item.partner;
    HK_EACH_OF (HkLoopNest, nest, new->nests)
        nest->is_left_out =
            !nest->item.partner &&
            (old->is_stand_in || json_array_size(new->skipped) + unpaired <= json_array_size(old->skipped));
}

void hk_routines_align(const HkRoutine *old, const HkRoutine *new)
{
    if (!is_counted(old) || !is_counted(new)) /* a result from an early release */
        count_roughly(old), count_roughly(new);
    HK_EACH_OF (HkLoopNest, nest, new->nests)
        if (nest->item.partner)
            align_pair(nest->item.partner, nest);
    leave_out_uncounted(old, new);
}
