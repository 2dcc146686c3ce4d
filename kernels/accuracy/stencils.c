/* Stencils on an n by n grid. */

void vorticity(int n, double by_dx, const double *u, const double *v, double *restrict curl)
{
    for (int j = 1; j < n; j++)
        for (int i = 1; i < n; i++)
            curl[j * n + i] = by_dx * (v[j * n + i] - v[j * n + i - 1] - u[j * n + i] + u[(j - 1) * n + i]);
}

void advect(int n, double courant, const double *u, const double *t, double *restrict next)
{
    for (int j = 2; j < n - 2; j++)
        for (int i = 2; i < n - 2; i++) {
            const double *at = &t[j * n + i];
            next[j * n + i] =
                *at - courant * u[j * n + i] *
                          (8 * (at[1] - at[-1] + at[n] - at[-n]) - (at[2] - at[-2] + at[n + n] - at[-n - n]));
        }
}
