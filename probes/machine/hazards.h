/* What slows compiled code and has no row in a table of ports: gathers, accesses across cache lines, values
 * that go through memory, and a scheduler that fills up. */
#pragma once

#include "machine/kernels.h"
#include "machine/vector.h"

#include <string.h>

enum { STEPS = 8, PLACES = 64, LONG_CHAIN = 512, ROWS = 1001 };

#if HK_BITS && !HK_SINGLE
typedef int64_t Indices __attribute__((vector_size(HK_BITS / 8)));

INLINE Indices gather_indices(const int64_t *table, Indices indices)
{
#if HK_BITS == 512
    return (Indices)_mm512_i64gather_epi64((__m512i)indices, table, sizeof *table);
#elif defined(__AVX2__)
    return (Indices)PASTE(WIDTH, _i64gather, _epi64)((const long long *)table,
                                                     (PASTE(__m, HK_BITS, i))indices, sizeof *table);
#else
    Indices found;
    for (int lane = 0; lane < LANES; lane++)
        found[lane] = table[indices[lane]];
    return found;
#endif
}

/* Each element of the table holds its own index, so a gather gives back what it was given. */
INLINE bool gathers(const HkJob *job, bool is_chain)
{
    int64_t table[PLACES];
    Indices indices, found;
    for (int i = 0; i < PLACES; i++)
        table[i] = i, indices[i % LANES] = (int64_t)(i % LANES) * (PLACES / LANES);
    found = indices;
    for (int64_t left = job->repeats; left > 0; left--)
#pragma GCC unroll 8
        for (int step = 0; step < STEPS; step++) {
            OPAQUE(indices);
            found = gather_indices(table, is_chain ? found : indices);
            OPAQUE(found);
        }
    return found[LANES - 1] == PLACES - PLACES / LANES;
}

/* A run of vectors that starts one element into a cache line. */
INLINE bool unaligned(const HkJob *job, bool stores)
{
    typedef Real Unaligned __attribute__((vector_size(HK_BITS / 8), aligned(sizeof(Real))));
    _Alignas(4096) Real row[(PLACES + 1) * LANES];
    for (int i = 0; i < (PLACES + 1) * LANES; i++)
        row[i] = stores ? 0 : 1;
    volatile Unaligned *vectors = (Unaligned *)(row + 1);
    Vector value = splat(stores);
    __asm__ volatile("" : "+r"(vectors) : : "memory");
    for (int64_t left = job->repeats; left > 0; left--)
#pragma GCC unroll 64
        for (int i = 0; i < PLACES; i++)
            if (stores)
                vectors[i] = value;
            else
                value = vectors[i];
    return is_near(value, 1, 0) && is_near(vectors[PLACES - 1], 1, 0);
}
#endif

/* The multiply keeps a core from passing the value on by renaming alone. */
INLINE bool store_to_load(const HkJob *job)
{
    volatile Vector place = splat(3), *pointer = &place;
    Vector one = splat(1);
    __asm__ volatile("" : "+r"(pointer));
    for (int64_t left = job->repeats; left > 0; left--)
#pragma GCC unroll 8
        for (int step = 0; step < STEPS; step++)
            *pointer = *pointer * one;
    return is_near(place, 3, 0);
}

INLINE bool integer_loads(const HkJob *job)
{
    volatile int64_t row[PLACES], *pointer = row;
    int64_t value = 0;
    for (int i = 0; i < PLACES; i++)
        row[i] = i;
    __asm__ volatile("" : "+r"(pointer));
    for (int64_t left = job->repeats; left > 0; left--)
#pragma GCC unroll 64
        for (int i = 0; i < PLACES; i++)
            value = pointer[i];
    return value == PLACES - 1;
}

/* Chains of multiplies that are longer than any scheduler. One overlaps the next by as much as that holds. */
INLINE bool long_chains(const HkJob *job)
{
    Vector one = splat(1), start = splat(3), value = one;
    for (int64_t left = job->repeats; left > 0; left--) {
        value = start;
#pragma GCC unroll 512
        for (int step = 0; step < LONG_CHAIN; step++) {
            value *= one;
            OPAQUE(value);
        }
    }
    return is_near(value, 3, 0);
}

/* Down each column of a matrix, so that no prefetcher that follows a row helps, and one access in eight is to
 * a new line. */
INLINE bool columns(const HkJob *job)
{
    size_t width = (job->count / ROWS - 1) | 1;
    const volatile int64_t *matrix = (const int64_t *)job->read[0];
    int64_t bits = 0;
    for (int64_t left = job->repeats; left > 0; left--)
        for (size_t column = 0; column < width; column++)
            for (size_t row = 0; row < ROWS; row++)
                bits |= matrix[row * width + column];
    return bits == matrix[0];
}

/* The C library has ways to clear memory that no loop has. */
INLINE bool clear(const HkJob *job)
{
    memset(job->written, 0, job->count * sizeof *job->written);
    return ((volatile double *)job->written)[job->count - 1] == 0;
}
