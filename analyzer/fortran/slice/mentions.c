/* From the names in a stretch of text to the items that they stand for. */
#include "analyzer/fortran/slice/slice.h"

#include <string.h>

enum { DEEPEST_EXTENSION = 64 };

/* Beside the intrinsics that the analysis knows. */
static const char words[] =
    "while concurrent local local_init shared reduce default none integer character double doubleprecision "
    "complex "
    "dimension allocatable parameter pointer target save c null move_alloc cpu_time system_clock "
    "date_and_time "
    "random_number random_seed flush exit abort mvbits ibset ibclr ibits ishftc popcnt leadz trailz transfer "
    "fraction spacing rrspacing set_exponent same_type_as extends_type_of is_iostat_end rank pack unpack "
    "spread "
    "reshape cshift eoshift findloc selected_char_kind get_command_argument get_environment_variable";

static const char *standard_module_of(const char *name)
{
    static const struct {
        const char *module, *names;
    } modules[] = {
        {"iso_c_binding", "^c_(int.*|long.*|short|s(igned_char|ize_t|izeof)|float.*|double.*|bool|char|null_."
                          "*|(fun)?(ptr|loc)|"
                          "f_(proc)?pointer|associated|ptrdiff_t|new_line)$"},
        {"iso_fortran_env", "^((real|int)(8|16|32|64|128)|(error|input|output)_unit|iostat_(end|eor))$"},
        {"ieee_arithmetic", "^ieee_"},
        {"omp_lib", "^omp_"}};
    for (size_t i = 0; strpbrk(name, "_2468") && i < G_N_ELEMENTS(modules); i++)
        if (strchr("ceiro", *name) && g_regex_match_simple(modules[i].names, name, G_REGEX_RAW, 0))
            return modules[i].module;
    return nullptr;
}

static const HkEntity *lookup(HkSlicer *slicer, const HkSection *section, const char *name)
{
    return hk_f_lookup(&slicer->lowering, section->names, name);
}

static HkSection *home_of(HkSlicer *slicer, const HkEntity *entity)
{
    return entity && entity->home ? hk_f_section(slicer, (HkPart *)entity->home->part) : nullptr;
}

static HkItem *type_of(HkSlicer *slicer, const HkEntity *entity)
{
    return entity && entity->home && entity->declared->definition
               ? hk_f_own_item(slicer, home_of(slicer, entity),
                               hk_arena_printf(slicer->arena, "type %s", entity->name))
               : nullptr;
}

bool hk_f_is_declared(HkSlicer *slicer, HkSection *section, const char *name)
{
    const HkEntity *entity = lookup(slicer, section, name);
    return (entity && entity->home) || standard_module_of(name);
}

static HkItem *member_of(HkSlicer *slicer, const HkItem *object, const char *name)
{
    for (int depth = 0; object && object->type_name && depth < DEEPEST_EXTENSION; depth++) {
        object = type_of(slicer, lookup(slicer, object->section, object->type_name));
        for (int i = 0; object && i < object->members.count; i++)
            if (strcmp(((const HkItem *)object->members.items[i])->name, name) == 0)
                return object->members.items[i];
    }
    return nullptr;
}

static void need(HkSlicer *slicer, HkItem *user, HkItem *item, bool is_wish)
{
    if (item->is_opaque && !is_wish)
        user->lacks = item->type_name;
    hk_list_add(slicer->arena, is_wish ? &user->wishes : &user->needs, item);
}

/* Through the members that follow a name. `user`, which may be nullptr, needs each of them. */
static HkItem *select_members(HkSlicer *slicer, HkItem *user, HkItem *object, const char *text)
{
    while (*text == '(' || *text == '%') {
        const char *name = *text == '%' ? hk_f_name_at(slicer, text + 1) : nullptr;
        text = name ? hk_f_skip_name(text + 1) : hk_f_skip_brackets(text);
        object = name ? member_of(slicer, object, name) : object;
        if (user && name)
            hk_list_add(slicer->arena, &user->selected, name);
        if (user && name && object)
            need(slicer, user, object, user->is_prose);
    }
    return object;
}

static HkItem *object_named(HkSlicer *slicer, HkSection *section, const char *name)
{
    if (g_hash_table_contains(section->aliases, name))
        return g_hash_table_lookup(section->aliases, name);
    const HkEntity *entity = lookup(slicer, section, name);
    return home_of(slicer, entity) ? hk_f_own_item(slicer, home_of(slicer, entity), entity->name) : nullptr;
}

HkItem *hk_f_designated(HkSlicer *slicer, HkSection *section, const char *text)
{
    return select_members(slicer, nullptr, object_named(slicer, section, hk_f_name_at(slicer, text)),
                          hk_f_skip_name(text));
}

/* False if no external procedure of that name is in reach. */
static bool need_external(HkSlicer *slicer, HkItem *user, const char *name)
{
    HkPart *body = hk_f_find_part(slicer->lowering.library, user->section->part->source, name, false);
    if (body)
        need(slicer, user, hk_f_section(slicer, body)->procedure, false);
    return body != nullptr;
}

static void import(HkSlicer *slicer, HkItem *user, const char *local, const HkEntity *entity)
{
    const HkSection *home = home_of(slicer, entity);
    for (const HkPart *part = user->section->part; part; part = part->parent)
        if (part == home->part)
            return;
    hk_list_add(slicer->arena, &user->imports,
                HK_MAKE(slicer->arena, HkImport, local, entity->name,
                        hk_arena_printf(slicer->arena, HK_SLICE_PREFIX "%s", home->part->name), home));
}

/* A type and the generic that constructs it share their name. */
static void need_declared(HkSlicer *slicer, HkItem *user, const HkEntity *entity, bool is_called,
                          bool is_wish)
{
    const HkDeclared *declared = entity->declared;
    HkItem *type = type_of(slicer, entity);
    if (type)
        need(slicer, user, type, is_wish);
    if (!type || is_called)
        need(slicer, user, hk_f_own_item(slicer, home_of(slicer, entity), entity->name), is_wish);
    if (entity->kind == HK_ENTITY_DECLARED && !declared->shape && !is_wish &&
        !(declared->attributes & (HK_IS_DUMMY | HK_IS_OUTPUT)) &&
        (is_called || declared->attributes & HK_IS_EXTERNAL))
        need_external(slicer, user, entity->name);
}

/* An external procedure that is not in reach may be in a library, unless a module may have declared it. */
static void need_undeclared(HkSlicer *slicer, HkItem *user, const char *name, const HkEntity *entity,
                            bool is_called)
{
    HK_EACH (const char, counter, user->section->counters)
        if (!entity && strcmp(counter, name) == 0)
            return;
    const char *theirs = entity ? entity->name : name, *module = standard_module_of(theirs);
    if (module)
        hk_list_add(slicer->arena, &user->imports, HK_MAKE(slicer->arena, HkImport, name, theirs, module));
    else if (entity || !(hk_f_is_intrinsic(name) || hk_is_one_of(name, words) ||
                         (is_called && need_external(slicer, user, name))))
        user->lacks =
            entity || hk_f_lacks_declarations(&slicer->lowering, user->section->names) ? name : user->lacks;
}

/* A keyword of an argument cannot be told from the counter of an implied loop, so it is only a wish. */
static void mention(HkSlicer *slicer, HkItem *user, const char *text, bool is_keyword)
{
    const char *name = hk_f_name_at(slicer, text), *end = hk_f_skip_name(text);
    const HkEntity *entity = lookup(slicer, user->section, name);
    bool is_called = *end == '(' || !*end,
         is_wish = is_keyword || user->is_prose || g_hash_table_contains(user->section->aliases, name);
    if (entity && entity->home) {
        need_declared(slicer, user, entity, is_called, is_wish);
        import(slicer, user, name, entity);
    } else if (!is_wish) {
        need_undeclared(slicer, user, name, entity, is_called);
    }
    select_members(slicer, user, object_named(slicer, user->section, name), end);
}

/* Of a number, only the name of its kind counts. */
static void read_span(HkSlicer *slicer, HkItem *user, const HkSpan *span)
{
    int depth = 0;
    for (const char *c = span->from, *next; c < span->to; c = next) {
        const char *letters = c + 1 + (*c == '.' ? strspn(c + 1, "abcdefghijklmnopqrstuvwxyz") : 0);
        bool is_operator = letters > c + 1 && *letters == '.';
        next = is_operator ? letters + 1 : MAX(hk_f_skip_name(c + (*c == '.' || *c == '%')), c + 1);
        const char *kind = *c == '%' || is_operator ? nullptr : memchr(c, '_', (size_t)(next - c));
        depth += (*c == '(') - (*c == ')');
        if (g_ascii_isalpha(*c))
            mention(slicer, user, c, depth > 0 && next[0] == '=' && next[1] != '=');
        else if (kind && g_ascii_isalpha(kind[1]))
            mention(slicer, user, kind + 1, false);
    }
}

void hk_f_item_read(HkSlicer *slicer, HkItem *item)
{
    if (item->is_read)
        return;
    item->is_read = true;
    HK_EACH (const HkSpan, span, item->spans)
        read_span(slicer, item, span);
    if (item->body)
        need(slicer, item, hk_f_section(slicer, item->body)->procedure, false);
    if (item->body && item->body->is_interface)
        need_external(slicer, item, item->name);
}
