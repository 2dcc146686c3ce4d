/* An array of records as one array for each member. */
#include "analyzer/transform/transform.h"

/* p[i], for *q after q = &p[i]. */
static const HkExpr *pointee(const HkList *stmts, const HkExpr *element)
{
    const HkExpr *pointer = element->args[0], *found = nullptr;
    HK_EACH (const HkStmt, stmt, *stmts)
        if (stmt->kind == HK_STMT_ASSIGN && stmt->target->kind == HK_EXPR_VAR &&
            pointer->kind == HK_EXPR_VAR && stmt->target->var == pointer->var)
            found = stmt->value->kind == HK_EXPR_ADDRESS ? stmt->value->args[0] : nullptr;
    return found && found->kind == HK_EXPR_INDEX ? found : nullptr;
}

HkMember hk_member_of(const HkList *stmts, const HkExpr *place)
{
    while (place->kind == HK_EXPR_INDEX && place->args[0]->type->kind == HK_TYPE_ARRAY)
        place = place->args[0];
    const HkExpr *element = place;
    while (element->kind == HK_EXPR_MEMBER)
        element = element->args[0];
    if (element == place || element->kind != HK_EXPR_INDEX || element->type->is_union)
        return (HkMember){};
    element = element->args[1]->is_constant ? pointee(stmts, element) : element;
    return element && element->type->kind == HK_TYPE_RECORD ? (HkMember){place, element} : (HkMember){};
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

/* The same subscripts, on the array of one member. `arrays` has those made so far, by name. */
static const HkExpr *moved(HkEdit *edit, GHashTable *arrays, const HkExpr *element, const char *path,
                           const HkType *member)
{
    HkArena *arena = edit->arena;
    if (element->kind == HK_EXPR_INDEX)
        return hk_expr_index(arena, moved(edit, arrays, element->args[0], path, member), element->args[1]);
    const char *name = hk_arena_printf(arena, "%s%s", hk_expr_text(arena, element), path);
    if (!g_hash_table_contains(arrays, name))
        g_hash_table_insert(
            arrays, (char *)name,
            (void *)hk_edit_variable(edit, name,
                                     hk_type_pointer(arena, retyped(arena, element->type->element, member)),
                                     element->at));
    return g_hash_table_lookup(arrays, name);
}

void hk_edit_split_records(HkEdit *edit, const HkList *members)
{
    g_autoptr(GHashTable) arrays = g_hash_table_new(g_str_hash, g_str_equal);
    HkList substitutes = {};
    HK_EACH (const HkMember, each, *members) {
        const char *path = "";
        for (const HkExpr *part = each->member; part->kind == HK_EXPR_MEMBER; part = part->args[0])
            path = hk_arena_printf(edit->arena, ".%s%s", part->field->name, path);
        hk_list_add(edit->arena, &substitutes,
                    HK_MAKE(edit->arena, HkSubstitute, each->member,
                            moved(edit, arrays, each->element, path, each->member->type)));
    }
    edit->body = hk_rewrite_stmts(edit, &edit->body, hk_substitute, &substitutes);
}
