/* OpenACC's data clauses: each array that a loop touches, by name, and for a C pointer with its extent. */
#include "analyzer/directives/study.h"

#include <string.h>

typedef struct {
    HkStudy *study;
    const HkSite *site;
    HkValues *values;
    HkList accesses; /* HkAccess */
} Data;

/* 1 or -1 if every term has that sign, sizes being taken as positive; else 0. Zero counts as 1. */
static int sign_of(const HkValue *value)
{
    int64_t constant = hk_poly_constant(value), coefficient;
    int count = hk_poly_term_count(value), positive = 0;
    for (int i = 0; i < count; i++)
        hk_poly_term(value, i, &coefficient), positive += coefficient > 0;
    return count == 0 ? (constant < 0 ? -1 : 1) : positive == count ? 1 : -(positive == 0);
}

/* In elements of the pointer, which may be rows; nullptr if the address is no whole number of those. */
static const HkValue *first_subscript(HkValues *values, const HkAccess *access, const HkVar *pointer)
{
    const HkValue *anchor = hk_poly_anchor(access->address),
                  *bytes = hk_poly_add(values, access->address, -1, anchor);
    const HkSubscript *first = access->subscripts;
    while (first && first->outer)
        first = first->outer;
    if (first)
        return first->base == anchor ? first->index : nullptr;
    int64_t size_bytes = pointer->type->element->size_bytes;
    bool is_whole = size_bytes == access->size_bytes && hk_poly_content(bytes) % size_bytes == 0 &&
                    hk_poly_constant(bytes) % size_bytes == 0;
    return is_whole ? hk_poly_divide(values, bytes, size_bytes) : nullptr;
}

/* The least or the greatest first subscript of an access over the nest; nullptr if it cannot be told. */
static const HkValue *extreme(const Data *data, const HkAccess *access, const HkVar *pointer, int direction)
{
    HkValues *values = data->values;
    const HkValue *offset =
        hk_root_of(access->source) == pointer ? first_subscript(values, access, pointer) : nullptr;
    if (!offset)
        return nullptr;
    for (const HkBlock *block = access->block; hk_loop_holds(data->site->loop, block->loop);
         block = block->loop->entry) {
        const HkLoop *loop = block->loop;
        for (const HkGuard *guard = block->guard; guard; guard = guard->outer)
            if (!guard->is_loop_bound && !(guard->condition->from & HK_FROM_DATA))
                return nullptr; /* it may keep the access inside the array */
        const HkValue *rest, *stride = hk_poly_split(values, offset, loop->counter, &rest);
        if (!sign_of(stride) || loop->bounds.count != 1 || hk_value_varies_in(stride, loop))
            return nullptr;
        const HkValue *last = hk_poly_offset(values, loop->bounds.items[0], -1);
        offset = sign_of(stride) == direction
                     ? hk_poly_add(values, rest, 1, hk_poly_mul(values, stride, last))
                     : rest;
    }
    return offset;
}

static const HkValue *extreme_of_all(const Data *data, const HkArray *array, const HkVar *pointer,
                                     int direction)
{
    const HkValue *best = nullptr;
    HK_EACH (const HkAccess, access, data->accesses) {
        if (access->array != array)
            continue;
        if (!hk_poly_anchor(access->address))
            return nullptr;
        const HkValue *own = extreme(data, access, pointer, direction);
        int sign = own && best ? sign_of(hk_poly_add(data->values, own, -1, best)) : direction;
        if (!own || !sign)
            return nullptr;
        best = sign == direction ? own : best;
    }
    return best;
}

/* A variable that the loop names, and that surely holds the size as it starts; or nullptr. */
static const char *name_of(const Data *data, const HkValue *size)
{
    const HkSite *site = data->site;
    const HkList *lists[] = {&site->heading.named, &site->body.named};
    for (size_t i = 0; i < G_N_ELEMENTS(lists) && hk_value_name(size); i++)
        HK_EACH (const HkVar, var, *lists[i]) {
            bool is_input = size->kind == HK_VALUE_INPUT && size->array->var == var;
            bool is_copy = var->storage == HK_STORAGE_LOCAL && hk_list_has(&size->notes, var->name);
            if ((is_input || is_copy) && !hk_site_declares(data->study, site, var) &&
                hk_count_assignments(&data->study->function->body, var) == is_copy)
                return var->name;
        }
    return nullptr;
}

static bool print_polynomial(const Data *data, GString *text, const HkValue *value)
{
    int count = hk_poly_term_count(value);
    for (int i = count - 1; i >= 0; i--) {
        int64_t coefficient;
        const HkValue *term = hk_poly_term(value, i, &coefficient);
        g_string_append(text, coefficient < 0 ? "-" : i + 1 < count ? "+" : "");
        if (ABS(coefficient) != 1)
            g_string_append_printf(text, "%" G_GINT64_FORMAT "*", ABS(coefficient));
        for (int f = 0; f < hk_poly_factor_count(term); f++) {
            const char *name = name_of(data, hk_poly_factor(term, f));
            if (!name)
                return false;
            g_string_append_printf(text, "%s%s", f ? "*" : "", name);
        }
    }
    if (hk_poly_constant(value) || count == 0)
        g_string_append_printf(text, count ? "%+" G_GINT64_FORMAT : "%" G_GINT64_FORMAT,
                               hk_poly_constant(value));
    return true;
}

/* What the accesses reach, or else what the parameter is declared to have. */
static const char *section_of(const Data *data, const HkAccess *access, const HkVar *var)
{
    const HkValue *anchor = hk_poly_anchor(access->address);
    bool is_input = anchor && anchor->kind == HK_VALUE_INPUT && anchor->array->var == var;
    bool is_allocated =
        anchor && anchor->kind == HK_VALUE_UNKNOWN && strcmp(access->array->name, var->name) == 0;
    if ((!is_input && !is_allocated) ||
        hk_count_assignments(&data->study->function->body, var) != is_allocated)
        return nullptr;
    g_autoptr(GString) text = g_string_append_c(g_string_new(var->name), '[');
    const HkValue *least = extreme_of_all(data, access->array, var, -1),
                  *most = extreme_of_all(data, access->array, var, 1);
    if (least && most && print_polynomial(data, text, least) &&
        print_polynomial(data, g_string_append_c(text, ':'),
                         hk_poly_offset(data->values, hk_poly_add(data->values, most, -1, least), 1)))
        return hk_arena_printf(data->study->arena, "%s]", text->str);
    const HkExpr *extent = var->type->extent;
    return extent && extent->kind == HK_EXPR_INT
               ? hk_arena_printf(data->study->arena, "%s[0:%" G_GINT64_FORMAT "]", var->name, extent->integer)
               : nullptr;
}

static bool is_assumed_size(const HkText *text, const HkFunction *function, const HkVar *var)
{
    g_autofree char *name = g_regex_escape_string(var->name, -1);
    g_autofree char *pattern = g_strdup_printf(
        "%s\\((?:[^()]*[,:])?[*1]\\)(?:,|$)|dimension\\((?:[^()]*[,:])?[*1]\\).*::(?:.*,)?%s(?:,|$)", name,
        name);
    for (int line = function->at.line;
         var->storage == HK_STORAGE_PARAMETER && line <= MIN(function->last_line, text->line_count); line++)
        if (strstr(text->lines[line].code, "(") &&
            g_regex_match_simple(pattern, hk_text_statement(text, line), G_REGEX_RAW, 0))
            return true;
    return false;
}

static const char *add_array(const Data *data, const HkAccess *access)
{
    HkStudy *study = data->study;
    const HkArray *array = access->array;
    const HkVar *var = array->var ? array->var : hk_root_of(access->source);
    if (var && (hk_site_declares(study, data->site, var) || hk_list_has(&data->site->own, var)) &&
        (array->var || study->function->is_fortran))
        return nullptr;
    const HkType *element = var ? var->type->element : nullptr;
    while (element && element->kind == HK_TYPE_ARRAY)
        element = element->element;
    const char *item = !element || !hk_type_is_number(element) ||
                               hk_list_has(&data->site->body.renamed, var) ||
                               !hk_loop_spells(study, data->site->stmt, var)
                           ? nullptr
                       : study->function->is_fortran
                           ? (is_assumed_size(study->text, study->function, var) ? nullptr : var->name)
                       : array->var ? (var->type->extent ? var->name : nullptr)
                                    : section_of(data, access, var);
    if (!item)
        return hk_arena_printf(study->arena, "no data clause can name %s with its extent", array->name);
    bool is_stored = false;
    HK_EACH (const HkAccess, other, data->accesses)
        is_stored |= other->array == array && other->is_store;
    hk_add_clause(study->arena, &data->site->proposal->clauses, is_stored ? "copy" : "copyin", nullptr, item);
    return nullptr;
}

/* The loops that lie perfectly inside, have fixed bounds and are as parallel are shared out with it. */
static int collapsible(HkStudy *study, const HkSite *site)
{
    const HkStmt *stmt = site->body.loops.count ? site->body.loops.items[0] : nullptr;
    const HkLoop *loop = stmt ? g_hash_table_lookup(study->loops, stmt) : nullptr;
    if (!loop || !loop->trips || !stmt->last_line || !hk_counter_of(stmt) || stmt->text)
        return 1;
    const HkList *body = &site->stmt->body;
    HkSite inner = {stmt, site, body, .loop = loop, .counter = hk_counter_of(stmt)};
    HK_EACH (const HkStmt, other, *body) {
        bool is_heading = !inner.index && other->at.line == stmt->at.line && other->kind == HK_STMT_ASSIGN;
        inner.index = other == stmt ? other_index : inner.index;
        if (other != stmt && other->kind != HK_STMT_LABEL && other->kind != HK_STMT_GUESS && !is_heading)
            return 1;
    }
    hk_site_find_uses(study, &inner);
    const HkLoopFacts *facts = hk_study_facts(study, loop);
    bool is_plain = !hk_check_form(study, &inner) && !inner.body.obstacle &&
                    facts->parallel.verdict == HK_YES && !inner.heading.reads_memory &&
                    hk_text_is_blank_between(study->text, site->stmt->at.line, stmt->at.line);
    HK_EACH (const HkVar, var, inner.heading.named)
        is_plain &= var == inner.counter || (var != site->counter && !hk_list_has(&site->body.assigned, var));
    HK_EACH (const HkCarried, carried, loop->carried)
        is_plain &= !carried->step || carried->variable->var == inner.counter ||
                    carried->variable->var->storage == HK_STORAGE_TEMPORARY;
    return is_plain && hk_study_facts(study, site->loop)->parallel.verdict == HK_YES
               ? 1 + collapsible(study, &inner)
               : 1;
}

const char *hk_scope_data(HkStudy *study, HkSite *site)
{
    Data data = {study, site, &study->sizes.flow->values};
    HkList seen = {};
    data.accesses = hk_loop_accesses(study->sizes.flow->arena, site->loop);
    HK_EACH (const HkAccess, access, data.accesses) {
        const char *reason = hk_list_has(&seen, access->array) ? nullptr : add_array(&data, access);
        hk_list_add_once(study->arena, &seen, access->array);
        if (reason)
            return reason;
    }
    int depth = collapsible(study, site);
    if (depth > 1)
        hk_add_clause(study->arena, &site->proposal->clauses, "collapse", nullptr,
                      hk_arena_printf(study->arena, "%d", depth));
    return nullptr;
}
