// A system's expressions as series in time, in a graph made for one program.
#pragma once

#include "lower/series.h"
#include "lower/system.h"

typedef struct {
    const System *system;
    Graph *graph;
    bool owns_graph;
    bool from_piece;
    int degree;
    int *track_of; // by slot: its track, or NONE
    int slot_count;
    Rewriter copier;
    Series *series;
} Expansion;

// The states follow their rates. With no `graph`, it makes its own.
Expansion *expansion_of_motion(const System *system, Graph *graph);

// The tracks follow the polynomials of a piece of that degree, which are variables too.
Expansion *expansion_of_piece(const System *system, int degree);

void expansion_free(Expansion *expansion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expansion, expansion_free)

// Coefficient k of an expression of the system.
Expr expansion_term(Expansion *expansion, Expr expr, int k);

// The variable that is coefficient k of a track: see `Motion`.
static inline int system_coefficient(const System *system, int track, int k)
{
    return system_size(system) + (k + 1) * LENGTH(system->tracks) + track;
}
