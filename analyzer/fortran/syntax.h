/* A part's syntax tree and what it declares. Neither changes once made, so threads may share them. */
#pragma once

#include "analyzer/fortran/text.h"

/* The grammar's nodes that the lowering tells apart. */
// clang-format off
#define HK_SYNTAX_KINDS(X) \
    X(NAME, "identifier name type_name type_member module_name local_name method_name binding_name") \
    X(NUMBER, "number_literal") X(STRING, "string_literal concatenation_expression hollerith_constant") \
    X(BOOLEAN, "boolean_literal") X(COMPLEX, "complex_literal") X(NULL, "null_literal") \
    X(ARRAY, "array_literal") X(IMPLIED_DO, "implied_do_loop_expression") X(CONTROL, "loop_control_expression") \
    X(OPERATION, "math_expression relational_expression logical_expression unary_expression") \
    X(BRACKETS, "parenthesized_expression selector") X(MEMBER, "derived_type_member_expression") \
    X(INDEXED, "call_expression sized_declarator sized_allocation") X(LIST, "argument_list size") \
    X(KEYWORD, "keyword_argument") X(RANGE, "extent_specifier") X(STAR, "assumed_size assumed_rank") \
    X(USE, "use_statement") X(ONLY, "included_items") X(RENAME, "use_alias") \
    X(IMPLICIT, "implicit_statement") X(LETTERS, "implicit_range") X(ACCESS, "public_statement private_statement") \
    X(DECLARATION, "variable_declaration variable_modification") X(TYPE, "intrinsic_type derived_type procedure") \
    X(KIND, "kind") X(LENGTH, "character_length") X(ATTRIBUTE, "type_qualifier procedure_attribute access_specifier") \
    X(INITIALISED, "init_declarator pointer_init_declarator parameter_assignment") \
    X(PARAMETERS, "parameter_statement") X(COMMON, "common_statement") X(EQUIVALENCE, "equivalence_statement") \
    X(ENUM, "enum") X(DERIVED, "derived_type_definition") X(EXTENDS, "base_type_specifier") \
    X(BINDINGS, "derived_type_procedures") \
    X(ASSIGN, "assignment_statement") X(POINT, "pointer_association_statement association") X(CALL, "subroutine_call") \
    X(IF, "if_statement elseif_clause") X(ELSE, "else_clause") X(ARITHMETIC_IF, "arithmetic_if_statement") \
    X(DO, "do_loop") X(HEADING, "do_statement derived_type_statement association_list concurrent_header") \
    X(WHILE, "while_statement") X(CONCURRENT, "concurrent_statement") X(TRIPLET, "concurrent_control triplet_spec") \
    X(WHERE, "where_statement") X(ELSEWHERE, "elsewhere_clause") X(FORALL, "forall_statement") \
    X(SELECT, "select_case_statement select_type_statement") X(CASE, "case_statement type_statement") \
    X(VALUES, "case_value_range_list") X(BLOCK, "associate_statement block_construct") \
    X(JUMP, "keyword_statement stop_statement") X(LABEL, "statement_label statement_label_reference") \
    X(TITLE, "block_label_start_expression") X(ALLOCATE, "allocate_statement")
#define HK_ENUMERATOR(kind, names) HK_F_##kind,
typedef enum { HK_F_OTHER, HK_F_TOKEN, HK_SYNTAX_KINDS(HK_ENUMERATOR) } HkSyntaxKind;
#undef HK_ENUMERATOR
// clang-format on

/* Tokens are kept only where they are operators, or the colons of a range. END statements are not kept. */
typedef struct HkSyntax {
    HkSyntaxKind kind;
    int count, length;
    const struct HkSyntax *parts;
    const char *text; /* terminated only in a name, a number or a token */
    const HkOrigin *origin;
} HkSyntax;

#define HK_EACH_PART(part, node)                                                                             \
    for (const HkSyntax *part = (node)->parts; part && part < (node)->parts + (node)->count; part++)

/* syntax.c */
/* The part's statements; or nullptr, with the place of the first error. */
const HkSyntax *hk_f_parse(HkArena *arena, const HkPart *part, HkPosition *error_at);
/* The first part of a kind, or nullptr. */
const HkSyntax *hk_f_part(const HkSyntax *node, HkSyntaxKind kind);
bool hk_f_starts(const HkSyntax *node, const char *text);
/* The name that a designator or a declarator starts with, or its last member; nullptr if it is neither. */
const char *hk_f_first_name(const HkSyntax *node);
const char *hk_f_last_name(const HkSyntax *node);
/* The start, the end and the step of a range; each may be nullptr. */
void hk_f_range_parts(const HkSyntax *range, const HkSyntax *parts[3]);

/* declarations.c */
enum {
    HK_IS_PARAMETER = 1 << 0,
    HK_IS_POINTER = 1 << 1,
    HK_IS_ALLOCATABLE = 1 << 2,
    HK_IS_TARGET = 1 << 3,
    HK_IS_SAVED = 1 << 4,
    HK_IS_INPUT = 1 << 5,
    HK_IS_OUTPUT = 1 << 6,
    HK_IS_OPTIONAL = 1 << 7,
    HK_IS_EXTERNAL = 1 << 8,
    HK_IS_PUBLIC = 1 << 9,
    HK_IS_PRIVATE = 1 << 10,
    HK_IS_DUMMY = 1 << 11,
    HK_IS_EQUIVALENCED = 1 << 12,
    HK_IS_ENUMERATOR = 1 << 13,
    HK_IS_VALUE = 1 << 14,
};

/* All that the statements of one scope say of a name. */
typedef struct HkDeclared {
    const char *name, *common; /* the second is its block, or nullptr */
    unsigned attributes;
    const HkSyntax *type, *shape, *value, *definition; /* the last is a derived type's */
    const struct HkDeclared *previous;                 /* of an enumerator, or in a COMMON block */
    HkPart *procedure;
    const HkGroup *group;
} HkDeclared;

typedef struct {
    HkArena *arena;
    const HkSyntax *tree; /* nullptr if the part holds an error */
    HkPosition error_at;
    GHashTable *names;  /* to HkDeclared */
    HkList order;       /* HkDeclared */
    HkList common_ends; /* HkDeclared: the last member of each block */
    HkList uses;        /* HkSyntax */
    const HkSyntax *implicit[26];
    bool is_implicit_none, is_private;
} HkDeclarations;

HkDeclarations *hk_f_declarations_new(const HkPart *part);
/* Those of a BLOCK or of a derived type, whose tree belongs to the part around it. */
HkDeclarations *hk_f_declarations_within(const HkSyntax *node);
void hk_f_declarations_free(HkDeclarations *declarations);
