/* An array that is only written. GCC ignores the directive, so this pair is for Clang. */
void before(int n, const double *restrict b, const double *restrict c, double *restrict a)
{
    for (int i = 0; i < n; i++)
        a[i] = b[i] + 0.5 * c[i];
}

void after(int n, const double *restrict b, const double *restrict c, double *restrict a)
{
#pragma omp simd nontemporal(a) aligned(a : 64)
    for (int i = 0; i < n; i++)
        a[i] = b[i] + 0.5 * c[i];
}
