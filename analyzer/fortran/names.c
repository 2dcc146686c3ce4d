/* What a name means: by its own declaration, through USE, or in the host. */
#include "analyzer/fortran/lower.h"

#include <string.h>

/* Stands for "nothing" in the tables of names. */
static const HkEntity absent;

GHashTable *hk_f_table(HkLowering *lowering)
{
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_add(lowering->tables, table);
    return table;
}

static void *declarations_of(void *part)
{
    return hk_f_declarations_new(part);
}

HkProcedure *hk_f_procedure(HkLowering *lowering, HkPart *part)
{
    HkProcedure *procedure = g_hash_table_lookup(lowering->parts, part);
    if (procedure)
        return procedure;
    bool is_module = part->kind == HK_PART_MODULE;
    bool is_shared = is_module || part->source != lowering->source;
    HkDeclarations *declarations =
        is_shared ? g_once(&part->parsed, declarations_of, part) : declarations_of(part);
    if (!is_shared)
        g_ptr_array_add(lowering->own, declarations);
    HkFunction *function = is_module
                               ? nullptr
                               : HK_MAKE(lowering->arena, HkFunction, .name = part->name, .at = part->at,
                                         .last_line = part->last_line, .is_fortran = true);
    HkNamespace *host = part->parent ? hk_f_procedure(lowering, part->parent)->names : nullptr;
    HkPart *ancestor =
        part->ancestor ? hk_f_find_part(lowering->library, part->source, part->ancestor, true) : nullptr;
    host = ancestor && !ancestor->ancestor ? hk_f_procedure(lowering, ancestor)->names : host;
    HkNamespace *names =
        HK_MAKE(lowering->arena, HkNamespace, part, declarations, host, function, hk_f_table(lowering));
    if (function && part->children.count == 0) {
        names->prologue = hk_stmt_add(lowering->arena, &function->body, HK_STMT_IF, part->at);
        names->prologue->value = hk_expr_int(lowering->arena, part->at, &hk_type_bool, 1);
    }
    g_hash_table_insert(lowering->parts, part,
                        procedure = HK_MAKE(lowering->arena, HkProcedure, part, names, function));
    return procedure;
}

HkNamespace *hk_f_enter(HkLowering *lowering, HkDeclarations *declarations)
{
    HkNamespace *host = lowering->names;
    if (declarations)
        g_ptr_array_add(lowering->own, declarations);
    return lowering->names = HK_MAKE(lowering->arena, HkNamespace, host->part, declarations, host,
                                     host->function, hk_f_table(lowering));
}

HkEntity *hk_f_bind(HkLowering *lowering, const char *name, HkOperand value)
{
    HkEntity *entity = HK_MAKE(lowering->arena, HkEntity, HK_ENTITY_VALUE, name, .type = value.expr->type,
                               .rank = value.rank, .value = value);
    g_hash_table_insert(lowering->names->entities, (char *)name, entity);
    return entity;
}

static bool is_standard_module(const char *name)
{
    return hk_f_after(name, "iso_") || hk_f_after(name, "ieee_") || hk_f_after(name, "omp_lib") ||
           strcmp(name, "openacc") == 0;
}

/* The kinds that the standard's own modules define. Their other names are left to be guessed. */
static HkEntity *standard_entity(HkLowering *lowering, const char *name)
{
    static const char *const kinds[] = {
        [1] = " int8 c_int8_t c_bool c_char ",
        [2] = " int16 c_short c_int16_t ",
        [4] = " real32 int32 c_int c_float c_int32_t c_float_complex ",
        [8] = " real64 int64 c_double c_long c_long_long c_size_t c_int64_t c_intptr_t c_double_complex ",
        [16] = " real128 c_long_double "};
    const char *word = hk_arena_printf(lowering->arena, " %s ", name);
    for (size_t kind = 1; kind < G_N_ELEMENTS(kinds); kind *= 2)
        if (strstr(kinds[kind], word))
            return HK_MAKE(lowering->arena, HkEntity, HK_ENTITY_VALUE, name, .type = hk_type_int(4, false),
                           .value.expr = hk_f_int(lowering, (int64_t)kind));
    return nullptr;
}

static HkNamespace *module_of(HkLowering *lowering, const HkNamespace *names, const HkSyntax *use)
{
    HkPart *part = hk_f_find_part(lowering->library, names->part->source, use->parts->text, true);
    HkNamespace *module = part ? hk_f_procedure(lowering, part)->names : nullptr;
    return module && module->declarations->tree ? module : nullptr;
}

/* What the module calls the name that a USE makes known as `name`, or nullptr. */
static const char *imported_name(const HkSyntax *use, const char *name, bool *is_listed)
{
    g_assert(name);
    const HkSyntax *only = hk_f_part(use, HK_F_ONLY);
    bool is_hidden = only != nullptr;
    HK_EACH_PART (item, only ? only : use) {
        bool renames = item->kind == HK_F_RENAME && item->count == 2;
        *is_listed = (renames || (only && item->kind == HK_F_NAME)) &&
                     strcmp((renames ? item->parts : item)->text, name) == 0;
        if (*is_listed)
            return renames ? item->parts[1].text : name;
        is_hidden |= renames && strcmp(item->parts[1].text, name) == 0;
    }
    return is_hidden ? nullptr : name;
}

bool hk_f_exports(const HkNamespace *module, const char *name)
{
    const HkDeclared *declared = g_hash_table_lookup(module->declarations->names, name);
    unsigned attributes = declared ? declared->attributes : 0;
    return attributes & HK_IS_PUBLIC || !(attributes & HK_IS_PRIVATE || module->declarations->is_private);
}

static HkEntity *imported(HkLowering *lowering, const HkNamespace *names, const char *name)
{
    HK_EACH (const HkSyntax, use, names->declarations->uses) {
        bool is_listed = false;
        const char *theirs = imported_name(use, name, &is_listed);
        HkNamespace *module = theirs ? module_of(lowering, names, use) : nullptr;
        HkEntity *entity =
            module && hk_f_exports(module, theirs) ? hk_f_lookup(lowering, module, theirs) : nullptr;
        if (theirs && !module && is_standard_module(use->parts->text))
            entity = standard_entity(lowering, theirs);
        if (entity || is_listed)
            return entity ? entity : HK_MAKE(lowering->arena, HkEntity, HK_ENTITY_UNSEEN, theirs);
    }
    return nullptr;
}

static HkEntity *find(HkLowering *lowering, HkNamespace *names, const char *name)
{
    const HkDeclared *declared =
        names->declarations ? g_hash_table_lookup(names->declarations->names, name) : nullptr;
    bool is_other = declared && (declared->procedure || declared->group || declared->definition);
    bool is_own =
        is_other || (declared && (declared->type || declared->shape ||
                                  declared->attributes & ~(unsigned)(HK_IS_PUBLIC | HK_IS_PRIVATE)));
    if (is_own)
        return HK_MAKE(lowering->arena, HkEntity, is_other ? HK_ENTITY_OTHER : HK_ENTITY_DECLARED,
                       declared->name, declared, names);
    HkEntity *entity = names->declarations ? imported(lowering, names, name) : nullptr;
    return entity || !names->host ? entity : hk_f_lookup(lowering, names->host, name);
}

HkEntity *hk_f_lookup(HkLowering *lowering, HkNamespace *names, const char *name)
{
    g_assert(name);
    HkEntity *entity = g_hash_table_lookup(names->entities, name);
    if (!entity) {
        g_hash_table_insert(names->entities, (char *)name,
                            (void *)&absent); /* modules may use each other in a ring */
        entity = find(lowering, names, name);
        if (entity)
            g_hash_table_insert(names->entities, (char *)name, entity);
    }
    return entity == &absent ? nullptr : entity;
}

bool hk_f_lacks_declarations(HkLowering *lowering, HkNamespace *names)
{
    if (names->is_searched)
        return names->lacks_module;
    names->is_searched = true;
    bool lacks = names->part->source->missing || (names->declarations && !names->declarations->tree) ||
                 (names->part->ancestor && !names->host) ||
                 (names->host && hk_f_lacks_declarations(lowering, names->host));
    for (int i = 0; !lacks && names->declarations && i < names->declarations->uses.count; i++) {
        const HkSyntax *use = names->declarations->uses.items[i];
        if (hk_f_part(use, HK_F_ONLY) || is_standard_module(use->parts->text))
            continue;
        HkNamespace *module = module_of(lowering, names, use);
        lacks = !module || hk_f_lacks_declarations(lowering, module);
    }
    return names->lacks_module = lacks;
}
