/* A source file as lines: what a directive can be put between, and the directives that are there already.
 * The front ends see one branch of each #if, and this sees them all. */
#pragma once

#include "analyzer/ir.h"

typedef enum {
    HK_LINE_BLANK, /* or a comment */
    HK_LINE_CODE,
    HK_LINE_DIRECTIVE, /* of OpenMP or OpenACC */
    HK_LINE_HINT,      /* any other pragma, or a compiler's own directive */
    HK_LINE_IF,
    HK_LINE_ELSE,
    HK_LINE_ENDIF,
    HK_LINE_MACRO,   /* any other line for the preprocessor */
    HK_LINE_THREADED /* Fortran that is only compiled with OpenMP */
} HkLineKind;

typedef struct {
    HkLineKind kind;
    const char *code; /* with comments and the insides of strings as blanks; Fortran in lower case */
    bool continues;   /* it belongs to the line of its kind before it */
} HkLine;

/* The words of a directive's name. */
enum {
    HK_OMP_PARALLEL = 1 << 0,
    HK_OMP_LOOP = 1 << 1, /* for, do, loop, distribute, taskloop */
    HK_OMP_SIMD = 1 << 2,
    HK_OMP_EXCLUSIVE = 1 << 3,  /* critical, atomic, ordered */
    HK_OMP_ONE_THREAD = 1 << 4, /* single, master, masked, section, task */
    HK_OMP_TEAMS = 1 << 5,
    HK_OMP_OFFLOAD = 1 << 6, /* target, kernels, serial */
    HK_OMP_OTHER = 1 << 7,
};

typedef struct {
    const char *text;    /* on one line, from "omp" or "acc" on */
    const char *name;    /* with no blanks: "paralleldo" */
    const char *clauses; /* with those of its END directive */
    unsigned words;
    bool is_openacc, is_end;
    int line;
    int first_line, last_line; /* of the statements that it applies to; 0 if there are none */
} HkDirective;

typedef struct {
    HkArena *arena;
    HkFile *file;
    bool is_fortran, is_fixed_form;
    int line_count;
    HkLine *lines;     /* from 1, with a blank one past the end */
    HkList directives; /* HkDirective, in order */
    HkList namelists;  /* char: those statements */
} HkText;

/* text.c */
/* The file is the function's. */
HkText *hk_text_new(HkArena *arena, const HkFunction *function);
/* The Fortran statement that starts at a line, with no blanks; in C, the line. */
const char *hk_text_statement(const HkText *text, int line);
/* The same, in the letter case of the source. */
const char *hk_text_spelling(const HkText *text, int line);
/* Whether only blanks and comments stand between two lines. */
bool hk_text_is_blank_between(const HkText *text, int before, int after);

/* existing.c */
/* Whether the file may hold any, at little cost. */
bool hk_may_hold_directives(const HkFile *file);
/* The unit gives the ends of Fortran's loops. */
void hk_text_find_directives(HkText *text, const HkUnit *unit);
bool hk_directive_holds(const HkDirective *directive, int line);
/* What is in the brackets of the first clause that is one of `clauses`, which blanks separate, and that lists
 * `name` unless that is nullptr. "" for a clause with no brackets, and nullptr if there is none. */
const char *hk_directive_clause(HkArena *arena, const HkDirective *directive, const char *clauses,
                                const char *name);
