/* The flow of one function: its IR evaluated symbolically, with callees inlined and small loops unrolled.
 *
 * What comes out is a tree of loops. Each holds the blocks of one iteration, joined by branches, and each
 * block the values and array accesses that it makes. Every later pass reads this and not the source's own
 * spelling. */
#pragma once

#include "analyzer/flow/value.h"
#include "analyzer/markers.h"

enum { HK_MOST_UNROLLED_TRIPS = 16, HK_DEEPEST_NEST = 32 };

/* Storage that is taken to overlap no other: a variable, or whatever one pointer reaches. */
struct HkArray {
    int slot;
    const char *name;
    const HkType *type;     /* of a variable; otherwise of the elements */
    const HkVar *var;       /* when it is the variable itself */
    const HkArray *holder;  /* where the pointer to it is kept, or the struct that it is part of */
    const HkValue *initial; /* its contents at the call */
    bool is_scalar;         /* a variable whose slot holds its value */
    bool is_rows;           /* all that an array of pointers reaches */
    bool is_distinct;       /* the language, not an assumption, keeps it apart from others of this kind */
    bool is_restrict;       /* ... and from every other array */
    bool is_named;          /* `name` is one that the user wrote */
    bool is_in_memory;      /* false for a local that is only ever indexed by constants */
    const HkValue *address; /* of a variable, once asked for */
    int last_write_pass;    /* the evaluator's bookmark */
};

/* The conditions under which a block runs, within one iteration: a list that ends in nullptr. */
typedef struct HkGuard {
    struct HkGuard *outer;
    const HkValue *condition;
    int depth;
    bool is_before_work; /* tested before the iteration did anything */
    bool is_loop_bound;  /* holds in every iteration that the trip count counts */
    bool has_leaked;     /* some of the ways through it have joined others from outside it */
} HkGuard;

typedef struct HkBlock HkBlock;

/* The subscripts of `a[k][j][i]`, last first. The language keeps each but the first within its extent. */
typedef struct HkSubscript {
    const struct HkSubscript *outer;
    const HkValue *index, *stride_bytes;
    const HkValue *base; /* the address that it is added to */
} HkSubscript;

typedef struct {
    HkArray *array;
    const HkValue *address, *value;
    int64_t size_bytes;
    const HkExpr *source;
    const HkBlock *block;
    int order; /* in the function */
    bool is_store;
    const HkSubscript *subscripts; /* nullptr unless the array is declared with several dimensions */
} HkAccess;

/* One evaluation of an operation on reals. */
typedef struct {
    const HkExpr *expr;
    const HkValue *result, *operands[2];
} HkOperation;

struct HkBlock {
    int index; /* in its loop; successors come later */
    HkLoop *loop;
    HkGuard *guard;
    double weight; /* a rough cost, for choosing between arms */
    int written[HK_FLOP_KINDS];
    HkList computed;      /* HkValue: results of floating-point operations */
    HkList operations;    /* HkOperation: operands first */
    HkList accesses;      /* HkAccess */
    HkList arguments;     /* HkValue: handed to unseen callees */
    HkList unseen;        /* HkFunction: those callees */
    const HkFunction *io; /* an unseen callee that does input or output */
    HkLoop *inner;        /* runs at the end of the block */
    const HkValue *condition;
    HkPosition at;    /* of the branch */
    HkBlock *next[2]; /* if the condition holds, or there is none; and if not */
    double early[2];  /* the weight of what was worked out before the branch, for only that arm to use */
};

/* A scalar that the loop assigns. */
typedef struct {
    HkArray *variable;
    const HkValue *first, *symbol, *next; /* before the loop; as an iteration starts; as it ends */
    const HkValue *step;                  /* of an induction variable, else nullptr */
    HkList exits;                         /* HkValue: what the code after the loop sees */
} HkCarried;

typedef struct {
    const HkStmt *stmt;
    int64_t trips;
} HkUnrolled;

/* A loop, or the whole function as one that runs once, at depth 0. */
struct HkLoop {
    const HkStmt *stmt;
    const HkFunction *function; /* whose text holds it */
    HkLoop *parent;
    const HkBlock *entry; /* the parent's block that it runs in */
    int depth;
    const char *variable; /* nullptr if nothing counts its iterations */
    const HkValue *counter;
    HkList bounds;                    /* HkValue: the counter stays below each */
    const HkValue *trips;             /* the least of the bounds, or 0; nullptr without any */
    bool may_leave_early;             /* on a condition that depends on data */
    HkList blocks;                    /* HkBlock */
    HkBlock *last;                    /* the one that ends a whole iteration; nullptr if none does */
    HkList children;                  /* HkLoop */
    HkList carried;                   /* HkCarried */
    HkList unrolled;                  /* HkUnrolled: loops that became part of this one */
    HkList unseen;                    /* HkFunction: callees whose work is not counted */
    const HkFunction *looping_callee; /* one of those whose body is in reach, but has loops; or nullptr */
    HkList guesses;      /* char: declarations that its statements rest on, and that are not in reach */
    const char *problem; /* why its own statements cannot be counted, or nullptr */
    bool has_weighed_early;
};

typedef struct {
    const HkFunction *callee;
    const HkValue *const *arguments;
    int line, depth; /* the second counts the loops around it */
} HkCall;

typedef struct {
    HkArena *arena;
    HkValues values;
    const HkFunction *function;
    HkLoop *body;
    HkList outputs;            /* HkValue: the result, and what is left in scalars that outlive the call */
    HkList calls;              /* HkCall: those in its own text, to bodies that are in reach */
    bool lacks_work;           /* a callee with loops and arithmetic was not followed */
    bool has_rows;             /* some array is reached through an array of pointers */
    const char *problem;       /* why none of it can be trusted, or nullptr */
    const HkValue *iterations; /* of a region: what its end is passed; or nullptr */
} HkFlow;

/* The unit that owns the function must outlive the flow. Needs a thread from hk_run_on_large_stack.
 * Large callees with loops are followed only if `follows_all`: they add to the totals, and to no kernel. */
HkFlow *hk_flow_new(const HkFunction *function, bool follows_all);
/* For proofs: a callee that is not followed is taken to change the sizes and pointers that it could reach.
 * The keys of `watched` are the locals that it could, and the other variables whose values are copied. */
HkFlow *hk_flow_new_wary(const HkFunction *function, GHashTable *watched);
/* The flow of one pass through a region, with every callee followed, as if it were the whole function. */
HkFlow *hk_flow_of_region(const HkMarked *region);
/* The flow of a function with other statements for its body. They must outlive it. */
HkFlow *hk_flow_of_body(const HkFunction *function, const HkList *body);
void hk_flow_free(HkFlow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkFlow, hk_flow_free)

/* Whether it lies in a GPU's shared memory. */
bool hk_array_is_per_block(const HkArray *array);
/* Whether `inner` is `loop` or lies within it. */
bool hk_loop_holds(const HkLoop *loop, const HkLoop *inner);
/* The scalar behind a CARRIED value. */
const HkCarried *hk_loop_carried(const HkValue *symbol);
/* Whether anything outside the iteration that assigned it reads the scalar. */
bool hk_carried_is_live(const HkCarried *carried);
/* True only if the two ranges of bytes never overlap. */
bool hk_addresses_are_disjoint(HkValues *values, const HkValue *a, int64_t a_bytes, const HkValue *b,
                               int64_t b_bytes);
