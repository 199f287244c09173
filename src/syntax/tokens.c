#include "syntax/tokens.h"

#include <string.h>

static bool opens(TokenKind kind)
{
    return kind == TOKEN_OPEN || kind == TOKEN_OPEN_SQUARE || kind == TOKEN_QUOTE ||
           kind == TOKEN_OPEN_HOLE;
}

static bool closes(TokenKind kind)
{
    return kind == TOKEN_CLOSE || kind == TOKEN_CLOSE_SQUARE || kind == TOKEN_UNQUOTE ||
           kind == TOKEN_CLOSE_HOLE;
}

// A statement cannot end in one of these, or else a line end after it would add nothing.
static bool goes_on(TokenKind kind)
{
    switch (kind) {
    case TOKEN_NEWLINE:
    case TOKEN_COMMA:
    case TOKEN_IS:
    case TOKEN_CONTRIBUTE:
    case TOKEN_ARROW:
    case TOKEN_THEN:
    case TOKEN_ELSE:
    case TOKEN_WITH:
    case TOKEN_IN:
        return true;
    default:
        return token_is_operator(kind);
    }
}

// A bracket is given up at a line that starts with `end` or the like, so that one missing `)`
// does not swallow the rest of the file.
static void mark_unclosed(Token *tokens, int count, bool more_may_come)
{
    int open = NONE;
    for (int i = 0; i < count; i++) {
        TokenKind kind = tokens[i].kind;
        bool restarts = i > 0 && tokens[i - 1].kind == TOKEN_NEWLINE && token_is_structural(kind);
        if (restarts || (kind == TOKEN_END_OF_TEXT && !more_may_come)) {
            for (; open != NONE; open = tokens[open].bracket) {
                tokens[open].unclosed = true;
            }
        } else if (opens(kind)) {
            tokens[i].bracket = open;
            open = i;
        } else if (closes(kind) && open != NONE) {
            open = tokens[open].bracket;
        }
    }
}

static int drop_line_ends(Token *tokens, int count)
{
    int kept = 0;
    int open = NONE;
    for (int i = 0; i < count; i++) {
        Token token = tokens[i];
        bool bracketed = open != NONE && !tokens[open].unclosed;
        if (token.kind == TOKEN_NEWLINE &&
            (kept == 0 || bracketed || goes_on(tokens[kept - 1].kind))) {
            continue;
        }
        token.bracket = open;
        if (opens(token.kind)) {
            open = kept;
        } else if (token.kind == TOKEN_NEWLINE) {
            open = NONE;
        } else if (closes(token.kind) && open != NONE) {
            open = tokens[open].bracket;
        }
        tokens[kept++] = token;
    }
    return kept;
}

static bool is_tight_pair(const Token *comma)
{
    const Token *left = comma - 1;
    const Token *right = comma + 1;
    const char *digits = left->span.source->text + left->span.start;
    return comma->kind == TOKEN_COMMA && left->kind == TOKEN_NUMBER &&
           right->kind == TOKEN_NUMBER &&
           left->span.start + strspn(digits, "0123456789") + 1 == right->span.start;
}

// One that was found to be a decimal comma counts too.
static bool is_comma(TokenKind kind)
{
    return kind == TOKEN_COMMA || kind == TOKEN_INVALID;
}

// Whether a number that follows this comma can be no new statement, element or argument.
static bool takes_no_number(const Token *tokens, int comma)
{
    int bracket = tokens[comma].bracket;
    if (bracket == NONE) {
        return true;
    }
    const Token *callee = &tokens[MAX(bracket - 1, 0)];
    if (callee->kind == TOKEN_NAME && strcmp(callee->leaf->text, "reinit") == 0) {
        return true;
    }
    for (int i = comma - 1; i > bracket && !is_comma(tokens[i].kind); i--) {
        if (tokens[i].kind == TOKEN_IS && tokens[i].bracket == bracket) {
            return true;
        }
    }
    return false;
}

void tokens_lay_out(GArray *tokens, bool more_may_come)
{
    Token *items = ITEMS(tokens, Token);
    mark_unclosed(items, LENGTH(tokens), more_may_come);
    int count = drop_line_ends(items, LENGTH(tokens));
    for (int i = 1; i + 1 < count; i++) {
        if (is_tight_pair(&items[i]) && takes_no_number(items, i)) {
            items[i].kind = TOKEN_INVALID;
            items[i].slip = SLIP_DECIMAL_COMMA;
        }
    }
    g_array_set_size(tokens, (guint)count);
}
