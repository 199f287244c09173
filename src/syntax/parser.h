// The state of one parse, which the grammar, its actions and its messages share.
#pragma once

#include "base/diagnostics.h"
#include "syntax/tokens.h"

struct Parser {
    Arena *arena;
    const Source *source;
    Diagnostics *diagnostics;
    TokenKind goal; // TOKEN_START_FILE or TOKEN_START_EXPRESSION
    const Token *tokens;
    int current;    // the token last given to the grammar
    bool started;   // `goal` has been given
    GArray *blocks; // Span: the keywords that wait for their `end`
    // In the outermost open block: the first block whose `end` is indented less than its keyword,
    // and that `end`. It likely belongs to a block further out.
    Span suspect;
    Span suspect_end;
    int errors;
    uint32_t quiet_until; // an error before this byte would follow from the last one
    bool recovering;      // the rest of the brackets around the last error is to be skipped
    bool halted;          // nothing more is to be read or reported
    GArray *extents;      // Span: of each outermost item; or NULL
    int open_at_end;      // see `parse_is_unfinished`
    bool ran_out;         // the first error is that the text ends
    Tree *result;
};

// The grammar's lexer.
TokenKind parser_next_token(Tree **leaf, Span *span, Parser *parser);

void parser_open_block(Parser *parser, Span keyword);
void parser_close_block(Parser *parser, Span end);

// The blanks at the start of the span's line.
int parser_indent(Span span);
