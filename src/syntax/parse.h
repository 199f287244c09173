// From source text to a syntax tree.
//
// Trees live in `arena`, and their spans point to `source`. On an error the result is NULL, and
// `diagnostics` holds as many errors as could be told apart.
#pragma once

#include "base/diagnostics.h"
#include "syntax/tree.h"

// A TREE_LIST of declarations and statements, in the order written.
Tree *parse_file(Arena *arena, const Source *source, Diagnostics *diagnostics);

// One expression, as in `--set NAME=EXPR`.
Tree *parse_expression(Arena *arena, const Source *source, Diagnostics *diagnostics);

// As `parse_file`, and appends to `extents` the Span of the whole text of each item.
Tree *parse_items(Arena *arena, const Source *source, Diagnostics *diagnostics, GArray *extents);

// Whether the text is right so far but stops inside a block, a bracket, a comment or an expression.
// If so, `*depth` is the number of blocks that are open there, and one more within a statement.
bool parse_is_unfinished(const Source *source, int *depth);
