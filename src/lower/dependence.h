// Finding constraints that the pattern of the equations hides.
//
// Two capacitors between nodes a and b give `u = a - b` and `v = a - b`. That looks like two
// equations for a and b, but it is one, and the constraint `u = v`. Loops of capacitors, cuts
// through inductors and circuits with no ground all show as dependent rows of small whole
// coefficients (Otter and Elmqvist, "Transformation of differential algebraic array equations to
// index one form").
#pragma once

#include "lower/equations.h"

// Replaces each equation whose terms in the unknowns follow from others by what is left without
// them. Variable v is an unknown unless `column_of[v]` is NONE.
// False, with an error, if what is left constrains nothing.
bool dependence_expose(Equations *equations, const int *column_of, Diagnostics *diagnostics);
