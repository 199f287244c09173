// Acumen's functions and constants.
#pragma once

#include "acumen/term.h"
#include "base/suggest.h"

// `name(arguments...)`, where `arguments` is a vector.
const Term *builtins_call(Translation *t, const char *name, const Term *arguments, Span span);

// The constant of that name, or NULL with no hazard.
const Term *builtins_constant(Translation *t, const char *name, Span span);

bool builtins_has_function(const char *name);
bool builtins_has_constant(const char *name);

// Why a name that Acumen knows cannot be used, or NULL.
const char *builtins_refusal(const char *name);

void builtins_suggest(Suggestion *suggestion);
