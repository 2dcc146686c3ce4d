/* A divisor that the loop does not change. */
void before(int n, double dx, double dy, const double *restrict u, const double *restrict v,
            double *restrict divergence)
{
    for (int i = 0; i < n; i++)
        divergence[i] = (u[i + 8] - u[i]) / dx + (v[i + 8] - v[i]) / dy;
}

void after(int n, double dx, double dy, const double *restrict u, const double *restrict v,
           double *restrict divergence)
{
    double over_dx = 1 / dx, over_dy = 1 / dy;
    for (int i = 0; i < n; i++)
        divergence[i] = (u[i + 8] - u[i]) * over_dx + (v[i + 8] - v[i]) * over_dy;
}
