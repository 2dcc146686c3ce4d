/* What the mini-apps share: their options, their fields, their clock and their report. */
#pragma once

#include <habakkuk_grid.h>

typedef struct {
    const char *name, *summary;

    const char *operand; /* what the one word that is no option names, if it takes one */

    int size, steps; /* 0 unless given */
    int recipe;
    const char *input, *output;
    bool prints_json;

    HkGrid grid;
    double started, seconds;
    struct AppField *fields;
} App;

typedef struct {
    const char *name;
    double value;
} AppChecksum;

/* The build lists those that it made a layer for, and then nullptr. */
extern const char *const app_recipes[];

/* Each of these ends the program if it fails, with status 2. */
[[noreturn, gnu::format(printf, 2, 3)]] void app_fail(App *app, const char *format, ...);
void app_parse(App *app, int count, char **words);
void app_set_grid(App *app, int nx, int ny, int halo);
/* They last until app_end. */
void *app_array(App *app, size_t element_bytes);
double *app_field(App *app, double value);
/* `fault` is what a layer returned. */
void app_check(App *app, const char *fault);

void app_start_clock(App *app);
void app_stop_clock(App *app);
/* With --output, writes a line for each cell: the names, which are x, y and then those of `row`'s values. */
void app_write(App *app, const char *names, int count,
               void (*row)(const void *model, int i, int j, double *values), const void *model);
/* Prints the rate and the checksums, frees the fields, and returns the exit status. */
int app_end(App *app, const AppChecksum *checksums, int count);
