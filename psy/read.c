/* Reads an algorithm: a function that holds only HK_INVOKE and hk_field_wrap. */
#include "psy/schedule.h"
#include "support/error.h"

#include <string.h>

static bool starts_invocation(const HkStmt *stmt)
{
    return stmt->kind == HK_STMT_ASSIGN && stmt->target->kind == HK_EXPR_VAR &&
           strcmp(stmt->target->var->name, "hk_j") == 0;
}

bool hk_is_algorithm(const HkFunction *function)
{
    const HkVar *first = function->parameters.count ? function->parameters.items[0] : nullptr;
    const HkList *fields =
        first && first->type->kind == HK_TYPE_POINTER ? &first->type->element->fields : nullptr;
    if (!fields || fields->count != 4 || strcmp(((const HkField *)fields->items[2])->name, "halo") != 0)
        return false;
    HK_EACH (const HkStmt, stmt, function->body)
        if (starts_invocation(stmt))
            return true;
    return false;
}

static bool fail_at(const HkSchedule *schedule, const HkStmt *stmt, const char *what, GError **error)
{
    return hk_fail(error, hk_arena_printf(schedule->arena, "%s:%d", stmt->at.file->path, stmt->at.line), "%s",
                   what);
}

/* The arguments of the next use of a macro or a function from a line on, as the user wrote them; or nullptr.
 */
static const char *written_list(const HkSchedule *schedule, HkPosition at, const char *name,
                                const char **cursor)
{
    const char *line = hk_file_line(schedule->algorithm->arena, at.file, at.line, &(size_t){});
    g_autoptr(GRegex)
        call = g_regex_new(
            hk_arena_printf(
                schedule->arena,
                "/\\*[\\s\\S]*?\\*/(*SKIP)(*F)|//.*(*SKIP)(*F)|\\b\\Q%s\\E\\s*(\\(((?:[^()]++|(?1))*)\\))",
                name),
            G_REGEX_RAW, 0, nullptr),
        blanks = g_regex_new("(?:/\\*[\\s\\S]*?\\*/|//.*|\\s)+", G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    const char *from = at.file == schedule->algorithm->at.file ? MAX(line, *cursor) : "";
    int end;
    if (!g_regex_match(call, from, 0, &match) || !g_match_info_fetch_pos(match, 0, nullptr, &end))
        return nullptr;
    *cursor = from + end;
    g_autofree char *list = g_match_info_fetch(match, 2),
                    *plain = g_regex_replace_literal(blanks, list, -1, 0, " ", 0, nullptr);
    return hk_arena_printf(schedule->arena, "%s", g_strstrip(plain));
}

static GStrv written_arguments(const HkSchedule *schedule, const HkStmt *stmt, const char *name,
                               const char **cursor)
{
    const char *list = written_list(schedule, stmt->at, name, cursor);
    GStrv arguments = list ? g_strsplit(list, ",", 4) : nullptr;
    for (char **argument = arguments; argument && *argument; argument++)
        g_strstrip(*argument);
    return arguments;
}

static const char *unique_name(const HkSchedule *schedule, const char *kernel)
{
    int uses = 0;
    HK_EACH (const HkGridLoop, loop, schedule->loops)
        uses += g_strcmp0(((const HkStage *)loop->stages.items[0])->kernel, kernel) == 0;
    return uses ? hk_arena_printf(schedule->arena, "%s_%d", kernel, uses + 1) : kernel;
}

static void add_loop(HkSchedule *schedule, const HkStage *stage)
{
    HkGridLoop *loop = schedule->loops.count ? schedule->loops.items[schedule->loops.count - 1] : nullptr;
    if (!loop || stage->kernel || !hk_loop_is_wrap(loop))
        hk_list_add(schedule->arena, &schedule->loops, loop = HK_NEW(schedule->arena, HkGridLoop));
    hk_list_add(schedule->arena, &loop->stages, stage);
}

static const char *read_invocation(HkSchedule *schedule, HkList stmts, char **words)
{
    if (!words || g_strv_length(words) < 4)
        return "an algorithm may hold only HK_INVOKE and hk_field_wrap; put the rest in a kernel, or in its "
               "caller";
    HkStage *stage =
        HK_MAKE(schedule->arena, HkStage, .kernel = hk_arena_printf(schedule->arena, "%s", words[2]),
                .arguments = hk_arena_printf(schedule->arena, "%s", words[3]));
    stage->name = unique_name(schedule, stage->kernel);
    const char *fault = hk_stage_read(schedule, stage, stmts);
    add_loop(schedule, stage);
    return fault ? hk_arena_printf(schedule->arena, "the kernel %s %s", stage->kernel, fault) : nullptr;
}

/* A wrap reads the far side of the grid, which counts as the next row. */
static const char *read_wrap(HkSchedule *schedule, const HkStmt *call, char **words)
{
    const HkExpr *argument = call->arguments.items[1];
    if (!words || strcmp(words[0], schedule->grid) != 0 || !hk_expr_is_place(argument))
        return "hk_field_wrap must be given the algorithm's grid, and a field by its name";
    HkGridField *field =
        hk_schedule_field(schedule, hk_expr_text(schedule->arena, argument), hk_type_real(sizeof(double)));
    HkStage *stage =
        HK_MAKE(schedule->arena, HkStage, hk_arena_printf(schedule->arena, "wrap_%s", field->name),
                .points = {{0, 0}, {1, 1}});
    field->is_written = true;
    hk_list_add(schedule->arena, &stage->writes,
                HK_MAKE(schedule->arena, HkWrite, field, hk_term_read(schedule, field, 0, 0)));
    add_loop(schedule, stage);
    return nullptr;
}

static const char *written_holder(const HkSchedule *schedule)
{
    HK_EACH (const HkGridField, field, schedule->fields)
        HK_EACH (const char, holder, field->is_written ? schedule->holders : (HkList){})
            if (strcmp(holder, field->path) == 0)
                return hk_arena_printf(schedule->arena,
                                       "a kernel reads one fixed element of %s, which is written; pass that "
                                       "value as an argument",
                                       holder);
    return nullptr;
}

static bool read_body(HkSchedule *schedule, GError **error)
{
    const HkList *body = &schedule->algorithm->body;
    const char *cursor = schedule->algorithm->at.file->text;
    schedule->parameters =
        written_list(schedule, schedule->algorithm->at, schedule->algorithm->name, &cursor);
    if (!schedule->parameters)
        return hk_fail(error, schedule->algorithm->at.file->path,
                       "a macro writes the head of %s(); write it out", schedule->algorithm->name);
    for (int i = 0; i < body->count; i++) {
        const HkStmt *stmt = body->items[i];
        bool wraps = stmt->kind == HK_STMT_CALL && strcmp(stmt->callee->name, "hk_field_wrap") == 0,
             invokes = starts_invocation(stmt) && i + 2 < body->count;
        if (stmt->kind == HK_STMT_LABEL)
            continue;
        g_auto(GStrv) words =
            wraps || invokes
                ? written_arguments(schedule, stmt, wraps ? "hk_field_wrap" : "HK_INVOKE", &cursor)
                : nullptr;
        const char *fault = wraps ? read_wrap(schedule, stmt, words)
                                  : read_invocation(schedule, (HkList){&body->items[i], 3, 3}, words);
        fault = fault ? fault : written_holder(schedule);
        if (fault)
            return fail_at(schedule, stmt, fault, error);
        i += 2 * invokes;
    }
    return true;
}

HkSchedule *hk_schedule_read(const HkFunction *algorithm, GError **error)
{
    HkArena *arena = hk_arena_new();
    g_autoptr(HkSchedule) schedule =
        HK_MAKE(arena, HkSchedule, arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                algorithm, .grid = ((const HkVar *)algorithm->parameters.items[0])->name,
                .omp_schedule = "static", .block = {64, 4});
    return read_body(schedule, error) ? g_steal_pointer(&schedule) : nullptr;
}

void hk_schedule_free(HkSchedule *schedule)
{
    g_hash_table_unref(schedule->terms);
    hk_arena_free(schedule->arena);
}
