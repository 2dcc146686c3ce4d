/* The algorithm: one leapfrog step of the shallow-water equations, on a doubly periodic C grid. */
#pragma once

#include <habakkuk_grid.h>

typedef struct {
    double *u, *v, *p;
} State;

typedef struct {
    double *flux_u, *flux_v;
    double *vorticity; /* potential, at the corners */
    double *head;      /* p plus the kinetic energy */
} Work;

typedef struct {
    double dx, dy;
    double leap;   /* the time from the old state to the next */
    double filter; /* Asselin's weight */
} Scheme;

void diagnose(int i, int j, int width, const Scheme *scheme, const State *now, const Work *work);
void advance(int i, int j, int width, const Scheme *scheme, const Work *work, const State *old,
             const State *next);
void smooth(int i, int j, int width, const Scheme *scheme, const State *old, const State *now,
            const State *next);

static inline void step(const HkGrid *grid, const Scheme *scheme, const Work *work, const State *old,
                        const State *now, const State *next)
{
    hk_field_wrap(grid, now->u);
    hk_field_wrap(grid, now->v);
    hk_field_wrap(grid, now->p);
    HK_INVOKE(grid, HK_T_POINTS, diagnose, grid->width, scheme, now, work);
    hk_field_wrap(grid, work->flux_u);
    hk_field_wrap(grid, work->flux_v);
    hk_field_wrap(grid, work->vorticity);
    hk_field_wrap(grid, work->head);
    HK_INVOKE(grid, HK_T_POINTS, advance, grid->width, scheme, work, old, next);
    HK_INVOKE(grid, HK_T_POINTS, smooth, grid->width, scheme, old, now, next);
}

typedef const char *StepLayer(HkLayer *layer, const HkGrid *grid, const Scheme *scheme, const Work *work,
                              const State *old, const State *now, const State *next);
