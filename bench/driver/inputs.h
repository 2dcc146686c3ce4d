/* The inputs of one call, worked out from the function's flow: which variables, members and elements it
 * reaches, how far, and what each must hold. */
#pragma once

#include "analyzer/fortran/front.h"
#include "bench/driver/entry.h"
#include "probes/driver/plan.h"

/* --fill NAME=... */
typedef struct {
    const char *name;
    HkFill fill;
    bool is_shuffled; /* indices in no order, in the range that they would have had */
    bool is_used;
} HkWish;

typedef struct {
    HkList fills;  /* HkWish */
    bool is_small; /* sizes that nobody gave should make a call brief, and keep its data near the core */
} HkWishes;

typedef enum {
    HK_ROLE_NONE,
    HK_ROLE_SIZE,
    HK_ROLE_OFFSETS,
    HK_ROLE_INDEX,
    HK_ROLE_SWITCH,
    HK_ROLE_KEPT,
    HK_ROLE_WISHED
} HkRole;

typedef struct HkInput {
    HkPlanNode node;
    int number;
    const char *name;
    const HkType *type;
    const HkVar *var;     /* of a root */
    const HkField *field; /* of a member */
    struct HkInput *parent;
    HkList children; /* HkInput, as in HkNodeKind */
    HkRole role;
    double low, high; /* of an array or a pointer: the bytes that are reached */
} HkInput;

/* One access, in one of the arrays or records that it may fall in. */
typedef struct {
    const HkAccess *access;
    HkInput *holder, *leaf;
    const HkValue *offset; /* in bytes, within the holder */
} HkReach;

typedef struct {
    HkArena *arena;
    const HkEntry *entry;
    HkSlice slice;         /* of a Fortran program; whoever makes the inputs gives it */
    HkSizes sizes;         /* over a flow that follows every callee, with a value for every size */
    HkList all;            /* HkInput, by number */
    HkList roots;          /* HkInput */
    HkList reaches, loops; /* HkReach; HkLoop, the body first */
    HkList read;           /* HkValue: the numbers among them that --set can name */
    HkList chosen;         /* HkSetting: the sizes that --set did not give */
    HkList computing,
        harmless;  /* HkFunction: the callees that are not in reach, by whether they may compute */
    HkList unseen; /* char: those of the first kind that these inputs may lead to */
    HkList idle;   /* char: those of either kind that do nothing in the driver */
    GHashTable *known;
    double bytes, iterations, longest_trips;
    bool has_directives; /* for OpenMP */
    bool has_idle_loops;
} HkInputs;

/* inputs.c. `sizes` are those of the entry's function. */
HkInputs *hk_inputs_new(const HkEntry *entry, const HkSizes *sizes, const HkWishes *wishes, GError **error);
void hk_inputs_free(HkInputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkInputs, hk_inputs_free)
/* Fails at the function's line, with "cannot bench F(): " before the text. */
bool hk_inputs_fail(const HkEntry *entry, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* choose.c. A stencil is given room for a halo up to this deep. */
enum { HK_DEEPEST_HALO = 8 };
void hk_inputs_choose_sizes(HkInputs *inputs, bool is_small);

/* tree.c */
void hk_inputs_find(HkInputs *inputs);
HkInput *hk_input_of_variable(HkInputs *inputs, const HkVar *var);
/* The number that an INPUT or a LOAD reads, and if `reach` is not nullptr where; nullptr if it is no input.
 */
HkInput *hk_input_read_by(HkInputs *inputs, const HkValue *value, HkReach *reach);
/* One element of an array of numbers, to hold a value of its own. */
HkInput *hk_input_single_out(HkInputs *inputs, HkInput *array, int64_t offset_bytes);
/* What holds an extent of a Fortran array of deferred shape, counted from 0. */
HkInput *hk_input_extent(HkInputs *inputs, const HkInput *array, int dimension);
const HkDeclaration *hk_input_declaration(const HkInput *input);
HkInput *hk_input_element(const HkInput *array);
bool hk_input_is_number(const HkInput *input);

/* reach.c: sets each array's elements, the instances of everything, and the totals. With `only_direct`, an
 * access that data steers does not count. */
void hk_inputs_measure(HkInputs *inputs, bool only_direct);
/* The most trips that a loop can make; NAN if that is not known. */
double hk_inputs_most_trips(HkInputs *inputs, const HkLoop *loop);
/* How far subscripts fall outside their own dimensions: at most, and in all. */
typedef struct {
    double below, above, all_above;
} HkStrays;
HkStrays hk_inputs_strays(HkInputs *inputs);
/* An access that is sure to be made beyond an array of fixed size; or nullptr. `bytes` is how far
 * all such accesses go beyond. */
const HkReach *hk_inputs_overrun(HkInputs *inputs, double *bytes);

/* roles.c: what integers must hold, from where they are used. */
void hk_roles_find_offsets(HkInputs *inputs);
void hk_roles_find_indices(HkInputs *inputs);
/* Gives masks and switches the values that lead to the most work, and lists what is then `unseen`. */
void hk_roles_find_switches(HkInputs *inputs);
void hk_roles_find_diagonals(HkInputs *inputs);

/* control.c */
/* Whether the sizes leave a branch's way open, or a loop's trips. */
bool hk_branch_needs_counting(const HkInputs *inputs, const HkBlock *block);
bool hk_loop_needs_counting(const HkInputs *inputs, const HkLoop *loop);
bool hk_inputs_need_counting(const HkInputs *inputs);
bool hk_loop_only_prints(const HkLoop *loop);
/* Whether what one call writes can change the way that the next one takes. */
bool hk_inputs_steer_next_call(HkInputs *inputs);
/* A variable that steers a loop, and that only a call which does nothing would have set; or nullptr. */
const HkVar *hk_inputs_left_unset(HkInputs *inputs);
