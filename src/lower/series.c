#include "lower/series.h"

#include "expr/derive.h"

#include <math.h>

enum { LARGEST_EXPANDED_POWER = 1 << 20 };

struct Series {
    Graph *graph;
    SeriesLeaf *leaf;
    void *context;
    GPtrArray *terms; // NodeMap, by order
};

// One order of a series, as a visitor sees it.
typedef struct {
    Series *series;
    int k;
} Order;

Series *series_new(Graph *graph, SeriesLeaf *leaf, void *context)
{
    Series *series = g_new(Series, 1);
    *series = (Series){graph, leaf, context,
                       g_ptr_array_new_with_free_func((GDestroyNotify)node_map_free)};
    return series;
}

void series_free(Series *series)
{
    g_ptr_array_unref(series->terms);
    g_free(series);
}

// `factor * expr`, with one product where `expr` has a constant factor already.
static Expr scale(Graph *g, double factor, Expr expr)
{
    Node node = graph_node(g, expr);
    if (node.op == OP_MUL && expr_is_const(g, node.a)) {
        return expr_mul(g, expr_const(g, factor * graph_node(g, node.a).number), node.b);
    }
    return expr_mul(g, expr_const(g, factor), expr);
}

// The sum of a_j b_(k-j), times j if `weighted`, for j from `first` to `last`. It goes from the
// middle outwards, because the terms of highest order are the last to be ready.
static Expr convolve(Series *series, Expr a, Expr b, int k, int first, int last, bool weighted)
{
    Graph *g = series->graph;
    Expr sum = ZERO;
    for (int i = 0; i <= k; i++) {
        int j = (i + k) % 2 == 0 ? (k + i) / 2 : (k - i - 1) / 2;
        Expr left = j < first || j > last ? ZERO : series_term(series, a, j);
        if (left != ZERO) {
            left = weighted ? scale(g, j, left) : left;
            sum = expr_add(g, sum, expr_mul(g, left, series_term(series, b, k - j)));
        }
    }
    return sum;
}

// The same for a square, whose terms come in equal pairs.
static Expr convolve_square(Series *series, Expr a, int k, int first)
{
    Graph *g = series->graph;
    Expr sum = scale(g, 2, convolve(series, a, a, k, first, (k - 1) / 2, false));
    if (k % 2 == 0) {
        Expr middle = series_term(series, a, k / 2);
        sum = expr_add(g, expr_mul(g, middle, middle), sum);
    }
    return sum;
}

// A whole power as products, which unlike the general rule holds where the base is zero.
static Expr expand_power(Graph *g, Expr base, int exponent)
{
    if (exponent < 0) {
        return expr_div(g, ONE, expand_power(g, base, -exponent));
    }
    if (exponent == 1) {
        return base;
    }
    Expr half = expand_power(g, base, exponent / 2);
    Expr square = expr_mul(g, half, half);
    return exponent % 2 ? expr_mul(g, square, base) : square;
}

static Expr chain_rule(Series *series, Expr expr, int k)
{
    Graph *g = series->graph;
    Node node = graph_node(g, expr);
    Expr sum = ZERO;
    for (int i = 0; i < OPS[node.op].arity; i++) {
        if (series_term(series, node.operands[i], 1) == ZERO) {
            continue;
        }
        // Written through the power itself, its partial brings in no new powers.
        Expr partial = node.op == OP_POW && i == 0 ? expr_mul(g, node.b, expr_div(g, expr, node.a))
                                                   : expr_partial(g, expr, i);
        sum = expr_add(g, sum, convolve(series, node.operands[i], partial, k, 1, k, true));
    }
    return scale(g, 1.0 / k, sum);
}

// Coefficient k of the residuals is linear in that of the roots, with the block's own Jacobian.
static Expr root_term(Series *series, Expr root, int k)
{
    Graph *g = series->graph;
    Block block = *graph_block(g, graph_node(g, root).a);
    int index = graph_add_block(g, block.size);
    Block order = *graph_block(g, index);
    for (int i = 0; i < block.size; i++) {
        node_map_set(series->terms->pdata[k], block.roots[i], order.roots[i]);
    }
    for (int i = 0; i < block.size; i++) {
        order.residuals[i] = series_term(series, block.residuals[i], k);
    }
    order.linear = true;
    order.origin = block.origin;
    order.column_starts = block.column_starts;
    order.rows = block.rows;
    order.entries = ARENA_NEW(g->arena, Expr, block.column_starts[block.size]);
    for (int i = 0; i < block.column_starts[block.size]; i++) {
        order.entries[i] = series_term(series, block.entries[i], 0);
    }
    *graph_block(g, index) = order;
    return order.roots[graph_node(g, root).b];
}

static Expr higher_term(Series *series, Expr expr, const int *terms, int k)
{
    Graph *g = series->graph;
    Node node = graph_node(g, expr);
    switch (node.op) {
    case OP_CONST:
        return ZERO;
    case OP_ROOT:
        return root_term(series, expr, k);
    case OP_NEG:
    case OP_ADD:
    case OP_SUB:
        return expr_op(g, node.op, terms[0], terms[1], NONE);
    case OP_SELECT:
        return expr_select(g, series_term(series, node.a, 0), terms[1], terms[2]);
    case OP_MUL:
        return node.a == node.b ? convolve_square(series, node.a, k, 0)
                                : convolve(series, node.a, node.b, k, 0, k, false);
    case OP_DIV:
    case OP_QUOTIENT:
        return expr_mul(g, expr_sub(g, terms[0], convolve(series, node.b, expr, k, 1, k, false)),
                        expr_div(g, ONE, series_term(series, node.b, 0)));
    case OP_SQRT:
        return expr_mul(g, expr_sub(g, terms[0], convolve_square(series, expr, k, 1)),
                        expr_div(g, expr_const(g, 0.5), series_term(series, expr, 0)));
    default:
        return chain_rule(series, expr, k);
    }
}

static int visit(void *context, Expr expr, const int *terms)
{
    const Order *order = context;
    Series *series = order->series;
    Graph *g = series->graph;
    Node node = graph_node(g, expr);
    if (node.op == OP_VAR) {
        return series->leaf(series, series->context, node.a, order->k);
    }
    if (node.op == OP_POW && expr_is_const(g, node.b)) {
        double exponent = graph_node(g, node.b).number;
        if (exponent == floor(exponent) && fabs(exponent) <= LARGEST_EXPANDED_POWER) {
            return series_term(series, expand_power(g, node.a, (int)exponent), order->k);
        }
    }
    if (order->k > 0) {
        return higher_term(series, expr, terms, order->k);
    }
    return OPS[node.op].arity == 0 ? expr : expr_op(g, node.op, terms[0], terms[1], terms[2]);
}

Expr series_term(Series *series, Expr expr, int k)
{
    while (LENGTH(series->terms) <= k) {
        g_ptr_array_add(series->terms, node_map_new());
    }
    int known = node_map_get(series->terms->pdata[k], expr);
    return known != NONE ? known
                         : expr_walk(series->graph, expr, series->terms->pdata[k], visit,
                                     &(Order){series, k});
}

Expr series_integrate(Series *series, Expr rate, int k)
{
    return scale(series->graph, 1.0 / k, series_term(series, rate, k - 1));
}
