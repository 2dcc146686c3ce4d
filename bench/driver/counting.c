/* Prints the IR as C, by bytes and with every variable static, so that one printer serves every language. The
 * flow has already refused recursion. Records and arrays are held by their addresses. */
#include "bench/driver/glue.h"

#include "analyzer/summary.h"

#include <math.h>
#include <string.h>

typedef struct {
    HkInputs *inputs;
    HkArena *arena;
    GHashTable *numbers; /* of variables, functions and labels, from 1 */
    HkList variables, functions, *pairs;
    GString *text;
    int labels;
} Printer;

G_GNUC_PRINTF(2, 3) static void print(Printer *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(printer->text, format, arguments);
    va_end(arguments);
}

/* Adds the item to the list when it is first met. Labels have no list. */
static int number_of(Printer *printer, HkList *list, const void *item)
{
    int number = GPOINTER_TO_INT(g_hash_table_lookup(printer->numbers, item));
    if (!number && list)
        hk_list_add(printer->arena, list, item);
    if (!number)
        g_hash_table_insert(
            printer->numbers, (void *)item,
            GINT_TO_POINTER(number =
                                list ? list->count : ++printer->labels)); // NOLINT(performance-no-int-to-ptr)
    return number - 1;
}

static int new_pair(Printer *printer, const HkStmt *loop, HkPosition at)
{
    hk_list_add(printer->arena, printer->pairs, HK_MAKE(printer->arena, HkCounter, loop, at));
    return 2 * (printer->pairs->count - 1);
}

static void print_value(Printer *printer, const HkExpr *expr);

static void print_size(Printer *printer, const HkType *type)
{
    if (type->kind != HK_TYPE_ARRAY || type->size_bytes > 0 || !type->extent) {
        print(printer, "%" G_GINT64_FORMAT "LL", MAX(type->size_bytes, 1));
        return;
    }
    print_value(printer, type->extent);
    print(printer, " * ");
    print_size(printer, type->element);
}

static void print_address(Printer *printer, const HkExpr *place)
{
    if (place->kind == HK_EXPR_VAR || !hk_expr_is_place(place)) {
        if (place->kind == HK_EXPR_VAR)
            print(printer, "%sv%d", hk_glue_c_type(place->var->type) ? "(char *)&" : "",
                  number_of(printer, &printer->variables, place->var));
        else
            print(printer, "(char *)0");
        return;
    }
    print(printer, "(");
    (place->args[0]->type->kind == HK_TYPE_POINTER ? print_value : print_address)(printer, place->args[0]);
    if (place->kind == HK_EXPR_MEMBER) {
        print(printer, " + %" G_GINT64_FORMAT ")", place->field->offset_bytes);
        return;
    }
    print(printer, " + ");
    print_value(printer, place->args[1]);
    print(printer, " * ");
    print_size(printer, place->type);
    print(printer, ")");
}

/* With the operands as $1 to $3, and the size of what the first points to as $s. */
static const char *form_of(Printer *printer, const HkExpr *expr)
{
    static const char *const own[] = {[HK_OP_FLOOR_DIV] = "floor_divide($1, $2)",
                                      [HK_OP_CONVERT] = "$1",
                                      [HK_OP_COMPLEX] = "$1 + I * $2",
                                      [HK_OP_ABS] = "fabs($1)"},
                             *const whole[] = {[HK_OP_ABS] = "llabs($1)",
                                               [HK_OP_MIN] = "({ long long a = $1, b = $2; a < b ? a : b; })",
                                               [HK_OP_MAX] =
                                                   "({ long long a = $1, b = $2; a > b ? a : b; })"};
    const HkOpInfo *info = hk_op_info(expr->op);
    if (expr->op == HK_OP_SELECT)
        return hk_arena_printf(printer->arena, "holds(%d, !!$1) ? $2 : $3",
                               new_pair(printer, nullptr, expr->at));
    if (expr->op == HK_OP_CLASSIFY) /* the data is finite, and mostly positive */
        return expr->args[1]->integer == 'f' || expr->args[1]->integer == g_str_hash("isfinite") ||
                       expr->args[1]->integer == g_str_hash("finite") ||
                       expr->args[1]->integer == g_str_hash("isnormal")
                   ? "1"
                   : "0";
    if (expr->op == HK_OP_SUB && expr->args[0]->type->kind == HK_TYPE_POINTER)
        return "($1 - $2) / ($s)";
    if (expr->op < G_N_ELEMENTS(whole) && whole[expr->op] && expr->type->kind == HK_TYPE_INT)
        return whole[expr->op];
    if (expr->op < G_N_ELEMENTS(own) && own[expr->op])
        return own[expr->op];
    if (info->precedence)
        return hk_arena_printf(printer->arena, info->arity == 1 ? "%s$1" : "$1 %s $2", info->name);
    return hk_arena_printf(printer->arena, "%s(%.*s)", info->name, 4 * info->arity - 2, "$1, $2, $3");
}

static void print_operation(Printer *printer, const HkExpr *expr)
{
    for (const char *form = form_of(printer, expr); *form; form++)
        if (*form != '$')
            g_string_append_c(printer->text, *form);
        else if (*++form == 's')
            print_size(printer, expr->args[0]->type->element);
        else
            print_value(printer, expr->args[*form - '1']);
}

static void print_value(Printer *printer, const HkExpr *expr)
{
    const char *type = hk_glue_c_type(expr->type);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    print(printer, "(");
    if (expr->kind == HK_EXPR_VAR) {
        print(printer, "v%d", number_of(printer, &printer->variables, expr->var));
    } else if (hk_expr_is_place(expr) || expr->kind == HK_EXPR_ADDRESS) {
        if (type && expr->kind != HK_EXPR_ADDRESS)
            print(printer, "*(%s *)", type);
        print_address(printer, expr->kind == HK_EXPR_ADDRESS ? expr->args[0] : expr);
    } else {
        print(printer, "(%s)(", type ? type : "char *");
        if (expr->kind == HK_EXPR_OP)
            print_operation(printer, expr);
        else if (expr->kind == HK_EXPR_UNKNOWN && expr->type == &hk_type_bool)
            print(printer, "_Exit(1), 0"); /* such as a test of strings, whose way cannot be counted */
        else if (expr->kind == HK_EXPR_REAL)
            print(printer, "%s",
                  isfinite(expr->real) ? g_ascii_dtostr(number, sizeof number, expr->real)
                  : expr->real < 0     ? "-INFINITY"
                                       : "INFINITY");
        else
            print(printer, "%" G_GINT64_FORMAT "LL", expr->kind == HK_EXPR_INT ? expr->integer : 0);
        print(printer, ")");
    }
    print(printer, ")");
}

static void print_assignment(Printer *printer, const HkExpr *target, const HkExpr *value)
{
    const char *type = hk_glue_c_type(target->type);
    if (target->type->kind == HK_TYPE_OPAQUE || !hk_expr_is_place(target) ||
        (!type && !hk_expr_is_place(value)))
        return;
    print(printer, "%s", type ? "" : "memmove(");
    print_value(printer, target);
    print(printer, type ? " = (%s)" : ", %s", type ? type : "");
    print_value(printer, value);
    if (!type) {
        print(printer, ", ");
        print_size(printer, target->type);
    }
    print(printer, "%s;\n", type ? "" : ")");
}

static void print_seen_call(Printer *printer, const HkStmt *call)
{
    HK_EACH (const HkVar, parameter, call->callee->parameters)
        print_assignment(printer, hk_expr_var(printer->arena, call->at, parameter),
                         call->arguments.items[parameter_index]);
    print(printer, "f%d();\n", number_of(printer, &printer->functions, call->callee));
    HK_EACH (const HkVar, parameter, call->callee->parameters) {
        const HkExpr *argument = call->arguments.items[parameter_index];
        if (parameter->is_reference && hk_type_is_number(argument->type) &&
            hk_list_has(&hk_function_summary(call->callee)->results, parameter))
            print_assignment(printer, argument, hk_expr_var(printer->arena, call->at, parameter));
    }
    if (call->target && call->callee->result)
        print_assignment(printer, call->target, hk_expr_var(printer->arena, call->at, call->callee->result));
}

static void print_unseen_call(Printer *printer, const HkStmt *call)
{
    const char *name = call->callee->name;
    if (call->callee->never_returns) {
        print(printer, "_Exit(1);\n");
    } else if (call->callee->does_io && !call->callee->is_idle) {
        print(printer, "holds(%d, 1);\n", new_pair(printer, nullptr, (HkPosition){}));
    } else if (call->target && call->target->type->kind == HK_TYPE_POINTER && strstr(name, "alloc")) {
        print(printer, "{ static char *memory; ");
        print_value(printer, call->target);
        print(printer, " = memory = memory ? memory : hk_driver_scratch(); }\n");
    } else if (call->arguments.count == 3 && hk_is_one_of(name, "memcpy memmove memset")) {
        HK_EACH (const HkExpr, argument, call->arguments) {
            print(printer, "%s%s", argument_index ? ", " : name, argument_index ? "" : "(");
            print_value(printer, argument);
        }
        print(printer, ");\n");
    } else if (call->target && hk_is_one_of(name, "omp_get_num_threads omp_get_max_threads")) {
        print_assignment(printer, call->target, hk_expr_int(printer->arena, call->at, &hk_type_index, 1));
    }
}

static void print_stmts(Printer *printer, const HkList *stmts);

static void print_test(Printer *printer, const HkStmt *loop)
{
    print_stmts(printer, &loop->test);
    if (!loop->value)
        return;
    print(printer, "if (!");
    print_value(printer, loop->value);
    print(printer, ") goto l%d;\n", number_of(printer, nullptr, loop->label));
}

static void print_loop(Printer *printer, const HkStmt *loop)
{
    int pair = new_pair(printer, loop, loop->at);
    print(printer, "for (counters[%d]++;;) {\n", pair);
    if (!loop->tests_last)
        print_test(printer, loop);
    print(printer, "counters[%d]++;\n", pair + 1);
    print_stmts(printer, &loop->body);
    print_stmts(printer, &loop->step);
    if (loop->tests_last)
        print_test(printer, loop);
    print(printer, "}\n");
}

static void print_branch(Printer *printer, const HkStmt *branch)
{
    print(printer, "if (holds(%d, !!", new_pair(printer, nullptr, branch->at));
    print_value(printer, branch->value);
    print(printer, ")) {\n");
    print_stmts(printer, &branch->body);
    print(printer, "} else {\n");
    print_stmts(printer, &branch->otherwise);
    print(printer, "}\n");
}

static void print_stmts(Printer *printer, const HkList *stmts)
{
    HK_EACH (const HkStmt, stmt, *stmts)
        if (stmt->kind == HK_STMT_ASSIGN)
            print_assignment(printer, stmt->target, stmt->value);
        else if (stmt->kind == HK_STMT_CALL)
            (stmt->callee->is_defined && stmt->arguments.count >= stmt->callee->parameters.count
                 ? print_seen_call
                 : print_unseen_call)(printer, stmt);
        else if (stmt->kind == HK_STMT_IF)
            print_branch(printer, stmt);
        else if (stmt->kind == HK_STMT_LOOP)
            print_loop(printer, stmt);
        else if (stmt->kind == HK_STMT_JUMP || stmt->kind == HK_STMT_LABEL)
            print(printer, stmt->kind == HK_STMT_JUMP ? "goto l%d;\n" : "l%d:;\n",
                  number_of(printer, nullptr, stmt->label));
}

/* In the order of the real program: memory, then initial values, then the inputs that those leave open. */
static void set_up(Printer *printer, GString *declarations, GString *storage)
{
    g_autoptr(GString) inputs = g_string_new(nullptr);
    HK_EACH (const HkVar, var, printer->variables) {
        const char *type = hk_glue_c_type(var->type);
        const HkInput *root = g_hash_table_lookup(printer->inputs->known, var);
        g_string_append_printf(declarations, "static %s v%d;\n", type ? type : "char *", var_index);
        if (!type)
            g_string_append_printf(storage, "v%d = hk_driver_scratch();\n", var_index);
        if (var->initial)
            print_assignment(printer, hk_expr_var(printer->arena, var->initial->at, var), var->initial);
        print_stmts(printer, &var->initializer);
        if (root && (hk_glue_reaches(printer->inputs, root) || root->role == HK_ROLE_SIZE ||
                     g_str_has_prefix(var->name, "size(") || var->storage == HK_STORAGE_PARAMETER))
            g_string_append_printf(inputs, "hk_driver_build(%d, %sv%d);\n", root->number, type ? "&" : "",
                                   var_index);
    }
    g_string_append(g_string_append(storage, printer->text->str), inputs->str);
}

const char *hk_glue_counting(HkInputs *inputs, HkList *pairs)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GString) functions = g_string_new(nullptr), initial = g_string_new(nullptr),
                       declarations = g_string_new(nullptr), storage = g_string_new(nullptr);
    Printer printer = {inputs, inputs->arena, numbers, .pairs = pairs, .text = functions};
    number_of(&printer, &printer.functions, inputs->entry->function);
    HK_EACH (const HkFunction, function, printer.functions) {
        g_string_append_printf(declarations, "static void f%d(void);\n", function_index);
        print(&printer, "static void f%d(void)\n{\n", function_index);
        print_stmts(&printer, &function->body);
        print(&printer, "}\n");
    }
    printer.text = initial;
    set_up(&printer, declarations, storage);
    return hk_glue_fill(inputs->arena, "counting.c.in",
                        (const char *[]){"COUNTERS", hk_arena_printf(inputs->arena, "%d", 2 * pairs->count),
                                         "VARIABLES", declarations->str, "FUNCTIONS", functions->str,
                                         "SET_UP", storage->str, nullptr});
}
