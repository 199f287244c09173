// The options of a run: one table serves `settings`, `simulate` and the command line.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    METHOD_AUTO,
    METHOD_RK4,
    METHOD_EULER,
    METHOD_RK45,
    METHOD_TAYLOR,
    METHOD_STIFF
} Method;

typedef enum { ROWS_ALL, ROWS_GRID, ROWS_LAST } Rows;

typedef struct {
    double start;
    double until;
    double every; // 0: a five-hundredth of the span
    double step;  // 0: the error is controlled
    double tol;
    Method method;
    bool sampled; // conditions are looked at only at the ends of fixed steps
    uint64_t seed;
    Rows rows;
} Settings;

Settings settings_default(void);
