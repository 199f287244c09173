// The shapes of a scene in space, lit by a sun that casts shadows.
#pragma once

#include "media/plane.h"

typedef struct Space Space;

// Borrows the scene.
Space *space_new(const Scene *scene, Canvas canvas);
void space_free(Space *space);

// Covers the picture with a frame's shapes and texts, but for those fixed to the screen.
void space_draw(Space *space, const Plane *picture, int frame);
