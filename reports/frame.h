/* A plot's page: a frame of known size, with a title above it and a key below. */
#pragma once

#include "reports/gnuplot.h"
#include "reports/labels.h"

/* gnuplot's point types; each open one is the filled one less 1. */
enum { HK_SHAPE_DISC = 7, HK_SHAPE_BAR = -1 };
enum { HK_HUE_GREY = 0 };

typedef struct {
    HkSpot size;
    json_t *key;   /* the entries that are placed */
    json_t *group; /* and those that are not yet */
    double key_height;
} HkFrame;

/* With room on its right, and with room up its side for so many lines. */
HkFrame hk_frame_new(double right_margin, size_t side_lines);
/* `dash` and `shape` are gnuplot's, or 0 for no line and no symbol. */
void hk_frame_add_key(HkFrame *frame, const char *name, int hue, int dash, int shape);
/* Sets the entries added since it was last called in columns of their own. */
void hk_frame_end_group(HkFrame *frame);
/* Appends the page's data, and frees the frame. */
void hk_frame_finish(HkFrame *frame, GString *script, const char *title);
/* The filled symbol of one of several results. */
int hk_shape_of(int result);
