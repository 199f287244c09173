// Named columns of values: what `sweep` gives, and what `save` writes.
#pragma once

#include "eval/value.h"

typedef struct {
    GPtrArray *names;
    Value columns; // a vector of vectors of one length, retained
} DataTable;

// Takes `names`, which frees its texts.
Value table_value(Session *session, GPtrArray *names, Value columns);

// NULL for any other value.
const DataTable *value_table(Value value);

// Appends a value as a cell of CSV. NOTHING and NaN are empty.
void cell_append(GString *out, Value value);

// Appends the names as the header of a CSV file.
void header_append(GString *out, const GPtrArray *names);

int table_height(const DataTable *table);

static inline Value table_cell(const DataTable *table, int row, int column)
{
    return vector_items(vector_items(table->columns)[column])[row];
}
