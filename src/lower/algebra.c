#include "lower/algebra.h"

// A node as `factor * unknown + rest`. The factor is NONE if it is not of that form.
typedef struct {
    bool reads;
    Expr factor;
    Expr rest;
} Form;

Algebra algebra_new(Arena *arena, Graph *graph)
{
    return (Algebra){graph, arena_adopt(arena, node_map_new(), (GDestroyNotify)node_map_free),
                     arena_array(arena, sizeof(Expr)), arena_array(arena, sizeof(Form)),
                     arena_array(arena, sizeof(Slope))};
}

void algebra_slopes(Algebra *algebra, Equation equation)
{
    g_array_set_size(algebra->slopes, 0);
    expr_gradient(algebra->graph, expr_sub(algebra->graph, equation.left, equation.right),
                  algebra->seen, algebra->slopes);
}

void algebra_nodes(Algebra *algebra, Expr expr)
{
    node_map_clear(algebra->seen);
    g_array_set_size(algebra->nodes, 0);
    expr_collect(algebra->graph, expr, algebra->seen, algebra->nodes);
}

static Form *form_of(const Algebra *algebra, Expr expr)
{
    return &ITEMS(algebra->forms, Form)[node_map_get(algebra->seen, expr)];
}

static void find_readers(Algebra *algebra, Expr unknown)
{
    g_array_set_size(algebra->forms, algebra->nodes->len);
    for (int i = 0; i < LENGTH(algebra->nodes); i++) {
        Expr expr = ITEMS(algebra->nodes, Expr)[i];
        Node node = graph_node(algebra->graph, expr);
        bool reads = expr == unknown;
        for (int k = 0; k < OPS[node.op].arity; k++) {
            reads = reads || form_of(algebra, node.operands[k])->reads;
        }
        ITEMS(algebra->forms, Form)[i] = (Form){reads, ZERO, expr};
    }
}

// Whether the node is linear in those of its operands that read the unknown.
static bool is_linear(Op op, const Form *operands)
{
    switch (op) {
    case OP_NEG:
    case OP_ADD:
    case OP_SUB:
        return true;
    case OP_MUL:
        return !operands[0].reads || !operands[1].reads;
    case OP_DIV:
    case OP_QUOTIENT:
        return !operands[1].reads;
    case OP_SELECT:
        return !operands[0].reads;
    default:
        return false;
    }
}

static Form linear_form(const Algebra *algebra, Node node)
{
    if (node.op == OP_VAR) {
        return (Form){true, ONE, ZERO};
    }
    const Form nonlinear = {true, NONE, NONE};
    bool additive = node.op == OP_ADD || node.op == OP_SUB;
    Form operands[3] = {0};
    Expr factors[3] = {NONE, NONE, NONE};
    Expr rests[3] = {NONE, NONE, NONE};
    for (int k = 0; k < OPS[node.op].arity; k++) {
        operands[k] = *form_of(algebra, node.operands[k]);
        if (operands[k].factor == NONE) {
            return nonlinear;
        }
        bool term = operands[k].reads || additive || (node.op == OP_SELECT && k > 0);
        factors[k] = term ? operands[k].factor : operands[k].rest;
        rests[k] = operands[k].rest;
    }
    if (!is_linear(node.op, operands)) {
        return nonlinear;
    }
    return (Form){true, expr_op(algebra->graph, node.op, factors[0], factors[1], factors[2]),
                  expr_op(algebra->graph, node.op, rests[0], rests[1], rests[2])};
}

static Expr solve_linear(Algebra *algebra, Expr left, Expr right, Expr other)
{
    Graph *graph = algebra->graph;
    for (int i = 0; i < LENGTH(algebra->nodes); i++) {
        Form *form = &ITEMS(algebra->forms, Form)[i];
        if (form->reads) {
            *form = linear_form(algebra, graph_node(graph, ITEMS(algebra->nodes, Expr)[i]));
        }
    }
    Form a = *form_of(algebra, left);
    Form b = right == NONE ? (Form){false, ZERO, other} : *form_of(algebra, right);
    if (a.factor == NONE || b.factor == NONE || a.factor == b.factor) {
        return NONE;
    }
    return expr_div(graph, expr_sub(graph, b.rest, a.rest), expr_sub(graph, a.factor, b.factor));
}

// Moves the outermost operation of `*side` over to `*other`, if the unknown is in only one operand
// and the operation can be undone.
static bool undo(Algebra *algebra, Expr *side, Expr *other)
{
    Graph *graph = algebra->graph;
    Node node = graph_node(graph, *side);
    int arity = OPS[node.op].arity;
    if (arity != 1 && arity != 2) {
        return false;
    }
    bool first = form_of(algebra, node.a)->reads;
    if (arity == 2 && first == form_of(algebra, node.b)->reads) {
        return false;
    }
    Expr known = first ? node.b : node.a;
    switch (node.op) {
    case OP_NEG:
        *other = expr_neg(graph, *other);
        break;
    case OP_ADD:
        *other = expr_sub(graph, *other, known);
        break;
    case OP_SUB:
        *other = first ? expr_add(graph, *other, known) : expr_sub(graph, known, *other);
        break;
    case OP_MUL:
        *other = expr_div(graph, *other, known);
        break;
    case OP_DIV:
        *other = first ? expr_mul(graph, *other, known) : expr_div(graph, known, *other);
        break;
    case OP_EXP:
    case OP_LOG:
        *other = expr_op(graph, node.op == OP_EXP ? OP_LOG : OP_EXP, *other, NONE, NONE);
        break;
    default:
        return false;
    }
    *side = first ? node.a : node.b;
    return true;
}

Expr algebra_isolate(Algebra *algebra, Equation equation, int variable)
{
    Expr unknown = expr_var(algebra->graph, variable);
    algebra_nodes(algebra, equation.left);
    expr_collect(algebra->graph, equation.right, algebra->seen, algebra->nodes);
    find_readers(algebra, unknown);

    bool left = form_of(algebra, equation.left)->reads;
    if (left == form_of(algebra, equation.right)->reads) {
        return solve_linear(algebra, equation.left, equation.right, NONE);
    }
    Expr side = left ? equation.left : equation.right;
    Expr other = left ? equation.right : equation.left;
    while (undo(algebra, &side, &other)) {
    }
    return side == unknown ? other : solve_linear(algebra, side, NONE, other);
}
