/* Which kernels this CPU can run, and what each is given. */
#include "machine/kernels.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { PAGE_BYTES = 4096, STAGGER_BYTES = 256, BLOCK_BYTES = 512 };

extern const HkVariant *const first_variant[] __asm__("__start_hk_variants_section");
extern const HkVariant *const end_of_variants[] __asm__("__stop_hk_variants_section");

const HkVariant *const *hk_variants(int *count)
{
    *count = (int)(((uintptr_t)end_of_variants - (uintptr_t)first_variant) / sizeof(void *));
    return first_variant;
}

bool hk_set_runs_here(const char *set)
{
#ifdef __x86_64__
    if (strcmp(set, "avx512") == 0)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl");
    if (strcmp(set, "avx2") == 0)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    return strcmp(set, "avx") == 0 ? __builtin_cpu_supports("avx") != 0 : strcmp(set, "sse2") == 0;
#else
    return strcmp(set, "neon") == 0;
#endif
}

const char *hk_best_set(void)
{
    static const char *const sets[] = {"avx512", "avx2", "avx", "sse2"};
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++)
        if (hk_set_runs_here(sets[i]))
            return sets[i];
    return "neon";
}

/* glibc's vector functions are named by the vector function ABI. */
static void *find_function(const HkVariant *variant, const char *name)
{
    char symbol[64], prefix[32] = "";
    int bits = variant->bits;
    const char *letter = strcmp(variant->set, "neon") == 0  ? "n"
                         : bits == 128                      ? "b"
                         : bits == 512                      ? "e"
                         : strcmp(variant->set, "avx") == 0 ? "c"
                                                            : "d";
    if (bits)
        (void)snprintf(prefix, sizeof prefix, "_ZGV%sN%d%s_", letter, bits / (variant->is_single ? 32 : 64),
                       strcmp(name, "pow") == 0 ? "vv" : "v");
    (void)snprintf(symbol, sizeof symbol, "%s%s%s", prefix, name, variant->is_single ? "f" : "");
    void *library = dlopen(bits ? "libmvec.so.1" : "libm.so.6", RTLD_NOW);
    return library ? dlsym(library, symbol) : NULL;
}

static int32_t indices[HK_GATHER_TABLE];

__attribute__((constructor)) static void fill_indices(void)
{
    for (int i = 0; i < HK_GATHER_TABLE; i++)
        indices[i] = i;
}

/* Within a page the reads run ahead of the writes, so that no load waits on a store to another page. */
static void divide_buffer(HkJob *job, const HkKernel *kernel, double *buffer, size_t size_bytes)
{
    bool writes = kernel->write != HK_NO_WRITE;
    size_t each = size_bytes / (size_t)(kernel->reads + writes) / BLOCK_BYTES * BLOCK_BYTES;
    size_t apart =
        each < PAGE_BYTES ? each : (each + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES + STAGGER_BYTES;
    job->written = buffer;
    for (int i = 0; i < kernel->reads; i++)
        job->read[i] = buffer + (size_t)(i + writes) * apart / sizeof *buffer;
    job->count = each / sizeof *buffer;
    job->indices = indices;
}

bool hk_job_prepare(HkJob *job, const HkVariant *variant, const HkKernel *kernel, double *buffer,
                    size_t size_bytes)
{
    void *function = kernel->function ? find_function(variant, kernel->function) : NULL;
    *job = (HkJob){.repeats = 1};
    memcpy((void *)&job->function, (const void *)&function, sizeof function);
    if (strcmp(kernel->kind, "stream") == 0)
        divide_buffer(job, kernel, buffer,
                      kernel->most_bytes && kernel->most_bytes < size_bytes ? kernel->most_bytes
                                                                            : size_bytes);
    return function || !kernel->function;
}

void hk_job_restore(const HkJob *job, const HkKernel *kernel)
{
    for (size_t i = 0; kernel->spoils && i < job->count; i++)
        job->written[i] = 1;
}
