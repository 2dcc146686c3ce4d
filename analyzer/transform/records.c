/* An array of records as one array for each member. */
#include "analyzer/transform/transform.h"

typedef struct {
    const HkList *places;
    GHashTable *arrays; /* "p.x" -> HkExpr */
} Split;

static bool is_fixed(const HkExpr *expr)
{
    return expr->kind == HK_EXPR_MEMBER || (expr->kind == HK_EXPR_INDEX && expr->args[1]->is_constant);
}

const HkExpr *hk_member_element(const HkExpr *place)
{
    while (is_fixed(place))
        place = place->args[0];
    return place->kind == HK_EXPR_INDEX && place->type->kind == HK_TYPE_RECORD && !place->type->is_union
               ? place
               : nullptr;
}

static const HkType *retyped(HkArena *arena, const HkType *type, const HkType *member)
{
    if (type->kind == HK_TYPE_RECORD)
        return member;
    HkType *copy = hk_arena_copy(arena, type, sizeof *type);
    copy->element = retyped(arena, type->element, member);
    if (type->kind == HK_TYPE_ARRAY && type->element->size_bytes > 0)
        copy->size_bytes = type->size_bytes / type->element->size_bytes * copy->element->size_bytes;
    return copy;
}

/* The same subscripts, on the array of one member. */
static const HkExpr *moved(HkEdit *edit, const Split *split, const HkExpr *element, const char *path,
                           const HkType *member)
{
    HkArena *arena = edit->arena;
    if (element->kind == HK_EXPR_INDEX)
        return hk_expr_index(arena, moved(edit, split, element->args[0], path, member), element->args[1]);
    const char *name = hk_arena_printf(arena, "%s%s", hk_expr_text(arena, element), path);
    if (!g_hash_table_contains(split->arrays, name))
        g_hash_table_insert(
            split->arrays, (char *)name,
            (void *)hk_edit_variable(edit, name,
                                     hk_type_pointer(arena, retyped(arena, element->type->element, member)),
                                     element->at));
    return g_hash_table_lookup(split->arrays, name);
}

static const HkExpr *own_array(HkEdit *edit, const HkExpr *site, const HkExpr *rebuilt, const void *data)
{
    const Split *split = data;
    const HkExpr *element =
        hk_expr_is_place(site) && hk_list_has(split->places, site) ? hk_member_element(rebuilt) : nullptr;
    const char *path = "";
    for (const HkExpr *part = rebuilt; element && part != element; part = part->args[0])
        path = hk_arena_printf(edit->arena, ".%s%s",
                               part->kind == HK_EXPR_MEMBER ? part->field->name
                                                            : hk_expr_text(edit->arena, part->args[1]),
                               path);
    return element ? moved(edit, split, element, path, site->type) : rebuilt;
}

void hk_edit_split_records(HkEdit *edit, const HkList *places)
{
    g_autoptr(GHashTable) arrays = g_hash_table_new(g_str_hash, g_str_equal);
    edit->body = hk_rewrite_stmts(edit, &edit->body, own_array, &(Split){places, arrays});
}
