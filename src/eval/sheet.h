// Reading numbers from a CSV file as spreadsheets and instruments save it.
#pragma once

#include "base/diagnostics.h"

// Appends to `values` (double) the column that has that heading, and to `keys`, unless that is
// NULL, the first column, which must rise. There is at least one row. False, with an error, if
// the file is wrong or can be read in two ways. `span` is where it is asked for.
bool sheet_read(const char *path, const char *heading, GArray *keys, GArray *values, Span span,
                Diagnostics *diagnostics);
