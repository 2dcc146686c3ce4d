#include "result/measured.h"

#include <math.h>

json_t *hk_measured_set(json_t *kernel, double seconds_per_iteration, const char *from)
{
    if (!(seconds_per_iteration > 0 && isfinite(seconds_per_iteration))) {
        hk_json_set(kernel, "measured", json_null());
        return nullptr;
    }
    json_t *measured = hk_json_set(kernel, "measured", json_object());
    double speed = hk_json_number_at(kernel, "prediction.seconds_per_iteration") / seconds_per_iteration;
    hk_json_set_number(measured, "seconds_per_iteration", seconds_per_iteration);
    hk_json_set_number(measured, "gflops", hk_json_number_at(kernel, "flops") / seconds_per_iteration * 1e-9);
    hk_json_set_number(measured, "gbps", hk_json_number_at(kernel, "prediction.gbps") * speed);
    hk_json_set_text(measured, "gbps_level", json_string_value(hk_json_at(kernel, "prediction.gbps_level")));
    hk_json_set_number(measured, "seconds_per_call",
                       seconds_per_iteration * hk_json_number_at(kernel, "iterations"));
    hk_json_set_number(measured, "share_of_ceiling",
                       hk_json_number_at(kernel, "ceiling.seconds_per_iteration") / seconds_per_iteration);
    hk_json_set_text(measured, "from", from);
    return measured;
}
