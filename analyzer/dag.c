/* Builds the graph backwards, from what an iteration stores, tests and hands on. */
#include "analyzer/dag.h"

#include "analyzer/access/layout.h"

#include <math.h>

/* A stride up to this is served by vector loads and shuffles. */
enum { LONGEST_SHORT_STRIDE_BYTES = 32 };

typedef struct {
    const HkPath *path;
    HkValues *values;
    HkArena *arena;
    const HkLoop *loop;
    HkDag *dag;
    bool has_all_arms;
    GHashTable *nodes;  /* HkValue -> HkNode; also holds the guards already visited */
    GHashTable *loaded; /* element address -> the load that stands for it */
    GHashTable *stored; /* address -> the last store to it */
    bool is_indexed;    /* a point-wise kernel that takes its point as subscripts */
    HkList assumed;     /* HkAssumed */
} Builder;

/* What a point-wise kernel reads from a struct of settings is the same at every point of its caller's loop.
 */
static bool is_setting(const Builder *builder, const HkValue *value)
{
    return builder->is_indexed && value->kind == HK_VALUE_LOAD && hk_poly_term_count(value->args[0]) == 1 &&
           value->args[1]->kind == HK_VALUE_INPUT;
}

static bool is_hoisted(const Builder *builder, const HkValue *value)
{
    return !value->from ||
           (builder->loop->stmt ? !hk_value_varies_in(value, builder->loop)
                                : value->kind == HK_VALUE_INPUT || is_setting(builder, value));
}

/* Index arithmetic that strength reduction and addressing modes absorb. */
static bool is_index_arithmetic(const Builder *builder, const HkValue *value)
{
    if (value->kind != HK_VALUE_SUM && value->kind != HK_VALUE_PRODUCT)
        return value->kind == HK_VALUE_COUNTER || value->kind == HK_VALUE_ADDRESS ||
               is_hoisted(builder, value);
    for (int i = 0; i < value->arg_count; i++)
        if (!is_index_arithmetic(builder, value->args[i]))
            return false;
    return true;
}

static HkNode *add_node(Builder *builder, HkNode pattern)
{
    HkNode *node = hk_arena_copy(builder->arena, &pattern, sizeof pattern);
    node->index = builder->dag->nodes.count;
    HK_EACH (HkNode, input, node->inputs)
        input->uses++;
    hk_list_add(builder->arena, &builder->dag->nodes, node);
    return node;
}

static HkNode *node_of(Builder *builder, const HkValue *value);

static void add_address_inputs(Builder *builder, HkList *inputs, const HkValue *address)
{
    for (int i = 0; i < hk_poly_term_count(address); i++) {
        const HkValue *term = hk_poly_term(address, i, &(int64_t){});
        if (!is_index_arithmetic(builder, term))
            hk_list_add(builder->arena, inputs, node_of(builder, term));
    }
}

/* A stride that hangs on a size that is not set takes the value that the traffic model assumes. */
static const HkValue *bind_stride(Builder *builder, const HkValue *stride)
{
    HkSizes sizes = *builder->path->sizes;
    stride = hk_sizes_bind(&sizes, stride, false);
    if (stride->kind == HK_VALUE_INT)
        return stride;
    for (sizes.only_nest = builder->loop; sizes.only_nest->depth > 1;)
        sizes.only_nest = sizes.only_nest->parent;
    if (builder->assumed.count == 0)
        builder->assumed = hk_assume_sizes(&sizes, 2);
    g_autoptr(GHashTable) assumed = sizes.assumed = g_hash_table_new(nullptr, nullptr);
    HK_EACH (HkAssumed, size, builder->assumed)
        g_hash_table_insert(assumed, (void *)size->size, size);
    return hk_likely_address(&sizes, stride, 0);
}

static HkStride stride_of(Builder *builder, const HkValue *address, int64_t size_bytes)
{
    if (!builder->loop->stmt)
        return HK_STRIDE_UNIT;
    const HkValue *stride = hk_address_stride(builder->values, address, builder->loop);
    if (!stride) /* wrapped and clamped subscripts run straight at all but a few points */
        return address->from & HK_FROM_DATA ? HK_STRIDE_INDIRECT : HK_STRIDE_SHORT;
    stride = bind_stride(builder, stride);
    int64_t bytes = stride->kind == HK_VALUE_INT ? hk_gcd(stride->integer, 0) : INT64_MAX;
    return bytes == 0                            ? HK_STRIDE_NONE
           : bytes == size_bytes                 ? HK_STRIDE_UNIT
           : bytes <= LONGEST_SHORT_STRIDE_BYTES ? HK_STRIDE_SHORT
                                                 : HK_STRIDE_LONG;
}

static HkNode *load_node(Builder *builder, const HkValue *load)
{
    const HkValue *element = hk_poly_offset(builder->values, load->args[0], -load->integer);
    int64_t element_bytes =
        hk_type_is_number(load->source->type) ? load->source->type->size_bytes : load->type->size_bytes;
    HkNode pattern = {.work = load->array->is_in_memory ? HK_WORK_LOAD : HK_WORK_NONE,
                      .value = load,
                      .at = load->at,
                      .size_bytes = (int)load->type->size_bytes,
                      .stride = stride_of(builder, element, element_bytes)};
    add_address_inputs(builder, &pattern.inputs, element);
    const HkNode *earlier = g_hash_table_lookup(builder->loaded, element);
    pattern.is_duplicate = earlier != nullptr;
    if (earlier && earlier->value->integer == load->integer)
        pattern.work = HK_WORK_NONE;
    HkNode *node = add_node(builder, pattern);
    if (!earlier)
        g_hash_table_insert(builder->loaded, (void *)element, node);
    return node;
}

static HkTruth settled(const Builder *builder, const HkValue *condition)
{
    bool varies = builder->loop->stmt ? hk_value_varies_in(condition, builder->loop) : condition->from != 0;
    return builder->has_all_arms && varies ? HK_UNDECIDED : hk_path_decide(builder->path, condition);
}

static HkNode *work_node(Builder *builder, const HkValue *value)
{
    HkNode pattern = {.work = hk_value_work(value), .value = value, .at = value->at};
    bool tests_index = value->type == &hk_type_bool && hk_value_is_integral(value->args[0]) &&
                       is_index_arithmetic(builder, value->args[value->arg_count - 1]);
    if (tests_index)
        pattern.work = HK_WORK_NONE;
    for (int i = 0; i < value->arg_count; i++) {
        const HkValue *arg = value->args[i];
        if (hk_type_is_floating(arg->type))
            pattern.size_bytes = MAX(pattern.size_bytes,
                                     (int)(arg->type->element ? arg->type->element : arg->type)->size_bytes);
        if (value->type == &hk_type_bool && arg->kind == HK_VALUE_SUM && arg->arg_count == 1)
            arg = arg->args[0]; /* the comparison takes the constant */
        if (!tests_index && arg->kind != HK_VALUE_INT)
            hk_list_add(builder->arena, &pattern.inputs, node_of(builder, arg));
    }
    if (value->type->kind == HK_TYPE_REAL)
        pattern.size_bytes = MAX(pattern.size_bytes, (int)value->type->size_bytes);
    pattern.size_bytes = pattern.size_bytes ? pattern.size_bytes : 4;
    return add_node(builder, pattern);
}

static HkNode *make_node(Builder *builder, const HkValue *value)
{
    if (is_index_arithmetic(builder, value) || (value->kind > HK_VALUE_OP && value->kind != HK_VALUE_LOAD))
        return add_node(builder, (HkNode){.work = HK_WORK_NONE,
                                          .value = value,
                                          .at = value->at,
                                          .is_invariant = is_hoisted(builder, value)});
    if (value->kind == HK_VALUE_LOAD)
        return load_node(builder, value);
    HkTruth truth = hk_value_is_op(value, HK_OP_SELECT) ? settled(builder, value->args[0]) : HK_UNDECIDED;
    if (truth == HK_UNDECIDED)
        return work_node(builder, value);
    if (!is_hoisted(builder, value->args[0]))
        node_of(builder, value->args[0]);
    return node_of(builder, value->args[2 - truth]);
}

static HkNode *node_of(Builder *builder, const HkValue *value)
{
    HkNode *node = g_hash_table_lookup(builder->nodes, value);
    if (!node)
        g_hash_table_insert(builder->nodes, (void *)value, node = make_node(builder, value));
    return node;
}

static void add_guard(Builder *builder, const HkGuard *guard)
{
    for (; guard && g_hash_table_add(builder->nodes, (void *)guard); guard = guard->outer)
        if (!guard->is_loop_bound && !is_hoisted(builder, guard->condition))
            node_of(builder, hk_value_is_op(guard->condition, HK_OP_NOT) ? guard->condition->args[0]
                                                                         : guard->condition);
}

static bool is_conditional(const Builder *builder, const HkGuard *guard)
{
    while (guard && (guard->is_loop_bound || settled(builder, guard->condition) != HK_UNDECIDED))
        guard = guard->outer;
    return guard != nullptr;
}

static void add_store(Builder *builder, const HkAccess *store)
{
    HkNode pattern = {.work = HK_WORK_STORE,
                      .value = store->value,
                      .store = store,
                      .at = store->source->at,
                      .size_bytes = (int)store->size_bytes,
                      .stride = stride_of(builder, store->address, store->size_bytes),
                      .is_masked = builder->has_all_arms && is_conditional(builder, store->block->guard)};
    hk_list_add(builder->arena, &pattern.inputs, node_of(builder, store->value));
    add_address_inputs(builder, &pattern.inputs, store->address);
    if (!store->array->is_in_memory || pattern.stride == HK_STRIDE_NONE)
        pattern.work = HK_WORK_NONE;
    HkNode *earlier = g_hash_table_lookup(builder->stored, store->address);
    if (earlier) {
        earlier->work = HK_WORK_NONE;
        earlier->is_duplicate = true;
        pattern.is_masked = false;
    }
    g_hash_table_insert(builder->stored, (void *)store->address, add_node(builder, pattern));
}

static void add_block(Builder *builder, const HkBlock *block)
{
    bool has_effect = block->arguments.count > 0 || block == builder->loop->last;
    for (int i = 0; i < HK_FLOP_KINDS; i++)
        builder->dag->written[i] += block->written[i];
    HK_EACH (const HkAccess, access, block->accesses)
        if (access->is_store) {
            add_store(builder, access);
            has_effect = true;
        }
    HK_EACH (const HkValue, argument, block->arguments)
        if (!is_index_arithmetic(builder, argument))
            node_of(builder, argument)->uses++;
    if (has_effect)
        add_guard(builder, block->guard);
}

static void add_carry(Builder *builder, const HkCarried *carried, const HkValue *symbol, const HkValue *next)
{
    if (hk_value_is_op(symbol, HK_OP_COMPLEX)) {
        for (int i = 0; i < 2; i++)
            add_carry(builder, carried, symbol->args[i], next->args[i]);
        return;
    }
    HkNode *to = g_hash_table_lookup(builder->nodes, symbol),
           *from = g_hash_table_lookup(builder->nodes, next);
    if (to && from && to != from)
        hk_list_add(builder->arena, &builder->dag->carries,
                    HK_MAKE(builder->arena, HkCarry, from, to, 1, carried->variable));
}

static void add_scalars(Builder *builder)
{
    const HkLoop *loop = builder->loop;
    HK_EACH (const HkCarried, carried, loop->carried)
        if (!carried->step && hk_carried_is_live(carried) && carried->next != carried->symbol)
            node_of(builder, carried->next)->uses++;
    HK_EACH (const HkCarried, carried, loop->carried)
        if (!carried->step)
            add_carry(builder, carried, carried->symbol, carried->next);
    HK_EACH (const HkValue, output, builder->path->sizes->flow->outputs)
        if (!loop->stmt)
            node_of(builder, output)->uses++;
}

/* An element that every iteration reads and writes at one address is kept in a register. */
static void promote_invariant_elements(Builder *builder)
{
    HK_EACH (HkNode, node, builder->dag->nodes)
        if (node->work == HK_WORK_LOAD && node->stride == HK_STRIDE_NONE &&
            g_hash_table_contains(builder->stored, hk_poly_offset(builder->values, node->value->args[0],
                                                                  -node->value->integer)))
            node->work = HK_WORK_NONE;
}

static void add_all_arms(Builder *builder)
{
    const HkLoop *loop = builder->loop;
    g_autofree bool *is_reached = g_new0(bool, (size_t)loop->blocks.count);
    is_reached[0] = true;
    HK_EACH (const HkBlock, block, loop->blocks) {
        if (!is_reached[block_index] || isnan(builder->path->onward[block_index]))
            continue;
        add_block(builder, block);
        HkTruth truth = block->condition ? settled(builder, block->condition) : HK_HOLDS;
        for (int arm = 0; arm < 2; arm++)
            if (block->next[arm] && truth != (arm ? HK_HOLDS : HK_FAILS))
                is_reached[block->next[arm]->index] = true;
    }
}

static bool is_indexed(const HkLoop *body)
{
    HK_EACH (const HkBlock, block, body->blocks)
        HK_EACH (const HkAccess, access, block->accesses)
            if (hk_poly_term_count(access->address) > 1)
                return true;
    return false;
}

HkDag *hk_dag_new(const HkPath *path, bool has_all_arms)
{
    HkFlow *flow = path->sizes->flow;
    g_autoptr(GHashTable) nodes = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) loaded = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) stored = g_hash_table_new(nullptr, nullptr);
    Builder builder = {path,
                       &flow->values,
                       flow->arena,
                       path->loop,
                       HK_MAKE(flow->arena, HkDag, .loop = path->loop, .share = path->share),
                       has_all_arms,
                       nodes,
                       loaded,
                       stored,
                       !path->loop->stmt && is_indexed(path->loop)};
    if (has_all_arms)
        add_all_arms(&builder);
    else
        HK_EACH (const HkBlock, block, path->blocks)
            add_block(&builder, block);
    add_scalars(&builder);
    promote_invariant_elements(&builder);
    if (path->loop->stmt)
        hk_dag_relate_iterations(&flow->values, builder.dag);
    return builder.dag;
}

const char *hk_node_label(HkValues *values, const HkNode *node)
{
    if (node->store)
        return hk_expr_text(values->arena, node->store->source);
    const HkValue *value = node->value;
    if (node->inputs.count == 0 || value->kind == HK_VALUE_LOAD)
        return hk_value_text(values, value);
    return hk_op_info(value->kind == HK_VALUE_OP    ? value->op
                      : value->kind == HK_VALUE_SUM ? HK_OP_ADD
                                                    : HK_OP_MUL)
        ->name;
}
