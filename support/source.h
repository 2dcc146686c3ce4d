/* Reads a text file, within the limits that hold for every language. */
#pragma once

#include <glib.h>

/* Set far above real code. Input past them is refused before it is parsed. */
enum { HK_LARGEST_SOURCE_BYTES = 32 << 20, HK_MOST_OPERATORS_IN_EXPRESSION = 100000 };

/* The text, to be freed with g_free; or nullptr. */
char *hk_source_read(const char *path, size_t *size_bytes, GError **error);
