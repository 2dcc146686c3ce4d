/* Values: what a function computes, with its variables and its statement order taken away.
 *
 * Equal values are one node, so equality is pointer equality. Integers and pointers are polynomials in a
 * canonical form, which makes every spelling of a subscript the same; a pointer is such a polynomial in bytes
 * with one pointer among its terms, its anchor. Floating-point values change only by rules that keep every
 * bit. */
#pragma once

#include "analyzer/ir.h"

typedef struct HkValue HkValue;
typedef struct HkArray HkArray;
typedef struct HkLoop HkLoop;

typedef enum {
    HK_VALUE_INT,
    HK_VALUE_REAL,
    HK_VALUE_SUM,     /* `integer` plus each argument times its coefficient */
    HK_VALUE_PRODUCT, /* of integers */
    HK_VALUE_OP,      /* an integer comparison has 0 as its first argument */
    HK_VALUE_COUNTER, /* the iterations that `loop` has finished */
    HK_VALUE_INPUT,   /* what `array` held when the function was called */
    HK_VALUE_ADDRESS, /* of the variable `array`; or, with an argument, of a large array inside a struct */
    HK_VALUE_CARRIED, /* what the scalar `array` holds as an iteration of `loop` starts */
    HK_VALUE_EXIT,    /* its argument, as `loop` left it */
    HK_VALUE_UNKNOWN,
    HK_VALUE_LOAD, /* args: address, contents. `integer` is its offset within a complex number */
    /* The contents of an array. The first argument is what they were before. */
    HK_VALUE_STORE,   /* args: before, address, value */
    HK_VALUE_CLOBBER, /* by an unseen callee; of sizes and pointers too if `integer` is set */
    HK_VALUE_HEAD,    /* as an iteration of `loop` starts */
    HK_VALUE_AFTER,   /* once `loop` has ended; the second argument is its HEAD */
} HkValueKind;

/* What a value is made from. None of them: a constant. */
enum {
    HK_FROM_COUNTER = 1,
    HK_FROM_SIZE = 2, /* fixed for the whole call, so that --set can give it */
    HK_FROM_DATA = 4,
};

/* A formula longer than this is treated as data, so that walking it as a tree stays cheap. */
enum { HK_LONGEST_FORMULA = 2000 };

struct HkValue {
    HkValueKind kind;
    HkOp op;
    const HkType *type;
    int arg_count;
    const HkValue *const *args;
    const int64_t *coefficients;
    union {
        int64_t integer;
        double real;
    };
    HkArray *array;
    HkLoop *loop;

    /* The rest follows from the above, or records where the value first arose. */
    int id;
    unsigned hash, from;
    bool has_choice;      /* a select or a comparison is part of its formula */
    int length;           /* as a formula */
    uint64_t loops;       /* bit d: it changes with the enclosing loop at depth d */
    const HkLoop *scope;  /* the innermost of those loops; nullptr when there is none */
    HkArray *target;      /* what an anchor points into */
    const HkValue *shape; /* of a sum: itself without the constant, once asked for */
    HkPosition at;
    const HkExpr *source; /* of a load */
    const char *variable; /* the first to keep a number, or where a pointer was loaded from; or nullptr */
    HkList notes;         /* HEAD: the stores and clobbers of its loop. A size: the names that it goes by */
    bool is_live;
    int rewriting; /* the last rewrite that met it, and what that made of it */
    const HkValue *rewritten;
};

typedef struct {
    HkArena *arena;
    GHashTable *table;
    const HkValue *small_integers[128];
    int count, rewritings;
    HkPosition at; /* given to new values */
} HkValues;

/* value.c */
void hk_values_init(HkValues *values, HkArena *arena);
void hk_values_clear(HkValues *values);
/* The one node equal to `pattern`, whose arguments are copied. */
HkValue *hk_value_intern(HkValues *values, HkValue pattern);
/* Every interned value of a kind, as HkValue, in the order in which they arose. */
HkList hk_values_of_kind(HkValues *values, HkValueKind kind);
/* A node equal to no other, which changes in `scope`. */
HkValue *hk_value_fresh(HkValues *values, HkValue pattern, const HkLoop *scope);
/* The operation as it stands, with no rule applied. */
const HkValue *hk_value_plain(HkValues *values, HkOp op, const HkType *type, const HkValue *a,
                              const HkValue *b, const HkValue *c);
const HkValue *hk_value_int(HkValues *values, int64_t integer);
const HkValue *hk_value_real(HkValues *values, const HkType *type, double real);
bool hk_value_is_int(const HkValue *value, int64_t integer);
bool hk_value_is_op(const HkValue *value, HkOp op);
bool hk_value_is_integral(const HkValue *value);
/* Whether it is worked out from its arguments alone. */
bool hk_value_is_formula(const HkValue *value);
bool hk_value_varies_in(const HkValue *value, const HkLoop *loop);
/* The kind of work that making it takes, given its arguments. */
HkWork hk_value_work(const HkValue *value);
/* Rebuilds a formula. `replace` is asked about each part, and returns nullptr to look inside or keep it. */
typedef const HkValue *(*HkReplace)(const HkValue *part, void *data);
const HkValue *hk_value_rewrite(HkValues *values, const HkValue *value, HkReplace replace, void *data);
/* Calls with one number from hk_values_new_rewriting share their work, so they must replace alike. */
int hk_values_new_rewriting(HkValues *values);
const HkValue *hk_value_rewrite_as(HkValues *values, int rewriting, const HkValue *value, HkReplace replace,
                                   void *data);

/* polynomial.c. Any integer can be read as a constant plus terms, and any term as a product of factors. */
int64_t hk_poly_constant(const HkValue *value);
int hk_poly_term_count(const HkValue *value);
const HkValue *hk_poly_term(const HkValue *value, int index, int64_t *coefficient);
int hk_poly_factor_count(const HkValue *term);
const HkValue *hk_poly_factor(const HkValue *term, int index);
/* a + scale * b */
const HkValue *hk_poly_add(HkValues *values, const HkValue *a, int64_t scale, const HkValue *b);
const HkValue *hk_poly_offset(HkValues *values, const HkValue *a, int64_t constant);
const HkValue *hk_poly_scale(HkValues *values, const HkValue *a, int64_t scale);
const HkValue *hk_poly_mul(HkValues *values, const HkValue *a, const HkValue *b);
/* The value without its constant. */
const HkValue *hk_poly_shape(HkValues *values, const HkValue *value);
/* The greatest common divisor of the coefficients; 0 for a constant. */
int64_t hk_poly_content(const HkValue *value);
/* Rounds the constant down. `divisor` is positive and divides the content. */
const HkValue *hk_poly_divide(HkValues *values, const HkValue *value, int64_t divisor);
/* Splits a value into quotient * term + rest, where no term of the rest is a multiple of `term`. */
const HkValue *hk_poly_split(HkValues *values, const HkValue *value, const HkValue *term,
                             const HkValue **rest);
/* The pointer among the terms, or nullptr. */
const HkValue *hk_poly_anchor(const HkValue *value);

/* simplify.c: any operation on integers, pointers or reals, in its simplest form. */
const HkValue *hk_value_op(HkValues *values, HkOp op, const HkType *type, const HkValue *a, const HkValue *b,
                           const HkValue *c);
const HkValue *hk_value_int_op(HkValues *values, HkOp op, const HkValue *a, const HkValue *b);
const HkValue *hk_value_not(HkValues *values, const HkValue *condition);
const HkValue *hk_value_select(HkValues *values, const HkValue *condition, const HkValue *a,
                               const HkValue *b);

/* print.c: the value as text in the user's names, for messages and labels. Valid as long as the values are.
 */
const char *hk_value_text(HkValues *values, const HkValue *value);
/* What --set calls a size, or nullptr. */
const char *hk_value_name(const HkValue *value);

/* range.c: true only if the value is never negative while its counters are within their loops' bounds. */
bool hk_value_is_never_negative(HkValues *values, const HkValue *value);
