/* Kernels, timed functions, regions and launches in one shape, for the plots, the page and the comparison. */
#pragma once

#include "reports/report.h"

/* The roofs of a machine at some number of threads. */
typedef struct {
    const json_t *machine;
    const char *name; /* tells it from the others in the chart */
    int result;       /* the first that has it */
} HkRoofs;

typedef struct {
    const json_t *entry;
    const char *kind; /* "kernel", "function", "region" or "launch" */
    const char *name, *file;
    const char *subject; /* the same for the same code in every result */
    const char *variant; /* its swept size, or "" */
    const char *caveats; /* what follows its name in a table: hk_chart_footnotes explains */
    const char *level;   /* the furthest that it reaches */
    double line, intensity;
    double seconds; /* of a call: measured, or else expected; NAN if that is not known */
    int result, roofs;
    bool is_single;   /* it has FLOPs in single precision */
    bool is_headline; /* false for a kernel that a function, a region or a launch stands for */
} HkChartPoint;

typedef struct {
    json_t *results; /* one, unless several were merged */
    GArray *roofs;   /* HkRoofs */
    GArray *points;  /* HkChartPoint: by result, and then the weightiest first */
    bool is_merged;
} HkChart;

/* Its texts live until hk_words_forget. */
HkChart hk_chart_of(const json_t *result);
void hk_chart_clear(HkChart *chart);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HkChart, hk_chart_clear)

/* The headline points, those of one subject together, and the subjects by their best rank in any result. */
GPtrArray *hk_chart_by_subject(const HkChart *chart);
const char *hk_chart_label(const HkChart *chart, int result);
/* What the caveats of its points mean: an array of texts, to be released. */
json_t *hk_chart_footnotes(const HkChart *chart);
/* A machine's figure in a table by threads, which holds only that for the run. */
double hk_roof_figure(const json_t *object, const char *path);
/* What a title calls its machines. */
const char *hk_chart_machines(const HkChart *chart);

#define HK_ARRAY_EACH(Type, item, array)                                                                     \
    for (Type *item = (Type *)(array)->data; item && item < (Type *)(array)->data + (array)->len; item++)
