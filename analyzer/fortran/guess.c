/* Types for names whose declarations are not in reach, from how the text uses them. A name in a subscript or
 * a loop bound is an integer, one in a condition is logical, and the rest are reals. Every guess is reported.
 */
#include "analyzer/fortran/lower.h"

#include <string.h>

enum {
    AS_INDEX = 1,
    AS_LOGICAL = 2,
    AS_STRING = 4,
    AS_REAL = 8,
    BESIDE_INTEGER = 16,
    IN_ARITHMETIC = 32,
    AS_RECORD = 64,
    RANK_SHIFT = 8
};

typedef struct {
    HkLowering *lowering;
    HkNamespace *names;
} Survey;

void hk_f_note_guess(HkLowering *lowering, const char *text)
{
    char *known = g_hash_table_lookup(lowering->shared, text);
    if (!known)
        g_hash_table_add(lowering->shared, known = (char *)text);
    for (int i = lowering->out->count - 1; i >= MAX(lowering->out->count - 16, 0); i--)
        if (((const HkStmt *)lowering->out->items[i])->text == known)
            return;
    hk_f_emit(lowering, HK_STMT_GUESS)->text = known;
}

static unsigned hints_on(const Survey *survey, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(survey->names->hints, name));
}

static const HkDeclared *declaration_of(const Survey *survey, const HkSyntax *node)
{
    const HkEntity *entity =
        node->kind == HK_F_NAME ? hk_f_lookup(survey->lowering, survey->names, node->text) : nullptr;
    return entity ? entity->declared : nullptr;
}

/* AS_INDEX for an integer, and so on; 0 if nothing tells. */
static unsigned class_of(const Survey *survey, const HkSyntax *node)
{
    if (node->kind == HK_F_NUMBER)
        return strcspn(node->text, ".edq") < strcspn(node->text, "_") ? AS_REAL : AS_INDEX;
    if (node->kind == HK_F_STRING || node->kind == HK_F_BOOLEAN)
        return node->kind == HK_F_STRING ? AS_STRING : AS_LOGICAL;
    if (node->kind == HK_F_BRACKETS || node->kind == HK_F_OPERATION || node->kind == HK_F_INDEXED)
        return class_of(survey, node->kind == HK_F_INDEXED ? node->parts : &node->parts[node->count - 1]);
    const HkDeclared *declared = declaration_of(survey, node);
    const HkSyntax *type = declared ? declared->type : nullptr;
    if (!type)
        return hk_f_last_name(node) ? hints_on(survey, hk_f_last_name(node)) & AS_INDEX : 0;
    return hk_f_starts(type, "integer")     ? AS_INDEX
           : hk_f_starts(type, "logical")   ? AS_LOGICAL
           : hk_f_starts(type, "character") ? AS_STRING
                                            : AS_REAL;
}

static void survey_node(const Survey *survey, const HkSyntax *node, unsigned use);

/* What one side of a comparison or an assignment says of the other. */
static unsigned use_beside(const Survey *survey, const HkSyntax *other)
{
    unsigned class = class_of(survey, other);
    return class == AS_INDEX ? BESIDE_INTEGER : class;
}

static void survey_operation(const Survey *survey, const HkSyntax *node, unsigned use)
{
    const char *op = node->parts[node->count - 2].text;
    bool is_logical = hk_f_after(op, ".a") || hk_f_after(op, ".o") || hk_f_after(op, ".no") ||
                      hk_f_after(op, ".eqv") || hk_f_after(op, ".neqv");
    bool compares = !is_logical && (strchr(".<>=", *op) || op[1] == '=') && node->count == 3;
    for (int i = 0; i < node->count; i++)
        survey_node(survey, &node->parts[i],
                    is_logical                          ? AS_LOGICAL
                    : compares                          ? use_beside(survey, &node->parts[2 - i])
                    : use & (AS_INDEX | BESIDE_INTEGER) ? use
                                                        : IN_ARITHMETIC);
}

static void survey_indexed(const Survey *survey, const HkSyntax *node, unsigned use)
{
    const HkSyntax *list = hk_f_part(node, HK_F_LIST);
    const HkDeclared *declared = declaration_of(survey, node->parts);
    const char *name = node->parts->kind == HK_F_NAME ? node->parts->text : "";
    bool is_intrinsic = !declared && hk_f_is_intrinsic(name),
         is_array = declared ? declared->shape != nullptr : !is_intrinsic;
    bool keeps_type = hk_f_after(name, "max") || hk_f_after(name, "min") || hk_f_after(name, "mod") ||
                      hk_f_after(name, "abs");
    for (int i = 0; list && !declared && i < list->count; i++) {
        const HkDeclared *argument = declaration_of(survey, &list->parts[i]);
        is_array &= class_of(survey, &list->parts[i]) <= AS_INDEX && list->parts[i].kind != HK_F_KEYWORD &&
                    !(argument && argument->shape);
    }
    survey_node(survey, node->parts,
                use | (is_array && list ? (unsigned)MIN(list->count, HK_MOST_RANK) << RANK_SHIFT : 0));
    if (list)
        survey_node(survey, list,
                    is_array               ? AS_INDEX
                    : !is_intrinsic        ? 0
                    : keeps_type           ? use
                    : strstr(name, "trim") ? AS_STRING
                                           : 0);
}

static void survey_node(const Survey *survey, const HkSyntax *node, unsigned use)
{
    switch (node->kind) {
    case HK_F_NAME: {
        unsigned known = hints_on(survey, node->text);
        g_hash_table_insert(
            survey->names->hints, (char *)node->text,
            GUINT_TO_POINTER(known | (known >> RANK_SHIFT ? use & ((1U << RANK_SHIFT) - 1) : use)));
        return;
    }
    case HK_F_OPERATION:
        survey_operation(survey, node, use);
        return;
    case HK_F_INDEXED:
        survey_indexed(survey, node, use);
        return;
    case HK_F_MEMBER:
        survey_node(survey, node->parts, AS_RECORD);
        survey_node(survey, &node->parts[1], use);
        return;
    case HK_F_ASSIGN:
    case HK_F_POINT:
        survey_node(survey, node->parts,
                    node->parts[1].kind == HK_F_NUMBER && class_of(survey, &node->parts[1]) == AS_INDEX
                        ? 0
                        : use_beside(survey, &node->parts[1]));
        survey_node(survey, &node->parts[1], use_beside(survey, node->parts));
        return;
    default:
        break;
    }
    HkSyntaxKind kind = node->kind;
    bool counts = kind == HK_F_CONTROL || kind == HK_F_TRIPLET || kind == HK_F_RANGE ||
                  kind == HK_F_ATTRIBUTE || kind == HK_F_KIND;
    bool tests = kind == HK_F_IF || kind == HK_F_WHILE || kind == HK_F_WHERE || kind == HK_F_ELSEWHERE;
    HK_EACH_PART (part, node)
        survey_node(survey, part,
                    counts                                       ? AS_INDEX
                    : kind == HK_F_BRACKETS || kind == HK_F_LIST ? use
                    : kind == HK_F_STRING                        ? AS_STRING
                    : part->kind != HK_F_BRACKETS                ? 0
                    : tests                                      ? AS_LOGICAL
                                                                 : BESIDE_INTEGER * (kind == HK_F_SELECT));
}

/* Twice, so that what is learnt late tells on what came before. */
static unsigned hints_for(HkLowering *lowering, const char *name)
{
    HkNamespace *names = lowering->names;
    while (names->host && names->host->part == names->part)
        names = names->host;
    Survey survey = {lowering, names};
    if (!names->hints) {
        names->hints = hk_f_table(lowering);
        for (int pass = 0; pass < 2 && names->declarations->tree; pass++)
            survey_node(&survey, names->declarations->tree, 0);
    }
    return hints_on(&survey, name);
}

const HkType *hk_f_guess_type(HkLowering *lowering, const char *name)
{
    unsigned hints = hints_for(lowering, name);
    if (hints & AS_INDEX ||
        (hints & BESIDE_INTEGER && !(hints & (AS_REAL | IN_ARITHMETIC | AS_LOGICAL | AS_STRING))))
        return hk_type_int(4, false);
    if (hints & (AS_LOGICAL | AS_STRING))
        return hints & AS_LOGICAL ? &hk_f_logical : &hk_type_opaque;
    const HkType *implicit = hk_f_implicit_type(lowering, name);
    return implicit && implicit->kind == HK_TYPE_INT && !(hints & AS_REAL) ? implicit : hk_type_real(8);
}

static HkEntity *guessed(HkLowering *lowering, const char *name, int rank, bool is_record, const HkType *type)
{
    unsigned hints = hints_for(lowering, name);
    is_record |= hints & AS_RECORD;
    type = type        ? type
           : is_record ? &hk_f_derived(lowering, hk_arena_printf(lowering->arena, "of %s", name))->type
                       : hk_f_guess_type(lowering, name);
    rank = rank < 0 ? (int)(hints >> RANK_SHIFT) : MIN(rank, HK_MOST_RANK);
    HkEntity *entity = HK_MAKE(lowering->arena, HkEntity, HK_ENTITY_OBJECT, name, .type = type, .rank = rank,
                               .is_indirect = rank > 0, .is_deferred = rank > 0);
    const char *class = type->kind == HK_TYPE_REAL
                            ? hk_arena_printf(lowering->arena, "real(%d)", (int)type->size_bytes)
                        : type == &hk_f_logical     ? "logical"
                        : type->kind == HK_TYPE_INT ? "integer"
                                                    : nullptr;
    if (class)
        hk_list_add(lowering->arena, &entity->guesses,
                    hk_arena_printf(lowering->arena, "%s is %s%s", name, class, rank ? " array" : ""));
    return entity;
}

static HkEntity *as_variable(HkLowering *lowering, HkEntity *entity)
{
    const char *key =
        hk_arena_printf(lowering->arena, "%s %d %p", entity->name, entity->rank, (const void *)entity->type);
    HkEntity *known = g_hash_table_lookup(lowering->shared, key);
    if (!known) {
        hk_f_give_variable(lowering, known = entity, HK_STORAGE_GLOBAL);
        g_hash_table_insert(lowering->shared, (char *)key, entity);
    }
    return known;
}

static HkEntity *as_component(HkLowering *lowering, HkDerived *derived, HkEntity *component)
{
    HK_EACH (HkEntity, known, derived->components)
        if (known->rank == component->rank && known->type == component->type &&
            strcmp(known->name, component->name) == 0)
            return known;
    hk_f_add_component(lowering, derived, component);
    return component;
}

HkEntity *hk_f_guess_variable(HkLowering *lowering, const char *name, int rank, bool is_record)
{
    const char *use = hk_arena_printf(lowering->arena, "%p %s %d %d", (const void *)lowering->names->part,
                                      name, rank, is_record);
    HkEntity *known = g_hash_table_lookup(lowering->shared, use);
    if (!known)
        g_hash_table_insert(lowering->shared, (char *)use,
                            known = as_variable(lowering, guessed(lowering, name, rank, is_record, nullptr)));
    return known;
}

HkEntity *hk_f_guess_component(HkLowering *lowering, HkDerived *derived, const char *name, int rank,
                               bool is_record)
{
    return as_component(lowering, derived, guessed(lowering, name, rank, is_record, nullptr));
}

bool hk_f_is_guessed(const HkOperand *operand, const HkSyntax *node)
{
    const HkEntity *entity = operand->entity;
    return entity && entity->kind == HK_ENTITY_OBJECT && !entity->declared && node &&
           (node->kind == HK_F_NAME || node->kind == HK_F_MEMBER) && operand->rank == entity->rank;
}

HkOperand hk_f_guess_again(HkLowering *lowering, const HkOperand *operand, int rank, const HkType *type)
{
    HkEntity *entity = guessed(lowering, operand->entity->name, rank, false, type);
    HkList *out = lowering->out;
    for (int i = out->count - 1; i >= 0 && ((const HkStmt *)out->items[i])->kind == HK_STMT_GUESS; i--)
        HK_EACH (const char, guess, operand->entity->guesses)
            if (i < out->count && strcmp(((const HkStmt *)out->items[i])->text, guess) == 0)
                out->items[i] = out->items[--out->count];
    return hk_f_whole(lowering,
                      operand->record ? as_component(lowering, (HkDerived *)operand->record->type, entity)
                                      : as_variable(lowering, entity),
                      operand->record);
}
