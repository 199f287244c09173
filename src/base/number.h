// Numbers as text, the same in every locale.
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { NUMBER_SIZE = 40 };

// Writes the fewest digits that read back as `value`, with no NUL, and returns their end.
// Needs room for NUMBER_SIZE bytes, and may scribble on all of them. Both zeros are "0".
char *number_write(char *out, double value);

// Whether `format` is one that a string's hole may have: a sign, a width, a dot, a precision and
// one of `f e g`, as in printf. Only the dot and the precision are needed.
bool number_format_is_valid(const char *format);

// Appends `value` in a checked format of a string's hole, such as ".3f", or in the fewest digits
// if `format` is NULL.
void number_append(GString *out, double value, const char *format);
