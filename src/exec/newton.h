// Newton's method for square systems, to full precision and at any scale of the unknowns.
#pragma once

#include "exec/lu.h"
#include "exec/program.h"

typedef struct {
    int size;
    Lu *lu; // has the Jacobian's pattern
    // Sets the residuals at `x`, and returns the Jacobian's entries, valid until the next call.
    const double *(*evaluate)(void *context, const double *x, double *residuals);
    // Whether rounding alone can explain all residuals at `x`.
    bool (*is_root)(void *context, const double *x);
    void *context;
    double *work; // [NEWTON_WORK * size]
} Newton;

enum { NEWTON_WORK = 8 };

// Moves `x` from a guess to a root. Other starts are tried only if the guess is no use: it is all
// zero, or no step can be taken from it. So a root that is being followed is never swapped unseen.
BlockOutcome newton_solve(const Newton *newton, double *x);
