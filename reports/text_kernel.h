/* One kernel on one screen. */
#pragma once

#include "reports/report.h"

void hk_text_kernel(GString *text, const json_t *kernel);
/* Appends a line under a heading in the margin, wrapped to the terminal. The heading may be "". */
void hk_text_row(GString *text, const char *heading, const char *words);

/* A --set that is ready to paste. Without a value it says 1. */
const char *hk_text_setting(const char *name, const json_t *assumed);

/* text_advice.c */
void hk_text_advice(GString *text, const json_t *kernel);

/* text_directives.c */
void hk_text_directives(GString *text, const json_t *result);

/* text.c */
void hk_text_machine(GString *text, const json_t *result);
/* Tables of seven columns. The first and the last are text, and the rest figures. */
void hk_text_cells(GPtrArray *cells, const char *const *row);
void hk_text_table(GString *text, const GPtrArray *cells);
