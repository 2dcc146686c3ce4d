/* How far each array is reached. Counters are put at the ends of their loops as formulas, so that a triangle
 * or a sparse row comes out exact; what is left is bounded by intervals. */
#include "bench/driver/inputs.h"

#include <math.h>

enum { DEEPEST_VALUE = 40, TYPICAL_DATA_TRIPS = 8, PASSES = 3 };
constexpr double FURTHEST_BYTES = 1e18;

typedef struct {
    double low, high;
} Range;

static const Range unknown = {NAN, NAN};

static Range range_of(HkInputs *inputs, const HkValue *value, int depth);

static Range join(Range a, Range b)
{
    return isnan(a.low + b.low) ? unknown : (Range){MIN(a.low, b.low), MAX(a.high, b.high)};
}

static Range times(Range a, Range b)
{
    Range low = {MIN(a.low * b.low, a.low * b.high), MAX(a.low * b.low, a.low * b.high)},
          high = {MIN(a.high * b.low, a.high * b.high), MAX(a.high * b.low, a.high * b.high)};
    return join(low, high);
}

/* Anything may be an index into the longest loop's data. */
static Range or_guess(const HkInputs *inputs, Range range)
{
    return isnan(range.low + range.high) ? (Range){0, inputs->longest_trips} : range;
}

static Range range_of_input(const HkInput *input)
{
    const HkFill *fill = &input->node.fill;
    if (input->node.is_written && input->parent)
        return unknown;
    if (fill->kind < HK_FILL_STEPS)
        return (Range){fill->low, fill->kind == HK_FILL_PATCHES ? 1 : MAX(fill->low, fill->high)};
    double first = input->parent ? (double)MIN(input->parent->node.first, 0) : 0,
           last = (double)input->node.instances + (input->parent ? (double)input->parent->node.first : 0) - 1;
    Range steps = fill->modulus ? (Range){0, (double)fill->modulus - 1}
                                : (Range){first, floor(last / (double)fill->divisor)};
    return (Range){fill->low + (double)fill->step * steps.low, fill->low + (double)fill->step * steps.high};
}

static Range range_of_operation(HkInputs *inputs, const HkValue *value, int depth)
{
    if (value->type == &hk_type_bool)
        return (Range){0, 1};
    bool selects = value->op == HK_OP_SELECT;
    Range a = range_of(inputs, value->args[selects], depth),
          b = value->arg_count > 1 ? range_of(inputs, value->args[1 + selects], depth) : a;
    switch (value->op) {
    case HK_OP_SELECT:
        return join(a, b);
    case HK_OP_MIN:
        return (Range){fmin(or_guess(inputs, a).low, or_guess(inputs, b).low), fmin(a.high, b.high)};
    case HK_OP_MAX:
        return (Range){fmax(a.low, b.low), MAX(or_guess(inputs, a).high, or_guess(inputs, b).high)};
    case HK_OP_DIV:
    case HK_OP_FLOOR_DIV:
        return b.low > 0 ? (Range){floor(MIN(a.low / b.low, a.low / b.high)),
                                   floor(MAX(a.high / b.low, a.high / b.high))}
                         : unknown;
    case HK_OP_REM:
        return (Range){0, b.high - 1};
    case HK_OP_BIT_AND:
        return (Range){0, fmin(a.low >= 0 ? a.high : NAN, b.low >= 0 ? b.high : NAN)};
    case HK_OP_ABS:
        return (Range){0, MAX(fabs(a.low), fabs(a.high))};
    case HK_OP_CONVERT:
        return a;
    default:
        return unknown;
    }
}

static double extreme(HkInputs *inputs, const HkValue *value, int sign, int depth);

static double most_trips(HkInputs *inputs, const HkLoop *loop, int depth)
{
    double most = NAN;
    HK_EACH (const HkValue, bound, loop->bounds)
        most = fmin(most, extreme(inputs, hk_sizes_bind(&inputs->sizes, bound, false), 1, depth));
    return most < 0 ? 0 : most;
}

static Range range_of(HkInputs *inputs, const HkValue *value, int depth)
{
    if (++depth > DEEPEST_VALUE || value->length > HK_LONGEST_FORMULA || value->type->kind != HK_TYPE_INT)
        return unknown;
    Range range = {(double)value->integer, (double)value->integer};
    const HkInput *input = hk_input_read_by(inputs, value, nullptr);
    switch (value->kind) {
    case HK_VALUE_INT:
        return range;
    case HK_VALUE_SUM:
        for (int i = 0; i < value->arg_count; i++) {
            Range term = times(or_guess(inputs, range_of(inputs, value->args[i], depth)),
                               (Range){(double)value->coefficients[i], (double)value->coefficients[i]});
            range = (Range){range.low + term.low, range.high + term.high};
        }
        return range;
    case HK_VALUE_PRODUCT:
        range = (Range){1, 1};
        for (int i = 0; i < value->arg_count; i++)
            range = times(range, range_of(inputs, value->args[i], depth));
        return range;
    case HK_VALUE_OP:
        return range_of_operation(inputs, value, depth);
    case HK_VALUE_COUNTER:
        return (Range){0, MAX(most_trips(inputs, value->loop, depth) - 1, 0)};
    case HK_VALUE_EXIT:
        return range_of(inputs, hk_sizes_bind(&inputs->sizes, value->args[0], false), depth);
    default:
        return input ? range_of_input(input) : unknown;
    }
}

/* The highest value for a sign of 1, and the lowest for -1. */
static double extreme(HkInputs *inputs, const HkValue *value, int sign, int depth)
{
    HkValues *values = &inputs->sizes.flow->values;
    const HkValue *counter = nullptr;
    int64_t scale = 0;
    for (int i = 0; i < hk_poly_term_count(value); i++) {
        int64_t coefficient;
        const HkValue *term = hk_poly_term(value, i, &coefficient);
        if (term->kind == HK_VALUE_COUNTER && term->loop->bounds.count &&
            (!counter || term->loop->depth > counter->loop->depth))
            counter = term, scale = coefficient;
    }
    if (!counter || depth > DEEPEST_VALUE) {
        Range range = range_of(inputs, value, depth);
        return sign > 0 ? range.high : range.low;
    }
    const HkValue *rest = hk_poly_add(values, value, -scale, counter);
    if ((scale > 0) != (sign > 0))
        return extreme(inputs, rest, sign, depth + 1);
    double best = NAN;
    HK_EACH (const HkValue, bound, counter->loop->bounds) {
        const HkValue *last = hk_poly_offset(values, hk_sizes_bind(&inputs->sizes, bound, false), -1);
        best = fmin(best, sign * extreme(inputs, hk_poly_add(values, rest, scale, last), sign,
                                         depth + counter->loop->bounds.count));
    }
    return sign * best;
}

double hk_inputs_most_trips(HkInputs *inputs, const HkLoop *loop)
{
    return most_trips(inputs, loop, 0);
}

static bool is_ever_run(HkInputs *inputs, const HkLoop *loop)
{
    return !loop->stmt || (most_trips(inputs, loop, 0) != 0 && is_ever_run(inputs, loop->parent));
}

static Range bytes_reached(HkInputs *inputs, const HkReach *reach, bool only_direct)
{
    const HkValue *offset = hk_sizes_bind(&inputs->sizes, reach->offset, false);
    if ((only_direct && !hk_value_is_countable(offset)) || !is_ever_run(inputs, reach->access->block->loop))
        return unknown;
    Range range = or_guess(inputs, (Range){extreme(inputs, offset, -1, 0), extreme(inputs, offset, 1, 0)});
    return (Range){CLAMP(range.low, -FURTHEST_BYTES, FURTHEST_BYTES),
                   CLAMP(range.high + (double)reach->access->size_bytes, -FURTHEST_BYTES, FURTHEST_BYTES)};
}

static void count_iterations(HkInputs *inputs)
{
    double outer[HK_DEEPEST_NEST + 1] = {1};
    inputs->longest_trips = inputs->iterations = 1;
    inputs->has_idle_loops = false;
    HK_EACH (const HkLoop, loop, inputs->loops) {
        if (!loop->stmt)
            continue;
        bool is_known =
            loop->trips && hk_value_is_countable(hk_sizes_bind(&inputs->sizes, loop->trips, false));
        double trips = is_known ? most_trips(inputs, loop, 0) : NAN;
        inputs->has_idle_loops |= trips == 0 && !hk_loop_only_prints(loop);
        inputs->longest_trips = fmax(inputs->longest_trips, trips);
        outer[loop->depth] = outer[loop->depth - 1] * (isnan(trips) ? TYPICAL_DATA_TRIPS : trips);
        inputs->iterations += loop->children.count ? 0 : outer[loop->depth];
    }
}

/* A Fortran array is whole rows. Extents that no size gave are made to fit, and the last starts as low as the
 * accesses do. */
static void shape(HkInputs *inputs, HkInput *array, int rank, double *first, double *end)
{
    double row = 1;
    for (int d = 0; d < rank; d++) {
        HkInput *extent = hk_input_extent(inputs, array, d);
        double lowest = d == rank - 1 ? floor(*first / row) : 0;
        if (extent->role != HK_ROLE_SIZE)
            extent->node.fill = (HkFill){HK_FILL_CONSTANT, MAX(ceil(*end / row) - lowest, 1)};
        array->node.extents[0] = (int64_t)lowest + 1;
        array->node.extents[d + 1] = (int64_t)extent->node.fill.low;
        *first = d == rank - 1 ? lowest * row : *first;
        row *= extent->node.fill.low;
    }
    *end = *first + row;
}

static void lay_out(HkInputs *inputs, HkInput *input, double instances)
{
    const HkInput *element = input->node.kind == HK_NODE_RECORD ? nullptr : hk_input_element(input);
    const HkDeclaration *declaration = hk_input_declaration(input);
    input->node.instances = (int64_t)MIN(instances, FURTHEST_BYTES);
    if (element) {
        double bytes = (double)MAX(element->node.size_bytes, 1), first = floor(input->low / bytes),
               end = MAX(ceil(input->high / bytes), 1);
        bool is_fixed = input->node.kind == HK_NODE_ARRAY && input->type->size_bytes > 0;
        if (is_fixed)
            first = 0, end = (double)input->type->size_bytes / bytes;
        else if (declaration && declaration->is_deferred)
            shape(inputs, input, declaration->rank, &first, &end);
        else if (input->node.kind == HK_NODE_ARRAY ||
                 (declaration && declaration->element && !hk_input_is_number(element)))
            first = 0;
        if (!declaration || !declaration->is_deferred)
            input->node.extents[1] = (int64_t)MIN(end, FURTHEST_BYTES);
        input->node.first = (int64_t)first, input->node.count = (int64_t)MIN(end - first, FURTHEST_BYTES);
        instances *= end - first;
        inputs->bytes += is_fixed && input->parent ? 0 : instances * bytes;
    }
    HK_EACH (HkInput, child, input->children)
        lay_out(inputs, child, element && child != element ? 1 : instances);
}

/* An index's range follows from the length of its own array, so each pass settles one more level. */
void hk_inputs_measure(HkInputs *inputs, bool only_direct)
{
    for (int pass = 0; pass < (only_direct ? 1 : PASSES); pass++) {
        count_iterations(inputs);
        HK_EACH (HkInput, input, inputs->all)
            input->low = input->high = 0;
        HK_EACH (const HkReach, reach, inputs->reaches) {
            Range range = bytes_reached(inputs, reach, only_direct);
            reach->holder->low = fmin(reach->holder->low, range.low);
            reach->holder->high = fmax(reach->holder->high, range.high);
        }
        inputs->bytes = 0;
        HK_EACH (HkInput, root, inputs->roots)
            lay_out(inputs, root, 1);
    }
}

static void add_strays(HkInputs *inputs, const HkSubscript *subscript, HkStrays *strays)
{
    const HkValue *index = hk_sizes_bind(&inputs->sizes, subscript->index, false);
    if (!hk_value_is_countable(index))
        return;
    strays->below = fmax(strays->below, -extreme(inputs, index, -1, 0));
    if (!subscript->outer)
        return;
    const HkValue *row = hk_sizes_bind(&inputs->sizes, subscript->outer->stride_bytes, false),
                  *step = hk_sizes_bind(&inputs->sizes, subscript->stride_bytes, false);
    if (row->kind != HK_VALUE_INT || step->kind != HK_VALUE_INT || step->integer <= 0)
        return;
    double above = fmax(extreme(inputs, index, 1, 0) + 1 - (double)row->integer / (double)step->integer, 0);
    strays->above = fmax(strays->above, above);
    strays->all_above += above;
}

HkStrays hk_inputs_strays(HkInputs *inputs)
{
    HkStrays strays = {};
    HK_EACH (const HkLoop, loop, inputs->loops)
        HK_EACH (const HkBlock, block, loop->blocks)
            HK_EACH (const HkAccess, access, block->accesses)
                for (const HkSubscript *subscript = access->subscripts; subscript;
                     subscript = subscript->outer)
                    add_strays(inputs, subscript, &strays);
    return strays;
}

static bool is_guarded(const HkBlock *block)
{
    for (; block; block = block->loop->entry)
        for (const HkGuard *guard = block->guard; guard; guard = guard->outer)
            if (!guard->is_loop_bound && guard->condition->scope)
                return true;
    return false;
}

const HkReach *hk_inputs_overrun(HkInputs *inputs, double *bytes)
{
    const HkReach *first = nullptr;
    *bytes = 0;
    HK_EACH (const HkReach, reach, inputs->reaches) {
        const HkPlanNode *array = &reach->holder->node;
        const HkInput *element = hk_input_element(reach->holder);
        const HkDeclaration *declaration = hk_input_declaration(reach->holder);
        bool is_fixed =
            array->kind == HK_NODE_ARRAY || (declaration && declaration->is_deferred &&
                                             (declaration->is_allocatable || declaration->is_pointer));
        if (!is_fixed || !element || is_guarded(reach->access->block))
            continue;
        double beyond = bytes_reached(inputs, reach, true).high -
                        (double)(array->first + array->count) * (double)element->node.size_bytes;
        first = !first && beyond > 0 ? reach : first;
        *bytes += fmax(beyond, 0);
    }
    return first;
}
