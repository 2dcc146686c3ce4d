/* --compiled: a file's assembly, with what llvm-mca says of it. */
#include "analyzer/c/front.h"
#include "bench/mca.h"
#include "cli/cli.h"
#include "roofline/compiled/listing.h"
#include "support/error.h"

#include <string.h>

/* A compiler that is older than the CPU still knows its instruction set. */
static const char *const *targets_of(HkArena *arena, const HkMachine *machine)
{
    if (hk_machine_is_host(machine))
        return nullptr;
    int bits = machine->width_bits[machine->width_count - 1];
    const char **flags = HK_NEW_ARRAY(arena, const char *, 3), **next = flags;
    if (machine->cpu)
        *next++ = hk_arena_printf(arena, "-m%s=%s", machine->is_arm ? "cpu" : "arch", machine->cpu);
    if (!machine->is_arm)
        *next = bits >= 512                                ? "-march=x86-64-v4"
                : bits < 256                               ? "-march=x86-64"
                : machine->costs[HK_WORK_FMA][0][0].exists ? "-march=x86-64-v3"
                                                           : "-mavx";
    return flags;
}

/* A static function would be inlined and dropped. With its address taken it keeps a copy for any arguments,
 * which is what the analysis describes and what `bench` times. nullptr if there is none. */
static char *keep_functions(const HkUnit *unit)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    HK_EACH (const HkFunction, function, unit->functions)
        if (function->is_reported && function->is_private && function->loops.count > 0)
            g_string_append_printf(text, "void (*habakkuk_keeps_%d)(void) = (void (*)(void))%s;\n",
                                   function_index, function->name);
    return text->len ? g_strdup(text->str) : nullptr;
}

static const char *compile(HkCompiler *compiler, const HkUnit *unit, const char *path, GError **error)
{
    g_autofree char *kept = hk_fortran_is_source(path) || hk_c_is_cxx(path) ? nullptr : keep_functions(unit);
    const char *source = hk_compiler_source(compiler), *made = nullptr;
    const char *flags[] = {"-include", source, "-g", "-fno-lto", nullptr};
    const char *wrapper = kept ? hk_compiler_write(compiler, "kept.c", kept, nullptr) : nullptr;
    if (wrapper)
        made = hk_compiler_compile(compiler, wrapper, HK_TO_ASSEMBLY, flags, nullptr);
    if (!strstr(hk_compiler_flags(compiler), "-flto"))
        flags[3] = nullptr;
    return made ? made : hk_compiler_compile(compiler, source, HK_TO_ASSEMBLY, flags + 2, error);
}

/* No files if a procedure with a loop needs what is not in reach. The compiler may still find that, in a
 * module file of the user's build. */
static HkSlice slice_of_loops(const HkCompilerSetup *setup, const HkUnit *unit, HkArena *arena)
{
    HkList functions = {};
    HK_EACH (const HkFunction, function, unit->functions)
        if (function->is_fortran && function->is_reported && function->loops.count > 0)
            hk_list_add(arena, &functions, function);
    return functions.count > 0 ? hk_fortran_slice(setup->library, setup->source, &functions, arena)
                               : (HkSlice){};
}

/* The files before its own need only declare things, which is quickest unoptimised. */
static const char *compile_slice(HkCompiler *compiler, const HkSlice *slice, GError **error)
{
    HK_EACH (const HkSliceFile, file, slice->files) {
        const char *flags[] = {file->is_own ? "-g" : "-O0",
                               strstr(hk_compiler_flags(compiler), "-flto") ? "-fno-lto" : nullptr, nullptr},
                   *path = hk_compiler_write(compiler, file->name, file->text, error),
                   *made = path ? hk_compiler_compile(compiler, path, HK_TO_ASSEMBLY, flags, error) : nullptr;
        if (!made || file->is_own)
            return made;
    }
    g_assert_not_reached();
}

static bool ask_mca(HkListing *listing, const HkMachine *machine, const char *path, GError **error)
{
    if (listing->is_arm != machine->is_arm && machine->cpu)
        return hk_fail(error, path,
                       "%s makes code for another architecture than %s's; name a cross-compiler with --cc",
                       listing->compiler, machine->name);
    g_autofree char *questions = hk_listing_questions(listing);
    if (!*questions || listing->fault)
        return true;
    g_autofree char *answers =
        hk_mca_table(questions, listing->is_arm, machine->cpu ? machine->cpu : "native", error);
    /* Another release of LLVM may know the host by another name. */
    if (!answers && hk_machine_is_host(machine) &&
        (answers = hk_mca_table(questions, listing->is_arm, "native", nullptr)))
        g_clear_error(error);
    return answers &&
           (hk_listing_take_answers(listing, answers, machine) ||
            hk_fail(error, path, "llvm-mca does not know all its instructions; install a later llvm"));
}

static bool fill_listing(HkListing *listing, HkCompilerSetup setup, const HkMachine *machine,
                         const HkUnit *unit, GError **error)
{
    setup.targets = targets_of(listing->arena, machine);
    HkSlice slice = slice_of_loops(&setup, unit, listing->arena);
    setup.modules = slice.files.count > 0 ? nullptr : setup.modules;
    g_autoptr(HkCompiler) compiler = hk_compiler_new(&setup, error);
    const char *assembly = !compiler               ? nullptr
                           : slice.files.count > 0 ? compile_slice(compiler, &slice, error)
                                                   : compile(compiler, unit, setup.source, error);
    g_autofree char *text = nullptr;
    if (!assembly || !g_file_get_contents(assembly, &text, nullptr, error))
        return false;
    listing->compiler = hk_arena_printf(listing->arena, "%s", hk_compiler_name(compiler));
    listing->flags = hk_arena_printf(listing->arena, "%s", hk_compiler_flags(compiler));
    hk_listing_read(listing, text, machine);
    return ask_mca(listing, machine, setup.source, error);
}

static const char *why_not_compiled(const HkMachine *machine, const HkUnit *unit)
{
    bool has_loops = false, is_for_gpu = machine->gpu.multiprocessors > 0;
    HK_EACH (const HkFunction, function, unit->functions) {
        has_loops |= function->is_reported && function->loops.count > 0;
        is_for_gpu |= function->is_gpu_kernel;
    }
    return is_for_gpu ? "only code for CPUs is read from the compiler" : has_loops ? nullptr : HK_LACKS_LOOP;
}

HkListing *hk_listing_for(const HkCompilerSetup *setup, const HkMachine *machine, const HkUnit *unit,
                          GError **error)
{
    HkListing *listing = hk_listing_new();
    listing->fault = why_not_compiled(machine, unit);
    g_autoptr(GError) cause = nullptr;
    if (listing->fault || fill_listing(listing, *setup, machine, unit, &cause))
        return listing;
    const char *what = strstr(cause->message, "error: ")
                           ? strstr(cause->message, "error: ") + strlen("error: ")
                           : cause->message;
    listing->fault = hk_arena_printf(listing->arena, "%.*s", (int)strcspn(what, ";\n"), what);
    g_propagate_error(error, g_steal_pointer(&cause));
    return listing;
}
