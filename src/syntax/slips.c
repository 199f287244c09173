#include "syntax/slips.h"

#include "base/limits.h"
#include "base/suggest.h"

#include <string.h>

enum { LONGEST_QUOTE = 40 }; // characters of the user's text in a message

// A token that the grammar cannot take, and what surrounds it.
typedef struct {
    Parser *parser;
    Diagnostics *out;
    const Expected *expected;
    const Token *token;
    const Token *before;  // the token itself, at the start of the text
    const Token *bracket; // or NULL
    const Token *first;   // of its line
} Site;

typedef struct {
    const char *written;
    const char *hint;
} Habit;

static const Habit foreign_signs[] = {
    {"**", "write `^` for a power"},
    {":=", "write `=`, or `reinit(x, value)` in a `when`"},
    {"~=", "write `!=`"},
    {"=<", "write `<=`"},
    {"=>", "write `>=` to compare, or `->` after a case or a function's parameters"},
    {"-=", "write `x = x - 1`, or `reinit(x, x - 1)` in a `when`"},
    {"*=", "write `x = x * 2`, or `reinit(x, x * 2)` in a `when`"},
    {"/=", "write `!=` to compare, or `x = x / 2`"},
    {"&", "write `and`"},
    {"~", "write `not`"},
    {"?", "write `if condition then a else b`"},
    {"{", "a vector is `(1, 2)` or `[1, 2]`, and a block runs up to its `end`"},
    {"\\", "a line goes on by itself after an operator or inside brackets"},
    {"`", "a derivative is written with an apostrophe: x'"},
    {"´", "a derivative is written with an apostrophe: x'"},
    {"‘", "a derivative is written with an apostrophe: x'"},
    {"√", "write `sqrt(x)`"},
    {"∞", "write `inf`"},
    {"÷", "write `/`"},
    {"—", "write `-`"},
    {"°", "angles are in radians: write `30 * pi / 180`"},
    {NULL, NULL},
};

static const Habit foreign_words[] = {
    {"elif", "write `elseif`"},
    {"elsif", "write `elseif`"},
    {"elsewhen", "close the `when` with `end`, and start another"},
    {"def", "write `function name(x) = ...`"},
    {"class", "write `model Name(...)`"},
    {"let", "a variable needs no keyword: write `x = 1`"},
    {"var", "a variable needs no keyword: write `x = 1`"},
    {"foreach", "write `for x in xs do ... end`"},
    {"print", "write `print(x)`, with brackets"},
    {NULL, NULL},
};

static const struct {
    const char *message;
    const char *hint;
} lexical_slips[] = {
    [SLIP_HUGE_NUMBER] = {"this number is too large",
                          "the largest is about 1.8e308; or write `inf`"},
    [SLIP_DECIMAL_COMMA] = {"a comma cannot stand inside a number",
                            "write a decimal point, as in `0.5`, and no marks between thousands"},
    [SLIP_OPEN_STRING] = {"this string is not closed on its line",
                          "end it with `\"`. A second derivative has two apostrophes: x''"},
    [SLIP_OPEN_HOLE] = {"a `{` in this string is not closed", "add `}`, or write `{{` for a brace"},
    [SLIP_OPEN_COMMENT] = {"this comment is never closed", "end it with `*/`"},
    [SLIP_ESCAPE] = {"there is no such escape",
                     "there are \\n, \\t, \\\" and \\\\. In a path, write `/`"},
    [SLIP_FORMAT] = {"there is no such format", "write one like `:.3f`, `:8.2e` or `:+.4g`"},
};

static const char *quote(const Site *site, Span span)
{
    const char *start = span.source->text + span.start;
    glong count = g_utf8_strlen(start, span.end - span.start);
    const char *end = g_utf8_offset_to_pointer(start, MIN(count, LONGEST_QUOTE));
    return arena_printf(site->parser->arena, "%.*s%s", (int)(end - start), start,
                        count > LONGEST_QUOTE ? "..." : "");
}

static bool reads(const Token *token, const char *word)
{
    size_t length = token->span.end - token->span.start;
    return length == strlen(word) &&
           memcmp(token->span.source->text + token->span.start, word, length) == 0;
}

static bool expects(const Site *site, TokenKind kind)
{
    for (int i = 0; i < site->expected->count; i++) {
        if (site->expected->kinds[i] == kind) {
            return true;
        }
    }
    return false;
}

static bool on_one_line(Span first, Span last)
{
    return !memchr(first.source->text + first.start, '\n', last.start - first.start);
}

static const char *habit_hint(const Habit *habits, const Token *token)
{
    while (habits->written && !reads(token, habits->written)) {
        habits++;
    }
    return habits->hint;
}

static const char *describe(const Site *site, TokenKind kind)
{
    const char *name = token_name(kind);
    return kind < TOKEN_OPEN ? name : arena_printf(site->parser->arena, "`%s`", name);
}

// The hint for a whole listing in another language, or NULL.
static const char *foreign_listing(const Token *tokens)
{
    bool has_end = false;
    bool has_acumen_head = false;
    int models = 0;
    for (const Token *token = tokens; token->kind != TOKEN_END_OF_TEXT; token++) {
        if ((reads(token, "Real") && token[1].kind == TOKEN_NAME) ||
            (reads(token, "equation") && token[1].kind == TOKEN_NEWLINE)) {
            return "this looks like Modelica. In hyb, parameters stand in `model Name(e = 0.7)`, "
                   "start values under `initially` and equations under `always`. There are no "
                   "types, and `end` stands alone";
        }
        models += token->kind == TOKEN_MODEL;
        has_end |= token->kind == TOKEN_END;
        has_acumen_head |= reads(token, "simulator") || reads(token, "_3D") ||
                           (token->kind == TOKEN_IS && token[1].kind == TOKEN_INITIALLY);
    }
    return models && has_acumen_head && !has_end
               ? "this looks like Acumen. Give the file a name that ends in .acm to run it as it "
                 "is. In hyb, each model and block closes with `end`"
               : NULL;
}

static void report_lexical(const Site *site)
{
    const Token *token = site->token;
    const char *hint = NULL;
    if (token->slip == SLIP_TOO_LONG) {
        diagnostics_error(site->out, token->span, "the file passes the limit of %d tokens here",
                          MAX_TOKENS);
        hint = "keep data in a CSV file, and read it with `column` or `lookup`";
    } else if (token->slip == SLIP_CHARACTER) {
        const char *text = quote(site, token->span);
        gunichar c = g_utf8_get_char(text);
        diagnostics_error(site->out, token->span, "%s has no meaning here",
                          g_unichar_isgraph(c)
                              ? arena_printf(site->parser->arena, "`%s`", text)
                              : arena_printf(site->parser->arena, "the character U+%04X", c));
        hint = habit_hint(foreign_signs, token);
    } else {
        diagnostics_error(site->out, token->span, "%s", lexical_slips[token->slip].message);
        hint = lexical_slips[token->slip].hint;
    }
    if (hint) {
        diagnostics_hint(site->out, "%s", hint);
    }
}

static bool is_declaration(TokenKind kind)
{
    return kind >= TOKEN_MODEL && kind <= TOKEN_IMPORT;
}

static bool is_section(TokenKind kind)
{
    return kind >= TOKEN_SETTINGS && kind <= TOKEN_ALWAYS;
}

static bool lacks_end(const Site *site)
{
    const Parser *parser = site->parser;
    TokenKind kind = site->token->kind;
    if (!expects(site, TOKEN_END) || LENGTH(parser->blocks) == 0) {
        return false;
    }
    Span outermost = ITEMS(parser->blocks, Span)[0];
    if (is_declaration(kind)) {
        return parser_indent(site->token->span) <= parser_indent(outermost);
    }
    return kind == TOKEN_END_OF_TEXT || (is_section(kind) && LENGTH(parser->blocks) > 1);
}

// The `if` of the last `else if` on one line since the outermost open block began, or NULL.
static const Token *else_if(const Site *site)
{
    uint32_t start = ITEMS(site->parser->blocks, Span)[0].start;
    for (const Token *token = site->token; token->span.start > start; token--) {
        if (token->kind == TOKEN_IF && token[-1].kind == TOKEN_ELSE &&
            on_one_line(token[-1].span, token->span)) {
            return token;
        }
    }
    return NULL;
}

static void report_missing_end(const Site *site)
{
    const Parser *parser = site->parser;
    Span innermost = ITEMS(parser->blocks, Span)[LENGTH(parser->blocks) - 1];
    bool misled = parser->suspect.source && parser->suspect.start > innermost.start;
    Span keyword = misled ? parser->suspect : innermost;
    const char *word = quote(site, keyword);
    diagnostics_error(site->out, keyword, "this `%s` has no `end`", word);

    const Token *nested = else_if(site);
    if (nested && strcmp(word, "if") == 0) {
        diagnostics_note(site->out, span_join(nested[-1].span, nested->span),
                         "this opens a second `if`, which takes an `end` of its own");
        diagnostics_hint(site->out, "write `elseif`, as one word");
    } else if (misled) {
        diagnostics_note(site->out, parser->suspect_end,
                         "by its indent, this `end` is meant for a block further out");
    } else if (site->token->kind != TOKEN_END_OF_TEXT) {
        diagnostics_note(site->out, site->token->span, "it must be closed before this");
    }
}

// What could have stood here, leaving out the operators that may follow any value. NULL if that
// is too much to list.
static const char *wanted(const Site *site)
{
    if (expects(site, TOKEN_NUMBER)) {
        return expects(site, TOKEN_WHEN) ? "a statement" : "a value";
    }
    if (expects(site, TOKEN_SEMICOLON)) {
        return expects(site, TOKEN_NAME) ? "a name" : NULL;
    }
    static const TokenKind telling[] = {
        TOKEN_NAME, TOKEN_QUOTE, TOKEN_THEN,         TOKEN_DO,          TOKEN_WITH,
        TOKEN_ELSE, TOKEN_CLOSE, TOKEN_CLOSE_SQUARE, TOKEN_CLOSE_HOLE,  TOKEN_IN,
        TOKEN_BAR,  TOKEN_ARROW, TOKEN_IS,           TOKEN_END_OF_TEXT, TOKEN_OPEN,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(telling); i++) {
        if (expects(site, telling[i])) {
            return arena_printf(site->parser->arena, "%s%s",
                                expects(site, TOKEN_COMMA) ? "`,` or " : "",
                                describe(site, telling[i]));
        }
    }
    return NULL;
}

static bool ends_value(TokenKind kind)
{
    return kind == TOKEN_NAME || kind == TOKEN_NUMBER || kind == TOKEN_CLOSE ||
           kind == TOKEN_CLOSE_SQUARE || kind == TOKEN_PRIME || kind == TOKEN_SUPERSCRIPT;
}

static bool is_comparison(TokenKind kind)
{
    return kind >= TOKEN_LESS && kind <= TOKEN_NOT_EQUAL;
}

// A hint about the blocks and sections around the token, or NULL.
static const char *structure_hint(const Site *site)
{
    TokenKind kind = site->token->kind;
    bool starts_line = site->token == site->first;
    if (is_section(kind) && starts_line) {
        return "a model's sections come once each, in the order `settings`, `unknown`, "
               "`initially`, `always`, and before its `end`";
    }
    if (is_declaration(kind) && starts_line && site->token[1].kind == TOKEN_NAME) {
        return "a declaration stands outside all models and blocks";
    }
    if (expects(site, TOKEN_SETTINGS) && starts_line) {
        return "start values stand under `initially`, and equations under `always`";
    }
    if (site->before->kind == TOKEN_END) {
        return "`end` stands alone";
    }
    if (kind == TOKEN_END && site->before->kind != TOKEN_END && expects(site, TOKEN_END_OF_TEXT)) {
        return "no block is open here. An `if` that gives a value, and `function f(x) = ...`, "
               "take no `end`";
    }
    if (expects(site, TOKEN_ELSE) && !expects(site, TOKEN_END)) {
        return "an `if` that gives a value needs an `else`";
    }
    if (kind == TOKEN_ELSE && expects(site, TOKEN_END)) {
        return "`else` belongs to an `if`. In a `match`, the last case is `| else ->`";
    }
    if (site->first->kind == TOKEN_FOR && (expects(site, TOKEN_IN) || expects(site, TOKEN_NAME))) {
        return "a loop is `for i in 1:n do ... end`";
    }
    return NULL;
}

// A hint about a sign or a keyword that is out of place, or NULL.
static const char *sign_hint(const Site *site)
{
    TokenKind kind = site->token->kind;
    TokenKind before = site->before->kind;
    bool wants_value = expects(site, TOKEN_NUMBER);
    if (kind == TOKEN_IS && before == TOKEN_PLUS) {
        return "to change a state at an event, write `reinit(x, value)` in a `when`. To add to a "
               "sum, write `F <+ value`; in a script, `x = x + 1`";
    }
    if (kind == TOKEN_IS && expects(site, TOKEN_EQUAL)) {
        return "write `==` to compare";
    }
    if (kind == TOKEN_CONTRIBUTE && expects(site, TOKEN_LESS)) {
        return "`<+` adds to a sum; to compare, write `< +`";
    }
    if (is_comparison(kind) && expects(site, TOKEN_AND)) {
        return "comparisons do not chain: write `a < b and b < c`";
    }
    if (kind == TOKEN_IF && token_is_operator(before) && site->token != site->first) {
        return "put brackets around `if ... then ... else ...`";
    }
    if (kind == TOKEN_PRIME && wants_value) {
        return "a string stands between double quotes";
    }
    if (kind == TOKEN_MODULO && site->token == site->first) {
        return "a comment starts with `//` or `#`";
    }
    if (kind == TOKEN_BAR && !expects(site, TOKEN_WHEN)) {
        return wants_value ? "write `abs(x)` or `norm(v)`" : "write `or`";
    }
    if (token_is_operator(kind) && site->token == site->first) {
        return "to go on with the line above, put the operator at its end";
    }
    if (kind == TOKEN_SEMICOLON && site->bracket) {
        return "commas separate elements, and a matrix is `[[1, 2], [3, 4]]`";
    }
    if (site->bracket && site->bracket->kind == TOKEN_OPEN_SQUARE && wants_value &&
        (kind == TOKEN_END || kind == TOKEN_COLON || before == TOKEN_COLON)) {
        return "a slice has both its ends, and the last index is `length(v) - 1`";
    }
    if (site->bracket && site->bracket->kind == TOKEN_OPEN_HOLE) {
        return "a hole is `{x}` or, with a format, `{x:.3f}`. Write `{{` for a brace";
    }
    return NULL;
}

// The keyword that was used as if it were a name, or NULL.
static const Token *keyword_as_name(const Site *site)
{
    const Token *token = site->token;
    if (token->kind == TOKEN_IS && token_is_keyword(site->before->kind)) {
        return site->before;
    }
    if (!token_is_keyword(token->kind) || !expects(site, TOKEN_NAME)) {
        return NULL;
    }
    return token[1].kind == TOKEN_IS || !expects(site, TOKEN_NUMBER) ? token : NULL;
}

static bool suggest_keyword(const Site *site, const Token *word, bool any)
{
    if (word->kind != TOKEN_NAME || strlen(word->leaf->text) < 3) {
        return false;
    }
    Suggestion suggestion = suggest_start(word->leaf->text);
    for (TokenKind kind = TOKEN_AND; kind <= TOKEN_END; kind++) {
        if (any || expects(site, kind)) {
            suggest_consider(&suggestion, token_name(kind));
        }
    }
    return suggest_hint(&suggestion, site->out);
}

static void add_hint(const Site *site)
{
    const Token *token = site->token;
    const Token *before = site->before;
    const Token *keyword = keyword_as_name(site);
    const char *hint = habit_hint(foreign_words, site->first);
    if (keyword) {
        diagnostics_hint(site->out, "`%s` is a keyword, and cannot be a name",
                         quote(site, keyword->span));
        return;
    }
    if (!hint || token != site->first + 1) {
        if ((token == site->first + 1 && suggest_keyword(site, before, true)) ||
            suggest_keyword(site, token, false)) {
            return;
        }
        hint = structure_hint(site);
    }
    hint = hint ? hint : sign_hint(site);
    if (hint) {
        diagnostics_hint(site->out, "%s", hint);
    } else if (ends_value(before->kind) && on_one_line(before->span, token->span) &&
               (token->kind == TOKEN_NAME || token->kind == TOKEN_NUMBER) &&
               expects(site, TOKEN_TIMES) && !expects(site, TOKEN_THEN)) {
        diagnostics_hint(
            site->out,
            "a product needs its sign, as in `%s * %s`; a call its brackets; a list its commas",
            before->leaf ? quote(site, before->span) : "...", quote(site, token->span));
    }
}

// A colon at the end of the line that opens the innermost block, which was read as a range's.
static const Token *opening_colon(const Site *site)
{
    const GArray *blocks = site->parser->blocks;
    if (LENGTH(blocks) == 0) {
        return NULL;
    }
    Span keyword = ITEMS(blocks, Span)[LENGTH(blocks) - 1];
    const char *line_end = strchrnul(keyword.source->text + keyword.start, '\n');
    const Token *last = site->token;
    while (keyword.source->text + last->span.start > line_end) {
        last--;
    }
    return last->kind == TOKEN_COLON ? last : NULL;
}

static void report_unexpected(const Site *site)
{
    const Token *token = site->token;
    const char *want = wanted(site);
    // What is missing from the end of a line is shown there, and not where the next one starts.
    if (want && site->before->kind == TOKEN_NEWLINE && !expects(site, TOKEN_SEMICOLON)) {
        token = site->before;
    }
    const char *found =
        token->kind < TOKEN_OPEN && token->kind != TOKEN_NAME && token->kind != TOKEN_NUMBER
            ? token_name(token->kind)
            : arena_printf(site->parser->arena, "`%s`", quote(site, token->span));
    Span span = token->span;
    if (token->kind == TOKEN_END_OF_TEXT) {
        span.start = span.end = site->before->span.end;
    }
    if (want) {
        diagnostics_error(site->out, span, "expected %s, but found %s", want, found);
    } else {
        diagnostics_error(site->out, span, "%s cannot stand here", found);
    }
    add_hint(site);
}

static bool lacks_bracket(const Site *site)
{
    TokenKind kind = site->token->kind;
    return site->bracket && site->bracket->unclosed &&
           (kind == TOKEN_NEWLINE || kind == TOKEN_END_OF_TEXT || token_is_keyword(kind));
}

static Site site_of(Parser *parser, const Expected *expected)
{
    const Token *token = &parser->tokens[parser->current];
    const Token *first = token;
    while (first > parser->tokens && on_one_line(first[-1].span, first->span)) {
        first--;
    }
    return (Site){
        .parser = parser,
        .out = parser->diagnostics,
        .expected = expected,
        .token = token,
        .before = token > parser->tokens ? token - 1 : token,
        .bracket = token->bracket == NONE ? NULL : &parser->tokens[token->bracket],
        .first = first,
    };
}

// After an error, the blocks that the parser sees may not be those that were written.
static bool follows_from_earlier(const Parser *parser, const Token *token)
{
    return parser->halted ||
           (parser->errors &&
            (token->span.start <= parser->quiet_until || token->kind == TOKEN_END_OF_TEXT ||
             token->kind == TOKEN_END || is_declaration(token->kind) || is_section(token->kind)));
}

void slips_report(Parser *parser, const Expected *expected)
{
    const Token *token = &parser->tokens[parser->current];
    parser->recovering = true;
    if (follows_from_earlier(parser, token)) {
        return;
    }
    Site site = site_of(parser, expected);
    if (token->kind == TOKEN_INVALID) {
        report_lexical(&site);
    } else if (lacks_bracket(&site)) {
        diagnostics_error(site.out, site.bracket->span, "this `%s` is never closed",
                          quote(&site, site.bracket->span));
    } else if (opening_colon(&site)) {
        diagnostics_error(site.out, opening_colon(&site)->span,
                          "a block does not open with a colon");
        diagnostics_hint(site.out, "write `then` or `do`, or nothing after a model or a function, "
                                   "and close the block with `end`");
        parser->halted = true;
    } else if (lacks_end(&site)) {
        report_missing_end(&site);
        parser->halted = true;
    } else {
        report_unexpected(&site);
    }

    if (parser->errors++ == 0) {
        const char *listing = foreign_listing(parser->tokens);
        if (listing) {
            diagnostics_hint(site.out, "%s", listing);
            parser->halted = true;
        }
        parser->open_at_end = LENGTH(parser->blocks) + !expects(&site, TOKEN_END);
        parser->ran_out = token->kind == TOKEN_END_OF_TEXT ||
                          (token->kind == TOKEN_INVALID && token->slip == SLIP_OPEN_COMMENT);
    }
    const char *text = parser->source->text;
    parser->quiet_until = (uint32_t)(strchrnul(text + token->span.start, '\n') - text);
    parser->halted |= parser->errors > MAX_MESSAGES;
}

void slips_report_nesting(Parser *parser, Span span)
{
    parser->errors++;
    diagnostics_error(parser->diagnostics, span, "this is nested past the limit of %d levels",
                      MAX_NESTING);
    diagnostics_hint(parser->diagnostics,
                     "each operator in a chain is a level; write a long sum as `sum([a, b, c])`");
}
