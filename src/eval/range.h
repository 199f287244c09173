// Evenly spaced numbers that are not spelled out, so that any number of them takes no memory.
#pragma once

#include "eval/session.h"

#include <stdint.h>

// The numbers (first + i * step) / scale; or, with no scale, those of `linspace`.
typedef struct {
    double first;
    double step;
    double scale;
    double last; // as it was written
    int64_t count;
} Range;

Value range_at(const Range *range, int64_t index);

// The same as `session_compute`, but a formula that is a range or a `linspace` of numbers gives
// NOTHING, and sets `range`.
Value session_compute_range(Session *session, Module *module, const Formula *formula, Range *range);
