/* The glue for Fortran. Only the compiler knows its layouts, so the glue names every component, allocates
 * what is deferred, and tells the runtime where the numbers lie. It is written in the source's own form. */
#include "analyzer/fortran/front.h"
#include "bench/driver/glue.h"

#include <string.h>

enum { FIRST_COLUMN = 6, LAST_COLUMN = 72 };

typedef struct {
    HkInputs *inputs;
    HkArena *arena;
    const HkEntry *entry;
    GString *uses, *interface, *declarations, *call, *set_up, *contains;
    HkList types, commons; /* HkType, char */
    int counters;
} Glue;

G_GNUC_PRINTF(3, 4) static void emit(const Glue *glue, GString *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *statement = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const int width = LAST_COLUMN - FIRST_COLUMN;
    for (int at = 0, length = (int)strlen(statement); at < length; at += width)
        g_string_append_printf(text, "%s%.*s%s\n", at ? "     &" : "      ", width, statement + at,
                               at + width < length && !glue->entry->callee->is_fixed_form ? "&" : "");
}

static const char *type_text(Glue *glue, const HkType *type, bool is_dummy)
{
    if (type->is_letter)
        return "character";
    if (type->kind == HK_TYPE_OPAQUE)
        return is_dummy ? "character(len=*)"
                        : hk_arena_printf(glue->arena, "character(len=%d)", (int)MAX(type->size_bytes, 1));
    if (type->kind != HK_TYPE_RECORD)
        return hk_arena_printf(glue->arena, "%s(%d)",
                               type->kind == HK_TYPE_COMPLEX ? "complex"
                               : type->kind == HK_TYPE_REAL  ? "real"
                               : type->is_unsigned           ? "logical"
                                                             : "integer",
                               type == &hk_type_bool ? 4 : (int)hk_type_part(type)->size_bytes);
    if (!type->module) /* as the slice declares what is of a type that is not in reach */
        return "integer(1)";
    int number = 0;
    while (number < glue->types.count && glue->types.items[number] != type)
        number++;
    if (number == glue->types.count) {
        emit(glue, glue->uses, "use " HK_SLICE_PREFIX "%s, only: hk_t%d => %s", type->module, number,
             type->name);
        hk_list_add(glue->arena, &glue->types, type);
    }
    return hk_arena_printf(glue->arena, "type(hk_t%d)", number);
}

/* "(x,x,x)", or "" for no rank. With a node, each x is one of its extents. */
static const char *each_dimension(const Glue *glue, int rank, const char *text, const HkInput *node)
{
    const char *list = "";
    for (int d = 1; d <= rank; d++)
        list = hk_arena_printf(
            glue->arena, "%s%s%s%s", list, d > 1 ? "," : "(",
            node ? hk_arena_printf(glue->arena, "hk_driver_extent(%d_4,%d_4)", node->number, d) : text,
            d == rank ? ")" : "");
    return list;
}

/* Any other array is passed as the sequence of its elements. */
static int rank_of(const HkDeclaration *declaration)
{
    return declaration->is_deferred ? declaration->rank : MIN(declaration->rank, 1);
}

/* The runtime's memory serves where the procedure does not ask for memory of Fortran's own. */
static bool borrows_memory(const HkInput *input)
{
    const HkDeclaration *declaration = hk_input_declaration(input);
    return input->var && input->var->storage == HK_STORAGE_PARAMETER && declaration->rank > 0 &&
           hk_type_is_number(declaration->element) && !declaration->is_allocatable &&
           !declaration->is_pointer;
}

static void allocate(Glue *glue, const HkInput *array, const char *name)
{
    const HkDeclaration *declaration = hk_input_declaration(array);
    const char *shape = each_dimension(glue, rank_of(declaration), nullptr, array),
               *last = strrchr(shape, 'h');
    if (declaration->is_deferred && last)
        shape = hk_arena_printf(glue->arena, "%.*shk_driver_extent(%d_4,0_4):hk_driver_extent(%d_4,0_4)-1+%s",
                                (int)(last - shape), shape, array->number, array->number, last);
    emit(glue, glue->set_up, "allocate(%s%s)", name, shape);
}

static void set_up(Glue *glue, const HkInput *input, const char *name);

static void set_up_elements(Glue *glue, const HkInput *array, const char *name, int rank)
{
    const char *subscripts = "";
    for (int d = rank; d > 0; d--) {
        int counter = glue->counters++;
        emit(glue, glue->declarations, "integer(8) :: hk_j%d", counter);
        emit(glue, glue->set_up, "do hk_j%d = lbound(%s,%d), ubound(%s,%d)", counter, name, d, name, d);
        subscripts = hk_arena_printf(glue->arena, "%shk_j%d%s%s", d == 1 ? "(" : "", counter,
                                     d == rank ? ")" : ",", subscripts);
    }
    set_up(glue, hk_input_element(array), hk_arena_printf(glue->arena, "%s%s", name, subscripts));
    for (int d = 0; d < rank; d++)
        emit(glue, glue->set_up, "end do");
}

static void set_up(Glue *glue, const HkInput *input, const char *name)
{
    const HkInput *element = hk_input_element(input);
    const HkDeclaration *declaration = hk_input_declaration(input);
    bool is_indirect = input->node.kind == HK_NODE_POINTER;
    if (input->node.kind == HK_NODE_RECORD) {
        HK_EACH (const HkInput, member, input->children)
            if (member->field->declaration && !member->field->declaration->element->is_abstract)
                set_up(glue, member, hk_arena_printf(glue->arena, "%s%%%s", name, member->field->name));
        return;
    }
    if (is_indirect && borrows_memory(input)) {
        const char *shape = each_dimension(glue, rank_of(declaration), nullptr, input);
        emit(glue, glue->set_up, "call hk_point(hk_driver_memory(%d_4), %s, (/%s/))", input->number, name,
             hk_arena_printf(glue->arena, "%.*s", (int)strlen(shape) - 2, shape + 1));
        return;
    }
    if (is_indirect)
        allocate(glue, input, name);
    if (element && !hk_input_is_number(element))
        set_up_elements(glue, input, name, is_indirect ? rank_of(declaration) : declaration->rank);
    else
        emit(glue, glue->set_up, "call hk_driver_place_at(%d_4, int(loc(%s), 8))", input->number, name);
}

static const char *own_name(Glue *glue, const HkVar *var)
{
    return hk_arena_printf(glue->arena, "hk_v%d", hk_input_of_variable(glue->inputs, var)->number);
}

static void add_argument(Glue *glue, const HkInput *root)
{
    const HkDeclaration *declaration = root->var->declaration;
    const char *attributes = borrows_memory(root)                 ? "pointer, contiguous"
                             : declaration->is_pointer            ? "pointer"
                             : root->node.kind == HK_NODE_POINTER ? "allocatable, target"
                                                                  : "target";
    emit(glue, glue->declarations, "%s, %s, save :: %s%s", type_text(glue, declaration->element, false),
         attributes, own_name(glue, root->var), each_dimension(glue, rank_of(declaration), ":", nullptr));
    set_up(glue, root, own_name(glue, root->var));
}

/* The linker gives a COMMON block the size of its largest declaration. */
static void add_common(Glue *glue, const HkInput *root)
{
    const char *block = root->var->declaration->common;
    int known = glue->commons.count;
    hk_list_add_text(glue->arena, &glue->commons, block);
    if (glue->commons.count > known) {
        emit(glue, glue->declarations, "integer(1) :: hk_c_%s(1)", block);
        emit(glue, glue->declarations, "common /%s/ hk_c_%s", block, block);
    }
    emit(glue, glue->set_up, "call hk_driver_place_at(%d_4, loc(hk_c_%s) + %" G_GINT64_FORMAT "_8)",
         root->number, block, root->var->declaration->common_offset_bytes);
}

static void add_root(Glue *glue, const HkInput *root)
{
    const HkDeclaration *declaration = root->var->declaration;
    if (root->var->storage == HK_STORAGE_PARAMETER) {
        add_argument(glue, root);
    } else if (declaration->common) {
        add_common(glue, root);
    } else {
        emit(glue, glue->uses, "use " HK_SLICE_PREFIX "%s, only: %s => %s", declaration->module,
             own_name(glue, root->var), root->var->name);
        set_up(glue, root, own_name(glue, root->var));
    }
}

static bool is_absent(Glue *glue, const HkVar *dummy)
{
    const HkVar *presence = dummy->declaration ? dummy->declaration->presence : nullptr;
    return presence && hk_input_of_variable(glue->inputs, presence)->node.fill.low == 0;
}

static const char *argument_text(Glue *glue, const HkExpr *argument)
{
    HK_EACH (const HkVar, counter, glue->entry->counters)
        if (argument->kind == HK_EXPR_VAR && counter == argument->var)
            return hk_arena_printf(glue->arena, "hk_i%d", counter_index);
    return hk_arena_printf(glue->arena, "%s%s", own_name(glue, hk_entry_variable(argument)),
                           argument->kind == HK_EXPR_VAR ? "" : "(hk_i0)");
}

static void emit_call(Glue *glue, GString *text)
{
    const HkEntry *entry = glue->entry;
    const char *callee = entry->callee->host ? "hk_entry" : entry->callee->name;
    const char *list = "";
    HK_EACH (const HkVar, dummy, entry->callee->parameters)
        if (dummy->declaration && !is_absent(glue, hk_entry_variable(entry->arguments.items[dummy_index])))
            list = hk_arena_printf(glue->arena, "%s%s%s=%s", list, *list ? ", " : "", dummy->name,
                                   argument_text(glue, entry->arguments.items[dummy_index]));
    if (entry->target)
        emit(glue, text, "%s = %s(%s)", argument_text(glue, entry->target), callee, list);
    else
        emit(glue, text, "call %s(%s)", callee, list);
}

static void declare_dummy(Glue *glue, GString *text, const HkVar *dummy, const char *name)
{
    const HkDeclaration *declaration = dummy->declaration;
    emit(glue, text, "%s%s%s%s :: %s%s", type_text(glue, declaration->element, true),
         declaration->is_pointer       ? ", pointer"
         : declaration->is_allocatable ? ", allocatable"
                                       : "",
         declaration->presence ? ", optional" : "", declaration->is_by_value ? ", value" : "", name,
         each_dimension(glue, rank_of(declaration), declaration->is_deferred ? ":" : "*", nullptr));
}

static const char *dummy_list(Glue *glue, const HkFunction *function, bool has_own_names)
{
    const char *list = "";
    HK_EACH (const HkVar, dummy, function->parameters)
        if (dummy->declaration)
            list = hk_arena_printf(glue->arena, "%s%s%s", list, *list ? ", " : "",
                                   has_own_names ? own_name(glue, dummy) : dummy->name);
    return list;
}

static void declare_external(Glue *glue)
{
    const HkFunction *callee = glue->entry->callee;
    emit(glue, glue->interface, "%s %s %s(%s)",
         callee->result ? type_text(glue, callee->result->type, true) : "",
         callee->result ? "function" : "subroutine", callee->name, dummy_list(glue, callee, false));
    emit(glue, glue->interface, "import");
    HK_EACH (const HkVar, dummy, callee->parameters)
        if (dummy->declaration)
            declare_dummy(glue, glue->interface, dummy, dummy->name);
    emit(glue, glue->interface, "end %s", callee->result ? "function" : "subroutine");
}

/* The loops take the arrays as dummies, which the compiler knows not to overlap, as in a real caller. */
static void call_from_loops(Glue *glue)
{
    const HkEntry *entry = glue->entry;
    emit(glue, glue->call, "call hk_loops(%s)", dummy_list(glue, entry->function, true));
    emit(glue, glue->contains, "contains");
    emit(glue, glue->contains, "subroutine hk_loops(%s)", dummy_list(glue, entry->function, true));
    HK_EACH (const HkVar, dummy, entry->function->parameters)
        if (dummy->declaration)
            declare_dummy(glue, glue->contains, dummy, own_name(glue, dummy));
    HK_EACH (const HkVar, counter, entry->counters)
        emit(glue, glue->contains, "%s :: hk_i%d", type_text(glue, counter->type, true), counter_index);
    g_string_append(glue->contains, "!$omp parallel do\n");
    for (int i = entry->counters.count - 1; i >= 0; i--)
        emit(glue, glue->contains, "do hk_i%d = %d, %s - %d", i, 1 + entry->halo,
             own_name(glue, entry->extent), entry->halo);
    emit_call(glue, glue->contains);
    for (int i = 0; i < entry->counters.count; i++)
        emit(glue, glue->contains, "end do");
    emit(glue, glue->contains, "end subroutine");
}

/* A type that is not in reach has no known size, which matters only as the stride of an array. */
static bool check_record(const HkInputs *inputs, const HkInput *input, GError **error)
{
    if (input->node.kind != HK_NODE_RECORD || input->type->kind != HK_TYPE_RECORD)
        return true;
    if (input->type->is_abstract && input->parent && input->parent->var)
        return hk_inputs_fail(inputs->entry, error,
                              "%s is of an abstract type; bench a procedure that takes an extension of it",
                              input->name);
    bool is_known = true;
    HK_EACH (const HkInput, member, input->children)
        is_known &= input->type->module || !member->field->declaration;
    HK_EACH (const HkField, field, input->type->fields) {
        const HkDeclaration *declaration = field->declaration;
        is_known &= input->node.instances <= 1 || !declaration ||
                    declaration->element->kind != HK_TYPE_RECORD || declaration->element->module ||
                    declaration->is_pointer || declaration->is_allocatable;
    }
    return is_known ||
           hk_inputs_fail(
               inputs->entry, error,
               "no module in reach defines all of the type of %s; name the folder of its source with -I DIR",
               input->name);
}

static bool check_types(const HkInputs *inputs, GError **error)
{
    const HkFunction *callee = inputs->entry->callee;
    HK_EACH (const HkInput, input, inputs->all)
        if (!check_record(inputs, input, error))
            return false;
    return !callee->result || inputs->entry->target ||
           hk_inputs_fail(inputs->entry, error,
                          "its result is not one number; bench a procedure that calls it");
}

const char *hk_glue_fortran(HkInputs *inputs, GError **error)
{
    const HkFunction *callee = inputs->entry->callee;
    g_autoptr(GString) uses = g_string_new(nullptr), interface = g_string_new(nullptr),
                       declarations = g_string_new(nullptr), call = g_string_new(nullptr),
                       statements = g_string_new(nullptr), contains = g_string_new(nullptr);
    Glue glue = {inputs,       inputs->arena, inputs->entry, uses,    interface,
                 declarations, call,          statements,    contains};
    if (!check_types(inputs, error))
        return nullptr;
    HK_EACH (const HkInput, root, inputs->roots)
        if (hk_glue_reaches(inputs, root))
            add_root(&glue, root);
    if (callee->host)
        emit(&glue, uses, "use " HK_SLICE_PREFIX "%s, only: hk_entry => %s", callee->host->name,
             callee->name);
    else
        declare_external(&glue);
    if (inputs->entry->counters.count > 0)
        call_from_loops(&glue);
    else
        emit_call(&glue, call);
    return hk_glue_fill(inputs->arena, "glue.f.in",
                        (const char *[]){"USES", uses->str, "INTERFACE", interface->str, "DECLARATIONS",
                                         declarations->str, "CALL", call->str, "SET_UP", statements->str,
                                         "CONTAINS", contains->str, nullptr});
}
