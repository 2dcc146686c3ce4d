/* C statements to IR statements. `break`, `continue`, `return` and `switch` all become forward jumps. */
#include "analyzer/c/lower.h"

struct HkSwitch {
    const HkExpr *value;
    HkList dispatch; /* HkStmt: a test and a jump for each case */
    const HkLabel *otherwise;
};

HkStmt *hk_c_emit(HkLowering *lowering, HkStmtKind kind, HkPosition at)
{
    return hk_stmt_add(lowering->arena, lowering->out, kind, at);
}

static const HkLabel *new_label(HkLowering *lowering)
{
    return HK_NEW(lowering->arena, HkLabel);
}

static void emit_label(HkLowering *lowering, HkStmtKind kind, const HkLabel *label)
{
    hk_c_emit(lowering, kind, lowering->at)->label = label;
}

static const HkLabel *named_label(HkLowering *lowering, CXCursor cursor)
{
    const char *name = hk_c_name(lowering, cursor);
    HkLabel *label = g_hash_table_lookup(lowering->labels, name);
    if (!label)
        g_hash_table_insert(lowering->labels, (char *)name, label = HK_MAKE(lowering->arena, HkLabel, name));
    return label;
}

static void stmt_into(HkLowering *lowering, HkList *stmts, CXCursor cursor)
{
    HkList *out = lowering->out;
    lowering->out = stmts;
    hk_c_stmt(lowering, cursor);
    lowering->out = out;
}

/* C++ lets a condition follow a statement, or be a declaration. Returns the parts from the condition on. */
static HkCursors after_declarations(HkLowering *lowering, HkCursors parts)
{
    int count = 0;
    while (count < parts.count &&
           (parts.items[count].kind == CXCursor_VarDecl || parts.items[count].kind == CXCursor_DeclStmt))
        count++;
    for (int i = count - 1; i >= 0; i--)
        if (parts.items[i].kind == CXCursor_VarDecl)
            hk_c_declare(lowering, parts.items[i]);
        else
            hk_c_stmt(lowering, parts.items[i]);
    return (HkCursors){parts.items + count, parts.count - count};
}

static void lower_if(HkLowering *lowering, HkCursors parts)
{
    g_assert(parts.count > 0);
    HkPosition at = lowering->at;
    const HkExpr *condition = hk_c_condition(lowering, parts.items[0]);
    HkStmt *branch = hk_c_emit(lowering, HK_STMT_IF, at);
    branch->value = condition;
    if (parts.count > 1)
        stmt_into(lowering, &branch->body, parts.items[1]);
    if (parts.count > 2)
        stmt_into(lowering, &branch->otherwise, parts.items[2]);
}

enum { INIT, CONDITION, STEP };

static unsigned start_offset(HkLowering *lowering, CXCursor cursor, CXFile *file)
{
    unsigned offset;
    hk_c_locate(lowering, libclang.getRangeStart(libclang.getCursorExtent(cursor)), file, &offset);
    return offset;
}

/* libclang leaves out the missing parts of a `for`, so each part is placed by the semicolons before it. False
 * when the header is not there to read, because a macro wrote it. */
static bool place_by_tokens(HkLowering *lowering, CXCursor loop, HkCursors parts, const CXCursor *slots[3])
{
    CXFile file, body_file;
    unsigned from = start_offset(lowering, loop, &file);
    unsigned to = start_offset(lowering, parts.items[parts.count - 1], &body_file);
    HkTokens tokens = file == body_file && from < to ? hk_c_tokens(lowering, file, from, to) : (HkTokens){};
    if (tokens.count == 0 || !hk_c_token_is(&tokens.items[0], "for"))
        return false;
    for (int i = 0; i + 1 < parts.count; i++) {
        unsigned offset = start_offset(lowering, parts.items[i], &file);
        int slot = INIT;
        for (int t = 0; t < tokens.count && tokens.items[t].offset < offset; t++)
            slot += hk_c_token_is(&tokens.items[t], ";");
        slots[MIN(slot, STEP)] = &parts.items[i];
    }
    return true;
}

static void place_by_form(HkCursors parts, const CXCursor *slots[3])
{
    for (int i = 0; i + 1 < parts.count; i++) {
        CXCursor part = parts.items[i];
        enum CXBinaryOperatorKind kind = libclang.getCursorBinaryOperatorKind(part);
        bool sets = part.kind == CXCursor_DeclStmt || kind == CXBinaryOperator_Assign ||
                    kind == CXBinaryOperator_Comma;
        bool steps = sets || part.kind == CXCursor_CompoundAssignOperator ||
                     (part.kind == CXCursor_UnaryOperator &&
                      libclang.getCursorUnaryOperatorKind(part) <= CXUnaryOperator_PreDec);
        slots[i == 0 && sets                                        ? INIT
              : slots[CONDITION] || (steps && i + 2 == parts.count) ? STEP
                                                                    : CONDITION] = &parts.items[i];
    }
}

typedef struct {
    CXCursor variable;
    const HkExpr *index, *elements, *count; /* the last two are nullptr if it is no array or container */
} Range;

/* libclang shows a range-for as its variable, its range and its body. */
static Range open_range(HkLowering *lowering, HkCursors parts)
{
    g_assert(parts.count >= 3);
    if (parts.count > 3)
        hk_c_stmt(lowering, parts.items[0]);
    Range range = {parts.items[parts.count - 3], hk_c_temporary(lowering, &hk_type_index, lowering->at)};
    const HkExpr *whole = hk_c_expr(lowering, parts.items[parts.count - 2]);
    range.elements = hk_c_elements(lowering, whole, &range.count);
    range.elements =
        range.elements
            ? hk_c_saved(lowering, hk_expr_address(lowering->arena, hk_c_pointee(lowering, range.elements)))
            : nullptr;
    range.count = range.count ? hk_c_saved(lowering, range.count) : nullptr;
    hk_c_assign(lowering, range.index, hk_expr_int(lowering->arena, lowering->at, &hk_type_index, 0));
    return range;
}

static void enter_range(HkLowering *lowering, HkStmt *loop, const Range *range)
{
    HkArena *arena = lowering->arena;
    if (!range->count || range->variable.kind != CXCursor_VarDecl) {
        hk_c_unsupported(lowering, range->variable, "a range that is no array, vector or span");
        loop->value = hk_expr_unknown(arena, loop->at, &hk_type_bool);
        return;
    }
    const HkVar *var = hk_c_variable(lowering, range->variable);
    HkExpr *element = (HkExpr *)hk_expr_index(arena, range->elements, range->index);
    element->text = var->name;
    hk_c_assign(lowering, hk_expr_var(arena, loop->at, var),
                var->is_alias ? hk_c_address(lowering, element) : element);
    loop->value = hk_expr_arithmetic(arena, HK_OP_LT, range->index, range->count);
    lowering->out = &loop->step;
    hk_c_operate_on(lowering, range->variable, CXUnaryOperator_PreInc, range->index, false);
    lowering->out = &loop->body;
}

static void note_end(HkLowering *lowering, CXCursor cursor, HkStmt *loop)
{
    CXFile file;
    unsigned offset;
    HkPosition end =
        hk_c_locate(lowering, libclang.getRangeEnd(libclang.getCursorExtent(cursor)), &file, &offset);
    if (end.file == loop->at.file && offset <= end.file->size_bytes)
        loop->last_line = end.line, loop->after = end.file->text + offset;
}

static void lower_loop(HkLowering *lowering, CXCursor cursor, HkCursors parts)
{
    g_assert(parts.count > 0);
    const CXCursor *slots[3] = {};
    bool tests_last = cursor.kind == CXCursor_DoStmt;
    CXCursor body = parts.items[tests_last ? 0 : parts.count - 1];
    Range range = {};
    if (cursor.kind == CXCursor_CXXForRangeStmt)
        range = open_range(lowering, parts);
    else if (cursor.kind != CXCursor_ForStmt)
        slots[CONDITION] = &parts.items[tests_last ? 1 : parts.count - 2];
    else if (parts.count == 4)
        slots[INIT] = &parts.items[0], slots[CONDITION] = &parts.items[1], slots[STEP] = &parts.items[2];
    else if (!place_by_tokens(lowering, cursor, parts, slots))
        place_by_form(parts, slots);

    HkLowering outer = *lowering;
    lowering->on_break = new_label(lowering);
    lowering->on_continue = new_label(lowering);
    if (slots[INIT])
        hk_c_stmt(lowering, *slots[INIT]);
    HkStmt *loop =
        HK_MAKE(lowering->arena, HkStmt, .kind = HK_STMT_LOOP, .at = outer.at, .tests_last = tests_last,
                .label = lowering->on_break, .text = hk_c_directives(lowering, cursor));
    note_end(lowering, cursor, loop);
    lowering->in_loop = loop;
    lowering->out = &loop->test;
    if (cursor.kind == CXCursor_WhileStmt)
        after_declarations(lowering, parts);
    loop->value = slots[CONDITION] ? hk_c_condition(lowering, *slots[CONDITION]) : nullptr;
    lowering->out = &loop->body;
    if (range.index)
        enter_range(lowering, loop, &range);
    hk_c_stmt(lowering, body);
    emit_label(lowering, HK_STMT_LABEL, lowering->on_continue);
    if (slots[STEP])
        stmt_into(lowering, &loop->step, *slots[STEP]);

    lowering->out = outer.out;
    lowering->in_loop = outer.in_loop;
    bool runs_once =
        tests_last && loop->value && loop->value->is_constant; /* the do { } while (0) of a macro */
    const HkExpr *constant = runs_once ? hk_c_constant(lowering, *slots[CONDITION], outer.at) : nullptr;
    if (constant && constant->kind == HK_EXPR_INT && constant->integer == 0) {
        HK_EACH (HkStmt, stmt, loop->body)
            hk_list_add(lowering->arena, lowering->out, stmt);
    } else {
        hk_list_add(lowering->arena, lowering->out, loop);
        hk_list_add(lowering->arena, &lowering->function->loops, loop);
    }
    emit_label(lowering, HK_STMT_LABEL, lowering->on_break);
    lowering->on_break = outer.on_break;
    lowering->on_continue = outer.on_continue;
}

static void lower_switch(HkLowering *lowering, HkCursors parts)
{
    g_assert(parts.count > 0);
    HkLowering outer = *lowering;
    lowering->on_break = new_label(lowering);
    HkSwitch cases = {hk_c_saved(lowering, hk_c_value(lowering, parts.items[0])), {0}, lowering->on_break};
    lowering->in_switch = &cases;
    HkList body = {};
    stmt_into(lowering, &body, parts.items[parts.count - 1]);
    HK_EACH (HkStmt, test, cases.dispatch)
        hk_list_add(lowering->arena, lowering->out, test);
    emit_label(lowering, HK_STMT_JUMP, cases.otherwise);
    HK_EACH (HkStmt, stmt, body)
        hk_list_add(lowering->arena, lowering->out, stmt);
    emit_label(lowering, HK_STMT_LABEL, lowering->on_break);
    lowering->on_break = outer.on_break;
    lowering->in_switch = outer.in_switch;
}

/* The parts are the value, or the two ends of a GNU range, and then the statement. */
static void lower_case(HkLowering *lowering, HkCursors parts)
{
    g_assert(parts.count > 0);
    HkArena *arena = lowering->arena;
    HkSwitch *cases = lowering->in_switch;
    const HkLabel *label = new_label(lowering);
    if (parts.count == 1) {
        cases->otherwise = label;
    } else {
        const HkExpr *low = hk_c_value(lowering, parts.items[0]);
        HkStmt *test = HK_MAKE(arena, HkStmt, .kind = HK_STMT_IF, .at = lowering->at);
        test->value = hk_expr_op(arena, parts.count == 2 ? HK_OP_EQ : HK_OP_LE, &hk_type_bool, low,
                                 cases->value, nullptr);
        if (parts.count == 3)
            test->value = hk_expr_op(arena, HK_OP_AND, &hk_type_bool, test->value,
                                     hk_expr_op(arena, HK_OP_LE, &hk_type_bool, cases->value,
                                                hk_c_value(lowering, parts.items[1]), nullptr),
                                     nullptr);
        hk_list_add(arena, &test->body,
                    HK_MAKE(arena, HkStmt, .kind = HK_STMT_JUMP, .at = test->at, .label = label));
        hk_list_add(arena, &cases->dispatch, test);
    }
    emit_label(lowering, HK_STMT_LABEL, label);
    hk_c_stmt(lowering, parts.items[parts.count - 1]);
}

static void lower_return(HkLowering *lowering, HkCursors parts)
{
    const HkVar *result = lowering->function->result;
    if (parts.count > 0 && result)
        hk_c_assign(lowering, hk_expr_var(lowering->arena, lowering->at, result),
                    lowering->returns_reference ? hk_c_address(lowering, hk_c_expr(lowering, parts.items[0]))
                                                : hk_c_value(lowering, parts.items[0]));
    else if (parts.count > 0)
        hk_c_effect(lowering, parts.items[0]);
    emit_label(lowering, HK_STMT_JUMP, lowering->on_return);
}

void hk_c_stmt(HkLowering *lowering, CXCursor cursor)
{
    if (libclang.isExpression(cursor.kind)) {
        hk_c_effect(lowering, cursor);
        return;
    }
    if (!libclang.isStatement(cursor.kind))
        return;
    lowering->at = hk_c_position(lowering, cursor);
    HkCursors parts = hk_c_children(lowering, cursor);
    switch (cursor.kind) {
    case CXCursor_DeclStmt:
        for (int i = 0; i < parts.count; i++)
            hk_c_declare(lowering, parts.items[i]);
        break;
    case CXCursor_IfStmt:
        lower_if(lowering, after_declarations(lowering, parts));
        break;
    case CXCursor_ForStmt:
    case CXCursor_CXXForRangeStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
        lower_loop(lowering, cursor, parts);
        break;
    case CXCursor_SwitchStmt:
        lower_switch(lowering, after_declarations(lowering, parts));
        break;
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        lower_case(lowering, parts);
        break;
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt:
        emit_label(lowering, HK_STMT_JUMP,
                   cursor.kind == CXCursor_BreakStmt ? lowering->on_break : lowering->on_continue);
        break;
    case CXCursor_ReturnStmt:
        lower_return(lowering, parts);
        break;
    case CXCursor_GotoStmt:
        lowering->has_goto = true;
        emit_label(lowering, HK_STMT_JUMP, named_label(lowering, parts.items[0]));
        break;
    case CXCursor_CXXCatchStmt: /* nothing is taken to be thrown */
        break;
    case CXCursor_IndirectGotoStmt:
        hk_c_unsupported(lowering, cursor, "a computed goto");
        break;
    case CXCursor_GCCAsmStmt:
    case CXCursor_MSAsmStmt:
        hk_c_call_unseen(lowering, "asm");
        break;
    default: /* blocks, labels, and statements that carry an attribute or a loop hint */
        if (cursor.kind == CXCursor_LabelStmt)
            emit_label(lowering, HK_STMT_LABEL, named_label(lowering, cursor));
        for (int i = 0; i < parts.count; i++)
            hk_c_stmt(lowering, parts.items[i]);
    }
}

/* A lambda is given its closure, as any method is its object, but `this` in it is that of its host. */
static void lower_signature(HkLowering *lowering, HkFunction *function, CXCursor definition, HkCursors parts)
{
    const HkLambda *lambda = hk_c_lambda_of(lowering, definition);
    lowering->self = nullptr;
    if (hk_c_has_object(definition)) {
        const HkType *class =
            hk_c_type(lowering, libclang.getCursorType(libclang.getCursorSemanticParent(definition)));
        hk_list_add(lowering->arena, &function->parameters,
                    lowering->self =
                        HK_MAKE(lowering->arena, HkVar, "this", hk_type_pointer(lowering->arena, class),
                                HK_STORAGE_PARAMETER, function));
    }
    lowering->self = lambda ? lambda->self : lowering->self;
    for (int i = 0; i < libclang.Cursor_getNumArguments(definition); i++)
        hk_list_add(lowering->arena, &function->parameters,
                    hk_c_variable(lowering, libclang.Cursor_getArgument(definition, (unsigned)i)));
    for (int i = 0; definition.kind == CXCursor_LambdaExpr && i < parts.count; i++)
        if (parts.items[i].kind == CXCursor_ParmDecl)
            hk_list_add(lowering->arena, &function->parameters, hk_c_variable(lowering, parts.items[i]));
    CXType type = libclang.getCursorResultType(definition);
    const HkType *result = definition.kind == CXCursor_LambdaExpr ? &hk_type_void : hk_c_type(lowering, type);
    lowering->returns_reference = hk_c_is_reference(type);
    if (result->kind != HK_TYPE_VOID)
        function->result = hk_c_temporary(lowering, result, function->at)->var;
}

void hk_c_body(HkLowering *lowering, HkFunction *function, CXCursor definition)
{
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    lowering->function = function;
    lowering->out = &function->body;
    lowering->at = function->at;
    lowering->labels = labels;
    lowering->has_goto = false;
    lowering->on_return = new_label(lowering);
    HkCursors parts = hk_c_children(lowering, definition);
    lower_signature(lowering, function, definition, parts);
    if (definition.kind == CXCursor_Constructor)
        hk_c_initialise_members(lowering, definition);
    for (int i = 0; i < parts.count; i++)
        if (parts.items[i].kind == CXCursor_CompoundStmt || parts.items[i].kind == CXCursor_CXXTryStmt)
            hk_c_stmt(lowering, parts.items[i]);
    emit_label(lowering, HK_STMT_LABEL, lowering->on_return);
    if (lowering->has_goto)
        hk_function_close_loops(lowering->arena, function);
}
