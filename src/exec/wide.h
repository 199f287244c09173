// Elementary functions on vector lanes, with the bits of the table of operations.
#pragma once

#include <stdbool.h>

// Applies an operation of one operand to STRIP numbers. False if this processor has no vector form
// of it.
bool wide_apply(int op, double *result, const double *a);
