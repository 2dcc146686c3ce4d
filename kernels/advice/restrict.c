/* More pointers than the compiler will test for overlap. */
void before(int n, const double *mass, const double *mx, const double *my, const double *heat, double *u,
            double *v, double *pressure, double *enthalpy)
{
    for (int i = 0; i < n; i++) {
        double volume = 1 / mass[i], x = mx[i] * volume, y = my[i] * volume, e = heat[i];
        double p = 0.4 * (e - 0.5 * (x * mx[i] + y * my[i]));
        u[i] = x, v[i] = y, pressure[i] = p, enthalpy[i] = (e + p) * volume;
    }
}

void after(int n, const double *mass, const double *mx, const double *my, const double *heat,
           double *restrict u, double *restrict v, double *restrict pressure, double *restrict enthalpy)
{
    for (int i = 0; i < n; i++) {
        double volume = 1 / mass[i], x = mx[i] * volume, y = my[i] * volume, e = heat[i];
        double p = 0.4 * (e - 0.5 * (x * mx[i] + y * my[i]));
        u[i] = x, v[i] = y, pressure[i] = p, enthalpy[i] = (e + p) * volume;
    }
}
