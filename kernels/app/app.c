#include "app.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <omp.h>
#include <stdarg.h>
#include <stdio.h>

enum { MOST_COLUMNS = 8 };

typedef struct AppField {
    void *field;
    size_t element_bytes;
    struct AppField *next;
} AppField;

static void free_fields(App *app)
{
    for (AppField *next; app->fields; app->fields = next) {
        next = app->fields->next;
        hk_field_release(&app->grid, app->fields->field, app->fields->element_bytes);
        free(app->fields);
    }
}

void app_fail(App *app, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%s: error: ", app->name);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    free_fields(app);
    exit(2);
}

static int count_in(App *app, const char *option, const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < 1 || number >= INT_MAX)
        app_fail(app, "%s is %s; give a whole number from 1", option, text);
    return (int)number;
}

[[noreturn]] static void print_help(const App *app)
{
    printf("Usage: %s [OPTION...] %s\n\n%s\n\n"
           "  --size N        N by N cells\n  --steps S       How many time steps\n"
           "  --recipe NAME   Which layer runs the kernels (fastest)\n  --list          Print the recipes' "
           "names\n"
           "  --output FILE   Write the last fields, a line for each cell\n  --json          Print the "
           "result as JSON\n",
           app->name, app->operand ? app->operand : "", app->summary);
    exit(0);
}

[[noreturn]] static void print_recipes()
{
    for (const char *const *recipe = app_recipes; *recipe; recipe++)
        puts(*recipe);
    exit(0);
}

void app_parse(App *app, int count, char **words)
{
    static const struct option options[] = {
        {"size", required_argument, nullptr, 'n'},   {"steps", required_argument, nullptr, 's'},
        {"recipe", required_argument, nullptr, 'r'}, {"output", required_argument, nullptr, 'o'},
        {"json", no_argument, nullptr, 'j'},         {"list", no_argument, nullptr, 'l'},
        {"help", no_argument, nullptr, 'h'},         {}};
    const char *recipe = "fastest";
    for (int option; (option = getopt_long(count, words, "", options, nullptr)) != -1;)
        switch (option) {
        case 'n':
            app->size = count_in(app, "--size", optarg);
            break;
        case 's':
            app->steps = count_in(app, "--steps", optarg);
            break;
        case 'r':
            recipe = optarg;
            break;
        case 'o':
            app->output = optarg;
            break;
        case 'j':
            app->prints_json = true;
            break;
        case 'l':
            print_recipes();
        case 'h':
            print_help(app);
        default:
            app_fail(app, "see %s --help", app->name);
        }
    app->input = app->operand && optind < count ? words[optind++] : nullptr;
    if (optind < count)
        app_fail(app, "it does not take %s; see %s --help", words[optind], app->name);
    while (app_recipes[app->recipe] && strcmp(app_recipes[app->recipe], recipe) != 0)
        app->recipe++;
    if (!app_recipes[app->recipe])
        app_fail(app, "it was built with no recipe %s; --list names those that it has", recipe);
}

/* An output that cannot be written is found out before the run, and one that exists is left as it is. */
void app_set_grid(App *app, int nx, int ny, int halo)
{
    app->grid = hk_grid(nx, ny, halo);
    if (!app->grid.width)
        app_fail(app, "a grid of %d by %d has too many points; keep it under two thousand million", nx, ny);
    FILE *output = app->output ? fopen(app->output, "a") : nullptr;
    if (app->output && (!output || fclose(output) != 0))
        app_fail(app, "cannot write %s (%s)", app->output, strerror(errno));
}

void *app_array(App *app, size_t element_bytes)
{
    AppField *own = malloc(sizeof *own);
    if (own)
        *own = (AppField){hk_field_of(&app->grid, element_bytes), element_bytes, app->fields},
        app->fields = own;
    if (!own || !own->field)
        app_fail(app, "there is no memory left for the fields; pick a smaller grid");
    return own->field;
}

double *app_field(App *app, double value)
{
    double *field = app_array(app, sizeof *field);
    hk_field_fill(&app->grid, field, value);
    return field;
}

void app_check(App *app, const char *fault)
{
    if (fault)
        app_fail(app, "%s: %s", app_recipes[app->recipe], fault);
}

void app_start_clock(App *app)
{
    app->started = omp_get_wtime();
}

void app_stop_clock(App *app)
{
    app->seconds = omp_get_wtime() - app->started;
}

void app_write(App *app, const char *names, int count,
               void (*row)(const void *model, int i, int j, double *values), const void *model)
{
    if (!app->output)
        return;
    FILE *output = fopen(app->output, "w");
    bool is_whole = output && fprintf(output, "# %s\n", names) > 0;
    for (int j = 1; j <= app->grid.ny && is_whole; j++) {
        for (int i = 1; i <= app->grid.nx; i++) {
            double values[MOST_COLUMNS];
            row(model, i, j, values);
            for (int k = 0; k < count; k++)
                (void)fprintf(output, "%.17g%c", values[k], k + 1 < count ? ' ' : '\n');
        }
        is_whole = fputc('\n', output) != EOF && !ferror(output);
    }
    if (!output || fclose(output) != 0 || !is_whole)
        app_fail(app, "cannot write %s (%s)", app->output, strerror(errno));
}

int app_end(App *app, const AppChecksum *checksums, int count)
{
    const HkGrid *grid = &app->grid;
    double rate = 1e-6 * grid->nx * grid->ny * app->steps / app->seconds;
    for (int k = 0; k < count; k++)
        if (!isfinite(checksums[k].value))
            app_fail(app, "%s is no longer finite, so the run was unstable; take a shorter time step",
                     checksums[k].name);
    printf(app->prints_json ? "{\"recipe\": \"%s\", \"nx\": %d, \"ny\": %d, \"steps\": %d, \"seconds\": "
                              "%.6g, \"mpoints_per_second\": %.6g, \"checksums\": {"
                            : "%s: %d by %d cells, %d steps in %.3g s, %.4g million points a second\n",
           app_recipes[app->recipe], grid->nx, grid->ny, app->steps, app->seconds, rate);
    for (int k = 0; k < count; k++)
        printf(app->prints_json ? "\"%s\": %.17g%s" : "%s %.17g%s", checksums[k].name, checksums[k].value,
               !app->prints_json ? "\n"
               : k + 1 < count   ? ", "
                                 : "}}\n");
    free_fields(app);
    return fflush(stdout) == 0 ? 0 : 2;
}
