// Sticking: a force along `unit(v)` that brings v to zero, as friction on a plane does, points at
// zero from every side. There the unit vector becomes any vector of length up to one that holds v.

#include "lower/holds.h"

enum { DEEPEST = 8 }; // of the factors in which an element is looked for

// What `product` is if `factor` is taken out of it, or NONE if that is no factor of it.
static Expr without_factor(Graph *g, Expr product, Expr factor, int depth)
{
    Node node = graph_node(g, product);
    if (product == factor) {
        return ONE;
    }
    int tries = node.op == OP_MUL ? 2 : node.op == OP_NEG || node.op == OP_DIV;
    for (int i = 0; i < tries && depth < DEEPEST; i++) {
        Expr rest = without_factor(g, node.operands[i], factor, depth + 1);
        if (rest != NONE) {
            return expr_op(g, node.op, i ? node.a : rest, i ? rest : node.b, NONE);
        }
    }
    return NONE;
}

static bool is_over_length(const Graph *g, Node node)
{
    return (node.op == OP_QUOTIENT || node.op == OP_DIV) &&
           (graph_node(g, node.b).op == OP_SQRT || graph_node(g, node.b).op == OP_HYPOT);
}

static Expr square_of(Graph *g, Expr length)
{
    Node node = graph_node(g, length);
    return node.op == OP_SQRT
               ? node.a
               : expr_add(g, expr_mul(g, node.a, node.a), expr_mul(g, node.b, node.b));
}

// Reads a node as a multiple of an element of a vector over the vector's length, if it is one.
static bool read_direction(Graph *g, Expr expr, Multiple *multiple)
{
    Node node = graph_node(g, expr);
    bool outside = node.op == OP_MUL && !is_over_length(g, graph_node(g, node.a));
    Node ratio = node.op == OP_MUL ? graph_node(g, node.operands[outside]) : node;
    if (!is_over_length(g, ratio)) {
        return false;
    }
    // In `k / norm(v) * v[0]` the element stands outside the quotient.
    Expr top = node.op == OP_MUL ? node.operands[!outside] : node.a;
    for (Expr rest = square_of(g, ratio.b);; rest = graph_node(g, rest).a) {
        bool more = graph_node(g, rest).op == OP_ADD;
        Node term = graph_node(g, more ? graph_node(g, rest).b : rest);
        Expr factor =
            term.op == OP_MUL || term.op == OP_POW ? without_factor(g, top, term.a, 0) : NONE;
        if (factor != NONE) {
            *multiple = (Multiple){expr, node.op == OP_MUL ? expr_mul(g, factor, ratio.a) : factor,
                                   expr_op(g, OP_QUOTIENT, term.a, ratio.b, NONE)};
        }
        if (factor != NONE || !more) {
            return factor != NONE;
        }
    }
}

// Whether a rate still reads the direction as the vector shrinks to zero, which drag does not.
static bool acts_at_rest(Composer *composer, Multiple multiple, Expr rate, NodeMap *seen)
{
    Graph *g = composer->graph;
    Expr length = graph_node(g, multiple.element).b;
    g_autoptr(NodeMap) done = node_map_new();
    Rewriter at_rest = {g, g, .done = done};
    node_map_set(done, length, ZERO);
    node_map_set(done, square_of(g, length), ZERO);
    node_map_set(done, multiple.whole, multiple.whole);
    node_map_clear(seen);
    g_array_set_size(composer->order, 0);
    expr_collect_deep(g, rewrite(&at_rest, rate), seen, composer->order);
    return node_map_get(seen, multiple.whole) != NONE && rewrite(&at_rest, multiple.factor) != ZERO;
}

// The slot of a state that the element reads and whose rate reads the element, or NONE.
static int steered_state(Composer *composer, Multiple multiple, const Expr *rates, NodeMap *seen)
{
    Graph *g = composer->graph;
    g_autoptr(GArray) read = g_array_new(FALSE, FALSE, sizeof(Expr));
    node_map_clear(seen);
    expr_collect(g, graph_node(g, multiple.element).a, seen, read);
    for (int i = 0; i < LENGTH(read); i++) {
        Node node = graph_node(g, ITEMS(read, Expr)[i]);
        if (node.op == OP_VAR && rates[node.a] != ZERO &&
            acts_at_rest(composer, multiple, rates[node.a], seen)) {
            return node.a;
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
    int guard = freeze_guard(composer, GUARD_SPEED, key, expr_sub(g, square_of(g, length), least));
    g->where = NULL;
    system_guard(system, guard)->zone = zone;
    system->has_zones = true;
    int index =
        APPEND(composer->headings, Heading, guard, length, arena_array(g->arena, sizeof(Expr)),
               arena_array(g->arena, sizeof(Multiple)));
    return &ITEMS(composer->headings, Heading)[index];
}

void sticking_find(Composer *composer)
{
    System *system = composer->system;
    Graph *g = composer->graph;
    g_autoptr(NodeMap) seen = node_map_new();
    g_autoptr(NodeMap) headings = node_map_new();
    g_autoptr(NodeMap) listed = node_map_new();
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(Expr));
    g_autofree Expr *rates = g_new0(Expr, system_size(system));
    for (int i = 0; i < system->state_count; i++) {
        Expr rate = composer_inline(composer, ITEMS(system->rates, Expr)[i]);
        rates[ITEMS(system->tracks, int)[i]] = rate;
        expr_collect_deep(g, rate, seen, order);
    }
    for (int i = 0; i < LENGTH(order); i++) {
        Multiple multiple;
        int state = read_direction(g, ITEMS(order, Expr)[i], &multiple)
                        ? steered_state(composer, multiple, rates, seen)
                        : NONE;
        if (state == NONE) {
            continue;
        }
        Expr length = graph_node(g, multiple.element).b;
        int known = node_map_get(headings, length);
        node_map_set(headings, length, known != NONE ? known : LENGTH(composer->headings));
        Heading *heading = known != NONE ? &ITEMS(composer->headings, Heading)[known]
                                         : add_heading(composer, length, state);
        g_array_append_val(heading->multiples, multiple);
        if (node_map_get(listed, multiple.element) == NONE) {
            node_map_set(listed, multiple.element, true);
            PUSH(heading->elements, Expr, multiple.element);
        }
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
    Expr length = expr_sqrt(g, expr_select(g, held, ONE, square_of(g, heading->length)));
    g_autoptr(NodeMap) done = node_map_new();
    for (int i = 0; i < hold->slots.count; i++) {
        Expr element = ITEMS(heading->elements, Expr)[i];
        Expr free = expr_op(g, OP_QUOTIENT, graph_node(g, element).a, length, NONE);
        node_map_set(done, element, expr_select(g, held, expr_var(g, hold->slots.items[i]), free));
    }
    for (int i = 0; i < LENGTH(heading->multiples); i++) {
        Multiple multiple = ITEMS(heading->multiples, Multiple)[i];
        node_map_set(done, multiple.whole,
                     expr_mul(g, multiple.factor, node_map_get(done, multiple.element)));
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
