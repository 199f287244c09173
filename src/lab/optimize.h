// Roots and minima of functions that are costly and known only by their values.
#pragma once

#include <stdbool.h>

// Returns false to end the search. `x` has one number, or as many as the box.
typedef bool Objective(void *context, const double *x, double *value);

typedef enum {
    SEARCH_FOUND,
    SEARCH_ENDED,     // by the function
    SEARCH_NO_ROOT,   // no change of sign was seen
    SEARCH_POLE,      // the sign changes at `x` by way of infinity
    SEARCH_UNSETTLED, // it ran out of evaluations
} SearchOutcome;

// Where f changes sign between `low` and `high`, to a few ulp.
SearchOutcome find_root(Objective *f, void *context, double low, double high, double *x);

// Where f is least within the box. It surveys the box coarsely, then descends from the best point.
SearchOutcome find_minimum(Objective *f, void *context, int size, const double *low,
                           const double *high, double *x);
