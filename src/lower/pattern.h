// Which equations hold which unknowns, and what follows from that alone.
#pragma once

#include "lower/algebra.h"

// Row r holds the columns items[starts[r]] up to items[starts[r + 1]].
typedef struct {
    int rows;
    int columns;
    int *starts; // [rows + 1]
    int *items;
} Pattern;

#define EACH_ITEM(k, pattern, row)                                                                 \
    for (int k = (pattern).starts[row]; (k) < (pattern).starts[(row) + 1]; (k)++)

static inline int pattern_length(Pattern pattern, int row)
{
    return pattern.starts[row + 1] - pattern.starts[row];
}

// `count` times NONE.
int *indices_new(Arena *arena, int count);

// A row for each equation. Variable v stands in column `column_of[v]`, unless that is NONE.
Pattern pattern_of(Arena *arena, Algebra *algebra, const Equation *equations, int count,
                   const int *column_of, int columns);
Pattern pattern_transpose(Arena *arena, Pattern pattern);

typedef struct {
    int size;
    int *column_of; // [rows] or NONE
    int *row_of;    // [columns] or NONE
} Matching;

// As many pairs as there can be. Where not all rows find a column, earlier ones do.
Matching pattern_match(Arena *arena, Pattern pattern);

static inline Matching matching_transpose(Matching matching)
{
    return (Matching){matching.size, matching.row_of, matching.column_of};
}

// [rows] Those that compete for too few columns: the overdetermined part of Dulmage and Mendelsohn.
bool *pattern_surplus(Arena *arena, Pattern pattern, Matching matching);

// Groups of rows that need each other's columns, each after those that it needs, as the rows of a
// pattern. The matching is perfect.
Pattern pattern_components(Arena *arena, Pattern pattern, Matching matching);

// Forward substitution: a row with one open column left may settle that column.
typedef struct {
    Pattern pattern;
    Pattern transpose;
    bool (*settles)(void *context, int row, int column);
    void *context;
    bool *settled; // [columns]
    bool *used;    // [rows]
    int *open;     // [rows] how many of its columns are not settled
    int *ready;    // a stack of rows
    int ready_count;
} Cascade;

// Starts with the rows that hold one column.
Cascade cascade_start(Arena *arena, Pattern pattern, bool (*settles)(void *, int, int),
                      void *context);

// Takes a column as given.
void cascade_give(Cascade *cascade, int column);

// Settles all that follows.
void cascade_run(Cascade *cascade);
