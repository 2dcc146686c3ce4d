/* What the files of the C front end share. Nothing outside this folder includes it. */
#pragma once

#include "analyzer/c/libclang.h"
#include "analyzer/launch.h"

typedef enum { HK_C, HK_OPENCL, HK_CXX, HK_CUDA } HkLanguage; /* the last two are C++ */

typedef struct HkSwitch HkSwitch;

typedef struct {
    HkUnit *unit;
    HkArena *arena;
    CXTranslationUnit tu;
    CXFile main_file;
    bool takes_headers;       /* their functions count whether or not they are called */
    GHashTable *declarations; /* CXCursor -> HkVar, HkFunction, HkField, HkType or a constant's HkExpr */
    GHashTable *files;        /* CXFile -> HkFile */
    GHashTable *directives;   /* HkFile -> table of offset -> text */
    HkList damage;            /* the declarations that cannot be trusted */
    HkList queue;             /* HkQueued */
    HkList lambdas;           /* HkLambda */
    GHashTable *closures;     /* CXCursor of its type -> HkLambda */
    HkList templates;         /* CXCursor: those of the main file that hold loops */
    GHashTable *names;        /* of the C++ functions so far, to tell overloads apart */
    const HkGrid *grid;       /* in CUDA and OpenCL */
    HkLanguage language;
    bool is_fragment;

    /* The function being lowered. */
    HkFunction *function;
    HkList *out; /* where statements go */
    GHashTable *labels;
    const HkLabel *on_break, *on_continue, *on_return;
    const HkStmt *in_loop;
    HkSwitch *in_switch;
    const HkVar *self; /* `this`, or nullptr */
    bool has_goto, returns_reference;
    HkPosition at; /* of the statement */
} HkLowering;

typedef struct {
    HkFunction *function;
    CXCursor definition;
} HkQueued;

typedef struct {
    CXCursor cursor;
    const HkVar *self;
    const HkFunction *host;
    bool is_called;
} HkLambda;

/* cursor.c: libclang's cursors and tokens, made convenient. */
typedef struct {
    CXCursor *items;
    int count;
} HkCursors;

typedef struct {
    const char *text; /* not terminated */
    unsigned length, offset;
    int line;
    bool is_identifier;
    bool in_directive; /* part of a line that starts with '#' */
    bool starts_directive;
} HkToken;

typedef struct {
    HkToken *items;
    int count;
} HkTokens;

GHashTable *hk_c_cursor_table();
void *hk_c_recall(HkLowering *lowering, CXCursor declaration);
void hk_c_remember(HkLowering *lowering, CXCursor declaration, const void *meaning);
HkCursors hk_c_children(HkLowering *lowering, CXCursor cursor);
/* The children that are expressions. */
HkCursors hk_c_operands(HkLowering *lowering, CXCursor cursor);
/* Takes the string over. */
const char *hk_c_string(HkLowering *lowering, CXString string);
const char *hk_c_name(HkLowering *lowering, CXCursor cursor);
/* Where the user sees a location: for text from a macro, where the macro is used. `offset` may be nullptr. */
HkPosition hk_c_locate(HkLowering *lowering, CXSourceLocation location, CXFile *file, unsigned *offset);
HkPosition hk_c_position(HkLowering *lowering, CXCursor cursor);
/* The tokens between two offsets of a file, without comments and what #if leaves out. */
HkTokens hk_c_tokens(HkLowering *lowering, CXFile file, unsigned from, unsigned to);
HkTokens hk_c_tokens_of(HkLowering *lowering, CXCursor cursor);
HkTokens hk_c_file_tokens(HkLowering *lowering, CXFile file);
bool hk_c_token_is(const HkToken *token, const char *text);
bool hk_c_token_starts_loop(const HkToken *token);

/* The expression with the cursor's own text and line, for a place that C would spell another way. */
const HkExpr *hk_c_spelled(HkLowering *lowering, const HkExpr *expr, CXCursor cursor);
/* Without the implicit conversions and the brackets around it. */
CXCursor hk_c_bare(HkLowering *lowering, CXCursor cursor);

/* dialect.c: the languages, and how clang is told to read each. */
HkLanguage hk_c_language(const char *path);
GPtrArray *hk_c_parser_arguments(HkLanguage language, const char *const *flags);
/* The headers that stand in for a toolkit's, as CXUnsavedFile. */
void hk_c_add_own_headers(HkLanguage language, GArray *files);
#define HK_OWN_INCLUDES "/habakkuk-builtin"

/* types.c */
bool hk_c_is_reference(CXType type);
const HkType *hk_c_type(HkLowering *lowering, CXType type);
/* The type that a declaration or a cast writes. Emits the statements that fix its run-time extents. */
const HkType *hk_c_written_type(HkLowering *lowering, CXType type, HkCursors extents);

/* declare.c */
HkFunction *hk_c_function(HkLowering *lowering, CXCursor declaration);
const HkVar *hk_c_variable(HkLowering *lowering, CXCursor declaration);
/* What the name of a variable stands for: the variable, or the value of a constant. */
const HkExpr *hk_c_reference(HkLowering *lowering, CXCursor declaration, HkPosition at);
void hk_c_declare(HkLowering *lowering, CXCursor declaration);
void hk_c_initialise(HkLowering *lowering, const HkExpr *place, CXCursor initializer);
/* The same, for a variable or a member that may be a reference. */
void hk_c_bind(HkLowering *lowering, const HkExpr *place, CXCursor declaration, CXCursor initializer);
const HkExpr *hk_c_temporary(HkLowering *lowering, const HkType *type, HkPosition at);

/* expr.c. Side effects are emitted as statements ahead of the expression that is returned. */
const HkExpr *hk_c_expr(HkLowering *lowering, CXCursor cursor);
/* The same, with an array turned into a pointer to its first element. */
const HkExpr *hk_c_value(HkLowering *lowering, CXCursor cursor);
/* Lowers an expression whose value is not used. */
void hk_c_effect(HkLowering *lowering, CXCursor cursor);

const HkExpr *hk_c_condition(HkLowering *lowering, CXCursor cursor);
/* The value that the compiler can work out, or nullptr. */
const HkExpr *hk_c_constant(HkLowering *lowering, CXCursor cursor, HkPosition at);
void hk_c_assign(HkLowering *lowering, const HkExpr *place, const HkExpr *value);
/* The value, held in a temporary unless it is constant. */
const HkExpr *hk_c_saved(HkLowering *lowering, const HkExpr *value);
const HkExpr *hk_c_unsupported(HkLowering *lowering, CXCursor cursor, const char *what);

const HkExpr *hk_c_pointee(HkLowering *lowering, const HkExpr *pointer);
/* The address of a place; any other value is first given one. */
const HkExpr *hk_c_address(HkLowering *lowering, const HkExpr *expr);
/* A built-in operator on two values. `a` is a place if the operator assigns. */
const HkExpr *hk_c_operate(HkLowering *lowering, CXCursor cursor, enum CXBinaryOperatorKind kind,
                           const HkExpr *a, const HkExpr *b);
const HkExpr *hk_c_operate_on(HkLowering *lowering, CXCursor cursor, enum CXUnaryOperatorKind kind,
                              const HkExpr *a, bool is_used);
/* nullptr if the record has no such field. */
const HkExpr *hk_c_member(HkLowering *lowering, const HkExpr *record, CXCursor field);

/* call.c */
typedef struct {
    CXCursor cursor, declaration;
    const char *name;
    const HkExpr *object; /* of a method or a constructor; else nullptr */
    HkCursors arguments;
    const HkType *type;
} HkCallSite;

HkCallSite hk_c_call_site(HkLowering *lowering, CXCursor cursor, CXCursor declaration);
/* Calls the declaration, in reach or not. */
const HkExpr *hk_c_invoke(HkLowering *lowering, const HkCallSite *site);
/* A routine of the language's own library, whose result has the type. */
const HkExpr *hk_c_call_library(HkLowering *lowering, const char *name, const HkType *type);
const HkExpr *hk_c_call(HkLowering *lowering, CXCursor cursor);
void hk_c_call_unseen(HkLowering *lowering, const char *name);

/* classes.c: C++ objects, and the names of C++ functions. */
bool hk_c_is_function(CXCursor cursor);
bool hk_c_has_object(CXCursor function);
const char *hk_c_qualified_name(HkLowering *lowering, CXCursor function);
/* `*this` */
const HkExpr *hk_c_self(HkLowering *lowering, CXCursor cursor);
/* Lets a record reach the fields of a base class. False if they do not lie at its start. */
bool hk_c_adopt_base(HkLowering *lowering, const HkType *record, const HkType *base);
/* `cursor` calls a constructor. */
void hk_c_construct(HkLowering *lowering, const HkExpr *place, CXCursor cursor);
/* What a constructor does before its body. */
void hk_c_initialise_members(HkLowering *lowering, CXCursor constructor);
const HkExpr *hk_c_lambda(HkLowering *lowering, CXCursor cursor);
/* The lambda whose call operator this is, or nullptr. */
HkLambda *hk_c_lambda_of(HkLowering *lowering, CXCursor function);

/* standard.c: the parts of the C++ library that numerical code keeps its data in. Each is nullptr for the
 * rest.
 */
bool hk_c_is_standard(HkLowering *lowering, CXCursor declaration);
const HkType *hk_c_standard_type(HkLowering *lowering, CXType type);
const HkExpr *hk_c_standard_call(HkLowering *lowering, const HkCallSite *site);
/* The first element of an array or a container, and how many there are. */
const HkExpr *hk_c_elements(HkLowering *lowering, const HkExpr *container, const HkExpr **count);

/* templates.c: source that makes an instance of each template that has none, to be freed; or nullptr. */
char *hk_c_instantiate(HkLowering *lowering);
#define HK_USES "habakkuk_uses" /* the function that it adds */
/* Adds those still without one to the unit, so that their loops are listed. */
void hk_c_list_templates(HkLowering *lowering);

/* gpu.c: what CUDA and OpenCL add. Each expression is nullptr for anything else. */
bool hk_c_is_annotated(HkLowering *lowering, CXCursor declaration, const char *word);
bool hk_c_is_per_block(HkLowering *lowering, CXCursor declaration);
const HkExpr *hk_c_grid_member(HkLowering *lowering, CXCursor member, CXCursor record);
const HkExpr *hk_c_gpu_call(HkLowering *lowering, const HkCallSite *site);
/* Blanks out each <<<...>>>, so that a launch reads as a call. False if there is none. */
bool hk_c_blank_launches(char *source);
/* Does that to each file that holds an error, and adds those that it changes, as HkFile. */
void hk_c_blank_included_launches(HkLowering *lowering, HkList *blanked);

/* stmt.c */
HkStmt *hk_c_emit(HkLowering *lowering, HkStmtKind kind, HkPosition at);
void hk_c_stmt(HkLowering *lowering, CXCursor cursor);
void hk_c_body(HkLowering *lowering, HkFunction *function, CXCursor definition);

/* directives.c: the pragmas that stand just before a statement, one a line, or nullptr. */
const char *hk_c_directives(HkLowering *lowering, CXCursor statement);

/* damage.c: reports the errors of the parse, and notes every function that they may have changed. */
bool hk_c_has_errors(HkLowering *lowering);
HkList hk_c_missing_headers(HkLowering *lowering);
void hk_c_assess_damage(HkLowering *lowering);
/* Why a function cannot be trusted, or nullptr. */
const char *hk_c_damage_of(HkLowering *lowering, CXCursor definition);
/* Lists a damaged function's innermost loops from its tokens, since the tree may have lost them. */
void hk_c_list_lost_loops(HkLowering *lowering, HkFunction *function, HkTokens tokens, HkFile *file);

/* fragment.c */
/* The source with its loose statements inside a function, line for line; nullptr if it has no loose loop. */
char *hk_c_wrap_fragment(HkLowering *lowering);
/* Declarations for the extents that a wrapped fragment uses and never declares. */
char *hk_c_declare_extents(HkLowering *lowering);
