// The search for a state of rest.
//
// Its steps are Newton's. Where one fails, or the matrix is singular because something is
// conserved, they become steps of implicit Euler, which follow the motion and keep what it keeps,
// and lengthen as they succeed (Deuflhard, Newton Methods for Nonlinear Problems, section 6.4). A
// step ends where it meets a guard, so branches change and clauses fire as they would in a slow
// motion.
#include "engine/failure.h"
#include "engine/instant.h"
#include "engine/island.h"
#include "engine/judge.h"
#include "engine/linearisation.h"
#include "engine/values.h"

#include <string.h>

enum {
    MOST_STEPS = 400,
    MOST_SWITCHES = 1000,
    MOST_PROJECTIONS = 60,
    BISECTIONS = 64,
    POLISHES = 2
};

// Rates and steps this small beside what they were are near enough for the last few steps.
static const double NEAR = 1e-10;

typedef enum { SEARCH_RESTS, SEARCH_SWITCHES, SEARCH_FAILS } Finding;

// Each array is by state, with the room that a right side needs.
typedef struct {
    Run *run;
    Island *island;
    Kernel *kernel;
    Linearisation *linear;
    int n;
    double shift; // one over the length of Euler's step; 0 for Newton's
    double *here;
    double *rates;
    double *step;
    double *scratch;
    double *sizes;  // the largest so far
    double *speeds; // likewise, of the rates
} Search;

static double *state(const Search *search, int i)
{
    return &search->island->motion.memory[search->kernel->tracks[i]];
}

static double square(const double *x, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++) {
        sum += x[i] * x[i];
    }
    return sum;
}

static bool is_zero(const double *x, int n)
{
    bool zero = true;
    for (int i = 0; i < n; i++) {
        zero &= x[i] == 0;
    }
    return zero;
}

static void evaluate(const Search *search, Program *program, double *out)
{
    program_run(program, search->island->motion.memory, out);
    run_work(search->run, search->kernel->weight);
}

static void go_along(const Search *search, double share)
{
    for (int i = 0; i < search->n; i++) {
        *state(search, i) = search->here[i] + share * search->step[i];
    }
}

// Takes the states in memory as the present point.
static void arrive(Search *search)
{
    for (int i = 0; i < search->n; i++) {
        search->here[i] = *state(search, i);
        search->sizes[i] = fmax(search->sizes[i], fabs(search->here[i]));
    }
    island_renew_roots(search->island);
    evaluate(search, kernel_rates(search->kernel), search->rates);
    for (int i = 0; i < search->n; i++) {
        search->speeds[i] = fmax(search->speeds[i], fabs(search->rates[i]));
    }
    linearisation_update(search->linear, search->island->motion.memory);
}

static void project(const Search *search)
{
    bool moves = search->kernel->system->invariants->len > 0;
    for (int round = 0; moves && round < MOST_PROJECTIONS; round++) {
        for (int i = 0; i < search->n; i++) {
            search->scratch[i] = *state(search, i);
        }
        island_project(search->island);
        moves = false;
        for (int i = 0; i < search->n; i++) {
            moves |= fabs(*state(search, i) - search->scratch[i]) > NEAR * fabs(search->scratch[i]);
        }
    }
}

static bool rates_vanish(const Search *search, const double *rates)
{
    g_autofree double *terms = g_new(double, search->n);
    evaluate(search, kernel_rate_terms(search->kernel), terms);
    bool vanish = true;
    for (int i = 0; i < search->n; i++) {
        vanish &= fabs(rates[i]) <= NEAR * fmax(terms[i], search->speeds[i]) && isfinite(rates[i]);
    }
    return vanish;
}

static bool step_vanishes(const Search *search, double share)
{
    double size = 0;
    for (int i = 0; i < search->n; i++) {
        size = fmax(size, search->sizes[i]);
    }
    return square(search->step, search->n) <= share * share * size * size;
}

// Rates that are themselves remainders cannot be judged, but a long step that moves nothing can.
static bool is_near(const Search *search)
{
    return (step_vanishes(search, NEAR) && rates_vanish(search, search->rates)) ||
           (step_vanishes(search, 64 * DBL_EPSILON) && search->shift <= 1 / search->run->span);
}

static bool aim(Search *search)
{
    if (!linearisation_factor(search->linear, search->shift)) {
        return false;
    }
    memcpy(search->step, search->rates, search->n * sizeof(double));
    linearisation_solve(search->linear, search->step, 0);
    return isfinite(square(search->step, search->n));
}

// A step is good if a second one with the same matrix would be much shorter.
static bool step_is_good(const Search *search)
{
    go_along(search, 1);
    evaluate(search, kernel_rates(search->kernel), search->scratch);
    for (int i = 0; i < search->n; i++) {
        search->scratch[i] -= search->shift * search->step[i];
    }
    linearisation_solve(search->linear, search->scratch, 0);
    return square(search->scratch, search->n) <= square(search->step, search->n) / 4;
}

static bool has_crossed(const Search *search, double share)
{
    const System *system = search->kernel->system;
    go_along(search, share);
    island_look(search->run, search->island);
    for (int i = 0; i < LENGTH(system->guards); i++) {
        const Guard *guard = system_guard(system, i);
        const Sight *sight = island_sight(search->island, i);
        double side = search->island->motion.memory[guard->side];
        bool held = guard->kind != GUARD_MULTIPLIER && island_holds(search->island, guard->hold);
        if (sight->needed != 0 && !held && sight->value * side <= 0 &&
            fabs(sight->value) > 2 * DBL_EPSILON * sight->terms) {
            return true;
        }
    }
    return false;
}

// Nothing at rest has a speed, and an impact at one would bounce.
static void stop_speeds(const Search *search)
{
    for (int i = 0; i < search->n; i++) {
        int speed = system_variable(search->kernel->system, search->kernel->tracks[i])->derivative;
        int track = search->kernel->track_of[speed];
        if (track != NONE && track < search->n) {
            *state(search, track) = 0;
        }
    }
}

// Goes just past the first guard on the step, if there is one.
static bool meet_guard(const Search *search)
{
    if (!has_crossed(search, 1)) {
        return false;
    }
    double before = 0;
    double past = 1;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (before + past) / 2;
        *(has_crossed(search, middle) ? &past : &before) = middle;
    }
    has_crossed(search, past);
    for (int i = 0; i < LENGTH(search->kernel->system->guards); i++) {
        const Guard *guard = system_guard(search->kernel->system, i);
        double value = island_sight(search->island, i)->value;
        double *side = &search->island->motion.memory[guard->side];
        if (value * *side < 0) {
            search->island->states[i].slack = 2 * fabs(value);
            *side = guard->knee ? -*side : *side; // which would keep its side within the slack
        }
    }
    stop_speeds(search);
    return true;
}

// What is left of a state that tends to zero is no part of the answer.
static void drop_remainders(const Search *search)
{
    for (int i = 0; i < search->n; i++) {
        *state(search, i) =
            fabs(search->here[i]) < 16 * DBL_EPSILON * search->sizes[i] ? 0 : search->here[i];
    }
    stop_speeds(search);
    evaluate(search, kernel_rates(search->kernel), search->scratch);
    if (!rates_vanish(search, search->scratch)) {
        go_along(search, 0);
    }
}

static Finding search_rest(Search *search)
{
    project(search);
    arrive(search);
    for (int count = 0, polishes = 0; count < MOST_STEPS && run_going(search->run); count++) {
        go_along(search, 0);
        if (is_zero(search->rates, search->n)) {
            return SEARCH_RESTS;
        }
        bool aimed = aim(search);
        bool near = aimed && is_near(search);
        if (near && polishes++ == POLISHES) {
            drop_remainders(search);
            return SEARCH_RESTS;
        }
        if (!near && !(aimed && step_is_good(search))) {
            memset(search->step, 0, search->n * sizeof(double));
            search->shift = search->shift > 0 ? 4 * search->shift : 1 / search->run->span;
            continue;
        }
        if (!near && meet_guard(search)) {
            return SEARCH_SWITCHES;
        }
        // Once the shift holds nothing back, a smaller one only lets rounding move what is
        // conserved.
        double held_back = search->shift * search->shift * square(search->step, search->n);
        if (held_back > 1e-4 * square(search->rates, search->n) ||
            search->shift > 1 / search->run->span) {
            search->shift /= 8;
        }
        go_along(search, 1);
        project(search);
        arrive(search);
    }
    return SEARCH_FAILS;
}

static void fail(const Search *search, const char *why)
{
    int worst = 0;
    double pace = -1;
    for (int i = 0; i < search->n; i++) {
        double its = search->rates[i] == 0 ? 0 : fabs(search->rates[i]) / search->speeds[i];
        worst = its >= pace ? i : worst;
        pace = fmax(its, pace);
    }
    const System *system = search->kernel->system;
    int rate = system_variable(system, search->kernel->tracks[worst])->derivative;
    g_autofree char *name = island_slot_name(search->run, search->island, rate);
    diagnostics_error(search->run->diagnostics, system_variable(system, rate)->span,
                      "no equilibrium was found from the start values: `%s` %s", name, why);
    diagnostics_hint(search->run->diagnostics,
                     "there may be none, as for a body that falls freely or "
                     "a clock; if there is one, start nearer to it");
    search->run->status = RUN_FAILED;
}

// True if the island had to stop at a guard.
static bool bring_to_rest(Run *run, Island *island, bool last_chance)
{
    Kernel *kernel = island->motion.kernel;
    Search search = {run, island, kernel, linearisation_of(kernel, NULL),
                     .n = kernel->system->state_count};
    Arena *arena = arena_new();
    double **arrays[] = {&search.here,    &search.rates, &search.step,
                         &search.scratch, &search.sizes, &search.speeds};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
        *arrays[i] = ARENA_NEW(arena, double, linearisation_size(search.linear));
    }
    double *start = arena_copy(arena, island->motion.memory, kernel->size * sizeof(double));
    Finding finding = search_rest(&search);
    if (run_going(run) &&
        (finding == SEARCH_FAILS || (finding == SEARCH_SWITCHES && last_chance))) {
        fail(&search, finding == SEARCH_FAILS ? "does not come to 0" : "switches without end");
    }
    // Other islands hear of a change only if it is made from the old value.
    for (int i = 0; i < search.n && run_going(run); i++) {
        double value = *state(&search, i);
        *state(&search, i) = start[kernel->tracks[i]];
        island_set_slot(run, island, kernel->tracks[i], value);
    }
    island_touch(run, island);
    arena_free(arena);
    return finding == SEARCH_SWITCHES;
}

RunStatus run_rest(Run *run)
{
    if (run->flat->stepwise) {
        diagnostics_error(run->diagnostics, (Span){0},
                          "an Acumen model can be run, but not solved");
        return run->status = RUN_REFUSED;
    }
    // A contact or a slide comes into force only once the rest is judged, so a round must confirm
    // it.
    for (int round = 0, quiet = 0; quiet < 2 && run_going(run); round++) {
        instant_fire_due(run);
        bool switched = false;
        for (int i = 0; i < LENGTH(run->involved) && run_going(run); i++) {
            Island *island = run->involved->pdata[i];
            if (island_system(island)->state_count > 0 && !island_fail_values(run, island)) {
                switched |= bring_to_rest(run, island, round >= MOST_SWITCHES);
            }
        }
        quiet = switched ? 0 : quiet + 1;
    }
    if (run_going(run)) {
        run->ending = true;
        instant_run(run);
    }
    run->started = true;
    return run->status;
}
