#include "lower/reach.h"

#include <string.h>

enum { DEEPEST = 16 }; // nothing is looked for further down an expression

// A condition outside of which `value` is zero, or ONE.
static Expr support(const Graph *graph, Expr value, int depth)
{
    Node node = graph_node(graph, value);
    if (node.op == OP_SELECT && node.c == ZERO) {
        return node.a;
    }
    if (depth == DEEPEST || (node.op != OP_NEG && node.op != OP_MUL && node.op != OP_DIV)) {
        return ONE;
    }
    Expr found = support(graph, node.a, depth + 1);
    return found == ONE && node.op == OP_MUL ? support(graph, node.b, depth + 1) : found;
}

Expr contribution_gate(const Graph *graph, const Contribution *contribution)
{
    return contribution->condition != ONE ? contribution->condition
                                          : support(graph, contribution->value, 0);
}

// The flat graph is shared between threads, so radii are built in a graph of the plan's own.
typedef struct {
    Plan *plan;
    const Class *loop;
    const Graph *graph;
    Rewriter copier;
    Reach reach;
} Finder;

static bool is_constant(const Finder *finder, Expr expr)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(Expr));
    NodeMap *seen = plan_borrow_map(finder->plan);
    expr_collect(finder->graph, expr, seen, order);
    plan_return_map(finder->plan, seen);
    for (int i = 0; i < LENGTH(order); i++) {
        Node node = graph_node(finder->graph, ITEMS(order, Expr)[i]);
        if (node.op == OP_SAMPLE ||
            (node.op == OP_VAR &&
             (node.a == TIME_VARIABLE ||
              plan_variable(finder->plan, node.a)->access != ACCESS_CONSTANT))) {
            return false;
        }
    }
    return true;
}

// Takes the difference of a state of each member as one more axis.
static bool add_axis(const Finder *finder, Expr difference, Reach *reach)
{
    Node node = graph_node(finder->graph, difference);
    if (node.op != OP_SUB || reach->dimensions == 3) {
        return false;
    }
    int found = 0;
    for (int i = 0; i < 2; i++) {
        Node leaf = graph_node(finder->graph, node.operands[i]);
        if (leaf.op != OP_VAR || !plan_is_continuous_state(finder->plan, leaf.a)) {
            return false;
        }
        const Variable *variable = flat_variable(finder->plan->flat, leaf.a);
        for (int member = 0; member < 2; member++) {
            if (variable->role == ITEMS(finder->loop->bindings, int)[member]) {
                reach->positions[member][reach->dimensions] = variable->origin;
                found |= 1 << member;
            }
        }
    }
    reach->dimensions++;
    return found == 3;
}

static bool add_squares(const Finder *finder, Expr sum, Reach *reach)
{
    Node node = graph_node(finder->graph, sum);
    if (node.op == OP_ADD) {
        return add_squares(finder, node.b, reach) && add_squares(finder, node.a, reach);
    }
    bool square = (node.op == OP_MUL && node.a == node.b) ||
                  (node.op == OP_POW && expr_is_const(finder->graph, node.b) &&
                   graph_node(finder->graph, node.b).number == 2);
    return square && add_axis(finder, node.a, reach);
}

// The reach within which `expr` can be at most `limit`, which is of the plan's graph.
static Reach reach_below(Finder *finder, Expr expr, Expr limit, int depth)
{
    Graph *g = finder->copier.target;
    Node node = graph_node(finder->graph, expr);
    Reach reach = {.radius = limit};
    if ((node.op == OP_SQRT && add_squares(finder, node.a, &reach)) ||
        (node.op == OP_ABS && add_axis(finder, node.a, &reach)) ||
        (node.op == OP_HYPOT && add_axis(finder, node.a, &reach) &&
         add_axis(finder, node.b, &reach))) {
        return reach;
    }
    reach = (Reach){.radius = expr_sqrt(g, expr_abs(g, limit))};
    if (add_squares(finder, expr, &reach)) {
        return reach;
    }
    if ((node.op == OP_ADD || node.op == OP_SUB) && depth < DEEPEST) {
        if (is_constant(finder, node.b)) {
            Expr moved = expr_op(g, node.op == OP_ADD ? OP_SUB : OP_ADD, limit,
                                 rewrite(&finder->copier, node.b), NONE);
            return reach_below(finder, node.a, moved, depth + 1);
        }
        if (node.op == OP_ADD && is_constant(finder, node.a)) {
            Expr moved = expr_sub(g, limit, rewrite(&finder->copier, node.a));
            return reach_below(finder, node.b, moved, depth + 1);
        }
    }
    return (Reach){0};
}

// The reach within which `low <= high` can hold.
static Reach reach_of_order(Finder *finder, Expr low, Expr high)
{
    if (is_constant(finder, high)) {
        return reach_below(finder, low, rewrite(&finder->copier, high), 0);
    }
    // An overlap, as in `r - distance > 0`.
    Node overlap = graph_node(finder->graph, high);
    if (overlap.op == OP_SUB && is_constant(finder, low) && is_constant(finder, overlap.a)) {
        Expr limit = expr_sub(finder->copier.target, rewrite(&finder->copier, overlap.a),
                              rewrite(&finder->copier, low));
        return reach_below(finder, overlap.b, limit, 0);
    }
    return (Reach){0};
}

// The reach that covers both, if they are measured alike.
static Reach either(Finder *finder, Reach a, Reach b)
{
    if (!a.dimensions || a.dimensions != b.dimensions ||
        memcmp(a.positions, b.positions, sizeof a.positions) != 0) {
        return (Reach){0};
    }
    if (a.radius != b.radius) {
        a.radius = expr_op(finder->copier.target, OP_MAX, a.radius, b.radius, NONE);
    }
    return a;
}

static Reach reach_of(Finder *finder, Expr condition, int depth)
{
    Node node = graph_node(finder->graph, condition);
    Reach reach = {0};
    if (depth == DEEPEST) {
        return reach;
    }
    switch (node.op) {
    case OP_AND:
        reach = reach_of(finder, node.a, depth + 1);
        return reach.dimensions ? reach : reach_of(finder, node.b, depth + 1);
    case OP_OR:
        return either(finder, reach_of(finder, node.a, depth + 1),
                      reach_of(finder, node.b, depth + 1));
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL:
        return reach_of_order(finder, node.a, node.b);
    case OP_NOT:
        node = graph_node(finder->graph, node.a);
        return node.op == OP_LESS || node.op == OP_LESS_EQUAL
                   ? reach_of_order(finder, node.b, node.a)
                   : reach;
    default:
        return reach;
    }
}

// Widens the loop's reach to where both conditions can hold. False if that could be anywhere.
static bool cover(Finder *finder, Expr first, Expr second)
{
    if (first == ZERO || second == ZERO) {
        return true;
    }
    Reach reach = reach_of(finder, first, 0);
    reach = reach.dimensions ? reach : reach_of(finder, second, 0);
    finder->reach = finder->reach.dimensions ? either(finder, finder->reach, reach) : reach;
    return finder->reach.dimensions > 0;
}

Reach reach_find(Plan *plan, const Class *loop)
{
    const Graph *graph = plan->flat->graph;
    if (!plan->radii) {
        plan->radii = arena_adopt(plan->arena, graph_new(graph), (GDestroyNotify)graph_free);
    }
    Finder finder = {plan, loop, graph, {graph, plan->radii, .done = plan_borrow_map(plan)}, {0}};
    bool bounded = true;
    for (int i = 0; bounded && i < LENGTH(loop->clauses); i++) {
        const Clause *clause = &ITEMS(loop->clauses, Clause)[i];
        bounded = cover(&finder, clause->active, clause->condition);
    }
    for (int i = 0; bounded && i < LENGTH(loop->contributions); i++) {
        const Contribution *share = &ITEMS(loop->contributions, Contribution)[i];
        bounded = plan_variable(plan, share->variable)->passive ||
                  cover(&finder, share->condition, support(graph, share->value, 0));
    }
    plan_return_map(plan, finder.copier.done);
    return bounded ? finder.reach : (Reach){0};
}
