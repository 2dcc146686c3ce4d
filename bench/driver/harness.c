#include "bench/driver/harness.h"

#include "bench/driver/glue.h"
#include "support/embedded.h"

#include <string.h>

struct HkHarness {
    HkArena *arena;
    const HkUnit *unit;
    HkCompiler *compiler;
    HkList linked, objects; /* char: further sources, and what has been made of them */
    const char *runtime;    /* the object of probes/driver */
    GHashTable *programs;   /* by the text of their glue */
};

static const char *const *ended(HkArena *arena, const HkList *list)
{
    const char **words = HK_NEW_ARRAY(arena, const char *, list->count + 1);
    HK_EACH (const char, word, *list)
        words[word_index] = word;
    return words;
}

HkHarness *hk_harness_new(const HkCompilerSetup *setup, const HkUnit *unit, bool uses_openmp, GError **error)
{
    HkArena *arena = hk_arena_new();
    g_autoptr(HkHarness) harness =
        HK_MAKE(arena, HkHarness, arena, unit, .programs = g_hash_table_new(g_str_hash, g_str_equal));
    HkList flags = {};
    for (const char *const *flag = setup->flags; flag && *flag; flag++) {
        uses_openmp &= !strstr(*flag, "openmp");
        if (!g_str_has_prefix(*flag, "-std=f")) /* the glue needs loc() */
            hk_list_add(arena, &flags, *flag);
    }
    if (uses_openmp)
        hk_list_add(arena, &flags, "-fopenmp");

    HkCompilerSetup own = *setup;
    own.flags = ended(arena, &flags), own.modules = nullptr;
    return (harness->compiler = hk_compiler_new(&own, error)) ? g_steal_pointer(&harness) : nullptr;
}

void hk_harness_free(HkHarness *harness)
{
    g_clear_pointer(&harness->compiler, hk_compiler_free);
    g_hash_table_unref(harness->programs);
    hk_arena_free(harness->arena);
}

void hk_harness_link_also(HkHarness *harness, const char *source)
{
    hk_list_add_text(harness->arena, &harness->linked, hk_arena_printf(harness->arena, "%s", source));
}

HkCompiler *hk_harness_compiler(const HkHarness *harness)
{
    return harness->compiler;
}

static const char *compile_c(HkHarness *harness, const char *name, const char *text, GError **error)
{
    const char *path = hk_compiler_write(harness->compiler, name, text, error);
    return path ? hk_compiler_compile_c(harness->compiler, path,
                                        (const char *[]){"-O1", "-std=gnu11", "-D_GNU_SOURCE", "-fwrapv",
                                                         "-fno-strict-aliasing", "-w", nullptr},
                                        error)
                : nullptr;
}

/* As one file, since starting the compiler costs more than any of them. */
static bool build_runtime(HkHarness *harness, GError **error)
{
    static const char folder[] = "probes/driver/";
    g_autoptr(GString) all = g_string_new(nullptr);
    for (const HkEmbedded *file = hk_embedded; !harness->runtime && file->path; file++) {
        const char *name = g_str_has_prefix(file->path, folder) ? file->path + strlen(folder) : nullptr;
        if (name && g_str_has_suffix(name, ".c"))
            g_string_append(all, file->text);
        else if (name && !hk_compiler_write(harness->compiler, name, file->text, error))
            return false;
    }
    return harness->runtime || (harness->runtime = compile_c(harness, "hk_runtime.c", all->str, error));
}

/* The rest of the user's file may call what is nowhere at hand. That only matters if the kernel gets there.
 */
static const char *link_program(HkHarness *harness, const char *glue, HkList objects, GError **error)
{
    if (!glue || !build_runtime(harness, error))
        return nullptr;
    hk_list_add(harness->arena, &objects, glue);
    hk_list_add(harness->arena, &objects, harness->runtime);
    return hk_compiler_link(
        harness->compiler, ended(harness->arena, &objects),
        (const char *[]){"-no-pie",
                         "-Wl,--wrap=main,--unresolved-symbols=ignore-all,--allow-multiple-definition",
                         nullptr},
        error);
}

static bool add_object(HkHarness *harness, HkList *objects, const char *object)
{
    if (object)
        hk_list_add(harness->arena, objects, object);
    return object != nullptr;
}

static const char *compile_text(HkHarness *harness, const char *name, const char *text,
                                const char *const *flags, GError **error)
{
    const char *path = hk_compiler_write(harness->compiler, name, text, error);
    return path ? hk_compiler_compile(harness->compiler, path, HK_TO_OBJECT, flags, error) : nullptr;
}

/* The compiler gets the headers that the analysis had: an empty one for each that is missing, and where there
 * is no MPI, the stand-in. */
static bool write_headers(HkHarness *harness, GError **error)
{
    HK_EACH (const char, name, harness->unit->missing)
        if (!strstr(name, "..") &&
            !hk_compiler_write(harness->compiler, hk_arena_printf(harness->arena, "hk_headers/%s", name), "",
                               error))
            return false;
    return hk_compiler_write(harness->compiler, "hk_headers/mpi.h",
                             hk_embedded_text("analyzer/c/include/mpi.h"), error);
}

/* The glue follows the user's file, and so can name what is static. */
static const char *compile_with_source(HkHarness *harness, const char *glue, GError **error)
{
    const char *source = hk_compiler_source(harness->compiler), *mended = harness->unit->mended;
    g_autofree char *folder = g_path_get_dirname(source), *name = g_path_get_basename(source);
    source = mended ? hk_compiler_write(harness->compiler,
                                        hk_arena_printf(harness->arena, "hk_mended/%s", name), mended, error)
                    : source;
    return source && write_headers(harness, error)
               ? compile_text(harness, hk_arena_printf(harness->arena, "hk_glue%s", strrchr(name, '.')), glue,
                              (const char *[]){"-w", "-include", source, "-idirafter", "hk_headers",
                                               mended ? "-iquote" : nullptr, folder, nullptr},
                              error)
               : nullptr;
}

/* The loops over a module's point-wise procedure join its file, so that it can be inlined into them. Any
 * other glue stands apart, so that nothing is known of the arguments. Returns the object that holds the glue.
 */
static const char *compile_slice(HkHarness *harness, const HkInputs *inputs, const char *glue,
                                 HkList *objects, GError **error)
{
    const HkFunction *callee = inputs->entry->callee;
    bool joins = callee->host && inputs->entry->counters.count > 0;
    const char *joined = nullptr, *quiet[] = {"-w", nullptr};
    HK_EACH (const HkSliceFile, file, inputs->slice.files) {
        bool takes_glue = joins && file->is_own;
        const char *text = takes_glue
                               ? hk_arena_printf(inputs->arena, "%s# 1 \"hk_glue\"\n%s", file->text, glue)
                               : file->text,
                   *object = compile_text(harness, file->name, text, quiet, error);
        if (!object)
            return nullptr;
        if (takes_glue)
            joined = object;
        else
            hk_list_add(harness->arena, objects, object);
    }
    return joined ? joined
                  : compile_text(harness, callee->is_fixed_form ? "hk_glue.f" : "hk_glue.f90", glue, quiet,
                                 error);
}

static bool compile_linked(HkHarness *harness, GError **error)
{
    for (int i = harness->objects.count; i < harness->linked.count; i++)
        if (!add_object(harness, &harness->objects,
                        hk_compiler_compile(harness->compiler, harness->linked.items[i], HK_TO_OBJECT,
                                            nullptr, error)))
            return false;
    return true;
}

static const char *build(HkHarness *harness, const HkInputs *inputs, const char *text, GError **error)
{
    HkList objects = {};
    const char *idle = hk_glue_idle(inputs),
               *glue = inputs->entry->callee->is_fortran
                           ? compile_slice(harness, inputs, text, &objects, error)
                           : compile_with_source(harness, text, error);
    if (!glue || !compile_linked(harness, error) ||
        (idle && !add_object(harness, &objects, compile_c(harness, "hk_idle.c", idle, error))))
        return nullptr;
    HK_EACH (const char, object, harness->objects)
        hk_list_add(harness->arena, &objects, object);
    return link_program(harness, glue, objects, error);
}

static const char *remember(HkHarness *harness, const char *text, const char *program)
{
    if (program)
        g_hash_table_insert(harness->programs, (char *)hk_arena_printf(harness->arena, "%s", text),
                            (char *)program);
    return program;
}

const char *hk_harness_build(HkHarness *harness, HkInputs *inputs, GError **error)
{
    const HkFunction *callee = inputs->entry->callee;
    const char *text = callee->is_fortran ? hk_glue_fortran(inputs, error) : hk_glue_c(inputs),
               *program = text ? g_hash_table_lookup(harness->programs, text) : nullptr;
    return program || !text ? program : remember(harness, text, build(harness, inputs, text, error));
}

const char *hk_harness_build_counting(HkHarness *harness, HkInputs *inputs, HkList *pairs, GError **error)
{
    const char *text = hk_glue_counting(inputs, pairs),
               *program = g_hash_table_lookup(harness->programs, text);
    return program ? program
                   : remember(harness, text,
                              link_program(harness, compile_c(harness, "hk_counting.c", text, error),
                                           (HkList){}, error));
}
