/* The IR that every front end lowers to: whole functions as trees of loops, branches and statements.
 *
 * Expressions have no side effects and never change once made, so they may be shared. Calls and assignments
 * are statements. Every jump goes forwards; a loop is the only way back. One HkUnit owns everything. */
#pragma once

#include "analyzer/arena.h"
#include "analyzer/ops.h"

/* A source file, as the user named it. */
typedef struct {
    const char *path;
    const char *text;
    size_t size_bytes;
    HkList line_starts; /* filled in by hk_file_line */
} HkFile;

typedef struct {
    HkFile *file;
    int line;
} HkPosition;

typedef enum {
    HK_TYPE_VOID,
    HK_TYPE_INT,
    HK_TYPE_REAL,
    HK_TYPE_COMPLEX,
    HK_TYPE_POINTER,
    HK_TYPE_ARRAY,
    HK_TYPE_RECORD,
    HK_TYPE_OPAQUE, /* functions, SIMD vectors: nothing that is looked into */
} HkTypeKind;

typedef struct HkExpr HkExpr;
typedef struct HkType HkType;
typedef struct HkStmt HkStmt;
typedef struct HkFunction HkFunction;
typedef struct HkVar HkVar;

enum { HK_MOST_RANK = 8 };

/* What a program that sets a variable or a member up must know of it, beyond its type in the IR. */
typedef struct {
    const char *name;   /* C++: with its scopes */
    const char *type;   /* C: a parameter's, where `void *` or a number cannot stand for it */
    bool is_extern;     /* C: this file does not define it */
    const char *module; /* or main program; this and the rest are Fortran's */
    const char *common;
    int64_t common_offset_bytes;
    const HkType *element;
    int rank;
    const HkVar *extents[HK_MOST_RANK], *presence;
    bool is_deferred, is_allocatable, is_pointer, is_by_value;
} HkDeclaration;

typedef struct {
    const char *name;
    const HkType *type;
    int64_t offset_bytes;
    bool is_restrict;
    bool is_owner; /* a pointer to storage that belongs to its record alone, as a vector's does */
    int dimension; /* not 0: it holds that extent, counted from 1, of the array member with its name */
    const HkDeclaration *declaration; /* of a Fortran component that is in reach */
} HkField;

struct HkType {
    HkTypeKind kind;
    int64_t size_bytes; /* 0 when only known at run time, or not at all */
    bool is_unsigned, is_union, is_abstract;
    bool is_letter; /* an integer that is a character in Fortran */
    bool points_to_const;
    const HkType *element;     /* of a pointer, an array or a complex number */
    const HkExpr *extent;      /* of an array; nullptr when not declared */
    HkList fields;             /* HkField */
    const char *name, *module; /* of a Fortran record that a module in reach defines */
};

extern const HkType hk_type_void, hk_type_opaque, hk_type_bool, hk_type_index;
const HkType *hk_type_int(int64_t size_bytes, bool is_unsigned);
const HkType *hk_type_real(int64_t size_bytes);
const HkType *hk_type_complex(const HkType *part);
const HkType *hk_type_pointer(HkArena *arena, const HkType *element);
/* The type of a complex number's parts; any other type is its own. */
const HkType *hk_type_part(const HkType *type);
bool hk_type_is_floating(const HkType *type);
bool hk_type_is_number(const HkType *type);
/* A number's type as C writes it, "char *" for any pointer, and else nullptr. */
const char *hk_type_text(const HkType *type);

typedef enum {
    HK_STORAGE_LOCAL,
    HK_STORAGE_TEMPORARY, /* made by the front end */
    HK_STORAGE_PARAMETER,
    HK_STORAGE_STATIC, /* outlives the call; only this file can name it */
    HK_STORAGE_GLOBAL,
} HkStorage;

struct HkVar {
    const char *name;
    const HkType *type;
    HkStorage storage;
    const HkFunction *function; /* of a local or a parameter */
    const HkStmt *loop;         /* the innermost one whose body declares it, or nullptr */
    bool is_const, is_restrict;
    bool is_alias;         /* a pointer that the source writes as what it points to */
    bool is_per_block;     /* a GPU's shared memory */
    bool is_reference;     /* a scalar parameter whose last value goes back to the caller's argument */
    bool is_shared;        /* a local or a parameter that functions nested in its own can name */
    bool is_idly_passed;   /* a local that an idle call takes, and so might have set */
    HkList initializer;    /* HkStmt: the contents of a constant table that outlives the call */
    const HkExpr *initial; /* the value that a static or global number starts the program with */
    const HkDeclaration *declaration; /* nullptr unless a caller can pass it or set it */
    int line;                         /* of its declaration in C, or 0 */
    bool is_per_thread;               /* thread-local, or threadprivate */
    bool is_overlaid;                 /* volatile, or in storage that has another name */
};

/* Whether what is left in the variable can be seen once the function that assigned it returns. */
bool hk_var_outlives_call(const HkVar *var);

typedef enum {
    HK_EXPR_INT,
    HK_EXPR_REAL,
    HK_EXPR_VAR,
    HK_EXPR_INDEX,   /* args: an array or a pointer, then the subscript */
    HK_EXPR_MEMBER,  /* args: the record */
    HK_EXPR_ADDRESS, /* args: the place */
    HK_EXPR_OP,      /* HK_OP_SELECT evaluates only the arm that it picks */
    HK_EXPR_UNKNOWN,
} HkExprKind;

struct HkExpr {
    HkExprKind kind;
    HkOp op;
    const HkType *type;
    HkPosition at;
    bool is_constant; /* made of literals and named constants alone */
    bool computes;    /* holds floating-point work that is not constant */
    int node_count;   /* of an operation: about how many values evaluating it makes */
    int arg_count;
    const HkExpr *args[3];
    const char *text; /* as the source spells it, where C would not; or nullptr */
    union {
        int64_t integer;
        double real;
        const HkVar *var;
        const HkField *field;
    };
};

const HkExpr *hk_expr_int(HkArena *arena, HkPosition at, const HkType *type, int64_t value);
const HkExpr *hk_expr_real(HkArena *arena, HkPosition at, const HkType *type, double value);
const HkExpr *hk_expr_var(HkArena *arena, HkPosition at, const HkVar *var);
const HkExpr *hk_expr_unknown(HkArena *arena, HkPosition at, const HkType *type);
const HkExpr *hk_expr_index(HkArena *arena, const HkExpr *base, const HkExpr *subscript);
const HkExpr *hk_expr_member(HkArena *arena, const HkExpr *record, const HkField *field);
const HkExpr *hk_expr_address(HkArena *arena, const HkExpr *place);
/* Operands past the operation's arity are nullptr. It stands on the line of its last operand. */
const HkExpr *hk_expr_op(HkArena *arena, HkOp op, const HkType *type, const HkExpr *a, const HkExpr *b,
                         const HkExpr *c);
bool hk_expr_is_place(const HkExpr *expr);
/* Whether a number or a pointer is other than zero. */
const HkExpr *hk_expr_truth(HkArena *arena, const HkExpr *expr);
/* The value in another type. Integers change only where they may wrap. */
const HkExpr *hk_expr_convert(HkArena *arena, const HkExpr *expr, const HkType *type);
/* An operation on two numbers, in the wider of their types. A real operand beside a complex one stays real.
 */
const HkExpr *hk_expr_arithmetic(HkArena *arena, HkOp op, const HkExpr *a, const HkExpr *b);
/* Appends the expression as C, for labels and messages. Long ones end in "...". */
void hk_expr_print(GString *text, const HkExpr *expr);
const char *hk_expr_text(HkArena *arena, const HkExpr *expr);
/* The same, with its arithmetic in either language. */
const char *hk_expr_spelt(HkArena *arena, const HkExpr *expr, bool is_fortran);

/* The target of jumps. A `continue` goes to a label that ends the loop's body, a `break` to one just after
 * the loop, and a `return` to the one that ends the function. */
typedef struct {
    const char *name;
} HkLabel;

typedef enum {
    HK_STMT_ASSIGN,
    HK_STMT_CALL,
    HK_STMT_IF,
    HK_STMT_LOOP,
    HK_STMT_JUMP,
    HK_STMT_LABEL,
    HK_STMT_UNSUPPORTED,
    HK_STMT_GUESS, /* does nothing; the statements near it rest on a declaration that is not in reach */
} HkStmtKind;

/* What a loop stands for in a GPU kernel. */
enum {
    HK_OVER_BLOCKS = 1,
    HK_OVER_THREADS = 2, /* of a block */
    HK_OVER_GRID = 4,    /* the threads of every block, in one run */
    HK_GRID_STRIDE = 8,  /* a loop of the source that the threads share out */
    HK_ALONG_WARP = 16,  /* neighbouring iterations are neighbouring threads */
};

struct HkStmt {
    HkStmtKind kind;
    HkPosition at;
    const HkExpr *target; /* assign; call, where the result is used */
    const HkExpr *value;  /* assign: the value; if: the condition; loop: the condition to go on, or nullptr */
    HkList body;          /* if, loop: HkStmt */
    HkList otherwise;     /* if */
    HkList test, step;    /* loop: statements run before the condition, and after the body */
    bool lacks_arithmetic; /* loop that is only a position: its text has no + - * or / */
    bool tests_last;       /* loop: the body runs before the first test */
    unsigned launch;       /* loop: HK_OVER_BLOCKS and the rest, or 0 */
    const HkLabel *label;  /* jump, label; loop: where it goes when the condition fails */
    HkFunction *callee;    /* call */
    HkList arguments;      /* call: HkExpr */
    const char *text;  /* loop: its directives, or nullptr; unsupported, guess: what it is; call: markers.h */
    int last_line;     /* loop: 0 unless the source has a statement for it, all in one file */
    const char *after; /* loop in C: the file's text from its end on */
};

/* The module or the main program that contains a procedure. */
typedef struct {
    const char *name;
    const HkFunction *program; /* nullptr for a module */
} HkHost;

struct HkFunction {
    const char *name;
    HkPosition at;
    int last_line;
    HkList parameters;   /* HkVar */
    const HkVar *result; /* nullptr when it returns nothing */
    HkList body;         /* HkStmt */
    HkList loops;        /* HkStmt: every loop of the body, inner ones first */
    HkList callers;      /* HkFunction: those of this unit that name it */
    bool is_fortran, is_gpu_kernel;
    bool is_defined;
    bool is_reported; /* the user's own code, not a system header's */
    bool is_private;  /* cannot be called from another file */
    bool is_library;  /* declared by a system header, so it leaves the user's variables alone */
    bool does_io, never_returns;
    bool is_idle;           /* it stands for a call that a Fortran slice leaves out */
    bool is_tangled;        /* a goto enters a loop, or goes back in a way that forms none */
    const char *symbol;     /* C++: the linker's name for one that a driver may stand in for; or nullptr */
    const char *why_unread; /* of a template with no instance; `loops` then holds bare positions */
    const char *damage; /* why the body cannot be trusted, or nullptr; `loops` then holds bare positions */
    const char *why_uncallable; /* from a generated program; or nullptr */
    const HkHost *host;         /* Fortran: or nullptr */
    bool is_fixed_form;
    HkArena *arena;            /* its unit's, if it has a body */
    struct HkSummary *summary; /* see summary.h */
};

typedef struct {
    HkArena *arena;
    HkList functions;     /* HkFunction: those with bodies, in source order */
    HkList errors;        /* char: "file:line: error: what, and what to do" */
    HkList assumptions;   /* char: what the front end took for granted */
    const char *standard; /* the -std= in which C was read, unless the user's flags gave it; or nullptr */
    HkList missing;       /* char: C's headers that were not found */
    const char *mended;   /* if there are any, the file's text without what they leave in doubt */
    GPtrArray *kept;      /* whatever else of the front end's the IR points into; or nullptr */
} HkUnit;

HkUnit *hk_unit_new();
void hk_unit_free(HkUnit *unit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkUnit, hk_unit_free)

/* Adds a function whose body has been lowered, or found damaged. */
void hk_unit_add(HkUnit *unit, HkFunction *function);

/* The text of a line without its ending, whichever that is. Empty past the end of the file. */
const char *hk_file_line(HkArena *arena, HkFile *file, int line, size_t *length);
/* Appends a statement to a list. */
HkStmt *hk_stmt_add(HkArena *arena, HkList *stmts, HkStmtKind kind, HkPosition at);
/* Whether the statements hold floating-point arithmetic, nested ones included. */
bool hk_stmts_compute(const HkList *stmts);
/* Whether a user may call it that: in any letter case in Fortran, and without its scopes in C++. */
bool hk_function_is_called(const HkFunction *function, const char *name);
/* Whether a callee has no body in reach, and is not known to be free of arithmetic. */
bool hk_function_may_compute(const HkFunction *callee);
/* Puts the whole body in a new loop, whose counter runs from `first` to just below `end`. */
HkStmt *hk_function_wrap_in_loop(HkArena *arena, HkFunction *function, const HkVar *counter,
                                 const HkExpr *first, const HkExpr *end);
/* Turns each backward jump into a loop, where a label and its jumps allow it. */
void hk_function_close_loops(HkArena *arena, HkFunction *function);
