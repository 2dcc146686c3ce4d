#include <omp.h>
double a[9000], b[9000], m[900][900], total, sums[64];

void faults(int n)
{
    int i, j;
    double t, s = 0, scale = 2;
#pragma omp parallel for // race: missing private j; missing private t
    for (i = 0; i < n; i++)
        for (j = 0; j < n; j++) {
            t = m[i][j];
            m[i][j] = t * t;
        }
#pragma omp parallel for // race: missing reduction s
    for (i = 0; i < n; i++)
        s += a[i];
#pragma omp parallel for reduction(* : s) // race: wrong reduction s
    for (i = 0; i < n; i++)
        s += a[i];
#pragma omp parallel for private(s) // race: wrong private s
    for (i = 0; i < n; i++)
        s += a[i];
#pragma omp parallel for private(scale) // race: missing firstprivate scale
    for (i = 0; i < n; i++)
        a[i] *= scale;
#pragma omp parallel for private(t) // race: missing lastprivate t
    for (i = 0; i < n; i++)
        a[i] = t = b[i];
    total = s + t;
#pragma omp parallel for collapse(2) // race: dependence m
    for (i = 0; i < n; i++)
        for (j = 1; j < n; j++)
            m[i][j] = m[i][j - 1];
#pragma omp simd safelen(8) // race: dependence a
    for (i = 4; i < n; i++)
        a[i] = a[i - 4];
#pragma omp parallel
    {
#pragma omp for nowait // race: wrong nowait a
        for (i = 1; i < n; i++)
            a[i] = 0;
#pragma omp for
        for (i = 1; i < n; i++)
            b[i] = a[i - 1];
    }
}

void chosen_size(int n)
{
    int length = n > 1 ? omp_get_max_threads() : 1000;
#pragma omp parallel for // race: dependence a
    for (int i = 0; i < length - 1; i++)
        a[i] = a[i + 1];
}

void sound(int n, const int *to, double *p, double *q)
{
    double t, s = 0;
#pragma omp parallel \
    private(t)
    {
        double own = 0;
        int thread = omp_get_thread_num();
#pragma omp for schedule(static) nowait
        for (int i = 0; i < n; i++) {
            t = a[i] = i;
            own += t;
            sums[thread] += t;
#pragma omp atomic
            s += t;
#pragma omp critical
            {
                b[0] += t;
            }
        }
#pragma omp for schedule(static)
        for (int i = 0; i < n; i++)
            p[to[i]] = a[i] + q[i + 1] + own;
    }
#pragma omp simd safelen(4)
    for (int i = 4; i < n; i++)
        a[i] = a[i - 4] + s;
#if 0
#pragma omp parallel for
#endif
    for (int i = 1; i < n; i++)
        a[i] = a[i - 1];
}
