/* A compiler's assembly, for x86-64 in AT&T syntax or for AArch64: its routines, their loops, and what each
 * instruction reads, writes and costs. */
#pragma once

#include "roofline/machine.h"

#include "analyzer/arena.h"

/* Registers of both architectures are numbered alike, and a part of one stands for the whole. */
enum {
    HK_NO_REGISTER = 0,
    HK_FIRST_INTEGER = 1,
    HK_FIRST_VECTOR = HK_FIRST_INTEGER + 32,
    HK_FIRST_MASK = HK_FIRST_VECTOR + 32,
    HK_FLAGS = HK_FIRST_MASK + 16,
    HK_LOADED = HK_FLAGS + 1,  /* stands for what the instruction loads */
    HK_STORED = HK_LOADED + 1, /* and for what it stores */
    HK_REGISTERS = HK_STORED + 1
};
enum { HK_MOST_OPERANDS = 8 };

/* base + index * scale + offset */
typedef struct {
    int base, index;
    uint64_t scale, offset;
} HkSum;

typedef enum { HK_GOES_ON, HK_MAY_JUMP, HK_JUMPS, HK_CALLS } HkControl;

typedef struct {
    const char *text, *mnemonic;
    const char *file; /* the last part of its source's name; nullptr if it has no line */
    int line;
    HkControl control;
    const char *target; /* a label or a routine; nullptr for a return, or if it is indirect */
    /* The machine file's row for it. If that is HK_WORK_NONE, llvm-mca is asked unless it only moves a value.
     */
    HkWork work;
    bool only_moves, is_single;
    int bits; /* of its vectors; 0 if it is scalar */
    int load_bytes, store_bytes;
    int lanes_apart; /* elements that it gathers or scatters */
    HkSum address;
    uint64_t base_step;                                    /* what it adds to the base of the address */
    int reads[HK_MOST_OPERANDS], writes[HK_MOST_OPERANDS]; /* each list ends in HK_NO_REGISTER */
    bool is_linear; /* the first register that it writes gets `result` */
    HkSum result;
} HkInstruction;

typedef struct HkCodeBlock {
    HkList instructions;     /* HkInstruction */
    HkList next, before;     /* HkCodeBlock */
    int order;               /* in its routine. Only a jump back to the head of a loop does not raise it */
    struct HkCodeLoop *loop; /* the innermost that holds it, or nullptr */
} HkCodeBlock;

typedef struct {
    const char *name;
    HkList blocks; /* HkCodeBlock: in order, the entry first */
    HkList loops;  /* HkCodeLoop */
} HkRoutine;

typedef struct HkCodeLoop {
    const HkRoutine *routine;
    const HkCodeBlock *head;
    HkList blocks; /* HkCodeBlock: those of inner loops too */
    struct HkCodeLoop *parent;
    bool has_inner;
} HkCodeLoop;

typedef struct HkListing {
    HkArena *arena;
    const char *compiler, *flags;
    const char *fault; /* why it cannot be used, or nullptr */
    bool is_arm;
    HkList routines;     /* HkRoutine */
    GHashTable *by_name; /* HkRoutine */
    GHashTable *costs;   /* an instruction's text -> HkCost, by llvm-mca */
} HkListing;

#define HK_LACKS_LOOP "it has no loop, so its code depends on the loop that calls it"

/* listing.c */
HkListing *hk_listing_new();
void hk_listing_free(HkListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkListing, hk_listing_free)
/* Reads assembly that has .loc directives, and writes over it. The machine gives the length of SVE vectors.
 */
void hk_listing_read(HkListing *listing, char *text, const HkMachine *machine);
/* These are for the decoders. */
bool hk_starts_with_one_of(const char *word, const char *prefixes);
void hk_registers_add(int *registers, int number);
bool hk_is_vector_register(int number);
/* A number, or a symbol and a number as an address of its own. */
uint64_t hk_operand_constant(const char *text);

/* x86.c, arm.c: each fills in an instruction that has its mnemonic. */
void hk_x86_decode(HkInstruction *instruction, char **operands, int count);
void hk_arm_decode(HkInstruction *instruction, char **operands, int count, int sve_bits);

/* routes.c */
/* Takes blocks that have their `next`, the entry first. Drops those out of reach, and finds the loops. */
void hk_routine_find_loops(HkArena *arena, HkRoutine *routine);
/* Routes are lists of HkInstruction, with the loop-free routines that they call in place of the calls. */
/* One pass of a loop, by its heaviest or its lightest way. Calls that only report errors are avoided. */
HkList hk_route_round(HkArena *arena, const HkListing *listing, const HkCodeLoop *loop, bool is_heaviest);
/* The lightest way from the routine's entry up to the loop. */
HkList hk_route_to(HkArena *arena, const HkListing *listing, const HkCodeLoop *loop);
/* From the end of a loop back up to its head, round the loop that holds it or else through the next call.
 * After the loop it takes in as much as it can of the lines from `first` to `last`, and as little of the
 * others. */
HkList hk_route_again(HkArena *arena, const HkListing *listing, const HkCodeLoop *loop, int first, int last);
/* Whether one loop can run straight after another. */
bool hk_loop_follows(HkArena *arena, const HkCodeLoop *loop, const HkCodeLoop *before);

/* prices.c */
/* The instructions in loops that the machine file has no row for, as input for llvm-mca. To be freed. */
char *hk_listing_questions(const HkListing *listing);
/* Takes what `llvm-mca --instruction-tables --json` says of those. False if it is something else. */
bool hk_listing_take_answers(HkListing *listing, const char *output, const HkMachine *machine);
/* The machine's cost of some work at the instruction's width and precision. */
HkCost hk_price_as(const HkMachine *machine, const HkInstruction *instruction, HkWork work);
/* The cost of the instruction, its loads and stores apart. */
HkCost hk_price_of(const HkListing *listing, const HkMachine *machine, const HkInstruction *instruction);
/* Sets the work and the width of a call to libm or libmvec, and leaves others as they are. */
void hk_name_call(HkInstruction *call, int sve_bits);
