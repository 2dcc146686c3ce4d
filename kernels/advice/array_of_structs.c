/* A loop that uses two members of eight. */
typedef struct {
    double x, y, z, u, v, w, mass, charge;
} Particle;

void before(int n, double dt, Particle *restrict particles)
{
    for (int i = 0; i < n; i++)
        particles[i].x += dt * particles[i].u;
}

void after(int n, double dt, double *restrict x, const double *restrict u)
{
    for (int i = 0; i < n; i++)
        x[i] += dt * u[i];
}
