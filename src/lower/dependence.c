// Gaussian elimination modulo a prime, in which cancellation is exact.
#include "lower/dependence.h"

#include "lower/balance.h"

#include <math.h>
#include <stdlib.h>

enum {
    PRIME = 2147483647,
    LARGEST_COEFFICIENT = 4,
    LARGEST_WEIGHT = 64,
    WORK_PER_TERM = 200, // then we give up, and a dependence shows as a singular block in the run
};

typedef struct {
    int index;
    int64_t value; // from 0 up to PRIME
} Term;

typedef struct {
    int start;
    int end;
} Range;

typedef struct {
    int equation;
    Range given;        // its terms, by variable
    Range reduced;      // the same, less multiples of earlier rows
    Range multiples;    // what was added to it, by row
    int64_t reciprocal; // of its pivot
} Row;

// A sparse vector that is being added to.
typedef struct {
    int64_t *values;
    bool *listed;
    GArray *indices; // int
} Sum;

typedef struct {
    Arena *arena;
    Equations *equations;
    const int *column_of;
    Algebra algebra;
    GArray *rows;  // Row
    GArray *terms; // Term
    int *uses;     // [variables] in the rows that are still to come
    int *pivot_of; // [variables] the row that eliminates it, or NONE
    Sum sum;
    int64_t work;
} Elimination;

static int64_t reciprocal(int64_t value)
{
    if (value == 1 || value == PRIME - 1) {
        return value;
    }
    int64_t result = 1;
    for (int64_t power = PRIME - 2; power > 0; power /= 2) {
        result = power % 2 ? result * value % PRIME : result;
        value = value * value % PRIME;
    }
    return result;
}

static int64_t centred(int64_t value)
{
    return value > PRIME / 2 ? value - PRIME : value;
}

static void sum_add(Sum *sum, int index, int64_t value)
{
    sum->values[index] = (sum->values[index] + value) % PRIME;
    if (!sum->listed[index]) {
        sum->listed[index] = true;
        PUSH(sum->indices, int, index);
    }
}

// Takes out the term at `place` in the list.
static Term sum_take(Sum *sum, int place)
{
    int index = ITEMS(sum->indices, int)[place];
    Term term = {index, sum->values[index]};
    sum->values[index] = 0;
    sum->listed[index] = false;
    g_array_remove_index_fast(sum->indices, (guint)place);
    return term;
}

static void add_multiple(Elimination *elimination, Range range, int64_t factor)
{
    for (int k = range.start; k < range.end; k++) {
        Term term = ITEMS(elimination->terms, Term)[k];
        sum_add(&elimination->sum, term.index, term.value * factor);
    }
    elimination->work -= range.end - range.start;
}

static void gather_row(Elimination *elimination, int equation)
{
    const Graph *graph = elimination->equations->graph;
    const GArray *slopes = elimination->algebra.slopes;
    algebra_slopes(&elimination->algebra,
                   ITEMS(elimination->equations->equations, Equation)[equation]);
    Range range = {.start = LENGTH(elimination->terms)};
    for (int i = 0; i < LENGTH(slopes); i++) {
        int variable = graph_node(graph, ITEMS(slopes, Slope)[i].leaf).a;
        Node slope = graph_node(graph, ITEMS(slopes, Slope)[i].slope);
        if (elimination->column_of[variable] == NONE) {
            continue;
        }
        if (slope.op != OP_CONST || slope.number != round(slope.number) ||
            fabs(slope.number) > LARGEST_COEFFICIENT) {
            g_array_set_size(elimination->terms, (guint)range.start);
            return;
        }
        PUSH(elimination->terms, Term, variable, ((int64_t)slope.number + PRIME) % PRIME);
    }
    range.end = LENGTH(elimination->terms);
    for (int k = range.start; k < range.end; k++) {
        elimination->uses[ITEMS(elimination->terms, Term)[k].index]++;
    }
    if (range.end > range.start) {
        PUSH(elimination->rows, Row, .equation = equation, .given = range);
    }
}

static int compare_lengths(const void *a, const void *b)
{
    Range x = ((const Row *)a)->given;
    Range y = ((const Row *)b)->given;
    return (x.end - x.start) - (y.end - y.start);
}

// The variable in the sum with the earliest pivot, or NONE.
static int earliest_pivot(Elimination *elimination)
{
    const GArray *indices = elimination->sum.indices;
    int best = NONE;
    int best_row = G_MAXINT;
    for (int i = 0; i < LENGTH(indices); i++) {
        int variable = ITEMS(indices, int)[i];
        int row = elimination->pivot_of[variable];
        if (row != NONE && row < best_row && elimination->sum.values[variable] != 0) {
            best = variable;
            best_row = row;
        }
    }
    elimination->work -= LENGTH(indices) / 8;
    return best;
}

// False if nothing is left of the row.
static bool reduce_row(Elimination *elimination, int index)
{
    Row *rows = ITEMS(elimination->rows, Row);
    Row *row = &rows[index];
    Sum *sum = &elimination->sum;
    add_multiple(elimination, row->given, 1);
    for (int k = row->given.start; k < row->given.end; k++) {
        elimination->uses[ITEMS(elimination->terms, Term)[k].index]--;
    }
    row->multiples.start = LENGTH(elimination->terms);
    for (int next; (next = earliest_pivot(elimination)) != NONE;) {
        int earlier = elimination->pivot_of[next];
        int64_t factor = (PRIME - sum->values[next]) * rows[earlier].reciprocal % PRIME;
        add_multiple(elimination, rows[earlier].reduced, factor);
        PUSH(elimination->terms, Term, earlier, factor);
    }
    row->multiples.end = row->reduced.start = LENGTH(elimination->terms);

    Term pivot = {NONE, 0};
    while (LENGTH(sum->indices) > 0) {
        Term term = sum_take(sum, 0);
        if (term.value != 0) {
            g_array_append_val(elimination->terms, term);
            if (pivot.index == NONE ||
                elimination->uses[term.index] < elimination->uses[pivot.index]) {
                pivot = term;
            }
        }
    }
    row->reduced.end = LENGTH(elimination->terms);
    if (pivot.index != NONE) {
        elimination->pivot_of[pivot.index] = index;
        row->reciprocal = reciprocal(pivot.value);
    }
    return pivot.index != NONE;
}

// The weights (Term, by equation) with which the unknowns cancel, for a row that came to nothing.
static GArray *find_weights(Elimination *elimination, int index)
{
    GArray *weights = arena_array(elimination->arena, sizeof(Term));
    Sum *sum = &elimination->sum;
    sum_add(sum, index, 1);
    while (LENGTH(sum->indices) > 0) {
        int latest = 0;
        for (int i = 1; i < LENGTH(sum->indices); i++) {
            latest = ITEMS(sum->indices, int)[i] > ITEMS(sum->indices, int)[latest] ? i : latest;
        }
        Term term = sum_take(sum, latest);
        if (term.value != 0) {
            const Row *row = &ITEMS(elimination->rows, Row)[term.index];
            PUSH(weights, Term, row->equation, term.value);
            add_multiple(elimination, row->multiples, term.value);
        }
    }
    return weights;
}

// What makes all the weights small whole numbers, or 0.
static int common_denominator(const GArray *weights)
{
    for (int factor = 1; factor <= LARGEST_WEIGHT; factor++) {
        bool small = true;
        for (int i = 0; small && i < LENGTH(weights); i++) {
            small =
                llabs(centred(ITEMS(weights, Term)[i].value * factor % PRIME)) <= LARGEST_WEIGHT;
        }
        if (small) {
            return factor;
        }
    }
    return 0;
}

static Expr drop_unknown(Rewriter *rewriter, Expr expr, const Expr *operands)
{
    const Elimination *elimination = rewriter->context;
    Node node = graph_node(rewriter->source, expr);
    if (node.op == OP_SELECT) { // a condition is no term, even if it reads a definition
        return expr_select(rewriter->target, node.a, operands[1], operands[2]);
    }
    return node.op == OP_VAR && elimination->column_of[node.a] != NONE ? ZERO : NONE;
}

static Equation combine(Elimination *elimination, const GArray *weights, int factor)
{
    Graph *graph = elimination->equations->graph;
    const Equation *equations = ITEMS(elimination->equations->equations, Equation);
    Rewriter dropper = {graph, graph, drop_unknown, elimination, elimination->algebra.seen, false};
    node_map_clear(dropper.done);
    Expr sides[2] = {ZERO, ZERO};
    for (int i = 0; i < LENGTH(weights); i++) {
        Term term = ITEMS(weights, Term)[i];
        int64_t weight = centred(term.value * factor % PRIME);
        Expr size = expr_const(graph, (double)llabs(weight));
        Expr parts[2] = {equations[term.index].left, equations[term.index].right};
        for (int k = 0; k < 2; k++) {
            Expr *side = &sides[k ^ (weight < 0)];
            *side = expr_add(graph, *side, expr_mul(graph, size, rewrite(&dropper, parts[k])));
        }
    }
    return (Equation){sides[0], sides[1], equations[ITEMS(weights, Term)[0].index].span};
}

static bool constrains_motion(Elimination *elimination, Equation equation)
{
    const GArray *slopes = elimination->algebra.slopes;
    algebra_slopes(&elimination->algebra, equation);
    for (int i = 0; i < LENGTH(slopes); i++) {
        int variable = graph_node(elimination->equations->graph, ITEMS(slopes, Slope)[i].leaf).a;
        if (variable != TIME_VARIABLE &&
            ITEMS(elimination->equations->variables, Variable)[variable].derivative != NONE) {
            return true;
        }
    }
    return false;
}

static void report(Elimination *elimination, const GArray *weights, Diagnostics *diagnostics)
{
    const Equations *equations = elimination->equations;
    GArray *rows = arena_array(elimination->arena, sizeof(int));
    GArray *unknowns = arena_array(elimination->arena, sizeof(int));
    bool *named = ARENA_NEW(elimination->arena, bool, LENGTH(equations->variables));
    for (int i = 0; i < LENGTH(weights); i++) {
        int row = ITEMS(weights, Term)[i].index;
        PUSH(rows, int, row);
        Pattern pattern = pattern_of(elimination->arena, &elimination->algebra,
                                     &ITEMS(equations->equations, Equation)[row], 1,
                                     elimination->column_of, LENGTH(equations->variables));
        EACH_ITEM (k, pattern, 0) {
            if (!named[pattern.items[k]]) {
                named[pattern.items[k]] = true;
                PUSH(unknowns, int, pattern.items[k]);
            }
        }
    }
    g_autoptr(GString) names = g_string_new(NULL);
    append_names(names, equations->variables, unknowns);
    Span span = ITEMS(equations->equations, Equation)[ITEMS(rows, int)[0]].span;
    diagnostics_error(diagnostics, span,
                      "the equations for %s are singular: this one repeats or contradicts %s",
                      names->str, LENGTH(rows) == 2 ? "another" : "the others");
    note_equations(equations->equations, rows, span, "it follows from this", diagnostics);
    diagnostics_hint(diagnostics, "%s", SINGULAR_HINT);
}

static bool eliminate(Elimination *elimination, Diagnostics *diagnostics)
{
    for (int index = 0; index < LENGTH(elimination->rows) && elimination->work > 0; index++) {
        if (reduce_row(elimination, index)) {
            continue;
        }
        const GArray *weights = find_weights(elimination, index);
        int factor = common_denominator(weights);
        if (factor == 0) {
            continue;
        }
        Equation rest = combine(elimination, weights, factor);
        if (!constrains_motion(elimination, rest)) {
            report(elimination, weights, diagnostics);
            return false;
        }
        ITEMS(elimination->equations->equations, Equation)[ITEMS(weights, Term)[0].index] = rest;
    }
    return true;
}

bool dependence_expose(Equations *equations, const int *column_of, Diagnostics *diagnostics)
{
    Arena *arena = arena_new();
    int count = LENGTH(equations->variables);
    int size = MAX(count, LENGTH(equations->equations));
    Elimination elimination = {.arena = arena,
                               .equations = equations,
                               .column_of = column_of,
                               .algebra = algebra_new(arena, equations->graph),
                               .rows = arena_array(arena, sizeof(Row)),
                               .terms = arena_array(arena, sizeof(Term)),
                               .uses = ARENA_NEW(arena, int, count),
                               .pivot_of = indices_new(arena, count),
                               .sum = {ARENA_NEW(arena, int64_t, size),
                                       ARENA_NEW(arena, bool, size),
                                       arena_array(arena, sizeof(int))}};
    for (int i = 0; i < LENGTH(equations->equations); i++) {
        gather_row(&elimination, i);
    }
    g_array_sort(elimination.rows, compare_lengths);
    elimination.work = (int64_t)WORK_PER_TERM * LENGTH(elimination.terms);
    bool sound = eliminate(&elimination, diagnostics);
    arena_free(arena);
    return sound;
}
