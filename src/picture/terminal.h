// Figures as text, drawn in Braille dots.
#pragma once

#include "picture/figure.h"

typedef struct {
    int columns, rows; // of the window
    bool colour;       // without it, letters tell the curves apart
} Terminal;

// Appends the lines of a figure, which leave room in the window for a prompt.
void terminal_draw(const Figure *figure, Terminal terminal, GString *out);
