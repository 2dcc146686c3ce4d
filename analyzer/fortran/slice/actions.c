/* Tells an action's keywords from its names, in text that has no blanks. */
#include "analyzer/fortran/slice/slice.h"

#include <string.h>

/* Past the first of the keywords that the text starts with; or nullptr. */
static const char *after_any(const char *text, const char *const *keywords)
{
    for (; *keywords; keywords++)
        if (hk_f_after(text, *keywords))
            return hk_f_after(text, *keywords);
    return nullptr;
}

/* The last name of `a(i)%b%c(x)`. */
static const char *callee_in(HkSlicer *slicer, const char *text)
{
    for (const char *member; (member = hk_f_find_outside(text, "%"));)
        text = member + 1;
    return hk_f_name_at(slicer, text);
}

static void add_alias(HkSlicer *slicer, HkSection *section, const char *name, HkItem *like)
{
    g_hash_table_insert(section->aliases, (char *)hk_f_name_at(slicer, name), like);
}

static void read_associations(HkSlicer *slicer, HkSection *section, const char *open)
{
    HkList associations = hk_f_split(slicer, open + 1, hk_f_skip_brackets(open) - 1);
    HK_EACH (const HkSpan, association, associations) {
        const char *selector = hk_f_after(hk_f_skip_name(association->from), "=>");
        if (selector)
            add_alias(slicer, section, association->from, hk_f_designated(slicer, section, selector));
    }
}

static void read_block_declaration(HkSlicer *slicer, HkItem *item, const char *text, const char *rest)
{
    const char *colons = hk_f_find_outside(rest, "::");
    HkList entries = hk_f_split(slicer, colons ? colons + 2 : rest, nullptr);
    HK_EACH (const HkSpan, entry, entries)
        add_alias(slicer, item->section, entry->from, nullptr);
    if (strchr(text, '('))
        hk_f_add_span(slicer, item, strchr(text, '('), nullptr);
}

static void read_unguarded(HkSlicer *slicer, HkItem *item, HkSentence *sentence)
{
    const char *text = sentence->call, *open = strchr(text, '('), *rest = nullptr;
    if (hk_f_is_assignment(text)) {
        rest = text;
        sentence->callee = strstr(text, "mpi_wtime(") ? "mpi_wtime" : nullptr;
    } else if ((rest = hk_f_after(text, "call"))) {
        sentence->callee = callee_in(slicer, rest);
    } else if ((rest = after_any(
                    text, (const char *[]){"write", "print", "flush", "stop", "errorstop", nullptr}))) {
        sentence->callee = "write$";
    } else if (hk_f_skip_type(text) && !hk_f_after(text, "typeis(")) {
        read_block_declaration(slicer, item, text, hk_f_skip_type(text));
    } else if ((rest = after_any(text, (const char *[]){"do", "read", "return", "goto", "rewind", "backspace",
                                                        "endfile", nullptr}))) {
        rest += strspn(rest, "0123456789,");
        if (*text == 'd' && *hk_f_skip_name(rest) == '=')
            hk_list_add(slicer->arena, &item->section->counters, hk_f_name_at(slicer, rest));
    } else if (open && !hk_f_after(text, "format")) {
        read_associations(slicer, item->section, open);
        hk_f_add_span(slicer, item, open, hk_f_skip_brackets(open));
    }
    if (rest)
        hk_f_add_span(slicer, item, rest, nullptr);
}

void hk_f_read_action(HkSlicer *slicer, HkSection *section, HkSentence *sentence)
{
    const char *text = sentence->statement->text, *colon = hk_f_skip_name(text);
    HkItem *item = hk_f_new_item(slicer, section, "");
    sentence->kind = HK_SENTENCE_ACTION;
    sentence->guard = hk_f_new_item(slicer, section, "");
    sentence->call = colon[0] == ':' && colon[1] != ':' ? colon + 1 : text;
    hk_list_add(slicer->arena, &sentence->items, item);
    hk_list_add(slicer->arena, &item->needs, sentence->guard);
    for (const char *open;
         !hk_f_is_assignment(sentence->call) &&
         (open = after_any(sentence->call, (const char *[]){"if(", "where(", "forall(", nullptr}));)
        hk_f_add_span(slicer, sentence->guard, open - 1, sentence->call = hk_f_skip_brackets(open - 1));
    read_unguarded(slicer, item, sentence);
}

/* An IF block that holds only what may be idle, as one that handles an error does, may be idle as a whole. */
static void join_block(HkSlicer *slicer, const HkList *sentences, int end)
{
    int start = end - 1;
    while (start > 0 && ((const HkSentence *)sentences->items[start])->callee &&
           *((const HkSentence *)sentences->items[start])->callee)
        start--;
    HkSentence *test = sentences->items[start];
    if (g_strcmp0(test->call, "then") != 0 || !hk_f_after(test->statement->text, "if("))
        return;
    test->callee = "";
    for (int i = start + 1; i < end; i++)
        hk_list_add(slicer->arena, &((HkSentence *)sentences->items[i])->guard->needs, test->guard);
}

void hk_f_join_actions(HkSlicer *slicer, HkSection *section)
{
    HK_EACH (const HkSentence, sentence, section->sentences)
        if (sentence_index > 0 && g_strcmp0(sentence->call, "endif") == 0)
            join_block(slicer, &section->sentences, sentence_index);
    HK_EACH (const HkSentence, sentence, section->sentences)
        if (sentence->kind == HK_SENTENCE_ACTION && !sentence->callee)
            hk_list_add(slicer->arena, &section->procedure->needs, sentence->items.items[0]);
}
