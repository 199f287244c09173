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

// Whether the text is right so far but stops inside a block, a bracket, a comment or an expression.
bool parse_is_unfinished(const Source *source);
