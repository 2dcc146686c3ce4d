/* Runs routes of a listing on paper: where their addresses fall, and when an out-of-order core gets through
 * them. */
#pragma once

#include "roofline/compiled/listing.h"

/* values.c. Integers are followed through moves, sums and shifts. Whatever else is worked out, or was there
 * before, is a number that nothing else has. So addresses are equal only if the code makes them so. */
typedef struct {
    uint64_t address, value;
    double cycle; /* at which the value can be read back; for the pipeline to set */
    int bytes;
} HkStore;

typedef struct {
    uint64_t registers[HK_REGISTERS];
    GHashTable *stores; /* the last to each four bytes */
    HkArena *arena;
} HkState;

void hk_state_init(HkState *state);
void hk_state_clear(HkState *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HkState, hk_state_clear)
uint64_t hk_state_sum(const HkState *state, HkSum sum);
/* The last store to any of these bytes, or nullptr. */
HkStore *hk_state_last_store(const HkState *state, uint64_t address, int bytes);
/* Returns what it stored, or nullptr. */
HkStore *hk_state_step(HkState *state, const HkInstruction *instruction);
void hk_state_run(HkState *state, const HkList *route);

/* pipeline.c */
typedef struct {
    const HkList *route;
    int repeats;
    bool ends_unforeseen; /* the branch that leaves it is mispredicted */
} HkLeg;

typedef struct {
    const HkListing *listing;
    const HkMachine *machine;
    const HkList *entry;              /* the route that sets the registers up; it takes no time */
    double split_loads, split_stores; /* the share of vector accesses that cross a cache line */
} HkTrial;

/* Cycles for one round of the legs, once the core has settled. */
typedef struct {
    double cycles;
    double ports, issue, recurrence; /* the least that each of these alone allows */
    double loads;                    /* `ports` for the loads alone */
    double feeding;                  /* loads, stores and issue together */
    int busiest;                     /* port */
} HkTiming;

HkTiming hk_pipeline_time(const HkTrial *trial, const HkLeg *legs, int count);

/* Two limits that could overlap wholly get in each other's way when they are near equal. The time that they
 * take together is taken as the cube root of the sum of their cubes. */
double hk_contended(double cycles, double other_cycles);
