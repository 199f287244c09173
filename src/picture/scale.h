// A scale: the stretch of numbers that an axis shows, and its round ticks.
#pragma once

#include "picture/figure.h"

#include <math.h>

enum { MAX_TICKS = 64, TICK_LABEL_SIZE = 32 };

typedef struct {
    double value;
    char label[TICK_LABEL_SIZE]; // "-0.5", "2e-9"; empty for a minor tick
} Tick;

typedef struct {
    Extent range; // never empty
    bool log;
    int count;
    Tick ticks[MAX_TICKS]; // rising
} Scale;

// What a scale does at an end that has no limit.
typedef enum {
    ENDS_TIGHT,  // it ends with the data
    ENDS_PADDED, // it leaves a little room
    ENDS_ROUND,  // it goes on to a tick
} Ends;

// A scale for `data` with at most about `intervals` steps between its labelled ticks.
Scale scale_fit(Extent data, const FigureAxis *axis, Ends ends, int intervals);

// A linear scale over exactly `range`, with a tick at each multiple of `step`.
Scale scale_stepped(Extent range, double step);

// The least of 1, 2 or 5 times a power of ten that is no less than `least`.
double round_step(double least);

// Widens one of two linear scales, which are `width` and `height` long, until their units are
// equal, and gives both the same ticks, at least `spacing` apart.
void scales_equalise(Scale *x, Scale *y, double width, double height, double spacing);

// Where a value lies: 0 at the low end and 1 at the high one. Not finite if it has no place.
static inline double scale_share(const Scale *scale, double value)
{
    Extent range = scale->range;
    if (scale->log) {
        return (log(value) - log(range.low)) / (log(range.high) - log(range.low));
    }
    return (value - range.low) / (range.high - range.low);
}
