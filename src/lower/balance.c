#include "lower/balance.h"

enum { NAMES_SHOWN = 8, NOTES_SHOWN = 5 };

const char SINGULAR_HINT[] =
    "each equation must say something new. In a circuit, look for a part that floats with no path "
    "to ground, a loop of voltage sources, or current sources in series";

static int count_unknowns(Pattern pattern, const int *column_of)
{
    int unknowns = 0;
    for (int variable = 0; variable < pattern.columns; variable++) {
        unknowns += column_of[variable] == variable;
    }
    return unknowns;
}

bool balance_holds(Pattern pattern, Matching matching, const int *column_of)
{
    return matching.size == count_unknowns(pattern, column_of) && matching.size == pattern.rows;
}

void append_names(GString *out, const GArray *variables, const GArray *which)
{
    int shown = MIN(LENGTH(which), NAMES_SHOWN);
    for (int i = 0; i < shown; i++) {
        if (i > 0) {
            g_string_append(out, i == LENGTH(which) - 1 ? " and " : ", ");
        }
        g_string_append_printf(out, "`%s`", ITEMS(variables, Variable)[ITEMS(which, int)[i]].name);
    }
    if (shown < LENGTH(which)) {
        g_string_append_printf(out, " and %d more", LENGTH(which) - shown);
    }
}

void note_equations(const GArray *equations, const GArray *which, Span shown, const char *text,
                    Diagnostics *diagnostics)
{
    Span noted[NOTES_SHOWN + 1] = {shown};
    int count = 1;
    for (int i = 0; i < LENGTH(which) && count <= NOTES_SHOWN; i++) {
        Span span = ITEMS(equations, Equation)[ITEMS(which, int)[i]].span;
        bool fresh = span.source != NULL;
        for (int k = 0; k < count; k++) {
            fresh = fresh && (noted[k].source != span.source || noted[k].start != span.start);
        }
        if (fresh) {
            noted[count++] = span;
            diagnostics_note(diagnostics, span, "%s", text);
        }
    }
}

// Rows and columns that hang together.
typedef struct {
    GArray *rows;    // int
    GArray *columns; // int
} Part;

static int compare_indices(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

// The surplus rows that are joined to row `first`, and their columns. Takes them out of `surplus`.
static Part take_part(Arena *arena, Pattern pattern, Pattern transpose, bool *surplus, int first)
{
    Part part = {arena_array(arena, sizeof(int)), arena_array(arena, sizeof(int))};
    bool *seen = ARENA_NEW(arena, bool, pattern.columns);
    surplus[first] = false;
    PUSH(part.rows, int, first);
    for (int i = 0; i < LENGTH(part.rows); i++) {
        int row = ITEMS(part.rows, int)[i];
        EACH_ITEM (k, pattern, row) {
            int column = pattern.items[k];
            if (seen[column]) {
                continue;
            }
            seen[column] = true;
            PUSH(part.columns, int, column);
            EACH_ITEM (j, transpose, column) {
                if (surplus[transpose.items[j]]) {
                    surplus[transpose.items[j]] = false;
                    PUSH(part.rows, int, transpose.items[j]);
                }
            }
        }
    }
    g_array_sort(part.rows, compare_indices);
    g_array_sort(part.columns, compare_indices);
    return part;
}

static bool sets_a_state(const Equations *equations, const GArray *rows)
{
    for (int i = 0; i < LENGTH(rows); i++) {
        Expr left = ITEMS(equations->equations, Equation)[ITEMS(rows, int)[i]].left;
        Node node = graph_node(equations->graph, left);
        if (node.op == OP_VAR &&
            ITEMS(equations->variables, Variable)[node.a].kind == VARIABLE_STATE) {
            return true;
        }
    }
    return false;
}

static void report_too_many(const Equations *equations, const GArray *rows, const GArray *unknowns,
                            bool misplaced, Diagnostics *diagnostics)
{
    Span span = ITEMS(equations->equations, Equation)[ITEMS(rows, int)[rows->len - 1]].span;
    if (LENGTH(unknowns) == 0) {
        diagnostics_error(diagnostics, span, "this equation has nothing to be solved for");
        diagnostics_hint(diagnostics,
                         "all its names are parameters or keep their value; list one "
                         "under `unknown`, or change a state with `when` and `reinit`");
        return;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    append_names(names, equations->variables, unknowns);
    diagnostics_error(diagnostics, span, "too many equations: %d for the %s %s", LENGTH(rows),
                      LENGTH(unknowns) == 1 ? "one unknown" : "unknowns", names->str);
    note_equations(equations->equations, rows, span, "this is another of them", diagnostics);
    if (sets_a_state(equations, rows)) {
        diagnostics_hint(diagnostics,
                         "an equation holds at all times: a start value goes in `initially`, a "
                         "jump in `when ... reinit`, and a constraint needs an unknown force");
    } else if (misplaced) {
        diagnostics_hint(diagnostics, "%s", SINGULAR_HINT);
    } else {
        diagnostics_hint(diagnostics,
                         "remove %d of them, put them in the branches of an `if`, or add up "
                         "their terms with `<+`",
                         LENGTH(rows) - LENGTH(unknowns));
    }
}

static void report_too_few(const Equations *equations, const GArray *rows, const GArray *unknowns,
                           Diagnostics *diagnostics)
{
    g_autoptr(GString) names = g_string_new(NULL);
    append_names(names, equations->variables, unknowns);
    Span span = ITEMS(equations->variables, Variable)[ITEMS(unknowns, int)[0]].span;
    if (LENGTH(rows) == 0) {
        diagnostics_error(diagnostics, span, "no equation gives %s", names->str);
        diagnostics_hint(diagnostics, "add one under `always`; if this is a part, see that it is "
                                      "connected to something");
        return;
    }
    diagnostics_error(diagnostics, span, "too few equations: %d for the %d unknowns %s",
                      LENGTH(rows), LENGTH(unknowns), names->str);
    note_equations(equations->equations, rows, (Span){0},
                   LENGTH(rows) == 1 ? "this is the only one" : "this is one of them", diagnostics);
    diagnostics_hint(diagnostics, "add %d more, or make what you already know a parameter",
                     LENGTH(unknowns) - LENGTH(rows));
}

void balance_report(const Equations *equations, Pattern pattern, Matching matching,
                    const int *column_of, Diagnostics *diagnostics)
{
    Arena *arena = arena_new();
    Pattern transpose = pattern_transpose(arena, pattern);
    bool *surplus = pattern_surplus(arena, pattern, matching);
    bool misplaced = count_unknowns(pattern, column_of) == pattern.rows;
    for (int row = 0, shown = 0; row < pattern.rows && shown < NOTES_SHOWN; row++) {
        if (surplus[row]) {
            Part part = take_part(arena, pattern, transpose, surplus, row);
            report_too_many(equations, part.rows, part.columns, misplaced, diagnostics);
            shown++;
        }
    }
    bool *loose = pattern_surplus(arena, transpose, matching_transpose(matching));
    for (int column = 0, shown = 0; column < pattern.columns && shown < NOTES_SHOWN; column++) {
        if (loose[column] && column_of[column] == column) {
            Part part = take_part(arena, transpose, pattern, loose, column);
            report_too_few(equations, part.columns, part.rows, diagnostics);
            shown++;
        }
    }
    arena_free(arena);
}
