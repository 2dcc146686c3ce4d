/* What the files of this folder share. Nothing outside it includes this.
 *
 * The flow says whether iterations are independent. A directive also needs the source's own spelling: which
 * names a clause can hold, whether the heading has OpenMP's form, and where lines can go. */
#pragma once

#include "analyzer/depend/reorder.h"
#include "analyzer/directives/directives.h"
#include "analyzer/directives/text.h"

/* One function. */
typedef struct {
    HkArena *arena;
    const HkUnit *unit;
    const HkDirectiveRequest *request;
    const HkText *text;
    HkSolver *solver;
    GHashTable *escapes, *watched; /* HkVar: see hk_find_escapes */
    GHashTable *between;           /* HkVar -> not nullptr if one function may read what another left in it */
    const HkFunction *function;
    HkSizes sizes;
    GHashTable *loops, *facts; /* HkStmt -> HkLoop, and HkLoop -> HkLoopFacts */
    GHashTable *live;          /* HkVar -> the set of loops after which it may be read */
} HkStudy;

/* What some statements name, not counting their callees' own locals. */
typedef struct {
    HkList named, assigned, stored; /* HkVar: all; those set whole; those with a part or a target set */
    HkList by_callees;              /* HkVar */
    HkList renamed;                 /* HkVar: reached through a name that is bound elsewhere */
    HkList loops, callees;          /* HkStmt; HkFunction */
    const char *obstacle;           /* to running them on threads, whatever their dependences; or nullptr */
    bool reads_memory, is_guessed;
} HkUses;

/* A loop in its place. */
typedef struct HkSite {
    const HkStmt *stmt;
    const struct HkSite *outer;
    const HkList *siblings; /* HkStmt */
    int index, first_index; /* of the loop among those, and of the statements that its heading makes */
    const HkLoop *loop;     /* nullptr if the flow has none for it */
    const HkVar *counter;
    const char *span;     /* as source: its last value less its first, if it steps by 1; or nullptr */
    HkUses body, heading; /* the second leaves the step out */
    HkList own;           /* HkVar: those in its clauses, and its counter */
    HkProposal *proposal;
} HkSite;

/* directives.c */
const HkLoopFacts *hk_study_facts(HkStudy *study, const HkLoop *loop);
HkSite *hk_site_new(const HkStudy *study, const HkList *siblings, int index, const HkSite *outer);

/* uses.c */
/* The variable that a place is part of, or is reached through; or nullptr. */
const HkVar *hk_root_of(const HkExpr *place);
bool hk_expr_names(const HkExpr *expr, const HkVar *var);
/* The variable that a loop's step sets first, or nullptr. */
const HkVar *hk_counter_of(const HkStmt *loop);
/* The statements that set it whole, or hand its address to a callee. */
int hk_count_assignments(const HkList *stmts, const HkVar *var);
void hk_site_find_uses(const HkStudy *study, HkSite *site);
HkUses hk_function_uses(const HkStudy *study);
/* The variables whose address is kept, or that several functions name, each with one of these. Adds to
 * `watched` what hk_flow_new_wary needs there. */
enum { HK_IS_POINTED_AT = 1, HK_IS_NAMED_ELSEWHERE = 2 };
GHashTable *hk_find_escapes(const HkUnit *unit, GHashTable *watched);
/* Whether other files can name it. */
bool hk_is_exported(const HkVar *var);
unsigned hk_escapes_of(const HkStudy *study, const HkVar *var);
/* Whether each iteration has its own with no clause: the loop declares it, or a callee does. */
bool hk_site_declares(const HkStudy *study, const HkSite *site, const HkVar *var);
/* The variable that a clause would name an array by; nullptr if that would not stand for its elements. */
const HkVar *hk_clause_variable(const HkStudy *study, const HkArray *array);

/* live.c */
/* Whether what a loop leaves in a variable may be read, in any branch of an #if. */
bool hk_is_read_after(HkStudy *study, const HkStmt *loop, const HkVar *var);
/* The same, counting only the function's own statements. */
bool hk_is_plainly_read_after(HkStudy *study, const HkStmt *loop, const HkVar *var);
/* Whether each iteration sets a scalar before it reads it or ends. */
bool hk_is_always_set(HkStudy *study, const HkStmt *loop, const HkVar *var);
/* Whether an iteration may read a scalar at all; and whether it does with nothing in the loop to set it. */
bool hk_is_read_within(HkStudy *study, const HkStmt *loop, const HkVar *var);
bool hk_is_only_read(HkStudy *study, const HkSite *site, const HkVar *var);

/* Those below that return text return why the loop is left alone, or nullptr. */

/* form.c. Fills in the site's counter and span. */
const char *hk_check_place(const HkStudy *study, const HkSite *site);
const char *hk_check_form(const HkStudy *study, HkSite *site);
/* False if the loop knows a variable by another name, as USE can give it. */
bool hk_loop_spells(const HkStudy *study, const HkStmt *loop, const HkVar *var);
/* Whether a line can be added just after the loop. */
bool hk_ends_its_line(const HkStudy *study, const HkStmt *loop);

/* scope.c */
const char *hk_scope_loop(HkStudy *study, HkSite *site);
void hk_add_clause(HkArena *arena, HkList *clauses, const char *name, const char *op, const char *item);
/* Whether it is a logical that the loop only ever makes true. */
bool hk_is_flag(const HkStudy *study, const HkCarried *carried);
/* nullptr if the language has no such reduction. */
const char *hk_reduction_operator(const HkStudy *study, const HkReduction *reduction);

/* data.c: adds OpenACC's data clauses. */
const char *hk_scope_data(HkStudy *study, HkSite *site);

/* regions.c: groups neighbours among the sites that get a directive, and writes their lines. */
void hk_write_regions(HkStudy *study, const HkList *sites);

/* write.c */
/* "parallel do private(a, b)" */
const char *hk_directive_words(HkArena *arena, const char *name, const HkList *clauses);
/* Adds the lines of a directive, with the loop's indent and letter case, within the form's width. */
void hk_insert_directive(const HkStudy *study, HkProposal *proposal, int before_line, const char *words);
/* Adds a line of C with the loop's indent. */
void hk_insert_code(const HkStudy *study, HkProposal *proposal, int before_line, const char *code);

/* races.c */
void hk_find_races(HkStudy *study, HkSite *site, HkList *races);
