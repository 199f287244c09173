// What is wrong with a user's input, and where. Collected here; only the command line prints.
#pragma once

#include "base/source.h"

#include <glib.h>
#include <stdbool.h>

typedef struct Diagnostics Diagnostics;

Diagnostics *diagnostics_new(void);
void diagnostics_free(Diagnostics *diagnostics);

// Each copies what it needs of the span's source. A repeat of an earlier message is dropped.
void diagnostics_error(Diagnostics *diagnostics, Span span, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void diagnostics_warning(Diagnostics *diagnostics, Span span, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

// These add to the latest error or warning: another place that is concerned, and what to do.
void diagnostics_note(Diagnostics *diagnostics, Span span, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void diagnostics_hint(Diagnostics *diagnostics, const char *format, ...) G_GNUC_PRINTF(2, 3);

int diagnostics_error_count(const Diagnostics *diagnostics);

// Removes the errors, with their notes and hints, and returns the first as one line, with its
// place. The caller frees it. NULL if there is none.
char *diagnostics_take_error(Diagnostics *diagnostics);

// Takes over the errors and warnings of `other`, which is left empty.
void diagnostics_absorb(Diagnostics *diagnostics, Diagnostics *other);

// Appends every message, with its source line, caret and hint.
void diagnostics_render(const Diagnostics *diagnostics, GString *out, bool colour);
void diagnostics_clear(Diagnostics *diagnostics);
