// Running bytecode on intervals.
#pragma once

#include "exec/code.h"

// An interval for each register, holding its present value. Free it with g_free.
Interval *bound_registers_new(const Code *code);

// Bounds the results of code without blocks.
void bound_code(const Code *code, Interval *registers, const Interval *in, Interval *out,
                const double *data);

// Runs the body of a block, from the numbers in the code's registers. The roots and every result
// are widened by their rounding, so the bounds show how much of a value rounding can explain.
void bound_rounding(const Code *code, const Stage *solve, Interval *registers, const double *data);
