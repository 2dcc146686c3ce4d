/* What an instruction costs. The machine file has the last word on arithmetic, loads, stores and libm, since
 * those were timed. llvm-mca gives the rest, on the ports that the machine file knows. */
#include "roofline/compiled/listing.h"

#include "roofline/calibrate.h"

#include <stdlib.h>
#include <string.h>

/* Where llvm-mca's model splits the widest vectors in two and the core does not, this shows it. */
static const HkInstruction widest_multiply = {"vmulpd %zmm1, %zmm2, %zmm3", .work = HK_WORK_MUL, .bits = 512};

static bool is_asked_about(const HkInstruction *instruction)
{
    return instruction->work == HK_WORK_NONE && !instruction->only_moves;
}

static void add_questions(GPtrArray *questions, GHashTable *seen, const HkCodeBlock *block)
{
    HK_EACH (const HkInstruction, own, block->instructions)
        if (is_asked_about(own) && g_hash_table_add(seen, (char *)own->text)) {
            if (own->bits == 512 && strchr(own->text, '%') &&
                g_hash_table_add(seen, (char *)widest_multiply.text))
                g_ptr_array_add(questions, (void *)&widest_multiply);
            g_ptr_array_add(questions, (void *)own);
        }
}

/* A routine with no loop may be called from one. */
static GPtrArray *list_questions(const HkListing *listing)
{
    GPtrArray *questions = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    HK_EACH (const HkRoutine, routine, listing->routines)
        HK_EACH (const HkCodeBlock, block, routine->blocks)
            if (block->loop || routine->loops.count == 0)
                add_questions(questions, seen, block);
    return questions;
}

char *hk_listing_questions(const HkListing *listing)
{
    g_autoptr(GPtrArray) questions = list_questions(listing);
    GString *text = g_string_new(nullptr);
    for (guint i = 0; i < questions->len; i++)
        g_string_append_printf(text, "%s\n", ((const HkInstruction *)questions->pdata[i])->text);
    return g_string_free(text, FALSE);
}

HkCost hk_price_as(const HkMachine *machine, const HkInstruction *instruction, HkWork work)
{
    int width = 0;
    while (width + 1 < machine->width_count && machine->width_bits[width] < instruction->bits)
        width++;
    const HkCost *cost = &machine->costs[work][instruction->is_single][width];
    return cost->exists ? *cost : machine->costs[HK_WORK_MUL][instruction->is_single][width];
}

/* llvm-mca's Zn4FP1 and SKXPort5 are FP1 and 5 in a shipped file. */
static uint32_t port_named(const HkMachine *machine, const char *name)
{
    const char *number = strstr(name, "Port");
    for (int port = 0; port < machine->port_count; port++) {
        const char *own = machine->ports[port];
        if (g_ascii_isdigit(*own)
                ? number && g_ascii_isdigit(number[4]) && strspn(own, "0123456789") == strlen(own) &&
                      strtol(number + 4, nullptr, 10) == strtol(own, nullptr, 10)
                : g_str_has_suffix(name, own))
            return UINT32_C(1) << port;
    }
    return 0;
}

static uint32_t ports_of(const HkCost *cost)
{
    uint32_t ports = 0;
    for (int i = 0; i < cost->use_count; i++)
        ports |= cost->uses[i].ports;
    return ports;
}

static void add_use(HkCost *cost, const HkMachine *machine, const char *names, double cycles,
                    uint32_t left_out)
{
    g_auto(GStrv) parts = g_strsplit(names, "|", -1);
    uint32_t ports = 0;
    for (char **part = parts; *part; part++)
        ports |= port_named(machine, *part);
    if (ports & ~left_out && cost->use_count < HK_MOST_PORT_USES)
        cost->uses[cost->use_count++] = (HkPortUse){ports, cycles};
}

/* Its load or store is taken out, since the machine file prices that. */
static HkCost cost_from(const json_t *row, const HkMachine *machine, const HkInstruction *instruction,
                        double scale)
{
    HkCost load = hk_price_as(machine, instruction, HK_WORK_LOAD),
           store = hk_price_as(machine, instruction, HK_WORK_STORE);
    HkCost cost = {
        true,
        MAX(hk_json_number_at(row, "latency") - (instruction->load_bytes ? load.latency_cycles : 0), 1)};
    uint32_t moving = (ports_of(&load) | ports_of(&store)) & ~ports_of(&machine->costs[HK_WORK_ADD][0][0]);
    const char *names;
    const json_t *cycles;
    json_object_foreach (hk_json_at(row, "cycles"), names, cycles)
        add_use(&cost, machine, names, json_number_value(cycles) * scale,
                instruction->load_bytes || instruction->store_bytes ? moving : 0);
    return cost;
}

bool hk_listing_take_answers(HkListing *listing, const char *output, const HkMachine *machine)
{
    g_autoptr(GPtrArray) questions = list_questions(listing);
    json_auto_t *rows = hk_mca_rows(output);
    double widest_scale = 1;
    for (guint i = 0; json_array_size(rows) == questions->len && i < questions->len; i++) {
        const HkInstruction *own = questions->pdata[i];
        HkCost cost = cost_from(json_array_get(rows, i), machine, own, own->bits == 512 ? widest_scale : 1);
        if (own == &widest_multiply && cost.use_count > 0)
            widest_scale = MIN(hk_price_as(machine, own, HK_WORK_MUL).uses->cycles / cost.uses->cycles, 1);
        g_hash_table_insert(listing->costs, (char *)own->text,
                            hk_arena_copy(listing->arena, &cost, sizeof cost));
    }
    return json_array_size(rows) == questions->len;
}

HkCost hk_price_of(const HkListing *listing, const HkMachine *machine, const HkInstruction *instruction)
{
    if (instruction->work != HK_WORK_NONE)
        return hk_price_as(machine, instruction, instruction->work);
    const HkCost *cost = g_hash_table_lookup(listing->costs, instruction->text);
    return cost ? *cost : (HkCost){true};
}

/* The vector function ABI names them _ZGV, a letter for the instruction set, N or M, the lanes, and the rest.
 */
void hk_name_call(HkInstruction *call, int sve_bits)
{
    const char *name = call->target;
    bool is_vector = g_str_has_prefix(name, "_ZGV") && strchr(name + 1, '_');
    g_autofree char *plain = g_strdup(is_vector ? strchr(name + 1, '_') + 1 : name + strspn(name, "_"));
    if (g_str_has_suffix(plain, "_finite"))
        *strrchr(plain, '_') = '\0';
    HkOp op = HK_OP_SIN;
    if (!g_str_has_prefix(plain, "sincos") && !hk_op_from_libm(plain, &op))
        return;
    call->work = hk_op_info(op)->work;
    call->only_moves = call->work == HK_WORK_NONE;
    call->is_single = g_str_has_suffix(plain, "f") && strcmp(plain, "erf") != 0;
    call->bits = !is_vector              ? 0
                 : name[4] == 's'        ? sve_bits
                 : name[4] == 'e'        ? 512
                 : strchr("cd", name[4]) ? 256
                                         : 128;
    for (int i = 0; i < hk_op_info(op)->arity; i++)
        hk_registers_add(call->reads, HK_FIRST_VECTOR + i);
    hk_registers_add(call->writes, HK_FIRST_VECTOR);
}
