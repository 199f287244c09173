// Figures on paper.
#pragma once

#include "picture/media.h"

const char *plot_draw(const Figure *figure, Canvas canvas, GString *out);
