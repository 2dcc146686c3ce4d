/* Lowers the procedures of one file, with those that they call and that are in reach. */
#include "analyzer/fortran/lower.h"
#include "support/error.h"

/* Reports the part's own syntax error, if it has one. Returns where the first error that touches it is. */
static const char *damage_of(HkLowering *lowering, const HkProcedure *procedure)
{
    const HkDeclarations *declarations = procedure->names->declarations;
    const HkPosition *at = &declarations->error_at;
    if (declarations->tree)
        return nullptr;
    const char *where = hk_arena_printf(lowering->arena, "%s:%d", at->file->path, at->line),
               *missing = procedure->part->source->missing;
    if (procedure->part->source == lowering->source && lowering->unit->errors.count == 0)
        hk_list_add(
            lowering->arena, &lowering->unit->errors,
            missing ? hk_arena_printf(lowering->arena,
                                      "%s: error: cannot parse this statement, and %s was not found; name "
                                      "the folder that holds it with -I DIR",
                                      where, missing)
                    : hk_arena_printf(lowering->arena,
                                      "%s: error: cannot parse this statement or the one before it; correct "
                                      "the source, or pass the flags that the build uses after --",
                                      where));
    return hk_arena_printf(lowering->arena, "%s: a syntax error", where);
}

static void lower_procedure(HkLowering *lowering, HkProcedure *procedure)
{
    HkFunction *function = procedure->function;
    function->damage = damage_of(lowering, procedure);
    for (HkPart *host = procedure->part->parent; host && host->kind != HK_PART_MODULE && !function->damage;
         host = host->parent)
        function->damage = damage_of(lowering, hk_f_procedure(lowering, host));
    if (!function->damage)
        hk_f_body(lowering, procedure);
    else
        HK_EACH (const HkPosition, at, procedure->part->loop_lines)
            hk_stmt_add(lowering->arena, &function->loops, HK_STMT_LOOP, *at);
    hk_unit_add(lowering->unit, function);
}

HkUnit *hk_fortran_read(HkFortranLibrary *library, const char *path, GError **error)
{
    const HkSource *source = hk_f_source_of(library, path);
    if (source->fault) {
        g_set_error_literal(error, hk_error_domain(), 0, source->fault);
        return nullptr;
    }
    HkUnit *unit = hk_unit_new();
    g_autoptr(GHashTable) parts = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    HkLowering lowering = {unit,
                           unit->arena,
                           library,
                           source,
                           parts,
                           .tables = tables,
                           .own = g_ptr_array_new_with_free_func((GDestroyNotify)hk_f_declarations_free)};
    g_autoptr(HkSlicer) slicer = lowering.slicer =
        hk_f_follows_slices(library) ? hk_f_slicer_new(library) : nullptr;
    lowering.shared = hk_f_table(&lowering);
    unit->kept = lowering.own; /* the IR's names are those of the trees */
    HK_EACH (HkPart, part, source->parts)
        if (part->kind == HK_PART_MODULE)
            damage_of(&lowering, hk_f_procedure(&lowering, part));
        else if (!part->is_interface)
            hk_f_prepare(&lowering, hk_f_procedure(&lowering, part));
    HK_EACH (HkProcedure, procedure, lowering.queue)
        lower_procedure(&lowering, procedure);
    return unit;
}
