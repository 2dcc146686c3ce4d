/* An array that is only written. The intrinsics need `a` aligned to 32 bytes. */
#ifdef __AVX__
#include <immintrin.h>
#endif

void before(int n, const double *restrict b, const double *restrict c, double *restrict a)
{
    for (int i = 0; i < n; i++)
        a[i] = b[i] + 0.5 * c[i];
}

void after(int n, const double *restrict b, const double *restrict c, double *restrict a)
{
    int i = 0;
#ifdef __AVX__
    for (; i + 4 <= n; i += 4)
        _mm256_stream_pd(&a[i], _mm256_loadu_pd(&b[i]) + 0.5 * _mm256_loadu_pd(&c[i]));
    _mm_sfence();
#endif
    for (; i < n; i++)
        a[i] = b[i] + 0.5 * c[i];
}
