/* Loops that divides, libm or a recurrence hold back. */
#include <math.h>

void richardson(long n, const double *buoyancy, const double *shear, double *restrict mixing)
{
    for (long i = 0; i < n; i++) {
        double damping = 1 + 5 * buoyancy[i] / (shear[i] * shear[i] + 1e-9);
        mixing[i] = 1e-2 / (damping * damping);
    }
}

void drag(long n, const double *u, const double *v, double *restrict stress)
{
    for (long i = 0; i < n; i++)
        stress[i] = 1.2e-3 * u[i] * sqrt(u[i] * u[i] + v[i] * v[i]);
}

void saturation(long n, const double *celsius, double *restrict pressure)
{
    for (long i = 0; i < n; i++)
        pressure[i] = 611.2 * exp(17.67 * celsius[i] / (celsius[i] + 243.5));
}

void log_wind(long n, const double *friction, const double *roughness, double *restrict wind)
{
    for (long i = 0; i < n; i++)
        wind[i] = 2.5 * friction[i] * log(10 / roughness[i]);
}

void eliminate(long n, const double *below, const double *diagonal, const double *above,
               double *restrict factor)
{
    for (long i = 1; i < n; i++)
        factor[i] = above[i] / (3 + diagonal[i] - below[i] * factor[i - 1]);
}

void hydrostatic(long n, const double *density, const double *thickness, double *restrict pressure)
{
    for (long i = 1; i < n; i++)
        pressure[i] = pressure[i - 1] + 9.81 * density[i] * thickness[i];
}
