// Visiting and rewriting expressions. Nothing here recurses, so their depth has no limit.
#pragma once

#include "expr/graph.h"

// A number for each node, all NONE at first. It grows with the graph and is cleared in no time.
typedef struct NodeMap NodeMap;

NodeMap *node_map_new(void);
void node_map_free(NodeMap *map);
void node_map_clear(NodeMap *map);
int node_map_get(const NodeMap *map, Expr expr);
void node_map_set(NodeMap *map, Expr expr, int value);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeMap, node_map_free)

// A node's result, from those of its operands. Never NONE.
typedef int Visitor(void *context, Expr expr, const int *operands);

// Visits the nodes under `expr` that have no result in `done`, operands first, and enters theirs.
// Returns that of `expr`. A visitor may start other walks with the same map.
int expr_walk(const Graph *graph, Expr expr, NodeMap *done, Visitor *visit, void *context);

// Appends to `order` (Expr) the nodes under `expr` that are not in `seen`, operands first, and
// enters their places in `order` there. Roots of blocks are leaves.
void expr_collect(const Graph *graph, Expr expr, NodeMap *seen, GArray *order);

// The same through blocks: a block's roots come together, and somewhere after them its
// residuals, guesses and entries.
void expr_collect_deep(const Graph *graph, Expr expr, NodeMap *seen, GArray *order);

typedef struct Rewriter Rewriter;

// What `expr` of the source becomes, or NONE to keep its operation. `operands` are already
// rewritten. A rule may call `rewrite` on other expressions, if that leads to no cycle.
typedef Expr RewriteRule(Rewriter *rewriter, Expr expr, const Expr *operands);

struct Rewriter {
    const Graph *source;
    Graph *target;     // may be the source
    RewriteRule *rule; // may be NULL
    void *context;
    NodeMap *done;     // the caller's; what is entered beforehand is a substitution
    bool enter_blocks; // blocks are rewritten into copies; else their roots are leaves
};

Expr rewrite(Rewriter *rewriter, Expr expr);

// The value of an expression without roots, in which variable i is `variables[i]`.
double expr_evaluate(const Graph *graph, Expr expr, const double *variables);
