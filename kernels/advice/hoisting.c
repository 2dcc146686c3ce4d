/* A call that the time loop does not change. */
#include <math.h>

void before(int steps, int n, const double *restrict latitude, double *restrict u, double *restrict v)
{
    for (int t = 0; t < steps; t++)
        for (int i = 0; i < n; i++) {
            double turn = 1e-3 * sin(latitude[i]);
            u[i] += turn * v[i];
            v[i] -= turn * u[i];
        }
}

void after(int steps, int n, const double *restrict latitude, double *restrict u, double *restrict v,
           double *restrict turn)
{
    for (int i = 0; i < n; i++)
        turn[i] = 1e-3 * sin(latitude[i]);
    for (int t = 0; t < steps; t++)
        for (int i = 0; i < n; i++) {
            u[i] += turn[i] * v[i];
            v[i] -= turn[i] * u[i];
        }
}
