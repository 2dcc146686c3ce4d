/* Evaluates statements and calls, and with them a whole function. */
#include "analyzer/flow/walk.h"
#include "analyzer/summary.h"

#include <string.h>

/* Work budgets, in expression nodes evaluated. */
enum { STEPS_FOR_LOOPING_CALLEES = 400000, STEPS_FOR_ANY_CALLEE = 4000000, DEEPEST_CALL = 64 };
/* A callee with loops changes the caller's kernels only if it is small enough to set a size or to be
 * unrolled. These are in statements: for one outside any loop, for one inside, and for all of them together.
 */
enum { SMALL_CALLEE = 60, SMALL_CALLEE_IN_LOOP = 400, ALL_SMALL_CALLEES = 2000 };
enum { MOST_GUESSES_LISTED = 200 };

/* Where control cannot reach the test, a jump may still land on a label in either arm. */
static void walk_if(HkWalk *walk, const HkStmt *stmt)
{
    HkList *held = &walk->pass->held;
    HkState other =
        walk->state.block ? hk_state_branch(walk, hk_walk_value(walk, stmt->value), stmt->at) : walk->state;
    hk_list_add(walk->arena, held, &other);
    hk_walk_stmts(walk, &stmt->body);
    HkState then = hk_state_share(walk);
    walk->state = other;
    other = then;
    hk_walk_stmts(walk, &stmt->otherwise);
    held->count--;
    walk->values->at = stmt->at;
    hk_state_join(walk, then);
    hk_state_widen(walk);
}

static void note_problem(HkWalk *walk, const char *what, HkPosition at)
{
    HkLoop *loop = walk->pass->loop;
    if (!loop->problem)
        loop->problem = hk_arena_printf(walk->arena, "%s at line %d", what, at.line);
}

static bool is_allocator(const HkFunction *callee)
{
    return callee->is_library && (strstr(callee->name, "alloc") || strstr(callee->name, "memalign"));
}

/* A callee that is not followed may set the integers that outlive a call. If even its body is not in reach,
 * only a zero or a one is doubted: those are what a size is before it has been read. */
static void forget_globals(HkWalk *walk, const HkStmt *call)
{
    const HkFunction *callee = call->callee;
    if (callee->is_defined) {
        HK_EACH (const HkVar, var, hk_function_summary(callee)->assigned) {
            const HkArray *array = hk_array_of_variable(walk, var);
            if (hk_state_get(&walk->state, array) != array->initial)
                hk_memory_clobber(walk, hk_array_address(walk, var), call);
        }
        return;
    }
    for (int i = 0; !callee->is_library && !walk->pass->loop->stmt && i < walk->globals.count; i++) {
        const HkArray *array = walk->globals.items[i];
        const HkValue *value = hk_state_get(&walk->state, array);
        if (hk_value_is_int(value, 0) || hk_value_is_int(value, 1))
            hk_memory_clobber(walk, hk_array_address(walk, array->var), call);
    }
}

static void forget_results(HkWalk *walk, const HkStmt *call)
{
    HK_EACH (const HkVar, parameter, call->callee->parameters) {
        const HkExpr *argument =
            parameter_index < call->arguments.count ? call->arguments.items[parameter_index] : nullptr;
        if (argument && hk_expr_is_place(argument) && hk_type_is_number(argument->type) &&
            hk_list_has(&hk_function_summary(call->callee)->results, parameter))
            hk_memory_store(walk, hk_walk_address(walk, argument), argument->type,
                            hk_walk_unknown(walk, argument->type, argument), argument);
    }
}

/* What nothing is known of, and nothing has copied, need not be forgotten. */
static bool is_in_doubt(const HkWalk *walk, const HkArray *array)
{
    const HkVar *var = array->var;
    if (hk_type_is_floating(array->type) || array->is_restrict ||
        (var && (var->is_restrict || var->is_const)))
        return false;
    if (!var || g_hash_table_contains(walk->watched, var))
        return true;
    return (var->storage >= HK_STORAGE_STATIC || var->is_shared) &&
           hk_state_get(&walk->state, array) != array->initial;
}

static void forget_all_in_reach(HkWalk *walk, const HkStmt *call)
{
    for (int i = 0, count = walk->arrays.count; i < count; i++)
        if (is_in_doubt(walk, walk->arrays.items[i]))
            hk_memory_forget(walk, walk->arrays.items[i], call);
    /* Fortran passes a number by its address, whatever the IR says. */
    HK_EACH (const HkExpr, argument, call->arguments) {
        bool is_passed = walk->flow->function->is_fortran && !call->callee->is_defined &&
                         argument->kind == HK_EXPR_VAR && argument->type->kind == HK_TYPE_INT &&
                         (argument->var->is_reference || argument->var->storage == HK_STORAGE_LOCAL);
        HkArray *array = is_passed ? hk_array_of_variable(walk, argument->var) : nullptr;
        if (array && !hk_state_get(&walk->state, array)->scope)
            hk_memory_forget(walk, array, call);
    }
}

static void call_unseen(HkWalk *walk, const HkStmt *call, const HkValue *const *arguments)
{
    const HkFunction *callee = call->callee;
    HK_EACH (const HkExpr, argument, call->arguments) {
        const HkValue *value = arguments[argument_index];
        hk_list_add(walk->arena, &walk->state.block->arguments, value);
        const HkValue *anchor = hk_poly_anchor(value);
        if (anchor && argument->type->kind == HK_TYPE_POINTER && !argument->type->points_to_const)
            hk_memory_clobber(walk, value, call);
        if (anchor && is_allocator(callee) && anchor->target && anchor->target->is_scalar &&
            anchor->target->type->kind == HK_TYPE_POINTER)
            hk_array_at(walk, hk_state_get(&walk->state, anchor->target))->is_distinct = true;
    }
    if (walk->watched && !callee->is_library)
        forget_all_in_reach(walk, call);
    forget_globals(walk, call);
    forget_results(walk, call);
    hk_list_add_once(walk->arena, &walk->pass->loop->unseen, callee);
    hk_list_add_once(walk->arena, &walk->state.block->unseen, callee);
    walk->pass->has_worked |= !call->target;
    if (callee->does_io)
        walk->state.block->io = callee;
    if (call->target &&
        (call->target->type->kind == HK_TYPE_RECORD || call->target->type->kind == HK_TYPE_ARRAY)) {
        hk_memory_clobber(walk, hk_walk_address(walk, call->target), call);
    } else if (call->target) {
        const HkValue *result = hk_walk_unknown(walk, call->target->type, call);
        if (result->target && is_allocator(callee))
            result->target->is_distinct = true;
        hk_memory_store(walk, hk_walk_address(walk, call->target), call->target->type, result, call->target);
    }
    if (callee->never_returns)
        walk->state.block = nullptr;
}

/* Without a prototype in sight, the types of an argument and its parameter may not agree. */
static const HkValue *as_type(HkWalk *walk, const HkValue *value, const HkType *type, const void *origin)
{
    if (hk_type_is_floating(type) ? value->type == type : hk_value_is_integral(value))
        return value;
    return type->kind == HK_TYPE_REAL && value->type->kind == HK_TYPE_REAL
               ? hk_value_op(walk->values, HK_OP_CONVERT, type, value, nullptr, nullptr)
               : hk_walk_unknown(walk, type, origin);
}

static void pass_argument(HkWalk *walk, const HkVar *parameter, const HkExpr *argument, const HkValue *value)
{
    const HkExpr *place = hk_expr_var(walk->arena, walk->values->at, parameter);
    const HkType *type = parameter->type;
    if (type->kind == HK_TYPE_RECORD) {
        hk_walk_copy(walk, hk_array_address(walk, parameter), value, type, place, argument);
        return;
    }
    if (type->kind == HK_TYPE_OPAQUE)
        return;
    hk_memory_store(walk, hk_array_address(walk, parameter), type, as_type(walk, value, type, parameter),
                    place);
}

static void refuse_stray_jumps(HkWalk *walk, int expected)
{
    if (walk->pass->jumps.count > expected)
        walk->flow->problem = "a goto jumps into a loop, or back in a way that forms no loop";
    walk->pass->jumps.count = MIN(walk->pass->jumps.count, expected);
}

/* A parameter that stands for the caller's own variable or element, and what it held when the call began. */
typedef struct {
    const HkArray *parameter;
    const HkExpr *argument;
    const HkValue *address, *passed;
} Reference;

static void copy_back(HkWalk *walk, const HkList *references)
{
    HK_EACH (const Reference, reference, *references) {
        const HkValue *value = hk_state_get(&walk->state, reference->parameter);
        const HkType *type = reference->argument->type;
        if (value != reference->passed)
            hk_memory_store(walk, reference->address, type, as_type(walk, value, type, reference->argument),
                            reference->argument);
    }
}

static void call_inline(HkWalk *walk, const HkStmt *call, const HkValue *const *arguments)
{
    const HkFunction *callee = call->callee;
    const HkContext *caller = walk->context;
    void **context = hk_walk_recall(walk, caller, call);
    if (!*context)
        *context = HK_MAKE(walk->arena, HkContext, caller, callee, caller->depth + 1);
    walk->context = *context;
    HkList references = {};
    HK_EACH (const HkVar, parameter, callee->parameters) {
        const HkExpr *argument = call->arguments.items[parameter_index];
        pass_argument(walk, parameter, argument, arguments[parameter_index]);
        if (parameter->is_reference && hk_expr_is_place(argument) && hk_type_is_number(argument->type)) {
            const HkArray *own = hk_array_of_variable(walk, parameter);
            hk_list_add(walk->arena, &references,
                        HK_MAKE(walk->arena, Reference, own, argument, hk_walk_address(walk, argument),
                                hk_state_get(&walk->state, own)));
        }
    }
    int jumps = walk->pass->jumps.count;
    hk_walk_stmts(walk, &callee->body);
    refuse_stray_jumps(walk, jumps);
    walk->context = caller;
    if (walk->state.block)
        copy_back(walk, &references);
    if (call->target && callee->result && walk->state.block)
        hk_walk_assign(walk, call->target, hk_expr_var(walk->arena, call->at, callee->result));
}

/* Why a body that is in reach cannot be followed, or nullptr. */
static const char *obstacle(const HkWalk *walk, const HkStmt *call)
{
    g_assert(walk->context);
    const HkFunction *callee = call->callee;
    for (const HkContext *context = walk->context; context; context = context->caller)
        if (context->function == callee)
            return "which is recursive,";
    if (callee->damage)
        return "which has errors,";
    if (callee->is_tangled)
        return "whose gotos form no loops,";
    if (call->arguments.count < callee->parameters.count)
        return "with too few arguments,";
    if (walk->context->depth >= DEEPEST_CALL ||
        walk->steps > (callee->loops.count ? STEPS_FOR_LOOPING_CALLEES : STEPS_FOR_ANY_CALLEE))
        return "past the limit on inlining,";
    return nullptr;
}

/* Whether a callee's loops are left for the function's totals. The answer is the same in every pass. */
static bool is_put_off(HkWalk *walk, const HkStmt *call)
{
    const HkSummary *summary = hk_function_summary(call->callee);
    if (walk->follows_all || !summary->has_loops || walk->context->caller)
        return false;
    void **verdict = hk_walk_recall(walk, call, &walk->follows_all);
    if (!*verdict) {
        bool is_in_loop = walk->pass->loop->stmt != nullptr;
        bool follows = summary->statements <= (is_in_loop ? SMALL_CALLEE_IN_LOOP : SMALL_CALLEE) &&
                       walk->followed[is_in_loop] < ALL_SMALL_CALLEES;
        walk->followed[is_in_loop] += follows ? summary->statements : 0;
        *verdict = follows ? (void *)walk : (void *)call;
    }
    return *verdict == call;
}

static void put_off(HkWalk *walk, const HkStmt *call)
{
    walk->pass->loop->looping_callee = call->callee;
    walk->pass->holds_real_loop = true;
    walk->flow->lacks_work |= hk_function_summary(call->callee)->computes;
}

static void walk_call(HkWalk *walk, const HkStmt *call)
{
    if (hk_marker_named(call->callee->name))
        return;
    const HkValue **arguments = HK_NEW_ARRAY(walk->arena, const HkValue *, call->arguments.count);
    HK_EACH (const HkExpr, argument, call->arguments)
        arguments[argument_index] = hk_walk_value(walk, argument);
    walk->values->at = call->at;
    const char *why_not = call->callee->is_defined ? obstacle(walk, call) : nullptr;
    if (call->callee->is_defined && !walk->context->caller && !walk->pass->is_probe &&
        call->arguments.count >= call->callee->parameters.count)
        hk_list_add(
            walk->arena, &walk->flow->calls,
            HK_MAKE(walk->arena, HkCall, call->callee, arguments, call->at.line, walk->pass->loop->depth));
    if (why_not)
        note_problem(walk, hk_arena_printf(walk->arena, "a call to %s(), %s", call->callee->name, why_not),
                     call->at);
    bool waits = call->callee->is_defined && !why_not && is_put_off(walk, call);
    if (waits)
        put_off(walk, call);
    if (call->callee->is_defined && !why_not && !waits)
        call_inline(walk, call, arguments);
    else
        call_unseen(walk, call, arguments);
}

static void walk_stmt(HkWalk *walk, const HkStmt *stmt)
{
    walk->steps++;
    walk->values->at = stmt->at;
    if (stmt->kind == HK_STMT_LABEL) {
        hk_state_land(walk, stmt->label);
        hk_state_widen(walk);
    } else if (stmt->kind == HK_STMT_IF) {
        walk_if(walk, stmt);
    } else if (!walk->state.block) {
        return;
    } else if (stmt->kind == HK_STMT_ASSIGN) {
        hk_walk_assign(walk, stmt->target, stmt->value);
    } else if (stmt->kind == HK_STMT_CALL) {
        walk_call(walk, stmt);
    } else if (stmt->kind == HK_STMT_LOOP) {
        hk_walk_loop(walk, stmt);
    } else if (stmt->kind == HK_STMT_JUMP) {
        hk_state_jump(walk, stmt->label);
    } else if (stmt->kind == HK_STMT_GUESS) {
        if (!walk->pass->is_probe && walk->pass->loop->guesses.count < MOST_GUESSES_LISTED)
            hk_list_add_once(walk->arena, &walk->pass->loop->guesses, stmt->text);
    } else {
        note_problem(walk, stmt->text, stmt->at);
    }
}

void hk_walk_stmts(HkWalk *walk, const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts)
        walk_stmt(walk, stmt);
}

static void collect_outputs(HkWalk *walk)
{
    HK_EACH (const HkArray, array, walk->arrays) {
        const HkValue *value = hk_state_get(&walk->state, array);
        walk->flow->has_rows |= array->is_rows;
        if (array->is_scalar && value != array->initial &&
            (hk_var_outlives_call(array->var) || array->var == walk->flow->function->result))
            hk_list_add(walk->arena, &walk->flow->outputs, value);
    }
}

/* Whether a size is best set as a whole: it has a part with no name, or is a share of another, as a rank's
 * is. */
static bool is_obscure(const HkValue *value)
{
    if (!hk_value_is_formula(value))
        return value->from && !hk_value_name(value);
    bool is_share = (hk_value_is_op(value, HK_OP_DIV) || hk_value_is_op(value, HK_OP_FLOOR_DIV) ||
                     hk_value_is_op(value, HK_OP_REM)) &&
                    value->args[1]->from;
    for (int i = 0; !is_share && i < value->arg_count; i++)
        if (is_obscure(value->args[i]))
            return true;
    return is_share;
}

/* A size that was read in a callee, chosen by a branch or made from data goes by the name of the variable
 * that now holds it. */
static void name_sizes(HkWalk *walk)
{
    HK_EACH (HkArray, array, walk->arrays) {
        const HkVar *var = array->is_scalar && array->type->kind == HK_TYPE_INT ? array->var : nullptr;
        const HkValue *value = var ? hk_state_get(&walk->state, array) : nullptr;
        if (!var || var->storage == HK_STORAGE_TEMPORARY ||
            !(hk_var_outlives_call(var) || var->function == walk->flow->function))
            continue;
        if (value->from & HK_FROM_DATA || value->has_choice ||
            (hk_value_is_formula(value) && is_obscure(value)))
            hk_state_set(walk, array, value = hk_walk_unknown(walk, array->type, var));
        hk_walk_name(walk, value, var->name);
    }
}

/* What comes before a region gives values to its variables, and is no part of its work. */
static void walk_region(HkWalk *walk, const HkMarked *region)
{
    HkFlow *flow = walk->flow;
    hk_walk_stmts(walk, &region->before);
    HkState entry = hk_state_share(walk);
    *flow->body = (HkLoop){.function = flow->function, .trips = flow->body->trips};
    walk->pass->jumps.count = 0;
    walk->steps = 0;
    walk->follows_all = true;
    walk->state.guard = nullptr;
    walk->state.block = hk_state_new_block(walk, nullptr);
    name_sizes(walk);
    hk_walk_stmts(walk, &region->body);
    if (entry.block && walk->state.block)
        flow->iterations = hk_walk_value(walk, region->iterations);
    else
        flow->problem = "it is never reached, with the constants in the source";
    walk->pass->jumps.count = 0;
    HK_EACH (const HkArray, array, walk->arrays)
        if (array->is_scalar && hk_type_is_floating(array->type) && array->var->function == flow->function &&
            !array->var->loop && hk_state_get(&walk->state, array) != hk_state_get(&entry, array))
            hk_list_add(walk->arena, &flow->outputs, hk_state_get(&walk->state, array));
}

static HkFlow *new_flow(const HkFunction *function, const HkList *body, bool follows_all, GHashTable *watched,
                        const HkMarked *region)
{
    HkArena *arena = hk_arena_new();
    HkFlow *flow = HK_MAKE(arena, HkFlow, .arena = arena, .function = function,
                           .body = HK_MAKE(arena, HkLoop, .function = function));
    hk_values_init(&flow->values, arena);
    g_autoptr(GHashTable) known = hk_walk_table_new();
    HkWalk walk = {.flow = flow,
                   .arena = arena,
                   .values = &flow->values,
                   .known = known,
                   .follows_all = follows_all,
                   .watched = watched,
                   .pass = HK_MAKE(arena, HkPass, .loop = flow->body),
                   .context = HK_MAKE(arena, HkContext, .function = function)};
    flow->values.at = function->at;
    flow->body->trips = hk_value_int(&flow->values, 1);
    walk.state.block = hk_state_new_block(&walk, nullptr);
    HK_EACH (const HkVar, parameter, function->parameters)
        hk_array_of_variable(&walk, parameter);
    if (region)
        walk_region(&walk, region);
    else
        hk_walk_stmts(&walk, body);
    refuse_stray_jumps(&walk, 0);
    flow->body->last = walk.state.block;
    if (function->is_gpu_kernel)
        hk_loop_bound_threads(&flow->values, flow->body);
    collect_outputs(&walk);
    hk_flow_mark_live(flow);
    return flow;
}

HkFlow *hk_flow_new(const HkFunction *function, bool follows_all)
{
    return new_flow(function, &function->body, follows_all, nullptr, nullptr);
}

HkFlow *hk_flow_of_body(const HkFunction *function, const HkList *body)
{
    return new_flow(function, body, false, nullptr, nullptr);
}

HkFlow *hk_flow_new_wary(const HkFunction *function, GHashTable *watched)
{
    return new_flow(function, &function->body, false, watched, nullptr);
}

HkFlow *hk_flow_of_region(const HkMarked *region)
{
    return new_flow(region->function, nullptr, false, nullptr, region);
}

void hk_flow_free(HkFlow *flow)
{
    hk_values_clear(&flow->values);
    hk_arena_free(flow->arena);
}
