// Interval arithmetic. Ends are rounded to nearest, so a bound holds to within rounding.
#pragma once

// The numbers from `low` to `high`. Where nothing is known, or nothing is a number, all of them.
typedef struct {
    double low;
    double high;
} Interval;

Interval interval_point(double x);
Interval interval_hull(Interval a, Interval b);
Interval interval_add(Interval a, Interval b);
Interval interval_sub(Interval a, Interval b);
Interval interval_mul(Interval a, Interval b);
Interval interval_div(Interval a, Interval b);
Interval interval_abs(Interval a);
Interval interval_pow(Interval a, Interval b);
Interval interval_sin(Interval a);
Interval interval_cos(Interval a);
Interval interval_tan(Interval a);
Interval interval_atan2(Interval y, Interval x);

// The range of a function that is monotone from `from` to `to` and undefined elsewhere.
Interval interval_monotone(double (*f)(double), Interval a, double from, double to);
