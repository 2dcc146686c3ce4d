/* What an AArch64 instruction does, NEON and SVE included, as far as its time depends on it. */
#include "roofline/compiled/listing.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int number; /* HK_NO_REGISTER for a constant or a shift */
    int bytes;
    int element_bytes;
    bool is_vector; /* and used whole */
    uint64_t constant, scale;
} Operand;

static int bytes_of(char letter)
{
    const char *sizes = "bhsdq", *found = letter ? strchr(sizes, letter) : nullptr;
    return found ? 1 << (found - sizes) : letter == 'x' ? 8 : 4;
}

static Operand read_operand(const char *text, int sve_bits)
{
    text += strspn(text, "{ [#");
    const char *amount = strchr(text, ' '), *lanes = strchr(text, '.');
    char *end;
    if (hk_starts_with_one_of(text, "lsl sxt uxt"))
        return (Operand){.scale = UINT64_C(1)
                                  << (amount ? hk_operand_constant(amount + strspn(amount, " #")) % 64 : 0)};
    if (g_str_has_prefix(text, "sp"))
        return (Operand){HK_FIRST_INTEGER + 31, 8};
    if (!*text || !strchr("xwvzqdshbp", *text) || !g_ascii_isdigit(text[1]))
        return (Operand){.constant =
                             g_str_has_prefix(text + (*text != 0), "zr") ? 0 : hk_operand_constant(text)};
    int number = (int)(strtoul(text + 1, nullptr, 10) % 32);
    if (*text == 'p')
        return (Operand){HK_FIRST_MASK + number % 16};
    Operand own = {number + (strchr("xw", *text) ? HK_FIRST_INTEGER : HK_FIRST_VECTOR), bytes_of(*text),
                   bytes_of(*text), *text == 'q'};
    if (!lanes || !strchr("vz", *text))
        return own;
    int count = (int)strtol(lanes + 1, &end, 10);
    own.element_bytes = bytes_of(*end);
    own.bytes = *text == 'z' ? sve_bits / 8 : MAX(count, 1) * own.element_bytes;
    own.is_vector = *text == 'z' || count > 1;
    return own;
}

/* [base], [base, offset], [base, index, lsl n] or [base, n, mul vl]. Returns whether the index is a vector.
 */
static bool read_address(HkSum *address, const char *text, int sve_bits)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 3);
    Operand second = parts[1] ? read_operand(parts[1], sve_bits) : (Operand){},
            third = parts[1] && parts[2] ? read_operand(parts[2], sve_bits) : (Operand){};
    *address = (HkSum){read_operand(parts[0], sve_bits).number, second.number, MAX(third.scale, 1),
                       second.constant * (uint64_t)(strstr(text, "mul vl") ? sve_bits / 8 : 1)};
    return second.is_vector || hk_is_vector_register(address->base);
}

static void decode_memory(HkInstruction *instruction, char **texts, const Operand *operands, int place,
                          int count, int sve_bits)
{
    const char *name = instruction->mnemonic;
    bool loads = *name == 'l', is_apart = read_address(&instruction->address, texts[place], sve_bits);
    int bytes = 0;
    for (int i = 0; i < place; i++) {
        bytes += operands[i].bytes;
        hk_registers_add(loads && operands[i].number < HK_FIRST_MASK ? instruction->writes
                                                                     : instruction->reads,
                         operands[i].number);
    }
    if (hk_starts_with_one_of(name, "ld1r ldrsw"))
        bytes = name[2] == '1' ? operands->element_bytes : 4;
    *(loads ? &instruction->load_bytes : &instruction->store_bytes) =
        bytes * (strchr("234", name[2]) ? name[2] - '0' : 1);
    hk_registers_add(loads ? instruction->reads : instruction->writes, loads ? HK_LOADED : HK_STORED);
    instruction->lanes_apart = is_apart ? operands->bytes / MAX(operands->element_bytes, 1) : 0;
    instruction->base_step = place + 1 < count                     ? operands[place + 1].constant
                             : g_str_has_suffix(texts[place], "!") ? instruction->address.offset
                                                                   : 0;
    instruction->only_moves = true;
    instruction->is_linear = place == 1;
    instruction->result = (HkSum){loads ? HK_LOADED : operands->number};
}

static HkWork work_of(const char *name, bool is_integer)
{
    static const struct {
        const char *names;
        HkWork work;
    } rows[] = {{"fadd fsub fsubr", HK_WORK_ADD},
                {"fmul fnmul", HK_WORK_MUL},
                {"fdiv fdivr", HK_WORK_DIV},
                {"fsqrt", HK_WORK_SQRT},
                {"fmadd fmsub fnmadd fnmsub fmla fmls fnmla fnmls fmad fmsb fnmad fnmsb", HK_WORK_FMA},
                {"fmax fmin fmaxnm fminnm", HK_WORK_MINMAX},
                {"sdiv udiv", HK_WORK_INTEGER_DIV}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (hk_is_one_of(name, rows[i].names))
            return rows[i].work;
    return is_integer &&
                   hk_starts_with_one_of(name, "add sub cmp cmn tst mov and orr eor lsl lsr asr neg sxt adr")
               ? HK_WORK_INTEGER
               : HK_WORK_NONE;
}

static void find_result(HkInstruction *instruction, const Operand *operands, int sve_bits)
{
    const char *name = instruction->mnemonic;
    uint64_t scale = MAX(operands[3].scale, 1) * (*name == 's' ? UINT64_MAX : 1),
             lanes = (uint64_t)(sve_bits / 8 / bytes_of(name[strlen(name) - 1]));
    instruction->is_linear = true;
    if (hk_is_one_of(name, "add adds sub subs"))
        instruction->result =
            (HkSum){operands[1].number, operands[2].number, scale, scale * operands[2].constant};
    else if (hk_is_one_of(name, "mov sxtw"))
        instruction->result = (HkSum){operands[1].number, .offset = operands[1].constant};
    else if (strcmp(name, "lsl") == 0 && !operands[2].number)
        instruction->result = (HkSum){.index = operands[1].number, UINT64_C(1) << operands[2].constant % 64};
    else if (hk_starts_with_one_of(name, "inc cnt") && strlen(name) == 4 && !operands[1].constant)
        instruction->result = (HkSum){*name == 'i' ? operands[0].number : HK_NO_REGISTER, .offset = lanes};
    else
        instruction->is_linear = false;
}

static void decode_operation(HkInstruction *instruction, char **texts, const Operand *operands, int count)
{
    const char *name = instruction->mnemonic;
    bool compares = hk_is_one_of(name, "cmp cmn tst fcmp fcmpe ccmp fccmp fccmpe ptest");
    bool updates =
        hk_is_one_of(name, "fmla fmls fnmla fnmls fmad fmsb fnmad fnmsb mla mls ins bsl bit bif movk") ||
        g_str_has_prefix(name, "inc") || strchr(texts[0], '[');
    instruction->only_moves =
        hk_is_one_of(name, "movprfx movi") ||
        (hk_is_one_of(name, "mov fmov") && count == 2 && !updates && !strchr(texts[1], '[') &&
         operands[1].number &&
         hk_is_vector_register(operands[0].number) == hk_is_vector_register(operands[1].number));
    instruction->work =
        instruction->only_moves ? HK_WORK_NONE : work_of(name, operands->number < HK_FIRST_VECTOR);
    hk_registers_add(instruction->writes, compares ? HK_FLAGS : operands->number);
    for (int i = !(compares || updates); i < count; i++)
        hk_registers_add(instruction->reads, operands[i].number);
    if (hk_is_one_of(name, "adds subs ands"))
        hk_registers_add(instruction->writes, HK_FLAGS);
    if (hk_starts_with_one_of(name, "cs fcsel cinc cneg ccmp fccmp"))
        hk_registers_add(instruction->reads, HK_FLAGS);
}

static HkControl control_of(const char *name)
{
    if (hk_is_one_of(name, "b br ret brk"))
        return HK_JUMPS;
    if (hk_is_one_of(name, "bl blr"))
        return HK_CALLS;
    return hk_starts_with_one_of(name, "b. cbz cbnz tbz tbnz") ||
                   hk_is_one_of(name, "beq bne bcs bhs bcc blo bmi bpl bvs bvc bhi bls bge blt bgt ble")
               ? HK_MAY_JUMP
               : HK_GOES_ON;
}

void hk_arm_decode(HkInstruction *instruction, char **texts, int count, int sve_bits)
{
    const char *name = instruction->mnemonic;
    instruction->control = control_of(name);
    if (instruction->control != HK_GOES_ON || count == 0 || hk_is_one_of(name, "prfm hint bti")) {
        instruction->only_moves = true;
        instruction->target = instruction->control != HK_GOES_ON && count && !hk_is_one_of(name, "br blr")
                                  ? texts[count - 1]
                                  : nullptr;
        return;
    }
    Operand operands[HK_MOST_OPERANDS] = {};
    int place = 0;
    for (int i = 0; i < count; i++) {
        operands[i] = read_operand(texts[i], sve_bits);
        place = *texts[i] == '[' ? i : place;
        instruction->bits =
            MAX(instruction->bits, !place && operands[i].is_vector ? 8 * operands[i].bytes : 0);
    }
    instruction->is_single = operands->element_bytes == 4;
    if (place) {
        decode_memory(instruction, texts, operands, place, count, sve_bits);
    } else {
        decode_operation(instruction, texts, operands, count);
        find_result(instruction, operands, sve_bits);
    }
}
