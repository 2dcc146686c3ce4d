/* What the files that lower Fortran share. Nothing outside this folder includes it.
 *
 * An array expression is lowered to its element at the function's index variables, which count from zero. The
 * statement that uses it then puts loops over those variables around it. */
#pragma once

#include "analyzer/fortran/syntax.h"

/* The names of a part, or of a construct in it. */
typedef struct HkNamespace {
    const HkPart *part;
    const HkDeclarations *declarations;
    struct HkNamespace *host;
    HkFunction *function; /* nullptr in a module */
    GHashTable *entities; /* every name that has been asked for */
    GHashTable *hints;    /* how the text uses each name, once a guess has needed that */
    HkStmt *prologue; /* holds what is worked out on entry; nullptr in a construct, or a part that contains
                         others */
    bool is_searched, lacks_module;
} HkNamespace;

typedef struct HkEntity HkEntity;

typedef struct {
    const HkExpr *expr;
    int rank;
    const HkExpr *extents[HK_MOST_RANK], *lowers[HK_MOST_RANK]; /* a nullptr lower bound is 1 */
    HkList each;          /* HkStmt: run for each element, before `expr` is read */
    HkEntity *entity;     /* the variable or component that it is, or is a part of */
    const HkExpr *record; /* that holds the component */
    bool is_contiguous;
} HkOperand;

typedef enum {
    HK_ENTITY_DECLARED, /* not yet resolved into one of the next two */
    HK_ENTITY_OBJECT,   /* a variable or a component; with arguments, a scalar is a function of its type */
    HK_ENTITY_VALUE,    /* a named constant, or a name that a construct gives to something */
    HK_ENTITY_FORMULA,  /* a statement function */
    HK_ENTITY_OTHER,    /* a procedure, a group or a type, as its declaration says */
    HK_ENTITY_UNSEEN,   /* imported by name from a module that is not in reach */
} HkEntityKind;

struct HkEntity {
    HkEntityKind kind;
    const char *name;
    const HkDeclared *declared;
    HkNamespace *home;
    const HkType *type; /* of an element */
    int rank;
    const HkExpr *lowers[HK_MOST_RANK], *extents[HK_MOST_RANK];
    bool is_indirect; /* its storage holds its address */
    bool is_deferred; /* its extents are kept beside that, and its subscripts count from 1 */
    bool is_counting; /* a DO loop is running over it */
    HkVar *var, *presence;
    const HkField *field, *extent_fields[HK_MOST_RANK];
    HkList guesses; /* char: what its declaration rests on */
    HkOperand value;
    const HkSyntax *formula;
};

/* A derived type. Every record that this front end makes is the first member of one. */
typedef struct HkDerived {
    HkType type;
    HkList components; /* HkEntity */
    const HkEntity *entity;
    const struct HkDerived *parent;
    const char *parent_name;
    int64_t alignment;
    bool is_open; /* its definition is not in reach, so it gains components as they are used */
} HkDerived;

typedef struct {
    const char *keyword;
    const HkSyntax *node;
    HkOperand value;                /* its `expr` is nullptr in a range */
    const HkExpr *from, *to, *step; /* of a range; each may be nullptr */
} HkArgument;

typedef struct {
    HkArgument *items;
    int count;
} HkArguments;

typedef struct {
    HkPart *part;
    HkNamespace *names;
    HkFunction *function;
    int distance; /* in calls, from the file being analysed */
    bool is_hot;  /* called from a loop */
    bool is_queued;
} HkProcedure;

typedef struct HkConstruct HkConstruct;
typedef struct HkSlicer HkSlicer;

typedef struct {
    HkUnit *unit;
    HkArena *arena;
    HkFortranLibrary *library;
    const HkSource *source;
    GHashTable *parts;  /* HkPart -> HkProcedure */
    GHashTable *shared; /* text -> the entities, variables, types and callees that several functions name */
    GPtrArray *tables, *own; /* the hash tables and the HkDeclarations to free */
    HkList queue;            /* HkProcedure */
    int depth;               /* of the declarations being resolved */
    HkSlicer *slicer;        /* nullptr unless reading is to follow slices */

    /* The function being lowered. */
    HkProcedure *procedure;
    HkNamespace *names;
    HkList *out;
    HkPosition at;
    const HkExpr *indices[HK_MOST_RANK];
    const HkStmt *in_loop;
    HkConstruct *construct;
    GHashTable *labels;
    const HkLabel *on_return;
    const HkOperand *destination; /* where an array intrinsic may put its result; or nullptr */
    bool has_goto;
} HkLowering;

/* slice/needs.c */
HkSlicer *hk_f_slicer_new(HkFortranLibrary *library);
void hk_f_slicer_free(HkSlicer *slicer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkSlicer, hk_f_slicer_free)
/* Whether a slice leaves out the call on a line. If so, adds the names of the variables that it still passes.
 */
bool hk_f_is_idle(HkSlicer *slicer, HkPart *part, HkPosition at, const char *callee, HkList *passed);

/* build.c: making IR. */
HkStmt *hk_f_emit(HkLowering *lowering, HkStmtKind kind);
const HkExpr *hk_f_int(HkLowering *lowering, int64_t value);
/* On integers, with constants folded. */
const HkExpr *hk_f_int_op(HkLowering *lowering, HkOp op, const HkExpr *a, const HkExpr *b);
/* A variable of the function. With no name it is a temporary. */
const HkExpr *hk_f_local(HkLowering *lowering, const HkType *type, const char *name);
const HkExpr *hk_f_saved(HkLowering *lowering, const HkExpr *value);
void hk_f_assign(HkLowering *lowering, const HkExpr *place, const HkExpr *value);
void hk_f_branch(HkLowering *lowering, const HkExpr *condition, HkList body, HkList otherwise);
void hk_f_append(HkLowering *lowering, HkList *to, const HkList *stmts);
HkOperand hk_f_scalar(const HkExpr *expr);
HkOperand hk_f_unknown(HkLowering *lowering, const HkType *type);
HkOperand hk_f_unsupported(HkLowering *lowering, const char *what);
/* Rebuilds an expression. `replace` is asked about each part, and returns nullptr to look inside it. */
typedef const HkExpr *(*HkReplaceExpr)(HkLowering *lowering, const HkExpr *part, const void *data);
const HkExpr *hk_f_rewrite(HkLowering *lowering, const HkExpr *expr, HkReplaceExpr replace, const void *data);
/* The expression with each index variable replaced by its entry, where that is not nullptr. */
const HkExpr *hk_f_at_indices(HkLowering *lowering, const HkExpr *expr,
                              const HkExpr *const indices[HK_MOST_RANK]);

/* names.c */
HkProcedure *hk_f_procedure(HkLowering *lowering, HkPart *part);
/* Makes the names of a construct current; `declarations` may be nullptr. Leave by going back to the host. */
HkNamespace *hk_f_enter(HkLowering *lowering, HkDeclarations *declarations);
HkEntity *hk_f_bind(HkLowering *lowering, const char *name, HkOperand value);
/* nullptr if nothing declares it. */
HkEntity *hk_f_lookup(HkLowering *lowering, HkNamespace *names, const char *name);
/* Whether an undeclared name may come from a module or an included file that is not in reach. */
bool hk_f_lacks_declarations(HkLowering *lowering, HkNamespace *names);
bool hk_f_exports(const HkNamespace *module, const char *name);
GHashTable *hk_f_table(HkLowering *lowering);

/* types.c */
extern const HkType hk_f_logical;
const HkType *hk_f_type(HkLowering *lowering, const HkSyntax *type);
/* nullptr under IMPLICIT NONE. */
const HkType *hk_f_implicit_type(HkLowering *lowering, const char *name);
/* The type of that class whose kind an expression gives; the default kind if the node is nullptr. */
const HkType *hk_f_type_of_kind(HkLowering *lowering, HkTypeKind class, const HkSyntax *kind);
HkDerived *hk_f_derived(HkLowering *lowering, const char *name);
void hk_f_add_component(HkLowering *lowering, HkDerived *derived, HkEntity *component);

/* letters.c */
extern const HkType hk_f_letter;
bool hk_f_is_letter(HkLowering *lowering, const HkEntity *object);
HkOperand hk_f_string(HkLowering *lowering, const HkSyntax *node);
/* The code of a literal, which must have one character unless it may be cut. Anything else stays as it is. */
const HkExpr *hk_f_as_letter(HkLowering *lowering, const HkExpr *text, bool may_be_cut);

/* objects.c */
HkEntity *hk_f_resolve(HkLowering *lowering, HkEntity *entity);
/* Reads an object's type and shape from its declaration. */
void hk_f_describe(HkLowering *lowering, HkEntity *object);
/* The type of what holds an object: its elements, or their address. */
const HkType *hk_f_storage_type(HkLowering *lowering, const HkEntity *object);
/* For an object whose declaration is in reach. */
HkDeclaration *hk_f_declaration(HkLowering *lowering, const HkEntity *object);
void hk_f_give_variable(HkLowering *lowering, HkEntity *object, HkStorage storage);
const HkType *hk_f_array_type(HkLowering *lowering, const HkType *element, int rank,
                              const HkExpr *const *extents);
/* An array of the function's own. */
HkOperand hk_f_new_array(HkLowering *lowering, const HkType *type, int rank, const HkExpr *const *extents);

/* guess.c: what stands in for a declaration that is not in reach. `rank` is -1 where the name stands alone.
 */
void hk_f_note_guess(HkLowering *lowering, const char *text);
const HkType *hk_f_guess_type(HkLowering *lowering, const char *name);
HkEntity *hk_f_guess_variable(HkLowering *lowering, const char *name, int rank, bool is_record);
HkEntity *hk_f_guess_component(HkLowering *lowering, HkDerived *derived, const char *name, int rank,
                               bool is_record);

/* Whether `node` names a whole variable or component whose declaration is not in reach. */
bool hk_f_is_guessed(const HkOperand *operand, const HkSyntax *node);
/* The same name, with the rank and the type that what it is joined to shows it to have. */
HkOperand hk_f_guess_again(HkLowering *lowering, const HkOperand *operand, int rank, const HkType *type);

/* designator.c: names, components, subscripts and sections, and the calls that look like them. */
HkOperand hk_f_designator(HkLowering *lowering, const HkSyntax *node, bool is_record);
/* A whole variable, or a whole component of `record`. */
HkOperand hk_f_whole(HkLowering *lowering, HkEntity *object, const HkExpr *record);
const HkExpr *hk_f_storage(HkLowering *lowering, const HkEntity *object, const HkExpr *record);
const HkExpr *hk_f_first_address(HkLowering *lowering, const HkOperand *operand);
HkArguments hk_f_arguments(HkLowering *lowering, const HkSyntax *list);
const HkExpr *hk_f_trip_count(HkLowering *lowering, const HkExpr *from, const HkExpr *to, const HkExpr *step);

/* expr.c */
HkOperand hk_f_operand(HkLowering *lowering, const HkSyntax *node);
const HkExpr *hk_f_integer(HkLowering *lowering, const HkSyntax *node);
/* The operand as a condition. */
const HkExpr *hk_f_truth(HkLowering *lowering, const HkExpr *expr);
/* Takes the shape of an operand, and its statements, into a result that is made element by element. */
void hk_f_conform(HkLowering *lowering, HkOperand *result, const HkOperand *operand);
const HkExpr *hk_f_power(HkLowering *lowering, const HkExpr *base, const HkExpr *exponent);

/* intrinsic.c, inquiry.c and transform.c. The second is false if it does not know the name. */
bool hk_f_is_intrinsic(const char *name);
bool hk_f_intrinsic(HkLowering *lowering, const char *name, HkArguments arguments, HkOperand *result);
bool hk_f_is_inquiry(const char *name);
HkOperand hk_f_inquiry(HkLowering *lowering, const char *name, HkArguments arguments);
bool hk_f_is_transformation(const char *name);
HkOperand hk_f_transformation(HkLowering *lowering, const char *name, HkArguments arguments,
                              const HkOperand *destination);
/* The argument with a keyword, or else at a position; nullptr if it is absent. */
const HkArgument *hk_f_argument(HkArguments arguments, int position, const char *keyword);

/* call.c. The result of a subroutine has no `expr`. */
/* Queues its body to be lowered. */
void hk_f_prepare(HkLowering *lowering, HkProcedure *procedure);
void hk_f_signature(HkLowering *lowering, const HkProcedure *procedure);
HkOperand hk_f_call(HkLowering *lowering, HkEntity *callee, const char *name, HkArguments arguments,
                    bool is_function);
/* False if the type binds no procedure of that name. */
bool hk_f_call_bound(HkLowering *lowering, const HkOperand *object, const char *name, HkArguments arguments,
                     bool is_function, HkOperand *result);
/* `type` is nullptr for a subroutine. */
HkOperand hk_f_call_unseen(HkLowering *lowering, const char *name, HkArguments arguments, const HkType *type);
/* A routine of the language's run-time library. */
HkStmt *hk_f_call_library(HkLowering *lowering, const char *name);
void hk_f_call_statement(HkLowering *lowering, const HkSyntax *statement);

/* sweep.c: loops over the elements of arrays. */
typedef struct {
    int rank;
    const HkExpr *counters[2 * HK_MOST_RANK], *extents[2 * HK_MOST_RANK]; /* innermost first */
    bool is_reversed;
} HkNest;
/* The nest over an operand's elements, inside `outer` if that is not nullptr. */
HkNest hk_f_nest_over(HkLowering *lowering, const HkOperand *operand, const HkNest *outer);
void hk_f_emit_nest(HkLowering *lowering, const HkNest *nest, HkList body);
/* As if every element were read before any is stored. `mask` and `outer` may be nullptr. */
void hk_f_assign_all(HkLowering *lowering, const HkOperand *target, const HkOperand *value,
                     const HkOperand *mask, const HkNest *outer);
HkOperand hk_f_stored(HkLowering *lowering, const HkOperand *value);

/* overlap.c: in which orders a nest may store to `target` and read what `read` reads. */
enum { HK_FORWARDS = 1, HK_BACKWARDS = 2, HK_EITHER_WAY = 3 };
unsigned hk_f_safe_orders(const HkNest *nest, const HkExpr *target, const HkExpr *read);
unsigned hk_f_safe_orders_of(const HkNest *nest, const HkExpr *target, const HkList *stmts);
/* Reads ahead of the nest those elements of the target that stand still in it. */
const HkExpr *hk_f_read_ahead(HkLowering *lowering, const HkNest *nest, const HkExpr *target,
                              const HkExpr *read);

/* assign.c */
void hk_f_assignment(HkLowering *lowering, const HkSyntax *statement);
void hk_f_point(HkLowering *lowering, const HkSyntax *statement);
void hk_f_allocate(HkLowering *lowering, const HkSyntax *statement);
void hk_f_where(HkLowering *lowering, const HkSyntax *statement);
void hk_f_forall(HkLowering *lowering, const HkSyntax *statement);
/* The triplets among the parts of `header`, innermost first: the order in which `body` walks through memory.
 */
HkList hk_f_order_triplets(HkLowering *lowering, const HkSyntax *header, const HkSyntax *body);

/* stmt.c */
void hk_f_body(HkLowering *lowering, HkProcedure *procedure);
/* A counted loop whose body `fill` emits. */
typedef void (*HkFill)(HkLowering *lowering, const void *data);
void hk_f_counted_loop(HkLowering *lowering, const HkSyntax *control, HkFill fill, const void *data);
