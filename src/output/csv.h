// The cells of RFC 4180 CSV.
#pragma once

#include "flat/flat.h"

// Quotes the text if need be. One that a spreadsheet would run as a formula gets a leading '.
void csv_append_text(GString *out, const char *text);

void csv_append_number(GString *out, double value);

// Appends each number after a comma.
void csv_append_numbers(GString *out, const double *values, int count);

// A value of a model: a number, 0 or 1 for a boolean, or one of its texts.
void csv_append_value(GString *out, const Flat *flat, ScalarType type, double value);

void csv_append_commas(GString *out, size_t count);
