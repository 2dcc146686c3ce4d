/* What the rules share. A rule looks for its pattern, makes the change, and has the model time the result. */
#pragma once

#include "analyzer/depend/reorder.h"
#include "analyzer/transform/transform.h"
#include "roofline/model.h"

/* A smaller gain is lost in the model's error. */
constexpr double HK_LEAST_SPEED_UP = 1.05;

/* Some of a function's kernels, under one version of its body. */
typedef struct {
    HkScope *scope;
    HkList kernels;           /* HkKernel */
    HkFlow *flow;             /* if the trial owns it, and the scope */
    const HkTraffic *traffic; /* if it is known to be the original's */
} HkTrial;

/* The kernel that advice is sought for. */
typedef struct {
    HkScope *scope;
    HkArena *arena;
    const HkKernel *kernel;
    const HkLoop *loop;
    const HkTraffic *traffic;
    HkPrediction prediction;
    double least_speed_up; /* of the rule in hand */
    bool is_fortran, is_core_bound;
    bool may_stay_scalar; /* where the model expects vectors; a gain must then hold both ways */
    bool is_compiled, is_compiled_scalar;
    bool is_isolated, is_cold; /* trials leave out the function's other loops; and so start from memory */
    HkTrial original;          /* made on first use */
} HkCase;

typedef struct {
    const char *summary, *detail;
    double speed_up;
    bool changes_rounding;
    bool frees_vectors; /* the change itself lifts any doubt about them */
    HkList places;      /* HkPosition */
    HkList rests_on;    /* char */
    double bytes_saved; /* from memory, for an iteration */
    int64_t block_size;
} HkAdvice;

/* trial.c */
/* The function as it stands, to be edited. */
HkEdit hk_case_whole(const HkCase *subject);
/* As much of it as a trial needs. `other` is a second loop that must stay in it, or nullptr. */
HkEdit hk_case_edit(const HkCase *subject, const HkLoop *other);
/* The same with the kernel's nest alone. */
HkEdit hk_case_isolated(const HkCase *subject);
/* The kernels in the case's loop and in `other`, which may be nullptr, as the edit leaves them. */
HkTrial hk_trial_new(const HkCase *subject, const HkEdit *edit, const HkLoop *other);
void hk_trial_clear(HkTrial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HkTrial, hk_trial_clear)
/* Whether it has one kernel, with as many loads and stores as the case's. */
bool hk_trial_keeps_accesses(const HkCase *subject, const HkTrial *trial);
/* The first loop with such a label that holds one of the kernels, or nullptr. */
const HkLoop *hk_trial_loop(const HkTrial *trial, const HkLabel *label);
/* These set the advice's figures, and say whether the gain is worth offering. `before` may be nullptr, for
 * the case's kernel alone. */
bool hk_compare_trials(HkCase *subject, const HkTrial *before, const HkTrial *after, HkAdvice *advice);
bool hk_try_edit(HkCase *subject, const HkEdit *edit, HkAdvice *advice);
/* Much the quicker, for an edit that leaves every access as it is. It may start from hk_case_isolated. */
bool hk_try_arithmetic(HkCase *subject, const HkEdit *edit, HkAdvice *advice);
bool hk_try_runs(HkCase *subject, const HkRun *before, const HkRun *after, HkAdvice *advice);

/* case.c */
const char *hk_case_say(const HkCase *subject, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *hk_case_spell(const HkCase *subject, const HkExpr *expr);
/* "a, b and 3 more" */
const char *hk_case_list(const HkCase *subject, const HkList *texts);
void hk_advice_add_place(const HkCase *subject, HkAdvice *advice, HkPosition at);
/* Takes `other` in place of `best` if it is offered and gains clearly more. Clears it either way. */
void hk_advice_keep_better(HkAdvice *best, HkAdvice *other, bool is_offered);
/* For tests whose conditions become the advice's. */
HkLegality hk_advice_legality(const HkCase *subject, HkAdvice *advice);
bool hk_case_has_flag(const HkCase *subject, const char *flag);
bool hk_case_is_below_o3(const HkCase *subject);
/* The operations that vary with the kernel's loop and that its graph holds, as HkOperation. */
HkList hk_case_operations(const HkCase *subject);
/* Whether threads share out the loop because a directive says so. */
bool hk_loop_is_directed(const HkLoop *loop);

/* The rules. Each says whether it has advice. */
typedef bool HkRule(HkCase *subject, HkAdvice *advice);
HkRule hk_advise_division, hk_advise_power, hk_advise_precision;                    /* arithmetic.c */
HkRule hk_advise_hoisting;                                                          /* hoisting.c */
HkRule hk_advise_reduction, hk_advise_restrict;                                     /* vectors.c */
HkRule hk_advise_interchange, hk_advise_blocking;                                   /* nests.c */
HkRule hk_advise_fusion;                                                            /* fusion.c */
HkRule hk_advise_streaming, hk_advise_padding, hk_advise_records, hk_advise_direct; /* data.c */

/* nests.c: whether compilers can be expected to swap the kernel's loop with the one around it. */
bool hk_case_may_be_swapped(const HkCase *subject);
/* vectors.c: whether compilers may leave scalar a loop that the model takes to be vectorised. */
bool hk_case_may_stay_scalar(const HkCase *subject);
