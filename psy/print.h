/* Writes the parts of a layer as C. */
#pragma once

#include "psy/schedule.h"

/* One loop, as a function of its own. */
typedef struct {
    HkSchedule *schedule;
    const HkGridLoop *loop;
    HkList writes;     /* HkWrite */
    HkList scalars;    /* HkTerm; these and the fields are its parameters */
    HkList fields;     /* HkGridField */
    GHashTable *names; /* HkTerm or HkGridField -> what the function calls it */
    GHashTable *taken;
    GString *text;
} HkPrinter;

/* body.c */
HkPrinter hk_printer_for(HkSchedule *schedule, const HkGridLoop *loop, GString *text);
void hk_printer_clear(HkPrinter *printer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HkPrinter, hk_printer_clear)
void hk_print_line(GString *text, int depth, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* `head`, the texts with commas between them, and `tail`, on as many lines as they need. */
void hk_print_list(GString *text, int depth, const char *head, const HkList *texts, const char *tail);
const char *hk_printer_type(const HkSchedule *schedule, const HkType *type);
bool hk_printer_writes(const HkPrinter *printer, const HkGridField *field);
/* The statements for the point (i, j). */
void hk_print_body(HkPrinter *printer, int depth);

/* nest.c */
/* How many points a loop has along an axis, in terms of hk_nx and hk_ny. */
const char *hk_loop_extent(const HkSchedule *schedule, const HkGridLoop *loop, int axis);
const char *hk_loop_function(const HkSchedule *schedule, const HkGridLoop *loop);
/* `waits`: whether the threads of one region do so at its end. */
void hk_print_function(HkPrinter *printer, bool waits);
/* A loop that is not inlined, as it stands in the layer's own function. */
void hk_print_calling_loop(HkPrinter *printer, int depth, bool waits);
