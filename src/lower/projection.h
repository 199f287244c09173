// Projection: the small change of the states that puts them back on a system's invariants.
#pragma once

#include "lower/system.h"

// Fills in the restored value of each state, in `graph`, by one step of Newton's method.
// False if the invariants leave no way to do so.
bool projection_build(const System *system, Graph *graph, Expr *states);
