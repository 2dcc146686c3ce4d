/* One forward step of the depth-integrated momentum, over the control volume around a u point:
 *
 *     d(depth * u)/dt = (advection + viscous stress + Coriolis force + surface slope) / area - friction
 *
 * Advection is first-order upwind, coasts are free-slip, and the friction is implicit. */
#include "fields.h"

#include <math.h>

/* The fields, and the steps to the next point east and north. Mirrored in the diagonal, u's equation is v's.
 */
typedef struct {
    Grid grid;
    State now;
    int east, north;
} View;

/* What crosses one face of the control volume, in the direction of growing i or j. */
typedef struct {
    double momentum, stress;
    double velocity; /* across the face */
} Face;

static inline POINT_WISE double upwind(double flow, double behind, double ahead)
{
    double bias = copysign(0.5, flow);
    return (0.5 + bias) * behind + (0.5 - bias) * ahead;
}

static inline POINT_WISE double depth_u(const View *view, int point)
{
    return view->grid.rest_u[point] + view->now.height_u[point];
}

/* The face through the centre of a cell, between the u points on its two sides. */
static inline POINT_WISE Face at_centre(const View *view, int cell)
{
    const Grid *grid = &view->grid;
    const State *now = &view->now;
    double west = now->u[cell - view->east], east = now->u[cell],
           depth = grid->rest_t[cell] + now->height_t[cell];
    double velocity = 0.5 * (west + east), flow = velocity * grid->dy_t[cell];
    return (Face){upwind(flow, west, east) * flow * depth, (east - west) / grid->dx_t[cell] * depth,
                  velocity};
}

/* The face through a corner, between the u point `south` and the one above it. `beyond` is whichever of the
 * two is not being updated: on land, it carries no momentum and exerts no stress. */
static inline POINT_WISE Face at_corner(const View *view, int south, int beyond)
{
    const Grid *grid = &view->grid;
    const State *now = &view->now;
    int north = south + view->north, east = south + view->east;
    int is_open = grid->wet[beyond] > 0 && grid->wet[beyond + view->east] > 0;
    double velocity = 0.5 * (now->v[south] + now->v[east]);
    double flow = 0.5 * velocity * (grid->dx_v[south] + grid->dx_v[east]);
    double depth =
        0.5 * (grid->rest_v[south] + now->height_v[south] + grid->rest_v[east] + now->height_v[east]);
    double below = is_open || beyond != south ? now->u[south] : 0;
    double above = is_open || beyond != north ? now->u[north] : 0;
    Face face = {upwind(flow, below, above) * flow * depth, 0, velocity};
    if (is_open)
        face.stress = (above - below) / (grid->dy_u[south] + grid->dy_u[north]) *
                      (depth_u(view, south) + depth_u(view, north));
    return face;
}

static inline POINT_WISE void advance(const View *view, int here, const Physics *physics,
                                      double rotation_rate, const double *next_height, double *next_u)
{
    const double radians_per_degree = 0.017453292519943295;
    const Grid *grid = &view->grid;
    const State *now = &view->now;
    if (grid->wet[here] <= 0 || grid->wet[here + view->east] <= 0)
        return;
    Face west = at_centre(view, here), east = at_centre(view, here + view->east);
    Face south = at_corner(view, here - view->north, here - view->north);
    Face north = at_corner(view, here, here + view->north);
    double depth = depth_u(view, here);
    double coriolis_parameter = 2 * rotation_rate * sin(grid->latitude_u[here] * radians_per_degree);

    double force = west.momentum - east.momentum + south.momentum - north.momentum;
    force += physics->viscosity * ((east.stress - west.stress) * grid->dy_u[here] +
                                   0.5 * (north.stress - south.stress) * grid->dx_u[here]);
    force += coriolis_parameter * 0.5 * (south.velocity + north.velocity) * depth * grid->area_u[here];
    force -= physics->gravity * depth * grid->dy_u[here] *
             (now->height_t[here + view->east] - now->height_t[here]);

    double momentum = now->u[here] * depth + physics->dt * force / grid->area_u[here];
    next_u[here] =
        momentum / (grid->rest_u[here] + next_height[here]) / (1 + physics->bottom_friction * physics->dt);
}

POINT_WISE void momentum_u(int i, int j, const Grid *grid, const Physics *physics, const State *now,
                           const State *next)
{
    View view = {*grid, *now, 1, grid->width};
    advance(&view, j * grid->width + i, physics, physics->rotation_rate, next->height_u, next->u);
}

/* In a mirror the earth turns the other way. */
POINT_WISE void momentum_v(int i, int j, const Grid *grid, const Physics *physics, const State *now,
                           const State *next)
{
    View view = {{grid->wet, grid->dy_t, grid->dx_t, grid->dy_v, grid->dx_v, grid->dy_u, grid->dx_u,
                  grid->area_t, grid->area_v, grid->area_u, grid->rest_t, grid->rest_v, grid->rest_u,
                  grid->latitude_v, grid->latitude_u, grid->width},
                 {now->v, now->u, now->height_t, now->height_v, now->height_u},
                 grid->width,
                 1};
    advance(&view, j * grid->width + i, physics, -physics->rotation_rate, next->height_v, next->v);
}
