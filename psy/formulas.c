/* From the flow of one invocation to the formulas of its stage. */
#include "analyzer/flow/flow.h"
#include "psy/schedule.h"

#include <math.h>
#include <string.h>

enum { FURTHEST_OFFSET = 16 };

typedef struct {
    HkSchedule *schedule;
    HkStage *stage;
    HkFlow *flow;
    const HkLoop *loops[2]; /* along i and j */
    GHashTable *known;      /* HkValue -> HkTerm */
    const char *fault;
} Reader;

G_GNUC_PRINTF(2, 3) static const HkTerm *refuse(Reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    reader->fault = reader->fault ? reader->fault : hk_arena_printf(reader->schedule->arena, "%s", text);
    return hk_term_int(reader->schedule, 0);
}

static const char *kept(const Reader *reader, const char *text)
{
    return text ? hk_arena_printf(reader->schedule->arena, "%s", text) : nullptr;
}

/* Its first name is how the algorithm reaches it, and any others are the kernels' own. */
static const char *path_of(const HkValue *scalar)
{
    return (scalar->kind == HK_VALUE_INPUT || scalar->kind == HK_VALUE_LOAD) && !scalar->scope
               ? hk_value_name(scalar)
               : nullptr;
}

/* Whether its name leaves out no subscript. */
static bool is_nameable(const HkArray *array)
{
    return !array || (!array->is_rows && !strstr(array->name, "[]") && is_nameable(array->holder));
}

/* The length of a row, if a term is that times the counter of the rows. */
static const HkValue *row_length_in(const Reader *reader, const HkValue *term)
{
    for (int i = 0; i < 2 && hk_poly_factor_count(term) == 2; i++)
        if (hk_poly_factor(term, i) == reader->loops[1]->counter && path_of(hk_poly_factor(term, 1 - i)))
            return hk_poly_factor(term, 1 - i);
    return nullptr;
}

/* An address must be field + (j + dj) * width + i + di. Returns a read of that, or nullptr. */
static const HkTerm *point_at(Reader *reader, const HkValue *address, const HkArray *array,
                              const HkType *type)
{
    HkValues *values = &reader->flow->values;
    const HkValue *anchor = hk_poly_anchor(address), *width = nullptr, *along;
    for (int i = 0; i < hk_poly_term_count(address) && !width; i++)
        width = row_length_in(reader, hk_poly_term(address, i, &(int64_t){}));
    const char *path = !anchor || anchor->kind != HK_VALUE_LOAD ? array->name
                       : is_nameable(anchor->array)             ? anchor->variable
                                                                : nullptr;
    if (!anchor || !width || anchor->scope || !path || anchor->kind == HK_VALUE_ADDRESS ||
        type->kind == HK_TYPE_COMPLEX || (anchor->kind != HK_VALUE_INPUT && anchor->kind != HK_VALUE_LOAD))
        return nullptr;
    const HkValue *across = hk_poly_split(values, hk_poly_add(values, address, -1, anchor), width, &along);
    int offset[2];
    for (int axis = 0; axis < 2; axis++) {
        const HkValue *rest =
            hk_poly_add(values, axis ? across : along, -type->size_bytes, reader->loops[axis]->counter);
        if (rest->kind != HK_VALUE_INT || rest->integer % type->size_bytes != 0 ||
            hk_gcd(rest->integer / type->size_bytes, 0) > FURTHEST_OFFSET)
            return nullptr;
        offset[axis] = (int)(rest->integer / type->size_bytes) - reader->stage->points.first[axis];
    }
    hk_list_add_text(reader->schedule->arena, &reader->schedule->row_lengths, kept(reader, path_of(width)));
    return hk_term_read(reader->schedule, hk_schedule_field(reader->schedule, path, type), offset[0],
                        offset[1]);
}

static const HkTerm *term_of(Reader *reader, const HkValue *value);

static const HkValue *first_choice(const HkValue *value)
{
    g_assert(value);
    const HkValue *found = hk_value_is_op(value, HK_OP_SELECT) ? value->args[0]
                           : value->type == &hk_type_bool      ? value
                                                               : nullptr;
    for (int i = 0; !found && hk_value_is_formula(value) && i < value->arg_count; i++)
        found = first_choice(value->args[i]);
    return found;
}

typedef struct {
    const HkValue *condition, *truth;
} Choice;

static const HkValue *decide(const HkValue *part, void *choice)
{
    return part == ((const Choice *)choice)->condition ? ((const Choice *)choice)->truth : nullptr;
}

/* The flow passes a stored value straight to its load, unless it cannot tell whether they meet. */
static bool may_follow_store(const HkValue *load)
{
    return load->args[1]->kind != HK_VALUE_HEAD && load->args[1]->kind != HK_VALUE_INPUT;
}

/* A subscript that data chooses, as an upwind scheme's is, becomes a choice between reads. */
static const HkTerm *read_at(Reader *reader, const HkValue *load, const HkValue *address)
{
    HkValues *values = &reader->flow->values;
    const HkValue *condition = first_choice(address);
    const HkTerm *arms[2] = {condition ? nullptr
                                       : point_at(reader, address, load->array, load->source->type)};
    HK_EACH (const HkWrite, write, reader->stage->writes)
        if (arms[0] == hk_term_read(reader->schedule, write->field, 0, 0) && may_follow_store(load))
            return refuse(reader, "reads %s back after it may have written it; keep the value in a variable",
                          write->field->path);
    if (!condition)
        return arms[0] ? arms[0]
                       : refuse(reader,
                                "reads %s, which is neither a scalar nor a field at a fixed offset from (i, "
                                "j); subscript fields as [j * width + i]",
                                hk_value_text(values, load));
    for (int arm = 0; arm < 2; arm++)
        arms[arm] = read_at(
            reader, load,
            hk_value_rewrite(values, address, decide, &(Choice){condition, hk_value_int(values, !arm)}));
    return hk_term_op(reader->schedule, HK_OP_SELECT, term_of(reader, condition), arms[0], arms[1]);
}

/* The terms whose sign is `side`, as positive ones; or with 0 all of them. Then the constant. */
static const HkTerm *sum_of(Reader *reader, const HkValue *sum, int side, int64_t constant)
{
    HkSchedule *schedule = reader->schedule;
    const HkTerm *total = nullptr;
    for (int i = 0; i < hk_poly_term_count(sum); i++) {
        int64_t scale;
        const HkTerm *part = term_of(reader, hk_poly_term(sum, i, &scale));
        bool subtracts = scale < 0 && !side;
        if (side && (scale < 0) != (side < 0))
            continue;
        part = scale == 1 || scale == -1
                   ? part
                   : hk_term_op(schedule, HK_OP_MUL, hk_term_int(schedule, hk_gcd(scale, 0)), part, nullptr);
        total = total       ? hk_term_op(schedule, subtracts ? HK_OP_SUB : HK_OP_ADD, total, part, nullptr)
                : subtracts ? hk_term_op(schedule, HK_OP_NEG, part, nullptr, nullptr)
                            : part;
    }
    if (!total || !constant)
        return total ? total : hk_term_int(schedule, constant);
    return hk_term_op(schedule, constant < 0 ? HK_OP_SUB : HK_OP_ADD, total,
                      hk_term_int(schedule, hk_gcd(constant, 0)), nullptr);
}

/* Integers are compared as a sum with 0, and are put back on two sides. */
static const HkTerm *comparison_of(Reader *reader, HkOp op, const HkValue *sum)
{
    int64_t constant = hk_poly_constant(sum);
    bool is_left = sum_of(reader, sum, -1, 0)->kind == HK_TERM_CONSTANT;
    return hk_term_op(reader->schedule, op, sum_of(reader, sum, -1, is_left ? -constant : 0),
                      sum_of(reader, sum, 1, is_left ? 0 : constant), nullptr);
}

static const HkTerm *operation_of(Reader *reader, const HkValue *value)
{
    HkOp op = value->kind == HK_VALUE_PRODUCT ? HK_OP_MUL : value->op;
    if (op == HK_OP_CLASSIFY || (op >= HK_OP_COMPLEX && op <= HK_OP_CONJ))
        return refuse(reader, "uses complex numbers, or isnan or its kin, which a layer cannot hold");
    if (op >= HK_OP_LT && op <= HK_OP_EQ && value->args[0]->kind == HK_VALUE_INT &&
        !value->args[0]->integer && value->args[1]->kind == HK_VALUE_SUM)
        return comparison_of(reader, op, value->args[1]);
    const HkTerm *args[3] = {};
    for (int i = 0; i < value->arg_count; i++)
        if (value->kind == HK_VALUE_PRODUCT && i > 1)
            args[1] = hk_term_op(reader->schedule, op, args[1], term_of(reader, value->args[i]), nullptr);
        else
            args[i] = term_of(reader, value->args[i]);
    g_assert(args[0]);
    bool has_own_type =
        op == HK_OP_CONVERT || (op > HK_OP_SELECT && value->type->kind != args[0]->type->kind);
    return has_own_type ? hk_term(reader->schedule,
                                  (HkTerm){HK_TERM_OP, value->type, .op = op, {args[0], args[1], args[2]}})
                        : hk_term_op(reader->schedule, op, args[0], args[1], args[2]);
}

static const HkTerm *real_of(Reader *reader, const HkValue *value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    bool is_single = value->type->size_bytes == sizeof(float);
    for (int digits = is_single ? 6 : 15; digits <= 17; digits++) {
        g_ascii_formatd(text, sizeof text, hk_arena_printf(reader->flow->arena, "%%.%dg", digits),
                        value->real);
        if (is_single ? (float)g_ascii_strtod(text, nullptr) == (float)value->real
                      : g_ascii_strtod(text, nullptr) == value->real)
            break;
    }
    const char *literal = isfinite(value->real)
                              ? hk_arena_printf(reader->schedule->arena, "%s%s%s", text,
                                                strpbrk(text, ".e") ? "" : ".0", is_single ? "f" : "")
                          : isnan(value->real) ? "NAN"
                          : value->real < 0    ? "-INFINITY"
                                               : "INFINITY";
    return hk_term(reader->schedule, (HkTerm){HK_TERM_CONSTANT, value->type, literal});
}

static const HkTerm *index_of(Reader *reader, const HkValue *counter)
{
    int axis = counter->loop == reader->loops[1], first = reader->stage->points.first[axis];
    const HkTerm *index = hk_term(reader->schedule, (HkTerm){HK_TERM_INDEX, hk_type_int(4, false),
                                                             axis ? "j" : "i", .varies = HK_IN_SPACE});
    return first
               ? hk_term_op(reader->schedule, HK_OP_SUB, index, hk_term_int(reader->schedule, first), nullptr)
               : index;
}

/* What the algorithm takes by value is expected to differ at each call. */
static const HkTerm *scalar_of(Reader *reader, const HkValue *value, const HkType *type)
{
    const HkArray *root = value->array;
    while (root->holder)
        root = root->holder;
    bool is_passed = root->var && hk_list_has(&reader->schedule->algorithm->parameters, root->var);
    if (!is_nameable(value->array) ||
        (!is_passed && (!root->var || !root->var->declaration || root->var->storage != HK_STORAGE_GLOBAL)))
        return refuse(reader, "reads %s, which the layer cannot name; pass it as an argument",
                      path_of(value));
    hk_list_add_text(reader->schedule->arena, &reader->schedule->holders, kept(reader, value->array->name));
    bool is_steady = !is_passed || !value->array->var;
    return hk_term(reader->schedule, (HkTerm){HK_TERM_SCALAR, type, kept(reader, path_of(value)),
                                              .varies = is_steady ? 0 : HK_IN_TIME});
}

static const HkTerm *convert(Reader *reader, const HkValue *value)
{
    if (value->type->kind == HK_TYPE_POINTER || value->type->size_bytes > 8)
        return refuse(reader, "works with a pointer's value or a long double, which a layer cannot hold");
    const HkType *declared =
        value->kind == HK_VALUE_LOAD && hk_type_is_number(value->source->type)   ? value->source->type
        : value->kind == HK_VALUE_INPUT && hk_type_is_number(value->array->type) ? value->array->type
                                                                                 : value->type;
    if (declared->is_unsigned && declared->size_bytes >= 4)
        return refuse(
            reader,
            "works with an unsigned int or long, which may wrap; use a signed type, or a shorter one");
    if (path_of(value))
        return scalar_of(reader, value, declared);
    switch (value->kind) {
    case HK_VALUE_INT:
        return hk_term_int(reader->schedule, value->integer);
    case HK_VALUE_REAL:
        return real_of(reader, value);
    case HK_VALUE_SUM:
        return sum_of(reader, value, 0, hk_poly_constant(value));
    case HK_VALUE_PRODUCT:
    case HK_VALUE_OP:
        return operation_of(reader, value);
    case HK_VALUE_COUNTER:
        return index_of(reader, value);
    case HK_VALUE_LOAD:
        return read_at(reader, value, value->args[0]);
    default:
        return refuse(reader, "uses %s, which is not set at each point",
                      hk_value_text(&reader->flow->values, value));
    }
}

static const HkTerm *term_of(Reader *reader, const HkValue *value)
{
    HkTerm *term = g_hash_table_lookup(reader->known, value);
    if (!term)
        g_hash_table_insert(reader->known, (void *)value, term = (HkTerm *)convert(reader, value));
    term->name = term->name ? term->name : kept(reader, value->variable);
    return term;
}

/* Two ways into a block that differ only in their last branch, as those of an if and its else do. */
static const HkTerm *either(HkSchedule *schedule, const HkTerm *a, const HkTerm *b)
{
    bool are_joins = a->kind == HK_TERM_OP && a->op == HK_OP_AND && b->kind == HK_TERM_OP &&
                     b->op == HK_OP_AND && a->args[0] == b->args[0];
    if (a == hk_term_op(schedule, HK_OP_NOT, b, nullptr, nullptr))
        return hk_term_int(schedule, 1);
    return are_joins ? hk_term_op(schedule, HK_OP_AND, a->args[0], either(schedule, a->args[1], b->args[1]),
                                  nullptr)
                     : hk_term_op(schedule, HK_OP_OR, a, b, nullptr);
}

static void add_store(Reader *reader, const HkAccess *store, const HkTerm *is_reached)
{
    const HkTerm *point = point_at(reader, store->address, store->array, store->source->type);
    if (!point || point->offset[0] || point->offset[1]) {
        refuse(reader, "writes %s, which is not a field at its own point",
               hk_expr_text(reader->flow->arena, store->source));
        return;
    }
    const HkTerm *value = term_of(reader, store->value);
    HkWrite *write = nullptr;
    HK_EACH (HkWrite, earlier, reader->stage->writes)
        write = earlier->field == point->field ? earlier : write;
    if (!write)
        hk_list_add(reader->schedule->arena, &reader->stage->writes,
                    write = HK_MAKE(reader->schedule->arena, HkWrite, point->field, point));
    ((HkGridField *)point->field)->is_written = true;
    if (value->type->size_bytes > point->type->size_bytes && value->kind != HK_TERM_CONSTANT)
        value = hk_term(reader->schedule, (HkTerm){HK_TERM_OP, point->type, .op = HK_OP_CONVERT, {value}});
    write->value = hk_term_op(reader->schedule, HK_OP_SELECT, is_reached, value, write->value);
}

/* The first block tests the loop's bound, so the kernel starts in the one after. */
static void read_stores(Reader *reader)
{
    HkSchedule *schedule = reader->schedule;
    const HkList *blocks = &reader->loops[0]->blocks;
    const HkTerm **reached = HK_NEW_ARRAY(reader->flow->arena, const HkTerm *, blocks->count);
    reached[((const HkBlock *)blocks->items[0])->next[0]->index] = hk_term_int(schedule, 1);
    HK_EACH (const HkBlock, block, *blocks) {
        const HkTerm *here = reached[block_index];
        HK_EACH (const HkAccess, access, block->accesses)
            if (here && access->is_store &&
                !(access->array->var && !hk_var_outlives_call(access->array->var)))
                add_store(reader, access, here);
        const HkTerm *condition = here && block->condition ? term_of(reader, block->condition) : nullptr;
        for (int arm = 0; here && arm < 2 && block->next[arm]; arm++) {
            const HkTerm *way = condition ? hk_term_op(schedule, HK_OP_AND, here,
                                                       arm ? hk_term_op(schedule, HK_OP_NOT, condition,
                                                                        nullptr, nullptr)
                                                           : condition,
                                                       nullptr)
                                          : here,
                         **next = &reached[block->next[arm]->index];
            *next = *next ? either(schedule, *next, way) : way;
        }
    }
}

static bool read_range(Reader *reader, int axis)
{
    const HkLoop *loop = reader->loops[axis];
    const HkValue *bound =
        loop->bounds.count == 1 && !loop->may_leave_early ? loop->bounds.items[0] : nullptr;
    int64_t scale = 0;
    const char *size =
        bound && hk_poly_term_count(bound) == 1 ? path_of(hk_poly_term(bound, 0, &scale)) : nullptr;
    HK_EACH (const HkCarried, counter, loop->carried)
        if (counter->step && counter->first->kind == HK_VALUE_INT &&
            strcmp(counter->variable->name, axis ? "hk_j" : "hk_i") == 0 && scale == 1 &&
            g_strcmp0(size, hk_arena_printf(reader->flow->arena, "%s->n%c", reader->schedule->grid,
                                            "xy"[axis])) == 0) {
            reader->stage->points.first[axis] = (int)counter->first->integer;
            reader->stage->points.beyond[axis] = (int)(hk_poly_constant(bound) + counter->first->integer - 1);
            return true;
        }
    return false;
}

static void read_nest(Reader *reader)
{
    const HkLoop *loop = reader->flow->body;
    for (int axis = 1; axis >= 0 && loop->children.count == 1; axis--)
        reader->loops[axis] = loop = loop->children.items[0];
    const char *problem = reader->flow->problem ? reader->flow->problem : loop->problem;
    if (problem)
        refuse(reader, "holds %s", problem);
    else if (loop->unseen.count > 0)
        refuse(reader, "calls %s(), whose body is not in reach; name its file too",
               ((const HkFunction *)loop->unseen.items[0])->name);
    else if (loop->children.count > 0)
        refuse(reader, "has a loop of its own, other than one of up to %d constant trips",
               HK_MOST_UNROLLED_TRIPS);
    else if (!reader->loops[0] || !read_range(reader, 0) || !read_range(reader, 1))
        refuse(reader, "is not invoked on constant points of %s, the algorithm's first parameter",
               reader->schedule->grid);
    else if (reader->flow->outputs.count > 0)
        refuse(reader, "sets a variable that outlives it; a kernel may write only fields at its own point");
    else
        read_stores(reader);
}

const char *hk_stage_read(HkSchedule *schedule, HkStage *stage, HkList stmts)
{
    HkFunction alone = *schedule->algorithm;
    alone.body = stmts, alone.summary = nullptr;
    g_autoptr(HkFlow) flow = hk_flow_new(&alone, true);
    g_autoptr(GHashTable) known = g_hash_table_new(nullptr, nullptr);
    Reader reader = {schedule, stage, flow, .known = known};
    read_nest(&reader);
    return reader.fault ? reader.fault : stage->writes.count ? nullptr : "writes no field";
}
