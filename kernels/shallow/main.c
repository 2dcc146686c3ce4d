/* Shallow: a wave on a doubly periodic plane. */
#include "../app/app.h"
#include "step.h"

#include "../app/layers.h"

static const double spacing = 1e5, dt = 90, amplitude = 1e6, filter = 0.001, mean_p = 5e4;

typedef struct {
    const HkGrid *grid;
    State old, now;
} Model;

/* At the north-east corner of a cell. */
static double stream_function(const HkGrid *grid, int i, int j)
{
    return amplitude * sin((i + 0.5) * (2 * M_PI / grid->nx)) * sin((j + 0.5) * (2 * M_PI / grid->ny));
}

static State first_state(App *app)
{
    const HkGrid *grid = &app->grid;
    State state = {app_field(app, 0), app_field(app, 0), app_field(app, 0)};
    double swing = pow(M_PI * amplitude / (grid->ny * spacing), 2);
    for (int j = 1; j <= grid->ny; j++)
        for (int i = 1; i <= grid->nx; i++) {
            int here = j * grid->width + i;
            double corner = stream_function(grid, i, j);
            state.u[here] = -(corner - stream_function(grid, i, j - 1)) / spacing;
            state.v[here] = (corner - stream_function(grid, i - 1, j)) / spacing;
            state.p[here] =
                swing * (cos(4 * M_PI * (i - 1) / grid->nx) + cos(4 * M_PI * (j - 1) / grid->ny)) + mean_p;
        }
    return state;
}

static void describe_cell(const void *data, int i, int j, double *values)
{
    const Model *model = data;
    int here = j * model->grid->width + i;
    const double own[] = {(i - 0.5) * spacing, (j - 0.5) * spacing, model->now.p[here], model->now.u[here],
                          model->now.v[here]};
    memcpy(values, own, sizeof own);
}

int main(int count, char **words)
{
    App app = {
        "shallow",
        "The shallow-water equations on a doubly periodic grid; by default 256 by 256 cells for 1000 steps."};
    app_parse(&app, count, words);
    app.size = app.size ? app.size : 256, app.steps = app.steps ? app.steps : 1000;
    app_set_grid(&app, app.size, app.size, 1);
    Model model = {&app.grid};
    model.old = first_state(&app), model.now = first_state(&app);
    Work work = {app_field(&app, 0), app_field(&app, 0), app_field(&app, 0), app_field(&app, 0)};
    State next = {app_field(&app, 0), app_field(&app, 0), app_field(&app, 0)};
    HkLayer layer = {};

    /* The first step is a forward one, and is not filtered. */
    app_start_clock(&app);
    for (int k = 0; k < app.steps; k++)
        app_check(&app, app_layers[app.recipe].step(
                            &layer, &app.grid, &(Scheme){spacing, spacing, k ? 2 * dt : dt, k ? filter : 0},
                            &work, &model.old, &model.now, &next));
    app_check(&app, app_layers[app.recipe].fetch(&layer));
    app_stop_clock(&app);
    app_layers[app.recipe].end(&layer);

    app_write(&app, "x y p u v", 5, describe_cell, &model);
    return app_end(&app,
                   (AppChecksum[]){{"p", hk_field_checksum(&app.grid, model.now.p)},
                                   {"u", hk_field_checksum(&app.grid, model.now.u)},
                                   {"v", hk_field_checksum(&app.grid, model.now.v)}},
                   3);
}
