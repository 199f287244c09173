// The stiff stepper: Rodas5P, a Rosenbrock method of order 5 with dense output of order 4
// (Steinebach, "Construction of Rosenbrock-Wanner method Rodas5P", BIT 63, 2023). Stage s solves
//
//     (1 / (GAMMA h) - J) k_s = f(t + node h, y + sum a_j k_j) + sum c_j k_j / h + drift h df/dt.
//
// The end of a stiff step can be right while the polynomial that leads there is not. So one more
// stage, of the same form, takes the polynomial's defect inside the step, and yields its error.
#include "base/clones.h"
#include "engine/linearisation.h"
#include "engine/polynomial.h"
#include "expr/matrix.h"
#include "lower/rounding.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    METHOD_STAGES = 8,
    STAGES = 9,
    DEGREE = 4,
    LARGEST_UNROLLED = 5, // states; up to here the whole step is one program
};

// What a step yields for each state. The terms are of the polynomial in the share of the step.
enum { RESULT_TERMS, RESULT_CHANGE = DEGREE, RESULT_ERROR, RESULT_DEFECT, RESULTS };

static const double GAMMA = 0.21193756319429014;
static const double DEFECT_NODE = 0.4;

// A diode's current is its voltage over a tiny resistance, so an error within the tolerance of the
// states could be all of it. The error of a knee is kept within this share of its size.
static const double KNEE_TOLERANCE = 1e-3;
static const double KNEE_ROUNDING = 32 * DBL_EPSILON;

typedef struct {
    double node;
    double drift;
    double a[STAGES];
    double c[STAGES];
} Stage;

#define LAST_POINT                                                                                 \
    -7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256,              \
        0.030198172008377946

static const Stage METHOD[METHOD_STAGES] = {
    {0, 0.21193756319429014, {0}, {0}},
    {0.6358126895828704, -0.42387512638858027, {3}, {-14.155112264123755}},
    {0.4095798393397535,
     -0.3384627126235924,
     {2.849394379747939, 0.45842242204463923},
     {-17.97296035885952, -2.859693295451294}},
    {0.9769306725060716,
     1.8046452872882734,
     {-6.954028509809101, 2.489845061869568, -10.358996098473584},
     {147.12150275711716, -1.41221402718213, 71.68940251302358}},
    {0.4288403609558664,
     2.325825639765069,
     {2.8029986275628964, 0.5072464736228206, -0.3988312541770524, -0.04721187230404641},
     {165.43517024871676, -0.4592823456491126, 42.90938336958603, -5.961986721573306}},
    {1,
     0,
     {LAST_POINT},
     {24.854864614690072, -3.0009227002832186, 47.4931110020768, 5.5814197821558125,
      -0.6610691825249471}},
    {1,
     0,
     {LAST_POINT, 1},
     {30.91273214028599, -3.1208243349937974, 77.79954646070892, 34.28646028294783,
      -19.097331116725623, -28.087943162872662}},
    {1,
     0,
     {LAST_POINT, 1, 1},
     {37.80277123390563, -3.2571969029072276, 112.26918849496327, 66.9347231244047,
      -40.06618937091002, -54.66780262877968, -9.48861652309627}},
};

static const double CHANGE[METHOD_STAGES] = {LAST_POINT, 1, 1, 1};

// y(x h) = y + x (change + (1 - x) (d0 + x d1 + x^2 d2))
static const double DENSE[DEGREE - 1][METHOD_STAGES] = {
    {25.948786856663858, -2.5579724845846235, 10.433815404888879, -2.3679251022685204,
     0.524948541321073, 1.1241088310450404, 0.4272876194431874, -0.17202221070155493},
    {-9.91568850695171, -0.9689944594115154, 3.0438037242978453, -24.495224566215796,
     20.176138334709044, 15.98066361424651, -6.789040303419874, -6.710236069923372},
    {11.419903575922262, 2.8879645146136994, 72.92137995996029, 80.12511834622643,
     -52.072871366152654, -59.78993625266729, -0.15582684282751913, 4.883087185713722},
};

typedef struct Rosenbrock {
    Stage stages[STAGES];
    double weights[RESULTS][STAGES];
    int states;
    double *results; // [RESULTS][states]
    Program *knees;  // the value of each, and the size of its terms; NULL if there are none
    int knee_count;
    double *seen;   // [3][2 * knee_count]
    Program *whole; // the step, of the length in the kernel's first step slot; or NULL, and then:
    Linearisation *linear;
    int size;
    double *k;       // [STAGES][size]
    double *start;   // [states]
    double *scratch; // [states]
} Rosenbrock;

static void complete_tableau(Rosenbrock *method)
{
    memcpy(method->stages, METHOD, sizeof METHOD);
    Stage *check = &method->stages[METHOD_STAGES];
    check->node = DEFECT_NODE;
    for (int j = 0; j < METHOD_STAGES; j++) {
        double power = 1;
        for (int k = 0; k < DEGREE; k++) {
            double weight =
                (k < DEGREE - 1 ? DENSE[k][j] : 0) - (k > 0 ? DENSE[k - 1][j] : -CHANGE[j]);
            method->weights[RESULT_TERMS + k][j] = weight;
            check->c[j] -= (k + 1) * power * weight;
            power *= DEFECT_NODE;
            check->a[j] += power * weight;
        }
        method->weights[RESULT_CHANGE][j] = CHANGE[j];
    }
    method->weights[RESULT_ERROR][METHOD_STAGES - 1] = 1;
    method->weights[RESULT_DEFECT][METHOD_STAGES] = 1;
}

// The step of a small system, as expressions.
typedef struct {
    const Kernel *kernel;
    const Jacobian *jacobian;
    Graph *graph;
    int n;
    Expr h;
    Expr inverse[LARGEST_UNROLLED][LARGEST_UNROLLED];
    Expr k[STAGES][LARGEST_UNROLLED];
} Unrolled;

static Expr add_stages(const Unrolled *step, Expr sum, const double *weights, int state)
{
    Graph *g = step->graph;
    for (int j = 0; j < STAGES; j++) {
        sum = expr_add(g, sum, expr_mul(g, expr_const(g, weights[j]), step->k[j][state]));
    }
    return sum;
}

// See `linearisation_update`.
static Expr finite_or_zero(Graph *g, Expr x)
{
    return expr_select(g, expr_less(g, expr_abs(g, x), expr_const(g, INFINITY)), x, ZERO);
}

static void unroll_inverse(Unrolled *step)
{
    Graph *g = step->graph;
    const Jacobian *jacobian = step->jacobian;
    int n = step->n;
    Expr rows[2 * LARGEST_UNROLLED * LARGEST_UNROLLED] = {ZERO};
    for (int j = 0; j < n; j++) {
        for (int k = jacobian->column_starts[j]; k < jacobian->column_starts[j + 1]; k++) {
            rows[jacobian->rows[k] * 2 * n + j] =
                expr_neg(g, finite_or_zero(g, jacobian->entries[k]));
        }
        Expr *diagonal = &rows[j * 2 * n + j];
        *diagonal = expr_add(g, expr_div(g, expr_const(g, 1 / GAMMA), step->h), *diagonal);
        diagonal[n] = ONE;
    }
    matrix_eliminate(g, rows, n, n);
    for (int i = 0; i < n; i++) {
        memcpy(step->inverse[i], &rows[i * 2 * n + n], n * sizeof(Expr));
    }
}

static void unroll_stage(Unrolled *step, const Stage *stage, Expr *k)
{
    Graph *g = step->graph;
    g_autoptr(NodeMap) point = node_map_new();
    Expr time = expr_var(g, TIME_VARIABLE);
    node_map_set(point, time, expr_add(g, time, expr_mul(g, expr_const(g, stage->node), step->h)));
    for (int i = 0; i < step->n; i++) {
        Expr state = expr_var(g, step->kernel->tracks[i]);
        node_map_set(point, state, add_stages(step, state, stage->a, i));
    }
    Expr sides[LARGEST_UNROLLED];
    for (int i = 0; i < step->n; i++) {
        Expr drift = expr_mul(g, expr_mul(g, expr_const(g, stage->drift), step->h),
                              finite_or_zero(g, step->jacobian->by_time[i]));
        Expr memory = expr_mul(g, add_stages(step, ZERO, stage->c, i), expr_div(g, ONE, step->h));
        Expr rate = rewrite(&(Rewriter){g, g, .done = point}, step->jacobian->rates[i]);
        sides[i] = expr_add(g, expr_add(g, drift, memory), rate);
    }
    for (int i = 0; i < step->n; i++) {
        for (int j = 0; j < step->n; j++) {
            k[i] = expr_add(g, k[i], expr_mul(g, step->inverse[i][j], sides[j]));
        }
    }
}

static void build_unrolled(Rosenbrock *method, Kernel *kernel, const Jacobian *jacobian)
{
    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(Expr));
    Unrolled step = {.kernel = kernel,
                     .jacobian = jacobian,
                     .graph = jacobian->graph,
                     .n = method->states,
                     .h = expr_var(jacobian->graph, kernel->step_slots)};
    unroll_inverse(&step);
    for (int s = 0; s < STAGES; s++) {
        unroll_stage(&step, &method->stages[s], step.k[s]);
    }
    for (int result = 0; result < RESULTS; result++) {
        for (int i = 0; i < step.n; i++) {
            PUSH(outputs, Expr, add_stages(&step, ZERO, method->weights[result], i));
        }
    }
    method->whole = kernel_program(kernel, step.graph, outputs, NULL, true);
}

static void build_sparse(Rosenbrock *method, Kernel *kernel, const Jacobian *jacobian)
{
    method->linear = linearisation_of(kernel, jacobian);
    method->size = linearisation_size(method->linear);
    method->k = ARENA_NEW(kernel->arena, double, STAGES * method->size);
}

static void build_knees(Rosenbrock *method, Kernel *kernel)
{
    const System *system = kernel->system;
    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(Expr));
    g_autoptr(NodeMap) terms = node_map_new();
    g_autoptr(Expansion) expansion = expansion_of_motion(system, NULL);
    for (int i = 0; i < LENGTH(system->guards); i++) {
        const Guard *guard = system_guard(system, i);
        if (guard->knee && guard->steers && guard->degree) {
            Expr value = expansion_term(expansion, guard->value, 0);
            PUSH(outputs, Expr, value);
            PUSH(outputs, Expr, rounding_of(expansion->graph, value, terms));
            method->knee_count++;
        }
    }
    if (method->knee_count > 0) {
        method->knees = kernel_program(kernel, expansion->graph, outputs, NULL, false);
        method->seen = ARENA_NEW(kernel->arena, double, 3 * outputs->len);
    }
}

static Rosenbrock *rosenbrock_of(Kernel *kernel)
{
    if (kernel->rosenbrock) {
        return kernel->rosenbrock;
    }
    Rosenbrock *method = kernel->rosenbrock = ARENA_NEW(kernel->arena, Rosenbrock, 1);
    complete_tableau(method);
    method->states = kernel->system->state_count;
    method->results = ARENA_NEW(kernel->arena, double, RESULTS * method->states);
    method->start = ARENA_NEW(kernel->arena, double, method->states);
    method->scratch = ARENA_NEW(kernel->arena, double, method->states);
    build_knees(method, kernel);
    Jacobian jacobian = jacobian_of(kernel->system);
    if (jacobian.size == method->states && jacobian.size <= LARGEST_UNROLLED) {
        build_unrolled(method, kernel, &jacobian);
    } else {
        build_sparse(method, kernel, &jacobian);
    }
    graph_free(jacobian.graph);
    return method;
}

// Adds `factor` times a sum of the first `count` stages to `out`.
HOT_CLONES static void accumulate(const Rosenbrock *method, const double *weights, int count,
                                  double factor, double *restrict out)
{
    for (int j = 0; j < count; j++) {
        const double *restrict k = method->k + (size_t)j * method->size;
        double weight = factor * weights[j];
        for (int i = 0, n = weight == 0 ? 0 : method->states; i < n; i++) {
            out[i] = fma(weight, k[i], out[i]);
        }
    }
}

static void place_states(Motion *motion, const double *states, double time)
{
    for (int i = 0; i < motion->kernel->system->state_count; i++) {
        motion->memory[motion->kernel->tracks[i]] = states[i];
    }
    motion->memory[TIME_VARIABLE] = time;
}

static bool step_sparse(Rosenbrock *method, Motion *motion, double h)
{
    if (!linearisation_factor(method->linear, 1 / (GAMMA * h))) {
        return false;
    }
    size_t n = method->states;
    double time = motion->memory[TIME_VARIABLE];
    for (int s = 0; s < STAGES; s++) {
        const Stage *stage = &method->stages[s];
        double *k = method->k + (size_t)s * method->size;
        memcpy(method->scratch, method->start, n * sizeof(double));
        accumulate(method, stage->a, s, 1, method->scratch);
        place_states(motion, method->scratch, time + stage->node * h);
        program_run(kernel_rates(motion->kernel), motion->memory, k);
        accumulate(method, stage->c, s, 1 / h, k);
        linearisation_solve(method->linear, k, stage->drift * h);
    }
    place_states(motion, method->start, time);
    memset(method->results, 0, RESULTS * n * sizeof(double));
    for (int result = 0; result < RESULTS; result++) {
        accumulate(method, method->weights[result], STAGES, 1, method->results + result * n);
    }
    return true;
}

// How far the error inside the step moves the knees, over what is allowed.
static double knee_error(Rosenbrock *method, Motion *motion, double h)
{
    size_t n = method->states;
    size_t count = 2 * (size_t)method->knee_count;
    double time = motion->memory[TIME_VARIABLE];
    double *first = method->seen;
    double *inside = first + count;
    double *corrected = inside + count;
    program_run(method->knees, motion->memory, first);
    for (size_t i = 0; i < n; i++) {
        const double *terms = method->results + RESULT_TERMS * n + i;
        method->scratch[i] = method->start[i] +
                             DEFECT_NODE * polynomial_value(terms, (int)n, DEGREE - 1, DEFECT_NODE);
    }
    place_states(motion, method->scratch, time + DEFECT_NODE * h);
    program_run(method->knees, motion->memory, inside);
    for (size_t i = 0; i < n; i++) {
        method->scratch[i] += method->results[RESULT_DEFECT * n + i];
    }
    place_states(motion, method->scratch, time + DEFECT_NODE * h);
    program_run(method->knees, motion->memory, corrected);
    place_states(motion, method->start, time);

    double worst = 0;
    for (size_t i = 0; i < count; i += 2) {
        double allowed = KNEE_TOLERANCE * (fabs(first[i]) + fabs(corrected[i])) +
                         KNEE_ROUNDING * corrected[i + 1];
        worst = fmax(worst, fabs(inside[i] - corrected[i]) / allowed);
    }
    return worst;
}

static double attempt(Motion *motion, Control *control, double h)
{
    Rosenbrock *method = motion->kernel->rosenbrock;
    const Kernel *kernel = motion->kernel;
    control->statistics.evaluations += STAGES;
    if (method->whole) {
        motion->memory[kernel->step_slots] = h;
        program_run(method->whole, motion->memory, method->results);
    } else if (!step_sparse(method, motion, h)) {
        return NAN;
    }
    size_t n = method->states;
    double *ends = motion_ends(motion);
    double *errors = method->results + RESULT_ERROR * n;
    for (size_t i = 0; i < n; i++) {
        double defect = fabs(method->results[RESULT_DEFECT * n + i]);
        ends[i] = motion->memory[kernel->tracks[i]] + method->results[RESULT_CHANGE * n + i];
        errors[i] = MAX(fabs(errors[i]), defect); // a NaN in any stage reaches the defect
    }
    double error = motion_error(motion, control, errors, ends, h, true);
    double of_knees = method->knees && error <= 1 ? knee_error(method, motion, h) : 0;
    motion->held_back = of_knees > error;
    return motion->held_back ? of_knees : error;
}

static void fill_piece(Motion *motion, double h)
{
    const Rosenbrock *method = motion->kernel->rosenbrock;
    size_t n = method->states;
    size_t count = motion->kernel->track_count;
    double *piece = motion_reserve(motion, DEGREE);
    double inverse = 1 / h;
    for (size_t i = 0; i < n; i++) {
        piece[i] = motion->memory[motion->kernel->tracks[i]];
        double power = inverse;
        for (int k = 0; k < DEGREE; k++) {
            piece[(k + 1) * count + i] = method->results[(RESULT_TERMS + k) * n + i] * power;
            power *= inverse;
        }
    }
}

static Rosenbrock *begin(Motion *motion, Control *control)
{
    Kernel *kernel = motion->kernel;
    Rosenbrock *method = rosenbrock_of(kernel);
    motion_note_sizes(motion, control, motion->memory, kernel->tracks, kernel->track_count);
    if (!method->whole) {
        linearisation_update(method->linear, motion->memory);
    }
    for (int i = 0; i < method->states; i++) {
        method->start[i] = motion->memory[kernel->tracks[i]];
    }
    return method;
}

bool rosenbrock_step(Motion *motion, Control *control, double shortest, double longest)
{
    begin(motion, control);
    return motion_control(motion, control, &(Pair){attempt, fill_piece}, shortest, longest);
}

// Whether the rates fall from the very start of a leap. Towards a pole they rise, though they may
// be small again beyond it.
static bool slows_at_once(Motion *motion, const Rosenbrock *method, const double *rates)
{
    int n = method->states;
    g_autofree double *near = g_new(double, 2 * (size_t)n);
    for (int i = 0; i < n; i++) {
        near[i] = method->start[i] + 1e-6 * (motion_ends(motion)[i] - method->start[i]);
    }
    place_states(motion, near, motion->memory[TIME_VARIABLE]);
    program_run(kernel_rates(motion->kernel), motion->memory, near + n);
    place_states(motion, method->start, motion->memory[TIME_VARIABLE]);
    double fall = 0;
    double size = 0;
    for (int i = 0; i < n; i++) {
        double change = motion_ends(motion)[i] - method->start[i];
        fall += change * (rates[i] - near[n + i]);
        size += fabs(change * rates[i]);
    }
    return fall > 0 && fall < 0.01 * size;
}

bool rosenbrock_leap(Motion *motion, Control *control, double length)
{
    Kernel *kernel = motion->kernel;
    Rosenbrock *method = begin(motion, control);
    if (isnan(attempt(motion, control, length))) {
        return false;
    }
    int n = method->states;
    g_autofree double *rates = g_new(double, 2 * (size_t)n);
    double time = motion->memory[TIME_VARIABLE];
    program_run(kernel_rates(kernel), motion->memory, rates);
    place_states(motion, motion_ends(motion), time + length);
    program_run(kernel_rates(kernel), motion->memory, rates + n);
    place_states(motion, method->start, time);

    double along = 0;
    double before = 0;
    double after = 0;
    for (int i = 0; i < n; i++) {
        double change = motion_ends(motion)[i] - method->start[i];
        along += change * rates[i];
        before += fabs(change * rates[i]);
        after += fabs(change * rates[n + i]);
    }
    if (!(along > 0 && after < before / 2 && slows_at_once(motion, method, rates))) {
        return false;
    }
    memset(method->results, 0, (size_t)DEGREE * n * sizeof(double));
    memcpy(method->results, method->results + (size_t)RESULT_CHANGE * n, n * sizeof(double));
    fill_piece(motion, length);
    motion->length = motion->proposal = length;
    motion->has_end = true;
    motion->deferred = false;
    motion_fit_roots(motion, control);
    return true;
}
