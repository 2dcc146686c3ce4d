#include "gpu/tally.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define THREAD_INSTRUCTIONS(op) "smsp__sass_thread_inst_executed_op_" op "_pred_on.sum"

const char *hk_metric_names[HK_METRICS] = {THREAD_INSTRUCTIONS("dadd"),
                                           THREAD_INSTRUCTIONS("dmul"),
                                           THREAD_INSTRUCTIONS("dfma"),
                                           THREAD_INSTRUCTIONS("fadd"),
                                           THREAD_INSTRUCTIONS("fmul"),
                                           THREAD_INSTRUCTIONS("ffma"),
                                           THREAD_INSTRUCTIONS("hadd"),
                                           THREAD_INSTRUCTIONS("hmul"),
                                           THREAD_INSTRUCTIONS("hfma"),
                                           "sm__pipe_tensor_cycles_active.sum",
                                           "l1tex__t_bytes.sum",
                                           "lts__t_sectors_srcunit_tex.sum",
                                           "dram__bytes.sum"};

static uint64_t hash_bytes(uint64_t hash, const void *data, size_t size)
{
    for (const unsigned char *byte = data; size > 0; size--)
        hash = (hash ^ *byte++) * UINT64_C(0x100000001b3);
    return hash;
}

HkLaunches *hk_tally_find(HkTally *tally, const char *symbol, HkShape shape)
{
    uint64_t hash = hash_bytes(hash_bytes(1, symbol, strlen(symbol)), &shape, sizeof shape);
    HkLaunches **first = &tally->by_hash[(hash ^ hash >> 32) % (uint64_t)(2 * HK_MOST_SHAPES)];
    for (HkLaunches *own = *first; own; own = own->same_hash)
        if (memcmp(&own->shape, &shape, sizeof shape) == 0 && strcmp(own->symbol, symbol) == 0)
            return own;
    if (tally->count >= HK_MOST_SHAPES && shape.grid[0] != 0)
        return hk_tally_find(tally, symbol, (HkShape){shape.device});
    HkLaunches *own = tally->count < 2 * HK_MOST_SHAPES ? malloc(sizeof *own) : NULL;
    char *copy = own ? strdup(symbol) : NULL;
    if (!copy) {
        free(own);
        return NULL;
    }
    *own = (HkLaunches){*first, copy, shape};
    return *first = tally->in_order[tally->count++] = own;
}

void hk_tally_time(HkLaunches *launches, uint64_t ns)
{
    launches->least_ns = launches->timed++ == 0 || ns < launches->least_ns ? ns : launches->least_ns;
    launches->most_ns = ns > launches->most_ns ? ns : launches->most_ns;
    launches->total_ns += ns;
}

void hk_tally_arguments(HkLaunches *launches, void *const *values)
{
    for (int i = 0; i < launches->argument_count; i++) {
        HkArgument *argument = &launches->arguments[i];
        bool is_word = values && (argument->size_bytes == 4 || argument->size_bytes == 8);
        int32_t narrow = 0;
        int64_t value = 0;
        if (is_word)
            memcpy(argument->size_bytes == 4 ? (void *)&narrow : (void *)&value, values[i],
                   argument->size_bytes);
        value += narrow;
        argument->is_constant =
            is_word && (launches->requested == 0 || (argument->is_constant && argument->value == value));
        argument->value = value;
    }
    launches->requested++;
}

static void write_text(FILE *file, const char *key, const char *text)
{
    (void)fprintf(file, "\"%s\": %s", key, text ? "\"" : "null");
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++)
        (void)(*c < ' ' || *c == '"' || *c == '\\' ? fprintf(file, "\\u%04x", *c) : fputc(*c, file));
    (void)fputs(text ? "\", " : ", ", file);
}

/* Only whole numbers are written, so the program's locale cannot matter. A size fits in 40 bits; what does
 * not is an address or a real, and is left out. */
static void write_launches(const HkTally *tally, FILE *file, const HkLaunches *own, const char *name)
{
    const HkShape *shape = &own->shape;
    write_text(file, "name", name);
    write_text(file, "device", tally->devices[shape->device % HK_MOST_DEVICES]);
    (void)fprintf(file,
                  "\"grid\": [%u, %u, %u], \"block\": [%u, %u, %u], \"registers\": %u, \"shared_bytes\": %u, "
                  "\"timed\": %" PRIu64 ", \"sampled\": %" PRIu64 ", \"total_ns\": %" PRIu64
                  ", \"least_ns\": %" PRIu64 ", \"most_ns\": %" PRIu64 ", \"arguments\": [",
                  shape->grid[0], shape->grid[1], shape->grid[2], shape->block[0], shape->block[1],
                  shape->block[2], own->registers, own->static_shared_bytes + shape->dynamic_shared_bytes,
                  own->timed, own->sampled, own->total_ns, own->least_ns, own->most_ns);
    for (int i = 0; i < own->argument_count; i++) {
        const HkArgument *argument = &own->arguments[i];
        bool is_size = argument->value > -(INT64_C(1) << 40) && argument->value < INT64_C(1) << 40;
        (void)fprintf(file, argument->is_constant && is_size ? "%s%" PRId64 : "%snull", i ? ", " : "",
                      argument->value);
    }
    (void)fputs("], \"counts\": {", file);
    for (int metric = 0, written = 0; own->is_counted && metric < HK_METRICS; metric++)
        if (isfinite(own->counts[metric]))
            (void)fprintf(file, "%s\"%s\": %.0f", written++ ? ", " : "", hk_metric_names[metric],
                          own->counts[metric]);
    (void)fputs("}}", file);
}

void hk_tally_write(const HkTally *tally, FILE *file, char *(*demangle)(const char *symbol))
{
    static const char *const directions[] = {"host to device", "device to host", "on the device",
                                             "between devices"};
    (void)fputs("{\"record\": \"gpu run\", \"format\": 1, ", file);
    write_text(file, "why_untraced", tally->why_untraced);
    write_text(file, "why_uncounted", tally->why_uncounted);
    (void)fprintf(file, "\"lost\": %" PRIu64 ",\n \"launches\": [", tally->lost);
    for (int i = 0, written = 0; i < tally->count; i++) {
        const HkLaunches *own = tally->in_order[i];
        if (own->timed + own->sampled == 0)
            continue;
        char *name = demangle(own->symbol);
        (void)fputs(written++ ? ",\n  {" : "\n  {", file);
        write_launches(tally, file, own, name ? name : own->symbol);
        free(name);
    }
    (void)fputs("],\n \"copies\": [", file);
    for (int i = 0, written = 0; i < HK_DIRECTIONS; i++)
        if (tally->copies[i].count > 0)
            (void)fprintf(file,
                          "%s\n  {\"direction\": \"%s\", \"count\": %" PRIu64 ", \"bytes\": %" PRIu64
                          ", \"total_ns\": %" PRIu64 "}",
                          written++ ? "," : "", directions[i], tally->copies[i].count, tally->copies[i].bytes,
                          tally->copies[i].total_ns);
    (void)fputs("]}\n", file);
}

void hk_tally_clear(HkTally *tally)
{
    for (int i = 0; i < tally->count; i++) {
        free(tally->in_order[i]->symbol);
        free(tally->in_order[i]->arguments);
        free(tally->in_order[i]);
    }
    memset(tally, 0, sizeof *tally);
}
