#include "analyzer/program.h"

enum { DEEPEST_CALLER = 4, MOST_CALLERS = 4 };

struct HkProgram {
    const HkUnit *unit;
    const HkOptions *options;
    GHashTable *flows; /* HkFunction -> HkFlow */
};

HkProgram *hk_program_new(const HkUnit *unit, const HkOptions *options)
{
    return HK_MAKE(unit->arena, HkProgram, unit, options,
                   g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)hk_flow_free));
}

void hk_program_free(HkProgram *program)
{
    g_hash_table_unref(program->flows);
}

static bool takes_callers_constants(const HkFunction *function)
{
    return function->is_private && function->callers.count > 0 && function->callers.count <= MOST_CALLERS;
}

static HkSizes sizes_at(HkProgram *program, const HkFunction *function, int depth);

/* Narrows each parameter's value to what one caller passes: nullptr at first, then a constant, or else
 * `varied`.
 */
static void meet_calls(const HkSizes *caller, const HkFunction *callee, const HkValue **passed,
                       const HkValue *varied)
{
    HK_EACH (const HkCall, call, caller->flow->calls)
        for (int i = 0; call->callee == callee && i < callee->parameters.count; i++) {
            const HkValue *value = hk_sizes_bind(caller, call->arguments[i], false);
            bool agrees = value->kind == HK_VALUE_INT && passed[i] != varied &&
                          (!passed[i] || passed[i]->integer == value->integer);
            passed[i] = agrees ? value : varied;
        }
}

static HkSizes sizes_at(HkProgram *program, const HkFunction *function, int depth)
{
    HkFlow *flow = g_hash_table_lookup(program->flows, function);
    if (!flow)
        g_hash_table_insert(program->flows, (void *)function, flow = hk_flow_new(function, false));
    HkSizes sizes = {flow, program->options, {0}, program->unit->arena};
    if (!takes_callers_constants(function) || depth == DEEPEST_CALLER)
        return sizes;
    const HkValue **passed = HK_NEW_ARRAY(flow->arena, const HkValue *, function->parameters.count),
                  varied = {};
    HK_EACH (const HkFunction, caller, function->callers) {
        HkSizes theirs = sizes_at(program, caller, depth + 1);
        meet_calls(&theirs, function, passed, &varied);
    }
    HK_EACH (const HkVar, parameter, function->parameters)
        if (passed[parameter_index] && passed[parameter_index] != &varied)
            hk_list_add(flow->arena, &sizes.passed,
                        HK_MAKE(flow->arena, HkSetting, parameter->name,
                                (double)passed[parameter_index]->integer, false));
    return sizes;
}

HkSizes hk_program_sizes(HkProgram *program, const HkFunction *function)
{
    return sizes_at(program, function, function->loops.count > 0 ? 0 : DEEPEST_CALLER);
}

void hk_program_release(HkProgram *program, const HkFunction *function)
{
    const HkFlow *flow = g_hash_table_lookup(program->flows, function);
    HK_EACH (const HkCall, call, flow->calls)
        if (takes_callers_constants(call->callee))
            return;
    g_hash_table_remove(program->flows, function);
}
