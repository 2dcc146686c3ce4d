/* NEMOLite2D's state on an Arakawa C grid. Heights stand at the centre of a cell (t), the eastward velocity
 * on its east face (u) and the northward on its north face (v). Cell (i, j) is element j * width + i. */
#pragma once

/* A file that includes the kernels may define this, to make them device functions. */
#ifndef POINT_WISE
#define POINT_WISE
#endif

typedef struct {
    const int *wet;            /* 1 in the sea, 0 on land, -1 beyond an open boundary */
    const double *dx_t, *dy_t; /* spacings, at each kind of point */
    const double *dx_u, *dy_u;
    const double *dx_v, *dy_v;
    const double *area_t, *area_u, *area_v;
    const double *rest_t, *rest_u, *rest_v; /* depths at rest */
    const double *latitude_u, *latitude_v;  /* in degrees */
    int width;
} Grid;

typedef struct {
    double *u, *v;
    double *height_t, *height_u, *height_v; /* of the surface, above its level at rest */
} State;

typedef struct {
    double dt, gravity, rotation_rate, viscosity, bottom_friction;
} Physics;

POINT_WISE void continuity(int i, int j, const Grid *grid, const Physics *physics, const State *now,
                           const State *next);
POINT_WISE void momentum_u(int i, int j, const Grid *grid, const Physics *physics, const State *now,
                           const State *next);
POINT_WISE void momentum_v(int i, int j, const Grid *grid, const Physics *physics, const State *now,
                           const State *next);
