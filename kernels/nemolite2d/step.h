/* The algorithm: one time step. */
#pragma once

#include "fields.h"

#include <habakkuk_grid.h>

/* boundaries.c */
void tide(int i, int j, const Grid *grid, double level, const State *next);
void solid_u(int i, int j, const Grid *grid, const State *next);
void solid_v(int i, int j, const Grid *grid, const State *next);
void flather_u(int i, int j, const Grid *grid, const Physics *physics, const State *now, const State *next);
void flather_v(int i, int j, const Grid *grid, const Physics *physics, const State *now, const State *next);

/* update.c */
void copy(int i, int j, const Grid *grid, const double *from, double *to);
void surface_u(int i, int j, const Grid *grid, const State *now, const State *next);
void surface_v(int i, int j, const Grid *grid, const State *now, const State *next);

static inline void step(const HkGrid *cells, const Grid *grid, const Physics *physics, double level,
                        const State *now, const State *next)
{
    HK_INVOKE(cells, HK_T_POINTS, continuity, grid, physics, now, next);
    HK_INVOKE(cells, HK_T_POINTS, momentum_u, grid, physics, now, next);
    HK_INVOKE(cells, HK_T_POINTS, momentum_v, grid, physics, now, next);
    HK_INVOKE(cells, HK_T_POINTS, tide, grid, level, next);
    HK_INVOKE(cells, HK_U_POINTS, solid_u, grid, next);
    HK_INVOKE(cells, HK_V_POINTS, solid_v, grid, next);
    HK_INVOKE(cells, HK_U_POINTS, copy, grid, next->u, now->u);
    HK_INVOKE(cells, HK_V_POINTS, copy, grid, next->v, now->v);
    HK_INVOKE(cells, HK_U_POINTS, flather_u, grid, physics, now, next);
    HK_INVOKE(cells, HK_V_POINTS, flather_v, grid, physics, now, next);
    HK_INVOKE(cells, HK_T_POINTS, copy, grid, next->height_t, now->height_t);
    HK_INVOKE(cells, HK_U_POINTS, surface_u, grid, now, next);
    HK_INVOKE(cells, HK_V_POINTS, surface_v, grid, now, next);
}

typedef const char *StepLayer(HkLayer *layer, const HkGrid *cells, const Grid *grid, const Physics *physics,
                              double level, const State *now, const State *next);
