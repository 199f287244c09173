// A model's parameters as the controls of the live page.
#pragma once

#include "eval/model.h"

// Appends them as a JSON array. A short vector of numbers has a control for each, such as "p0[1]".
void knobs_append_json(GString *out, const Setup *setup);

// The model of `setup` with the values that `settings` gives its controls: it maps their names to
// texts, none of which is evaluated, and is emptied. FAILURE, with an error, if one suits no
// control.
Value knobs_turn(Session *session, Value model, const Setup *setup, GHashTable *settings);
