/* The new state becomes the present one. */
#include "step.h"

void copy(int i, int j, const Grid *grid, const double *from, double *to)
{
    to[j * grid->width + i] = from[j * grid->width + i];
}

/* A face takes the mean of its two cells' heights, weighted by area; or on a coast that of the sea's. */
static void interpolate(const Grid *grid, int face, int step, const double *area, const double *cells,
                        double *faces)
{
    int behind = grid->wet[face], ahead = grid->wet[face + step];
    if (behind > 0 && ahead > 0)
        faces[face] = 0.5 *
                      (grid->area_t[face] * cells[face] + grid->area_t[face + step] * cells[face + step]) /
                      area[face];
    else if (behind + ahead > 0)
        faces[face] = behind > 0 ? cells[face] : cells[face + step];
}

void surface_u(int i, int j, const Grid *grid, const State *now, const State *next)
{
    interpolate(grid, j * grid->width + i, 1, grid->area_u, next->height_t, now->height_u);
}

void surface_v(int i, int j, const Grid *grid, const State *now, const State *next)
{
    interpolate(grid, j * grid->width + i, grid->width, grid->area_v, next->height_t, now->height_v);
}
