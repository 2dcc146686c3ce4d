#include <stdio.h>
#include <stdlib.h>
#define EACH(i, n) for (int i = 0; i < n; i++)
double a[9000], b[9000], c[9000], m[900][900], total, scale;
int shift, *where;
_Thread_local double mine;
void unseen(void);

void scalars(int n)
{
    int i, j;
    double t, s = 0, last = 0;
    for (i = 0; i < n; i++) { // => omp parallel for private(t, j) reduction(+:s)
        t = a[i];
        for (j = 0; j < n; j++) // left: inside the loop at line 13
            s += m[i][j] * t;
    }
    total = s;
    for (i = n - 1; i >= 0; i -= 2) { // => omp parallel for firstprivate(last) lastprivate(last)
        last = a[i];
        b[i] = last;
    }
    total += last;
    for (i = 0; i < n; i++) // left: last may be read after the loop
        if (a[i] > 0)
            last = a[i];
    total += last;
    for (i = 0; i < n; i++) // left: i may be read after the loop
        a[i] = 0;
    shift = i;
}

void inductions(int n, int step)
{
    int k = 0;
    for (int i = 0; i < n; i++) { // => omp parallel for linear(k:2)
        a[k] = b[i];
        k += 2;
    }
    for (int i = 0; i < n; i++) { // => omp parallel for linear(k:step)
        b[i] = a[k];
        k += step;
    }
    for (int i = 0; i < n; i++) { // left: k steps with the loop
        b[i] = a[k];
        k += step;
        k += step;
    }
}

void neighbours(int n)
{
    for (int i = 0; i < n; i++) // => omp for nowait
        a[i] = 1;
    /* A comment parts nothing. */
    for (int i = 0; i < n; i++) // => omp for
        b[i] = 2;
    for (int i = 1; i < n; i++) // => omp for nowait
        c[i] = a[i - 1];
}

void arms(int n)
{
    if (n > 9)
        for (int i = 0; i < n; i++) // => omp parallel for
            a[i] = 1;
    for (int i = 0; i < n; i++) // => omp parallel for
        b[i] = 2;
    for (int i = 0; i < n; i++) // => omp parallel for
        c[i] = 2; total = 1;
}

void rows(int n)
{
    for (int j = 1; j < n; j++) // left: reads what m[j][i]
        for (int i = 0; i < n; i++) // => omp parallel for if(n > 8000)
            m[j][i] += m[j - 1][i];
}

void arrays(int n, double *out)
{
    double work[900];
    int bins[16] = {0};
    for (int j = 0; j < n; j++) { // => omp parallel for private(work)
        for (int i = 0; i < n; i++) // left: inside
            work[i] = m[j][i];
        for (int i = 0; i < n; i++) // left: inside
            m[j][i] = work[n - 1 - i];
    }
    unseen();
    for (int i = 0; i < n; i++) // => omp parallel for reduction(+:bins)
        bins[(int)a[i] & 15]++;
    shift = bins[n & 15];
    for (int i = 0; i < n; i++) // left: rests on out not overlapping a
        out[i] = a[i];
}

static double scaled(double x) { return scale * x; }
static double counted(double x) { static int calls; return x + calls++; }

void callees(int n)
{
    for (int i = 0; i < n; i++) // => omp parallel for
        a[i] = scaled(b[i]);
    for (int i = 0; i < n; i++) { // left: scale changes in each iteration, and a callee names it
        scale = c[i];
        a[i] = scaled(b[i]);
    }
    for (int i = 0; i < n; i++) // left: calls changes in each iteration
        a[i] = counted(b[i]);
    for (int i = 0; i < n; i++) // left: rand() is not followed
        a[i] = rand();
    for (int i = 0; i < n; i++) // left: printf() does input or output
        printf("%g", a[i]);
    shift = 4000;
    unseen();
    for (int i = 0; i < 3000; i++) // left: a[i+shift]
        a[i] = a[i + shift];
}

void forms(int n, double *restrict p, double *restrict q)
{
    int i, j;
    double t, *alias = &t;
    for (i = 0; i < n; i++) { // left: it can be left early
        if (i > shift)
            break;
        a[i] = 0;
    }
    for (i = 0, j = 0; i < n; i++) // left: not in OpenMP's form
        a[i] = j;
    for (i = 0; i + 1 < n; i++) // left: not in OpenMP's form
        a[i] = 0;
    for (i = 0; i < n && i < shift; i++) // left: not in OpenMP's form
        a[i] = 0;
    for (i = 0; i < n; i++) // left: its body sets its counter
        a[i++] = 0;
    EACH(e, n) // left: a macro makes it
        a[e] = 0;
    t = 0; for (i = 0; i < n; i++) a[i] = 0; // left: its line does not start with `for`
    for (i = 0; i < 100; i++) // left: too few
        a[i] = 0;
    for (i = 0; i < n; i++) { // left: depends on how it is compiled
        a[i] = 0;
#ifdef COUNT
        shift++;
#endif
    }
    for (i = 0; i < n; i++) { // left: a pointer or another name may reach it
        t = b[i];
        a[i] = *alias;
    }
    for (i = 0; i < n; i++) // left: mine has a copy in each thread
        a[i] = mine;
    double *either = n > 9 ? p : q;
    for (i = 0; i < n; i++) // left: not overlapping
        p[i] = either[i + 1];
#pragma GCC unroll 4
    for (i = 0; i < n; i++) // left: a compiler's hint
        a[i] = 0;
#pragma omp parallel
    {
        for (int k = 0; k < n; k++) // left: it is under a directive
            (void)a[k];
#pragma omp for
        for (i = 0; i < n; i++) // left: it has a directive
            a[i] = 0;
    }
}

void left_out(int n)
{
    double t = 0;
    for (int i = 0; i < n; i++) { // => omp parallel for firstprivate(t) lastprivate(t)
        t = b[i];
        a[i] = t;
    }
#ifdef DEBUG
    printf("%g", t);
#endif
}

void options(void)
{
    int before = shift;
    unseen();
    for (int i = 0; i < 3000; i++) // left: a[i+shift]
        a[i + before] = a[i + shift];
    int gap = 4000;
    where = &gap;
    unseen();
    for (int i = 0; i < 3000; i++) // left: a[i+gap]
        a[i] = a[i + gap];
}

void moving(int n, const double *restrict x, double *restrict y)
{
    for (int i = 0; i < n; i++) // => omp parallel for linear(y:1) linear(x:1)
        *y++ = *x++;
}
