// The largest input that hyb takes. docs/limits.md gives the same figures.
#pragma once

enum {
    MAX_SOURCE_BYTES = 64 << 20, // of one source or data file
    MAX_TOKENS = 2000000,        // names, numbers, signs and line ends in one source file
    MAX_NESTING = 1000,          // levels of a syntax tree; each operator of a chain is one
    MAX_FORMAT_DIGITS = 99,      // the width and the precision in a format
    MAX_MESSAGES = 20,           // errors shown at once, and warnings likewise
    MAX_DIFFERENTIATIONS = 16,   // of one constraint
};
