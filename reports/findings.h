/* Renders the findings of a check, and a trend. */
#pragma once

#include "reports/report.h"

typedef struct {
    const char *name, *extension;
    char *(*render)(const json_t *result); /* to be freed with g_free */
} HkFindingsFormat;

/* By its name, or by the extension of a path; nullptr if there is none. */
const HkFindingsFormat *hk_findings_format(const char *name, GError **error);
const HkFindingsFormat *hk_findings_format_of(const char *path, GError **error);

/* trend.c: a plot of what hk_trend gives, with a label for each result. `format` is as for hk_report_plot. */
GBytes *hk_report_trend(const json_t *series, const char *const *labels, const char *format, const char *path,
                        GError **error);
