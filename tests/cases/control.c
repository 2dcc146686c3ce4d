// Trip counts and branches.
// @run --set n=100
#include <omp.h>
#include <stdio.h>

// @ downward iterations=34 loops.0.trips_formula~n
void downward(int n, double *a)
{
    for (int i = n; i >= 0; i -= 3)
        a[i] += 1;
}

// @ tested_last iterations=100
void tested_last(int n, double *a)
{
    double *end = a + n;
    do
        *a++ *= 3;
    while (a != end);
}

// @ triangle iterations=5050 loops.0.trips_formula=n
// @totals triangle flops=10200
void triangle(int n, double (*a)[n], double *restrict y)
{
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int j = 0; j <= i; j++)
            sum += a[i][j] * a[j][i];
        y[i] = sum / n;
    }
}

// @ tiles iterations=10000
void tiles(int n, double (*a)[n])
{
    for (int ii = 0; ii < n; ii += 32)
        for (int j = 0; j < n; j++)
            for (int i = ii; i < (ii + 32 < n ? ii + 32 : n); i++)
                a[j][i] *= 3;
}

// @ branch flops=3 lightest_path.flops=0 branch_lines=[50] assumptions~"every point"
// @run --set n=100 --taken 50=0.75
// @ branch flops=0.75
// @run --set n=100
void branch(int n, double *restrict a, const int *wet)
{
    for (int i = 0; i < n; i++) {
        if (!wet[i])
            continue;
        a[i] = (a[i] + 1) / (a[i] - 1);
    }
}

// @ cases flops=2 iterations=100 loops.0.parallel=true
void cases(int n, double *restrict a, const int *kind)
{
    for (int i = 0; i < n; i++)
        switch (kind[i]) {
        case 0:
            a[i] *= 3; /* falls through */
        case 1:
            a[i] += 1;
            break;
        default:
            a[i] = 0;
        }
}

// @ forward_jumps iterations=100 loops.0.parallel=true
void forward_jumps(int n, double *restrict a, const double *b)
{
    for (int i = 0; i < n; i++) {
        if (b[i] < 0)
            goto small;
        if (b[i] > 1)
            goto done;
        a[i] *= 3;
    small:
        a[i] += 1;
    done:;
    }
}

// @ search iterations=null iterations_unknown~"depends on data" loops.0.parallel=false
int search(int n, const double *a)
{
    for (int i = 0; i < n; i++)
        if (a[i] * a[i] > 2)
            return i;
    return -1;
}

// @ unset iterations=null iterations_unknown="m is not set" unset=[\"m\"]
// @totals unset flops=null
void unset(int m, double *a)
{
    for (int i = 0; i < m; i++)
        a[i] += 1;
}

// @ pragmas loops.0.directives="omp parallel for" loops.1.directives="omp simd" flops=1
void pragmas(int n, double (*a)[n])
{
    omp_set_num_threads(2);
#pragma omp parallel for
    for (int j = 0; j < n; j++) {
#pragma omp simd
        for (int i = 0; i < n; i++)
            a[j][i] += 1;
    }
}

// @skipped dump numeric=false reason~printf
void dump(int n, const double *a)
{
    for (int i = 0; i < n; i++)
        printf("%g\n", a[i]);
}

// The work stands before the branch that decides whether it is kept.
// @run --set n=100
// @ kept_if_wet flops=3 lightest_path.flops=0
void kept_if_wet(int n, double *restrict a, const double *restrict b, const int *wet)
{
    for (int i = 0; i < n; i++) {
        double old = a[i], next = (b[i] + 1) / (b[i] - 1);
        a[i] = wet[i] <= 0 ? old : next;
    }
}

// @ stored_if_wet flops=3 lightest_path.flops=1
void stored_if_wet(int n, double *restrict a, double *restrict b, const int *wet)
{
    for (int i = 0; i < n; i++) {
        double next = (b[i] + 1) / (b[i] - 1);
        if (wet[i])
            a[i] = next;
        else
            b[i] = 2 * a[i];
    }
}

// @ summed_if_wet flops=4
double summed_if_wet(int n, const double *b, const int *wet)
{
    double sum = 0;
    for (int i = 0; i < n; i++) {
        double part = (b[i] + 1) / (b[i] - 1);
        sum += !wet[i] ? 0 : part;
    }
    return sum;
}
