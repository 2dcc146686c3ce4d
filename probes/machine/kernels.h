/* The micro-benchmarks. kernels.c is compiled once for each instruction set, vector width and precision. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HK_MOST_READS = 8, HK_GATHER_TABLE = 1024 };
/* Single precision counts exactly up to here. */
enum { HK_MOST_REPEATS = 1 << 20 };

typedef struct {
    int64_t repeats;
    double *written, *read[HK_MOST_READS]; /* full of ones, and left so */
    size_t count;                          /* of each: a multiple of 64 */
    const int32_t *indices;                /* HK_GATHER_TABLE of them, in order */
    void (*function)(void);                /* of libm or libmvec */
} HkJob;

typedef enum { HK_NO_WRITE, HK_WRITE, HK_UPDATE, HK_STREAMING_WRITE } HkWrite;

typedef struct {
    const char *kind, *name;       /* "flops", "throughput", "latency", "stream" or "clock" */
    bool (*run)(const HkJob *job); /* false if the result is wrong */
    double work;                   /* FLOPs or instructions in a repeat */
    const char *function;          /* that the job must hold; or NULL */
    int reads, gathers; /* streams, besides one that is updated; and how many of them go by an index */
    HkWrite write;
    size_t most_bytes; /* of a buffer that it works on; 0 for all */
    bool spoils;       /* it does not leave the ones that it found */
} HkKernel;

typedef struct {
    const char *set;
    int bits; /* 0 for scalar code */
    bool is_single;
    const HkKernel *kernels; /* up to one with no kind */
} HkVariant;

/* jobs.c */
/* Every variant that was compiled, whether or not this CPU can run it. */
const HkVariant *const *hk_variants(int *count);
bool hk_set_runs_here(const char *set);
/* The best that does. */
const char *hk_best_set(void);
/* Divides a buffer of ones among the kernel's streams, if it has any. False if its function is not installed.
 */
bool hk_job_prepare(HkJob *job, const HkVariant *variant, const HkKernel *kernel, double *buffer,
                    size_t size_bytes);
/* Puts back the ones that a kernel has spoilt. */
void hk_job_restore(const HkJob *job, const HkKernel *kernel);
/* What a buffer must have to spare beyond `size_bytes`. */
enum { HK_BUFFER_SLACK_BYTES = 64 << 10 };
