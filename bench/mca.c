#include "bench/mca.h"

#include "bench/child.h"
#include "support/error.h"
#include "support/folder.h"

char *hk_mca_table(const char *instructions, bool is_arm, const char *cpu, GError **error)
{
    g_autofree char *program = hk_child_find("llvm-mca"), *flag = g_strconcat("-mcpu=", cpu, nullptr);
    if (!program) {
        hk_fail(error, "habakkuk", "llvm-mca is not installed; install the package llvm-22");
        return nullptr;
    }
    char *folder = hk_folder_new(error);
    if (!folder)
        return nullptr;
    g_autofree char *path = g_build_filename(folder, "loops.s", nullptr);
    const char *argv[] = {program,  is_arm ? "-mtriple=aarch64" : "-mtriple=x86_64",
                          flag,     "--instruction-tables",
                          "--json", path,
                          nullptr};
    char *output =
        g_file_set_contents(path, instructions, -1, error) ? hk_child_output(argv, false, error) : nullptr;
    hk_folder_free(folder);
    return output;
}
