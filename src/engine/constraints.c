// The user's constraints at an instant: unknowns are put on them, and states must be on them.
#include "engine/constraints.h"
#include "base/number.h"
#include "engine/failure.h"
#include "lower/balance.h"

enum { PLACEMENT_STEPS = 60 };

// How far start values may miss a constraint, relative to its terms, and be put on it.
static const double CONSTRAINT_SLACK = 1e-6;

// The first stated invariant that is broken, or NONE; `*miss` is by how much. Its terms count as
// large as the states have been, for near rest they are mere remainders.
static int first_broken(const Run *run, const Island *island, double *miss)
{
    Kernel *kernel = island->motion.kernel;
    const GArray *invariants = kernel->system->invariants;
    if (invariants->len == 0 || !ITEMS(invariants, Invariant)[0].stated) {
        return NONE;
    }
    g_autofree double *seen = g_new(double, 4 * invariants->len);
    double *at_large = seen + 2 * invariants->len;
    g_autofree double *large = g_memdup2(island->motion.memory, kernel->size * sizeof(double));
    for (int i = 0; i < kernel->system->state_count; i++) {
        double *state = &large[kernel->tracks[i]];
        *state = copysign(fmax(fabs(*state), run->control.scales[kernel->scales[i]].size), *state);
    }
    program_run(kernel_invariants(kernel), island->motion.memory, seen);
    program_run(kernel_invariants(kernel), large, at_large);
    double slack =
        run->started ? fmax(CONSTRAINT_SLACK, run->control.settings.tol) : CONSTRAINT_SLACK;
    for (int i = 0; i < LENGTH(invariants); i++) {
        *miss = fabs(seen[2 * i]);
        if (ITEMS(invariants, Invariant)[i].stated &&
            *miss > slack * fmax(seen[2 * i + 1], at_large[2 * i + 1])) {
            return i;
        }
    }
    return NONE;
}

bool island_meet_constraints(Run *run, Island *island)
{
    Kernel *kernel = island->motion.kernel;
    const GArray *loose = kernel->system->loose;
    double miss;
    if (first_broken(run, island, &miss) == NONE) {
        return true;
    }
    g_autofree double *placed = g_new(double, loose->len);
    for (int step = 0; loose->len > 0 && step < PLACEMENT_STEPS; step++) {
        program_run(kernel_placement(kernel), island->motion.memory, placed);
        for (int i = 0; i < LENGTH(loose); i++) {
            if (isfinite(placed[i])) {
                island->motion.memory[kernel->tracks[ITEMS(loose, int)[i]]] = placed[i];
            }
        }
    }
    island->solved = false;
    run->epoch++;
    return first_broken(run, island, &miss) == NONE;
}

// Appends the names of the states that an invariant reads.
static void append_states(GString *out, const Island *island, Expr invariant)
{
    const System *system = island_system(island);
    g_autoptr(NodeMap) seen = node_map_new();
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(Expr));
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(int));
    expr_collect_deep(system->graph, invariant, seen, nodes);
    for (int i = 0; i < system->state_count; i++) {
        if (node_map_get(seen, ITEMS(system->track_exprs, Expr)[i]) != NONE) {
            PUSH(slots, int, ITEMS(system->tracks, int)[i]);
        }
    }
    append_names(out, system->variables, slots);
}

void island_check_constraints(Run *run, Island *island)
{
    if (island_meet_constraints(run, island)) {
        return;
    }
    double miss = 0;
    Invariant invariant =
        ITEMS(island_system(island)->invariants, Invariant)[first_broken(run, island, &miss)];
    g_autoptr(GString) what = g_string_new("this constraint on ");
    append_states(what, island, invariant.value);
    number_append(g_string_append(what, ", by "), miss, ".3g");
    if (run->started) {
        run_fail(run, invariant.span, "an event breaks %s", what->str);
        if (island->moved) {
            diagnostics_note(run->diagnostics, run->fired[0], "this clause fired last");
        }
        diagnostics_hint(
            run->diagnostics,
            "a `reinit` must set all the states that the constraint ties together, speeds too; "
            "a jump in what drives them would take an infinite force or current");
    } else {
        diagnostics_error(run->diagnostics, invariant.span, "the start values break %s", what->str);
        diagnostics_hint(run->diagnostics,
                         "the states must satisfy it, and their speeds its derivative; compute one "
                         "start value from the others, or list that variable under `unknown`");
        run->status = RUN_REFUSED;
    }
}
