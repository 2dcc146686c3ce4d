#include "result/pairing.h"

#include <stdlib.h>

static guint count_of(const GArray *traits)
{
    return traits ? traits->len : 0;
}

void hk_item_add(HkItem *item, HkTraitKind kind, guint hash)
{
    GArray *traits = item->traits[kind] ? item->traits[kind] : g_array_new(FALSE, FALSE, sizeof hash);
    guint low = 0;
    for (guint high = traits->len; low < high;)
        if (g_array_index(traits, guint, (low + high) / 2) <= hash)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    item->traits[kind] = g_array_insert_val(traits, low, hash);
}

void hk_item_add_words(HkItem *item, const char *text)
{
    guint hash = 0;
    for (const char *c = text; *c || hash; c += *c != '\0')
        if (g_ascii_isalnum(*c) || *c == '_') {
            hash = hash * 33 + (guchar)g_ascii_tolower(*c);
        } else if (hash) {
            hk_item_add(item, HK_NAMES, hash);
            hash = 0;
        }
}

void hk_item_merge(HkItem *item, const HkItem *other)
{
    for (HkTraitKind kind = 0; kind < HK_TRAIT_KINDS; kind++)
        for (guint i = 0; i < count_of(other->traits[kind]); i++)
            hk_item_add(item, kind, g_array_index(other->traits[kind], guint, i));
}

void hk_item_clear(HkItem *item)
{
    for (HkTraitKind kind = 0; kind < HK_TRAIT_KINDS; kind++)
        g_clear_pointer(&item->traits[kind], g_array_unref);
}

static double count_common(const GArray *a, const GArray *b)
{
    guint common = 0;
    for (guint i = 0, j = 0; i < count_of(a) && j < count_of(b);) {
        guint x = g_array_index(a, guint, i), y = g_array_index(b, guint, j);
        common += x == y, i += x <= y, j += y <= x;
    }
    return common;
}

double hk_item_overlap(const HkItem *a, const HkItem *b, HkTraitKind kind)
{
    double common = count_common(a->traits[kind], b->traits[kind]),
           either = count_of(a->traits[kind]) + count_of(b->traits[kind]) - common;
    return either > 0 ? common / either : 1;
}

double hk_item_likeness(const void *a, const void *b)
{
    return (hk_item_overlap(a, b, HK_SHAPE) + hk_item_overlap(a, b, HK_NAMES)) / 2;
}

double hk_item_share(const HkItem *part, const HkItem *whole)
{
    double share = 0;
    for (HkTraitKind kind = 0; kind < HK_TRAIT_KINDS; kind++)
        share += count_common(part->traits[kind], whole->traits[kind]) / MAX(count_of(part->traits[kind]), 1);
    return share / HK_TRAIT_KINDS;
}

typedef struct {
    guint before, after;
    double likeness;
} Candidate;

static int by_likeness(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;
    if (a->likeness != b->likeness)
        return a->likeness < b->likeness ? 1 : -1;
    return a->before != b->before ? (int)a->before - (int)b->before : (int)a->after - (int)b->after;
}

static bool is_free(const GPtrArray *items, guint index)
{
    return !((const HkItem *)items->pdata[index])->partner;
}

void hk_pair_up(const GPtrArray *before, const GPtrArray *after,
                double (*likeness)(const void *before, const void *after), double least)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (guint i = 0; i < before->len; i++)
        for (guint j = 0; is_free(before, i) && j < after->len; j++) {
            Candidate candidate = {i, j,
                                   is_free(after, j) ? likeness(before->pdata[i], after->pdata[j]) : -1};
            if (candidate.likeness >= least)
                g_array_append_val(candidates, candidate);
        }
    g_array_sort(candidates, by_likeness);
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        HkItem *a = before->pdata[candidate->before], *b = after->pdata[candidate->after];
        if (!a->partner && !b->partner)
            a->partner = b, b->partner = a;
    }
}
