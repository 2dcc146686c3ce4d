/* Gives the sizes their values: from --set, from the callers, or such that a call is quick and stays inside
 * its arrays. */
#include "bench/driver/inputs.h"

#include "analyzer/access/layout.h"

#include <math.h>

/* Sizes that nobody gave start as the model's, and shrink until a call is quick and its data modest. */
static const double most_iterations[] = {3e7, 3e5}, most_bytes[] = {4e8, 2e5};
constexpr double SHRINKING = 0.85;
enum { SMALLEST_SHRUNK = 33, MOST_DIMENSIONS = 5 };

/* What holds a size. One that lies in an array of numbers is singled out, as `dims[1]` is. */
static HkInput *holder_of_size(HkInputs *inputs, const HkValue *size)
{
    HkReach reach;
    HkInput *input = hk_input_read_by(inputs, size, &reach);
    if (!input || input->role == HK_ROLE_OFFSETS || input->role == HK_ROLE_WISHED)
        return nullptr;
    const HkValue *offset =
        reach.offset && !size->scope ? hk_sizes_bind(&inputs->sizes, reach.offset, false) : nullptr;
    if (!offset || offset->kind != HK_VALUE_INT || input->field)
        return input;
    int64_t within = offset->integer;
    for (const HkInput *part = input->parent; part != reach.holder; part = part->parent)
        within -= part->node.offset_bytes;
    return within >= 0
               ? hk_input_single_out(
                     inputs, input->parent,
                     within %
                         MAX(input->parent == reach.holder ? INT64_MAX : input->parent->node.size_bytes, 1))
               : input;
}

static void fix_size(HkInputs *inputs, const HkValue *size, double value)
{
    HkInput *input = holder_of_size(inputs, size);
    if (!input)
        return;
    input->role = HK_ROLE_SIZE;
    input->node.fill = (HkFill){HK_FILL_CONSTANT, value};
    for (HkInput *part = input; part && !part->field; part = part->parent)
        part->node.may_be_kept = false;
}

static void note_chosen(HkInputs *inputs, const HkValue *size, double value)
{
    hk_list_add(inputs->arena, &inputs->chosen,
                HK_MAKE(inputs->arena, HkSetting, hk_value_name(size), value));
}

/* From --set, or else from the callers or an initialiser. */
static void fix_if_known(HkInputs *inputs, const HkValue *value)
{

    const HkValue *bound = hk_sizes_bind(&inputs->sizes, value, false);
    if (bound->kind == HK_VALUE_INT || bound->kind == HK_VALUE_REAL)
        fix_size(inputs, value, bound->kind == HK_VALUE_INT ? (double)bound->integer : bound->real);
    if (bound->kind == HK_VALUE_INT && hk_sizes_bind(&inputs->sizes, value, true) != bound)
        note_chosen(inputs, value, (double)bound->integer);
}

/* Such as the length of a list of warnings, which is better left as the program starts it. */
static bool counts_only_output(HkInputs *inputs, const HkInput *input, const HkValue *size)
{
    const HkExpr *initial = input->var ? input->var->initial : nullptr;
    if (!initial || initial->kind != HK_EXPR_INT || initial->integer != 0)
        return false;
    bool is_met = false;
    HK_EACH (const HkLoop, loop, inputs->loops) {
        HkList sizes = hk_nest_sizes(&inputs->sizes, loop);
        if (hk_list_has(&sizes, size) && !hk_loop_only_prints(loop))
            return false;
        is_met |= hk_list_has(&sizes, size);
    }
    return is_met;
}

static HkList assume_sizes(HkInputs *inputs)
{
    int dimensions = 1;
    HK_EACH (const HkLoop, loop, inputs->loops)
        dimensions = MAX(dimensions, loop->children.count ? 1 : hk_unset_dimensions(&inputs->sizes, loop));
    HkList all = hk_assume_sizes(&inputs->sizes, MIN(dimensions, MOST_DIMENSIONS)), assumed = {};
    inputs->sizes.assumed = g_hash_table_new(nullptr, nullptr);
    HK_EACH (HkAssumed, size, all) {
        const HkInput *input = hk_input_read_by(inputs, size->size, nullptr);
        if (!input || input->role == HK_ROLE_OFFSETS || input->role == HK_ROLE_WISHED)
            continue;
        size->value = counts_only_output(inputs, input, size->size) ? 0 : size->value;
        hk_list_add(inputs->arena, &assumed, size);
        g_hash_table_insert(inputs->sizes.assumed, (void *)size->size, size);
    }
    return assumed;
}

static bool shrink(const HkList *assumed)
{
    bool has_shrunk = false;
    HK_EACH (HkAssumed, size, *assumed)
        if (size->value > SMALLEST_SHRUNK && !size->is_row_length) {
            double value = size->value * SHRINKING, unit = pow(10, floor(log10(value)) - 1);
            size->value = floor(value / unit) * unit;
            has_shrunk = true;
        }
    return has_shrunk;
}

/* The loops over a point-wise function's indices go no further than the sizes that it is given. */
static void fit_extent(HkInputs *inputs, const HkList *assumed)
{
    double least = INFINITY;
    HK_EACH (const HkInput, input, inputs->all)
        if (input->role == HK_ROLE_SIZE && input->node.kind == HK_NODE_INT &&
            input->node.fill.low > 2 * inputs->entry->halo + 1)
            least = MIN(least, input->node.fill.low);
    HK_EACH (HkAssumed, size, *assumed)
        if (inputs->entry->halo && isfinite(least) && size->size->kind == HK_VALUE_INPUT &&
            size->size->array->var == inputs->entry->extent)
            size->value = least;
}

/* Loops start far enough in for a stencil to stay inside its arrays. */
static void leave_halo(HkInputs *inputs, const HkList *assumed)
{
    inputs->sizes.rewriting = hk_values_new_rewriting(&inputs->sizes.flow->values);
    double depth = inputs->entry->callee->is_fortran ? hk_inputs_strays(inputs).below : 0;
    HK_EACH (HkAssumed, size, *assumed)
        size->value += size->is_start && depth <= HK_DEEPEST_HALO ? depth : 0;
}

static void apply_sizes(HkInputs *inputs, const HkList *assumed)
{
    inputs->sizes.rewriting = 0;
    hk_fit_row_lengths(&inputs->sizes, assumed);
    inputs->sizes.rewriting = hk_values_new_rewriting(&inputs->sizes.flow->values);
    HK_EACH (const HkAssumed, size, *assumed)
        fix_size(inputs, size->size, size->value);
    hk_inputs_measure(inputs, true);
}

/* Each size shrinks for as long as that brings accesses back towards the arrays that they overrun. */
static void fit_fixed_arrays(HkInputs *inputs, const HkList *assumed)
{
    double beyond, less;
    hk_inputs_overrun(inputs, &beyond);
    HK_EACH (HkAssumed, size, *assumed)
        while (beyond > 0 && size->value > 1 && !size->is_row_length && !size->is_start) {
            double before = size->value;
            size->value = floor(before * SHRINKING);
            apply_sizes(inputs, assumed);
            hk_inputs_overrun(inputs, &less);
            if (less >= beyond) {
                size->value = before;
                apply_sizes(inputs, assumed);
                break;
            }
            beyond = less;
        }
}

/* An extent that also ends a loop, as over a whole array, has not been fitted to the other loops' stencils.
 */
static void widen_rows(HkInputs *inputs, const HkList *assumed)
{
    HkStrays strays = hk_inputs_strays(inputs);
    HK_EACH (HkAssumed, size, *assumed) {
        if (strays.above == 0 || strays.above > 2 * HK_DEEPEST_HALO || size->is_row_length || size->is_start)
            continue;
        size->value += strays.above;
        apply_sizes(inputs, assumed);
        HkStrays left = hk_inputs_strays(inputs);
        if (left.all_above < strays.all_above && !hk_inputs_overrun(inputs, &(double){})) {
            strays = left;
        } else {
            size->value -= strays.above;
            apply_sizes(inputs, assumed);
        }
    }
}

void hk_inputs_choose_sizes(HkInputs *inputs, bool is_small)
{
    HK_EACH (const HkValue, value, inputs->read)
        fix_if_known(inputs, value);
    HkList assumed = assume_sizes(inputs);
    fit_extent(inputs, &assumed);
    leave_halo(inputs, &assumed);
    do
        apply_sizes(inputs, &assumed);
    while ((inputs->iterations > most_iterations[is_small] || inputs->bytes > most_bytes[is_small]) &&
           shrink(&assumed));
    fit_fixed_arrays(inputs, &assumed);
    if (inputs->entry->callee->is_fortran)
        widen_rows(inputs, &assumed);
    HK_EACH (const HkAssumed, size, assumed)
        if (hk_value_name(size->size) &&
            !(size->is_row_length && g_str_has_prefix(hk_value_name(size->size), "size(")))
            note_chosen(inputs, size->size, size->value);
}
