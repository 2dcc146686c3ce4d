/* The formulas of a loop as statements. They have no branches, so that compilers vectorise them. */
#include "psy/print.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 116, LONGEST_FORMULA = 56, ATOM = 12 };

void hk_print_line(GString *text, int depth, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(text, "%*s%s\n", line[0] == '#' ? 0 : 4 * depth, "", line);
}

void hk_print_list(GString *text, int depth, const char *head, const HkList *texts, const char *tail)
{
    size_t start = text->len;
    g_string_append_printf(text, "%*s%s", 4 * depth, "", head);
    HK_EACH (const char, item, *texts) {
        if (item_index > 0 && text->len - start + strlen(item) + 4 > LONGEST_LINE)
            start = text->len, g_string_append_printf(text, ",\n%*s", 4 * depth + 4, "");
        else if (item_index > 0)
            g_string_append(text, ", ");
        g_string_append(text, item);
    }
    g_string_append_printf(text, "%s\n", tail);
}

/* A name must be free in C++ and OpenCL too. */
static const char *give_name(HkPrinter *printer, const void *thing, const char *wish)
{
    const char *name = wish;
    for (int number = 2;
         g_hash_table_contains(printer->taken, name) || hk_op_from_libm(name, &(HkOp){}) ||
         hk_is_one_of(
             name,
             "i j k nx ny width origin new delete this class template operator private public and or not "
             "half kernel global local constant uniform pipe generic uchar ushort uint ulong quad complex");
         number++)
        name = hk_arena_printf(printer->schedule->arena, "%s_%d", wish, number);
    g_hash_table_add(printer->taken, (void *)name);
    g_hash_table_insert(printer->names, (void *)thing, (void *)name);
    return name;
}

static int by_number(const void *a, const void *b)
{
    return ((const HkGridField *)a)->number - ((const HkGridField *)b)->number;
}

HkPrinter hk_printer_for(HkSchedule *schedule, const HkGridLoop *loop, GString *text)
{
    HkPrinter printer = {schedule,
                         loop,
                         hk_loop_writes(schedule, loop),
                         .names = g_hash_table_new(nullptr, nullptr),
                         .taken = g_hash_table_new(g_str_hash, g_str_equal),
                         .text = text};
    HkList terms = hk_writes_terms(schedule, &printer.writes);
    HK_EACH (const HkWrite, write, printer.writes)
        hk_list_add(schedule->arena, &printer.fields, write->field);
    HK_EACH (const HkTerm, term, terms)
        if (term->kind == HK_TERM_SCALAR)
            hk_list_add(schedule->arena, &printer.scalars, term),
                give_name(&printer, term, hk_path_word(schedule->arena, term->text));
        else if (term->field && !hk_list_has(&printer.fields, term->field))
            hk_list_add(schedule->arena, &printer.fields, term->field);
    hk_list_sort(&printer.fields, by_number);
    HK_EACH (const HkGridField, field, printer.fields)
        give_name(&printer, field, field->name);
    return printer;
}

void hk_printer_clear(HkPrinter *printer)
{
    g_hash_table_unref(printer->names);
    g_hash_table_unref(printer->taken);
}

const char *hk_printer_type(const HkSchedule *schedule, const HkType *type)
{
    bool is_long = type->kind == HK_TYPE_INT && type->size_bytes == 8;
    return is_long && schedule->target == HK_OPENCL_RANGE ? "long" : hk_type_text(type);
}

bool hk_printer_writes(const HkPrinter *printer, const HkGridField *field)
{
    HK_EACH (const HkWrite, write, printer->writes)
        if (write->field == field)
            return true;
    return false;
}

typedef struct {
    HkPrinter *printer;
    int depth, *uses; /* by a term's id */
} Body;

typedef struct {
    const char *text;
    int precedence;
} Formula;

static Formula formula_of(const Body *body, const HkTerm *term);

static const char *operand(const Body *body, const HkTerm *term, int precedence)
{
    Formula formula = formula_of(body, term);
    return formula.precedence < precedence
               ? hk_arena_printf(body->printer->schedule->arena, "(%s)", formula.text)
               : formula.text;
}

static const char *read_text(const HkPrinter *printer, const HkGridField *field, const int *offset)
{
    g_autoptr(GString) index = g_string_new("k");
    if (offset[1])
        g_string_append_printf(index, abs(offset[1]) > 1 ? " %c %d * width" : " %c width",
                               "+-"[offset[1] < 0], abs(offset[1]));
    if (offset[0])
        g_string_append_printf(index, " %c %d", "+-"[offset[0] < 0], abs(offset[0]));
    return hk_arena_printf(printer->schedule->arena, "%s[%s]",
                           (char *)g_hash_table_lookup(printer->names, field), index->str);
}

/* These name an operand twice. Both arms of a choice are worked out, so a division must not trap. */
static const char *integer_pattern(const HkTerm *term)
{
    if (term->kind != HK_TERM_OP || term->type->kind != HK_TYPE_INT)
        return nullptr;
    switch (term->op) {
    case HK_OP_DIV:
        return term->args[1]->kind == HK_TERM_CONSTANT ? nullptr : "%1$s / (%2$s + !%2$s)";
    case HK_OP_REM:
        return term->args[1]->kind == HK_TERM_CONSTANT ? nullptr : "%1$s %% (%2$s + !%2$s)";
    case HK_OP_FLOOR_DIV:
        return "(%1$s - (%1$s %% %2$s + %2$s) %% %2$s) / %2$s";
    case HK_OP_ABS:
        return "%1$s < 0 ? -%1$s : %1$s";
    case HK_OP_MIN:
        return "%1$s < %2$s ? %1$s : %2$s";
    case HK_OP_MAX:
        return "%1$s < %2$s ? %2$s : %1$s";
    default:
        return nullptr;
    }
}

/* Conditions are joined with & and |, which do not branch. */
static Formula operation(const Body *body, const HkTerm *term)
{
    const HkSchedule *schedule = body->printer->schedule;
    const HkOpInfo *info = hk_op_info(term->op == HK_OP_AND  ? HK_OP_BIT_AND
                                      : term->op == HK_OP_OR ? HK_OP_BIT_OR
                                                             : term->op);
    g_assert(term->args[0]);
    const char *pattern = integer_pattern(term), *args[3] = {};
    int own = info->precedence, sum = hk_op_info(HK_OP_ADD)->precedence,
        unary = hk_op_info(HK_OP_NEG)->precedence;
    for (int i = 0; i < 3 && term->args[i]; i++)
        args[i] = operand(body, term->args[i],
                          pattern || term->op == HK_OP_CONVERT || own == unary ? ATOM
                          : own >= sum                                         ? own + i
                          : own ? (term->op < HK_OP_NOT ? sum : ATOM)
                                : term->op == HK_OP_SELECT);
    if (pattern)
        return (Formula){hk_arena_printf(schedule->arena, pattern, args[0], args[1])};
    if (term->op == HK_OP_SELECT)
        return (Formula){hk_arena_printf(schedule->arena, "%s ? %s : %s", args[0], args[1], args[2])};
    if (term->op == HK_OP_CONVERT)
        return (Formula){
            hk_arena_printf(schedule->arena, "(%s)%s", hk_printer_type(schedule, term->type), args[0]),
            unary};
    if (own)
        return (Formula){args[1] ? hk_arena_printf(schedule->arena, "%s %s %s", args[0], info->name, args[1])
                                 : hk_arena_printf(schedule->arena, "%s%s", info->name, args[0]),
                         own};
    g_autofree char *list = g_strjoin(", ", args[0], args[1], args[2], nullptr);
    bool has_suffix =
        term->args[0]->type == hk_type_real(sizeof(float)) && schedule->target != HK_OPENCL_RANGE;
    return (Formula){hk_arena_printf(schedule->arena, "%s%s(%s)", info->name, has_suffix ? "f" : "", list),
                     ATOM};
}

/* It is first put in a variable if it is used again, is long, or has one in the kernel. */
static Formula formula_of(const Body *body, const HkTerm *term)
{
    HkPrinter *printer = body->printer;
    const char *name = g_hash_table_lookup(printer->names, term);
    if (name || term->text)
        return (Formula){name ? name : term->text, name || term->text[0] != '-' ? ATOM : ATOM - 1};
    Formula formula =
        term->field ? (Formula){read_text(printer, term->field, term->offset), ATOM} : operation(body, term);
    if (body->uses[term->id] < 2 && (term->field || !term->name) && strlen(formula.text) <= LONGEST_FORMULA)
        return formula;
    name = give_name(printer, term,
                     term->name    ? term->name
                     : term->field ? hk_arena_printf(printer->schedule->arena, "%s_at", term->field->name)
                     : term->type == &hk_type_bool ? "holds"
                                                   : "part");
    hk_print_line(printer->text, body->depth, "const %s %s = %s;",
                  term->type == &hk_type_bool ? "int" : hk_printer_type(printer->schedule, term->type), name,
                  formula.text);
    return (Formula){name, ATOM};
}

/* A condition under which a field's new value may differ from its old. */
static const HkTerm *changes(HkSchedule *schedule, const HkTerm *value, const HkTerm *old, int depth)
{
    if (value->kind != HK_TERM_OP || value->op != HK_OP_SELECT || depth == 0)
        return hk_term_int(schedule, value != old);
    const HkTerm *arms[2];
    for (int arm = 0; arm < 2; arm++)
        arms[arm] = changes(schedule, value->args[1 + arm], old, depth - 1);
    if (arms[0] == arms[1])
        return arms[0];
    return hk_term_op(schedule, HK_OP_OR, hk_term_op(schedule, HK_OP_AND, value->args[0], arms[0], nullptr),
                      hk_term_op(schedule, HK_OP_AND,
                                 hk_term_op(schedule, HK_OP_NOT, value->args[0], nullptr, nullptr), arms[1],
                                 nullptr),
                      nullptr);
}

static const HkTerm *assume(HkSchedule *schedule, const HkTerm *part, const void *guard)
{
    bool is_choice = part->kind == HK_TERM_OP && part->op == HK_OP_SELECT;
    int arm = !is_choice                                                                  ? 0
              : part->args[0] == guard                                                    ? 1
              : hk_term_op(schedule, HK_OP_NOT, part->args[0], nullptr, nullptr) == guard ? 2
                                                                                          : 0;
    return arm ? hk_term_rewrite(schedule, part->args[arm], assume, guard) : nullptr;
}

/* Without SIMD it pays to skip the points where nothing changes, as most do not in a boundary condition. */
static const HkTerm *guard_of(const HkPrinter *printer)
{
    HkSchedule *schedule = printer->schedule;
    const HkTerm *guard =
        hk_term_int(schedule, printer->loop->is_simd && schedule->target < HK_OPENACC_LOOPS);
    HK_EACH (const HkWrite, write, printer->writes)
        guard = hk_term_op(schedule, HK_OP_OR, guard,
                           changes(schedule, write->value, hk_term_read(schedule, write->field, 0, 0), 6),
                           nullptr);
    return guard->kind == HK_TERM_CONSTANT ? nullptr : guard;
}

/* A read is a variable where a store could come before its use, or a choice could turn it into a branch. */
static int *count_uses(const HkSchedule *schedule, const HkList *writes, bool stores_in_turn)
{
    int *uses = HK_NEW_ARRAY(schedule->arena, int, g_hash_table_size(schedule->terms) + 1);
    HkList terms = hk_writes_terms(schedule, writes);
    HK_EACH (const HkTerm, term, terms)
        for (int i = 0; i < 3 && term->args[i]; i++)
            uses[term->args[i]->id] += (term->op == HK_OP_SELECT && i > 0) ? 2
                                       : term->args[i]->field              ? 0
                                       : integer_pattern(term)             ? 2
                                                                           : 1;
    HK_EACH (const HkWrite, write, *writes)
        uses[write->value->id] += stores_in_turn && write->field ? 2 : 1;
    return uses;
}

static void print_wraps(const HkPrinter *printer, int depth, const char *origin)
{
    hk_print_line(
        printer->text, depth,
        "const int hk_x = i <= nx + 1 ? i : j * (nx + 1), hk_y = i <= nx + 1 ? j * (ny + 1) : i - nx - 1;");
    hk_print_line(printer->text, depth, "const long k = %shk_y * width + hk_x;", origin);
    hk_print_line(
        printer->text, depth,
        "const long hk_far = k + ((hk_y < 1) - (hk_y > ny)) * ny * width + ((hk_x < 1) - (hk_x > nx)) * nx;");
    HK_EACH (const HkGridField, field, printer->fields) {
        const char *name = g_hash_table_lookup(printer->names, field);
        hk_print_line(printer->text, depth, "%s[k] = %s[hk_far];", name, name);
    }
}

void hk_print_body(HkPrinter *printer, int depth)
{
    HkSchedule *schedule = printer->schedule;
    const char *origin = schedule->target == HK_OPENCL_RANGE ? "origin + " : "";
    if (hk_loop_is_wrap(printer->loop)) {
        print_wraps(printer, depth, origin);
        return;
    }
    const HkTerm *guard = guard_of(printer);
    HkList all = {};
    HK_EACH (const HkWrite, write, printer->writes)
        hk_list_add(schedule->arena, &all,
                    HK_MAKE(schedule->arena, HkWrite, write->field,
                            guard ? hk_term_rewrite(schedule, write->value, assume, guard) : write->value));
    HkList writes = all;
    if (guard)
        hk_list_add(schedule->arena, &all, HK_MAKE(schedule->arena, HkWrite, .value = guard));
    Body body = {printer, depth, count_uses(schedule, &all, writes.count > 1)};
    hk_print_line(printer->text, depth, "const long k = %sj * width + i;", origin);
    if (guard)
        hk_print_line(printer->text, depth, "if (%s) {", formula_of(&body, guard).text), body.depth++;
    const char **values = HK_NEW_ARRAY(schedule->arena, const char *, writes.count);
    HK_EACH (const HkWrite, write, writes)
        values[write_index] = formula_of(&body, write->value).text;
    HK_EACH (const HkWrite, write, writes)
        hk_print_line(printer->text, body.depth, "%s = %s;", read_text(printer, write->field, (int[2]){}),
                      values[write_index]);
    if (guard)
        hk_print_line(printer->text, depth, "}");
}
