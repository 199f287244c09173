// Algebra on one equation.
#pragma once

#include "expr/derive.h"
#include "flat/flat.h"

// Room to work in. It lives in an arena.
typedef struct {
    Graph *graph;
    NodeMap *seen;
    GArray *nodes;  // Expr
    GArray *forms;  // how each of `nodes` depends on the unknown
    GArray *slopes; // Slope
} Algebra;

Algebra algebra_new(Arena *arena, Graph *graph);

// Fills `algebra->slopes` with the gradient of `left - right`.
void algebra_slopes(Algebra *algebra, Equation equation);

// Fills `algebra->nodes` with the nodes under `expr`.
void algebra_nodes(Algebra *algebra, Expr expr);

// The only value of `variable` that can satisfy the equation, or NONE if that takes a search.
Expr algebra_isolate(Algebra *algebra, Equation equation, int variable);
