// Fixed steps, by the classical Runge-Kutta method or Euler's. A whole step is one program, so
// that a long stretch without events is one tight loop.
#include "engine/kernel.h"

#include <math.h>
#include <string.h>

enum { LENGTH_SLOT, NUMBER_SLOT, START_SLOT }; // after the kernel's `step_slots`

typedef struct Fixed {
    Program *advance; // moves the states, time and the step's number
    Program *dense;   // the ends, then the piece
} Fixed;

typedef struct {
    const Kernel *kernel;
    Graph *graph;
    Expr h;
    Expr *stages[4]; // by state
} Tableau;

static Expr state(const Tableau *t, int i)
{
    return expr_var(t->graph, t->kernel->tracks[i]);
}

static Expr part_of_step(const Tableau *t, double divisor)
{
    return expr_div(t->graph, t->h, expr_const(t->graph, divisor));
}

// The rates after going along the stage before for `reach`.
static void add_stage(Tableau *t, int stage, Expr reach)
{
    const System *system = t->kernel->system;
    Graph *g = t->graph;
    g_autoptr(NodeMap) done = node_map_new();
    Rewriter rewriter = {system->graph, g, .done = done};
    for (int i = 0; stage > 0 && i < system->state_count; i++) {
        node_map_set(done, ITEMS(system->track_exprs, Expr)[i],
                     expr_add(g, state(t, i), expr_mul(g, t->stages[stage - 1][i], reach)));
    }
    node_map_set(done, expr_var(system->graph, TIME_VARIABLE),
                 expr_add(g, expr_var(g, TIME_VARIABLE), reach));
    t->stages[stage] = ARENA_NEW(g->arena, Expr, system->state_count);
    for (int i = 0; i < system->state_count; i++) {
        t->stages[stage][i] = rewrite(&rewriter, ITEMS(system->rates, Expr)[i]);
    }
}

static Expr end_of(const Tableau *t, int i)
{
    Graph *g = t->graph;
    if (!t->stages[1]) {
        return expr_add(g, state(t, i), expr_mul(g, t->stages[0][i], t->h));
    }
    Expr two = expr_const(g, 2);
    Expr sum = expr_add(g, t->stages[0][i], expr_mul(g, t->stages[1][i], two));
    sum = expr_add(g, sum, expr_mul(g, t->stages[2][i], two));
    if (t->kernel->exact_order) {
        return expr_add(g, state(t, i),
                        expr_mul(g, expr_add(g, sum, t->stages[3][i]), part_of_step(t, 6)));
    }
    // Only one operation waits for the last stage.
    Expr most = expr_add(g, state(t, i), expr_mul(g, sum, part_of_step(t, 6)));
    return expr_add(g, most, expr_mul(g, t->stages[3][i], part_of_step(t, 6)));
}

// Coefficient k of the continuous extension of order 3 (Hairer, Nørsett and Wanner, II.6).
static Expr coefficient(const Tableau *t, int i, int k)
{
    Graph *g = t->graph;
    if (k < 2) {
        return k == 0 ? state(t, i) : t->stages[0][i];
    }
    Expr first = t->stages[0][i];
    Expr middle =
        expr_add(g, expr_sub(g, t->stages[1][i], first), expr_sub(g, t->stages[2][i], first));
    Expr last = expr_sub(g, t->stages[3][i], first);
    if (k == 2) {
        return expr_div(g, expr_sub(g, middle, expr_mul(g, expr_const(g, 0.5), last)), t->h);
    }
    return expr_div(g, expr_sub(g, last, middle),
                    expr_mul(g, expr_const(g, 1.5), expr_mul(g, t->h, t->h)));
}

static int degree_of(const Control *control)
{
    return control->settings.method == METHOD_EULER ? 1 : 3;
}

static Program *build(Kernel *kernel, int degree, bool dense)
{
    Graph *g = graph_new(kernel->system->graph);
    Tableau t = {kernel, g, expr_var(g, kernel->step_slots + LENGTH_SLOT), {NULL}};
    const Expr reaches[4] = {ZERO, part_of_step(&t, 2), part_of_step(&t, 2), t.h};
    for (int stage = 0; stage < (degree == 1 ? 1 : 4); stage++) {
        add_stage(&t, stage, reaches[stage]);
    }
    GArray *outputs = arena_array(g->arena, sizeof(Expr));
    GArray *places = arena_array(g->arena, sizeof(int));
    for (int k = -1; k <= (dense ? degree : -1); k++) {
        for (int i = 0; i < kernel->system->state_count; i++) {
            PUSH(outputs, Expr, k < 0 ? end_of(&t, i) : coefficient(&t, i, k));
            PUSH(places, int, dense ? system_coefficient(kernel->system, i, k) : kernel->tracks[i]);
        }
    }
    if (!dense) {
        // Written so that it is not fused, and time is what the queue would make it.
        Expr number = expr_add(g, expr_var(g, kernel->step_slots + NUMBER_SLOT), ONE);
        Expr elapsed = expr_op(g, OP_FMA, number, t.h, ZERO);
        PUSH(outputs, Expr, number);
        PUSH(places, int, kernel->step_slots + NUMBER_SLOT);
        PUSH(outputs, Expr, expr_add(g, expr_var(g, kernel->step_slots + START_SLOT), elapsed));
        PUSH(places, int, TIME_VARIABLE);
    }
    Program *program = kernel_program(kernel, g, outputs, ITEMS(places, int), !kernel->exact_order);
    graph_free(g);
    return program;
}

static Program *program_of(Kernel *kernel, const Control *control, bool dense)
{
    int degree = degree_of(control);
    Fixed **fixed = &kernel->fixed[degree == 1];
    if (!*fixed) {
        *fixed = ARENA_NEW(kernel->arena, Fixed, 1);
    }
    Program **program = dense ? &(*fixed)->dense : &(*fixed)->advance;
    return *program ? *program : (*program = build(kernel, degree, dense));
}

void fixed_fill(Motion *motion, Control *control)
{
    motion_reserve(motion, degree_of(control));
    motion->memory[motion->kernel->step_slots + LENGTH_SLOT] = motion->length;
    program_run(program_of(motion->kernel, control, true), motion->memory, motion->memory);
    motion_fit_roots(motion, control);
    motion->deferred = false;
}

void fixed_step(Motion *motion, Control *control, double length)
{
    const Kernel *kernel = motion->kernel;
    const System *system = kernel->system;
    motion->length = length;
    motion->method = degree_of(control) == 1 ? METHOD_EULER : METHOD_RK4;
    // Where nothing is searched for, most steps are never looked into.
    motion->deferred = kernel->track_count == system->state_count && !system->invariants->len &&
                       (kernel->sampled || !system->guards->len);
    motion->has_end = !motion->deferred;
    control->statistics.evaluations += motion->method == METHOD_EULER ? 1 : 4;
    if (!motion->deferred) {
        motion_note_sizes(motion, control, motion->memory, kernel->tracks, kernel->track_count);
        fixed_fill(motion, control);
    }
}

void fixed_advance(Motion *motion, Control *control, int64_t first, int64_t count, double length)
{
    double *slots = motion->memory + motion->kernel->step_slots;
    slots[LENGTH_SLOT] = length;
    slots[NUMBER_SLOT] = (double)first;
    slots[START_SLOT] = control->settings.start;
    program_repeat(program_of(motion->kernel, control, false), motion->memory, count);
}

bool fixed_is_too_long(Motion *motion, Control *control)
{
    Kernel *kernel = motion->kernel;
    size_t size = kernel->size * sizeof(double);
    g_autofree double *whole = g_memdup2(motion->memory, size);
    g_autofree double *halves = g_memdup2(motion->memory, size);
    double h = control->settings.step;
    fixed_advance(&(Motion){.kernel = kernel, .memory = whole}, control, 0, 1, h);
    for (int i = 0; i < 2; i++) {
        halves[TIME_VARIABLE] = motion->memory[TIME_VARIABLE] + i * h / 2;
        fixed_advance(&(Motion){.kernel = kernel, .memory = halves}, control, 0, 1, h / 2);
    }
    motion_note_sizes(motion, control, motion->memory, kernel->tracks, kernel->track_count);
    for (int i = 0; i < kernel->system->state_count; i++) {
        double scale = control->scales[kernel->scales[i]].size;
        double apart = fabs(whole[kernel->tracks[i]] - halves[kernel->tracks[i]]);
        if (scale > 0 && apart > 0.2 * MAX(scale, fabs(halves[kernel->tracks[i]]))) {
            return true;
        }
    }
    return false;
}
