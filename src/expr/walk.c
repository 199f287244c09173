#include "expr/walk.h"

#include <string.h>

// An entry counts only if it was made since the map was last cleared.
typedef struct {
    uint32_t age;
    int value;
} Entry;

struct NodeMap {
    Entry *entries;
    int size;
    uint32_t age;
    // The stack of the walks that use this map, kept to spare them an allocation each.
    Expr *stack;
    int depth;
    int stack_size;
};

NodeMap *node_map_new(void)
{
    NodeMap *map = g_new0(NodeMap, 1);
    map->age = 1;
    return map;
}

void node_map_free(NodeMap *map)
{
    if (map) {
        g_free(map->entries);
        g_free(map->stack);
        g_free(map);
    }
}

void node_map_clear(NodeMap *map)
{
    map->age++;
}

int node_map_get(const NodeMap *map, Expr expr)
{
    return expr < map->size && map->entries[expr].age == map->age ? map->entries[expr].value : NONE;
}

void node_map_set(NodeMap *map, Expr expr, int value)
{
    if (expr >= map->size) {
        int size = MAX(expr + 64, 2 * map->size);
        map->entries = g_renew(Entry, map->entries, size);
        memset(map->entries + map->size, 0, (size_t)(size - map->size) * sizeof(Entry));
        map->size = size;
    }
    map->entries[expr] = (Entry){map->age, value};
}

static void push(NodeMap *map, Expr expr)
{
    if (map->depth == map->stack_size) {
        map->stack_size = 2 * map->stack_size + 32;
        map->stack = g_renew(Expr, map->stack, map->stack_size);
    }
    map->stack[map->depth++] = expr;
}

int expr_walk(const Graph *graph, Expr expr, NodeMap *done, Visitor *visit, void *context)
{
    int base = done->depth;
    push(done, expr);
    while (done->depth > base) {
        int depth = done->depth;
        Expr top = done->stack[depth - 1];
        if (node_map_get(done, top) != NONE) {
            done->depth--;
            continue;
        }
        Node node = graph_node(graph, top);
        int results[3] = {NONE, NONE, NONE};
        for (int i = OPS[node.op].arity - 1; i >= 0; i--) {
            results[i] = node_map_get(done, node.operands[i]);
            if (results[i] == NONE) {
                push(done, node.operands[i]);
            }
        }
        if (done->depth == depth) {
            done->depth--;
            node_map_set(done, top, visit(context, top, results));
        }
    }
    return node_map_get(done, expr);
}

static int append_node(void *order, Expr expr, G_GNUC_UNUSED const int *operands)
{
    return APPEND((GArray *)order, Expr, expr);
}

void expr_collect(const Graph *graph, Expr expr, NodeMap *seen, GArray *order)
{
    expr_walk(graph, expr, seen, append_node, order);
}

typedef struct {
    const Graph *graph;
    NodeMap *seen;
    GArray *order;
    GArray *blocks; // int: met, and not yet entered
} Collector;

static int append_with_block(void *context, Expr expr, G_GNUC_UNUSED const int *operands)
{
    Collector *collector = context;
    Node node = graph_node(collector->graph, expr);
    if (node.op != OP_ROOT) {
        return APPEND(collector->order, Expr, expr);
    }
    const Block *block = graph_block(collector->graph, node.a);
    for (int i = 0; i < block->size; i++) {
        node_map_set(collector->seen, block->roots[i],
                     APPEND(collector->order, Expr, block->roots[i]));
    }
    if (!collector->blocks) {
        collector->blocks = g_array_new(FALSE, FALSE, sizeof(int));
    }
    PUSH(collector->blocks, int, node.a);
    return node_map_get(collector->seen, expr);
}

void expr_collect_deep(const Graph *graph, Expr expr, NodeMap *seen, GArray *order)
{
    Collector collector = {graph, seen, order, NULL};
    expr_walk(graph, expr, seen, append_with_block, &collector);
    for (int i = 0; collector.blocks && i < LENGTH(collector.blocks); i++) {
        const Block *block = graph_block(graph, ITEMS(collector.blocks, int)[i]);
        for (int j = 0; j < block->size; j++) {
            expr_walk(graph, block->residuals[j], seen, append_with_block, &collector);
            expr_walk(graph, block->guesses[j], seen, append_with_block, &collector);
        }
        for (int j = 0; block->column_starts && j < block->column_starts[block->size]; j++) {
            expr_walk(graph, block->entries[j], seen, append_with_block, &collector);
        }
    }
    if (collector.blocks) {
        g_array_unref(collector.blocks);
    }
}

static Expr *rewrite_all(Rewriter *rewriter, const Expr *exprs, int count)
{
    Expr *results = ARENA_NEW(rewriter->target->arena, Expr, count);
    for (int i = 0; i < count; i++) {
        results[i] = rewrite(rewriter, exprs[i]);
    }
    return results;
}

static void copy_block(Rewriter *rewriter, int index)
{
    Graph *target = rewriter->target;
    Block block = *graph_block(rewriter->source, index);
    int count = block.column_starts[block.size];
    int copy = graph_add_block(target, block.size);
    const Expr *roots = graph_block(target, copy)->roots;
    for (int i = 0; i < block.size; i++) {
        node_map_set(rewriter->done, block.roots[i], roots[i]);
    }
    block.roots = roots;
    block.residuals = rewrite_all(rewriter, block.residuals, block.size);
    block.guesses = rewrite_all(rewriter, block.guesses, block.size);
    block.entries = rewrite_all(rewriter, block.entries, count);
    if (target != rewriter->source) {
        block.origin = copy;
        block.rows = arena_copy(target->arena, block.rows, count * sizeof(int));
        block.column_starts =
            arena_copy(target->arena, block.column_starts, (block.size + 1) * sizeof(int));
    }
    *graph_block(target, copy) = block;
}

static Expr rebuild(Rewriter *rewriter, Expr expr, const Expr *operands)
{
    Node node = graph_node(rewriter->source, expr);
    bool in_place = rewriter->source == rewriter->target;
    switch (node.op) {
    case OP_CONST:
        return in_place ? expr : expr_const(rewriter->target, node.number);
    case OP_VAR:
        return in_place ? expr : expr_var(rewriter->target, node.a);
    case OP_ROOT:
        if (in_place && !rewriter->enter_blocks) {
            return expr;
        }
        copy_block(rewriter, node.a);
        return node_map_get(rewriter->done, expr);
    default:
        if (in_place && memcmp(operands, node.operands, sizeof node.operands) == 0) {
            return expr;
        }
        return expr_op(rewriter->target, node.op, operands[0], operands[1], operands[2]);
    }
}

static int rewrite_node(void *context, Expr expr, const int *operands)
{
    Rewriter *rewriter = context;
    Node node = graph_node(rewriter->source, expr);
    const Span *where = rewriter->target->where;
    if (OPS[node.op].arity > 0) {
        rewriter->target->where = node.where;
    }
    Expr result = rewriter->rule ? rewriter->rule(rewriter, expr, operands) : NONE;
    if (result == NONE) {
        result = rebuild(rewriter, expr, operands);
    }
    rewriter->target->where = where;
    return result;
}

Expr rewrite(Rewriter *rewriter, Expr expr)
{
    return expr_walk(rewriter->source, expr, rewriter->done, rewrite_node, rewriter);
}

double expr_evaluate(const Graph *graph, Expr expr, const double *variables)
{
    g_autoptr(NodeMap) seen = node_map_new();
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(Expr));
    expr_collect(graph, expr, seen, order);
    g_autofree double *values = g_new0(double, order->len);
    for (int i = 0; i < LENGTH(order); i++) {
        Node node = graph_node(graph, ITEMS(order, Expr)[i]);
        double in[3] = {0};
        for (int j = 0; j < OPS[node.op].arity; j++) {
            in[j] = values[node_map_get(seen, node.operands[j])];
        }
        values[i] = node.op == OP_CONST ? node.number
                    : node.op == OP_VAR ? variables[node.a]
                    : OPS[node.op].value
                        ? OPS[node.op].value(in[0], in[1], in[2], ITEMS(graph->data, double))
                        : in[0];
    }
    return values[order->len - 1];
}
