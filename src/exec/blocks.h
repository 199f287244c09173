// Solving the blocks of a program's code.
#pragma once

#include "exec/code.h"

typedef struct Blocks Blocks;

// Borrows `code` for good, and `graph` for the call.
Blocks *blocks_new(const Code *code, const Graph *graph);
void blocks_free(Blocks *blocks);

// Runs a stage of kind STAGE_SOLVE, with the stages of its body. The roots are NaN if it fails.
BlockOutcome blocks_solve(Blocks *blocks, const Stage *stage, Host host);
