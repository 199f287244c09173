#include "lower/pattern.h"

#include <suitesparse/btf.h>

int *indices_new(Arena *arena, int count)
{
    int *indices = ARENA_NEW(arena, int, count);
    for (int i = 0; i < count; i++) {
        indices[i] = NONE;
    }
    return indices;
}

Pattern pattern_of(Arena *arena, Algebra *algebra, const Equation *equations, int count,
                   const int *column_of, int columns)
{
    GArray *nodes = algebra->nodes;
    GArray *items = arena_array(arena, sizeof(int));
    int *starts = ARENA_NEW(arena, int, count + 1);
    for (int row = 0; row < count; row++) {
        algebra_nodes(algebra, equations[row].left);
        expr_collect(algebra->graph, equations[row].right, algebra->seen, nodes);
        for (int i = 0; i < LENGTH(nodes); i++) {
            Node node = graph_node(algebra->graph, ITEMS(nodes, Expr)[i]);
            if (node.op == OP_VAR && column_of[node.a] != NONE) {
                PUSH(items, int, column_of[node.a]);
            }
        }
        starts[row + 1] = LENGTH(items);
    }
    return (Pattern){count, columns, starts, ITEMS(items, int)};
}

Pattern pattern_transpose(Arena *arena, Pattern pattern)
{
    int total = pattern.starts[pattern.rows];
    int *starts = ARENA_NEW(arena, int, pattern.columns + 2);
    int *items = ARENA_NEW(arena, int, total);
    for (int k = 0; k < total; k++) {
        starts[pattern.items[k] + 2]++;
    }
    for (int column = 0; column < pattern.columns; column++) {
        starts[column + 2] += starts[column + 1];
    }
    for (int row = 0; row < pattern.rows; row++) {
        EACH_ITEM (k, pattern, row) {
            items[starts[pattern.items[k] + 1]++] = row;
        }
    }
    return (Pattern){pattern.columns, pattern.rows, starts, items};
}

// Our rows are BTF's columns.
Matching pattern_match(Arena *arena, Pattern pattern)
{
    Matching matching = {0, indices_new(arena, pattern.rows), indices_new(arena, pattern.columns)};
    g_autofree int *work = g_new(int, 5 * (size_t)pattern.rows);
    double effort = 0;
    matching.size = btf_maxtrans(pattern.columns, pattern.rows, pattern.starts, pattern.items, 0,
                                 &effort, matching.row_of, work);
    for (int column = 0; column < pattern.columns; column++) {
        if (matching.row_of[column] != NONE) {
            matching.column_of[matching.row_of[column]] = column;
        }
    }
    return matching;
}

bool *pattern_surplus(Arena *arena, Pattern pattern, Matching matching)
{
    bool *surplus = ARENA_NEW(arena, bool, pattern.rows);
    int *stack = ARENA_NEW(arena, int, pattern.rows);
    int count = 0;
    for (int row = 0; row < pattern.rows; row++) {
        if (matching.column_of[row] == NONE) {
            surplus[row] = true;
            stack[count++] = row;
        }
    }
    while (count > 0) {
        int row = stack[--count];
        EACH_ITEM (k, pattern, row) {
            int rival = matching.row_of[pattern.items[k]];
            if (!surplus[rival]) {
                surplus[rival] = true;
                stack[count++] = rival;
            }
        }
    }
    return surplus;
}

Pattern pattern_components(Arena *arena, Pattern pattern, Matching matching)
{
    int total = pattern.starts[pattern.rows];
    int *needs = ARENA_NEW(arena, int, total);
    for (int k = 0; k < total; k++) {
        needs[k] = matching.row_of[pattern.items[k]];
    }
    Pattern components = {.columns = pattern.rows,
                          .starts = ARENA_NEW(arena, int, pattern.rows + 1),
                          .items = ARENA_NEW(arena, int, pattern.rows)};
    if (pattern.rows > 0) {
        g_autofree int *work = g_new(int, 4 * (size_t)pattern.rows);
        components.rows = btf_strongcomp(pattern.rows, pattern.starts, needs, NULL,
                                         components.items, components.starts, work);
    }
    return components;
}

Cascade cascade_start(Arena *arena, Pattern pattern, bool (*settles)(void *, int, int),
                      void *context)
{
    Cascade cascade = {.pattern = pattern,
                       .transpose = pattern_transpose(arena, pattern),
                       .settles = settles,
                       .context = context,
                       .settled = ARENA_NEW(arena, bool, pattern.columns),
                       .used = ARENA_NEW(arena, bool, pattern.rows),
                       .open = ARENA_NEW(arena, int, pattern.rows),
                       .ready = ARENA_NEW(arena, int, pattern.rows)};
    for (int row = pattern.rows - 1; row >= 0; row--) {
        cascade.open[row] = pattern_length(pattern, row);
        if (cascade.open[row] == 1) {
            cascade.ready[cascade.ready_count++] = row;
        }
    }
    return cascade;
}

void cascade_give(Cascade *cascade, int column)
{
    cascade->settled[column] = true;
    EACH_ITEM (k, cascade->transpose, column) {
        int row = cascade->transpose.items[k];
        if (--cascade->open[row] == 1) {
            cascade->ready[cascade->ready_count++] = row;
        }
    }
}

void cascade_run(Cascade *cascade)
{
    while (cascade->ready_count > 0) {
        int row = cascade->ready[--cascade->ready_count];
        EACH_ITEM (k, cascade->pattern, row) {
            int column = cascade->pattern.items[k];
            if (!cascade->settled[column] && cascade->settles(cascade->context, row, column)) {
                cascade->used[row] = true;
                cascade_give(cascade, column);
            }
        }
    }
}
