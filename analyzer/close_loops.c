/* Backward jumps become loops: `L: ...; if (c) goto L;` is a loop from the label to the last statement of
 * the same list that jumps to it. Needs nothing; leaves any other backward jump for the flow pass to refuse.
 */
#include "analyzer/ir.h"

/* Points the jumps to `from` within a statement at `to`, and says whether there were any. */
static bool retarget(HkStmt *stmt, const HkLabel *from, const HkLabel *to)
{
    bool found = stmt->kind == HK_STMT_JUMP && stmt->label == from;
    if (found)
        stmt->label = to;
    HK_EACH (HkStmt, inner, stmt->body)
        found |= retarget(inner, from, to);
    HK_EACH (HkStmt, inner, stmt->otherwise)
        found |= retarget(inner, from, to);
    return found;
}

static HkStmt *label_stmt(HkArena *arena, HkStmtKind kind, HkPosition at, const HkLabel *label)
{
    return HK_MAKE(arena, HkStmt, .kind = kind, .at = at, .label = label);
}

static void close_in(HkArena *arena, HkFunction *function, HkList *stmts);

/* Wraps what follows the label at `first`, if anything there jumps back. Returns the last statement taken. */
static int close_at(HkArena *arena, HkFunction *function, const HkList *stmts, int first, HkList *out)
{
    const HkStmt *head = stmts->items[first];
    const HkLabel *again = HK_NEW(arena, HkLabel), *done = HK_NEW(arena, HkLabel);
    int last = first;
    for (int i = first + 1; i < stmts->count; i++)
        if (retarget(stmts->items[i], head->label, again))
            last = i;
    if (last == first)
        return first;
    HkStmt *loop = label_stmt(arena, HK_STMT_LOOP, head->at, done);
    for (int i = first + 1; i <= last; i++)
        hk_list_add(arena, &loop->body, stmts->items[i]);
    close_in(arena, function, &loop->body);
    hk_list_add(arena, &loop->body, label_stmt(arena, HK_STMT_JUMP, head->at, done));
    hk_list_add(arena, &loop->body, label_stmt(arena, HK_STMT_LABEL, head->at, again));
    hk_list_add(arena, &function->loops, loop);
    hk_list_add(arena, out, loop);
    hk_list_add(arena, out, label_stmt(arena, HK_STMT_LABEL, head->at, done));
    return last;
}

static void close_in(HkArena *arena, HkFunction *function, HkList *stmts)
{
    HkList closed = {};
    for (int i = 0; i < stmts->count; i++) {
        HkStmt *stmt = stmts->items[i];
        close_in(arena, function, &stmt->body);
        close_in(arena, function, &stmt->otherwise);
        hk_list_add(arena, &closed, stmt);
        if (stmt->kind == HK_STMT_LABEL && stmt->label->name)
            i = close_at(arena, function, stmts, i, &closed);
    }
    *stmts = closed;
}

/* Keeps in `waiting` the labels that have been jumped to and not yet met. No jump can enter a loop. */
static void follow_jumps(HkArena *arena, const HkList *stmts, HkList *waiting)
{
    HK_EACH (const HkStmt, stmt, *stmts) {
        HkList inner = {};
        follow_jumps(arena, &stmt->body, stmt->kind == HK_STMT_LOOP ? &inner : waiting);
        follow_jumps(arena, &stmt->otherwise, waiting);
        HK_EACH (const HkLabel, label, inner)
            hk_list_add_once(arena, waiting, label);
        if (stmt->kind == HK_STMT_JUMP)
            hk_list_add_once(arena, waiting, stmt->label);
        for (int i = 0; stmt->kind == HK_STMT_LABEL && i < waiting->count; i++)
            if (waiting->items[i] == stmt->label)
                waiting->items[i] = waiting->items[--waiting->count];
    }
}

void hk_function_close_loops(HkArena *arena, HkFunction *function)
{
    close_in(arena, function, &function->body);
    HkList waiting = {};
    follow_jumps(arena, &function->body, &waiting);
    function->is_tangled = waiting.count > 0;
}
