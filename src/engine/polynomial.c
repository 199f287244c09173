#include "engine/polynomial.h"

#include "base/clones.h"

#include <float.h>
#include <stdbool.h>
#include <string.h>

enum { DEEPEST = 200, LANES = 64, MOST_ITERATIONS = 200 };

HOT_CLONES void polynomials_evaluate(const double *c, int count, int degree, double x,
                                     const int *places, double *out)
{
    int i = 0;
    for (; i + LANES <= count; i += LANES) {
        double values[LANES];
        memcpy(values, &c[degree * count + i], sizeof values);
        for (int k = degree - 1; k >= 0; k--) {
            for (int j = 0; j < LANES; j++) {
                values[j] = fma(values[j], x, c[k * count + i + j]);
            }
        }
        for (int j = 0; j < LANES; j++) {
            out[places[i + j]] = values[j];
        }
    }
    for (; i < count; i++) {
        double value = c[degree * count + i];
        for (int k = degree - 1; k >= 0; k--) {
            value = fma(value, x, c[k * count + i]);
        }
        out[places[i]] = value;
    }
}

// The first x from 0 on after which c + b x + a x^2 is negative, where c is not.
static inline double quadratic_dip(double a, double b, double c)
{
    double discriminant = b * b - 4 * a * c;
    if (b < 0) {
        return discriminant > 0 ? 2 * c / (sqrt(discriminant) - b) : INFINITY;
    }
    return a < 0 ? (b + sqrt(discriminant)) / (-2 * a) : INFINITY;
}

// The one root between 0, where p is positive, and `high`, where it is negative. Halley's method,
// kept inside the bracket.
static inline double only_root(const double *c, int degree, double high)
{
    double low = 0;
    double x = quadratic_dip(degree > 1 ? c[2] : 0, c[1], c[0]);
    x = x < high ? x : high;
    for (int i = 0; i < MOST_ITERATIONS; i++) {
        double value = c[degree];
        double slope = 0;
        double bend = 0;
        for (int k = degree - 1; k >= 0; k--) {
            bend = fma(bend, x, slope);
            slope = fma(slope, x, value);
            value = fma(value, x, c[k]);
        }
        *(value > 0 ? &low : &high) = x;
        double change = value * slope / (slope * slope - value * bend);
        double next = x - change;
        // The error after a change d is about d^3 over the square of the distance to what bends.
        if (slope < 0 && fabs(change) <= 1e-6 * x && fabs(change * bend) <= 1e-6 * -slope) {
            return next;
        }
        x = next > low && next < high ? next : low + (high - low) / 2;
        if (x == low || x == high) {
            break;
        }
    }
    return high;
}

// What the terms can add to p and its first two derivatives, each times the power of `end` that
// makes it a value.
typedef struct {
    double end_value;
    double least; // of p
    double slope_spread;
    double bend_spread;
} Survey;

static inline Survey survey(const double *c, int degree, double end)
{
    Survey s = {c[0] + c[1] * end, c[0] + (c[1] < 0 ? c[1] * end : 0), 0, 0};
    double power = end;
    for (int k = 2; k <= degree; k++) {
        power *= end;
        double term = c[k] * power;
        s.end_value += term;
        s.least += term < 0 ? term : 0;
        s.slope_spread += k * fabs(term);
        s.bend_spread += k > 2 ? k * (k - 1) * fabs(term) : 0;
    }
    return s;
}

// Splits until each piece is positive, monotone or concave, and so has at most one root.
HOT_CLONES static double search(const double *c, int degree, double end, int depth)
{
    // A root at 0 itself is divided out.
    while (degree > 0 && c[0] == 0) {
        c++;
        degree--;
    }
    if (c[0] < 0 || degree == 0) {
        return c[0] < 0 ? 0 : INFINITY;
    }
    if (degree <= 2) {
        double dip = quadratic_dip(degree == 2 ? c[2] : 0, c[1], c[0]);
        if (dip <= end && (dip > DBL_MIN || c[0] < DBL_MIN)) {
            return dip;
        }
        if (dip > end && isfinite(c[1] * c[1]) && c[1] * c[1] + fabs(c[0] * c[degree]) > 1e-290) {
            return INFINITY;
        }
    }
    Survey s = survey(c, degree, end);
    if (!(s.least <= 0)) {
        return INFINITY;
    }
    bool single =
        fabs(c[1]) * end > s.slope_spread || (degree > 1 && -2 * c[2] * end * end > s.bend_spread);
    if (single || depth == DEEPEST) {
        return s.end_value >= 0 ? INFINITY : only_root(c, degree, end);
    }
    double half = end / 2;
    double dip = search(c, degree, half, depth + 1);
    if (dip <= half) {
        return dip;
    }
    double shifted[POLYNOMIAL_ROOM];
    memcpy(shifted, c, (degree + 1) * sizeof *c);
    polynomial_shift(shifted, degree, half);
    return half + search(shifted, degree, half, depth + 1);
}

double polynomial_first_dip(const double *c, int degree, double end)
{
    while (degree > 0 && c[degree] == 0) {
        degree--;
    }
    return search(c, degree, end, 0);
}
