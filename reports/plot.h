/* A roofline in the making. Its tables are arrays of JSON objects, whose keys roofline.gp explains. */
#pragma once

#include "reports/chart.h"
#include "reports/frame.h"

typedef struct {
    const HkChart *chart;
    const HkChartPoint *lone; /* the only kernel, which is shown at every level and with its own ceilings */
    size_t shown, listed;     /* points */
    json_t *marks, *roofs, *ceilings;
    HkSpot low, high; /* the ends of the axes */
    HkFrame frame;
} HkRoofline;

/* plot_marks.c */
void hk_roofline_add_marks(HkRoofline *plot);
/* Once the axes and the frame are settled: places the labels, and adds to the key. */
void hk_roofline_label_marks(HkRoofline *plot);

/* plot_roofs.c */
/* After the marks, since of several machines only the roofs that marks stand under are drawn. */
void hk_roofline_add_roofs(HkRoofline *plot);
int hk_roofline_hue(const HkRoofline *plot, int roofs, const char *level);

/* plot.c: where an intensity and a rate are in the frame. */
HkSpot hk_roofline_spot(const HkRoofline *plot, double intensity, double gflops);
