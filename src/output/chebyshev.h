// Chebyshev series on [-1, 1], after Trefethen, "Approximation Theory and Approximation Practice".
#pragma once

enum { CHEBYSHEV_DEGREE = 16 }; // the highest

// Node j of the highest degree, from -1 up to 1. Those of half the degree are the even ones.
double chebyshev_node(int j);

// The `degree` + 1 coefficients of the series through the values at the nodes of that degree, which
// divides the highest. `values` is indexed by the nodes of the highest degree.
void chebyshev_fit(const double *values, int degree, double *coefficients);

double chebyshev_value(const double *coefficients, int degree, double x);

// How far the series can be from its first coefficient.
double chebyshev_radius(const double *coefficients, int degree);

// The `degree` coefficients of the derivative.
void chebyshev_derive(const double *coefficients, int degree, double *derivative);

double chebyshev_integral(const double *coefficients, int degree, double from, double to);

// Finds where the series changes sign, in order, and returns how many such places there are.
int chebyshev_roots(const double *coefficients, int degree, double *roots);
