/* The steps of a recipe. Each line is a step's name and its words, and changes the schedule or is refused. */
#include "psy/schedule.h"
#include "support/error.h"

#include <string.h>

enum { LARGEST_NUMBER = 1 << 20, MOST_BLOCK_THREADS = 1024 };

typedef struct {
    HkSchedule *schedule;
    char **words; /* those that are still to be read */
    const char *fault;
} Step;

G_GNUC_PRINTF(2, 3) static bool refuse(Step *step, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    step->fault = step->fault ? step->fault : hk_arena_printf(step->schedule->arena, "%s", text);
    return false;
}

static bool takes(Step *step, const char *word)
{
    bool is_there = g_strcmp0(*step->words, word) == 0;
    step->words += is_there;
    return is_there;
}

static bool take_pair(Step *step, int *pair)
{
    for (int i = 0; i < 2; i++) {
        gint64 number;
        if (!*step->words || !g_ascii_string_to_signed(*step->words, 10, 1, LARGEST_NUMBER, &number, nullptr))
            return refuse(step, "it needs two numbers from 1 to %d, along i and along j", LARGEST_NUMBER);
        pair[i] = (int)number, step->words++;
    }
    return true;
}

/* The place of the loop that holds the next kernel named, or -1. */
static int take_loop(Step *step)
{
    HkList names = {};
    HK_EACH (const HkGridLoop, loop, step->schedule->loops)
        HK_EACH (const HkStage, stage, loop->stages) {
            if (stage->kernel && takes(step, stage->name))
                return loop_index;
            if (stage->kernel)
                hk_list_add(step->schedule->arena, &names, stage->name);
        }
    refuse(step, "it needs a kernel%s%s; pick from %s", *step->words ? ", and none is named " : "",
           *step->words ? *step->words : "", hk_list_join(step->schedule->arena, &names, "and", 40));
    return -1;
}

/* HkGridLoop: those of the kernels that end the line, or else all. */
static HkList take_loops(Step *step)
{
    HkList loops = {};
    HK_EACH (const HkGridLoop, loop, *step->words ? (HkList){} : step->schedule->loops)
        if (!hk_loop_is_wrap(loop))
            hk_list_add(step->schedule->arena, &loops, loop);
    for (int at; *step->words && (at = take_loop(step)) >= 0;)
        hk_list_add(step->schedule->arena, &loops, step->schedule->loops.items[at]);
    return loops;
}

static bool keeps(Step *step, const HkGridLoop *from, const HkGridLoop *to, HkApart apart)
{
    const HkGridDependence *dependence = hk_loops_dependence(step->schedule, from, to, apart);
    return !dependence ||
           refuse(step, "it would break a dependence: %s", hk_dependence_words(step->schedule, dependence));
}

static void make_inline(Step *step)
{
    HkList loops = take_loops(step);
    HK_EACH (HkGridLoop, loop, loops)
        loop->is_inlined = true;
}

static void keep_bounds(Step *step)
{
    step->schedule->has_local_bounds = true;
    if (*step->words)
        take_pair(step, step->schedule->fixed_size);
}

static void vectorise(Step *step)
{
    HkList loops = take_loops(step);
    HK_EACH (HkGridLoop, loop, loops)
        loop->is_simd = loop->is_inlined = keeps(step, loop, loop, HK_BETWEEN_POINTS);
}

static void tile(Step *step)
{
    int sides[2];
    HkList loops = take_pair(step, sides) ? take_loops(step) : (HkList){};
    HK_EACH (HkGridLoop, loop, loops)
        if (keeps(step, loop, loop, HK_BETWEEN_POINTS))
            memcpy(loop->tile, sides, sizeof sides);
}

/* Takes a loop past its neighbours, one at a time, to a place. */
static bool carry(Step *step, int from, int to)
{
    void **loops = step->schedule->loops.items;
    for (int way = from < to ? 1 : -1; from != to; from += way) {
        if (!keeps(step, loops[MIN(from, from + way)], loops[MAX(from, from + way)], HK_ANYWHERE))
            return false;
        void *moved = loops[from];
        loops[from] = loops[from + way], loops[from + way] = moved;
    }
    return true;
}

static void move(Step *step)
{
    int from = take_loop(step);
    bool is_after = takes(step, "after");
    if (from >= 0 && !is_after && !takes(step, "before"))
        refuse(step, "write it as: move KERNEL before|after KERNEL");
    int to = step->fault ? -1 : take_loop(step);
    if (to >= 0 && to != from)
        carry(step, from, to + is_after - (from < to));
}

/* Each later loop is first brought up to the one before it. */
static void fuse(Step *step)
{
    HkList *loops = &step->schedule->loops;
    int first = take_loop(step);
    do {
        int next = first < 0 ? -1 : take_loop(step);
        if (next >= 0 && next <= first)
            refuse(step, "name the kernels in the order in which they run, and each loop once");
        if (step->fault || !carry(step, next, first + 1))
            return;
        HkGridLoop *loop = loops->items[first], *other = loops->items[first + 1];
        if (!keeps(step, loop, other, HK_BETWEEN_POINTS) || !keeps(step, loop, loop, HK_BETWEEN_POINTS) ||
            !keeps(step, other, other, HK_BETWEEN_POINTS))
            return;
        HK_EACH (const HkStage, stage, other->stages)
            hk_list_add(step->schedule->arena, &loop->stages, stage);
        HK_EACH (const HkGridField, field, other->unkept)
            hk_list_add(step->schedule->arena, &loop->unkept, field);
        loop->is_inlined = true, loop->is_simd |= other->is_simd;
        memmove((void *)&loops->items[first + 1], (void *)&loops->items[first + 2],
                sizeof(void *) * (size_t)(--loops->count - first - 1));
    } while (*step->words);
}

static void hoist(Step *step)
{
    bool inverts = takes(step, "reciprocals");
    HkList loops = take_loops(step);
    HK_EACH (HkGridLoop, loop, loops) {
        loop->is_inlined = true;
        hk_loop_hoist(step->schedule, loop, inverts);
    }
}

static void drop_stores(Step *step, const HkGridField *field)
{
    HK_EACH (HkGridLoop, loop, step->schedule->loops) {
        HkList writes = hk_loop_writes(step->schedule, loop);
        HK_EACH (const HkWrite, write, writes)
            if (write->field == field && !hk_loop_is_wrap(loop))
                hk_list_add(step->schedule->arena, &loop->unkept, field), loop->is_inlined = true;
        writes = hk_loop_writes(step->schedule, loop);
        HkList terms = hk_writes_terms(step->schedule, &writes);
        HK_EACH (const HkTerm, term, terms)
            if (term->field == field)
                refuse(step, "%s would read %s before it has written it; fuse it with the kernel that does",
                       hk_loop_name(step->schedule, loop), field->path);
    }
}

static void scratch(Step *step)
{
    do {
        const HkGridField *found = nullptr;
        HkList paths = {};
        HK_EACH (const HkGridField, field, step->schedule->fields)
            if (field->is_written) {
                hk_list_add(step->schedule->arena, &paths, field->path);
                found = !found && takes(step, field->path) ? field : found;
            }
        if (found)
            drop_stores(step, found);
        else
            refuse(step, "it needs fields that a kernel writes; pick from %s",
                   hk_list_join(step->schedule->arena, &paths, "and", 40));
    } while (*step->words && !step->fault);
}

static void aim_at(Step *step, HkTarget target)
{
    if (step->schedule->target != HK_SERIAL)
        refuse(step, "an earlier step has said where the loops run; keep one");
    step->schedule->target = target;
    HK_EACH (HkGridLoop, loop, step->schedule->loops)
        if (!hk_loop_is_wrap(loop) &&
            keeps(step, loop, loop, target >= HK_OPENACC_LOOPS ? HK_BETWEEN_POINTS : HK_BETWEEN_ROWS))
            loop->is_inlined |= target >= HK_OPENACC_LOOPS;
}

static void use_openmp(Step *step)
{
    HkTarget target = takes(step, "loops")      ? HK_OPENMP_LOOPS
                      : takes(step, "region")   ? HK_OPENMP_REGION
                      : takes(step, "taskloop") ? HK_OPENMP_TASKS
                      : takes(step, "target")   ? HK_OPENMP_TARGET
                                                : HK_SERIAL;
    if (target == HK_SERIAL)
        refuse(step, "say loops, region, taskloop or target");
    aim_at(step, target);
    step->schedule->keeps_barriers = target == HK_OPENMP_REGION && takes(step, "barriers");
    if (target > HK_OPENMP_REGION || !takes(step, "schedule"))
        return;
    if (*step->words && g_regex_match_simple("^((static|dynamic|guided)(,[1-9][0-9]{0,5})?|auto|runtime)$",
                                             *step->words, G_REGEX_RAW, 0))
        step->schedule->omp_schedule = hk_arena_printf(step->schedule->arena, "%s", *step->words++);
    else
        refuse(step, "a schedule is static, dynamic or guided, with a chunk such as dynamic,4 or without; or "
                     "auto or runtime");
}

static void use_openacc(Step *step)
{
    aim_at(step, HK_OPENACC_LOOPS);
}

static void use_opencl(Step *step)
{
    aim_at(step, HK_OPENCL_RANGE);
}

static void use_cuda(Step *step)
{
    int *block = step->schedule->block;
    aim_at(step, HK_CUDA_GRID);
    if (*step->words && take_pair(step, block) && (int64_t)block[0] * block[1] > MOST_BLOCK_THREADS)
        refuse(step, "a block has at most %d threads", MOST_BLOCK_THREADS);
}

static const struct {
    const char *name;
    void (*apply)(Step *step);
} steps[] = {{"inline", make_inline}, {"bounds", keep_bounds},  {"simd", vectorise},    {"fuse", fuse},
             {"move", move},          {"tile", tile},           {"hoist", hoist},       {"scratch", scratch},
             {"openmp", use_openmp},  {"openacc", use_openacc}, {"opencl", use_opencl}, {"cuda", use_cuda}};

static const char *apply_line(HkSchedule *schedule, char *line)
{
    line[strcspn(line, "#")] = '\0';
    g_auto(GStrv) words = g_regex_split_simple("\\s+", g_strstrip(line), G_REGEX_RAW, 0);
    Step step = {schedule, words};
    HkList names = {};
    for (size_t i = 0; *words && i < G_N_ELEMENTS(steps); i++) {
        hk_list_add(schedule->arena, &names, steps[i].name);
        if (!takes(&step, steps[i].name))
            continue;
        steps[i].apply(&step);
        HK_EACH (const HkGridLoop, loop, schedule->loops)
            if (loop->tile[0] && schedule->target >= HK_OPENACC_LOOPS)
                refuse(&step, "a device makes its own tiles; drop the tile step");
        if (*step.words)
            refuse(&step, "it does not take %s", *step.words);
        return step.fault ? hk_arena_printf(schedule->arena, "cannot apply %s: %s", steps[i].name, step.fault)
                          : nullptr;
    }
    return *words ? hk_arena_printf(schedule->arena, "there is no step %s; pick from %s", *words,
                                    hk_list_join(schedule->arena, &names, "and", 40))
                  : nullptr;
}

bool hk_recipe_apply(HkSchedule *schedule, const char *text, const char *path, GError **error)
{
    g_auto(GStrv) lines = g_regex_split_simple(
        "\\r\\n?|\\n", text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), G_REGEX_RAW, 0);
    for (int i = 0; lines[i]; i++) {
        const char *fault = apply_line(schedule, lines[i]);
        if (fault)
            return hk_fail(error, hk_arena_printf(schedule->arena, "%s:%d", path, i + 1), "%s", fault);
    }
    return true;
}
