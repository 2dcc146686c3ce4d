/* Gathers what the specification statements say of each name. It resolves nothing. */
#include "analyzer/fortran/syntax.h"

#include <string.h>

static HkDeclared *entry(HkDeclarations *all, const char *name)
{
    HkDeclared *declared = name ? g_hash_table_lookup(all->names, name) : nullptr;
    if (!declared)
        declared = HK_MAKE(all->arena, HkDeclared, .name = name);
    if (name && g_hash_table_insert(all->names, (char *)name, declared))
        hk_list_add(all->arena, &all->order, declared);
    return declared;
}

static unsigned attribute_of(const HkSyntax *node)
{
    static const struct {
        const char *text;
        unsigned attribute;
    } attributes[] = {{"parameter", HK_IS_PARAMETER},
                      {"pointer", HK_IS_POINTER},
                      {"allocatable", HK_IS_ALLOCATABLE},
                      {"target", HK_IS_TARGET},
                      {"save", HK_IS_SAVED},
                      {"intent(in)", HK_IS_INPUT},
                      {"value", HK_IS_INPUT | HK_IS_VALUE},
                      {"intent", HK_IS_OUTPUT},
                      {"optional", HK_IS_OPTIONAL},
                      {"external", HK_IS_EXTERNAL},
                      {"procedure", HK_IS_EXTERNAL},
                      {"public", HK_IS_PUBLIC},
                      {"private", HK_IS_PRIVATE}};
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++)
        if (hk_f_starts(node, attributes[i].text))
            return attributes[i].attribute;
    return 0;
}

static HkDeclared *declare(HkDeclarations *all, const HkSyntax *declarator, unsigned attributes)
{
    HkDeclared *declared = entry(all, hk_f_first_name(declarator));
    declared->attributes |= attributes;
    if (declarator->kind == HK_F_INITIALISED) {
        declared->value = &declarator->parts[declarator->count - 1];
        declarator = declarator->parts;
    }
    if (declarator->kind == HK_F_INDEXED && hk_f_part(declarator, HK_F_LIST))
        declared->shape = hk_f_part(declarator, HK_F_LIST);
    return declared;
}

static void read_declaration(HkDeclarations *all, const HkSyntax *statement)
{
    const HkSyntax *type = hk_f_part(statement, HK_F_TYPE), *shape = nullptr;
    unsigned attributes = 0;
    HK_EACH_PART (part, statement) {
        if (part->kind == HK_F_ATTRIBUTE || part->kind == HK_F_TYPE) {
            attributes |= attribute_of(part);
            shape = hk_f_starts(part, "dimension") ? hk_f_part(part, HK_F_LIST) : shape;
            continue;
        }
        HkDeclared *declared = declare(all, part, attributes);
        declared->type = type ? type : declared->type;
        declared->shape = declared->shape ? declared->shape : shape;
    }
}

static void read_implicit(HkDeclarations *all, const HkSyntax *statement)
{
    const HkSyntax *type = nullptr;
    all->is_implicit_none |= hk_f_starts(statement, "implicit none");
    HK_EACH_PART (part, statement) {
        type = part->kind == HK_F_TYPE ? part : type;
        for (int letter = (unsigned char)part->text[0];
             part->kind == HK_F_LETTERS && letter <= part->text[part->length - 1]; letter++)
            if (g_ascii_islower(letter))
                all->implicit[letter - 'a'] = type;
    }
}

static void join_common(HkDeclarations *all, HkDeclared *member, const char *block)
{
    if (member->common)
        return;
    member->common = block;
    HK_EACH (const HkDeclared, last, all->common_ends)
        if (strcmp(last->common, block) == 0) {
            member->previous = last;
            all->common_ends.items[last_index] = member;
            return;
        }
    hk_list_add(all->arena, &all->common_ends, member);
}

/* COMMON, EQUIVALENCE and ENUM hold their names two levels down. */
static void read_groups(HkDeclarations *all, const HkSyntax *statement)
{
    const HkDeclared *previous = nullptr;
    HK_EACH_PART (group, statement)
        HK_EACH_PART (member, group) {
            if (statement->kind == HK_F_EQUIVALENCE) {
                entry(all, hk_f_first_name(member))->attributes |= HK_IS_EQUIVALENCED;
            } else if (statement->kind == HK_F_COMMON && member != group->parts) {
                join_common(all, declare(all, member, HK_IS_SAVED), group->parts->text);
            } else if (statement->kind == HK_F_ENUM && hk_f_first_name(member)) {
                HkDeclared *declared = declare(all, member, HK_IS_PARAMETER | HK_IS_ENUMERATOR);
                declared->previous = declared == previous ? nullptr : previous;
                previous = declared;
            }
        }
}

static void read_derived(HkDeclarations *all, const HkSyntax *definition)
{
    const HkSyntax *name = hk_f_part(definition->parts, HK_F_NAME),
                   *access = hk_f_part(definition->parts, HK_F_ATTRIBUTE);
    HkDeclared *declared = entry(all, name ? name->text : nullptr);
    declared->definition = definition;
    declared->attributes |= access ? attribute_of(access) : 0;
}

static void read_statement(HkDeclarations *all, const HkSyntax *statement)
{
    switch (statement->kind) {
    case HK_F_DECLARATION:
        read_declaration(all, statement);
        break;
    case HK_F_IMPLICIT:
        read_implicit(all, statement);
        break;
    case HK_F_USE:
        hk_list_add(all->arena, &all->uses, statement);
        break;
    case HK_F_DERIVED:
        read_derived(all, statement);
        break;
    case HK_F_COMMON:
    case HK_F_EQUIVALENCE:
    case HK_F_ENUM:
        read_groups(all, statement);
        break;
    case HK_F_ACCESS:
    case HK_F_PARAMETERS:
        all->is_private |= statement->count == 0 && attribute_of(statement) == HK_IS_PRIVATE;
        HK_EACH_PART (part, statement)
            declare(all, part, attribute_of(statement));
        break;
    default:
        break;
    }
}

static HkDeclarations *new_declarations()
{
    HkArena *arena = hk_arena_new();
    return HK_MAKE(arena, HkDeclarations, .arena = arena, .names = g_hash_table_new(g_str_hash, g_str_equal));
}

HkDeclarations *hk_f_declarations_within(const HkSyntax *node)
{
    HkDeclarations *all = new_declarations();
    all->tree = node;
    HK_EACH_PART (statement, node)
        read_statement(all, statement);
    return all;
}

HkDeclarations *hk_f_declarations_new(const HkPart *part)
{
    HkDeclarations *all = new_declarations();
    all->tree = hk_f_parse(all->arena, part, &all->error_at);
    for (int i = 0; all->tree && i < all->tree->count; i++)
        read_statement(all, &all->tree->parts[i]);
    HK_EACH (const char, name, part->dummies)
        entry(all, name)->attributes |= HK_IS_DUMMY;
    entry(all, part->result)->attributes |= HK_IS_OUTPUT;
    HK_EACH (const char, name, part->saved)
        entry(all, name)->attributes |= HK_IS_SAVED;
    HK_EACH (HkPart, child, part->children)
        entry(all, child->name)->procedure = child;
    HK_EACH (const HkGroup, group, part->groups) {
        HkDeclared *declared = entry(all, group->name);
        HkGroup *whole = HK_MAKE(all->arena, HkGroup, .name = group->name, .is_namelist = group->is_namelist);
        for (int i = 0; i < 2; i++)
            if (i || declared->group)
                HK_EACH (const char, member, (i ? group : declared->group)->members)
                    hk_list_add(all->arena, &whole->members, member);
        declared->group = whole;
    }
    return all;
}

void hk_f_declarations_free(HkDeclarations *declarations)
{
    g_hash_table_unref(declarations->names);
    hk_arena_free(declarations->arena);
}
