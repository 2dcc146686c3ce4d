/* The loops around a body, or the threads that stand for them on a device. */
#include "psy/print.h"

#include <stdlib.h>
#include <string.h>

/* What a nest calls its counters and the grid's sizes. */
typedef struct {
    const char *counters[2], *sizes[2];
} Names;

static const Names own_names = {{"i", "j"}, {"nx", "ny"}},
                   outer_names = {{"hk_i", "hk_j"}, {"hk_nx", "hk_ny"}};

static const char *plus(HkArena *arena, const char *text, int more)
{
    return more ? hk_arena_printf(arena, "%s %c %d", text, "+-"[more < 0], abs(more)) : text;
}

/* A wrap runs along a row and then up a column, on each of two sides. */
static const char *last_of(const HkSchedule *schedule, const HkGridLoop *loop, const Names *names, int axis,
                           int more)
{
    if (!hk_loop_is_wrap(loop))
        return plus(schedule->arena, names->sizes[axis], hk_loop_points(loop).beyond[axis] + more);
    return axis
               ? hk_arena_printf(schedule->arena, "%d", 1 + more)
               : hk_arena_printf(schedule->arena, "%s + %s + %d", names->sizes[0], names->sizes[1], 1 + more);
}

static const char *extent_of(const HkSchedule *schedule, const HkGridLoop *loop, const Names *names, int axis)
{
    return last_of(schedule, loop, names, axis, 1 - hk_loop_points(loop).first[axis]);
}

const char *hk_loop_extent(const HkSchedule *schedule, const HkGridLoop *loop, int axis)
{
    return extent_of(schedule, loop, &outer_names, axis);
}

const char *hk_loop_function(const HkSchedule *schedule, const HkGridLoop *loop)
{
    return hk_arena_printf(schedule->arena, "%s_loop", hk_loop_name(schedule, loop));
}

/* In one region every loop shares out the same rows, so that each thread keeps its own. */
static HkPoints shared_points(const HkSchedule *schedule, const HkGridLoop *loop)
{
    HkPoints points = hk_loop_points(loop);
    bool is_shared = schedule->target == HK_OPENMP_REGION && !schedule->keeps_barriers &&
                     hk_list_has(&schedule->loops, loop) && !hk_loop_is_wrap(loop);
    HK_EACH (const HkGridLoop, other, is_shared ? schedule->loops : (HkList){})
        points = hk_loop_is_wrap(other) ? points : hk_points_around(points, hk_loop_points(other));
    return points;
}

static void print_directive(const HkPrinter *printer, bool waits)
{
    const HkSchedule *schedule = printer->schedule;
    HkList names = {};
    HK_EACH (const HkGridField, field, printer->fields)
        hk_list_add(schedule->arena, &names, g_hash_table_lookup(printer->names, field));
    g_autoptr(GString) pointers = g_string_new(nullptr);
    hk_print_list(pointers, 0, "(", &names, ")");
    g_string_replace(g_string_truncate(pointers, pointers->len - 1), "\n", " \\\n", 0);
    if (schedule->target == HK_OPENMP_LOOPS)
        hk_print_line(printer->text, 0, "#pragma omp parallel for schedule(%s)", schedule->omp_schedule);
    else if (schedule->target == HK_OPENMP_REGION)
        hk_print_line(printer->text, 0, "#pragma omp for schedule(%s)%s", schedule->omp_schedule,
                      waits ? "" : " nowait");
    else if (schedule->target == HK_OPENMP_TASKS)
        hk_print_line(printer->text, 0, "#pragma omp taskloop");
    else if (schedule->target == HK_OPENACC_LOOPS)
        hk_print_line(printer->text, 0, "#pragma acc parallel loop collapse(2) deviceptr%s", pointers->str);
    else if (schedule->target == HK_OPENMP_TARGET)
        hk_print_line(printer->text, 0,
                      "#pragma omp target teams distribute parallel for collapse(2) is_device_ptr%s",
                      pointers->str);
}

/* Prints every head, the last followed by `brace`, and returns the depth of the body. */
static int print_heads(const HkPrinter *printer, const Names *names, int depth, bool waits, const char *brace)
{
    const HkSchedule *schedule = printer->schedule;
    const HkGridLoop *loop = printer->loop;
    HkArena *arena = schedule->arena;
    HkPoints own = hk_loop_points(loop), shared = shared_points(schedule, loop);
    int more_rows = shared.beyond[1] - own.beyond[1];
    const char *first[] = {hk_arena_printf(arena, "%d", own.first[0]),
                           hk_arena_printf(arena, "%d", shared.first[1])},
               *last[] = {last_of(schedule, loop, names, 0, 0), last_of(schedule, loop, names, 1, more_rows)};
    print_directive(printer, waits);
    for (int axis = 1; axis >= 0 && loop->tile[0]; axis--) {
        const char *start = axis ? "hk_row" : "hk_column";
        hk_print_line(printer->text, depth++, "for (int %s = %s; %s <= %s; %s += %d)", start, first[axis],
                      start, last[axis], start, loop->tile[axis]);
        first[axis] = start;
        last[axis] =
            hk_arena_printf(arena, "HK_LEAST(%s, %s)", plus(arena, start, loop->tile[axis] - 1), last[axis]);
    }
    for (int axis = 1; axis >= 0; axis--) {
        const char *counter = names->counters[axis];
        if (!axis && loop->is_simd && schedule->target < HK_OPENACC_LOOPS)
            hk_print_line(printer->text, 0, "#pragma omp simd");
        hk_print_line(printer->text, depth++, "for (int %s = %s; %s <= %s; %s++)%s", counter, first[axis],
                      counter, last[axis], counter, axis ? "" : brace);
        if (axis && (more_rows || shared.first[1] < own.first[1]))
            hk_print_line(printer->text, depth++, "if (%s >= %d && %s <= %s)", counter, own.first[1], counter,
                          last_of(schedule, loop, names, 1, 0));
    }
    return depth;
}

static void print_probe(const HkPrinter *printer, const Names *names, int depth, bool is_end)
{
    const HkSchedule *schedule = printer->schedule;
    const char *name = hk_loop_name(schedule, printer->loop);
    if (is_end)
        hk_print_line(printer->text, depth, "HK_REGION_END(\"%s\", (long)(%s) * (%s));", name,
                      extent_of(schedule, printer->loop, names, 0),
                      extent_of(schedule, printer->loop, names, 1));
    else
        hk_print_line(printer->text, depth, "HK_REGION_BEGIN(\"%s\");", name);
}

void hk_print_calling_loop(HkPrinter *printer, int depth, bool waits)
{
    const HkSchedule *schedule = printer->schedule;
    const HkStage *stage = printer->loop->stages.items[0];
    Names names = outer_names;
    for (int axis = 0; axis < 2 && !schedule->has_local_bounds; axis++)
        names.sizes[axis] = hk_arena_printf(schedule->arena, "%s->n%c", schedule->grid, "xy"[axis]);
    print_probe(printer, &names, depth, false);
    hk_print_line(printer->text, print_heads(printer, &names, depth, waits, ""), "%s(hk_i, hk_j, %s);",
                  stage->kernel, stage->arguments);
    print_probe(printer, &names, depth, true);
}

static void print_signature(const HkPrinter *printer)
{
    const HkSchedule *schedule = printer->schedule;
    bool is_cuda = schedule->target == HK_CUDA_GRID, is_opencl = schedule->target == HK_OPENCL_RANGE;
    HkList parameters = {};
    if (!schedule->fixed_size[0])
        hk_list_add(schedule->arena, &parameters, "int nx, int ny");
    hk_list_add(schedule->arena, &parameters, is_opencl ? "long width, long origin" : "long width");
    HK_EACH (const HkTerm, scalar, printer->scalars)
        hk_list_add(schedule->arena, &parameters,
                    hk_arena_printf(schedule->arena, "%s %s", hk_printer_type(schedule, scalar->type),
                                    (char *)g_hash_table_lookup(printer->names, scalar)));
    HK_EACH (const HkGridField, field, printer->fields)
        hk_list_add(schedule->arena, &parameters,
                    hk_arena_printf(schedule->arena, "%s%s%s *restrict %s", is_opencl ? "__global " : "",
                                    hk_printer_writes(printer, field) ? "" : "const ",
                                    hk_printer_type(schedule, field->type),
                                    (char *)g_hash_table_lookup(printer->names, field)));
    hk_print_list(printer->text, 0,
                  hk_arena_printf(schedule->arena, "%s void %s(",
                                  is_opencl ? "__kernel"
                                  : is_cuda ? "static __global__"
                                            : "static",
                                  hk_loop_function(schedule, printer->loop)),
                  &parameters, ")");
}

void hk_print_function(HkPrinter *printer, bool waits)
{
    const HkSchedule *schedule = printer->schedule;
    GString *text = printer->text;
    bool has_threads = schedule->target >= HK_CUDA_GRID;
    int depth = 2;
    print_signature(printer);
    hk_print_line(text, 0, "{");
    if (schedule->fixed_size[0])
        hk_print_line(text, 1, "const int nx = %d, ny = %d;", schedule->fixed_size[0],
                      schedule->fixed_size[1]);
    for (int axis = 0; axis < 2 && has_threads; axis++)
        hk_print_line(
            text, 1, "const int %c = %s;", "ij"[axis],
            plus(schedule->arena,
                 schedule->target == HK_CUDA_GRID
                     ? hk_arena_printf(schedule->arena, "(int)(blockIdx.%c * blockDim.%c + threadIdx.%c)",
                                       "xy"[axis], "xy"[axis], "xy"[axis])
                     : hk_arena_printf(schedule->arena, "(int)get_global_id(%d)", axis),
                 hk_loop_points(printer->loop).first[axis]));
    if (has_threads) {
        hk_print_line(text, 1, "if (i <= %s && j <= %s) {",
                      last_of(schedule, printer->loop, &own_names, 0, 0),
                      last_of(schedule, printer->loop, &own_names, 1, 0));
    } else {
        print_probe(printer, &own_names, 1, false);
        depth = print_heads(printer, &own_names, 1, waits, " {");
    }
    hk_print_body(printer, depth);
    hk_print_line(text, depth - 1, "}");
    if (!has_threads)
        print_probe(printer, &own_names, 1, true);
    hk_print_line(text, 0, "}\n");
}
