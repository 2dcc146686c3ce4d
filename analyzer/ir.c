#include "analyzer/ir.h"

#include "support/names.h"

#include <string.h>

const HkType hk_type_void = {.kind = HK_TYPE_VOID, .size_bytes = 1};
const HkType hk_type_opaque = {.kind = HK_TYPE_OPAQUE};
const HkType hk_type_bool = {.kind = HK_TYPE_INT, .size_bytes = 1, .is_unsigned = true};
const HkType hk_type_index = {.kind = HK_TYPE_INT, .size_bytes = 8};

#define INT(size, sign) {.kind = HK_TYPE_INT, .size_bytes = (size), .is_unsigned = (sign)}
static const HkType integers[5][2] = {{INT(1, false), INT(1, true)},
                                      {INT(2, false), INT(2, true)},
                                      {INT(4, false), INT(4, true)},
                                      {INT(8, false), INT(8, true)},
                                      {INT(16, false), INT(16, true)}};
#define REAL(size) {.kind = HK_TYPE_REAL, .size_bytes = (size)}
static const HkType reals[] = {REAL(2), REAL(4), REAL(8), REAL(16)};
#define COMPLEX(size, i) {.kind = HK_TYPE_COMPLEX, .size_bytes = (size), .element = &reals[i]}
static const HkType complexes[] = {COMPLEX(4, 0), COMPLEX(8, 1), COMPLEX(16, 2), COMPLEX(32, 3)};

static int size_class(int64_t size_bytes)
{
    return size_bytes <= 1 ? 0 : size_bytes <= 2 ? 1 : size_bytes <= 4 ? 2 : size_bytes <= 8 ? 3 : 4;
}

const HkType *hk_type_int(int64_t size_bytes, bool is_unsigned)
{
    return &integers[size_class(size_bytes)][is_unsigned];
}

const HkType *hk_type_real(int64_t size_bytes)
{
    return &reals[MAX(size_class(size_bytes), 1) - 1];
}

const HkType *hk_type_complex(const HkType *part)
{
    return &complexes[MAX(size_class(part->size_bytes), 1) - 1];
}

const HkType *hk_type_pointer(HkArena *arena, const HkType *element)
{
    return HK_MAKE(arena, HkType, .kind = HK_TYPE_POINTER, .size_bytes = 8, .element = element);
}

const HkType *hk_type_part(const HkType *type)
{
    return type->kind == HK_TYPE_COMPLEX ? type->element : type;
}

bool hk_type_is_floating(const HkType *type)
{
    return type->kind == HK_TYPE_REAL || type->kind == HK_TYPE_COMPLEX;
}

bool hk_type_is_number(const HkType *type)
{
    return type->kind == HK_TYPE_INT || hk_type_is_floating(type);
}

bool hk_var_outlives_call(const HkVar *var)
{
    return var->storage >= HK_STORAGE_STATIC || var->is_reference || var->is_shared;
}

const HkExpr *hk_expr_int(HkArena *arena, HkPosition at, const HkType *type, int64_t value)
{
    return HK_MAKE(arena, HkExpr, .kind = HK_EXPR_INT, .type = type, .at = at, .is_constant = true,
                   .integer = value);
}

const HkExpr *hk_expr_real(HkArena *arena, HkPosition at, const HkType *type, double value)
{
    return HK_MAKE(arena, HkExpr, .kind = HK_EXPR_REAL, .type = type, .at = at, .is_constant = true,
                   .real = value);
}

const HkExpr *hk_expr_var(HkArena *arena, HkPosition at, const HkVar *var)
{
    return HK_MAKE(arena, HkExpr, .kind = HK_EXPR_VAR, .type = var->type, .at = at, .var = var);
}

const HkExpr *hk_expr_unknown(HkArena *arena, HkPosition at, const HkType *type)
{
    return HK_MAKE(arena, HkExpr, .kind = HK_EXPR_UNKNOWN, .type = type, .at = at);
}

const HkExpr *hk_expr_index(HkArena *arena, const HkExpr *base, const HkExpr *subscript)
{
    const HkType *element = base->type->element ? base->type->element : &hk_type_opaque;
    return HK_MAKE(arena, HkExpr, .kind = HK_EXPR_INDEX, .type = element, .at = base->at,
                   .computes = base->computes || subscript->computes, .arg_count = 2,
                   .args = {base, subscript});
}

const HkExpr *hk_expr_member(HkArena *arena, const HkExpr *record, const HkField *field)
{
    return HK_MAKE(arena, HkExpr, .kind = HK_EXPR_MEMBER, .type = field->type, .at = record->at,
                   .computes = record->computes, .arg_count = 1, .args = {record}, .field = field);
}

const HkExpr *hk_expr_address(HkArena *arena, const HkExpr *place)
{
    return HK_MAKE(arena, HkExpr, .kind = HK_EXPR_ADDRESS, .type = hk_type_pointer(arena, place->type),
                   .at = place->at, .computes = place->computes, .arg_count = 1, .args = {place});
}

const HkExpr *hk_expr_op(HkArena *arena, HkOp op, const HkType *type, const HkExpr *a, const HkExpr *b,
                         const HkExpr *c)
{
    HkExpr *expr = HK_MAKE(arena, HkExpr, .kind = HK_EXPR_OP, .op = op, .type = type, .is_constant = true,
                           .args = {a, b, c});
    for (; expr->arg_count < 3 && expr->args[expr->arg_count]; expr->arg_count++) {
        const HkExpr *arg = expr->args[expr->arg_count];
        expr->is_constant &= arg->is_constant;
        expr->computes |= arg->computes;
        expr->node_count = MIN(expr->node_count + MAX(arg->node_count, 1 + 2 * arg->arg_count), 1 << 24);
        expr->at = op == HK_OP_SELECT ? a->at : arg->at;
    }
    HkWork work = hk_op_info(op)->work;
    if (!expr->is_constant && hk_type_is_floating(type) && (work <= HK_WORK_FMA || hk_work_is_libm(work)))
        expr->computes = true;
    return expr;
}

bool hk_expr_is_place(const HkExpr *expr)
{
    return expr->kind == HK_EXPR_VAR || expr->kind == HK_EXPR_INDEX || expr->kind == HK_EXPR_MEMBER;
}

const HkExpr *hk_expr_truth(HkArena *arena, const HkExpr *expr)
{
    if (expr->type == &hk_type_bool)
        return expr;
    const HkExpr *zero = hk_expr_int(arena, expr->at, hk_type_int(4, false), 0);
    if (hk_type_is_floating(expr->type))
        zero = hk_expr_convert(arena, zero, expr->type);
    return hk_expr_op(arena, HK_OP_NOT, &hk_type_bool,
                      hk_expr_op(arena, HK_OP_EQ, &hk_type_bool, expr, zero, nullptr), nullptr, nullptr);
}

const HkExpr *hk_expr_convert(HkArena *arena, const HkExpr *expr, const HkType *type)
{
    if (type == &hk_type_bool)
        return hk_expr_truth(arena, expr);
    bool both_integers = expr->type->kind == HK_TYPE_INT && type->kind == HK_TYPE_INT;
    bool may_wrap = both_integers && type->is_unsigned && type->size_bytes < MIN(4, expr->type->size_bytes);
    bool both_pointers = expr->type->kind == HK_TYPE_POINTER && type->kind == HK_TYPE_POINTER;
    if (expr->type == type || (both_integers && !may_wrap) || both_pointers ||
        (!hk_type_is_number(type) && type->kind != HK_TYPE_POINTER))
        return expr;
    return hk_expr_op(arena, HK_OP_CONVERT, type, expr, nullptr, nullptr);
}

const HkExpr *hk_expr_arithmetic(HkArena *arena, HkOp op, const HkExpr *a, const HkExpr *b)
{
    const HkType *x = hk_type_part(a->type), *y = hk_type_part(b->type);
    const HkType *wider = x->kind != y->kind               ? (x->kind == HK_TYPE_REAL ? x : y)
                          : x->size_bytes != y->size_bytes ? (x->size_bytes > y->size_bytes ? x : y)
                                                           : (x->is_unsigned ? x : y);
    if (wider->kind == HK_TYPE_INT && wider->size_bytes < 4)
        wider = hk_type_int(4, false);
    const HkType *complex = hk_type_complex(wider);
    a = hk_expr_convert(arena, a, a->type->kind == HK_TYPE_COMPLEX ? complex : wider);
    b = hk_expr_convert(arena, b, b->type->kind == HK_TYPE_COMPLEX ? complex : wider);
    const HkType *type = a->type == complex || b->type == complex ? complex : wider;
    return hk_expr_op(arena, op, hk_op_info(op)->work == HK_WORK_COMPARE ? &hk_type_bool : type, a, b,
                      nullptr);
}

HkUnit *hk_unit_new()
{
    HkArena *arena = hk_arena_new();
    return HK_MAKE(arena, HkUnit, .arena = arena);
}

void hk_unit_add(HkUnit *unit, HkFunction *function)
{
    function->arena = unit->arena;
    hk_list_add(unit->arena, &unit->functions, function);
}

void hk_unit_free(HkUnit *unit)
{
    g_clear_pointer(&unit->kept, g_ptr_array_unref);
    hk_arena_free(unit->arena);
}

const char *hk_file_line(HkArena *arena, HkFile *file, int line, size_t *length)
{
    const char *end = file->text + file->size_bytes;
    if (file->line_starts.count == 0) {
        hk_list_add(arena, &file->line_starts, file->text);
        for (const char *c = file->text; c < end; c++)
            if (*c == '\n' || (*c == '\r' && (c + 1 == end || c[1] != '\n')))
                hk_list_add(arena, &file->line_starts, c + 1);
    }
    const char *start =
        line >= 1 && line <= file->line_starts.count ? file->line_starts.items[line - 1] : end;
    for (*length = 0; start + *length < end && start[*length] != '\n' && start[*length] != '\r';)
        ++*length;
    return start;
}

bool hk_stmts_compute(const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts) {
        if ((stmt->value && stmt->value->computes) || (stmt->target && stmt->target->computes) ||
            hk_stmts_compute(&stmt->body) || hk_stmts_compute(&stmt->otherwise) ||
            hk_stmts_compute(&stmt->test) || hk_stmts_compute(&stmt->step))
            return true;
        HK_EACH (const HkExpr, argument, stmt->arguments)
            if (argument->computes)
                return true;
    }
    return false;
}

HkStmt *hk_stmt_add(HkArena *arena, HkList *stmts, HkStmtKind kind, HkPosition at)
{
    HkStmt *stmt = HK_MAKE(arena, HkStmt, .kind = kind, .at = at);
    hk_list_add(arena, stmts, stmt);
    return stmt;
}

/* Output, clocks, memory, messages and the handling of errors take time, but are not taken to hide
 * arithmetic. */
bool hk_function_may_compute(const HkFunction *callee)
{
    const char *idle = callee->is_library
                           ? "^(mpi_|omp_|_|mem|str|pthread_(mutex|barrier|cond|spin)|s?rand|free$|operator)|"
                             "alloc|time|clock|sleep|flush|printf|scanf|^(f(open|close|seek|tell)|getenv)$"
                           : "^(mpi_|omp_|mpp_(clock|error|sync))|timer|timing|clock_?(begin|end|start|stop)|"
                             "wtime|^dr_hook$|^(xerbla|abor1|ctl_stop)$|(^|_)abort|(fatal|handle|report|mom)_"
                             "?(err|mesg)|halo_?(exch|update|swap)|(exchange|update)_?halo";
    return !callee->is_defined && !callee->never_returns && !callee->does_io &&
           !g_regex_match_simple(idle, callee->name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

bool hk_function_is_called(const HkFunction *function, const char *name)
{
    return hk_name_means(name, function->name, function->is_fortran);
}

HkStmt *hk_function_wrap_in_loop(HkArena *arena, HkFunction *function, const HkVar *counter,
                                 const HkExpr *first, const HkExpr *end)
{
    HkList around = {};
    HkPosition at = function->at;
    const HkExpr *place = hk_expr_var(arena, at, counter);
    HkStmt *start = hk_stmt_add(arena, &around, HK_STMT_ASSIGN, at),
           *loop = hk_stmt_add(arena, &around, HK_STMT_LOOP, at),
           *step = hk_stmt_add(arena, &loop->step, HK_STMT_ASSIGN, at);
    start->target = step->target = place;
    start->value = first;
    step->value = hk_expr_arithmetic(arena, HK_OP_ADD, place, hk_expr_int(arena, at, &hk_type_index, 1));
    loop->value = hk_expr_arithmetic(arena, HK_OP_LT, place, end);
    loop->body = function->body;
    hk_stmt_add(arena, &around, HK_STMT_LABEL, at)->label = loop->label = HK_NEW(arena, HkLabel);
    hk_list_add(arena, &function->loops, loop);
    function->body = around;
    return loop;
}
