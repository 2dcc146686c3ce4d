/* Places text on a plot so that none covers another. Lengths are in points, from the frame's lower left
 * corner. */
#pragma once

#include <glib.h>

enum { HK_FONT_POINTS = 11, HK_LINE_POINTS = 15 };

typedef struct {
    double x, y;
} HkSpot;

typedef struct {
    HkSpot from, to;
} HkStroke;

typedef struct {
    const char *text;
    HkSpot mark;     /* what it names */
    HkSpot centre;   /* where it goes */
    HkStroke leader; /* of no length if it is beside its mark */
} HkLabel;

typedef struct {
    HkSpot size;
    const GArray *symbols; /* HkSpot: never covered */
    const GArray *strokes; /* HkStroke: covered only for want of room */
} HkScene;

/* No less than its width in DejaVu Sans, the widest of the usual fonts. */
double hk_text_width(const char *text);
/* With as much of its middle left out as it takes. It lives until hk_words_forget. */
const char *hk_text_fitted(const char *text, double width);
/* Places an array of HkLabel, each no further than `reach` from its mark. False if one has no room. */
bool hk_labels_place(GArray *labels, const HkScene *scene, double reach);
/* Moves places on an axis a line apart, within 0 to `length` if they fit, keeping their order. */
void hk_labels_spread(double *places, size_t count, double length);
