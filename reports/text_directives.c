/* The terminal's lines on directives: those proposed, the loops left alone, and races. */
#include "reports/text_kernel.h"

#include <string.h>

enum { MOST_ROWS = 40 };

typedef struct {
    GString *text;
    const char *heading;
    size_t count;
} Section;

static void add_row(Section *section, const json_t *entry, const char *words)
{
    if (++section->count <= MOST_ROWS)
        hk_text_row(
            section->text, section->count == 1 ? section->heading : "",
            hk_words("%s:%.0f: %s", hk_json_text_at(entry, "file"), hk_json_number_at(entry, "line"), words));
}

static void close_section(const Section *section)
{
    if (section->count > MOST_ROWS)
        hk_text_row(section->text, "",
                    hk_words("and %zu more; --json lists each", section->count - MOST_ROWS));
}

static const char *directive_words(const json_t *entry)
{
    const char *words = hk_json_text_at(entry, "directive");
    if (json_is_true(hk_json_at(entry, "nowait")) && !g_str_has_suffix(words, " nowait"))
        words = hk_words("%s, nowait", words);
    if (json_is_true(hk_json_at(entry, "changes_rounding")))
        words = hk_words("%s; changes rounding", words);
    HK_JSON_EACH (assumption, hk_json_at(entry, "rests_on"))
        words = hk_words("%s%s%s", words, assumption_index ? ", and " : "; rests on ",
                         json_string_value(assumption));
    return words;
}

static void add_proposals(GString *text, const json_t *result)
{
    Section given = {text, "Threads"}, left = {text, "Left"};
    bool needs_no_alias = false;
    HK_JSON_EACH (entry, hk_json_at(result, "directives"))
        if (hk_json_at(entry, "directive"))
            add_row(&given, entry, directive_words(entry));
    close_section(&given);
    HK_JSON_EACH (entry, hk_json_at(result, "directives"))
        if (hk_json_at(entry, "reason") && !hk_json_at(entry, "within_line")) {
            add_row(&left, entry, hk_json_text_at(entry, "reason"));
            needs_no_alias |= strstr(hk_json_text_at(entry, "reason"), " not overlapping") != nullptr;
        }
    close_section(&left);
    g_autofree char *folder = hk_patch_folder(result);
    hk_text_row(text, "Patch",
                given.count ? hk_words("directives for %zu loop%s, with %zu left alone; a patch from -o "
                                       "FILE.patch is for `git apply` in %s",
                                       given.count, given.count == 1 ? "" : "s", left.count, folder)
                            : "no loop can have a directive, so a patch is empty");
    if (needs_no_alias)
        hk_text_row(text, "", "If different pointers never overlap, say so with --assume-no-alias.");
}

void hk_text_directives(GString *text, const json_t *result)
{
    Section races = {text, "Races"};
    if (hk_json_at(result, "directives"))
        add_proposals(text, result);
    HK_JSON_EACH (race, hk_json_at(result, "races"))
        add_row(&races, race, hk_json_text_at(race, "message"));
    close_section(&races);
}
