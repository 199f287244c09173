// Sticking: a force along `unit(v)` that brings v to zero, as friction on a plane does, points at
// zero from every side. There the unit vector becomes any vector of length up to one that holds v.

#include "lower/holds.h"

// Whether a node is an element of a vector over the vector's length.
static bool is_direction(const Graph *g, Node node)
{
    if ((node.op != OP_QUOTIENT && node.op != OP_DIV) || graph_node(g, node.b).op != OP_SQRT) {
        return false;
    }
    for (Expr rest = graph_node(g, node.b).a;; rest = graph_node(g, rest).a) {
        bool more = graph_node(g, rest).op == OP_ADD;
        Node term = graph_node(g, more ? graph_node(g, rest).b : rest);
        bool found = (term.op == OP_MUL || term.op == OP_POW) && term.a == node.a;
        if (found || !more) {
            return found;
        }
    }
}

// The slot of a state that the element reads and whose rate reads the element, or NONE.
static int steered_state(Composer *composer, Expr element, const Expr *rates, NodeMap *seen)
{
    Graph *g = composer->graph;
    g_autoptr(GArray) read = g_array_new(FALSE, FALSE, sizeof(Expr));
    node_map_clear(seen);
    expr_collect(g, graph_node(g, element).a, seen, read);
    for (int i = 0; i < LENGTH(read); i++) {
        Node node = graph_node(g, ITEMS(read, Expr)[i]);
        if (node.op == OP_VAR && rates[node.a] != ZERO) {
            node_map_clear(seen);
            g_array_set_size(composer->order, 0);
            expr_collect_deep(g, rates[node.a], seen, composer->order);
            if (node_map_get(seen, element) != NONE) {
                return node.a;
            }
        }
    }
    return NONE;
}

static Heading *add_heading(Composer *composer, Expr length, int state)
{
    System *system = composer->system;
    Graph *g = composer->graph;
    SlotKey key = system_key(system, state);
    key = (SlotKey){key.actor, SLOT_SIDE, -2, key.a};
    while (system_find(system, key) != NONE) {
        key.a--;
    }
    int zone = system_add_slot(system, TEMPORARY, VARIABLE_PARAMETER, "the least speed");
    system_variable(system, zone)->scale = system_variable(system, state)->scale;
    Expr least = expr_mul(g, expr_var(g, zone), expr_var(g, zone));
    g->where = graph_node(g, length).where;
    int guard =
        freeze_guard(composer, GUARD_SPEED, key, expr_sub(g, graph_node(g, length).a, least));
    g->where = NULL;
    system_guard(system, guard)->zone = zone;
    system->has_zones = true;
    int index =
        APPEND(composer->headings, Heading, guard, length, arena_array(g->arena, sizeof(Expr)));
    return &ITEMS(composer->headings, Heading)[index];
}

void sticking_find(Composer *composer)
{
    System *system = composer->system;
    Graph *g = composer->graph;
    g_autoptr(NodeMap) seen = node_map_new();
    g_autoptr(NodeMap) headings = node_map_new();
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(Expr));
    g_autofree Expr *rates = g_new0(Expr, system_size(system));
    for (int i = 0; i < system->state_count; i++) {
        Expr rate = composer_inline(composer, ITEMS(system->rates, Expr)[i]);
        rates[ITEMS(system->tracks, int)[i]] = rate;
        expr_collect_deep(g, rate, seen, order);
    }
    for (int i = 0; i < LENGTH(order); i++) {
        Expr element = ITEMS(order, Expr)[i];
        Node node = graph_node(g, element);
        int state = is_direction(g, node) ? steered_state(composer, element, rates, seen) : NONE;
        if (state == NONE) {
            continue;
        }
        int known = node_map_get(headings, node.b);
        node_map_set(headings, node.b, known != NONE ? known : LENGTH(composer->headings));
        Heading *heading = known != NONE ? &ITEMS(composer->headings, Heading)[known]
                                         : add_heading(composer, node.b, state);
        PUSH(heading->elements, Expr, element);
    }
}

const Heading *sticking_draft(Composer *composer, Hold *hold, int actor)
{
    const Heading *heading = ITEMS(composer->headings, Heading);
    while (heading->guard != hold->guard) {
        heading++;
    }
    int count = LENGTH(heading->elements);
    hold->slots = (Indices){ARENA_NEW(composer->graph->arena, int, count), count};
    for (int i = 0; i < count; i++) {
        hold->slots.items[i] =
            hold_add_slot(composer->system, actor, hold, HOLD_OTHERS + count + i);
    }
    hold->others = system_size(composer->system);
    for (int i = 0; i < count; i++) {
        hold_add_slot(composer->system, actor, hold, HOLD_OTHERS + i);
    }
    return heading;
}

static Expr replace(void *rewriter, Expr expr)
{
    return rewrite(rewriter, expr);
}

void sticking_replace(Composer *composer, const Hold *hold, const Heading *heading)
{
    Graph *g = composer->graph;
    Expr held = expr_var(g, hold->held);
    // While it sticks, the length is no part of the motion, and its series must not limit the step.
    Expr length = expr_sqrt(g, expr_select(g, held, ONE, graph_node(g, heading->length).a));
    g_autoptr(NodeMap) done = node_map_new();
    for (int i = 0; i < hold->slots.count; i++) {
        Expr element = ITEMS(heading->elements, Expr)[i];
        Expr free = expr_op(g, OP_QUOTIENT, graph_node(g, element).a, length, NONE);
        node_map_set(done, element, expr_select(g, held, expr_var(g, hold->slots.items[i]), free));
    }
    Change *change = replace;
    void *context = &(Rewriter){g, g, NULL, NULL, done, true};
    CHANGE_EACH(composer->system->values, Expr, );
    composer_change_numbers(composer, change, context);
}

Expr sticking_complete(Composer *composer, Expansion *expansion, const Hold *hold,
                       const Heading *heading, GArray *equations)
{
    System *system = composer->system;
    Graph *g = composer->graph;
    Expr held = expr_var(g, hold->held);
    Span span = system_guard(system, hold->guard)->span;
    Expr room = ONE;
    for (int i = 0; i < hold->slots.count; i++) {
        Expr speed = graph_node(g, ITEMS(heading->elements, Expr)[i]).a;
        Expr share = expr_var(g, hold->slots.items[i]);
        Expr residual = expr_sub(g, expansion_term(expansion, speed, 1),
                                 expr_mul(g, expr_var(g, system->softness), share));
        PUSH(equations, Equation, expr_select(g, held, residual, share), ZERO, span);
        PUSH(system->invariants, Invariant, expr_sub(g, speed, expr_var(g, hold->others + i)), held,
             NULL, false, span);
        room = expr_sub(g, room, expr_mul(g, share, share));
    }
    return room;
}
