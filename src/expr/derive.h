// Symbolic derivatives. Jumps count as flat, and a kink takes the slope of its present side.
#pragma once

#include "expr/walk.h"

// The derivative of `expr` by its operand number `which`.
Expr expr_partial(Graph *graph, Expr expr, int which);

typedef struct Deriver Deriver;

struct Deriver {
    Graph *graph;
    // The derivative of a variable or a root. It may call `derive`, to see through a definition.
    Expr (*leaf)(Deriver *deriver, Expr leaf);
    void *context;
    NodeMap *done; // the caller's
};

Expr derive(Deriver *deriver, Expr expr);

typedef struct {
    Expr leaf; // a variable or a root
    Expr slope;
} Slope;

// Appends to `slopes` (Slope) the derivatives of `expr` by its leaves, but for those that are
// plainly zero. Takes time in proportion to the size of `expr`. Clears and uses `scratch`.
void expr_gradient(Graph *graph, Expr expr, NodeMap *scratch, GArray *slopes);

// Derives the Jacobian of a block from its residuals, and finds whether it is linear.
void block_finish(Graph *graph, int index);
