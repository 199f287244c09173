// Taylor coefficients of expressions, as expressions: automatic differentiation of any order, by
// the recurrences in Griewank and Walther, Evaluating Derivatives, chapter 13.
#pragma once

#include "expr/walk.h"

typedef struct Series Series;

// Coefficient k of a variable. It may ask for lower coefficients of any expression.
typedef Expr SeriesLeaf(Series *series, void *context, int variable, int k);

Series *series_new(Graph *graph, SeriesLeaf *leaf, void *context);
void series_free(Series *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Series, series_free)

// The kth derivative of `expr` over k!. Roots of blocks get a linear block for each order.
Expr series_term(Series *series, Expr expr, int k);

// Coefficient k, from 1, of what has the derivative `rate`.
Expr series_integrate(Series *series, Expr rate, int k);
