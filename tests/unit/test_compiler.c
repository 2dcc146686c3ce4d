/* Builds and runs small programs in each language. */
#include "analyzer/fortran/front.h"
#include "bench/child.h"
#include "bench/compiler.h"
#include "tests/unit/unit.h"

#include <string.h>

/* Its folder stands for the user's. */
static HkCompiler *new_tree(const char *needed)
{
    g_autofree char *found = g_find_program_in_path(needed);
    return found ? hk_compiler_new(&(HkCompilerSetup){.source = "tree.c"}, nullptr) : nullptr;
}

static int count_files(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, nullptr);
    int count = 0;
    while (g_dir_read_name(listing))
        count++;
    return count;
}

static void assert_prints(HkCompiler *compiler, const char *plain_c, const char *expected)
{
    const char *objects[] = {
        hk_compiler_compile(compiler, hk_compiler_source(compiler), HK_TO_OBJECT, nullptr, nullptr),
        hk_compiler_compile_c(compiler, hk_compiler_write(compiler, "plain.c", plain_c, nullptr), nullptr,
                              nullptr),
        nullptr};
    assert_non_null(objects[0]);
    const char *program = hk_compiler_link(compiler, objects, nullptr, nullptr);
    assert_non_null(program);
    g_autofree char *output = hk_child_output((const char *[]){program, nullptr}, false, nullptr);
    assert_string_equal(output, expected);
}

static void modules_are_compiled_in_order_and_elsewhere([[maybe_unused]] void **state)
{
    g_autoptr(HkCompiler) tree = new_tree("gfortran");
    if (!tree)
        skip();
    hk_compiler_write(tree, "z z.f90", "module low\ninteger :: a = 2\nend\n", nullptr);
    hk_compiler_write(tree, "a.f90", "module high\nUSE, NON_INTRINSIC :: Low\ninteger :: b = 3\nend\n",
                      nullptr);
    const char *path = hk_compiler_write(tree, "main.f90", "use high, only: a, b\ncall show(a*b)\nend\n",
                                         nullptr),
               *flags[] = {"-I", hk_compiler_folder(tree), nullptr};
    g_autoptr(HkFortranLibrary) library = hk_fortran_library_new(flags, nullptr);
    hk_fortran_add(library, path, flags);
    g_auto(GStrv) modules = hk_fortran_needed_files(library, path);
    g_autoptr(HkCompiler) compiler =
        hk_compiler_new(&(HkCompilerSetup){path, .modules = (const char *const *)modules}, nullptr);
    assert_prints(compiler, "#include <stdio.h>\nvoid show_(int *i) { printf(\"%d\", *i); }\n", "6");
    assert_int_equal(count_files(hk_compiler_folder(tree)), 3);
}

static void a_builds_own_outputs_are_not_written([[maybe_unused]] void **state)
{
    g_autoptr(HkCompiler) tree = new_tree("cc");
    const char *path = hk_compiler_write(tree, "k.c", "int k = K;\n", nullptr);
    g_autofree char *output = g_strconcat(path, ".o", nullptr);
    const char *entry[] = {"ccache", "gcc", "-O1",  "-D", "K=7", "-MD",  "-MF",
                           output,   "-o",  output, "-c", path,  nullptr};
    HkCompiler *compiler = hk_compiler_new(&(HkCompilerSetup){path, "env cc", entry}, nullptr);
    assert_string_equal(hk_compiler_flags(compiler), "-O1");
    assert_prints(compiler, "#include <stdio.h>\nextern int k;\nint main(void) { printf(\"%d\", k); }\n",
                  "7");
    g_autofree char *folder = g_strdup(hk_compiler_folder(compiler));
    hk_compiler_free(compiler);
    assert_false(g_file_test(folder, G_FILE_TEST_EXISTS));
    assert_int_equal(count_files(hk_compiler_folder(tree)), 1);
}

static void a_failure_quotes_the_compiler([[maybe_unused]] void **state)
{
    g_autoptr(HkCompiler) compiler = new_tree("cc");
    g_autoptr(GError) error = nullptr;
    const char *path = hk_compiler_write(compiler, "k.c", "#warning first\n#error second\n", nullptr);
    assert_null(hk_compiler_compile(compiler, path, HK_TO_ASSEMBLY, nullptr, &error));
    assert_non_null(strstr(error->message, "k.c:2:2: error:"));
    assert_null(strstr(error->message, "#warning"));
}

int main()
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(modules_are_compiled_in_order_and_elsewhere),
                                       cmocka_unit_test(a_builds_own_outputs_are_not_written),
                                       cmocka_unit_test(a_failure_quotes_the_compiler)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
