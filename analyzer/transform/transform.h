/* Rewrites of a function's body. Each leaves the statements that it was given as they are, and shares those
 * that it does not change. None asks whether it is legal: analyzer/depend/reorder.h does.
 *
 * A loop goes by its label, which every copy of it keeps, as do the loops that are made from it. */
#pragma once

#include "analyzer/ir.h"

typedef struct {
    HkArena *arena; /* owns what is made */
    const HkFunction *function;
    HkList body; /* HkStmt: as the edits so far leave it */
} HkEdit;

/* rewrite.c */
/* What stands for `site`. `rebuilt` is the same with its operands already rewritten. */
typedef const HkExpr *(*HkRewrite)(HkEdit *edit, const HkExpr *site, const HkExpr *rebuilt, const void *data);
const HkExpr *hk_rewrite_expr(HkEdit *edit, const HkExpr *expr, HkRewrite rewrite, const void *data);
/* Small callees are rewritten too, in copies. */
HkList hk_rewrite_stmts(HkEdit *edit, const HkList *stmts, HkRewrite rewrite, const void *data);
/* A rewrite whose data is a list of HkSubstitute. A variable stands for all its uses. */
typedef struct {
    const HkExpr *from, *to;
} HkSubstitute;
const HkExpr *hk_substitute(HkEdit *edit, const HkExpr *site, const HkExpr *rebuilt, const void *substitutes);
/* These add HkVar, and look into callees. */
void hk_list_assigned(HkEdit *edit, const HkList *stmts, HkList *vars);
void hk_list_mentioned(HkEdit *edit, const HkList *stmts, HkList *vars);
/* A new variable. A pointer stands for an array that overlaps no other. */
const HkExpr *hk_edit_variable(HkEdit *edit, const char *name, const HkType *type, HkPosition at);
void hk_edit_assign(HkEdit *edit, HkList *stmts, const HkExpr *target, const HkExpr *value);
const HkExpr *hk_edit_offset(HkEdit *edit, const HkExpr *integer, int64_t offset);
void hk_edit_append(HkEdit *edit, HkList *stmts, const HkList *more);

/* loops.c */
/* A loop in the list that holds it. */
typedef struct {
    const HkStmt *loop; /* nullptr if it was not found */
    const HkExpr
        *counter; /* nullptr unless `setup` starts it, and the loop's step does nothing but advance it */
    HkList before, setup, after;
} HkPlace;

HkPlace hk_place_in(const HkList *stmts, const HkLabel *loop);
/* At any depth. */
HkPlace hk_place_of(const HkEdit *edit, const HkLabel *loop);
bool hk_stmt_holds(const HkStmt *stmt, const HkLabel *loop);
/* Whether the statements are nothing but labels and notes. */
bool hk_stmts_are_idle(const HkList *stmts);
/* Whether `inner` is all that the body of `outer` does, and both are counted. */
bool hk_is_perfect_nest(const HkEdit *edit, const HkLabel *outer, const HkLabel *inner);
/* Appends the setup and a copy of the loop, with another body. Returns the copy. */
HkStmt *hk_place_emit(HkEdit *edit, HkList *stmts, const HkPlace *place, HkList body);
/* Puts statements where a loop and its setup stand. */
void hk_edit_replace_loop(HkEdit *edit, const HkLabel *loop, const HkList *stmts);
void hk_edit_direct(HkEdit *edit, const HkLabel *loop, const char *directive);

/* isolate.c: takes out the loops, branches and calls that neither hold nor lie in one of `loops`, a list of
 * HkLabel. What they assign becomes unknown. The HkVar in `live` are still read at the end. */
void hk_edit_isolate(HkEdit *edit, const HkList *loops, const HkList *live);

/* reorder.c. A directive stays at its depth. */
/* Swaps two loops of a perfect nest. */
void hk_edit_interchange(HkEdit *edit, const HkLabel *outer, const HkLabel *inner);
/* Swaps a loop with the one just inside it, whose neighbours get loops of their own. The scalars that pass
 * between the parts become arrays, and are added to `widened` as HkVar. False if the statements do not allow
 * it. */
bool hk_edit_split_and_interchange(HkEdit *edit, const HkLabel *outer, const HkLabel *inner, HkList *widened);
/* Cuts a loop that counts up by one into blocks, with the loop over them just outside `top`. With
 * `is_whole`, a last block that is not full is left out. */
void hk_edit_tile(HkEdit *edit, const HkLabel *top, const HkLabel *loop, int64_t size, bool is_whole);

/* fuse.c */
typedef struct {
    int64_t lag;              /* the second's counter is this much less than the first's */
    int64_t earlier, further; /* the iterations that the first gains at each end, to cover the second's */
} HkAlignment;

/* Whether `second` comes straight after `first`, and both are counted. */
bool hk_are_neighbours(const HkEdit *edit, const HkLabel *first, const HkLabel *second);
/* Joins neighbours that count up by one. Both bodies run over the whole range: peeling its edges is left out.
 */
void hk_edit_fuse(HkEdit *edit, const HkLabel *first, const HkLabel *second, HkAlignment alignment);

/* hoist.c */
/* Fills a table before `outer` for each of `sites`, which is a list of HkExpr that are equal. They lie in
 * `innermost`, and change only with the loops from `first` inwards. If `outer` is nullptr, a caller is to
 * fill the tables. */
void hk_edit_hoist(HkEdit *edit, const HkLabel *outer, const HkLabel *first, const HkLabel *innermost,
                   const HkList *sites);

/* arithmetic.c */
/* Each of the divisions, as HkExpr, becomes a product with a reciprocal. */
void hk_edit_reciprocals(HkEdit *edit, const HkList *divisions);
typedef struct {
    const HkExpr *site;
    double exponent;
} HkPower;
/* Whether a few products and square roots give such a power. */
bool hk_exponent_is_small(double exponent);
const HkExpr *hk_expr_expand_power(HkArena *arena, const HkExpr *base, double exponent);
void hk_edit_expand_powers(HkEdit *edit, const HkList *powers);
/* An expression in double precision as one in single, if only its constants and the functions that it calls
 * made it wide; else nullptr. Those are added to `causes`, as HkExpr. */
const HkExpr *hk_expr_narrow(HkArena *arena, const HkExpr *expr, HkList *causes);

/* records.c */
/* A member of an element of an array of records. */
typedef struct {
    const HkExpr *member,
        *element; /* p[i].x and p[i], of p[i].x[2]; both nullptr if the place is no such thing */
} HkMember;

/* It sees through a pointer to the element that one of `stmts` sets. */
HkMember hk_member_of(const HkList *stmts, const HkExpr *place);
/* Gives each of the members, which are HkMember, an array of its own. */
void hk_edit_split_records(HkEdit *edit, const HkList *members);
