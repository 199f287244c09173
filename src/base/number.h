// Numbers as text, the same in every locale.
#pragma once

#include <glib.h>

enum { NUMBER_SIZE = 32 };

// Writes the fewest digits that read back as `value`, with no NUL, and returns their end.
// Needs room for NUMBER_SIZE bytes.
char *number_write(char *out, double value);

// Appends `value` in a checked format of a string's hole, such as ".3f", or in the fewest digits
// if `format` is NULL.
void number_append(GString *out, double value, const char *format);
