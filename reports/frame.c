#include "reports/frame.h"

#include <math.h>

enum { PAGE_WIDTH = 720, FRAME_HEIGHT = 360, LEFT = 72, TOP = 32, UNDER_AXIS = 56, EDGE = 10 };
enum { SAMPLE_WIDTH = 30, COLUMN_GAP = 8, GROUP_GAP = 5 };

HkFrame hk_frame_new(double right_margin, size_t side_lines)
{
    return (HkFrame){
        {PAGE_WIDTH - LEFT - EDGE - right_margin, MAX(FRAME_HEIGHT, (double)side_lines * HK_LINE_POINTS)},
        json_array(),
        json_array(),
        0};
}

int hk_shape_of(int result)
{
    static const int shapes[] = {HK_SHAPE_DISC, 5, 9, 13, 11};
    return shapes[result % (int)G_N_ELEMENTS(shapes)];
}

void hk_frame_add_key(HkFrame *frame, const char *name, int hue, int dash, int shape)
{
    const char *fitted = hk_text_fitted(name, PAGE_WIDTH - LEFT - SAMPLE_WIDTH - COLUMN_GAP - EDGE);
    hk_json_add(frame->group, json_pack("{so si si si}", "key_name", hk_json_text(fitted), "key_hue", hue,
                                        "key_dash", dash, "key_shape", shape));
}

static double sample_width(const json_t *entry)
{
    return hk_json_number_at(entry, "key_dash") != 0 || hk_json_number_at(entry, "key_shape") != 0
               ? SAMPLE_WIDTH
               : 0;
}

void hk_frame_end_group(HkFrame *frame)
{
    double width = 1;
    HK_JSON_EACH (entry, frame->group)
        width =
            MAX(width, sample_width(entry) + hk_text_width(hk_json_text_at(entry, "key_name")) + COLUMN_GAP);
    size_t columns = MAX((size_t)((PAGE_WIDTH - LEFT - EDGE) / width), 1),
           rows = (json_array_size(frame->group) + columns - 1) / columns;
    HK_JSON_EACH (entry, frame->group) {
        size_t column = entry_index / rows, row = entry_index % rows;
        hk_json_set_number((json_t *)entry, "key_x", round((double)column * width + sample_width(entry)));
        hk_json_set_number((json_t *)entry, "key_y",
                           -UNDER_AXIS - frame->key_height - (double)row * HK_LINE_POINTS);
    }
    frame->key_height += (double)rows * HK_LINE_POINTS + (rows ? GROUP_GAP : 0);
    json_array_extend(frame->key, frame->group);
    json_array_clear(frame->group);
}

void hk_frame_finish(HkFrame *frame, GString *script, const char *title)
{
    hk_frame_end_group(frame);
    hk_gnuplot_text(script, "title", hk_text_fitted(title, PAGE_WIDTH - LEFT - EDGE));
    hk_gnuplot_number(script, "page_width", PAGE_WIDTH);
    hk_gnuplot_number(script, "page_height", TOP + frame->size.y + UNDER_AXIS + frame->key_height);
    hk_gnuplot_number(script, "frame_left", LEFT);
    hk_gnuplot_number(script, "frame_bottom", UNDER_AXIS + frame->key_height);
    hk_gnuplot_number(script, "frame_width", round(frame->size.x));
    hk_gnuplot_number(script, "frame_height", frame->size.y);
    hk_gnuplot_table(script, "keys", frame->key);
    json_decref(frame->key);
    json_decref(frame->group);
}
