// A set of equations in scalar variables, and solving it symbolically.
#pragma once

#include "base/diagnostics.h"
#include "flat/flat.h"

// Of a Variable, only name, span, kind, derivative, scale and start (as a guess) count here.
// Those of kind VARIABLE_UNKNOWN are solved for. Time and continuous states are known and change;
// all others are known and constant. Conditions are already variables, or read only constants.
typedef struct {
    Graph *graph;
    GArray *variables;  // Variable
    GArray *equations;  // Equation
    GArray *invariants; // Equation: constraints on the states, which the motion must keep
    GArray *derived;    // int: the equations that are derivatives of invariants
} Equations;

// Reduces the index, so that the equations can be solved for the unknowns. It differentiates
// constraints, and may add variables. Every state stays a state, and what the states must then
// satisfy goes to `invariants`. An unknown with a derivative is solved for where the equations fix
// it, and else becomes a state that starts at its guess.
// False, with errors, if there are too few or too many equations for some of the unknowns.
bool equations_reduce(Equations *equations, Diagnostics *diagnostics);

typedef struct {
    // [variables] Each in terms of the known variables and of roots of blocks; known ones are
    // themselves. The guess of the root that stands for unknown v is the expression of variable v:
    // the caller keeps the latest solution there.
    Expr *values;
    int *order; // [unknown_count] the unknowns, each after those that it needs
    int unknown_count;
    int *equation_of;  // [variables] the equation that is matched to an unknown, else NONE
    int *component_of; // [variables] the same for unknowns that are solved together, else NONE
} Solution;

// Solves reduced equations, and leaves them as they are. The solution lives in the graph's arena.
bool equations_solve(const Equations *equations, Solution *solution, Diagnostics *diagnostics);
