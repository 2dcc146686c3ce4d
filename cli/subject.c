/* Reads the file that is to be timed, and picks its functions. */
#include "analyzer/program.h"
#include "cli/bench.h"
#include "support/error.h"

#include <string.h>

/* A slice holds only the lines that were read, so those for OpenMP are read wherever that may be turned on.
 */
static const char *const *fortran_flags(const HkArguments *arguments, GHashTable *database, const char *path)
{
    g_autoptr(GPtrArray) flags = hk_flags_for(arguments, database, path);
    if (arguments->request.run.threads > 1 || !arguments->has_own_cflags)
        g_ptr_array_insert(flags, (int)flags->len - 1, "-fopenmp");
    return hk_arena_copy(arguments->arena, (void *)flags->pdata, flags->len * sizeof *flags->pdata);
}

static void add_fortran(const HkSubject *subject, const HkArguments *arguments, GHashTable *database,
                        const char *path)
{
    if (hk_fortran_is_source(path))
        hk_fortran_add(subject->library, path, fortran_flags(arguments, database, path));
}

bool hk_subject_open(HkSubject *subject, const HkArguments *arguments, GHashTable *database,
                     const HkHeaders *headers, const char *path, char **others, GError **error)
{
    *subject = (HkSubject){hk_fortran_library_new(fortran_flags(arguments, nullptr, path), headers)};
    hk_fortran_follow_slices(subject->library);
    add_fortran(subject, arguments, database, path);
    for (char **other = others; other && *other; other++)
        add_fortran(subject, arguments, database, *other);
    subject->others = others;
    if (!(subject->unit = hk_read_unit(arguments, database, headers, subject->library, path, error)))
        return false;
    if (subject->unit->errors.count > 0 && !subject->unit->mended) {
        g_set_error_literal(error, hk_error_domain(), 0, subject->unit->errors.items[0]);
        return false;
    }
    subject->setup = hk_compiler_setup_for(arguments, database, subject->library, path, subject->unit);
    return true;
}

void hk_subject_clear(HkSubject *subject)
{
    hk_subject_use_compiler(subject, nullptr);
    g_clear_pointer(&subject->unit, hk_unit_free);
    g_clear_pointer(&subject->library, hk_fortran_library_free);
}

static bool computes(HkProgram *program, const HkFunction *function)
{
    HkList kernels = {}, skipped = {};
    if (function->why_unread || function->damage || function->why_uncallable ||
        strcmp(function->name, "main") == 0)
        return false;
    HkSizes sizes = hk_program_sizes(program, function);
    hk_find_kernels(&sizes, false, &kernels, &skipped);
    HK_EACH (const HkKernel, kernel, kernels)
        if (kernel->loop->stmt || kernel->counts.flops > 0)
            return true;
    return false;
}

HkList hk_subject_pick(const HkSubject *subject, const HkRequest *request, GError **error)
{
    HkArena *arena = subject->unit->arena;
    HkList picked = {}, names = {};
    g_autoptr(HkProgram) program = hk_program_new(subject->unit, &(HkOptions){});
    HK_EACH (const HkFunction, function, subject->unit->functions) {
        if (function->is_reported)
            hk_list_add(arena, &names, function->name);
        if (hk_request_picks(request, function) &&
            (request->functions || request->line || computes(program, function)))
            hk_list_add(arena, &picked, function);
    }
    const char *lacking = nullptr;
    for (const char *const *wanted = request->functions; wanted && *wanted; wanted++) {
        bool is_found = false;
        HK_EACH (const HkFunction, function, picked)
            is_found |= hk_function_is_called(function, *wanted);
        lacking = is_found ? lacking : hk_arena_printf(arena, "no function is named %s", *wanted);
    }
    if (!lacking && picked.count > 0)
        return picked;
    if (subject->unit->errors.count > 0) {
        g_set_error_literal(error, hk_error_domain(), 0, subject->unit->errors.items[0]);
        return (HkList){};
    }
    hk_fail(error, subject->setup.source, "%s; %s%s",
            lacking         ? lacking
            : request->line ? "no function holds that line"
                            : "no function that a driver can call holds a kernel",
            names.count ? "give --function one of " : "the source defines none",
            hk_list_join(arena, &names, "and", 20));
    return (HkList){};
}

HkInputs *hk_subject_inputs(const HkSubject *subject, const HkFunction *function, const HkOptions *options,
                            const HkWishes *wishes, GError **error)
{
    if (function->damage) {
        g_set_error_literal(error, hk_error_domain(), 0, subject->unit->errors.items[0]);
        return nullptr;
    }
    if (function->why_unread) {
        hk_inputs_fail(&(HkEntry){function}, error, "%s", function->why_unread);
        return nullptr;
    }
    HkSlice slice = function->is_fortran && !function->why_uncallable
                        ? hk_fortran_slice(subject->library, subject->setup.source,
                                           &(HkList){(void *[]){(void *)function}, 1}, function->arena)
                        : (HkSlice){};
    if (slice.lacks) {
        hk_inputs_fail(
            &(HkEntry){function}, error,
            "it needs %s, whose declaration is not in reach; name the folder of its source with -I DIR",
            slice.lacks);
        return nullptr;
    }
    g_autoptr(HkProgram) program = hk_program_new(subject->unit, options);
    HkSizes sizes = hk_program_sizes(program, function);
    HkEntry entry = hk_entry_for(&sizes);
    HkList passed = {};
    HK_EACH (const HkSetting, setting, sizes.passed)
        if (entry.function == function)
            hk_list_add(function->arena, &passed, hk_arena_copy(function->arena, setting, sizeof *setting));
    sizes.passed = passed;
    HkInputs *inputs =
        hk_inputs_new(hk_arena_copy(function->arena, &entry, sizeof entry), &sizes, wishes, error);
    if (inputs)
        inputs->slice = slice;
    return inputs;
}

HkHarness *hk_subject_harness(HkSubject *subject, const HkInputs *inputs, int threads, GError **error)
{
    bool uses_openmp = threads > 1 || (inputs->has_directives && !subject->setup.has_own_flags);
    HkHarness **harness = &subject->harnesses[uses_openmp];
    if (!*harness && !(*harness = hk_harness_new(&subject->setup, subject->unit, uses_openmp, error)))
        return nullptr;
    for (char **other = subject->others; other && *other; other++)
        if (!hk_fortran_is_source(*other) || !inputs->entry->callee->is_fortran)
            hk_harness_link_also(*harness, *other);
    return *harness;
}

void hk_subject_use_compiler(HkSubject *subject, const char *command)
{
    g_clear_pointer(&subject->harnesses[0], hk_harness_free);
    g_clear_pointer(&subject->harnesses[1], hk_harness_free);
    subject->setup.command = command;
}
