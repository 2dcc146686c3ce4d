/* The length of rows that nobody gave: Fortran's assumed shapes, a leading dimension, a pitch. */
#include "analyzer/access/layout.h"

#include <math.h>

typedef struct {
    HkAssumed *length;
    double low, high; /* the ends of what is touched within a row, in steps of its length */
    double padding;   /* the steps that a row has beside those, as in a(0:n+1, *) */
    bool waits, is_unknown;
} Row;

typedef struct {
    HkSizes known;    /* without the rows that are still to be fitted */
    GHashTable *rows; /* HkValue -> Row */
    HkPoint ends[2];
} Fitting;

/* The part of an address that lies within a row; in *pitch what one more element adds to a row, and in
 * *padding_bytes what it has with none. */
static const HkValue *within_row(Fitting *fitting, const Row *row, const HkAccess *access,
                                 const HkValue *address, const HkValue **pitch, double *padding_bytes)
{
    HkValues *values = &fitting->known.flow->values;
    const HkValue *inner = hk_value_int(values, 0), *rest;
    for (const HkSubscript *subscript = access->subscripts; subscript; subscript = subscript->outer) {
        const HkValue *stride = hk_likely_address(&fitting->known, subscript->stride_bytes, 0);
        *pitch = hk_poly_split(values, stride, row->length->size, &rest);
        if (!hk_value_is_int(*pitch, 0)) {
            *padding_bytes = (double)hk_poly_constant(rest);
            return inner;
        }
        inner =
            hk_poly_add(values, inner, 1,
                        hk_poly_mul(values, stride, hk_likely_address(&fitting->known, subscript->index, 0)));
    }
    *pitch = hk_poly_split(values, address, row->length->size, &rest);
    return hk_poly_anchor(rest) ? hk_poly_add(values, rest, -1, hk_poly_anchor(rest)) : rest;
}

static void extend(Fitting *fitting, Row *row, const HkAccess *access, const HkValue *address)
{
    double padding_bytes = 0;
    const HkValue *rows, *rest = within_row(fitting, row, access, address, &rows, &padding_bytes);
    /* Arrays with elements of different sizes may share a row length. */
    double unit = (double)MAX(hk_gcd(hk_poly_content(rows), hk_poly_constant(rows)), 1);
    row->padding = MIN(row->padding, padding_bytes / unit);
    row->is_unknown |= (rest->from & HK_FROM_DATA) != 0;
    for (int i = 0; i < hk_poly_term_count(rest); i++) {
        const HkValue *term = hk_poly_term(rest, i, &(int64_t){});
        for (int f = 0; f < hk_poly_factor_count(term); f++)
            row->waits |= g_hash_table_contains(fitting->rows, hk_poly_factor(term, f));
    }
    for (int end = 0; end < 2; end++) {
        double offset = (double)hk_value_at(rest, &fitting->ends[end]);
        row->low = MIN(row->low, offset / unit);
        row->high = MAX(row->high, (offset + (double)access->size_bytes) / unit);
    }
}

static void measure_access(Fitting *fitting, const HkAccess *access)
{
    const HkValue *address = hk_likely_address(&fitting->known, access->address, 0), *met[HK_DEEPEST_NEST];
    int count = 0;
    for (int i = 0; i < hk_poly_term_count(address); i++) {
        const HkValue *term = hk_poly_term(address, i, &(int64_t){});
        for (int f = 0; f < hk_poly_factor_count(term); f++) {
            Row *row = g_hash_table_lookup(fitting->rows, hk_poly_factor(term, f));
            for (int m = 0; m < count; m++)
                row = met[m] == hk_poly_factor(term, f) ? nullptr : row;
            if (!row || count == HK_DEEPEST_NEST)
                continue;
            met[count++] = hk_poly_factor(term, f);
            extend(fitting, row, access, address);
        }
    }
}

static void measure(Fitting *fitting, const HkSizes *all, const HkLoop *loop)
{
    const HkValue *trips = loop->trips ? hk_sizes_bind(all, loop->trips, false) : nullptr;
    int64_t most =
        trips ? MAX(hk_value_at(trips, &fitting->ends[0]), hk_value_at(trips, &fitting->ends[1])) : 1;
    fitting->ends[1].counters[loop->depth] = MAX(most, 1) - 1;
    for (int b = 0; b < loop->blocks.count && (loop->stmt || !all->only_nest); b++)
        HK_EACH (const HkAccess, access, ((const HkBlock *)loop->blocks.items[b])->accesses)
            measure_access(fitting, access);
    HkList children = hk_sizes_children(all, loop);
    HK_EACH (const HkLoop, child, children)
        measure(fitting, all, child);
}

/* Inner dimensions come first, since the length of a plane is counted in rows. */
void hk_fit_row_lengths(const HkSizes *sizes, const HkList *assumed)
{
    HkArena *arena = sizes->flow->arena;
    g_autoptr(GHashTable) rows = g_hash_table_new(nullptr, nullptr);
    HkList waiting = {};
    HK_EACH (HkAssumed, length, *assumed)
        if ((length->is_unfitted = length->is_row_length))
            hk_list_add(arena, &waiting, HK_MAKE(arena, Row, .length = length));
    for (int before = G_MAXINT; waiting.count > 0 && waiting.count < before;) {
        before = waiting.count;
        g_hash_table_remove_all(rows);
        HK_EACH (Row, row, waiting) {
            *row = (Row){row->length, 0, -INFINITY, INFINITY};
            g_hash_table_insert(rows, (void *)row->length->size, row);
        }
        Fitting fitting = {*sizes, rows};
        fitting.known.leaves_unfitted = true;
        fitting.known.rewriting = hk_values_new_rewriting(&sizes->flow->values);
        measure(&fitting, sizes, sizes->flow->body);
        HkList left = {};
        HK_EACH (Row, row, waiting) {
            double length = ceil(row->high - row->low - row->padding);

            if ((row->length->is_unfitted = row->waits))
                hk_list_add(arena, &left, row);
            else if (!row->is_unknown && length >= 1 && length < 1e15)
                row->length->value = length;
        }
        waiting = left;
    }
}
