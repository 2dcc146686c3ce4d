/* Gives every input its value: from --set and --fill, from the callers, or from the part that it plays. */
#include "bench/driver/inputs.h"

#include "bench/driver/glue.h"
#include "support/error.h"

#include <math.h>
#include <string.h>

bool hk_inputs_fail(const HkEntry *entry, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *why = g_strdup_vprintf(format, arguments),
                    *where = g_strdup_printf("%s:%d", entry->callee->at.file->path, entry->callee->at.line);
    va_end(arguments);
    return hk_fail(error, where, "cannot bench %s(): %s", entry->callee->name, why);
}

static bool check_source(HkInputs *inputs, GError **error)
{
    const HkFunction *callee = inputs->entry->callee;
    if (callee->why_uncallable || callee->is_gpu_kernel)
        return hk_inputs_fail(inputs->entry, error, "%s; time it in its program with `habakkuk run`",
                              callee->is_gpu_kernel ? "it runs on a GPU" : callee->why_uncallable);
    HK_EACH (const HkLoop, loop, inputs->loops) {
        const char *problem = inputs->sizes.flow->problem ? inputs->sizes.flow->problem : loop->problem;
        HK_EACH (const char, guess, loop->guesses)
            if (!callee->is_fortran || g_str_has_prefix(guess, "kind ")) /* a slice holds no other guess */
                return hk_inputs_fail(
                    inputs->entry, error,
                    "some declarations are not in reach (%s); name the folder of their source with -I DIR",
                    hk_list_join(inputs->arena, &loop->guesses, "and", 3));
        if (problem)
            return hk_inputs_fail(inputs->entry, error,
                                  "it holds %s; time it in its program with `habakkuk run`", problem);
    }
    const HkVar *unset = hk_inputs_left_unset(inputs);
    if (unset)
        return hk_inputs_fail(inputs->entry, error,
                              "its loops depend on %s, which comes from a call that needs what is not in "
                              "reach (%s); name the folder of that source with -I DIR",
                              unset->name, hk_list_join(inputs->arena, &inputs->idle, "or", 5));
    HK_EACH (const HkInput, input, inputs->all) {
        int64_t bytes = hk_type_part(input->type)->size_bytes;
        if (input->node.kind == HK_NODE_REAL && (bytes < 4 || (bytes > 8 && callee->is_fortran)))
            return hk_inputs_fail(inputs->entry, error, "no values can be made for %s, a real of %d bytes",
                                  input->name, (int)bytes);
        if (input->field && !*input->field->name && input->node.kind == HK_NODE_POINTER)
            return hk_inputs_fail(
                inputs->entry, error,
                "%s is a container of the C++ library; bench a function that takes its data by pointer",
                input->name);
    }
    return true;
}

/* A name may stand for something that the function works out, which no driver can give it. */
static bool check_settings(HkInputs *inputs, GError **error)
{
    HkOptions options = {};
    HkSizes sizes = inputs->sizes;
    sizes.options = &options;
    HK_EACH (const HkSetting, setting, inputs->sizes.options->settings)
        hk_list_add(inputs->arena, &options.settings,
                    HK_MAKE(inputs->arena, HkSetting, setting->name, setting->value));
    HK_EACH (const HkValue, value, inputs->read)
        hk_sizes_bind(&sizes, value, true);
    HK_EACH (HkSetting, setting, options.settings) {
        options.settings.items[setting_index] =
            HK_MAKE(inputs->arena, HkSetting, setting->is_used ? "" : setting->name);
    }
    HK_EACH (const HkLoop, loop, inputs->loops)
        HK_EACH (const HkValue, bound, loop->bounds)
            hk_sizes_bind(&sizes, bound, true);
    HK_EACH (const HkSetting, setting, options.settings)
        if (setting->is_used)
            return hk_inputs_fail(inputs->entry, error,
                                  "it works %s out for itself; --set what that comes from", setting->name);
    return true;
}

static bool is_wished(const HkInputs *inputs, const HkInput *input, const HkWish *wish)
{
    const char *last = input->name + strlen(input->name);
    while (last > input->name && !strchr("%.>", last[-1]))
        last--;
    return hk_input_is_number(input) && (hk_sizes_is_called(&inputs->sizes, input->name, wish->name) ||
                                         hk_sizes_is_called(&inputs->sizes, last, wish->name));
}

static void grant_wishes(HkInputs *inputs, const HkWishes *wishes, bool are_shuffled)
{
    HK_EACH (HkWish, wish, wishes->fills)
        HK_EACH (HkInput, input, inputs->all) {
            HkFill *fill = &input->node.fill;
            if (wish->is_shuffled != are_shuffled || !is_wished(inputs, input, wish) ||
                (are_shuffled && input->role != HK_ROLE_INDEX))
                continue;
            *fill = are_shuffled
                        ? (HkFill){HK_FILL_RANDOM, fill->low,
                                   fill->low - 1 +
                                       (double)(fill->modulus ? fill->modulus
                                                              : input->node.instances / fill->divisor)}
                        : wish->fill;
            input->role = HK_ROLE_WISHED;
            wish->is_used = true;
            for (HkInput *part = input; part; part = part->parent)
                part->node.may_be_kept = false;
        }
}

/* A switch that the source starts with a value keeps it, as does one that no driver can name. */
static void keep_initial_values(HkInputs *inputs)
{
    HK_EACH (HkInput, root, inputs->roots) {
        const HkExpr *initial = root->var->initial;
        if (root->node.kind == HK_NODE_INT && root->role == HK_ROLE_NONE && root->node.may_be_kept &&
            (initial || !hk_glue_reaches(inputs, root)))
            root->role = HK_ROLE_KEPT,
            root->node.fill = (HkFill){
                HK_FILL_CONSTANT, initial && initial->kind == HK_EXPR_INT ? (double)initial->integer : 0};
    }
}

static bool is_beyond_reach(const HkInputs *inputs, const HkInput *input)
{
    const HkInput *root = input;
    while (root->parent)
        root = root->parent;
    const HkExpr *initial = root->var->initial;
    bool is_as_initialised =
        initial && initial->kind == HK_EXPR_INT && (double)initial->integer == input->node.fill.low;
    return (input->role == HK_ROLE_SIZE || input->role == HK_ROLE_WISHED) && !is_as_initialised &&
           !hk_glue_reaches(inputs, root) && root->var->storage != HK_STORAGE_PARAMETER &&
           !g_str_has_prefix(root->name, "size(");
}

/* A scalar that nothing is seen to read may still be the extent of one of the function's own arrays. */
static void fill_the_rest(HkInputs *inputs)
{
    HK_EACH (HkInput, input, inputs->all) {
        bool is_unfilled = input->node.kind == HK_NODE_INT && input->node.fill.kind == HK_FILL_ANY;
        const HkDeclaration *declaration = hk_input_declaration(input);
        if (is_unfilled)
            input->node.fill =
                (HkFill){HK_FILL_CONSTANT, (input->var || (input->field && input->node.instances == 1)) &&
                                                   !input->type->is_unsigned && input->type->size_bytes >= 4
                                               ? inputs->longest_trips + 2 * HK_DEEPEST_HALO
                                               : 1};
        if (declaration && declaration->presence &&
            hk_input_of_variable(inputs, declaration->presence)->node.fill.kind == HK_FILL_ANY)
            hk_input_of_variable(inputs, declaration->presence)->node.fill = (HkFill){HK_FILL_CONSTANT, 1};
    }
}

static bool check_sizes(HkInputs *inputs, GError **error)
{
    HK_EACH (const HkInput, input, inputs->all) {
        double value = input->node.fill.low,
               limit = ldexp(1, 8 * (int)input->node.size_bytes - !input->type->is_unsigned);
        if (is_beyond_reach(inputs, input))
            return hk_inputs_fail(inputs->entry, error,
                                  "it needs a value in %s, which no other file can set; time it in its "
                                  "program with `habakkuk run`",
                                  input->name);
        if (input->role == HK_ROLE_SIZE && input->node.kind == HK_NODE_INT &&
            (value >= limit || value < -limit))
            return hk_inputs_fail(inputs->entry, error, "%s cannot hold %.0f; set it lower", input->name,
                                  value);
    }
    const HkReach *overrun = hk_inputs_overrun(inputs, &(double){});
    return !overrun || hk_inputs_fail(inputs->entry, error,
                                      "at these sizes line %d runs past the end of %s; set them lower",
                                      overrun->access->source->at.line, overrun->holder->name);
}

HkInputs *hk_inputs_new(const HkEntry *entry, const HkSizes *sizes, const HkWishes *wishes, GError **error)
{
    HkFlow *flow = hk_flow_new(entry->function, true);
    g_autoptr(HkInputs) inputs = HK_MAKE(flow->arena, HkInputs, flow->arena, entry, .sizes = *sizes,
                                         .known = g_hash_table_new(nullptr, nullptr));
    inputs->sizes.flow = flow;
    hk_inputs_find(inputs);
    if (!check_source(inputs, error) || !check_settings(inputs, error))
        return nullptr;
    grant_wishes(inputs, wishes, false);
    hk_roles_find_offsets(inputs);
    hk_inputs_choose_sizes(inputs, wishes->is_small);
    keep_initial_values(inputs);
    hk_roles_find_indices(inputs);
    grant_wishes(inputs, wishes, true);
    hk_roles_find_switches(inputs);
    fill_the_rest(inputs);
    hk_inputs_measure(inputs, false);
    hk_roles_find_diagonals(inputs);
    return check_sizes(inputs, error) ? g_steal_pointer(&inputs) : nullptr;
}

void hk_inputs_free(HkInputs *inputs)
{
    g_hash_table_unref(inputs->known);
    g_clear_pointer(&inputs->sizes.assumed, g_hash_table_unref);
    hk_flow_free(inputs->sizes.flow);
}
