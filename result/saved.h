/* Results, and other JSON, in files. */
#pragma once

#include "result/result.h"

/* nullptr if it cannot be read. The file may start with a byte order mark. */
json_t *hk_json_read(const char *path, GError **error);
/* A result of a format that this release knows, as it was saved; or nullptr. */
json_t *hk_result_read_whole(const char *path, GError **error);
/* The same if it is not merged from several. A kernel that repeats under other conditions, as in a sweep, is
 * kept under the last. */
json_t *hk_result_read(const char *path, GError **error);
/* Keeps the kernels, functions and skipped loops that `keeps` says yes to. */
void hk_result_filter(json_t *result, bool (*keeps)(const json_t *entry, const void *data), const void *data);
/* The same for the lists with these keys, which end in nullptr. */
void hk_result_filter_lists(json_t *result, const char *const *lists,
                            bool (*keeps)(const json_t *entry, const void *data), const void *data);
/* Puts them in the order of their files and lines. */
void hk_result_sort(json_t *result);
/* Whether a name from the user means the function of this name in this file, as with --function. */
bool hk_name_picks(const char *given, const char *name, const char *file);
