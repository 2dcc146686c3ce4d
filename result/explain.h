/* Says in the source's terms how a loop changed for the worse. Each takes a nest of the later revision. */
#pragma once

#include "result/findings.h"
#include "result/lineup.h"

/* edits.c: which lines of a nest differ from those that it came from, and by which operations. */
typedef struct HkEdits HkEdits;

HkEdits *hk_edits_new(const HkLoopNest *nest, const GPtrArray *origins);
void hk_edits_free(HkEdits *edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkEdits, hk_edits_free)
/* The line that gained most operations of a kind; or else the first that was edited, or else the loop's. */
int hk_edits_line_of(const HkEdits *edits, const char *kind);
bool hk_edits_touch(const HkEdits *edits, int line);

/* explain.c: adds the reasons that it costs more. */
void hk_explain_costs(const HkLoopNest *nest, const HkEdits *edits, const GPtrArray *origins,
                      json_t *finding);
HkPlace hk_nest_place(const HkLoopNest *nest, int line);
/* Its divides, square roots and calls into libm. */
double hk_costly_operations(const HkLoopNest *nest);
/* Of "core", "compiled" or a level, as in "3 more cycles" and "+8 B from memory". To be freed. */
char *hk_cost_words(const char *key, double more);

/* streams.c: adds the arrays that are new, or are walked in a worse way; and with `has_totals`, those that
 * merely move more. `scale` is how many of the old iterations a new one stands for. */
void hk_explain_streams(const HkLoopNest *nest, const GPtrArray *origins, double scale, bool has_totals,
                        json_t *finding);

/* Its accesses that are strided or indirect. */
int hk_count_irregular(const HkLoopNest *nest);

/* losses.c: adds what it could do and no longer can, such as run in parallel. Returns whether there is any.
 */
bool hk_explain_losses(const HkLoopNest *nest, const HkEdits *edits, const GPtrArray *origins,
                       json_t *finding);
/* The same for an access that is now strided, though its data stays in a cache and no more of it moves. */
bool hk_explain_lost_stride(const HkLoopNest *nest, const GPtrArray *origins, json_t *finding);
