// Square linear systems with a fixed pattern: dense elimination when small, KLU when large.
#pragma once

#include <stdbool.h>

typedef struct Lu Lu;

// Copies the pattern: column j has its entries from column_starts[j] up to column_starts[j + 1], in
// the given rows, each row at most once.
Lu *lu_new(int size, const int *column_starts, const int *rows);
void lu_free(Lu *lu);

// Factors the matrix with these entries, unless it is the one factored last. The result depends on
// the entries alone. False if one is not finite, or if rounding them could make the matrix
// singular; the scales of rows and columns do not matter to that.
bool lu_factor(Lu *lu, const double *entries);

// Replaces the right side `x` by the solution. The latest lu_factor succeeded.
void lu_solve(Lu *lu, double *x);

// The size of the terms in each row of a product: out = |matrix| |x|, for the latest entries.
void lu_term_sizes(const Lu *lu, const double *x, double *out);
