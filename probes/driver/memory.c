#include "driver.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A step is a whole number of pages on every system. Arrays start on different lines of a page, so that
 * their streams do not fight over the sets of a cache. */
enum { STEP_BYTES = 1 << 16, STAGGER_BYTES = 11 * 64, PAGE_BYTES = 4096, LEAST_ROOM_BYTES = 1 << 26 };
#define SCRATCH_BYTES ((size_t)1 << 34)

typedef struct Block {
    struct Block *next;
    char *start, *end; /* of all that is reserved */
    char *from, *to;   /* of what is mapped */
    const char *name;
    int grower;
} Block;

static Block *blocks;
static int64_t mapped_bytes;

static int64_t round_down(int64_t bytes, int64_t unit)
{
    return bytes & -unit;
}

static void map(Block *block, char *from, char *to)
{
    mapped_bytes += (to - from) - (block->to - block->from);
    if (mapped_bytes > hk_plan.most_bytes || mprotect(from, (size_t)(to - from), PROT_READ | PROT_WRITE) != 0)
        hk_driver_fail("there is not enough memory for", block->name);
    block->from = from, block->to = to;
}

char *hk_memory_new(int64_t first, int64_t end, const char *name, int grower)
{
    static int64_t made;
    int64_t stagger = made++ * STAGGER_BYTES % PAGE_BYTES, page = sysconf(_SC_PAGESIZE),
            margin = grower == HK_PLAN_NONE ? page : 0, low = round_down(first + stagger - margin, page),
            high = round_down(end + stagger + margin + page - 1, page),
            room = grower == HK_PLAN_NONE ? STEP_BYTES : 4 * (high - low) + LEAST_ROOM_BYTES;
    size_t bytes = (size_t)(high - low + 2 * room);
    char *start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    Block *block = malloc(sizeof *block);
    if (start == MAP_FAILED || !block)
        hk_driver_fail("there is not enough memory for", name);
    *block = (Block){blocks, start, start + bytes, start + room, start + room, name, grower};
    blocks = block;
    map(block, start + room, start + room + (high - low));
    return start + room - low + stagger;
}

void hk_memory_fill_pages(void)
{
    for (const Block *block = blocks; block; block = block->next)
        if (block->grower != HK_PLAN_NONE)
            hk_data_extend(block->grower, block->from, block->to);
}

void *hk_driver_scratch(void)
{
    void *memory =
        mmap(NULL, SCRATCH_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        hk_driver_fail("there is not enough memory for", "the function's own arrays");
    return memory;
}

static void grow(Block *block, const char *address)
{
    static atomic_flag is_busy = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_busy))
        continue;
    char *step = block->start + round_down(address - block->start, STEP_BYTES),
         *next = step + STEP_BYTES < block->end ? step + STEP_BYTES : block->end;
    map(block, step < block->from ? step : block->from, next > block->to ? next : block->to);
    hk_data_extend(block->grower, block->from, block->to);
    atomic_flag_clear(&is_busy);
}

static void on_fault(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number, (void)context;
    const char *address = info->si_addr;
    Block *block = blocks;
    while (block && (address < block->start || address >= block->end))
        block = block->next;
    if (!block)
        hk_driver_fail("it crashed on", (uintptr_t)address < STEP_BYTES ? "a null pointer" : "a bad address");
    if (block->grower == HK_PLAN_NONE)
        hk_driver_fail("it ran off the end of", block->name);
    grow(block, address);
}

void hk_memory_catch_faults(void)
{
    static char stack[4 * STEP_BYTES];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
}
