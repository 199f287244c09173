// The constraints that the user has stated.
#pragma once

#include "engine/world.h"

// Moves the loose states onto the user's constraints. False if some are still broken.
bool island_meet_constraints(Run *run, Island *island);

// The same, and fails the run if the start values, or an event, break one.
void island_check_constraints(Run *run, Island *island);
