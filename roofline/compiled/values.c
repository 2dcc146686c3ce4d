#include "roofline/compiled/pipeline.h"

enum { GRAIN_BYTES = 4 };

/* A number that stands for something unknown. It is aligned, as a pointer would be. */
static uint64_t unknown(uint64_t from)
{
    from = (from ^ from >> 31) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    from = (from ^ from >> 29) * UINT64_C(0xd6e8feb86659fd93);
    return from >> 8 << 6;
}

void hk_state_init(HkState *state)
{
    *state = (HkState){.stores = g_hash_table_new(nullptr, nullptr), .arena = hk_arena_new()};
    for (int i = HK_FIRST_INTEGER; i < HK_REGISTERS; i++)
        state->registers[i] = unknown((uint64_t)i);
}

void hk_state_clear(HkState *state)
{
    g_hash_table_unref(state->stores);
    hk_arena_free(state->arena);
}

uint64_t hk_state_sum(const HkState *state, HkSum sum)
{
    return state->registers[sum.base] + state->registers[sum.index] * sum.scale + sum.offset;
}

static void *grain_of(uint64_t address)
{
    return GSIZE_TO_POINTER(address / GRAIN_BYTES);
}

HkStore *hk_state_last_store(const HkState *state, uint64_t address, int bytes)
{
    HkStore *last = nullptr;
    for (int i = 0; i < bytes; i += GRAIN_BYTES) {
        HkStore *own = g_hash_table_lookup(state->stores, grain_of(address + (uint64_t)i));
        last = own && (!last || own->cycle > last->cycle) ? own : last;
    }
    return last;
}

HkStore *hk_state_step(HkState *state, const HkInstruction *instruction)
{
    uint64_t *registers = state->registers, address = hk_state_sum(state, instruction->address), mixed = 0;
    if (instruction->load_bytes) {
        const HkStore *store = hk_state_last_store(state, address, 1);
        registers[HK_LOADED] = store && store->address == address ? store->value : unknown(address);
    }
    for (const int *read = instruction->reads; *read; read++)
        mixed = unknown(mixed + registers[*read]);
    uint64_t result = hk_state_sum(state, instruction->result);
    for (const int *write = instruction->writes; *write; write++)
        registers[*write] = instruction->is_linear && write == instruction->writes
                                ? result
                                : unknown(mixed + (uint64_t)*write);
    if (instruction->address.base)
        registers[instruction->address.base] += instruction->base_step;
    if (!instruction->store_bytes)
        return nullptr;
    HkStore *store =
        HK_MAKE(state->arena, HkStore, address, registers[HK_STORED], 0, instruction->store_bytes);
    for (int i = 0; i < store->bytes; i += GRAIN_BYTES)
        g_hash_table_insert(state->stores, grain_of(address + (uint64_t)i), store);
    return store;
}

void hk_state_run(HkState *state, const HkList *route)
{
    HK_EACH (const HkInstruction, instruction, *route)
        hk_state_step(state, instruction);
}
