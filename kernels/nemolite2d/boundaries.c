/* The four boundary conditions. */
#include "step.h"

#include <math.h>

/* The tide sets the height of the sea's cells that touch an open boundary. */
void tide(int i, int j, const Grid *grid, double level, const State *next)
{
    const int *wet = grid->wet;
    int here = j * grid->width + i;
    if (wet[here] > 0 && (wet[here - grid->width] < 0 || wet[here + grid->width] < 0 || wet[here - 1] < 0 ||
                          wet[here + 1] < 0))
        next->height_t[here] = level;
}

/* Nothing flows through a coast. */
static void close_face(const int *wet, int face, int step, double *velocity)
{
    if (wet[face] == 0 || wet[face + step] == 0)
        velocity[face] = 0;
}

void solid_u(int i, int j, const Grid *grid, const State *next)
{
    close_face(grid->wet, j * grid->width + i, 1, next->u);
}

void solid_v(int i, int j, const Grid *grid, const State *next)
{
    close_face(grid->wet, j * grid->width + i, grid->width, next->v);
}

/* Flather's condition lets gravity waves out of an open face. It is applied as the new velocities become the
 * present ones, so it reads what no other point of it writes. */
static void radiate(const int *wet, int face, int step, double gravity, const double *rest,
                    const double *height, const double *next, double *now)
{
    if (wet[face] * wet[face + step] >= 0)
        return;
    int inner = wet[face] < 0 ? face + step : face - step;
    now[face] = next[inner] + sqrt(gravity / rest[face]) * (height[face] - height[inner]);
}

void flather_u(int i, int j, const Grid *grid, const Physics *physics, const State *now, const State *next)
{
    radiate(grid->wet, j * grid->width + i, 1, physics->gravity, grid->rest_u, now->height_u, next->u,
            now->u);
}

void flather_v(int i, int j, const Grid *grid, const Physics *physics, const State *now, const State *next)
{
    radiate(grid->wet, j * grid->width + i, grid->width, physics->gravity, grid->rest_v, now->height_v,
            next->v, now->v);
}
