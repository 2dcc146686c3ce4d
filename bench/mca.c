#include "bench/mca.h"

#include "bench/child.h"
#include "support/error.h"

#include <glib/gstdio.h>

char *hk_mca_table(const char *instructions, bool is_arm, const char *cpu, GError **error)
{
    g_autofree char *program = hk_child_find("llvm-mca"), *path = nullptr,
                    *flag = g_strconcat("-mcpu=", cpu, nullptr);
    if (!program) {
        hk_fail(error, "habakkuk", "llvm-mca is not installed; install the package llvm-22");
        return nullptr;
    }
    int file = g_file_open_tmp("habakkuk-XXXXXX.s", &path, error);
    if (file < 0)
        return nullptr;
    const char *argv[] = {program,  is_arm ? "-mtriple=aarch64" : "-mtriple=x86_64",
                          flag,     "--instruction-tables",
                          "--json", path,
                          nullptr};
    char *output = g_close(file, error) && g_file_set_contents_full(path, instructions, -1,
                                                                    G_FILE_SET_CONTENTS_NONE, 0600, error)
                       ? hk_child_output(argv, false, error)
                       : nullptr;
    g_unlink(path);
    return output;
}
