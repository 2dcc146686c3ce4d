/* From a file to the text that the grammar is given. Nothing outside this folder includes it.
 *
 * Each module and procedure gets a text of its own: free form, lower case, one statement a line, with blanks
 * only after keywords. So an error stays inside its procedure, and only what is needed is ever parsed. */
#pragma once

#include "analyzer/fortran/front.h"

typedef struct {
    GPtrArray *folders, *macros; /* char: from -I; from -D as NAME=TEXT, and from -U as NAME */
    int real_bytes, double_bytes, integer_bytes;
    int columns; /* of fixed form; 0 to tell from the file */
    bool is_free, is_fixed, uses_cpp, uses_openmp;
} HkDialect;

typedef struct {
    HkArena *arena;
    HkFile *file;
    HkDialect dialect;
    const HkHeaders *headers;
    HkList parts;         /* HkPart: every one, each after its parent */
    HkList threadprivate; /* char: the directives of that name */
    bool is_fixed;
    bool keeps_spelling; /* its parts keep their statements as the user wrote them */
    const char *missing; /* the first included file that was not found, or nullptr */
    const char *fault;   /* why nothing can be read, as a whole message; or nullptr */
} HkSource;

typedef enum { HK_PART_PROGRAM, HK_PART_MODULE, HK_PART_SUBROUTINE, HK_PART_FUNCTION } HkPartKind;

/* A generic interface and its procedures, or a namelist and its variables. */
typedef struct {
    const char *name;
    HkList members; /* char */
    bool is_namelist;
} HkGroup;

/* Where the text from an offset on came from, and the directives that stood before it. */
typedef struct {
    size_t offset;
    HkPosition at;
    const char *directives;
} HkOrigin;

/* A program, a module or a procedure, without those that it contains. */
typedef struct HkPart {
    HkPartKind kind;
    const char *name, *result, *ancestor; /* the last is a submodule's module */
    HkSource *source;
    struct HkPart *parent;
    HkList children, dummies, groups, saved; /* HkPart, char, HkGroup, and char: what DATA initialises */
    HkPosition at;
    int last_line, statements;
    GString *text;
    GArray *origins;
    HkList loop_lines; /* HkPosition: for a part that cannot be parsed */
    HkList spelt;      /* HkStatement, if the source keeps them; the headings of its children too */
    bool is_interface, is_elemental, saves_all;
    GOnce parsed; /* its HkDeclarations, once another file has needed them */
} HkPart;

/* preprocess.c: cpp as Fortran compilers run it, a line at a time. It knows Fortran's comments and strings.
 */
typedef struct HkMacros HkMacros;
HkMacros *hk_f_macros_new(const HkDialect *dialect, bool takes_flags);
void hk_f_macros_free(HkMacros *macros);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkMacros, hk_f_macros_free)
/* Obeys a directive, given without its '#'. Returns the name that it includes, to be freed, or nullptr. */
char *hk_f_macros_obey(HkMacros *macros, const char *directive);
bool hk_f_macros_skip_line(const HkMacros *macros);
/* False if the line grows past any sensible length. */
bool hk_f_macros_expand(HkMacros *macros, GString *line);

/* lines.c: continuation lines joined; comments, blanks and the contents of strings gone. */
typedef struct {
    const char *text;
    const int *lines; /* of each character */
    int length, label;
    HkFile *file;
    const char *directives; /* those just before it, one a line; or nullptr */
    /* The rest is there if the source keeps its spelling. Macros are expanded in it. */
    const char *spelling;         /* with its blanks, its strings and its capitals */
    const int *offsets;           /* where in that each character starts, and where the last ends */
    const char *spelt_directives; /* whole lines; or nullptr */
    const HkPart *opens;          /* what it is the heading of; or nullptr */
} HkStatement;
typedef void (*HkTakeStatement)(const HkStatement *statement, void *data);
void hk_f_read_statements(HkSource *source, HkTakeStatement take, void *data);
/* nullptr, with the reason in *error, if it cannot be read. */
HkFile *hk_f_open(HkArena *arena, const char *path, GError **error);

/* scan.c: finding one's way in a statement. */
bool hk_f_is_name_char(char c);
const char *hk_f_skip_name(const char *text);
/* What follows the keyword, or nullptr if the text does not start with it. */
const char *hk_f_after(const char *text, const char *keyword);
/* Past the bracket that closes the one at `text`. */
const char *hk_f_skip_brackets(const char *text);
/* The first `what` outside brackets, or nullptr. */
const char *hk_f_find_outside(const char *text, const char *what);
/* Past a type such as real*8 or type(t), or nullptr. */
const char *hk_f_skip_type(const char *text);
bool hk_f_is_assignment(const char *text);
/* The names up to `end`, without keywords of arguments, operators and members. */
HkList hk_f_names_in(HkArena *arena, const char *text, const char *end);

/* outline.c: splits a source into its parts. */
void hk_f_outline(HkSource *source);

/* rewrite.c: writes one statement of a part in the form that the grammar takes. */
typedef struct {
    HkPart *part;
    const HkStatement *statement;
    GArray *open_labels; /* int: of each DO loop that is open, or 0 */
} HkWriter;
void hk_f_write_text(const HkWriter *writer, const char *from, const char *to);
void hk_f_write_statement(const HkWriter *writer);
void hk_f_write_label(const HkWriter *writer);

/* library.c */
/* The module, or else the external procedure, with a name: the nearest to `from`. nullptr if none is in
 * reach.
 */
HkPart *hk_f_find_part(HkFortranLibrary *library, const HkSource *from, const char *name, bool is_module);
bool hk_f_follows_all(const HkFortranLibrary *library);
bool hk_f_follows_slices(const HkFortranLibrary *library);
HkSource *hk_f_source_of(HkFortranLibrary *library, const char *path);
/* The source read again, with its spelling and with parts of its own in the same order. */
HkSource *hk_f_source_spelt(const HkSource *source);
void hk_f_source_free(void *source);
