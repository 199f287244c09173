// The Dormand-Prince pair of orders 5 and 4, with its dense output of order 4
// (Hairer, Nørsett and Wanner, Solving Ordinary Differential Equations I, sections II.5 and II.6).
#include "base/clones.h"
#include "engine/kernel.h"

#include <math.h>

enum { STAGES = 7, DEGREE = 4 };

static const double NODES[STAGES] = {0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1};

// The last row is the step itself.
static const double WEIGHTS[STAGES][STAGES] = {
    {0},
    {1.0 / 5},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
};

static const double ERROR[STAGES] = {
    71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40,
};

static const double DENSE[STAGES] = {
    -12715105075.0 / 11282082432,  0,
    87487479700.0 / 32700410799,   -10690763975.0 / 1880347072,
    701980252875.0 / 199316789632, -1453857185.0 / 822651844,
    69997945.0 / 29380423,
};

// Each array is by state. Stages after the first are kept less the first, so that a constant rate
// gives an exact line.
typedef struct Dopri {
    double *stages; // [STAGES][states]
    double *start;
    double *mean; // slope over the step, less the first stage
    double *scratch;
} Dopri;

static Dopri *dopri_of(Kernel *kernel)
{
    if (!kernel->dopri) {
        size_t n = kernel->system->state_count;
        double *space = ARENA_NEW(kernel->arena, double, (STAGES + 3) * n);
        kernel->dopri = ARENA_NEW(kernel->arena, Dopri, 1);
        *kernel->dopri = (Dopri){space + 3 * n, space, space + n, space + 2 * n};
    }
    return kernel->dopri;
}

HOT_CLONES static void combine(const double *restrict stages, int n, const double *weights,
                               int count, double *restrict out)
{
    for (int i = 0; i < n; i++) {
        out[i] = 0;
    }
    for (int j = 1; j < count; j++) {
        for (int i = 0; i < n; i++) {
            out[i] = fma(weights[j], stages[(size_t)j * n + i], out[i]);
        }
    }
}

static double attempt(Motion *motion, Control *control, double h)
{
    Dopri *dopri = motion->kernel->dopri;
    Kernel *kernel = motion->kernel;
    int n = kernel->system->state_count;
    double *memory = motion->memory;
    double *ends = motion_ends(motion);
    double start = memory[TIME_VARIABLE];
    for (int s = 1; s < STAGES; s++) {
        double *stage = dopri->stages + (size_t)s * n;
        combine(dopri->stages, n, WEIGHTS[s], s, dopri->mean);
        for (int i = 0; i < n; i++) {
            ends[i] = dopri->start[i] + h * (NODES[s] * dopri->stages[i] + dopri->mean[i]);
            memory[kernel->tracks[i]] = ends[i];
        }
        memory[TIME_VARIABLE] = start + NODES[s] * h;
        program_run(kernel_rates(kernel), memory, stage);
        for (int i = 0; i < n; i++) {
            stage[i] -= dopri->stages[i];
        }
    }
    control->statistics.evaluations += STAGES - 1;
    memory[TIME_VARIABLE] = start;
    combine(dopri->stages, n, ERROR, STAGES, dopri->scratch);
    for (int i = 0; i < n; i++) {
        memory[kernel->tracks[i]] = dopri->start[i];
        dopri->scratch[i] *= h;
    }
    return motion_error(motion, control, dopri->scratch, ends, h, false);
}

static void fill_piece(Motion *motion, double h)
{
    Dopri *dopri = motion->kernel->dopri;
    int n = motion->kernel->system->state_count;
    size_t count = motion->kernel->track_count;
    double *piece = motion_reserve(motion, DEGREE);
    double inverse = 1 / h;
    combine(dopri->stages, n, DENSE, STAGES, dopri->scratch);
    for (int i = 0; i < n; i++) {
        double quartic = dopri->scratch[i];
        double cubic = 2 * dopri->mean[i] - dopri->stages[(size_t)(STAGES - 1) * n + i];
        piece[i] = dopri->start[i];
        piece[count + i] = dopri->stages[i];
        piece[2 * count + i] = (dopri->mean[i] + cubic + quartic) * inverse;
        piece[3 * count + i] = -(cubic + 2 * quartic) * inverse * inverse;
        piece[4 * count + i] = quartic * inverse * inverse * inverse;
    }
}

bool dopri_step(Motion *motion, Control *control, double shortest, double longest)
{
    Kernel *kernel = motion->kernel;
    Dopri *dopri = dopri_of(kernel);
    motion_note_sizes(motion, control, motion->memory, kernel->tracks, kernel->track_count);
    for (int i = 0; i < kernel->system->state_count; i++) {
        dopri->start[i] = motion->memory[kernel->tracks[i]];
    }
    program_run(kernel_rates(kernel), motion->memory, dopri->stages);
    control->statistics.evaluations++;
    return motion_control(motion, control, &(Pair){attempt, fill_piece}, shortest, longest);
}
