// Bodies: all that one does is worked out first, and then done.
#pragma once

#include "engine/world.h"

// Works out what a body does, from the present values; `body_commit` then does it.
void body_evaluate(Run *run, Instance *instance, const Body *body, Procedure **made, bool draws);

// Does what was worked out since `run->effects` had that length. True if anything changed.
bool body_commit(Run *run, int first);

// The same, and notes in `jumps` by how far each action of `body` moves a continuous state.
bool body_commit_noting(Run *run, int first, const Body *body, double *jumps);
