// Reach: the distance beyond which a loop over pairs does nothing, read from its own conditions.
#pragma once

#include "lower/plan.h"

Reach reach_find(Plan *plan, const Class *loop);

// A condition outside of which a contribution adds nothing; ONE if none is known.
Expr contribution_gate(const Graph *graph, const Contribution *contribution);
