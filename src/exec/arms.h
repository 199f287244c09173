// Skipping what only the unchosen arm of a select reads.
#pragma once

#include "exec/code.h"

typedef struct Arms Arms;

// The register that holds a value, or 0 if it has not been computed yet.
typedef int RegisterOf(void *context, int value);

// Lives in the tape's arena, and adds its skips to `instructions`.
Arms *arms_new(const Tape *tape, GArray *instructions, RegisterOf *register_of, void *context);

// Comes before the instruction of each scalar value: ends and begins skips, so that it lies in
// those of its arms.
void arms_enter(Arms *arms, int value, int cost);

// Ends all skips, as the end of a stage must.
void arms_leave(Arms *arms);
