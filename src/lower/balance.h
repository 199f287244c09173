// Telling the user about too few and too many equations.
#pragma once

#include "lower/equations.h"
#include "lower/pattern.h"

// The pattern has a row for each equation and a column for each variable. Variable v is an unknown
// if `column_of[v]` is v.
bool balance_holds(Pattern pattern, Matching matching, const int *column_of);
void balance_report(const Equations *equations, Pattern pattern, Matching matching,
                    const int *column_of, Diagnostics *diagnostics);

// Appends "`a`, `b` and `c`" for the variables (int), cut short if they are many.
void append_names(GString *out, const GArray *variables, const GArray *which);

// Adds a note with `text` at each of the equations (int) that is not at `shown`, or at
// the first few.
void note_equations(const GArray *equations, const GArray *which, Span shown, const char *text,
                    Diagnostics *diagnostics);

extern const char SINGULAR_HINT[];
