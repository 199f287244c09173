// Colours by their CSS names.
#pragma once

#include "base/diagnostics.h"

// Reads a CSS name in any case, "#rgb" or "#rrggbb" as red, green and blue in 0..1.
// Anything else is an error at `span`.
bool colour_parse(const char *text, double rgb[3], Span span, Diagnostics *diagnostics);
