// Interval arithmetic. Ends are rounded to nearest, so a bound holds to within rounding.
#pragma once

// The numbers from `low` to `high`. Where nothing is known, or nothing is a number, all of them.
typedef struct {
    double low;
    double high;
} Interval;
