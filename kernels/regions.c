/* Times the classic kernels as regions: habakkuk run kernels -- build/bin/regions [SIZE [STEPS]] */
#include <habakkuk.h>
#include <stdio.h>
#include <stdlib.h>

void triad(long n, double *restrict a, const double *b, const double *c, double scale);
void jacobi(int ny, int nx, double (*restrict b)[nx], const double (*a)[nx]);

static void step(int n, double *a, double *b, const double *c)
{
    HK_REGION_BEGIN("step");
    HK_REGION_BEGIN("jacobi");
    jacobi(n, n, (double (*)[n])b, (const double (*)[n])a);
    HK_REGION_END("jacobi", (long)(n - 2) * (n - 2));
    HK_REGION_BEGIN("triad");
    triad((long)n * n, a, b, c, 0.5);
    HK_REGION_END("triad", (long)n * n);
    HK_REGION_END("step", (long)n * n);
}

int main(int argc, char **argv)
{
    long n = argc > 1 ? strtol(argv[1], NULL, 10) : 1000, steps = argc > 2 ? strtol(argv[2], NULL, 10) : 100;
    double *fields = n >= 3 && n <= 40000 ? malloc(3 * (size_t)(n * n) * sizeof *fields) : NULL;
    if (!fields) {
        (void)fputs("regions: error: give a size from 3 to 40000 that fits in memory\n", stderr);
        return 2;
    }
    for (long i = 0; i < 3 * n * n; i++)
        fields[i] = 1;
    for (long i = 0; i < steps; i++)
        step((int)n, fields, fields + n * n, fields + 2 * n * n);
    printf("the centre is %g\n", fields[n * (n / 2) + n / 2]);
    free(fields);
    return 0;
}
