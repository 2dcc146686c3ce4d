/* Integers in arrays steer a kernel: as the ends of sparse rows, as subscripts, or as masks. */
#include "bench/driver/inputs.h"

#include <math.h>

enum { SPARSE_ROW = 8, MOST_TRIED_VALUES = 8, MOST_SWITCHES = 200, SWITCH_ROUNDS = 2 };
/* What a level of nesting multiplies a block's weight by, and what is taken off it for input or output, and
 * for a call to what is not in reach. */
constexpr double NEST_WEIGHT = 100.0;
constexpr double IO_WEIGHT = 1e4;
constexpr double UNSEEN_WEIGHT = 1e3;

typedef void (*Visit)(HkInputs *inputs, HkInput *input, void *data);

static HkInput *free_integer(HkInputs *inputs, const HkValue *value)
{
    HkInput *input = value->type->kind == HK_TYPE_INT ? hk_input_read_by(inputs, value, nullptr) : nullptr;
    return input && input->node.kind == HK_NODE_INT && input->role == HK_ROLE_NONE ? input : nullptr;
}

/* The integers with no role yet that a formula is made from, but for those in its conditions if
 * `skips_tests`. */
static void visit_integers(HkInputs *inputs, const HkValue *value, bool skips_tests, Visit visit, void *data)
{
    HkInput *input = free_integer(inputs, value);
    if (skips_tests && value->type == &hk_type_bool)
        return;
    if (input)
        visit(inputs, input, data);
    for (int i = 0; hk_value_is_formula(value) && i < value->arg_count; i++)
        visit_integers(inputs, value->args[i], skips_tests, visit, data);
}

static void give(HkInput *input, HkRole role, HkFill fill)
{
    input->role = role;
    input->node.fill = fill;
}

static HkFill steps(const HkInputs *inputs, int64_t first, int64_t step)
{
    return (HkFill){HK_FILL_STEPS, (double)(first + inputs->entry->callee->is_fortran), .step = step,
                    .divisor = 1};
}

/* The integer that moves with a loop and adds to a bound, or takes from it. */
static HkInput *end_in(HkInputs *inputs, const HkValue *bound, int sign)
{
    for (int i = 0; i < hk_poly_term_count(bound); i++) {
        int64_t coefficient;
        const HkValue *term = hk_poly_term(bound, i, &coefficient);
        if (term->scope && coefficient * sign > 0 && free_integer(inputs, term))
            return free_integer(inputs, term);
    }
    return nullptr;
}

void hk_roles_find_offsets(HkInputs *inputs)
{
    HK_EACH (const HkLoop, loop, inputs->loops)
        HK_EACH (const HkValue, bound, loop->bounds) {
            HkInput *start = end_in(inputs, bound, -1), *end = end_in(inputs, bound, 1);
            if (!start || !end || (start != end && loop->children.count > 0))
                continue;
            give(end, HK_ROLE_OFFSETS, steps(inputs, SPARSE_ROW, SPARSE_ROW));
            give(start, HK_ROLE_OFFSETS, steps(inputs, 0, SPARSE_ROW));
        }
}

static void give_short_count([[maybe_unused]] HkInputs *inputs, HkInput *input, [[maybe_unused]] void *data)
{
    give(input, HK_ROLE_OFFSETS, (HkFill){HK_FILL_CONSTANT, SPARSE_ROW});
}

static void give_plain_index(HkInputs *inputs, HkInput *input, [[maybe_unused]] void *data)
{
    if (input->parent)
        give(input, HK_ROLE_INDEX, steps(inputs, 0, 1));
}

/* The term of an offset with the next longer stride, or the next shorter one. */
static const HkValue *neighbour(const HkValue *offset, int64_t stride, int sign, int64_t *found)
{
    const HkValue *best = nullptr;
    for (int i = 0; i < hk_poly_term_count(offset); i++) {
        int64_t coefficient;
        const HkValue *term = hk_poly_term(offset, i, &coefficient);
        coefficient = hk_gcd(coefficient, 0);
        if ((coefficient - stride) * sign > 0 && (!best || (coefficient - *found) * sign < 0))
            best = term, *found = coefficient;
    }
    return best;
}

/* How many values a subscript may take: those of its dimension, of the rest of the array's accesses, or of a
 * square sparse matrix. 0 if nothing limits it. */
static int64_t room_for(HkInputs *inputs, const HkReach *reach, const HkValue *offset, const HkValue *index,
                        int64_t stride)
{
    int64_t longer = 0;
    const HkInput *array = reach->holder;
    const HkDeclaration *declaration = hk_input_declaration(array);
    const HkLoop *loop = index->scope;
    bool is_fixed = array->node.kind == HK_NODE_ARRAY ||
                    (declaration && declaration->is_deferred &&
                     hk_input_extent(inputs, array, declaration->rank - 1)->role == HK_ROLE_SIZE);
    if (neighbour(offset, stride, 1, &longer))
        return longer / stride;
    if (hk_input_element(array) && (is_fixed || array->high >= SPARSE_ROW * (double)stride))
        return (array->node.first + array->node.count) * hk_input_element(array)->node.size_bytes / stride;
    bool is_sparse = loop && loop->depth > 1 && hk_loop_needs_counting(inputs, loop);
    return is_sparse ? (int64_t)fmax(hk_inputs_most_trips(inputs, loop->parent), 0) : 0;
}

/* Subscripts walk through their array in order. A pair of them, as in a list of (i, j), goes row by row. */
static void give_indices(HkInputs *inputs, const HkReach *reach)
{
    const HkValue *offset = hk_sizes_bind(&inputs->sizes, reach->offset, false);
    for (int i = 0; i < hk_poly_term_count(offset); i++) {
        int64_t stride, shorter = 0, longer = 0;
        const HkValue *term = hk_poly_term(offset, i, &stride);
        HkInput *input = free_integer(inputs, term);
        if (!input || !input->parent)
            continue;
        stride = hk_gcd(stride, 0);
        const HkValue *faster = neighbour(offset, stride, -1, &shorter),
                      *slower = neighbour(offset, stride, 1, &longer);
        HkFill fill = steps(inputs, 0, 1);
        fill.modulus = room_for(inputs, reach, offset, term, stride);
        if (faster && faster->kind == HK_VALUE_LOAD && faster->scope == term->scope)
            fill.divisor = stride / shorter;
        else if (fill.modulus && !(slower && slower->kind == HK_VALUE_LOAD))
            fill.kind = HK_FILL_BAND;
        give(input, HK_ROLE_INDEX, fill);
    }
    visit_integers(inputs, offset, true, give_plain_index, nullptr);
}

void hk_roles_find_indices(HkInputs *inputs)
{
    HK_EACH (const HkLoop, loop, inputs->loops)
        HK_EACH (const HkValue, bound, loop->bounds)
            visit_integers(inputs, hk_sizes_bind(&inputs->sizes, bound, false), true, give_short_count,
                           nullptr);
    hk_inputs_measure(inputs, true);
    HK_EACH (const HkReach, reach, inputs->reaches)
        give_indices(inputs, reach);
    hk_inputs_measure(inputs, false);
    HK_EACH (HkInput, input, inputs->all) {
        HkFill *fill = &input->node.fill;
        if (fill->kind == HK_FILL_BAND)
            fill->divisor = MAX((input->node.instances + fill->modulus - 1) / fill->modulus, 1);
    }
}

static const HkValue *put_constant(const HkValue *part, void *data)
{
    HkInputs *inputs = data;
    const HkInput *input =
        part->type->kind == HK_TYPE_INT ? hk_input_read_by(inputs, part, nullptr) : nullptr;
    bool is_constant = input && input->node.kind == HK_NODE_INT && input->node.fill.kind == HK_FILL_CONSTANT;
    return is_constant ? hk_value_int(&inputs->sizes.flow->values, (int64_t)input->node.fill.low) : nullptr;
}

static const HkValue *put_steady_constant(const HkValue *part, void *inputs)
{
    const HkInput *input = hk_input_read_by(inputs, part, nullptr);
    return input && !input->node.is_written ? put_constant(part, inputs) : nullptr;
}

static double penalty_of(HkInputs *inputs, const HkBlock *block, HkList *unseen)
{
    double penalty = block->io ? IO_WEIGHT : 0;
    HK_EACH (const HkFunction, callee, block->unseen) {
        bool may_compute = hk_list_has(&inputs->computing, callee);
        penalty = MAX(penalty, may_compute || hk_list_has(&inputs->harmless, callee) ? UNSEEN_WEIGHT : 0);
        if (may_compute && unseen)
            hk_list_add_text(inputs->arena, unseen, callee->name);
    }
    return penalty;
}

/* The weight of all the blocks that can be reached while the integers hold what they do now. With `unseen`,
 * it lists the callees in them that may compute, and trusts no integer that the function writes. */
static double work_in(HkInputs *inputs, const HkLoop *loop, int rewriting, HkList *unseen)
{
    double work = 0;
    bool *is_reached = g_new0(bool, (size_t)loop->blocks.count + 1);
    is_reached[0] = true;
    HK_EACH (const HkBlock, block, loop->blocks) {
        if (!is_reached[block_index])
            continue;
        work += block->weight + (block == loop->last) - penalty_of(inputs, block, unseen) +
                (block->inner ? NEST_WEIGHT * work_in(inputs, block->inner, rewriting, unseen) : 0);
        const HkValue *condition =
            block->condition ? hk_value_rewrite_as(&inputs->sizes.flow->values, rewriting,
                                                   hk_sizes_bind(&inputs->sizes, block->condition, false),
                                                   unseen ? put_steady_constant : put_constant, inputs)
                             : nullptr;
        for (int arm = 0; arm < 2; arm++)
            if (block->next[arm] &&
                (!condition || condition->kind != HK_VALUE_INT || (condition->integer == 0) == arm))
                is_reached[block->next[arm]->index] = true;
    }
    g_free(is_reached);
    return work;
}

typedef struct {
    HkInput *input;
    int64_t values[MOST_TRIED_VALUES];
    int count;
} Switch;

typedef struct {
    HkList switches;
    const HkValue *condition;
} Survey;

static void add_value(Switch *each, int64_t value)
{
    for (int i = 0; i < each->count; i++)
        if (each->values[i] == value)
            return;
    if (each->count < MOST_TRIED_VALUES && (value >= 0 || !each->input->type->is_unsigned))
        each->values[each->count++] = value;
}

/* Integers are compared as a polynomial against zero, so its constant is what they are compared with. */
static void add_compared(Switch *each, const HkValue *value)
{
    if (value->kind == HK_VALUE_SUM && value->arg_count == 1 && each->input->type != &hk_type_bool)
        add_value(each, -value->integer / value->coefficients[0]);
    for (int i = 0; hk_value_is_formula(value) && i < value->arg_count; i++)
        add_compared(each, value->args[i]);
}

static void note_switch(HkInputs *inputs, HkInput *input, void *data)
{
    Survey *survey = data;
    Switch *found = nullptr;
    HK_EACH (Switch, each, survey->switches)
        found = each->input == input ? each : found;
    if (!found && survey->switches.count < MOST_SWITCHES)
        hk_list_add(inputs->arena, &survey->switches,
                    found = HK_MAKE(inputs->arena, Switch, input, {1, 0}, 2));
    if (found)
        add_compared(found, survey->condition);
}

/* Those not yet turned count as going both ways, so that two which must agree can be found. */
static void turn(HkInputs *inputs, Switch *each)
{
    HkFill *fill = &each->input->node.fill;
    double best = -INFINITY, best_value = 1;
    add_value(each, -1);
    fill->kind = HK_FILL_CONSTANT;
    for (int i = 0; i < each->count; i++) {
        fill->low = (double)each->values[i];
        double work = work_in(inputs, inputs->sizes.flow->body,
                              hk_values_new_rewriting(&inputs->sizes.flow->values), nullptr);
        if (work > best)
            best = work, best_value = fill->low;
    }
    fill->low = best_value;
}

void hk_roles_find_switches(HkInputs *inputs)
{
    Survey survey = {};
    HK_EACH (const HkLoop, loop, inputs->loops)
        HK_EACH (const HkBlock, block, loop->blocks)
            if (block->condition)
                visit_integers(inputs,
                               survey.condition = hk_sizes_bind(&inputs->sizes, block->condition, false),
                               false, note_switch, &survey);
    HK_EACH (const Switch, each, survey.switches)
        each->input->role = HK_ROLE_SWITCH;
    for (int round = 0; round < SWITCH_ROUNDS; round++)
        HK_EACH (Switch, each, survey.switches)
            turn(inputs, each);
    work_in(inputs, inputs->sizes.flow->body, hk_values_new_rewriting(&inputs->sizes.flow->values),
            &inputs->unseen);
}

/* An access along the diagonal has a stride of one element more than a row. */
void hk_roles_find_diagonals(HkInputs *inputs)
{
    HK_EACH (const HkReach, reach, inputs->reaches) {
        const HkValue *offset = hk_sizes_bind(&inputs->sizes, reach->offset, false);
        if (!reach->leaf || reach->leaf->node.kind != HK_NODE_REAL || hk_poly_term_count(offset) != 1)
            continue;
        int64_t stride;
        const HkValue *term = hk_poly_term(offset, 0, &stride),
                      *anchor = hk_poly_anchor(reach->access->address);
        stride = hk_gcd(stride, 0) / reach->leaf->node.size_bytes;
        if (term->kind == HK_VALUE_COUNTER && anchor->scope == term->loop)
            reach->leaf->node.fill.diagonal = reach->holder->node.count + 1;
        else if (term->kind == HK_VALUE_COUNTER && stride > 2)
            reach->leaf->node.fill.diagonal = MAX(reach->leaf->node.fill.diagonal, stride);
    }
}
