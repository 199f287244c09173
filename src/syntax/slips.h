// Syntax errors in a writer's terms: what was likely meant, and what to write.
#pragma once

#include "syntax/parser.h"

// The tokens that the grammar could have taken.
typedef struct {
    int count;
    TokenKind kinds[96];
} Expected;

// Reports that the grammar cannot take the current token, and sets how the parse goes on.
void slips_report(Parser *parser, const Expected *expected);

void slips_report_nesting(Parser *parser, Span span);
