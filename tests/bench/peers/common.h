// What the C and C++ peers share. Each is built with -DWORK_<workload>, takes one number as its
// argument, and prints the seconds of its solve and then the values that are checked.
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const double G = 9.81;

static inline double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void finish(double began, const double *values, int count)
{
    printf("%.6f\n", seconds() - began);
    for (int i = 0; i < count; i++) {
        printf("%.17g\n", values[i]);
    }
}

// The gas: disc i has x, y, x', y' at state[4 * i].
static const double RADIUS = 0.25;
static const double GAS_UNTIL = 20;

static inline void gas_start(double *state, int side)
{
    for (int i = 0; i < side * side; i++, state += 4) {
        int row = i / side;
        state[0] = i % side + 0.5;
        state[1] = row + 0.5;
        state[2] = cos(2.4 * i);
        state[3] = sin(2.4 * i);
    }
}

static inline void gas_impact(double *state, int i, int j)
{
    double *a = state + 4 * i;
    double *b = state + 4 * j;
    double mass_a = 1 + i % 3;
    double mass_b = 1 + j % 3;
    double d[] = {b[0] - a[0], b[1] - a[1]};
    double push = 2 * (d[0] * (b[2] - a[2]) + d[1] * (b[3] - a[3])) /
                  ((d[0] * d[0] + d[1] * d[1]) * (mass_a + mass_b));
    for (int k = 0; k < 2; k++) {
        a[2 + k] += push * mass_b * d[k];
        b[2 + k] -= push * mass_a * d[k];
    }
}
