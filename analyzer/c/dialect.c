/* Which language a file is in, and the flags and headers that clang reads it with. */
#include "analyzer/c/front.h"
#include "analyzer/c/lower.h"
#include "support/embedded.h"

#include <string.h>

static const struct {
    const char *sources, *headers;
    const char *flags[6];
} languages[] = {
    [HK_C] = {".c", ".h", {"-xc"}},
    [HK_OPENCL] = {".cl",
                   ".clh",
                   {"-xcl", "-cl-std=CL1.2", "-D__kernel=__kernel __attribute__((annotate(\"kernel\")))",
                    "-Dkernel=kernel __attribute__((annotate(\"kernel\")))"}},
    [HK_CXX] = {".cc .cpp .cxx .c++ .C .CPP", ".hh .hpp .hxx", {"-xc++", "-fno-access-control"}},
    [HK_CUDA] = {".cu",
                 ".cuh",
                 {"-xc++", "-fno-access-control", "-include" HK_OWN_INCLUDES "/cuda/prelude.h",
                  "-I" HK_OWN_INCLUDES "/cuda"}}};

bool hk_c_is_source(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && hk_is_one_of(extension, languages[hk_c_language(path)].sources);
}

bool hk_c_is_cxx(const char *path)
{
    return hk_c_language(path) == HK_CXX;
}

HkLanguage hk_c_language(const char *path)
{
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < G_N_ELEMENTS(languages); i++)
        if (hk_is_one_of(extension, languages[i].sources) || hk_is_one_of(extension, languages[i].headers))
            return (HkLanguage)i;
    return HK_C;
}

static bool starts_with_any(const char *flag, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(flag, *prefixes))
        prefixes++;
    return *prefixes != nullptr;
}

/* One command line serves a tree, whose files are not all in the language that -std= speaks of. */
static bool is_own_standard(HkLanguage language, const char *flag)
{
    return g_regex_match_simple(language == HK_OPENCL ? "^-cl-std="
                                : language == HK_C    ? "^-std=(c|gnu|iso)[0-9]"
                                                      : "^-std=(c|gnu)[+][+]",
                                flag, G_REGEX_RAW, 0);
}

GPtrArray *hk_c_parser_arguments(HkLanguage language, const char *const *flags)
{
    static const char *const always[] = {"-Wno-everything",
                                         "-Wimplicit-function-declaration",
                                         "-Wno-error=implicit-function-declaration",
                                         "-ferror-limit=0",
                                         "-fno-spell-checking",
                                         "-fbracket-depth=2048",
                                         "-idirafter",
                                         HK_OWN_INCLUDES,
                                         "-resource-dir",
                                         HK_CLANG_RESOURCE_DIR};
    static const char *const with_value[] = {"-D",         "-U",       "-I",       "-isystem",  "-iquote",
                                             "-idirafter", "-include", "-imacros", "--sysroot", nullptr};
    static const char *const alone[] = {"-ansi",           "-mavx",         "-msse",           "-mfma",
                                        "-fms-extensions", "-fsigned-char", "-funsigned-char", nullptr};
    GPtrArray *arguments = g_ptr_array_new();
    for (const char *const *own = languages[language].flags; *own; own++)
        g_ptr_array_add(arguments, (char *)*own);
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        g_ptr_array_add(arguments, (char *)always[i]);
    for (; flags && *flags; flags++) {
        if (g_strv_contains(with_value, *flags) && flags[1])
            g_ptr_array_add(arguments, (char *)*flags++), g_ptr_array_add(arguments, (char *)*flags);
        else if (starts_with_any(*flags, with_value) || starts_with_any(*flags, alone) ||
                 (strstr(*flags, "-std=") && is_own_standard(language, *flags)))
            g_ptr_array_add(arguments, (char *)*flags);
        else if (strcmp(*flags, "-fopenmp") == 0 || strcmp(*flags, "-qopenmp") == 0)
            g_ptr_array_add(arguments, "-D_OPENMP=201511");
    }
    return arguments;
}

static void add_header(GArray *files, const char *path, const char *text)
{
    g_array_append_val(files, ((struct CXUnsavedFile){path, text, strlen(text)}));
}

void hk_c_add_own_headers(HkLanguage language, GArray *files)
{
    static const char *const emptied[] = {HK_OWN_INCLUDES "/cuda/cuda.h",
                                          HK_OWN_INCLUDES "/cuda/cuda_runtime.h",
                                          HK_OWN_INCLUDES "/cuda/cuda_runtime_api.h",
                                          HK_OWN_INCLUDES "/cuda/device_launch_parameters.h",
                                          HK_OWN_INCLUDES "/cuda/device_functions.h",
                                          HK_OWN_INCLUDES "/cuda/vector_types.h"};
    add_header(files, HK_OWN_INCLUDES "/omp.h", hk_embedded_text("analyzer/c/include/omp.h"));
    add_header(files, HK_OWN_INCLUDES "/mpi.h", hk_embedded_text("analyzer/c/include/mpi.h"));
    add_header(files, HK_OWN_INCLUDES "/habakkuk.h", hk_embedded_text("probes/regions/habakkuk.h"));
    add_header(files, HK_OWN_INCLUDES "/habakkuk_grid.h", hk_embedded_text("psy/grid/habakkuk_grid.h"));
    add_header(files, HK_OWN_INCLUDES "/habakkuk_layer.h", hk_embedded_text("psy/grid/habakkuk_layer.h"));
    if (language != HK_CUDA)
        return;
    add_header(files, HK_OWN_INCLUDES "/habakkuk_cuda.h", hk_embedded_text("psy/grid/habakkuk_cuda.h"));
    add_header(files, HK_OWN_INCLUDES "/cuda/prelude.h",
               hk_embedded_text("analyzer/c/include/cuda_prelude.h"));
    for (size_t i = 0; i < G_N_ELEMENTS(emptied); i++)
        add_header(files, emptied[i], "");
}
