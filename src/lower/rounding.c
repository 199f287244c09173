#include "lower/rounding.h"

#include "expr/derive.h"

// A size leaves out the node's own rounding where that of its operands is at least as large, and
// is ZERO for a constant: one operation on it is charged with the size of its result.
static Expr size_of(Graph *g, Expr expr, Expr size)
{
    return size == ZERO ? expr_abs(g, expr) : size;
}

typedef struct {
    Graph *graph;
    NodeMap *done;
    GArray *visited; // Expr: the operations whose sizes hold only for now; or NULL
} Walk;

static Visitor visit;

// The sizes of a block's residuals, if its own roots were each rounded once.
static void size_residuals(const Walk *outer, const Block *block, Expr *sizes)
{
    Graph *g = outer->graph;
    g_autoptr(GArray) visited = g_array_new(FALSE, FALSE, sizeof(Expr));
    Walk walk = {g, outer->done, visited};
    for (int i = 0; i < block->size; i++) {
        node_map_set(walk.done, block->roots[i], expr_abs(g, block->roots[i]));
    }
    for (int i = 0; i < block->size; i++) {
        sizes[i] = expr_walk(g, block->residuals[i], walk.done, visit, &walk);
    }
    for (int i = 0; i < LENGTH(visited); i++) {
        node_map_set(walk.done, ITEMS(visited, Expr)[i], NONE);
    }
}

// The roots of a linear block with the Jacobian of `block`, and the right sides `sizes`, each with
// a sign and a weight that follow no pattern.
static const Expr *solve_for_errors(Graph *g, const Block *block, const Expr *sizes,
                                    uint32_t *noise)
{
    Block *errors = graph_block(g, graph_add_block(g, block->size));
    for (int i = 0; i < block->size; i++) {
        *noise = *noise * 1664525 + 1013904223;
        double weight = (int32_t)*noise * 0x1p-31;
        errors->residuals[i] =
            expr_mul(g, expr_const(g, weight + (weight < 0 ? -0.5 : 0.5)), sizes[i]);
    }
    for (int j = 0; j < block->size; j++) {
        for (int k = block->column_starts[j]; k < block->column_starts[j + 1]; k++) {
            Expr *residual = &errors->residuals[block->rows[k]];
            *residual = expr_add(g, *residual, expr_mul(g, block->entries[k], errors->roots[j]));
        }
    }
    errors->linear = true;
    errors->origin = block->origin;
    errors->column_starts = block->column_starts;
    errors->rows = block->rows;
    errors->entries = block->entries;
    return errors->roots;
}

// The inverse of the Jacobian carries the rounding of the residuals to the roots. Two samples
// estimate by how much; one alone might cancel.
static Expr size_root(const Walk *walk, Expr root)
{
    Graph *g = walk->graph;
    Block block = *graph_block(g, graph_node(g, root).a);
    g_autofree Expr *sizes = g_new(Expr, block.size);
    size_residuals(walk, &block, sizes);
    uint32_t noise = 1;
    const Expr *first = solve_for_errors(g, &block, sizes, &noise);
    const Expr *second = solve_for_errors(g, &block, sizes, &noise);
    for (int i = 0; i < block.size; i++) {
        Expr error = expr_add(g, expr_abs(g, first[i]), expr_abs(g, second[i]));
        node_map_set(walk->done, block.roots[i],
                     expr_op(g, OP_MAX, expr_abs(g, block.roots[i]), error, NONE));
    }
    return node_map_get(walk->done, root);
}

static int visit(void *context, Expr expr, const int *sizes)
{
    const Walk *walk = context;
    Graph *g = walk->graph;
    Node node = graph_node(g, expr);
    if (walk->visited && OPS[node.op].arity > 0) {
        g_array_append_val(walk->visited, expr);
    }
    switch (node.op) {
    case OP_ROOT:
        return size_root(walk, expr);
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
    return size_of(graph, expr, expr_walk(graph, expr, done, visit, &(Walk){graph, done, NULL}));
}
