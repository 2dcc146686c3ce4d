/* A machine file, checked against its schema and laid out for the models. */
#pragma once

#include "analyzer/ops.h"

#include <glib.h>
#include <jansson.h>

enum { HK_MOST_PORTS = 32, HK_MOST_PORT_USES = 6, HK_MOST_WIDTHS = 6, HK_MOST_LEVELS = 6 };

/* Cycles on any one of a set of ports. */
typedef struct {
    uint32_t ports;
    double cycles;
} HkPortUse;

typedef struct {
    bool exists;
    double latency_cycles;
    int use_count;
    HkPortUse uses[HK_MOST_PORT_USES];
    double lone_cycles; /* on a GPU, what it takes of a warp's own time when nothing waits for it */
} HkCost;

typedef struct {
    const char *name;
    double size_bytes;      /* 0 for memory */
    int ways;               /* 0 when its sets are not told apart by address */
    int shared_by;          /* cores */
    bool is_victim;         /* filled only by what the level before it evicts */
    bool is_duplex;         /* moves loads and write-backs at the same time */
    bool overlaps;          /* its transfers run beside those of the other levels */
    double bytes_per_cycle; /* of the link to the level before; 0 if not given */
    double strided_cycles;  /* for a line that is not next to the last; 0 if not given */
    double write_back_cost; /* of a byte on that link, against one that is loaded */
    const json_t *gbps, *read_gbps, *memset_gbps;
} HkLevel;

/* Limits are those of one multiprocessor. */
typedef struct {
    int multiprocessors; /* 0 in a CPU */
    int most_threads, most_blocks, registers;
    double shared_bytes, reserved_shared_bytes;
    double load_latency_cycles[3];
    double graph_launch_seconds, stream_launch_seconds;
    double lone_block_cycles, block_cycles, scattered_store_cycles; /* 0 if not given */
} HkGpu;

/* Cycles that only compiled code is modelled with. */
typedef struct {
    double split_load, split_store; /* for a vector that crosses a cache line; 0 if not given */
    double integer_load;            /* 0 if it takes the ports of other loads */
    double store_to_load;           /* until what was stored can be used again */
    double gathered_element, gather_latency;
} HkTimings;

typedef struct {
    json_t *json;
    const char *name;
    const char *note; /* how it was chosen, if the user did not; or nullptr */
    const char *cpu;  /* as LLVM and compilers name it; or nullptr */
    bool is_arm, is_default;
    double clock_ghz, line_bytes, gather_cycles;
    int cores, reorder_window, scheduler_window, issue_width;
    bool allocates_on_write;
    int port_count, width_count, level_count;
    const char *ports[HK_MOST_PORTS];
    int width_bits[HK_MOST_WIDTHS];                /* the first is 0, for scalar code */
    HkCost costs[HK_WORK_NONE][2][HK_MOST_WIDTHS]; /* by work, then double and single precision, then width */
    HkLevel levels[HK_MOST_LEVELS];
    HkTimings timings;
    HkGpu gpu;
} HkMachine;

/* Takes a path or a shipped name; with nullptr, this host's measured file, or else the closest shipped one.
 */
HkMachine *hk_machine_load(const char *name, GError **error);
HkMachine *hk_machine_load_shipped(const char *name) __attribute__((returns_nonnull));
/* Takes the JSON over; `where` is for messages. */
HkMachine *hk_machine_from_json(json_t *json, const char *where, GError **error);
/* Whether it is the default, or has the same core as this host. */
bool hk_machine_is_host(const HkMachine *machine);
GStrv hk_machine_shipped_names();
/* Of what the file says, however it is laid out. To be freed. */
char *hk_machine_checksum(const HkMachine *machine);
void hk_machine_free(HkMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkMachine, hk_machine_free)

/* The cycles between two such instructions, by their busiest ports. */
double hk_cost_cycles(const HkCost *cost);
/* Reads a table keyed by thread count. Between its keys it is interpolated; past the last it grows in
 * proportion if `scales`, and otherwise stays level. */
double hk_by_threads(const json_t *table, int threads, bool scales);
/* For all of `threads` cores together. */
double hk_machine_peak_gflops(const HkMachine *machine, bool is_single, int threads);
double hk_level_gbps(const HkLevel *level, const json_t *table, int threads);
