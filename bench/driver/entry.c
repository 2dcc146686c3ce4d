/* A point-wise function is told its point in one of two ways: by indices into whole arrays, or by being given
 * single values, which then come from arrays of the driver's. */
#include "bench/driver/entry.h"

#include <math.h>
#include <string.h>

/* A factor that is not known counts as this much when strides are compared. */
constexpr double UNKNOWN_FACTOR = 1e6;

typedef struct {
    const HkVar *parameter;
    double stride;
} Index;

static bool is_set(const HkSizes *sizes, const HkVar *parameter)
{
    HK_EACH (const HkSetting, setting, sizes->options->settings)
        if (hk_sizes_is_called(sizes, parameter->name, setting->name))
            return true;
    return false;
}

/* `a[j * nx + i]` treats j and nx alike, so only their names tell them apart. */
static bool is_named_like_an_index(const char *name)
{
    return g_regex_match_simple("^([ijk][ijklcpxyz0-9]?|[clpexyz]|i(cell|col|lev|node|edge))$|^(?!n).*(idx|"
                                "index|cell|point|node|row|col)$",
                                name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static double stride_in(const HkValue *address, const HkVar *parameter)
{
    double least = INFINITY;
    for (int i = 0; i < hk_poly_term_count(address); i++) {
        int64_t coefficient;
        const HkValue *term = hk_poly_term(address, i, &coefficient);
        for (int f = 0; f < hk_poly_factor_count(term); f++)
            if (hk_poly_factor(term, f)->kind == HK_VALUE_INPUT &&
                hk_poly_factor(term, f)->array->var == parameter)
                least = MIN(least,
                            fabs((double)coefficient) * pow(UNKNOWN_FACTOR, hk_poly_factor_count(term) - 1));
    }
    return least;
}

static int by_stride(const void *a, const void *b)
{
    return (((const Index *)a)->stride > ((const Index *)b)->stride) -
           (((const Index *)a)->stride < ((const Index *)b)->stride);
}

static HkList find_indices(const HkSizes *sizes)
{
    HkList indices = {};
    HK_EACH (const HkVar, parameter, sizes->flow->function->parameters) {
        double stride = INFINITY;
        if (parameter->type->kind != HK_TYPE_INT || is_set(sizes, parameter) ||
            !is_named_like_an_index(parameter->name))
            continue;
        HK_EACH (const HkBlock, block, sizes->flow->body->blocks)
            HK_EACH (const HkAccess, access, block->accesses)
                stride = MIN(stride, stride_in(access->address, parameter));
        if (isfinite(stride))
            hk_list_add(sizes->unit_arena, &indices, HK_MAKE(sizes->unit_arena, Index, parameter, stride));
    }
    hk_list_sort(&indices, by_stride);
    return indices;
}

/* Whether it stands for one real number: as itself, or as a pointer through which one alone is reached. */
static bool is_single_value(const HkSizes *sizes, const HkVar *parameter)
{
    const HkType *type = parameter->type;
    if (type->kind != HK_TYPE_POINTER)
        return hk_type_is_floating(type) && !is_set(sizes, parameter);
    HK_EACH (const HkBlock, block, sizes->flow->body->blocks)
        HK_EACH (const HkAccess, access, block->accesses)
            if (access->array->holder && access->array->holder->var == parameter &&
                access->address->kind != HK_VALUE_INPUT)
                return false;
    return hk_type_is_floating(type->element) && !sizes->flow->function->is_fortran && !parameter->is_alias;
}

static const HkVar *new_parameter(HkFunction *function, const char *name, const HkType *element, int rank)
{
    HkArena *arena = function->arena;
    const HkVar *var = HK_MAKE(
        arena, HkVar, name, rank ? hk_type_pointer(arena, element) : element, HK_STORAGE_PARAMETER, function,
        .is_restrict = rank, .declaration = HK_MAKE(arena, HkDeclaration, .element = element, .rank = rank));
    hk_list_add(arena, &function->parameters, var);
    return var;
}

static const HkExpr *element_of(const HkEntry *entry, const HkVar *array)
{
    HkArena *arena = entry->callee->arena;
    return hk_expr_index(arena, hk_expr_var(arena, entry->callee->at, array),
                         hk_expr_var(arena, entry->callee->at, entry->counters.items[0]));
}

static const HkExpr *argument_for(const HkSizes *sizes, HkEntry *entry, const HkList *indices,
                                  const HkVar *parameter)
{
    HkFunction *loops = (HkFunction *)entry->function;
    HkArena *arena = loops->arena;
    HK_EACH (const Index, index, *indices)
        if (index->parameter == parameter)
            return hk_expr_var(arena, loops->at, entry->counters.items[index_index]);
    bool is_spread = indices->count == 0 && is_single_value(sizes, parameter);
    if (is_spread && parameter->type->kind != HK_TYPE_POINTER)
        return element_of(entry, new_parameter(loops, parameter->name, parameter->type, 1));
    parameter = hk_arena_copy(arena, parameter, sizeof *parameter);
    hk_list_add(arena, &loops->parameters, parameter);
    if (parameter->type->kind == HK_TYPE_INT && strcmp(parameter->name, "n") == 0)
        entry->extent = parameter;
    return is_spread ? hk_expr_address(arena, element_of(entry, parameter))
                     : hk_expr_var(arena, loops->at, parameter);
}

static const HkVar *own_copy(const HkFunction *loops, const HkVar *original)
{
    HK_EACH (const HkVar, parameter, loops->parameters)
        if (original && parameter->name == original->name)
            return parameter;
    return nullptr;
}

/* The loops' parameters are copies of the callee's, and so must be the extents that those name. */
static void redeclare(const HkFunction *loops)
{
    HK_EACH (HkVar, parameter, loops->parameters) {
        HkDeclaration *own = parameter->declaration
                                 ? hk_arena_copy(loops->arena, parameter->declaration, sizeof *own)
                                 : nullptr;
        for (int d = 0; own && d <= own->rank; d++) {
            const HkVar **named = d < own->rank ? &own->extents[d] : &own->presence;
            *named = own_copy(loops, *named);
        }
        parameter->declaration = own;
    }
}

static void add_loops(HkEntry *entry)
{
    HkFunction *loops = (HkFunction *)entry->function;
    HkArena *arena = loops->arena;
    HkStmt *call = hk_stmt_add(arena, &loops->body, HK_STMT_CALL, loops->at);
    call->callee = (HkFunction *)entry->callee, call->arguments = entry->arguments,
    call->target = entry->target;
    int first = entry->halo ? entry->halo + loops->is_fortran : 0;
    const HkExpr *end =
        hk_expr_arithmetic(arena, HK_OP_ADD, hk_expr_var(arena, loops->at, entry->extent),
                           hk_expr_int(arena, loops->at, &hk_type_index, first - 2 * entry->halo));
    HkList names = {};
    HK_EACH (const HkVar, counter, entry->counters) {
        hk_function_wrap_in_loop(arena, loops, counter, hk_expr_int(arena, loops->at, &hk_type_index, first),
                                 end);
        hk_list_add(arena, &names, counter->name);
    }
    entry->assumption =
        entry->halo
            ? hk_arena_printf(arena, "%s() is called from a loop over %s, each from %d to n-%d", loops->name,
                              hk_list_join(arena, &names, "and", HK_MOST_RANK), first, 2 - loops->is_fortran)
            : hk_arena_printf(arena,
                              "%s() is called from a loop over arrays of n values; --set holds one still",
                              loops->name);
}

static void call_at_each_point(const HkSizes *sizes, HkEntry *entry)
{
    const HkFunction *callee = entry->callee;
    HkArena *arena = callee->arena;
    HkList indices = find_indices(sizes);
    HkFunction *loops =
        HK_MAKE(arena, HkFunction, callee->name, callee->at, callee->last_line,
                .is_fortran = callee->is_fortran, .is_defined = true, .is_reported = true, .arena = arena);
    entry->function = loops;
    entry->halo = indices.count > 0;
    for (int i = 0; i < MAX(indices.count, 1); i++) {
        const HkVar *like = indices.count ? ((const Index *)indices.items[i])->parameter : nullptr;
        hk_list_add(arena, &entry->counters,
                    HK_MAKE(arena, HkVar, like ? like->name : "point", like ? like->type : &hk_type_index,
                            HK_STORAGE_LOCAL, loops));
    }
    HK_EACH (const HkVar, parameter, callee->parameters)
        hk_list_add(arena, &entry->arguments, argument_for(sizes, entry, &indices, parameter));
    if (callee->result && hk_type_is_number(callee->result->type))
        entry->target = element_of(entry, new_parameter(loops, "result", callee->result->type, 1));
    entry->extent = entry->extent ? entry->extent : new_parameter(loops, "n", hk_type_int(4, false), 0);
    redeclare(loops);
    add_loops(entry);
}

/* One that takes whole arrays and no index, such as a 3 by 3 product, is timed a call at a time. */
static bool is_point_wise(const HkSizes *sizes)
{
    const HkFlow *flow = sizes->flow;
    if (flow->body->children.count > 0 || flow->body->looping_callee)
        return false;
    HK_EACH (const HkVar, parameter, flow->function->parameters)
        if (is_single_value(sizes, parameter))
            return true;
    return find_indices(sizes).count > 0;
}

HkEntry hk_entry_for(const HkSizes *sizes)
{
    const HkFunction *callee = sizes->flow->function;
    HkEntry entry = {callee, callee};
    if (is_point_wise(sizes)) {
        call_at_each_point(sizes, &entry);
        return entry;
    }
    HK_EACH (const HkVar, parameter, callee->parameters)
        hk_list_add(callee->arena, &entry.arguments, hk_expr_var(callee->arena, callee->at, parameter));
    if (callee->result && hk_type_is_number(callee->result->type))
        entry.target = hk_expr_var(callee->arena, callee->at,
                                   new_parameter(HK_MAKE(callee->arena, HkFunction, .arena = callee->arena),
                                                 "the result", callee->result->type, 0));
    return entry;
}

const HkVar *hk_entry_variable(const HkExpr *argument)
{
    while (argument->kind != HK_EXPR_VAR)
        argument = argument->args[0];
    return argument->var;
}
