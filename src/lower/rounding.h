// How far rounding may have moved the value of an expression: a running error bound, as in Higham,
// Accuracy and Stability of Numerical Algorithms, section 3.3.
#pragma once

#include "expr/walk.h"

// The size of the terms of `expr`. Its error is about that many times the precision of a double,
// if each variable is itself rounded once. `done` is the caller's.
Expr rounding_of(Graph *graph, Expr expr, NodeMap *done);
