// The tokens of Acumen 2016.
#include "acumen_parser.h"
#include "base/array.h"
#include "base/limits.h"

#include <string.h>

enum { BLANK = -1, MISTAKE = -2 };

typedef struct {
    const unsigned char *cursor;
    const char *mistake;
} Scanner;

static int mistake(Scanner *scanner, const char *message)
{
    scanner->mistake = message;
    return MISTAKE;
}

static int scan_token(Scanner *scanner)
{
    const unsigned char *marker = NULL;
    /*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = scanner->cursor;
    re2c:define:YYMARKER = marker;
    re2c:yyfill:enable = 0;

    blank    = [ \t\n\r\f\v] | "\xC2\xA0";
    digits   = [0-9]+;
    exponent = [eE] [+-]? digits;
    letter   = [A-Za-z_] | [\xC3-\xDF] [\x80-\xBF];
    name     = letter (letter | [0-9])*;
    comment  = "/*" ([^*\x00] | "*"+ [^*/\x00])* "*"+ "/";

    "\x00"                       { scanner->cursor--; return ACUMEN_END; }
    blank+ | comment             { return BLANK; }
    "//" [^\n\x00]*              { return BLANK; }
    "/*"                         { return mistake(scanner, "this comment is never closed"); }

    digits                       { return ACUMEN_INTEGER; }
    digits / ".."                { return ACUMEN_INTEGER; }
    digits "." [0-9]* exponent?  { return ACUMEN_REAL; }
    digits exponent              { return ACUMEN_REAL; }
    "." digits                   { return mistake(scanner, "Acumen needs a digit before the point, as in 0.5"); }
    ["] [^"\n\x00]* ["]          { return ACUMEN_STRING; }
    ["]                          { return mistake(scanner, "this string is not closed on its line"); }

    "#include"                   { return ACUMEN_INCLUDE; }
    "#semantics"                 { return ACUMEN_SEMANTICS; }
    "always"                     { return ACUMEN_ALWAYS; }
    "claim"                      { return ACUMEN_CLAIM; }
    "create"                     { return ACUMEN_CREATE; }
    "cross"                      { return ACUMEN_PRODUCT; }
    "do"                         { return ACUMEN_DO; }
    "dot"                        { return ACUMEN_PRODUCT; }
    "else"                       { return ACUMEN_ELSE; }
    "elseif"                     { return ACUMEN_ELSEIF; }
    "false" | "true"             { return ACUMEN_BOOLEAN; }
    "for"                        { return ACUMEN_FOR; }
    "foreach"                    { return ACUMEN_FOREACH; }
    "hypothesis"                 { return ACUMEN_HYPOTHESIS; }
    "if"                         { return ACUMEN_IF; }
    "in"                         { return ACUMEN_IN; }
    "initially"                  { return ACUMEN_INITIALLY; }
    "let"                        { return ACUMEN_LET; }
    "match"                      { return ACUMEN_MATCH; }
    "model"                      { return ACUMEN_MODEL; }
    "move"                       { return ACUMEN_MOVE; }
    "noelse"                     { return ACUMEN_NOELSE; }
    "self"                       { return ACUMEN_SELF; }
    "sum"                        { return ACUMEN_SUM; }
    "terminate"                  { return ACUMEN_TERMINATE; }
    "then"                       { return ACUMEN_THEN; }
    "with"                       { return ACUMEN_WITH; }
    "class" blank+ name          { return mistake(scanner, "`class` belongs to the syntax of Acumen before 2015, which is not supported"); }
    name "'"*                    { return ACUMEN_NAME; }
    name "'"* / "'["             { return ACUMEN_NAME; }

    "'["                         { return ACUMEN_PARTIAL; }
    "+" blank* "="               { return ACUMEN_BECOMES; }
    "->"                         { return ACUMEN_ARROW; }
    "||"                         { return ACUMEN_OR; }
    "&&"                         { return ACUMEN_AND; }
    "=="                         { return ACUMEN_EQUAL; }
    "<>"                         { return ACUMEN_UNEQUAL; }
    "<="                         { return ACUMEN_AT_MOST; }
    ">="                         { return ACUMEN_AT_LEAST; }
    "<<" | ">>"                  { return ACUMEN_SHIFT; }
    ".+"                         { return ACUMEN_ADD_EACH; }
    ".*"                         { return ACUMEN_MULTIPLY_EACH; }
    "./"                         { return ACUMEN_DIVIDE_EACH; }
    ".^"                         { return ACUMEN_POWER_EACH; }
    ".." | "+/-"                 { return mistake(scanner, "intervals are not supported: hyb computes no enclosures"); }
    "!=" | "~="                  { return mistake(scanner, "Acumen writes \"is not equal to\" as `<>`"); }
    [-+*/%^<>=(),.:?'|[\]]       { return scanner->cursor[-1]; }
    [^\x00] [\x80-\xBF]*         { return mistake(scanner, "this character means nothing in Acumen"); }
    */
}

static bool spells(const AcumenToken *token, const char *name)
{
    Span span = token->span;
    return token->kind == ACUMEN_NAME && span.end - span.start == strlen(name) &&
           memcmp(span.source->text + span.start, name, strlen(name)) == 0;
}

static bool starts_shape(const AcumenToken *token)
{
    static const char *const names[] = {"Box", "Cone",   "Cylinder", "OBJ",
                                        "Obj", "Sphere", "Text",     "Triangle"};
    if (token->kind != ACUMEN_NAME || token[1].kind == '=') {
        return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (spells(token, names[i])) {
            return true;
        }
    }
    return (token[-1].kind == '(' || token[-1].kind == ',') && token[1].kind == ACUMEN_NAME;
}

// Nothing need stand between shapes, so `a (Box` would look like a call and `a Box` like a key.
// This marks the shapes' names and brackets, from `first`, which follows `_3D =`.
static void mark_shapes(AcumenToken *first)
{
    int depth = 0;
    AcumenToken *token = first;
    do {
        depth += (token->kind == '(') - (token->kind == ')');
        if (starts_shape(token)) {
            token->kind = ACUMEN_SHAPE;
            for (AcumenToken *open = token - 1; open->kind == '('; open--) {
                open->kind = ACUMEN_SHAPES;
            }
        }
    } while (depth > 0 && !spells(token, "_3D") &&
             (++token)->kind != ACUMEN_END);
}

// Settles what one token of lookahead cannot.
static void mark_tokens(AcumenToken *token)
{
    for (; token->kind != ACUMEN_END; token++) {
        if (spells(token, "_3D") && (token[1].kind == '=' || token[1].kind == ACUMEN_BECOMES) &&
            token[2].kind != ACUMEN_END) {
            mark_shapes(token + 2);
        } else if (token->kind == ACUMEN_HYPOTHESIS && token[1].kind == ACUMEN_STRING &&
                   token[2].kind != ACUMEN_EQUAL && token[2].kind != ACUMEN_UNEQUAL) {
            token[1].kind = ACUMEN_LABEL;
        }
    }
}

bool acumen_scan(const Source *source, GArray *tokens, Diagnostics *diagnostics)
{
    const unsigned char *text = (const unsigned char *)source->text;
    Scanner scanner = {text, NULL};
    for (int kind = BLANK; kind != ACUMEN_END;) {
        Span span = {source, (uint32_t)(scanner.cursor - text), 0};
        kind = scan_token(&scanner);
        span.end = (uint32_t)(scanner.cursor - text);
        if (kind == MISTAKE) {
            diagnostics_error(diagnostics, span, "%s", scanner.mistake);
            return false;
        }
        if (tokens->len > MAX_TOKENS) {
            diagnostics_error(diagnostics, span, "the file has more than %d tokens", MAX_TOKENS);
            return false;
        }
        if (kind != BLANK) {
            PUSH(tokens, AcumenToken, kind, span);
        }
    }
    mark_tokens(ITEMS(tokens, AcumenToken));
    return true;
}
