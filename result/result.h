/* A result is a Jansson tree in the format that docs/results.md describes. These build and read one. */
#pragma once

#include <glib.h>
#include <jansson.h>

enum { HK_RESULT_FORMAT = 1 };
/* What `nominal_iterations` takes for a loop whose trip count is not known. */
enum { HK_NOMINAL_TRIPS = 100 };

/* The keys of the lists whose entries have a place in the source; ends in nullptr. */
extern const char *const hk_result_lists[];

/* An empty result for a machine, whose description it takes over. */
json_t *hk_result_new(json_t *machine);
/* Shrinks each kernel to what tables, plots and rankings read. With `keeps_all`, the whole entry is kept as
 * text, which hk_result_text writes in its place: that takes a tenth of the memory. */
void hk_result_pack(json_t *result, bool keeps_all);
/* A kernel in full, whether or not it was packed with `keeps_all`. A new reference. */
json_t *hk_result_unpack(const json_t *kernel);
/* Appends another result's entries, less those that a header has already given. `seen` holds strings to free.
 */
void hk_result_join(json_t *result, const json_t *other, GHashTable *seen);
/* Adds a line to the result's "notes", unless it is there. */
void hk_result_note(json_t *result, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* To be freed with g_free. */
char *hk_result_text(const json_t *result);
/* Appends an entry as JSON, in full even if it is packed. */
void hk_result_append_entry(GString *text, const json_t *entry);

/* nullptr if the text, which may start with a byte order mark, is not JSON. */
json_t *hk_json_parse(const char *text);
/* Whole numbers are written as integers, and NAN and infinity as null. */
json_t *hk_json_number(double number);
/* Bytes that are not UTF-8 become U+FFFD. nullptr is null. */
json_t *hk_json_text(const char *text);
/* These take the value over, and return it. */
json_t *hk_json_set(json_t *object, const char *key, json_t *value);
json_t *hk_json_add(json_t *array, json_t *value);
void hk_json_set_number(json_t *object, const char *key, double number);
void hk_json_set_text(json_t *object, const char *key, const char *text);

/* Follows a path of keys such as "ceiling.gflops". What is missing or null gives nullptr, NAN and "". */
json_t *hk_json_at(const json_t *object, const char *path);
double hk_json_number_at(const json_t *object, const char *path);
const char *hk_json_text_at(const json_t *object, const char *path);

#define HK_JSON_EACH(item, array)                                                                            \
    for (size_t item##_index = 0, item##_count = json_array_size(array); item##_index < item##_count;        \
         item##_index++)                                                                                     \
        for (const json_t *item = json_array_get(array, item##_index); item; (item) = nullptr)
