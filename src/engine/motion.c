// What the steppers share.
#include "base/clones.h"
#include "engine/kernel.h"
#include "engine/polynomial.h"

#include <float.h>
#include <string.h>

enum { ROOT_DEGREE = 5 }; // of the polynomials that are fitted to roots

double *motion_reserve(Motion *motion, int degree)
{
    Kernel *kernel = motion->kernel;
    if (degree > motion->room) {
        // Later motions of the kernel start with as much room, and so seldom move.
        const double *old = motion->memory;
        size_t kept = kernel->size + (size_t)(motion->room + 2) * kernel->track_count;
        motion->room = kernel->room = MAX(kernel->room, degree);
        motion->memory = ARENA_NEW(kernel->arena, double,
                                   kernel->size + (size_t)(motion->room + 2) * kernel->track_count);
        if (old) {
            memcpy(motion->memory, old, kept * sizeof(double));
        }
    }
    motion->degree = degree;
    return motion_piece(motion);
}

// Sizes are in the order of their bits, with NaN on top, and a maximum of integers runs on vectors.
HOT_CLONES double largest_size(const double *values, int count)
{
    int64_t largest = 0;
    for (int i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        largest = MAX(largest, bits & INT64_MAX);
    }
    double size;
    memcpy(&size, &largest, sizeof size);
    return size;
}

void motion_note_sizes(const Motion *motion, Control *control, const double *values,
                       const int *places, int count)
{
    for (int i = 0, n = 1; i < count; i += n) {
        Scale *scale = &control->scales[motion->kernel->scales[i]];
        n = places ? 1 : MIN(motion->kernel->stretches[i], count - i);
        double size = n > 1 ? largest_size(values + i, n) : fabs(values[places ? places[i] : i]);
        if (size > scale->size && size > 1e-300 && size <= DBL_MAX) {
            *scale = (Scale){size, 1 / size};
        }
    }
}

// Whether a state that sets off at a rate of its own is being driven back at the end of a step.
static bool overshoots(const Motion *motion, const double *ends, double h, int state)
{
    Kernel *kernel = motion->kernel;
    int count = kernel->system->state_count;
    g_autofree double *rates = g_new(double, 2 * (size_t)count);
    g_autofree double *memory = g_memdup2(motion->memory, kernel->size * sizeof(double));
    program_run(kernel_rates(kernel), memory, rates);
    memory[TIME_VARIABLE] += h;
    for (int i = 0; i < count; i++) {
        memory[kernel->tracks[i]] = ends[i];
    }
    program_run(kernel_rates(kernel), memory, rates + count);
    return rates[state] != 0 && rates[count + state] * ends[state] < 0;
}

static double worst_error(const Motion *motion, const Control *control, const double *errors,
                          const double *ends, double h, const double *rate_terms)
{
    // A state that is still zero has no scale to be right in; its first short step gives it one.
    double span = control->settings.until - control->settings.start;
    bool seeding = h <= 1e-14 * span;
    double worst = 0;
    for (int i = 0; i < motion->kernel->system->state_count; i++) {
        double size = control->scales[motion->kernel->scales[i]].size;
        double error = fabs(errors[i]) + 0 * ends[i];
        double excused = rate_terms ? 16 * DBL_EPSILON * h * rate_terms[i] : 0;
        double allowed = control->settings.tol * MAX(size, fabs(ends[i])) + excused;
        if (isnan(error)) {
            return NAN;
        }
        bool first = size <= 1e-6 * fabs(ends[i]) && ends[i] != 0;
        if (first && seeding && overshoots(motion, ends, h, i)) {
            return INFINITY;
        }
        if (error > worst * allowed && !(seeding && size <= 1e-6 * fabs(ends[i]))) {
            worst = error / allowed;
        }
    }
    return worst;
}

// Near a pole the rounding would excuse any error. It is told by steps that have collapsed, and by
// terms that still change within them.
static void drop_singular_terms(Motion *motion, const Control *control, const double *ends,
                                double h, double *terms)
{
    Kernel *kernel = motion->kernel;
    int count = kernel->system->state_count;
    g_autofree double *later = g_memdup2(terms, count * sizeof(double));
    if (h <= 1e-9 * (control->settings.until - control->settings.start)) {
        g_autofree double *memory = g_memdup2(motion->memory, kernel->size * sizeof(double));
        memory[TIME_VARIABLE] += h;
        for (int i = 0; i < count; i++) {
            memory[kernel->tracks[i]] = ends[i];
        }
        program_run(kernel_rate_terms(kernel), memory, later);
    }
    for (int i = 0; i < count; i++) {
        terms[i] = fabs(later[i] - terms[i]) <= 0.01 * terms[i] ? terms[i] : 0;
    }
}

// A position whose speed has never been more than rounding is no better known than that.
static void inherit_rounding(const Motion *motion, const Control *control, double h, double *terms)
{
    const Kernel *kernel = motion->kernel;
    const System *system = kernel->system;
    double span = control->settings.until - control->settings.start;
    for (int i = 0; i < system->state_count; i++) {
        Node rate = graph_node(system->graph, ITEMS(system->rates, Expr)[i]);
        int speed = rate.op == OP_VAR ? kernel->track_of[rate.a] : NONE;
        if (speed != NONE && speed < system->state_count &&
            control->scales[kernel->scales[speed]].size <= 16 * DBL_EPSILON * span * terms[speed]) {
            terms[i] += h * terms[speed];
        }
    }
}

// The huge terms of a stiff rate round along what decays at once, so that does not add up over the
// step. It stays near the rounding of the largest state.
static void damp_rounding(const Motion *motion, const Control *control, double h, double *terms)
{
    int count = motion->kernel->system->state_count;
    double largest = 0;
    for (int i = 0; i < count; i++) {
        largest = MAX(largest, control->scales[motion->kernel->scales[i]].size);
    }
    for (int i = 0; i < count; i++) {
        terms[i] = fmin(terms[i], 64 * largest / h);
    }
}

double motion_error(Motion *motion, const Control *control, const double *errors,
                    const double *ends, double h, bool stiff)
{
    double worst = worst_error(motion, control, errors, ends, h, NULL);
    if (worst > (motion->kernel->system->holds->len ? 0.1 : 1)) {
        // No step can do better than the rounding in the rates, which may be all that a state is.
        g_autofree double *terms = g_new(double, motion->kernel->system->state_count);
        program_run(kernel_rate_terms(motion->kernel), motion->memory, terms);
        drop_singular_terms(motion, control, ends, h, terms);
        inherit_rounding(motion, control, h, terms);
        // Under a hold all states may be rounding alone, and then give no measure of it.
        if (stiff && !motion->kernel->system->holds->len) {
            damp_rounding(motion, control, h, terms);
        }
        worst = worst_error(motion, control, errors, ends, h, terms);
    }
    return worst;
}

// Turns values at the points into the coefficients of the polynomial through them (Newton's form).
static void interpolate(const double *points, double *c)
{
    for (int k = 1; k <= ROOT_DEGREE; k++) {
        for (int j = ROOT_DEGREE; j >= k; j--) {
            c[j] = (c[j] - c[j - 1]) / (points[j] - points[j - k]);
        }
    }
    for (int k = ROOT_DEGREE - 1; k >= 0; k--) {
        for (int j = k; j < ROOT_DEGREE; j++) {
            c[j] -= points[k] * c[j + 1];
        }
    }
}

bool motion_fit_roots(Motion *motion, const Control *control)
{
    static const double CHEBYSHEV[ROOT_DEGREE + 1] = {0,         0.0954915, 0.3454915,
                                                      0.6545085, 0.9045085, 1};
    Kernel *kernel = motion->kernel;
    int states = kernel->system->state_count;
    int tracks = kernel->track_count;
    int roots = tracks - states;
    if (roots == 0) {
        return true;
    }
    int degree = motion->degree;
    double *piece = motion_reserve(motion, MAX(degree, ROOT_DEGREE));
    memset(piece + (size_t)(degree + 1) * tracks, 0,
           (size_t)(motion->degree - degree) * tracks * sizeof(double));
    g_autofree double *memory = g_memdup2(motion->memory, kernel->size * sizeof(double));
    g_autofree double *samples = g_new(double, (size_t)(ROOT_DEGREE + 1) * roots);
    double points[ROOT_DEGREE + 1];
    for (int j = 0; j <= ROOT_DEGREE; j++) {
        points[j] = CHEBYSHEV[j] * motion->length;
        memory[TIME_VARIABLE] = motion->memory[TIME_VARIABLE] + points[j];
        for (int i = 0; i < states; i++) {
            memory[kernel->tracks[i]] = polynomial_value(piece + i, tracks, degree, points[j]);
        }
        program_run(kernel_roots(kernel), memory, &samples[j * roots]);
        for (int i = 0; i < roots; i++) {
            memory[kernel->tracks[states + i]] = samples[j * roots + i];
        }
    }
    bool close = true;
    g_autofree double *terms = NULL;
    for (int i = 0; i < roots; i++) {
        double c[ROOT_DEGREE + 1];
        double size = control->scales[kernel->scales[states + i]].size;
        for (int j = 0; j <= ROOT_DEGREE; j++) {
            c[j] = samples[j * roots + i];
            size = MAX(size, fabs(c[j]));
        }
        motion_ends(motion)[states + i] = c[ROOT_DEGREE];
        interpolate(points, c);
        for (int k = 0; k <= motion->degree; k++) {
            piece[k * tracks + states + i] = k <= ROOT_DEGREE ? c[k] : 0;
        }
        // The last term, as a Chebyshev polynomial, is a generous measure of what is left out.
        double last = fabs(c[ROOT_DEGREE]) * pow(motion->length, ROOT_DEGREE) / 512;
        if (close && !(last <= MAX(100 * control->settings.tol * size, 1e-13))) {
            if (!terms) {
                terms = g_new(double, roots);
                program_run(kernel_root_terms(kernel), memory, terms);
            }
            close = last <= 16 * DBL_EPSILON * terms[i];
        }
    }
    return close;
}

bool motion_control(Motion *motion, Control *control, const Pair *pair, double shortest,
                    double longest)
{
    double span = control->settings.until - control->settings.start;
    double wanted = MAX(motion->proposal > 0 ? motion->proposal : 1e-3 * span, shortest);
    for (bool retried = false;; retried = true) {
        double h = MIN(wanted, longest);
        double error = pair->attempt(motion, control, h);
        double factor = isnan(error) ? 0.2 : CLAMP(0.85 * pow(error, -0.2), 0.1, retried ? 1 : 5);
        bool fixed = control->settings.step > 0;
        if (error <= 1 || (fixed && !isnan(error))) {
            pair->fill(motion, h);
            motion->length = h;
            motion->has_end = true;
            motion->deferred = false;
            if (motion_fit_roots(motion, control) || fixed) {
                motion->proposal = h < wanted && factor >= 1 ? MAX(wanted, h * factor) : h * factor;
                return true;
            }
            factor = 0.5;
        }
        control->statistics.rejected_steps++;
        wanted = h * factor;
        if (wanted < shortest) {
            return false;
        }
    }
}
