#include "exec/newton.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_ITERATIONS = 300, MOST_CUTS = 200, LONGEST_STRETCH = 256 };

// After a step this small beside its unknown, quadratic convergence leaves only rounding.
static const double LAST_STEP = 1e-11;

// A full step that leaves this share of the squared error is creeping, as down an exponential.
static const double CREEPING = 0.04;

// Another start: a multiple of the guess, and a value for unknowns whose guess is zero.
typedef struct {
    double multiple;
    double value;
} Start;

static const Start STARTS[] = {{1.001, 1e-3}, {1.1, 1}, {0, 0},    {0.1, 0.1},
                               {-1, -1},      {10, 10}, {1e3, 1e3}};

// Unknowns that were moved alike would keep any symmetry that makes the system singular.
static double nearby(double guess, int unknown, Start start)
{
    double spread = fmod((unknown + 1) * G_SQRT2, 1) / 2;
    return guess == 0 ? start.value * (1 - spread) : guess * start.multiple * (1 + spread * 1e-3);
}

typedef struct {
    const Newton *newton;
    int size;
    double *x;
    double *residuals;
    const double *entries;
    double *step; // to be subtracted
    double *trial;
    double *trial_residuals;
    double *next_step;
    double *sizes; // of the unknowns
    double *terms; // the size of each equation's
    double residual_norm;
    double step_norm;
    bool moved;
} Search;

static bool all_finite(const double *x, int size)
{
    bool finite = true;
    for (int i = 0; i < size; i++) {
        finite &= isfinite(x[i]) != 0;
    }
    return finite;
}

static bool all_within(const double *x, double share, const double *scales, int size)
{
    for (int i = 0; i < size; i++) {
        if (!(fabs(x[i]) <= share * fabs(scales[i]))) {
            return false;
        }
    }
    return true;
}

static double scaled_dot(const Search *search, const double *a, const double *b,
                         const double *scales)
{
    double sum = 0;
    for (int i = 0; i < search->size; i++) {
        sum += scales[i] > 0 ? a[i] / scales[i] * (b[i] / scales[i]) : 0 * a[i] * b[i]; // keeps NaN
    }
    return sum;
}

// Sets the scales against which the step and the residuals are measured.
static void measure(Search *search)
{
    for (int i = 0; i < search->size; i++) {
        search->sizes[i] = MAX(fabs(search->x[i]), fabs(search->x[i] - search->step[i]));
    }
    lu_term_sizes(search->newton->lu, search->sizes, search->terms);
    search->residual_norm = scaled_dot(search, search->residuals, search->residuals, search->terms);
    search->step_norm = scaled_dot(search, search->step, search->step, search->sizes);
}

static void solve(const Search *search, double *step, const double *residuals)
{
    memcpy(step, residuals, sizeof(double) * search->size);
    lu_solve(search->newton->lu, step);
}

// Evaluates at a multiple of the step, and returns the share of the squared error that is left.
// The error is that of the equations, or if that is less, of the unknowns (Deuflhard's natural
// test): the first alone crawls along curved valleys, and the second is misled by rounding.
static double try_step(Search *search, double length)
{
    for (int i = 0; i < search->size; i++) {
        search->trial[i] = search->x[i] - length * search->step[i];
    }
    double *residuals = search->trial_residuals;
    search->entries = search->newton->evaluate(search->newton->context, search->trial, residuals);
    double left = scaled_dot(search, residuals, residuals, search->terms) / search->residual_norm;
    if (left < CREEPING) {
        return left;
    }
    double *next = search->next_step;
    solve(search, next, residuals);
    return fmin(left, scaled_dot(search, next, next, search->sizes) / search->step_norm);
}

static void accept_trial(Search *search)
{
    memcpy(search->x, search->trial, sizeof(double) * search->size);
    memcpy(search->residuals, search->trial_residuals, sizeof(double) * search->size);
    search->moved = true;
}

// After a full step, goes on along the next one by the old Jacobian, which leaves the linear
// equations as they are. Its length doubles while that helps and passes no root.
static void stretch_step(Search *search, double left)
{
    accept_trial(search);
    solve(search, search->step, search->residuals);
    double best = 0;
    for (int length = 2; length <= LONGEST_STRETCH; length *= 2) {
        double next = try_step(search, length);
        if (!(next < left) ||
            scaled_dot(search, search->residuals, search->trial_residuals, search->terms) < 0) {
            break;
        }
        left = next;
        best = length;
    }
    try_step(search, best);
}

// Shortens the step until it helps. Cuts grow deeper, for a step may be absurdly long.
static bool cut_step(Search *search)
{
    double length = 1;
    for (int cut = 0; cut < MOST_CUTS; cut++) {
        length /= cut < MOST_CUTS / 4 ? 2 : 16;
        if (all_within(search->step, DBL_EPSILON / length, search->x, search->size)) {
            return false;
        }
        // Of an absurdly long step, the gain is lost in rounding.
        double left = try_step(search, length);
        if (left < 1 || (left == 1 && length < DBL_EPSILON)) {
            return true;
        }
    }
    return false;
}

static bool is_root(const Search *search)
{
    return search->newton->is_root(search->newton->context, search->x);
}

// Where the Jacobian is singular, a multiple root is accepted, but not a flat stretch.
static bool is_lone_root(const Search *search)
{
    for (int i = 0; i < search->size; i++) {
        search->trial[i] = nearby(search->x[i], i, STARTS[0]);
    }
    return is_root(search) && !search->newton->is_root(search->newton->context, search->trial);
}

// Finds the step from the present point. False if there is no need of another.
static bool aim(Search *search)
{
    int n = search->size;
    lu_term_sizes(search->newton->lu, search->x, search->terms);
    solve(search, search->step, search->residuals);

    // The second test serves unknowns whose value is zero but for rounding.
    if (all_within(search->step, LAST_STEP, search->x, n) ||
        all_within(search->residuals, 2 * DBL_EPSILON, search->terms, n)) {
        for (int i = 0; i < n; i++) {
            search->x[i] -= search->step[i];
        }
        return false;
    }
    return true;
}

static BlockOutcome iterate(Search *search)
{
    int n = search->size;
    const Newton *newton = search->newton;
    search->entries = newton->evaluate(newton->context, search->x, search->residuals);
    if (!all_finite(search->residuals, n)) {
        return BLOCK_DIVERGED;
    }
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        if (!lu_factor(newton->lu, search->entries)) {
            return is_lone_root(search) ? BLOCK_SOLVED
                   : search->moved      ? BLOCK_DIVERGED
                                        : BLOCK_SINGULAR;
        }
        if (!aim(search)) {
            return BLOCK_SOLVED;
        }
        measure(search);
        double left = try_step(search, 1);
        if (!(left < CREEPING)) {
            if (is_root(search)) {
                return BLOCK_SOLVED;
            }
            if (left < 1) {
                stretch_step(search, left);
            } else if (!cut_step(search)) {
                return BLOCK_DIVERGED;
            }
        }
        accept_trial(search);
    }
    return BLOCK_DIVERGED;
}

BlockOutcome newton_solve(const Newton *newton, double *x)
{
    int n = newton->size;
    double *work = newton->work;
    Search search = {
        .newton = newton,
        .size = n,
        .x = x,
        .residuals = work,
        .step = work + n,
        .trial = work + 2 * n,
        .trial_residuals = work + 3 * n,
        .next_step = work + 4 * n,
        .sizes = work + 5 * n,
        .terms = work + 6 * n,
    };
    const double *guess = memcpy(work + 7 * n, x, sizeof(double) * n);
    BlockOutcome outcome = iterate(&search);
    if (outcome == BLOCK_SOLVED || (search.moved && !all_within(guess, 0, guess, n))) {
        return outcome;
    }
    for (size_t start = 0; start < G_N_ELEMENTS(STARTS); start++) {
        for (int i = 0; i < n; i++) {
            x[i] = nearby(guess[i], i, STARTS[start]);
        }
        BlockOutcome next = iterate(&search);
        if (next == BLOCK_SOLVED) {
            return next;
        }
        outcome = search.moved ? BLOCK_DIVERGED : outcome;
    }
    return outcome;
}
