// Sorting equations, and solving them one component at a time.
#include "lower/algebra.h"
#include "lower/balance.h"
#include "lower/equations.h"
#include "lower/pattern.h"

#include <math.h>

// Substituting a long chain of definitions is shooting, which multiplies rounding errors. Each link
// adds to a chain's depth by how much it can amplify; past the limit the unknown stays in the
// block.
enum { DEPTH_OF_SUM = 1, DEPTH_OF_NONLINEAR = 1, DEPTH_OF_GAIN = 8, DEPTH_LIMIT = 20 };

// How many entries one substitution may add to a Jacobian.
enum { FILL_LIMIT = 256 };

typedef struct {
    Arena *arena;
    Graph *graph;
    const Variable *variables;
    const Equation *equations;
    Matching matching;
    Algebra algebra;
    Rewriter solved; // puts in the values found so far
    Solution *solution;
    int *place; // [variables] its column in the present loop, else NONE
} Solver;

// Equations that need each other, while those that define an unknown are taken out.
typedef struct {
    Solver *solver;
    int size;
    Equation *equations; // [size]
    int *unknowns;       // [size]
    bool linear;
    Cascade cascade;
    Expr *definitions; // [size] of an unknown, in the other variables; NONE if it stays
    int *depths;       // [size]
    int *widths;       // [size] at most how many of those that stay it reads
    int *defined;      // the columns with definitions, each after those that it reads
    int defined_count;
} Loop;

static void assign(Solver *solver, int variable, Expr value)
{
    Solution *solution = solver->solution;
    solution->values[variable] = value;
    solution->order[solution->unknown_count++] = variable;
    node_map_set(solver->solved.done, expr_var(solver->graph, variable), value);
}

static int place_of(const Solver *solver, Expr expr)
{
    Node node = graph_node(solver->graph, expr);
    return node.op == OP_VAR ? solver->place[node.a] : NONE;
}

static bool reads_loop(Solver *solver, Expr expr)
{
    algebra_nodes(&solver->algebra, expr);
    for (int i = 0; i < LENGTH(solver->algebra.nodes); i++) {
        if (place_of(solver, ITEMS(solver->algebra.nodes, Expr)[i]) != NONE) {
            return true;
        }
    }
    return false;
}

static bool is_linear(Solver *solver, Equation equation)
{
    algebra_slopes(&solver->algebra, equation);
    const GArray *slopes = solver->algebra.slopes;
    for (int i = 0; i < LENGTH(slopes); i++) {
        Slope slope = ITEMS(slopes, Slope)[i];
        if (place_of(solver, slope.leaf) != NONE && reads_loop(solver, slope.slope)) {
            return false;
        }
    }
    return true;
}

// What solving the row for the column adds to the depth, or NONE if that is not safe at all.
static int link_depth(Loop *loop, int row, int column)
{
    Solver *solver = loop->solver;
    bool linear = is_linear(solver, loop->equations[row]);
    const GArray *slopes = solver->algebra.slopes;
    bool pivot = false;
    bool sum = true;
    int widest = 0;
    for (int i = 0; i < LENGTH(slopes); i++) {
        Slope slope = ITEMS(slopes, Slope)[i];
        int place = place_of(solver, slope.leaf);
        if (place != NONE) {
            Node node = graph_node(solver->graph, slope.slope);
            bool unit = node.op == OP_CONST && fabs(node.number) == 1;
            pivot = pivot || (unit && place == column);
            sum = sum && unit;
            widest = MAX(widest, loop->widths[place]);
        }
    }
    bool pair = pattern_length(loop->cascade.pattern, row) == 2;
    if (!pivot || (!sum && place_of(solver, loop->equations[row].left) != column)) {
        return NONE;
    }
    if (sum) {
        return pair ? 0 : DEPTH_OF_SUM;
    }
    // A gain would magnify what a difference has lost. Only the need of a guess is worth that.
    if (loop->linear && widest > 1) {
        return NONE;
    }
    return linear && !pair ? DEPTH_OF_GAIN : DEPTH_OF_NONLINEAR;
}

static bool define(void *context, int row, int column)
{
    Loop *loop = context;
    int link = link_depth(loop, row, column);
    int depth = 0;
    int width = 0;
    EACH_ITEM (k, loop->cascade.pattern, row) {
        int other = loop->cascade.pattern.items[k];
        depth = MAX(depth, loop->depths[other]);
        width = MIN(width + loop->widths[other], loop->size);
    }
    int64_t fill = (int64_t)(width - 1) * (pattern_length(loop->cascade.transpose, column) - 2);
    if (link == NONE || depth + link > DEPTH_LIMIT || fill > FILL_LIMIT) {
        return false;
    }
    Expr value =
        algebra_isolate(&loop->solver->algebra, loop->equations[row], loop->unknowns[column]);
    if (value == NONE) {
        return false;
    }
    loop->definitions[column] = value;
    loop->depths[column] = depth + link;
    loop->widths[column] = width;
    loop->defined[loop->defined_count++] = column;
    return true;
}

static void keep(Loop *loop, int column)
{
    if (!loop->cascade.settled[column]) {
        loop->widths[column] = 1;
        cascade_give(&loop->cascade, column);
    }
}

// An unknown with a guess stays, for the guess picks the solution. One with a definition goes if it
// can, for it has no guess, and 0 may be outside the domain of what reads it.
static void find_definitions(Loop *loop)
{
    const Solver *solver = loop->solver;
    bool *has_definition = ARENA_NEW(solver->arena, bool, loop->size);
    for (int i = 0; i < loop->size; i++) {
        int place = place_of(solver, loop->equations[i].left);
        if (place != NONE) {
            has_definition[place] = true;
        }
        if (solver->variables[loop->unknowns[i]].start != NONE) {
            keep(loop, i);
        }
    }
    cascade_run(&loop->cascade);
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < loop->size; i++) {
            if (pass == 1 || !has_definition[i]) {
                keep(loop, i);
                cascade_run(&loop->cascade);
            }
        }
    }
}

// Solves a loop that has come down to one equation, if that takes no search.
static bool solve_last(Loop *loop)
{
    Solver *solver = loop->solver;
    int row = 0;
    int column = 0;
    for (int i = 0; i < loop->size; i++) {
        row = loop->cascade.used[i] ? row : i;
        column = loop->definitions[i] == NONE ? i : column;
    }
    Rewriter inliner = {solver->graph, solver->graph, .done = solver->algebra.seen};
    node_map_clear(inliner.done);
    for (int i = 0; i < loop->defined_count; i++) {
        int defined = loop->defined[i];
        Expr value = rewrite(&inliner, loop->definitions[defined]);
        node_map_set(inliner.done, expr_var(solver->graph, loop->unknowns[defined]), value);
    }
    Equation last = loop->equations[row];
    last.left = rewrite(&inliner, last.left);
    last.right = rewrite(&inliner, last.right);
    Expr value = algebra_isolate(&solver->algebra, last, loop->unknowns[column]);
    if (value != NONE) {
        assign(solver, loop->unknowns[column], rewrite(&solver->solved, value));
    }
    return value != NONE;
}

static void assign_defined(Loop *loop)
{
    for (int i = 0; i < loop->defined_count; i++) {
        int column = loop->defined[i];
        assign(loop->solver, loop->unknowns[column],
               rewrite(&loop->solver->solved, loop->definitions[column]));
    }
}

static void make_block(Loop *loop)
{
    Solver *solver = loop->solver;
    Graph *graph = solver->graph;
    int block = graph_add_block(graph, loop->size - loop->defined_count);
    for (int i = 0, root = 0; i < loop->size; i++) {
        if (loop->definitions[i] == NONE) {
            graph_block(graph, block)->guesses[root] = expr_var(graph, loop->unknowns[i]);
            assign(solver, loop->unknowns[i], expr_root(graph, block, root++));
        }
    }
    assign_defined(loop);
    for (int i = 0, row = 0; i < loop->size; i++) {
        if (!loop->cascade.used[i]) {
            Expr residual = expr_sub(graph, loop->equations[i].left, loop->equations[i].right);
            graph_block(graph, block)->residuals[row++] = rewrite(&solver->solved, residual);
        }
    }
    block_finish(graph, block);
}

static void solve_loop(Solver *solver, const int *rows, int size)
{
    Arena *arena = solver->arena;
    Loop loop = {.solver = solver,
                 .size = size,
                 .equations = ARENA_NEW(arena, Equation, size),
                 .unknowns = ARENA_NEW(arena, int, size),
                 .definitions = indices_new(arena, size),
                 .depths = ARENA_NEW(arena, int, size),
                 .widths = ARENA_NEW(arena, int, size),
                 .defined = ARENA_NEW(arena, int, size)};
    for (int i = 0; i < size; i++) {
        loop.equations[i] = solver->equations[rows[i]];
        loop.unknowns[i] = solver->matching.column_of[rows[i]];
        solver->place[loop.unknowns[i]] = i;
    }
    Pattern pattern =
        pattern_of(arena, &solver->algebra, loop.equations, size, solver->place, size);
    loop.linear = true;
    for (int i = 0; loop.linear && i < size; i++) {
        loop.linear = is_linear(solver, loop.equations[i]);
    }
    loop.cascade = cascade_start(arena, pattern, define, &loop);
    find_definitions(&loop);
    if (loop.defined_count == size || (loop.defined_count == size - 1 && solve_last(&loop))) {
        assign_defined(&loop);
    } else {
        make_block(&loop);
    }
    for (int i = 0; i < size; i++) {
        solver->place[loop.unknowns[i]] = NONE;
    }
}

static void solve_component(Solver *solver, const int *rows, int size)
{
    const Equation *first = &solver->equations[rows[0]];
    solver->graph->where = arena_copy(solver->graph->arena, &first->span, sizeof(Span));
    int unknown = solver->matching.column_of[rows[0]];
    Expr value = size == 1 ? algebra_isolate(&solver->algebra, *first, unknown) : NONE;
    if (value == NONE) {
        solve_loop(solver, rows, size);
    } else {
        assign(solver, unknown, rewrite(&solver->solved, value));
    }
}

static void solve_components(Solver *solver, Pattern pattern)
{
    Graph *graph = solver->graph;
    Solution *solution = solver->solution;
    *solution = (Solution){.values = ARENA_NEW(graph->arena, Expr, pattern.columns),
                           .order = ARENA_NEW(graph->arena, int, pattern.rows),
                           .equation_of = indices_new(graph->arena, pattern.columns),
                           .component_of = indices_new(graph->arena, pattern.columns)};
    for (int variable = 0; variable < pattern.columns; variable++) {
        solution->values[variable] = expr_var(graph, variable);
        solution->equation_of[variable] = solver->matching.row_of[variable];
    }
    const Span *where = graph->where;
    Pattern components = pattern_components(solver->arena, pattern, solver->matching);
    for (int i = 0; i < components.rows; i++) {
        solve_component(solver, &components.items[components.starts[i]],
                        pattern_length(components, i));
        EACH_ITEM (k, components, i) {
            solution->component_of[solver->matching.column_of[components.items[k]]] = i;
        }
    }
    graph->where = where;
}

bool equations_solve(const Equations *equations, Solution *solution, Diagnostics *diagnostics)
{
    Arena *arena = arena_new();
    g_autoptr(NodeMap) done = node_map_new();
    int count = LENGTH(equations->variables);
    Solver solver = {.arena = arena,
                     .graph = equations->graph,
                     .variables = ITEMS(equations->variables, Variable),
                     .equations = ITEMS(equations->equations, Equation),
                     .algebra = algebra_new(arena, equations->graph),
                     .solved = {equations->graph, equations->graph, .done = done},
                     .solution = solution,
                     .place = indices_new(arena, count)};
    int *column_of = indices_new(arena, count);
    for (int variable = 0; variable < count; variable++) {
        if (solver.variables[variable].kind == VARIABLE_UNKNOWN) {
            column_of[variable] = variable;
        }
    }
    Pattern pattern = pattern_of(arena, &solver.algebra, solver.equations,
                                 LENGTH(equations->equations), column_of, count);
    solver.matching = pattern_match(arena, pattern);
    bool balanced = balance_holds(pattern, solver.matching, column_of);
    if (balanced) {
        solve_components(&solver, pattern);
    } else {
        balance_report(equations, pattern, solver.matching, column_of, diagnostics);
    }
    arena_free(arena);
    return balanced;
}
