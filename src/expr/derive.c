#include "expr/derive.h"

#include <math.h>

static Expr call(Graph *graph, Op op, Expr a)
{
    return expr_op(graph, op, a, NONE, NONE);
}

static Expr square(Graph *graph, Expr a)
{
    return expr_op(graph, OP_POW, a, expr_const(graph, 2), NONE);
}

static Expr inverse(Graph *graph, Expr a)
{
    return expr_div(graph, ONE, a);
}

static Expr times(Graph *graph, double factor, Expr a)
{
    return expr_mul(graph, expr_const(graph, factor), a);
}

static Expr partial_of_unary(Graph *g, Op op, Expr a, Expr self)
{
    switch (op) {
    case OP_NEG:
        return expr_const(g, -1);
    case OP_SQRT:
        return expr_div(g, expr_const(g, 0.5), self);
    case OP_CBRT:
        return inverse(g, times(g, 3, square(g, self)));
    case OP_EXP:
        return self;
    case OP_LOG:
        return inverse(g, a);
    case OP_LOG10:
        return expr_div(g, expr_const(g, M_LOG10E), a);
    case OP_SIN:
        return call(g, OP_COS, a);
    case OP_COS:
        return expr_neg(g, call(g, OP_SIN, a));
    case OP_TAN:
        return expr_add(g, ONE, square(g, self));
    case OP_ASIN:
    case OP_ACOS:
        return expr_div(g, expr_const(g, op == OP_ASIN ? 1 : -1),
                        expr_sqrt(g, expr_sub(g, ONE, square(g, a))));
    case OP_ATAN:
        return inverse(g, expr_add(g, ONE, square(g, a)));
    case OP_SINH:
        return call(g, OP_COSH, a);
    case OP_COSH:
        return call(g, OP_SINH, a);
    case OP_TANH:
        return expr_sub(g, ONE, square(g, self));
    case OP_ABS:
        return call(g, OP_SIGN, a);
    case OP_PRE:
        return ONE;
    default:
        return ZERO;
    }
}

Expr expr_partial(Graph *g, Expr expr, int which)
{
    Node node = graph_node(g, expr);
    Expr a = node.a;
    Expr b = node.b;
    bool first = which == 0;
    switch (node.op) {
    case OP_ADD:
        return ONE;
    case OP_SUB:
        return first ? ONE : expr_const(g, -1);
    case OP_MUL:
    case OP_FMA:
        return first ? b : which == 1 ? a : ONE;
    case OP_DIV:
    case OP_QUOTIENT:
        return expr_op(g, node.op, first ? ONE : expr_neg(g, expr), b, NONE);
    case OP_POW:
        return first ? expr_mul(g, b, expr_op(g, OP_POW, a, expr_sub(g, b, ONE), NONE))
                     : expr_mul(g, expr, call(g, OP_LOG, a));
    case OP_HYPOT:
        return expr_op(g, OP_QUOTIENT, first ? a : b, expr, NONE);
    case OP_ATAN2:
        return expr_div(g, first ? b : expr_neg(g, a), expr_add(g, square(g, a), square(g, b)));
    case OP_MIN:
    case OP_MAX:
        return expr_select(g, node.op == OP_MIN ? expr_less(g, a, b) : expr_less(g, b, a),
                           first ? ONE : ZERO, first ? ZERO : ONE);
    case OP_MOD:
        return first ? ONE : expr_neg(g, call(g, OP_FLOOR, expr_div(g, a, b)));
    case OP_SELECT:
        return first ? ZERO : expr_select(g, a, which == 1 ? ONE : ZERO, which == 1 ? ZERO : ONE);
    default:
        return partial_of_unary(g, node.op, a, expr);
    }
}

// The share of a node's change that comes from a change `slope` of one of its operands.
static Expr chain(Graph *g, Expr expr, int which, Expr slope)
{
    Node node = graph_node(g, expr);
    if (slope == ZERO) {
        return ZERO;
    }
    if ((node.op == OP_DIV || node.op == OP_QUOTIENT) && which == 0) {
        return expr_op(g, node.op, slope, node.b, NONE);
    }
    if (node.op == OP_SQRT) { // zero where the root is, as the slope of |v| v is at v = 0
        return expr_op(g, OP_QUOTIENT, slope, times(g, 2, expr), NONE);
    }
    return expr_mul(g, expr_partial(g, expr, which), slope);
}

static int derive_node(void *context, Expr expr, const int *slopes)
{
    Deriver *deriver = context;
    Graph *g = deriver->graph;
    Node node = graph_node(g, expr);
    if (node.op == OP_VAR || node.op == OP_ROOT) {
        return deriver->leaf(deriver, expr);
    }
    if (node.op == OP_SELECT) {
        return expr_select(g, node.a, slopes[1], slopes[2]);
    }
    const Span *where = g->where;
    g->where = node.op == OP_CONST ? where : node.where;
    Expr total = ZERO;
    for (int i = 0; i < OPS[node.op].arity; i++) {
        total = expr_add(g, total, chain(g, expr, i, slopes[i]));
    }
    g->where = where;
    return total;
}

Expr derive(Deriver *deriver, Expr expr)
{
    return expr_walk(deriver->graph, expr, deriver->done, derive_node, deriver);
}

// What flows back to a node from those that read it. Outside its branch it counts for nothing,
// even where the node's own slopes are not numbers.
typedef struct {
    Expr slope;
    Expr branch;
} Adjoint;

static void add_adjoint(Graph *g, Adjoint *total, Adjoint share)
{
    if (share.slope == ZERO) {
        return;
    }
    if (total->slope == ZERO || total->branch == share.branch) {
        *total = (Adjoint){expr_add(g, total->slope, share.slope), share.branch};
        return;
    }
    total->slope = expr_add(g, expr_select(g, total->branch, total->slope, ZERO),
                            expr_select(g, share.branch, share.slope, ZERO));
    total->branch = expr_or(g, total->branch, share.branch);
}

void expr_gradient(Graph *g, Expr expr, NodeMap *scratch, GArray *slopes)
{
    g_autoptr(GArray) order = g_array_sized_new(FALSE, FALSE, sizeof(Expr), 32);
    node_map_clear(scratch);
    expr_collect(g, expr, scratch, order);
    g_autofree Adjoint *adjoints = g_new0(Adjoint, order->len);
    adjoints[order->len - 1] = (Adjoint){ONE, ONE};
    for (int i = LENGTH(order) - 1; i >= 0; i--) {
        Expr here = ITEMS(order, Expr)[i];
        Node node = graph_node(g, here);
        Adjoint adjoint = adjoints[i];
        if (adjoint.slope == ZERO) {
            continue;
        }
        if (node.op == OP_VAR || node.op == OP_ROOT) {
            PUSH(slopes, Slope, here, expr_select(g, adjoint.branch, adjoint.slope, ZERO));
        }
        for (int j = node.op == OP_SELECT; j < OPS[node.op].arity; j++) {
            if (expr_is_const(g, node.operands[j])) {
                continue;
            }
            Adjoint share = adjoint;
            if (node.op == OP_SELECT) {
                share.branch = expr_and(g, share.branch, j == 1 ? node.a : expr_not(g, node.a));
            } else {
                share.slope = chain(g, here, j, adjoint.slope);
            }
            add_adjoint(g, &adjoints[node_map_get(scratch, node.operands[j])], share);
        }
    }
}

typedef struct {
    int row;
    int column;
    Expr value;
} MatrixEntry;

static int by_column(const void *a, const void *b)
{
    const MatrixEntry *x = a;
    const MatrixEntry *y = b;
    return x->column != y->column ? x->column - y->column : x->row - y->row;
}

typedef struct {
    const Graph *graph;
    int block;
} RootSearch;

static int reads_own_root(void *context, Expr expr, const int *operands)
{
    const RootSearch *search = context;
    Node node = graph_node(search->graph, expr);
    return node.op == OP_ROOT ? node.a == search->block
                              : operands[0] == 1 || operands[1] == 1 || operands[2] == 1;
}

void block_finish(Graph *graph, int index)
{
    if (!graph->scratch) {
        graph->scratch = arena_adopt(graph->arena, node_map_new(), (GDestroyNotify)node_map_free);
    }
    NodeMap *scratch = graph->scratch;
    g_autoptr(GArray) slopes = g_array_new(FALSE, FALSE, sizeof(Slope));
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(MatrixEntry));
    Block *block = graph_block(graph, index);
    for (int row = 0; row < block->size; row++) {
        g_array_set_size(slopes, 0);
        expr_gradient(graph, block->residuals[row], scratch, slopes);
        for (int i = 0; i < LENGTH(slopes); i++) {
            Slope slope = ITEMS(slopes, Slope)[i];
            Node leaf = graph_node(graph, slope.leaf);
            if (leaf.op == OP_ROOT && leaf.a == index) {
                PUSH(entries, MatrixEntry, row, leaf.b, slope.slope);
            }
        }
    }
    g_array_sort(entries, by_column);

    block->column_starts = ARENA_NEW(graph->arena, int, block->size + 1);
    block->rows = ARENA_NEW(graph->arena, int, entries->len);
    block->entries = ARENA_NEW(graph->arena, Expr, entries->len);
    block->linear = true;
    node_map_clear(scratch);
    RootSearch search = {graph, index};
    for (int i = 0; i < LENGTH(entries); i++) {
        MatrixEntry entry = ITEMS(entries, MatrixEntry)[i];
        block->column_starts[entry.column + 1]++;
        block->rows[i] = entry.row;
        block->entries[i] = entry.value;
        block->linear &= !expr_walk(graph, entry.value, scratch, reads_own_root, &search);
    }
    for (int column = 0; column < block->size; column++) {
        block->column_starts[column + 1] += block->column_starts[column];
    }
}
