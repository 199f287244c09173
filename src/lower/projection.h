// Projection: the small change of the states that puts them back on a system's invariants.
#pragma once

#include "lower/system.h"

// Fills in the restored value of each state, in `graph`, by one step of Newton's method.
// False if the invariants leave no way to do so.
bool projection_build(const System *system, Graph *graph, Expr *states);

// The same for the loose states alone, in their order: one step of Levenberg's method, since the
// stated invariants may be too many for them or too few.
void placement_build(const System *system, Graph *graph, Expr *states);
