#include "output/chebyshev.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

enum { N = CHEBYSHEV_DEGREE, ROOT_ITERATIONS = 100 };

#define C1 0.98078528040323044913
#define C2 0.92387953251128675613
#define C3 0.83146961230254523708
#define C4 0.70710678118654752440
#define C5 0.55557023301960222474
#define C6 0.38268343236508977173
#define C7 0.19509032201612826785

// cos(k pi / 16)
static const double COSINES[2 * N] = {
    1,  C1,  C2,  C3,  C4,  C5,  C6,  C7,  0, -C7, -C6, -C5, -C4, -C3, -C2, -C1,
    -1, -C1, -C2, -C3, -C4, -C5, -C6, -C7, 0, C7,  C6,  C5,  C4,  C3,  C2,  C1,
};

double chebyshev_node(int j)
{
    return COSINES[N - j];
}

void chebyshev_fit(const double *values, int degree, double *coefficients)
{
    // Nodes j and N - j mirror each other, so even terms need their sums and odd ones differences.
    // The middle value is taken out, so that rounding scales with the variation alone.
    double middle = values[N / 2];
    double folded[2][N / 2];
    int stride = N / degree;
    for (int j = 0; j < N / 2; j += stride) {
        double weight = (j == 0 ? 1.0 : 2.0) / degree;
        folded[0][j] = weight * ((values[N - j] - middle) + (values[j] - middle));
        folded[1][j] = weight * (values[N - j] - values[j]);
    }
    for (int k = 0; k <= degree; k++) {
        double sum = 0;
        for (int j = 0; j < N / 2; j += stride) {
            sum += folded[k & 1][j] * COSINES[j * k & (2 * N - 1)];
        }
        coefficients[k] = k == 0 || k == degree ? sum / 2 : sum;
    }
    coefficients[0] += middle;
}

// Clenshaw's recurrence.
double chebyshev_value(const double *coefficients, int degree, double x)
{
    double next = 0;
    double after_next = 0;
    for (int k = degree; k > 0; k--) {
        double b = coefficients[k] - after_next + 2 * x * next;
        after_next = next;
        next = b;
    }
    return coefficients[0] + (x * next - after_next);
}

double chebyshev_radius(const double *coefficients, int degree)
{
    double radius = 0;
    for (int k = 1; k <= degree; k++) {
        radius += fabs(coefficients[k]);
    }
    return radius;
}

void chebyshev_derive(const double *coefficients, int degree, double *derivative)
{
    for (int k = degree - 1; k >= 0; k--) {
        double d = 2 * (k + 1) * coefficients[k + 1] + (k + 2 < degree ? derivative[k + 2] : 0);
        derivative[k] = k == 0 ? d / 2 : d;
    }
}

double chebyshev_integral(const double *coefficients, int degree, double from, double to)
{
    double primitive[N + 2] = {0};
    for (int k = 1; k <= degree + 1; k++) {
        double below = coefficients[k - 1] * (k == 1 ? 2 : 1);
        primitive[k] = (below - (k < degree ? coefficients[k + 1] : 0)) / (2 * k);
    }
    return chebyshev_value(primitive, degree + 1, to) -
           chebyshev_value(primitive, degree + 1, from);
}

// Newton's method, kept within a bracket on which the series is monotone.
static double close_in(const double *series, const double *slope, int degree, double low,
                       double high, bool rising)
{
    double x = (low + high) / 2;
    for (int i = 0; i < ROOT_ITERATIONS && high - low > DBL_EPSILON; i++) {
        double value = chebyshev_value(series, degree, x);
        double next = x - value / chebyshev_value(slope, degree - 1, x);
        if (value == 0 || fabs(next - x) <= DBL_EPSILON) {
            break;
        }
        *((value > 0) == rising ? &high : &low) = x;
        x = next > low && next < high ? next : (low + high) / 2;
    }
    return x;
}

// Between two roots of its derivative, a series has at most one root.
int chebyshev_roots(const double *coefficients, int degree, double *roots)
{
    if (degree < 1 || !(fabs(coefficients[0]) < chebyshev_radius(coefficients, degree))) {
        return 0;
    }
    double slope[N];
    double turns[N + 1];
    chebyshev_derive(coefficients, degree, slope);
    int turn_count = chebyshev_roots(slope, degree - 1, turns);
    turns[turn_count] = 1;

    int count = 0;
    double low = -1;
    bool negative = chebyshev_value(coefficients, degree, low) < 0;
    for (int i = 0; i <= turn_count; i++) {
        if ((chebyshev_value(coefficients, degree, turns[i]) < 0) != negative) {
            roots[count++] = close_in(coefficients, slope, degree, low, turns[i], negative);
            negative = !negative;
        }
        low = turns[i];
    }
    return count;
}
