/* Dependences between kernels, and the barriers that they need. A kernel writes only its own point, so each
 * dependence is as far apart as a read. */
#include "psy/schedule.h"

#include <stdlib.h>
#include <string.h>

static bool is_further(const int *a, const int *b)
{
    return abs(a[1]) != abs(b[1]) ? abs(a[1]) > abs(b[1]) : abs(a[0]) > abs(b[0]);
}

/* The furthest read of a field, or nullptr. Keeping what a point holds is no read. */
static const HkTerm *furthest_read(HkSchedule *schedule, const HkStage *stage, const HkGridField *field)
{
    const HkTerm *furthest = nullptr;
    HkList terms = hk_writes_terms(schedule, &stage->writes);
    HK_EACH (const HkTerm, term, terms)
        if (term->field == field && (!furthest || is_further(term->offset, furthest->offset)))
            furthest = term;
    return furthest;
}

static bool writes(const HkStage *stage, const HkGridField *field)
{
    HK_EACH (const HkWrite, write, stage->writes)
        if (write->field == field)
            return true;
    return false;
}

HkList hk_stage_dependences(HkSchedule *schedule, const HkStage *from, const HkStage *to)
{
    HkList found = {};
    HK_EACH (const HkGridField, field, schedule->fields) {
        const HkTerm *later = writes(from, field) ? furthest_read(schedule, to, field) : nullptr,
                     *earlier = writes(to, field) ? furthest_read(schedule, from, field) : nullptr,
                     *read =
                         !later || (earlier && is_further(earlier->offset, later->offset)) ? earlier : later;
        if ((!read && !(writes(from, field) && writes(to, field))) ||
            (from == to && (!read || !(read->offset[0] || read->offset[1]))))
            continue;
        hk_list_add(schedule->arena, &found,
                    HK_MAKE(schedule->arena, HkGridDependence, from, to, field,
                            !read           ? "output"
                            : read == later ? "flow"
                                            : "anti",
                            {read ? read->offset[0] : 0, read ? read->offset[1] : 0}));
    }
    return found;
}

/* A wrap joins the grid's opposite sides. */
static bool is_apart(const HkGridDependence *dependence, HkApart apart)
{
    return apart == HK_ANYWHERE || !dependence->from->kernel || !dependence->to->kernel ||
           dependence->offset[1] || (apart == HK_BETWEEN_POINTS && dependence->offset[0]);
}

const HkGridDependence *hk_loops_dependence(HkSchedule *schedule, const HkGridLoop *from,
                                            const HkGridLoop *to, HkApart apart)
{
    HK_EACH (const HkStage, earlier, from->stages)
        HK_EACH (const HkStage, later, to->stages) {
            HkList all = from != to || later_index >= earlier_index
                             ? hk_stage_dependences(schedule, earlier, later)
                             : (HkList){};
            HK_EACH (const HkGridDependence, dependence, all)
                if (is_apart(dependence, apart))
                    return dependence;
        }
    return nullptr;
}

const char *hk_dependence_words(const HkSchedule *schedule, const HkGridDependence *dependence)
{
    const char *field = dependence->field->path ? dependence->field->path : dependence->field->name;
    bool is_anti = strcmp(dependence->kind, "anti") == 0;
    if (strcmp(dependence->kind, "output") == 0)
        return hk_arena_printf(schedule->arena, "%s and %s both write %s", dependence->from->name,
                               dependence->to->name, field);
    return hk_arena_printf(schedule->arena, "%s reads %s at (%d, %d), which %s %s",
                           (is_anti ? dependence->from : dependence->to)->name, field, dependence->offset[0],
                           dependence->offset[1], (is_anti ? dependence->to : dependence->from)->name,
                           is_anti ? "then overwrites" : "writes");
}

/* OpenMP gives each thread the same rows in two loops of one region that have a static schedule and as many
 * iterations. Each barrier goes as late as it can, which needs the fewest. */
bool *hk_schedule_barriers(HkSchedule *schedule)
{
    const HkList *loops = &schedule->loops;
    bool *waits = HK_NEW_ARRAY(schedule->arena, bool, loops->count),
         is_static = g_str_has_prefix(schedule->omp_schedule, "static");
    for (int next = 1, since = 0; next <= loops->count; next++) {
        const HkGridLoop *later = next < loops->count ? loops->items[next] : nullptr;
        waits[next - 1] = !later || schedule->target != HK_OPENMP_REGION || schedule->keeps_barriers;
        for (int i = since; later && i < next; i++) {
            const HkGridLoop *earlier = loops->items[i];
            g_assert(earlier);
            waits[next - 1] |=
                hk_loops_dependence(schedule, earlier, later,
                                    is_static && earlier->tile[1] == later->tile[1] ? HK_BETWEEN_ROWS
                                                                                    : HK_ANYWHERE) != nullptr;
        }
        since = waits[next - 1] ? next : since;
    }
    return waits;
}
