// Finding knees: guards whose branches agree where they meet, as those of an ideal diode do.
#include "lower/composer.h"

typedef struct {
    Composer *composer;
    NodeMap *sides; // the guard of a node that reads nothing but its side
    NodeMap *scratch;
} Survey;

static int guard_read_by(const Survey *survey, Node node)
{
    const Composer *composer = survey->composer;
    if (node.op == OP_VAR) {
        return composer_guard_of(composer, node.a);
    }
    if (node.op == OP_NOT || (node.op == OP_LESS && node.b == ZERO)) {
        return node_map_get(survey->sides, node.a);
    }
    return node.op == OP_LESS && node.a == ZERO ? node_map_get(survey->sides, node.b) : NONE;
}

static bool branches_meet(const Survey *survey, Node select, Expr guard)
{
    Graph *g = survey->composer->graph;
    Rewriter on_guard = {g, g, .done = survey->scratch};
    Node node = graph_node(g, guard);
    node_map_clear(on_guard.done);
    node_map_set(on_guard.done, guard, ZERO);
    if (node.op == OP_NEG) {
        node_map_set(on_guard.done, node.a, ZERO);
    } else if (node.op == OP_SUB) {
        bool swap = expr_is_const(g, node.a);
        node_map_set(on_guard.done, swap ? node.b : node.a, swap ? node.a : node.b);
    }
    return rewrite(&on_guard, select.b) == rewrite(&on_guard, select.c);
}

static void inspect(Survey *survey, Expr expr, bool in_clause)
{
    const System *system = survey->composer->system;
    Node node = graph_node(system->graph, expr);
    int own = guard_read_by(survey, node);
    if (own != NONE) {
        node_map_set(survey->sides, expr, own);
        system_guard(system, own)->knee &= !in_clause;
        return;
    }
    for (int k = 0; k < OPS[node.op].arity; k++) {
        int index = node_map_get(survey->sides, node.operands[k]);
        Guard *guard = index == NONE ? NULL : system_guard(system, index);
        if (guard && guard->knee) {
            guard->knee =
                node.op == OP_SELECT && k == 0 && branches_meet(survey, node, guard->value);
        }
    }
}

void guards_find_knees(Composer *composer)
{
    const System *system = composer->system;
    if (system->guards->len == 0) {
        return;
    }
    g_autoptr(NodeMap) sides = node_map_new();
    g_autoptr(NodeMap) seen = node_map_new();
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(Expr));
    for (int i = 0; i < LENGTH(system->triggers); i++) {
        expr_collect(system->graph, system_trigger(system, i)->truth, seen, nodes);
    }
    int in_clauses = LENGTH(nodes);
    for (int i = 0; i < LENGTH(system->equations); i++) {
        Equation equation = ITEMS(system->equations, Equation)[i];
        // A condition that is given a name may be read anywhere.
        Expr sum = expr_add(system->graph, expr_abs(system->graph, equation.left),
                            expr_abs(system->graph, equation.right));
        expr_collect(system->graph, sum, seen, nodes);
    }
    for (int i = 0; i < LENGTH(system->guards); i++) {
        Guard *guard = system_guard(system, i);
        guard->knee = guard->level == NONE && guard->met == NONE &&
                      node_map_get(seen, expr_var(system->graph, guard->side)) != NONE;
    }
    Survey survey = {composer, sides, composer->scratch};
    for (int i = 0; i < LENGTH(nodes); i++) {
        inspect(&survey, ITEMS(nodes, Expr)[i], i < in_clauses);
    }
}
