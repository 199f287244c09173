// Telling the user why a run cannot go on.
#pragma once

#include "engine/world.h"

// Fails the run with an error that gives the time. Only the first failure is kept.
void run_fail(Run *run, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);

// The name of a slot, with that of the member that it belongs to. The caller frees it.
char *island_slot_name(const Run *run, const Island *island, int slot);

// Fails the run if a variable is not a number now, or a block cannot be solved. True if it did.
bool island_fail_values(Run *run, Island *island);

// Fails the run if the argument of a function has left its domain. True if it did.
bool island_fail_domain(Run *run, Island *island);

// Fails the run because no step can be taken, or a state has ceased to be finite.
void island_fail_motion(Run *run, Island *island);
