/* Tests two accesses to one array. The second is moved to a later iteration by priming its counters; that
 * they touch the same bytes then becomes equations, one for each dimension. A flattened subscript is split at
 * its row length, which is exact once the rest is proven to stay within a few rows. */
#include "analyzer/depend/tests.h"

enum { MOST_ROWS_APART = 2, SOLVER_CALL_COST = 50, SHORTEST_LIKELY_ROW = 16 };

typedef struct {
    HkTester *tester;
    HkValues *values;
    const HkAccess *first, *then;
    HkList domain; /* conditions: both accesses run, in that order */
    HkList gaps;   /* polynomials that must all be zero */
    const char *rests_on;
    bool is_apart, is_opaque;
} Pair;

static const HkValue *prime_part(const HkValue *part, void *data)
{
    const HkTester *tester = data;
    if (!hk_value_varies_in(part, tester->loop))
        return part;
    if (hk_value_is_formula(part))
        return nullptr;
    if (part->kind == HK_VALUE_COUNTER)
        return hk_value_intern(
            tester->values,
            (HkValue){.kind = HK_VALUE_COUNTER, .type = part->type, .loop = part->loop, .integer = 1});
    return hk_value_intern(
        tester->values,
        (HkValue){.kind = HK_VALUE_UNKNOWN, .type = part->type, .arg_count = 1, .args = &part, .integer = 1});
}

static const HkValue *prepared(const HkTester *tester, const HkValue *value, bool is_primed)
{
    if (tester->sizes->options->settings.count > 0)
        value = hk_sizes_bind(tester->sizes, value, true);
    return is_primed ? hk_value_rewrite(tester->values, value, prime_part, (void *)tester) : value;
}

static void add_upper_bound(const HkTester *tester, HkList *domain, const HkValue *counter,
                            const HkValue *bound)
{
    hk_list_add_once(tester->values->arena, domain,
                     hk_value_int_op(tester->values, HK_OP_LT, counter, bound));
}

/* Adds the conditions under which an access runs. Those on data are left out: they may hold. */
static void add_domain(const HkTester *tester, HkList *domain, const HkAccess *access, bool is_primed)
{
    HkValues *values = tester->values;
    for (const HkBlock *block = access->block; block; block = block->loop->entry) {
        const HkLoop *loop = block->loop;
        bool is_in_test = block->guard == nullptr && loop->stmt && !loop->stmt->tests_last;
        for (const HkGuard *guard = block->guard; guard; guard = guard->outer)
            if (!guard->is_loop_bound && !(guard->condition->from & HK_FROM_DATA))
                hk_list_add_once(values->arena, domain, prepared(tester, guard->condition, is_primed));
        if (!loop->stmt)
            break;
        const HkValue *counter = prepared(tester, loop->counter, is_primed);
        hk_list_add_once(values->arena, domain,
                         hk_value_int_op(values, HK_OP_LE, hk_value_int(values, 0), counter));
        HK_EACH (const HkValue, bound, loop->bounds)
            if (!(bound->from & HK_FROM_DATA) && !is_in_test)
                add_upper_bound(tester, domain, counter, prepared(tester, bound, is_primed));
    }
}

static HkSolution solve_with(HkTester *tester, HkList conditions, const HkValue *condition,
                             const HkList *asked, int64_t *fixed)
{
    if ((tester->budget -= SOLVER_CALL_COST) <= 0)
        return (HkSolution){true, false};
    hk_list_add(tester->values->arena, &conditions, condition);
    return hk_solve(tester->solver, tester->values, &conditions, asked, fixed, &tester->budget);
}

static const HkList *domain_of(Pair *pair)
{
    if (pair->domain.count == 0) {
        add_domain(pair->tester, &pair->domain, pair->first, false);
        add_domain(pair->tester, &pair->domain, pair->then, true);
    }
    return &pair->domain;
}

/* The term of a row length to divide by: the one of highest degree. */
static const HkValue *leading_term(const HkValue *stride, int64_t *coefficient)
{
    int best = 0;
    for (int i = 1; i < hk_poly_term_count(stride); i++)
        if (hk_poly_factor_count(hk_poly_term(stride, i, coefficient)) >
            hk_poly_factor_count(hk_poly_term(stride, best, coefficient)))
            best = i;
    return hk_poly_term(stride, best, coefficient);
}

static int degree_of(const HkValue *stride)
{
    return hk_poly_factor_count(leading_term(stride, &(int64_t){}));
}

static int by_degree(const void *a, const void *b)
{
    return degree_of(a) - degree_of(b);
}

/* The row lengths in a gap: the sizes that multiply something that changes in the loop, lowest degree first.
 */
static HkList row_lengths(Pair *pair, const HkValue *gap)
{
    HkList lengths = {};
    for (int i = 0; i < hk_poly_term_count(gap); i++) {
        int64_t lead;
        const HkValue *term = hk_poly_term(gap, i, &lead);
        for (int f = 0; term->kind == HK_VALUE_PRODUCT && f < term->arg_count; f++) {
            const HkValue *stride =
                term->args[f]->scope ? hk_poly_split(pair->values, gap, term->args[f], nullptr) : nullptr;
            if (!stride || hk_value_varies_in(stride, pair->tester->loop) || stride->kind == HK_VALUE_INT)
                continue;
            stride = hk_poly_divide(pair->values, stride,
                                    hk_gcd(hk_poly_content(stride), hk_poly_constant(stride)));
            leading_term(stride, &lead);
            hk_list_add_once(pair->values->arena, &lengths,
                             hk_poly_scale(pair->values, stride, lead < 0 ? -1 : 1));
        }
    }
    hk_list_sort(&lengths, by_degree);
    return lengths;
}

/* gap = length * rows + rest */
static const HkValue *divide(HkValues *values, const HkValue *gap, const HkValue *length,
                             const HkValue **rest)
{
    int64_t lead;
    const HkValue *term = leading_term(length, &lead), *rows = hk_poly_split(values, gap, term, nullptr);
    rows = hk_gcd(hk_poly_content(rows), hk_poly_constant(rows)) % lead == 0
               ? hk_poly_divide(values, rows, lead)
               : hk_value_int(values, 0);
    *rest = hk_poly_add(values, gap, -1, hk_poly_mul(values, rows, length));
    return rows;
}

static bool stays_within(Pair *pair, HkList domain, const HkValue *rest, const HkValue *length, int rows)
{
    HkValues *values = pair->values;
    const HkValue *limit = hk_poly_scale(values, length, rows);
    const HkValue *escapes =
        hk_value_int_op(values, HK_OP_OR, hk_value_int_op(values, HK_OP_LE, limit, rest),
                        hk_value_int_op(values, HK_OP_LE, limit, hk_poly_scale(values, rest, -1)));
    return !solve_with(pair->tester, domain, escapes, nullptr, nullptr).is_solvable;
}

static bool bounds_a_loop(HkValues *values, const HkLoop *loop, const HkValue *term)
{
    HK_EACH (const HkValue, bound, loop->bounds)
        if (!hk_value_is_int(hk_poly_split(values, bound, term, nullptr), 0))
            return true;
    HK_EACH (const HkLoop, child, loop->children)
        if (bounds_a_loop(values, child, term))
            return true;
    return false;
}

/* A row length, unlike the stride of a window, is an extent with a margin or one that a loop runs over; and
 * subscripts stay inside it once the other sizes, such as a first index or a halo's depth, are 1. */
static bool looks_like_row(Pair *pair, const HkValue *rest, const HkValue *length)
{
    HkValues *values = pair->values;
    const HkSizes *sizes = pair->tester->sizes;
    if (!hk_poly_constant(length) &&
        !bounds_a_loop(values, sizes->flow->body, leading_term(length, &(int64_t){})))
        return false;
    HkList own = {}, others = {}, domain = *domain_of(pair);
    hk_sizes_explain(sizes, length, &own, nullptr);
    hk_sizes_explain(sizes, rest, &others, nullptr);
    for (int side = 0; side < 2; side++)
        for (const HkLoop *loop = (side ? pair->then : pair->first)->block->loop; loop; loop = loop->parent)
            for (int i = 0; rest->loops >> loop->depth & 1 && i < loop->bounds.count; i++)
                hk_sizes_explain(sizes, loop->bounds.items[i], &others, nullptr);
    HK_EACH (const HkValue, size, others)
        if (!hk_list_has(&own, size) && hk_value_is_integral(size))
            hk_list_add(values->arena, &domain,
                        hk_value_int_op(values, HK_OP_EQ, size, hk_value_int(values, 1)));
    hk_list_add(values->arena, &domain,
                hk_value_int_op(values, HK_OP_LE, hk_value_int(values, SHORTEST_LIKELY_ROW), length));
    return stays_within(pair, domain, rest, length, 1);
}

static const HkValue *is_zero(Pair *pair, const HkValue *gap);

/* `length * rows + rest` is zero for some number of rows up to `apart` either way. */
static const HkValue *is_zero_by_rows(Pair *pair, const HkValue *rows, const HkValue *rest,
                                      const HkValue *length, int apart)
{
    HkValues *values = pair->values;
    const HkValue *any = hk_value_int(values, 0), *zero = any;
    for (int q = -apart; q <= apart; q++)
        any = hk_value_int_op(
            values, HK_OP_OR, any,
            hk_value_int_op(values, HK_OP_AND, is_zero(pair, hk_poly_offset(values, rows, -q)),
                            hk_value_int_op(values, HK_OP_EQ, zero, hk_poly_add(values, rest, q, length))));
    return any;
}

/* That a gap is zero, as a condition that is affine if it can be made so. */
static const HkValue *is_zero(Pair *pair, const HkValue *gap)
{
    HkValues *values = pair->values;
    HkList lengths = row_lengths(pair, gap);
    const HkValue *rest, *rows = nullptr;
    for (int apart = 0; apart <= MOST_ROWS_APART; apart += MOST_ROWS_APART)
        HK_EACH (const HkValue, length, lengths)
            if (!hk_value_is_int(rows = divide(values, gap, length, &rest), 0) &&
                stays_within(pair, *domain_of(pair), rest, length, apart + 1))
                return is_zero_by_rows(pair, rows, rest, length, apart);
    if (lengths.count == 0 || hk_value_is_int(rows = divide(values, gap, lengths.items[0], &rest), 0))
        return hk_value_int_op(values, HK_OP_EQ, hk_value_int(values, 0), gap);
    const char *length = hk_value_text(values, lengths.items[0]);
    const char *rests_on =
        hk_value_is_int(rest, 0)
            ? hk_arena_printf(values->arena, "%s not being 0", length)
            : hk_arena_printf(values->arena, "the subscripts of %s staying inside rows of length %s",
                              pair->first->array->name, length);
    if (pair->tester->sizes->options->assumes_rows_apart && looks_like_row(pair, rest, lengths.items[0]))
        hk_list_add_text(values->arena, &pair->tester->assumed, rests_on);
    else
        pair->rests_on = rests_on;
    return is_zero_by_rows(pair, rows, rest, lengths.items[0], 0);
}

static const HkValue *gap_between(Pair *pair, const HkValue *a, const HkValue *b)
{
    return hk_poly_add(pair->values, prepared(pair->tester, a, false), -1, prepared(pair->tester, b, true));
}

/* Adds that two ranges of bytes overlap. Row pointers are compared by where they are kept. */
static void add_overlap(Pair *pair, const HkValue *a, int64_t a_bytes, const HkValue *b, int64_t b_bytes)
{
    HkValues *values = pair->values;
    const HkValue *anchors[] = {hk_poly_anchor(a), hk_poly_anchor(b)};
    if (anchors[0] != anchors[1] || (anchors[0] && hk_value_varies_in(anchors[0], pair->tester->loop))) {
        bool are_rows = anchors[0] && anchors[1] && anchors[0]->kind == anchors[1]->kind &&
                        anchors[0]->arg_count > 0 &&
                        (anchors[0]->kind == HK_VALUE_ADDRESS ||
                         (anchors[0]->kind == HK_VALUE_LOAD && anchors[0]->args[1] == anchors[1]->args[1] &&
                          !hk_value_varies_in(anchors[0]->args[1], pair->tester->loop)));
        pair->is_opaque |= !are_rows;
        if (!are_rows)
            return;
        add_overlap(pair, anchors[0]->args[0], 1, anchors[1]->args[0], 1);
        a = hk_poly_add(values, a, -1, anchors[0]);
        b = hk_poly_add(values, b, -1, anchors[1]);
    }
    const HkValue *gap = gap_between(pair, a, b);
    int64_t unit = hk_poly_content(gap), offset = hk_poly_constant(gap);
    if (unit == 0) {
        pair->is_apart |= offset >= b_bytes || offset <= -a_bytes;
        return;
    }
    /* gap = unit * t + offset lies in (-a_bytes, b_bytes) for t from `least` to `most`. */
    int64_t least = hk_floor_div(hk_wrapping_mul(hk_wrapping_add(offset, a_bytes), -1), unit) + 1;
    int64_t most = hk_floor_div(hk_wrapping_add(b_bytes - 1, hk_wrapping_mul(offset, -1)), unit);
    pair->is_apart |= least > most;
    pair->is_opaque |= least < most;
    if (least == most)
        hk_list_add(values->arena, &pair->gaps,
                    hk_poly_offset(values, hk_poly_divide(values, hk_poly_shape(values, gap), unit), -least));
}

static bool have_one_shape(const HkSubscript *a, const HkSubscript *b)
{
    return a && b && a->stride_bytes == b->stride_bytes &&
           (a->outer || b->outer ? have_one_shape(a->outer, b->outer) : a->base == b->base);
}

static void add_equations(Pair *pair)
{
    const HkAccess *a = pair->first, *b = pair->then;
    if (!have_one_shape(a->subscripts, b->subscripts) || !a->subscripts->outer) {
        add_overlap(pair, a->address, a->size_bytes, b->address, b->size_bytes);
        return;
    }
    const HkSubscript *x = a->subscripts, *y = b->subscripts;
    HkValues *values = pair->values;
    const HkValue *elements[] = {
        hk_poly_add(values, x->base, 1, hk_poly_mul(values, x->index, x->stride_bytes)),
        hk_poly_add(values, y->base, 1, hk_poly_mul(values, y->index, y->stride_bytes))};
    add_overlap(pair, hk_poly_add(values, a->address, -1, elements[0]), a->size_bytes,
                hk_poly_add(values, b->address, -1, elements[1]), b->size_bytes);
    for (; x; x = x->outer, y = y->outer) {
        bool is_anchored = !x->outer && hk_value_varies_in(x->base, pair->tester->loop);
        if (is_anchored)
            add_overlap(pair, hk_poly_add(values, x->base, 1, hk_poly_mul(values, x->index, x->stride_bytes)),
                        1, hk_poly_add(values, y->base, 1, hk_poly_mul(values, y->index, y->stride_bytes)),
                        1);
        else
            add_overlap(pair, x->index, 1, y->index, 1);
    }
}

/* Most pairs are settled by one dimension that moves with the loop alone. */
static bool is_plainly_apart(const Pair *pair, const HkValue *distance, int64_t reach)
{
    HK_EACH (const HkValue, gap, pair->gaps) {
        const HkValue *shape = hk_poly_shape(pair->values, gap);
        int64_t sign = shape == distance ? -1 : hk_poly_scale(pair->values, shape, -1) == distance;
        int64_t iterations = hk_wrapping_mul(sign, hk_poly_constant(gap));
        if (sign && (iterations < 1 || iterations > reach))
            return true;
    }
    return pair->is_apart;
}

/* A size in a subscript that no loop's bound mentions, such as an offset: the dependence may hang on its
 * value. */
static const char *free_size(const Pair *pair)
{
    const HkSizes *sizes = pair->tester->sizes;
    HkList in_gaps = {}, in_bounds = {};
    HK_EACH (const HkValue, gap, pair->gaps)
        hk_sizes_explain(sizes, gap, &in_gaps, nullptr);
    for (int side = 0; side < 2 && in_gaps.count > 0; side++)
        for (const HkLoop *loop = (side ? pair->then : pair->first)->block->loop; loop; loop = loop->parent)
            HK_EACH (const HkValue, bound, loop->bounds)
                hk_sizes_explain(sizes, bound, &in_bounds, nullptr);
    HK_EACH (const HkValue, size, in_gaps)
        if (!hk_list_has(&in_bounds, size))
            return hk_arena_printf(pair->values->arena, "the value of %s", hk_value_text(pair->values, size));
    return nullptr;
}

HkPairResult hk_test_pair(HkTester *tester, const HkAccess *first, const HkAccess *then, int64_t reach)
{
    HkValues *values = tester->values;
    Pair pair = {.tester = tester, .values = values, .first = first, .then = then};
    HkPairResult result = {.is_absent = HK_YES, .dependence = {first, then}};
    const HkValue *distance =
        hk_poly_add(values, prepared(tester, tester->loop->counter, true), -1, tester->loop->counter);
    add_equations(&pair);
    if (is_plainly_apart(&pair, distance, reach))
        return result;
    if (tester->budget <= 0)
        return (HkPairResult){HK_UNPROVEN, "more accesses than could be tested", {0}};
    const HkValue *meet = hk_value_int_op(values, HK_OP_LT, hk_value_int(values, 0), distance);
    if (reach < INT64_MAX)
        meet = hk_value_int_op(values, HK_OP_AND, meet,
                               hk_value_int_op(values, HK_OP_LE, distance, hk_value_int(values, reach)));
    if (tester->against)
        meet = hk_value_int_op(values, HK_OP_AND, meet,
                               hk_value_int_op(values, HK_OP_LT,
                                               prepared(tester, tester->against->counter, true),
                                               tester->against->counter));
    HK_EACH (const HkValue, gap, pair.gaps)
        meet = hk_value_int_op(values, HK_OP_AND, meet, is_zero(&pair, gap));
    HkList asked = {};
    for (const HkLoop *loop = tester->loop; loop;) {
        hk_list_add(values->arena, &asked,
                    hk_poly_add(values, prepared(tester, loop->counter, true), -1, loop->counter));
        const HkLoop *outer = loop;
        loop = nullptr;
        HK_EACH (const HkLoop, child, outer->children)
            if (hk_loop_holds(child, first->block->loop) && hk_loop_holds(child, then->block->loop))
                loop = child;
    }
    for (int i = 0; i < asked.count; i++)
        result.dependence.distances[i] = HK_UNKNOWN_DISTANCE;
    HkSolution solution = solve_with(tester, *domain_of(&pair), meet, &asked, result.dependence.distances);
    result.dependence.distance_count = asked.count;
    if (!solution.is_solvable)
        return (HkPairResult){pair.rests_on ? HK_UNPROVEN : HK_YES, pair.rests_on, {0}};
    result.rests_on = solution.is_exact && !pair.is_opaque ? free_size(&pair) : nullptr;
    result.dependence.is_certain = solution.is_exact && !pair.is_opaque && !result.rests_on;
    result.is_loose = solution.is_loose;
    result.is_absent = result.dependence.is_certain ? HK_NO : HK_UNPROVEN;
    return result;
}

/* Whether a block runs in every iteration of its loop that reaches `later`, a block of the same loop. */
static bool runs_before(const HkBlock *block, const HkBlock *later)
{
    const HkGuard *guard = block->guard, *other = later ? later->guard : nullptr;
    while (guard && guard->is_loop_bound)
        guard = guard->outer;
    while (other && other != guard)
        other = other->outer;
    return other == guard;
}

bool hk_store_covers(HkTester *tester, const HkAccess *store, const HkAccess *load)
{
    HkValues *values = tester->values;
    const HkLoop *writer = store->block->loop;
    bool is_sweep = !hk_loop_holds(writer, load->block->loop);
    const HkBlock *start = is_sweep ? writer->entry : store->block, *use = load->block;
    while (use && use->loop != start->loop)
        use = use->loop->entry;
    if (store->order > load->order || !use || !hk_loop_holds(tester->loop, start->loop) ||
        !runs_before(start, use) || store->size_bytes != load->size_bytes)
        return false;
    if (!is_sweep)
        return store->address == load->address;
    const HkValue *begin, *stride = hk_poly_split(values, store->address, writer->counter, &begin);
    if (!hk_value_is_int(stride, store->size_bytes) || hk_value_varies_in(begin, writer) ||
        writer->may_leave_early || !runs_before(store->block, nullptr))
        return false;
    const HkValue *offset = prepared(tester, hk_poly_add(values, load->address, -1, begin), false);
    const HkValue *end = hk_poly_scale(values, prepared(tester, writer->trips, false), store->size_bytes);
    HkList domain = {};
    add_domain(tester, &domain, load, false);
    return !solve_with(tester, domain,
                       hk_value_int_op(values, HK_OP_OR,
                                       hk_value_int_op(values, HK_OP_LT, offset, hk_value_int(values, 0)),
                                       hk_value_int_op(values, HK_OP_LE, end, offset)),
                       nullptr, nullptr)
                .is_solvable;
}
