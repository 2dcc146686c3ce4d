/* Sadourny's scheme, which conserves potential enstrophy. README.md has the equations. */
#include "step.h"

void diagnose(int i, int j, int width, const Scheme *scheme, const State *now, const Work *work)
{
    const double *u = now->u, *v = now->v, *p = now->p;
    int here = j * width + i, east = here + 1, west = here - 1, north = here + width, south = here - width;
    double curl = 4 / scheme->dx * (v[east] - v[here]) - 4 / scheme->dy * (u[north] - u[here]);
    double vorticity = curl / (p[here] + p[east] + p[north + 1] + p[north]);
    double energy = 0.25 * (u[here] * u[here] + u[west] * u[west] + v[here] * v[here] + v[south] * v[south]);
    work->flux_u[here] = 0.5 * (p[east] + p[here]) * u[here];
    work->flux_v[here] = 0.5 * (p[north] + p[here]) * v[here];
    work->vorticity[here] = vorticity;
    work->head[here] = p[here] + energy;
}

void advance(int i, int j, int width, const Scheme *scheme, const Work *work, const State *old,
             const State *next)
{
    const double *flux_u = work->flux_u, *flux_v = work->flux_v, *vorticity = work->vorticity,
                 *head = work->head;
    int here = j * width + i, east = here + 1, west = here - 1, north = here + width, south = here - width;
    double eighth = scheme->leap / 8, per_dx = scheme->leap / scheme->dx, per_dy = scheme->leap / scheme->dy;
    double turn_u = eighth * (vorticity[here] + vorticity[south]) *
                    (flux_v[east] + flux_v[here] + flux_v[south] + flux_v[south + 1]);
    double turn_v = eighth * (vorticity[here] + vorticity[west]) *
                    (flux_u[north] + flux_u[north - 1] + flux_u[west] + flux_u[here]);
    next->u[here] = old->u[here] + turn_u - per_dx * (head[east] - head[here]);
    next->v[here] = old->v[here] - turn_v - per_dy * (head[north] - head[here]);
    next->p[here] =
        old->p[here] - per_dx * (flux_u[here] - flux_u[west]) - per_dy * (flux_v[here] - flux_v[south]);
}

static void shift(double filter, double *old, double *now, double next)
{
    *old = *now + filter * (next - 2 * *now + *old);
    *now = next;
}

void smooth(int i, int j, int width, const Scheme *scheme, const State *old, const State *now,
            const State *next)
{
    int here = j * width + i;
    shift(scheme->filter, &old->u[here], &now->u[here], next->u[here]);
    shift(scheme->filter, &old->v[here], &now->v[here], next->v[here]);
    shift(scheme->filter, &old->p[here], &now->p[here], next->p[here]);
}
