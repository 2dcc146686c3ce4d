/* Two loops of one length give each thread the same iterations under a static schedule, and codes rely on it.
 * So `nowait` is a race only where an element belongs to another iteration in the next loop. */
#include "analyzer/directives/check.h"

enum { NEAREST_ELEMENTS = 8 };

typedef struct {
    HkValues *values;
    const HkLoop *loops[2];
    bool is_shifted, is_apart;
} Match;

static const HkValue *at_start(const HkValue *part, void *data)
{
    const Match *match = data;
    bool is_inner = part->kind == HK_VALUE_COUNTER && (hk_loop_holds(match->loops[0], part->loop) ||
                                                       hk_loop_holds(match->loops[1], part->loop));
    return is_inner ? hk_value_int(match->values, 0) : nullptr;
}

/* One subscript of each access, in units of `unit`. */
static void compare(Match *match, const HkValue *a, const HkValue *b, int64_t unit)
{
    HkValues *values = match->values;
    const HkValue *stride = hk_poly_split(values, a, match->loops[0]->counter, nullptr);
    const HkValue *starts[] = {hk_value_rewrite(values, a, at_start, match),
                               hk_value_rewrite(values, b, at_start, match)};
    const HkValue *gap = hk_poly_add(values, starts[0], -1, starts[1]);
    if (stride != hk_poly_split(values, b, match->loops[1]->counter, nullptr) || gap->kind != HK_VALUE_INT ||
        ABS(gap->integer) > NEAREST_ELEMENTS * unit)
        match->is_apart = true;
    else if (hk_value_is_int(stride, unit) || hk_value_is_int(stride, -unit))
        match->is_shifted |= gap->integer != 0, match->is_apart |= gap->integer % unit != 0;
    else
        match->is_apart |= gap->integer != 0 && (a == starts[0] || b == starts[1]);
}

static bool meet_across_threads(Match match, const HkAccess *a, const HkAccess *b)
{
    const HkSubscript *x = a->subscripts, *y = b->subscripts;
    if (a->array != b->array || (!a->is_store && !b->is_store))
        return false;
    if (!x || !y)
        compare(&match, a->address, b->address, a->size_bytes);
    for (; x && y; x = x->outer, y = y->outer)
        compare(&match, x->index, y->index, 1);
    return match.is_shifted && !match.is_apart;
}

/* The loop after it, if no directive but that loop's own and this one's end comes between. */
static HkSite *next_site(const HkCheck *check)
{
    const HkSite *site = check->site;
    const HkStmt *next = nullptr;
    int index = site->index + 1;
    for (; index < site->siblings->count && (next = site->siblings->items[index])->kind != HK_STMT_LOOP;
         index++)
        if (next->kind == HK_STMT_CALL || next->kind == HK_STMT_IF || next->kind == HK_STMT_JUMP)
            return nullptr;
    if (!next || next->kind != HK_STMT_LOOP || next->at.file != site->stmt->at.file)
        return nullptr;
    HK_EACH (const HkDirective, directive, check->study->text->directives)
        if (directive->line > site->stmt->last_line && directive->line < next->at.line &&
            (directive->words & ~(unsigned)HK_OMP_SIMD) != HK_OMP_LOOP)
            return nullptr;
    return hk_site_new(check->study, site->siblings, index, site->outer);
}

void hk_check_nowait(const HkCheck *check)
{
    HkStudy *study = check->study;
    bool goes_on = !(check->own->words & HK_OMP_PARALLEL) &&
                   hk_directive_clause(study->arena, check->own, "nowait", nullptr);
    HkCheck next = {study, goes_on ? next_site(check) : nullptr};
    if (!next.site || !hk_check_open(&next) || next.team != check->team || !(next.own->words & HK_OMP_LOOP))
        return;
    Match match = {&study->sizes.flow->values, {check->site->loop, next.site->loop}};
    HkList ours = hk_check_accesses(check, match.loops[0]), theirs = hk_check_accesses(&next, match.loops[1]);
    HK_EACH (const HkAccess, a, ours)
        HK_EACH (const HkAccess, b, theirs)
            if (meet_across_threads(match, a, b)) {
                hk_check_report(
                    check, "wrong nowait", a->array->name,
                    hk_arena_printf(
                        study->arena,
                        "another thread may reach %s at line %d before %s at line %d is done; remove nowait",
                        hk_expr_text(study->arena, b->source), b->source->at.line,
                        hk_expr_text(study->arena, a->source), a->source->at.line));
                return;
            }
}
