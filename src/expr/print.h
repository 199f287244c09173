// Expressions as a user would write them.
#pragma once

#include "expr/graph.h"

// The name that stands for a node, or NULL to spell it out. Variables and roots must have one.
typedef const char *ExprNamer(void *context, Expr expr);

// Appends `expr`. What lies too deep or runs too long to be read is written as "...".
void expr_print(GString *out, const Graph *graph, Expr expr, ExprNamer *namer, void *context);
