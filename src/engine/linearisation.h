// Linear systems in a kernel's Jacobian J: (shift - J) x = b.
#pragma once

#include "engine/kernel.h"
#include "lower/jacobian.h"

typedef struct Linearisation Linearisation;

// The kernel's own, which is made from `jacobian`, if that is not NULL, when first asked for.
Linearisation *linearisation_of(Kernel *kernel, const Jacobian *jacobian);

// The room that a right side needs, which may be more than the states.
int linearisation_size(const Linearisation *linear);

// Takes the derivatives at the slots in memory. One that is no number, as at the tip of a cone,
// counts as 0.
void linearisation_update(Linearisation *linear, const double *memory);

// False if the matrix is singular.
bool linearisation_factor(Linearisation *linear, double shift);

// Replaces `b` by x, for a right side of b plus `drift` times the rates' derivative by time.
void linearisation_solve(Linearisation *linear, double *b, double drift);
