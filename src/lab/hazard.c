#include "lab/hazard.h"

#include "expr/walk.h"
#include "output/curve.h"

#include <math.h>

enum { MOST_HAZARDS = 32, MOST_NODES = 2000 }; // past these, only the samples guard a definition

// It reads two expressions, and the term is their difference.
typedef Probe *Hazard;

// By variable: its definition, or NONE. What the solver integrates, it has resolved itself.
static const Expr *definitions_of(Machine *machine)
{
    const Flat *flat = machine->flat;
    if (machine->definitions) {
        return machine->definitions;
    }
    Expr *definitions = machine->definitions =
        ARENA_NEW(machine->arena, Expr, LENGTH(flat->variables));
    for (int i = 0; i < LENGTH(flat->variables); i++) {
        definitions[i] = NONE;
    }
    for (int class = 0; class < LENGTH(flat->classes); class ++) {
        const GArray *equations = flat_class(flat, class)->equations;
        for (int i = 0; i < LENGTH(equations); i++) {
            const Equation *equation = &ITEMS(equations, Equation)[i];
            Node left = graph_node(flat->graph, equation->left);
            if (left.op == OP_VAR && flat_variable(flat, left.a)->kind == VARIABLE_UNKNOWN &&
                flat_variable(flat, left.a)->origin == left.a) {
                definitions[left.a] = equation->right;
            }
        }
    }
    for (int i = 0; i < LENGTH(flat->variables); i++) {
        const Variable *variable = flat_variable(flat, i);
        if (variable->kind == VARIABLE_STATE && variable->derivative != NONE) {
            definitions[variable->derivative] = NONE;
        }
    }
    return definitions;
}

// Sets the two sides of the operation's inner term, which are ZERO if it has none.
static void inner_term(const Graph *graph, Expr expr, Expr *sides)
{
    Node node = graph_node(graph, expr);
    sides[0] = sides[1] = ZERO;
    if (node.op == OP_DIV || node.op == OP_QUOTIENT) {
        sides[0] = node.b;
    } else if (node.op >= OP_MIN && node.op <= OP_LESS_EQUAL && node.op != OP_MOD) {
        sides[0] = node.a;
        sides[1] = node.b;
    } else if (node.op == OP_SEGMENT) { // each of its jumps ends a piece
        sides[0] = expr;
    } else if (node.op >= OP_EXP && node.op <= OP_MOD) {
        sides[0] = node.op == OP_SIN || node.op == OP_COS ? ZERO : node.a;
    } else if (node.op == OP_POW) {
        bool tame = expr_is_const(graph, node.b) && fabs(graph_node(graph, node.b).number - 4) <= 4;
        sides[0] = tame ? ZERO : node.a;
    }
}

static bool is_fixed(const Flat *flat, Expr expr)
{
    Node node = graph_node(flat->graph, expr);
    return node.op == OP_CONST ||
           (node.op == OP_VAR && flat_variable(flat, node.a)->kind == VARIABLE_PARAMETER);
}

static GArray *find_hazards(Machine *machine, Expr definition)
{
    const Flat *flat = machine->flat;
    GArray *hazards = arena_array(machine->arena, sizeof(Hazard));
    NodeMap *seen = machine->seen;
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(Expr));
    node_map_clear(seen);
    expr_collect(flat->graph, definition, seen, order);
    for (int i = 0; i < MIN(LENGTH(order), MOST_NODES) && LENGTH(hazards) < MOST_HAZARDS; i++) {
        Node node = graph_node(flat->graph, ITEMS(order, Expr)[i]);
        if (node.op == OP_VAR && machine->definitions[node.a] != NONE) {
            expr_collect(flat->graph, machine->definitions[node.a], seen, order);
        }
        Expr sides[2];
        inner_term(flat->graph, ITEMS(order, Expr)[i], sides);
        if (!is_fixed(flat, sides[0]) || !is_fixed(flat, sides[1])) {
            PUSH(hazards, Hazard, run_probe(machine->run, sides, 2));
        }
    }
    return hazards;
}

const GArray *hazards_of(Machine *machine, int variable)
{
    Expr definition = definitions_of(machine)[variable];
    if (definition == NONE) {
        return NULL;
    }
    if (!machine->hazards[variable]) {
        machine->hazards[variable] = find_hazards(machine, definition);
    }
    return LENGTH(machine->hazards[variable]) > 0 ? machine->hazards[variable] : NULL;
}

typedef struct {
    Run *run;
    Probe *probe;
    Instance *instance;
    Curve *curve;
} Term;

static double term_value(void *context, double time)
{
    const Term *term = context;
    double sides[2];
    run_look_at(term->run, time);
    run_read(term->run, term->probe, term->instance, sides);
    term->curve->scale = fmax(term->curve->scale, fmin(fabs(sides[0]), fabs(sides[1])));
    return sides[0] - sides[1];
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void hazards_locate(Machine *machine, const GArray *hazards, Instance *instance, double start,
                    double end, double scale, GArray *times)
{
    g_array_set_size(times, 0);
    for (int i = 0; i < LENGTH(hazards); i++) {
        g_autoptr(Curve) curve = curve_new();
        curve->scale = scale; // a side may itself be a difference of larger terms
        Term term = {machine->run, ITEMS(hazards, Hazard)[i], instance, curve};
        curve_extend(curve, start, end, term_value, &term);
        curve_turns_and_roots(curve, times);
        for (int k = 1; k < LENGTH(curve->pieces); k++) {
            if (curve_piece(curve, k)->degree == 0) {
                g_array_append_val(times, curve_piece(curve, k)->start);
            }
        }
    }
    g_array_sort(times, compare_times);
}
