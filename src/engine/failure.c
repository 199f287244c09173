#include "engine/failure.h"
#include "engine/instance.h"
#include "engine/island.h"
#include "lower/balance.h"

enum { MOST_NAMES = 6 };

void run_fail(Run *run, Span span, const char *format, ...)
{
    if (run->status != RUN_GOING && run->status != RUN_ENDED) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char time[G_ASCII_DTOSTR_BUF_SIZE];
    run->time = run->control.settings.start + run->view.high;
    g_ascii_formatd(time, sizeof time, run->control.settings.start == 0 ? "%.10g" : "%.15g",
                    run->time);
    diagnostics_error(run->diagnostics, span, "at t = %s, %s", time, message);
    run->status = RUN_FAILED;
}

char *island_slot_name(const Run *run, const Island *island, int slot)
{
    const System *system = island_system(island);
    int actor = system_key(system, slot).actor;
    GString *name = g_string_new(NULL);
    if (actor != NONE) {
        instance_append_name(run, instance_host(run, island->actors[actor]), name);
    }
    g_string_append_printf(name, "%s%s", name->len ? "." : "", system_variable(system, slot)->name);
    return g_string_free(name, FALSE);
}

static void fail_singular(Run *run, const Island *island, Span span, const char *names)
{
    run_fail(run, span, "the equations for %s are singular: they have no solution, or many", names);
    if (island_system(island)->guards->len > 0) {
        diagnostics_hint(
            run->diagnostics,
            "a branch may tie down a state, as an open switch or diode does to an inductor's "
            "current, or leave a part floating; give it a small resistance or leak");
    } else {
        diagnostics_hint(run->diagnostics, "%s", SINGULAR_HINT);
    }
}

static void fail_block(Run *run, const Island *island, int block, BlockOutcome outcome)
{
    const System *system = island_system(island);
    g_autoptr(GString) names = g_string_new(NULL);
    Span span = {0};
    int count = 0;
    for (int slot = 0; slot < LENGTH(system->values); slot++) {
        Node node = graph_node(system->graph, ITEMS(system->values, Expr)[slot]);
        if (node.op == OP_ROOT && node.a == block && count++ < MOST_NAMES) {
            g_autofree char *name = island_slot_name(run, island, slot);
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
            span = span.source ? span : system_variable(system, slot)->span;
        }
    }
    g_string_append(names, count > MOST_NAMES ? " and others" : "");
    if (outcome == BLOCK_SINGULAR) {
        fail_singular(run, island, span, names->str);
    } else {
        run_fail(run, span, "Newton's method finds no solution for %s", names->str);
        diagnostics_hint(
            run->diagnostics,
            "there may be none; if there is, a better first guess under `unknown` helps");
    }
}

static bool is_stated_quotient(const System *system, int slot)
{
    for (int i = 0; i < LENGTH(system->equations); i++) {
        Equation equation = ITEMS(system->equations, Equation)[i];
        Node left = graph_node(system->graph, equation.left);
        Node right = graph_node(system->graph, equation.right);
        if (left.op == OP_VAR && left.a == slot && (right.op == OP_DIV || right.op == OP_NEG)) {
            return true;
        }
    }
    return false;
}

// Whether the slot was solved for by a division, and its coefficient is now zero.
static bool is_singular(const Island *island, int slot)
{
    const System *system = island_system(island);
    Node node = graph_node(system->graph, ITEMS(system->values, Expr)[slot]);
    node = node.op == OP_NEG ? graph_node(system->graph, node.a) : node;
    if (isfinite(island->values[slot]) || node.op != OP_DIV || is_stated_quotient(system, slot)) {
        return false;
    }
    double coefficient = NAN;
    Program *program =
        program_new(NULL, (ProgramSpec){.graph = system->graph, .outputs = &node.b, .count = 1});
    program_run(program, island->motion.memory, &coefficient);
    program_free(program);
    return coefficient == 0;
}

static bool fail_slot(Run *run, const Island *island, int slot, double value)
{
    const Variable *variable = system_variable(island_system(island), slot);
    if (isnan(value) || (isinf(value) && variable->derivative != NONE)) {
        g_autofree char *name = island_slot_name(run, island, slot);
        run_fail(run, variable->span, "%s is %s", name, isnan(value) ? "not a number" : "infinite");
        return true;
    }
    return false;
}

bool island_fail_values(Run *run, Island *island)
{
    const System *system = island_system(island);
    if (run->status != RUN_GOING && run->status != RUN_ENDED) {
        return true;
    }
    for (int i = 0; i < system->state_count; i++) {
        int slot = ITEMS(system->tracks, int)[i];
        if (fail_slot(run, island, slot, island->motion.memory[slot])) {
            return true;
        }
    }
    island_solve(run, island);
    int block = NONE;
    BlockOutcome outcome = program_outcome(kernel_values(island->motion.kernel), &block);
    for (int i = 0; i < LENGTH(system->unknowns); i++) {
        int slot = ITEMS(system->unknowns, int)[i];
        Node node = graph_node(system->graph, ITEMS(system->values, Expr)[slot]);
        if (isnan(island->values[slot]) && outcome != BLOCK_SOLVED &&
            (node.op == OP_ROOT || system->holds->len)) {
            fail_block(run, island, block, outcome);
            return true;
        }
        if (is_singular(island, slot)) {
            g_autofree char *name = island_slot_name(run, island, slot);
            fail_singular(run, island, system_variable(system, slot)->span, name);
            return true;
        }
        if (system_variable(system, slot)->column &&
            fail_slot(run, island, slot, island->values[slot])) {
            return true;
        }
    }
    return false;
}

bool island_fail_domain(Run *run, Island *island)
{
    const System *system = island_system(island);
    for (int i = LENGTH(system->triggers) - 1; i >= 0 && !system_trigger(system, i)->clause; i--) {
        if (island_truth(island, i)) {
            Node node = graph_node(system->graph, system_trigger(system, i)->function);
            bool angle = node.op == OP_ASIN || node.op == OP_ACOS;
            run_fail(run, node.where ? *node.where : (Span){0},
                     "the %s `%s` %s, so the result is not a number",
                     node.op == OP_POW ? "base of" : "argument of", OPS[node.op].name,
                     angle ? "leaves the range from -1 to 1" : "turns negative");
            return true;
        }
    }
    return false;
}

void island_fail_motion(Run *run, Island *island)
{
    if (island_fail_values(run, island)) {
        return;
    }
    const System *system = island_system(island);
    Kernel *kernel = island->motion.kernel;
    g_autofree double *rates = g_new(double, system->state_count + 1);
    program_run(kernel_rates(kernel), island->motion.memory, rates);
    // The state that changes fastest for its size.
    int worst = kernel->track_count - 1;
    double pace = -1;
    for (int i = 0; i < system->state_count; i++) {
        double its = isfinite(rates[i])
                         ? fabs(rates[i]) * run->control.scales[kernel->scales[i]].inverse
                         : INFINITY;
        worst = its > pace ? i : worst;
        pace = MAX(its, pace);
    }
    int slot = kernel->tracks[worst];
    int derivative = system_variable(system, slot)->derivative;
    Span span = system_variable(system, derivative != NONE ? derivative : slot)->span;
    g_autofree char *name = island_slot_name(run, island, slot);
    if (pace == INFINITY) {
        run_fail(run, span, "the rate of %s is infinite or not a number", name);
    } else if (pace * run->now.high > 1e9) {
        run_fail(run, span, "%s grows without bound", name);
    } else {
        run_fail(run, span, "%s cannot be followed further: the steps shrink to nothing", name);
        diagnostics_hint(run->diagnostics,
                         "its equations may have no solution from here on, or switch without end");
    }
}
