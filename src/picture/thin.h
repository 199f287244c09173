// Thinning: the few points of a long curve that make the same picture.
#pragma once

#include "picture/scale.h"

// A panel as a grid of dots.
typedef struct {
    const Scale *x, *y;
    double width, height;
    bool broad; // a line covers the dots beside its own too
} Lattice;

// Of each stretch of a curve within one column of dots, keeps the first, lowest, highest and last
// point, so that no spike is lost (the M4 rule). A point of NaNs breaks the line.
GArray *thin_series(const Series *series, Lattice lattice);

// The thinned curve in dots from the top left corner, cut off just outside the lattice, and without
// the lines that would hide behind its others. A point of NaNs breaks the line.
GArray *thin_and_place(const Series *series, Lattice lattice);

// Cuts a line off at the sides of a box, and says whether any of it is left.
bool clip_line(Point *from, Point *to, Point low, Point high);
