/* The operations of the IR, and the kinds of work that a machine file puts a price on. */
#pragma once

#include <stdint.h>

typedef enum {
    HK_WORK_ADD, /* the four kinds of FLOP come first */
    HK_WORK_MUL,
    HK_WORK_DIV,
    HK_WORK_SQRT,
    HK_WORK_FMA,
    HK_WORK_NEG,
    HK_WORK_ABS,
    HK_WORK_SIGN,
    HK_WORK_MINMAX,
    HK_WORK_COMPARE,
    HK_WORK_SELECT,
    HK_WORK_CONVERT,
    HK_WORK_ROUND,
    HK_WORK_INTEGER,
    HK_WORK_INTEGER_DIV,
    HK_WORK_LOAD,
    HK_WORK_STORE,
    HK_WORK_EXP, /* calls into libm, by family, from here to HK_WORK_LIBM */
    HK_WORK_LOG,
    HK_WORK_POW,
    HK_WORK_TRIG,
    HK_WORK_LIBM,
    HK_WORK_NONE, /* costs nothing, or nothing that can be known */
} HkWork;

enum { HK_FLOP_KINDS = HK_WORK_SQRT + 1 };

const char *hk_work_name(HkWork work);
bool hk_work_is_libm(HkWork work);
/* A rough cost, the same on every machine, that decides which arm of a branch is the costlier. */
double hk_work_weight(HkWork work);

/* The rest of libm follows HK_OP_POW in the table, and is reached through hk_op_from_libm. */
typedef enum {
    HK_OP_ADD,
    HK_OP_SUB,
    HK_OP_MUL,
    HK_OP_DIV, /* integers: rounds towards zero */
    HK_OP_REM,
    HK_OP_FLOOR_DIV,
    HK_OP_NEG,
    HK_OP_LT,
    HK_OP_LE,
    HK_OP_EQ,
    HK_OP_NOT,
    HK_OP_AND,
    HK_OP_OR,
    HK_OP_SHL,
    HK_OP_SHR,
    HK_OP_BIT_AND,
    HK_OP_BIT_OR,
    HK_OP_BIT_XOR,
    HK_OP_CONVERT,
    HK_OP_CLASSIFY, /* isnan and its kin: the number, and a constant that tells them apart */
    HK_OP_SELECT,
    HK_OP_COMPLEX,
    HK_OP_REAL,
    HK_OP_IMAG,
    HK_OP_CONJ,
    HK_OP_FMA,
    HK_OP_SQRT,
    HK_OP_ABS,
    HK_OP_COPYSIGN,
    HK_OP_MIN,
    HK_OP_MAX,
    HK_OP_HYPOT,
    HK_OP_SIN,
    HK_OP_COS,
    HK_OP_POW,
} HkOp;

typedef struct {
    const char *name; /* a C operator, or libm's name in double precision */
    int arity;
    HkWork work; /* on floating-point operands */
    bool commutes;
    int precedence; /* of a C operator; 0 for one written as a call */
} HkOpInfo;

const HkOpInfo *hk_op_info(HkOp op);
/* The operation behind a libm name in any precision, real or complex: "sinf", "cabs", "fmaxl". */
bool hk_op_from_libm(const char *name, HkOp *op);
/* Applies an operation to integers, wrapping on overflow. False where the result is undefined. */
bool hk_op_fold_integer(HkOp op, int64_t a, int64_t b, int64_t *result);
/* The same for the real operations that IEEE 754 rounds exactly. */
bool hk_op_fold_real(HkOp op, double a, double b, double *result);

int64_t hk_wrapping_add(int64_t a, int64_t b);
int64_t hk_wrapping_mul(int64_t a, int64_t b);
/* Rounds down. The divisor is positive. */
int64_t hk_floor_div(int64_t a, int64_t divisor);
int64_t hk_gcd(int64_t a, int64_t b);
