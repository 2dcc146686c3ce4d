/* Loops over whole arrays, with no reuse but from one call to the next. */

void runge_kutta(long n, double dt, double *restrict y, const double *k1, const double *k2, const double *k3)
{
    for (long i = 0; i < n; i++)
        y[i] += dt * (k1[i] + 4 * k2[i] + k3[i]);
}

void asselin(long n, float gamma, float *restrict before, const float *now, const float *after)
{
    for (long i = 0; i < n; i++)
        before[i] = now[i] + gamma * (before[i] - 2 * now[i] + after[i]) * 0.125F;
}

void rotate(long n, double c, double s, const double *u, const double *v, double *restrict east,
            double *restrict north)
{
    for (long i = 0; i < n; i++) {
        east[i] = c * u[i] - s * v[i];
        north[i] = s * u[i] + c * v[i];
    }
}
