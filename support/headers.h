/* The files of a tree by name, for finding what a source includes when no -I says where it is. */
#pragma once

#include <glib.h>

typedef struct HkHeaders HkHeaders;

HkHeaders *hk_headers_new();
void hk_headers_free(HkHeaders *headers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkHeaders, hk_headers_free)
void hk_headers_add(HkHeaders *headers, const char *path);
/* The folder nearest to `from` that holds `name`, to be freed. nullptr if none does, or if two are as near.
 * `headers` may be nullptr. */
char *hk_headers_folder(const HkHeaders *headers, const char *name, const char *from);

/* How much of their folders two paths share; more than any other if they are one. */
size_t hk_path_nearness(const char *a, const char *b);
/* Whether a file's whole path ends in these folders and this name. Every path ends in "". */
bool hk_path_ends_in(const char *path, const char *end);
