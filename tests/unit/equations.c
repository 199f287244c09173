// Reducing and solving sets of equations, without the rest of the engine.
#include "lower/equations.h"
#include "expr/walk.h"

typedef struct {
    Equations set;
    Diagnostics *diagnostics;
    Solution solution;
} Fixture;

static Expr add_variable(Fixture *f, VariableKind kind, const char *name)
{
    return expr_var(f->set.graph, APPEND(f->set.variables, Variable, .name = name, .kind = kind,
                                         .derivative = NONE, .start = NONE));
}

static int index_of(const Fixture *f, Expr variable)
{
    return graph_node(f->set.graph, variable).a;
}

static Expr add_state(Fixture *f, const char *name, Expr rate)
{
    Expr state = add_variable(f, VARIABLE_STATE, name);
    ITEMS(f->set.variables, Variable)[index_of(f, state)].derivative = index_of(f, rate);
    return state;
}

static Expr add_unknown(Fixture *f, const char *name)
{
    return add_variable(f, VARIABLE_UNKNOWN, name);
}

static void equate(Fixture *f, Expr left, Expr right)
{
    PUSH(f->set.equations, Equation, .left = left, .right = right);
}

static void set_up(Fixture *f, const void *data G_GNUC_UNUSED)
{
    Graph *graph = graph_new(NULL);
    f->set = (Equations){graph, arena_array(graph->arena, sizeof(Variable)),
                         arena_array(graph->arena, sizeof(Equation)),
                         arena_array(graph->arena, sizeof(Equation)),
                         arena_array(graph->arena, sizeof(int))};
    f->diagnostics = diagnostics_new();
    add_variable(f, VARIABLE_TIME, "time");
}

static void tear_down(Fixture *f, const void *data G_GNUC_UNUSED)
{
    graph_free(f->set.graph);
    diagnostics_free(f->diagnostics);
}

static void solve(Fixture *f)
{
    g_assert_true(equations_reduce(&f->set, f->diagnostics));
    g_assert_true(equations_solve(&f->set, &f->solution, f->diagnostics));
}

static void test_division(Fixture *f, const void *data G_GNUC_UNUSED)
{
    Graph *graph = f->set.graph;
    Expr a = add_unknown(f, "a");
    Expr m = add_variable(f, VARIABLE_PARAMETER, "m");
    Expr force = add_variable(f, VARIABLE_PARAMETER, "F");
    equate(f, expr_mul(graph, m, a), force);
    solve(f);
    g_assert_cmpint(f->solution.values[index_of(f, a)], ==, expr_div(graph, force, m));
}

static void test_rod(Fixture *f, const void *data G_GNUC_UNUSED)
{
    Graph *graph = f->set.graph;
    Expr tension = add_unknown(f, "tension");
    Expr square = ZERO;
    for (int axis = 0; axis < 2; axis++) {
        Expr acceleration = add_unknown(f, "p''");
        Expr p = add_state(f, "p", add_state(f, "p'", acceleration));
        equate(f, acceleration,
               expr_sub(graph, expr_const(graph, axis), expr_mul(graph, tension, p)));
        square = expr_add(graph, square, expr_mul(graph, p, p));
    }
    equate(f, square, ONE);
    solve(f);
    g_assert_cmpint(LENGTH(f->set.invariants), ==, 2);
    g_assert_cmpint(LENGTH(f->set.derived), ==, 1);
    g_assert_cmpint(LENGTH(graph->blocks), ==, 0);
    const double hanging[] = {0, 0, 0, 3, 0, 0, 0, 1}; // at (0, 1), with speed 3
    g_assert_cmpfloat(expr_evaluate(graph, f->solution.values[1], hanging), ==, 1 + 3 * 3);
}

static void test_floating_capacitors(Fixture *f, const void *data G_GNUC_UNUSED)
{
    Graph *graph = f->set.graph;
    Expr a = add_unknown(f, "a");
    Expr b = add_unknown(f, "b");
    Expr rates[] = {add_unknown(f, "u'"), add_unknown(f, "v'")};
    Expr current = expr_add(graph, rates[0], rates[1]);
    equate(f, add_state(f, "u", rates[0]), expr_sub(graph, a, b));
    equate(f, add_state(f, "v", rates[1]), expr_sub(graph, a, b));
    equate(f, expr_sub(graph, ONE, a), current);
    equate(f, b, current);
    solve(f);
    g_assert_cmpint(LENGTH(f->set.invariants), ==, 1);
}

// Eliminating along such a chain would multiply errors by 3 at each link.
static void test_no_shooting(Fixture *f, const void *data G_GNUC_UNUSED)
{
    enum { COUNT = 30000 };
    Graph *graph = f->set.graph;
    Expr before = ONE;
    Expr here = add_unknown(f, "x");
    for (int i = 0; i < COUNT; i++) {
        Expr after = add_unknown(f, "x");
        equate(f, after, expr_sub(graph, expr_mul(graph, expr_const(graph, 3), here), before));
        before = here;
        here = after;
    }
    equate(f, expr_mul(graph, here, before), ZERO);
    solve(f);
    g_assert_cmpint(graph_block(graph, 0)->size, >, COUNT / 3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/equations/division", Fixture, NULL, set_up, test_division, tear_down);
    g_test_add("/equations/rod", Fixture, NULL, set_up, test_rod, tear_down);
    g_test_add("/equations/floating", Fixture, NULL, set_up, test_floating_capacitors, tear_down);
    g_test_add("/equations/no-shooting", Fixture, NULL, set_up, test_no_shooting, tear_down);
    return g_test_run();
}
