// From the text of an Acumen file to the syntax tree.
//
// Acumen uses the tree's kinds as follows. A NAME's or FIELD's text includes its primes, so PRIME
// is only the symbolic derivative `(e)'`. An index is a CALL, and so are `dot`, `cross`, `<<`, `>>`
// and `.+`, with the operator as the callee's NAME. `sum` is a GENERATOR. A list of shapes is a
// DRAW of CALLs with NAMED arguments. `#include` is an IMPORT. A claim leaves no node.
#pragma once

#include "base/diagnostics.h"
#include "syntax/tree.h"

// A LIST of IMPORTs and MODELs, or NULL with an error.
Tree *acumen_parse_file(Arena *arena, const Source *source, Diagnostics *diagnostics);

// The EQUATION of a text such as `k = 2 * pi`, or NULL with an error.
Tree *acumen_parse_binding(Arena *arena, const Source *source, Diagnostics *diagnostics);

// The rest is shared by the lexer and the grammar.

typedef struct {
    int kind;
    Span span;
} AcumenToken;

// Appends the tokens (AcumenToken) of a text, and one for its end. False on an error.
bool acumen_scan(const Source *source, GArray *tokens, Diagnostics *diagnostics);

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    const AcumenToken *next;
    Tree *result;
} AcumenParser;
