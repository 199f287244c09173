// Whole frames of a scene: its shapes, grid and clock.
#pragma once

#include "media/pen.h"

typedef struct Painter Painter;

// Borrows the scene. Painters of one scene may work on separate threads.
Painter *painter_new(const Scene *scene, Canvas canvas);
void painter_free(Painter *painter);

// Covers the picture with a frame.
void painter_draw(Painter *painter, cairo_t *pen, int frame);
