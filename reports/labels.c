/* Each label in turn takes the cheapest free place on rings around its mark. */
#include "reports/labels.h"

#include "reports/chart.h"

#include <math.h>
#include <string.h>

enum { DIRECTIONS = 32, NEAREST = 7, RING_STEP = 6, SYMBOL_RADIUS = 5 };
/* What each fault costs, as a length of leader. */
enum {
    ON_STROKE = 30,
    LEADERS_CROSS = 25,
    LEADER_ON_SYMBOL = 6,
    LEADER_ON_LABEL = 1000,
    BESIDE_ANOTHER = 30
};

typedef struct {
    HkSpot centre, half;
} Box;

static double glyph_ems(gunichar glyph)
{
    if (glyph >= 0x80)
        return g_unichar_iszerowidth(glyph) ? 0 : 1.1;
    return strchr(" ,.:;'|/\\ijlIJ", (int)glyph)                              ? 0.34
           : strchr("()[]-!ftr", (int)glyph)                                  ? 0.42
           : strchr("mwMW@%", (int)glyph)                                     ? 1
           : g_ascii_islower(glyph) || g_ascii_isdigit(glyph) || glyph == '_' ? 0.64
                                                                              : 0.84;
}

double hk_text_width(const char *text)
{
    double ems = 0;
    for (; *text; text = g_utf8_next_char(text))
        ems += glyph_ems(g_utf8_get_char(text));
    return ems * HK_FONT_POINTS;
}

const char *hk_text_fitted(const char *text, double width)
{
    const char *fitted = text;
    glong length = g_utf8_strlen(text, -1);
    for (glong half = MIN(length / 2, (glong)width / 6); half > 0 && hk_text_width(fitted) > width; half--)
        fitted = hk_words("%.*s...%s", (int)(g_utf8_offset_to_pointer(text, half) - text), text,
                          g_utf8_offset_to_pointer(text, length - half));
    return fitted;
}

static Box box_of(const HkLabel *label)
{
    return (Box){label->centre, {hk_text_width(label->text) / 2 + 2, HK_LINE_POINTS / 2.0}};
}

static Box symbol_at(HkSpot spot, double radius)
{
    return (Box){spot, {radius, radius}};
}

static bool overlap(Box a, Box b)
{
    return fabs(a.centre.x - b.centre.x) < a.half.x + b.half.x &&
           fabs(a.centre.y - b.centre.y) < a.half.y + b.half.y;
}

/* Twice the signed area between a stroke and a spot. */
static double side_of(HkStroke stroke, HkSpot spot)
{
    return (stroke.to.x - stroke.from.x) * (spot.y - stroke.from.y) -
           (stroke.to.y - stroke.from.y) * (spot.x - stroke.from.x);
}

static bool cross(HkStroke a, HkStroke b)
{
    return side_of(a, b.from) * side_of(a, b.to) < 0 && side_of(b, a.from) * side_of(b, a.to) < 0;
}

static bool passes_through(HkStroke stroke, Box box)
{
    double dx = fabs(stroke.to.x - stroke.from.x), dy = fabs(stroke.to.y - stroke.from.y);
    Box span = {{(stroke.from.x + stroke.to.x) / 2, (stroke.from.y + stroke.to.y) / 2}, {dx / 2, dy / 2}};
    return overlap(span, box) && fabs(side_of(stroke, box.centre)) < dx * box.half.y + dy * box.half.x;
}

/* Puts a label's edge at a distance from its mark. */
static Box move_label(HkLabel *label, HkSpot half, double distance, int direction)
{
    double dx = cos(2 * G_PI * direction / DIRECTIONS), dy = sin(2 * G_PI * direction / DIRECTIONS);
    HkSpot mark = label->mark, edge = {mark.x + distance * dx, mark.y + distance * dy};
    double to_side = 1 / MAX(fabs(dx), fabs(dy));
    label->centre = (HkSpot){edge.x + dx * to_side * half.x, edge.y + dy * to_side * half.y};
    label->leader = (HkStroke){
        distance > NEAREST ? (HkSpot){mark.x + (SYMBOL_RADIUS - 1) * dx, mark.y + (SYMBOL_RADIUS - 1) * dy}
                           : edge,
        edge};
    return (Box){label->centre, half};
}

static double cost_in_scene(const HkLabel *label, Box box, const HkScene *scene, bool has_leader)
{
    if (box.centre.x < box.half.x || box.centre.x > scene->size.x - box.half.x || box.centre.y < box.half.y ||
        box.centre.y > scene->size.y - box.half.y)
        return INFINITY;
    double cost = 0;
    HK_ARRAY_EACH (const HkSpot, symbol, scene->symbols) {
        if (overlap(box, symbol_at(*symbol, SYMBOL_RADIUS - 0.5)))
            return INFINITY;
        cost += LEADER_ON_SYMBOL * passes_through(label->leader, symbol_at(*symbol, SYMBOL_RADIUS - 2));
    }
    HK_ARRAY_EACH (const HkStroke, stroke, scene->strokes)
        cost += ON_STROKE * passes_through(*stroke, box);
    return cost + has_leader;
}

/* A label with no leader must not seem to be another mark's. */
static double cost_among_labels(const GArray *labels, const Box *boxes, guint own, bool has_leader)
{
    const HkLabel *all = (const HkLabel *)labels->data, *label = &all[own];
    double cost = 0;
    for (guint i = 0; i < labels->len && !has_leader; i++)
        cost += BESIDE_ANOTHER * (i != own && overlap(boxes[own], symbol_at(all[i].mark, 2 * NEAREST)));
    for (guint i = 0; i < own; i++) {
        if (overlap(boxes[own], boxes[i]))
            return INFINITY;
        cost += LEADERS_CROSS * cross(label->leader, all[i].leader) +
                LEADER_ON_LABEL *
                    (passes_through(label->leader, boxes[i]) + passes_through(all[i].leader, boxes[own]));
    }
    return cost;
}

/* Labels keep their distance from a crowd, or the first few would wall it in. */
static double room_to_leave(const GArray *labels, const HkLabel *label)
{
    int neighbours = -1;
    HK_ARRAY_EACH (const HkLabel, other, labels)
        neighbours +=
            hypot(other->mark.x - label->mark.x, other->mark.y - label->mark.y) < 2 * HK_LINE_POINTS;
    return NEAREST + RING_STEP * floor(neighbours / 2.5);
}

static bool place(GArray *labels, Box *boxes, guint own, const HkScene *scene, double reach)
{
    HkLabel *label = &g_array_index(labels, HkLabel, own), best = *label;
    HkSpot half = box_of(label).half;
    double least = INFINITY, nearest = room_to_leave(labels, label);
    for (int ring = 0; nearest + ring * RING_STEP <= MIN(reach, least); ring++)
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            double distance = nearest + ring * RING_STEP;
            boxes[own] = move_label(label, half, distance, direction);
            double cost = distance + (direction % (DIRECTIONS / 4) != 0) +
                          cost_in_scene(label, boxes[own], scene, distance > NEAREST);
            cost += cost < least ? cost_among_labels(labels, boxes, own, distance > NEAREST) : 0;
            if (cost < least)
                least = cost, best = *label;
        }
    *label = best;
    boxes[own] = box_of(label);
    return isfinite(least);
}

bool hk_labels_place(GArray *labels, const HkScene *scene, double reach)
{
    g_autoptr(GArray) boxes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Box)), labels->len);
    bool has_room = true;
    for (guint i = 0; i < labels->len; i++)
        has_room &= place(labels, (Box *)boxes->data, i, scene, reach);
    return has_room;
}

static int by_place(const void *first, const void *second)
{
    const double *a = *(const double *const *)first, *b = *(const double *const *)second;
    return *a != *b ? (*a > *b) - (*a < *b) : (a < b) - (a > b);
}

void hk_labels_spread(double *places, size_t count, double length)
{
    g_autofree double **order = g_new(double *, count + 1);
    for (size_t i = 0; i < count; i++)
        order[i] = &places[i];
    qsort((void *)order, count, sizeof *order, by_place);
    for (size_t i = count; i-- > 0;)
        *order[i] = MIN(*order[i], i + 1 < count ? *order[i + 1] - HK_LINE_POINTS : length);
    for (size_t i = 0; i < count; i++)
        *order[i] = MAX(*order[i], i ? *order[i - 1] + HK_LINE_POINTS : 0);
}
