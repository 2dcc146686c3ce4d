/* What makes a loop slower without adding to its scalar cycles or its bytes. A fused loop is only held to
 * what all of its parts could do. */
#include "result/explain.h"

#include <math.h>
#include <string.h>

typedef enum { DISPROVED, UNPROVEN, PROVED } Proof;

static Proof proof_of(const json_t *loop, const char *key)
{
    return json_is_true(hk_json_at(loop, key)) ? PROVED : hk_json_at(loop, key) ? DISPROVED : UNPROVEN;
}

static const json_t *inner_loop(const HkLoopNest *nest)
{
    const json_t *loops = hk_json_at(nest->entry, "loops");
    return json_array_get(loops, json_array_size(loops) - 1);
}

/* Counted, since loops may have been swapped, tiled or collapsed. */
static int count_below(const HkLoopNest *nest, Proof least)
{
    int count = 0;
    HK_JSON_EACH (loop, hk_json_at(nest->entry, "loops"))
        count += proof_of(loop, "parallel_with_clauses") < least;
    return count;
}

/* Fusing and unrolling leave more to prove, so only a loop that kept its form must keep its proof. */
static Proof proof_to_keep(const HkLoopNest *nest, const GPtrArray *origins)
{
    const HkLoopNest *old = nest->item.partner;
    return origins->len == 1 && !nest->moved_from &&
                   fabs(old->iterations - nest->iterations) <= 0.1 * old->iterations &&
                   json_array_size(hk_json_at(old->entry, "loops")) ==
                       json_array_size(hk_json_at(nest->entry, "loops"))
               ? PROVED
               : UNPROVEN;
}

static int cause_line(const HkEdits *edits, const json_t *loop)
{
    HK_JSON_EACH (dependence, hk_json_at(loop, "dependences"))
        for (int end = 0; end < 2; end++) {
            int line = (int)json_integer_value(hk_json_at(dependence, end ? "from.line" : "to.line"));
            if (hk_edits_touch(edits, line))
                return line;
        }
    return hk_edits_line_of(edits, "");
}

static bool explain_loss(const HkLoopNest *nest, const HkEdits *edits, const json_t *loop, const char *what,
                         const char *reason_key, json_t *finding)
{
    const char *reason = hk_json_text_at(loop, hk_json_at(loop, reason_key) ? reason_key : "reason");
    g_autofree char *effect = g_strconcat(*reason ? ": " : "", reason, nullptr);
    hk_finding_explain(finding, hk_nest_place(nest, cause_line(edits, loop)), effect, "%s", what);
    return true;
}

/* A scalar that is carried may be one that only some branches set, or whose declaration is not in reach. That
 * only matters to a loop that is vectorised or threaded. */
static bool is_telling(const HkLoopNest *nest, const json_t *loop)
{
    return json_array_size(hk_json_at(loop, "dependences")) > 0 || hk_json_at(loop, "directives") ||
           (loop == inner_loop(nest) && !json_is_true(hk_json_at(nest->entry, "guessed")));
}

static bool loses_parallelism(const HkLoopNest *nest, const HkEdits *edits, const GPtrArray *origins,
                              json_t *finding)
{
    const json_t *loops = hk_json_at(nest->entry, "loops");
    for (Proof least = UNPROVEN; least <= proof_to_keep(nest, origins); least++) {
        int count = count_below(nest, least);
        bool is_lost = true;
        HK_EACH_OF (const HkLoopNest, origin, origins)
            is_lost &=
                count > count_below(origin, least) &&
                (int)json_array_size(loops) - count <
                    (int)json_array_size(hk_json_at(origin->entry, "loops")) - count_below(origin, least);
        for (size_t i = json_array_size(loops); is_lost && i-- > 0;) {
            const json_t *old =
                json_array_get(hk_json_at(((const HkLoopNest *)nest->item.partner)->entry, "loops"), i);
            if (proof_of(json_array_get(loops, i), "parallel_with_clauses") < least &&
                (!old || proof_of(old, "parallel_with_clauses") >= least) &&
                is_telling(nest, json_array_get(loops, i)))
                return explain_loss(nest, edits, json_array_get(loops, i),
                                    least == PROVED ? "no longer proved parallel" : "no longer parallel",
                                    "clauses_reason", finding);
        }
    }
    return false;
}

static bool loses_vectors(const HkLoopNest *nest, const HkEdits *edits, const GPtrArray *origins,
                          json_t *finding)
{
    bool is_lost = inner_loop(nest) && proof_of(inner_loop(nest), "vectorises") == DISPROVED;
    HK_EACH_OF (const HkLoopNest, origin, origins)
        is_lost &= proof_of(inner_loop(origin), "vectorises") == PROVED;
    return is_lost &&
           explain_loss(nest, edits, inner_loop(nest), "no longer vectorises", "vector_reason", finding);
}

static bool loses_lanes(const HkLoopNest *nest, const HkEdits *edits, const GPtrArray *origins,
                        json_t *finding)
{
    const char *now = hk_json_text_at(nest->entry, "precision");
    bool is_lost = strcmp(now, "fp32") != 0 && hk_json_number_at(nest->entry, "flops") > 0;
    HK_EACH_OF (const HkLoopNest, origin, origins)
        is_lost &= strcmp(hk_json_text_at(origin->entry, "precision"), "fp32") == 0 &&
                   proof_of(inner_loop(origin), "vectorises") != DISPROVED;
    if (is_lost)
        hk_finding_explain(finding, hk_nest_place(nest, hk_edits_line_of(edits, "convert")),
                           ": a vector holds half as many", "now %sin double precision",
                           strcmp(now, "mixed") == 0 ? "partly " : "");
    return is_lost;
}

static bool loses_compiled_vectors(const HkLoopNest *nest, const GPtrArray *origins, json_t *finding)
{
    double bits = hk_json_number_at(nest->entry, "compiled.vector_bits");
    bool is_lost = true;
    HK_EACH_OF (const HkLoopNest, origin, origins)
        is_lost &= hk_json_number_at(origin->entry, "compiled.vector_bits") > bits;
    if (!is_lost)
        return false;
    g_autofree char *now = bits > 0 ? g_strdup_printf("%.0f-bit", bits) : g_strdup("scalar"),
                    *effect =
                        g_strdup_printf(", where it made %.0f-bit code",
                                        hk_json_number_at(((const HkLoopNest *)origins->pdata[0])->entry,
                                                          "compiled.vector_bits"));
    hk_finding_explain(finding, hk_nest_place(nest, 0), effect,
                       "lost vectorisation: the compiler makes %s code", now);
    return true;
}

/* The line of the loop that a directive shares out among threads, or 0. */
static int threaded_line(const HkLoopNest *nest)
{
    HK_JSON_EACH (loop, hk_json_at(nest->entry, "loops"))
        if (g_regex_match_simple("\\b(omp|acc)\\b.*\\b(for|do|loop|taskloop|workshare|kernels)\\b|concurrent",
                                 hk_json_text_at(loop, "directives"), G_REGEX_CASELESS, 0))
            return (int)json_integer_value(hk_json_at(loop, "line"));
    return 0;
}

static bool loses_threads(const HkLoopNest *nest, const GPtrArray *origins, json_t *finding)
{
    const json_t *outer = json_array_get(hk_json_at(nest->entry, "loops"), 0);
    bool is_lost = outer && !nest->moved_from;
    HK_EACH_OF (const HkLoopNest, origin, origins)
        is_lost = is_lost && threaded_line(origin);
    if (!is_lost || threaded_line(nest))
        return false;
    hk_finding_explain(finding, hk_nest_place(nest, (int)json_integer_value(hk_json_at(outer, "line"))),
                       ": its directive is gone", "no longer shared among threads");
    return true;
}

bool hk_explain_losses(const HkLoopNest *nest, const HkEdits *edits, const GPtrArray *origins,
                       json_t *finding)
{
    if (!nest->item.partner)
        return false;
    bool is_lost =
        loses_parallelism(nest, edits, origins, finding) || loses_vectors(nest, edits, origins, finding);
    is_lost |= loses_lanes(nest, edits, origins, finding);
    is_lost |= loses_threads(nest, origins, finding);
    return loses_compiled_vectors(nest, origins, finding) || is_lost;
}

bool hk_explain_lost_stride(const HkLoopNest *nest, const GPtrArray *origins, json_t *finding)
{
    const HkLoopNest *old = nest->item.partner;
    size_t said = json_array_size(hk_json_at(finding, "reasons"));
    if (old && proof_to_keep(nest, origins) == PROVED && hk_count_irregular(old) == 0 &&
        hk_count_irregular(nest) > 0 && proof_of(inner_loop(old), "vectorises") == PROVED &&
        hk_nest_cost(nest, "L2") >= hk_nest_cost(old, "L2"))
        hk_explain_streams(nest, origins, 1, false, finding);
    return json_array_size(hk_json_at(finding, "reasons")) > said;
}
