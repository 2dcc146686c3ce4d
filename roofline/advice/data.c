/* Changes to how data is laid out, reached or written. */
#include "roofline/advice/rules.h"

#include <math.h>

/* Streaming stores share a core's few write-combining buffers. */
constexpr int MOST_STREAMED = 4;

static bool is_read_back(const HkCase *subject, const HkArray *array)
{
    const HkLoop *nest = subject->loop;
    HkList own = hk_loop_accesses(subject->arena, nest);
    HK_EACH (const HkAccess, access, own)
        while (access->array == array && nest->parent->stmt &&
               access->address->loops & ((UINT64_C(1) << nest->depth) - 2))
            nest = nest->parent;
    HkList accesses = hk_loop_accesses(subject->arena, nest);
    HK_EACH (const HkAccess, access, accesses)
        if (access->array == array && access->block->loop != subject->loop)
            return true;
    return false;
}

/* Whether whole lines of it go to memory in any case, with nothing wanting them from a cache. */
static bool can_stream(const HkCase *subject, const HkArrayTraffic *array)
{
    const HkTransfer *memory = &array->levels[subject->scope->run->machine->level_count - 1];
    bool can =
        memory->written > 0.9 * array->levels[0].written && memory->written < 1.1 * array->levels[0].written;
    HK_EACH (const HkNode, node, subject->kernel->all_arms->nodes)
        can &= !node->store || node->store->array != array->array ||
               (node->stride == HK_STRIDE_UNIT && !node->is_masked);
    return can && !is_read_back(subject, array->array);
}

/* Arm's cores stream by themselves; and a loop that only clears or copies becomes a call that does. */
bool hk_advise_streaming(HkCase *subject, HkAdvice *advice)
{
    HkRun streaming = *subject->scope->run;
    if (streaming.machine->is_arm || !subject->prediction.vector_bits || subject->may_stay_scalar ||
        hk_is_library_move(subject->kernel) ||
        subject->traffic->working_set_bytes <
            hk_level_capacity_bytes(&streaming, streaming.machine->level_count - 2))
        return false;
    HkList names = {};
    HK_EACH (const HkArrayTraffic, array, subject->traffic->arrays)
        if (array->is_written && !array->is_read) {
            if (!can_stream(subject, array))
                return false;
            hk_list_add_text(subject->arena, &names, array->array->name);
        }
    if (names.count == 0 || names.count > MOST_STREAMED)
        return false;
    HK_EACH (const HkNode, node, subject->kernel->all_arms->nodes)
        if (node->store && hk_list_has(&names, node->store->array->name))
            hk_advice_add_place(subject, advice, node->at);
    advice->summary = hk_case_say(subject, "Write %s with streaming stores.", hk_case_list(subject, &names));
    advice->detail = hk_case_say(
        subject, "Each line is read from memory only to be overwritten. %s",
        subject->is_fortran
            ? "With ifx, put !DIR$ VECTOR NONTEMPORAL before the loop; gfortran has no such directive."
            : "Align the array, write it with intrinsics such as _mm256_stream_pd, and end with _mm_sfence.");
    streaming.has_streaming_stores = true;
    return hk_try_runs(subject, subject->scope->run, &streaming, advice);
}

bool hk_advise_padding(HkCase *subject, HkAdvice *advice)
{
    HkRun padded = *subject->scope->run;
    HkList names = {};
    double stride = 0, elements = 0;
    HK_EACH (const HkArrayTraffic, array, subject->traffic->arrays)
        if (array->crowding_stride > 0) {
            const HkAccess *access = ((const HkStream *)array->streams.items[0])->access;
            hk_list_add_text(subject->arena, &names, array->array->name);
            hk_advice_add_place(subject, advice, access->source->at);
            stride = array->crowding_stride;
            elements = MAX(elements, ceil(padded.machine->line_bytes / (double)access->size_bytes));
        }
    if (names.count == 0)
        return false;
    advice->summary =
        hk_case_say(subject, "Make the %s dimension of %s longer by %.0f unused elements.",
                    subject->is_fortran ? "first" : "last", hk_case_list(subject, &names), elements);
    advice->detail = hk_case_say(subject,
                                 "A stride of %.0f bytes falls on a few of a cache's sets, so lines are "
                                 "evicted before they are used again.",
                                 stride);
    padded.has_padded_rows = true;
    return hk_try_runs(subject, subject->scope->run, &padded, advice);
}

static HkMember member_of(const HkAccess *access)
{
    const HkStmt *loop = access->block->loop->stmt;
    return hk_type_is_number(access->source->type)
               ? hk_member_of(loop ? &loop->body : &(HkList){}, access->source)
               : (HkMember){};
}

/* Whether the kernel walks along an array of records, and names a member at each access to it. */
static bool is_splittable(const HkCase *subject, const HkList *accesses, const HkArray *array)
{
    bool walks = false;
    HK_EACH (const HkAccess, access, *accesses) {
        const HkExpr *element = access->array == array ? member_of(access).element : nullptr;
        if (access->array == array && !element)
            return false;
        const HkValue *stride =
            element ? hk_address_stride(&subject->scope->sizes->flow->values, access->address, subject->loop)
                    : nullptr;
        walks |= stride && element->type->size_bytes > access->size_bytes &&
                 hk_value_is_int(stride, element->type->size_bytes);
    }
    return walks;
}

bool hk_advise_records(HkCase *subject, HkAdvice *advice)
{
    HkList own = hk_loop_accesses(subject->arena, subject->loop), arrays = {}, names = {}, members = {},
           places = {};
    HK_EACH (const HkArrayTraffic, array, subject->traffic->arrays)
        if (is_splittable(subject, &own, array->array)) {
            hk_list_add(subject->arena, &arrays, array->array);
            hk_list_add_text(subject->arena, &names, array->array->name);
        }
    if (arrays.count == 0)
        return false;
    HkList all = hk_loop_accesses(subject->arena, subject->scope->sizes->flow->body);
    HK_EACH (const HkAccess, access, all) {
        HkMember member = hk_list_has(&arrays, access->array) ? member_of(access) : (HkMember){};
        if (member.element)
            hk_list_add(subject->arena, &places, hk_arena_copy(subject->arena, &member, sizeof member));
    }
    HK_EACH (const HkAccess, access, own) {
        const HkExpr *member = member_of(access).member;
        if (!member || !hk_list_has(&arrays, access->array))
            continue;
        hk_list_add_text(subject->arena, &members, member->field->name);
        hk_advice_add_place(subject, advice, access->source->at);
    }
    HkEdit edit = hk_case_edit(subject, nullptr);
    hk_edit_split_records(&edit, &places);
    advice->summary =
        hk_case_say(subject, "Keep each %s of %s in an array of its own.",
                    subject->is_fortran ? "component" : "member", hk_case_list(subject, &names));
    advice->detail =
        hk_case_say(subject,
                    "The loop uses %s, but moves whole %s, and cannot load a vector in one piece. The gain "
                    "is this loop's; others that use the data change too.",
                    hk_case_list(subject, &members), subject->is_fortran ? "elements" : "structs");
    g_auto(HkTrial) trial = hk_trial_new(subject, &edit, nullptr);
    return hk_trial_keeps_accesses(subject, &trial) && hk_compare_trials(subject, nullptr, &trial, advice);
}

typedef struct {
    HkList along, across; /* HkValue: loads of subscripts that step along a row, and from row to row */
} Subscripts;

/* False unless each subscript comes straight from a list that the loop walks in order. */
static bool add_subscripts(const HkCase *subject, const HkAccess *access, Subscripts *found)
{
    for (int i = 0; i < hk_poly_term_count(access->address); i++) {
        int64_t bytes;
        const HkValue *term = hk_poly_term(access->address, i, &bytes);
        for (int f = 0; f < hk_poly_factor_count(term); f++) {
            const HkValue *load = hk_poly_factor(term, f);
            if (!hk_value_varies_in(load, subject->loop) || load == subject->loop->counter)
                continue;
            const HkValue *stride =
                load->kind == HK_VALUE_LOAD && load->type->kind == HK_TYPE_INT
                    ? hk_address_stride(&subject->scope->sizes->flow->values, load->args[0], subject->loop)
                    : nullptr;
            if (!stride || stride->kind != HK_VALUE_INT || load->args[1]->kind == HK_VALUE_HEAD)
                return false;
            hk_list_add_once(subject->arena,
                             load == term && bytes == access->size_bytes ? &found->along : &found->across,
                             load);
        }
    }
    return true;
}

/* A sparse matrix's rows and a histogram's bins are irregular by nature. */
static bool may_be_regular(const HkCase *subject)
{
    const HkLoop *loop = subject->loop;
    if (!subject->traffic->is_indirect || !hk_loop_induction(loop) || !loop->variable ||
        (loop->trips->from & HK_FROM_DATA &&
         hk_value_varies_in(hk_loop_induction(loop)->first, loop->parent)))
        return false;
    HK_EACH (const HkReduction, reduction, hk_scope_facts(subject->scope, loop)->reductions)
        if (!reduction->array->is_scalar && subject->kernel->counts.stores == 1 &&
            subject->kernel->counts.flops <= 1)
            return false;
    return true;
}

/* Each list is taken to be the counter, plus a constant of its own. */
bool hk_advise_direct(HkCase *subject, HkAdvice *advice)
{
    HkList accesses = may_be_regular(subject) ? hk_loop_accesses(subject->arena, subject->loop) : (HkList){},
           substitutes = {}, names = {};
    Subscripts found = {};
    HK_EACH (const HkAccess, access, accesses)
        if (!add_subscripts(subject, access, &found))
            return false;
    if (found.along.count == 0)
        return false;
    HkEdit edit = hk_case_edit(subject, nullptr);
    const HkExpr *counter =
        hk_expr_var(subject->arena, subject->kernel->at, hk_loop_induction(subject->loop)->variable->var);
    HK_EACH (const HkAccess, access, accesses) {
        guint rank = 0;
        bool is_along = hk_list_has(&found.along, access->value);
        if (access->is_store || (!is_along && !hk_list_has(&found.across, access->value)))
            continue;
        while (is_along && found.along.items[rank] != access->value)
            rank++;
        hk_list_add(subject->arena, &substitutes,
                    HK_MAKE(subject->arena, HkSubstitute, access->source,
                            is_along ? hk_edit_offset(&edit, counter, rank)
                                     : hk_expr_int(subject->arena, counter->at, access->source->type, 1)));
        hk_list_add_text(subject->arena, &names, access->array->name);
        hk_advice_add_place(subject, advice, access->source->at);
    }
    edit.body = hk_rewrite_stmts(&edit, &edit.body, hk_substitute, &substitutes);
    const char *lists = hk_case_list(subject, &names);
    advice->summary = hk_case_say(
        subject, "If the points in %s lie in long runs, loop over each run with direct subscripts.", lists);
    advice->detail =
        "Subscripts from a list cost loads of their own, and gathers or scalar code in place of vectors.";
    hk_list_add(subject->arena, &advice->rests_on,
                hk_case_say(subject, "%s giving consecutive elements, as on a structured grid", lists));
    return hk_try_edit(subject, &edit, advice);
}
