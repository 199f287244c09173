// Which columns a trace has, and the cells of its present row.
//
// A column is added for good: a member's cells are empty once it has died. Memory follows the
// living.
#pragma once

#include "engine/run.h"
#include "output/sink.h"

typedef struct Layout Layout;

// `patterns` is as in TraceSpec. All is borrowed.
Layout *layout_new(Run *run, const Flat *flat, const char *const *patterns);
void layout_free(Layout *layout);

// Whether columns may be added after `layout_start`.
bool layout_can_grow(const Layout *layout);

// These follow the run's members, from before the start.
void layout_born(Layout *layout, Instance *member);
void layout_died(Layout *layout, Instance *member);

// Chooses the columns of the root and of the members so far, in the order of the patterns. The name
// of each column, now or later, goes to `header` after a comma.
void layout_start(Layout *layout, Sink *header);

// A pattern that has selected nothing, or NULL. Unless `at_end`, one that still may does not count.
const char *layout_unused_pattern(const Layout *layout, bool at_end);

// The number of columns so far, without time.
size_t layout_width(const Layout *layout);

// Appends each cell after a comma.
void layout_append_cells(Layout *layout, GString *out);
