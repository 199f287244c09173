#include "lower/jacobian.h"

#include "expr/derive.h"
#include "lower/pattern.h"

// A shared expression that reads more than this many columns becomes a column itself.
enum { WIDEST_SHARED = 32 };

typedef struct {
    const System *system;
    Graph *graph;
    GArray *rows;      // Expr
    NodeMap *uses;     // how many nodes and rows read a node
    NodeMap *widths;   // at most how many columns a rewritten node reads
    NodeMap *columns;  // of leaves
    NodeMap *restored; // what the variables of wide expressions stand for
} Builder;

static void add_column(Builder *builder, Expr leaf, Expr row)
{
    node_map_set(builder->columns, leaf, LENGTH(builder->rows));
    node_map_set(builder->widths, leaf, 1);
    PUSH(builder->rows, Expr, row);
}

static void count_use(Builder *builder, Expr expr)
{
    node_map_set(builder->uses, expr, MAX(node_map_get(builder->uses, expr), 0) + 1);
}

static void count_uses(Builder *builder, Arena *arena)
{
    g_autoptr(NodeMap) seen = node_map_new();
    GArray *nodes = arena_array(arena, sizeof(Expr));
    for (int row = 0; row < LENGTH(builder->rows); row++) {
        count_use(builder, ITEMS(builder->rows, Expr)[row]);
        expr_collect(builder->graph, ITEMS(builder->rows, Expr)[row], seen, nodes);
    }
    for (int i = 0; i < LENGTH(nodes); i++) {
        Node node = graph_node(builder->graph, ITEMS(nodes, Expr)[i]);
        for (int k = 0; k < OPS[node.op].arity; k++) {
            count_use(builder, node.operands[k]);
        }
    }
}

static Expr lift_wide(Rewriter *rewriter, Expr expr, const Expr *operands)
{
    Builder *builder = rewriter->context;
    Graph *graph = builder->graph;
    Op op = graph_node(graph, expr).op;
    if (OPS[op].arity == 0) {
        return NONE;
    }
    int width = 0;
    for (int k = 0; k < OPS[op].arity; k++) {
        width = MIN(width + MAX(node_map_get(builder->widths, operands[k]), 0), WIDEST_SHARED + 1);
    }
    Expr result = expr_op(graph, op, operands[0], operands[1], operands[2]);
    if (width <= WIDEST_SHARED || node_map_get(builder->uses, expr) < 2) {
        node_map_set(builder->widths, result, width);
        return result;
    }
    Expr variable = expr_var(graph, system_size(builder->system) + LENGTH(builder->rows));
    add_column(builder, variable, expr_sub(graph, result, variable));
    node_map_set(builder->restored, variable, expr);
    return variable;
}

static void lift_wide_expressions(Builder *builder, Arena *arena)
{
    g_autoptr(NodeMap) done = node_map_new();
    Rewriter lifter = {builder->graph, builder->graph, lift_wide, builder, done, false};
    count_uses(builder, arena);
    for (int row = 0, count = LENGTH(builder->rows); row < count; row++) {
        Expr lifted = rewrite(&lifter, ITEMS(builder->rows, Expr)[row]);
        ITEMS(builder->rows, Expr)[row] = lifted;
    }
}

static void gather_rows(Builder *builder, Jacobian *jacobian)
{
    const System *system = builder->system;
    Graph *graph = builder->graph;
    g_autoptr(NodeMap) done = node_map_new();
    Rewriter copier = {system->graph, graph, .done = done};
    jacobian->rates = ARENA_NEW(graph->arena, Expr, system->state_count);
    for (int i = 0; i < system->state_count; i++) {
        jacobian->rates[i] = rewrite(&copier, ITEMS(system->rates, Expr)[i]);
        add_column(builder, expr_var(graph, ITEMS(system->tracks, int)[i]), jacobian->rates[i]);
    }
    for (int index = 0; index < LENGTH(graph->blocks); index++) {
        const Block *block = graph_block(graph, index);
        for (int i = 0; i < block->size; i++) {
            add_column(builder, block->roots[i], block->residuals[i]);
        }
    }
}

// Returns the pattern by rows, and leaves the entries in that order.
static Pattern differentiate(Builder *builder, Arena *arena, Jacobian *jacobian, GArray *entries)
{
    Graph *graph = builder->graph;
    Algebra algebra = algebra_new(arena, graph);
    Rewriter restorer = {graph, graph, .done = builder->restored};
    int *starts = ARENA_NEW(arena, int, jacobian->size + 1);
    GArray *columns = arena_array(arena, sizeof(int));
    for (int row = 0; row < jacobian->size; row++) {
        bool state = row < builder->system->state_count;
        if (state) {
            PUSH(columns, int, row);
            PUSH(entries, Expr, ZERO);
        }
        algebra_slopes(&algebra, (Equation){ITEMS(builder->rows, Expr)[row], ZERO, {0}});
        for (int i = 0; i < LENGTH(algebra.slopes); i++) {
            Slope slope = ITEMS(algebra.slopes, Slope)[i];
            int column = node_map_get(builder->columns, slope.leaf);
            if (slope.leaf == expr_var(graph, TIME_VARIABLE)) {
                jacobian->by_time[row] = rewrite(&restorer, slope.slope);
            } else if (state && column == row) {
                ITEMS(entries, Expr)[starts[row]] = rewrite(&restorer, slope.slope);
            } else if (column != NONE) {
                PUSH(columns, int, column);
                PUSH(entries, Expr, rewrite(&restorer, slope.slope));
            }
        }
        starts[row + 1] = LENGTH(columns);
    }
    return (Pattern){jacobian->size, jacobian->size, starts, ITEMS(columns, int)};
}

static void store_by_columns(Jacobian *jacobian, Arena *arena, Pattern pattern, const Expr *entries)
{
    Arena *lasting = jacobian->graph->arena;
    Pattern transpose = pattern_transpose(lasting, pattern);
    int *next = arena_copy(arena, transpose.starts, sizeof(int) * jacobian->size);
    jacobian->column_starts = transpose.starts;
    jacobian->rows = transpose.items;
    jacobian->entries = ARENA_NEW(lasting, Expr, pattern.starts[pattern.rows]);
    jacobian->diagonal = ARENA_NEW(lasting, int, jacobian->size);
    for (int row = 0; row < pattern.rows; row++) {
        EACH_ITEM (k, pattern, row) {
            int place = next[pattern.items[k]]++;
            jacobian->entries[place] = entries[k];
            if (pattern.items[k] == row) {
                jacobian->diagonal[row] = place;
            }
        }
    }
}

Jacobian jacobian_of(const System *system)
{
    Arena *arena = arena_new();
    g_autoptr(NodeMap) uses = node_map_new();
    g_autoptr(NodeMap) widths = node_map_new();
    g_autoptr(NodeMap) columns = node_map_new();
    g_autoptr(NodeMap) restored = node_map_new();
    Jacobian jacobian = {.graph = graph_new(system->graph)};
    Builder builder = {system,  jacobian.graph, arena_array(arena, sizeof(Expr)), uses, widths,
                       columns, restored};
    gather_rows(&builder, &jacobian);
    if (LENGTH(builder.rows) > WIDEST_SHARED) {
        lift_wide_expressions(&builder, arena);
    }
    jacobian.size = LENGTH(builder.rows);
    jacobian.by_time = ARENA_NEW(jacobian.graph->arena, Expr, jacobian.size);
    GArray *entries = arena_array(arena, sizeof(Expr));
    Pattern pattern = differentiate(&builder, arena, &jacobian, entries);
    store_by_columns(&jacobian, arena, pattern, ITEMS(entries, Expr));
    arena_free(arena);
    return jacobian;
}
