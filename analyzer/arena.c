#include "analyzer/arena.h"

#include <stdalign.h>
#include <string.h>

enum { FIRST_CHUNK_BYTES = 8 << 10, LARGEST_CHUNK_BYTES = 1 << 20 };

struct HkArena {
    GSList *chunks;
    char *next;
    size_t left_bytes, chunk_bytes;
};

HkArena *hk_arena_new()
{
    HkArena *arena = g_new0(HkArena, 1);
    arena->chunk_bytes = FIRST_CHUNK_BYTES;
    return arena;
}

void hk_arena_free(HkArena *arena)
{
    g_slist_free_full(arena->chunks, g_free);
    g_free(arena);
}

void *hk_arena_alloc(HkArena *arena, size_t size_bytes)
{
    const size_t align = alignof(max_align_t);
    size_bytes = (MAX(size_bytes, 1) + align - 1) / align * align;
    if (size_bytes > arena->left_bytes) {
        arena->left_bytes = MAX(size_bytes, arena->chunk_bytes);
        arena->chunk_bytes = MIN(2 * arena->chunk_bytes, LARGEST_CHUNK_BYTES);
        arena->next = g_malloc(arena->left_bytes);
        arena->chunks = g_slist_prepend(arena->chunks, arena->next);
    }
    void *memory = memset(arena->next, 0, size_bytes);
    arena->next += size_bytes;
    arena->left_bytes -= size_bytes;
    return memory;
}

void *hk_arena_copy(HkArena *arena, const void *source, size_t size_bytes)
{
    void *copy = hk_arena_alloc(arena, size_bytes);
    return size_bytes ? memcpy(copy, source, size_bytes) : copy;
}

const char *hk_arena_printf(HkArena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return hk_arena_copy(arena, text, strlen(text) + 1);
}

void hk_list_add(HkArena *arena, HkList *list, const void *item)
{
    if (list->count == list->capacity) {
        list->capacity = MAX(4, 2 * list->capacity);
        void **items = HK_NEW_ARRAY(arena, void *, list->capacity);
        for (int i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = (void *)item;
}

bool hk_list_has(const HkList *list, const void *item)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return true;
    return false;
}

void hk_list_add_once(HkArena *arena, HkList *list, const void *item)
{
    if (!hk_list_has(list, item))
        hk_list_add(arena, list, item);
}

static int compare_slots(const void *a, const void *b, void *compare)
{
    return (*(GCompareFunc *)compare)(*(void *const *)a, *(void *const *)b);
}

void hk_list_sort(HkList *list, GCompareFunc compare)
{
    g_qsort_with_data((void *)list->items, list->count, sizeof(void *), compare_slots, (void *)&compare);
}

void hk_list_add_text(HkArena *arena, HkList *list, const char *text)
{
    HK_EACH (const char, held, *list)
        if (strcmp(held, text) == 0)
            return;
    hk_list_add(arena, list, text);
}

const char *hk_list_join(HkArena *arena, const HkList *texts, const char *conjunction, int most)
{
    g_autoptr(GString) joined = g_string_new(nullptr);
    for (int i = 0; i < MIN(texts->count, most); i++) {
        if (i > 0 && i + 1 == texts->count)
            g_string_append_printf(joined, " %s ", conjunction);
        else if (i > 0)
            g_string_append(joined, ", ");
        g_string_append(joined, texts->items[i]);
    }
    if (texts->count > most)
        g_string_append_printf(joined, " %s %d more", conjunction, texts->count - most);
    return hk_arena_copy(arena, joined->str, joined->len + 1);
}

bool hk_is_one_of(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *found = strstr(words, word); found && length; found = strstr(found + 1, word))
        if ((found == words || found[-1] == ' ') && (found[length] == ' ' || found[length] == '\0'))
            return true;
    return false;
}
