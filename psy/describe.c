/* A schedule as JSON. */
#include "psy/schedule.h"

static json_t *field_name(const HkGridField *field)
{
    return hk_json_text(field->path ? field->path : field->name);
}

static json_t *describe_stage(const HkSchedule *schedule, const HkStage *stage)
{
    json_t *reads = json_array(), *writes = json_array();
    HkList terms = hk_writes_terms(schedule, &stage->writes);
    HK_EACH (const HkWrite, write, stage->writes)
        json_array_append_new(writes, field_name(write->field));
    HK_EACH (const HkGridField, field, schedule->fields) {
        json_auto_t *offsets = json_array();
        HK_EACH (const HkTerm, term, terms)
            if (term->field == field)
                json_array_append_new(offsets, json_pack("[ii]", term->offset[0], term->offset[1]));
        if (json_array_size(offsets))
            json_array_append_new(reads,
                                  json_pack("{so sO}", "field", field_name(field), "offsets", offsets));
    }
    return json_pack("{so so so}", "name", hk_json_text(stage->name), "reads", reads, "writes", writes);
}

static json_t *describe_loop(HkSchedule *schedule, const HkGridLoop *loop)
{
    json_t *kernels = json_array(), *scratch = json_array();
    HkPoints points = hk_loop_points(loop);
    HK_EACH (const HkStage, stage, loop->stages)
        json_array_append_new(kernels, describe_stage(schedule, stage));
    HK_EACH (const HkGridField, field, loop->unkept)
        json_array_append_new(scratch, field_name(field));
    return json_pack("{so s[ii] s[ii] sb sb sb so* so so}", "name",
                     hk_json_text(hk_loop_name(schedule, loop)), "first", points.first[0], points.first[1],
                     "beyond", points.beyond[0], points.beyond[1], "wraps", hk_loop_is_wrap(loop), "inlined",
                     loop->is_inlined, "simd", loop->is_simd, "tile",
                     loop->tile[0] ? json_pack("[ii]", loop->tile[0], loop->tile[1]) : nullptr, "scratch",
                     scratch, "kernels", kernels);
}

static json_t *describe_dependences(HkSchedule *schedule)
{
    json_t *all = json_array();
    HkList stages = {};
    HK_EACH (const HkGridLoop, loop, schedule->loops)
        HK_EACH (const HkStage, stage, loop->stages)
            hk_list_add(schedule->arena, &stages, stage);
    HK_EACH (const HkStage, from, stages)
        for (int to = from_index + !from->kernel; to < stages.count; to++) {
            HkList found = hk_stage_dependences(schedule, from, stages.items[to]);
            HK_EACH (const HkGridDependence, each, found)
                json_array_append_new(all, json_pack("{so so so ss s[ii]}", "from", hk_json_text(from->name),
                                                     "to", hk_json_text(each->to->name), "field",
                                                     field_name(each->field), "kind", each->kind, "offset",
                                                     each->offset[0], each->offset[1]));
        }
    return all;
}

json_t *hk_schedule_describe(HkSchedule *schedule)
{
    static const char *const targets[] = {"serial",  "openmp loops",  "openmp region", "openmp taskloop",
                                          "openacc", "openmp target", "cuda",          "opencl"};
    json_t *once = json_array(), *loops = json_array();
    const bool *waits = hk_schedule_barriers(schedule);
    bool has_team = schedule->target != HK_SERIAL && schedule->target < HK_OPENACC_LOOPS;
    int barriers = 0;
    HK_EACH (const HkGridLoop, loop, schedule->once)
        json_array_append_new(once, describe_loop(schedule, loop));
    HK_EACH (const HkGridLoop, loop, schedule->loops) {
        json_t *own = describe_loop(schedule, loop);
        json_object_set_new(own, "barrier", json_boolean(has_team && waits[loop_index]));
        json_array_append_new(loops, own);
        barriers += has_team && waits[loop_index];
    }
    return json_pack("{so ss si si so so so}", "algorithm", hk_json_text(schedule->algorithm->name), "target",
                     targets[schedule->target], "halo", hk_schedule_halo(schedule), "barriers", barriers,
                     "once", once, "loops", loops, "dependences", describe_dependences(schedule));
}
