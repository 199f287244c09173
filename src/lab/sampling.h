// From signals to the lines and bands of a figure.
#pragma once

#include "lab/signal.h"
#include "picture/figure.h"

// These are false if the session has failed.

// Appends the points (Point) of `y` against `x`, or against the figure's time if that is NULL. They
// include each turn, and both sides of each jump. `siblings` curves share the memory for detail.
bool sample_signal(const Figure *figure, Signal *x, Signal *y, int siblings, Span span,
                   GArray *points);

// Gives the figure a band for each stretch in which a text or a boolean stays the same.
bool sample_bands(Figure *figure, Signal *signal, Span span);
