// What the fuzzing targets share. An input is a source text, then perhaps a NUL and a second text.
//
// No target touches the disk: the file "input.hyb" or "input.acm" is the first text, any other file
// is the second, and nothing can be written.
#pragma once

#include "base/diagnostics.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Serves the input until the next call, and starts its allowance of time.
void harness_begin(const uint8_t *data, size_t size);

// Whether the input has time left.
bool harness_poll(void *context);

// Aborts if something has failed without an error that says why. Renders and frees the messages.
void harness_end(Diagnostics *diagnostics, bool failed);
