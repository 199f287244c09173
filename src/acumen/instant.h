// The discrete phase on numbers, for the instants at which a world changes its shape.
#pragma once

#include "acumen/translation.h"

// Creates Main and the simulator in an empty world. False on an error.
bool instant_begin(World *world, Flat *flat, Diagnostics *diagnostics);

// Runs rounds until one changes nothing, and returns the translation of the world as it is then.
// What is to be reported goes to the `opening` of `flat`, in whose arena the world lives.
// NULL on an error.
Translation *instant_settle(World *world, Flat *flat, Diagnostics *diagnostics);
