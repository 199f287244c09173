// Index reduction, after Pantelides, "The consistent initialization of differential-algebraic
// systems" (1988): equations that compete for too few highest derivatives are differentiated, until
// none do. The equations as they stood before then fix lower derivatives, or become invariants.
#include "base/limits.h"
#include "lower/balance.h"
#include "lower/dependence.h"
#include "lower/equations.h"
#include "lower/pattern.h"

typedef struct {
    Arena *arena;
    Equations *equations;
    Algebra algebra;
    int *column_of;  // [variables] of `pattern`
    Pattern pattern; // of the equations in the highest derivatives
    Matching matching;
    GArray *lower;   // Equation: those that were differentiated
    GArray *sources; // int: for each of them, the equation that is its highest derivative
} Reducer;

static Variable *variable_at(const Reducer *reducer, int variable)
{
    return &ITEMS(reducer->equations->variables, Variable)[variable];
}

static void match(Reducer *reducer)
{
    const Equations *equations = reducer->equations;
    reducer->pattern =
        pattern_of(reducer->arena, &reducer->algebra, ITEMS(equations->equations, Equation),
                   LENGTH(equations->equations), reducer->column_of, LENGTH(equations->variables));
    reducer->matching = pattern_match(reducer->arena, reducer->pattern);
}

// With `lumped`, a variable stands for its highest derivative. Only then does a lack of balance
// show an error that no differentiation can mend.
static bool match_highest(Reducer *reducer, bool lumped)
{
    int count = LENGTH(reducer->equations->variables);
    reducer->column_of = indices_new(reducer->arena, count);
    for (int variable = 0; variable < count; variable++) {
        int highest = variable;
        while (lumped && variable_at(reducer, highest)->derivative != NONE) {
            highest = variable_at(reducer, highest)->derivative;
        }
        if (variable_at(reducer, highest)->kind == VARIABLE_UNKNOWN &&
            variable_at(reducer, highest)->derivative == NONE) {
            reducer->column_of[variable] = highest;
        }
    }
    match(reducer);
    return balance_holds(reducer->pattern, reducer->matching, reducer->column_of);
}

static bool check_balance(Reducer *reducer, Diagnostics *diagnostics)
{
    bool balanced = match_highest(reducer, true);
    if (!balanced) {
        balance_report(reducer->equations, reducer->pattern, reducer->matching, reducer->column_of,
                       diagnostics);
    }
    return balanced;
}

static Expr rate_of(Deriver *deriver, Expr leaf)
{
    Reducer *reducer = deriver->context;
    int index = graph_node(deriver->graph, leaf).a;
    if (index == TIME_VARIABLE) {
        return ONE;
    }
    Variable variable = *variable_at(reducer, index);
    if (variable.kind == VARIABLE_UNKNOWN && variable.derivative == NONE) {
        Variable rate = variable;
        rate.name = arena_printf(deriver->graph->arena, "%s'", variable.name);
        rate.origin = variable.derivative = LENGTH(reducer->equations->variables);
        rate.start = NONE;
        rate.column = false;
        *variable_at(reducer, index) = variable;
        g_array_append_val(reducer->equations->variables, rate);
    }
    return variable.derivative == NONE ? ZERO : expr_var(deriver->graph, variable.derivative);
}

static void differentiate_surplus(Reducer *reducer)
{
    g_autoptr(NodeMap) done = node_map_new();
    Deriver deriver = {reducer->equations->graph, rate_of, reducer, done};
    const bool *surplus = pattern_surplus(reducer->arena, reducer->pattern, reducer->matching);
    for (int row = 0; row < reducer->pattern.rows; row++) {
        if (surplus[row]) {
            Equation *equation = &ITEMS(reducer->equations->equations, Equation)[row];
            g_array_append_val(reducer->lower, *equation);
            PUSH(reducer->sources, int, row);
            equation->left = derive(&deriver, equation->left);
            equation->right = derive(&deriver, equation->right);
        }
    }
}

static bool differentiate(Reducer *reducer, Diagnostics *diagnostics)
{
    for (int round = 0; !match_highest(reducer, false); round++) {
        if (round == MAX_DIFFERENTIATIONS || reducer->matching.size == reducer->pattern.rows) {
            int row = LENGTH(reducer->sources) > 0 ? ITEMS(reducer->sources, int)[0] : 0;
            diagnostics_error(diagnostics, ITEMS(reducer->equations->equations, Equation)[row].span,
                              "this constraint gives no unknown, even after %d differentiations",
                              MAX_DIFFERENTIATIONS);
            diagnostics_hint(diagnostics, "a constraint needs an unknown force that can keep it");
            return false;
        }
        differentiate_surplus(reducer);
    }
    return true;
}

// Whether a lower equation can be solved for the variable in every position of the system.
static bool is_steady(void *context, int row, int variable)
{
    Reducer *reducer = context;
    Algebra *algebra = &reducer->algebra;
    algebra_slopes(algebra, ITEMS(reducer->lower, Equation)[row]);
    Expr slope = NONE;
    for (int i = 0; i < LENGTH(algebra->slopes); i++) {
        if (graph_node(algebra->graph, ITEMS(algebra->slopes, Slope)[i].leaf).a == variable) {
            slope = ITEMS(algebra->slopes, Slope)[i].slope;
        }
    }
    if (slope == NONE) {
        return false;
    }
    algebra_nodes(algebra, slope);
    for (int i = 0; i < LENGTH(algebra->nodes); i++) {
        Node node = graph_node(algebra->graph, ITEMS(algebra->nodes, Expr)[i]);
        if (node.op == OP_VAR && variable_at(reducer, node.a)->kind != VARIABLE_PARAMETER) {
            return false;
        }
    }
    return true;
}

static Pattern lower_pattern(Reducer *reducer, const int *column_of, int columns)
{
    return pattern_of(reducer->arena, &reducer->algebra, ITEMS(reducer->lower, Equation),
                      LENGTH(reducer->lower), column_of, columns);
}

static bool is_lower(const Variable *variable)
{
    return variable->kind == VARIABLE_UNKNOWN && variable->derivative != NONE;
}

// Settles those lower unknowns that only loops of lower equations fix. Where there is a choice,
// one that holds only in some positions would fail in the others, so it is not made.
static void settle_loops(Reducer *reducer, Cascade *cascade)
{
    // Earlier ones are settled first. Those with a guess, and those that the user differentiated,
    // make the best states.
    int count = cascade->pattern.columns;
    int *column_of = indices_new(reducer->arena, count);
    int *variables = ARENA_NEW(reducer->arena, int, count);
    int columns = 0;
    for (int guessed = 0; guessed < 2; guessed++) {
        for (int variable = count - 1; variable >= 0; variable--) {
            const Variable *lower = variable_at(reducer, variable);
            if (is_lower(lower) && !cascade->settled[variable] &&
                (lower->start != NONE) == guessed) {
                variables[columns] = variable;
                column_of[variable] = columns++;
            }
        }
    }
    Pattern pattern = lower_pattern(reducer, column_of, columns);
    Pattern transpose = pattern_transpose(reducer->arena, pattern);
    Matching matching = pattern_match(reducer->arena, transpose);
    const bool *loose = pattern_surplus(reducer->arena, transpose, matching);
    const bool *surplus = pattern_surplus(reducer->arena, pattern, matching_transpose(matching));
    for (int column = 0; column < columns; column++) {
        int row = matching.column_of[column];
        if (row != NONE &&
            ((!loose[column] && !surplus[row]) || is_steady(reducer, row, variables[column]))) {
            cascade->settled[variables[column]] = cascade->used[row] = true;
        }
    }
}

static void place_lower(Reducer *reducer)
{
    Equations *equations = reducer->equations;
    int count = LENGTH(equations->variables);
    int *column_of = indices_new(reducer->arena, count);
    for (int variable = 0; variable < count; variable++) {
        column_of[variable] = is_lower(variable_at(reducer, variable)) ? variable : NONE;
    }
    Cascade cascade =
        cascade_start(reducer->arena, lower_pattern(reducer, column_of, count), is_steady, reducer);
    cascade_run(&cascade);
    if (LENGTH(reducer->lower) > 0) {
        settle_loops(reducer, &cascade);
    }

    for (int index = 0; index < count; index++) {
        Variable *variable = variable_at(reducer, index);
        if (is_lower(variable) && !cascade.settled[index]) {
            variable->kind = VARIABLE_STATE;
            variable->start = variable->start == NONE ? ZERO : variable->start;
        }
    }
    bool *derived = ARENA_NEW(reducer->arena, bool, LENGTH(equations->equations));
    for (int row = 0; row < LENGTH(reducer->lower); row++) {
        int source = ITEMS(reducer->sources, int)[row];
        g_array_append_val(cascade.used[row] ? equations->equations : equations->invariants,
                           ITEMS(reducer->lower, Equation)[row]);
        if (!cascade.used[row] && !derived[source]) {
            derived[source] = true;
            PUSH(equations->derived, int, source);
        }
    }
}

static bool reduce(Reducer *reducer, Diagnostics *diagnostics)
{
    bool balanced = match_highest(reducer, false);
    if (!balanced || pattern_components(reducer->arena, reducer->pattern, reducer->matching).rows <
                         reducer->pattern.rows) {
        const int *highest = reducer->column_of;
        if ((!balanced && !check_balance(reducer, diagnostics)) ||
            !dependence_expose(reducer->equations, highest, diagnostics)) {
            return false;
        }
        if (!match_highest(reducer, false) &&
            (!check_balance(reducer, diagnostics) || !differentiate(reducer, diagnostics))) {
            return false;
        }
    }
    place_lower(reducer);
    return true;
}

bool equations_reduce(Equations *equations, Diagnostics *diagnostics)
{
    Arena *arena = arena_new();
    Reducer reducer = {.arena = arena,
                       .equations = equations,
                       .algebra = algebra_new(arena, equations->graph),
                       .lower = arena_array(arena, sizeof(Equation)),
                       .sources = arena_array(arena, sizeof(int))};
    bool reduced = reduce(&reducer, diagnostics);
    arena_free(arena);
    return reduced;
}
