// Where a definition can do something brief that the solver's steps know nothing of.
//
// A narrow peak or pulse of a formula lies where one of its inner terms turns or changes sign: the
// argument of an `exp`, a divisor, the difference of two sides that are compared. Those terms are
// smooth, so the places can be found, and a curve whose pieces end there cannot miss it.
#pragma once

#include "lab/machine.h"

// The inner terms of a variable's definition, and of those that it reads; NULL if it has none.
// They belong to the machine, whose run must have been prepared.
const GArray *hazards_of(Machine *machine, int variable);

// Sets `times` (double) to the places within a smooth stretch of the run, in order.
void hazards_locate(Machine *machine, const GArray *hazards, Instance *instance, double start,
                    double end, double scale, GArray *times);
