/* The part of a generated benchmark that is the same for every kernel. It needs only libc and libm, as it is
 * compiled with the user's compiler. */
#pragma once

#include "plan.h"

#include <stdbool.h>
#include <stdio.h>

/* The generated glue: sets the inputs up if `calls` is 0, and else calls the kernel once. */
void hk_glue(int calls);

/* main.c */
extern HkPlan hk_plan;
extern HkPlanNode *hk_nodes;
/* Prints the message, which is the last line of stderr, and ends the program. */
_Noreturn void hk_driver_fail(const char *what, const char *name);
/* Moves to the CPU of one of this copy's threads. */
void hk_driver_move(int thread);
/* For the glue of a counting build. */
void hk_driver_count_in(const long long *counters, int count);

/* data.c: what the glue calls. */
/* Builds a node where it lies, or in new memory if the address is NULL. Returns the address. */
void *hk_driver_build(int node, void *address);
/* For Fortran: a number, or the first element of an array of them that the glue has made. */
void hk_driver_place_at(int node, void *address);
/* Builds what a pointer points to, and returns the pointer. */
void *hk_driver_memory(int node);
int64_t hk_driver_extent(int node, int dimension);

/* data.c: what the timing calls. */
void hk_data_fill(int scheme, bool only_written);
/* The first written node that holds an infinity, a NaN or a subnormal number; or NULL. */
const HkPlanNode *hk_data_spoilt(void);
/* Fills the elements of a node from one address to another, which a fault has shown to be reached too. */
void hk_data_extend(int node, char *from, char *to);
/* The variables that kept their own values, as a list in JSON. */
void hk_data_print_kept(FILE *file);

/* fill.c */
enum { HK_SCHEMES = 12 };
/* Writes `count` numbers from an index on. */
void hk_fill_run(int node, int scheme, char *address, int64_t index, int64_t count);

/* memory.c: arrays with unmapped room around them. A kernel that reaches into that room gets more of a plain
 * array, and otherwise a message that names it. */
void hk_memory_catch_faults(void);
/* Zeroed bytes from `first` to `end` of the pointer that is returned. `grower` is a node, or HK_PLAN_NONE. */
char *hk_memory_new(int64_t first, int64_t end, const char *name, int grower);
/* Extends each plain array to the ends of its pages, where no fault would show that it is reached. */
void hk_memory_fill_pages(void);
/* Zeroed memory of any likely size, which costs only what is touched. */
void *hk_driver_scratch(void);

/* energy.c: joules that the processor packages and their memory have used since the last call; NAN if RAPL
 * cannot be read. */
double hk_energy_used(void);
