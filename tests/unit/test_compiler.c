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
    return found ? hk_compiler_new(&(HkCompilerSetup){.source = "tree.c"}, NULL) : NULL;
}

static int count_files(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    int count = 0;
    while (g_dir_read_name(listing))
        count++;
    return count;
}

static void assert_prints(HkCompiler *compiler, const char *plain_c, const char *expected)
{
    const char *objects[] = {
        hk_compiler_compile(compiler, hk_compiler_source(compiler), HK_TO_OBJECT, NULL, NULL),
        hk_compiler_compile_c(compiler, hk_compiler_write(compiler, "plain.c", plain_c, NULL), NULL, NULL),
        NULL};
    assert_non_null(objects[0]);
    const char *program = hk_compiler_link(compiler, objects, NULL, NULL);
    assert_non_null(program);
    g_autofree char *output = hk_child_output((const char *[]){program, NULL}, false, NULL);
    assert_string_equal(output, expected);
}

static void modules_are_compiled_in_order_and_elsewhere(G_GNUC_UNUSED void **state)
{
    g_autoptr(HkCompiler) tree = new_tree("gfortran");
    if (!tree)
        skip();
    hk_compiler_write(tree, "z z.f90", "module low\ninteger :: a = 2\nend\n", NULL);
    hk_compiler_write(tree, "a.f90", "module high\nUSE, NON_INTRINSIC :: Low\ninteger :: b = 3\nend\n", NULL);
    const char *path =
                   hk_compiler_write(tree, "main.f90", "use high, only: a, b\ncall show(a*b)\nend\n", NULL),
               *flags[] = {"-I", hk_compiler_folder(tree), NULL};
    g_autoptr(HkFortranLibrary) library = hk_fortran_library_new(flags, NULL);
    hk_fortran_add(library, path, flags);
    g_auto(GStrv) modules = hk_fortran_needed_files(library, path);
    g_autoptr(HkCompiler) compiler =
        hk_compiler_new(&(HkCompilerSetup){path, .modules = (const char *const *)modules}, NULL);
    assert_prints(compiler, "#include <stdio.h>\nvoid show_(int *i) { printf(\"%d\", *i); }\n", "6");
    assert_int_equal(count_files(hk_compiler_folder(tree)), 3);
}

static void a_builds_own_outputs_are_not_written(G_GNUC_UNUSED void **state)
{
    g_autoptr(HkCompiler) tree = new_tree("cc");
    const char *path = hk_compiler_write(tree, "k.c", "int k = K;\n", NULL);
    g_autofree char *output = g_strconcat(path, ".o", NULL);
    const char *entry[] = {"ccache", "gcc", "-O1",  "-D", "K=7", "-MD", "-MF",
                           output,   "-o",  output, "-c", path,  NULL};
    HkCompiler *compiler = hk_compiler_new(&(HkCompilerSetup){path, "env cc", entry}, NULL);
    assert_string_equal(hk_compiler_flags(compiler), "-O1");
    assert_prints(compiler, "#include <stdio.h>\nextern int k;\nint main(void) { printf(\"%d\", k); }\n",
                  "7");
    g_autofree char *folder = g_strdup(hk_compiler_folder(compiler));
    hk_compiler_free(compiler);
    assert_false(g_file_test(folder, G_FILE_TEST_EXISTS));
    assert_int_equal(count_files(hk_compiler_folder(tree)), 1);
}

static void a_failure_quotes_the_compiler(G_GNUC_UNUSED void **state)
{
    g_autoptr(HkCompiler) compiler = new_tree("cc");
    g_autoptr(GError) error = NULL;
    const char *path = hk_compiler_write(compiler, "k.c", "#warning first\n#error second\n", NULL);
    assert_null(hk_compiler_compile(compiler, path, HK_TO_ASSEMBLY, NULL, &error));
    assert_non_null(strstr(error->message, "k.c:2:2: error:"));
    assert_null(strstr(error->message, "#warning"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(modules_are_compiled_in_order_and_elsewhere),
                                       cmocka_unit_test(a_builds_own_outputs_are_not_written),
                                       cmocka_unit_test(a_failure_quotes_the_compiler)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
