/* The evaluator's own state. Nothing outside this folder includes it. */
#pragma once

#include "analyzer/flow/flow.h"

typedef struct HkSlots HkSlots;

/* A point of the program. Copying it is a snapshot, once hk_state_share has been called. */
typedef struct {
    HkSlots *slots; /* each scalar's value and each array's contents */
    HkGuard *guard;
    HkBlock *block; /* nullptr where control cannot reach */
} HkState;

typedef struct {
    const HkLabel *label;
    HkState state;
} HkJump;

/* A chain of inlined calls. The same chain is the same object. */
typedef struct HkContext {
    const struct HkContext *caller;
    const HkFunction *function;
    int depth;
} HkContext;

/* What evaluating a loop has shown so far. It only grows, and is kept for the next time the loop is met. */
typedef struct {
    HkList assigned; /* HkArray */
} HkLoopMemo;

/* A load that was moved out of the loop before the loop's stores were known. */
typedef struct {
    const HkValue *head, *address;
    const HkType *type;
    const HkExpr *source;
} HkHoisted;

/* One evaluation of a loop's body. */
typedef struct HkPass {
    struct HkPass *outer;
    HkLoop *loop;
    HkLoopMemo *memo;
    int id;
    bool is_probe; /* only looks for induction variables; its blocks are thrown away */
    bool has_worked, has_learnt;
    bool holds_real_loop;   /* one that will not be unrolled */
    int64_t unrolled_steps; /* what unrolling the loops inside it adds */
    HkList jumps;           /* HkJump: waiting for their labels */
    HkList held;            /* HkState: the other arm of each `if` that is being evaluated */
    HkList hoisted;         /* HkHoisted */
} HkPass;

typedef struct {
    HkFlow *flow;
    HkArena *arena;
    HkValues *values;
    GHashTable *known;    /* (pointer, pointer) -> anything */
    HkArray *recent[251]; /* of variables, by their addresses: the table is asked only on a miss */
    HkList arrays;
    HkList globals; /* HkArray: the integers among those that other files can set */
    HkState state;
    HkPass *pass;
    const HkContext *context;
    int epoch, passes, order;
    int64_t steps;
    bool follows_all;
    GHashTable *watched; /* nullptr unless the flow is wary */
    int64_t followed[2]; /* statements of callees with loops: outside any loop, and inside one */
} HkWalk;

/* state.c */
GHashTable *hk_walk_table_new();
/* Where something is remembered under a pair of pointers. nullptr at first. */
void **hk_walk_recall(HkWalk *walk, const void *a, const void *b);
const HkValue *hk_state_get(const HkState *state, const HkArray *array);
void hk_state_set(HkWalk *walk, HkArray *array, const HkValue *value);
HkState hk_state_share(HkWalk *walk);
HkBlock *hk_state_new_block(HkWalk *walk, HkGuard *guard);
/* Goes on where the condition holds, and returns the state in which it does not. */
HkState hk_state_branch(HkWalk *walk, const HkValue *condition, HkPosition at);
/* Joins another state to the present one. */
void hk_state_join(HkWalk *walk, HkState other);
/* Drops each condition that no longer tells the present state from another that is still to come. An arm that
 * ends the program, as a failed assertion does, is thereby taken never to run. */
void hk_state_widen(HkWalk *walk);
void hk_state_jump(HkWalk *walk, const HkLabel *label);
/* Joins the jumps that wait for the label. */
void hk_state_land(HkWalk *walk, const HkLabel *label);

/* array.c */
HkArray *hk_array_of_variable(HkWalk *walk, const HkVar *var);
HkArray *hk_array_at(HkWalk *walk, const HkValue *address);
const HkValue *hk_array_address(HkWalk *walk, const HkVar *var);
/* The address of a member. A large array within a struct is an array of its own. */
const HkValue *hk_array_member(HkWalk *walk, const HkValue *record, const HkField *field);
/* The C for the scalar at a constant address, or nullptr. */
const char *hk_array_element_name(HkWalk *walk, const HkValue *address);
/* Makes a value of any scalar type from a pattern: a complex number is a pair of them. */
const HkValue *hk_walk_opaque(HkWalk *walk, HkValue pattern, bool is_fresh);
/* A value that nothing is known of. Pointers with the same `origin` reach the same array. */
const HkValue *hk_walk_unknown(HkWalk *walk, const HkType *type, const void *origin);
/* Lets --set and messages call a value by the name of a variable that it was assigned to. */
void hk_walk_name(HkWalk *walk, const HkValue *value, const char *name);

/* memory.c. `source` is the place as written; the type may be that of a part of it. */
const HkValue *hk_memory_load(HkWalk *walk, const HkValue *address, const HkType *type, const HkExpr *source);
void hk_memory_store(HkWalk *walk, const HkValue *address, const HkType *type, const HkValue *value,
                     const HkExpr *source);
void hk_memory_clobber(HkWalk *walk, const HkValue *address, const void *origin);
void hk_memory_forget(HkWalk *walk, HkArray *array, const void *origin);
/* The contents of an array as an iteration of the present pass starts. */
const HkValue *hk_memory_head(HkWalk *walk, HkArray *array);
/* Marks the hoisted loads that a store of the pass may change, so that the next pass leaves them in. */
void hk_memory_check_hoisted(HkWalk *walk);

/* expr.c */
const HkValue *hk_walk_value(HkWalk *walk, const HkExpr *expr);
void hk_walk_assign(HkWalk *walk, const HkExpr *target, const HkExpr *value);
const HkValue *hk_walk_address(HkWalk *walk, const HkExpr *place);
/* Copies a struct or an array, scalar by scalar. A nullptr origin leaves the target unknown. */
void hk_walk_copy(HkWalk *walk, const HkValue *to, const HkValue *from, const HkType *type,
                  const HkExpr *target, const HkExpr *origin);
/* One operation on integers or reals, counted in the present block unless `expr` is constant. */
const HkValue *hk_walk_compute(HkWalk *walk, const HkExpr *expr, HkOp op, const HkType *type,
                               const HkValue *a, const HkValue *b);

/* complex.c: an operation with a complex operand or result, as operations on reals. */
const HkValue *hk_walk_complex(HkWalk *walk, const HkExpr *expr, const HkValue *a, const HkValue *b);

/* stmt.c */
void hk_walk_stmts(HkWalk *walk, const HkList *stmts);

/* loop.c */
void hk_walk_loop(HkWalk *walk, const HkStmt *stmt);

/* trips.c: finds the bounds of a loop whose body has just been evaluated. Returns how many iterations run to
 * their end, or nullptr if that depends on data. */
const HkValue *hk_loop_find_trips(HkValues *values, HkLoop *loop);
/* Ends each loop over a grid where the kernel's own guard does, as in `if (i < n)`: later threads do nothing.
 */
void hk_loop_bound_threads(HkValues *values, HkLoop *loop);
/* The value with the loop's induction variables and counter as they stand after `iterations`. */
const HkValue *hk_loop_value_after(HkValues *values, const HkLoop *loop, const HkValue *value,
                                   const HkValue *iterations);

/* live.c: marks the values that something depends on. */
void hk_flow_mark_live(HkFlow *flow);
