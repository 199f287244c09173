// Acumen 2016 as a second front end: from a `.acm` file to a flat model.
//
// The flat model spells out the objects that are alive. Every scalar of theirs is a state. One
// clause is Acumen's discrete round, one notes which equations are active for the next step, and
// one stores their values after it.
// Objects, the lengths of vectors and the simulator's settings are taken as they are now. A round
// that would change any of them, or would fail, asks for the model's successor instead: such rounds
// are worked out on numbers until the instant has settled, and what is alive then is translated
// afresh.
#pragma once

#include "base/diagnostics.h"
#include "flat/flat.h"

// Whether a file is to be read as Acumen.
bool acumen_is_file(const char *path);

// Translates the file, with the discrete phase of time 0 already done. `bindings` are texts such as
// "k = 2", ending in NULL.
// NULL on an error. The model has no parameters, and outlives its successors.
Flat *acumen_load(const char *path, const char *const *bindings, Diagnostics *diagnostics);

// A text that changes whenever the file or one that it includes does. The caller frees it.
char *acumen_digest(const char *path, Diagnostics *diagnostics);
