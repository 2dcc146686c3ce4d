/* Intrinsic types and their kinds, and derived types laid out as compilers lay them out. */
#include "analyzer/fortran/lower.h"

#include <string.h>

enum { LARGEST_ALIGNMENT = 8 };

const HkType hk_f_logical = {.kind = HK_TYPE_INT, .size_bytes = 4, .is_unsigned = true};

static const HkDialect *dialect_of(const HkLowering *lowering)
{
    return &lowering->names->part->source->dialect;
}

/* Names such as r4, sp and real_kind are single precision by custom; i8 and int8_kind are 8 bytes. */
static int guess_kind(HkLowering *lowering, HkTypeKind class, const HkSyntax *kind)
{
    static const char *const singles[] = {"sp",   "real_kind", "spec",     "jprm",
                                          "jprs", "rsp",       "r_single", nullptr};
    const char *name = hk_arena_printf(lowering->arena, "%.*s", kind->length, kind->text);
    bool is_single = g_strv_contains(singles, name) || strchr(name, '4') || strstr(name, "32") ||
                     strstr(name, "single") || strstr(name, "float") || g_str_has_suffix(name, "_sp");
    bool is_wide =
        strstr(name, "64") || (class == HK_TYPE_INT && (strchr(name, '8') || strstr(name, "long")));
    int bytes = is_wide || (class != HK_TYPE_INT && !is_single) ? 8 : 4;
    if (class != HK_TYPE_INT || (is_wide && !lowering->slicer))
        hk_f_note_guess(lowering, hk_arena_printf(lowering->arena, "kind %s is %d bytes", name, bytes));
    return bytes;
}

const HkType *hk_f_type_of_kind(HkLowering *lowering, HkTypeKind class, const HkSyntax *kind)
{
    int64_t bytes =
        class == HK_TYPE_INT ? dialect_of(lowering)->integer_bytes : dialect_of(lowering)->real_bytes;
    if (kind) {
        HkList *out = lowering->out, scratch = {};
        lowering->out = &scratch;
        const HkExpr *value = hk_f_operand(lowering, kind).expr;
        lowering->out = out;
        bytes = value->kind == HK_EXPR_INT ? value->integer : guess_kind(lowering, class, kind);
        if (value->kind == HK_EXPR_INT)
            hk_f_append(lowering, out, &scratch);
    }
    return class == HK_TYPE_INT    ? hk_type_int(bytes, false)
           : class == HK_TYPE_REAL ? hk_type_real(bytes)
                                   : hk_type_complex(hk_type_real(bytes));
}

/* Only its size matters, to the records that hold it. */
static const HkType *character_type(HkLowering *lowering, const HkSyntax *length)
{
    HkList *out = lowering->out;
    lowering->out = &(HkList){};
    const HkExpr *value = length && length->kind != HK_F_STAR && length->kind != HK_F_RANGE
                              ? hk_f_operand(lowering, length).expr
                              : nullptr;
    lowering->out = out;
    return HK_MAKE(lowering->arena, HkType, .kind = HK_TYPE_OPAQUE,
                   .size_bytes =
                       value && value->kind == HK_EXPR_INT ? CLAMP(value->integer, 1, INT32_MAX) : 1);
}

const HkType *hk_f_type(HkLowering *lowering, const HkSyntax *type)
{
    const HkSyntax *selector = hk_f_part(type, HK_F_KIND),
                   *kind = selector && selector->count ? selector->parts : nullptr;
    kind = kind && kind->kind == HK_F_KEYWORD ? &kind->parts[kind->count - 1] : kind;
    if (hk_f_starts(type, "type") || hk_f_starts(type, "class")) {
        if (type->count && type->parts->kind == HK_F_TYPE)
            return hk_f_type(lowering, type->parts);
        const HkSyntax *name = hk_f_part(type, HK_F_NAME);
        return name ? &hk_f_derived(lowering, name->text)->type : &hk_type_opaque;
    }
    if (hk_f_starts(type, "character"))
        return character_type(lowering, kind);
    if (hk_f_starts(type, "double")) {
        const HkType *real = hk_type_real(dialect_of(lowering)->double_bytes);
        return hk_f_starts(type, "double complex") ? hk_type_complex(real) : real;
    }
    if (hk_f_starts(type, "complex*") && kind && kind->kind == HK_F_NUMBER)
        return hk_type_complex(hk_type_real(g_ascii_strtoll(kind->text, nullptr, 10) / 2));
    if (hk_f_starts(type, "logical")) {
        int64_t bytes = hk_f_type_of_kind(lowering, HK_TYPE_INT, kind)->size_bytes;
        return bytes == 4 ? &hk_f_logical : hk_type_int(bytes, true);
    }
    if (hk_f_starts(type, "byte") || hk_f_starts(type, "procedure"))
        return *type->text == 'b' ? hk_type_int(1, false) : &hk_type_opaque;
    return hk_f_type_of_kind(lowering,
                             *type->text == 'i'   ? HK_TYPE_INT
                             : *type->text == 'r' ? HK_TYPE_REAL
                                                  : HK_TYPE_COMPLEX,
                             kind);
}

const HkType *hk_f_implicit_type(HkLowering *lowering, const char *name)
{
    g_assert(lowering->names);
    for (const HkNamespace *names = lowering->names; names; names = names->host) {
        const HkDeclarations *declarations = names->declarations;
        if (declarations && g_ascii_islower(*name) && declarations->implicit[*name - 'a'])
            return hk_f_type(lowering, declarations->implicit[*name - 'a']);
        if (declarations && declarations->is_implicit_none)
            return nullptr;
    }
    return hk_f_type_of_kind(lowering, *name >= 'i' && *name <= 'n' ? HK_TYPE_INT : HK_TYPE_REAL, nullptr);
}

static int64_t alignment_of(const HkType *type)
{
    int64_t alignment = type->kind == HK_TYPE_OPAQUE ? 1 : MIN(type->size_bytes, LARGEST_ALIGNMENT);
    if (type->kind == HK_TYPE_RECORD)
        return MAX(((const HkDerived *)type)->alignment, 1);
    return type->kind == HK_TYPE_ARRAY || type->kind == HK_TYPE_COMPLEX ? alignment_of(type->element)
                                                                        : alignment;
}

static int64_t aligned(int64_t offset, int64_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

static HkField *add_field(HkLowering *lowering, HkType *record, const char *name, const HkType *type)
{
    const HkField *last = record->fields.count ? record->fields.items[record->fields.count - 1] : nullptr;
    int64_t end = last ? last->offset_bytes + CLAMP(last->type->size_bytes, 1, INT64_C(1) << 40) : 0;
    HkField *field = HK_MAKE(lowering->arena, HkField, name, type, aligned(end, alignment_of(type)));
    hk_list_add(lowering->arena, &record->fields, field);
    ((HkDerived *)record)->alignment = MAX(alignment_of(record), alignment_of(type));
    record->size_bytes =
        aligned(field->offset_bytes + CLAMP(type->size_bytes, 1, INT64_C(1) << 40), alignment_of(record));
    return field;
}

/* What has no size yet, or only one known at run time, is held by its address. */
void hk_f_add_component(HkLowering *lowering, HkDerived *derived, HkEntity *component)
{
    const HkType *type = component->type;
    component->is_indirect |=
        (type->kind == HK_TYPE_RECORD && ((const HkDerived *)type)->is_open) ||
        (component->rank > 0 && hk_f_storage_type(lowering, component)->size_bytes == 0);
    HkField *field =
        add_field(lowering, &derived->type, component->name, hk_f_storage_type(lowering, component));
    field->is_restrict =
        component->declared && !(component->declared->attributes & HK_IS_POINTER) && component->is_indirect;
    field->declaration = component->declared ? hk_f_declaration(lowering, component) : nullptr;
    component->field = field;
    for (int d = 0; component->is_deferred && d < component->rank; d++) {
        component->extent_fields[d] = field =
            add_field(lowering, &derived->type, component->name, &hk_type_index);
        field->dimension = d + 1;
    }
    hk_list_add(lowering->arena, &derived->components, component);
}

static void inherit(HkLowering *lowering, HkDerived *derived, const char *name)
{
    const HkDerived *parent = derived->parent = hk_f_derived(lowering, name);
    derived->parent_name = name;
    derived->is_open = parent->is_open;
    derived->alignment = parent->alignment;
    derived->type.size_bytes = parent->type.size_bytes;
    HK_EACH (const HkField, field, parent->type.fields)
        hk_list_add(lowering->arena, &derived->type.fields, field);
    HK_EACH (const HkEntity, component, parent->components)
        hk_list_add(lowering->arena, &derived->components, component);
}

/* While it is being laid out it counts as open, so that it can only hold itself by address. */
static void define(HkLowering *lowering, HkDerived *derived, const HkEntity *entity)
{
    const HkSyntax *definition = entity->declared->definition,
                   *base = hk_f_part(definition->parts, HK_F_EXTENDS);
    HkDeclarations *members = hk_f_declarations_within(definition);
    HkNamespace *names = lowering->names;
    g_ptr_array_add(lowering->own, members);
    lowering->names = entity->home;
    if (base && base->count)
        inherit(lowering, derived, base->parts->text);
    derived->type.is_abstract = g_strstr_len(definition->parts->text, definition->parts->length, ",abstract");
    bool is_open = derived->is_open;
    derived->is_open = true;
    HK_EACH (const HkDeclared, declared, members->order) {
        HkEntity *component =
            HK_MAKE(lowering->arena, HkEntity, HK_ENTITY_OBJECT, declared->name, declared, entity->home);
        hk_f_describe(lowering, component);
        hk_f_add_component(lowering, derived, component);
    }
    derived->is_open = is_open;
    lowering->names = names;
}

HkDerived *hk_f_derived(HkLowering *lowering, const char *name)
{
    HkEntity *entity = hk_f_lookup(lowering, lowering->names, name);
    bool is_defined = entity && entity->kind == HK_ENTITY_OTHER && entity->declared->definition;
    const char *key =
        is_defined ? nullptr : hk_arena_printf(lowering->arena, "type %s", entity ? entity->name : name);
    HkDerived *derived = is_defined ? (HkDerived *)entity->type : g_hash_table_lookup(lowering->shared, key);
    if (derived)
        return derived;
    derived = HK_MAKE(lowering->arena, HkDerived, .type.kind = HK_TYPE_RECORD,
                      .entity = is_defined ? entity : nullptr, .is_open = !is_defined);
    if (is_defined) {
        entity->type = &derived->type;
        if (entity->home->part->kind <= HK_PART_MODULE)
            derived->type.name = entity->name, derived->type.module = entity->home->part->name;
        define(lowering, derived, entity);
    } else {
        g_hash_table_insert(lowering->shared, (char *)key, derived);
    }
    return derived;
}
