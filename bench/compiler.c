#include "bench/compiler.h"

#include "analyzer/c/front.h"
#include "analyzer/fortran/front.h"
#include "support/error.h"
#include "support/folder.h"

#include <stdio.h>
#include <string.h>

enum { MOST_ERROR_LINES = 6 };

typedef enum { IN_C, IN_CXX, IN_FORTRAN } Language;

static const struct {
    const char *variable, *usual;
} commands[] = {[IN_C] = {"CC", "cc"}, [IN_CXX] = {"CXX", "c++"}, [IN_FORTRAN] = {"FC", "gfortran"}};

struct HkCompiler {
    HkArena *arena;
    Language language;
    const char *name, *source;
    char *folder;
    HkList command, flags, libraries; /* char; the last are flags for the link alone */
    HkList modules, module_objects;   /* char */
    HkList leniency;                  /* char: flags that let old C compile, and do not change its code */
    int outputs;
};

static void add_all(HkCompiler *compiler, HkList *list, const char *const *words)
{
    for (; words && *words; words++)
        hk_list_add(compiler->arena, list, hk_arena_printf(compiler->arena, "%s", *words));
}

static void extend(HkCompiler *compiler, HkList *list, const HkList *more)
{
    HK_EACH (const char, word, *more)
        hk_list_add(compiler->arena, list, word);
}

/* Dots are left in, since `..` after a link is not the folder before it. */
static const char *absolute(HkCompiler *compiler, const char *path)
{
    g_autofree char *here = g_get_current_dir();
    return g_path_is_absolute(path) ? hk_arena_printf(compiler->arena, "%s", path)
                                    : hk_arena_printf(compiler->arena, "%s/%s", here, path);
}

static const char *command_for(Language language)
{
    const char *set = g_getenv(commands[language].variable);
    return set && *set ? set : commands[language].usual;
}

/* A path with a blank in it needs no quotes. */
static bool find_command(HkCompiler *compiler, const char *text, HkList *command, GError **error)
{
    g_auto(GStrv) words = nullptr;
    if (g_file_test(text, G_FILE_TEST_IS_REGULAR) || !g_shell_parse_argv(text, nullptr, &words, nullptr))
        words = g_strdupv((char *[]){(char *)text, nullptr});
    g_autofree char *found = g_find_program_in_path(words[0]);
    if (!found)
        return hk_fail(error, "habakkuk",
                       "cannot find the compiler %s; install it, or name another with --cc", words[0]);
    hk_list_add(compiler->arena, command, absolute(compiler, found));
    for (char **word = words + 1; *word; word++)
        hk_list_add(compiler->arena, command,
                    strchr(*word, '/') && g_file_test(*word, G_FILE_TEST_EXISTS)
                        ? absolute(compiler, *word)
                        : hk_arena_printf(compiler->arena, "%s", *word));
    return true;
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* How many words, from this one on, say what the build reads and writes, or what it refuses. */
static int words_to_drop(const char *const *flag)
{
    if (hk_is_one_of(*flag, "-o -MF -MT -MQ -MJ -J -module -module-dir"))
        return flag[1] ? 2 : 1;
    if (**flag != '-')
        return hk_fortran_is_source(*flag) || hk_c_is_source(*flag);
    return matches("^-(-|c|S|E|MM?D?|MP|MG|M[FTQJ].+|J.+|Wp,-M.*|Werror.*|pedantic-errors|save-temps.*)$",
                   *flag);
}

/* One command line serves a tree, whose files are not all in the language that -std= speaks of. */
static bool is_foreign(Language language, const char *flag)
{
    static const char *const own[] = {[IN_C] = "^-std=(c|gnu|iso)[0-9]",
                                      [IN_CXX] = "^-std=(c|gnu)[+][+]",
                                      [IN_FORTRAN] = "^-std=(f[0-9]|gnu$|legacy)"};
    return g_str_has_prefix(flag, "-std=") && !matches(own[language], flag);
}

static void add_flags(HkCompiler *compiler, const char *const *flags)
{
    static const char *const with_path = "-I -L -isystem -iquote -idirafter --sysroot";
    for (const char *const *flag = flags; flag && *flag; flag++) {
        int dropped = words_to_drop(flag);
        const char *word = *flag, *before = flag == flags ? "" : flag[-1];
        if (dropped || is_foreign(compiler->language, word)) {
            flag += MAX(dropped, 1) - 1;
            continue;
        }
        bool is_file =
            *word != '-' && !hk_is_one_of(before, "-D -U -x") && g_file_test(word, G_FILE_TEST_EXISTS);
        if (is_file || hk_is_one_of(before, with_path))
            word = absolute(compiler, word);
        else if (matches("^-[IL].", word))
            word = hk_arena_printf(compiler->arena, "%.2s%s", word, absolute(compiler, word + 2));
        hk_list_add(compiler->arena,
                    matches("^-l.|^[^-].*[.](a|o|so)$", word) && strcmp(before, "-D") != 0
                        ? &compiler->libraries
                        : &compiler->flags,
                    hk_arena_printf(compiler->arena, "%s", word));
    }
}

/* From the first line that speaks of an error, with the place that gfortran prints before it, and without the
 * source that is quoted. */
static char *first_errors(const char *said)
{
    g_auto(GStrv) lines = g_strsplit(said, "\n", -1);
    int count = (int)g_strv_length(lines), first = 0;
    while (first < count && !matches("(?i)error|undefined", lines[first]))
        first++;
    bool has_place_before = first < count && matches("^(Fatal )?Error", lines[first]);
    while (has_place_before && first > 0 && !matches(":[0-9]+:[0-9]+:$", lines[first]))
        first--;
    GString *text = g_string_new(nullptr);
    for (int i = first < count ? first : 0, kept = 0; i < count && kept < MOST_ERROR_LINES; i++)
        if (*lines[i] && !matches("^ *[0-9]* [|]|^compilation terminated", lines[i]))
            g_string_append_printf(text, "\n  %s", lines[i]), kept++;
    return g_string_free(text, FALSE);
}

/* Completes the command with its output, which it returns. `action` is for the message. */
static const char *run(HkCompiler *compiler, HkList argv, const char *suffix, const char *action,
                       GError **error)
{
    const char *output =
        hk_arena_printf(compiler->arena, "%s/made-%d%s", compiler->folder, ++compiler->outputs, suffix);
    add_all(compiler, &argv, (const char *[]){"-o", output, nullptr});
    char **words = HK_NEW_ARRAY(compiler->arena, char *, argv.count + 1);
    memcpy((void *)words, (void *)argv.items, sizeof *words * (size_t)argv.count);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    g_autofree char *printed = nullptr, *said = nullptr;
    g_autoptr(GError) cause = nullptr;
    int status = 0;
    if (g_spawn_sync(compiler->folder, words, environment, G_SPAWN_DEFAULT, nullptr, nullptr, &printed, &said,
                     &status, &cause) &&
        g_spawn_check_wait_status(status, &cause) && g_file_test(output, G_FILE_TEST_EXISTS))
        return output;
    g_autofree char *errors = first_errors(said && *said         ? said
                                           : printed && *printed ? printed
                                           : cause               ? cause->message
                                                                 : "it wrote nothing");
    g_autofree char *name = g_path_get_basename(words[0]);
    hk_fail(error, compiler->source, "%s cannot %s; give the flags of its build with --cflags, -I or -p:%s",
            name, action, errors);
    return nullptr;
}

static HkList command_with_flags(HkCompiler *compiler)
{
    HkList argv = {};
    extend(compiler, &argv, &compiler->command);
    extend(compiler, &argv, &compiler->leniency);
    extend(compiler, &argv, &compiler->flags);
    return argv;
}

static const char *translate(HkCompiler *compiler, HkList argv, const char *path, HkCompilerOutput output,
                             GError **error)
{
    g_autofree char *name = g_path_get_basename(path), *action = g_strconcat("compile ", name, nullptr);
    add_all(compiler, &argv,
            (const char *[]){output == HK_TO_OBJECT ? "-c" : "-S", absolute(compiler, path), nullptr});
    return run(compiler, argv, output == HK_TO_OBJECT ? ".o" : ".s", action, error);
}

static bool knows_flag(HkCompiler *compiler, const char *flag)
{
    static const char *const names[] = {
        [IN_C] = "empty.c", [IN_CXX] = "empty.cpp", [IN_FORTRAN] = "empty.f90"};
    const char *path = hk_compiler_write(compiler, names[compiler->language],
                                         compiler->language == IN_FORTRAN ? "end\n" : "int i;\n", nullptr);
    HkList argv = command_with_flags(compiler);
    hk_list_add(compiler->arena, &argv, flag);
    return path && translate(compiler, argv, path, HK_TO_ASSEMBLY, nullptr);
}

static void add_default_flags(HkCompiler *compiler, const HkCompilerSetup *setup)
{
#ifdef __x86_64__
    static const char *const native[] = {"-march=native", nullptr};
#else
    static const char *const native[] = {"-mcpu=native", nullptr};
#endif
    bool has_own = setup->has_own_flags;
    for (const char *const *flag = setup->file_flags; flag && *flag; flag++)
        has_own |= g_str_has_prefix(*flag, "-O");
    if (has_own)
        return;
    const char *const *target = setup->targets && *setup->targets ? setup->targets : native;
    while (target[1] && !knows_flag(compiler, *target))
        target++;
    add_all(compiler, &compiler->flags, (const char *[]){"-O3", *target, nullptr});
}

HkCompiler *hk_compiler_new(const HkCompilerSetup *setup, GError **error)
{
    HkArena *arena = hk_arena_new();
    g_autoptr(HkCompiler) compiler = HK_MAKE(arena, HkCompiler, arena,
                                             hk_fortran_is_source(setup->source) ? IN_FORTRAN
                                             : hk_c_is_cxx(setup->source)        ? IN_CXX
                                                                                 : IN_C);
    compiler->source = absolute(compiler, setup->source);
    compiler->name =
        hk_arena_printf(arena, "%s", setup->command ? setup->command : command_for(compiler->language));
    if (!find_command(compiler, compiler->name, &compiler->command, error))
        return nullptr;
    if (!(compiler->folder = hk_folder_new(error)))
        return nullptr;
    if (setup->standard)
        add_all(compiler, &compiler->leniency,
                (const char *[]){setup->standard, "-Wno-error=implicit-function-declaration",
                                 "-Wno-error=implicit-int", "-Wno-error=int-conversion",
                                 "-Wno-error=incompatible-pointer-types", nullptr});
    add_default_flags(compiler, setup);
    const char *const *file_flags = setup->file_flags;
    while (file_flags && *file_flags && **file_flags != '-')
        file_flags++;
    add_flags(compiler, file_flags);
    add_flags(compiler, setup->flags);
    add_all(compiler, &compiler->modules, setup->modules);
    return g_steal_pointer(&compiler);
}

void hk_compiler_free(HkCompiler *compiler)
{
    g_clear_pointer(&compiler->folder, hk_folder_free);
    hk_arena_free(compiler->arena);
}

const char *hk_compiler_name(const HkCompiler *compiler)
{
    return compiler->name;
}

const char *hk_compiler_flags(const HkCompiler *compiler)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    HK_EACH (const char, flag, compiler->flags)
        if (matches("^-[^DUILWi]", flag))
            g_string_append_printf(text, "%s%s", text->len ? " " : "", flag);
    return hk_arena_printf(compiler->arena, "%s", text->str);
}

const char *hk_compiler_folder(const HkCompiler *compiler)
{
    return compiler->folder;
}

const char *hk_compiler_source(const HkCompiler *compiler)
{
    return compiler->source;
}

const char *hk_compiler_write(HkCompiler *compiler, const char *name, const char *text, GError **error)
{
    const char *path = hk_arena_printf(compiler->arena, "%s/%s", compiler->folder, name);
    g_autoptr(GError) cause = nullptr;
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    if (g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &cause))
        return path;
    hk_fail(error, path, "%s; set TMPDIR to a folder with room", cause->message);
    return nullptr;
}

/* Assembly needs only what the modules declare, which is quickest to make unoptimised. */
static bool compile_modules(HkCompiler *compiler, HkCompilerOutput output, GError **error)
{
    for (int i = compiler->module_objects.count; i < compiler->modules.count; i++) {
        HkList argv = command_with_flags(compiler);
        if (output == HK_TO_ASSEMBLY)
            hk_list_add(compiler->arena, &argv, "-O0");
        const char *object = translate(compiler, argv, compiler->modules.items[i], HK_TO_OBJECT, error);
        if (!object)
            return false;
        hk_list_add(compiler->arena, &compiler->module_objects, object);
    }
    return true;
}

const char *hk_compiler_compile(HkCompiler *compiler, const char *path, HkCompilerOutput output,
                                const char *const *extra, GError **error)
{
    HkList argv = command_with_flags(compiler);
    add_all(compiler, &argv, extra);
    return compile_modules(compiler, output, error) ? translate(compiler, argv, path, output, error)
                                                    : nullptr;
}

const char *hk_compiler_compile_c(HkCompiler *compiler, const char *path, const char *const *extra,
                                  GError **error)
{
    HkList argv = {};
    if (compiler->language == IN_C)
        extend(compiler, &argv, &compiler->command);
    else if (!find_command(compiler, command_for(IN_C), &argv, error))
        return nullptr;
    hk_list_add(compiler->arena, &argv, "-O2");
    add_all(compiler, &argv, extra);
    return translate(compiler, argv, path, HK_TO_OBJECT, error);
}

const char *hk_compiler_link(HkCompiler *compiler, const char *const *objects, const char *const *extra,
                             GError **error)
{
    HkList argv = command_with_flags(compiler);
    add_all(compiler, &argv, objects);
    extend(compiler, &argv, &compiler->module_objects);
    extend(compiler, &argv, &compiler->libraries);
    add_all(compiler, &argv, extra);
    hk_list_add(compiler->arena, &argv, "-lm");
    return run(compiler, argv, "", "link it", error);
}
