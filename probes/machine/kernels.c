/* Each kernel does a known amount of one kind of work, and checks what comes out. */
#include "machine/kernels.h"

#include "machine/chains.h"
#include "machine/hazards.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { UNROLL = 8, LINE_BYTES = 64, BEYOND_L1_ELEMENTS = 12 << 10 };

/* The operands have full mantissas, since some dividers are quicker on round numbers. The chain of roots has
 * a multiply in it, which keeps it from sinking to 1. */
INLINE bool divider(const HkJob *job, bool is_root, bool is_chain)
{
    const double a = 1.7320508075688772, b = is_root ? a * a : 2.718281828459045;
    Vector x = splat(b), c = splat(a), result = x;
    for (int64_t left = job->repeats; left > 0; left--)
#pragma GCC unroll 8
        for (int step = 0; step < UNROLL; step++) {
            OPAQUE(x);
            result = !is_root ? c / x : is_chain ? square_root(x) * c : square_root(x);
            OPAQUE(result);
            x = is_chain ? result : x;
        }
    return is_near(result, is_chain ? b : is_root ? a : a / b, 1e-5);
}

/* The arguments run from 0.2 to 0.7. */
INLINE bool library(const HkJob *job, double (*reference)(double), bool is_chain)
{
    enum { ARGUMENTS = 16 };
    Vector zero = splat(0), result = zero, exponent = splat(1.3), arguments[ARGUMENTS];
    void (*function)(void) = job->function;
    for (int i = 0; i < ARGUMENTS; i++)
        arguments[i] = splat(0.2 + i / (2.0 * ARGUMENTS));
    for (uint64_t left = (uint64_t)job->repeats; left > 0; left--) {
        Vector x = is_chain ? arguments[left % ARGUMENTS] + zero * result : arguments[left % ARGUMENTS];
        result = reference ? ((Vector (*)(Vector))function)(x)
                           : ((Vector (*)(Vector, Vector))function)(x, exponent);
    }
    double last = LANE(arguments[1], 0);
    return is_near(result, reference ? reference(last) : pow(last, 1.3), 1e-5);
}

INLINE Vector read_at(const HkJob *job, const Real *array, size_t i, int gathers, bool by_instruction)
{
    size_t within = i % HK_GATHER_TABLE;
    if (gathers <= 0)
        return *(const Vector *)(array + i);
    return by_instruction ? gather_by_instruction(array + (i - within), job->indices + within)
                          : gather_by_lanes(array + (i - within), job->indices + within);
}

/* Every stream feeds what is stored, by the one operation that can never hold the loads back.
 */
INLINE Vector combine(const HkJob *job, Real *const *read, size_t i, Vector value, const HkKernel *shape)
{
#pragma GCC unroll 8
    for (int stream = 0; stream < shape->reads; stream++) {
        Vector own = read_at(job, read[stream], i, abs(shape->gathers) - stream, shape->gathers < 0);
        value = shape->write == HK_NO_WRITE || (stream == 0 && shape->write != HK_UPDATE)
                    ? own
                    : either(value, own);
        OPAQUE(value);
    }
    return value;
}

/* The 1.5 in the last element that is read must come out at the end. */
INLINE bool unrolled_stream(const HkJob *shared, HkKernel shape, size_t unroll)
{
    const HkJob job = *shared;
    Real *written = (Real *)job.written, *read[HK_MOST_READS];
    memcpy((void *)read, (const void *)job.read, sizeof read);
    Real *last = (shape.reads ? read[shape.reads - 1] : written) + job.count - 1;
    Vector zero = splat(0), one = splat(1), pair[2] = {one, one};
    *last = 1.5;
    for (int64_t left = job.repeats; left > 0; left--) {
        __asm__ volatile("" : : : "memory");
        for (size_t block = 0; block < job.count; block += unroll * LANES)
#pragma GCC unroll 8
            for (size_t k = 0; k < unroll; k++) {
                size_t i = block + k * LANES;
                Vector *to = (Vector *)(written + i);
                pair[k % 2] = combine(&job, read, i, shape.write == HK_UPDATE ? *to : one, &shape);
                if (shape.write == HK_UPDATE && shape.reads == 0)
                    pair[k % 2] += zero;
                if (shape.write == HK_STREAMING_WRITE && k % 2)
                    store_streaming(to - 1, pair[0], pair[1]);
                else if (shape.write == HK_WRITE || shape.write == HK_UPDATE)
                    *(volatile Vector *)to = pair[k % 2];
            }
    }
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    Real arrived =
        shape.write == HK_NO_WRITE ? LANE(pair[(unroll - 1) % 2], LANES - 1) : written[job.count - 1];
    *last = written[job.count - 1] = 1;
    return arrived == (shape.reads > 0 || shape.write == HK_UPDATE ? 1.5 : 1);
}

/* L1 is only kept busy by an unrolled loop. Beyond it, prefetchers do best when each instruction takes a line
 * at a time, as in the loops that compilers make. */
__attribute__((unused)) INLINE bool stream(const HkJob *job, HkKernel shape)
{
    if (HK_BITS >= 256 && shape.write != HK_STREAMING_WRITE &&
        job->count * (size_t)(shape.reads + 1) > BEYOND_L1_ELEMENTS)
        return unrolled_stream(job, shape, LINE_BYTES / sizeof(Vector));
    return unrolled_stream(job, shape, UNROLL);
}

/* One add of two registers takes a cycle on every core. An add of a constant may take none. */
static bool count_cycles(const HkJob *job)
{
    int64_t sum = 0, one = 1;
    __asm__ volatile("" : "+r"(one));
    for (int64_t left = job->repeats; left > 0; left--)
#pragma GCC unroll 64
        for (int step = 0; step < UNROLL * UNROLL; step++) {
            sum += one;
            __asm__ volatile("" : "+r"(sum));
        }
    return sum == job->repeats * UNROLL * UNROLL;
}

// clang-format off
/* X(function, kind, name, body, the other members of its HkKernel) */
#define FLOPS(X, name, fuses, others, adds, span) \
    X(peak_##name##_##others##_##adds##_##span, "flops", #name, chains(job, fuses, BANKS * (others), BANKS * (adds), BANKS * (span), 2), \
      .work = 2 * BANKS * LANES * ((1 + (fuses)) * (others) + (adds)))
#define COST(X, name, throughput, instructions, latency) \
    X(name##_throughput, "throughput", #name, throughput, .work = (instructions)) \
    X(name##_latency, "latency", #name, latency, .work = UNROLL)
#define CALL(X, name, called, reference) \
    X(name##_throughput, "throughput", #name, library(job, reference, false), .work = 1, .function = (called)) \
    X(name##_latency, "latency", #name, library(job, reference, true), .work = 1, .function = (called))
#define STREAM(X, name, r, g, w) \
    X(name, "stream", #name, stream(job, (HkKernel){.reads = (r), .gathers = (g), .write = (w)}), \
      .reads = (r), .gathers = (g) < 0 ? -(g) : (g), .write = (w), .most_bytes = (g) ? 16 << 20 : 0)

#define PLAIN(X) FLOPS(X, no_fma, false, 6, 6, 12) FLOPS(X, no_fma, false, 8, 7, 15) \
    COST(X, add, chains(job, false, 0, 12 * BANKS, 12 * BANKS, 2), 24 * BANKS, chains(job, false, 0, 1, 1, UNROLL)) \
    COST(X, mul, chains(job, false, 12 * BANKS, 0, 12 * BANKS, 2), 24 * BANKS, chains(job, false, 1, 0, 1, UNROLL)) \
    COST(X, div, divider(job, false, false), UNROLL, divider(job, false, true)) \
    COST(X, sqrt, divider(job, true, false), UNROLL, divider(job, true, true)) \
    CALL(X, exp, "exp", exp) CALL(X, log, "log", log) CALL(X, pow, "pow", NULL) CALL(X, trig, "cos", cos) \
    CALL(X, libm, "atan", atan)

/* Some cores can add beside their FMAs. How many then depends on the order. */
#if HAS_FMA
#define FUSED(X) FLOPS(X, fma, true, 12, 0, 12) FLOPS(X, fma_add, true, 10, 5, 15) FLOPS(X, fma_add, true, 8, 6, 12) \
    FLOPS(X, fma_add, true, 8, 6, 6) FLOPS(X, fma_add, true, 8, 7, 7) FLOPS(X, fma_add, true, 8, 7, 14) \
    COST(X, fma, chains(job, true, 12 * BANKS, 0, 12 * BANKS, 2), 24 * BANKS, chains(job, true, 1, 0, 1, UNROLL))
#else
#define FUSED(X)
#endif

/* A negative number of gathers asks for the instruction, where there is one. */
#if !HK_SINGLE
#define STREAMS(X) \
    STREAM(X, load, 1, 0, HK_NO_WRITE) STREAM(X, store, 0, 0, HK_WRITE) STREAM(X, copy, 1, 0, HK_WRITE) \
    STREAM(X, update, 0, 0, HK_UPDATE) STREAM(X, axpy, 1, 0, HK_UPDATE) STREAM(X, triad, 2, 0, HK_WRITE) \
    STREAM(X, load_4, 4, 0, HK_NO_WRITE) STREAM(X, read_4, 4, 0, HK_WRITE) STREAM(X, read_8, 8, 0, HK_WRITE) \
    STREAM(X, gather_1_of_4, 4, 1, HK_WRITE) STREAM(X, gather_2_of_4, 4, 2, HK_WRITE) \
    STREAM(X, gather_4_of_4, 4, 4, HK_WRITE) STREAM(X, gather_instruction, 4, -4, HK_WRITE) \
    STREAM(X, streaming_store, 0, 0, HK_STREAMING_WRITE) STREAM(X, streaming_copy, 1, 0, HK_STREAMING_WRITE) \
    STREAM(X, streaming_triad, 2, 0, HK_STREAMING_WRITE)
#else
#define STREAMS(X)
#endif

#define TIMED(X, kind, name, body, count) X(name##_##kind, #kind, #name, body, .work = (count))
#if HK_SINGLE
#define HAZARDS(X)
#elif HK_BITS
#define HAZARDS(X) TIMED(X, throughput, gather, gathers(job, false), STEPS) TIMED(X, latency, gather, gathers(job, true), STEPS) \
    TIMED(X, throughput, unaligned_load, unaligned(job, false), PLACES) TIMED(X, throughput, unaligned_store, unaligned(job, true), PLACES)
#else
#define HAZARDS(X) TIMED(X, latency, store_to_load, store_to_load(job), STEPS) \
    TIMED(X, throughput, integer_load, integer_loads(job), PLACES) TIMED(X, throughput, long_chain, long_chains(job), LONG_CHAIN) \
    X(columns, "stream", "columns", columns(job), .reads = 1, .most_bytes = 8 << 20) \
    X(memset, "stream", "memset", clear(job), .write = HK_STREAMING_WRITE, .spoils = true)
#endif

#define DEFINE(function, kind, name, body, ...) static bool run_##function(const HkJob *job) { return body; }
#define ROW(function, kind, name, body, ...) {kind, name, run_##function, __VA_ARGS__},
PLAIN(DEFINE) FUSED(DEFINE) HAZARDS(DEFINE) STREAMS(DEFINE)
static const HkKernel kernels[] = {{"clock", "clock", count_cycles, UNROLL * UNROLL}, PLAIN(ROW) FUSED(ROW) HAZARDS(ROW) STREAMS(ROW) {0}};
// clang-format on

/* The linker gathers these from every variant, so no code of a set runs before the set has been checked for.
 */
static const HkVariant variant = {HK_SET, HK_BITS, HK_SINGLE, kernels};
__attribute__((section("hk_variants_section"), used)) static const HkVariant *const listed = &variant;
