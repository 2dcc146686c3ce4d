/* Splits assembly into routines and blocks, and gives each instruction its source line. */
#include "roofline/compiled/listing.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    HkListing *listing;
    HkArena *arena;
    int sve_bits;
    GHashTable *files;  /* number -> name */
    GHashTable *labels; /* of the open routine: name -> HkCodeBlock */
    HkRoutine *routine;
    HkCodeBlock *block; /* nullptr after a jump */
    const char *file;
    int line;
} Reader;

HkListing *hk_listing_new()
{
    HkArena *arena = hk_arena_new();
    return HK_MAKE(arena, HkListing, arena, .by_name = g_hash_table_new(g_str_hash, g_str_equal),
                   .costs = g_hash_table_new(g_str_hash, g_str_equal));
}

void hk_listing_free(HkListing *listing)
{
    g_hash_table_unref(listing->by_name);
    g_hash_table_unref(listing->costs);
    hk_arena_free(listing->arena);
}

bool hk_starts_with_one_of(const char *word, const char *prefixes)
{
    for (size_t length; (length = strcspn(prefixes, " ")) > 0; prefixes += length + (prefixes[length] == ' '))
        if (*word == *prefixes && strncmp(word, prefixes, length) == 0)
            return true;
    return false;
}

void hk_registers_add(int *registers, int number)
{
    int count = 0;
    while (registers[count])
        count++;
    if (count + 1 < HK_MOST_OPERANDS)
        registers[count] = number;
}

bool hk_is_vector_register(int number)
{
    return number >= HK_FIRST_VECTOR && number < HK_FIRST_MASK;
}

uint64_t hk_operand_constant(const char *text)
{
    uint64_t sum = 0;
    for (char *end; *text && !strchr("(,]{", *text); text = end) {
        sum += (uint64_t)g_ascii_strtoll(text, &end, 0);
        if (end > text)
            continue;
        uint64_t hash = 0;
        for (end += *end == '+' || *end == '-'; *end && !strchr("(,]{+-", *end); end++)
            hash = hash * 33 + (unsigned char)*end;
        sum += hash << 32;
    }
    return sum;
}

static HkCodeBlock *open_block(Reader *reader)
{
    reader->block = HK_NEW(reader->arena, HkCodeBlock);
    hk_list_add(reader->arena, &reader->routine->blocks, reader->block);
    return reader->block;
}

static void link_block(Reader *reader, HkCodeBlock *block, HkCodeBlock *following)
{
    const HkList *own = &block->instructions;
    const HkInstruction *last = own->count ? own->items[own->count - 1] : &(HkInstruction){};
    HkCodeBlock *target = last->target && last->control != HK_CALLS
                              ? g_hash_table_lookup(reader->labels, last->target)
                              : nullptr;
    if (following && last->control != HK_JUMPS)
        hk_list_add(reader->arena, &block->next, following);
    if (target)
        hk_list_add_once(reader->arena, &block->next, target);
}

static void close_routine(Reader *reader)
{
    HkRoutine *routine = reader->routine;
    if (routine->blocks.count > 0) {
        HK_EACH (HkCodeBlock, block, routine->blocks)
            link_block(reader, block,
                       block_index + 1 < routine->blocks.count ? routine->blocks.items[block_index + 1]
                                                               : nullptr);
        hk_routine_find_loops(reader->arena, routine);
        hk_list_add(reader->arena, &reader->listing->routines, routine);
        g_hash_table_insert(reader->listing->by_name, (char *)routine->name, routine);
    }
    g_hash_table_remove_all(reader->labels);
    reader->block = nullptr;
}

static void read_label(Reader *reader, const char *name)
{
    if (*name == '.' || g_ascii_isdigit(*name)) {
        g_hash_table_insert(reader->labels, (char *)name,
                            reader->block && reader->block->instructions.count == 0 ? reader->block
                                                                                    : open_block(reader));
        return;
    }
    close_routine(reader);
    reader->routine = HK_MAKE(reader->arena, HkRoutine, hk_arena_printf(reader->arena, "%s", name));
}

/* .file 2 "folder" "name" md5 0x12 */
static void read_file_name(Reader *reader, char *rest)
{
    char *end;
    long number = strtol(rest, &end, 10);
    char *close = strrchr(end, '"'), *open = close;
    if (end == rest || !close)
        return;
    do
        open--;
    while (open > end && (*open != '"' || open[-1] == '\\'));
    *close = '\0';
    g_autofree char *path = g_strcompress(open + 1), *name = g_path_get_basename(path);
    g_hash_table_insert(reader->files, GINT_TO_POINTER(number),
                        (char *)hk_arena_printf(reader->arena, "%s", name));
}

static void read_directive(Reader *reader, const char *name, char *rest)
{
    if (strcmp(name, ".file") == 0) {
        read_file_name(reader, rest);
    } else if (strcmp(name, ".loc") == 0) {
        const char *file = g_hash_table_lookup(reader->files, GINT_TO_POINTER(strtol(rest, &rest, 10)));
        reader->line = (int)strtol(rest, nullptr, 10);
        reader->file = reader->line ? file : nullptr;
    } else if (strcmp(name, ".intel_syntax") == 0) {
        reader->listing->fault = "the assembly is in Intel's syntax; leave -masm=intel out";
    }
}

/* At the commas that are outside brackets. */
static int split_operands(char *text, char **operands)
{
    int count = 0, depth = 0;
    for (char *start = text; *start && count < HK_MOST_OPERANDS; text++) {
        depth += (*text && strchr("([{", *text)) - (*text && strchr(")]}", *text));
        if (*text && (*text != ',' || depth > 0))
            continue;
        char *next = text + (*text == ',');
        *text = '\0';
        operands[count++] = g_strstrip(start);
        start = next;
    }
    return count;
}

static void read_instruction(Reader *reader, const char *mnemonic, char *rest)
{
    bool is_arm = reader->listing->is_arm;
    char *comment = strstr(rest, is_arm ? "//" : "#"), *operands[HK_MOST_OPERANDS];
    if (comment)
        *comment = '\0';
    HkInstruction *instruction = HK_MAKE(
        reader->arena, HkInstruction, hk_arena_printf(reader->arena, "%s %s", mnemonic, g_strstrip(rest)),
        hk_arena_printf(reader->arena, "%s", mnemonic), reader->file, reader->line, .work = HK_WORK_NONE);
    int count = split_operands(rest, operands);
    if (is_arm)
        hk_arm_decode(instruction, operands, count, reader->sve_bits);
    else
        hk_x86_decode(instruction, operands, count);
    if (instruction->target)
        instruction->target = hk_arena_printf(reader->arena, "%.*s", (int)strcspn(instruction->target, "@"),
                                              instruction->target);
    if (instruction->control == HK_CALLS && instruction->target)
        hk_name_call(instruction, reader->sve_bits);
    hk_list_add(reader->arena, &(reader->block ? reader->block : open_block(reader))->instructions,
                instruction);
    if (instruction->control == HK_MAY_JUMP || instruction->control == HK_JUMPS)
        reader->block = nullptr;
}

static void read_line(Reader *reader, char *line)
{
    char *word = line + strspn(line, " \t"), *rest = word + strcspn(word, " \t");
    if (rest == word || strchr("#/", *word))
        return;
    bool is_label = rest[-1] == ':';
    char *end = rest - is_label;
    rest += *rest != '\0';
    *end = '\0';
    if (is_label)
        read_label(reader, word);
    else if (*word == '.')
        read_directive(reader, word, rest);
    else
        read_instruction(reader, word, rest);
}

void hk_listing_read(HkListing *listing, char *text, const HkMachine *machine)
{
    g_autoptr(GHashTable) files = g_hash_table_new(nullptr, nullptr),
                          labels = g_hash_table_new(g_str_hash, g_str_equal);
    Reader reader = {listing, listing->arena, MAX(machine->width_bits[machine->width_count - 1], 128),
                     files,   labels,         HK_MAKE(listing->arena, HkRoutine, "")};
    listing->is_arm = g_regex_match_simple("^\t(\\.arch arm|[a-z]+\t[xw][0-9]+,)", text,
                                           G_REGEX_RAW | G_REGEX_MULTILINE, 0);
    for (char *line; (line = strsep(&text, "\n"));)
        read_line(&reader, line);
    close_routine(&reader);
    if (!listing->fault && g_hash_table_size(files) == 0)
        listing->fault =
            "the compiler's assembly has no line table; use gcc, gfortran, clang or one built on them";
}
