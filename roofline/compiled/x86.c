/* What an x86-64 instruction in AT&T syntax does, as far as its time depends on it. */
#include "roofline/compiled/listing.h"

#include <stdlib.h>
#include <string.h>

enum { RAX = HK_FIRST_INTEGER, RDX = RAX + 2 };

typedef struct {
    int number; /* HK_LOADED for memory, and HK_NO_REGISTER for a constant */
    int bits;   /* of a register */
    uint64_t constant;
} Operand;

static Operand read_register(const char *text)
{
    static const char *const named[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    text += *text == '%';
    if (*text && strchr("xyz", *text) && text[1] == 'm')
        return (Operand){HK_FIRST_VECTOR + (int)(strtoul(text + 3, nullptr, 10) % 32), 128 << (*text - 'x')};
    if (*text == 'k')
        return (Operand){HK_FIRST_MASK + (int)(strtoul(text + 1, nullptr, 10) % 8), 16};
    if (*text == 'r' && g_ascii_isdigit(text[1])) {
        char *end;
        int number = HK_FIRST_INTEGER + (int)(strtoul(text + 1, &end, 10) % 32);
        return (Operand){number, *end == 'd' ? 32 : *end == 'w' ? 16 : *end == 'b' ? 8 : 64};
    }
    int bits = *text == 'r' ? 64 : *text == 'e' ? 32 : 8;
    text += bits > 8;
    for (int i = 0; i < 8; i++)
        if (text[0] == named[i][0] &&
            (text[1] == named[i][1] || (i < 4 && (text[1] == 'l' || text[1] == 'h'))))
            return (Operand){HK_FIRST_INTEGER + i, bits};
    return (Operand){HK_NO_REGISTER};
}

/* offset(base,index,scale). Returns the bits of the index. */
static int read_address(HkSum *address, const char *text)
{
    const char *base = strchr(text, '('), *index = base ? strchr(base, ',') : nullptr,
               *scale = index ? strchr(index + 1, ',') : nullptr;
    Operand indices = index ? read_register(index + 1) : (Operand){};
    *address = (HkSum){base ? read_register(base + 1).number : HK_NO_REGISTER, indices.number,
                       scale ? strtoul(scale + 1, nullptr, 10) : 1, hk_operand_constant(text)};
    return indices.bits;
}

/* What the operands have between them. */
typedef struct {
    Operand all[HK_MOST_OPERANDS];
    int count, vector_bits, integer_bits, index_bits, mask;
    bool has_memory, is_broadcast, zeroes;
} Operands;

static Operands read_operands(HkInstruction *instruction, char **texts, int count)
{
    Operands operands = {};
    for (int i = 0; i < count; i++) {
        const char *text = texts[i] + (*texts[i] == '*'), *mask = strstr(text, "{%k");
        Operand own = {HK_LOADED};
        if (*text == '$' || *text == '{')
            own = (Operand){.constant = hk_operand_constant(text + 1)};
        else if (*text == '%' && !strchr(text, ':'))
            own = read_register(text);
        else
            operands.index_bits = read_address(&instruction->address, text), operands.has_memory = true;
        int *widest = own.bits >= 128 ? &operands.vector_bits : &operands.integer_bits;
        *widest = MAX(*widest, own.bits);
        operands.mask = mask ? read_register(mask + 1).number : operands.mask;
        operands.is_broadcast |= strstr(text, "{1to") != nullptr;
        operands.zeroes |= strstr(text, "{z}") != nullptr;
        operands.all[operands.count++] = own;
    }
    return operands;
}

static bool ends_with_one_of(const char *name, const char *endings)
{
    return strlen(name) >= 2 && hk_is_one_of(name + strlen(name) - 2, endings);
}

/* `name` is the mnemonic of a vector instruction without its v. */
static int vector_memory_bytes(const char *name, const Operands *operands)
{
    int whole = operands->vector_bits / 8;
    if (strstr(name, "128") || strstr(name, "64x2") || strstr(name, "32x4"))
        return 16;
    if (strstr(name, "64x4") || strstr(name, "32x8"))
        return 32;
    if (hk_is_one_of(name, "movd pinsrd pextrd insertps extractps pbroadcastd") ||
        hk_starts_with_one_of(name, "cvtss cvttss cvtsi"))
        return 4;
    if (hk_starts_with_one_of(name, "movq movlp movhp pinsrq pextrq pbroadcastq cvtsd cvttsd") ||
        (whole == 16 && strcmp(name, "movddup") == 0))
        return 8;
    if (operands->is_broadcast || (*name != 'p' && ends_with_one_of(name, "sd ss")))
        return g_str_has_suffix(name, "s") ? 4 : 8;
    return hk_starts_with_one_of(name, "cvtps2pd cvtdq2pd pmovsx pmovzx") ? whole / 2 : whole;
}

static HkWork vector_work(const char *name)
{
    static const struct {
        const char *prefixes;
        HkWork work;
    } rows[] = {{"add sub", HK_WORK_ADD},    {"mul", HK_WORK_MUL},
                {"div", HK_WORK_DIV},        {"sqrt", HK_WORK_SQRT},
                {"min max", HK_WORK_MINMAX}, {"fmadd fmsub fnmadd fnmsub", HK_WORK_FMA}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (hk_starts_with_one_of(name, rows[i].prefixes))
            return rows[i].work;
    return HK_WORK_NONE;
}

/* Whether the last operand is read as well as written. */
static bool decode_vector(HkInstruction *instruction, const Operands *operands, int *bytes)
{
    bool is_vex = *instruction->mnemonic == 'v';
    const char *name = instruction->mnemonic + is_vex;
    bool loads = operands->all[0].number == HK_LOADED,
         stores = operands->all[operands->count - 1].number == HK_LOADED;
    bool is_apart = hk_starts_with_one_of(name, "gather pgather scatter pscatter");
    instruction->work = vector_work(name);
    instruction->is_single =
        ends_with_one_of(name, "ss ps") || (is_apart && *name == 'p' && g_str_has_suffix(name, "d"));
    instruction->bits = *name != 'p' && !strstr(name, "broadcast") && ends_with_one_of(name, "sd ss")
                            ? 0
                            : operands->vector_bits;
    *bytes = vector_memory_bytes(name, operands);
    if (is_apart)
        instruction->lanes_apart = MIN(instruction->bits / (instruction->is_single ? 32 : 64),
                                       operands->index_bits / (strstr(name, "erq") ? 64 : 32));
    instruction->only_moves =
        is_apart || hk_starts_with_one_of(name, "movap movup movdq movnt") ||
        ((loads || stores) && (hk_is_one_of(name, "movsd movss movq movd movddup pbroadcastd pbroadcastq") ||
                               g_str_has_prefix(name, "broadcast"))) ||
        (stores && hk_starts_with_one_of(name, "movlp"));
    if (hk_starts_with_one_of(name, "comis ucomis ptest testp"))
        hk_registers_add(instruction->writes, HK_FLAGS);
    if (stores)
        return false;
    if (is_vex)
        return instruction->work == HK_WORK_FMA || is_apart || (operands->mask && !operands->zeroes) ||
               hk_starts_with_one_of(name, "permi2 permt2 pternlog");
    return !instruction->only_moves &&
           !hk_starts_with_one_of(name, "movq movd cvtp cvtdq cvtt sqrtp pshufd movmsk");
}

static void find_result(HkInstruction *instruction, const Operands *operands)
{
    const char *name = instruction->mnemonic;
    Operand first = operands->all[0];
    int last = operands->all[MAX(operands->count - 1, 0)].number;
    uint64_t sign = hk_starts_with_one_of(name, "sub dec") ? UINT64_MAX : 1;
    instruction->is_linear = true;
    if (g_str_has_prefix(name, "lea"))
        instruction->result = instruction->address;
    else if (g_str_has_prefix(name, "mov"))
        instruction->result = (HkSum){first.number, .offset = first.constant};
    else if (hk_starts_with_one_of(name, "add sub"))
        instruction->result = (HkSum){last, first.number, sign, sign * first.constant};
    else if (hk_starts_with_one_of(name, "inc dec"))
        instruction->result = (HkSum){last, .offset = sign};
    else if (g_str_has_prefix(name, "neg"))
        instruction->result = (HkSum){.index = last, UINT64_MAX};
    else if (hk_starts_with_one_of(name, "sal shl") && !first.number)
        instruction->result = (HkSum){.index = last, UINT64_C(1) << first.constant % 64};
    else if (g_str_has_prefix(name, "imul") && !first.number)
        instruction->result = (HkSum){.index = operands->all[1].number, first.constant};
    else
        instruction->is_linear = false;
}

/* Whether the last operand is read as well as written. */
static bool decode_integer(HkInstruction *instruction, const Operands *operands, int *bytes)
{
    const char *name = instruction->mnemonic;
    bool moves = g_str_has_prefix(name, "mov"), divides = hk_starts_with_one_of(name, "div idiv");
    char size = name[moves && strlen(name) == 6 ? 4 : strlen(name) - 1];
    *bytes = g_str_has_prefix(name, "lea") ? 0 : size == 'q' ? 8 : size == 'w' ? 2 : size == 'b' ? 1 : 4;
    instruction->only_moves =
        moves && (operands->has_memory || (operands->all[0].number && strlen(name) == 4));
    if (divides)
        instruction->work = HK_WORK_INTEGER_DIV;
    else if (!instruction->only_moves &&
             hk_starts_with_one_of(name,
                                   "mov lea add sub inc dec neg not and or xor cmp test sal sar shl shr"))
        instruction->work = HK_WORK_INTEGER;
    find_result(instruction, operands);
    if (divides || (operands->count == 1 && hk_starts_with_one_of(name, "mul imul"))) {
        hk_registers_add(instruction->reads, RAX);
        hk_registers_add(instruction->writes, RAX);
        hk_registers_add(instruction->writes, RDX);
    } else if (hk_starts_with_one_of(name, "cmp test bt kortest ktest")) {
        hk_registers_add(instruction->writes, HK_FLAGS);
    }
    if (hk_starts_with_one_of(name, "cmov set adc sbb"))
        hk_registers_add(instruction->reads, HK_FLAGS);
    return operands->count < 3 && !hk_starts_with_one_of(name, "mov lea set k");
}

/* An instruction that names its own results only reads its operands. */
static void add_operands(HkInstruction *instruction, const Operands *operands, bool updates, int bytes)
{
    int last = operands->all[operands->count - 1].number,
        sources = operands->count - !(updates || *instruction->writes);
    if (!*instruction->writes)
        hk_registers_add(instruction->writes, last == HK_LOADED ? HK_STORED : last);
    for (int i = 0; i < sources; i++) {
        int number = operands->all[i].number;
        instruction->load_bytes = number == HK_LOADED ? bytes : instruction->load_bytes;
        hk_registers_add(instruction->reads, number);
    }
    instruction->store_bytes = *instruction->writes == HK_STORED ? bytes : 0;
    hk_registers_add(instruction->reads, operands->mask);
    if (bytes == 0) {
        hk_registers_add(instruction->reads, instruction->address.base);
        hk_registers_add(instruction->reads, instruction->address.index);
    }
    if (instruction->work == HK_WORK_INTEGER && !hk_starts_with_one_of(instruction->mnemonic, "mov lea not"))
        hk_registers_add(instruction->writes, HK_FLAGS);
}

static bool decode_control(HkInstruction *instruction, char **operands, int count)
{
    const char *name = instruction->mnemonic;
    instruction->control = hk_starts_with_one_of(name, "jmp ret ud2 notrack") ? HK_JUMPS
                           : *name == 'j'                                     ? HK_MAY_JUMP
                           : g_str_has_prefix(name, "call")                   ? HK_CALLS
                                                                              : HK_GOES_ON;
    if (instruction->control != HK_GOES_ON && count == 1 &&
        (*operands[0] != '*' || strstr(operands[0], "@GOT")))
        instruction->target = operands[0] + (*operands[0] == '*');
    instruction->only_moves = instruction->control != HK_GOES_ON || count == 0 ||
                              hk_starts_with_one_of(name, "nop push prefetch rep lock leave popq");
    return instruction->only_moves;
}

void hk_x86_decode(HkInstruction *instruction, char **texts, int count)
{
    if (decode_control(instruction, texts, count))
        return;
    Operands operands = read_operands(instruction, texts, count);
    int bytes;
    bool updates = (operands.vector_bits ? decode_vector : decode_integer)(instruction, &operands, &bytes);
    if (count >= 2 && operands.all[0].number == operands.all[1].number &&
        strstr(instruction->mnemonic, "xor")) {
        instruction->only_moves = instruction->is_linear = true;
        instruction->work = HK_WORK_NONE;
        hk_registers_add(instruction->writes, operands.all[count - 1].number);
        return;
    }
    add_operands(instruction, &operands, updates, bytes);
}
