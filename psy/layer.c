/* A whole layer: its loops, the function that checks a call and runs them, and its header. */
#include "psy/print.h"

#include <string.h>

typedef struct {
    HkSchedule *schedule;
    HkArena *arena;
    const char *name;
    GString *text;
    const bool *waits;
    HkList held;    /* HkGridField: those that are in the layer's own memory */
    HkList given;   /* HkGridField: the caller's, that an inlined loop is passed */
    HkList figures; /* char: the scalars that go into what is worked out once */
} Layer;

static bool is_a_function(const HkGridLoop *loop)
{
    return loop->is_inlined || hk_loop_is_wrap(loop);
}

/* The threads' own barrier ends a region. */
static bool waits_after(const Layer *layer, bool is_once, int index)
{
    return is_once || (layer->waits[index] && index < layer->schedule->loops.count - 1);
}

static void print_functions(Layer *layer)
{
    HkSchedule *schedule = layer->schedule;
    for (int is_once = 1; is_once >= 0; is_once--)
        HK_EACH (const HkGridLoop, loop, is_once ? schedule->once : schedule->loops) {
            if (!is_a_function(loop))
                continue;
            g_auto(HkPrinter) printer = hk_printer_for(schedule, loop, layer->text);
            hk_print_function(&printer, waits_after(layer, is_once, loop_index));
            HK_EACH (const HkGridField, field, printer.fields) {
                if (field->path && !hk_list_has(&layer->given, field))
                    hk_list_add(layer->arena, &layer->given, field);
                if ((!field->path || schedule->target >= HK_OPENACC_LOOPS) &&
                    !hk_list_has(&layer->held, field))
                    hk_list_add(layer->arena, &layer->held, field);
            }
            HK_EACH (const HkTerm, scalar, is_once ? printer.scalars : (HkList){})
                hk_list_add_text(layer->arena, &layer->figures,
                                 hk_arena_printf(layer->arena, "(double)%s", scalar->text));
        }
}

static const char *held_name(const Layer *layer, const HkGridField *field)
{
    return hk_arena_printf(layer->arena, "hk_%d_%s", field->number, field->name);
}

/* The IR does not tell bool from char, or long from long long. */
static const char *given_name(const Layer *layer, const HkGridField *field)
{
    return hk_type_is_floating(field->type) ? field->path
                                            : hk_arena_printf(layer->arena, "(%svoid *)%s",
                                                              field->is_written ? "" : "const ", field->path);
}

static void add_argument(const Layer *layer, HkList *arguments, const char *type, const char *value)
{
    hk_list_add(layer->arena, arguments,
                layer->schedule->target == HK_OPENCL_RANGE
                    ? hk_arena_printf(layer->arena, "HK_ARGUMENT(%s, %s)", type, value)
                    : value);
}

static void print_call(const Layer *layer, const HkPrinter *printer, int depth, int number)
{
    const HkSchedule *schedule = layer->schedule;
    const char *function = hk_loop_function(schedule, printer->loop),
               *range = hk_arena_printf(layer->arena, "%s, %s", hk_loop_extent(schedule, printer->loop, 0),
                                        hk_loop_extent(schedule, printer->loop, 1));
    HkList arguments = {};
    for (int axis = 0; axis < 2 && !schedule->fixed_size[0]; axis++)
        add_argument(layer, &arguments, "int", axis ? "hk_ny" : "hk_nx");
    add_argument(layer, &arguments, "cl_long", hk_arena_printf(layer->arena, "%s->width", schedule->grid));
    if (schedule->target == HK_OPENCL_RANGE)
        add_argument(layer, &arguments, "cl_long",
                     hk_arena_printf(layer->arena, "-hk_grid_first(%s)", schedule->grid));
    HK_EACH (const HkTerm, scalar, printer->scalars)
        add_argument(layer, &arguments, hk_type_text(scalar->type), scalar->text);
    HK_EACH (const HkGridField, field, printer->fields)
        add_argument(layer, &arguments, "cl_mem",
                     hk_list_has(&layer->held, field) ? held_name(layer, field) : given_name(layer, field));
    if (schedule->target == HK_OPENCL_RANGE)
        hk_print_list(layer->text, depth,
                      hk_arena_printf(layer->arena, "hk_launch(hk_layer, %d, \"%s\", %s, (HkArgument[]){",
                                      number, function, range),
                      &arguments, hk_arena_printf(layer->arena, "}, %d);", arguments.count));
    else
        hk_print_list(
            layer->text, depth,
            schedule->target == HK_CUDA_GRID
                ? hk_arena_printf(layer->arena, "%s<<<hk_blocks(%s, hk_block), hk_block>>>(", function, range)
                : hk_arena_printf(layer->arena, "%s(", function),
            &arguments, ");");
}

static void print_loops(const Layer *layer, bool is_once)
{
    HkSchedule *schedule = layer->schedule;
    bool is_block = schedule->target == HK_OPENMP_REGION || schedule->target == HK_OPENMP_TASKS;
    int depth = 1 + is_once;
    if (is_block) {
        hk_print_line(layer->text, 0, "#pragma omp parallel%s",
                      schedule->target == HK_OPENMP_TASKS ? "\n#pragma omp single" : "");
        hk_print_line(layer->text, depth++, "{");
    }
    HK_EACH (const HkGridLoop, loop, is_once ? schedule->once : schedule->loops) {
        g_auto(HkPrinter) printer = hk_printer_for(schedule, loop, layer->text);
        if (is_a_function(loop))
            print_call(layer, &printer, depth, loop_index + (is_once ? schedule->loops.count : 0));
        else
            hk_print_calling_loop(&printer, depth, waits_after(layer, is_once, loop_index));
    }
    if (is_block)
        hk_print_line(layer->text, depth - 1, "}");
}

static void print_checks(const Layer *layer)
{
    HkSchedule *schedule = layer->schedule;
    const char *grid = schedule->grid;
    int halo = hk_schedule_halo(schedule), *size = schedule->fixed_size;
    HK_EACH (const char, length, schedule->row_lengths)
        if (strcmp(length, hk_arena_printf(layer->arena, "%s->width", grid)) != 0)
            hk_print_line(layer->text, 1,
                          "hk_layer_expect(hk_layer, (long)%s == %s->width, \"%s is not the grid's width\");",
                          length, grid, length);
    if (size[0])
        hk_print_line(layer->text, 1,
                      "hk_layer_expect(hk_layer, %s->nx == %d && %s->ny == %d, \"the recipe is for a grid of "
                      "%d by %d\");",
                      grid, size[0], grid, size[1], size[0], size[1]);
    hk_print_line(layer->text, 1,
                  "if (!hk_layer_accepts(hk_layer, %s, %d, \"the kernels need a halo of %d\")%s)", grid, halo,
                  halo,
                  schedule->target == HK_OPENCL_RANGE
                      ? hk_arena_printf(layer->arena, " || !hk_device_open(hk_layer, hk_source, %d)",
                                        schedule->loops.count + schedule->once.count)
                      : "");
    hk_print_line(layer->text, 2, "return hk_layer->fault;");
}

/* Kernels that are called are checked too, since the order of the loops rests on the fields being distinct.
 */
static void print_fields(const Layer *layer)
{
    const HkSchedule *schedule = layer->schedule;
    HkList given = {};
    HK_EACH (const HkGridField, field, schedule->fields)
        if (field->path && (hk_list_has(&layer->given, field) || !hk_field_is_unkept(schedule, field)))
            hk_list_add(layer->arena, &given,
                        hk_arena_printf(layer->arena, "{%s, %s}", field->path,
                                        field->is_written ? "HK_WRITTEN" : "HK_READ"));
    hk_print_list(layer->text, 1, "const HkGiven hk_given[] = {", &given, "};");
    if (layer->figures.count)
        hk_print_list(layer->text, 1, "const double hk_figures[] = {", &layer->figures, "};");
    hk_print_line(layer->text, 1, "%shk_layer_is_new(hk_layer, hk_given, %d, %s, %d);",
                  schedule->once.count ? "const int hk_is_new = " : "", given.count,
                  layer->figures.count ? "hk_figures" : "NULL", layer->figures.count);
    hk_print_line(layer->text, 1, "if (hk_layer->fault)\n        return hk_layer->fault;");
    if (schedule->once.count)
        hk_print_line(layer->text, 1, "static const char hk_keys[%d] = {0};", schedule->fields.count);
    HK_EACH (const HkGridField, field, layer->held) {
        const char *type = schedule->target == HK_OPENCL_RANGE
                               ? "cl_mem"
                               : hk_arena_printf(layer->arena, "%s *", hk_type_text(field->type));
        hk_print_line(layer->text, 1, "%s%s%s = (%s)hk_layer_hold(hk_layer, %s, %d, %s);", type,
                      g_str_has_suffix(type, "*") ? "" : " ", held_name(layer, field), type,
                      field->path ? field->path
                                  : hk_arena_printf(layer->arena, "&hk_keys[%d]", field->number),
                      (int)field->type->size_bytes,
                      !field->path        ? "HK_OWN"
                      : field->is_written ? "HK_WRITTEN"
                                          : "HK_READ");
    }
    if (layer->held.count)
        hk_print_line(layer->text, 1, "if (hk_layer->fault)\n        return hk_layer->fault;");
}

static void print_run(const Layer *layer)
{
    const HkSchedule *schedule = layer->schedule;
    GString *text = layer->text;
    HkList names = {};
    HK_EACH (const HkVar, parameter, schedule->algorithm->parameters)
        hk_list_add(layer->arena, &names, hk_arena_printf(layer->arena, "(void)%s", parameter->name));
    hk_list_add(layer->arena, &names, "(void)hk_nx, (void)hk_ny");
    hk_print_line(text, 0, "const char *%s(HkLayer *hk_layer, %s)\n{", layer->name, schedule->parameters);
    if (schedule->fixed_size[0])
        hk_print_line(text, 1, "const int hk_nx = %d, hk_ny = %d;", schedule->fixed_size[0],
                      schedule->fixed_size[1]);
    else
        hk_print_line(text, 1, "const int hk_nx = %s->nx, hk_ny = %s->ny;", schedule->grid, schedule->grid);
    hk_print_list(text, 1, "", &names, ";");
    print_checks(layer);
    print_fields(layer);
    g_string_append_c(text, '\n');
    if (schedule->target == HK_CUDA_GRID)
        hk_print_line(text, 1, "const dim3 hk_block(%d, %d);", schedule->block[0], schedule->block[1]);
    if (schedule->once.count) {
        hk_print_line(text, 1, "if (hk_is_new) {");
        print_loops(layer, true);
        hk_print_line(text, 1, "}");
    }
    print_loops(layer, false);
    if (schedule->target == HK_CUDA_GRID)
        hk_print_line(text, 1, "hk_cuda(hk_layer, cudaGetLastError());");
    hk_print_line(text, 1, "return hk_layer->fault;\n}\n");
    hk_print_line(text, 0, "const char *%s_fetch(HkLayer *layer)\n{\n    return hk_layer_fetch(layer);\n}\n",
                  layer->name);
    hk_print_line(text, 0, "void %s_end(HkLayer *layer)\n{\n    hk_layer_end(layer);\n}", layer->name);
}

static void print_declarations(GString *text, const HkSchedule *schedule, const char *name)
{
    hk_print_line(text, 0, "#ifdef __cplusplus\nextern \"C\" {\n#endif");
    hk_print_line(text, 0, "/* Does what %s() does. Returns NULL, or what went wrong. */",
                  schedule->algorithm->name);
    hk_print_line(text, 0, "const char *%s(HkLayer *hk_layer, %s);", name, schedule->parameters);
    hk_print_line(
        text, 0,
        "/* Brings back the fields that a device has written. */\nconst char *%s_fetch(HkLayer *layer);",
        name);
    hk_print_line(text, 0,
                  "/* Frees what the layer holds, and lets it start again. */\nvoid %s_end(HkLayer *layer);",
                  name);
    hk_print_line(text, 0, "#ifdef __cplusplus\n}\n#endif");
}

static const char *file_name(const HkSchedule *schedule)
{
    const char *path = schedule->algorithm->at.file->path, *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *hk_layer_source(HkSchedule *schedule, const char *name)
{
    static const char *const devices[] = {[HK_OPENACC_LOOPS] = "OPENACC",
                                          [HK_OPENMP_TARGET] = "TARGET",
                                          [HK_CUDA_GRID] = "CUDA",
                                          [HK_OPENCL_RANGE] = "OPENCL"};
    g_autoptr(GString) text = g_string_new(nullptr);
    Layer layer = {schedule, schedule->arena, name, text, hk_schedule_barriers(schedule)};
    hk_print_line(text, 0, "%s Change the kernels or the recipe, and not this. */", HK_LAYER_MARK);
    if (devices[schedule->target])
        hk_print_line(text, 0, "#define HK_LAYER_%s%s", devices[schedule->target],
                      schedule->target == HK_CUDA_GRID ? "\n#define restrict __restrict__" : "");
    hk_print_line(text, 0, "#include \"%s\"\n\n%s#include <habakkuk_layer.h>\n", file_name(schedule),
                  schedule->target < HK_CUDA_GRID ? "#include <habakkuk.h>\n" : "");
    print_declarations(text, schedule, name);
    g_string_append(text, schedule->target == HK_OPENCL_RANGE
                              ? "\nstatic const char hk_source[] = HK_OPENCL_SOURCE(\n\n"
                              : "\n");
    print_functions(&layer);
    g_string_append(text, schedule->target == HK_OPENCL_RANGE ? ");\n\n" : "");
    print_run(&layer);
    return hk_arena_printf(schedule->arena, "%s", text->str);
}

/* A source file cannot be included twice, so the header takes its #include lines alone. */
const char *hk_layer_header(HkSchedule *schedule, const char *name)
{
    g_autoptr(GString) text = g_string_new(HK_LAYER_MARK " */\n#pragma once\n\n");
    HkFile *file = schedule->algorithm->at.file;
    if (!g_str_has_suffix(file->path, ".c"))
        hk_print_line(text, 0, "#include \"%s\"", file_name(schedule));
    for (int line = 1; line < schedule->algorithm->at.line && g_str_has_suffix(file->path, ".c"); line++) {
        size_t length;
        const char *start = hk_file_line(schedule->algorithm->arena, file, line, &length),
                   *own = hk_arena_printf(schedule->arena, "%.*s", (int)length, start);
        g_autoptr(GRegex) include = g_regex_new(
            "^(?:\\xef\\xbb\\xbf)?\\s*#\\s*include\\s*([<\"][^>\"]+[>\"])", G_REGEX_RAW, 0, nullptr);
        g_autoptr(GMatchInfo) match = nullptr;
        g_autofree char *header =
            g_regex_match(include, own, 0, &match) ? g_match_info_fetch(match, 1) : nullptr;
        if (header)
            hk_print_line(text, 0, "#include %s", header);
    }
    print_declarations(g_string_append_c(text, '\n'), schedule, name);
    return hk_arena_printf(schedule->arena, "%s", text->str);
}
