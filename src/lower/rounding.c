#include "lower/rounding.h"

#include "expr/derive.h"

// A size leaves out the node's own rounding where that of its operands is at least as large, and
// is ZERO for a constant: one operation on it is charged with the size of its result.
static Expr size_of(Graph *g, Expr expr, Expr size)
{
    return size == ZERO ? expr_abs(g, expr) : size;
}

static int visit(void *context, Expr expr, const int *sizes)
{
    Graph *g = context;
    Node node = graph_node(g, expr);
    switch (node.op) {
    case OP_CONST:
        return ZERO;
    case OP_NEG:
        return sizes[0];
    case OP_ADD:
    case OP_SUB:
        return expr_add(g, size_of(g, node.a, sizes[0]), size_of(g, node.b, sizes[1]));
    case OP_SELECT:
        return expr_select(g, node.a, size_of(g, node.b, sizes[1]), size_of(g, node.c, sizes[2]));
    default:
        break;
    }
    Expr total = node.op == OP_MUL ? ZERO : expr_abs(g, expr);
    for (int i = 0; i < OPS[node.op].arity; i++) {
        if (sizes[i] != ZERO) {
            // A root's slope has no bound at zero, but then its operand is exact.
            Expr share = node.op == OP_SQRT
                             ? expr_op(g, OP_QUOTIENT, sizes[i], expr, NONE)
                             : expr_mul(g, expr_abs(g, expr_partial(g, expr, i)), sizes[i]);
            total = expr_add(g, total, share);
        }
    }
    return total;
}

Expr rounding_of(Graph *graph, Expr expr, NodeMap *done)
{
    return size_of(graph, expr, expr_walk(graph, expr, done, visit, graph));
}
