#include "expr/interval.h"

#include <math.h>
#include <stdbool.h>

static const Interval EVERYTHING = {-INFINITY, INFINITY};

// The interval between two ends in either order.
static Interval between(double a, double b)
{
    if (a <= b) {
        return (Interval){a, b};
    }
    return b < a ? (Interval){b, a} : EVERYTHING;
}

static bool holds_zero(Interval a)
{
    return a.low <= 0 && a.high >= 0;
}

Interval interval_point(double x)
{
    return between(x, x);
}

Interval interval_hull(Interval a, Interval b)
{
    return (Interval){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

Interval interval_add(Interval a, Interval b)
{
    return between(a.low + b.low, a.high + b.high);
}

Interval interval_sub(Interval a, Interval b)
{
    return between(a.low - b.high, a.high - b.low);
}

// An infinite end stands for large finite numbers, so zero times it is zero.
static double product(double a, double b)
{
    return a == 0 || b == 0 ? 0 : a * b;
}

Interval interval_mul(Interval a, Interval b)
{
    return interval_hull(between(product(a.low, b.low), product(a.low, b.high)),
                         between(product(a.high, b.low), product(a.high, b.high)));
}

Interval interval_div(Interval a, Interval b)
{
    if (b.low == 0 && b.high > 0) {
        return interval_mul(a, (Interval){1 / b.high, INFINITY});
    }
    if (holds_zero(b)) {
        return EVERYTHING;
    }
    return interval_hull(between(a.low / b.low, a.low / b.high),
                         between(a.high / b.low, a.high / b.high));
}

Interval interval_abs(Interval a)
{
    Interval size = between(fabs(a.low), fabs(a.high));
    return (Interval){holds_zero(a) ? 0 : size.low, size.high};
}

Interval interval_pow(Interval a, Interval b)
{
    if (b.low == b.high && b.low == floor(b.low)) {
        Interval base = fmod(b.low, 2) == 0 ? interval_abs(a) : a;
        Interval power = between(pow(base.low, fabs(b.low)), pow(base.high, fabs(b.low)));
        return b.low < 0 ? interval_div((Interval){1, 1}, power) : power;
    }
    Interval exponent = interval_mul(b, interval_monotone(log, a, 0, INFINITY));
    return interval_monotone(exp, exponent, -INFINITY, INFINITY);
}

// Whether `a` holds `point` plus a whole number of periods.
static bool passes(Interval a, double point, double period)
{
    return floor((a.high - point) / period) >= (a.low - point) / period;
}

static Interval wave(double (*f)(double), Interval a, double crest)
{
    if (!(a.high - a.low < 2 * M_PI)) {
        return (Interval){-1, 1};
    }
    Interval ends = between(f(a.low), f(a.high));
    return (Interval){passes(a, crest + M_PI, 2 * M_PI) ? -1 : ends.low,
                      passes(a, crest, 2 * M_PI) ? 1 : ends.high};
}

Interval interval_sin(Interval a)
{
    return wave(sin, a, M_PI_2);
}

Interval interval_cos(Interval a)
{
    return wave(cos, a, 0);
}

Interval interval_tan(Interval a)
{
    return passes(a, M_PI_2, M_PI) ? EVERYTHING : between(tan(a.low), tan(a.high));
}

Interval interval_atan2(Interval y, Interval x)
{
    if (x.low <= 0 && y.low < 0 && y.high >= 0) {
        return (Interval){-M_PI, M_PI};
    }
    return interval_hull(between(atan2(y.low, x.low), atan2(y.low, x.high)),
                         between(atan2(y.high, x.low), atan2(y.high, x.high)));
}

Interval interval_monotone(double (*f)(double), Interval a, double from, double to)
{
    if (a.high < from || a.low > to) {
        return EVERYTHING;
    }
    return between(f(a.low < from ? from : a.low), f(a.high > to ? to : a.high));
}
