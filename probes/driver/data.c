/* Builds the tree of inputs, and remembers where its numbers lie so that they can be filled and checked. */
#include "driver.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Numbers of one node: `repeats` stretches of `count`, a stride apart. */
typedef struct {
    char *address;
    int64_t index, count, repeats, stride_bytes;
} Run;

typedef struct {
    Run *runs;
    int64_t run_count, built; /* the second counts numbers, or the arrays that a pointer has been given */
    char *pool;
    bool is_kept;
} State;

static State *states;
static int present_scheme;

static State *state_of(int node)
{
    if (!states && !(states = calloc((size_t)hk_plan.node_count, sizeof *states)))
        hk_driver_fail("there is no memory for", "the driver");
    return &states[node];
}

static void add_run(int node, char *address, int64_t first, int64_t count)
{
    State *state = state_of(node);
    Run *last = state->run_count ? &state->runs[state->run_count - 1] : NULL;
    int64_t index = first + state->built;
    state->built += count;
    if (last && last->repeats == 1 && last->count == count)
        last->stride_bytes = address - last->address;
    if (last && last->count == count && address - last->address == last->repeats * last->stride_bytes) {
        last->repeats++;
        return;
    }
    if ((state->run_count & (state->run_count - 1)) == 0) {
        Run *grown = realloc(state->runs, sizeof *grown * (size_t)(2 * state->run_count + 1));
        if (!grown)
            hk_driver_fail("there is no memory for", hk_nodes[node].name);
        state->runs = grown;
    }
    state->runs[state->run_count++] = (Run){address, index, count, 1, 0};
}

/* A counting build knows no initialisers, so the timed run leaves it what they gave, in the current folder.
 */
static bool hand_over(int node, char *address, size_t bytes, bool is_kept)
{
    char name[32];
    (void)snprintf(name, sizeof name, "hk_kept_%d", node);
    FILE *file = fopen(name, hk_plan.only_counts ? "rb" : "wb");
    if (file && hk_plan.only_counts)
        is_kept |= fread(address, bytes, 1, file) == 1;
    else if (file && is_kept)
        (void)fwrite(address, bytes, 1, file);
    if (file)
        (void)fclose(file);
    return is_kept;
}

static bool keeps(int node, char *address, int64_t bytes)
{
    bool is_kept = false;
    if (!hk_nodes[node].may_be_kept)
        return false;
    for (int64_t i = 0; i < bytes && !is_kept; i++)
        is_kept = address[i] != 0;
    return state_of(node)->is_kept = hk_nodes[node].kind == HK_NODE_POINTER
                                         ? is_kept
                                         : hand_over(node, address, (size_t)bytes, is_kept);
}

static bool is_number(const HkPlanNode *node)
{
    return node->kind == HK_NODE_REAL || node->kind == HK_NODE_INT;
}

static void place_elements(int node, void *first_element)
{
    const HkPlanNode *array = &hk_nodes[node];
    if (array->child == HK_PLAN_NONE)
        return;
    const HkPlanNode *element = &hk_nodes[array->child];
    char *start = first_element;
    if (is_number(element) && array->kind == HK_NODE_ARRAY && keeps(node, start, array->size_bytes))
        return;
    if (is_number(element))
        add_run(array->child, start, array->first, array->count);
    for (int64_t i = 0; !is_number(element) && i < array->count; i++)
        hk_driver_build(array->child, start + i * element->size_bytes);
    for (int odd = element->sibling; odd != HK_PLAN_NONE; odd = hk_nodes[odd].sibling)
        add_run(odd, start + hk_nodes[odd].offset_bytes - array->first * element->size_bytes, 0, 1);
}

/* The rows that an array of pointers reaches lie end to end. */
void *hk_driver_memory(int node)
{
    const HkPlanNode *pointer = &hk_nodes[node];
    State *state = state_of(node);
    if (pointer->child == HK_PLAN_NONE)
        return NULL;
    const HkPlanNode *element = &hk_nodes[pointer->child];
    int64_t start = pointer->first * element->size_bytes, row = pointer->count * element->size_bytes;
    if (!state->pool)
        state->pool =
            hk_memory_new(start, start + row * pointer->instances, pointer->name,
                          pointer->instances == 1 && is_number(element) ? pointer->child : HK_PLAN_NONE);
    char *memory = state->pool + row * state->built++;
    place_elements(node, memory + start);
    return memory;
}

void *hk_driver_build(int node, void *address)
{
    const HkPlanNode *each = &hk_nodes[node];
    char *place = address ? address : hk_memory_new(0, each->size_bytes, each->name, HK_PLAN_NONE);
    if (each->kind == HK_NODE_ARRAY) {
        place_elements(node, place);
    } else if (each->kind == HK_NODE_RECORD) {
        for (int member = each->child; member != HK_PLAN_NONE; member = hk_nodes[member].sibling)
            hk_driver_build(member, place + hk_nodes[member].offset_bytes);
    } else if (keeps(node, place, each->size_bytes)) {
        return place;
    } else if (each->kind == HK_NODE_POINTER) {
        void *memory = hk_driver_memory(node);
        memcpy(place, (void *)&memory, sizeof memory);
    } else {
        add_run(node, place, 0, 1);
    }
    return place;
}

void hk_driver_place_at(int node, void *address)
{
    if (hk_nodes[node].kind == HK_NODE_POINTER)
        place_elements(node, address);
    else
        hk_driver_build(node, address);
}

int64_t hk_driver_extent(int node, int dimension)
{
    return hk_nodes[node].extents[dimension];
}

/* A thread's share of a run. Each is first touched from that thread's CPU, so that it lies in nearby memory.
 */
static void fill_share(int node, const Run *run, int thread, int threads)
{
    int64_t whole = run->repeats > 1 ? run->repeats : run->count, from = whole * thread / threads,
            to = whole * (thread + 1) / threads;
    if (run->repeats == 1)
        hk_fill_run(node, present_scheme, run->address + from * hk_nodes[node].size_bytes, run->index + from,
                    to - from);
    for (int64_t i = from; run->repeats > 1 && i < to; i++)
        hk_fill_run(node, present_scheme, run->address + i * run->stride_bytes, run->index + i * run->count,
                    run->count);
}

void hk_data_fill(int scheme, bool only_written)
{
    present_scheme = scheme;
    int threads = only_written ? 1 : hk_plan.threads;
    for (int node = 0; node < hk_plan.node_count; node++) {
        const State *state = state_of(node);
        for (int thread = threads - 1;
             state->runs && (!only_written || hk_nodes[node].is_written) && thread >= 0; thread--) {
            if (threads > 1)
                hk_driver_move(thread);
            for (int64_t i = 0; i < state->run_count; i++)
                fill_share(node, &state->runs[i], thread, threads);
        }
    }
}

void hk_data_extend(int node, char *from, char *to)
{
    Run *run = state_of(node)->runs;
    int64_t bytes = hk_nodes[node].size_bytes,
            before = from < run->address ? (run->address - from) / bytes : 0,
            after = (to - run->address) / bytes - run->count;
    after = after > 0 ? after : 0;
    hk_fill_run(node, present_scheme, run->address - before * bytes, run->index - before, before);
    hk_fill_run(node, present_scheme, run->address + run->count * bytes, run->index + run->count, after);
    *run = (Run){run->address - before * bytes, run->index - before, before + run->count + after, 1, 0};
}

static bool are_sound(const char *address, int64_t count, int64_t bytes)
{
    for (int64_t i = 0; i < count; i++, address += bytes) {
        int kind = bytes == sizeof(double)  ? fpclassify(*(const double *)address)
                   : bytes == sizeof(float) ? fpclassify(*(const float *)address)
                                            : FP_NORMAL;
        if (kind != FP_NORMAL && kind != FP_ZERO)
            return false;
    }
    return true;
}

const HkPlanNode *hk_data_spoilt(void)
{
    for (int node = 0; node < hk_plan.node_count; node++) {
        const HkPlanNode *number = &hk_nodes[node];
        const State *state = state_of(node);
        for (int64_t r = 0; number->kind == HK_NODE_REAL && number->is_written && r < state->run_count; r++)
            for (int64_t i = 0; i < state->runs[r].repeats; i++)
                if (!are_sound(state->runs[r].address + i * state->runs[r].stride_bytes,
                               state->runs[r].count << number->is_complex,
                               number->size_bytes >> number->is_complex))
                    return number;
    }
    return NULL;
}

void hk_data_print_kept(FILE *file)
{
    for (int node = 0, count = 0; node < hk_plan.node_count; node++)
        if (state_of(node)->is_kept)
            (void)fprintf(file, "%s%d", count++ ? ", " : "", node);
}
