#include "expr/print.h"

#include "base/number.h"

enum { DEEPEST = 200, LONGEST = 4000 };

// How tightly each form binds, loosest first.
enum { IF, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM };

typedef struct {
    GString *out;
    const Graph *graph;
    ExprNamer *namer;
    void *context;
    size_t end;
    int depth;
} Printer;

static int tightness(Node node)
{
    switch (node.op) {
    case OP_SELECT:
        return IF;
    case OP_OR:
        return OR;
    case OP_AND:
        return AND;
    case OP_NOT:
        return NOT;
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL:
        return COMPARISON;
    case OP_ADD:
    case OP_SUB:
        return SUM;
    case OP_MUL:
    case OP_DIV:
    case OP_QUOTIENT:
    case OP_MOD:
        return PRODUCT;
    case OP_NEG:
        return SIGN;
    case OP_POW:
        return POWER;
    default:
        return node.op == OP_CONST && node.number < 0 ? SIGN : ATOM;
    }
}

static void print(Printer *printer, Expr expr, int least);

static void print_after(Printer *printer, const char *text, Expr expr, int least)
{
    g_string_append(printer->out, text);
    print(printer, expr, least);
}

static void print_node(Printer *printer, Node node, int level)
{
    const char *name = OPS[node.op].name;
    if (node.op == OP_CONST) {
        number_append(printer->out, node.number, NULL);
    } else if (level == IF) {
        print_after(printer, "if ", node.a, OR);
        print_after(printer, " then ", node.b, OR);
        print_after(printer, " else ", node.c, IF);
    } else if (level == NOT || level == SIGN) {
        print_after(printer, name, node.a, level);
    } else if (level == POWER) {
        print(printer, node.a, ATOM);
        print_after(printer, name, node.b, SIGN);
    } else if (level == ATOM) {
        g_string_append(printer->out, name);
        for (int i = 0; i < OPS[node.op].arity; i++) {
            print_after(printer, i == 0 ? "(" : ", ", node.operands[i], IF);
        }
        g_string_append_c(printer->out, ')');
    } else {
        print(printer, node.a, level == COMPARISON ? SUM : level);
        g_string_append_printf(printer->out, " %s ", name);
        print(printer, node.b, level + 1);
    }
}

static void print(Printer *printer, Expr expr, int least)
{
    Node node = graph_node(printer->graph, expr);
    const char *name = node.op == OP_CONST ? NULL : printer->namer(printer->context, expr);
    if (name || printer->depth == DEEPEST || printer->out->len > printer->end) {
        g_string_append(printer->out, name ? name : "...");
        return;
    }
    int level = tightness(node);
    g_string_append(printer->out, level < least ? "(" : "");
    printer->depth++;
    print_node(printer, node, level);
    printer->depth--;
    g_string_append(printer->out, level < least ? ")" : "");
}

void expr_print(GString *out, const Graph *graph, Expr expr, ExprNamer *namer, void *context)
{
    print(&(Printer){out, graph, namer, context, out->len + LONGEST, 0}, expr, IF);
}
