/* Pairs the things of one revision with those of another, by how alike they are. */
#pragma once

#include <glib.h>

/* What renaming leaves alone, and what it changes. */
typedef enum { HK_SHAPE, HK_NAMES, HK_TRAIT_KINDS } HkTraitKind;

/* The first member of whatever is paired. */
typedef struct {
    void *partner;
    GArray *traits[HK_TRAIT_KINDS]; /* hashes, sorted; a trait may repeat */
} HkItem;

void hk_item_add(HkItem *item, HkTraitKind kind, guint hash);
/* Adds each name and number in the text, whatever its case. */
void hk_item_add_words(HkItem *item, const char *text);
void hk_item_merge(HkItem *item, const HkItem *other);
void hk_item_clear(HkItem *item);

/* Each is from 0 to 1: the traits that two have in common, of one kind and of both; and how much of the
 * first's the second has. */
double hk_item_overlap(const HkItem *a, const HkItem *b, HkTraitKind kind);
double hk_item_likeness(const void *a, const void *b);
double hk_item_share(const HkItem *part, const HkItem *whole);

/* Gives partners to the items that have none, the most alike first and equals in their order, down to
 * `least`. */
void hk_pair_up(const GPtrArray *before, const GPtrArray *after,
                double (*likeness)(const void *before, const void *after), double least);
