// Filming a run: reading what it draws into a scene, frame by frame.
#pragma once

#include "engine/run.h"
#include "picture/scene.h"

typedef struct Filming Filming;

bool flat_draws(const Flat *flat);

// Borrows all three. The run need not be prepared yet.
Filming *filming_new(Run *run, const Flat *flat, Diagnostics *diagnostics);

// To be called before the run handles an instant, so that trails have their corners.
void filming_mark_corner(Filming *filming);

// Takes the prepared run on to `time`, and adds a frame. RUN_REFUSED, with an error, if a shape is
// wrong or the scene has grown too large.
RunStatus filming_add_frame(Filming *filming, double time);

// Frees the filming, and returns the finished scene.
Scene *filming_finish(Filming *filming);
