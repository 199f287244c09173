#include "lower/expansion.h"

static Expr leaf_term(Series *series, void *context, int slot, int k)
{
    Expansion *expansion = context;
    const System *system = expansion->system;
    Graph *g = expansion->graph;
    int track = slot < expansion->slot_count ? expansion->track_of[slot] : NONE;
    if (expansion->from_piece && track != NONE) {
        return k <= expansion->degree ? expr_var(g, system_coefficient(system, track, k)) : ZERO;
    }
    if (k == 0) {
        return expr_var(g, slot);
    }
    if (track == NONE || track >= system->state_count) {
        return slot == TIME_VARIABLE && k == 1 ? ONE : ZERO;
    }
    return series_integrate(series, rewrite(&expansion->copier, ITEMS(system->rates, Expr)[track]),
                            k);
}

Expansion *expansion_of_motion(const System *system, Graph *graph)
{
    Expansion *expansion = g_new0(Expansion, 1);
    expansion->system = system;
    expansion->graph = graph ? graph : graph_new(system->graph);
    expansion->owns_graph = !graph;
    expansion->copier = (Rewriter){system->graph, expansion->graph, .done = node_map_new()};
    expansion->series = series_new(expansion->graph, leaf_term, expansion);
    expansion->slot_count = system_size(system);
    expansion->track_of = g_new(int, expansion->slot_count);
    for (int slot = 0; slot < expansion->slot_count; slot++) {
        expansion->track_of[slot] = NONE;
    }
    for (int i = 0; i < LENGTH(system->tracks); i++) {
        expansion->track_of[ITEMS(system->tracks, int)[i]] = i;
    }
    return expansion;
}

Expansion *expansion_of_piece(const System *system, int degree)
{
    Expansion *expansion = expansion_of_motion(system, NULL);
    expansion->from_piece = true;
    expansion->degree = degree;
    for (int i = system->state_count; i < LENGTH(system->tracks); i++) {
        node_map_set(expansion->copier.done, ITEMS(system->track_exprs, Expr)[i],
                     expr_var(expansion->graph, ITEMS(system->tracks, int)[i]));
    }
    return expansion;
}

void expansion_free(Expansion *expansion)
{
    if (expansion->owns_graph) {
        graph_free(expansion->graph);
    }
    node_map_free(expansion->copier.done);
    series_free(expansion->series);
    g_free(expansion->track_of);
    g_free(expansion);
}

Expr expansion_term(Expansion *expansion, Expr expr, int k)
{
    return series_term(expansion->series, rewrite(&expansion->copier, expr), k);
}
