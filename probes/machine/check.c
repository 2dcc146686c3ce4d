/* Runs every kernel that this CPU can, once, for its result alone. */
#include "machine/kernels.h"

#include <stdio.h>
#include <stdlib.h>

enum { BUFFER_BYTES = 128 << 10, ALL_BYTES = BUFFER_BYTES + HK_BUFFER_SLACK_BYTES };

static bool holds_ones(const double *buffer)
{
    bool holds = true;
    for (size_t i = 0; i < ALL_BYTES / sizeof *buffer; i++)
        holds &= buffer[i] == 1;
    return holds;
}

int main(void)
{
    static _Alignas(64) double buffer[ALL_BYTES / sizeof(double)];
    for (size_t i = 0; i < sizeof buffer / sizeof *buffer; i++)
        buffer[i] = 1;
    int count, failures = 0;
    const HkVariant *const *variants = hk_variants(&count);
    for (int i = 0; i < count; i++)
        for (const HkKernel *kernel = variants[i]->kernels;
             hk_set_runs_here(variants[i]->set) && kernel->kind; kernel++) {
            HkJob job;
            if (!hk_job_prepare(&job, variants[i], kernel, buffer, BUFFER_BYTES))
                continue;
            job.repeats = 3;
            bool is_right = kernel->run(&job);
            hk_job_restore(&job, kernel);
            is_right &= holds_ones(buffer);
            failures += !is_right;
            printf("%s %s %d %s %s %s\n", is_right ? "right" : "WRONG", variants[i]->set, variants[i]->bits,
                   variants[i]->is_single ? "fp32" : "fp64", kernel->kind, kernel->name);
        }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
