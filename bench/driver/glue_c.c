/* The glue for C and C++. Inputs are laid out by the offsets that libclang gives, so few types need names. */
#include "bench/driver/glue.h"

#include "support/embedded.h"

#include <string.h>

const char *hk_glue_fill(HkArena *arena, const char *template_name, const char *const *pairs)
{
    g_autoptr(GString) text =
        g_string_new(hk_embedded_text(hk_arena_printf(arena, "bench/driver/templates/%s", template_name)));
    for (; *pairs; pairs += 2)
        g_string_replace(text, hk_arena_printf(arena, "@%s@", pairs[0]), pairs[1], 0);
    return hk_arena_printf(arena, "%s", text->str);
}

bool hk_glue_reaches(const HkInputs *inputs, const HkInput *root)
{
    return root->var->declaration ||
           (!inputs->entry->callee->is_fortran && root->var->storage == HK_STORAGE_PARAMETER);
}

const char *hk_glue_idle(const HkInputs *inputs)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int i = 1; i <= inputs->slice.idle_calls; i++)
        g_string_append_printf(text, "void hk_idle_%d_(void) {}\n", i);
    HK_EACH (const HkFunction, callee, inputs->harmless) {
        const char *type = callee->result ? hk_glue_c_type(callee->result->type) : nullptr,
                   *name = callee->symbol ? callee->symbol : callee->name;
        if (!callee->is_idle && !strchr(name, ':'))
            g_string_append_printf(text, "__attribute__((weak)) %s %s%s(void) { return 0; }\n",
                                   type ? type : "double", name,
                                   inputs->entry->callee->is_fortran ? "_" : "");
    }
    return text->len ? hk_arena_printf(inputs->arena, "%s", text->str) : nullptr;
}

const char *hk_glue_c_type(const HkType *type)
{
    static const char *const integers[][2] = {{"signed char", "unsigned char"},
                                              {"short", "unsigned short"},
                                              {"int", "unsigned"},
                                              {"long long", "unsigned long long"},
                                              {"__int128", "unsigned __int128"}},
                             *const reals[][2] = {{"float", "_Complex float"},
                                                  {"double", "_Complex double"},
                                                  {"long double", "_Complex long double"}};
    int size = g_bit_nth_msf((gulong)MAX(hk_type_part(type)->size_bytes, 1), -1);
    return type->kind == HK_TYPE_POINTER ? "char *"
           : type->kind == HK_TYPE_INT   ? integers[MIN(size, 4)][type->is_unsigned]
           : hk_type_is_floating(type)   ? reals[CLAMP(size - 2, 0, 2)][type->kind == HK_TYPE_COMPLEX]
                                         : nullptr;
}

static bool is_object(const HkVar *parameter)
{
    return !parameter->declaration;
}

/* That of a reference is the type of what it refers to. */
static const char *type_of(HkArena *arena, const HkVar *parameter)
{
    const HkType *type = parameter->type;
    if (parameter->declaration->type)
        return hk_arena_printf(arena, "__typeof__(%s)", parameter->declaration->type);
    if (type->kind != HK_TYPE_POINTER)
        return hk_glue_c_type(type);
    return hk_type_is_floating(type->element)
               ? hk_arena_printf(arena, "%s *%s", hk_glue_c_type(type->element),
                                 parameter->is_restrict ? "__restrict" : "")
               : "void *";
}

static const char *input_value(HkInputs *inputs, const HkVar *var)
{
    return hk_arena_printf(inputs->arena, var->is_alias ? "**(%s **)hk_inputs[%d]" : "*(%s *)hk_inputs[%d]",
                           is_object(var) ? "void *" : type_of(inputs->arena, var),
                           hk_input_of_variable(inputs, var)->number);
}

/* As the loops around a point-wise function write it. */
static const char *argument_text(HkInputs *inputs, const HkExpr *argument)
{
    if (argument->kind != HK_EXPR_VAR)
        return hk_arena_printf(inputs->arena, argument->kind == HK_EXPR_ADDRESS ? "&%s" : "%s[hk_i0]",
                               argument_text(inputs, argument->args[0]));
    HK_EACH (const HkVar, counter, inputs->entry->counters)
        if (counter == argument->var)
            return hk_arena_printf(inputs->arena, "hk_i%d", counter_index);
    return hk_arena_printf(inputs->arena, "hk_p%d", hk_input_of_variable(inputs, argument->var)->number);
}

static bool is_method(const HkFunction *function)
{
    return function->parameters.count > 0 && is_object(function->parameters.items[0]);
}

static void write_inner_call(HkInputs *inputs, GString *text)
{
    const HkEntry *entry = inputs->entry;
    const char *name = entry->callee->name, *scope = g_strrstr(name, "::");
    int first = is_method(entry->callee) && scope;
    if (entry->target && entry->counters.count)
        g_string_append_printf(text, "%s = ", argument_text(inputs, entry->target));
    if (first)
        g_string_append_printf(text, "((%.*s *)%s)->", (int)(scope - name), name,
                               argument_text(inputs, entry->arguments.items[0]));
    g_string_append_printf(text, "%s(", name);
    for (int i = first; i < entry->arguments.count; i++)
        g_string_append_printf(text, "%s%s", i > first ? ", " : "",
                               argument_text(inputs, entry->arguments.items[i]));
    g_string_append_c(text, ')');
}

/* A function of the driver's own, which holds the loops over the points, or calls a method. */
static void define_caller(HkInputs *inputs, GString *text)
{
    const HkEntry *entry = inputs->entry;
    bool returns = entry->target && !entry->counters.count;
    g_string_append_printf(text, "static %s hk_caller(",
                           returns ? hk_glue_c_type(entry->target->type) : "void");
    HK_EACH (const HkVar, parameter, entry->function->parameters)
        g_string_append_printf(text, "%s%s %shk_p%d", parameter_index ? ", " : "",
                               is_object(parameter) ? "void *" : type_of(inputs->arena, parameter),
                               parameter->is_alias ? "&" : "",
                               hk_input_of_variable(inputs, parameter)->number);
    g_string_append(text, ")\n{\n");
    for (int i = entry->counters.count - 1; i >= 0; i--)
        g_string_append_printf(text, "%s    for (int hk_i%d = %d; hk_i%d < hk_p%d - %d; hk_i%d++)\n",
                               i == entry->counters.count - 1 ? "#pragma omp parallel for\n" : "", i,
                               entry->halo, i, hk_input_of_variable(inputs, entry->extent)->number,
                               entry->halo, i);
    g_string_append(text, returns ? "    return " : "    ");
    write_inner_call(inputs, text);
    g_string_append(text, ";\n}\n");
}

/* Weak, in case a file that is linked defines it after all. */
static void define_extern(const HkInput *root, GString *text)
{
    const char *name = root->var->declaration->name;
    if (root->node.kind == HK_NODE_ARRAY && !root->type->extent)
        g_string_append_printf(text, "__attribute__((weak)) __typeof__(%s[0]) %s[%" G_GINT64_FORMAT "];\n",
                               name, name, 1 + (int64_t)root->high / MAX(root->type->element->size_bytes, 1));
    else
        g_string_append_printf(text, "__attribute__((weak)) __typeof__(%s) %s;\n", name, name);
}

const char *hk_glue_c(HkInputs *inputs)
{
    const HkEntry *entry = inputs->entry;
    g_autoptr(GString) definitions = g_string_new(nullptr), call = g_string_new(nullptr),
                       set_up = g_string_new(nullptr);
    HK_EACH (const HkInput, root, inputs->roots) {
        bool is_global = root->var->storage != HK_STORAGE_PARAMETER;
        if (!hk_glue_reaches(inputs, root))
            continue;
        if (is_global && root->var->declaration->is_extern)
            define_extern(root, definitions);
        g_string_append_printf(set_up, "    hk_inputs[%d] = hk_driver_build(%d, (void *)%s%s);\n",
                               root->number, root->number, is_global ? "&" : "0",
                               is_global ? root->var->declaration->name : "");
    }
    bool has_caller = entry->counters.count > 0 || is_method(entry->callee);
    g_string_append_printf(
        definitions,
        "#ifndef __cplusplus\nextern __typeof__(%s) %s; /* gives an inline function a body */\n#endif\n",
        entry->callee->name, entry->callee->name);
    if (has_caller)
        define_caller(inputs, definitions);
    if (entry->target && !entry->counters.count)
        g_string_append_printf(call, "%s = ", input_value(inputs, entry->target->var));
    g_string_append(call, "hk_entry(");
    HK_EACH (const HkVar, parameter, entry->function->parameters)
        g_string_append_printf(call, "%s%s%s", parameter_index ? ", " : "",
                               parameter->type->kind == HK_TYPE_POINTER && parameter->declaration &&
                                       !parameter->declaration->type && !has_caller
                                   ? "(void *)"
                                   : "",
                               input_value(inputs, parameter));
    g_string_append_c(call, ')');
    return hk_glue_fill(inputs->arena, "glue.c.in",
                        (const char *[]){"DEFINITIONS", definitions->str, "ENTRY",
                                         has_caller ? "hk_caller" : entry->callee->name, "INPUTS",
                                         hk_arena_printf(inputs->arena, "%d", inputs->all.count + 1), "CALL",
                                         call->str, "SET_UP", set_up->str, nullptr});
}
