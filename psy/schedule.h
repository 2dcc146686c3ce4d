/* The schedule of an algorithm: its loops over the grid, the kernels in each, and how they are to run.
 *
 * What a kernel does is kept as one formula for each field that it writes, with its branches turned into
 * choices. So fusing, hoisting and finding dependences are all work on formulas. */
#pragma once

#include "analyzer/ir.h"
#include "result/result.h"

typedef struct {
    const char *path; /* as the algorithm reaches it; nullptr for one that the layer works out */
    const char *name; /* the path as one word */
    const HkType *type;
    int number;
    bool is_written;
} HkGridField;

typedef enum { HK_TERM_CONSTANT, HK_TERM_SCALAR, HK_TERM_INDEX, HK_TERM_READ, HK_TERM_OP } HkTermKind;
enum { HK_IN_SPACE = 1, HK_IN_TIME = 2 };

/* Equal terms are one node. */
typedef struct HkTerm {
    HkTermKind kind;
    const HkType *type;
    const char *text; /* of a constant, a scalar or an index, as C */
    const HkGridField *field;
    int offset[2]; /* of a read, along i and j */
    HkOp op;
    const struct HkTerm *args[3];
    unsigned varies;
    int id;
    const char *name; /* the variable that a kernel keeps it in; or nullptr */
} HkTerm;

/* From `first` to the last cell plus `beyond`, along i and j. */
typedef struct {
    int first[2], beyond[2];
} HkPoints;

typedef struct {
    const HkGridField *field;
    const HkTerm *value;
} HkWrite;

/* A kernel as the algorithm invokes it, or the wrapping of a field. */
typedef struct {
    const char *name;   /* the kernel's, numbered if it is invoked again */
    const char *kernel; /* nullptr for a wrap */
    const char *arguments;
    HkPoints points;
    HkList writes; /* HkWrite; all that they read is from before any is made */
} HkStage;

typedef struct {
    HkList stages; /* HkStage: kernels in order, or else wraps */
    bool is_inlined, is_simd;
    int tile[2];   /* 0 if it has none */
    HkList unkept; /* HkGridField: what is passed from one of its kernels to the next, and never stored */
} HkGridLoop;

typedef enum {
    HK_SERIAL,
    HK_OPENMP_LOOPS,
    HK_OPENMP_REGION,
    HK_OPENMP_TASKS,
    HK_OPENACC_LOOPS,
    HK_OPENMP_TARGET,
    HK_CUDA_GRID,
    HK_OPENCL_RANGE
} HkTarget;

typedef struct {
    HkArena *arena;
    GHashTable *terms;
    const HkFunction *algorithm;
    const char *parameters; /* as it declares them */
    const char *grid;       /* the name of the first */
    HkList row_lengths;     /* char: what else its kernels take for the grid's width */
    HkList holders;         /* char: the arrays and records that its kernels take scalars from */
    HkList fields;          /* HkGridField */
    HkList once, loops; /* HkGridLoop: those that work out what is constant in time, and those of each call */
    bool has_local_bounds;
    int fixed_size[2]; /* 0 unless the recipe gives it */
    HkTarget target;
    const char *omp_schedule;
    bool keeps_barriers;
    int block[2]; /* of threads on a GPU */
} HkSchedule;

/* read.c. The function's unit must outlive the schedule. */
HkSchedule *hk_schedule_read(const HkFunction *algorithm, GError **error);
void hk_schedule_free(HkSchedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkSchedule, hk_schedule_free)
/* Whether a function takes a grid first and invokes kernels. */
bool hk_is_algorithm(const HkFunction *function);

/* formulas.c: the points and the writes of one HK_INVOKE, whose statements are given. Returns what is wrong
 * with it, or nullptr. */
const char *hk_stage_read(HkSchedule *schedule, HkStage *stage, HkList stmts);

/* terms.c */
/* A path such as now->u as one word. */
const char *hk_path_word(HkArena *arena, const char *path);
HkGridField *hk_schedule_field(HkSchedule *schedule, const char *path, const HkType *type);
const HkTerm *hk_term(HkSchedule *schedule, HkTerm pattern);
const HkTerm *hk_term_int(HkSchedule *schedule, int64_t value);
const HkTerm *hk_term_read(HkSchedule *schedule, const HkGridField *field, int di, int dj);
/* Of the first operand's type, or of a condition's. Choices and conditions are simplified. */
const HkTerm *hk_term_op(HkSchedule *schedule, HkOp op, const HkTerm *a, const HkTerm *b, const HkTerm *c);
/* `replace` is asked about each part, outermost first, and returns nullptr to look inside it. */
typedef const HkTerm *(*HkReplaceTerm)(HkSchedule *schedule, const HkTerm *part, const void *data);
const HkTerm *hk_term_rewrite(HkSchedule *schedule, const HkTerm *term, HkReplaceTerm replace,
                              const void *data);
/* Every part of a list of HkWrite once, each after its own parts. */
HkList hk_writes_terms(const HkSchedule *schedule, const HkList *writes);

/* loops.c */
bool hk_loop_is_wrap(const HkGridLoop *loop);
const char *hk_loop_name(const HkSchedule *schedule, const HkGridLoop *loop);
HkPoints hk_points_around(HkPoints a, HkPoints b);
HkPoints hk_loop_points(const HkGridLoop *loop);
/* Whether a point of the loop is one of the stage's; a constant where all are. */
const HkTerm *hk_stage_holds(HkSchedule *schedule, const HkGridLoop *loop, const HkStage *stage);
/* HkWrite: what its kernels leave behind, with each one's values passed straight to the next. */
HkList hk_loop_writes(HkSchedule *schedule, const HkGridLoop *loop);
bool hk_field_is_unkept(const HkSchedule *schedule, const HkGridField *field);
/* How deep a halo the loops reach into. */
int hk_schedule_halo(HkSchedule *schedule);

/* depend.c */
typedef struct {
    const HkStage *from, *to; /* the same if one point of a kernel reads what another writes */
    const HkGridField *field;
    const char *kind; /* "flow", "anti" or "output" */
    int offset[2];    /* of the furthest read; across rows before along them */
} HkGridDependence;

/* HkGridDependence, from a stage to one that runs later, or to itself. */
HkList hk_stage_dependences(HkSchedule *schedule, const HkStage *from, const HkStage *to);
/* The first from the stages of one loop to those of another that is at least so far apart; or nullptr. */
typedef enum { HK_ANYWHERE, HK_BETWEEN_POINTS, HK_BETWEEN_ROWS } HkApart;
const HkGridDependence *hk_loops_dependence(HkSchedule *schedule, const HkGridLoop *from,
                                            const HkGridLoop *to, HkApart apart);
/* As "b reads u at (1, 0), which a writes". */
const char *hk_dependence_words(const HkSchedule *schedule, const HkGridDependence *dependence);
/* Whether threads must wait for one another after each of the loops of a call. */
bool *hk_schedule_barriers(HkSchedule *schedule);

/* hoist.c */
/* Moves costly formulas that are constant in time into fields of their own. With `inverts`, a division by
 * such a formula first becomes a product with its reciprocal. */
void hk_loop_hoist(HkSchedule *schedule, HkGridLoop *loop, bool inverts);

/* recipe.c: applies each step of a recipe's text. */
bool hk_recipe_apply(HkSchedule *schedule, const char *text, const char *path, GError **error);

/* describe.c: in the form that docs/generate.md gives. */
json_t *hk_schedule_describe(HkSchedule *schedule);

/* layer.c: the source of the PSy layer, whose functions' names start with `name`; and its header. */
const char *hk_layer_source(HkSchedule *schedule, const char *name);
const char *hk_layer_header(HkSchedule *schedule, const char *name);
/* How both start. */
#define HK_LAYER_MARK "/* Written by habakkuk generate."
