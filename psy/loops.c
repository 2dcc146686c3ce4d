/* What a loop of several kernels comes to. It runs over the points of them all. */
#include "psy/schedule.h"

#include <stdlib.h>

bool hk_loop_is_wrap(const HkGridLoop *loop)
{
    return !((const HkStage *)loop->stages.items[0])->kernel;
}

const char *hk_loop_name(const HkSchedule *schedule, const HkGridLoop *loop)
{
    const char *first = ((const HkStage *)loop->stages.items[0])->name;
    int earlier = 0;
    for (int i = 0; i < schedule->loops.count && schedule->loops.items[i] != loop && hk_loop_is_wrap(loop);
         i++)
        earlier += hk_loop_is_wrap(schedule->loops.items[i]);
    return hk_loop_is_wrap(loop) ? hk_arena_printf(schedule->arena, "wrap_%d", earlier + 1)
           : loop->stages.count == 1
               ? first
               : hk_arena_printf(schedule->arena, "%s_to_%s", first,
                                 ((const HkStage *)loop->stages.items[loop->stages.count - 1])->name);
}

HkPoints hk_points_around(HkPoints a, HkPoints b)
{
    for (int axis = 0; axis < 2; axis++)
        a.first[axis] = MIN(a.first[axis], b.first[axis]),
        a.beyond[axis] = MAX(a.beyond[axis], b.beyond[axis]);
    return a;
}

HkPoints hk_loop_points(const HkGridLoop *loop)
{
    HkPoints points = ((const HkStage *)loop->stages.items[0])->points;
    HK_EACH (const HkStage, stage, loop->stages)
        points = hk_points_around(points, stage->points);
    return points;
}

const HkTerm *hk_stage_holds(HkSchedule *schedule, const HkGridLoop *loop, const HkStage *stage)
{
    const HkTerm *holds = hk_term_int(schedule, 1);
    const HkType *type = holds->type;
    HkPoints all = hk_loop_points(loop), own = stage->points;
    for (int axis = 0; axis < 2; axis++) {
        const HkTerm *index = hk_term(schedule,
                                      (HkTerm){HK_TERM_INDEX, type, axis ? "j" : "i", .varies = HK_IN_SPACE}),
                     *size = hk_term(
                         schedule, (HkTerm){HK_TERM_INDEX, type, axis ? "ny" : "nx", .varies = HK_IN_SPACE});
        if (own.first[axis] > all.first[axis])
            holds = hk_term_op(
                schedule, HK_OP_AND, holds,
                hk_term_op(schedule, HK_OP_LE, hk_term_int(schedule, own.first[axis]), index, nullptr),
                nullptr);
        if (own.beyond[axis] < all.beyond[axis])
            holds = hk_term_op(schedule, HK_OP_AND, holds,
                               hk_term_op(schedule, HK_OP_LE, index, size, nullptr), nullptr);
    }
    return holds;
}

static HkWrite *write_of(const HkList *writes, const HkGridField *field)
{
    HK_EACH (HkWrite, write, *writes)
        if (write->field == field)
            return write;
    return nullptr;
}

static const HkTerm *pass_on(HkSchedule *, const HkTerm *part, const void *writes)
{
    const HkWrite *write = part->kind == HK_TERM_READ && !part->offset[0] && !part->offset[1]
                               ? write_of(writes, part->field)
                               : nullptr;
    return write ? write->value : nullptr;
}

HkList hk_loop_writes(HkSchedule *schedule, const HkGridLoop *loop)
{
    HkList writes = {}, kept = {};
    HK_EACH (const HkStage, stage, loop->stages) {
        HkList own = {};
        HK_EACH (const HkWrite, write, stage->writes) {
            const HkTerm *value = hk_term_op(schedule, HK_OP_SELECT, hk_stage_holds(schedule, loop, stage),
                                             write->value, hk_term_read(schedule, write->field, 0, 0));
            hk_list_add(schedule->arena, &own,
                        HK_MAKE(schedule->arena, HkWrite, write->field,
                                hk_term_rewrite(schedule, value, pass_on, &writes)));
        }
        HK_EACH (const HkWrite, write, own)
            if (write_of(&writes, write->field))
                write_of(&writes, write->field)->value = write->value;
            else
                hk_list_add(schedule->arena, &writes, write);
    }
    HK_EACH (const HkWrite, write, writes)
        if (!hk_list_has(&loop->unkept, write->field))
            hk_list_add(schedule->arena, &kept, write);
    return kept;
}

bool hk_field_is_unkept(const HkSchedule *schedule, const HkGridField *field)
{
    HK_EACH (const HkGridLoop, loop, schedule->loops)
        if (hk_list_has(&loop->unkept, field))
            return true;
    return false;
}

int hk_schedule_halo(HkSchedule *schedule)
{
    int halo = 1;
    for (int is_once = 0; is_once < 2; is_once++)
        HK_EACH (const HkGridLoop, loop, is_once ? schedule->once : schedule->loops) {
            HkPoints points = hk_loop_points(loop);
            HkList writes = hk_loop_writes(schedule, loop), terms = hk_writes_terms(schedule, &writes);
            HK_EACH (const HkTerm, term, terms)
                for (int axis = 0; axis < 2; axis++)
                    halo = MAX(halo, MAX(1 - points.first[axis] - term->offset[axis],
                                         points.beyond[axis] + term->offset[axis]));
        }
    return halo;
}
