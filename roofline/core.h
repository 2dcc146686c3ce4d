/* The in-core model: what a data-flow graph costs in ports and in latency. Figures are cycles per iteration.
 */
#pragma once

#include "analyzer/dag.h"
#include "analyzer/depend/depend.h"
#include "roofline/machine.h"

/* How the graph is compiled. */
typedef struct {
    const HkMachine *machine;
    int width;  /* an index into the machine's widths */
    int unroll; /* iterations that share the values that they have in common */
    bool fuses;
    bool is_optimised; /* a power-of-two divisor is a multiply, and a sine and cosine of one angle are one
                          call */
    bool is_fast_math; /* an invariant divisor is a multiply, libm has vector forms, and sums may be reordered
                        */
    bool is_fortran;   /* at best, sums are reordered and libm has vector forms, whatever the flags */
    bool is_best_case; /* whatever a compiler might do, it does */
    bool has_unit_strides; /* vectors run along an outer loop in which every access is contiguous */
} HkBuild;

typedef struct {
    double by_port[HK_MOST_PORTS];
    double ports;                     /* on the busiest, under the best assignment */
    double serial;                    /* with nothing overlapped */
    double transfers;                 /* `ports` for the loads alone */
    double instructions, fmas, flops; /* `flops`: those really executed, one in single precision as a half */
    uint32_t busiest;
} HkPressure;

/* The work that each node is compiled to. To be freed with g_free. */
HkWork *hk_core_select(const HkBuild *build, const HkDag *dag);
const HkCost *hk_core_cost(const HkBuild *build, const HkNode *node, HkWork work);
/* The share of its cost that some work takes. At best that is half for a CPU's libm, which is quicker on easy
 * arguments. */
double hk_core_least_share(const HkBuild *build, HkWork work);
/* How many of its instruction a node needs for each iteration. */
double hk_core_instructions(const HkBuild *build, const HkNode *node, HkWork work);
/* A node's cycles with nothing overlapped; and those that only the given ports can take. */
double hk_core_serial_cycles(const HkBuild *build, const HkNode *node, HkWork work);
double hk_core_cycles_on(const HkBuild *build, const HkNode *node, HkWork work, uint32_t ports);
/* Of a list of HkDag, each by its share. */
HkPressure hk_core_pressure(const HkBuild *build, const HkList *dags);

/* latency.c. Each marks the nodes of what it finds, if it is given an array to mark. */
double hk_core_critical_path(const HkBuild *build, const HkDag *dag, bool *is_on_it);

typedef struct {
    double cycles;
    const HkCarry *carry; /* one of those that close the cycle; nullptr if there is none */
} HkRecurrence;

/* The slowest cycle through the carries. Those of the reductions in `lifted` are left out; it may be nullptr.
 */
HkRecurrence hk_core_recurrence(const HkBuild *build, const HkDag *dag, const HkList *lifted, bool *is_on_it);
