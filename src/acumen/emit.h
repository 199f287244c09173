// From the translation of a settled world to a flat model.
#pragma once

#include "acumen/translation.h"

// Adds the variables, equations, clauses and drawings, and tells each cell its variables.
void emit_flat(Translation *t, Flat *flat);
