/* An axis that the kernel only uses as `block * size + thread` becomes one loop, and none if the kernel
 * strides over the grid by itself. Any other becomes a loop over blocks around one over their threads. */
#include "analyzer/launch.h"

enum { MOST_CALLEES = 256 };

typedef struct {
    HkArena *arena;
    const HkGrid *grid;
    HkPosition at;
    HkList met;                    /* HkFunction */
    HkList strides[HK_GRID_AXES];  /* HkVar: those worked out from the size of the grid */
    HkList striding[HK_GRID_AXES]; /* HkStmt: the loops that step by one of them */
    int uses[HK_GRID_PARTS][HK_GRID_AXES], pairs[HK_GRID_AXES];
    bool shares_memory;
} Survey;

const HkGrid *hk_grid_new(HkArena *arena, bool is_opencl)
{
    static const char *const names[][HK_GRID_PARTS + 2] = {
        {"threadIdx", "blockIdx", "blockDim", "gridDim", "thread", "threads"},
        {"get_local_id", "get_group_id", "get_local_size", "get_num_groups", "get_global_id",
         "get_global_size"}};
    HkGrid *grid = HK_NEW(arena, HkGrid);
    for (int part = 0; part < HK_GRID_PARTS + 2; part++)
        for (int axis = 0; axis < HK_GRID_AXES; axis++) {
            const HkVar **var = part < HK_GRID_PARTS    ? &grid->parts[part][axis]
                                : part == HK_GRID_PARTS ? &grid->indices[axis]
                                                        : &grid->sizes[axis];
            *var = HK_MAKE(arena, HkVar, .type = &hk_type_index,
                           .name = hk_arena_printf(arena, is_opencl ? "%s(%c)" : "%s.%c",
                                                   names[is_opencl][part], (is_opencl ? '0' : 'x') + axis));
        }
    return grid;
}

static bool is_variable(const HkExpr *expr, const HkVar *var)
{
    return expr->kind == HK_EXPR_VAR && expr->var == var;
}

static bool mentions_any(const HkExpr *expr, const HkList *vars)
{
    for (int i = 0; i < expr->arg_count; i++)
        if (mentions_any(expr->args[i], vars))
            return true;
    return expr->kind == HK_EXPR_VAR && hk_list_has(vars, expr->var);
}

static void survey_expr(Survey *survey, const HkExpr *expr)
{
    survey->shares_memory |= expr->kind == HK_EXPR_VAR && expr->var->is_per_block;
    for (int axis = 0; axis < HK_GRID_AXES; axis++) {
        for (int part = 0; part < HK_GRID_PARTS; part++)
            survey->uses[part][axis] += is_variable(expr, survey->grid->parts[part][axis]);
        for (int side = 0; side < 2 && expr->kind == HK_EXPR_OP && expr->op == HK_OP_MUL; side++)
            survey->pairs[axis] += is_variable(expr->args[side], survey->grid->parts[HK_BLOCK_INDEX][axis]) &&
                                   is_variable(expr->args[!side], survey->grid->parts[HK_BLOCK_SIZE][axis]);
    }
    for (int i = 0; i < expr->arg_count; i++)
        survey_expr(survey, expr->args[i]);
}

/* `i += stride` in a loop makes it one that strides over the grid; any other use passes the stride on. */
static void survey_assignment(Survey *survey, const HkStmt *stmt, const HkStmt *loop)
{
    const HkVar *var = stmt->target->kind == HK_EXPR_VAR ? stmt->target->var : nullptr;
    for (int axis = 0; var && var->type->kind == HK_TYPE_INT && axis < HK_GRID_AXES; axis++) {
        if (!mentions_any(stmt->value, &survey->strides[axis]))
            continue;
        if (loop && mentions_any(stmt->value, &(HkList){(void *[]){(void *)var}, 1, 1}))
            hk_list_add_once(survey->arena, &survey->striding[axis], loop);
        else
            hk_list_add_once(survey->arena, &survey->strides[axis], var);
    }
}

/* `stepping` is the loop whose counter the statements may step, or nullptr. */
static void survey_stmts(Survey *survey, const HkList *stmts, const HkStmt *stepping)
{
    HK_EACH (const HkStmt, stmt, *stmts) {
        for (int i = 0; i < 2; i++)
            if (i ? stmt->target : stmt->value)
                survey_expr(survey, i ? stmt->target : stmt->value);
        HK_EACH (const HkExpr, argument, stmt->arguments)
            survey_expr(survey, argument);
        if (stmt->target && stmt->value)
            survey_assignment(survey, stmt, stepping);
        if (stmt->callee && survey->met.count < MOST_CALLEES && !hk_list_has(&survey->met, stmt->callee)) {
            hk_list_add(survey->arena, &survey->met, stmt->callee);
            survey_stmts(survey, &stmt->callee->body, nullptr);
        }
        survey_stmts(survey, &stmt->test, nullptr);
        survey_stmts(survey, &stmt->step, stmt);
        survey_stmts(survey, &stmt->body,
                     stmt->kind == HK_STMT_LOOP && stmt->step.count == 0 ? stmt : nullptr);
        survey_stmts(survey, &stmt->otherwise, nullptr);
    }
}

static const HkExpr *variable(const Survey *survey, const HkVar *var)
{
    return hk_expr_var(survey->arena, survey->at, var);
}

static const HkExpr *integer(const Survey *survey, int value)
{
    return hk_expr_int(survey->arena, survey->at, &hk_type_index, value);
}

static void assign(const Survey *survey, HkList *stmts, const HkVar *var, const HkExpr *value)
{
    HkStmt *stmt = hk_stmt_add(survey->arena, stmts, HK_STMT_ASSIGN, survey->at);
    stmt->target = variable(survey, var);
    stmt->value = value;
}

static void append(const Survey *survey, HkList *to, const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts)
        hk_list_add(survey->arena, to, stmt);
}

static void wrap(const Survey *survey, HkFunction *kernel, const HkVar *counter, const HkVar *extent,
                 unsigned launch)
{
    hk_function_wrap_in_loop(survey->arena, kernel, counter, integer(survey, 0), variable(survey, extent))
        ->launch = launch;
}

static bool is_flat(const Survey *survey, int axis)
{
    int pairs = survey->pairs[axis];
    return !survey->shares_memory && pairs > 0 && pairs == survey->uses[HK_BLOCK_INDEX][axis] &&
           pairs == survey->uses[HK_THREAD_INDEX][axis];
}

/* The whole axis is taken for one block: of one thread, if the kernel's own loops stride over it. */
static void flatten(const Survey *survey, HkFunction *kernel, int axis, unsigned along_warp)
{
    const HkGrid *grid = survey->grid;
    bool strides = survey->striding[axis].count > 0;
    HkList body = {};
    assign(survey, &body, grid->parts[HK_THREAD_INDEX][axis],
           strides ? integer(survey, 0) : variable(survey, grid->indices[axis]));
    assign(survey, &body, grid->parts[HK_BLOCK_INDEX][axis], integer(survey, 0));
    assign(survey, &body, grid->parts[HK_BLOCK_SIZE][axis],
           strides ? integer(survey, 1) : variable(survey, grid->sizes[axis]));
    assign(survey, &body, grid->parts[HK_GRID_SIZE][axis], integer(survey, 1));
    append(survey, &body, &kernel->body);
    kernel->body = body;
    HK_EACH (HkStmt, loop, survey->striding[axis])
        loop->launch |= along_warp;
    if (!strides)
        wrap(survey, kernel, grid->indices[axis], grid->sizes[axis], HK_OVER_GRID | along_warp);
}

void hk_launch_as_loops(HkArena *arena, HkFunction *kernel, const HkGrid *grid)
{
    Survey survey = {arena, grid, kernel->at};
    for (int axis = 0; axis < HK_GRID_AXES; axis++)
        hk_list_add(arena, &survey.strides[axis], grid->parts[HK_GRID_SIZE][axis]);
    survey_stmts(&survey, &kernel->body, nullptr);
    for (int axis = 0; axis < HK_GRID_AXES; axis++) {
        unsigned along_warp = axis == 0 ? HK_ALONG_WARP : 0;
        HK_EACH (HkStmt, loop, survey.striding[axis])
            loop->launch |= HK_GRID_STRIDE;
        if (is_flat(&survey, axis))
            flatten(&survey, kernel, axis, along_warp);
        else if (survey.uses[HK_THREAD_INDEX][axis] > 0)
            wrap(&survey, kernel, grid->parts[HK_THREAD_INDEX][axis], grid->parts[HK_BLOCK_SIZE][axis],
                 HK_OVER_THREADS | along_warp);
    }
    for (int axis = 0; axis < HK_GRID_AXES; axis++)
        if (!is_flat(&survey, axis) && survey.uses[HK_BLOCK_INDEX][axis] > 0)
            wrap(&survey, kernel, grid->parts[HK_BLOCK_INDEX][axis], grid->parts[HK_GRID_SIZE][axis],
                 HK_OVER_BLOCKS);
}
