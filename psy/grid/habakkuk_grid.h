/* Grids and fields for algorithms that `habakkuk generate` turns into loops. C99, and it needs no library.
 *
 * A field is a plain pointer: point (i, j) is field[j * grid->width + i], and the cells run from 1 to nx and
 * from 1 to ny. On Arakawa's C grid a t point is a cell's centre, a u point its east face, a v point its
 * north face and an f point its north-east corner. */
#ifndef HABAKKUK_GRID_H
#define HABAKKUK_GRID_H

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int nx, ny;
    int halo;  /* points beyond the cells on each side */
    int width; /* from one row to the next, with halos and padding */
} HkGrid;

/* What a generated layer keeps from one call to the next. It starts zeroed. */
typedef struct {
    HkGrid grid;
    const char *fault;
    double *seen;
    struct HkHeld *held;
    void *device;
} HkLayer;

/* Each bit takes in one more column or row: to the west, the south, the east and the north. */
enum { HK_T_POINTS = 0, HK_U_POINTS = 1, HK_V_POINTS = 2, HK_F_POINTS = 3, HK_ALL_POINTS = 15 };

/* Calls kernel(i, j, ...) at each of those points. An algorithm is a function that holds only these and calls
 * to hk_field_wrap, and takes the grid first. It also runs as it stands. */
#define HK_INVOKE(grid, points, kernel, ...)                                                                 \
    for (int hk_j = 1 - ((points) >> 1 & 1); hk_j <= (grid)->ny + ((points) >> 3 & 1); hk_j++)               \
        for (int hk_i = 1 - ((points) & 1); hk_i <= (grid)->nx + ((points) >> 2 & 1); hk_i++)                \
    kernel(hk_i, hk_j, __VA_ARGS__)

/* Rows are whole cache lines, and never a multiple of a large power of two apart. The width is 0 if there
 * would be no points, or more than an int can number. */
static inline HkGrid hk_grid(int nx, int ny, int halo)
{
    long long width = ((long long)nx + 2LL * halo + 7) / 8 * 8;
    width += width % 64 == 0 ? 8 : 0;
    int fits = nx > 0 && ny > 0 && halo > 0 && (double)width * (ny + 2.0 * halo) < 2e9;
    HkGrid grid = {nx, ny, halo, fits ? (int)width : 0};
    return grid;
}

/* The index of a field's first element, which is negative; and how many it has. */
static inline long hk_grid_first(const HkGrid *grid)
{
    return (1L - grid->halo) * (grid->width + 1);
}

static inline size_t hk_grid_count(const HkGrid *grid)
{
    return (size_t)grid->width * (size_t)(grid->ny + 2 * grid->halo);
}

/* Zeroed, or NULL. Column 1 starts a cache line, and each field another line of a page. Under OpenMP each
 * thread is the first to touch the rows that a static schedule gives it. */
static inline void *hk_field_of(const HkGrid *grid, size_t element_bytes)
{
    static unsigned made;
    size_t row = (size_t)grid->width * element_bytes,
           lead = (size_t)grid->halo * element_bytes + sizeof(void *);
    char *block = grid->width ? (char *)malloc(hk_grid_count(grid) * element_bytes + lead + 8192) : NULL;
    if (!block)
        return NULL;
    size_t wanted = made++ * 11 % 64 * 64, found = ((uintptr_t)block + lead) % 4096;
    char *start = block + sizeof(void *) + (wanted + 4096 - found) % 4096;
    memcpy(start - sizeof(void *), (void *)&block, sizeof block);
#ifdef _OPENMP
#pragma omp parallel for schedule(static)
#endif
    for (int j = 0; j < grid->ny + 2 * grid->halo; j++)
        memset(start + (size_t)j * row, 0, row);
    return start - hk_grid_first(grid) * (long)element_bytes;
}

/* `field` may be NULL. */
static inline void hk_field_release(const HkGrid *grid, const void *field, size_t element_bytes)
{
    void *block = NULL;
    if (field)
        memcpy((void *)&block, (const char *)field + hk_grid_first(grid) * (long)element_bytes - sizeof block,
               sizeof block);
    free(block);
}

#define HK_FIELD_NEW(grid, Type) ((Type *)hk_field_of(grid, sizeof(Type)))
#define HK_FIELD_FREE(grid, field) hk_field_release(grid, field, sizeof *(field))

/* Halos too. */
static inline void hk_field_fill(const HkGrid *grid, double *field, double value)
{
    for (size_t k = 0; k < hk_grid_count(grid); k++)
        field[hk_grid_first(grid) + (long)k] = value;
}

/* Makes it doubly periodic: the first ring of its halo gets the far side's cells. */
static inline void hk_field_wrap(const HkGrid *grid, double *field)
{
    long width = grid->width;
    for (long j = 1; j <= grid->ny; j++)
        field[j * width] = field[j * width + grid->nx],
                  field[j * width + grid->nx + 1] = field[j * width + 1];
    for (long i = 0; i <= grid->nx + 1; i++)
        field[i] = field[grid->ny * width + i], field[(grid->ny + 1) * width + i] = field[width + i];
}

/* The sum of the cells' magnitudes. */
static inline double hk_field_checksum(const HkGrid *grid, const double *field)
{
    double sum = 0;
    for (long j = 1; j <= grid->ny; j++) {
        double row = 0;
        for (long i = 1; i <= grid->nx; i++)
            row += fabs(field[j * grid->width + i]);
        sum += row;
    }
    return sum;
}

#endif
