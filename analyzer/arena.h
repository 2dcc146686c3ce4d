/* Memory that is freed all at once, and a list that lives in it. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct HkArena HkArena;

HkArena *hk_arena_new();
void hk_arena_free(HkArena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkArena, hk_arena_free)

/* Zeroed memory, aligned for any type, valid until the arena is freed. */
void *hk_arena_alloc(HkArena *arena, size_t size_bytes) __attribute__((returns_nonnull));
void *hk_arena_copy(HkArena *arena, const void *source, size_t size_bytes) __attribute__((returns_nonnull));
const char *hk_arena_printf(HkArena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define HK_NEW(arena, Type) ((Type *)hk_arena_alloc(arena, sizeof(Type)))
#define HK_NEW_ARRAY(arena, Type, count) ((Type *)hk_arena_alloc(arena, sizeof(Type) * (size_t)(count)))
/* HK_MAKE(arena, HkThing, .field = 1) is a copy of that initialiser in the arena. */
#define HK_MAKE(arena, Type, ...) ((Type *)hk_arena_copy(arena, &(Type){__VA_ARGS__}, sizeof(Type)))

/* A growing list of non-null pointers. All zero is the empty list. */
typedef struct {
    void **items;
    int count, capacity;
} HkList;

void hk_list_add(HkArena *arena, HkList *list, const void *item);
/* Adds the item unless the list holds it. Linear: for short lists. */
void hk_list_add_once(HkArena *arena, HkList *list, const void *item);
bool hk_list_has(const HkList *list, const void *item);
/* The same for strings, compared by their text. */
void hk_list_add_text(HkArena *arena, HkList *list, const char *text);
/* "a, b and c", or with "or"; past `most` items, "a, b and 5 more". */
const char *hk_list_join(HkArena *arena, const HkList *texts, const char *conjunction, int most);
/* Sorts stably; `compare` is given the items themselves. */
void hk_list_sort(HkList *list, GCompareFunc compare);

/* Visits each item in order, those added meanwhile included. `continue` and `return` work; `break` does not.
 */
#define HK_EACH(Type, item, list)                                                                            \
    for (int item##_index = 0; item##_index < (list).count; item##_index++)                                  \
        for (Type *item = (list).items[item##_index], *item##_once = item; item##_once; item##_once = nullptr)

/* Whether the word is among others that blanks separate. */
bool hk_is_one_of(const char *word, const char *words);
