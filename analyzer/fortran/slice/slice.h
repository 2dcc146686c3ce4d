/* What the files that cut a slice out of a program share. Nothing outside this folder includes it.
 *
 * A slice is made of the user's own statements. An item is whatever has a name, and it needs the items that
 * its declaration mentions; a procedure also needs those that its actions mention. An item lacks a name if
 * that name is not in reach and the item needs it, however indirectly. Such an item is never kept. A call or
 * an output statement that would lack something is idle instead, so its procedure does not. */
#pragma once

#include "analyzer/fortran/lower.h"

typedef struct HkItem HkItem;
typedef struct HkSection HkSection;

/* A stretch of a statement's text. */
typedef struct {
    const char *from, *to;
} HkSpan;

/* A name that stands for something of another module's. */
typedef struct {
    const char *local, *name;
    const char *module;    /* as the slice calls it */
    const HkSection *home; /* nullptr for one of the standard's */
} HkImport;

struct HkItem {
    const char *name;
    HkSection *section;       /* in which its spans are read */
    HkList spans;             /* HkSpan */
    HkList needs;             /* HkItem */
    HkList wishes;            /* HkItem: kept with it, unless they lack something */
    HkList imports, selected; /* HkImport; char: the names that follow a % */
    const char *lacks;        /* a name, or nullptr; see hk_f_item_lacks */
    HkPart *body;             /* of a procedure */
    const char *type_name;    /* of an object of a derived type; of a type, its parent */
    HkList members;           /* HkItem: of a type */
    bool is_binding;
    bool is_opaque; /* its derived type is not in reach, so it is declared as a byte */
    bool is_prose;  /* the words of a directive, which need not be names at all */
    bool is_local;  /* a variable of numbers, whose value is lost when the procedure returns */
    bool is_read, is_whole, is_wanted;
    int visit;
};

typedef enum {
    HK_SENTENCE_DROPPED,
    HK_SENTENCE_HEADING,
    HK_SENTENCE_CHILD,
    HK_SENTENCE_WHOLE, /* kept if one of its items is */
    HK_SENTENCE_LIST,  /* keeps the entries whose items are kept */
    HK_SENTENCE_IMPORT,
    HK_SENTENCE_ACTION, /* its one item is what it mentions */
    HK_SENTENCE_CONTAINS,
    HK_SENTENCE_END,
} HkSentenceKind;

typedef struct {
    HkSentenceKind kind;
    const HkStatement *statement;
    HkList items, entries; /* HkItem; and in a list an HkSpan for each */
    HkItem *directives;    /* those before it, kept with a procedure or with what they name; or nullptr */
    const char *stand_in;  /* of a list: what takes the place of a type that is not in reach; or nullptr */
    /* Of an action that may be idle: */
    const char *callee, *call; /* the first is empty for an IF block; the second is where the call starts */
    HkItem *guard;             /* the IF before it, which may be empty */
} HkSentence;

/* A part, by its sentences. */
struct HkSection {
    HkPart *part;
    HkNamespace *names;
    HkList sentences;    /* HkSentence */
    HkItem *frame;       /* what every item of it needs, such as IMPLICIT */
    HkItem *procedure;   /* its heading and its actions */
    GHashTable *items;   /* by name; a type by "type NAME" */
    GHashTable *aliases; /* the names of its constructs, each to the item that has the same type */
    HkList counters;     /* char: those of its DO loops, which no module need declare */
    HkList operators;    /* HkItem: the generics that have no plain name */
    HkList imports;      /* HkImport: of all that is kept */
    bool is_root;
};

struct HkSlicer {
    HkArena *arena;
    HkLowering lowering;  /* resolves the names */
    GHashTable *spelt;    /* HkSource -> the same with its spelling */
    GHashTable *sections; /* by HkPart */
    GHashTable *selected; /* char: of all that is kept */
    HkList types, kept;   /* HkItem and HkSection: those that are kept */
    int visits;
};

/* sentences.c */
HkSection *hk_f_section(HkSlicer *slicer, HkPart *part);

/* items.c */
/* Makes it if it is new. */
HkItem *hk_f_own_item(HkSlicer *slicer, HkSection *section, const char *name);
HkItem *hk_f_new_item(HkSlicer *slicer, HkSection *section, const char *name);
/* The name that the text starts with. */
const char *hk_f_name_at(HkSlicer *slicer, const char *text);
/* `to` may be nullptr for the end of the statement. */
void hk_f_add_span(HkSlicer *slicer, HkItem *item, const char *from, const char *to);
/* The stretches that commas outside brackets separate, as HkSpan. */
HkList hk_f_split(HkSlicer *slicer, const char *from, const char *to);

/* actions.c: fills in a sentence that is no declaration. */
void hk_f_read_action(HkSlicer *slicer, HkSection *section, HkSentence *sentence);
/* Once all are read: makes the procedure need those that may not be idle. */
void hk_f_join_actions(HkSlicer *slicer, HkSection *section);

/* mentions.c */
/* Adds what its spans mention to its needs, once. */
void hk_f_item_read(HkSlicer *slicer, HkItem *item);
/* What a designator ends in, as far as the types tell; or nullptr. */
HkItem *hk_f_designated(HkSlicer *slicer, HkSection *section, const char *text);
/* Whether a name's declaration is in reach, or the standard's. */
bool hk_f_is_declared(HkSlicer *slicer, HkSection *section, const char *name);

/* needs.c */
/* The name that it lacks, or nullptr. */
const char *hk_f_item_lacks(HkSlicer *slicer, HkItem *item);
bool hk_f_sentence_is_idle(HkSlicer *slicer, const HkSentence *sentence);
/* What an idle call still passes, so that the work that leads to it is not dropped; as HkItem. */
HkList hk_f_idle_arguments(HkSlicer *slicer, const HkSentence *sentence);
/* Keeps procedures that lack nothing, given as HkSection, and all that they need. */
void hk_f_keep(HkSlicer *slicer, const HkList *roots);

/* cards.c: lays statements out in a source's own form, each piece on the line that it came from. */
typedef struct {
    GString *text;
    bool is_fixed;
    HkPosition at; /* what the compiler takes the current line to be */
    int column;
} HkCards;
void hk_f_cards_begin(HkCards *cards, const HkStatement *statement, int label);
void hk_f_cards_copy(HkCards *cards, const HkStatement *statement, const char *from, const char *to);
void hk_f_cards_print(HkCards *cards, const char *format, ...) G_GNUC_PRINTF(2, 3);
void hk_f_cards_directives(HkCards *cards, const HkStatement *statement);
