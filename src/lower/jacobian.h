// The derivatives of a system's rates, as a sparse matrix.
//
// The derivatives by the states alone would be dense wherever a block or a wide sum feeds many
// rates. So the roots of blocks and such sums get rows and columns of their own, after the states':
// a row is a state's rate, or else something that stays zero.
#pragma once

#include "lower/system.h"

typedef struct {
    Graph *graph; // its arena holds the rest
    int size;
    Expr *rates;        // [states]
    Expr *by_time;      // [size]
    int *column_starts; // [size + 1]
    int *rows;
    Expr *entries;
    int *diagonal; // [states] where in `entries` each stands, even if it is zero
} Jacobian;

// The caller frees its graph.
Jacobian jacobian_of(const System *system);
