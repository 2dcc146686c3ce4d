/* A call that the loop does not change, and that the compiler repeats for the sake of errno. */
#include <math.h>

void before(int n, double rate, const double *restrict source, double *restrict tracer)
{
    for (int i = 0; i < n; i++)
        tracer[i] = source[i] * exp(-rate);
}

void after(int n, double rate, const double *restrict source, double *restrict tracer)
{
    double decay = exp(-rate);
    for (int i = 0; i < n; i++)
        tracer[i] = source[i] * decay;
}
