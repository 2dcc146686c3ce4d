/* Writes what the models find into a result. */
#pragma once

#include "result/result.h"
#include "roofline/model.h"

/* The machine, and its roofs for this run. */
json_t *hk_describe_machine(const HkRun *run);
/* What a table of many kernels needs; all the figures; those, the graph and the source lines. */
typedef enum { HK_BRIEF, HK_FULL, HK_WITH_GRAPH } HkDetail;

/* describe.c: an entry of "kernels". */
json_t *hk_describe_kernel(HkScope *scope, const HkKernel *kernel, const HkList *unit_assumptions,
                           HkDetail detail);

/* describe_core.c */
void hk_describe_core(json_t *entry, HkScope *scope, const HkKernel *kernel);
/* What bounds a kernel, in "bound", "reason" and "lines". */
void hk_describe_bound(json_t *entry, HkScope *scope, const HkKernel *kernel, const HkCeiling *ceiling);
void hk_describe_graph(json_t *entry, HkScope *scope, const HkKernel *kernel);

/* describe_source.c */
void hk_describe_source(json_t *entry, HkScope *scope, const HkKernel *kernel);

/* describe_compiled.c: "compiled", or why it is null. */
void hk_describe_compiled(json_t *entry, const HkScope *scope, const HkKernel *kernel,
                          const HkCompiled *compiled, int threads);

/* describe_memory.c */
void hk_describe_traffic(json_t *entry, HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic);

json_t *hk_describe_bytes(double bytes);
/* describe_loops.c */
void hk_describe_loops(json_t *entry, HkScope *scope, const HkKernel *kernel);

/* describe_call.c: a kernel's part in one call of its function; and a function's calls to others with loops.
 */
json_t *hk_describe_part(HkScope *scope, const HkKernel *kernel);
json_t *hk_describe_calls(const HkFlow *flow);

json_t *hk_describe_texts(const HkList *texts);
/* To the digits that a model's figure deserves. */
json_t *hk_describe_figure(double figure);
/* The line in the kernel's own file that a node stands for: the kernel's, if it was inlined from a header. */
int hk_describe_line(const HkKernel *kernel, const HkNode *node);

json_t *hk_describe_rate(const HkKernel *kernel, double seconds);
/* Adds to a rate the bandwidth at the furthest level that the kernel reaches. */
void hk_describe_bandwidth(json_t *rate, const HkMachine *machine, const HkTraffic *traffic, double seconds);

/* describe_gpu.c */
/* On a GPU: "ceiling" and "prediction", and the occupancy in "gpu" if the entry has that. */
void hk_describe_gpu_rates(json_t *entry, HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic);
void hk_describe_gpu_assumptions(HkScope *scope, const HkKernel *kernel, HkList *assumptions);
void hk_describe_gpu(json_t *entry, HkScope *scope, const HkKernel *kernel, const HkTraffic *traffic);
