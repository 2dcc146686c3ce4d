/* Works out once what every call would: a formula of fields that nothing writes becomes a field itself. */
#include "psy/schedule.h"

static HkList parts_of(const HkSchedule *schedule, const HkTerm *term)
{
    return hk_writes_terms(schedule, &(HkList){(void *[]){&(HkWrite){nullptr, term}}, 1, 1});
}

static bool is_steady(const HkSchedule *schedule, const HkTerm *term)
{
    HkList parts = parts_of(schedule, term);
    HK_EACH (const HkTerm, part, parts)
        if (part->varies & HK_IN_TIME || part->kind == HK_TERM_INDEX ||
            (part->field && part->field->is_written))
            return false;
    return true;
}

/* A load from memory costs more than a few adds and multiplies. */
static bool is_costly(const HkSchedule *schedule, const HkTerm *term)
{
    HkList parts = parts_of(schedule, term);
    HK_EACH (const HkTerm, part, parts)
        if (part->kind == HK_TERM_OP && part->varies & HK_IN_SPACE && hk_type_is_floating(part->type) &&
            hk_work_weight(hk_op_info(part->op)->work) >= hk_work_weight(HK_WORK_DIV))
            return true;
    return false;
}

static const HkTerm *invert(HkSchedule *schedule, const HkTerm *part, const void *)
{
    if (part->kind != HK_TERM_OP || part->op != HK_OP_DIV || !hk_type_is_floating(part->type) ||
        !(part->varies & HK_IN_SPACE) || is_steady(schedule, part) ||
        (part->args[1]->varies & HK_IN_SPACE && !is_steady(schedule, part->args[1])))
        return nullptr;
    const HkTerm *one = hk_term(schedule, (HkTerm){HK_TERM_CONSTANT, part->type,
                                                   part->type->size_bytes == sizeof(float) ? "1.0f" : "1.0"});
    return hk_term_op(schedule, HK_OP_MUL, hk_term_rewrite(schedule, part->args[0], invert, nullptr),
                      hk_term_op(schedule, HK_OP_DIV, one, part->args[1], nullptr), nullptr);
}

static const HkTerm *shift(HkSchedule *schedule, const HkTerm *part, const void *by)
{
    const int *offset = by;
    return part->field
               ? hk_term_read(schedule, part->field, part->offset[0] - offset[0], part->offset[1] - offset[1])
               : nullptr;
}

static HkStage *stage_for(HkSchedule *schedule, const HkTerm *formula, HkPoints points)
{
    HK_EACH (const HkGridLoop, loop, schedule->once) {
        HkStage *stage = loop->stages.items[0];
        if (((const HkWrite *)stage->writes.items[0])->value == formula)
            return stage;
    }
    const HkGridField *field = hk_schedule_field(schedule, nullptr, formula->type);
    HkStage *stage = HK_MAKE(schedule->arena, HkStage, field->name, field->name, .points = points);
    HkGridLoop *loop = HK_MAKE(schedule->arena, HkGridLoop, .is_inlined = true);
    hk_list_add(schedule->arena, &stage->writes, HK_MAKE(schedule->arena, HkWrite, field, formula));
    hk_list_add(schedule->arena, &loop->stages, stage);
    hk_list_add(schedule->arena, &schedule->once, loop);
    return stage;
}

/* One field serves a formula at every offset, so each is shifted until its first read is of its own point. */
static const HkTerm *hoist(HkSchedule *schedule, const HkTerm *part, const void *user)
{
    if (part->kind != HK_TERM_OP || !hk_type_is_floating(part->type) || !is_steady(schedule, part) ||
        !is_costly(schedule, part))
        return nullptr;
    HkList parts = parts_of(schedule, part);
    const int *offset = nullptr;
    HK_EACH (const HkTerm, each, parts)
        offset = !offset && each->field ? each->offset : offset;
    g_assert(offset);
    HkPoints points = ((const HkStage *)user)->points;
    for (int axis = 0; axis < 2; axis++)
        points.first[axis] += offset[axis], points.beyond[axis] += offset[axis];
    HkStage *stage = stage_for(schedule, hk_term_rewrite(schedule, part, shift, offset), points);
    stage->points = hk_points_around(stage->points, points);
    return hk_term_read(schedule, ((const HkWrite *)stage->writes.items[0])->field, offset[0], offset[1]);
}

void hk_loop_hoist(HkSchedule *schedule, HkGridLoop *loop, bool inverts)
{
    HK_EACH (const HkStage, stage, loop->stages)
        HK_EACH (HkWrite, write, stage->writes)
            write->value = hk_term_rewrite(
                schedule, inverts ? hk_term_rewrite(schedule, write->value, invert, nullptr) : write->value,
                hoist, stage);
}
