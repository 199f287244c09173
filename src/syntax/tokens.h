// Source text as a row of tokens, and the rules for which line ends count.
#pragma once

#include "base/array.h"
#include "hyb_parser.h"

#include <stdbool.h>

typedef enum syntax_tokentype TokenKind;

// Why a token is TOKEN_INVALID.
typedef enum {
    SLIP_CHARACTER,
    SLIP_HUGE_NUMBER,
    SLIP_DECIMAL_COMMA,
    SLIP_OPEN_STRING,
    SLIP_OPEN_HOLE,
    SLIP_OPEN_COMMENT,
    SLIP_ESCAPE,
    SLIP_FORMAT,
    SLIP_TOO_LONG,
} Slip;

typedef struct {
    TokenKind kind;
    Slip slip;
    Span span;
    Tree *leaf;    // of a name, a number, a format or a string's text
    int bracket;   // the token that opens the innermost bracket around it, or NONE
    bool unclosed; // it opens a bracket that nothing closes
} Token;

// All tokens, ending in TOKEN_END_OF_TEXT. The caller frees the array. See grammar/lexer.re.
GArray *tokens_scan(Arena *arena, const Source *source);

// Matches brackets, and drops the line ends after which a statement goes on. If `more_may_come`,
// a bracket that is open at the end of the text is no mistake.
void tokens_lay_out(GArray *tokens, bool more_may_come);

// "then", or "a name". See grammar/parser.y.
const char *token_name(TokenKind kind);

static inline bool token_is_operator(TokenKind kind)
{
    return kind >= TOKEN_COLON && kind <= TOKEN_OR;
}

static inline bool token_is_keyword(TokenKind kind)
{
    return kind >= TOKEN_AND && kind <= TOKEN_END;
}

// A keyword that cannot stand in an expression.
static inline bool token_is_structural(TokenKind kind)
{
    return kind >= TOKEN_MODEL && kind <= TOKEN_END;
}
