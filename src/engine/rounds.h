// The instants of a stepwise model.
#pragma once

#include "engine/world.h"

// The two parts of a stepwise model's instant: before and after the observer's `before`.
void rounds_begin(Run *run);
void rounds_settle(Run *run);

void rounds_report(Run *run, const GArray *notices);
