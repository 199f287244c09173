// What plots and scenes share in drawing with Cairo: files, colours and text.
#pragma once

#include "picture/media.h"
#include "picture/scale.h"

#include <cairo.h>

// A white picture in a format that stands still, whose bytes go to `out` when it is closed.
cairo_t *pen_open(Canvas canvas, GString *out);

// Returns NULL, or what went wrong.
const char *pen_close(cairo_t *pen);

void pen_colour(cairo_t *pen, uint32_t colour, double opacity);
void pen_font(cairo_t *pen, double size, bool bold);
void pen_line(cairo_t *pen, Point from, Point to);
double pen_text_width(cairo_t *pen, const char *text);

// Writes one line, with its middle level with `at`. `align` is the share of it left of `at`.
void pen_text(cairo_t *pen, const char *text, Point at, double align);

// A tick's label as a book would set it, to be freed.
char *tick_typeset(const Tick *tick);

// The width of the widest label.
double pen_labels_width(cairo_t *pen, const Scale *scale);

typedef struct {
    double left, top, width, height;
} Box;

void pen_clip(cairo_t *pen, Box box);

// The lines at the ticks of two scales, across a box.
void pen_grid(cairo_t *pen, Box box, const Scale *x, const Scale *y, double unit);

// The frame of a box with its ticks and their labels. `unit` is the size of a pixel of decoration.
void pen_axes(cairo_t *pen, Box box, const Scale *x, const Scale *y, bool label_x, double unit);
