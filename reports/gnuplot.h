/* Writes the data that the gnuplot templates read. Users' text only ever appears as a string's value. */
#pragma once

#include "reports/chart.h"

enum { HK_MOST_PLOTTED = 8 };

void hk_gnuplot_number(GString *script, const char *name, double value);
void hk_gnuplot_text(GString *script, const char *name, const char *text);
/* From an array of JSON objects: `count_name` is their number, and each key becomes a gnuplot array. */
void hk_gnuplot_table(GString *script, const char *count_name, const json_t *rows);
const char *hk_gnuplot_literal(double value);

/* The picture that a template draws from the data; or for the format "gp", the script. */
GBytes *hk_gnuplot_render(const char *data, const char *template, const char *format, const char *path,
                          GError **error);

/* Each appends a plot's data and returns the path of its template. */
const char *hk_plot_roofline(GString *script, const HkChart *chart);
const char *hk_plot_sweep(GString *script, const HkChart *chart);
