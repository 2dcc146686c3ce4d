/* The roof that Porter et al. use for compute: a dense system, solved by OpenBLAS. */
#include "machine/probe.h"

#include <dlfcn.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { WARMING_ORDER = 600, ORDER_FOR_ONE = 2500, LARGEST_ORDER = 12000 };

typedef void Solve(const int *n, const int *columns, double *a, const int *lda, int *pivots, double *b,
                   const int *ldb, int *info);

/* The right side is the sum of each row, so the answer is all ones. */
static double time_solve(Solve *solve, int n, double *a, double *b, int *pivots)
{
    uint64_t state = 1;
    for (size_t i = 0; i < (size_t)n * (size_t)n; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        a[i] = (double)(state >> 11) / 9007199254740992.0 - 0.5;
        b[i % (size_t)n] += a[i];
    }
    int info = -1;
    double start = hk_seconds();
    solve(&n, &(int){1}, a, &n, pivots, b, &n, &info);
    double seconds = hk_seconds() - start;
    for (int i = 0; i < n; i++)
        info |= !(fabs(b[i] - 1) < 1e-5);
    return info == 0 ? (2.0 / 3 * n + 2) * n * n / seconds : 0;
}

static double solve_rate(Solve *solve, size_t n)
{
    double *a = malloc(n * n * sizeof *a), *b = calloc(n, sizeof *b);
    int *pivots = malloc(n * sizeof *pivots);
    double rate = a && b && pivots ? time_solve(solve, (int)n, a, b, pivots) : 0;
    free(a), free(b), free(pivots);
    return rate;
}

typedef struct {
    Solve *solve;
    void (*set_threads)(int);
    int (*get_threads)(void);
    int (*set_affinity)(int thread, size_t size_bytes, cpu_set_t *cpus); /* NULL in some builds */
} Library;

static bool find(void *library, const char *name, void *function)
{
    void *symbol = library ? dlsym(library, name) : NULL;
    memcpy(function, (const void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

/* On a CPU that is newer than itself, OpenBLAS picks kernels for narrower vectors than there are. */
static bool open_library(Library *own)
{
    if (hk_set_runs_here("avx512"))
        setenv("OPENBLAS_CORETYPE", "SkylakeX", false);
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    find(library, "openblas_setaffinity", (void *)&own->set_affinity);
    return find(library, "dgesv_", (void *)&own->solve) &&
           find(library, "openblas_set_num_threads", (void *)&own->set_threads) &&
           find(library, "openblas_get_num_threads", (void *)&own->get_threads);
}

/* OpenBLAS leaves its threads to the kernel, which may keep them all on the core that made them. */
static void pin_threads(const Library *library, const HkTopology *topology, int threads)
{
    for (int i = 0; library->set_affinity && i < threads; i++) {
        cpu_set_t cpus;
        CPU_ZERO(&cpus);
        CPU_SET(topology->cores[i]->os_index, &cpus);
        library->set_affinity(i, sizeof cpus, &cpus);
    }
}

/* A serial build, or one made for fewer threads, takes fewer than it is asked to. */
double hk_linpack(const HkTopology *topology, int threads)
{
    Library library;
    if (!open_library(&library))
        return 0;
    library.set_threads(threads);
    if (library.get_threads() != threads)
        return 0;
    pin_threads(&library, topology, threads);
    solve_rate(library.solve, WARMING_ORDER);
    return solve_rate(library.solve, (size_t)fmin(ORDER_FOR_ONE * cbrt(threads), LARGEST_ORDER));
}
