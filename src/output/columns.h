// Choosing variables by name, as `--vars` does.
#pragma once

#include "engine/run.h"

// Whether `pattern` selects the column `name`. It may be that name or an object or vector above it;
// `*` stands for any characters, and `.x`, `.y` and `.z` for the first three elements.
bool pattern_selects(const char *pattern, const char *name);

// Whether `pattern` could select a column of a member of one of the model's tables.
bool pattern_reaches_members(const char *pattern, const Flat *flat);

// Reports that `pattern` selects nothing, and suggests one of the root's columns.
void pattern_report_unused(const char *pattern, const Flat *flat, Diagnostics *diagnostics);

// Appends the name in a trace of one of the instance's variables, such as "balls[3].p[0]".
void column_append_name(GString *out, const Run *run, const Instance *instance, const char *name);

// A probe for `count` of the own variables of one class. Adds their nodes to the model's graph,
// if they are not there yet.
Probe *columns_probe(Run *run, const Flat *flat, const int *variables, int count);
