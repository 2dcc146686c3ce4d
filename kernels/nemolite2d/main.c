/* NEMOLite2D: a tide that enters a basin from the south. */
#include "namelist.h"
#include "step.h"

#include "../app/layers.h"

static const double latitude = 50, tide_height = 0.2, tide_frequency = 2 * 3.14159 / (12.42 * 3600);

typedef struct {
    Namelist namelist;
    Grid grid;
    State now;
} Model;

static Grid basin(App *app, const Namelist *namelist)
{
    const HkGrid *cells = &app->grid;
    int *wet = app_array(app, sizeof *wet);
    for (int j = 0; j <= cells->ny; j++)
        for (int i = 1; i <= cells->nx; i++)
            wet[j * cells->width + i] = j ? 1 : -1;
    Grid grid = {wet, .width = cells->width};
    const double **const fields[][3] = {{&grid.dx_t, &grid.dx_u, &grid.dx_v},
                                        {&grid.dy_t, &grid.dy_u, &grid.dy_v},
                                        {&grid.area_t, &grid.area_u, &grid.area_v},
                                        {&grid.rest_t, &grid.rest_u, &grid.rest_v},
                                        {&grid.latitude_u, &grid.latitude_v}};
    const double values[] = {namelist->dx, namelist->dy, namelist->dx * namelist->dy, namelist->dep_const,
                             latitude};
    for (size_t kind = 0; kind < sizeof values / sizeof *values; kind++)
        for (int point = 0; point < 3 && fields[kind][point]; point++)
            *fields[kind][point] = app_field(app, values[kind]);
    return grid;
}

static State at_rest(App *app)
{
    return (State){app_field(app, 0), app_field(app, 0), app_field(app, 0), app_field(app, 0),
                   app_field(app, 0)};
}

static void describe_cell(const void *data, int i, int j, double *values)
{
    const Model *model = data;
    const State *now = &model->now;
    int here = j * model->grid.width + i;
    const double own[] = {(i - 0.5) * model->namelist.dx,
                          (j - 0.5) * model->namelist.dy,
                          model->grid.rest_t[here],
                          now->height_t[here],
                          0.5 * (now->u[here - 1] + now->u[here]),
                          0.5 * (now->v[here - model->grid.width] + now->v[here])};
    memcpy(values, own, sizeof own);
}

int main(int count, char **words)
{
    App app = {"nemolite2d", "The free surface of a tidal basin; by default 256 by 256 cells for 1000 steps.",
               "[NAMELIST]"};
    app_parse(&app, count, words);
    Model model = {namelist_read(&app)};
    const Namelist *namelist = &model.namelist;
    app.steps = app.steps ? app.steps : (int)(namelist->nitend - namelist->nit000) + 1;
    app_set_grid(&app, app.size ? app.size : (int)namelist->jpiglo - 2,
                 app.size ? app.size : (int)namelist->jpjglo - 2, 2);
    model.grid = basin(&app, namelist), model.now = at_rest(&app);
    State next = at_rest(&app);
    Physics physics = {namelist->rdt, 9.80665, 7.292116e-5, namelist->visc, namelist->cbfr};
    HkLayer layer = {};

    app_start_clock(&app);
    for (int k = 0; k < app.steps; k++) {
        double level = tide_height * sin(tide_frequency * ((namelist->nit000 + k) * physics.dt));
        app_check(&app, app_layers[app.recipe].step(&layer, &app.grid, &model.grid, &physics, level,
                                                    &model.now, &next));
    }
    app_check(&app, app_layers[app.recipe].fetch(&layer));
    app_stop_clock(&app);
    app_layers[app.recipe].end(&layer);

    app_write(&app, "x y depth height u v", 6, describe_cell, &model);
    return app_end(&app,
                   (AppChecksum[]){{"u", hk_field_checksum(&app.grid, model.now.u)},
                                   {"v", hk_field_checksum(&app.grid, model.now.v)}},
                   2);
}
